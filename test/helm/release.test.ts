import { randomBytes } from 'node:crypto';
import { expect } from 'vitest';
import { configMap, decoded, deployment, namesOf, recordObjects, uidOf, widgets, yaml } from '../deploy/support.ts';
import { test } from '../support/cluster.ts';
import { folderOf, packed } from '../support/files.ts';
import { usePrograms } from '../support/programs.ts';
import { chartFiles, chartOf, randomSecret, releaseIn, settings, under } from './support.ts';

await usePrograms('helm');

test('a release is installed, upgraded, rolled back and deleted, and Helm shows each step', async ({ cluster }) => {
  const shop = releaseIn(cluster);
  const facts = settings('facts', {
    size: '.Values.size',
    revision: '.Release.Revision',
    upgrade: '.Release.IsUpgrade',
  });
  const extra = `{{ if .Values.extra }}\n${yaml([configMap('extra')])}{{ end }}`;
  const chart = chartOf([facts, extra], {
    'values.yaml': { size: 1, extra: true },
    'templates/NOTES.txt': 'Size {{ .Values.size }}',
  });
  const data = async () => (await cluster.get('ConfigMap', 'facts')).data;

  expect((await shop.deploy(chart)).stdout).toContain('NOTES:\nSize 1');
  expect(await data()).toEqual({ size: '1', revision: '1', upgrade: 'false' });

  const change = ['--set', 'size=2,extra=false'];
  const diff = await shop.run('diff', ['--chart', chart, ...change]);
  expect(diff).toMatchObject({ code: 3, stdout: expect.stringContaining('as revision 2 (set size)') });
  await shop.deploy(chart, change);
  expect(await data()).toEqual({ size: '2', revision: '2', upgrade: 'true' });
  expect(await namesOf(cluster, 'ConfigMap')).toEqual(['facts']);
  expect(JSON.parse(await shop.helm('list', '-o', 'json'))).toMatchObject([
    { name: 'shop', revision: '2', status: 'deployed', chart: 'shop-1.0.0' },
  ]);
  expect(JSON.parse(await shop.helm('get', 'values', 'shop', '-o', 'json'))).toEqual({ size: 2, extra: false });
  expect(await shop.helm('get', 'all', 'shop')).toMatch(/revision: "2"[\s\S]*Size 2/);

  await shop.rollback();
  expect(await data()).toEqual({ size: '1', revision: '1', upgrade: 'false' });
  expect(JSON.parse(await shop.helm('history', 'shop', '-o', 'json'))).toMatchObject([
    { revision: 1, status: 'superseded', description: 'Install complete' },
    { revision: 2, status: 'superseded', description: 'Upgrade complete' },
    { revision: 3, status: 'deployed', description: 'Rollback to 1' },
  ]);
  expect((await shop.history()).map(({ revision }) => revision)).toEqual([1, 2, 3]);
  expect((await shop.deploy(chart)).stdout).toContain('No changes');

  await shop.remove();
  expect([await shop.statuses(), await namesOf(cluster, 'ConfigMap'), await recordObjects(cluster)]).toEqual([
    [],
    [],
    [],
  ]);
});

test('an unchanged release needs no Helm, sends no write and keeps its passwords', async ({ cluster }) => {
  const shop = releaseIn(cluster);
  const guarded = `{{ $old := lookup "v1" "Secret" .Release.Namespace "guarded" }}
apiVersion: v1
kind: Secret
metadata: { name: guarded }
data: { password: {{ if $old }}{{ $old.data.password }}{{ else }}{{ randAlphaNum 24 | b64enc }}{{ end }} }`;
  const chart = chartOf([randomSecret, guarded]);
  const passwords = () =>
    Promise.all(['random', 'guarded'].map(async (name) => decoded(await cluster.get('Secret', name), 'password')));
  await shop.deploy(chart, ['--values', '-'], { input: 'a: 1\nb: { c: null, d: {} }\n' });
  const first = await passwords();

  const withoutHelm = { env: { PATH: '' }, input: '# the same\nb:\n  d: {}\n  c: null\na: 1\n' };
  expect(await shop.watch('deploy', ['--chart', chart, '--values', '-'], withoutHelm)).toMatchObject({
    code: 0,
    writes: [],
  });
  for (const name of ['random', 'guarded']) await cluster.delete('Secret', name);
  await shop.deploy(chart, ['--values', '-'], withoutHelm);
  expect([await passwords(), await shop.statuses()]).toEqual([first, ['1 deployed']]);

  const { stdout } = await shop.deploy(chart, ['-c']);
  expect(stdout).toMatch(/update Secret \S+random/);
  expect(stdout).not.toMatch(/update Secret \S+guarded/);
  for (const password of await passwords()) expect(stdout).not.toContain(password);
  expect((await passwords())[1]).toBe(first[1]);
});

