import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { generateIdentity, identityToRecipient } from 'age-encryption';
import { beforeAll, expect, onTestFinished } from 'vitest';
import { parseYaml } from '../../src/manifest/index.ts';
import { test } from '../support/cluster.ts';
import { filesIn, folderOf, writeFiles } from '../support/files.ts';
import { runProgram, usePrograms } from '../support/programs.ts';
import { startRegistry } from '../support/registry.ts';
import { strake } from '../support/strake.ts';
import { startChartRepository } from './support.ts';

beforeAll(() => usePrograms('helm', 'helmfile', 'sops'), 600_000);

const templates = {
  'templates/all.yaml': `apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}}
data: {values: {{ toJson .Values | quote }}, size: "{{ .Values.size }}", chart: "{{ .Chart.Version }}"}
`,
};
const chart = {
  'web/Chart.yaml': { apiVersion: 'v2', name: 'web', version: '1.0.0' },
  'web/templates/all.yaml': templates['templates/all.yaml'],
};

function helmfileIn(cwd, variables = {}) {
  const home = folderOf();
  const homes = ['HELM_CONFIG_HOME', 'HELM_CACHE_HOME', 'HELM_DATA_HOME', 'HELMFILE_CACHE_HOME'].map((name) => [
    name,
    join(home, name),
  ]);
  const env = { ...Object.fromEntries(homes), HELMFILE_UPGRADE_NOTICE_DISABLED: '1', ...variables };
  const ended = (result, code) => {
    expect(result.code, result.stdout + result.stderr).toBe(code);
    return result;
  };
  return {
    helmfile: async (...args) => ended(await runProgram('helmfile', args, { cwd, env }), 0),
    stack: async (code, ...args) => ended(await strake(['stack', ...args], { cwd, env, input: '' }), code),
  };
}

const objectsIn = ({ stdout }) =>
  parseYaml(stdout, 'output')
    .map(({ metadata, data }) => ({ name: `${metadata.namespace}/${metadata.name}`, data }))
    .sort((a, b) => a.name.localeCompare(b.name));

test('the stack renders what helmfile does, and has no secret in the clear', async () => {
  const charts = await startChartRepository();
  for (const version of ['1.0.0', '1.1.0']) charts.publish('db', version, templates);
  const cwd = folderOf({
    ...chart,
    'common.yaml': 'hosts: [{name: a, port: 1}, {name: b, port: 2}]\n',
    'shop.yaml.gotmpl': `stage: {{ .Environment.Name }}\nscript: "echo \${HOME} \${vars.a}"\ndsn: {{ requiredEnv "DSN" | b64enc }}\n`,
    'banner.txt': 'hello, world\n',
    'inner/helmfile.yaml': `environments: {test: {}, live: {}}\n---\nreleases: [{name: base, namespace: b, chart: ../web, values: [{licence: "ref+file://licence"}]}]`,
    'inner/licence': 'licence7from7store',
    'helmfile.lock': { version: '1.5.2', dependencies: [{ name: 'db', repository: charts.url, version: '1.0.0' }] },
    'helmfile.yaml.gotmpl': `environments: {test: {}, live: {}}
---
helmfiles: [inner/helmfile.yaml]
repositories: [{name: own, url: "${charts.url}"}]
releases:
- {name: db, namespace: a, chart: own/db, version: 1.x, installed: {{ eq .Environment.Name "live" }} }
- name: shop
  namespace: a
  chart: ./web
  missingFileHandler: Warn
  values: [absent.yaml, common.yaml, shop.yaml.gotmpl, {inline: "\${USER}"}]
  set: [{name: "hosts[1].port", value: 80}, {name: size, value: 10000000}, {name: banner, file: banner.txt}, {name: a.b, value: {{ env "DSN" }} }]
  setString: [{name: tags, values: [1, "x,y"]}]
`,
  });
  const key = await generateIdentity();
  const { helmfile, stack } = helmfileIn(cwd, { DSN: 'dsn7from7outside', SOPS_AGE_KEY: key });
  const args = ['import', 'helmfile', '-y', '-e', 'test=one', '-e', 'live=two', '--into', 'out'];
  const recipient = await identityToRecipient(key);

  writeFiles(cwd, { '.sops.yaml': { creation_rules: [{ encrypted_regex: '^data$', age: recipient }] } });
  expect((await stack(1, ...args)).stderr).toMatch(/shop: dsn.*would leave some of them in the clear/s);
  expect(existsSync(join(cwd, 'out'))).toBe(false);

  const { stdout, stderr } = await stack(0, ...args, '--age', recipient);
  const written = JSON.stringify(filesIn(join(cwd, 'out')));
  expect(written).toContain('../common.yaml');
  for (const secret of ['dsn7from7outside', btoa('dsn7from7outside'), 'licence7from7store'])
    expect(written + stdout + stderr).not.toContain(secret);
  for (const name of ['test', 'live']) {
    const expected = objectsIn(await helmfile('-e', name, 'template'));
    expect(expected).toHaveLength(name === 'live' ? 3 : 2);
    expect(objectsIn(await stack(0, 'render', '-f', 'out', '--target', name))).toEqual(expected);
  }
});

