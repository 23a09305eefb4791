import { Hono } from 'hono';
import { stringAt } from '../../base/index.ts';
import { installSources, rightsLacking, rightsTo } from '../../installs/index.ts';
import { builtin, type KubeClient, unlessForbidden } from '../../kube/index.ts';
import type { ClusterEnv, UserEnv } from '../context.ts';
import { readBody } from '../http/body.ts';
import { problemOf } from '../http/problem.ts';
import { eventStream } from '../http/stream.ts';
import type { ClusterState, NamespaceFacts, NamespaceList } from '../wire.ts';
import { readFacts } from './facts.ts';

export function clusterStateRoutes(): Hono<UserEnv> {
  // One stream and not a request each, so that a silent cluster holds up neither the others nor the browser.
  return new Hono<UserEnv>().get('/clusters', (c) =>
    eventStream<ClusterState>(c, async (send, signal) => {
      const reports = c.var.clusters.map(async ({ name, connect }) => {
        try {
          await send({ name, facts: await readFacts(connect(), c.var.settings, signal) });
        } catch (error) {
          await send({ name, problem: problemOf(error) });
        }
      });
      await Promise.all(reports);
    }),
  );
}

export function clusterRoutes(): Hono<ClusterEnv> {
  return new Hono<ClusterEnv>()
    .get('/', async (c) => c.json(await readFacts(c.var.client, c.var.settings, c.var.signal)))
    .get('/namespaces', async (c) => c.json(await listNamespaces(c.var.client, c.var.signal)))
    .get('/namespaces/:name', async (c) =>
      c.json<NamespaceFacts>({ usable: await isUsable(c.var.client, c.req.param('name'), c.var.signal) }),
    )
    .post('/namespaces', async (c) => {
      const metadata = { name: stringAt(await readBody(c), 'name') ?? '' };
      const { client, signal } = c.var;
      await client.create(builtin.namespace, { apiVersion: 'v1', kind: 'Namespace', metadata }, { signal });
      return c.json(metadata, 201);
    });
}

async function isUsable(client: KubeClient, name: string, signal: AbortSignal): Promise<boolean> {
  if (!/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/.test(name)) return false;
  const types = [...installSources().keys()].map(({ type }) => type).filter(({ namespaced }) => namespaced);
  const wanted = types.flatMap((type) => rightsTo(['list'], type, name));
  const [exists, lacking] = await Promise.all([
    client.get(builtin.namespace, { name }, { metadataOnly: true, signal }).then(Boolean, unlessForbidden),
    rightsLacking(client, wanted, signal),
  ]);
  return exists !== false && lacking.length < wanted.length;
}

async function listNamespaces(client: KubeClient, signal: AbortSignal): Promise<NamespaceList> {
  const [namespaces, lacking] = await Promise.all([
    client.list(builtin.namespace, { metadataOnly: true, signal }).catch(unlessForbidden),
    rightsLacking(client, rightsTo(['create'], builtin.namespace, ''), signal),
  ]);
  return {
    names: namespaces?.map(({ metadata }) => metadata.name) ?? [],
    complete: namespaces !== undefined,
    mayCreate: lacking.length === 0,
  };
}
