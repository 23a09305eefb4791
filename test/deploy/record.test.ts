import { randomBytes } from 'node:crypto';
import { expect } from 'vitest';
import { deleteApp, deployApp, findRecord } from '../../src/deploy/index.ts';
import { HeadStore } from '../../src/deploy/record/head-store.ts';
import { newRecord } from '../../src/deploy/record/record.ts';
import { test, until } from '../support/cluster.ts';
import { engineOptions } from '../support/options.ts';
import {
  appIn,
  configMap,
  decoded,
  deployment,
  describeWrite,
  namesOf,
  recordObjects,
  secret,
  uidOf,
} from './support.ts';

const settings = (value, names = ['a', 'b']) => names.map((name) => configMap(name, { value }));
const valuesOf = async (cluster) =>
  Object.fromEntries(
    (await cluster.list('ConfigMap', { labels: { 'strake.dev/app': true } })).map(({ metadata, data }) => [
      metadata.name,
      data.value,
    ]),
  );
const manifestsOf = (resources) =>
  resources.map((resource) => ({
    resource: JSON.parse(JSON.stringify(resource)),
    origin: { at: () => ({ file: 'test' }) },
  }));

test('history keeps ten revisions, and a rollback restores objects and Secrets', async ({ cluster }) => {
  const ref = { kind: 'cli', namespace: cluster.namespace, name: 'shop' } as const;
  const app = appIn(cluster);
  for (let n = 1; n <= 11; n++) {
    await deployApp(
      cluster.client,
      engineOptions({
        app: ref,
        manifests: manifestsOf([secret('login', { password: `p${n}` }), configMap(`only-${n}`)]),
      }),
    );
  }
  expect((await app.history()).map(({ revision }) => revision)).toEqual([2, 3, 4, 5, 6, 7, 8, 9, 10, 11]);
  expect(await cluster.list('Secret', { labels: { 'strake.dev/record': true } })).toHaveLength(10);

  expect((await app.run('rollback', ['-y'])).code).toBe(0);
  expect([await namesOf(cluster, 'ConfigMap'), decoded(await cluster.get('Secret', 'login'), 'password')]).toEqual([
    ['only-10'],
    'p10',
  ]);

  await app.run('rollback', ['-y', '--to', '4']);
  expect(await namesOf(cluster, 'ConfigMap')).toEqual(['only-4']);
  expect((await app.history()).at(-1)).toMatchObject({
    revision: 13,
    status: 'succeeded',
    description: 'rollback to 4',
  });
  expect((await app.run('rollback', ['-y', '1'])).stderr).toContain('has no revision 1');
});

test('a failed deploy fails again when repeated, adds no revision then, and can be rolled back', async ({
  cluster,
}) => {
  const broken = [deployment('web', { node: { 'crash-loop': 'true', log: 'cannot reach the database' } })];
  const app = appIn(cluster);
  await app.deploy([deployment('web')]);

  const first = app.startDeploy(broken);
  await until(() => first.output.stdout.includes('cannot reach the database'));
  first.child.kill('SIGINT');
  await first.done;
  const again = await app.watchDeploy(broken, ['--wait-timeout', '1s']);
  const statuses = (await app.history()).map(({ status }) => status);

  expect(again).toMatchObject({ code: 1, writes: [] });
  expect(again.stderr).toMatch(/Deployment .*web: .*container main[\s\S]*cannot reach the database/);
  expect(statuses).toEqual(['succeeded', 'failed']);
  expect((await app.run('rollback', ['-y'])).code).toBe(0);
});

