import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { createAuthority } from '../../src/sandbox/index.ts';
import { fetchSource, pinSource, resolveSource } from '../../src/sources/index.ts';
import { failure } from '../support/failure.ts';
import { filesIn, folderOf, linkTo } from '../support/files.ts';
import { newSshKey, startGitServer } from '../support/git-server.ts';
import { sha256 } from '../support/registry.ts';
import { basic, respond, startWebServer } from '../support/servers.ts';
import { fetchedFiles, newCache, tenant, withLogin } from './support.ts';

let server: Awaited<ReturnType<typeof startGitServer>>;
let shop: ReturnType<typeof server.repository>;
const commits = {};
const ann = { username: 'ann', password: 'hunter2' };

beforeAll(async () => {
  server = await startGitServer();
  shop = server.repository('shop');
  for (const version of ['1.0.0', '1.1.0', '2.0.0']) {
    commits[version] = shop.commit({ 'config/version': version, 'README.md': 'shop' }, `Release ${version}`);
    shop.git('tag', '--annotate', '--message=Tag', `v${version}`);
    commits[`after ${version}`] = shop.commit({ 'config/version': `after ${version}` });
  }
  shop.git('branch', 'release/1', commits['after 1.1.0']);
});
afterAll(() => server?.stop());

const git = (url, fields = {}) => ({ kind: 'git', url, ...fields });
const requiringAnn = (options = {}) =>
  startWebServer(
    ({ headers }, response) =>
      headers.authorization !== basic('ann', 'hunter2') &&
      respond(response, 401, '', { 'www-authenticate': 'Basic realm="git"' }),
    { upstream: server.web.url, ...options },
  );

test.for([
  ['no ref', () => ({}), 'after 2.0.0'],
  ['a remote branch', () => ({ ref: 'origin/release/1' }), 'after 1.1.0'],
  ['a branch', () => ({ ref: 'main' }), 'after 2.0.0'],
  ['a tag', () => ({ ref: 'v1.0.0' }), '1.0.0'],
  ['a commit', () => ({ ref: commits['after 1.0.0'] }), 'after 1.0.0'],
  ['an abbreviated commit', () => ({ ref: commits['after 1.0.0'].slice(0, 9) }), 'after 1.0.0'],
  ['a range', () => ({ refSelection: { constraints: '<2.0.0' } }), '1.1.0'],
])('%s gives its files', async ([, fields, version]) => {
  const { folder, resolved } = await fetchSource(git(shop.url, { ...fields(), subPath: 'config' }), tenant());
  expect([filesIn(folder), resolved.commit]).toEqual([{ version }, commits[version]]);
});

test('many apps cause one shallow fetch; then a ref costs a listing and a commit nothing', async () => {
  const large = server.repository('history');
  large.commit({ file: Array.from({ length: 5000 }, (_, index) => sha256(String(index))).join() });
  const commit = large.commit({ file: 'small' }, 'Shrink');
  large.git('tag', 'v1');
  const context = tenant();
  const source = git(large.url, { ref: 'origin/main' });
  const [{ resolved, contentId }] = await Promise.all(Array.from({ length: 50 }, () => fetchSource(source, context)));
  const transfers = () => context.events.filter(({ type, done }) => type === 'transfer' && done);

  expect(resolved).toEqual({ kind: 'git', commit, tags: ['v1'], commitTitle: 'Shrink' });
  expect((await resolveSource(source, context)).contentId).toBe(contentId);
  expect(transfers().map(({ bytes }) => bytes < 10_000)).toEqual([true]);
  server.web.take();
  expect(await fetchedFiles(pinSource(source, resolved), context)).toEqual({ file: 'small' });
  expect(server.web.take()).toEqual([]);
  large.commit({ file: 'newer' });
  expect(await fetchedFiles(source, context)).toEqual({ file: 'newer' });
});

