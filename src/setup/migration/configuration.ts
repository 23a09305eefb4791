import { globalNamespace } from '../../api/index.ts';
import { clusterConfig } from '../../deploy/index.ts';
import { builtin } from '../../kube/index.ts';
import type { LiveObject } from '../../manifest/index.ts';
import { systemNamespace } from '../install/resources.ts';
import { migrationManager as fieldManager, type Work } from '../install/work.ts';
import type { Peer } from './peers.ts';

const name = 'kapp-controller-config';
const holders = [builtin.secret, builtin.configMap];
const copyLabel = 'strake.dev/copied-from';

/** The one that Strake has, else kapp-controller's. A Secret wins over a ConfigMap. */
export async function findCarvelConfig(
  { client, signal }: Work,
  peer: Peer | undefined,
): Promise<LiveObject | undefined> {
  for (const namespace of [systemNamespace, ...(peer?.deployments.map((deployment) => deployment.namespace) ?? [])]) {
    for (const type of holders) {
      const found = await client.get(type, { namespace, name }, { signal });
      if (found) return found;
    }
  }
  return undefined;
}

export async function copyConfiguration(work: Work, peer: Peer): Promise<void> {
  const { client, signal } = work;
  const config = await findCarvelConfig(work, peer);
  const type = holders.find(({ kind }) => kind === config?.kind);
  if (config && type && config.metadata.namespace !== systemNamespace) {
    const metadata = { namespace: systemNamespace, name, labels: { [copyLabel]: config.metadata.namespace ?? '' } };
    await client.apply(
      type,
      { apiVersion: 'v1', kind: type.kind, metadata, data: config.data },
      { fieldManager, metadataOnly: true, signal },
    );
  }
  if (peer.globalNamespace === globalNamespace) return;
  const data = { globalNamespace: peer.globalNamespace };
  await client.apply(
    builtin.configMap,
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: clusterConfig, data },
    { fieldManager, signal },
  );
}

/** A later move would otherwise take the copy for the manager's own word. */
export async function removeConfiguration({ client, signal }: Work): Promise<void> {
  for (const type of holders) {
    const copies = await client.list(type, {
      namespace: systemNamespace,
      labels: { [copyLabel]: true },
      metadataOnly: true,
      signal,
    });
    for (const { metadata } of copies) await client.delete(type, metadata, { signal });
  }
}
