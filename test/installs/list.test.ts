import { writeFileSync } from 'node:fs';
import { beforeAll, expect } from 'vitest';
import { app, configMap, deployment, settled } from '../controller/support.ts';
import { anInstall, aPackage } from '../packaging/objects.ts';
import { chart, clusterKind, installed, kind, loadBalancer, prepare, release } from '../releases/support.ts';
import { type Cluster, until } from '../support/cluster.ts';
import { neighbourOf } from '../support/controller.ts';
import { test, Visitor, visit } from '../support/dashboard.ts';
import { readKubeconfig, writeKubeconfig } from '../support/kubeconfig.ts';
import { usePrograms } from '../support/programs.ts';
import {
  chartFile,
  deployFromCli,
  followList,
  installPackage,
  installWithHelm,
  listingOf,
  node,
  reading,
} from './support.ts';

beforeAll(() => usePrograms('helm'));

test('every kind of install is listed once, with its state, version and upgrade', async ({ cluster, admin }) => {
  const { namespace } = cluster;
  const list = await followList(admin, { namespace });
  await list.shows({ rows: [], status: { forbidden: [], lacksController: false } });
  const repository = await prepare(cluster, { '1.0.0': chart(), '1.1.0': chart('1.1.0') });
  const wide = release(repository, {
    name: `wide-${namespace}`,
    annotations: { 'crossplane.io/paused': 'true' },
    forProvider: { namespace },
  });
  await Promise.all([
    installPackage(
      cluster,
      ['1.0.0', '1.2.0', '2.0.0-rc.1'].map((version) => aPackage(version)),
    ),
    settled(cluster, app('bare', [configMap('bare')])),
    installed(cluster, release(repository, { name: 'chart' })),
    cluster.create({ ...wide, ...clusterKind, spec: { forProvider: wide.spec.forProvider } }),
    cluster.create({
      apiVersion: 'strake.dev/v1alpha1',
      kind: 'HelmRepository',
      metadata: { name: 'demos' },
      spec: { url: `${repository.url}/` },
    }),
    deployFromCli(cluster, 'manifests', [configMap('manifests')]),
    deployFromCli(cluster, 'web.access', [configMap('rights')]),
    cluster.strake(['deploy', '-a', 'rendered', '--chart', chartFile(), '-y']),
    installWithHelm(cluster, 'plain').then(() => installWithHelm(cluster, 'plain', chart('1.1.0'))),
  ]);

  await list.shows({
    rows: [
      { name: 'bare', kind: 'app', state: 'ready' },
      { name: 'chart', kind: 'release', state: 'ready', version: '1.0.0', upgrade: { version: '1.1.0' } },
      { name: 'manifests', kind: 'cli', state: 'ready' },
      { name: 'plain', kind: 'helm', state: 'ready', source: 'demo', version: '1.1.0' },
      { name: 'rendered', kind: 'cli', state: 'ready', source: 'demo', version: '1.0.0' },
      { name: 'web', kind: 'packageInstall', state: 'ready', version: '1.0.0', upgrade: { version: '1.2.0' } },
      // Only its name is that of a generated account.
      { name: 'web.access', kind: 'cli' },
      { name: `wide-${namespace}`, kind: 'clusterRelease', namespace, state: 'paused' },
    ],
  });

  const before = list.events.length;
  await cluster.patch('App', 'bare', { spec: { paused: true } });
  await until(() => list.events.length > before);
  expect(list.events.slice(before)).toMatchObject([
    { first: false, rows: [{ name: 'bare', state: 'paused' }], removed: [] },
  ]);
});

test("a CLI app's row follows its workloads, and goes with it", async ({ cluster, admin }) => {
  const list = await followList(admin, { namespace: cluster.namespace });
  await deployFromCli(cluster, 'shop', [deployment('web')]);
  await list.shows({ rows: [{ state: 'ready' }] });

  const [pod] = await cluster.list('Pod');
  await cluster.patch('Pod', pod.metadata.name, { metadata: { annotations: node({ 'crash-loop': 'true' }) } });
  await list.shows({
    rows: [{ state: 'unhealthy', cause: expect.stringMatching(/^Deployment web: container main /) }],
  });

  await cluster.strake(['delete', '-a', 'shop', '-y']);
  await list.shows({ rows: [] });
});

test('a comparison says when the values of one side are only asked for', async ({ cluster, admin }) => {
  const repository = await prepare(cluster);
  await installed(cluster, release(repository, { forProvider: { values: { replicas: 1 } } }));
  const side = { cluster: 'test', kind: 'release', namespace: cluster.namespace, name: 'web' };
  const gaps = async () => (await admin.ok('/api/compare', { body: { first: side, second: side } })).gaps[0];
  expect(await gaps()).toEqual([]);

  await cluster.patch(kind, 'web', {
    metadata: { annotations: { 'crossplane.io/paused': 'true' } },
    spec: { forProvider: { values: { replicas: 2 } } },
  });

  expect(await gaps()).toEqual([expect.stringContaining('may not be running yet')]);
});

