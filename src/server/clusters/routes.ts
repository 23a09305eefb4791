import { Hono } from 'hono';
import { stringAt } from '../../base/index.ts';
import { rightsLacking, rightsTo } from '../../installs/index.ts';
import { builtin, type KubeClient, unlessForbidden } from '../../kube/index.ts';
import type { ClusterEnv, UserEnv } from '../context.ts';
import { readBody } from '../http/body.ts';
import { problemOf } from '../http/problem.ts';
import { eventStream } from '../http/stream.ts';
import type { ClusterState, NamespaceList } from '../wire.ts';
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
    .post('/namespaces', async (c) => {
      const metadata = { name: stringAt(await readBody(c), 'name') ?? '' };
      const { client, signal } = c.var;
      await client.create(builtin.namespace, { apiVersion: 'v1', kind: 'Namespace', metadata }, { signal });
      return c.json(metadata, 201);
    });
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
