// Objects as other tools leave them: by the same requests, under the same field manager, with the same records.
import type { DeployInput, DeployPolicy } from '../../src/deploy/index.ts';
import { likeKapp } from '../deploy/like-kapp.ts';
import type { Cluster } from '../support/cluster.ts';

interface Tool {
  /** It keeps its manifest, so that a field which someone has edited since is still known to be from there. */
  keepsManifest?: true;
  /** Gives what Strake needs to take the object over. */
  deploy(cluster: Cluster, manifest): Promise<Partial<DeployInput & DeployPolicy>>;
}

const adopt = { ownership: { existing: 'adopt' } } as const;

async function create(cluster: Cluster, manifest, fieldManager: string) {
  await cluster.client.create(await cluster.typeOf(manifest), manifest, { fieldManager });
}

const applier = (manager: string): Tool => ({
  deploy: (cluster, manifest) => cluster.apply(manifest, manager).then(() => adopt),
});

const helm = (send: (cluster: Cluster, manifest, manager: string) => Promise<unknown>): Tool => ({
  keepsManifest: true,
  async deploy(cluster, manifest) {
    await send(cluster, manifest, 'helm');
    return {
      predecessor: {
        tool: 'Helm',
        resources: [manifest],
        namespace: cluster.namespace,
        marks: { labels: {}, annotations: {} },
      },
    };
  },
});

export const tools: Record<string, Tool> = {
  'kubectl apply': {
    keepsManifest: true,
    async deploy(cluster, manifest) {
      const annotations = {
        ...manifest.metadata.annotations,
        'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(manifest),
      };
      await create(
        cluster,
        { ...manifest, metadata: { ...manifest.metadata, annotations } },
        'kubectl-client-side-apply',
      );
      return adopt;
    },
  },
  'kubectl apply, before there were field managers': {
    keepsManifest: true,
    async deploy(cluster, manifest) {
      await tools['kubectl apply'].deploy(cluster, manifest);
      await cluster.patch(manifest, manifest.metadata.name, { metadata: { managedFields: [{}] } });
      return adopt;
    },
  },
  'kubectl create': { deploy: (cluster, manifest) => create(cluster, manifest, 'kubectl-create').then(() => adopt) },
  'kubectl apply --server-side': applier('kubectl'),
  Flux: applier('kustomize-controller'),
  'a pipeline that applies': applier('pipeline'),
  'Helm 3': helm(create),
  'Helm 4': helm((cluster, manifest, manager) => cluster.apply(manifest, manager)),
  kapp: {
    keepsManifest: true,
    deploy: (cluster, manifest) => likeKapp(cluster, [manifest], `${manifest.metadata.name}-app`).then(() => ({})),
  },
};

/** With no manifest to tell, Strake takes nothing from the creator of these: it may be data, or the cluster's doing. */
export function leavesFields(tool: string, kind: string): boolean {
  if (tool === 'a pipeline that applies') return kind === 'Secret';
  return tool === 'kubectl create' && ['Secret', 'Job', 'ServiceAccount', 'Role'].includes(kind);
}
