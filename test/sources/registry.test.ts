import { randomBytes } from 'node:crypto';
import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { createAuthority } from '../../src/sandbox/index.ts';
import {
  Cache,
  fetchSource,
  pinSource,
  pullFiles,
  pushFiles,
  resolveImage,
  resolveSource,
} from '../../src/sources/index.ts';
import { failure } from '../support/failure.ts';
import { filesIn, folderOf } from '../support/files.ts';
import { repositoryOf, sha256, startRegistry } from '../support/registry.ts';
import { basic, firstBytes, forward, hangUp, respond, startWebServer } from '../support/servers.ts';
import {
  fetchedFiles,
  imagesLock,
  newCache,
  pushBundle,
  tenant,
  tgz,
  tryBundle,
  uniqueName,
  withLogin,
} from './support.ts';

let registry: Awaited<ReturnType<typeof startRegistry>>;
let guarded: typeof registry;
const ann = { username: 'ann', password: 'hunter2' };
const auth = btoa('ann:hunter2');

beforeAll(async () => {
  [registry, guarded] = await Promise.all([startRegistry(), startRegistry({ users: { ann: 'hunter2' } })]);
});
afterAll(() => Promise.all([registry?.stop(), guarded?.stop()]));

const image = (text, fields = {}) => ({ kind: 'image', image: text, ...fields });
const blobRequests = (requests) => requests.filter((request) => request.includes('/blobs/'));

/** A new repository, and a proxy in front of its registry. */
async function proxied(handler = undefined, options = {}) {
  const path = uniqueName();
  const proxy = await startWebServer(handler, { upstream: registry.url, ...options });
  return Object.assign(proxy, { path, name: `${proxy.host}/${path}`, repository: repositoryOf(registry, path) });
}

async function pushGuarded(prefix = 'private') {
  const name = `${guarded.host}/${uniqueName(prefix)}:v1`;
  const folder = folderOf({ '.imgpkg/images.yml': imagesLock(), 'a.yml': name });
  const pushed = await pushFiles(name, { as: 'bundle', paths: [folder] }, tenant({ registryLogin: () => ann }));
  return { name, pinned: pushed.image };
}

test('layers lie over each other, with whiteouts, absolute names and files that ORAS pushed', async () => {
  const repository = repositoryOf(registry, uniqueName());
  const lower = await tgz({ 'app/old': '1', 'app/kept': '1', 'app/changed': '1', 'app/cleared/old': '1', other: '1' });
  const upper = await tgz({
    'app/.wh.old': '',
    '/app/changed': '2',
    'app/cleared/new': '2',
    'app/cleared/.wh..wh..opq': '',
  });
  const file = {
    bytes: '3',
    mediaType: 'application/yaml',
    annotations: { 'org.opencontainers.image.title': 'app/plain' },
  };
  await repository.pushImage([lower, upper, file], { tag: 'latest' });
  const expected = { kept: '1', changed: '2', 'cleared/new': '2', plain: '3' };

  expect(await fetchedFiles(image(repository.name, { subPath: 'app' }))).toEqual(expected);
  expect(Object.keys(await fetchedFiles(image(repository.name)))).toEqual([
    ...Object.keys(expected)
      .sort()
      .map((name) => `app/${name}`),
    'other',
  ]);
});

test('a platform is picked from an index', async () => {
  const repository = repositoryOf(registry, uniqueName());
  const push = async (architecture) =>
    repository.pushImage([await tgz({ arch: architecture })], { platform: { os: 'linux', architecture } });
  const [arm, amd] = [await push('arm64'), await push('amd64')];
  const index = await repository.pushIndex([arm, amd], 'v1');
  const resolve = (platform) => resolveImage(`${repository.name}:v1`, tenant(), { platform });

  expect(await fetchedFiles(image(index.ref))).toEqual({ arch: 'amd64' });
  expect(await resolve()).toEqual({ image: index.ref, digest: index.digest, tag: 'v1' });
  expect(await resolve({ architecture: 'arm64' })).toMatchObject({ image: arm.ref, index: index.ref });
  expect((await failure(resolve({ os: 'linux' }))).message).toMatch(/more than one image/);
  expect((await failure(resolve({ os: 'plan9' }))).text).toMatch(/it has linux\/arm64, linux\/amd64/);
});

