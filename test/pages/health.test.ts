import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect } from 'vitest';
import { addDeployer, app, configMap, deployment, secret, settled, yamlOf } from '../controller/support.ts';
import { deployFromCli, node, reading } from '../installs/support.ts';
import { expectAccessible, prepareBrowser } from '../support/browser.ts';
import { type Cluster, until } from '../support/cluster.ts';
import { test, visit } from '../support/dashboard.ts';
import { folderOf } from '../support/files.ts';
import { readKubeconfig, writeKubeconfig } from '../support/kubeconfig.ts';
import { leavePictures, rowsOf, see } from './looking.ts';

beforeAll(prepareBrowser, 600_000);

async function tellNode(cluster: Cluster, app: string, annotations: object) {
  const [pod] = await cluster.list('Pod', { labels: { app } });
  await cluster.patch('Pod', pod.metadata.name, { metadata: { annotations: node(annotations) } });
}

test('rows and pages go by the live objects, and a rotated secret is hidden', async ({ cluster, admin, pageOf }) => {
  const pod = { apiVersion: 'v1', kind: 'Pod', ...deployment('bare').spec.template };
  pod.metadata.name = 'bare';
  const late = [deployment('late', node({ 'ready-delay': 'never' })), secret('login', { password: 'first-one' })];

  await addDeployer(cluster);
  const [timedOut] = await Promise.all([
    cluster.strake(['deploy', '-a', 'late', '-f', '-', '-y', '--wait-timeout', '1s'], { input: yamlOf(late) }),
    deployFromCli(cluster, 'bare', [pod]),
    deployFromCli(cluster, 'robbed', [configMap('taken')]).then(() => cluster.delete('ConfigMap', 'taken')),
    settled(cluster, app('paused', [deployment('paused')])),
  ]);
  expect(timedOut.code).toBe(1);
  await cluster.patch('App', 'paused', { spec: { paused: true } });
  const page = await pageOf(admin);
  const seeRows = (...rows: string[]) => expect.poll(() => rowsOf(page), { timeout: 60_000 }).toEqual(rows);
  await page.goto(`c/test/ns/${cluster.namespace}/installs`);
  await seeRows('bare: Ready', 'late: Failed', 'paused: Paused', 'robbed: Not ready');

  await tellNode(cluster, 'late', { 'ready-delay': null });
  await tellNode(cluster, 'bare', { 'crash-loop': 'true' });
  await tellNode(cluster, 'paused', { 'crash-loop': 'true' });
  await seeRows('bare: Not ready', 'late: Ready', 'paused: Not ready, paused', 'robbed: Not ready');
  for (const name of ['bare', 'paused'])
    await page.getByRole('link', { name: new RegExp(`^${name}.*Container main (keeps crashing|exited)`) }).waitFor();
  await see(page, 'ConfigMap taken: it is not in the cluster');
  await page.getByRole('button', { name: /^Needs attention\s3$/ }).waitFor();
  await leavePictures(page, 'rows');

  await page.getByRole('link', { name: /^paused/ }).click();
  await page.getByRole('status').getByText('Not ready, paused').waitFor();
  await page.getByRole('button', { name: 'Resume' }).waitFor();
  await leavePictures(page, 'paused');

  await page.goBack();
  await page.getByRole('link', { name: /^late/ }).click();
  await page.getByRole('status').getByText('Ready', { exact: true }).waitFor();
  await see(page, 'Its last deploy did not finish');
  await page.getByRole('button', { name: 'Reveal login' }).click();
  await see(page, 'first-one');
  await cluster.patch('Secret', 'login', { stringData: { password: 'second-one' } });
  await see(page, 'has changed since you revealed it');
  expect(await page.content()).not.toMatch(/first-one|second-one/);
  await leavePictures(page, 'rotated');
  await page.getByRole('button', { name: 'Reveal login' }).click();
  await see(page, 'second-one');

  await page.route('**/api/**/secret?*', (route) => route.abort());
  await see(page, 'cannot be reached');
  expect(await page.content()).not.toContain('second-one');
});

test('a change is sent once for two clicks, and its failure is shown although its dialog has gone', async ({
  cluster,
  admin,
  pageOf,
}) => {
  const page = await pageOf(admin);
  const held = [];
  await page.route('**/namespaces', (route) =>
    route.request().method() === 'POST' ? held.push(route) : route.continue(),
  );
  await page.goto(`c/test/ns/${cluster.namespace}/installs`);
  await page.getByRole('button', { name: /^Namespace: / }).click();
  await page.locator('input:focus').fill(`${cluster.namespace}-new`);
  await page.getByRole('option', { name: /^Create / }).click();
  const dialog = page.getByRole('dialog');
  await dialog.locator('form').evaluate((form) => [form.requestSubmit(), form.requestSubmit()]);
  await until(() => held.length > 0);
  await dialog.getByRole('button', { name: 'Cancel' }).click();
  await dialog.waitFor({ state: 'detached' });

  await held[0].abort();

  await page.getByRole('alert').getByText('cannot be reached').waitFor();
  expect(held).toHaveLength(1);
  await expectAccessible(page);
  await leavePictures(page, 'failure-notice');
});

