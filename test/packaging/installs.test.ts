import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { currentCondition } from '../../src/api/index.ts';
import { everything } from '../controller/support.ts';
import { until } from '../support/cluster.ts';
import { neighbourOf, test, untilCondition } from '../support/controller.ts';
import { anInstall, aPackage, aSecret, refName } from './objects.ts';
import {
  annotate,
  constrain,
  createAll,
  grantDeployer,
  install,
  pageOf,
  recordEvents,
  untilFailed,
  untilGone,
  untilVersion,
} from './support.ts';

const values = [{ secretRef: { name: 'values' } }];
const broken = { files: { 'broken.yml': '#@ fail("it is broken")' } };

test('takes the highest version that fits, upgrades when one appears, and goes with all that it made', async ({
  cluster,
}) => {
  await grantDeployer(cluster);
  const tooNew = aPackage('1.9.0', { kubernetesVersionSelection: { constraints: '>=2.0.0' } });
  await createAll(
    cluster,
    aPackage('1.0.0'),
    aPackage('2.0.0'),
    tooNew,
    aSecret('values', { 'a.yml': 'greeting: hi' }),
  );
  await cluster.create(anInstall('web', '1.x', { values }));

  const waited = await cluster.kubectl(['wait', '--for=condition=ReconcileSucceeded', '--timeout=60s', 'pkgi/web']);
  expect(waited.code).toBe(0);
  expect(await pageOf(cluster)).toEqual({ version: '1.0.0', greeting: 'hi' });

  await cluster.create(aPackage('1.1.0+Build.1'));
  const status = await untilVersion(cluster, 'web', '1.1.0+Build.1');
  expect(status).toMatchObject({
    lastAttemptedVersion: '1.1.0+Build.1',
    lastSucceededVersion: '1.1.0+Build.1',
    revision: 2,
  });
  await until(async () =>
    /web\.example\.com +1\.1\.0\+Build\.1 +Reconcile succeeded +Healthy/.test(
      (await cluster.kubectl(['get', 'pkgi'])).stdout,
    ),
  );

  await cluster.delete('Package', aPackage('1.1.0+Build.1').metadata.name);
  await cluster.delete(install, 'web');
  await untilGone(cluster, install, 'web');
  expect([await cluster.get('App', 'web'), await pageOf(cluster)]).toEqual([undefined, undefined]);
});

test('never pairs a new generation with the result of the one before', async ({ cluster }) => {
  await grantDeployer(cluster);
  const sameSpecAsBroken = { ...aPackage('2.0.1'), spec: { ...aPackage('2.0.0', broken).spec, version: '2.0.1' } };
  await createAll(cluster, aPackage('1.0.0'), aPackage('2.0.0', broken), sameSpecAsBroken, aPackage('3.0.0'));
  const events = await recordEvents(cluster);
  await cluster.create(anInstall('web', '1.0.0'));
  await untilVersion(cluster, 'web', '1.0.0');

  await constrain(cluster, 'web', '2.0.0');
  const failed = await untilFailed(cluster, install, 'web');
  expect(failed).toMatchObject({ version: '2.0.0', lastSucceededVersion: '1.0.0' });
  expect(failed.usefulErrorMessage).toContain('it is broken');
  await constrain(cluster, 'web', '2.0.1');
  await untilFailed(cluster, install, 'web');
  await constrain(cluster, 'web', '3.0.0');
  await untilVersion(cluster, 'web', '3.0.0');

  await until(() => events.at(-1).object.status.lastSucceededVersion === '3.0.0');
  const told = events.flatMap(({ object }) =>
    object?.status ? `${object.status.observedGeneration} ${object.status.conditions[0].type}` : [],
  );
  const results = ['1 ReconcileSucceeded', '2 ReconcileFailed', '3 ReconcileFailed', '4 ReconcileSucceeded'];
  expect([...new Set(told)]).toEqual(results.flatMap((result) => [`${result[0]} Reconciling`, result]));
});

