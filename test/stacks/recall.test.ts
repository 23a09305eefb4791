// An unchanged app starts neither Helm nor kustomize: with nothing on its PATH, a run that needed one would fail.
import { beforeAll, expect } from 'vitest';
import { configMap, decoded, describeWrite } from '../deploy/support.ts';
import { test } from '../support/cluster.ts';
import { folderOf, writeFiles } from '../support/files.ts';
import { usePrograms } from '../support/programs.ts';
import { objectsChart, stackIn } from './support.ts';

beforeAll(() => usePrograms('helm', 'kustomize'));

async function setUp(cluster, app, files) {
  const proxy = await cluster.proxy();
  const stack = stackIn(cluster.namespace, { one: proxy.kubeconfig });
  stack.write({ apps: [{ name: 'shop', namespace: cluster.namespace, ...app }] }, files);
  const deploy = async (env = {}) => {
    const before = proxy.writes().length;
    const { code, stderr } = await stack.start(['deploy', '-y'], { env }).done;
    return { code, stderr, writes: proxy.writes().slice(before).map(describeWrite) };
  };
  const edit = (changed) => writeFiles(stack.cwd, changed);
  return { deploy, edit, deployWithoutPrograms: () => deploy({ PATH: folderOf() }) };
}

const untouched = { code: 0, stderr: '', writes: [] };

test('a kustomization is built only when its files change, and drift is undone without it', async ({ cluster }) => {
  const overlay = 'resources: [../base]\nsecretGenerator: [{ name: login, envs: [login.env] }]\n';
  const stack = await setUp(
    cluster,
    { files: ['overlay'] },
    {
      'base/kustomization.yaml': { resources: ['app.json'] },
      'base/app.json': JSON.stringify(configMap('settings')),
      'overlay/kustomization.yaml': `${overlay}generatorOptions: { disableNameSuffixHash: true }\n`,
      'overlay/login.env': 'password=first-one\n',
    },
  );
  await stack.deploy();
  expect(await stack.deployWithoutPrograms()).toEqual(untouched);

  await cluster.patch('ConfigMap', 'settings', { data: { key: 'edited' } });
  await stack.deployWithoutPrograms();
  expect((await cluster.get('ConfigMap', 'settings')).data).toEqual({ key: 'value' });

  stack.edit({ 'overlay/login.env': 'password=second-one\n' });
  await stack.deploy();
  expect(decoded(await cluster.get('Secret', 'login'), 'password')).toBe('second-one');

  stack.edit({ 'base/kustomization.yaml': '# The same objects.\nresources: [app.json]\n' });
  expect((await stack.deploy()).writes).toEqual([expect.stringMatching(/^PATCH secrets\/strake-history/)]);
  expect(await stack.deployWithoutPrograms()).toEqual(untouched);
});

test('a chart among the files is rendered again when its values or what it looks up change', async ({ cluster }) => {
  const copy = `apiVersion: v1
kind: ConfigMap
metadata: { name: copy }
data: { key: {{ (lookup "v1" "ConfigMap" .Release.Namespace "original").data.key }}-{{ .Values.suffix }} }`;
  await cluster.create(configMap('original'));
  const files = { ...objectsChart('chart', copy), 'values.yaml': 'suffix: a' };
  const stack = await setUp(cluster, { files: ['chart'], values: ['values.yaml'] }, files);
  const deployed = async () => (await stack.deploy()).stderr || (await cluster.get('ConfigMap', 'copy')).data.key;

  expect(await deployed()).toBe('value-a');
  stack.edit({ 'values.yaml': 'suffix: b' });
  expect(await deployed()).toBe('value-b');
  await cluster.patch('ConfigMap', 'original', { data: { key: 'other' } });
  expect(await deployed()).toBe('other-b');
});

test('an unchanged chart among the files keeps its generated values', async ({ cluster }) => {
  const login =
    'apiVersion: v1\nkind: Secret\nmetadata: { name: login }\nstringData: { password: x{{ randAlphaNum 16 }} }';
  const stack = await setUp(cluster, { files: ['chart'] }, objectsChart('chart', login));
  await stack.deploy();

  expect(await stack.deployWithoutPrograms()).toEqual(untouched);
});

test("a new target's render does not replace the generated values of another", async ({ cluster, secondCluster }) => {
  const login = 'apiVersion: v1\nkind: Secret\nmetadata: { name: login }\nstringData: { key: x{{ randAlphaNum 16 }} }';
  const stack = stackIn(cluster.namespace, { added: secondCluster.kubeconfig, running: cluster.kubeconfig });
  const apps = [{ name: 'shop', namespace: cluster.namespace, files: ['overlay'] }];
  const files = {
    ...objectsChart('overlay/charts/objects', login),
    'overlay/kustomization.yaml': { helmCharts: [{ name: 'objects' }] },
  };
  stack.write({ apps, targets: [{ name: 'running', context: 'running' }] }, files);
  await stack.ends(0, 'deploy', '-y');
  const { data } = await cluster.get('Secret', 'login');

  stack.write({ apps });
  await stack.ends(0, 'deploy', '-y');

  expect(await secondCluster.get('Secret', 'login')).toBeDefined();
  expect((await cluster.get('Secret', 'login')).data).toEqual(data);
});
