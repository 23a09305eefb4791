import { generateX25519Identity, identityToRecipient } from 'age-encryption';
import { expect } from 'vitest';
import { until } from '../support/cluster.ts';
import { neighbourOf, provideProgram, test, untilCondition } from '../support/controller.ts';
import { folderOf } from '../support/files.ts';
import { startGitServer } from '../support/git-server.ts';
import { runProgram } from '../support/programs.ts';
import { addDeployer, app, configMap, secret, settled, startSource, untilStatus, yamlOf } from './support.ts';

const numbers = JSON.stringify([...Array(40).keys()]);
const endlessCheck = [...'abcdef'].reduce((inner, name) => `${numbers}.all(${name}, ${inner})`, 'true');
const checked = (name: string, check: string) =>
  configMap(name, undefined, { annotations: { 'strake.dev/check.x': check } });
const endlessTemplate = '#@ for i in range(2000000000):\n#@ x = "{}".format([i])\n#@ end\n';

const failureOf = async (cluster, manifest) => (await settled(cluster, manifest, 'ReconcileFailed')).status.failure;

const kappConfig = (rules) => ({ apiVersion: 'kapp.k14s.io/v1alpha1', kind: 'Config', ...rules });
const resourceMatchers = [{ allMatcher: {} }];
const waitRule = (body: string) =>
  kappConfig({
    waitRules: [{ resourceMatchers, ytt: { funcContractV1: { 'resource.star': `def is_done(r):\n${body}\nend` } } }],
  });

test("a namespace's endless templates leave workers for another", async ({ cluster }) => {
  const neighbour = await neighbourOf(cluster);
  await Promise.all([addDeployer(cluster), addDeployer(neighbour)]);
  const names = Array.from({ length: 12 }, (_, index) => `endless-${index}`);
  await Promise.all(names.map((name) => neighbour.apply(app(name, endlessTemplate))));
  await untilStatus(neighbour, names[0], ({ progress }) => progress?.step === 'template');

  await settled(cluster, app('shop', [configMap('page')]));

  // First come, first served, it would have had to wait for nine of them to fail.
  const failed = (await neighbour.list('App')).filter(({ status }) => status?.failure);
  expect(failed.length).toBeLessThan(9);
  await Promise.all(names.map((name) => neighbour.delete('App', name)));
});

test('one endless check fails the App for all, and a mended App is tried at once', async ({ cluster }) => {
  await addDeployer(cluster);
  const pages = (check: string) =>
    Array.from({ length: 4 }, (_, index) => checked(`page-${index}`, `${check} && ${index} >= 0`));

  const { message, details = [] } = await failureOf(cluster, app('shop', pages(endlessCheck)));

  expect([message, ...details].join('\n')).toMatch(/check x cannot be used: a check of ConfigMap \S+ is too slow/);
  await settled(cluster, app('shop', pages('data.colour == "blue"')));
});

test('ytt wait rules and rebase rules run in a worker, and an endless one fails the App', async ({ cluster }) => {
  await addDeployer(cluster);
  const overlay = `#@ load("@ytt:overlay", "overlay")
#@ load("@ytt:data", "data")
#@overlay/match by=overlay.all
---
data:
  colour: #@ data.values.existing.data.colour + "ish"
`;
  const rebase = kappConfig({
    rebaseRules: [{ resourceMatchers, ytt: { overlayContractV1: { 'overlay.yml': overlay } } }],
  });
  const done = waitRule('  return {"done": True, "successful": True}');
  const plain = (resources) => app('shop', resources.map((one) => JSON.stringify(one)).join('\n---\n'));
  await settled(cluster, plain([configMap('page'), done]));

  await settled(cluster, plain([configMap('page', { colour: 'red' }), done, rebase]));
  expect((await cluster.get('ConfigMap', 'page')).data.colour).toBe('blueish');

  const endless = waitRule('  for i in range(2000000000):\n    x = i\n  end');
  expect(await failureOf(cluster, plain([configMap('page'), endless]))).toMatchObject({
    code: 'limit',
    message: expect.stringMatching('more than 1000000 steps'),
  });
});

