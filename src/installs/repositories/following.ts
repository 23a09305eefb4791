// A Release that was installed from the catalog keeps to its HelmRepository's address and login. Pure.
import { hash } from 'node:crypto';
import { annotations, currentCondition, type HelmRepository, type Release } from '../../api/index.ts';
import { canonicalJson, type JsonObject, objectAt } from '../../base/index.ts';
import type { ObjectName } from '../../kube/index.ts';
import type { LiveObject } from '../../manifest/index.ts';
import { chartAt } from '../../sources/index.ts';
import { fieldManager } from '../objects/target.ts';

type Address = Pick<Release['spec']['forProvider'], 'chart' | 'insecureSkipTLSVerify'>;

/** The name of the Secret that the dashboard makes for a repository's login. */
export function loginNameOf(kind: 'helm' | 'carvel', repository: string): string {
  return `${repository}-${kind}-login`;
}

/** How a Release reaches a repository. `home` is the Release's namespace; a cluster-scoped one has none. */
export function addressOf({ metadata, spec }: HelmRepository, home: string | undefined): Address {
  const namespace = metadata.namespace === home ? undefined : metadata.namespace;
  const pullSecretRef = spec.secretRef && { name: spec.secretRef.name, namespace };
  return { chart: { repository: spec.url, pullSecretRef }, insecureSkipTLSVerify: spec.insecureSkipTLSVerify };
}

function digestOf({ chart, insecureSkipTLSVerify }: Address, home: string | undefined): string {
  const login = chart.pullSecretRef && [chart.pullSecretRef.namespace || home, chart.pullSecretRef.name];
  const parts = [chartAt(chart.repository ?? '', ''), login ?? null, insecureSkipTLSVerify ?? false];
  return hash('sha256', canonicalJson(parts)).slice(0, 16);
}

function presentDigestOf({ metadata, spec }: Release): string {
  return digestOf(spec.forProvider, metadata.namespace);
}

/** What makes a Release follow a repository, starting from the address that it has. */
export function followingAnnotations({ metadata }: LiveObject, release: Release): Record<string, string> {
  return {
    [annotations.helmRepository]: `${metadata.namespace}/${metadata.name}`,
    [annotations.followedAddress]: presentDigestOf(release),
  };
}

/** False for one that names a single archive. */
export function namesRepository({ repository, url, configMapRef }: Address['chart']): boolean {
  return Boolean(repository) && !url && !configMapRef;
}

function repositoryNamedBy({ metadata, spec }: Release): ObjectName | undefined {
  const [name, namespace = metadata.namespace] =
    metadata.annotations?.[annotations.helmRepository]?.split('/', 2).reverse() ?? [];
  return name && namespace && namesRepository(spec.forProvider.chart) ? { namespace, name } : undefined;
}

/** Undefined too once someone has given it another address or login: the controller does not undo that. */
export function repositoryFollowedBy(release: Release): ObjectName | undefined {
  const followed = release.metadata.annotations?.[annotations.followedAddress];
  return followed === undefined || followed === presentDigestOf(release) ? repositoryNamedBy(release) : undefined;
}

/** Its present spec has been seen to work, or will not be tried. Releases do not follow a mistyped address. */
export function isFitToFollow(repository: HelmRepository): boolean {
  return repository.spec.paused === true || currentCondition(repository) === 'ReconcileSucceeded';
}

export interface FollowingStep {
  repository: HelmRepository;
  /** A merge patch of the Release. It has a `spec` only if the address changes. */
  patch: { metadata: { annotations: Record<string, string> }; spec?: JsonObject };
  /** The Release names no repository, so the step is right only if `hasAddressFromCatalog`. */
  isInferred: boolean;
}

/** What brings a Release in line with its repository, if anything. `repositories` are those that it may follow. */
export function followingStepOf(release: Release, repositories: readonly HelmRepository[]): FollowingStep | undefined {
  const { namespace: home, annotations: given = {} } = release.metadata;
  const isInferred = !(annotations.helmRepository in given || annotations.followedAddress in given);
  const named = repositoryNamedBy(release);
  const repository = isInferred
    ? likelyOriginOf(release, repositories)
    : repositories.find(({ metadata }) => metadata.namespace === named?.namespace && metadata.name === named?.name);
  if (!repository) return undefined;

  const address = addressOf(repository, home);
  const [wanted, present] = [digestOf(address, home), presentDigestOf(release)];
  const follows = wanted === present || isInferred || repositoryFollowedBy(release) !== undefined;
  const moves = follows && wanted !== present && isFitToFollow(repository);
  const followed = moves ? wanted : present;
  if (!follows || given[annotations.followedAddress] === followed) return undefined;
  const metadata = {
    annotations: { ...followingAnnotations(repository, release), [annotations.followedAddress]: followed },
  };
  return { repository, isInferred, patch: { metadata, ...(moves && { spec: specPatchOf(address) }) } };
}

function specPatchOf({ chart: { repository, pullSecretRef }, insecureSkipTLSVerify }: Address): JsonObject {
  const login = pullSecretRef ? { name: pullSecretRef.name, namespace: pullSecretRef.namespace ?? null } : null;
  const chart = { repository, pullSecretRef: login };
  return { forProvider: { chart, insecureSkipTLSVerify: insecureSkipTLSVerify ?? null, plainHTTP: null } };
}

/**
 * Earlier releases of Strake copied a repository's address and did not note its name. This is the one repository that
 * lists the chart and either has that address, or has had the Release's login made for it.
 */
function likelyOriginOf({ metadata, spec }: Release, repositories: readonly HelmRepository[]) {
  const { chart } = spec.forProvider;
  if (!spec.serviceAccountName || !namesRepository(chart)) return undefined;
  const { name: login, namespace: loginHome = metadata.namespace } = chart.pullSecretRef ?? {};
  const [only, other] = repositories.filter(({ metadata: { namespace, name }, spec: { url, secretRef }, status }) => {
    const hasAddress = chartAt(url, '') === chartAt(chart.repository ?? '', '');
    const hasLogin = login === secretRef?.name && loginHome === namespace;
    const fits = login ? hasLogin && (hasAddress || login === loginNameOf('helm', name)) : hasAddress;
    return fits && status?.charts?.some((listed) => listed.name === chart.name);
  });
  return other ? undefined : only;
}

/** Only Strake's own clients have set its repository, and they take that from the catalog. Needs `managedFields`. */
export function hasAddressFromCatalog({ metadata: { managedFields = [] } }: LiveObject): boolean {
  const owners = managedFields.filter(({ fieldsV1 }) =>
    objectAt(fieldsV1, 'f:spec', 'f:forProvider', 'f:chart', 'f:repository'),
  );
  return owners.length > 0 && owners.every(({ manager }) => manager === fieldManager);
}