test('a hundred apps cause one download; then a tag costs one request and a digest none', async () => {
  await using proxy = await proxied();
  const pushed = await pushBundle(proxy.repository, { 'a.yml': 'one' }, [], 'v1');
  const source = { kind: 'imgpkgBundle', image: `${proxy.name}:v1` };
  const cache = newCache();

  const [first] = await Promise.all(Array.from({ length: 100 }, () => fetchSource(source, tenant({ cache }))));
  expect(proxy.take().filter((request) => request.endsWith(pushed.layers[0].digest))).toHaveLength(1);
  expect(await fetchSource(source, tenant({ cache }))).toEqual(first);
  expect(proxy.take()).toEqual([`HEAD /v2/${proxy.path}/manifests/v1`]);

  await pushBundle(proxy.repository, { 'a.yml': 'two' }, [], 'v1');
  expect((await resolveSource(source, tenant({ cache }))).contentId).not.toBe(first.contentId);
  expect(blobRequests(proxy.take())).toEqual([]);
  expect((await fetchedFiles(source, tenant({ cache })))['a.yml']).toBe('two');
  await proxy.stop();
  expect((await fetchedFiles(pinSource(source, first.resolved), tenant({ cache })))['a.yml']).toBe('one');
});

test('a tag is selected by range from a list in pages', async () => {
  const tags = ['1.0.0', '1.10.0', '1.2.0', '2.0.0', 'latest', 'v1.11.0', 'v1.12.0-rc.1'];
  // This registry gives all tags at once.
  await using proxy = await proxied(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, registry.url);
    if (!pathname.endsWith('/tags/list')) return false;
    const all = (await (await fetch(registry.url + pathname)).json()).tags.sort();
    const page = all.filter((tag) => tag > (searchParams.get('last') ?? '')).slice(0, 2);
    return respond(
      response,
      200,
      { tags: page },
      page.at(-1) !== all.at(-1) && { link: `<${pathname}?n=2&last=${page.at(-1)}>; rel="next"` },
    );
  });
  for (const tag of tags) await proxy.repository.pushImage([await tgz({ tag })], { tag });
  const select = (constraints, name = proxy.name) => fetchedFiles(image(name, { tagSelection: { constraints } }));

  expect(await select('1.x')).toEqual({ tag: 'v1.11.0' });
  expect((await failure(select('>2.0.0'))).text).toMatch(
    /no tag of .* satisfies '>2.0.0'\nthe highest version is 2.0.0/,
  );
  expect((await failure(select('1.x', `${proxy.name}:latest`))).message).toMatch(/both a tagSelection and a tag/);
});

test('token auth works with each shape of Secret, and for strangers on a public repository', async () => {
  const [{ name }, open] = await Promise.all([pushGuarded(), pushGuarded('public')]);
  const scope = `repository:${/\/(.*):/.exec(name)[1]}:pull`;
  const { token } = await (
    await fetch(`${guarded.tokens.url}/token?scope=${scope}`, { headers: { authorization: basic('ann', 'hunter2') } })
  ).json();
  const config = (auths) => ({ '.dockerconfigjson': JSON.stringify({ auths }) });
  const logins = [
    ann,
    { token },
    { hostname: guarded.host, 'identity-token': 'hunter2' },
    config({ [`https://${guarded.host}/v1/`]: { auth } }),
    config({ [guarded.host]: { username: 'ann', password: 'wrong' }, [`${guarded.host}/private`]: ann }),
    { '.dockercfg': JSON.stringify({ [guarded.host]: ann }) },
  ];

  for (const login of logins)
    expect((await fetchedFiles(image(name, { secretName: 'login' }), withLogin(login)))['a.yml']).toBe(name);
  expect((await fetchedFiles(image(open.name, { secretName: 'login' }), withLogin(config({}))))['a.yml']).toBe(
    open.name,
  );
  const elsewhere = await failure(
    fetchSource(image(name, { secretName: 'login' }), withLogin(config({ 'example.com': ann }))),
  );
  expect(elsewhere.text).toContain(`a login for ${guarded.host} in the Secret login, which has none`);
});

test('a private bundle in the cache is served only to callers who could pull it', async () => {
  const { name, pinned } = await pushGuarded();
  const cache = newCache();
  const fetchAs = (login, text) =>
    fetchSource({ kind: 'imgpkgBundle', image: text, secretName: login && 'login' }, withLogin(login, { cache }));
  await fetchAs(ann, name);

  for (const login of [undefined, { ...ann, password: 'hunter3' }]) {
    for (const text of [name, pinned]) {
      const error = await failure(fetchAs(login, text));
      expect([error.code, /hunter/.test(error.text)]).toEqual(['unauthorized', false]);
    }
  }
  guarded.tokens.take();
  await fetchAs(ann, name);
  expect(guarded.tokens.take()).toEqual([]);
});