/** Records of further apps, which share the objects of one that was deployed. */
async function cloneApp(cluster: Cluster, name: string, count: number) {
  const { metadata, data, ...record } = await cluster.get('ConfigMap', `strake.cli.${name}`);
  const head = JSON.parse(data.head);
  const clones = Array.from({ length: count }, (_, index) => `${name}-${index}`).map((clone) => ({
    ...record,
    metadata: { name: `strake.cli.${clone}`, labels: metadata.labels },
    data: { ...data, head: JSON.stringify({ ...head, app: { ...head.app, name: clone } }) },
  }));
  await Promise.all(clones.map((clone) => cluster.create(clone)));
}

test('in a long list, trouble with any kind of object reaches its row, and a sound install is never read', async ({
  cluster,
}) => {
  const { namespace } = cluster;
  const neighbour = await neighbourOf(cluster);
  const group = `${namespace}.example.com`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const crd = {
    ...{ apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' },
    metadata: { name: `widgets.${group}` },
    spec: {
      ...{ group, scope: 'Namespaced', names: { kind: 'Widget', plural: 'widgets' } },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  };
  const widget = { apiVersion: `${group}/v1`, kind: 'Widget', metadata: { name: 'one' } };
  const annotations = { 'strake.dev/check.blue': 'data.colour == "blue"' };
  await Promise.all([
    deployFromCli(cluster, 'a', [configMap('sound')]).then(() => cloneApp(cluster, 'a', 200)),
    deployFromCli(cluster, 'robbed', [configMap('taken', undefined, { namespace: neighbour.namespace })]),
    deployFromCli(cluster, 'custom', [crd, widget]),
    deployFromCli(cluster, 'balanced', [{ ...loadBalancer, metadata: { name: 'front' } }]),
    deployFromCli(cluster, 'checked', [configMap('checked', undefined, { annotations })]),
    installWithHelm(cluster, 'plain'),
  ]);
  await neighbour.delete('ConfigMap', 'taken');
  const proxy = await cluster.proxy();
  const { events } = await followList(await visit(cluster, { kubeconfig: proxy.kubeconfig }), { namespace });
  const seeNotReady = (...names: string[]) =>
    until(() => {
      const { rows } = listingOf(events);
      expect(rows.filter(({ state }) => state !== 'ready').map(({ name }) => name)).toEqual(names);
      return rows.length > 200;
    });
  await seeNotReady('robbed');

  const report = (status: string) =>
    cluster.patch(widget, 'one', { status: { conditions: [{ type: 'Ready', status }] } });
  await Promise.all([
    report('False'),
    cluster.delete('ConfigMap', 'plain'),
    cluster.patch('ConfigMap', 'checked', { data: { colour: 'red' } }),
    cluster.patch('Service', 'front', { metadata: loadBalancer.metadata }),
  ]);
  await cluster.patch('Service', 'front', { status: { loadBalancer: null } }, { subresource: 'status' });
  await seeNotReady('balanced', 'checked', 'custom', 'plain', 'robbed');
  await until(() => listingOf(events).rows.some(({ cause }) => cause === 'ConfigMap plain: it is not in the cluster'));

  await Promise.all([report('True'), cluster.patch('ConfigMap', 'checked', { data: { colour: 'blue' } })]);
  await seeNotReady('balanced', 'plain', 'robbed');
  expect(proxy.requests.filter(({ path }) => path.includes('strake.cli.a'))).toEqual([]);
});

test("a Helm release's row gets its version, although the first read of its Secret failed", async ({ cluster }) => {
  await installWithHelm(cluster, 'plain');
  const isRead = ({ path }) => path.includes('/secrets/sh.helm.release');
  const proxy = await cluster.proxy((request) => isRead(request) && request.respond(403));
  const user = await visit(cluster, { kubeconfig: proxy.kubeconfig });
  const list = await followList(user, { namespace: cluster.namespace });
  await until(() => proxy.requests.some(isRead));

  proxy.handler = undefined;

  await list.shows({ rows: [{ state: 'ready', version: '1.0.0' }] });
});

test('a user with rights in one namespace sees that one, nothing of another, and what is left out', async ({
  cluster,
}) => {
  const { namespace } = cluster;
  const neighbour = await neighbourOf(cluster);
  await Promise.all([cluster.create(anInstall('mine')), neighbour.create(anInstall('theirs'))]);
  const rules = [reading('packaging.carvel.dev', 'packageinstalls'), reading('', 'configmaps')];
  const user = await visit(cluster, { token: await cluster.tokenFor('reader', rules) });
  // What another user of the same server has just been shown must not stay behind for this one.
  const other = new Visitor(user.url);
  await other.ok('/auth/token', { body: { token: await neighbour.tokenFor('reader', rules) } });
  await (await followList(other, { namespace: neighbour.namespace })).shows({ rows: [{ name: 'theirs' }] });

  const forbidden = ['app', 'release', 'clusterRelease', 'helm'];
  const failed = { name: 'mine', state: 'failed', cause: 'Package web.example.com not found' };
  await (await followList(user, { namespace })).shows({ rows: [failed], status: { forbidden } });
  const everywhere = await followList(user, { fallback: `${namespace},${neighbour.namespace}` });
  await everywhere.shows({ rows: [failed], status: { forbidden, onlyIn: [namespace, neighbour.namespace] } });
  const foreign = await followList(user, { namespace: neighbour.namespace });
  const { status } = await foreign.shows({ rows: [], status: { forbidden: expect.any(Array) } });
  expect(status.forbidden).toHaveLength(6);
});

test('a user who may not list namespaces costs no request for any but those that they name', async ({ cluster }) => {
  const { namespace } = cluster;
  await cluster.create(anInstall('mine'));
  const proxy = await cluster.proxy(undefined, {
    kubeconfig: await cluster.kubeconfigFor('reader', [reading('packaging.carvel.dev', 'packageinstalls')]),
  });
  const user = await visit(cluster, { kubeconfig: proxy.kubeconfig });

  expect(await user.ok('/api/clusters/test/namespaces')).toMatchObject({ names: [], complete: false });
  await (await followList(user, { fallback: namespace })).shows({ rows: [{ name: 'mine' }] });

  const namespaceOf = ({ path, body }) => /\/namespaces\/([^/]+)/.exec(path) ?? /"namespace":"([^"]+)/.exec(body);
  const asked = new Set(proxy.requests.flatMap((request) => namespaceOf(request)?.[1] ?? []));
  const strakesOwn = ['strake-system', 'kapp-controller-packaging-global'];
  expect([...asked].filter((name) => !strakesOwn.includes(name))).toEqual([namespace]);
});

