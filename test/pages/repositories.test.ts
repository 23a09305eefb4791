// What becomes of installs when their repository is edited or removed.
import { readFileSync } from 'node:fs';
import { beforeAll, expect } from 'vitest';
import { globalNamespace } from '../../src/api/index.ts';
import { helmRepository, pathIn, tenant } from '../catalog/support.ts';
import { addDeployer } from '../controller/support.ts';
import { aSecret } from '../packaging/objects.ts';
import {
  clusterKind,
  config,
  history,
  inSecret,
  installed,
  isReady,
  kind,
  refused,
  release,
  secretOf,
  untilRelease,
} from '../releases/support.ts';
import { expectAccessible, prepareBrowser } from '../support/browser.ts';
import { type Cluster, until } from '../support/cluster.ts';
import { neighbourOf, provideProgram, untilCondition } from '../support/controller.ts';
import { test } from '../support/dashboard.ts';
import { usePrograms } from '../support/programs.ts';
import { basic } from '../support/servers.ts';
import {
  button,
  deployFirstVersion,
  fillIn,
  kioskFiles,
  picture,
  serveFiles,
  untilRunning,
  upgradeToLatest,
} from './repositories-support.ts';

beforeAll(async () => {
  await prepareBrowser();
  await Promise.all([provideProgram('helm'), usePrograms('helm')]);
}, 600_000);

const ann = (password: string) => ({ Login: 'User name and password', 'User name': 'ann', Password: password });
const kioskAt = (server, name: string, { chart = {}, ...more } = {}) =>
  release(server, { name, chart: { name: 'kiosk', ...chart }, ...more });

async function untilAt(cluster: Cluster, name: string, { url }, type = kind) {
  await until(async () => (await cluster.get(type, name)).spec.forProvider.chart.repository === url);
  await untilRelease(cluster, isReady, name, type);
}

test('a global repository keeps its sharing, takes its installs along, and leaves them their login', async ({
  cluster,
  admin,
  pageOf,
}) => {
  const { namespace } = cluster;
  const [name, login, files] = [namespace, `${namespace}-helm-login`, kioskFiles()];
  const [first, second] = [
    await serveFiles(cluster, files),
    await serveFiles(cluster, files, { demands: basic('ann', 'third') }),
  ];
  const global = (...args: string[]) => cluster.kubectl([...args, '-n', globalNamespace]);
  cluster.onClose(() => global('delete', `helmrepository/${name}`, `secret/${login}`, '--ignore-not-found'));
  await admin.ok('/api/clusters/test/repositories', { body: { name, type: 'helm', url: first.url } });
  await until(async () => (await cluster.get('HelmRepository', name, globalNamespace)).status?.charts);
  const installing = await cluster.strake(['package', 'install', '-i', 'web', '-p', `${name}/kiosk`, '-v', '1.0.0']);
  expect(installing).toMatchObject({ code: 0 });
  const page = await pageOf(admin);
  const [dialog, row] = [
    page.getByRole('dialog'),
    page.getByRole('listitem', { name }).filter({ hasText: /All namespaces/ }),
  ];
  const edit = async (fields, then = async () => {}) => {
    await row.getByRole('button', { name: 'Edit' }).click();
    await dialog.getByRole('link', { name: `${namespace}/web` }).waitFor();
    await fillIn(page, fields);
    await then();
    await button(page, 'Save').click();
    await dialog.waitFor({ state: 'detached' });
  };

  await page.goto(`c/test/ns/${namespace}/repositories`);
  await edit(ann('first'), async () => {
    await dialog.getByText(`The Releases in ${namespace} will have no login`).waitFor();
    await expectAccessible(page);
    await picture(page, 'edit');
    await button(page, 'Share it with them').click();
  });
  await until(async () => (await cluster.get(kind, 'web')).spec.forProvider.chart.pullSecretRef);
  await row.getByText(`Its login is shared with ${namespace}.`).waitFor();

  await global('label', 'secret', login, 'team=shop');
  await edit(ann('second'));
  expect(await cluster.get('Secret', login, globalNamespace)).toMatchObject({
    metadata: { labels: { team: 'shop' }, annotations: { 'strake.dev/export-to': namespace } },
    data: { password: btoa('second') },
  });

  await edit({ Address: second.url }, async () => {
    await button(page, 'Save').click();
    await dialog.getByText(`and the new address is on ${second.url}`).waitFor();
    await fillIn(page, ann('third'));
  });
  await untilAt(cluster, 'web', second);
  expect(await history(cluster)).toEqual(['1 deployed']);
  expect(second.logins()).toEqual([basic('ann', 'third')]);

  // Neither a Release that points elsewhere nor a namespace that was left out gets the login, also not by its form.
  const other = await neighbourOf(cluster);
  await Promise.all([addDeployer(cluster), addDeployer(other)]);
  const chart = { pullSecretRef: { namespace: globalNamespace, name: login } };
  expect(await refused(cluster, kioskAt(first, 'astray', { chart }))).toContain(`is not sent to ${first.url}`);
  expect(await refused(other, kioskAt(first, 'astray', { chart }))).toContain('is exported to');
  for (const one of [cluster, other])
    await admin.call(pathIn(one, 'deploy/form', { kind: 'release', name: 'astray', constraint: '1.0.0' }));
  expect(first.logins()).not.toContain(basic('ann', 'third'));

  await button(page, 'Add a repository').click();
  await fillIn(page, { Name: name, Address: first.url, Charts: 'kiosks' });
  await dialog.getByText('this will hide the charts').waitFor();
  await button(page, 'Add').click();
  await row.getByText(`hides it in ${namespace}`).waitFor();
  await page.getByText('Did you mean kiosk?').waitFor();
  await expectAccessible(page);
  await picture(page, 'list');
  await page.goto('c/test/ns/_all/repositories');
  const charts = page.getByRole('listitem', { name }).getByRole('link', { name: '0 charts' });
  expect(await charts.getAttribute('href')).toContain(`/ns/${namespace}/catalog`);

  await row.getByRole('button', { name: 'Remove' }).click();
  await dialog.getByRole('link', { name: `${other.namespace}/astray` }).waitFor();
  await picture(page, 'remove');
  await button(page, 'Remove').click();
  await row.waitFor({ state: 'detached' });
  await page.goto(`c/test/ns/${namespace}/installs/release/web`);
  await upgradeToLatest(page);
  await untilRunning(cluster, 'web', '2.0.0');
});

