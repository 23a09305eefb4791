// When an install may move between the command line and the controller. `record/move.ts` carries the move out.
import { objectAt, StrakeError, stringAt, stringsAt, valueAt, type WayOn } from '../../base/index.ts';
import { hasStatus, type KubeClient, unlessForbidden } from '../../kube/index.ts';
import { identityOf, keyOf, type Manifest } from '../../manifest/index.ts';
import { isNamespace } from '../kinds.ts';
import { type Placement, placedNamespace } from '../prepare/place.ts';
import { clusterScope, declaredInLabel, remoteLabel } from '../record/format.ts';
import type { AppRecord } from '../record/record.ts';
import { findRecord, type StoredRecord } from '../record/store.ts';
import { type AppRef, describeApp } from '../stamp.ts';
import { effectivePolicy, namesApp, type OwnershipRequest, readClusterCeiling } from './policy.ts';

/** Whether one is the command line's and the other an App or a Release, with their records in one namespace. */
export function areCounterparts(a: AppRef, b: AppRef): boolean {
  const kinds = [a.kind, b.kind];
  return a.namespace === b.namespace && a.kind !== b.kind && kinds.includes('cli') && !kinds.includes('repository');
}

/** Whether the policy asks to adopt, and no ceiling forbids it. */
export async function allowsMove(
  client: KubeClient,
  from: AppRef,
  request: OwnershipRequest,
  signal: AbortSignal | undefined,
): Promise<boolean> {
  const ceilings = [...(request.ceilings ?? []), ...(await readClusterCeiling(client, signal))];
  const policy = effectivePolicy({ ...request, ceilings });
  return policy.existing === 'adopt' || namesApp(policy, from);
}

export function asksToAdopt({ existing, adoptFrom = [] }: OwnershipRequest): boolean {
  return existing === 'adopt' || adoptFrom.length > 0;
}

/**
 * The counterpart of the same name whose record a new app takes over. A name proves little, so it must also hold one of
 * the objects that the manifests name.
 */
export async function findCounterpart(
  client: KubeClient,
  app: AppRef,
  wanted: { manifests: readonly Manifest[]; placement: Placement; ownership: OwnershipRequest },
  signal: AbortSignal,
): Promise<AppRef | undefined> {
  if (!asksToAdopt(wanted.ownership)) return undefined;
  const candidates = (['cli', 'app', 'release'] as const).map((kind) => ({ ...app, kind }));
  for (const other of candidates.filter((one) => areCounterparts(one, app))) {
    const record = await findRecord(client, other, signal).catch(unlessForbidden);
    if (record && holdsAny(record, wanted.manifests, wanted.placement))
      return (await allowsMove(client, other, wanted.ownership, signal)) ? other : undefined;
  }
  return undefined;
}

/** Namespaces do not count, since unrelated apps share them. */
function holdsAny({ entries }: AppRecord, manifests: readonly Manifest[], placement: Placement): boolean {
  return manifests.some(({ resource }) => {
    const identity = identityOf(resource);
    const namespaces = isNamespace(identity) ? [] : [placedNamespace(identity.namespace, placement) ?? '', ''];
    return namespaces.some(
      (namespace) => (entries.get(keyOf({ ...identity, namespace }))?.tenure ?? 'shared') !== 'shared',
    );
  });
}

/** Throws unless the controller has let go of this app. It would put back whatever the command line changes. */
export async function refuseWhileReconciled(
  client: KubeClient,
  holder: AppRef,
  ownership: OwnershipRequest,
  signal: AbortSignal,
): Promise<void> {
  if (holder.kind !== 'app' && holder.kind !== 'release') return;
  const state = await reconcilerStateOf(client, holder, signal).catch(unlessForbidden);
  if (state === 'stopped' || (state === undefined && namesApp(ownership, holder))) return;
  const { kind, namespace, name } = holder;
  const stop: WayOn[] = [
    `change the ${kind === 'app' ? 'App or its PackageInstall' : 'Release'} instead`,
    `pause it first: strake pause -a ${name} -n ${namespace}`,
    `or delete it with ${kind === 'app' ? 'spec.noopDelete: true' : 'a policy that leaves the release standing'}`,
  ];
  const vouch: WayOn = { kind: 'adoptFrom', goal: 'if it is paused or gone, say so', value: `${namespace}/${name}` };
  const claim = state ? 'the controller runs' : 'a controller may still run';
  throw new StrakeError(`${claim} ${describeApp(holder)}, and would undo this deploy`, {
    code: 'conflict',
    details: state ? [] : ['it is declared in another cluster, or may not be read'],
    waysOn: state ? stop : [vouch],
  });
}

/** Undefined where the object is likely to be in another cluster. */
async function reconcilerStateOf(
  client: KubeClient,
  holder: AppRef,
  signal: AbortSignal,
): Promise<'running' | 'stopped' | undefined> {
  const record = await findRecord(client, holder, signal);
  const declaredIn = record?.object.metadata.labels?.[declaredInLabel];
  let isServed = false;
  for (const path of pathsOf(holder, declaredIn)) {
    const object = await client.request({ method: 'GET', path, signal }).catch((error) => {
      if (!hasStatus(error, 404)) throw error;
      isServed ||= error.subject.name === holder.name;
    });
    if (object) return isStopped(object) ? 'stopped' : 'running';
  }
  return record && (mayBeDeclaredElsewhere(record) || (declaredIn && !isServed)) ? undefined : 'stopped';
}

/** Whether the record was written through a kubeconfig, so that its App or Release can live though this cluster lacks it. */
export function mayBeDeclaredElsewhere({ head, object: { metadata } }: StoredRecord): boolean {
  return Boolean(metadata.labels?.[head.app.kind === 'app' ? declaredInLabel : remoteLabel]);
}

function pathsOf({ kind, namespace, name }: AppRef, home = namespace): string[] {
  if (kind === 'app') return [`/apis/kappctrl.k14s.io/v1alpha1/namespaces/${home}/apps/${name}`];
  const namespaced =
    home === clusterScope ? [] : [`/apis/helm.m.crossplane.io/v1beta1/namespaces/${home}/releases/${name}`];
  return [...namespaced, `/apis/helm.crossplane.io/v1beta1/releases/${name}`];
}

/** A paused App, or a Release that is paused or only observed. One that is being deleted may yet delete its objects. */
function isStopped(object: unknown): boolean {
  if (stringAt(object, 'metadata', 'deletionTimestamp')) return false;
  const { paused, canceled, managementPolicies } = objectAt(object, 'spec') ?? {};
  const writes = stringsAt(managementPolicies).some((action) => ['*', 'Create', 'Update'].includes(action));
  const isHeld = valueAt(object, 'metadata', 'annotations', 'crossplane.io/paused') === 'true';
  return paused === true || canceled === true || isHeld || (managementPolicies !== undefined && !writes);
}
