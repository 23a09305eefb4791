import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { toYaml } from '../../src/manifest/index.ts';
import { indexBatches } from '../../src/sources/helm/index-batches.ts';
import { jsonBatches } from '../../src/sources/helm/json-batches.ts';
import {
  fetchChartArchive,
  fetchSource,
  listRegistryChartVersions,
  pinSource,
  readChartIndex,
  resolveSource,
} from '../../src/sources/index.ts';
import { failure } from '../support/failure.ts';
import { folderOf } from '../support/files.ts';
import { runProgram } from '../support/programs.ts';
import { sha256, startRegistry } from '../support/registry.ts';
import { startS3 } from '../support/s3.ts';
import { basic, respond, startWebServer } from '../support/servers.ts';
import { fetchedFiles, newCache, tenant, tgz, withLogin } from './support.ts';

let s3: ReturnType<typeof startS3>;
beforeAll(() => {
  // It takes some seconds to start, which the tests before its own fill.
  s3 = startS3('charts');
});
afterAll(async () => (await s3).stop());

const chartArchive = (version, note = '') =>
  tgz({
    'demo/Chart.yaml': `apiVersion: v2\nname: demo\nversion: ${version}\nappVersion: 1.10\n`,
    'demo/values.yaml': `note: ${note || version}`,
  });
const entry = (version, url, archive) => ({
  name: 'demo',
  version,
  urls: [url],
  ...(archive && { digest: sha256(archive).slice(7) }),
});
const indexOf = (...entries) => toYaml({ apiVersion: 'v1', entries: { demo: entries } });
const chart = (url, version, secretName) => ({
  kind: 'helmChart',
  from: 'repository',
  repository: { url, secretName },
  name: 'demo',
  version,
});
const noteOf = async (source, context) => (await fetchedFiles(source, context))['values.yaml'].slice('note: '.length);

/** Serves `files`, which may be changed, with ETags. */
function serveFiles(files, login = undefined) {
  return startWebServer(({ url, headers }, response) => {
    const body = files[url];
    if (login && headers.authorization !== login) return respond(response, 401);
    if (body === undefined) return respond(response, 404);
    const etag = `"${body.length}"`;
    return headers['if-none-match'] === etag ? respond(response, 304) : respond(response, 200, body, { etag });
  });
}

async function helm(...args) {
  const home = folderOf();
  const { code, stderr } = await runProgram('helm', args, {
    env: { HELM_CONFIG_HOME: home, HELM_CACHE_HOME: home, HELM_DATA_HOME: home },
  });
  expect(code, stderr).toBe(0);
}

test('a chart is chosen by range from an index that Helm made', async () => {
  const versions = ['1.0.0', '1.2.0', '2.0.0', '2.1.0-rc.1'];
  const archives = Object.fromEntries(
    await Promise.all(versions.map(async (version) => [`demo-${version}.tgz`, await chartArchive(version)])),
  );
  const folder = folderOf(archives);
  await helm('repo', 'index', folder);
  const names = ['index.yaml', ...Object.keys(archives)];
  await using web = await serveFiles(
    Object.fromEntries(names.map((name) => [`/charts/${name}?key=1`, readFileSync(join(folder, name))])),
  );
  const url = `${web.url}/charts?key=1`;
  const context = tenant();

  expect(
    await Promise.all([undefined, '1.0.0', '^1', '>0.0.0-0'].map((range) => noteOf(chart(url, range), context))),
  ).toEqual(['2.0.0', '1.0.0', '1.2.0', '2.1.0-rc.1']);
  web.take();
  const { file, resolved } = await fetchChartArchive(chart(url, '1.0.0'), context);
  expect(web.take()).toEqual(['GET /charts/index.yaml?key=1']);
  expect(resolved).toMatchObject({ name: 'demo', version: '1.0.0', digest: sha256(readFileSync(file)) });
  expect((await failure(fetchSource(chart(url, '3.x'), context))).text).toMatch(/no version of demo .* matches '3.x'/);
  expect((await failure(fetchSource({ ...chart(url), name: 'dmeo' }, context))).waysOn).toEqual(['did you mean demo?']);
});

