// What Strake's own CRDs have to do without on an older API server.
import { objectAt, objectsAt, omit, stringAt } from '../../base/index.ts';
import { builtin, type KubeClient, unlessForbidden } from '../../kube/index.ts';
import type { Resource } from '../../manifest/index.ts';

/**
 * The resources as this cluster can store them. Kubernetes 1.29 refuses a CRD's `selectableFields`, and 1.30 drops them
 * without a word. Leaving them out there too makes the first install after a cluster's upgrade add them.
 */
export async function fitToServer(
  client: KubeClient,
  resources: readonly Resource[],
  signal: AbortSignal,
): Promise<Resource[]> {
  const reply = await client.request({ method: 'GET', path: '/version', signal }).catch(unlessForbidden);
  return fitToVersion(resources, stringAt(reply, 'gitVersion') ?? '');
}

/** The oldest that Strake supports. What is made for it can be applied to any cluster. */
export const oldestKubernetes = '1.29';

export function fitToVersion(resources: readonly Resource[], version: string): Resource[] {
  const minor = /^v?1\.(\d+)/.exec(version)?.[1];
  return Number(minor) < 31 ? resources.map(withoutSelectableFields) : [...resources];
}

function withoutSelectableFields(resource: Resource): Resource {
  if (resource.kind !== builtin.customResourceDefinition.kind) return resource;
  const versions = objectsAt(resource, 'spec', 'versions').map((version) => omit(version, ['selectableFields']));
  return { ...resource, spec: { ...objectAt(resource, 'spec'), versions } };
}
