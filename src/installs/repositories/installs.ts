// The installs that a change to a repository reaches.
import { annotations, type HelmRepository, helmKinds, type Package, type Release } from '../../api/index.ts';
import { isObject, mapConcurrently, StrakeError, stringAt, valueAt } from '../../base/index.ts';
import { globalNamespaceOf, readCatalog, readPackages } from '../../catalog/index.ts';
import { type ObjectName, unlessOutOfReach } from '../../kube/index.ts';
import type { LiveObject } from '../../manifest/index.ts';
import { chartAt } from '../../sources/index.ts';
import { findInstall, type InstallList, listInstalls, readInstall } from '../find.ts';
import type { Caller } from '../install.ts';
import { kinds } from '../kinds/table.ts';
import { follow } from '../objects/follow.ts';
import { patchTarget } from '../objects/target.ts';
import { controlOf } from '../operations.ts';
import type { ChartOrigin, InstallSummary } from '../summary.ts';
import { followingAnnotations, hasAddressFromCatalog, loginNameOf, namesRepository } from './following.ts';
import { type Repository, secretNameOf, sourceOf } from './logins.ts';

export interface RepositoryInstall
  extends Pick<InstallSummary, 'id' | 'kind' | 'namespace' | 'name' | 'source' | 'version'> {
  /** It goes where the repository goes. Otherwise it has an address of its own. */
  follows: boolean;
  /** It does not, but could be made to. */
  couldFollow: boolean;
  /** The controller fetches for it with the repository's Secret, or with one that was made for the repository before. */
  usesLogin: boolean;
  /** It lies in another namespace, with which the login has to be shared. */
  needsSharing: boolean;
}

export interface RepositoryInstalls {
  installs: RepositoryInstall[];
  /** False if the caller may not list all the installs that could be among them. */
  isComplete: boolean;
}

type Listed = InstallList['listings'][number];

/** Those that were installed from a repository, or may have been, and those that name its login. */
export async function installsOfRepository(caller: Caller, repository: Repository): Promise<RepositoryInstalls> {
  const { namespace: home = '' } = repository.metadata;
  const isGlobal = home === (await globalNamespaceOf(caller.client, caller.signal));
  const { listings, isComplete } = await listReachable(caller, home, isGlobal);
  const { type } = sourceOf(repository);
  const isFollowedBy = type === 'helm' ? chartMatcher(caller, repository) : await packageMatcher(caller, repository);
  const logins = [secretNameOf(repository), loginNameOf(type === 'helm' ? type : 'carvel', repository.metadata.name)];

  const found = await mapConcurrently(listings, 8, async (listed): Promise<RepositoryInstall[]> => {
    const { summary, object } = listed;
    const owner = object.metadata.namespace;
    const isInCatalog = isGlobal || summary.namespace === home;
    const origin = type === 'helm' ? fetchedChartOf(listed) : undefined;
    // A cluster-scoped Release may follow a repository of any namespace.
    const follows = (isInCatalog || owner === undefined) && (await isFollowedBy(listed));
    const couldFollow = Boolean(
      origin && isInCatalog && !follows && (await mayComeFrom(caller, repository, object, origin)),
    );
    const named = secretsNamedIn(valueAt(object, 'spec'), owner);
    const usesLogin = logins.some((login) => login && named.includes(`${home}/${login}`));
    if (!follows && !couldFollow && !usesLogin) return [];
    const { id, kind, namespace, name, source, version } = summary;
    const needsSharing = origin !== undefined && owner !== undefined && owner !== home;
    return [{ id, kind, namespace, name, source, version, follows, couldFollow, usesLogin, needsSharing }];
  });
  return { installs: found.flat(), isComplete };
}

/** Has those of the named installs follow a repository that could. It takes the right to change them. */
export async function makeFollow(caller: Caller, repository: Repository, ids: readonly string[]): Promise<void> {
  const { installs } = await installsOfRepository(caller, repository);
  for (const ref of installs.filter(({ id, couldFollow }) => couldFollow && ids.includes(id))) {
    const { target, object } = controlOf(await readInstall(caller, ref));
    const metadata = { uid: object.metadata.uid, annotations: followingAnnotations(repository, object as Release) };
    await patchTarget(caller.client, target, { metadata }, caller.signal);
  }
}

