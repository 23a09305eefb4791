import { expect } from 'vitest';
import { record, secret, untilGone } from '../controller/support.ts';
import { claim, configMap, yaml } from '../deploy/support.ts';
import { until } from '../support/cluster.ts';
import { test } from '../support/controller.ts';
import {
  atRevision,
  chart,
  conditionIn,
  dataOf,
  helm,
  history,
  installed,
  kick,
  kind,
  prepare,
  refused,
  release,
  settings,
  untilRelease,
  workload,
} from './support.ts';

test('installs, upgrades, repairs and uninstalls', async ({ cluster, controller }) => {
  const repository = await prepare(cluster, { '1.0.0': chart('1.0.0', [settings, workload]), '1.1.0': chart('1.1.0') });
  const annotations = { 'argocd.argoproj.io/tracking-id': 'shop:helm.m.crossplane.io/Release:shop/web' };
  const first = await installed(cluster, release(repository, { annotations }));
  expect(first.atProvider).toMatchObject({ state: 'deployed', revision: 1, version: '1.0.0' });
  expect(conditionIn(first, 'Synced')).toMatchObject({ status: 'True', reason: 'ReconcileSuccess' });
  expect((await cluster.get('Deployment', 'web')).status.availableReplicas).toBe(1);
  expect((await cluster.get('ConfigMap', 'web')).metadata.annotations).toMatchObject(annotations);

  await cluster.patch('ConfigMap', 'web', { data: { colour: 'pink' } });
  await until(async () => (await dataOf(cluster)).colour === 'blue');
  expect(await history(cluster)).toEqual(['1 deployed']);

  const forProvider = { values: { data: { colour: 'red' } } };
  await installed(cluster, release(repository, { chart: { version: '1.1.0' }, forProvider }));
  expect(await dataOf(cluster)).toEqual({ chart: '1.1.0', colour: 'red' });
  expect(await cluster.get('Deployment', 'web')).toBeUndefined();
  expect(JSON.parse(await helm(cluster, 'list', '-o', 'json'))).toMatchObject([
    { name: 'web', revision: '2', status: 'deployed' },
  ]);
  const upgrade = await until(() =>
    controller.logs(`${cluster.namespace}/web`).find(({ operation }) => operation === 'upgrade'),
  );
  expect(upgrade).toMatchObject({
    reasons: expect.arrayContaining(['spec']),
    differences: ['the chart', 'values.data'],
  });

  await cluster.delete(kind, 'web');
  await untilGone(cluster, kind, 'web');
  expect([await dataOf(cluster), await history(cluster)]).toEqual([undefined, []]);
});

test('merges values in order, patches, and follows what it refers to', async ({ cluster }) => {
  const repository = await prepare(cluster);
  const patch = { target: { kind: 'ConfigMap' }, patch: '[{"op": "add", "path": "/data/patched", "value": "yes"}]' };
  await cluster.apply(secret('values', { 'values.yaml': 'data: {a: file, b: file, c: file}', value: 'hunter2' }));
  await cluster.apply(configMap('patches', { 'patch.yaml': JSON.stringify({ patches: [patch] }) }));
  const forProvider = {
    valuesFrom: [{ secretKeyRef: { name: 'values' } }, { configMapKeyRef: { name: 'absent', optional: true } }],
    values: { data: { b: 'inline', c: 'inline', big: 1000000, colour: null } },
    set: [
      { name: 'data.c', value: '1000000' },
      { name: 'data.d', valueFrom: { secretKeyRef: { name: 'values' } } },
    ],
    patchesFrom: [{ configMapKeyRef: { name: 'patches' } }],
  };
  await installed(cluster, release(repository, { chart: { version: '1.x' }, forProvider }));
  expect(await dataOf(cluster)).toEqual({
    chart: '1.0.0',
    a: 'file',
    b: 'inline',
    c: '1000000',
    d: 'hunter2',
    big: '1e+06',
    patched: 'yes',
  });

  await cluster.patch('Secret', 'values', { metadata: { labels: { only: 'labels' } } });
  expect((await kick(cluster)).atProvider.revision).toBe(1);
  await cluster.patch('Secret', 'values', { stringData: { value: 'hunter3' } });
  await untilRelease(cluster, atRevision(2));
  await cluster.apply(
    { ...kind, metadata: { name: 'web' }, spec: { forProvider: { values: { data: { e: 'other' } } } } },
    'other',
  );
  await untilRelease(cluster, atRevision(3));
  expect(await dataOf(cluster)).toMatchObject({ b: 'inline', d: 'hunter3', e: 'other' });
});