test('among all clusters, a silent one holds up no other, a dead one is marked, and one without CRDs lists the rest', async ({
  cluster,
}) => {
  const { namespace } = cluster;
  await Promise.all([deployFromCli(cluster, 'shop', [configMap('shop')]), cluster.create(anInstall('web'))]);
  const isCustom = ({ path }) => /^\/apis\/[^/]*(carvel|k14s|crossplane|strake)/.test(path);
  const proxies = {
    silent: await cluster.proxy((request) => request.hold()),
    dead: await cluster.proxy(),
    bare: await cluster.proxy((request) => isCustom(request) && request.respond(404, '404 page not found')),
    whole: cluster,
  };
  await proxies.dead.goAway();
  const { user } = readKubeconfig(await cluster.kubeconfigFor('reader', [reading('*', '*')]));
  const names = Object.keys(proxies);
  const parts = names.map((name) => readKubeconfig(proxies[name].kubeconfig));
  const kubeconfig = writeKubeconfig(parts[0]);
  const merged = {
    'current-context': 'silent',
    clusters: names.map((name, index) => ({ name, cluster: parts[index].cluster })),
    users: names.map((name, index) => ({ name, user: name === 'whole' ? user : parts[index].user })),
    contexts: names.map((name) => ({ name, context: { cluster: name, user: name, namespace } })),
  };
  writeFileSync(kubeconfig, JSON.stringify({ apiVersion: 'v1', kind: 'Config', ...merged }));

  const { events } = await (await visit(cluster, { kubeconfig })).stream(`/api/installs?fallback=${namespace}`);
  const listing = (name: string) =>
    listingOf(events.filter((event) => event.cluster === name).map(({ update }) => update));
  const own = (name: string) =>
    listing(name)
      .rows.filter((row) => row.namespace === namespace)
      .map((row) => row.name);

  await until(() => own('whole').length === 2 && own('bare').length > 0);
  expect([own('whole'), own('bare')]).toEqual([['shop', 'web'], ['shop']]);
  expect(listing('bare').status.lacksController).toBe(true);
  await until(() => listing('dead').status?.unreachable);

  await proxies.dead.comeBack();
  await until(() => own('dead').length === 2 && !listing('dead').status.unreachable);
});

test('a request that names nothing sensible is refused', async ({ admin }) => {
  const refusals = {
    'installs?namespace=a,b': 400,
    'installs/widget/web?namespace=default': 404,
    'installs/app/web': 400,
    'installs/app/a%2Cb?namespace=default': 400,
    'installs/app/absent/history?namespace=default': 404,
  };
  for (const [path, status] of Object.entries(refusals))
    expect((await admin.call(`/api/clusters/test/${path}`)).status, path).toBe(status);
});
