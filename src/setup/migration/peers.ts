// Finding the controller that serves Strake's kinds now, and noting all that the way back must restore.

import { annotations, carvel, globalNamespace, helmKinds } from '../../api/index.ts';
import {
  type JsonObject,
  mapConcurrently,
  numberAt,
  objectsAt,
  stringAt,
  stringsAt,
  valueAt,
} from '../../base/index.ts';
import { builtin, type KubeClient, type ResourceType } from '../../kube/index.ts';
import { type LiveObject, type OwnerReference, type Resource, splitApiVersion } from '../../manifest/index.ts';
import { definitionNameOf, isControllerDefinition } from '../install/presence.ts';
import type { Work } from '../install/work.ts';

export interface PeerDeployment {
  namespace: string;
  name: string;
  replicas: number;
  serviceAccount: string;
  /** The tool that would start it again. */
  syncedBy?: string;
}

export interface Peer {
  name: 'kapp-controller' | 'provider-helm';
  deployments: PeerDeployment[];
  /** Its CRDs, and its global namespace, as they were. */
  taken: Resource[];
  /** Crossplane's objects that would put the CRDs and the Deployment back, unless they are paused. */
  owners: { type: ResourceType; name: string; wasPaused: boolean }[];
  /** The APIService in front of kapp-controller's Packages. */
  apiService?: Resource;
  globalNamespace?: string;
}

const carvelTypes = [carvel.app, carvel.packageInstall, carvel.packageRepository];
const providerTypes = Object.values(helmKinds).filter((type) => type !== helmKinds.helmRepository);

export async function findPeers(client: KubeClient, signal: AbortSignal): Promise<Peer[]> {
  const peers = await Promise.all([findKappController(client, signal), findProviderHelm(client, signal)]);
  return peers.filter((peer) => peer !== undefined);
}

/** The APIService of Packages. Without a Service, it is the one that the server registers for CRDs. */
export async function findCatalogApi(
  client: KubeClient,
  signal: AbortSignal,
): Promise<{ object: LiveObject; servedBy: 'kapp-controller' | 'CRDs' } | undefined> {
  const name = `${carvel.package.version}.${carvel.package.group}`;
  const object = await client.get(builtin.apiService, { name }, { signal });
  return object && { object, servedBy: valueAt(object, 'spec', 'service') ? 'kapp-controller' : 'CRDs' };
}

export async function removedAmong(
  { client, signal }: Work,
  deployments: readonly PeerDeployment[],
): Promise<PeerDeployment[]> {
  const present = await mapConcurrently(deployments, 2, (name) =>
    client.get(builtin.deployment, name, { metadataOnly: true, signal }),
  );
  return deployments.filter((_, index) => !present[index]);
}

async function findKappController(client: KubeClient, signal: AbortSignal): Promise<Peer | undefined> {
  const [crds, api] = await Promise.all([definitionsOf(client, carvelTypes, signal), findCatalogApi(client, signal)]);
  const namespace = stringAt(api?.object, 'spec', 'service', 'namespace');
  if (!namespace && !hasForeign(crds, carvel.app.kind)) return undefined;
  const deployments = (await client.list(builtin.deployment, { namespace, signal })).filter(
    (deployment) =>
      deployment.metadata.name === 'kapp-controller' ||
      deployment.metadata.annotations?.['kapp-controller.carvel.dev/version'],
  );
  const args = deployments.flatMap(containersOf).flatMap((container) => stringsAt(container, 'args'));
  const global =
    /-packaging-global-namespace[= ]([a-z0-9][a-z0-9-]*)/.exec(args.join(' '))?.[1] ??
    crds.map(({ metadata }) => metadata.annotations?.['packaging.carvel.dev/global-namespace']).find(Boolean) ??
    globalNamespace;
  const namespaces = await Promise.all(
    [...new Set([global, globalNamespace])].map((name) => client.get(builtin.namespace, { name }, { signal })),
  );
  return {
    name: 'kapp-controller',
    deployments: deployments.map(summaryOf),
    taken: [...crds, ...namespaces.filter((found) => found !== undefined)].map(asManifest),
    owners: [],
    apiService: namespace && api ? asManifest(api.object) : undefined,
    globalNamespace: global,
  };
}