test('an edit writes only what was edited, and not over what was changed meanwhile', async ({ cluster, pageOf }) => {
  const files = kioskFiles();
  const [first, second] = [
    await serveFiles(cluster, files),
    await serveFiles(cluster, files, { demands: basic('ann', 'sesame') }),
  ];
  // With `edit` alone, a chart is deployed once.
  const page = await pageOf(await tenant(cluster, 'edit'));
  const posts = [];
  page.on(
    'request',
    (request) => request.method() === 'POST' && /repositories\?/.test(request.url()) && posts.push(request),
  );
  await page.goto(`c/test/ns/${cluster.namespace}/repositories?add`);
  await fillIn(page, { Name: 'shelf', Address: first.url, ...ann('sesame') });
  await button(page, 'Add').dblclick();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  expect(posts).toHaveLength(1);
  await button(page, 'Add a repository').click();
  await fillIn(page, { Name: 'shelf' });
  await page.getByText('There is a repository of this name already.').waitFor();

  await button(page, 'Cancel').click();
  await page.getByRole('listitem', { name: 'shelf' }).getByRole('link', { name: '1 chart' }).click();
  await page.getByRole('link', { name: /^kiosk/ }).click();
  await deployFirstVersion(page, 'web');

  await page.goto(`c/test/ns/${cluster.namespace}/repositories`);
  await button(page, 'Edit shelf').click();
  await page.getByRole('link', { name: `${cluster.namespace}/web` }).waitFor();
  await fillIn(page, { Address: second.url });
  await page.getByLabel('Send the present login').check();
  const metadata = { labels: { team: 'shop' }, annotations: { note: 'ours' } };
  await cluster.patch('HelmRepository', 'shelf', { metadata, spec: { syncPeriod: '1h', paused: false } });
  await button(page, 'Save').click();
  await page.getByText('Someone else has changed shelf').waitFor();
  expect(await page.getByLabel('Sync every').inputValue()).toBe('1h');
  await picture(page, 'conflict');
  await button(page, 'Save').click();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  const stored = await untilCondition(cluster, 'HelmRepository', 'shelf');
  expect(stored.metadata).toMatchObject(metadata);
  expect(stored.spec).toEqual({
    url: second.url,
    secretRef: { name: 'shelf-helm-login' },
    syncPeriod: '1h',
    paused: false,
  });

  first.demands = 'nothing is let through';
  await page.goto(`c/test/ns/${cluster.namespace}/installs/cli/web`);
  await upgradeToLatest(page);
  await untilRunning(cluster, 'web', '2.0.0');

  // An address that kubectl sets gets no login that was typed for another.
  const third = await serveFiles(cluster, files);
  await cluster.patch('HelmRepository', 'shelf', { spec: { url: third.url } });
  const { status } = await untilCondition(cluster, 'HelmRepository', 'shelf', 'ReconcileFailed');
  expect([status.failure.code, third.logins()]).toEqual(['forbidden', []]);
  expect(await secretOf(cluster, 'shelf-helm-login')).toEqual({ username: 'ann', password: 'sesame' });
});

