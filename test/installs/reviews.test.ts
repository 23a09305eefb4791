// A review refuses what the server would refuse, and a change does only what its review showed.
import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { pathIn, tenant, webPackage } from '../catalog/support.ts';
import { configMap, deployment, untilGone, untilRight } from '../controller/support.ts';
import { aPackage, aSecret } from '../packaging/objects.ts';
import { constrain, grantDeployer, untilVersion } from '../packaging/support.ts';
import {
  chart,
  clusterKind,
  config,
  dataOf,
  inSecret,
  installed,
  kind,
  prepare,
  release,
  settings,
  untilRelease,
} from '../releases/support.ts';
import { until } from '../support/cluster.ts';
import { test } from '../support/dashboard.ts';
import { usePrograms } from '../support/programs.ts';
import { admitOnly, installPackage, installWithHelm, namesOf, openInstall, packageWith, textOf } from './support.ts';

await usePrograms('helm');

const claim = (name: string) => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: { name },
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
});

function formFor(user, cluster, subject) {
  const review = (body) => user.ok(pathIn(cluster, 'deploy/preview', subject), { body });
  const confirm = async (body) =>
    user.call(pathIn(cluster, 'deploy', subject), { body: { ...body, digest: (await review(body)).digest } });
  return { review, confirm };
}

test('an invalid object, a quota and a ceiling each stand in the way of a deploy', async ({ cluster, admin }) => {
  const web = deployment('web');
  const service = { apiVersion: 'v1', kind: 'Service', metadata: { name: 'web' }, spec: { ports: [{ port: 80 }] } };
  const annotations = { 'strake.dev/existing': 'refuse' };
  await cluster.create(packageWith('1.0.0', [{ ...web, spec: { ...web.spec, replicas: 'two' } }]));
  await cluster.create(packageWith('2.0.0', [service]));
  await cluster.create(packageWith('3.0.0', [configMap('taken')], { annotations }));
  await cluster.create(configMap('taken'));
  const hard = { services: '0' };
  await cluster.create({ apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'none' }, spec: { hard } });
  await until(async () => (await cluster.get('ResourceQuota', 'none')).status.used);
  const { review, confirm } = formFor(admin, cluster, webPackage);

  for (const [constraint, cause] of [
    ['1.0.0', /replicas/],
    ['2.0.0', /quota/],
    ['3.0.0', /adoption is ruled out/],
  ]) {
    const { obstacles, failure, mayAdopt } = await review({ name: 'web', constraint });
    expect([JSON.stringify(obstacles), failure, mayAdopt]).toEqual([expect.stringMatching(cause), undefined, false]);
    expect((await confirm({ name: 'web', constraint })).status).toBeGreaterThan(400);
  }
  expect(await cluster.list('PackageInstall')).toEqual([]);
});

test('admission control has its say on the objects, the values and the account before any is written', async ({
  cluster,
  admin,
}) => {
  const resources = ['configmaps', 'secrets', 'serviceaccounts'];
  const names = ['banned', `values-${cluster.namespace}-values`, `account-${cluster.namespace}-sa`];
  await admitOnly(cluster, resources, `!(object.metadata.name in ${JSON.stringify(names)})`, configMap('banned'));
  await cluster.create(aPackage('1.0.0'));
  const { review, confirm } = formFor(admin, cluster, webPackage);

  for (const [name, page] of Object.entries({ object: 'banned', values: 'page', account: 'page' })) {
    const request = { name, constraint: '1.0.0', values: `name: ${page}\n` };
    expect(JSON.stringify((await review(request)).obstacles), name).toContain('house rules');
    expect((await confirm(request)).status).toBeGreaterThan(400);
  }
  const written = await Promise.all(['PackageInstall', 'Role', 'Secret'].map((type) => cluster.list(type)));
  expect(written.flat().map(({ metadata }) => metadata.name)).toEqual([]);
});

