// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the stack file's own references
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { generateX25519Identity } from 'age-encryption';
import { beforeAll, expect } from 'vitest';
import { findRecord } from '../../src/deploy/index.ts';
import { claim, configMap, deployment, namesOf, object, secret, service, widgets } from '../deploy/support.ts';
import { test, until } from '../support/cluster.ts';
import { folderOf } from '../support/files.ts';
import { runProgram, usePrograms } from '../support/programs.ts';
import { eventsOf, objectsChart, stackIn, startChartRepository, statesOf } from './support.ts';

beforeAll(() => usePrograms('helm'));

/** A stack of one target, `one`, behind a proxy. Its apps are in the test's namespace unless they name another. */
async function setUp(cluster, variables = {}) {
  const proxy = await cluster.proxy();
  const stack = stackIn(cluster.namespace, { one: proxy.kubeconfig }, variables);
  const write = ({ apps, ...spec }, files = {}) =>
    stack.write({ ...spec, apps: apps.map((app) => ({ namespace: cluster.namespace, ...app })) }, files);
  const headOf = async (name, namespace = cluster.namespace) =>
    (await findRecord(cluster.client, { kind: 'cli', namespace, name }))?.head;
  return { ...stack, write, proxy, writes: proxy.writes, headOf };
}

const settings = (name: string, value = 'v1') => ({ name, objects: [configMap(name, { value })] });

test('bad input is refused with its line, before any write to any app', async ({ cluster }) => {
  const stack = await setUp(cluster);
  const { crd, widget } = widgets(cluster);
  const nowhere = { name: 'two', context: 'tow' };
  const cases = [
    [
      { apps: [settings('a'), { name: 'b', objects: [configMap('a')] }] },
      /b on one: it claims what a claims too\n.*ConfigMap/,
    ],
    [
      { apps: [settings('a'), { name: 'b', objects: [service('b', { ports: [{ port: 99_999 }] })] }] },
      /b on one: .*99999/s,
    ],
    [
      {
        apps: [
          { name: 'a', objects: [crd()] },
          { name: 'b', objects: [widget('w')] },
        ],
      },
      /add a, which brings it, to the needs of b/,
    ],
    [{ apps: [settings('a'), { name: 'b', chart: './absent' }] }, /strake\.yaml:\d+: b on one: .*absent/],
    [
      { apps: [settings('a')], targets: [{ name: 'one', context: 'one' }, nowhere] },
      /strake\.yaml:\d+: .*context.*tow/,
    ],
    [{ apps: [settings('a')], targets: [] }, /the current context is not used by accident/],
    [
      { apps: [settings('a')], targets: ['one', 'two'].map((name) => ({ name, context: 'one' })) },
      /claims what a on one claims too, in one cluster/,
    ],
  ];
  for (const [spec, message] of cases) {
    stack.write(spec);
    expect((await stack.ends(1, 'deploy', '-y')).stderr).toMatch(message);
  }
  stack.write({ apps: [settings('a'), { ...settings('b'), needs: ['a'] }] });
  expect((await stack.ends(1, 'deploy', '-y', '-a', 'b')).stderr).toMatch(/b needs a, which is not deployed/);
  expect((await stack.ends(1, 'deploy')).stderr).toMatch(/nobody to ask/);

  expect(stack.writes()).toEqual([]);
});

test('a target that cannot be reached fails the plan of all, in Markdown too', async ({ cluster }) => {
  const [up, down] = [await cluster.proxy(), await cluster.proxy((request) => request.respond(401))];
  const stack = stackIn(cluster.namespace, { up: up.kubeconfig, down: down.kubeconfig });
  stack.write({ apps: [{ ...settings('a'), namespace: `${cluster.namespace}-\${target.name}` }] });

  expect((await stack.ends(1, 'deploy', '-y')).stderr).toMatch(/strake\.yaml:\d+: the target down: /);
  expect((await stack.ends(1, 'diff', '--markdown')).stdout).toMatch(/plan failed.*`down`.*`up`.*2 to create/s);
  expect(up.writes()).toEqual([]);
});

