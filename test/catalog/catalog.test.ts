import { expect } from 'vitest';
import { aPackage, inlineCatalog } from '../packaging/objects.ts';
import { secretOf, startRepository } from '../releases/support.ts';
import { until } from '../support/cluster.ts';
import { untilCondition } from '../support/controller.ts';
import { test, Visitor, visit } from '../support/dashboard.ts';
import { usePrograms } from '../support/programs.ts';
import { basic, respond, startWebServer } from '../support/servers.ts';
import {
  chartVersions,
  demoChart,
  helmRepository,
  offerChart,
  offerPackage,
  pathIn,
  tenant,
  tokenWith,
  webPackage,
} from './support.ts';

await usePrograms('helm');

/** Other tests may have put packages into the global catalog. */
const namesIn = ({ items }) => items.map(({ name }) => name).filter((name) => /^(web\.|charts\/)/.test(name));

/** Waits until the stream's latest word on a repository fits. */
const untilRow = ({ events }, name: string, fits = {}) =>
  until(() => {
    const row = events.at(-1)?.rows.find((one) => one.name === name);
    expect(row).toMatchObject(fits);
    return row;
  });

test('a dead repository is marked and hides nothing, and either kind can be switched off', async ({
  cluster,
  admin,
}) => {
  const server = await offerChart(cluster);
  await cluster.create(helmRepository('dead', { url: `${server.url}/gone` }));
  const repositories = await admin.stream(pathIn(cluster, 'repositories'));

  await untilRow(repositories, 'dead', { state: 'failed', failure: { message: expect.stringContaining('404') } });
  expect(namesIn(await admin.ok(pathIn(cluster, 'catalog')))).toEqual(['charts/demo']);
  await offerPackage(cluster);
  expect(namesIn(await admin.ok(pathIn(cluster, 'catalog')))).toEqual(['charts/demo', 'web.example.com']);
  expect(await admin.ok(pathIn(cluster, 'catalog/package', { ...demoChart, version: '1.0.0' }))).toMatchObject({
    readme: '# The demo',
    provenance: { name: 'charts', url: server.url },
  });
  expect(await admin.ok(pathIn(cluster, 'catalog/package', webPackage))).toMatchObject({
    releaseNotes: 'New in 1.1.0',
  });

  const carvelOnly = await visit(cluster, { args: ['--helm=false'] });
  expect(namesIn(await carvelOnly.ok(pathIn(cluster, 'catalog')))).toEqual(['web.example.com']);
  expect((await carvelOnly.call(pathIn(cluster, 'deploy/context', demoChart))).body.code).toBe('unsupported');
});

test("a private repository's login is never sent back, nor its charts to someone who may not read that", async ({
  cluster,
}) => {
  const server = await startRepository(cluster, chartVersions(), basic('ann', 'sesame'));
  const owner = await tenant(cluster, 'edit');
  const stream = await owner.stream(pathIn(cluster, 'repositories'));
  const settings = { name: 'charts', type: 'helm', url: server.url };
  const one = pathIn(cluster, 'repositories/helm/charts');
  const add = (more) => owner.call(pathIn(cluster, 'repositories'), { body: { ...settings, ...more } });

  expect((await add({ url: server.url.replace('//', '//ann:sesame@') })).body.code).toBe('invalid');
  await add({ login: { username: 'ann', password: 'wrong' } });
  await untilRow(stream, 'charts', { failure: { waysOn: ['edit the repository, and give it a valid login'] } });
  await owner.ok(one, { method: 'PUT', body: { ...settings, login: { username: 'ann', password: 'sesame' } } });
  await untilRow(stream, 'charts', { state: 'synced', offers: 1, secret: { own: true } });
  expect((await add({ login: { token: 'other' } })).body.code).toBe('exists');
  await owner.ok(one, { method: 'PUT', body: { ...settings, syncPeriod: '1h' } });
  await untilRow(stream, 'charts', { state: 'synced', syncPeriod: '1h' });
  expect(await secretOf(cluster, 'charts-helm-login')).toEqual({ username: 'ann', password: 'sesame' });

  const details = pathIn(cluster, 'catalog/package', { ...demoChart, version: '1.0.0' });
  expect((await owner.ok(details)).readme).toBe('# The demo');
  const viewer = new Visitor(owner.url);
  await viewer.ok('/auth/token', { body: { token: await tokenWith(cluster, 'view') } });
  const seen = await viewer.ok(details);
  expect([seen.readme, seen.unreadable.code]).toEqual([undefined, 'forbidden']);
  expect(await viewer.ok(pathIn(cluster, 'deploy/form', { ...demoChart, constraint: '1.0.0' }))).toMatchObject({
    fields: [],
    defaultsText: '',
  });
  expect((await viewer.call(one, { method: 'DELETE' })).status).toBe(403);

  const origin = await owner.ok(pathIn(cluster, 'repositories/origin', demoChart));
  expect(origin).toMatchObject({ form: settings, needsLogin: true });
  expect(JSON.stringify([stream.events, origin])).not.toMatch(/sesame|c2VzYW1l/);
  server.take();
  await owner.ok(pathIn(cluster, 'repositories/helm/charts/refresh'), { body: {} });
  await until(() => server.take().includes('GET /index.yaml'));
  await owner.ok(one, { method: 'DELETE' });
  await until(() => !stream.events.at(-1).rows.some(({ name }) => name === 'charts'));
  expect(await cluster.list('Secret')).toEqual([]);
});

