import { groupBy, objectsAt, stringAt } from '../../base/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import { splitApiVersion } from '../../manifest/index.ts';
import type { ClusterFacts } from '../../render/index.ts';

/** What a cluster says of itself. It is reached only when a step asks. */
export function clusterFacts(reach: (need: string) => Promise<KubeClient>, signal: AbortSignal): ClusterFacts {
  const get = (client: KubeClient, path: string) => client.request({ method: 'GET', path, signal });
  return {
    version: async () => stringAt(await get(await reach('the version of Kubernetes'), '/version'), 'gitVersion') ?? '',
    async apis() {
      const client = await reach("the cluster's APIs");
      const [groups, discovery] = await Promise.all([get(client, '/apis'), client.discover({ fresh: true, signal })]);
      const versions = objectsAt(groups, 'groups').flatMap((group) => objectsAt(group, 'versions'));
      const groupVersions = ['v1', ...versions.flatMap((version) => stringAt(version, 'groupVersion') ?? [])];
      const typesByGroup = groupBy(discovery.types, ({ group }) => group);
      const kinds = groupVersions.flatMap((groupVersion) => {
        const { group, version } = splitApiVersion(groupVersion);
        const served = typesByGroup.get(group)?.filter((type) => discovery.find(type, version)) ?? [];
        return served.map(({ kind }) => `${groupVersion}/${kind}`);
      });
      return { groupVersions, kinds };
    },
  };
}