test('keeps the version that it chose, and upgrades once for a new URL', async ({ cluster }) => {
  const repository = await prepare(cluster);
  await installed(cluster, release(repository, { chart: { version: undefined } }));
  repository.versions['2.0.0'] = chart('2.0.0');
  expect((await kick(cluster)).atProvider).toMatchObject({ version: '1.0.0', revision: 1 });

  await installed(cluster, release(repository, { chart: { url: `${repository.url}/files/2.0.0.tgz` } }));
  expect((await kick(cluster)).atProvider).toMatchObject({ version: '2.0.0', revision: 2 });

  await repository.stop();
  const down = await kick(cluster);
  await untilRelease(cluster, (status) => conditionIn(status, 'Synced').reason === 'ReconcileError');
  expect(conditionIn(down, 'Ready').status).toBe('True');
});

test('installs from a ConfigMap, and again after helm uninstall', async ({ cluster }) => {
  await prepare(cluster);
  const archive = (version) => ({
    ...configMap('chart', {}),
    binaryData: { 'demo.tgz': chart(version).toString('base64') },
  });
  await cluster.apply(archive('1.0.0'));
  await installed(cluster, release(undefined, { chart: { configMapRef: { name: 'chart' } } }));
  await cluster.apply(archive('1.0.1'));
  await untilRelease(cluster, atRevision(2));

  const states = await record(cluster, kind);
  await helm(cluster, 'uninstall', 'web');
  await until(async () => (await history(cluster)).some((line) => line.endsWith('deployed')) && dataOf(cluster));
  await untilRelease(cluster, atRevision(3));
  await until(() => states.some(({ status }) => conditionIn(status, 'Ready').status === 'False'));
});

test('gives a failing upgrade up at rollbackLimit, also after a restart', async ({ own: { cluster, start } }) => {
  const repository = await prepare(cluster, { '1.0.0': chart('1.0.0', [settings, workload]) });
  const controller = await start();
  await installed(cluster, release(repository, { rollbackLimit: 1 }));
  const values = { data: { colour: 'red' }, pod: { 'sandbox.strake.dev/fail-pull': 'true' } };
  await cluster.apply(release(repository, { rollbackLimit: 1, forProvider: { values, waitTimeout: '2s' } }));
  const status = await untilRelease(cluster, ({ failure }) => failure?.message.includes('is given up'));
  expect(status).toMatchObject({ failed: 1, atProvider: { state: 'deployed', revision: 3 } });
  expect(conditionIn(status, 'Ready')).toMatchObject({
    status: 'False',
    message: expect.stringContaining('Deployment'),
  });
  await until(async () => {
    const { stdout } = await cluster.strake(['health', '-f', '-'], {
      input: JSON.stringify(await cluster.get(kind, 'web')),
    });
    return /failed: .*is given up/.test(stdout);
  });

  await controller.stop();
  await start();
  expect((await kick(cluster)).failed).toBe(1);
  expect(await history(cluster)).toEqual(['1 superseded', '2 failed', '3 deployed']);
  await cluster.patch('ConfigMap', 'web', { data: { colour: 'pink' } });
  await until(async () => (await dataOf(cluster)).colour === 'blue');

  const mended = await installed(
    cluster,
    release(repository, { rollbackLimit: 1, forProvider: { values: { data: { colour: 'green' } } } }),
  );
  expect([mended.failed, mended.atProvider.revision]).toEqual([undefined, 4]);
});

