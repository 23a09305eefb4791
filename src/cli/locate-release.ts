import { helmKinds, type Release } from '../api/index.ts';
import { findRecord } from '../deploy/index.ts';
import { addNamedSecrets } from '../installs/index.ts';
import type { KubeClient, ResourceType } from '../kube/index.ts';
import { unlessOutOfReach } from '../kube/index.ts';
import type { NamedApp, Obstacle } from './named-app.ts';
import { mask } from './output.ts';

/**
 * The Release that lies in a namespace or deploys to it, with what the controller says of it. Undefined too where all
 * is well in another cluster, which holds its record.
 */
export async function locateRelease(
  client: KubeClient,
  { namespace, name }: { namespace: string; name: string },
  signal: AbortSignal,
): Promise<NamedApp | undefined> {
  const read = async (type: ResourceType) =>
    (await client
      .get(type, { namespace: type.namespaced ? namespace : undefined, name }, { signal })
      .catch(unlessOutOfReach)) as Release | undefined;
  const [own, clusterWide] = await Promise.all([read(helmKinds.release), read(helmKinds.clusterRelease)]);
  const release = own ?? (clusterWide?.spec.forProvider.namespace === namespace ? clusterWide : undefined);
  if (!release) return undefined;
  mask.addLater(() => addNamedSecrets(mask, client, release, signal));
  const app = { kind: 'release', namespace: release.spec.forProvider.namespace || namespace, name } as const;
  const [record, obstacle] = [await findRecord(client, app, signal), obstacleOf(release)];
  return record || obstacle ? { client, app, record, obstacle } : undefined;
}

function obstacleOf({ metadata, status = {} }: Release): Obstacle | undefined {
  const subject = `Release ${metadata.name}`;
  if (status.observedGeneration !== metadata.generation)
    return { message: `${subject} waits for the controller`, details: [], waysOn: [] };
  const { message, details = [], waysOn = [] } = status.failure ?? {};
  if (message) return { message: `${subject}: ${message}`, details, waysOn };
  const unmet = status.conditions?.filter(({ status }) => status === 'False') ?? [];
  if (unmet.length === 0) return undefined;
  const types = unmet.map(({ type }) => type).join(' or ');
  return { message: `${subject} is not ${types}`, details: unmet.flatMap(({ message }) => message ?? []), waysOn: [] };
}