test('the CRDs and namespaces of earlier apps count as there, for a diff, a chart and a saved plan', async ({
  cluster,
}) => {
  const stack = await setUp(cluster);
  const { crd, widget, apiVersion } = widgets(cluster);
  const [brought, home] = [`${cluster.namespace}-brought`, `${cluster.namespace}-home`];
  const ifServed = `{{ if .Capabilities.APIVersions.Has "${apiVersion}" }}${JSON.stringify(widget('seen'))}{{ end }}`;
  const apps = [
    {
      name: 'user',
      namespace: home,
      needs: ['base'],
      objects: [widget('w'), configMap('far', {}, { namespace: brought })],
    },
    { name: 'chart', namespace: home, needs: ['base'], chart: './chart' },
    { name: 'guest', namespace: brought, objects: [configMap('guest')] },
    { name: 'base', objects: [crd(), object('v1', 'Namespace', brought, { labels: { team: 'red' } })] },
  ];
  stack.write({ apps }, objectsChart('chart', ifServed));

  const { stdout } = await stack.ends(3, 'diff', '--save', 'plan');
  expect(stdout.match(/create Namespace \S+/g).sort()).toEqual(
    [brought, home].map((name) => `create Namespace ${name}`),
  );
  expect(stack.writes()).toEqual([]);
  await stack.ends(0, 'deploy', '--plan', 'plan');

  expect(
    (await cluster.list({ apiVersion, kind: 'Widget' }, { namespace: home })).map(({ metadata }) => metadata.name),
  ).toEqual(['seen', 'w']);
  expect((await cluster.get('Namespace', brought)).metadata.labels.team).toBe('red');
  expect((await stack.ends(1, 'deploy', '--plan', 'plan')).stderr).toMatch(/applied already/);
  await stack.ends(0, 'diff');
});

test('outputs flow once they are known, a saved plan stops before them, and a secret one stays secret', async ({
  cluster,
}) => {
  const stack = await setUp(cluster);
  const field = (kind, fieldPath) => ({ apiVersion: 'v1', kind, name: 'db', fieldPath });
  const outputs = {
    host: field('Service', 'status.loadBalancer.ingress[0].ip'),
    password: field('Secret', 'data.password'),
  };
  const lookup = '{{ $s := lookup "v1" "Service" .Release.Namespace "db" }}';
  const write = (password, labels) =>
    stack.write(
      {
        apps: [
          {
            name: 'db',
            outputs,
            objects: [service('db', { type: 'LoadBalancer' }, { labels }), secret('db', { password })],
          },
          { name: 'shop', files: ['shop.yml'], values: [{ host: '${apps.db.host}' }, 'values.yml'] },
          { name: 'probe', needs: ['db'], chart: './chart' },
        ],
      },
      {
        ...objectsChart(
          'chart',
          `${lookup}{apiVersion: v1, kind: ConfigMap, metadata: {name: probe}, data: {ip: "{{ $s.spec.clusterIP }}"}}`,
        ),
        'values.yml': 'dsn: "shop:${apps.db.password}@${OTHER}"\n',
        'shop.yml':
          '#@ load("@ytt:data", "data")\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: shop}\ndata: #@ data.values\n',
      },
    );
  write('first-s3cret');

  expect((await stack.ends(1, 'diff', '--save', 'plan')).stderr).toMatch(/STRAKE_PLAN_KEY/);
  expect(existsSync(join(stack.cwd, 'plan'))).toBe(false);
  const env = { STRAKE_PLAN_KEY: await generateX25519Identity() };
  const diff = await stack.start(['diff', '--save', 'plan'], { env }).done;
  expect(diff.stdout).toMatch(
    /shop +not known yet.*db\.host, db\.password\n.*probe +not known yet.*Service \S+\/db, which its chart looks up/,
  );
  const applied = await stack.start(['deploy', '--plan', 'plan'], { env }).done;
  expect(applied).toMatchObject({ code: 3, stdout: expect.stringMatching(/Stopped before shop on one, probe on one/) });
  expect(await namesOf(cluster, 'ConfigMap')).toEqual([]);

  await stack.ends(0, 'deploy', '-y');
  const { spec, status } = await cluster.get('Service', 'db');
  const host = status.loadBalancer.ingress[0].ip;
  expect((await cluster.get('ConfigMap', 'shop')).data).toEqual({ host, dsn: 'shop:first-s3cret@${OTHER}' });
  expect((await cluster.get('ConfigMap', 'probe')).data).toEqual({ ip: spec.clusterIP });

  write('first-s3cret', { version: 'two' });
  expect((await stack.ends(3, 'diff')).stdout).not.toMatch(/not known yet/);
  write('second-s3cret');
  const unanswered = await stack.start(['deploy', '--debug'], { input: 'y\n' }).done;
  expect(unanswered.stdout).toMatch(/shop on one, as it is planned now\n.*\n.*\n.*dsn: \(masked\)/);
  expect(unanswered.code).toBe(3);
  expect((await cluster.get('ConfigMap', 'shop')).data.dsn).toMatch(/first/);
  const last = await stack.ends(0, 'deploy', '-y', '-c');
  expect((await cluster.get('ConfigMap', 'shop')).data.dsn).toBe('shop:second-s3cret@${OTHER}');
  const ordinary = await cluster.strake(['rollback', '-a', 'shop', '--diff-run']);
  expect(JSON.stringify([diff, applied, unanswered, last, ordinary])).not.toMatch(/s3cret/);
});

