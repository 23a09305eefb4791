import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { parseYaml } from '../../src/manifest/index.ts';
import { test } from '../support/cluster.ts';
import { strake } from '../support/strake.ts';
import { app, configMap, filesIn, folderOf, packed, secret, serve, writeFiles, yaml } from './support.ts';

const template = '#@ load("@ytt:data", "data")\n--- #@ data.values\n';
const inline = (paths) => ({ inline: { paths } });
const valuesApp = (valuesFrom, metadata = {}) =>
  app({ fetch: [inline({ 'echo.yml': template })], template: [{ ytt: { valuesFrom } }] }, metadata);

describe('strake fetch', () => {
  test('lays several steps out by index or path, and says what each resolved to', async () => {
    const archive = packed({ 'top/a.yml': 'a' });
    const { url } = await serve({ 'a.tgz': archive });
    const fetch = [
      { http: { url: `${url}/a.tgz`, subPath: 'top' } },
      { ...inline({ 'b.yml': 'b' }), path: 'own/files' },
    ];
    const cwd = folderOf({ 'app.yml': app({ fetch }) });

    const { stdout } = await strake(['fetch', '-f', 'app.yml', '-o', 'out', '--json'], { cwd });

    expect(filesIn(join(cwd, 'out'))).toEqual({ '0/a.yml': 'a', 'own/files/b.yml': 'b' });
    const sha256 = createHash('sha256').update(archive).digest('hex');
    expect(JSON.parse(stdout).sources).toEqual([
      { path: '0', kind: 'http', sha256 },
      { path: 'own/files', kind: 'inline' },
    ]);
  });

  test("replaces its own files, and someone else's only when forced", async () => {
    const cwd = folderOf();
    const fetch = (paths, ...flags) =>
      strake(['fetch', '-f', '-', '-o', 'out', ...flags], { cwd, input: yaml(app({ fetch: [inline(paths)] })) });
    await fetch({ 'old.yml': 'old' });
    await fetch({ 'new.yml': 'new' });
    expect(filesIn(cwd)).toEqual({ 'out/new.yml': 'new' });

    writeFiles(cwd, { 'out/new.yml': 'edited' });
    expect(await fetch({ 'third.yml': '' })).toMatchObject({ code: 1, stderr: expect.stringContaining('new.yml') });
    expect(filesIn(cwd)).toEqual({ 'out/new.yml': 'edited' });

    await fetch({ 'third.yml': '' }, '--force');
    expect(filesIn(cwd)).toEqual({ 'out/third.yml': '' });
  });

  // Linux answers for the second that its parent is missing, which keeps a naive mkdir -p going for ever.
  test.for(['app.yml/out', '/proc/none/out'])('says that the folder %s cannot be made', async (output) => {
    const cwd = folderOf({ 'app.yml': app({ fetch: [inline({ a: '' })] }) });
    const { stderr } = await strake(['fetch', '-f', 'app.yml', '-o', output], { cwd });
    expect(stderr).toContain(`${output}: it cannot be written`);
  });

  test('never empties the working folder', async () => {
    const cwd = folderOf({ 'app.yml': app({ fetch: [inline({ a: '' })] }) });
    expect((await strake(['fetch', '-f', 'app.yml', '-o', '.', '--force'], { cwd })).code).toBe(1);
    expect(Object.keys(filesIn(cwd))).toEqual(['app.yml']);
  });
});

