// Commands by name, where an install is in an unusual state or partly out of sight.
import { readFileSync } from 'node:fs';
import { beforeAll, expect } from 'vitest';
import { addDeployer, app, configMap, everything, secret, settled, untilGone } from '../controller/support.ts';
import {
  chart,
  clusterKind,
  config,
  dataOf,
  inSecret,
  installed,
  kind,
  prepare,
  release,
  settings,
  through,
} from '../releases/support.ts';
import type { Cluster } from '../support/cluster.ts';
import { test } from '../support/controller.ts';
import { usePrograms } from '../support/programs.ts';
import { chartFile, installWithHelm, reading } from './support.ts';

beforeAll(() => usePrograms('helm'));

const paused = { 'crossplane.io/paused': 'true' };
const fails = (text: string) => ({ code: 1, stderr: expect.stringContaining(text) });

const on = (cluster: Cluster, line: string, options = {}) => cluster.strake([...line.split(' '), '-a', 'web'], options);

test('an App that the controller has not taken on, or whose record is damaged, is not reported as deleted', async ({
  cluster,
}) => {
  await addDeployer(cluster);
  await settled(cluster, app('web', [configMap('running')], { noopDelete: true }));
  await cluster.delete('App', 'web');
  await untilGone(cluster, 'App', 'web');
  await cluster.create(app('web', [configMap('running')], { paused: true }));

  const results = await Promise.all([on(cluster, 'delete -y'), on(cluster, 'app delete -y')]);
  expect(results).toMatchObject([fails('would go on running'), fails('would go on running')]);

  await cluster.patch('ConfigMap', 'strake.app.web', { data: { head: '{' } });
  expect((await on(cluster, 'status')).stdout).toContain('not a readable app record');
  await cluster.delete('App', 'web');
  expect(await on(cluster, 'delete -y')).toMatchObject(fails('not a readable app record'));
});

test('a Helm release is not reported as deleted from under a new Release, or by who cannot see it', async ({
  cluster,
}) => {
  const repository = await prepare(cluster);
  await installWithHelm(cluster, 'web');
  const kubeconfig = await cluster.kubeconfigFor('narrow', [reading('', 'configmaps')]);
  expect(await on(cluster, 'delete -y', { kubeconfig })).toMatchObject(fails('add --kind cli'));

  await cluster.create(release(repository, { annotations: paused }));
  expect(await on(cluster, 'delete -y')).toMatchObject(fails('would go on running'));
});

test("a Release shows no objects of another's Helm release, and no login of its address", async ({ cluster }) => {
  await prepare(cluster);
  await cluster.strake(['deploy', '-a', 'web', '--chart', chartFile(chart()), '-y']);
  const address = { url: 'http://shop:hunter2@127.0.0.1:1', name: undefined };
  await cluster.create(release(undefined, { annotations: paused, chart: address }));

  expect((await cluster.strake(['list', '--kind', 'release', '--json'])).stdout).toContain('"source":"127.0.0.1:1"');
  const { code, stdout } = await on(cluster, 'delete -y --kind release');
  expect([code, stdout, (await dataOf(cluster)).colour]).toEqual([0, expect.stringContaining(': 1 to delete'), 'blue']);
});

test('a chart is shown to an identity that may not read Secrets', async ({ cluster }) => {
  await prepare(cluster);
  await cluster.strake(['deploy', '-a', 'web', '--chart', chartFile(chart()), '-y']);
  const kubeconfig = await cluster.kubeconfigFor('viewer', [reading('', 'configmaps')]);

  const results = await Promise.all(['status', 'history', 'why'].map((verb) => on(cluster, verb, { kubeconfig })));

  expect(results).toMatchObject(
    ['ready', 'demo 1.0.0', 'Nothing is wrong'].map((text) => ({ code: 0, stdout: expect.stringContaining(text) })),
  );
});

test('why tells of a failed deploy that has left only healthy objects', async ({ cluster }) => {
  await prepare(cluster);
  const hook = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: BAD, annotations: {helm.sh/hook: post-install}}';
  await expect(installWithHelm(cluster, 'web', chart('1.0.0', [settings, hook]))).rejects.toThrow();

  expect((await on(cluster, 'why')).stdout).toMatch(/Helm's last revision is failed\n.*post-install/);
});

test('a cluster-scoped Release is not passed over for lack of a namespace', async ({ cluster }) => {
  const { namespace: name } = cluster;
  const { spec } = release(undefined, { forProvider: { namespace: `${name}-made` } });
  await cluster.create({
    ...clusterKind,
    metadata: { name, annotations: paused },
    spec: { forProvider: spec.forProvider },
  });

  const result = await cluster.strake(['delete', '-a', name, '-y']);
  await cluster.delete(clusterKind, name);
  expect(result).toMatchObject(fails(`name it with -n ${name}-made`));
});

test("a Release's diff refuses a provider config that the controller would refuse", async ({ cluster }) => {
  const repository = await prepare(cluster);
  await cluster.apply(config('ProviderConfig', 'own', { source: 'InjectedIdentity' }));
  await cluster.apply(through(repository, 'ProviderConfig', 'own'));

  expect(await on(cluster, 'diff')).toMatchObject(fails('a namespaced config may only use a Secret'));
});

test('a Release that goes through a kubeconfig is followed there, and not taken for gone from there', async ({
  cluster,
}) => {
  const repository = await prepare(cluster);
  const target = readFileSync(await cluster.kubeconfigFor('target', everything), 'utf8');
  await cluster.apply(secret('target', { kubeconfig: target }));
  await cluster.apply(config('ProviderConfig', 'far', inSecret(cluster, 'target')));
  await installed(cluster, through(repository, 'ProviderConfig', 'far'));

  // Only through the kubeconfig does this identity see the record and the objects.
  const rules = [reading('helm.m.crossplane.io', 'releases', 'providerconfigs'), reading('', 'secrets')];
  const kubeconfig = await cluster.kubeconfigFor('narrow', rules);
  expect((await on(cluster, 'inspect', { kubeconfig })).stdout).toContain('ConfigMap web');

  // Without the object, this cluster is as the target of another's Release would be.
  await cluster.patch(kind, 'web', { spec: { managementPolicies: ['Observe'] } });
  await cluster.delete(kind, 'web');
  await untilGone(cluster, kind, 'web');
  const move = `deploy -y --chart ${chartFile(chart())} --existing adopt`;
  expect(await Promise.all([on(cluster, 'delete -y'), on(cluster, move)])).toMatchObject([
    fails('is run from another cluster'),
    fails('a controller may still run'),
  ]);
  const { stdout } = await cluster.strake(['list', '--orphaned', '-n', cluster.namespace]);
  expect(stdout).toContain('a controller in another cluster may still look after it');
  expect(await on(cluster, `${move} --adopt-from web`)).toMatchObject({ code: 0 });
});
