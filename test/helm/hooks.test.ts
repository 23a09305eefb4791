import { expect } from 'vitest';
import { claim, configMap, decoded, deployment, job, namesOf, object, uidOf } from '../deploy/support.ts';
import { test, until } from '../support/cluster.ts';
import { usePrograms } from '../support/programs.ts';
import { chartOf, hook, randomSecret, releaseIn } from './support.ts';

await usePrograms('helm');

const marker = (name, ...args) => configMap(name, undefined, hook(...args));
const endless = { node: { 'run-time': 'never' } };

/** Ends the first pod of a Job that would run for ever, or that follows `earlier`. */
async function finish(cluster, name, earlier = undefined) {
  const { uid } = (
    await until(async () =>
      (await cluster.list('Job')).find(({ metadata }) => metadata.name === name && metadata.uid !== earlier),
    )
  ).metadata;
  const [pod] = await until(async () => {
    const pods = await cluster.list('Pod', { labels: { 'controller-uid': uid } });
    return pods.length > 0 && pods;
  });
  await cluster.patch('Pod', pod.metadata.name, { metadata: { annotations: { 'sandbox.strake.dev/run-time': '0s' } } });
}

test('each event runs its own hooks, by weight and name, and an idle pass or a repair runs none', async ({
  cluster,
}) => {
  const shop = releaseIn(cluster);
  const events = ['install', 'upgrade', 'rollback', 'delete'].flatMap((verb) => [`pre-${verb}`, `post-${verb}`]);
  const chart = chartOf([
    configMap('main', { size: '{{ .Values.size }}' }),
    ...[...events, 'test', 'crd-install'].map((event) => marker(event, event)),
    marker('z-first', 'pre-install', { weight: -10, policy: 'hook-succeeded' }),
    marker('a-last', 'pre-install', { weight: 9, policy: 'hook-succeeded' }),
    marker('b-middle', 'pre-install,pre-upgrade'),
  ]);
  const run = async (...args) => {
    const { code, stderr, ofObjects } = await shop.watch(...args);
    expect(code, stderr).toBe(0);
    return ofObjects
      .map((write) => write.replace('PATCH configmaps/', '').replace('DELETE configmaps/', '-'))
      .join(' ');
  };

  expect(await run('deploy', ['--chart', chart])).toBe(
    'z-first b-middle pre-install a-last -a-last -z-first main post-install',
  );
  expect(await run('deploy', ['--chart', chart])).toBe('');
  await cluster.delete('ConfigMap', 'main');
  expect(await run('deploy', ['--chart', chart])).toBe('main');
  expect(await run('deploy', ['--chart', chart, '--set', 'size=2'])).toBe(
    '-b-middle b-middle pre-upgrade main post-upgrade',
  );
  expect(await run('rollback', [], { env: { PATH: '' } })).toBe('pre-rollback main post-rollback');
  expect(await run('delete', [], { env: { PATH: '' } })).toBe('pre-delete -main post-delete');
  expect(await namesOf(cluster, 'ConfigMap')).toEqual(['b-middle', ...events].sort());

  // What an earlier life left is still this release's to replace.
  expect(await run('deploy', ['--chart', chart])).toContain('-pre-install pre-install');
  expect(await run('delete', ['--no-hooks'])).toBe('-main');
});

test("a hook never replaces what is not this release's, under any policy", async ({ cluster }) => {
  const shop = releaseIn(cluster);
  await cluster.create(marker('theirs', 'post-install'));

  const refused = await shop.watch('deploy', [
    '--existing',
    'adopt',
    '--chart',
    chartOf([configMap('main'), marker('theirs', 'post-install')]),
  ]);

  expect(refused).toMatchObject({
    code: 1,
    writes: [],
    stderr: expect.stringContaining('theirs exists: this app did not make it'),
  });
});

test('a hook that fails stops the release, says why, and is tidied up by its policy', async ({ cluster }) => {
  const shop = releaseIn(cluster);
  const chart = (policy) =>
    chartOf([
      configMap('main'),
      marker('helper', 'pre-install', { weight: -1, policy: 'hook-succeeded' }),
      job('migrate', hook('pre-install', { policy, node: { fail: 'true', log: 'no such table' } })),
    ]);

  const failed = await shop.tryDeploy(chart('hook-succeeded'));

  expect(failed.stderr).toMatch(/pre-install hook: Job \S+migrate has failed[\s\S]*no such table/);
  expect([await shop.statuses(), await namesOf(cluster, 'ConfigMap')]).toEqual([['1 failed'], []]);
  expect((await shop.run('why')).stdout).toContain('no such table');
  expect((await shop.tryDeploy(chart('hook-failed'))).code).toBe(1);
  expect(await namesOf(cluster, 'Job')).toEqual([]);
});

