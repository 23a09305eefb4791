import { join } from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { loadChart, loadManifests, sourceContextOf } from '../../src/installs/index.ts';
import { parseYaml } from '../../src/manifest/index.ts';
import { Mask } from '../../src/mask/index.ts';
import { fetchChartWithDependencies, templateChart } from '../../src/render/index.ts';
import { startGitServer } from '../support/git-server.ts';
import { runProgram } from '../support/programs.ts';
import { startRegistry } from '../support/registry.ts';
import { basic, respond, startWebServer } from '../support/servers.ts';
import { strake } from '../support/strake.ts';
import {
  configMap,
  contextOf,
  failure,
  filesIn,
  folderOf,
  packed,
  rendered,
  serve,
  usePrograms,
  writeFiles,
} from './support.ts';

beforeAll(() => usePrograms('helm', 'kustomize'));

/** A chart whose ConfigMap has the chart's name, and shows its version and the values `a` and `b`. */
const chartOf = (name, version, { prefix = '', dependencies = undefined } = {}) => ({
  [`${prefix}Chart.yaml`]: { apiVersion: 'v2', name, version, dependencies },
  [`${prefix}values.yaml`]: { a: 'default', b: 'default' },
  [`${prefix}templates/map.yaml`]: `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Chart.Name }}
data:
  version: {{ .Chart.Version }}
  values: {{ .Values.a }} {{ .Values.b }}
  release: {{ .Release.Namespace }}/{{ .Release.Name }}
`,
});

function repositoryFiles() {
  const versions = ['1.0.0', '1.1.0', '2.0.0'];
  const archives = versions.map((version) => [`${version}.tgz`, packed(chartOf('db', version, { prefix: 'db/' }))]);
  const db = versions.map((version) => ({ name: 'db', version, urls: [`${version}.tgz`] }));
  return { ...Object.fromEntries(archives), 'index.yaml': JSON.stringify({ apiVersion: 'v1', entries: { db } }) };
}

function userOptions(repositories = []) {
  const home = folderOf({ 'repositories.yaml': { repositories } });
  vi.stubEnv('STRAKE_CACHE_DIR', join(home, 'cache'));
  vi.stubEnv('HELM_REPOSITORY_CONFIG', join(home, 'repositories.yaml'));
  vi.stubEnv('DOCKER_CONFIG', home);
  onTestFinished(() => void vi.unstubAllEnvs());
  return { mask: new Mask(), signal: new AbortController().signal };
}

const versionsOf = (resources) =>
  Object.fromEntries(resources.map(({ metadata, data }) => [metadata.name, data.version]));

async function versionsIn(chart, options) {
  const manifests = await templateChart(
    { chart, name: 'shop', namespace: 'store' },
    { sources: sourceContextOf(options) },
  );
  return versionsOf(manifests.map(({ resource }) => resource));
}

