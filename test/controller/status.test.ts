import { describe, expect } from 'vitest';
import { currentCondition } from '../../src/api/index.ts';
import { until } from '../support/cluster.ts';
import { test, untilCondition } from '../support/controller.ts';
import {
  addDeployer,
  app,
  configMap,
  deployment,
  record,
  secret,
  settled,
  untilEvent,
  untilStatus,
} from './support.ts';

const login = secret('login', { 'db.conf': 'postgres://me:hunter2@db\nsslmode=require' });
const crashing = {
  'sandbox.strake.dev/crash-loop': 'true',
  'sandbox.strake.dev/log': 'no database at postgres://me:hunter2@db',
};

describe.concurrent("an App's status", () => {
  test('says what a run waits for, since when and why, and a newer spec ends the wait', async ({ cluster }) => {
    await addDeployer(cluster);
    await cluster.apply(
      app('shop', [configMap('page'), deployment('web', { 'sandbox.strake.dev/fail-pull': 'true' })]),
    );

    const status = await untilStatus(cluster, 'shop', ({ progress }) => /pull/i.test(progress?.waitingFor?.[0].cause));

    const resource = `Deployment ${cluster.namespace}/web`;
    const since = expect.any(String);
    expect(status.progress).toMatchObject({
      step: 'wait',
      since,
      done: 1,
      total: 2,
      waitingFor: [{ resource, since }],
    });
    expect((await cluster.kubectl(['get', 'apps'])).stdout).toMatch(/Reconciling.*wait 1\/2: Deployment/);
    expect((await untilEvent(cluster, 'Waiting')).message).toContain(resource);
    expect((await settled(cluster, app('shop', [deployment('web')]))).status.progress).toBeUndefined();
  });

  test("never pairs a generation with another's result, and keeps the version that last succeeded", async ({
    cluster,
  }) => {
    await addDeployer(cluster);
    const version = (text) => ({ annotations: { 'packaging.carvel.dev/package-version': text } });
    const states = await record(cluster, 'App');
    await settled(cluster, app('shop', [configMap('page')], version('1.0.0')));

    const broken = await settled(cluster, app('shop', '#@ fail("no")', version('2.0.0')), 'ReconcileFailed');
    const mended = await settled(cluster, app('shop', [deployment('web')], version('2.0.1')));

    expect(broken.status).toMatchObject({ lastSucceededVersion: '1.0.0', template: { exitCode: 1 } });
    expect(mended.status.lastSucceededVersion).toBe('2.0.1');
    await until(() => states.some(({ metadata }) => metadata.resourceVersion === mended.metadata.resourceVersion));
    const told = states.map((state) => `${state.metadata.generation} ${currentCondition(state)}`);
    expect([...new Set(told.filter((line) => /Succeeded|Failed/.test(line)))]).toEqual([
      '1 ReconcileSucceeded',
      '2 ReconcileFailed',
      '3 ReconcileSucceeded',
    ]);
  });

  test('reports a pod that crashes after the deploy, and its recovery', async ({ cluster }) => {
    await addDeployer(cluster);
    await settled(cluster, app('shop', [deployment('web'), login], { syncPeriod: '1h' }));
    const [pod] = await cluster.list('Pod');

    await cluster.patch('Pod', pod.metadata.name, { metadata: { annotations: crashing } });

    const { health } = await untilStatus(cluster, 'shop', (status) => status.health.state === 'Unhealthy');
    expect(health.problems[0]).toMatchObject({ resource: `Deployment ${cluster.namespace}/web` });
    expect(health.problems[0].cause).toContain(pod.metadata.name);
    await untilStatus(cluster, 'shop', (status) => JSON.stringify(status.health).includes('no database at (masked)'));
    await untilEvent(cluster, 'Unhealthy');
    await cluster.delete('Pod', pod.metadata.name);
    await untilStatus(cluster, 'shop', (status) => status.health.state === 'Healthy');
  });

  test('gives the cause of a wait that timed out', async ({ cluster }) => {
    await addDeployer(cluster);
    const manifest = app('shop', [deployment('web', crashing), login], { kapp: { rawOptions: ['--wait-timeout=2s'] } });
    await settled(cluster, manifest, 'ReconcileFailed');

    const status = await untilStatus(cluster, 'shop', (now) => now.usefulErrorMessage?.includes('no database'));

    expect(status.usefulErrorMessage).toContain('no database at (masked)');
    expect(status.failure).toMatchObject({
      code: 'timeout',
      waysOn: expect.arrayContaining(['wait longer with the raw option --wait-timeout']),
    });
  });

  test('says what a run has written while it waits, and that it has failed once it is canceled', async ({
    cluster,
  }) => {
    await addDeployer(cluster);
    await cluster.apply(app('shop', [deployment('web', crashing)]));
    const waiting = await untilStatus(cluster, 'shop', ({ progress }) => progress?.step === 'wait');
    expect(waiting.deploy.stdout).toBe(`created Deployment ${cluster.namespace}/web`);

    await cluster.patch('App', 'shop', { spec: { canceled: true } });

    expect((await untilCondition(cluster, 'App', 'shop', 'ReconcileFailed')).status).toMatchObject({
      friendlyDescription: 'Canceled/paused',
      failure: { code: 'canceled' },
      deploy: { exitCode: 1, finished: true },
    });
  });

  test('stays small however much there is to say', async ({ cluster }) => {
    await addDeployer(cluster);
    const unknown = `#@ for/end n in range(3000):\n---\napiVersion: v1\nkind: #@ "Unknown" + str(n) + "x" * 1500\nmetadata: {name: a}\n`;

    const { status } = await settled(cluster, app('shop', unknown), 'ReconcileFailed');

    expect(JSON.stringify(status).length).toBeLessThan(100_000);
    expect(status.usefulErrorMessage).toContain('left out');
    await cluster.delete('App', 'shop');
  });

  test.for([
    { quoter: 'a template', template: '#@ load("@ytt:data", "data")\n#@ fail(data.values.password)' },
    {
      quoter: 'the API server',
      template:
        '#@ load("@ytt:data", "data")\n---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: page\n  labels:\n    a: #@ data.values.password',
    },
  ])('holds no secret that $quoter quotes, nor do Events and logs', async ({ template }, { cluster, controller }) => {
    await addDeployer(cluster);
    await cluster.create(secret('values', { 'values.yml': 'password: open sesame 42' }));
    await cluster.apply(
      app('shop', template, { template: [{ ytt: { valuesFrom: [{ secretRef: { name: 'values' } }] } }] }),
    );

    const { status } = await untilCondition(cluster, 'App', 'shop', 'ReconcileFailed');

    expect(status.usefulErrorMessage).toContain('(masked)');
    const said = [status, await untilEvent(cluster, 'ReconcileFailed'), controller.logs(`${cluster.namespace}/shop`)];
    expect(JSON.stringify(said)).not.toContain('sesame');
  });

  test('names the limit that a template runs into', async ({ cluster }) => {
    await addDeployer(cluster);

    const { status } = await settled(cluster, app('shop', '#@ text = "x" * 900000000'), 'ReconcileFailed');

    expect(status).toMatchObject({ failure: { code: 'limit' }, template: { exitCode: 1 } });
    await cluster.delete('App', 'shop');
  });
});