test('says why no version fits, and goes on by itself when one does', async ({ cluster }) => {
  await grantDeployer(cluster);
  await cluster.create(anInstall('web', '2.x'));
  expect((await untilFailed(cluster, install, 'web')).friendlyDescription).toContain(`Package ${refName} not found`);

  await cluster.create(aPackage('1.0.0'));
  await until(async () => (await untilFailed(cluster, install, 'web')).usefulErrorMessage.includes('on offer: 1.0.0'));
  await cluster.create(aPackage('2.0.0'));
  await untilVersion(cluster, 'web', '2.0.0');
});

test('does not go down a version unless it is told that it may', async ({ cluster }) => {
  await grantDeployer(cluster);
  await createAll(cluster, aPackage('1.0.0'), aPackage('2.0.0'), anInstall('web'));
  await untilVersion(cluster, 'web', '2.0.0');

  await cluster.delete('Package', `${refName}.2.0.0`);
  expect((await untilFailed(cluster, install, 'web')).usefulErrorMessage).toContain(
    'packaging.carvel.dev/downgradable',
  );
  expect((await pageOf(cluster)).version).toBe('2.0.0');

  await annotate(cluster, install, 'web', { 'packaging.carvel.dev/downgradable': '' });
  await untilVersion(cluster, 'web', '1.0.0');
  expect((await pageOf(cluster)).version).toBe('1.0.0');
});

test('checks values before each deploy, and quotes none', async ({ cluster, controller }) => {
  await grantDeployer(cluster);
  const valuesSchema = { openAPIv3: { properties: { greeting: { type: 'string', pattern: '^h[a-z]+$' } } } };
  await createAll(cluster, aPackage('1.0.0', { valuesSchema }), aSecret('values', { 'a.yml': 'greeting: hunter2' }));
  await cluster.create(anInstall('web', '1.0.0', { values }));
  const status = await untilFailed(cluster, install, 'web');
  expect(status.failure.details).toEqual(['greeting must match ^h[a-z]+$']);
  expect(await pageOf(cluster)).toBeUndefined();

  await cluster.patch('Secret', 'values', { stringData: { 'b.yml': 'greeting: howdy' } });
  await untilVersion(cluster, 'web', '1.0.0');
  await cluster.patch('Secret', 'values', { stringData: { 'b.yml': 'greeting: hunter2' } });
  await untilFailed(cluster, install, 'web');
  expect((await pageOf(cluster)).greeting).toBe('howdy');
  expect(
    JSON.stringify([status, await cluster.list('Event'), controller.logs(`${cluster.namespace}/web`)]),
  ).not.toContain('hunter2');

  await annotate(cluster, install, 'web', { 'strake.dev/check-values': 'false' });
  await untilVersion(cluster, 'web', '1.0.0');
});

test('pauses as kctrl expects, applies overlays, and answers a reconcile request', async ({ cluster }) => {
  await grantDeployer(cluster);
  const overlay =
    '#@ load("@ytt:overlay", "overlay")\n#@overlay/match by=overlay.all\n---\ndata:\n  greeting: overlaid\n';
  const annotations = { 'ext.packaging.carvel.dev/ytt-paths-from-secret-name': 'overlays' };
  await createAll(
    cluster,
    aPackage('1.0.0'),
    aSecret('overlays', { 'o.yml': overlay }),
    anInstall('web', '>=1.0.0', { annotations }),
  );
  await untilVersion(cluster, 'web', '1.0.0');

  await cluster.create(aPackage('0.9.0'));
  await cluster.patch(install, 'web', { spec: { paused: true } });
  await until(async () => (await cluster.get(install, 'web')).status.friendlyDescription === 'Canceled/paused');
  expect((await cluster.get('App', 'web')).status.friendlyDescription).toBe('Canceled/paused');
  await cluster.patch(install, 'web', { spec: { paused: false } });
  await annotate(cluster, install, 'web', { 'strake.dev/reconcile-request': 'now' });

  await until(async () => (await untilVersion(cluster, 'web', '1.0.0')).lastHandledRequest === 'now');
  expect((await pageOf(cluster)).greeting).toBe('overlaid');
});