test('the end of a pause or a hold is reviewed, and deploys no version that waits for approval', async ({
  cluster,
  admin,
}) => {
  await installPackage(cluster, [aPackage('1.0.0'), aPackage('2.0.0')]);
  const web = await openInstall(admin, cluster, 'packageInstall');
  await web.change('pause');
  await constrain(cluster, 'web', '>=1.0.0');
  const confirm = async (body) => (await admin.call(web.resumption('pause'), { body })).body;

  expect((await web.attempt('reconcile')).body.message).toContain('is paused');
  const { digest, changes } = await admin.ok(web.resumption('pause'));
  expect(textOf(changes)).toContain('+ version: 2.0.0');
  await cluster.create(aPackage('3.0.0'));
  for (const body of [{}, { digest }]) expect(await confirm(body)).toMatchObject({ code: 'stale' });
  await web.resume('pause');
  await untilVersion(cluster, 'web', '3.0.0');

  await web.rollBack(1);
  await web.shows({ overview: { state: 'ready', heldAt: 1 } });
  await cluster.patch('PackageInstall', 'web', { spec: { paused: true, upgradeApproval: 'Manual' } });
  expect(await web.resume('pause')).toMatchObject({ changes: [], warnings: ['It stays held at revision 1.'] });
  expect(await web.resume('hold')).toMatchObject({ changes: [], unchanged: 1 });
  await web.shows({ overview: { state: 'ready', version: '1.0.0', pendingUpgrade: { version: '3.0.0' } } });

  await cluster.patch('PackageInstall', 'web', { spec: { canceled: true } });
  expect((await admin.call(web.resumption('pause'))).body.message).toContain('spec.canceled is set');
});

test('an approval that the controller would stop for its loss of data is refused', async ({ cluster, admin }) => {
  await installPackage(cluster, [packageWith('1.0.0', [claim('a')]), aPackage('2.0.0')], { upgradeApproval: 'Manual' });
  await constrain(cluster, 'web', '2.0.0');
  const web = await openInstall(admin, cluster, 'packageInstall');
  const dataLoss = [`PersistentVolumeClaim ${cluster.namespace}/a`];
  const { digest } = (await web.shows({ overview: { pendingUpgrade: { dataLoss } } })).overview.pendingUpgrade;

  expect((await web.attempt('approve', { digest })).body).toMatchObject({ code: 'needs-consent' });
  const { confirm } = formFor(admin, cluster, { kind: 'packageInstall', name: 'web' });
  await confirm({ constraint: '2.0.0', allowDataLoss: true });
  await untilGone(cluster, 'PersistentVolumeClaim', 'a');
});

test('a cluster-scoped Release is reviewed object by object, and loses data only with consent', async ({
  cluster,
  admin,
}) => {
  const { namespace: name } = cluster;
  const claims = (...names: string[]) => [settings, ...names.map((one) => JSON.stringify(claim(one)))];
  const versions = { '1.0.0': claims('a', 'b'), '2.0.0': claims('b'), '3.0.0': claims() };
  const charts = Object.entries(versions).map(([version, templates]) => [version, chart(version, templates)]);
  const repository = await prepare(cluster, Object.fromEntries(charts));
  await cluster.create(aSecret('access', { kubeconfig: readFileSync(cluster.kubeconfig, 'utf8') }));
  await cluster.create(config('ProviderConfig', name, inSecret(cluster, 'access'), clusterKind));
  cluster.onClose(() => cluster.kubectl(['delete', `providerconfig.helm.crossplane.io/${name}`, '--wait=false']));
  const spec = { serviceAccountName: undefined, providerConfigRef: { name }, forProvider: { namespace: name } };
  await installed(cluster, { ...release(repository, { name, ...spec }), ...clusterKind });
  const web = await openInstall(admin, cluster, 'clusterRelease', name);
  const { review, confirm } = formFor(admin, cluster, { kind: 'clusterRelease', name });

  const request = { constraint: '2.0.0', values: 'data: {colour: red}\n' };
  expect((await review(request)).dataLoss).toEqual([`PersistentVolumeClaim ${name}/a`]);
  expect((await confirm(request)).body).toMatchObject({ code: 'needs-consent' });
  await confirm({ ...request, allowDataLoss: true });
  await web.shows({ overview: { state: 'ready', version: '2.0.0' } });
  expect(await dataOf(cluster, name)).toEqual({ chart: '2.0.0', colour: 'red' });
  await untilGone(cluster, 'PersistentVolumeClaim', 'a');

  await web.change('pause');
  await cluster.patch(clusterKind, name, { spec: { forProvider: { chart: { version: '3.0.0' } } } });
  expect((await web.resume('pause', { allowDataLoss: true })).dataLoss).toEqual([`PersistentVolumeClaim ${name}/b`]);
  await web.shows({ overview: { state: 'ready', version: '3.0.0' } });
  await untilGone(cluster, 'PersistentVolumeClaim', 'b');

  await web.rollBack(2);
  await web.shows({ overview: { heldAt: 2 } });
  await web.change('pause');
  expect(await web.resume('pause')).toMatchObject({ changes: [], obstacles: [] });
  await web.delete();
  await web.shows({ overview: null });
  expect((await cluster.list('Secret')).map(({ metadata }) => metadata.name)).toEqual(['access']);
});