test('a folder of state files keeps its paths, its sops files and its charts in registries', async () => {
  const registry = await startRegistry();
  onTestFinished(registry.stop);
  const key = await generateIdentity();
  const repositories = [{ name: 'own', url: `${registry.host}/charts`, oci: true, plainHttp: true }];
  const cwd = folderOf({
    ...chart,
    'keys.yaml': { password: 'hunter2' },
    'helmfile.d/1.yaml': {
      repositories,
      releases: [{ name: 'db', namespace: 'a', chart: 'own/web', version: '1.0.0' }],
    },
    'helmfile.d/2.yaml': { releases: [{ name: 'shop', namespace: 'a', chart: '../web', secrets: ['../keys.yaml'] }] },
  });
  await runProgram('sops', ['--encrypt', '--in-place', '--age', await identityToRecipient(key), 'keys.yaml'], { cwd });
  await runProgram('helm', ['package', 'web'], { cwd });
  await runProgram('helm', ['push', 'web-1.0.0.tgz', `oci://${registry.host}/charts`, '--plain-http'], { cwd });
  const { stack } = helmfileIn(cwd, { SOPS_AGE_KEY: key });

  await stack(0, 'import', 'helmfile', '-y');

  expect(parseYaml(readFileSync(join(cwd, 'strake.yaml'), 'utf8'), 'strake.yaml')[0].spec.apps).toMatchObject([
    { name: 'db', chart: { repository: `oci://${registry.host}/charts`, name: 'web', version: '1.0.0' } },
    { name: 'shop', chart: './web', values: ['./keys.yaml'], needs: ['db'] },
  ]);
  expect(objectsIn(await stack(0, 'render')).map(({ name }) => name)).toEqual(['a/db', 'a/shop']);
});

test('nothing is run or replaced without consent, and what is lost is named', async () => {
  const hooks = [{ events: ['prepare'], command: 'touch', args: ['ran'] }];
  const releases = [{ name: 'shop', namespace: 'a', chart: './web', postRenderer: 'mine', atomic: true }];
  const cwd = folderOf({
    ...chart,
    'helmfile.yaml': `hooks: ${JSON.stringify(hooks)}\nreleases: ${JSON.stringify(releases)}\n`,
  });
  const { stack } = helmfileIn(cwd);

  expect((await stack(1, 'import', 'helmfile')).stderr).toContain('helmfile.yaml:1');
  writeFiles(cwd, { 'strake.yaml': 'mine' });
  expect((await stack(1, 'import', 'helmfile', '-y')).stderr).toContain('--overwrite');
  expect([existsSync(join(cwd, 'ran')), readFileSync(join(cwd, 'strake.yaml'), 'utf8')]).toEqual([false, 'mine']);

  const { stdout } = await stack(3, 'import', 'helmfile', '-y', '--overwrite');
  for (const lost of ['prepare hook that runs touch', 'shop (disabled): postRenderer', 'shop: atomic'])
    expect(stdout).toContain(lost);
  expect(readFileSync(join(cwd, 'strake.yaml'), 'utf8')).toContain('enabled: false');
});

test("the first deploy takes helmfile's releases over with no restart", async ({ cluster }) => {
  const cwd = folderOf({
    ...chart,
    'web/templates/deployment.yaml': `apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}}
spec:
  selector: {matchLabels: {app: {{ .Release.Name }}}}
  template:
    metadata: {labels: {app: {{ .Release.Name }}}, annotations: {values: {{ toJson .Values | sha256sum }}, size: "{{ .Values.size }}"}}
    spec: {containers: [{name: web, image: nginx}]}
`.replaceAll('}}}', '}} }'),
    'shop.yaml.gotmpl': 'stage: {{ .Environment.Name }}',
    'helmfile.yaml': {
      releases: [
        { name: 'db', chart: './web' },
        {
          name: 'shop',
          chart: './web',
          needs: ['db'],
          values: ['shop.yaml.gotmpl'],
          set: [{ name: 'size', value: 10000000 }],
        },
      ],
    },
  });
  const { helmfile, stack } = helmfileIn(cwd, { KUBECONFIG: cluster.kubeconfig });
  const context = [
    '--context',
    parseYaml(readFileSync(cluster.kubeconfig, 'utf8'), 'kubeconfig')[0]['current-context'],
  ];
  const workloads = async () =>
    (await cluster.list('Deployment.apps')).map(({ metadata: { name, uid }, spec }) => ({ name, uid, spec }));
  await helmfile('sync');
  const before = await workloads();

  await stack(0, 'import', 'helmfile', '-y', '--name', cluster.namespace, ...context);
  await stack(0, 'deploy', '-y');

  expect(before).toHaveLength(2);
  expect(await workloads()).toEqual(before);
  const { apps } = JSON.parse((await cluster.strake(['list', '--json', '--health=false'])).stdout);
  expect(apps.map(({ name, kind }) => `${name} ${kind}`)).toEqual(['db cli', 'shop cli']);
  await stack(0, 'diff');
});