test('a hook whose deletion is refused with 409 is not taken for gone', async ({ cluster }) => {
  const shop = releaseIn(cluster);
  const chart = chartOf([configMap('main'), marker('helper', 'pre-install', { policy: 'hook-succeeded' })]);
  const { kubeconfig } = await cluster.proxy((request) => request.method === 'DELETE' && request.respond(409));

  const { stderr } = await shop.run('deploy', ['--chart', chart, '-y'], { kubeconfig });
  await shop.run('delete', ['-y']);

  expect(stderr).toMatch(/cannot delete ConfigMap \S+helper/);
  expect(await namesOf(cluster, 'ConfigMap')).toEqual([]);
});

test('post-hooks wait for health only under --wait, which then says so', async ({ cluster }) => {
  const chart = chartOf([
    deployment('{{ .Release.Name }}', { app: 'web', node: { 'ready-delay': 'never' } }),
    marker('{{ .Release.Name }}', 'post-install'),
  ]);

  const [plain, held] = await Promise.all([
    releaseIn(cluster, 'plain').tryDeploy(chart, ['--wait=false']),
    releaseIn(cluster, 'held').tryDeploy(chart, ['--wait', '--wait-timeout', '1s']),
  ]);

  expect([plain.code, held.code, await namesOf(cluster, 'ConfigMap')]).toEqual([0, 1, ['plain']]);
  for (const text of [held.stdout, held.stderr])
    expect(text).toContain('the post-install hook ConfigMap held is held back');
});

test('a Pod hook must finish, and what it did to an unchanged object is undone', async ({ cluster }) => {
  const shop = releaseIn(cluster);
  const pod = object(
    'v1',
    'Pod',
    'pause',
    hook('pre-upgrade', { spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: 'pause:1' }] } }),
  );
  pod.metadata.annotations['sandbox.strake.dev/run-time'] = 'never';
  const chart = chartOf([configMap('edited'), configMap('deleted'), pod]);
  await shop.deploy(chart);

  const upgrade = shop.start(chart, ['--force-upgrade']);
  await until(() => /still running/.test(upgrade.output.stdout + upgrade.output.stderr));
  await cluster.patch('ConfigMap', 'edited', { data: { key: 'other' } });
  await cluster.delete('ConfigMap', 'deleted');
  await cluster.patch('Pod', 'pause', { metadata: { annotations: { 'sandbox.strake.dev/run-time': '0s' } } });

  expect((await upgrade.done).code).toBe(0);
  for (const name of ['edited', 'deleted'])
    expect((await cluster.get('ConfigMap', name)).data).toEqual({ key: 'value' });
});

test('a run that is killed in a hook is resumed: same revision, same password, finished phases not again', async ({
  cluster,
}) => {
  const shop = releaseIn(cluster);
  const chart = chartOf([randomSecret, marker('before', 'pre-install'), job('after', hook('post-install', endless))]);
  const killed = shop.start(chart);
  const first = await until(() => uidOf(cluster, 'Job', 'after'));
  killed.child.kill('SIGKILL');
  await killed.done;
  const traces = async () => [
    decoded(await cluster.get('Secret', 'random'), 'password'),
    await uidOf(cluster, 'ConfigMap', 'before'),
  ];
  const before = await traces();
  expect(await shop.statuses()).toEqual(['1 pending-install']);

  await Promise.all([shop.deploy(chart), finish(cluster, 'after', first)]);

  expect([await shop.statuses(), await traces()]).toEqual([['1 deployed'], before]);
});

test('an interrupted run leaves a failed revision, and a deletion takes its passing hook along', async ({
  cluster,
}) => {
  const shop = releaseIn(cluster);
  const run = shop.start(chartOf([job('slow', hook('pre-install', { policy: 'hook-succeeded', ...endless }))]));
  await until(() => uidOf(cluster, 'Job', 'slow'));

  run.child.kill('SIGINT');
  await run.done;

  expect(await shop.statuses()).toEqual(['1 failed']);
  await shop.remove();
  expect([await shop.statuses(), await namesOf(cluster, 'Job')]).toEqual([[], []]);
});

test('a hook that a killed deletion left is known to the record, and goes with the next', async ({ cluster }) => {
  const shop = releaseIn(cluster);
  await shop.deploy(chartOf([job('farewell', hook('pre-delete', { policy: 'hook-succeeded', ...endless }))]));
  const run = cluster.start(['delete', '-a', 'shop', '-y']);
  await until(() => uidOf(cluster, 'Job', 'farewell'));

  run.child.kill('SIGKILL');
  await run.done;

  expect((await shop.run('delete', ['-y', '--no-hooks'])).code).toBe(0);
  expect([await shop.statuses(), await namesOf(cluster, 'Job')]).toEqual([[], []]);
});

