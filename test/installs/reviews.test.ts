// A review refuses what the server would refuse, and a change does only what its review showed.
import { expect } from 'vitest';
import { pathIn, tenant, webPackage } from '../catalog/support.ts';
import { configMap, deployment, untilGone, untilRight } from '../controller/support.ts';
import { aPackage } from '../packaging/objects.ts';
import { constrain, grantDeployer, untilVersion } from '../packaging/support.ts';
import { chart, dataOf, installed, kind, prepare, release, settings, untilRelease } from '../releases/support.ts';
import { until } from '../support/cluster.ts';
import { test } from '../support/dashboard.ts';
import { usePrograms } from '../support/programs.ts';
import { installPackage, installWithHelm, namesOf, openInstall, packageWith } from './support.ts';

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
  await usePrograms('helm');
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
