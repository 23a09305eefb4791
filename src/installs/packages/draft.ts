import type { Dependency, Package, PackageInstall, PackageInstallSpec } from '../../api/index.ts';
import { annotations, carvel, hasOverlayValues, type InstallDraft, typeMetaOf } from '../../api/index.ts';
import { type ErrorCode, errorAbout, type JsonObject, StrakeError } from '../../base/index.ts';
import {
  checkValues,
  choosePackage,
  isLowerVersion,
  mergeValues,
  readCatalog,
  requireRef,
  type ValuesFile,
} from '../../catalog/index.ts';
import type { ExistingPolicy } from '../../deploy/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import type { Resource } from '../../manifest/index.ts';
import { parseConstraints } from '../../sources/index.ts';
import { desiredStateOfPackageInstall, type UserOptions } from '../desired/as-user.ts';
import { kubernetesVersionAt, withSite } from '../objects/site.ts';
import { describeTarget, findTarget, type Target } from '../objects/target.ts';
import { objectsOf } from '../plan/review.ts';
import { type AccessPlan, planAccess } from './access.ts';
import { generatedName, hasTwin } from './generated.ts';
import { overlaysAnnotation, readValues, replacedBy, secretOf } from './secrets.ts';

/** What an install is to be. Whatever is absent stays as it is. */
export interface PackageInstallRequest {
  refName?: string;
  constraints?: string;
  /** Whether new constraints admit prereleases. By default they do, as in kctrl, unless the install has its own rule. */
  prereleases?: boolean;
  /** A new install without one gets an account with the rights that it needs. */
  serviceAccountName?: string;
  /** The text of a values file; null takes all values away. */
  values?: string | null;
  /** ytt files, in the order in which they apply; null takes them away. */
  overlays?: readonly ValuesFile[] | null;
  upgradeApproval?: PackageInstallSpec['upgradeApproval'];
  dependsOn?: Dependency[];
  existing?: ExistingPolicy;
  allowDowngrade?: boolean;
}

/** An install as it would be, checked against the catalog. Making one writes nothing. */
export interface PackageInstallDraft {
  target: Target<'packageInstall'>;
  live?: PackageInstall;
  install: InstallDraft & Resource;
  /** The merge patch that leads from `live` to `install`. */
  change: { metadata: { annotations: Record<string, string | null> }; spec: JsonObject };
  /** The version that the controller will choose. */
  package: Package;
  secrets: Resource[];
}

export interface PackageInstallPlan extends PackageInstallDraft {
  access?: AccessPlan;
}

export async function draftPackageInstall(
  client: KubeClient,
  target: Target<'packageInstall'>,
  request: PackageInstallRequest,
  signal: AbortSignal,
  check = checkValues,
): Promise<PackageInstallDraft> {
  const live = await findTarget(client, target, signal);
  if (live?.metadata.deletionTimestamp) {
    throw new StrakeError(`${describeTarget(target)} is being deleted`, { code: 'conflict' });
  }
  if (!live && (await hasTwin(client, target, signal))) {
    const message = `the Release ${target.namespace}/${target.name} has the account or the values that this install would get`;
    throw new StrakeError(message, { code: 'exists', waysOn: ['give the install another name'] });
  }
  const change = changeFor(target, request, live);
  const install = changed(target, live, change);
  const secrets = secretsFor(target, request);
  for (const secret of secrets) await replacedBy(client, target, secret, signal);

  const chosen = await choose(client, target, install, signal);
  if (!hasOverlayValues(install)) {
    await check(mergeValues(await readValues(client, install, { unwritten: secrets, signal })), chosen.spec);
  }
  return { target, live, install, change, package: chosen, secrets };
}

const sourceTroubles: readonly ErrorCode[] = ['unauthorized', 'forbidden', 'unavailable'];

/** With the rights that the install needs, if its service account is Strake's to keep. */
export async function planPackageInstall(
  client: KubeClient,
  target: Target<'packageInstall'>,
  request: PackageInstallRequest,
  options: UserOptions,
): Promise<PackageInstallPlan> {
  const { signal } = options.sources;
  const draft = await draftPackageInstall(client, target, request, signal);
  refuseDowngrade(draft);
  const owner = { ...target, spec: draft.install.spec, isNew: !draft.live && !request.serviceAccountName };
  const rendered = () =>
    objectsOfDraft(client, draft, options).catch((cause) => {
      const error = errorAbout('cannot render the package here, to learn which rights it needs', cause);
      if (!(error instanceof StrakeError) || !sourceTroubles.includes(error.code)) throw error;
      const waysOn = [...error.waysOn, 'with --service-account-name, only the controller has to reach its source'];
      throw new StrakeError(error.message, { code: error.code, details: error.details, waysOn, cause });
    });
  return { ...draft, access: await planAccess(client, owner, rendered, signal) };
}