test("one repository's chart is never served for another's, nor a private one to a stranger", async () => {
  const [first, second] = [await chartArchive('1.0.0', 'first'), await chartArchive('1.0.0', 'second')];
  const repository = (name, served, listed, login) =>
    serveFiles({ '/index.yaml': indexOf(entry('1.0.0', name, listed)), [`/${name}`]: served }, login);
  await using closed = await repository('demo-1.0.0.tgz', first, first, basic('ann', 'pw'));
  await using open = await repository('demo-helm-3-chart.tgz', second, second);
  await using lying = await repository('demo-1.0.0.tgz', second, first);
  const cache = newCache();

  expect(
    await noteOf(chart(closed.url, '1.0.0', 'login'), withLogin({ username: 'ann', password: 'pw' }, { cache })),
  ).toBe('first');
  expect(await noteOf(chart(open.url, '1.0.0'), tenant({ cache }))).toBe('second');
  expect((await failure(fetchSource(chart(closed.url, '1.0.0'), tenant({ cache })))).code).toBe('unauthorized');
  expect(await noteOf(chart(lying.url, '1.0.0'), tenant({ cache }))).toBe('second');
});

test("a wrong digest in an index gives a warning, as Helm ignores it, and a lock's digest is enforced", async () => {
  const [listed, served] = [await chartArchive('1.0.0', 'listed'), await chartArchive('1.0.0', 'served')];
  await using web = await serveFiles({
    '/index.yaml': indexOf(entry('1.0.0', 'demo.tgz', listed)),
    '/demo.tgz': served,
  });
  const source = chart(web.url, '1.0.0');
  const context = tenant();

  const { resolved } = await fetchSource(source, context);
  web.requests.length = 0;
  await fetchSource(source, context);

  expect(resolved.digest).toBe(sha256(served));
  expect(context.warnings()).toEqual(Array(2).fill(expect.stringContaining(`index says ${sha256(listed)}`)));
  expect(web.requests.map(({ headers }) => 'if-none-match' in headers)).toEqual([true, true]);
  expect(await noteOf(pinSource(source, resolved), context)).toBe('served');
  const locked = { ...resolved, digest: sha256(listed) };
  for (const form of [source, { kind: 'helmChart', from: 'url', url: `${web.url}/demo.tgz` }])
    expect((await failure(fetchSource(pinSource(form, locked), context))).code).toBe('unverified');
});

test("a repository's login does not go to a chart on another server", async () => {
  await using other = await serveFiles({ '/demo.tgz': await chartArchive('1.0.0') });
  await using web = await serveFiles({ '/index.yaml': indexOf(entry('1.0.0', `${other.url}/demo.tgz`)) }, 'Bearer abc');

  expect(await noteOf(chart(web.url, '1.0.0', 'login'), withLogin({ token: 'abc' }))).toBe('1.0.0');
  expect(other.requests[0].headers.authorization).toBeUndefined();
  const direct = await resolveSource({ kind: 'helmChart', from: 'url', url: `${other.url}/demo.tgz` }, tenant());
  expect(direct.resolved).toMatchObject({ name: 'demo', version: '1.0.0', appVersion: '1.10' });
});

const untidy = `apiVersion: v1
entries:
    none:
    demo:
        - version: 1.10
          urls: &urls [a.tgz]
          description: |
            - not an entry
        -
        - {version: latest, urls: *urls}
        - {version: 3.0.0}
# a remark
        - version: v1.9.0
          urls: *urls
`;

test.for([
  ['untidy YAML', untidy],
  ['a mark and CRLF', `\ufeff${untidy.replaceAll('\n', '\r\n')}`],
  ['UTF-16', Buffer.from(`\ufeff${untidy}`, 'utf16le')],
  ['an alias far from its anchor', untidy.replace('- not an entry', 'x'.repeat(200_000))],
  ['JSON', JSON.stringify({ entries: { demo: [entry('v1.9.0', 'a.tgz'), null, entry('1.10', 'a.tgz')] } })],
])('an index in %s lists its valid versions, highest first', async ([, text]) => {
  await using web = await serveFiles({ '/index.yaml': text });
  const { charts } = await readChartIndex({ url: web.url }, tenant());

  expect([...charts].map(([name, versions]) => [name, versions.map(({ version }) => version)])).toEqual([
    ['demo', ['1.10', 'v1.9.0']],
  ]);
});