test('while paused, keeps its own last result, and none once its spec has changed', async ({ cluster }) => {
  const paused = () =>
    until(async () => {
      const { metadata, status } = await cluster.get(install, 'web');
      return (
        status.observedGeneration === metadata.generation && status.friendlyDescription === 'Canceled/paused' && status
      );
    });
  await grantDeployer(cluster);
  await createAll(cluster, aPackage('1.0.0'), anInstall('web', '1.0.0'));
  await untilVersion(cluster, 'web', '1.0.0');

  await cluster.patch(install, 'web', { spec: { paused: true } });
  expect((await paused()).conditions).toMatchObject([{ type: 'ReconcileSucceeded' }]);
  await constrain(cluster, 'web', '2.0.0');
  expect((await paused()).conditions).toBeUndefined();

  await cluster.patch(install, 'web', { spec: { paused: false } });
  await untilFailed(cluster, install, 'web');
  await cluster.patch(install, 'web', { spec: { paused: true } });
  expect((await paused()).conditions).toMatchObject([{ type: 'ReconcileFailed' }]);
});

test('shows what its App waits for', async ({ cluster }) => {
  await grantDeployer(cluster);
  const pod = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'slow', annotations: { 'sandbox.strake.dev/start-delay': '1h' } },
    spec: { containers: [{ name: 'main', image: 'slow' }] },
  };
  await createAll(cluster, aPackage('1.0.0', { files: { 'pod.yml': JSON.stringify(pod) } }), anInstall('web'));

  const progress = await until(async () => {
    const { progress } = (await cluster.get(install, 'web')).status;
    return progress.waitingFor.length > 0 && progress.done === 1 && progress;
  });
  expect(progress).toMatchObject({
    total: 2,
    since: expect.any(String),
    waitingFor: [{ resource: `Pod ${cluster.namespace}/slow` }],
  });
  await cluster.delete(install, 'web');
  await untilGone(cluster, install, 'web');
});

test('leaves alone an App of its name that it did not make, also when it is deleted', async ({ cluster }) => {
  await grantDeployer(cluster);
  const spec = { ...aPackage('0.1.0').spec.template.spec, serviceAccountName: 'deployer' };
  const app = await cluster.create({
    apiVersion: 'kappctrl.k14s.io/v1alpha1',
    kind: 'App',
    metadata: { name: 'web' },
    spec,
  });
  await createAll(cluster, aPackage('1.0.0'), anInstall('web'));

  expect((await untilFailed(cluster, install, 'web')).failure.code).toBe('exists');
  await cluster.delete(install, 'web');
  await untilGone(cluster, install, 'web');
  expect((await untilCondition(cluster, 'App', 'web')).metadata).toMatchObject({
    uid: app.metadata.uid,
    generation: 1,
  });
});

test('waits for the installs that it names, and is deleted before them', async ({ cluster }) => {
  await grantDeployer(cluster);
  await createAll(cluster, aPackage('1.0.0'), aSecret('values', { 'a.yml': 'name: database' }));
  await cluster.create(anInstall('web', '1.0.0', { dependsOn: [{ name: 'database' }] }));
  const waitsOf = async (name) => (await cluster.get(install, name)).status.progress.waitingFor;
  expect(await until(() => waitsOf('web'))).toEqual([
    { resource: `PackageInstall ${cluster.namespace}/database`, cause: 'it does not exist' },
  ]);
  expect(await cluster.get('App', 'web')).toBeUndefined();
  expect((await cluster.kubectl(['get', 'pkgi'])).stdout).toContain('database: it does not exist');

  await cluster.create(anInstall('database', '1.0.0', { values }));
  await untilVersion(cluster, 'web', '1.0.0');
  await cluster.delete(install, 'database');
  expect(await until(() => waitsOf('database'))).toMatchObject([
    { resource: `PackageInstall ${cluster.namespace}/web` },
  ]);
  expect(await pageOf(cluster, 'database')).toBeDefined();

  await cluster.delete(install, 'web');
  await untilGone(cluster, install, 'database');
  expect([await pageOf(cluster), await pageOf(cluster, 'database')]).toEqual([undefined, undefined]);
});