test('says what a rollback has left standing, and when there was no rollback', async ({ cluster }) => {
  const stuck = { 'sandbox.strake.dev/fail-pull': 'true' };
  const cache = yaml([claim('cache')]);
  const frozen = yaml([configMap('frozen', { key: 'first' })]);
  const repository = await prepare(cluster, {
    '1.0.0': chart('1.0.0', [workload, frozen]),
    '2.0.0': chart('2.0.0', [workload, frozen, cache]),
    '3.0.0': chart('3.0.0', [workload, yaml([configMap('frozen', { key: 'last' }, { immutable: true })])]),
  });
  await installed(cluster, release(repository, { rollbackLimit: 1 }));
  const failureOf = async (version) => {
    const forProvider = { values: { pod: stuck }, waitTimeout: '2s' };
    await cluster.apply(release(repository, { rollbackLimit: 1, chart: { version }, forProvider }));
    return (
      await untilRelease(cluster, ({ failure, progress }) => !progress && failure?.message.includes('is given up'))
    ).failure;
  };

  const spared = await failureOf('2.0.0');
  const refused = await failureOf('3.0.0');

  expect(spared.message).toContain('was rolled back');
  expect(spared.details[0]).toMatch(/cache was left standing/);
  expect(refused.message).toContain('could not be rolled back');
  expect(refused.details[0]).toMatch(/the rollback failed: .*frozen/);
  expect((await kick(cluster)).failure.message).toContain('could not be rolled back');
});

test('does nothing while paused, deletion included', async ({ cluster }) => {
  const repository = await prepare(cluster);
  await installed(cluster, release(repository));
  const annotations = { 'crossplane.io/paused': 'true' };
  await cluster.apply(release(repository, { annotations, forProvider: { values: { data: { colour: 'red' } } } }));
  await untilRelease(cluster, (status) => conditionIn(status, 'Synced').reason === 'ReconcilePaused');
  await cluster.delete(kind, 'web');
  await untilRelease(cluster, ({ phase }) => phase === 'DeleteFailed');
  expect((await dataOf(cluster)).colour).toBe('blue');

  await cluster.patch(kind, 'web', { metadata: { annotations: { 'crossplane.io/paused': null } } });
  await untilGone(cluster, kind, 'web');
  expect(await dataOf(cluster)).toBeUndefined();
});

test("observes Helm's release, takes it over in place, and leaves it standing", async ({ cluster }) => {
  const repository = await prepare(cluster, { '1.0.0': chart('1.0.0', [settings, workload]) });
  const annotations = { 'crossplane.io/external-name': 'shop' };
  const observing = release(repository, { annotations, managementPolicies: ['Observe'] });
  expect(await refused(cluster, observing)).toContain('is not installed');

  await helm(cluster, 'install', 'shop', `${repository.url}/files/1.0.0.tgz`);
  await until(async () => (await cluster.get('Deployment', 'web')).status.availableReplicas);
  const before = await cluster.get('ConfigMap', 'shop');
  await kick(cluster);
  await untilRelease(cluster, atRevision(1));
  expect(await cluster.get('ConfigMap', 'shop')).toEqual(before);

  const { spec } = await cluster.get('Deployment', 'web');
  const managed = await installed(
    cluster,
    release(repository, { annotations, managementPolicies: ['Observe', 'Create', 'Update'] }),
  );
  expect([managed.atProvider.revision, (await cluster.get('Deployment', 'web')).spec]).toEqual([1, spec]);
  expect(await refused(cluster, release(repository, { managementPolicies: ['Observe', 'Update'] }))).toContain(
    'cannot become',
  );

  await cluster.delete(kind, 'web');
  await untilGone(cluster, kind, 'web');
  expect([await history(cluster), await dataOf(cluster, 'shop')]).toEqual([['1 deployed'], before.data]);
});

test("leaves someone else's object alone until told to take it", async ({ cluster }) => {
  const repository = await prepare(cluster);
  await cluster.apply(configMap('web', { colour: 'theirs' }));
  expect(await refused(cluster, release(repository))).toContain('spec.forProvider.takeOwnership');
  expect((await dataOf(cluster)).colour).toBe('theirs');
  expect((await cluster.strake(['why', '-a', 'web'])).stdout).toMatch(/^Release \S+\/web: .*takeOwnership/s);

  const status = await installed(cluster, release(repository, { forProvider: { takeOwnership: true } }));
  expect([status.atProvider.ownershipTaken, (await dataOf(cluster)).colour]).toEqual([true, 'blue']);
});