test('Releases follow kubectl and the command line, but those written by hand only when told to', async ({
  cluster,
  admin,
  pageOf,
}) => {
  const { namespace } = cluster;
  const files = kioskFiles();
  const demands = basic('ann', 'sesame');
  const [first, second, third] = await Promise.all(
    [{}, { demands }, { demands }].map((options) => serveFiles(cluster, files, options)),
  );
  await Promise.all([addDeployer(cluster), cluster.create(helmRepository('shelf', { url: first.url }))]);
  await untilCondition(cluster, 'HelmRepository', 'shelf');
  await cluster.create(aSecret('login', { username: 'ann', password: 'sesame' }));

  // As earlier releases of Strake wrote one: with no word of its repository.
  const earlier = JSON.stringify(kioskAt(first, 'earlier'));
  await cluster.kubectl(['create', '--field-manager=strake-package', '-f', '-'], { input: earlier });
  await cluster.create(aSecret('access', { kubeconfig: readFileSync(cluster.kubeconfig, 'utf8') }));
  await cluster.create(
    config('ProviderConfig', namespace, inSecret(cluster, 'access'), { apiVersion: clusterKind.apiVersion }),
  );
  const more = {
    serviceAccountName: undefined,
    providerConfigRef: { name: namespace },
    deletionPolicy: 'Orphan',
    forProvider: { namespace },
  };
  cluster.onClose(async () => {
    await cluster.kubectl([
      'delete',
      `release.helm.crossplane.io/${namespace}`,
      `providerconfig.helm.crossplane.io/${namespace}`,
      '--wait=false',
    ]);
  });
  await Promise.all([
    untilRelease(cluster, isReady, 'earlier'),
    installed(cluster, kioskAt(first, 'by-hand')),
    installed(cluster, { ...kioskAt(first, namespace, more), ...clusterKind }),
  ]);
  const page = await pageOf(admin);
  await page.goto(`c/test/ns/${namespace}/repositories`);
  await button(page, 'Edit shelf').click();
  await page.getByText('1 install comes from it.').waitFor();
  await page.getByText('2 installs may depend on it').waitFor();
  await page.getByLabel(`Have it follow: ${namespace}/${namespace}`).check();
  await picture(page, 'follow');
  await button(page, 'Save').click();
  await page.getByRole('dialog').waitFor({ state: 'detached' });

  await cluster.patch('HelmRepository', 'shelf', { spec: { url: second.url, secretRef: { name: 'login' } } });
  await Promise.all([untilAt(cluster, 'earlier', second), untilAt(cluster, namespace, second, clusterKind)]);

  await cluster.patch(kind, 'earlier', { metadata: { annotations: { 'crossplane.io/paused': 'true' } } });
  const update = ['package', 'repository', 'update', '-r', 'shelf', '--url', third.url];
  expect(await cluster.strake(update)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('--secret-ref login'),
  });
  expect(third.logins()).toEqual([]);
  const { stderr } = await cluster.strake([...update, '--secret-ref', 'login']);
  expect(stderr).toContain(`follow the repository: ${namespace}/earlier`);
  await until(async () => (await cluster.get(kind, 'earlier')).spec.forProvider.chart.repository === third.url);
  await untilAt(cluster, namespace, third, clusterKind);
  await untilAt(cluster, 'by-hand', first);
  expect(first.logins()).toEqual([]);
});
