// What Apps, PackageInstalls and Releases have in common: an object that the controller reconciles, and its status.
import {
  type CommonStatus,
  type ConnectionSpec,
  type Dependency,
  type DependencyKind,
  type DeployedStatus,
  formatDependency,
  hasOpenRequest,
  type Trouble,
} from '../../api/index.ts';
import { StrakeError } from '../../base/index.ts';
import type { Change } from '../../deploy/index.ts';
import { builtin, hasStatus } from '../../kube/index.ts';
import { identityOf, keyOf, type LiveObject } from '../../manifest/index.ts';
import type { Caller, Description, Source, ValuesSource } from '../install.ts';
import type { Holdable } from '../objects/controls.ts';
import { conditionOf, isPaused, obstacleOf } from '../objects/outcome.ts';
import {
  type ControlledKind,
  type ControlledObjects,
  describeTarget,
  type Target,
  targetTypes,
} from '../objects/target.ts';
import { briefly, type LiveHealth, verdictOf } from '../standing.ts';
import { type InstallRef, type InstallSummary, idOf, type Listing, lineOf, type RunVerdict } from '../summary.ts';

type Declaration = ControlledObjects['app' | 'packageInstall' | 'release'];

export function objectsOf<Kind extends ControlledKind>(
  kind: Kind,
  listingOf: (object: ControlledObjects[Kind]) => Listing,
): Source {
  return {
    type: targetTypes[kind],
    select: ({ name }) => ({ fieldSelector: `metadata.name=${name}` }),
    listingOf: (object) => listingOf(object as ControlledObjects[Kind]),
  };
}

/** Undefined too where the cluster does not serve the kind. */
export async function findObject<Kind extends ControlledKind>({ client, signal }: Caller, target: Target<Kind>) {
  const object = await client.get(targetTypes[target.kind], target, { signal }).catch((error) => {
    if (!hasStatus(error, 404)) throw error;
  });
  return object as ControlledObjects[Kind] | undefined;
}

/** The part of an install that follows from its object alone, whichever kind that is. */
export function controlledInstall(caller: Caller, target: Holdable, object: Declaration) {
  const controlled = { target, object, isPaused: isPaused(object), obstacle: obstacleOf(target, object) };
  return { caller, title: describeTarget(target), uid: object.metadata.uid, controlled };
}

/** `isHeld`: the status says that the revision which `spec.rollback` names has been deployed. */
export function summaryOf(ref: InstallRef, object: Declaration, isHeld: boolean): InstallSummary {
  const { metadata, spec } = object;
  return {
    ...ref,
    id: idOf(ref),
    ...verdictOf(lastRunOf(object), reportedHealthOf(object)),
    paused: isPaused(object) || undefined,
    [isHeld ? 'heldAt' : 'rollingBackTo']: spec.rollback?.revision,
    via: spec.serviceAccountName ? undefined : viaOf(spec),
    dependsOn: spec.dependsOn?.map((dependency) => installNamedBy(dependency, object)),
    createdAt: metadata.creationTimestamp,
  };
}

function viaOf(spec: Declaration['spec']): string | undefined {
  return 'forProvider' in spec ? spec.providerConfigRef?.name : spec.cluster?.kubeconfigSecretRef?.name;
}

const dependencyKinds = { App: 'app', PackageInstall: 'packageInstall', Release: 'release' } as const;

function installNamedBy(dependency: Dependency, dependant: Declaration) {
  const { kind = dependant.kind as DependencyKind, name } = dependency;
  const namespace = dependency.namespace || dependant.metadata.namespace;
  const isClusterScoped = kind === 'ClusterRelease' || (kind === 'Release' && !namespace);
  return isClusterScoped ? { kind: 'clusterRelease' as const, name } : { kind: dependencyKinds[kind], namespace, name };
}

export function lastRunOf(object: Declaration): RunVerdict {
  const { metadata } = object;
  const status: CommonStatus & DeployedStatus = object.status ?? {};
  const { failure, usefulErrorMessage, progress, health, unpublished } = status;
  const drift = causeOf(health?.problems?.find(({ drift }) => drift));
  const error = lineOf(failure?.message ?? usefulErrorMessage);
  const condition = conditionOf(object);

  if (metadata.deletionTimestamp)
    return condition === 'DeleteFailed'
      ? { state: 'stuck', cause: error }
      : { state: 'deleting', cause: progress?.summary };
  // Changing objects by hand is what a pause is for.
  if (isPaused(object)) return { state: 'paused', cause: drift };
  if (!condition) return { state: 'progressing', cause: 'waiting for the controller' };
  if (condition === 'ReconcileFailed') return { state: 'failed', cause: error, isVague: failure?.code === 'unhealthy' };
  if (drift) return { state: 'unhealthy', cause: drift };
  if (condition === 'ReconcileSucceeded' && !hasOpenRequest({ metadata, status }) && !unpublished)
    return { state: 'deployed' };
  return { state: 'progressing', cause: causeOf(progress?.waitingFor?.[0] ?? unpublished?.[0]) ?? progress?.summary };
}