test("a manifest in one's own registry does not unlock a stranger's cached blob", async () => {
  const repository = repositoryOf(registry, uniqueName());
  const { ref, digest } = await repository.pushImage([await tgz({ secret: 'text' })]);
  const cache = newCache();
  await fetchSource(image(ref), tenant({ cache }));
  await using own = await startWebServer(({ url }, response) => url.includes('/blobs/') && respond(response, 404), {
    upstream: registry.url,
  });

  const copy = image(`${repository.name.replace(registry.host, own.host)}@${digest}`);
  expect((await failure(fetchSource(copy, tenant({ cache })))).code).toBe('not-found');
});

test("the command line uses Docker's config, its helpers and imgpkg's variables", async () => {
  const { name } = await pushGuarded();
  const helpers = folderOf({
    'docker-credential-test': `#!/bin/sh\n[ "$1 $(cat)" = "get ${guarded.host}" ] && echo '{"Username":"ann","Secret":"hunter2"}'`,
  });
  chmodSync(join(helpers, 'docker-credential-test'), 0o755);
  const docker = (config) => ({
    DOCKER_CONFIG: folderOf({ 'config.json': `\ufeff${JSON.stringify(config)}` }),
    PATH: helpers + delimiter + process.env.PATH,
  });
  const pull = async (env, ...flags) => (await tryBundle(['pull', '-b', name, '-o', folderOf(), ...flags], env)).stderr;

  const outcomes = await Promise.all([
    pull(docker({ auths: { [guarded.host]: { auth } } })),
    pull(docker({ credHelpers: { [guarded.host]: 'test' }, credsStore: 'absent' })),
    pull({
      IMGPKG_REGISTRY_HOSTNAME_0: guarded.host,
      IMGPKG_REGISTRY_USERNAME_0: 'ann',
      IMGPKG_REGISTRY_PASSWORD_0: 'hunter2',
    }),
    pull(docker({ credsStore: 'absent' })),
    pull(docker({ credsStore: 'test' }), '--registry-anon'),
  ]);
  expect(outcomes.map((stderr) => stderr.includes('error:'))).toEqual([false, false, false, true, true]);
  expect(outcomes[3]).toMatch(/cannot run docker-credential-absent[\s\S]*401[\s\S]*docker login/);
});