test('a cycle of dependencies is named, and does not hold up a deletion', async ({ cluster }) => {
  await createAll(
    cluster,
    aPackage('1.0.0'),
    anInstall('a', '1.0.0', { dependsOn: [{ name: 'b' }] }),
    anInstall('b', '1.0.0', { dependsOn: [{ name: 'a' }] }),
  );
  expect((await untilFailed(cluster, install, 'a')).failure.message).toMatch(
    /depends on itself: .*\/a → .*\/b → .*\/a/,
  );
  await cluster.delete(install, 'a');
  await untilGone(cluster, install, 'a');
});

test('an install of another namespace is depended on only with its consent, and not past its timeout', async ({
  cluster,
}) => {
  const platform = await neighbourOf(cluster);
  await Promise.all([cluster, platform].map((one) => grantDeployer(one).then(() => one.create(aPackage('1.0.0')))));
  await platform.create(anInstall('base', '1.0.0', { annotations: { 'strake.dev/deletion-timeout': '1s' } }));
  await untilVersion(platform, 'base', '1.0.0');
  await cluster.create(anInstall('web', '1.0.0', { dependsOn: [{ name: 'base', namespace: platform.namespace }] }));
  await until(async () =>
    (await cluster.get(install, 'web')).status.progress.waitingFor[0].cause.includes('dependants-from'),
  );

  await annotate(platform, install, 'base', { 'strake.dev/dependants-from': cluster.namespace });
  await untilVersion(cluster, 'web', '1.0.0');
  await platform.delete(install, 'base');
  await untilGone(platform, install, 'base');
  await until(async () => (await platform.list('Event')).some(({ reason }) => reason === 'DependantsLeft'));
  expect(currentCondition(await cluster.get(install, 'web'))).toBe('ReconcileSucceeded');
});

test('a deletion without its service account says so, and ends with its timeout', async ({ cluster }) => {
  await grantDeployer(cluster);
  await createAll(cluster, aPackage('1.0.0'), anInstall('web'));
  await untilVersion(cluster, 'web', '1.0.0');
  await cluster.delete('ServiceAccount', 'deployer');

  await cluster.delete(install, 'web');
  const { status } = await untilCondition(cluster, install, 'web', 'DeleteFailed');
  expect(status.usefulErrorMessage).toMatch(/deployer does not exist[\s\S]*strake package installed delete -i web/);
  await annotate(cluster, install, 'web', { 'strake.dev/deletion-timeout': '1s' });
  await untilGone(cluster, install, 'web');
  expect(await pageOf(cluster)).toBeDefined();
});

test("goes through a kubeconfig, and chooses by that cluster's version", async ({ cluster }) => {
  const there = await neighbourOf(cluster);
  const claimsToBeOld = (request) => request.path === '/version' && request.respond(200, { gitVersion: 'v1.20.0' });
  const proxy = await there.proxy(claimsToBeOld, { kubeconfig: await there.kubeconfigFor('guest', everything) });
  const forNewer = aPackage('2.0.0', { kubernetesVersionSelection: { constraints: '>=1.30.0' } });
  const remotely = { serviceAccountName: undefined, cluster: { kubeconfigSecretRef: { name: 'remote' } } };
  await createAll(
    cluster,
    aPackage('1.0.0'),
    forNewer,
    aSecret('remote', { value: readFileSync(proxy.kubeconfig, 'utf8') }),
  );

  await cluster.create(anInstall('web', '>=1.0.0', remotely));

  await untilVersion(cluster, 'web', '1.0.0');
  expect([await pageOf(cluster), await pageOf(there)]).toEqual([undefined, { version: '1.0.0', greeting: 'hello' }]);
  await cluster.delete(install, 'web');
  await untilGone(cluster, install, 'web');
});
