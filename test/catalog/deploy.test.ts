import { expect } from 'vitest';
import { chartOf, randomSecret } from '../helm/support.ts';
import { followList, openInstall } from '../installs/support.ts';
import { commandsOn } from '../kctrl/support.ts';
import { aPackage, aSecret } from '../packaging/objects.ts';
import { pageOf, untilVersion } from '../packaging/support.ts';
import { atRevision, chart, dataOf, helm, kind, release, secretOf, untilRelease } from '../releases/support.ts';
import { until } from '../support/cluster.ts';
import { test } from '../support/dashboard.ts';
import { usePrograms } from '../support/programs.ts';
import { demoChart, offerChart, offerPackage, pathIn, tenant, webPackage } from './support.ts';

await usePrograms('helm');

/** The form's calls about one package or install. */
function formFor(user, cluster, subject) {
  const post = (path: string) => (body) => user.ok(pathIn(cluster, path, subject), { body });
  return {
    context: () => user.ok(pathIn(cluster, 'deploy/context', subject)),
    form: (constraint: string) => user.ok(pathIn(cluster, 'deploy/form', { ...subject, constraint })),
    stored: async () => (await user.ok(pathIn(cluster, 'deploy/stored', subject))).text,
    check: post('deploy/check'),
    preview: post('deploy/preview'),
    deploy: async (body) => post('deploy')({ ...body, digest: (await post('deploy/preview')(body)).digest }),
    refusal: async (body) => (await user.call(pathIn(cluster, 'deploy', subject), { body })).body,
  };
}

const diffOf = ({ changes }) => changes.flatMap(({ lines }) => lines.map(([sign, text]) => sign + text.trim()));

test("a namespace's admin installs a package, upgrades it past an approval, and must confirm a downgrade", async ({
  cluster,
}) => {
  await offerPackage(cluster, { '1.0.0': 'hello', '1.1.0': 'hi', '1.1.1-rc.1': 'hey' });
  const user = await tenant(cluster, 'admin');
  const install = formFor(user, cluster, webPackage);
  const values = '# Ours\nname: front # not page\ngreeting: hello\n';
  const request = { name: 'web', constraint: '1.0.0', values, approval: 'Manual' };

  expect(await install.context()).toMatchObject({ package: { version: '1.1.0' }, mayMakeAccount: true });
  expect(await install.check({ ...request, values: 'name: Front' })).toMatchObject([{ path: ['name'] }]);
  expect(await install.refusal({ ...request, values: 'nme: x' })).toMatchObject({
    details: ['nme is not a known value; did you mean name?'],
  });
  expect(await install.preview(request)).toMatchObject({
    changes: [{ action: 'create', kind: 'ConfigMap', name: 'front' }],
    account: { isNew: true, grants: expect.arrayContaining([expect.stringContaining('on configmaps')]) },
    obstacles: [],
  });
  expect(await cluster.list('Secret')).toEqual([]);
  await install.deploy(request);
  await untilVersion(cluster, 'web', '1.0.0');
  expect(await install.refusal(request)).toMatchObject({ code: 'exists' });

  const upgrade = formFor(user, cluster, { kind: 'packageInstall', name: 'web' });
  const { installed } = await upgrade.context();
  expect([await upgrade.stored(), installed.approval]).toEqual(['# Ours\nname: front # not page\n', 'Manual']);
  const next = { constraint: '>=1.0.0 <2.0.0', values: installed.values, approval: 'Manual' };
  expect(diffOf(await upgrade.preview(next))).toEqual(expect.arrayContaining(['-greeting: hello', '+greeting: hi']));
  await upgrade.deploy(next);
  await untilVersion(cluster, 'web', '1.1.0');
  expect(await pageOf(cluster, 'front')).toEqual({ version: '1.1.0', greeting: 'hi' });

  const back = { ...next, constraint: '1.0.0' };
  expect(await upgrade.refusal(back)).toMatchObject({ code: 'needs-consent' });
  await upgrade.deploy({ ...back, allowDowngrade: true });
  await untilVersion(cluster, 'web', '1.0.0');
});