function reportedHealthOf({ status }: Declaration): LiveHealth | undefined {
  const { state = 'Unknown', problems = [] } = status?.health ?? {};
  if (state === 'Unknown') return undefined;
  const cause = causeOf(problems.find(({ drift }) => !drift));
  if (state === 'Healthy' || (!cause && problems.length > 0)) return { state: 'well' };
  return { state: state === 'Unhealthy' ? 'faulty' : 'waiting', cause };
}

function causeOf(trouble: Trouble | undefined): string | undefined {
  return trouble && lineOf(briefly(trouble.resource.replace(/ \S+\//, ' '), trouble.cause));
}

/** What the status says, for a kind to add its facts to. */
export function reportOf(object: Declaration): Omit<Description, 'facts'> {
  const status: CommonStatus & DeployedStatus = object.status ?? {};
  const { failure, usefulErrorMessage, health, progress, unpublished = [] } = status;
  const problems = (health?.problems ?? []).map((one) => ({ ...one, faulty: health?.state === 'Unhealthy' }));
  const waits = [...(progress?.waitingFor ?? []), ...unpublished]
    .filter(({ resource }) => !problems.some((one) => one.resource === resource))
    .map((one) => ({ ...one, faulty: false }));
  const error = failure ?? (usefulErrorMessage ? { message: usefulErrorMessage } : undefined);
  return {
    progress,
    revision: status.revision,
    failure: error && { ...error, faulty: true },
    reported: [...problems, ...waits].map(({ resource, cause, details, faulty }) => ({
      resource,
      message: cause,
      details,
      faulty,
    })),
    connection: connectionOf(object),
  };
}

/** During a hold, the values that run come first, and the spec's are set aside. */
export async function valuesUnderHold(
  { heldAt }: InstallSummary,
  ofSpec: Promise<ValuesSource[]>,
  readHeld: (() => Promise<string | undefined>) | undefined,
): Promise<ValuesSource[]> {
  if (heldAt === undefined) return ofSpec;
  const [sources, text] = await Promise.all([ofSpec, readHeld?.().then((held) => held ?? '# they were not kept\n')]);
  return [
    { name: `Revision ${heldAt}`, secret: true, text },
    ...sources.map((source) => ({ ...source, isSetAside: true })),
  ];
}

export function dependenciesOf({ spec }: Declaration): string | undefined {
  return spec.dependsOn?.map(formatDependency).join(', ');
}

function connectionOf({ metadata, spec }: LiveObject & { spec: ConnectionSpec }): Description['connection'] {
  const { connectionDetails = [], writeConnectionSecretToRef: ref, writeConnectionDetailsToVault: vault } = spec;
  if (!ref && !vault) return undefined;
  return {
    secret: ref && { namespace: metadata.namespace ?? ref.namespace ?? '', name: ref.name },
    vault: vault?.path,
    keys: connectionDetails.flatMap(({ toConnectionSecretKey }) => toConnectionSecretKey ?? []),
  };
}

/** The deletion of the object itself, and of its connection Secret. */
export function ownDeletions(object: Declaration): Change[] {
  const secret = connectionOf(object)?.secret;
  return [
    { key: keyOf(identityOf(object)), action: 'delete' },
    ...(secret ? [secretDeletion(secret, 'its connection details')] : []),
  ];
}

function secretDeletion(secret: { namespace: string; name: string }, reason: string): Change {
  return { key: keyOf({ ...builtin.secret, ...secret }), action: 'delete', reason };
}

export const elsewhere = 'it deploys to another cluster, where its resources, logs and history are';

export function outOfReach(title: string, why: string | undefined): StrakeError {
  return new StrakeError(`the resources of the ${title} cannot be reached from here`, {
    code: 'unsupported',
    details: why ? [why] : [],
    waysOn: ['leave them standing, and delete them where they are'],
  });
}