async function findProviderHelm(client: KubeClient, signal: AbortSignal): Promise<Peer | undefined> {
  const crds = await definitionsOf(client, providerTypes, signal);
  if (!hasForeign(crds, helmKinds.release.kind)) return undefined;
  const owners = await crossplaneOwnersOf(client, crds, signal);
  const isIts = (deployment: LiveObject) =>
    deployment.metadata.ownerReferences?.some(({ uid }) => owners.has(uid)) ||
    containersOf(deployment).some((container) =>
      /(^|\/)provider-helm([:@]|$)/.test(stringAt(container, 'image') ?? ''),
    );
  const deployments: LiveObject[] = [];
  for await (const page of client.pages(builtin.deployment, { signal })) deployments.push(...page.filter(isIts));
  return {
    name: 'provider-helm',
    deployments: deployments.map(summaryOf),
    taken: crds.map(asManifest),
    owners: [...owners.values()],
  };
}

/** By UID: the ProviderRevisions, their Provider, and from Crossplane 2 on a ManagedResourceDefinition in between. */
async function crossplaneOwnersOf(client: KubeClient, crds: readonly LiveObject[], signal: AbortSignal) {
  const discovery = await client.discover({ fresh: true, signal });
  const owners = new Map<string, Peer['owners'][number]>();
  const references: OwnerReference[] = crds.flatMap(({ metadata }) => metadata.ownerReferences ?? []);
  for (const { apiVersion, kind, name, uid } of references) {
    const type = discovery.find({ ...splitApiVersion(apiVersion), kind });
    if (owners.has(uid) || !type || !/^(Provider|ProviderRevision|ManagedResourceDefinition)$/.test(kind)) continue;
    const owner = await client.get(type, { name }, { metadataOnly: true, signal });
    if (!owner) continue;
    owners.set(uid, { type, name, wasPaused: owner.metadata.annotations?.[annotations.paused] === 'true' });
    references.push(...(owner.metadata.ownerReferences ?? []));
  }
  return owners;
}

async function definitionsOf(
  client: KubeClient,
  types: readonly ResourceType[],
  signal: AbortSignal,
): Promise<LiveObject[]> {
  const crds = await mapConcurrently(types, 8, (type) =>
    client.get(builtin.customResourceDefinition, { name: definitionNameOf(type) }, { signal }),
  );
  return crds.filter((crd) => crd !== undefined);
}

function hasForeign(crds: readonly LiveObject[], kind: string): boolean {
  return crds.some((crd) => stringAt(crd, 'spec', 'names', 'kind') === kind && !isControllerDefinition(crd));
}

function containersOf(deployment: LiveObject): JsonObject[] {
  return objectsAt(deployment, 'spec', 'template', 'spec', 'containers');
}

function summaryOf({ metadata, spec }: LiveObject): PeerDeployment {
  const marks = Object.keys({ ...metadata.labels, ...metadata.annotations }).join();
  return {
    namespace: metadata.namespace ?? '',
    name: metadata.name,
    replicas: numberAt(spec, 'replicas') ?? 1,
    serviceAccount: stringAt(spec, 'template', 'spec', 'serviceAccountName') ?? 'default',
    syncedBy: marks.includes('argocd.argoproj.io/')
      ? 'Argo CD'
      : marks.includes('toolkit.fluxcd.io/')
        ? 'Flux'
        : undefined,
  };
}

function asManifest({
  apiVersion,
  kind,
  metadata: { name, labels, annotations, ownerReferences },
  spec,
}: LiveObject): Resource {
  return { apiVersion, kind, metadata: { name, labels, annotations, ownerReferences }, spec };
}

/** Of an object in a peer's `taken`. */
export function typeOfTaken({ kind }: Resource): ResourceType {
  return kind === builtin.namespace.kind ? builtin.namespace : builtin.customResourceDefinition;
}