test.for([
  [() => git(shop.url, { ref: 'origin/mian' }), /has no branch or tag origin\/mian\ndid you mean main/],
  [() => git(shop.url, { ref: 'f'.repeat(40) }), /has no branch, tag or commit f+/],
  [() => git(shop.url, { subPath: 'gone' }), /has no files under gone/],
  [() => git(`${server.web.url}/gone.git`), /git cannot fetch from .*\n.*not found/],
])('what is not there is named (%#)', async ([source, message]) => {
  expect(await failure(fetchSource(source(), tenant()))).toMatchObject({
    code: 'not-found',
    text: expect.stringMatching(message),
  });
});

test('files are those of a checkout; an inner link works, and the others are reported', async () => {
  const repository = server.repository('links');
  const files = { '.gitattributes': 'kept export-ignore export-subst', kept: '$Format:%H$' };
  repository.commit({ ...files, inner: linkTo('kept'), dangling: linkTo('gone'), out: linkTo('../x') });
  const context = tenant();
  const { folder } = await fetchSource(git(repository.url), context);

  expect(filesIn(folder)).toEqual(files);
  expect(readFileSync(join(folder, 'inner'), 'utf8')).toBe(files.kept);
  expect(context.warnings().map((warning) => /left out (\w+)/.exec(warning)[1])).toEqual(['dangling', 'out']);
});

test('submodules come along, and one cannot name a local repository', async () => {
  const repository = server.repository('parent');
  const commitWith = (url) => {
    repository.git('update-index', '--add', '--cacheinfo', `160000,${commits['1.0.0']},vendor/shop`);
    repository.commit({ '.gitmodules': `[submodule "the.shop"]\npath = vendor/shop\nurl = ${url}\n` });
  };
  commitWith('../shop.git');

  expect(await fetchedFiles(git(repository.url, { subPath: 'vendor/shop/config' }))).toEqual({ version: '1.0.0' });
  expect(Object.keys(await fetchedFiles(git(repository.url, { skipSubmodules: true })))).toEqual(['.gitmodules']);
  commitWith(shop.folder);
  expect((await failure(fetchSource(git(repository.url), tenant({ tenantGuard: false })))).code).toBe('forbidden');
});

test('LFS pointers are replaced by their verified content', async () => {
  const repository = server.repository('lfs');
  const pointer = `version https://git-lfs.github.com/spec/v1\noid ${sha256('large')}\nsize 5\n`;
  repository.commit({ file: pointer });
  let content = 'large';
  const answer = async (request, response) => {
    if (request.url === '/object') return respond(response, request.headers['x-ticket'] === '1' ? 200 : 403, content);
    if (request.url !== '/lfs.git/info/lfs/objects/batch') return false;
    const actions = { download: { href: `${web.url}/object`, header: { 'X-Ticket': '1' } } };
    return respond(response, 200, {
      objects: JSON.parse(await text(request)).objects.map((object) => ({ ...object, actions })),
    });
  };
  await using web = await startWebServer(answer, { upstream: server.web.url });

  expect(await fetchedFiles(git(web.url + repository.path))).toEqual({ file: 'large' });
  expect(await fetchedFiles(git(web.url + repository.path, { lfsSkipSmudge: true }))).toEqual({ file: pointer });
  content = 'wrong';
  expect((await failure(fetchSource(git(web.url + repository.path), tenant()))).code).toBe('unverified');
});

test('HTTPS takes a login and a CA, and the cache does not serve a stranger', async () => {
  const authority = createAuthority('test');
  await using web = await requiringAnn({ tls: authority.issue({ name: 'git', hosts: ['localhost'] }) });
  const cache = newCache();
  const source = git(`https://localhost:${web.port}${shop.path}`, { ref: commits['1.0.0'], secretName: 'login' });
  const outcome = (login) =>
    fetchSource(source, withLogin(login, { cache })).then(
      () => 'ok',
      ({ code, details }) => `${code}${/hunter/.test(details) ? ' with the password' : ''}`,
    );
  const ca = { 'ca.crt': authority.cert };

  expect(await outcome(ann)).toBe('unverified');
  expect(await outcome({ ...ann, ...ca })).toBe('ok');
  expect(await outcome({ ...ann, ...ca, password: 'hunter3' })).toBe('unauthorized');
  expect(await outcome(ca)).toBe('unauthorized');
});