test('a page whose script is asked for while the dashboard is away opens when that is back', async ({
  cluster,
  admin,
  pageOf,
}) => {
  const page = await pageOf(admin);
  await page.goto(`c/test/ns/${cluster.namespace}/installs`);
  await see(page, 'Nothing is installed');
  await page.evaluate(() => Object.assign(window, { isFirstLoad: true }));
  await page.route('**', (route) => route.abort());

  await page.getByRole('link', { name: 'Repositories' }).click();
  await see(page, 'opens by itself');
  await leavePictures(page, 'script-awaited');
  await page.unroute('**');

  await page.getByRole('heading', { name: 'Repositories', exact: true }).waitFor();
  await page.getByText('opens by itself').waitFor({ state: 'detached' });
  expect(await page.evaluate(() => window.isFirstLoad)).toBe(true);
});

test("a credential plugin's tokens are renewed, and its failure is told and passes, in contexts with long names", async ({
  cluster,
  pageOf,
}) => {
  const { namespace } = cluster;
  await deployFromCli(cluster, 'shop', [configMap('shop')]);
  const rules = [reading('', 'configmaps')];
  const [first, second] = await Promise.all(['first', 'second'].map((name) => cluster.tokenFor(name, rules)));
  const answer = join(folderOf({}), 'answer.json');
  const issue = (token: string) =>
    writeFileSync(answer, JSON.stringify({ apiVersion: exec.apiVersion, kind: 'ExecCredential', status: { token } }));
  const exec = {
    apiVersion: 'client.authentication.k8s.io/v1',
    command: 'cat',
    args: [answer],
    interactiveMode: 'Never',
  };
  const link = await cluster.proxy(undefined, { kubeconfig: await cluster.kubeconfigFor('first') });
  const [production, staging] = ['production', 'staging'].map(
    (stage) => `arn:aws:eks:eu-central-1:123456789012:cluster/payments-${stage}`,
  );
  const kubeconfig = writeKubeconfig({ cluster: {}, user: {} });
  writeFileSync(
    kubeconfig,
    JSON.stringify({
      'current-context': production,
      clusters: [{ name: 'one', cluster: readKubeconfig(link.kubeconfig).cluster }],
      users: [{ name: 'plugin', user: { exec } }],
      contexts: [production, staging].map((name) => ({ name, context: { cluster: 'one', user: 'plugin', namespace } })),
    }),
  );
  const page = await pageOf(await visit(cluster, { kubeconfig }));

  await page.goto('');
  await see(page, /credential plugin cat ended with status 1/);
  issue(first);
  await page.getByRole('link', { name: /^shop/ }).waitFor();

  issue(second);
  link.handler = (request) => request.headers.authorization === `Bearer ${first}` && request.respond(401);
  link.dropConnections();
  await deployFromCli(cluster, 'later', [configMap('later')]);
  await page.getByRole('link', { name: /^later/ }).waitFor();

  // A namespace that is forbidden, or cannot be one, is no place to start.
  const home = page.url();
  const judged = page.waitForResponse(/namespaces\/default$/);
  await page.goto(home.replace(namespace, 'default'));
  await page.getByRole('link', { name: `Go to ${namespace}` }).waitFor();
  await judged;
  await leavePictures(page, 'forbidden-namespace');
  await page.goto(home.replace(namespace, 'Not_One'));
  await see(page, 'No namespace can have this name');
  await page.goto('');
  await page.waitForURL(home);

  await page.setViewportSize({ width: 390, height: 800 });
  const picker = page.getByRole('button', { name: `Cluster: ${production}` });
  const [whole, end] = await Promise.all([picker, picker.getByText('-production')].map((part) => part.boundingBox()));
  expect(end.x + end.width).toBeLessThan(whole.x + whole.width);
  await page.setViewportSize({ width: 1280, height: 800 });
  await page.getByRole('link', { name: 'All clusters' }).click();
  await page.getByRole('link', { name: /^shop/ }).filter({ hasText: '…payments-staging' }).waitFor();
  await leavePictures(page, 'long-names');
  await picker.click();
  await page.getByRole('option', { name: staging }).waitFor();
  await leavePictures(page, 'long-names-picker');
});