test('an install on another cluster is changed without a plan, and its review says so', async ({ cluster, admin }) => {
  await cluster.create(aSecret('access', { value: readFileSync(cluster.kubeconfig, 'utf8') }));
  const remote = { namespace: cluster.namespace, kubeconfigSecretRef: { name: 'access' } };
  await installPackage(cluster, [aPackage('1.0.0'), aPackage('2.0.0')], {
    serviceAccountName: undefined,
    cluster: remote,
  });
  const web = await openInstall(admin, cluster, 'packageInstall');
  const { review, confirm } = formFor(admin, cluster, { kind: 'packageInstall', name: 'web' });
  const unplanned = { failure: { code: 'unsupported' }, obstacles: [] };

  await web.change('pause');
  expect(await review({ constraint: '2.0.0' })).toMatchObject(unplanned);
  await confirm({ constraint: '2.0.0', values: 'greeting: far\n' });
  expect(await web.resume('pause')).toMatchObject(unplanned);
  await untilVersion(cluster, 'web', '2.0.0');

  await cluster.patch('PackageInstall', 'web', { spec: { paused: true, rollback: { revision: 1 } } });
  expect(await web.resume('pause')).toMatchObject(unplanned);
  await web.shows({ overview: { heldAt: 1 } });
  expect(await web.resume('hold')).toMatchObject(unplanned);
  await web.shows({ overview: { state: 'ready', version: '2.0.0' } });
  expect((await web.read('deletion')).gaps).toEqual([expect.stringContaining('another cluster')]);
  await web.delete();
  await untilGone(cluster, 'ConfigMap', 'page');
});

test("consent to a loss of data covers the reviewed claim and no other, and ends with the controller's run", async ({
  cluster,
  admin,
}) => {
  const claims = [['a', 'b'], ['b'], []].map((names, index) => packageWith(`${index + 1}.0.0`, names.map(claim)));
  await installPackage(cluster, claims);
  const { review, confirm } = formFor(admin, cluster, { kind: 'packageInstall', name: 'web' });
  const consentOf = async () =>
    (await cluster.get('PackageInstall', 'web')).metadata.annotations['strake.dev/allow-data-loss'];

  expect((await review({ constraint: '2.0.0' })).dataLoss).toEqual([`PersistentVolumeClaim ${cluster.namespace}/a`]);
  expect((await confirm({ constraint: '2.0.0' })).body).toMatchObject({ code: 'needs-consent' });
  await confirm({ constraint: '2.0.0', allowDataLoss: true });
  await untilGone(cluster, 'PersistentVolumeClaim', 'a');
  await until(async () => (await consentOf()) === undefined);

  const annotations = { 'strake.dev/allow-data-loss': `/PersistentVolumeClaim/${cluster.namespace}/a` };
  await cluster.patch('PackageInstall', 'web', { metadata: { annotations } });
  await constrain(cluster, 'web', '3.0.0');
  await until(async () => (await cluster.get('PackageInstall', 'web')).status.failure?.code === 'needs-consent');
  expect(await cluster.get('PersistentVolumeClaim', 'b')).toBeDefined();
});