describe("an umbrella chart's dependencies", () => {
  test('come from a repository, an alias, a registry and a folder, and the chart is not changed', async () => {
    const { url } = await serve(repositoryFiles());
    const registry = await startRegistry();
    onTestFinished(registry.stop);
    const archive = join(
      folderOf({ 'queue.tgz': packed(chartOf('queue', '3.0.0', { prefix: 'queue/' })) }),
      'queue.tgz',
    );
    await runProgram('helm', ['push', archive, `oci://${registry.host}/charts`, '--plain-http']);
    const dependencies = [
      { name: 'db', version: '1.x', repository: url },
      { name: 'db', version: '2.0.0', repository: '@ours', alias: 'cache' },
      { name: 'db', version: '1.x', repository: url, alias: 'off', condition: 'off.enabled' },
      { name: 'common', version: '*', repository: 'file://../common' },
    ];
    const folder = folderOf({
      ...chartOf('shop', '1.0.0', { prefix: 'shop/', dependencies }),
      'shop/values.yaml': { off: { enabled: false } },
      'shop/.helmignore': 'map.yaml\n',
      ...chartOf('common', '0.1.0', {
        prefix: 'common/',
        dependencies: [{ name: 'queue', version: '^3', repository: `oci://${registry.host}/charts` }],
      }),
    });
    const before = filesIn(folder);
    const options = { ...userOptions([{ name: 'ours', url }]), baseDir: folder };

    const { chart } = await loadChart({ reference: 'shop' }, options);
    const { manifests } = await loadManifests(['shop'], { ...options, appName: 'shop', namespace: 'store' });

    const expected = { db: '1.1.0', cache: '2.0.0', common: '0.1.0', queue: '3.0.0' };
    expect(await versionsIn(chart, options)).toEqual(expected);
    expect(versionsOf(manifests.map(({ resource }) => resource))).toEqual(expected);
    expect(filesIn(folder)).toEqual(before);
    expect((await loadChart({ reference: 'shop' }, options)).chart.digest).toBe(chart.digest);
    writeFiles(folder, { 'common/values.yaml': { a: 'changed' } });
    expect((await loadChart({ reference: 'shop' }, options)).chart.digest).not.toBe(chart.digest);
  });

  test('have the versions of the lock, which asks no server again and must fit Chart.yaml', async () => {
    const { url, requests } = await serve(repositoryFiles());
    const wanting = (version) =>
      chartOf('shop', '1.0.0', { dependencies: [{ name: 'db', version, repository: '@unknown' }] });
    const lock = { dependencies: [{ name: 'db', version: '1.0.0', repository: url }] };
    const reference = folderOf({ ...wanting('1.x'), 'Chart.lock': lock });
    const options = userOptions();

    expect(await versionsIn((await loadChart({ reference }, options)).chart, options)).toEqual({
      shop: '1.0.0',
      db: '1.0.0',
    });
    requests.length = 0;
    await loadChart({ reference }, options);
    expect(requests).toEqual([]);
    writeFiles(reference, wanting('2.x'));
    expect(await failure(loadChart({ reference }, options))).toMatchObject({
      code: 'invalid',
      at: { file: 'Chart.lock' },
    });
  });

  test("get the chart's login only on the chart's own server", async () => {
    const files = repositoryFiles();
    const logins = [];
    await using other = await startWebServer(({ url, headers }, response) => {
      logins.push(headers.authorization);
      respond(response, 200, files[url.slice(1)]);
    });
    await using own = await startWebServer(({ url, headers }, response) =>
      headers.authorization === basic('ann', 'sesame')
        ? respond(response, 200, files[url.slice(1)])
        : respond(response, 401),
    );
    const dependencies = [
      { name: 'db', version: '1.0.0', repository: own.url },
      { name: 'db', version: '2.0.0', repository: other.url, alias: 'cache' },
    ];
    files['shop.tgz'] = packed(chartOf('shop', '1.0.0', { prefix: 'shop/', dependencies }));
    const [url, login, options] = [`${own.url}/shop.tgz`, { username: 'ann', password: 'sesame' }, userOptions()];
    const { sources } = contextOf({ tenant: true, secrets: { login } });

    const { chart } = await loadChart({ reference: url, ...login }, options);
    const { file } = await fetchChartWithDependencies(
      { kind: 'helmChart', from: 'url', url, secretName: 'login' },
      sources,
    );

    for (const path of [chart.path, file])
      expect(await versionsIn({ path }, options)).toEqual({ shop: '1.0.0', db: '1.0.0', cache: '2.0.0' });
    expect(new Set(logins)).toEqual(new Set([undefined]));
  });

  test.for([
    ['a folder outside the fetched files', 'file://../../outside', 'forbidden'],
    ['an alias', '@ours', 'not-found'],
    ['themselves', 'file://.', 'limit'],
  ])("of a tenant's App may not name %s", async ([, repository, code]) => {
    const dependencies = [{ name: 'db', version: '1.0.0', repository }];
    const folder = folderOf({
      ...chartOf('db', '1.0.0', { prefix: 'root/db/', dependencies }),
      ...chartOf('db', '1.0.0', { prefix: 'outside/' }),
    });
    const error = await failure(rendered([{ helmTemplate: { path: 'db' } }], join(folder, 'root'), { tenant: true }));
    expect(error.code).toBe(code);
  });
});

test('a chart in git is loaded with its neighbours, and its pin outlasts a new commit', async () => {
  const server = await startGitServer();
  onTestFinished(server.stop);
  const repository = server.repository('platform');
  const dependencies = [{ name: 'db', version: '*', repository: 'file://../db' }];
  const commit = repository.commit({
    ...chartOf('shop', '1.0.0', { prefix: 'charts/shop/', dependencies }),
    ...chartOf('db', '1.0.0', { prefix: 'charts/db/' }),
  });
  const [reference, options] = [`${repository.url}//charts/shop?ref=main`, userOptions()];

  const { source } = await loadChart({ reference }, options);
  repository.commit(chartOf('db', '2.0.0', { prefix: 'charts/db/' }));

  expect(source).toMatchObject({ name: `${repository.url}//charts/shop`, version: '1.0.0', commit });
  expect((await versionsIn((await loadChart({ reference, pin: source }, options)).chart, options)).db).toBe('1.0.0');
  expect((await versionsIn((await loadChart({ reference }, options)).chart, options)).db).toBe('2.0.0');
});

test('a pinned chart that was published again is refused', async () => {
  const files = repositoryFiles();
  const wanted = { reference: 'db', repository: (await serve(files)).url };
  const { source: pin } = await loadChart(wanted, userOptions());
  files['2.0.0.tgz'] = packed({ ...chartOf('db', '2.0.0', { prefix: 'db/' }), 'db/more': '' });

  expect((await failure(loadChart({ ...wanted, pin }, userOptions()))).code).toBe('unverified');
});