test("a pod is planned once the account that it runs as is there, if that is an earlier app's", async ({ cluster }) => {
  const stack = await setUp(cluster);
  const pod = object('v1', 'Pod', 'job', {
    spec: { serviceAccountName: 'runner', containers: [{ name: 'main', image: 'job' }] },
  });
  const access = { name: 'access', objects: [object('v1', 'ServiceAccount', 'runner')] };
  stack.write({ apps: [access, { name: 'job', needs: ['access'], objects: [pod] }] });

  expect((await stack.ends(0, 'deploy', '-y')).stdout).toMatch(/job +not known yet.*ServiceAccount \S+\/runner/);

  expect(await namesOf(cluster, 'Pod')).toEqual(['job']);
});

test('an app that leaves the file is deleted last, never by a partial run, and not with its data', async ({
  cluster,
}) => {
  const stack = await setUp(cluster);
  const [keep, front] = [settings('keep'), { ...settings('front'), needs: ['store'] }];
  stack.write({ apps: [keep, front, { name: 'store', objects: [claim('data')] }] });
  await stack.ends(0, 'deploy', '-y');
  await cluster.strake(['deploy', '-a', 'outsider', '-f', '-', '-y'], { input: JSON.stringify(configMap('outsider')) });
  expect((await stack.ends(1, 'delete', '-y', '-a', 'store')).stderr).toMatch(/front needs store/);

  stack.write({ apps: [settings('keep', 'v2')] });
  await stack.ends(0, 'deploy', '-y', '-a', 'keep');
  stack.write({ apps: [settings('keep', 'v3')] });
  expect((await stack.ends(1, 'deploy', '-y')).stderr).toMatch(
    /store on one: .*would lose data[\s\S]*--dangerous-allow-data-loss/,
  );
  expect((await cluster.get('ConfigMap', 'keep')).data.value).toBe('v2');
  expect((await stack.ends(0, 'status')).stdout).toMatch(/store +ready r1 \(removed\)/);

  const pruned = await stack.ends(0, 'deploy', '-y', '--json', '--dangerous-allow-data-loss');
  expect(statesOf(pruned, 'deployed', 'deleted')).toEqual([
    'one/keep deployed',
    'one/front deleted',
    'one/store deleted',
  ]);
  expect(await namesOf(cluster, 'ConfigMap')).toEqual(['keep', 'outsider']);
  stack.write({ apps: [] });
  expect((await stack.ends(1, 'deploy', '-y')).stderr).toMatch(/the stack has no apps/);
});