test('two deploys at once do not interleave', async ({ cluster }) => {
  const names = Array.from({ length: 12 }, (_, i) => `c${i}`);
  const written = [];
  let runs = [];
  const proxy = await cluster.proxy(async ({ method, body, isWrite }) => {
    if (method !== 'PATCH' || !isWrite) return;
    // Whichever gets the lease goes on only once the other is known to be waiting.
    await until(() => runs.some(({ output }) => output.stdout.includes('waiting for another run')));
    written.push(JSON.parse(body).data.value);
  });
  const app = appIn(cluster, 'shop', { kubeconfig: proxy.kubeconfig });

  runs = ['one', 'two'].map((value) => app.startDeploy(settings(value, names), ['--apply-concurrency', '2']));
  const codes = (await Promise.all(runs.map(({ done }) => done))).map(({ code }) => code);

  expect(codes).toEqual([0, 0]);
  expect(written).toEqual([...names.map(() => written[0]), ...names.map(() => written.at(-1))]);
  expect(written[0]).not.toBe(written.at(-1));
});

test('a run that only waits holds no lease, and stops when a newer one has taken over', async ({ cluster }) => {
  const app = appIn(cluster);
  await app.deploy([configMap('old')]);
  const stuck = app.startDeploy([deployment('web', { node: { 'fail-pull': 'true' } })]);
  await until(() => stuck.output.stdout.includes('waiting'));

  await app.deploy([deployment('web'), configMap('old')]);

  expect(await stuck.done).toMatchObject({ code: 1, stderr: expect.stringContaining('a newer run took over') });
  expect(await namesOf(cluster, 'ConfigMap')).toEqual(['old']);
});

test('the lease of a holder on another machine is waited for until it expires', async ({ cluster }) => {
  const app = appIn(cluster);
  await app.deploy(settings('one'));
  const head = JSON.parse((await cluster.get('ConfigMap', 'strake.cli.shop')).data.head);
  const lease = { holder: { host: 'elsewhere', pid: 7 }, renewedAt: Date.now() };
  const store = () =>
    cluster.patch('ConfigMap', 'strake.cli.shop', { data: { head: JSON.stringify({ ...head, lease }) } });
  await store();

  const { output, done } = app.startDeploy(settings('two'));
  await until(() => output.stdout.includes('process 7 on elsewhere'));
  expect(await valuesOf(cluster)).toEqual({ a: 'one', b: 'one' });
  lease.renewedAt -= 13_000;
  await store();

  expect((await done).code).toBe(0);
});

/** Runs a command and kills it as the server carries out its nth write. False if it ended before that. */
async function killAtWrite(cluster, n, start) {
  let writes = 0;
  const proxy = await cluster.proxy(async (request) => {
    if (!request.isWrite || ++writes < n) return;
    request.hold();
    if (writes > n) return;
    await request.fetch();
    // The next run allows a dead one's writes only a moment to land.
    await until(() =>
      proxy
        .writes()
        .slice(0, n - 1)
        .every(({ status, isOver }) => status || isOver),
    );
    run.child.kill('SIGKILL');
  });
  const run = start({ kubeconfig: proxy.kubeconfig });
  return (await run.done).signal === 'SIGKILL';
}

const serially = ['--apply-concurrency', '1'];

test.for([
  { killed: 'a first deploy', before: false, command: 'deploy', next: 'delete' },
  { killed: 'an upgrade', before: true, command: 'deploy', next: 'deploy' },
  { killed: 'a delete', before: true, command: 'delete', next: 'delete' },
])(
  'after kill -9 at any write of $killed, the next $next leaves no orphan',
  async ({ before, command, next }, { cluster }) => {
    const app = appIn(cluster);
    const ref = { kind: 'cli', namespace: cluster.namespace, name: 'shop' } as const;
    const deployOld = () =>
      deployApp(cluster.client, engineOptions({ app: ref, manifests: manifestsOf(settings('old')) }));
    const start = (options) =>
      command === 'deploy'
        ? app.startDeploy(settings('new', ['b', 'c']), serially, options)
        : cluster.start(['delete', '-a', 'shop', '-y', ...serially], options);

    let n = 1;
    for (let killed = true; killed; n++) {
      if (before) await deployOld();
      killed = await killAtWrite(cluster, n, start);
      if (next === 'deploy') {
        await deployOld();
        expect(await valuesOf(cluster), `killed at write ${n}`).toEqual({ a: 'old', b: 'old' });
      }
      await deleteApp(cluster.client, engineOptions({ app: ref }));
      expect([await namesOf(cluster, 'ConfigMap'), await recordObjects(cluster)], `killed at write ${n}`).toEqual([
        [],
        [],
      ]);
    }
    expect(n).toBeGreaterThan(5);
  },
);