test('what changes after a review is neither deployed nor approved', async ({ cluster, admin }) => {
  await offerPackage(cluster, { '1.0.0': 'hello' });
  const install = formFor(admin, cluster, webPackage);
  const request = { name: 'web', constraint: '>=1.0.0', approval: 'Manual' };
  const refusalAfter = async (change: () => Promise<unknown>) => {
    const { digest } = await install.preview(request);
    await change();
    return (await install.refusal({ ...request, digest })).code;
  };

  expect(await install.refusal(request)).toMatchObject({ code: 'stale' });
  expect(await refusalAfter(() => cluster.apply(aPackage('1.1.0')))).toBe('stale');
  expect(await refusalAfter(() => cluster.apply(aPackage('1.1.0', { files: { 'more.yml': '# More' } })))).toBe('stale');
  expect([...(await cluster.list('PackageInstall')), ...(await cluster.list('Role'))]).toEqual([]);
  await install.deploy(request);
  await untilVersion(cluster, 'web', '1.1.0');

  const web = await openInstall(admin, cluster, 'packageInstall');
  const pending = async () => (await web.shows({ overview: { pendingUpgrade: {} } })).overview.pendingUpgrade;
  const approve = ({ digest }) => web.attempt('approve', { digest });
  await cluster.create(aPackage('1.2.0'));
  const reviewed = await pending();
  const named = { kind: 'packageInstall', name: 'web' };
  const { status } = await cluster.get('PackageInstall', 'web');
  expect((await admin.ok(pathIn(cluster, 'deploy/pending', named))).digest).toBe(status.pendingUpgrade.digest);
  expect((await approve({})).body).toMatchObject({ code: 'stale' });
  await cluster.create(aSecret('values', { 'values.yml': 'name: other' }));
  await cluster.patch('PackageInstall', 'web', { spec: { values: [{ secretRef: { name: 'values' } }] } });
  expect((await approve(reviewed)).body).toMatchObject({ code: 'stale' });
  await until(async () => (await approve(await pending())).status === 200);
  await untilVersion(cluster, 'web', '1.2.0');
});

test('a chart that draws a new password with each render can be reviewed and deployed', async ({ cluster, admin }) => {
  const server = await offerChart(cluster);
  const install = formFor(admin, cluster, demoChart);
  const request = { name: 'web', constraint: '>=2.0.0' };
  server.versions['3.0.0'] = chart('3.0.0', [randomSecret]);

  // The catalog does not list this version yet.
  expect((await install.preview(request)).version).toBe('3.0.0');
  expect(await install.deploy(request)).toEqual({ kind: 'release', name: 'web' });
});