describe('strake render', () => {
  test("takes Secrets and ConfigMaps from the files, from the App's namespace only", async () => {
    const elsewhere = { ...secret('s', { v: 'a: wrong' }), metadata: { name: 's', namespace: 'other' } };
    const encoded = { ...secret('s', { w: 'b: plain' }), data: { v: Buffer.from('a: encoded').toString('base64') } };
    const cwd = folderOf({
      'app.yml': valuesApp([{ secretRef: { name: 's' } }, { configMapRef: { name: 'c' } }]),
      'more/objects.yml': yaml(encoded, elsewhere, configMap('c', { v: 'c: map' })),
    });
    const { stdout } = await strake(['render', '-f', 'app.yml', '-f', 'more'], { cwd });
    expect(parseYaml(stdout, 'out')).toEqual([{ a: 'encoded', b: 'plain', c: 'map' }]);
  });

  test('asks a cluster that is named for the rest, and no other', async ({ cluster }) => {
    await cluster.create(secret('live', { v: 'password: from-cluster' }));
    const items = [
      { name: 'version', kubernetesVersion: {} },
      { name: 'apis', kubernetesAPIs: {} },
    ];
    const input = yaml(
      valuesApp([{ secretRef: { name: 'live' } }, { downwardAPI: { items } }], { namespace: cluster.namespace }),
    );

    const [values] = JSON.parse((await cluster.strake(['render', '-f', '-', '--json'], { input })).stdout).items;
    expect(values).toEqual({
      password: 'from-cluster',
      version: expect.stringMatching(/^1\.\d+\.\d+$/),
      apis: expect.arrayContaining(['v1', 'apps/v1', 'autoscaling/v1', 'autoscaling/v2']),
    });

    const HOME = folderOf({ '.kube/config': readFileSync(cluster.kubeconfig) });
    const unnamed = await strake(['render', '-f', '-'], { input, env: { HOME, KUBECONFIG: '' } });
    expect(unnamed.stderr).toContain(`the Secret ${cluster.namespace}/live is not in the files`);
  });

  test('leaves no value of a Secret in the cache, or in an error', async () => {
    const fetch = [
      inline({ 'a.yml': 'public: text' }),
      { inline: { pathsFrom: [{ secretRef: { name: 's', directoryPath: 'in' } }] } },
    ];
    const env = { STRAKE_CACHE_DIR: folderOf() };
    const run = (text) => {
      const input = yaml(app({ fetch, template: [{ ytt: { paths: ['0', '1/in'] } }] }), secret('s', { 'b.yml': text }));
      return strake(['render', '-f', '-', '--debug'], { input, env });
    };

    expect((await run('password: hunter2')).stdout).toBe('public: text\n---\npassword: hunter2\n');
    const failed = await run('password: #@ "hunter2" + 1');
    expect([failed.code, failed.stderr.includes('hunter2')]).toEqual([1, false]);
    const cached = Object.values(filesIn(env.STRAKE_CACHE_DIR)).join();
    expect([cached.includes('public: text'), cached.includes('hunter2')]).toEqual([true, false]);
  });

  test("renders a Package's template on a local folder", async () => {
    const spec = { refName: 'shop.example.com', version: '1.0.0', template: { spec: { template: [{ ytt: {} }] } } };
    const pkg = {
      apiVersion: 'data.packaging.carvel.dev/v1alpha1',
      kind: 'Package',
      metadata: { name: 'shop.example.com.1.0.0' },
      spec,
    };
    const cwd = folderOf({ 'package.yml': pkg, 'work/a.yml': 'a: #@ 1 + 1' });
    expect((await strake(['render', '-f', 'package.yml', '--from', 'work'], { cwd })).stdout).toBe('a: 2\n');
  });

  test.for([
    {
      name: 'a misspelt field',
      files: yaml(app({ template: [{ ytt: { pahts: [] } }] })),
      error: /app.yml:8: .*pahts.*\n.*did you mean paths/,
    },
    { name: 'an empty file', files: '', error: /holds no resources/ },
    { name: 'two Apps', files: yaml(app({}), app({}, { name: 'other' })), error: /pick one with -a: shop, other/ },
  ])('explains $name', async ({ files, error }) => {
    const result = await strake(['render', '-f', 'app.yml'], { cwd: folderOf({ 'app.yml': files }) });
    expect(result).toMatchObject({ code: 1, stderr: expect.stringMatching(error) });
  });
});