test('a Carvel repository is added from its origin, and an edit keeps what the form has no field for', async ({
  cluster,
  admin,
}) => {
  const { paths: files } = inlineCatalog([aPackage('1.0.0')]).inline;
  await admin.ok(pathIn(cluster, 'repositories'), { body: { name: 'team', type: 'inline', files } });
  await untilCondition(cluster, 'PackageRepository', 'team');
  expect((await admin.ok(pathIn(cluster, 'repositories/origin', webPackage))).form).toMatchObject({
    name: 'team',
    files,
  });

  const git = { url: 'https://ann:sesame@127.0.0.1:1/team.git', ref: 'origin/main', lfsSkipSmudge: true };
  await cluster.patch('PackageRepository', 'team', { spec: { paused: true, fetch: { inline: null, git } } });
  const row = await untilRow(await admin.stream(pathIn(cluster, 'repositories')), 'team', {
    url: 'https://127.0.0.1:1/team.git',
  });
  const edit = (body) => admin.call(pathIn(cluster, 'repositories/carvel/team'), { method: 'PUT', body });
  expect((await edit({ ...row, constraints: '1.x' })).body.code).toBe('invalid');
  await edit({ ...row, ref: '', constraints: '1.x' });

  expect((await cluster.get('PackageRepository', 'team')).spec.fetch).toEqual({
    git: { url: git.url, lfsSkipSmudge: true, refSelection: { semver: { constraints: '1.x' } } },
  });
});

test('only images of a bounded size are passed on as icons, and none can run script', async ({ cluster, admin }) => {
  const svg = '<?xml version="1.0"?><svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>';
  const icons = {
    drawing: svg,
    page: '<!doctype html><html><svg ></svg></html>',
    huge: svg.padEnd(2 ** 21),
    local: '',
  };
  await using server = await startWebServer(({ url }, response) => {
    if (url !== '/index.yaml') return respond(response, 200, icons[url.slice(1)], { 'content-type': 'image/png' });
    const iconOf = (name: string) =>
      name === 'local' ? `file://${process.cwd()}/web/src/shell/logo.svg` : `${server.url}/${name}`;
    const entries = Object.keys(icons).map((name) => [
      name,
      [{ name, version: '1.0.0', urls: ['x.tgz'], icon: iconOf(name) }],
    ]);
    return respond(response, 200, { apiVersion: 'v1', entries: Object.fromEntries(entries) });
  });
  await cluster.create(helmRepository('charts', { url: server.url }));
  await untilCondition(cluster, 'HelmRepository', 'charts');
  await offerPackage(cluster, {}, { iconSVGBase64: btoa(svg) });
  const icon = (id) => admin.fetch(pathIn(cluster, 'catalog/icon', id));

  for (const id of [webPackage, { kind: 'helm', name: 'charts/drawing' }]) {
    const { headers } = await icon(id);
    expect(headers.get('content-type')).toBe('image/svg+xml');
    expect(headers.get('content-security-policy')).toMatch(/^default-src 'none';.* sandbox$/);
  }
  for (const name of ['page', 'huge', 'local', 'unlisted']) {
    expect((await icon({ kind: 'helm', name: `charts/${name}` })).status, name).toBe(204);
  }
});