async function objectsOfDraft(client: KubeClient, draft: PackageInstallDraft, options: UserOptions) {
  const desired = await withSite(
    client,
    { ...draft.target, spec: draft.install.spec },
    options.sources.signal,
    (site) => desiredStateOfPackageInstall(client, draft, site, { ...options, unwritten: draft.secrets }),
  );
  return objectsOf(client, desired, options);
}

function changeFor(
  target: Target,
  request: PackageInstallRequest,
  live: PackageInstall | undefined,
): PackageInstallDraft['change'] {
  const { packageRef, values = [] } = live?.spec ?? {};
  const { refName = packageRef?.refName, constraints, upgradeApproval, dependsOn, overlays } = request;
  if (!refName) throw new StrakeError('a new install needs the name of a package', { code: 'usage' });
  if (packageRef?.refName && packageRef.refName !== refName) {
    throw new StrakeError(`${describeTarget(target)} is an install of ${packageRef.refName}, not of ${refName}`, {
      code: 'exists',
      waysOn: ['give the new install another name'],
    });
  }
  if (constraints) parseConstraints(constraints);
  const before = packageRef?.versionSelection;
  const versionSelection = constraints
    ? { constraints, prereleases: request.prereleases === false ? null : (before?.prereleases ?? {}) }
    : (before ?? { constraints: '>=0.0.0', prereleases: {} });
  const own = generatedName(target, 'values');
  const withOwn = [...values.filter(({ secretRef }) => secretRef?.name !== own), { secretRef: { name: own } }];
  const marks = {
    [overlaysAnnotation]: overlays && generatedName(target, 'overlays'),
    [annotations.existing]: request.existing,
    [annotations.downgradable]: request.allowDowngrade ? '' : undefined,
  };
  return {
    metadata: { annotations: defined(marks) },
    spec: defined({
      packageRef: { refName, versionSelection },
      serviceAccountName: request.serviceAccountName ?? (live ? undefined : generatedName(target, 'sa')),
      values: typeof request.values === 'string' ? withOwn : request.values,
      upgradeApproval,
      dependsOn,
    }),
  };
}

function defined<Value>(record: Record<string, Value | undefined>): Record<string, Value> {
  return Object.fromEntries(
    Object.entries(record).flatMap(([key, value]) => (value === undefined ? [] : [[key, value]])),
  );
}

function changed(
  { namespace, name }: Target,
  live: PackageInstall | undefined,
  change: PackageInstallDraft['change'],
): PackageInstallDraft['install'] {
  const merged = (base: JsonObject | undefined, top: JsonObject) =>
    Object.fromEntries(Object.entries({ ...base, ...top }).filter(([, value]) => value !== null));
  const marks = merged(live?.metadata.annotations, change.metadata.annotations) as Record<string, string>;
  return {
    ...typeMetaOf(carvel.packageInstall),
    metadata: { name, namespace, annotations: Object.keys(marks).length > 0 ? marks : undefined },
    spec: merged(live?.spec, change.spec),
  };
}

function secretsFor(target: Target, { values, overlays }: PackageInstallRequest): Resource[] {
  // A Secret's keys are read in the order of their names.
  const numbered = overlays?.map(({ name, bytes }, index) => ({
    name: `${String(index).padStart(4, '0')}-${name.replace(/[^\w.-]/g, '-')}`,
    bytes,
  }));
  return [
    ...(typeof values === 'string'
      ? [secretOf(target, 'values', [{ name: 'values.yaml', bytes: Buffer.from(values) }])]
      : []),
    ...(numbered ? [secretOf(target, 'overlays', numbered)] : []),
  ];
}

async function choose(client: KubeClient, target: Target, { metadata, spec }: InstallDraft, signal: AbortSignal) {
  const { refName } = requireRef(spec.packageRef);
  const [entry] = await readCatalog(client, target.namespace, { refName, signal });
  return choosePackage(entry?.versions ?? [], {
    packageRef: spec.packageRef,
    annotations: metadata.annotations,
    kubernetesVersion: () => kubernetesVersionAt(client, { ...target, spec }, signal),
  });
}

function refuseDowngrade({ live, install, package: { spec } }: PackageInstallDraft): void {
  const last = live?.status?.lastAttemptedVersion;
  if (!last || !isLowerVersion(spec.version, last)) return;
  if (install.metadata.annotations?.[annotations.downgradable] !== undefined) return;
  throw new StrakeError(`${spec.version} is lower than ${last}, which was installed or tried before`, {
    code: 'needs-consent',
    waysOn: ['add --allow-downgrade', 'strake package installed rollback restores an earlier version with its values'],
  });
}
