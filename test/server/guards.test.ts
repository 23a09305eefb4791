import { brotliDecompressSync, gunzipSync } from 'node:zlib';
import { expect } from 'vitest';
import { apiRoutes } from '../../src/server/api.ts';
import { buildPages } from '../support/browser.ts';
import { test, until } from '../support/cluster.ts';
import { getAs, startDashboard, Visitor, visit } from '../support/dashboard.ts';
import { strake } from '../support/strake.ts';

test('a link signs in one browser, and without it every API route answers 401', async ({ cluster }) => {
  const { url, link, output } = await startDashboard(cluster);
  const [first, second] = [new Visitor(url), new Visitor(url)];

  await second.fetch(`${link}x`);
  expect((await first.fetch(link)).headers.get('set-cookie')).toMatch(/; HttpOnly; SameSite=Lax$/);
  await second.fetch(link);

  expect(await first.ok('/api/clusters/test')).toMatchObject({ user: 'sandbox-admin' });
  expect(await second.ok('/auth/session')).toMatchObject({
    signedIn: false,
    clusters: [],
    refusal: { code: 'unauthorized' },
  });
  const routes = [...apiRoutes().routes, { method: 'GET', path: '/unknown' }].filter(({ method }) => method !== 'ALL');
  for (const { method, path } of routes) {
    const reply = await second.call(`/api${path.replace(/:\w+(\{.*?\})?\??/g, 'test')}`, { method });
    expect(reply.status, `${method} ${path}`).toBe(401);
  }
  await second.fetch(await until(() => /http:\S+/.exec(output.stderr)?.[0]));
  expect(await second.ok('/auth/session')).toMatchObject({ signedIn: true });
});

test('only its own pages can ask for a change, and not with just any body', async ({ cluster }) => {
  const admin = await visit(cluster);
  const body = { name: `${cluster.namespace}-new` };
  const create = async (options) => (await admin.call('/api/clusters/test/namespaces', { body, ...options })).status;

  for (const headers of [
    { origin: 'https://elsewhere.example' },
    { origin: 'http://127.0.0.1:1' },
    { origin: 'null' },
    { 'sec-fetch-site': 'same-site' },
    { 'content-type': 'text/plain' },
    { 'content-type': 'application/x-www-form-urlencoded' },
  ]) {
    expect(await create({ headers }), JSON.stringify(headers)).toBe(403);
  }
  expect(await create({ body: [] })).toBe(400);
  expect(await create({ body: { name: 'Not a name' } })).toBe(422);
  expect(await cluster.get('Namespace', body.name)).toBeUndefined();
  expect(await create({ headers: { origin: new URL(admin.url).origin, 'sec-fetch-site': 'same-origin' } })).toBe(201);
  expect((await admin.call('/auth/token', { body: { token: 'x'.repeat(70_000) } })).status).toBe(413);
});

test('it answers to its own names alone, under its path, with cookies that suit the TLS in front', async ({
  cluster,
}) => {
  const { url } = await startDashboard(cluster, [
    '--auth',
    'token',
    '--public-url',
    'https://apps.example/tools/strake',
  ]);
  const { origin, port } = new URL(url);
  const hosts = {
    'apps.example': 200,
    'APPS.example:443': 200,
    [`localhost:${port}`]: 200,
    'apps.example:8443': 403,
    'rebound.example': 403,
    '127.0.0.1.rebound.example': 403,
  };
  for (const [host, status] of Object.entries(hosts)) {
    expect((await getAs(host, `${url}auth/session`)).status, host).toBe(status);
  }
  expect((await getAs('rebound.example', `${url}auth/session`, { 'x-forwarded-host': 'apps.example' })).status).toBe(
    403,
  );
  expect((await getAs('pod.example', `${origin}/healthz`)).status).toBe(200);

  const visitor = new Visitor(url);
  expect(await visitor.call(`${origin}/auth/session`)).toMatchObject({
    status: 404,
    body: { waysOn: [expect.stringContaining('/tools/strake/')] },
  });
  const headers = { 'x-forwarded-host': 'apps.example', origin: 'https://apps.example' };
  const login = await visitor.fetch('/auth/token', { body: { token: await cluster.tokenFor('user') }, headers });
  expect(login.headers.get('set-cookie')).toMatch(/^__Secure-strake-session=.*; Path=\/tools\/strake; .*; Secure;/);
});

test('the page has a strict policy with a new nonce each time, and its files are compressed and cached', async ({
  cluster,
}) => {
  await buildPages();
  const { url } = await startDashboard(cluster, ['--base-path', 'strake/']);
  const get = (path: string, headers?: object) => getAs('localhost', new URL(path, url).href, headers);
  const [page, again] = await Promise.all([get('c/a/ns/b/installs'), get('/strake')]);

  const policy = page.headers['content-security-policy'];
  expect(policy).toMatch(/^default-src 'none'.*frame-ancestors 'none'/);
  expect(policy).not.toMatch(/unsafe|\*|https?:/);
  expect(again.status).toBe(200);
  expect(again.headers['content-security-policy']).not.toBe(policy);
  expect(page.headers).toMatchObject({ 'x-frame-options': 'DENY', 'cache-control': 'no-store' });
  expect((await get('api/clusters')).headers['content-security-policy']).toContain('sandbox');

  const [, script] = /<script[^>]* src="(\/strake\/assets\/[^"]+)"/.exec(String(page.body));
  const [plain, gzip, brotli] = await Promise.all(
    ['identity', 'gzip', 'gzip, br'].map((encoding) => get(script, { 'accept-encoding': encoding })),
  );
  expect(gunzipSync(gzip.body).equals(plain.body)).toBe(true);
  expect(brotliDecompressSync(brotli.body).equals(plain.body)).toBe(true);
  expect(brotli.headers['cache-control']).toContain('immutable');
  for (const path of ['assets/gone.js', 'assets/..%2F..%2Fstrake.js']) expect((await get(path)).status, path).toBe(404);
});

test.for([
  [['--address', 'all'], 'serves loopback alone'],
  [['--public-url', 'https://apps.example'], 'serves loopback alone'],
  [['--auth', 'oidc'], 'needs --oidc-issuer and --oidc-client-id'],
  [['--oidc-issuer', 'http://id.example'], 'must be https://'],
  [['--base-path', '/a"b'], "cannot be the dashboard's path"],
  [['--auth', 'token', '--base-path', '/a', '--public-url', 'https://apps.example/b'], 'both /a and /b'],
  [[], 'no kubeconfig was found'],
])('it refuses to start with %j', async ([args, message]) => {
  expect(await strake(['dashboard', ...args])).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
});