test("an app and a Helm release are taken in with no restart, but not another stack's app", async ({ cluster }) => {
  const stack = await setUp(cluster);
  const values = { objects: [deployment('helmed')] };
  const apps = [
    { name: 'plain', objects: [deployment('plain')] },
    { name: 'helmed', chart: './chart', values: ['values.json'] },
  ];
  stack.write({ apps }, { ...objectsChart('chart'), 'values.json': JSON.stringify(values) });
  const options = { cwd: stack.cwd, env: { KUBECONFIG: cluster.kubeconfig } };
  await runProgram('helm', ['install', 'helmed', './chart', '-f', 'values.json'], options);
  await cluster.strake(['deploy', '-a', 'plain', '-f', 'plain.json', '-y'], options);
  const templates = async () => (await cluster.list('Deployment')).map(({ metadata, spec }) => [metadata.uid, spec]);
  const before = await templates();

  await stack.ends(0, 'deploy', '-y');

  expect(await templates()).toEqual(before);
  expect(before).toHaveLength(2);
  for (const name of ['plain', 'helmed'])
    expect(await stack.headOf(name)).toMatchObject({ stack: { name: cluster.namespace }, revisions: [{ number: 1 }] });

  const rival = stackIn(`${cluster.namespace}-rival`, { one: cluster.kubeconfig });
  rival.write({ apps: [{ ...apps[0], namespace: cluster.namespace }] });
  expect((await rival.ends(1, 'deploy', '-y')).stderr).toMatch(/belongs to the stack/);
  await rival.ends(0, 'deploy', '-y', '--adopt-from-stack', cluster.namespace);
  await stack.ends(0, 'delete', '-y');
  expect(await namesOf(cluster, 'Deployment')).toEqual(['plain']);
});

test("a second file of the same name deletes none of the first one's apps, which may be renamed and moved", async ({
  cluster,
}) => {
  const stack = await setUp(cluster);
  const elsewhere = (app) => ({ ...app, namespace: `${cluster.namespace}-b` });
  stack.write({ apps: [settings('cache'), settings('shop')] });
  await stack.ends(0, 'deploy', '-y');
  const writesBefore = stack.writes().length;

  stack.write({ apps: [settings('cache'), settings('mail')].map(elsewhere) });
  for (const command of [['deploy'], ['deploy', '-a', 'mail'], ['delete']]) {
    const { stderr } = await stack.ends(1, ...command, '-y');
    expect(stderr).toMatch(/runs here already.*\/shop\n.*metadata\.name.*stack delete --target one -a shop/s);
  }
  expect(stack.writes()).toHaveLength(writesBefore);

  const inPlace = { ...configMap('shop'), metadata: { name: 'shop', namespace: cluster.namespace } };
  stack.write({ apps: [settings('cache'), { name: 'store', objects: [inPlace] }].map(elsewhere) });
  await stack.ends(0, 'deploy', '-y', '--adopt-from', `${cluster.namespace}/shop`);
  stack.write({ apps: [elsewhere(settings('mail'))] });
  await stack.ends(0, 'deploy', '-y');
  expect(await namesOf(cluster, 'ConfigMap')).toEqual([]);
});