test.for([
  ['<html>Sign in</html>', { message: expect.stringContaining('is not the index of a Helm repository') }],
  ['', { code: 'invalid' }],
  ['entries:\n  demo:\n  - version: "1\n', { code: 'invalid', at: { line: 3 } }],
  ['{"entries": {"demo": [{"version": "1', { code: 'invalid' }],
])('the index %j is refused', async ([text, expected]) => {
  await using web = await serveFiles({ '/index.yaml': text });
  expect(await failure(readChartIndex({ url: web.url }, tenant()))).toMatchObject(expected);
});

test('fifty callers of a 30 MB index cause one download and one parse, in small batches; later it costs a 304', async () => {
  const version = (name, minor) =>
    `  - apiVersion: v2\n    description: ${'About it. '.repeat(110)}\n    name: ${name}\n    urls:\n    - ${name}-1.${minor}.0.tgz\n    version: 1.${minor}.0\n`;
  const versionsOf = (name) =>
    `  ${name}:\n${Array.from({ length: 250 }, (_, minor) => version(name, minor)).join('')}`;
  const text = Buffer.from(
    `apiVersion: v1\nentries:\n${Array.from({ length: 100 }, (_, index) => versionsOf(`chart${index}`)).join('')}generated: now\n`,
  );
  await using web = await startWebServer(({ headers }, response) =>
    headers['if-none-match']
      ? respond(response, 304)
      : respond(response, 200, gzipSync(text), { etag: '"1"', 'content-encoding': 'gzip' }),
  );
  const context = tenant();
  const indexes = await Promise.all(
    Array.from({ length: 50 }, () => readChartIndex({ url: web.url }, tenant({ cache: context.cache }))),
  );
  indexes.push(await readChartIndex({ url: web.url }, context));

  expect(text.length).toBeGreaterThan(30e6);
  expect(web.requests.map(({ headers }) => headers['if-none-match'])).toEqual([undefined, '"1"']);
  expect(new Set(indexes.map(({ charts }) => charts)).size).toBe(1);
  expect([...indexes[0].charts.values()].map((versions) => `${versions.length} ${versions[0].version}`)).toEqual(
    Array(100).fill('250 1.249.0'),
  );
  for await (const batch of indexBatches([text])) expect(batch.length).toBeLessThan(150_000);
});

test('an index in JSON is cut into small batches that hold all of it, wherever its chunks end', async () => {
  const awkward = fc.string({ unit: fc.constantFrom('"', '\\', '{', '}', '[', ']', ',', ':', 'é', 'entries') });
  const filler = 'x'.repeat(20_000);
  const versions = fc.array(fc.record({ note: awkward, urls: fc.array(awkward), filler: fc.constant(filler) }));
  const check = async (entries, indent, size) => {
    const bytes = Buffer.from(JSON.stringify({ serverInfo: { entries: {} }, entries, generated: '' }, null, indent));
    const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
      bytes.subarray(at * size, (at + 1) * size),
    );
    const found = {};
    for await (const batch of jsonBatches(chunks)) {
      expect(batch.length).toBeLessThan(160_000);
      for (const [name, some] of Object.entries(JSON.parse(batch).entries))
        found[name] = [...(found[name] ?? []), ...some];
    }
    expect(JSON.stringify(found)).toBe(JSON.stringify(entries));
  };
  const charts = fc.dictionary(awkward, versions, { minKeys: 3 });
  await fc.assert(fc.asyncProperty(charts, fc.nat(2), fc.integer({ min: 500, max: 9000 }), check), {
    seed: 1,
    numRuns: 15,
  });
});

