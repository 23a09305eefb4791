// Something for the build's sample runs to deploy to, so that they call the functions that a real deploy calls.
// It hands back what it was sent, and checks nothing. No test uses it.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';

const discoveryOf = (group, kinds) => ({
  kind: 'APIGroupDiscoveryList',
  apiVersion: 'apidiscovery.k8s.io/v2',
  items: [{ metadata: { name: group }, versions: [{ version: 'v1', resources: kinds.map(resourceOf) }] }],
});

const resourceOf = (kind) => ({
  resource: `${kind.toLowerCase()}s`,
  responseKind: { kind },
  scope: kind === 'Namespace' ? 'Cluster' : 'Namespaced',
  verbs: ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete'],
});

function createStore() {
  const objects = new Map([
    ['/api', discoveryOf('', ['Namespace', 'ConfigMap', 'Secret', 'Service', 'ServiceAccount'])],
    ['/apis', discoveryOf('apps', ['Deployment'])],
    ['/api/v1/namespaces/default', { metadata: { name: 'default', uid: randomUUID() } }],
  ]);
  return (method, { pathname, searchParams }, sent) => {
    const name = pathname.split('/').at(-1);
    if (name.endsWith('reviews')) return { ...sent, metadata: {}, status: { allowed: true } };
    if (method === 'GET' && searchParams.has('limit'))
      return { items: [...objects].flatMap(([path, object]) => (path.startsWith(`${pathname}/`) ? object : [])) };
    if (method === 'GET') return objects.get(pathname);
    const path = method === 'POST' ? `${pathname}/${sent.metadata.name}` : pathname;
    const managedFields = [{ manager: 'strake', operation: 'Apply', apiVersion: sent.apiVersion, fieldsV1: {} }];
    const assigned = { uid: objects.get(path)?.metadata.uid ?? randomUUID(), resourceVersion: '2', generation: 1 };
    const status = { observedGeneration: 1 };
    const object = { ...sent, metadata: { ...sent.metadata, ...assigned, managedFields }, status };
    if (!searchParams.has('dryRun')) objects.set(path, object);
    return object;
  };
}

/** Gives `use` the whole environment for a run. */
export async function withSampleCluster(use) {
  const answer = createStore();
  const server = createServer(async (request, response) => {
    const url = new URL(request.url, 'http://sample');
    const found = answer(request.method, url, JSON.parse((await text(request)) || 'null'));
    const absence = { kind: 'Status', reason: 'NotFound', details: { name: url.pathname.split('/').at(-1) } };
    response.writeHead(found ? 200 : 404, { 'content-type': 'application/json' }).end(JSON.stringify(found ?? absence));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const folder = await mkdtemp(join(tmpdir(), 'strake-'));
  const kubeconfig = {
    'current-context': 'sample',
    contexts: [{ name: 'sample', context: { cluster: 'sample' } }],
    clusters: [{ name: 'sample', cluster: { server: `http://127.0.0.1:${server.address().port}` } }],
  };
  try {
    await writeFile(join(folder, 'kubeconfig'), JSON.stringify(kubeconfig));
    await use({ KUBECONFIG: join(folder, 'kubeconfig'), STRAKE_CACHE_DIR: folder });
  } finally {
    server.close();
    await rm(folder, { recursive: true });
  }
}