test('with a lock, an unchanged stack writes nothing, asks no source and needs no program, even with an empty cache', async ({
  cluster,
}) => {
  const [stack, charts] = [await setUp(cluster), await startChartRepository()];
  const publish = (version) =>
    charts.publish('db', version, { 'templates/a.yaml': JSON.stringify(configMap('db', { version })) });
  const write = (version) =>
    stack.write({ apps: [{ name: 'db', chart: { repository: charts.url, name: 'db', version } }] });
  publish('1.0.0');
  write('1.x');
  await stack.ends(0, 'lock');
  publish('1.1.0');
  await stack.ends(0, 'deploy', '-y');
  expect((await cluster.get('ConfigMap', 'db')).data.version).toBe('1.0.0');

  charts.take();
  stack.proxy.requests.length = 0;
  const again = await stack.start(['deploy', '-y'], { env: { PATH: folderOf(), STRAKE_CACHE_DIR: folderOf() } }).done;
  expect(again.stdout + again.stderr).toMatch(/No changes/);
  expect([...charts.take(), ...stack.proxy.writes()]).toEqual([]);

  charts.publish('db', '1.0.0', { 'templates/a.yaml': JSON.stringify(configMap('db', { version: 'forged' })) });
  const forged = await stack.start(['deploy', '-y', '--force-upgrade'], { env: { STRAKE_CACHE_DIR: folderOf() } }).done;
  expect(forged.stderr).toMatch(/locked|digest/);
  write('1.1.x');
  expect((await stack.ends(1, 'deploy', '-y')).stderr).toMatch(/strake\.yaml:\d+: strake\.lock is stale/);
  expect(stack.writes()).toEqual([]);
});

test('a wave waits for the soak of the one before, and a fault in it halts the rollout and is rolled back', async ({
  cluster,
}) => {
  const stack = await setUp(cluster);
  const [early, late] = [`${cluster.namespace}-early`, `${cluster.namespace}-late`];
  const write = (image, soak) =>
    stack.write({
      targets: [
        { name: 'late', context: 'one', wave: 2 },
        { name: 'early', context: 'one', soak },
      ],
      apps: [
        {
          name: 'web',
          namespace: `${cluster.namespace}-\${target.name}`,
          objects: [deployment('web', { container: { image } })],
        },
      ],
    });
  const imageIn = async (namespace) =>
    (await cluster.get('Deployment', 'web', namespace)).spec.template.spec.containers[0].image;
  write('one', '1s');
  const types = eventsOf(await stack.ends(0, 'deploy', '-y', '--json')).flatMap(({ type, target, state }) =>
    type === 'soak' || state === 'deploying' ? `${target} ${state ?? type}` : [],
  );
  expect(types).toEqual(['early deploying', 'early soak', 'early soak', 'late deploying']);
  write('one', '1h');
  await stack.ends(0, 'deploy', '-y');

  write('two', '1h');
  const run = stack.start(['deploy', '-y', '--rollback-on-failure']);
  await until(() => run.output.stdout.includes('early: soaking'));
  const pod = (await cluster.list('Pod', { namespace: early })).find(({ spec }) => spec.containers[0].image === 'two');
  const crashing = { metadata: { annotations: { 'sandbox.strake.dev/crash-loop': 'true' } } };
  await cluster.patch('Pod', pod.metadata.name, crashing, { namespace: early });

  const { code, stderr } = await run.done;
  expect(stderr).toMatch(/web on early: it has not stayed healthy[\s\S]*rolled back on early: web\n.*untouched: late/);
  expect([code, await imageIn(early), await imageIn(late)]).toEqual([1, 'one', 'one']);
});

test('a failed test keeps back the apps that need its chart', async ({ cluster }) => {
  const stack = await setUp(cluster);
  const namespace = `${cluster.namespace}-\${target.name}`;
  const pod = (fail) =>
    object('v1', 'Pod', 'check', {
      annotations: { 'helm.sh/hook': 'test', ...(fail && { 'sandbox.strake.dev/fail': 'true' }) },
      spec: { restartPolicy: 'Never', containers: [{ name: 'check', image: 'check' }] },
    });
  stack.write(
    {
      targets: [
        { name: 'good', context: 'one' },
        { name: 'bad', context: 'one', overrides: { db: { values: [{ objects: [pod(true)] }] } } },
      ],
      apps: [
        { name: 'db', namespace, chart: './chart', values: [{ objects: [pod(false)] }] },
        { ...settings('shop'), namespace, needs: ['db'] },
      ],
    },
    objectsChart('chart'),
  );

  const run = await stack.ends(1, 'deploy', '-y', '--test', '--json');

  expect(statesOf(run, 'deployed', 'failed', 'skipped').sort()).toEqual([
    'bad/db failed',
    'bad/shop skipped',
    'good/db deployed',
    'good/shop deployed',
  ]);
});

