// Every operation on every kind of install, through the command line and the server, which must agree.
import { beforeAll, expect } from 'vitest';
import { addDeployer, app, configMap, deployment, settled, untilGone, yamlOf } from '../controller/support.ts';
import { anInstall, aPackage } from '../packaging/objects.ts';
import { untilVersion } from '../packaging/support.ts';
import { chart, installed, prepare, release, settings, workload } from '../releases/support.ts';
import { type Cluster, until } from '../support/cluster.ts';
import { test } from '../support/dashboard.ts';
import { usePrograms } from '../support/programs.ts';
import { chartFile, deployFromCli, followList, installWithHelm, node, openInstall } from './support.ts';

beforeAll(() => usePrograms('helm'));

const resources = (version: string) => [configMap('web', { chart: version }), deployment('web')];
const archive = (version: string) => chart(version, [settings, workload]);

/** Each installs `web` at a version: a Deployment, and a ConfigMap that holds the version. */
const kinds = [
  {
    title: 'manifests',
    kind: 'cli',
    deploy: (cluster, version) => deployFromCli(cluster, 'web', resources(version)),
  },
  {
    title: 'a chart',
    kind: 'cli',
    versioned: true,
    deploy: (cluster, version) => commands(cluster).ok('deploy', '--chart', chartFile(archive(version)), '-y'),
  },
  {
    title: 'a plain Helm release',
    kind: 'helm',
    versioned: true,
    deploy: (cluster, version) => installWithHelm(cluster, 'web', archive(version)),
  },
  {
    title: 'an App',
    kind: 'app',
    controlled: true,
    async deploy(cluster, version) {
      await addDeployer(cluster);
      await settled(cluster, app('web', resources(version)));
    },
  },
  {
    title: 'a PackageInstall',
    kind: 'packageInstall',
    controlled: true,
    versioned: true,
    async deploy(cluster, version) {
      await addDeployer(cluster);
      await cluster.create(
        aPackage(version, { fetch: { inline: { paths: { 'all.yml': yamlOf(resources(version)) } } } }),
      );
      await cluster.apply(JSON.parse(JSON.stringify(anInstall('web', version))));
      await untilVersion(cluster, 'web', version);
    },
  },
  {
    title: 'a Release',
    kind: 'release',
    controlled: true,
    versioned: true,
    async deploy(cluster, version) {
      await installed(
        cluster,
        release(await prepare(cluster, { [version]: archive(version) }), { chart: { version } }),
      );
    },
  },
];

function commands(cluster: Cluster, name = 'web') {
  const run = (verb: string, ...flags: string[]) =>
    cluster.strake([verb, ...(verb === 'list' ? [] : ['-a', name]), ...flags]);
  const ok = async (verb: string, ...flags: string[]) => {
    const { code, stdout, stderr } = await run(verb, ...flags);
    expect(code, `${verb}: ${stderr}`).toBe(0);
    return stdout;
  };
  const events = async (verb: string, ...flags: string[]) =>
    (await ok(verb, '--json', ...flags))
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  return { run, ok, events, json: async (verb: string, ...flags: string[]) => (await events(verb, ...flags)).at(-1) };
}

const versionIn = async (cluster: Cluster) => (await cluster.get('ConfigMap', 'web'))?.data.chart;

test.for(kinds)('the command line and the server agree on $title', async (row, { cluster, admin }) => {
  const { kind, deploy, versioned, controlled } = row;
  const { run, ok, events, json } = commands(cluster);
  await deploy(cluster, '1.0.0');
  await deploy(cluster, '2.0.0');
  const page = await openInstall(admin, cluster, kind);

  const status = await json('status', '--wait');
  expect(status).toMatchObject({
    kind,
    name: 'web',
    revision: 2,
    health: 'ready',
    ...(versioned && { version: '2.0.0' }),
  });
  const [{ apps }, { revisions }, why, inspected, preview, paused] = await Promise.all([
    json('list'),
    json('history'),
    json('why'),
    json('inspect'),
    events('delete', '--diff-run'),
    run('pause'),
    ok('logs'),
  ]);
  const { source, version } = status;
  const common = { kind, name: 'web', ...(source && { source }), ...(version && { version }) };
  expect(apps).toMatchObject([{ ...common, revision: 2, health: 'ready' }]);
  await (await followList(admin, { namespace: cluster.namespace })).shows({ rows: [common] });
  const { contents } = await page.shows({ overview: { ...common, revision: 2 }, contents: { causes: [] } });

  expect(why).toMatchObject({ healthy: true, problems: [] });
  const deployed = inspected.objects.map(({ key }) => key).sort();
  expect(deployed).toHaveLength(2);
  expect(contents.resources.flatMap(({ key, depth }) => (depth === 0 ? key : [])).sort()).toEqual(deployed);

  expect(revisions).toMatchObject([1, 2].map((revision) => ({ revision, status: 'succeeded', canRollBack: true })));
  if (versioned) expect(revisions.map(({ source }) => source.version)).toEqual(['1.0.0', '2.0.0']);
  if (kind !== 'helm') expect(revisions[1].by).toBeTruthy();
  const entries = revisions.map(({ revision, canRollBack, ...rest }) => ({
    number: revision,
    isKept: canRollBack,
    ...rest,
  }));
  expect(await page.read('history')).toEqual(entries.reverse());

  const { goes } = await page.read('deletion');
  const planned = preview.findLast(({ changes }) => changes?.length).changes;
  expect(planned.map(({ key }) => key)).toEqual(expect.arrayContaining(deployed));
  expect(goes).toHaveLength(planned.length);

  if (controlled) {
    expect(paused.code, paused.stderr).toBe(0);
    await page.shows({ overview: { state: 'paused' } });
    expect(await ok('kick')).toContain('Reconciled');
    await page.shows({ overview: { state: 'ready' } });
  } else {
    const { status, body } = await page.attempt('pause');
    expect([paused.code, status]).toEqual([1, 422]);
    expect(paused.stderr).toContain('no controller runs');
    expect(JSON.stringify(body)).toContain('no controller runs');
  }

  await ok('rollback', '-y');
  expect(await versionIn(cluster)).toBe('1.0.0');
  // A rollback of a plain Helm release makes it a direct app.
  await (kind === 'helm' ? await openInstall(admin, cluster, 'cli') : page).rollBack(2);
  await until(async () => (await versionIn(cluster)) === '2.0.0');

  await ok('delete', '-y');
  expect([await versionIn(cluster), await cluster.get('Deployment', 'web')]).toEqual([undefined, undefined]);
  expect(await json('list')).toEqual({ apps: [] });
  await page.shows({ overview: null });
});