test('a chart keeps only its override, takes new defaults, and is upgraded in one revision', async ({ cluster }) => {
  await offerChart(cluster);
  const user = await tenant(cluster, 'admin', 'strake-release-edit');
  const values = 'data:\n  colour: red # ours\n  size: small\n';
  await formFor(user, cluster, demoChart).deploy({ name: 'web', constraint: '1.0.0', values });
  await untilRelease(cluster, atRevision(1));

  const upgrade = formFor(user, cluster, { kind: 'release', name: 'web' });
  const { installed, versions } = await upgrade.context();
  expect([await upgrade.stored(), versions]).toEqual(['data:\n  colour: red # ours\n', ['2.0.0', '1.0.0']]);
  const request = { constraint: '2.0.0', values: `${installed.values}  shape: round\n` };
  expect((await upgrade.form('2.0.0')).defaults).toEqual({ data: { colour: 'blue', size: 'large' } });
  expect(await upgrade.check(request)).toEqual([]);
  expect(await upgrade.check({ ...request, values: 'data: {colour: pink}' })).toMatchObject([
    { path: ['data', 'colour'] },
  ]);
  expect(await upgrade.refusal({ ...request, values: 'data: {colour: pink}' })).toMatchObject({ code: 'invalid' });
  expect(diffOf(await upgrade.preview(request))).toEqual(expect.arrayContaining(['-size: small', '+size: large']));
  await upgrade.deploy(request);

  await untilRelease(cluster, (status) => atRevision(2)(status) && status.atProvider.version === '2.0.0');
  expect(await dataOf(cluster)).toEqual({ chart: '2.0.0', colour: 'red', size: 'large', shape: 'round' });
  expect(Object.values(await secretOf(cluster, `web-${cluster.namespace}-values`))).toEqual([
    'data:\n  colour: red # ours\n  shape: round\n',
  ]);

  // Its account and its values have the names that a PackageInstall web would get.
  const { no } = commandsOn(cluster);
  const [orphans, deletion, refusal] = await Promise.all([
    cluster.strake(['list', '--orphaned', '-n', cluster.namespace]),
    no('package installed delete -i web -y'),
    no('package install -i web -p web.example.com'),
  ]);
  expect(orphans.stdout).toContain('No app has left anything behind');
  expect(orphans.stderr).not.toContain('deprecated');
  expect(deletion).toContain('strake delete -a web');
  expect(refusal).toContain('has the account or the values');
});

test('someone who may not create Releases installs and upgrades a chart with their own rights', async ({ cluster }) => {
  await offerChart(cluster);
  const user = await tenant(cluster, 'edit');
  const install = formFor(user, cluster, demoChart);
  const request = { name: 'web', constraint: '1.0.0', values: 'data: {colour: red, size: small}' };

  expect(await install.context()).toMatchObject({ direct: true });
  expect(await install.deploy(request)).toEqual({ kind: 'cli', name: 'web' });
  expect(await install.refusal(request)).toMatchObject({ code: 'exists' });
  const list = await followList(user, { namespace: cluster.namespace });
  await list.shows({ rows: [{ source: 'demo', version: '1.0.0', upgrade: { version: '2.0.0' } }] });
  const upgrade = formFor(user, cluster, { kind: 'cli', name: 'web' });
  await upgrade.deploy({ constraint: '2.0.0', values: (await upgrade.context()).installed.values });

  expect(await dataOf(cluster)).toEqual({ chart: '2.0.0', colour: 'red', size: 'large' });
});

test("the name of another chart's release is refused, even where objects are to be adopted", async ({
  cluster,
  admin,
}) => {
  await offerChart(cluster);
  await helm(cluster, 'install', 'web', chartOf([], { name: 'postgres' }));
  const install = formFor(admin, cluster, demoChart);
  const request = { name: 'web', constraint: '1.0.0' };

  expect(await install.refusal(request)).toMatchObject({ code: 'exists' });
  expect(await install.refusal({ ...request, adopt: true })).toMatchObject({ code: 'exists' });
});

test('someone who may make no roles installs, upgrades and rolls back a package with their own rights', async ({
  cluster,
}) => {
  await offerPackage(cluster);
  const user = await tenant(cluster, 'edit');
  const install = formFor(user, cluster, webPackage);
  const upgrade = formFor(user, cluster, { kind: 'cli', name: 'web' });

  expect(await install.context()).toMatchObject({ mayMakeAccount: false, mayDoWithoutAccount: true });
  await install.deploy({ name: 'web', constraint: '1.0.0', values: 'name: front\ngreeting: hello\n', direct: true });
  const { values } = (await upgrade.context()).installed;
  await upgrade.deploy({ constraint: '1.1.0', values });
  expect(await pageOf(cluster, 'front')).toEqual({ version: '1.1.0', greeting: 'hi' });
  expect(await upgrade.refusal({ constraint: '1.0.0', values })).toMatchObject({ code: 'needs-consent' });

  await (await openInstall(user, cluster, 'cli')).rollBack(1);
  expect([(await upgrade.context()).installed.version, await upgrade.stored()]).toEqual(['1.0.0', 'name: front\n']);
  const list = await followList(user, { namespace: cluster.namespace });
  await list.shows({ rows: [{ source: webPackage.name, version: '1.0.0', upgrade: { version: '1.1.0' } }] });
});