test('someone who may not read roles changes an install only as far as its account has the rights', async ({
  cluster,
  admin,
}) => {
  for (const one of [aPackage('1.0.0'), aPackage('2.0.0'), packageWith('3.0.0', [deployment('web')])])
    await cluster.create(one);
  await formFor(admin, cluster, webPackage).confirm({ name: 'web', constraint: '1.0.0', values: 'greeting: old\n' });
  const [user] = await Promise.all([tenant(cluster, 'edit'), untilVersion(cluster, 'web', '1.0.0')]);
  const { review, confirm } = formFor(user, cluster, { kind: 'packageInstall', name: 'web' });

  expect((await review({ constraint: '3.0.0' })).obstacles).toMatchObject([{ code: 'forbidden' }]);
  expect((await confirm({ constraint: '2.0.0', values: 'greeting: new\n' })).status).toBe(200);
  await untilVersion(cluster, 'web', '2.0.0');
  const web = await openInstall(user, cluster, 'packageInstall');
  await web.rollBack(1);
  await web.shows({ overview: { heldAt: 1, version: '1.0.0' } });
  expect(await web.read('values', { reveal: true })).toMatchObject([
    { name: 'Revision 1', text: 'greeting: old\n' },
    { text: 'greeting: new\n', isSetAside: true },
  ]);
});

test('a rollback is refused without a digest, and where an account of your own lacks a right', async ({
  cluster,
  admin,
}) => {
  await installPackage(cluster, [packageWith('1.0.0', [deployment('web')]), aPackage('2.0.0')]);
  await constrain(cluster, 'web', '2.0.0');
  await untilVersion(cluster, 'web', '2.0.0');
  const web = await openInstall(admin, cluster, 'packageInstall');
  for (const change of ['rollback', 'delete'])
    expect((await web.attempt(change, { revision: 1 })).body.message).toContain('has not been reviewed');

  await grantDeployer(cluster, [{ apiGroups: [''], resources: ['*'], verbs: ['*'] }]);
  const creating = { namespace: cluster.namespace, verb: 'create', group: 'apps', resource: 'deployments' };
  await untilRight(cluster, 'deployer', creating, false);
  expect((await web.read('rollback', { revision: 1 })).obstacles).toMatchObject([
    { details: [expect.stringContaining('on deployments.apps')] },
  ]);
});

test('finishing the deletion of a Release that orphans deletes nothing of it', async ({ cluster, admin }) => {
  await installed(cluster, release(await prepare(cluster), { managementPolicies: ['Observe', 'Create', 'Update'] }));
  await cluster.patch(kind, 'web', { metadata: { annotations: { 'crossplane.io/paused': 'true' } } });
  await cluster.delete(kind, 'web');
  await untilRelease(cluster, ({ phase }) => phase === 'DeleteFailed');
  const web = await openInstall(admin, cluster, 'release');

  expect(namesOf((await web.read('deletion', { ownRights: true })).stays)).toEqual(['ConfigMap web']);
  await web.delete({ ownRights: true });

  await web.shows({ overview: null });
  expect(await dataOf(cluster)).toBeDefined();
});

test('the deletion of a Helm release names its hooks, and asks anew once an object has gone', async ({
  cluster,
  admin,
}) => {
  const farewell = configMap('farewell', {}, { annotations: { 'helm.sh/hook': 'pre-delete' } });
  await installWithHelm(cluster, 'web', chart('1.0.0', [settings, JSON.stringify(farewell)]));
  const web = await openInstall(admin, cluster, 'helm');
  const { digest, hooks } = await web.read('deletion');
  expect(namesOf(hooks)).toEqual(['ConfigMap farewell']);

  await cluster.delete('ConfigMap', 'web');
  expect((await web.attempt('delete', { digest })).body).toMatchObject({ code: 'stale' });
  await web.delete();
  await web.shows({ overview: null });
});