/** Waits until none of the Releases among these installs names the Secret that the repository has. */
export async function awaitLoginGivenUp(
  { client, signal }: Caller,
  repository: Repository,
  installs: readonly RepositoryInstall[],
): Promise<void> {
  const hasGivenUp = (release: Release | undefined) =>
    release?.spec.forProvider.chart.pullSecretRef?.name !== secretNameOf(repository) || undefined;
  for (const { kind, namespace, name } of installs) {
    if (kind === 'release' || kind === 'clusterRelease')
      await follow(client, { kind, namespace, name }, hasGivenUp, { signal });
  }
}

/** Those of all namespaces, or else those of the repository's own. */
async function listReachable(caller: Caller, home: string, isGlobal: boolean) {
  const list = (namespace?: string) =>
    listInstalls(caller, namespace).catch((error) => {
      if (!(error instanceof StrakeError && error.code === 'forbidden')) throw error;
    });
  const all = await list();
  if (all && (isGlobal || all.forbidden.length === 0)) return { ...all, isComplete: all.forbidden.length === 0 };
  const own = await list(home);
  const isComplete = !isGlobal && own?.forbidden.every((kind) => kind === 'clusterRelease') === true;
  return { listings: own?.listings ?? [], isComplete };
}

/** Set where the controller fetches a chart from a repository. */
function fetchedChartOf({ summary, origin }: Listed): ChartOrigin | undefined {
  const isFetched = kinds[summary.kind].recordKind && origin && 'chart' in origin && namesRepository(origin.chart);
  return isFetched ? origin : undefined;
}

/** It follows no repository that exists, and has this one's address, or had one of its charts from the catalog. */
async function mayComeFrom(caller: Caller, repository: Repository, object: LiveObject, origin: ChartOrigin) {
  const [{ spec, status }, { chart, listedBy }] = [repository as HelmRepository, origin];
  const hasAddress = chartAt(chart.repository ?? '', '') === chartAt(spec.url, '');
  const isFromCatalog = listedBy !== undefined || hasAddressFromCatalog(object);
  if (!hasAddress && !(isFromCatalog && status?.charts?.some(({ name }) => name === chart.name))) return false;
  return !listedBy || !(await exists(caller, listedBy));
}

async function exists({ client, signal }: Caller, repository: ObjectName): Promise<boolean> {
  const reading = client.get(helmKinds.helmRepository, repository, { metadataOnly: true, signal });
  return (await reading.catch(unlessOutOfReach)) !== undefined;
}

function chartMatcher(caller: Caller, { metadata }: Repository) {
  return async ({ origin, summary }: Listed): Promise<boolean> => {
    const repository = origin && 'chart' in origin ? origin.listedBy : undefined;
    if (repository?.name !== metadata.name) return false;
    if (repository.namespace) return repository.namespace === metadata.namespace;
    if (summary.namespace === metadata.namespace) return true;
    // It knows its repository by name alone, and a namespace's own hides a global one.
    return !(await exists(caller, { namespace: summary.namespace, name: metadata.name }));
  };
}

async function packageMatcher(caller: Caller, { metadata: { namespace, name } }: Repository) {
  const { client, signal } = caller;
  const isOffered = ({ metadata }: Package) =>
    metadata.annotations?.[annotations.repositoryRef] === `${namespace}/${name}`;
  const packages = (await readPackages(client, namespace, { signal }).catch(unlessOutOfReach)) ?? [];
  const refNames = new Set(packages.filter(isOffered).map(({ spec }) => spec.refName));
  return async (listed: Listed): Promise<boolean> => {
    // A package that was deployed once by an earlier release of Strake has its name only in its latest revision.
    const isUnnamed = listed.summary.catalogKind === 'carvel' && !listed.origin;
    const { origin, summary } = (isUnnamed && (await findInstall(caller, listed.summary))) || listed;
    if (!origin || !('package' in origin) || !refNames.has(origin.package)) return false;
    const catalog = readCatalog(client, summary.namespace, { refName: origin.package, signal });
    const versions = (await catalog.catch(unlessOutOfReach))?.[0]?.versions ?? [];
    const installed = versions.find(({ spec }) => spec.version === summary.version);
    return installed ? isOffered(installed) : versions.some(isOffered);
  };
}

/** Each as `namespace/name`. */
function secretsNamedIn(value: unknown, home: string | undefined): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => secretsNamedIn(item, home));
  if (!isObject(value)) return [];
  return Object.entries(value).flatMap(([key, child]) =>
    key === 'secretRef' || key === 'pullSecretRef'
      ? `${stringAt(child, 'namespace') || home}/${stringAt(child, 'name') ?? ''}`
      : secretsNamedIn(child, home),
  );
}