test('a Helm that is at work is waited for', async ({ cluster }) => {
  const shop = releaseIn(cluster);
  const helm = shop.helm('install', 'shop', chartOf([job('slow', hook('pre-install', endless))]));
  await until(() => uidOf(cluster, 'Job', 'slow'));
  // Its last write is as good as new, however long the deploy takes to start.
  const labels = { modifiedAt: String(Math.round(Date.now() / 1000) + 600) };
  await cluster.patch('Secret', 'sh.helm.release.v1.shop.v1', { metadata: { labels } });

  const run = shop.start(chartOf([configMap('main')]));
  await until(() => run.output.stdout.includes('Helm is at work (pending-install)'));
  expect(await shop.statuses()).toEqual(['1 pending-install']);
  await Promise.all([finish(cluster, 'slow'), helm, run.done]);

  expect(await shop.statuses()).toEqual(['1 superseded', '2 deployed']);
});

test('an upgrade that is killed at any write ends deployed on the next run', async ({ cluster }) => {
  const shop = releaseIn(cluster);
  const chart = chartOf([
    configMap('main', { round: '{{ .Values.round }}' }),
    marker('both', 'pre-upgrade,post-upgrade', { policy: 'hook-succeeded' }),
  ]);
  await shop.deploy(chart);
  const count = (await shop.watch('deploy', ['--chart', chart, '--set', 'round=0'])).writes.length;

  // Each run is killed a write later than the one before, until one gets through.
  let outcome: { code: number | null; stderr: string } | undefined;
  let kills = 0;
  for (; outcome?.code !== 0 && kills <= count + 2; kills++) {
    const proxy = await cluster.proxy(async (request) => {
      if (!request.isWrite || proxy.writes().length <= kills) return;
      await request.fetch();
      run.child.kill('SIGKILL');
      request.hold();
    });
    const run = shop.start(chart, ['--set', 'round=1'], { kubeconfig: proxy.kubeconfig });
    outcome = await run.done;
    expect(outcome.code ?? 0, outcome.stderr).toBe(0);
  }

  const statuses = (await shop.statuses()).map((line) => line.split(' ')[1]);
  expect(kills).toBeGreaterThan(4);
  expect(statuses).toEqual(['superseded', 'superseded', 'deployed']);
  expect([(await cluster.get('ConfigMap', 'main')).data, await namesOf(cluster, 'ConfigMap')]).toEqual([
    { round: '1' },
    ['main'],
  ]);
});

test('an install and an upgrade get through though the first reply to every write is lost', async ({ cluster }) => {
  const shop = releaseIn(cluster);
  const chart = chartOf([configMap('main'), marker('both', 'pre-install,pre-upgrade')]);
  const seen = new Set();
  const { kubeconfig } = await cluster.proxy((request) => {
    const write = `${request.method} ${request.path} ${request.body}`;
    if (request.isWrite && !/strake\.cli/.test(write) && !seen.has(write)) request.loseReply();
    seen.add(write);
  });

  await shop.deploy(chart, [], { kubeconfig });
  await shop.deploy(chart, ['--force-upgrade'], { kubeconfig });

  expect(await shop.statuses()).toEqual(['1 superseded', '2 deployed']);
});

test('two deploys at once make one revision after the other', async ({ cluster }) => {
  const shop = releaseIn(cluster);
  const chart = chartOf([configMap('main', { by: '{{ .Values.by }}' })]);

  await Promise.all(['one', 'two'].map((by) => shop.deploy(chart, ['--set', `by=${by}`])));

  expect(await shop.statuses()).toEqual(['1 superseded', '2 deployed']);
  expect((await cluster.get('ConfigMap', 'main')).data).toEqual(
    JSON.parse(await shop.helm('get', 'values', 'shop', '-o', 'json')),
  );
});

test('a hook for deletion is passed over where its namespace is going', async ({ cluster }) => {
  const shop = releaseIn(cluster);
  const other = `${cluster.namespace}-other`;
  await cluster.create(object('v1', 'Namespace', other));
  await shop.deploy(chartOf([marker('farewell', 'pre-delete', { namespace: other })]));
  await cluster.delete('Namespace', other);

  expect((await shop.remove()).stderr).toContain('is not run: its namespace is going');
  expect(await shop.statuses()).toEqual([]);
});

test('an object that becomes a hook keeps its data, and one that stops being a hook is taken back', async ({
  cluster,
}) => {
  const release = releaseIn(cluster);
  const objects = (asHook) =>
    chartOf([claim('data', asHook('pre-install,pre-upgrade')), configMap('page', { a: 'b' }, asHook('pre-install'))]);
  const plain = await objects(() => ({}));
  await release.deploy(plain);
  const uids = async () => [
    await uidOf(cluster, 'PersistentVolumeClaim', 'data'),
    await uidOf(cluster, 'ConfigMap', 'page'),
  ];
  const before = await uids();

  await release.deploy(await objects(hook));
  expect(await uids()).toEqual(before);
  await release.deploy(plain);
  expect(await uids()).toEqual(before);

  await release.remove();
  expect(await uids()).toEqual([undefined, undefined]);
});