test('a repository that has moved is followed, and the login stays behind', async () => {
  await using moved = await startWebServer(({ url }, response) =>
    respond(response, 301, '', { location: server.web.url + url }),
  );
  server.web.take();
  const files = await fetchedFiles(git(moved.url + shop.path, { ref: 'v1.0.0', secretName: 'login' }), withLogin(ann));

  expect(files['config/version']).toBe('1.0.0');
  expect(moved.requests[0].headers.authorization).toBe(basic('ann', 'hunter2'));
  expect(new Set(server.web.requests.map(({ headers }) => headers.authorization))).toEqual(new Set([undefined]));
});

test("the user's own git setup counts only where ambient credentials may be used", async ({ onTestFinished }) => {
  await using web = await requiringAnn();
  const home = folderOf({ config: '[credential]\nhelper = "!f() { echo username=ann; echo password=hunter2; }; f"\n' });
  vi.stubEnv('GIT_CONFIG_GLOBAL', join(home, 'config'));
  onTestFinished(() => vi.unstubAllEnvs());
  const user = tenant({ ambientCredentials: true, tenantGuard: false });

  expect((await fetchedFiles(git(web.url + shop.path), user))['README.md']).toBe('shop');
  expect((await fetchedFiles(git(shop.folder), user))['README.md']).toBe('shop');
  expect((await failure(fetchSource(git(web.url + shop.path), tenant({ cache: user.cache })))).code).toBe(
    'unauthorized',
  );
});

test('git goes through the proxy', async () => {
  await using proxy = await startWebServer(
    (request) => {
      request.url = new URL(request.url).pathname + new URL(request.url).search;
    },
    { upstream: server.web.url },
  );
  const context = tenant({ tenantGuard: false, network: { httpProxy: proxy.url } });

  expect((await fetchedFiles(git(`http://git.test${shop.path}`), context))['README.md']).toBe('shop');
});

test.for([
  ['the key and the known host', (ssh) => [ssh.privateKey.replaceAll('\n', '\r\n'), ssh.hostKey], 'ok'],
  ['the key alone', (ssh) => [ssh.privateKey], 'ok'],
  ["another host's key", (ssh) => [ssh.privateKey, newSshKey().public], 'unverified'],
  ["a stranger's key", (ssh) => [newSshKey().private, ssh.hostKey], 'unauthorized'],
])('SSH with %s', async ([, keys, outcome]) => {
  const [privateKey, hostKey] = keys(server.ssh);
  const login = {
    'ssh-privatekey': privateKey,
    ...(hostKey && { 'ssh-knownhosts': `[localhost]:${server.ssh.port} ${hostKey}` }),
  };
  const source = git(`ssh://git@localhost:${server.ssh.port}${shop.path}`, {
    ref: commits['1.1.0'],
    secretName: 'login',
  });

  expect(
    await fetchedFiles(source, withLogin(login)).then(
      (files) => files['config/version'] === '1.1.0' && 'ok',
      ({ code }) => code,
    ),
  ).toBe(outcome);
});

test("with no known hosts, SSH keeps to a server's first key", async () => {
  const context = withLogin({ 'ssh-privatekey': server.ssh.privateKey });
  const source = git(`ssh://git@localhost:${server.ssh.port}${shop.path}`, { secretName: 'login' });
  await fetchSource(source, context);
  const kept = await context.cache.foreignNote(['host key', 'localhost', String(server.ssh.port)]);
  expect(readFileSync(kept, 'utf8')).toContain(server.ssh.hostKey.split(' ')[1]);

  writeFileSync(kept, `[localhost]:${server.ssh.port} ${newSshKey().public}\n`);
  expect((await failure(fetchSource(source, context))).code).toBe('unverified');
});

test('a fetch that hangs ends with its signal, and so does the connection', async () => {
  const [stop, closed] = [new AbortController(), vi.fn()];
  await using web = await startWebServer((request) => {
    request.socket.on('close', closed);
    stop.abort(new Error('enough'));
  });

  expect((await failure(fetchSource(git(web.url + shop.path), tenant({ signal: stop.signal })))).message).toBe(
    'enough',
  );
  await vi.waitUntil(() => closed.mock.calls.length > 0, 30_000);
});
