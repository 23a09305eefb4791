import { configRefOf, type ProviderConfig, type Release, type RunSettings } from '../../api/index.ts';
import { decodeText, StrakeError, stringAt } from '../../base/index.ts';
import type { AppRef } from '../../deploy/index.ts';
import { builtin, createClient, type KubeClient } from '../../kube/index.ts';
import { clusterFacts } from '../desired/cluster-facts.ts';
import { tenantConnection } from './tenant-kubeconfig.ts';

/** Where an App's record and resources are. */
export interface Site {
  client: KubeClient;
  app: AppRef;
}

export interface SiteOwner {
  namespace: string;
  name: string;
  spec: RunSettings;
}

export function isRemote({ serviceAccountName, cluster }: RunSettings): boolean {
  return !serviceAccountName && cluster !== undefined;
}

/** An App's site in a cluster that the caller has reached by their own means. */
export function siteIn(client: KubeClient, { namespace, name, spec }: SiteOwner): Site {
  const home = isRemote(spec) ? spec.cluster?.namespace || client.namespace : namespace;
  return { client, app: { kind: 'app', namespace: home, name } };
}

/** For an App on another cluster this reads its kubeconfig Secret, with the caller's rights, and opens a new client. */
export async function openSite(client: KubeClient, owner: SiteOwner, signal?: AbortSignal): Promise<Site> {
  if (!isRemote(owner.spec)) return siteIn(client, owner);
  const { name = '', key } = owner.spec.cluster?.kubeconfigSecretRef ?? {};
  return siteIn(await connectThrough(client, { namespace: owner.namespace, name, key }, signal), owner);
}

/** A client for the cluster that a Release deploys to: this one, or the one in its provider config's kubeconfig. */
export async function reachRelease(
  client: KubeClient,
  release: Release,
  { signal, followsKubeconfigs }: { signal: AbortSignal; followsKubeconfigs?: boolean },
): Promise<KubeClient> {
  const ref = configRefOf(release);
  if (!ref) return client;
  const config = (await client.get(ref.type, ref, { signal })) as ProviderConfig | undefined;
  if (!config) throw new StrakeError(`the ${ref.type.kind} ${ref.name} does not exist`, { code: 'not-found' });
  const { credentials, identity } = config.spec;
  const { source, secretRef } = credentials;
  if (source === 'InjectedIdentity') return client;
  if (followsKubeconfigs && source === 'Secret' && secretRef && !identity)
    return connectThrough(client, { ...secretRef, namespace: ref.namespace ?? secretRef.namespace }, signal);
  throw new StrakeError(
    `it deploys through the ${ref.type.kind} ${ref.name}, whose credentials are not used from here`,
    {
      code: 'unsupported',
    },
  );
}

async function connectThrough(
  client: KubeClient,
  { namespace, name, key }: { namespace: string; name: string; key?: string },
  signal: AbortSignal | undefined,
): Promise<KubeClient> {
  const label = `the kubeconfig Secret ${namespace}/${name}`;
  const secret = name ? await client.get(builtin.secret, { namespace, name }, { signal }) : undefined;
  const encoded = stringAt(secret, 'data', key || 'value');
  if (!encoded) throw new StrakeError(`${label} is gone, or has no key ${key || 'value'}`, { code: 'not-found' });

  // Someone else wrote it, so it may neither read the caller's files nor run programs as the caller.
  const text = decodeText(Buffer.from(encoded, 'base64'), label);
  const connection = await tenantConnection(text, `the Secret ${namespace}/${name}`, []).catch((cause) => {
    if (!(cause instanceof StrakeError) || cause.code !== 'forbidden') throw cause;
    throw new StrakeError(`${cause.message}, so it is not used from here`, {
      code: 'unsupported',
      waysOn: ['run the command against that cluster, with a kubeconfig of your own'],
      cause,
    });
  });
  return createClient(connection);
}

export async function withSite<Result>(
  client: KubeClient,
  owner: SiteOwner,
  signal: AbortSignal | undefined,
  use: (site: Site) => Promise<Result>,
): Promise<Result> {
  const site = await openSite(client, owner, signal);
  try {
    return await use(site);
  } finally {
    if (site.client !== client) site.client.close();
  }
}

/** Of the cluster that it deploys to. */
export function kubernetesVersionAt(client: KubeClient, owner: SiteOwner, signal: AbortSignal): Promise<string> {
  return withSite(client, owner, signal, (site) => clusterFacts(async () => site.client, signal).version());
}