test('a Release that was written by hand keeps its values where they are', async ({ cluster, admin }) => {
  const server = await offerChart(cluster);
  await cluster.delete('HelmRepository', 'charts');
  await cluster.create({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'base' },
    data: { 'values.yaml': 'data: {size: tiny}' },
  });
  const forProvider = { values: { data: { colour: 'red' } }, valuesFrom: [{ configMapKeyRef: { name: 'base' } }] };
  await cluster.create(release(server, { forProvider, rollback: { revision: 1 } }));
  const upgrade = formFor(admin, cluster, { kind: 'release', name: 'web' });

  expect(await upgrade.context()).toMatchObject({
    versions: ['2.0.0', '1.0.0'],
    installed: { values: 'data:\n  colour: red\n' },
  });
  // The chart's default, but not what would hold without it.
  const request = { constraint: '2.0.0', values: 'data: {size: large, colour: null}' };
  expect((await upgrade.preview(request)).account.lacks).toEqual([expect.stringContaining('no service account')]);
  await upgrade.deploy(request);

  const { spec } = await cluster.get(kind, 'web');
  expect(spec.forProvider).toMatchObject({ ...forProvider, values: { data: { size: 'large', colour: null } } });
  expect(spec.rollback).toBeUndefined();
});

test('a preview names conflicts and lacking rights, and a refused deploy leaves nothing', async ({ cluster }) => {
  await offerPackage(cluster);
  const wide = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: `${cluster.namespace}-more` } };
  await cluster.create(aPackage('2.0.0', { files: { 'wide.yml': JSON.stringify(wide) } }));
  await cluster.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'page' } });
  const install = formFor(await tenant(cluster, 'admin'), cluster, webPackage);
  const request = { name: 'web', constraint: '1.0.0', serviceAccount: 'default' };

  expect(await install.preview(request)).toMatchObject({
    obstacles: [{ code: 'exists', details: [expect.stringMatching(/^ConfigMap .*page exists/)] }],
    mayAdopt: true,
    account: { lacks: expect.arrayContaining([expect.stringContaining('on configmaps')]) },
  });
  expect(await install.preview({ ...request, adopt: true })).toMatchObject({
    obstacles: [],
    changes: [{ action: 'adopt' }],
  });
  expect(await install.refusal({ name: 'web', constraint: '2.0.0', values: 'name: other' })).toMatchObject({
    code: 'forbidden',
    details: expect.arrayContaining([expect.stringContaining('on namespaces')]),
  });
  const viewer = formFor(await tenant(cluster, 'view'), cluster, webPackage);
  expect((await viewer.refusal(request)).message).toBe(
    `you may not create PackageInstalls in the namespace ${cluster.namespace}`,
  );
  expect([...(await cluster.list('Secret')), ...(await cluster.list('Role'))]).toEqual([]);
});

test('the server answers others while a template spins, and a package reads none of its files', async ({
  cluster,
  admin,
}) => {
  const spin = '#@ for i in range(1000000):\n#@   for j in range(1000000):\n#@     sum = i + j\n#@   end\n#@ end\n';
  await cluster.create(aPackage('1.0.0', { files: { 'spin.yml': spin } }));
  await cluster.create(aPackage('2.0.0', { fetch: { git: { url: `file://${process.cwd()}`, ref: 'HEAD' } } }));
  const install = formFor(admin, cluster, webPackage);
  const request = { name: 'web', serviceAccount: 'default' };

  let isOver = false;
  const spinning = install.preview({ ...request, constraint: '1.0.0' }).finally(() => (isOver = true));
  expect((await install.preview({ ...request, constraint: '2.0.0' })).failure.code).toBe('forbidden');
  expect(isOver).toBe(false);
  expect((await spinning).failure.message).toMatch(/spin.yml.*more than/);
});