test("a rebase rule's regular expression and a kbld step run in a worker too", async ({ cluster }) => {
  await addDeployer(cluster);
  const rebaseRules = [{ resourceMatchers, type: 'copy', sources: ['existing'], path: ['data', { regex: '^gen-' }] }];
  const images = {
    apiVersion: 'kbld.k14s.io/v1alpha1',
    kind: 'Config',
    overrides: [{ image: 'web', newImage: 'example.com/web:1', preresolved: true }],
  };
  const shop = (value: string) =>
    app(
      'shop',
      [configMap('page', { 'gen-a': value, plain: value, image: 'web' }), kappConfig({ rebaseRules }), images],
      { template: [{ kbld: {} }] },
    );

  await settled(cluster, shop('first'));
  await settled(cluster, shop('second'));

  expect((await cluster.get('ConfigMap', 'page')).data).toEqual({
    'gen-a': 'first',
    plain: 'second',
    image: 'example.com/web:1',
  });
});

test('git, sops and kustomize work within their limits', async ({ cluster }) => {
  const [server, identity] = await Promise.all([
    startGitServer(),
    generateX25519Identity(),
    provideProgram('kustomize'),
  ]);
  cluster.onClose(() => server.stop());
  const cwd = folderOf({ 'page.yml': yamlOf([configMap('page')]) });
  const flags = ['--disable-version-check', '-e', '--age', await identityToRecipient(identity)];
  const encrypted = await runProgram('sops', [...flags, 'page.yml'], { cwd });
  const { url, commit } = server.repository('shop');
  commit({ 'page.sops.yml': encrypted.stdout, 'kustomization.yaml': '{resources: [page.yml], namePrefix: my-}' });
  await Promise.all([addDeployer(cluster), cluster.create(secret('keys', { key: identity }))]);
  const template = [{ sops: { age: { privateKeysSecretRef: { name: 'keys' } } } }, { kustomize: {} }];

  await settled(cluster, app('shop', '', { fetch: [{ git: { url, ref: 'origin/main' } }], template }));

  expect((await cluster.get('ConfigMap', 'my-page')).data).toEqual({ colour: 'blue' });
});

test('a template that hit a limit is not rendered again on a retry, but on request', async ({ cluster }) => {
  await addDeployer(cluster);
  const source = await startSource(cluster, '#@ text = "x" * 1000000000\n');
  const failure = await failureOf(cluster, app('shop', '', { fetch: source.fetch }));
  expect(failure).toMatchObject({ code: 'limit', waysOn: expect.arrayContaining([expect.stringMatching('after 1m')]) });

  source.text = JSON.stringify(configMap('page'));
  const { requests } = source;
  await until(() => source.requests >= requests + 2);
  expect(await cluster.get('ConfigMap', 'page')).toBeUndefined();

  await cluster.patch('App', 'shop', { metadata: { annotations: { 'strake.dev/reconcile-request': 'now' } } });
  await untilCondition(cluster, 'App', 'shop');
});

test('a template may not make more than the controller can hold', async ({ cluster }) => {
  await addDeployer(cluster);
  const template = '#@ for/end n in range(20):\n---\ntext: #@ "x" * 1000000\n';

  expect((await failureOf(cluster, app('shop', template))).message).toBe('ytt: the output is larger than 16 MiB');
});

test('a template may nest calls deeper than the stack of a process holds', async ({ cluster }) => {
  await addDeployer(cluster);
  const template = `#@ def depth(n):
#@   return 0 if n == 0 else 1 + depth(n - 1)
#@ end
apiVersion: v1
kind: ConfigMap
metadata: {name: page}
data:
  depth: #@ str(depth(15000))
`;

  await settled(cluster, app('shop', template));

  expect((await cluster.get('ConfigMap', 'page')).data.depth).toBe('15000');
});

test.runIf(process.platform === 'linux').for([
  { name: 'at one stroke', template: '{{ $a := repeat 1500000000 "x" }}' },
  {
    name: 'bit by bit',
    template: '{{ $l := list }}{{ range until 150 }}{{ $l = append $l (repeat 10000000 "x") }}{{ end }}',
  },
])('a chart that takes too much memory $name is stopped', async ({ template }, { cluster }) => {
  await Promise.all([provideProgram('helm'), addDeployer(cluster)]);
  const paths = { 'Chart.yaml': '{apiVersion: v2, name: big, version: 1.0.0}', 'templates/all.yaml': template };

  const failure = await failureOf(
    cluster,
    app('big', '', { fetch: [{ inline: { paths } }], template: [{ helmTemplate: {} }] }),
  );

  expect(failure).toMatchObject({ code: 'limit', message: 'helmTemplate: helm needs more than 512 MiB of memory' });
});