test('a killed run is finished by the next two, which run at once', async ({ cluster }) => {
  const stack = await setUp(cluster);
  const apps = (value) => [
    settings('a', value),
    { ...settings('b', value), needs: ['a'] },
    { ...settings('c', value), needs: ['b'] },
  ];
  stack.write({ apps: [...apps('v1'), settings('gone')] });
  await stack.ends(0, 'deploy', '-y');
  stack.write({ apps: apps('v2') });
  const { digest } = eventsOf(await stack.ends(3, 'diff', '--json', '--save', 'plan')).at(-1);
  expect((await stack.ends(1, 'deploy', '--expect', '0'.repeat(32))).stderr).toContain(`its digest is ${digest}`);

  const killed = stack.start(['deploy', '--expect', digest]);
  stack.proxy.handler = (request) => {
    if (request.isWrite && request.path.endsWith('/configmaps/b')) killed.child.kill('SIGKILL');
  };
  expect((await killed.done).signal).toBe('SIGKILL');
  stack.proxy.handler = undefined;
  await Promise.all([stack.ends(0, 'deploy', '-y'), stack.ends(0, 'deploy', '-y')]);

  expect(await namesOf(cluster, 'ConfigMap')).toEqual(['a', 'b', 'c']);
  for (const name of 'abc') {
    expect((await cluster.get('ConfigMap', name)).data.value).toBe('v2');
    expect((await stack.headOf(name)).revisions.map(({ status }) => status)).toEqual(['succeeded', 'succeeded']);
  }
});

const crashing = deployment('web', {
  container: { image: 'example/web:2' },
  node: { 'crash-loop': 'true' },
  spec: { progressDeadlineSeconds: 2 },
});
const imageOf = async (cluster) => (await cluster.get('Deployment', 'web')).spec.template.spec.containers[0].image;

test.for(['files', 'chart'])(
  'a bad upgrade of %s that was killed is rolled back by the next run',
  async (format, { cluster }) => {
    const stack = await setUp(cluster);
    const write = (...objects) =>
      stack.write(
        {
          apps: [{ name: 'web', ...(format === 'chart' ? { chart: './chart', values: [{ objects }] } : { objects }) }],
        },
        objectsChart('chart'),
      );
    write(deployment('web'));
    await stack.ends(0, 'deploy', '-y');
    write({ ...crashing, spec: { ...crashing.spec, progressDeadlineSeconds: 600 } });
    const killed = stack.start(['deploy', '-y', '--rollback-on-failure']);
    await until(() => killed.output.stdout.includes('waiting'));
    // Once the lease is given up, the record knows of every write, and the next run has none to repeat.
    await until(async () => !(await stack.headOf('web')).lease);
    killed.child.kill('SIGKILL');
    await killed.done;

    const { stderr } = await stack.ends(1, 'deploy', '-y', '--rollback-on-failure', '--wait-timeout', '8s');

    expect([await imageOf(cluster), stderr]).toEqual([
      'example/web:1',
      expect.stringContaining('rolled back on one: web'),
    ]);
  },
);

