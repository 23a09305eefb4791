import { readFileSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { until } from '../support/cluster.ts';
import { neighbourOf, test, untilCondition } from '../support/controller.ts';
import {
  addDeployer,
  app,
  configMap,
  deployment,
  secret,
  settled,
  startSource,
  untilEvent,
  untilStatus,
  yamlOf,
} from './support.ts';

const isBlue = (cluster, name = 'page') =>
  until(async () => (await cluster.get('ConfigMap', name))?.data.colour === 'blue');
const paint = (cluster, options = {}) => cluster.patch('ConfigMap', 'page', { data: { colour: 'red' } }, options);

describe.concurrent('drift', () => {
  test("is repaired with no fetch, and other people's fields stay", async ({ cluster }) => {
    await addDeployer(cluster);
    const source = await startSource(
      cluster,
      yamlOf([configMap('page'), configMap('other'), secret('key', { a: 'b' })]),
    );
    await settled(cluster, app('shop', [], { fetch: source.fetch, syncPeriod: '1h' }));
    const { requests } = source;

    await cluster.patch('ConfigMap', 'page', { data: { colour: 'red', theirs: 'stays' } });
    await isBlue(cluster);
    await cluster.delete('ConfigMap', 'other');
    await isBlue(cluster, 'other');
    await cluster.patch('Secret', 'key', { stringData: { a: 'changed' } });
    await until(async () => (await cluster.get('Secret', 'key')).data.a === btoa('b'));

    expect((await cluster.get('ConfigMap', 'page')).data.theirs).toBe('stays');
    expect(source.requests).toBe(requests);
    expect((await cluster.get('App', 'shop')).status.revision).toBe(1);
    await untilEvent(cluster, 'DriftRepaired');
  });

  test('is repaired during a wait, and while a newer spec hangs in its fetch', async ({ cluster }) => {
    await addDeployer(cluster);
    await cluster.apply(
      app('shop', [configMap('page'), deployment('web', { 'sandbox.strake.dev/ready-delay': 'never' })]),
    );
    await untilStatus(cluster, 'shop', ({ progress }) => progress?.step === 'wait');
    await paint(cluster);
    await isBlue(cluster);

    await settled(cluster, app('shop', [configMap('page')]));
    await cluster.apply(app('shop', [], { fetch: (await startSource(cluster)).fetch }));
    await untilStatus(cluster, 'shop', ({ progress }) => progress?.step === 'fetch');
    await paint(cluster);

    await isBlue(cluster);
    await cluster.delete('App', 'shop');
  });

  test('is repaired towards a deploy that failed, in its order and with no fetch', async ({ cluster }) => {
    await addDeployer(cluster);
    await settled(cluster, app('shop', [configMap('page'), configMap('old')]));
    const stuck = deployment('web', { 'sandbox.strake.dev/ready-delay': 'never' });
    stuck.metadata.annotations = { 'kapp.k14s.io/change-group': 'web' };
    const annotations = { 'kapp.k14s.io/change-rule': 'upsert after upserting web' };
    const next = [configMap('page'), stuck, configMap('later', undefined, { annotations })];
    await settled(cluster, app('shop', next, { kapp: { rawOptions: ['--wait-timeout=1s'] } }), 'ReconcileFailed');
    await cluster.apply(app('shop', [], { fetch: (await startSource(cluster)).fetch }));
    await untilStatus(cluster, 'shop', ({ progress }) => progress?.step === 'fetch');

    await cluster.delete('ConfigMap', 'page');

    expect((await untilEvent(cluster, 'DriftRepaired')).message).toBe(`ConfigMap ${cluster.namespace}/page (deleted)`);
    expect(await cluster.get('ConfigMap', 'old')).toBeDefined();
    expect(await cluster.get('ConfigMap', 'later')).toBeUndefined();
    await cluster.delete('App', 'shop');
  });

  test('that keeps coming back is reported with the other manager, and repaired with back-off', async ({ cluster }) => {
    await addDeployer(cluster);
    await settled(cluster, app('shop', [configMap('page')], { syncPeriod: '1h' }));

    for (let round = 0; round < 6; round++) {
      await paint(cluster, { fieldManager: 'painter' });
      await isBlue(cluster);
    }

    const { health } = await untilStatus(cluster, 'shop', (status) => status.health.problems);
    expect(health.problems[0].cause).toBe('it keeps being edited by painter');
    expect(health.problems[0].details[0]).toMatch(/the next repair waits \d+s/);
  });

  test("is left alone, and no stranger is blamed, while the record's namespace is being deleted", async ({
    cluster,
  }) => {
    const { namespace } = await neighbourOf(cluster);
    const hold = (finalizers) => cluster.patch('Namespace', namespace, { metadata: { finalizers } });
    await hold(['example.com/hold']);
    await cluster.create(secret('remote', { value: readFileSync(cluster.kubeconfig, 'utf8') }));
    const there = { serviceAccountName: undefined, cluster: { namespace, kubeconfigSecretRef: { name: 'remote' } } };
    await settled(cluster, app('shop', [configMap('page', undefined, { namespace: cluster.namespace })], there));
    await cluster.delete('Namespace', namespace);
    await cluster.delete('ConfigMap', 'strake.app.shop', namespace);

    await paint(cluster);

    const { status } = await untilCondition(cluster, 'App', 'shop', 'ReconcileFailed');
    expect(status.failure.message).toContain(`the namespace ${namespace} is being deleted`);
    expect((await cluster.get('ConfigMap', 'page')).data.colour).toBe('red');
    await cluster.patch('App', 'shop', { spec: { paused: true } });
    await hold(null);
  });

  test('is repaired when the watch has missed both the write and its undoing', async ({ own }) => {
    const { cluster } = own;
    const watches = [];
    const expireLater = async (request) => {
      if (!request.isWatch || !request.path.endsWith('/configmaps') || !request.query.has('labelSelector')) return;
      await new Promise((go) => watches.push(go));
      request.respond(410);
    };
    const proxy = await cluster.proxy(expireLater, { kubeconfig: own.identity });
    const [controller] = await Promise.all([own.start({ kubeconfig: proxy.kubeconfig }), addDeployer(cluster)]);
    const repairs = () => controller.logs().filter(({ msg }) => msg === 'repaired drift').length;
    await settled(cluster, app('shop', [configMap('page')], { syncPeriod: '1h' }));

    for (const [index, undo] of [() => cluster.delete('ConfigMap', 'page'), paint, paint].entries()) {
      const expire = await until(() => watches.shift());
      await undo(cluster);
      expire();
      await until(() => repairs() > index);
      await isBlue(cluster);
    }
  });

  test('is repaired after a restart, with the source down', async ({ own }) => {
    const { cluster } = own;
    const [first, source] = await Promise.all([
      own.start(),
      startSource(cluster, yamlOf([configMap('page')])),
      addDeployer(cluster),
    ]);
    await settled(cluster, app('shop', [], { fetch: source.fetch }));
    await first.stop();
    source.down = true;
    await paint(cluster);

    await own.start();

    await isBlue(cluster);
    await untilCondition(cluster, 'App', 'shop', 'ReconcileFailed');
    await paint(cluster);
    await isBlue(cluster);
  });

  test('costs one watch a kind; a restart and an idle sync write nothing', async ({ own }) => {
    const { cluster } = own;
    const [first] = await Promise.all([own.start(), addDeployer(cluster)]);
    const resources = (name) => [
      configMap(name, undefined, { annotations: { 'kapp.k14s.io/nonce': '' } }),
      deployment(name),
    ];
    await Promise.all(['a', 'b', 'c'].map((name) => settled(cluster, app(name, resources(name)))));
    await first.stop();
    const proxy = await cluster.proxy(undefined, { kubeconfig: own.identity });
    const second = await own.start({ kubeconfig: proxy.kubeconfig });
    const untilRuns = (count) =>
      until(async () => (await second.metric('strake_reconciles_total', { kind: 'App' })) >= count);
    await untilRuns(3);
    const afterStart = proxy.requests.length;

    await untilRuns(6);

    const ours = ({ path }) => path.includes(`/namespaces/${cluster.namespace}/`) && !path.includes('/leases');
    expect(
      proxy.requests.filter((request) => request.isWrite && ours(request) && !request.path.endsWith('/token')),
    ).toEqual([]);
    expect(proxy.requests.slice(afterStart).filter(ours)).toEqual([]);
    expect(await second.metric('strake_renders_total')).toBe(0);
    await until(() => proxy.openWatches('deployments').length === 1);
    const watches = proxy.openWatches('deployments');
    expect(watches[0].headers.accept).toContain('PartialObjectMetadata');
  });
});

test("an object that is no longer the app's keeps no other from its repair, and the app is not healthy", async ({
  cluster,
}) => {
  await addDeployer(cluster);
  await settled(cluster, app('shop', [configMap('page'), configMap('taken')], { syncPeriod: '1h' }));

  const stamp = `0123;cli/${cluster.namespace}/other;/ConfigMap/${cluster.namespace}/taken`;
  await cluster.patch('ConfigMap', 'taken', { metadata: { annotations: { 'strake.dev/stamp': stamp } } });
  await untilStatus(
    cluster,
    'shop',
    ({ health, failure }) => health.state === 'Unhealthy' && failure?.code === 'exists',
  );
  await paint(cluster);
  await isBlue(cluster);

  await cluster.delete('ConfigMap', 'taken');
  await untilCondition(cluster, 'App', 'shop');
  await untilStatus(cluster, 'shop', ({ health }) => health.state === 'Healthy');
});
