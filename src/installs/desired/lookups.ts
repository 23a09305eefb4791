import { isObject, type JsonObject, objectsAt, stringAt } from '../../base/index.ts';
import { type AppRef, isSameApp, recordLabel, stampedBy } from '../../deploy/index.ts';
import { clusterReader } from '../../helm/index.ts';
import { builtin, hasStatus, type KubeClient } from '../../kube/index.ts';
import type { Resource } from '../../manifest/index.ts';
import { type ClusterReader, type Lookups, notFound } from '../../render/index.ts';

/** What workloads make of their own accord, anew with each rollout. */
const spawnedKinds = ['Pod', 'ReplicaSet', 'ControllerRevision', 'Job'];

/** An App's lookups. They can leave out the App's own work, so that no deploy is the cause of the next. */
export function appLookups(read: ClusterReader, app: AppRef): Required<Lookups> {
  const owners = new Map<string, boolean>();

  async function isOwn(object: Resource): Promise<boolean> {
    const { kind, metadata } = object;
    const holder = stampedBy(object)?.app;
    if (holder) return isSameApp(holder, app);
    const isTheApp = kind === 'App' && metadata.name === app.name && metadata.namespace === app.namespace;
    if (isTheApp || metadata.labels?.[recordLabel]) return true;
    const owner = metadata.ownerReferences?.find(({ controller }) => controller);
    if (!owner || !spawnedKinds.includes(kind) || !/^(?:apps|batch)\/v1$/.test(owner.apiVersion)) return false;
    const path = `/apis/${owner.apiVersion}/namespaces/${metadata.namespace}/${owner.kind.toLowerCase()}s/${encodeURIComponent(owner.name)}`;
    // Noted before it is followed, so that owners who name each other end the search.
    const known = owners.get(path);
    if (known !== undefined) return known;
    owners.set(path, false);
    const { status, body } = await read(path, 'application/json');
    const isOwned = status === 200 && (await isOwn(body as Resource));
    owners.set(path, isOwned);
    return isOwned;
  }

  return {
    read,
    async foreignPart(reply) {
      const { status, body } = reply;
      if (status === 403) return notFound;
      if (status !== 200 || !isObject(body) || !body.metadata) return reply;
      if (!Array.isArray(body.items) || stringAt(body, 'metadata', 'name'))
        return (await isOwn(body as Resource)) ? notFound : reply;
      const type = { apiVersion: body.apiVersion, kind: stringAt(body, 'kind')?.replace(/List$/, '') };
      const items: JsonObject[] = [];
      for (const item of objectsAt(body, 'items'))
        if (!(await isOwn({ ...type, ...item } as Resource))) items.push(item);
      return { status, body: { ...body, items } };
    },
  };
}

/**
 * For a preview: reads as the App's service account. A caller who may not act as it, or who is about to make it, reads
 * with their own rights.
 */
export function previewReader(
  client: KubeClient,
  account: { namespace: string; name: string | undefined },
  signal: AbortSignal,
): ClusterReader {
  let reader: Promise<ClusterReader> | undefined;
  const connect = async () => {
    const token = account.name && (await tokenOf(client, account, signal));
    return clusterReader(token ? client.withToken(() => token) : client, signal);
  };
  return async (path, accept) => {
    reader ??= connect();
    return (await reader)(path, accept);
  };
}

async function tokenOf(client: KubeClient, metadata: Resource['metadata'], signal: AbortSignal) {
  const request = {
    apiVersion: 'authentication.k8s.io/v1',
    kind: 'TokenRequest',
    metadata,
    spec: { expirationSeconds: 600 },
  };
  try {
    const reply = await client.create(builtin.serviceAccount, request, { subresource: 'token', signal });
    return stringAt(reply, 'status', 'token');
  } catch (error) {
    if (hasStatus(error, 403) || hasStatus(error, 404)) return undefined;
    throw error;
  }
}