test('losing the reply to every write changes nothing', async ({ cluster }) => {
  const seen = new Set();
  const proxy = await cluster.proxy(async (request) => {
    const name = describeWrite(request) + request.body.replace(/"resourceVersion":"\d+"/, '');
    if (request.isWrite && !seen.has(name) && seen.add(name)) await request.loseReply();
  });
  const app = appIn(cluster, 'shop', { kubeconfig: proxy.kubeconfig });

  await app.deploy(settings('one'));
  await app.deploy(settings('two', ['b', 'c']));
  expect([await valuesOf(cluster), (await app.history()).length]).toEqual([{ b: 'two', c: 'two' }, 2]);

  await app.remove();
  expect([await namesOf(cluster, 'ConfigMap'), await recordObjects(cluster)]).toEqual([[], []]);
});

// An API server that has just started refuses everyone for a moment.
test('a revision that is refused after a lost reply stays named, and goes in its turn', async ({ cluster }) => {
  let tries = 0;
  const proxy = await cluster.proxy((request) => {
    if (request.isWrite && request.path.endsWith('/secrets'))
      return ++tries === 1 ? request.loseReply() : request.respond(403);
  });
  const app = appIn(cluster);
  const { stderr } = await app.deploy([configMap('a')], [], { kubeconfig: proxy.kubeconfig });

  await app.deploy([configMap('b')], ['--app-changes-max-to-keep=1']);

  expect(stderr).toContain('no history is kept');
  expect((await cluster.list('Secret')).map(({ metadata }) => metadata.name)).toEqual([
    expect.stringMatching(/\.2\.0$/),
  ]);
});

test('an app restored into a second cluster is bound again, upgraded and deleted there', async ({
  cluster,
  secondCluster,
}) => {
  const web = (env) => deployment('web', { container: { env, livenessProbe: env && { httpGet: { port: 80 } } } });
  const original = [web([{ name: 'OLD', value: 'x' }]), secret('login', { password: 'p' }), configMap('dropped')];
  await appIn(cluster).deploy(original);
  const own = { labels: { 'strake.dev/app': true } };
  const exported = [
    ...(await recordObjects(cluster)),
    ...(await Promise.all(['Deployment', 'Secret', 'ConfigMap'].map((kind) => cluster.list(kind, own)))).flat(),
  ];
  for (const {
    status: _,
    metadata: { name, labels, annotations },
    ...body
  } of exported) {
    await secondCluster.create({ ...body, metadata: { name, labels, annotations } });
  }
  const uid = await uidOf(secondCluster, 'Deployment', 'web');
  const app = appIn(secondCluster);

  await app.deploy(original);
  expect(await secondCluster.list('ReplicaSet')).toHaveLength(1);
  expect((await app.watchDeploy(original)).writes).toEqual([]);

  await app.deploy([web(undefined), secret('login', { password: 'p' })]);
  const upgraded = await secondCluster.get('Deployment', 'web');
  expect([upgraded.metadata.uid, await namesOf(secondCluster, 'ConfigMap')]).toEqual([uid, []]);
  expect(upgraded.spec.template.spec.containers[0]).not.toHaveProperty('env');
  expect(upgraded.spec.template.spec.containers[0]).not.toHaveProperty('livenessProbe');

  await app.remove();
  expect([
    await secondCluster.list('Deployment'),
    await secondCluster.list('Secret'),
    await recordObjects(secondCluster),
  ]).toEqual([[], [], []]);
});

