import { builtin, type KubeClient, unlessForbidden } from '../kube/index.ts';

/** Tells one cluster from another. An address cannot: tunnels give one cluster many, and a rebuilt cluster keeps its own. */
export type ClusterIdentity = {
  server: string;
  /** The UID of the namespace `kube-system`. */
  systemUid?: string;
  /** For an identity that is confined to a namespace: the UID of the ConfigMap that Kubernetes puts into each. */
  localUid?: string;
};

export async function identifyCluster(
  client: KubeClient,
  namespace: string,
  signal?: AbortSignal,
): Promise<ClusterIdentity> {
  const options = { metadataOnly: true, signal };
  const [system, local] = await Promise.all([
    client.get(builtin.namespace, { name: 'kube-system' }, options).catch(unlessForbidden),
    client.get(builtin.configMap, { namespace, name: 'kube-root-ca.crt' }, options).catch(unlessForbidden),
  ]);
  return { server: client.server, systemUid: system?.metadata.uid, localUid: local?.metadata.uid };
}

/** By the best evidence that both sides could read. */
export function isSameCluster(a: ClusterIdentity, b: ClusterIdentity): boolean {
  const evidence = (['systemUid', 'localUid'] as const).find((field) => a[field] && b[field]) ?? 'server';
  return a[evidence] === b[evidence];
}
