import { expect } from 'vitest';
import { anInstall, aPackage, aSecret } from '../packaging/objects.ts';
import { chart, dataOf, prepare, release, kind as releaseKind, untilRelease } from '../releases/support.ts';
import { until } from '../support/cluster.ts';
import { test, untilCondition } from '../support/controller.ts';
import {
  addDeployer,
  app,
  configMap,
  deployment,
  kick,
  settled,
  startSource,
  untilGone,
  untilStatus,
  yamlOf,
} from './support.ts';

const stuck = { 'sandbox.strake.dev/start-delay': 'never' };
const untilWaiting = (cluster, kind, name: string, cause: string) =>
  until(async () => {
    const { status } = await cluster.get(kind, name);
    if (status.progress?.waitingFor?.[0].cause.includes(cause)) return status.progress;
    throw new Error(`${name} does not wait because ${cause}: ${JSON.stringify(status)}`);
  });

test('a Release on an install on an App: installed, upgraded by one apply and deleted in order', async ({
  cluster,
}) => {
  const repository = await prepare(cluster, { '1.0.0': chart() });
  const values = [{ secretRef: { name: 'values' } }];
  const apply = (colour: string, pod = {}) => {
    const dependantsFirst = [
      release(repository, {
        dependsOn: [{ kind: 'PackageInstall', name: 'api' }],
        forProvider: { values: { data: { colour } } },
      }),
      aSecret('values', { 'a.yml': `greeting: ${colour}-greeting` }),
      anInstall('api', '1.0.0', { values, dependsOn: [{ kind: 'App', name: 'db' }] }),
      aPackage('1.0.0'),
      app('db', [deployment('db', { colour, ...pod })]),
    ];
    return cluster.kubectl(['apply', '-f', '-'], { input: yamlOf(JSON.parse(JSON.stringify(dependantsFirst))) });
  };
  const shown = async () => [(await dataOf(cluster, 'page'))?.greeting, (await dataOf(cluster))?.colour];
  const untilShown = (colour: string) => until(async () => (await shown()).join() === `${colour}-greeting,${colour}`);

  expect((await apply('blue')).stderr).toBe('');
  await untilShown('blue');
  await untilRelease(cluster, ({ phase }) => phase === 'ReconcileSucceeded');

  await apply('red', stuck);
  await untilStatus(cluster, 'db', ({ progress }) => progress?.step === 'wait');
  const { waitingFor } = await untilWaiting(cluster, 'PackageInstall', 'api', 'not ready');
  expect(waitingFor[0].resource).toBe(`App ${cluster.namespace}/db`);
  await untilWaiting(cluster, releaseKind, 'web', 'not ready');
  expect(await shown()).toEqual(['blue-greeting', 'blue']);
  await cluster.delete('ConfigMap', 'page');
  expect((await until(() => dataOf(cluster, 'page'))).greeting).toBe('blue-greeting');

  await apply('red');
  await untilShown('red');

  await cluster.delete('App', 'db');
  await cluster.delete('PackageInstall', 'api');
  await untilWaiting(cluster, 'App', 'db', 'is being deleted');
  await untilWaiting(cluster, 'PackageInstall', 'api', 'delete it');
  expect([await cluster.get('Deployment', 'db'), await dataOf(cluster, 'page')]).not.toContain(undefined);
  await cluster.delete(releaseKind, 'web');
  await untilGone(cluster, 'App', 'db');
  expect(await shown()).toEqual([undefined, undefined]);
});

test('a new revision at the source waits for the one that its dependency has yet to fetch, on any replica', async ({
  own: { cluster, start },
}) => {
  await Promise.all([addDeployer(cluster), start(), start()]);
  const db = await startSource(cluster, yamlOf([deployment('db')]));
  const web = await startSource(cluster, yamlOf([configMap('web')]));
  await cluster.create(app('db', [], { fetch: db.fetch, syncPeriod: '1h' }));
  await settled(cluster, app('web', [], { fetch: web.fetch, dependsOn: [{ name: 'db' }] }));

  db.text = yamlOf([deployment('db', stuck)]);
  web.text = yamlOf([configMap('web', { colour: 'red' })]);
  await cluster.patch('App', 'web', { metadata: { labels: { sync: 'now' } } });
  await untilStatus(cluster, 'db', ({ progress }) => progress?.step === 'wait');
  await untilWaiting(cluster, 'App', 'web', 'not ready');
  expect((await dataOf(cluster)).colour).toBe('blue');

  db.text = yamlOf([deployment('db', { mended: 'yes' })]);
  await kick(cluster, 'db');
  await until(async () => (await dataOf(cluster)).colour === 'red');
});

test('a cycle is reported on each member, also on one that has not changed, until it is broken', async ({
  cluster,
}) => {
  await addDeployer(cluster);
  await settled(cluster, app('a', [configMap('a')]));
  await settled(cluster, app('b', [configMap('b')], { dependsOn: [{ name: 'a' }] }));

  await cluster.patch('App', 'a', { spec: { dependsOn: [{ name: 'b' }] } });
  for (const [one, other] of ['ab', 'ba']) {
    const { status } = await untilCondition(cluster, 'App', one, 'ReconcileFailed');
    const cycle = [one, other, one].map((name) => `App ${cluster.namespace}/${name}`);
    expect(status.failure.message).toBe(`it depends on itself: ${cycle.join(' → ')}`);
  }

  await cluster.delete('App', 'b');
  await untilGone(cluster, 'App', 'b');
  await untilWaiting(cluster, 'App', 'a', 'it does not exist');
});