test.for(kinds.filter(({ kind }) => kind !== 'helm'))(
  'delete --orphan lets go of $title',
  async ({ deploy }, { cluster }) => {
    const { ok, json } = commands(cluster);
    await deploy(cluster, '1.0.0');
    const before = await cluster.get('Deployment', 'web');

    expect(await ok('delete', '--orphan', '-y')).toContain('Let go of');

    const after = await cluster.get('Deployment', 'web');
    expect([after.metadata.uid, after.spec]).toEqual([before.metadata.uid, before.spec]);
    expect(after.metadata.annotations).not.toHaveProperty(['strake.dev/stamp']);
    const isChart = 'meta.helm.sh/release-name' in after.metadata.annotations;
    expect((await json('list')).apps).toMatchObject(isChart ? [{ kind: 'helm', health: 'ready' }] : []);
  },
);

test('a name that several installs have is an error that says how to choose', async ({ cluster }) => {
  const { run, ok, json } = commands(cluster);
  await addDeployer(cluster);
  await deployFromCli(cluster, 'web', [configMap('direct')]);
  await settled(cluster, app('web', [configMap('reconciled')]));

  const { code, stderr } = await run('delete', '-y');
  expect(code).toBe(1);
  expect(stderr).toMatch(/2 installs in \S+ are named web\n.*App \S+, add --kind app\n.*app \S+, add --kind cli/);

  await ok('delete', '-y', '--kind', 'App');
  expect((await json('list')).apps).toMatchObject([{ kind: 'cli' }]);
  expect([await cluster.get('ConfigMap', 'direct'), await cluster.get('ConfigMap', 'reconciled')]).toMatchObject([
    {},
    undefined,
  ]);
});

test('an App that was deployed as an app of its own name is deleted through that app', async ({ cluster }) => {
  await addDeployer(cluster);
  await deployFromCli(cluster, 'web', [app('web', [configMap('reconciled')])]);

  await commands(cluster).ok('delete', '-y');

  await untilGone(cluster, 'ConfigMap', 'reconciled');
  expect(await commands(cluster).json('list')).toEqual({ apps: [] });
});

test('no deletion exits 0 and leaves an install running', async ({ cluster }) => {
  const { run } = commands(cluster);
  await addDeployer(cluster);
  await settled(cluster, app('web', [configMap('reconciled')], { noopDelete: true }));
  const kubeconfig = await cluster.kubeconfigFor('narrow', [
    { apiGroups: [''], resources: ['configmaps'], verbs: ['*'] },
  ]);

  const [kept, filtered, hidden] = await Promise.all([
    run('delete', '-y'),
    run('delete', '-y', '--filter-kind', 'Secret'),
    cluster.strake(['delete', '-a', 'web', '-y'], { kubeconfig }),
  ]);

  expect([kept, filtered, hidden]).toMatchObject([
    { code: 1, stderr: expect.stringContaining('add --orphan') },
    { code: 1, stderr: expect.stringContaining('--filter-kind has no meaning') },
    { code: 1, stderr: expect.stringContaining('is kept by the App') },
  ]);
  expect((await cluster.get('App', 'web')).metadata.deletionTimestamp).toBeUndefined();
});

test('list tells the truth about a later helm upgrade, a damaged record and a broken workload', async ({ cluster }) => {
  await commands(cluster).ok('deploy', '--chart', chartFile(chart('1.0.0')), '-y');
  await installWithHelm(cluster, 'web', chart('2.0.0', [settings, workload]));
  await deployFromCli(cluster, 'damaged', [configMap('one')]);
  await cluster.patch('ConfigMap', 'strake.cli.damaged', { data: { head: '{' } });
  await deployFromCli(cluster, 'crashing', [deployment('crashing', node({ 'fail-pull': 'true' }))], '--wait=false');

  await until(async () => {
    expect((await commands(cluster).json('list')).apps).toMatchObject([
      {
        name: 'crashing',
        status: 'succeeded',
        health: 'unhealthy',
        cause: expect.stringContaining('Deployment crashing'),
      },
      { name: 'damaged', health: 'failed', cause: expect.stringContaining('not a readable app record') },
      { name: 'web', kind: 'cli', version: '2.0.0', revision: 2, changedByHelm: true, health: 'ready' },
    ]);
    return true;
  });
  expect(await commands(cluster).ok('inspect')).toContain('Deployment web');
});