test('crds/ are seen by templates, shared between releases and never deleted', async ({ cluster }) => {
  const { crd, name, apiVersion, widget, kind } = widgets(cluster);
  const dormant = widgets({ namespace: `off-${cluster.namespace}` });
  const subchart = (name, crd) => chartFiles([], { name, 'crds/crd.yaml': yaml([crd]) });
  const seen = settings('"{{ .Release.Name }}"', {
    kind: `.Capabilities.APIVersions.Has "${apiVersion}/Widget"`,
    found: `len (lookup "${apiVersion}" "Widget" .Release.Namespace "none")`,
    version: '.Capabilities.KubeVersion.Version',
    removed: '.Capabilities.APIVersions.Has "policy/v1beta1"',
  });
  const dependencies = ['kinds', 'dormant'].map((name) => ({ name, version: '1.0.0', condition: `${name}.enabled` }));
  const chart = chartOf([seen, widget('{{ .Release.Name }}')], {
    chart: { dependencies, kubeVersion: '>=1.22.0-0' },
    'values.yaml': { dormant: { enabled: false } },
    'crds/kustomization.yaml': { apiVersion: 'kustomize.config.k8s.io/v1beta1', kind: 'Kustomization' },
    'charts/kinds-1.0.0.tgz': packed(under('kinds', subchart('kinds', crd()))),
    ...under('charts/dormant', subchart('dormant', dormant.crd())),
  });
  const [first, second] = [releaseIn(cluster, 'first'), releaseIn(cluster, 'second')];

  await Promise.all([first.deploy(chart), second.deploy(chart, ['--existing', 'refuse'])]);

  const { gitVersion } = await cluster.client.request({ method: 'GET', path: '/version' });
  expect((await cluster.get('ConfigMap', 'first')).data).toEqual({
    kind: 'true',
    found: '0',
    version: gitVersion,
    removed: 'false',
  });
  expect(await namesOf(cluster, kind)).toEqual(['first', 'second']);
  expect(await cluster.get('CustomResourceDefinition', dormant.name)).toBeUndefined();
  expect((await first.watch('deploy', ['--chart', chart])).writes).toEqual([]);
  await Promise.all([first.remove(), second.remove()]);
  expect((await cluster.get('CustomResourceDefinition', name)).metadata).not.toHaveProperty('labels');
});

test("a plan that meets someone else's object writes nothing, not even crds/", async ({ cluster }) => {
  const shop = releaseIn(cluster);
  const { crd, name } = widgets(cluster);
  const chart = chartOf([configMap('taken')], { 'crds/crd.yaml': yaml([crd()]) });
  await cluster.create(configMap('taken'));

  const refused = await shop.watch('deploy', ['--chart', chart]);
  expect(refused).toMatchObject({ code: 1, writes: [], stderr: expect.stringContaining('taken exists') });

  await shop.deploy(chart, ['--take-ownership', '--skip-crds']);
  expect((await cluster.get('ConfigMap', 'taken')).metadata.annotations['meta.helm.sh/release-name']).toBe('shop');
  expect(await cluster.get('CustomResourceDefinition', name)).toBeUndefined();
});

test('what asks to be kept survives a prune and a deletion, and is used again', async ({ cluster }) => {
  const shop = releaseIn(cluster);
  const kept = configMap('kept', undefined, { annotations: { 'helm.sh/resource-policy': 'keep' } });
  const chart = chartOf([kept]);
  await shop.deploy(chart);
  const uid = await uidOf(cluster, 'ConfigMap', 'kept');

  await shop.deploy(chartOf([]));
  await shop.rollback();
  await shop.remove();
  await shop.deploy(chart);

  expect(await uidOf(cluster, 'ConfigMap', 'kept')).toBe(uid);
});

test('--create-namespace makes one that stays', async ({ cluster }) => {
  const shop = releaseIn(cluster);
  const inNew = ['-n', `${cluster.namespace}-new`];
  const chart = chartOf([configMap('settings')]);
  expect((await shop.tryDeploy(chart, inNew)).stderr).toContain('does not exist');

  await shop.deploy(chart, [...inNew, '--create-namespace']);
  await shop.remove(inNew);

  expect((await cluster.get('Namespace', inNew[1])).status.phase).toBe('Active');
});

test("a release too large for Helm's record is rolled back all the same, and the record says what it lacks", async ({
  cluster,
}) => {
  const shop = releaseIn(cluster);
  const large = () =>
    [1, 2, 3, 4].map((n) => configMap(`large-${n}`, { blob: randomBytes(300_000).toString('base64') }));
  const first = large();
  await shop.deploy(chartOf(first, { 'stray.bin': randomBytes(2_000_000) }));
  await shop.deploy(chartOf(large()), ['--history-max', '2']);

  await shop.rollback(['--history-max', '2']);

  expect((await cluster.get('ConfigMap', 'large-4')).data).toEqual(first[3].data);
  expect(await shop.statuses()).toEqual(['2 superseded', '3 deployed']);
  expect(await shop.helm('status', 'shop')).toMatch(/Rollback to 1 \(too large.*lacks.*the manifest/);
});

test('a failed upgrade is explained, tried again as the same revision, and rolled back', async ({ cluster }) => {
  const shop = releaseIn(cluster);
  const broken = chartOf([deployment('web', { node: { 'fail-pull': 'true' } })]);
  await shop.deploy(chartOf([deployment('web')]));

  for (const _ of [1, 2]) expect((await shop.tryDeploy(broken, ['--wait-timeout', '1s'])).code).toBe(1);

  expect(await shop.statuses()).toEqual(['1 deployed', '2 failed']);
  expect((await shop.run('why')).stdout).toMatch(/Deployment \S*web/);
  await shop.rollback();
  expect(await shop.statuses()).toEqual(['1 superseded', '2 failed', '3 deployed']);
});

test('a release is not deployed from plain manifests by mistake', async ({ cluster }) => {
  const shop = releaseIn(cluster);
  await shop.deploy(chartOf([configMap('settings')]));

  const refused = await shop.watch('deploy', ['-f', folderOf({ 'a.yaml': yaml([configMap('other')]) })]);

  expect(refused).toMatchObject({ code: 1, writes: [], stderr: expect.stringContaining('is a Helm release') });
});
