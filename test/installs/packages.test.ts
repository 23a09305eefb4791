import { expect } from 'vitest';
import { app, configMap, deployment, secret, settled, untilGone, untilRight } from '../controller/support.ts';
import { anInstall, aPackage, aSecret } from '../packaging/objects.ts';
import { constrain, createAll, grantDeployer, pageOf } from '../packaging/support.ts';
import { until } from '../support/cluster.ts';
import { test, visit } from '../support/dashboard.ts';
import { installPackage, namesOf, node, openInstall, packageWith, reading, textOf } from './support.ts';

const front = {
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name: 'front' },
  spec: { type: 'LoadBalancer', ports: [{ port: 80 }] },
};

test('a package is followed through install, upgrade, rollback and pause, with no Secret sent unasked', async ({
  cluster,
  admin,
}) => {
  const web = await openInstall(admin, cluster, 'packageInstall');
  await web.shows({ overview: null });
  const version = (number: string) =>
    packageWith(number, [deployment('web'), front, secret('login', { password: `hunter-${number}` })], {
      releaseNotes: `New in ${number}`,
    });
  await cluster.create(aSecret('values', { 'values.yml': 'name: page # hunter-values\n' }));
  await installPackage(cluster, [version('1.0.0'), version('2.0.0')], {
    values: [{ secretRef: { name: 'values' } }],
    connectionDetails: [
      {
        apiVersion: 'v1',
        kind: 'Secret',
        name: 'login',
        fieldPath: 'data.password',
        toConnectionSecretKey: 'password',
      },
    ],
    writeConnectionSecretToRef: { name: 'connection' },
  });
  const kinds = ['Deployment', 'ReplicaSet', 'Pod', 'Service', 'ConfigMap', 'Secret'];
  await web.shows({
    overview: { state: 'ready', version: '1.0.0', upgrade: { version: '2.0.0' }, connection: { keys: ['password'] } },
    contents: {
      resources: kinds.map((kind, index) => ({ kind, state: 'ready', depth: index < 3 ? index : 0 })),
      addresses: [{ address: expect.stringMatching(/^http:\/\/198\.18\./) }],
      causes: [],
    },
    events: { items: expect.arrayContaining([expect.objectContaining({ reason: 'ScalingReplicaSet' })]) },
    may: { change: true, delete: true },
  });

  await constrain(cluster, 'web', '2.0.0');
  await web.shows({ overview: { state: 'ready', version: '2.0.0', revision: 2 } });
  expect(await web.read('history')).toMatchObject([{ number: 2, description: 'web.example.com 2.0.0' }, { number: 1 }]);
  const diff = await web.read('diff', { from: 1, to: 2 });
  expect(textOf(diff)).toMatch(/- version: .?1\.0\.0.?\n\+ version: .?2\.0\.0/);
  expect(textOf(diff)).toContain('+ password: (masked, changed)');
  expect(await web.read('notes')).toEqual({ format: 'markdown', text: 'New in 2.0.0' });

  const key = (name: string) => ({ key: `/Secret/${cluster.namespace}/${name}` });
  const unasked = [
    web.events,
    diff,
    await web.read('diff', { to: 1 }),
    await web.read('values'),
    await web.read('object', key('login')),
  ];
  expect(JSON.stringify(unasked)).not.toMatch(new RegExp(`hunter|${btoa('hunter')}`));
  expect(await web.read('values', { reveal: true })).toMatchObject([{ text: 'name: page # hunter-values\n' }]);
  expect(await web.read('secret', key('connection'))).toEqual([
    { key: 'password', value: 'hunter-2.0.0', binary: false },
  ]);
  expect((await admin.call(web.path('/secret', key('values')))).status).toBe(404);

  expect((await web.attempt('rollback', { revision: 9 })).status).toBe(404);
  await web.rollBack(1);
  await web.shows({ overview: { state: 'ready', version: '1.0.0', heldAt: 1 } });
  expect((await pageOf(cluster)).version).toBe('1.0.0');
  await web.resume('hold');
  await web.shows({ overview: { state: 'ready', version: '2.0.0', revision: 4 } });

  await web.change('pause');
  await web.shows({ overview: { state: 'paused' } });
  await web.resume('pause');
  await web.shows({ overview: { state: 'ready' } });
  const itsApp = await openInstall(admin, cluster, 'app');
  await itsApp.shows({ overview: { keptBy: { kind: 'packageInstall', name: 'web' } } });
  expect((await itsApp.attempt('pause')).body.message).toContain('would undo the change');
});

test('only the upgrade that was reviewed is approved', async ({ cluster, admin }) => {
  await installPackage(cluster, [aPackage('1.0.0'), aPackage('1.1.0')], { upgradeApproval: 'Manual' });
  await constrain(cluster, 'web', '>=1.0.0');
  const web = await openInstall(admin, cluster, 'packageInstall');
  const pending = async (version: string) =>
    (await web.shows({ overview: { pendingUpgrade: { version }, upgrade: { version, awaitsApproval: true } } }))
      .overview.pendingUpgrade;
  const reviewed = await pending('1.1.0');
  await cluster.create(aPackage('1.2.0'));
  const { digest } = await pending('1.2.0');

  expect((await web.attempt('approve', { digest: reviewed.digest })).status).toBe(409);
  await web.change('approve', { digest });

  await web.shows({ overview: { state: 'ready', version: '1.2.0' } });
});

