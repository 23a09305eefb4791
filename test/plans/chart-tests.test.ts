import { expect } from 'vitest';
import { appIn, configMap, job, namesOf, object, secret } from '../deploy/support.ts';
import { chartOf, hook, releaseIn } from '../helm/support.ts';
import { test } from '../support/cluster.ts';
import { usePrograms } from '../support/programs.ts';

await usePrograms('helm');

function pod(name, { node = {}, ...manner } = {}) {
  const simulated = Object.entries(node).map(([key, value]) => [`sandbox.strake.dev/${key}`, value]);
  return object('v1', 'Pod', name, {
    annotations: { ...hook('test', manner).annotations, ...Object.fromEntries(simulated) },
    spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: 'example/check:1' }] },
  });
}

const verdicts = ({ stdout }) => stdout.match(/^(passed|failed) \w+ \w+/gm);
const phasesIn = async (release) => {
  const { hooks } = JSON.parse(await release.helm('status', 'shop', '-o', 'json'));
  return Object.fromEntries(hooks.map(({ name, last_run }) => [name, last_run.phase]));
};

test("tests run by weight and name, follow their delete policies, and are noted in Helm's record", async ({
  cluster,
}) => {
  const release = releaseIn(cluster);
  const tests = [pod('b'), pod('a', { policy: 'hook-succeeded' }), job('z', hook('test', { weight: -1 })), pod('c')];
  const chart = chartOf([configMap('settings'), ...tests]);
  await release.deploy(chart);

  const result = await release.run('test', ['--filter', '!name=c']);

  expect([result.code, verdicts(result)], result.stderr).toEqual([0, ['passed Job z', 'passed Pod a', 'passed Pod b']]);
  expect((await namesOf(cluster, 'Pod')).filter((name) => name.length === 1)).toEqual(['b']);
  expect(await phasesIn(release)).toEqual({ a: 'Succeeded', b: 'Succeeded', c: '', z: 'Succeeded' });
  expect((await release.watch('deploy', ['--chart', chart])).writes).toEqual([]);
  expect((await release.run('test', ['--filter', 'name=typo'])).code).toBe(1);
});

test("a release of Helm's own is tested after helm test, and stays Helm's", async ({ cluster }) => {
  const release = releaseIn(cluster);
  await release.helm(
    'install',
    'shop',
    chartOf([configMap('settings'), pod('check', { node: { log: 'all is well' } })]),
  );
  await release.helm('test', 'shop');

  const result = await release.run('test', ['--logs']);

  expect([result.code, verdicts(result)], result.stderr).toEqual([0, ['passed Pod check']]);
  expect(result.stdout).toContain('check/main | all is well');
  expect(await cluster.list('ConfigMap', { labels: { 'strake.dev/record': true } })).toEqual([]);
});

test('a failed test fails the deploy, shows its log without secrets, and can roll it back', async ({ cluster }) => {
  const release = releaseIn(cluster);
  await release.deploy(chartOf([configMap('settings', { color: 'red' })]), ['--test']);
  const failing = pod('a', {
    policy: 'hook-failed',
    node: { fail: 'true', log: 'login with hunter2-hunter2 refused' },
  });
  const next = chartOf([
    configMap('settings', { color: 'blue' }),
    secret('login', { password: 'hunter2-hunter2' }),
    failing,
    pod('b'),
  ]);

  const result = await release.tryDeploy(next, ['--test', '--rollback-on-failure']);

  expect([result.code, verdicts(result)], result.stderr).toEqual([1, ['failed Pod a']]);
  expect(result.stdout).toContain('a/main | login with (masked) refused');
  expect(result.stdout + result.stderr).not.toContain('hunter2');
  expect((await cluster.get('ConfigMap', 'settings')).data).toEqual({ color: 'red' });
});

test('manifests have no tests, and --test says so before any write', async ({ cluster }) => {
  const result = await appIn(cluster).watchDeploy([configMap('settings')], ['--test']);

  expect(result).toMatchObject({ code: 1, writes: [], stderr: expect.stringContaining('there is no chart') });
});
