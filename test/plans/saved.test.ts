import { existsSync, readFileSync, rmSync } from 'node:fs';
import { generateIdentity } from 'age-encryption';
import { expect } from 'vitest';
import { appIn, configMap, decoded, job, namesOf, secret, widgets } from '../deploy/support.ts';
import { chartOf, hook, randomSecret, releaseIn, settings } from '../helm/support.ts';
import { test, until } from '../support/cluster.ts';
import { usePrograms } from '../support/programs.ts';
import { applyPlan, digestIn, newPlanFile, savePlan } from './support.ts';

await usePrograms('helm');

const all = (names, value) => names.map((name) => configMap(name, { key: value }));

test('a plan is applied once, whatever other writers have done to their own fields', async ({ cluster }) => {
  await appIn(cluster).deploy(all(['kept', 'changed', 'pruned'], 'old'));
  const next = [...all(['kept'], 'old'), ...all(['changed', 'added'], 'new')];
  const file = await savePlan(cluster, next);
  for (const name of ['kept', 'changed', 'pruned'])
    await cluster.patch('ConfigMap', name, { data: { theirs: 'x' } }, { fieldManager: 'someone' });

  await cluster.patch('ConfigMap', 'kept', { data: { key: 'hotfix' } }, { fieldManager: 'someone' });

  const first = await applyPlan(cluster, file);
  const again = await applyPlan(cluster, file);

  expect(first.code, first.stderr).toBe(0);
  expect(await namesOf(cluster, 'ConfigMap')).toEqual(['added', 'changed', 'kept']);
  expect((await cluster.get('ConfigMap', 'changed')).data).toEqual({ key: 'new', theirs: 'x' });
  expect((await cluster.get('ConfigMap', 'kept')).data.key).toBe('hotfix');
  expect(first.stderr).toContain('kept has been edited since the plan was made');
  expect((await appIn(cluster).diff(next)).stdout).toMatch(/kept \(edited by someone\)[\s\S]*1 to update/);
  expect(again).toMatchObject({ code: 1, writes: [], stderr: expect.stringContaining('applied already') });
});

test('a stale plan writes nothing, and names each object', async ({ cluster }) => {
  await appIn(cluster).deploy(all(['missing', 'edited', 'deleted', 'remade', 'pruned', 'gone', 'fine'], 'old'));
  const next = all(['edited', 'deleted', 'remade', 'taken', 'fine'], 'new');
  const file = await savePlan(cluster, [...all(['missing'], 'old'), ...next]);
  for (const name of ['edited', 'pruned'])
    await cluster.patch('ConfigMap', name, { data: { key: 'theirs' } }, { fieldManager: 'someone' });
  for (const name of ['missing', 'deleted', 'remade', 'gone']) await cluster.delete('ConfigMap', name);
  for (const name of ['remade', 'taken']) await cluster.create(configMap(name));

  const { code, writes, stderr } = await applyPlan(cluster, file);

  expect({ code, writes }).toEqual({ code: 1, writes: [] });
  const named = [...stderr.matchAll(/^ {2}ConfigMap \S+\/(\w+): (.*)/gm)].map(([, name, why]) => [name, why]);
  expect(Object.fromEntries(named)).toEqual({
    missing: 'it is missing now, and the plan has no step for it',
    edited: 'it has been edited',
    pruned: 'it has been edited',
    deleted: 'it has been deleted',
    gone: "it is gone, or is no longer the app's",
    remade: "it exists now, and is not the app's",
    taken: "it exists now, and is not the app's",
  });
});

test('a plan is refused after another deploy, for another app, and beside other inputs', async ({ cluster }) => {
  const file = await savePlan(cluster, all(['a'], 'planned'));
  const refusals = [
    [await applyPlan(cluster, file, ['-a', 'other']), 'is the plan of app'],
    [await applyPlan(cluster, file, ['-f', file]), '--file cannot be used with --plan'],
    [await applyPlan(cluster, file, ['--expect', 'f'.repeat(32)]), 'its digest is'],
    [
      await appIn(cluster)
        .deploy(all(['b'], 'x'))
        .then(() => applyPlan(cluster, file)),
      'saw no record',
    ],
  ];

  for (const [result, why] of refusals)
    expect(result).toMatchObject({ code: 1, writes: [], stderr: expect.stringContaining(why) });
});