test('a crash loop shows its cause and its log, also to a user who may read little and change nothing', async ({
  cluster,
  admin,
}) => {
  await grantDeployer(cluster);
  const crashing = deployment('web', node({ 'crash-loop': 'true', log: `no database\n${'x'.repeat(3000)}` }));
  await createAll(cluster, packageWith('1.0.0', [crashing, secret('login', { password: 'hunter' })]), anInstall('web'));
  const web = await openInstall(admin, cluster, 'packageInstall');
  const cause = { faulty: true, message: expect.stringContaining('CrashLoopBackOff') };
  await web.shows({
    overview: { state: 'unhealthy' },
    contents: { causes: [{ ...cause, log: { lines: ['no database', expect.any(String)] } }] },
  });
  const log = await admin.stream(web.path('/logs'));
  await until(() => log.events.flat().length >= 2);
  expect(log.events.flat().slice(0, 2)).toMatchObject([
    { container: 'main', text: 'no database' },
    { text: 'x'.repeat(2000) },
  ]);

  const rules = [
    reading('packaging.carvel.dev', 'packageinstalls'),
    reading('', 'configmaps', 'pods'),
    reading('apps', '*'),
  ];
  const user = await visit(cluster, { token: await cluster.tokenFor('reader', rules) });
  const seen = await openInstall(user, cluster, 'packageInstall');
  const { contents } = await seen.shows({
    contents: { causes: [cause], gaps: expect.arrayContaining(['Secret: this identity may not read it']) },
    events: { items: [], forbiddenIn: [cluster.namespace] },
    may: { change: false, delete: false },
  });
  expect(contents.causes[0].log).toBeUndefined();
  expect(await (await user.stream(seen.path('/logs'))).done).toMatchObject({ code: 'forbidden' });
  expect(await seen.read('history')).toHaveLength(1);
  expect((await user.call(seen.path('/diff', { to: 1 }))).body.message).toContain('you may not read them');
  expect((await user.call(seen.path('/secret', { key: `/Secret/${cluster.namespace}/login` }))).status).toBe(403);
  for (const change of ['pause', 'reconcile', 'delete']) expect((await seen.attempt(change)).status, change).toBe(403);
});

test('a deletion does what its list said', async ({ cluster, admin }) => {
  const kept = configMap('kept', {}, { annotations: { 'kapp.k14s.io/delete-strategy': 'orphan' } });
  const storage = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  const { spec, ...workload } = deployment('db');
  const database = {
    ...workload,
    kind: 'StatefulSet',
    spec: { ...spec, volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: storage }] },
  };
  await cluster.create(packageWith('1.0.0', [kept, database]));
  const made = await cluster.strake(['package', 'install', '-i', 'web', '-p', 'web.example.com', '-v', '1.0.0', '-y']);
  expect(made.code, made.stderr).toBe(0);
  const web = await openInstall(admin, cluster, 'packageInstall');

  const { goes, stays } = await web.read('deletion');
  const access = ['Role NAME-role', 'RoleBinding NAME-rolebinding', 'ServiceAccount NAME-sa'];
  const generated = access.map((name) => name.replace('NAME', `web-${cluster.namespace}`));
  expect(namesOf(goes)).toEqual(
    expect.arrayContaining(['ConfigMap page', 'PackageInstall web', ...generated, 'StatefulSet db']),
  );
  expect(namesOf(stays)).toEqual(['ConfigMap kept', 'PersistentVolumeClaim data-db-0']);
  expect(namesOf((await web.read('deletion', { keepResources: true })).stays)).toContain('StatefulSet db');
  expect((await web.attempt('delete', { digest: 'of-another-life' })).status).toBe(409);

  await web.delete();

  await web.shows({ overview: null });
  for (const { kind, name } of goes) await untilGone(cluster, kind, name);
  for (const { kind, name } of stays) expect(await cluster.get(kind, name)).toBeDefined();
});

test.for([
  { wish: { ownRights: true }, isLeft: false },
  { wish: { keepResources: true }, isLeft: true },
])('a deletion that is stuck without its account ends with $wish', async ({ wish, isLeft }, { cluster, admin }) => {
  await grantDeployer(cluster);
  await settled(cluster, app('web', [configMap('page')]));
  await cluster.delete('RoleBinding', 'deployer');
  await cluster.delete('ServiceAccount', 'deployer');
  await untilRight(
    cluster,
    'deployer',
    { namespace: cluster.namespace, verb: 'delete', resource: 'configmaps' },
    false,
  );
  const web = await openInstall(admin, cluster, 'app');
  await web.delete();
  await web.shows({ overview: { state: 'stuck', failure: { faulty: true } } });

  await web.delete(wish);

  await web.shows({ overview: null });
  expect(Boolean(await pageOf(cluster))).toBe(isLeft);
});
