import type { App, HelmRepository, PackageInstall, PackageRepository, Release } from '../../api/index.ts';
import { carvel, helmKinds } from '../../api/index.ts';
import { type JsonObject, StrakeError } from '../../base/index.ts';
import { hasStatus, type KubeClient } from '../../kube/index.ts';

export interface Reconciled {
  app: App;
  packageInstall: PackageInstall;
  packageRepository: PackageRepository;
  helmRepository: HelmRepository;
}

export type TargetKind = keyof Reconciled;

/** All that the controller reconciles. The kinds of `Reconciled` also have kctrl's commands. */
export interface ControlledObjects extends Reconciled {
  release: Release;
  clusterRelease: Release;
}

export type ControlledKind = keyof ControlledObjects;

export const targetTypes = { ...carvel, ...helmKinds };

/** Names an object that the controller reconciles. A cluster-scoped one's namespace is passed over. */
export interface Target<Kind extends ControlledKind = TargetKind> {
  kind: Kind;
  namespace: string;
  name: string;
}

/** The kinds that stand for something deployed. */
export type Deployable = Target<'app' | 'packageInstall'>;

export function isReleaseKind(kind: string): kind is 'release' | 'clusterRelease' {
  return kind === 'release' || kind === 'clusterRelease';
}

export const fieldManager = 'strake-package';

/** The words after `strake` that lead to a kind's commands, and the flag that names one object. */
const commandWords = {
  app: { group: 'app', flag: '-a' },
  packageInstall: { group: 'package installed', flag: '-i' },
  packageRepository: { group: 'package repository', flag: '-r' },
  helmRepository: { group: 'package repository', flag: '-r' },
} as const;

/** A command to suggest as a way on. */
export function commandFor({ kind, namespace, name }: Target<ControlledKind>, verb: string): string {
  if (isReleaseKind(kind)) return `strake ${verb} -a ${name} -n ${namespace}${verb === 'status' ? ' --wait' : ''}`;
  const { group, flag } = commandWords[kind];
  return `strake ${group} ${verb} ${flag} ${name} -n ${namespace}`;
}

export function describeTarget({ kind, namespace, name }: Target<ControlledKind>): string {
  const type = targetTypes[kind];
  return `${type.kind} ${type.namespaced ? `${namespace}/` : ''}${name}`;
}

/** For a call on one of the controller's kinds: a bare 404 means that their CRDs are not there. */
export function explainUnserved(error: unknown): never {
  if (!hasStatus(error, 404)) throw error;
  throw new StrakeError('this cluster does not serve Apps and packages', {
    code: 'unsupported',
    waysOn: ['strake controller install adds them, with the controller'],
    cause: error,
  });
}

export async function findTarget<Kind extends ControlledKind>(
  client: KubeClient,
  target: Target<Kind>,
  signal?: AbortSignal,
): Promise<ControlledObjects[Kind] | undefined> {
  const object = await client.get(targetTypes[target.kind], target, { signal }).catch(explainUnserved);
  return object as ControlledObjects[Kind] | undefined;
}

export async function readTarget<Kind extends ControlledKind>(
  client: KubeClient,
  target: Target<Kind>,
  signal?: AbortSignal,
): Promise<ControlledObjects[Kind]> {
  const object = await findTarget(client, target, signal);
  if (!object) throw noSuchTarget(target);
  return object;
}

export function noSuchTarget(target: Target<ControlledKind>): StrakeError {
  const { kind } = target;
  const waysOn = isReleaseKind(kind)
    ? []
    : [`strake ${commandWords[kind].group} list -A shows those of all namespaces; -n names one`];
  return new StrakeError(`there is no ${describeTarget(target)}`, { code: 'not-found', waysOn });
}

/** Without a namespace, those of all. */
export async function listTargets<Kind extends TargetKind>(
  client: KubeClient,
  kind: Kind,
  namespace: string | undefined,
  signal?: AbortSignal,
): Promise<Reconciled[Kind][]> {
  return (await client.list(targetTypes[kind], { namespace, signal }).catch(explainUnserved)) as Reconciled[Kind][];
}

/** A merge patch. */
export async function patchTarget<Kind extends ControlledKind>(
  client: KubeClient,
  target: Target<Kind>,
  body: JsonObject,
  signal?: AbortSignal,
): Promise<ControlledObjects[Kind]> {
  const patching = client.patch(targetTypes[target.kind], target, { format: 'merge', body }, { fieldManager, signal });
  return (await patching.catch(async (error) => {
    if (hasStatus(error, 404)) await readTarget(client, target, signal);
    throw error;
  })) as ControlledObjects[Kind];
}

/** The install that writes this App's spec, and would undo a change to it. */
export function installOf({ metadata }: Pick<App, 'metadata'>): Target<'packageInstall'> | undefined {
  const owner = metadata.ownerReferences?.find(({ kind }) => kind === carvel.packageInstall.kind);
  return owner && { kind: 'packageInstall', namespace: metadata.namespace ?? '', name: owner.name };
}