test('a plan with a secret is written only with a key', async ({ cluster }) => {
  const file = newPlanFile();

  const { code, stdout, stderr } = await appIn(cluster).diff(
    [secret('s', { pin: '7' })],
    ['--save', file, '--markdown'],
  );

  expect([code, existsSync(file)]).toEqual([1, false]);
  expect(stderr).toContain('STRAKE_PLAN_KEY');
  expect(stdout).toMatch(/^### The plan failed[\s\S]*STRAKE_PLAN_KEY/);
});

test("a chart's plan needs neither the chart nor Helm, and brings its CRDs, hooks and record", async ({ cluster }) => {
  const release = releaseIn(cluster);
  const kinds = widgets(cluster);
  const migrate = job('migrate', hook('pre-install,pre-upgrade'));
  const chart = chartOf([randomSecret, migrate, kinds.widget('one')], { 'crds/widgets.yaml': kinds.crd() });
  const [file, env] = [newPlanFile(), { STRAKE_PLAN_KEY: await generateIdentity() }];
  const digest = digestIn(await release.run('diff', ['--chart', chart, '--save', file], { env }));
  const replanned = await release.watch('deploy', ['--chart', chart, '--expect', digest]);
  rmSync(chart, { recursive: true });

  const applied = await applyPlan(cluster, file, ['--expect', digest], { env: { ...env, PATH: '' } });

  expect(replanned).toMatchObject({ code: 1, writes: [], stderr: expect.stringContaining('random values') });
  expect(applied.code, applied.stderr).toBe(0);
  const password = decoded(await cluster.get('Secret', 'random'), 'password');
  expect(await release.helm('get', 'manifest', 'shop')).toContain(password);
  expect(readFileSync(file, 'utf8') + applied.stdout).not.toContain(password);
  expect([await namesOf(cluster, 'Job'), await namesOf(cluster, kinds.kind)]).toEqual([['migrate'], ['one']]);
  expect(await release.statuses()).toEqual(['1 deployed']);
});

test("a chart's plan is stale after a run of Helm's", async ({ cluster }) => {
  const release = releaseIn(cluster);
  const chart = chartOf([settings('settings', { color: '.Values.color' })]);
  const file = newPlanFile();
  await release.helm('install', 'shop', chart, '--set', 'color=red');
  digestIn(await release.run('diff', ['--chart', chart, '--set', 'color=blue', '--save', file]));
  await release.helm('upgrade', 'shop', chart, '--set', 'color=red,other=1');

  const result = await applyPlan(cluster, file);

  expect(result).toMatchObject({ code: 1, writes: [], stderr: expect.stringContaining("Helm's record has moved") });
});

test.for([
  { format: 'manifests', heldBy: '--plan' },
  { format: 'chart', heldBy: '--plan' },
  { format: 'chart', heldBy: '--expect' },
])('after kill -9, the same command finishes $format under $heldBy', async ({ format, heldBy }, { cluster }) => {
  const release = releaseIn(cluster);
  const later = { annotations: { 'kapp.k14s.io/change-rule': 'upsert after upserting first' } };
  const first = { annotations: { 'kapp.k14s.io/change-group': 'first' } };
  const version = (key) => [
    configMap('a', { key }, first),
    configMap(key, { key }, first),
    configMap('z', { key }, later),
  ];
  const inputOf = (resources) =>
    format === 'chart'
      ? ['--chart', chartOf([...resources, job('once', hook('pre-upgrade'))])]
      : ['-f', `${chartOf(resources)}/templates`];
  await release.run('deploy', [...inputOf(version('old')), '-y']);
  const [file, input] = [newPlanFile(), inputOf(version('new'))];
  const digest = digestIn(await release.run('diff', [...input, '--save', file]));
  const command = ['deploy', '-a', 'shop', ...(heldBy === '--plan' ? [heldBy, file] : [...input, heldBy, digest])];
  let reached = false;
  const proxy = await cluster.proxy((request) => {
    if (!request.isWrite || !request.path.endsWith('/z')) return;
    reached = true;
    request.hold();
  });
  const { child, done } = cluster.start(command, { kubeconfig: proxy.kubeconfig });
  await until(() => reached);
  child.kill('SIGKILL');
  await done;
  const hookUid = (await cluster.get('Job', 'once'))?.metadata.uid;

  const { code, stderr } = await cluster.strake(command);

  expect(code, stderr).toBe(0);
  expect(await namesOf(cluster, 'ConfigMap')).toEqual(['a', 'new', 'z']);
  expect((await cluster.get('ConfigMap', 'z')).data).toEqual({ key: 'new' });
  expect((await cluster.get('Job', 'once'))?.metadata.uid).toBe(hookUid);
  expect(await release.history()).toMatchObject([{ status: 'succeeded' }, { status: 'succeeded' }]);
});
