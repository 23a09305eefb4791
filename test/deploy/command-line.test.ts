import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'vitest';
import { test, until } from '../support/cluster.ts';
import { appIn, configMap, deployment, job, namesOf, secret, service, yaml } from './support.ts';

function fileOf(resources) {
  const file = join(mkdtempSync(join(tmpdir(), 'strake-')), 'app.yml');
  writeFileSync(file, yaml(resources));
  return file;
}

test.for([
  { answer: 'y\n', code: 0, names: ['settings'] },
  { answer: 'n\n', code: 1, names: [] },
  { answer: '', code: 1, names: [] },
])('the prompt shows the diff, and the answer $answer decides', async ({ answer, code, names }, { cluster }) => {
  const file = fileOf([configMap('settings', { color: 'red' }), secret('login', { password: 'hunter2' })]);

  const result = await appIn(cluster).run('deploy', ['-f', file], { input: answer, env: { FORCE_COLOR: '1' } });

  expect(result.stdout).toContain('\x1b[32m+   color: red');
  expect(result.stdout).not.toMatch(/hunter2|aHVudGVy/);
  expect([result.code, await namesOf(cluster, 'ConfigMap')]).toEqual([code, names]);
});

test('the diff shows what the server would make of a change, and writes nothing', async ({ cluster }) => {
  const app = appIn(cluster);
  await app.deploy([service('web'), configMap('old')]);
  const next = [service('web', { ports: [{ port: 81 }] }), configMap('new', { note: '```\n</details>' })];
  const proxy = await cluster.proxy();

  const { code, stdout } = await app.run('diff', ['-f', '-'], { input: yaml(next), kubeconfig: proxy.kubeconfig });
  const markdown = await app.diff(next, ['--markdown']);

  expect({ code, writes: proxy.writes() }).toEqual({ code: 3, writes: [] });
  expect(stdout).toMatch(/\+ +targetPort: 81[\s\S]*1 to create, 1 to update, 1 to delete/);
  expect(proxy.requests.filter(({ query }) => query.has('dryRun'))).toHaveLength(2);
  expect(markdown.stdout).toMatch(/^### 3 changes[\s\S]*\*\*delete\*\* `ConfigMap \S+old`[\s\S]*\n````diff\n/);
});

test('--json prints the events, and an error as one of them', async ({ cluster }) => {
  const app = appIn(cluster);
  const events = ({ stdout }) =>
    stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));

  const good = events(await app.deploy([deployment('web')], ['--json']));
  const bad = events(
    await app.tryDeploy([job('migrate', { node: { fail: 'true', log: 'no such table' } })], ['--json']),
  );

  expect([...new Set(good.map(({ type }) => type))]).toEqual([
    'planned',
    'started',
    'applied',
    'waiting',
    'ready',
    'done',
    'finished',
  ]);
  expect(bad.at(-1)).toMatchObject({
    type: 'error',
    code: 'unhealthy',
    details: expect.arrayContaining(['  no such table']),
  });
});

test('a deploy is not done before its load balancer has an address', async ({ cluster }) => {
  const annotations = { 'sandbox.strake.dev/address-delay': 'never' };
  const { output, done, child } = appIn(cluster).startDeploy([
    service('web', { type: 'LoadBalancer' }, { annotations }),
  ]);
  await until(() => output.stdout.includes('the load balancer has no address yet'));
  expect(child.exitCode).toBeNull();

  await cluster.patch('Service', 'web', { metadata: { annotations: { 'sandbox.strake.dev/address-delay': null } } });

  expect((await done).code).toBe(0);
});

test("kapp's flags work, give notice, or are refused", async ({ cluster }) => {
  const app = appIn(cluster);
  const elsewhere = [configMap('settings', {}, { namespace: 'elsewhere' })];
  const here = ['--into-ns', cluster.namespace];
  const outcome = async (...flags) => app.tryDeploy(elsewhere, flags);

  expect((await outcome(...here, '--diff-run', '--diff-exit-status')).code).toBe(3);
  expect((await outcome('--map-ns', 'other=x')).stderr).toContain('the namespace elsewhere is not mapped');
  expect((await outcome(...here, '--allow-check', '--allow-ns', 'other')).stderr).toContain('is not allowed in');
  expect((await outcome(...here, '--diff-filter={}')).stderr).toContain('--diff-filter is not supported');
  expect(await namesOf(cluster, 'ConfigMap')).toEqual([]);

  expect(
    await outcome(...here, '--apply-exit-status', '--wait-check-interval=1s', '--labels', 'team=shop'),
  ).toMatchObject({
    code: 3,
    stderr: expect.stringContaining('--wait-check-interval has no effect'),
  });
  expect((await outcome(`--map-ns=elsewhere=${cluster.namespace}`, '--apply-exit-status')).code).toBe(2);
  expect((await cluster.strake(['list', '--filter-labels', 'team in (shop)'])).stdout).toContain('shop');
  expect((await cluster.strake(['list', '--filter-labels', 'team=other'])).stdout).toContain('no apps');
});

test("a Secret's value is masked in the server's warnings and in the log lines that a failure quotes", async ({
  cluster,
}) => {
  const proxy = await cluster.proxy(async (request) => {
    if (request.method !== 'PATCH' || !request.path.endsWith('/login')) return;
    const { status, body } = await request.fetch();
    request.respond(status, body, { warning: '299 - "hunter22 is a weak password"' });
  });
  const resources = [
    secret('login', { password: 'hunter22' }),
    job('migrate', { node: { fail: 'true', log: 'cannot log in with hunter22' } }),
  ];

  const { stderr } = await appIn(cluster).tryDeploy(resources, [], { kubeconfig: proxy.kubeconfig });

  expect(stderr).toMatch(/\(masked\) is a weak password[\s\S]*cannot log in with \(masked\)/);
});