test('basic auth over TLS works, and the login does not follow a redirect to blob storage', async () => {
  const authority = createAuthority('test');
  await using storage = await startWebServer(undefined, { upstream: registry.url });
  await using proxy = await proxied(
    ({ url, headers }, response) => {
      if (headers.authorization !== basic('ann', 'hunter2'))
        return respond(response, 401, '', { 'www-authenticate': 'Basic realm="test"' });
      return url.includes('/blobs/') && respond(response, 307, '', { location: storage.url + url });
    },
    { tls: authority.issue({ name: 'registry', hosts: ['127.0.0.1'] }) },
  );
  await proxy.repository.pushImage([await tgz({ a: 'text' })], { tag: 'latest' });
  const source = image(proxy.name, { secretName: 'login' });

  expect((await failure(fetchSource(source, withLogin(ann)))).message).toMatch(/certificate .* is not trusted/);
  expect(await fetchedFiles(source, withLogin({ ...ann, 'ca.crt': authority.cert }))).toEqual({ a: 'text' });
  expect(storage.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
});

test('a registry that hides private repositories behind 404 is logged in to', async () => {
  await using proxy = await proxied(
    ({ url, headers }, response) =>
      !headers.authorization &&
      respond(response, url === '/v2/' ? 401 : 404, '', url === '/v2/' && { 'www-authenticate': 'Basic' }),
  );
  await proxy.repository.pushImage([await tgz({ a: 'text' })], { tag: 'latest' });

  expect(await fetchedFiles(image(proxy.name, { secretName: 'login' }), withLogin(ann))).toEqual({ a: 'text' });
});

test('429 is waited out for as long as Retry-After says', async () => {
  await using proxy = await proxied(
    (_, response) => proxy.requests.length === 1 && respond(response, 429, '', { 'retry-after': '1' }),
  );
  await proxy.repository.pushImage([await tgz({ a: 'text' })], { tag: 'latest' });
  const context = tenant();

  expect(await fetchedFiles(image(proxy.name), context)).toEqual({ a: 'text' });
  expect(context.events.filter(({ type }) => type === 'retry')).toMatchObject([
    { afterMs: 1000, cause: 'the server answered 429' },
  ]);
});

test('a blob whose connection is cut again and again is taken up where it stopped', async () => {
  const bytes = randomBytes(700_000);
  await using proxy = await proxied(
    (request, response) =>
      request.url.includes('/blobs/') &&
      forward(request, response, registry.url, firstBytes(100_000, hangUp(response))),
  );
  await proxy.repository.pushImage([await tgz({ bytes })], { tag: 'latest' });
  const { folder } = await fetchSource(image(proxy.name), tenant());

  expect(readFileSync(join(folder, 'bytes')).equals(bytes)).toBe(true);
  const starts = proxy.requests.flatMap(({ headers }) => headers.range ?? []).map((range) => Number(/\d+/.exec(range)));
  expect(starts.length).toBeGreaterThanOrEqual(7);
  expect(starts).toEqual([...new Set(starts)].sort((a, b) => a - b));
});

test.for([403, 404, 405])(
  'a registry that answers HEAD with %i takes a push, and an unchanged tag still costs one request',
  async (status) => {
    await using proxy = await proxied(({ method }, response) => method === 'HEAD' && respond(response, status));
    const push = () => pushFiles(`${proxy.name}:v1`, { as: 'image', paths: [folderOf({ a: 'text' })] }, tenant());
    await push();
    proxy.take();
    await push();
    if (status !== 404) expect(proxy.take().filter((request) => request.includes('/uploads/'))).toEqual([]);

    const context = tenant();
    for (const _ of [1, 2]) expect(await fetchedFiles(image(`${proxy.name}:v1`), context)).toEqual({ a: 'text' });
    proxy.take();
    await fetchSource(image(`${proxy.name}:v1`), context);
    expect(proxy.take()).toEqual([`GET /v2/${proxy.path}/manifests/v1`]);
  },
);

test.for(['/manifests/', '/blobs/'])('what was changed under %s on the way is refused, and not kept', async (part) => {
  async function* changed(chunks) {
    for await (const chunk of chunks)
      yield Buffer.from(
        chunk
          .toString('latin1')
          .replace('+gzip', '+gzop')
          .replace(/^./s, (first) => (first === '{' ? first : 'x')),
        'latin1',
      );
  }
  await using proxy = await proxied(
    (request, response) => request.url.includes(part) && forward(request, response, registry.url, changed),
  );
  const { digest } = await proxy.repository.pushImage([await tgz({ a: 'text' })], { tag: 'v1' });
  const context = tenant();

  for (const reference of [':v1', `@${digest}`])
    expect((await failure(fetchSource(image(proxy.name + reference), context))).code).toBe('unverified');
  proxy.handler = undefined;
  expect(filesIn((await fetchSource(image(`${proxy.name}:v1`), context)).folder)).toEqual({ a: 'text' });
});

test.for([
  ['ends with other bytes', (response, rest) => response.end(Buffer.alloc(rest.length)), 'unverified'],
  ['is cut for good', (response) => response.destroy(), 'unavailable'],
])('a layer is unpacked as it arrives, and nothing of it stays if it %s', async ([, finish, code]) => {
  const layer = await tgz({ early: 'text', bytes: randomBytes(900_000) });
  const [cache, output] = [folderOf(), folderOf({ old: 'old' })];
  const unpacking = () => readdirSync(output, { recursive: true }).some((name) => name.endsWith('early'));
  await using proxy = await proxied(async ({ url, headers }, response) => {
    if (!url.endsWith(sha256(layer))) return false;
    if (headers.range) return respond(response, 400);
    response.writeHead(200, { 'content-length': layer.length }).write(layer.subarray(0, 600_000));
    await vi.waitUntil(unpacking, 60_000);
    return finish(response, layer.subarray(600_000));
  });
  await proxy.repository.pushImage([layer], { tag: 'latest' });
  const pull = pullFiles(proxy.name, { as: 'image', output }, tenant({ cache: new Cache({ folder: cache }) }));

  expect((await failure(pull)).code).toBe(code);
  expect(readdirSync(output)).toEqual(['old']);
  expect(readdirSync(cache, { recursive: true }).filter((name) => name.endsWith(sha256(layer).slice(7)))).toEqual([]);
});

test.for([
  ['a name that leaves the folder', () => tgz({ '../out': '', bytes: randomBytes(4_000_000) }), /would land outside/],
  ['zstd, whatever its media type', () => ({ bytes: Buffer.from('28b52ffd0000', 'hex') }), /compressed with zstd/],
])('a layer with %s is refused', async ([, layer, message]) => {
  const { ref } = await repositoryOf(registry, uniqueName()).pushImage([await layer()]);
  expect((await failure(fetchSource(image(ref), tenant()))).message).toMatch(message);
});
