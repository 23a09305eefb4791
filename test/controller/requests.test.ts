// What an App costs the API server. A stall adds progress writes, Events and renewals of leases, so those are not counted.
import { describe, expect } from 'vitest';
import { until } from '../support/cluster.ts';
import { test, untilCondition } from '../support/controller.ts';
import { addDeployer, app, configMap, deployment, secret, settled, startSource, yamlOf } from './support.ts';

const named = (prefix, count) => Array.from({ length: count }, (_, index) => `${prefix}-${index}`);

/** A controller behind a proxy, and its requests in the test's namespace. */
async function startCounted(own) {
  const proxy = await own.cluster.proxy(undefined, { kubeconfig: own.identity });
  const controller = await own.start({ kubeconfig: proxy.kubeconfig });
  const isCounted = ({ path }) =>
    path.includes(`/namespaces/${own.cluster.namespace}/`) &&
    !/\/leases|\/events\/|-config$|\/token$|\/status$/.test(path);
  return { controller, requests: () => proxy.requests.filter(isCounted) };
}

describe.concurrent('requests', () => {
  test('new Apps do not ask for each object, and a stranger still fails the plan before any write', async ({ own }) => {
    const { cluster } = own;
    const names = named('shop', 6);
    const tenObjects = (name) => named(name, 10).map((part) => configMap(part));
    await addDeployer(cluster);
    await Promise.all(names.map((name) => cluster.create(app(name, tenObjects(name), { syncPeriod: '1h' }))));

    const { requests } = await startCounted(own);
    await Promise.all(names.map((name) => untilCondition(cluster, 'App', name)));

    // A run that a stall cuts short is followed by one that has objects to read, so only reads before the first write count.
    const firstReadsOf = (name) => {
      const all = requests().filter(({ path }) => path.includes(name));
      const firstWrite = all.findIndex(({ isWrite }) => isWrite);
      return [...new Set(all.slice(0, firstWrite).map(({ path }) => path))];
    };
    const written = new Set(requests().flatMap(({ isWrite, path }) => (isWrite ? path : [])));
    // Read one by one, they are 15 for each App: its objects, its record, and four names that kapp's record may have.
    expect(names.flatMap(firstReadsOf).length).toBeLessThanOrEqual(4 * names.length);
    // The objects, the record and the App's finalizer. Records and history are made through two collections.
    expect(written.size).toBeLessThanOrEqual(12 * names.length + 2);

    // The lists that those Apps shared may still be fresh, and know nothing of this object.
    await cluster.create(configMap('late-9'));
    const { status } = await settled(cluster, app('late', tenObjects('late')), 'ReconcileFailed');
    expect(status.failure.code).toBe('exists');
    expect(requests().filter(({ isWrite, path }) => isWrite && /\/(configmaps|apps)\/.*late/.test(path))).toEqual([]);
  });

  test('a restart reads the record and the revision of an App, and finds all that changed meanwhile', async ({
    own,
  }) => {
    const { cluster } = own;
    const resources = (name) => [configMap(name), secret(name, { password: 'first' })];
    const [first, source] = await Promise.all([
      own.start(),
      startSource(cluster, yamlOf(resources('fetched'))),
      addDeployer(cluster),
      cluster.create(secret('values', { 'values.yml': 'colour: blue' })),
    ]);
    const valued = `#@ load("@ytt:data", "data")\n---\n${yamlOf([configMap('valued', 'DATA')]).replace('DATA', '#@ data.values')}`;
    const apps = [
      app('still', [...resources('still'), deployment('still')]),
      ...['edited', 'deleted', 'rekeyed', 'reapplied'].map((name) => app(name, resources(name))),
      app('fetched', [], { fetch: source.fetch }),
      app('valued', valued, { template: [{ ytt: { valuesFrom: [{ secretRef: { name: 'values' } }] } }] }),
    ];
    await Promise.all(apps.map((one) => settled(cluster, { ...one, spec: { ...one.spec, syncPeriod: '1h' } })));
    await first.stop();
    await cluster.patch('ConfigMap', 'edited', { data: { colour: 'red' } });
    await cluster.delete('ConfigMap', 'deleted');
    await cluster.patch('Secret', 'rekeyed', { stringData: { password: 'other' } });
    // An apply of `stringData` leaves the app's own fields in `managedFields` as they were.
    await cluster.apply(secret('reapplied', { password: 'other' }));
    await cluster.patch('Secret', 'values', { stringData: { 'values.yml': 'colour: green' } });
    source.text = yamlOf([configMap('fetched'), secret('fetched', { password: 'second' })]);
    const { id } = JSON.parse((await cluster.get('ConfigMap', 'strake.app.still')).data.head);

    const { controller, requests } = await startCounted(own);
    const colourOf = async (name) => (await cluster.get('ConfigMap', name))?.data.colour;
    const passwordOf = async (name) => atob((await cluster.get('Secret', name)).data.password);
    await until(async () => {
      expect(await Promise.all(['edited', 'deleted', 'valued'].map(colourOf))).toEqual(['blue', 'blue', 'green']);
      expect(await Promise.all(['rekeyed', 'reapplied', 'fetched'].map(passwordOf))).toEqual([
        'first',
        'first',
        'second',
      ]);
      return (await controller.metric('strake_reconciles_total', { kind: 'App' })) >= apps.length;
    });

    const ofStill = () => requests().filter(({ path }) => path.endsWith('still') || path.includes(id));
    await until(() => ofStill().some(({ path }) => path.includes('/deployments/')));
    expect(new Set(ofStill().map(({ method, path }) => `${method} ${path.split('/').slice(-2).join('/')}`))).toEqual(
      new Set(['GET configmaps/strake.app.still', `GET secrets/strake-history.${id}.1.0`, 'GET deployments/still']),
    );
    expect(await controller.metric('strake_renders_total')).toBe(2);

    await cluster.patch('ConfigMap', 'still', { data: { colour: 'red' } });
    await until(async () => (await colourOf('still')) === 'blue');
    await cluster.apply(secret('still', { password: 'other' }));
    await until(async () => (await passwordOf('still')) === 'first');
  });
});
