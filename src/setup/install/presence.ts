// What a cluster has of the controller: its kinds, its replicas, and the objects that wait for it.

import { carvel, finalizers, helmKinds, replicaLabel } from '../../api/index.ts';
import { numberAt, objectAt, objectsAt, stringAt } from '../../base/index.ts';
import { controllerName, type Served } from '../../controller/index.ts';
import type { AppRef } from '../../deploy/index.ts';
import { builtin, hasStatus, type KubeClient, type ListOptions, type ResourceType } from '../../kube/index.ts';
import type { LiveObject, Resource } from '../../manifest/index.ts';
import { systemNamespace } from './resources.ts';

/** The controller is an app like any other, so an upgrade has a diff, prunes and can be rolled back. */
export const controllerApp: AppRef = { kind: 'cli', namespace: systemNamespace, name: controllerName };

export const servedTypes: readonly ResourceType[] = [...Object.values(carvel), ...Object.values(helmKinds)];

export const definitionNameOf = ({ plural, group }: ResourceType) => `${plural}.${group}`;

/** Whether the CRD of App or of a Release is Strake's. By its schema: labels outlive whoever applies another over it. */
export function isControllerDefinition(crd: Resource): boolean {
  const path = ['schema', 'openAPIV3Schema', 'properties', 'status', 'properties', 'failure'];
  return objectsAt(crd, 'spec', 'versions').some((version) => objectAt(version, ...path));
}

/** For a `catch`: the object is gone, or its kind is not served. */
export function unlessMissing(error: unknown): undefined {
  if (!hasStatus(error, 404)) throw error;
}

/** A kind that is not installed has no objects. */
export async function listServed<Item extends Served = LiveObject>(
  client: KubeClient,
  type: ResourceType,
  options: ListOptions,
): Promise<Item[]> {
  const objects = (await client.list(type, options).catch(unlessMissing)) ?? [];
  return objects as Served[] as Item[];
}

export function isOwnFinalizer(name: string): boolean {
  return Object.values<string>(finalizers).includes(name);
}

export function holdsFinalizer({ metadata }: Served): boolean {
  return metadata.finalizers?.some(isOwnFinalizer) ?? false;
}

/** The names of the replicas whose Leases have not run out, wherever they run. */
export async function findReplicas(client: KubeClient, signal: AbortSignal): Promise<string[]> {
  const leases = await client.list(builtin.lease, {
    namespace: systemNamespace,
    labels: { [replicaLabel]: true },
    signal,
  });
  const endOf = ({ spec }: LiveObject) =>
    Date.parse(stringAt(spec, 'renewTime') ?? '') + (numberAt(spec, 'leaseDurationSeconds') ?? 0) * 1000;
  return leases.filter((lease) => endOf(lease) > client.serverTime()).map(({ metadata }) => metadata.name);
}