test('a rollback gives an object back to the app that it had moved from', async ({ cluster }) => {
  const stack = await setUp(cluster);
  const write = (giver, taker, web) =>
    stack.write({
      apps: [
        { name: 'giver', objects: [configMap('giver'), ...giver] },
        { name: 'taker', objects: [configMap('taker'), ...taker] },
        { name: 'web', objects: [web], needs: ['giver', 'taker'] },
      ],
    });
  write([configMap('moved', { value: 'v1' })], [], deployment('web'));
  await stack.ends(0, 'deploy', '-y');
  const { uid } = (await cluster.get('ConfigMap', 'moved')).metadata;
  write([], [configMap('moved', { value: 'v2' })], crashing);

  const { stderr } = await stack.ends(1, 'deploy', '-y', '--rollback-on-failure', '--adopt-from', 'giver');

  expect(await cluster.get('ConfigMap', 'moved'), stderr).toMatchObject({ metadata: { uid }, data: { value: 'v1' } });
  write([configMap('moved', { value: 'v1' })], [], deployment('web'));
  await stack.ends(0, 'diff');
});

test('an app that moves to another target in its cluster is not deleted', async ({ cluster }) => {
  const stack = await setUp(cluster);
  const write = (home) =>
    stack.write({
      targets: ['new', 'old'].map((name, wave) => ({
        name,
        wave,
        context: 'one',
        overrides: { db: { enabled: name === home } },
      })),
      apps: [settings('db')],
    });
  write('old');
  await stack.ends(0, 'deploy', '-y');
  write('new');

  await stack.ends(0, 'deploy', '-y', '--adopt-from-stack', cluster.namespace);

  expect([await namesOf(cluster, 'ConfigMap'), (await stack.headOf('db'))?.stack.target]).toEqual([['db'], 'new']);
});

test('a saved plan is not made stale by its own first wave, and a forced upgrade counts as deployed', async ({
  cluster,
}) => {
  const stack = await setUp(cluster);
  const namespace = `${cluster.namespace}-both`;
  const only = (name, other) => ({ name, context: 'one', overrides: { [other]: { enabled: false } } });
  const apps = ['a', 'b'].map((name) => ({
    name,
    namespace,
    chart: './chart',
    values: [{ objects: [configMap(name)] }],
  }));
  stack.write({ targets: [only('early', 'b'), { ...only('late', 'a'), wave: 2 }], apps }, objectsChart('chart'));
  await stack.ends(3, 'diff', '--save', 'plan');

  expect((await stack.ends(0, 'deploy', '--plan', 'plan')).stdout).toContain('2 deployed');
  expect((await stack.ends(0, 'deploy', '-y', '-a', 'a', '--force-upgrade')).stdout).toContain(
    'early/a: deployed, revision 2',
  );
});

test('a secret stays secret through the plain output of another app', async ({ cluster }) => {
  const stack = await setUp(cluster);
  const password = 'correct-horse-battery';
  const output = (kind, name) => ({ out: { apiVersion: 'v1', kind, name, fieldPath: 'data.value' } });
  const reader = (name, value) => ({ name, chart: './chart', values: [{ objects: [configMap(name, { value })] }] });
  const apps = [
    { name: 'db', objects: [secret('db', { value: password })], outputs: output('Secret', 'db') },
    { ...reader('pool', 'dsn ${apps.db.out}'), outputs: output('ConfigMap', 'pool') },
  ];
  stack.write({ apps }, objectsChart('chart'));
  await stack.ends(0, 'deploy', '-y');
  stack.write({ apps: [...apps, reader('shop', '${apps.pool.out}')] });

  const { stdout } = await stack.ends(3, 'diff', '-a', 'shop', '--markdown');

  expect(stdout).toContain('dsn (masked)');
  expect((await stack.ends(1, 'diff', '-a', 'shop', '--save', 'plan')).stderr).toContain('holds secret values');
});

test('ytt annotations in a values file are refused, though it has a reference', async ({ cluster }) => {
  const stack = await setUp(cluster);
  const files = { 'values.yaml': 'host: #@ "db." + "${target.name}"\n', 'app.yaml': '#@ x = 1\n' };
  stack.write({ apps: [{ name: 'a', files: ['app.yaml'], values: ['values.yaml'] }] }, files);

  expect((await stack.ends(1, 'render')).stderr).toMatch(/values.yaml:1: .*cannot have '#@' comments/);
});
