import type { App, PackageInstall, Release } from '../../api/index.ts';
import { releaseNameOf } from '../../api/index.ts';
import { StrakeError } from '../../base/index.ts';
import { type AppRef, findRecord, type StoredRecord } from '../../deploy/index.ts';
import { HelmHistory, type HelmRecord, type HelmRevision, type ReleaseName, releaseOf } from '../../helm/index.ts';
import { declaredInLabel, homeOf, isReleaseKind, isRemote, targetTypes } from '../../installs/index.ts';
import { hasStatus, type KubeClient, type ObjectName, unlessForbidden } from '../../kube/index.ts';
import type { InstallKind, InstallRef } from './wire.ts';

/** One request's user in one cluster. */
export interface Call {
  client: KubeClient;
  signal: AbortSignal;
}

interface Whereabouts extends Omit<InstallRef, 'kind'> {
  /** The name of its record, whether or not there is one. */
  app: AppRef;
  record?: StoredRecord;
  /** The Helm release that it is. */
  release?: ReleaseName;
  /** Why its record and objects are out of sight. */
  hidden?: string;
}

export type CarvelInstall = Whereabouts &
  ({ kind: 'packageInstall'; object: PackageInstall } | { kind: 'app'; object: App });
export type ReleaseInstall = Whereabouts & {
  kind: 'release' | 'clusterRelease';
  object: Release;
  release: ReleaseName;
};
export type CliInstall = Whereabouts & { kind: 'cli'; record: StoredRecord };
export type HelmInstall = Whereabouts & {
  kind: 'helm';
  release: ReleaseName;
  latest: HelmRevision;
  helm: HelmRecord;
  keeper?: InstallRef;
};

export type Install = CarvelInstall | ReleaseInstall | CliInstall | HelmInstall;

export function isRelease(install: Install): install is ReleaseInstall {
  return isReleaseKind(install.kind);
}

export function isCarvel(install: Install): install is CarvelInstall {
  return install.kind === 'packageInstall' || install.kind === 'app';
}

export function objectNameOf({ kind, namespace, name }: InstallRef): ObjectName {
  return kind === 'clusterRelease' ? { name } : { namespace, name };
}

const nouns: Record<InstallKind, string> = {
  packageInstall: 'PackageInstall',
  app: 'App',
  release: 'Release',
  clusterRelease: 'Release',
  cli: 'app',
  helm: 'Helm release',
};

export const installKinds = Object.keys(nouns) as InstallKind[];

export function describeInstall({ kind, namespace, name }: InstallRef): string {
  return `${nouns[kind]} ${kind === 'clusterRelease' ? '' : `${namespace}/`}${name}`;
}

export async function readInstall(call: Call, ref: InstallRef): Promise<Install> {
  const install = await findInstall(call, ref);
  if (install) return install;
  throw new StrakeError(`there is no ${describeInstall(ref)}`, { code: 'not-found' });
}

// The kubeconfig that leads there is not the user's own identity, so the dashboard never uses it.
const elsewhere = 'it deploys to another cluster, where its resources, logs and history are';

export async function findInstall(call: Call, ref: InstallRef): Promise<Install | undefined> {
  const { client, signal } = call;
  const { kind, namespace, name } = ref;
  if (kind === 'helm') return locateHelmRelease(call, { namespace, name });
  if (kind === 'cli') {
    const app = { kind, namespace, name };
    const record = await findRecord(client, app, signal);
    return record && { ...ref, kind, app, record, release: releaseOf(record) };
  }
  const object = await client.get(targetTypes[kind], objectNameOf(ref), { signal }).catch((error) => {
    if (!hasStatus(error, 404)) throw error;
  });
  if (!object) return undefined;
  if (isReleaseKind(kind)) return locateRelease(call, { ...ref, kind }, object as Release);
  const app = { kind: 'app', namespace, name } as const;
  const found = isRemote((object as App).spec) ? { hidden: elsewhere } : await lookForRecord(call, app);
  return { ...ref, kind, object, app, ...found } as CarvelInstall;
}

async function locateRelease(
  call: Call,
  ref: InstallRef & Pick<ReleaseInstall, 'kind'>,
  object: Release,
): Promise<ReleaseInstall> {
  const release = object.status?.release ?? releaseNameOf(object);
  const app = { kind: 'release', namespace: release.namespace, name: ref.name } as const;
  const { record, hidden } = await lookForRecord(call, app);
  const install = { ...ref, object, app, release };
  if (record?.object.metadata.labels?.[declaredInLabel] === homeOf(object)) return { ...install, record };
  const hasDeployed = object.status?.revision !== undefined && !object.metadata.deletionTimestamp;
  return { ...install, hidden: hidden ?? (hasDeployed && !object.spec.serviceAccountName ? elsewhere : undefined) };
}

async function locateHelmRelease(call: Call, release: ReleaseName): Promise<HelmInstall | undefined> {
  const found = await findHelmRecord(call, release);
  if (!found) return undefined;
  const { keptBy } = found.latest;
  const { record } = keptBy ? await lookForRecord(call, keptBy) : {};
  // A deletion must not take along a CLI app that merely has the release's name.
  const app = keptBy ?? { kind: 'cli', namespace: release.namespace, name: `${release.name}.helm` };
  const keeper = keptBy && (await findKeeper(call, keptBy, record));
  return { kind: 'helm', ...release, ...found, release, app, record, keeper };
}

/** A Release that has let go leaves its record behind, so its object is asked for. One that is hidden is taken to live. */
async function findKeeper(
  { client, signal }: Call,
  app: AppRef,
  record: StoredRecord | undefined,
): Promise<InstallRef | undefined> {
  if (app.kind === 'cli') return record && { ...app, kind: 'cli' };
  const home = record?.object.metadata.labels?.[declaredInLabel] ?? app.namespace;
  const isClusterWide = home === homeOf({ metadata: {} });
  const kind = isClusterWide ? 'clusterRelease' : 'release';
  const keeper = { kind, namespace: isClusterWide ? app.namespace : home, name: app.name } as const;
  const lives = await client
    .get(targetTypes[kind], objectNameOf(keeper), { metadataOnly: true, signal })
    .catch((error) => !hasStatus(error, 404) && (unlessForbidden(error) ?? true));
  return lives ? keeper : undefined;
}

async function lookForRecord({ client, signal }: Call, app: AppRef): Promise<Pick<Whereabouts, 'record' | 'hidden'>> {
  try {
    return { record: await findRecord(client, app, signal) };
  } catch (error) {
    if (hasStatus(error, 403))
      return { hidden: `you may not read ConfigMaps in ${app.namespace}, where the list of its resources is kept` };
    if (error instanceof StrakeError && (error.code === 'invalid' || error.code === 'unsupported'))
      return { hidden: error.message };
    throw error;
  }
}

/** The latest revision, unless the release is not installed. */
export async function findHelmRecord(
  { client, signal }: Call,
  release: ReleaseName,
): Promise<Pick<HelmInstall, 'latest' | 'helm'> | undefined> {
  const history = await HelmHistory.read(client, release, signal);
  const latest = history.living.at(-1);
  const helm = latest && (await history.load(latest.version, signal));
  return helm && { latest, helm };
}