test('templates in several inputs are rendered together, with the values', async () => {
  const baseDir = folderOf({
    'schema.yml': '#@data/values-schema\n---\nsize: small\n',
    'config/map.yml':
      '#@ load("@ytt:data", "data")\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: #@ data.values.size\n',
    'plain.json': JSON.stringify(configMap('plain')),
  });
  const options = { ...userOptions(), baseDir, values: [{ name: 'given', content: 'size: large' }] };

  const { manifests } = await loadManifests(['schema.yml', 'config', 'plain.json'], options);

  expect(manifests.map(({ resource }) => resource.metadata.name)).toEqual(['a', 'large', 'plain']);
  expect((await failure(loadManifests(['plain.json'], options))).message).toContain('values are given');
});

describe("a kustomization's helmCharts", () => {
  const inline = { valuesInline: { a: 'inline' } };
  test.for([
    {
      name: 'inline values over a file',
      entry: { ...inline, valuesFile: 'file.yaml', releaseName: 'main', namespace: 'data' },
    },
    { name: 'inline values under the defaults', entry: { ...inline, valuesMerge: 'merge' } },
    { name: 'inline values in place of a file', entry: { ...inline, valuesFile: 'file.yaml', valuesMerge: 'replace' } },
    { name: 'more files', entry: { ...inline, additionalValuesFiles: ['file.yaml'], nameTemplate: 'named' } },
    { name: 'a chart beside it', entry: { name: 'local', repo: undefined, version: undefined } },
  ])('give what kustomize gives, with $name', async ({ entry }) => {
    const { url } = await serve(repositoryFiles());
    const folder = folderOf({
      'base/kustomization.yaml': { helmCharts: [{ name: 'db', repo: url, version: '1.1.0', ...entry }] },
      'base/file.yaml': { a: 'file', b: 'file' },
      ...chartOf('local', '0.1.0', { prefix: 'base/charts/local/' }),
      'prod/kustomization.yaml': { resources: ['../base', 'map.yaml'], namePrefix: 'prod-' },
      'prod/map.yaml': configMap('own', { a: 'b' }),
    });
    const before = filesIn(folder);

    const { manifests } = await loadManifests([join(folder, 'prod')], userOptions());
    const { documents } = await rendered([{ kustomize: { path: 'prod' } }], folder, { tenant: true });

    expect(filesIn(folder)).toEqual(before);
    const theirs = await runProgram('kustomize', ['build', '--enable-helm', join(folder, 'prod')]);
    expect(theirs).toMatchObject({ code: 0 });
    expect(manifests.map(({ resource }) => resource)).toEqual(parseYaml(theirs.stdout, 'kustomize'));
    expect(documents).toEqual(parseYaml(theirs.stdout, 'kustomize'));
  });

  test.for([
    [{ name: 'absent' }, 'charts/absent does not exist'],
    [{ name: 'db', valuesFile: 'absent.yaml' }, 'absent.yaml does not exist'],
    [{ name: 'notes' }, 'charts/notes holds no Chart.yaml'],
    [{ name: 'db', valuesInLine: {} }, 'valuesInLine is not a known field'],
  ])('name what is wrong with %j', async ([entry, message]) => {
    const folder = folderOf({
      'kustomization.yaml': { helmCharts: [entry] },
      'charts/notes/README.md': '',
      ...chartOf('db', '1.0.0', { prefix: 'charts/db/' }),
    });
    expect((await failure(loadManifests([folder], userOptions()))).message).toContain(message);
  });

  test.for([{ valuesFile: '../outside/values.yaml', name: 'db' }, { name: '../../outside' }])(
    "of a tenant's read nothing outside the fetched files: %j",
    async (entry) => {
      const folder = folderOf({
        'root/kustomization.yaml': { helmCharts: [entry] },
        ...chartOf('db', '1.0.0', { prefix: 'root/charts/db/' }),
        ...chartOf('db', '1.0.0', { prefix: 'outside/' }),
      });
      expect((await failure(rendered([{ kustomize: {} }], join(folder, 'root'), { tenant: true }))).code).toBe(
        'forbidden',
      );
    },
  );
});

test('strake render takes a chart with values and patches, a kustomization and a pipe, with no cluster', async () => {
  const cwd = folderOf({
    ...chartOf('shop', '1.0.0', { prefix: 'shop/' }),
    'shop/crds/crd.yaml': {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: 'crd' },
    },
    'patches.yaml': { patches: [{ patch: JSON.stringify(configMap('shop', { version: 'patched' })) }] },
    'base/kustomization.yaml': { resources: ['map.yaml'], namePrefix: 'a-' },
    'base/map.yaml': configMap('map'),
  });
  const render = async (args, input = '') => {
    const result = await strake(['render', ...args.split(' ')], { cwd, input });
    expect(result).toMatchObject({ code: 0, stderr: '' });
    return parseYaml(result.stdout, 'the output');
  };

  expect(
    await render('-a web -n store --chart shop --values - --set b=set --patches patches.yaml', 'a: piped'),
  ).toMatchObject([
    { kind: 'CustomResourceDefinition' },
    { data: { version: 'patched', values: 'piped set', release: 'store/web' } },
  ]);
  expect(await render('-k base -f base/map.yaml')).toEqual([configMap('a-map'), configMap('map')]);
  expect(await render('-f -', JSON.stringify(configMap('piped')))).toEqual([configMap('piped')]);
});