test('a chart that Helm pushed to a registry is found by version, by range and as an image', async ({
  onTestFinished,
}) => {
  const registry = await startRegistry();
  onTestFinished(registry.stop);
  const url = `oci://${registry.host}/charts`;
  for (const version of ['1.0.0+build.1', '1.1.0']) {
    await helm('push', join(folderOf({ 'demo.tgz': await chartArchive(version) }), 'demo.tgz'), url, '--plain-http');
  }
  await using web = await serveFiles({ '/index.yaml': indexOf(entry('1.1.0', `${url}/demo:1.1.0`)) });

  expect(await noteOf(chart(url, '1.0.0+build.1'))).toBe('1.0.0+build.1');
  expect(await noteOf(chart(`${url}/`, '~1.0'))).toBe('1.0.0+build.1');
  expect(await noteOf(chart(url))).toBe('1.1.0');
  expect(await noteOf(chart(web.url))).toBe('1.1.0');
  expect(await noteOf({ kind: 'image', image: `${url}/demo:1.1.0` })).toBe('1.1.0');
  expect(await listRegistryChartVersions({ url: `${url}/demo` }, tenant())).toEqual(['1.1.0', '1.0.0+build.1']);
});

test('a chart in a ConfigMap follows its edits', async () => {
  const cache = newCache();
  const source = { kind: 'helmChart', from: 'configMap', name: 'chart' };
  const holding = (data) => tenant({ cache, configMaps: { chart: data } });

  for (const note of ['one', 'two'])
    expect(await noteOf(source, holding({ 'demo.tgz': await chartArchive('1.0.0', note) }))).toBe(note);
  expect((await failure(fetchSource(source, holding({ a: '', b: '' })))).text).toMatch(
    /has 2 keys, not one\n.*one of: a, b/,
  );
  expect((await failure(fetchSource(source, holding({ a: await tgz({ 'demo/x': '' }) })))).message).toMatch(
    /is not a Helm chart/,
  );
});

test("S3 serves charts by relative and s3:// addresses, with a Secret's keys or the user's own", async ({
  onTestFinished,
}) => {
  const { url, keys, put } = await s3;
  const [first, second] = [await chartArchive('1.0.0+a'), await chartArchive('2.0.0')];
  await put('stable/demo-1.0.0+a.tgz', first);
  await put('other place/demo.tgz', second);
  await put(
    'stable/index.yaml',
    indexOf(entry('1.0.0+a', 'demo-1.0.0+a.tgz', first), entry('2.0.0', 's3://charts/other place/demo.tgz', second)),
  );
  const login = { AWS_ENDPOINT: url, AWS_ACCESS_KEY_ID: keys.accessKeyId, AWS_SECRET_ACCESS_KEY: keys.secretAccessKey };
  const cache = newCache();
  const asTenant = (version, secret, settings = {}) =>
    noteOf(chart('s3://charts/stable', version, 'login'), withLogin(secret, { cache, ...settings }));

  expect(await asTenant('1.x', login)).toBe('1.0.0+a');
  expect(await asTenant('2.x', login)).toBe('2.0.0');
  expect((await failure(asTenant('2.x', { ...login, AWS_SECRET_ACCESS_KEY: 'wrong' }))).code).toBe('forbidden');

  const home = folderOf({
    credentials: `[default]\naws_access_key_id=${keys.accessKeyId}\naws_secret_access_key=${keys.secretAccessKey}\n`,
  });
  for (const name of Object.keys(process.env).filter((variable) => variable.startsWith('AWS_')))
    vi.stubEnv(name, undefined);
  const env = {
    AWS_ENDPOINT_URL: url,
    AWS_SHARED_CREDENTIALS_FILE: join(home, 'credentials'),
    AWS_CONFIG_FILE: join(home, 'none'),
    AWS_EC2_METADATA_DISABLED: 'true',
  };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());
  expect(await noteOf(chart('s3://charts/stable'), tenant({ cache, ambientCredentials: true }))).toBe('2.0.0');
  expect((await failure(asTenant('2.x', { AWS_ENDPOINT: url }))).code).toBe('forbidden');
  // Nor does a dashboard on a laptop sign for an endpoint that a tenant names.
  const onLaptop = { ambientCredentials: true, tenantGuard: true };
  expect((await failure(asTenant('2.x', { AWS_ENDPOINT: url }, onLaptop))).code).toBe('forbidden');
});