test.for(['--server-side=false', '--server-side'])(
  'a restore by kubectl apply %s costs no field that others filled in, and keeps none that is dropped later',
  async (restore, { cluster }) => {
    const web = (container) => deployment('web', { spec: { replicas: 0 }, container });
    const login = secret('login', { password: 'p' });
    const original = [web({ livenessProbe: { httpGet: { port: 80 } } }), login];
    const app = appIn(cluster);
    await app.deploy(original);
    await cluster.patch('Secret', 'login', { stringData: { generated: 'by an operator' } });
    const items = [await cluster.get('Deployment', 'web'), await cluster.get('Secret', 'login')];
    for (const item of items) {
      await cluster.delete(item, item.metadata.name);
      const { name, labels, annotations } = item.metadata;
      Object.assign(item, { metadata: { name, labels, annotations }, status: undefined });
    }
    await cluster.kubectl(['apply', restore, '-f', '-'], {
      input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
    });

    await app.deploy(original);
    await app.deploy([web({}), login]);

    expect(decoded(await cluster.get('Secret', 'login'), 'generated')).toBe('by an operator');
    expect((await cluster.get('Deployment', 'web')).spec.template.spec.containers[0]).not.toHaveProperty(
      'livenessProbe',
    );
  },
);

test('a record larger than any one object is stored in parts, and leaves none behind', async ({ cluster }) => {
  const app = { kind: 'cli', namespace: cluster.namespace, name: 'big' } as const;
  const { signal } = new AbortController();
  const record = newRecord(app);
  const store = new HeadStore(cluster.client, { stored: undefined });
  for (let round = 0; round < 2; round++) {
    const keys = Array.from({ length: 30_000 }, () => `/ConfigMap/shop/${randomBytes(40).toString('hex')}`);
    record.entries = new Map(keys.map((key) => [key, { key, version: 'v1', plural: 'configmaps', tenure: 'created' }]));
    await store.save(record, signal);
  }

  const read = await findRecord(cluster.client, app);
  expect([...read.entries.keys()].join()).toBe([...record.entries.keys()].join());
  expect([read.parts.length, (await recordObjects(cluster)).length]).toEqual([2, 3]);

  await store.remove(record.head, signal);
  expect(await recordObjects(cluster)).toEqual([]);
});

test('a revision larger than a Secret can be rolled back to', async ({ cluster }) => {
  const large = ['a', 'b', 'c', 'd'].map((name) => configMap(name, { value: randomBytes(300_000).toString('base64') }));
  const app = appIn(cluster);
  await app.deploy(large);
  await app.deploy(settings('small'));

  await app.run('rollback', ['-y']);

  expect((await valuesOf(cluster)).d === large[3].data.value).toBe(true);
});

test('a record of a newer format is refused untouched, and does not hide the other apps', async ({ cluster }) => {
  const app = appIn(cluster);
  await app.deploy(settings('one'));
  await appIn(cluster, 'other').deploy([configMap('c')]);
  const newer = await cluster.patch('ConfigMap', 'strake.cli.shop', { data: { format: '2' } });

  for (const { stderr } of [await app.tryDeploy(settings('two')), await app.run('delete', ['-y'])])
    expect(stderr).toContain('made by a newer Strake');

  expect(await cluster.get('ConfigMap', 'strake.cli.shop')).toEqual(newer);
  expect((await cluster.strake(['list'])).stdout).toMatch(/other .* ready\n.* shop .* unknown: .*format 2/);
});

test('apps of one name and different kinds are apart', async ({ cluster }) => {
  const apps = ['cli', 'app', 'release', 'repository'].map((kind) => ({
    kind,
    namespace: cluster.namespace,
    name: 'foo',
  }));
  for (const app of apps)
    await deployApp(cluster.client, engineOptions({ app, manifests: manifestsOf([configMap(app.kind)]) }));

  await deleteApp(cluster.client, engineOptions({ app: apps[1] }));

  expect(await namesOf(cluster, 'ConfigMap')).toEqual(['cli', 'release', 'repository']);
});
