import { readFileSync, writeFileSync } from 'node:fs';
import { beforeAll, expect } from 'vitest';
import { aPackage, aRepository } from '../packaging/objects.ts';
import { pageOf as dataOfPage, untilVersion } from '../packaging/support.ts';
import { secretOf } from '../releases/support.ts';
import { expectAccessible, prepareBrowser } from '../support/browser.ts';
import { until } from '../support/cluster.ts';
import { neighbourOf, untilCondition } from '../support/controller.ts';
import { test, visit } from '../support/dashboard.ts';
import { readKubeconfig, writeKubeconfig } from '../support/kubeconfig.ts';
import { offerPackage } from './support.ts';

const textOf = async (editor) => (await editor.locator('.cm-line').allTextContents()).join('\n');

beforeAll(prepareBrowser, 600_000);

test('from the catalog to an install: form and YAML stay in step, and a failure keeps the edits', async ({
  cluster,
  admin,
  pageOf,
}) => {
  const longDescription = 'Serves <script>alert(1)</script> pages. ![badge](http://127.0.0.1:1/badge.png)';
  await offerPackage(cluster, undefined, { longDescription });
  await cluster.create(aPackage('1.0.0', { name: 'other.example.com' }));
  const page = await pageOf(admin);
  const hosts = new Set<string>();
  page.on('request', (request) => hosts.add(new URL(request.url()).host));
  const button = (name: string) => page.getByRole('button', { name, exact: true });

  await page.goto(`c/test/ns/${cluster.namespace}/catalog`);
  await page.getByRole('searchbox').fill('servers web');
  await page.getByText(/^1 of \d+ packages/).waitFor();
  await expectAccessible(page);
  await page.getByRole('link', { name: /^Web/ }).click();
  await page.getByText('pages. badge').waitFor();
  await page.getByLabel('Version').selectOption('1.0.0');
  await page.getByRole('link', { name: 'Deploy' }).click();

  const [editor, greeting] = [page.getByLabel('Your values, as YAML'), page.getByLabel('greeting', { exact: true })];
  await editor.fill('# For the shop\ngreeting: much too long a greeting # loud\n');
  await page.getByText('This must have at most 12 characters').waitFor();
  expect(await greeting.inputValue()).toBe('much too long a greeting');
  await expectAccessible(page);
  await greeting.fill('yes');
  const values = '# For the shop\ngreeting: "yes" # loud\n';
  await until(async () => (await textOf(editor)) === values);

  await button('Review').click();
  await page.getByText('1 to create').waitFor();
  await expectAccessible(page);
  const secret = `web-${cluster.namespace}-values`;
  await cluster.create({ apiVersion: 'v1', kind: 'Secret', metadata: { name: secret } });
  await button('Deploy').click();
  await page.getByText('was not made for this install').waitFor();
  await cluster.delete('Secret', secret);
  await button('Back to the form').click();
  expect(await textOf(editor)).toBe(values);
  await button('Review').click();
  await button('Deploy').click();
  await page.waitForURL(/installs\/packageInstall\/web$/);
  await untilVersion(cluster, 'web', '1.0.0');
  expect(await secretOf(cluster, secret)).toEqual({ 'values.yaml': values });

  await page.getByRole('link', { name: 'Upgrade', exact: true }).click();
  await button('Choose the latest, 1.1.0').click();
  await button('Reset greeting').click();
  await until(async () => (await greeting.inputValue()) === 'hi');
  await button('Review').click();
  await page.getByText('+ greeting: hi').waitFor();
  await button('Upgrade').click();
  await until(async () => (await dataOfPage(cluster)).greeting === 'hi');
  expect([...hosts]).toEqual([new URL(admin.url).host]);
});

test('a cluster that lacks a package offers to add its repository, and goes on to the form', async ({
  cluster,
  pageOf,
}) => {
  // Two namespaces of one sandbox have catalogs as separate as two clusters'.
  const elsewhere = await neighbourOf(cluster);
  await elsewhere.create(aRepository('team', [aPackage('1.0.0', { name: 'far.example.com' })]));
  await untilCondition(elsewhere, 'PackageRepository', 'team');
  const kubeconfig = writeKubeconfig(readKubeconfig(cluster.kubeconfig));
  const config = JSON.parse(readFileSync(kubeconfig, 'utf8'));
  config.contexts.push({ name: 'far', context: { cluster: 'test', user: 'test', namespace: elsewhere.namespace } });
  writeFileSync(kubeconfig, JSON.stringify(config));
  const page = await pageOf(await visit(cluster, { kubeconfig }));

  await page.goto(`c/test/ns/${cluster.namespace}/catalog/deploy/carvel/far.example.com`);
  await page.getByText('On far it comes from the repository team').waitFor();
  await page.getByRole('button', { name: 'Add team to test' }).click();
  await page.getByRole('dialog').waitFor();
  await expectAccessible(page);
  await page.getByRole('button', { name: 'Add', exact: true }).click();
  await page.getByRole('button', { name: 'Review' }).waitFor();

  await page.goto(`c/test/ns/${cluster.namespace}/repositories`);
  await page.getByRole('listitem', { name: 'team' }).getByText('Synced').waitFor();
  await page.getByRole('button', { name: 'Remove team' }).click();
  await page.getByRole('button', { name: 'Remove', exact: true }).click();
  await page.getByRole('listitem', { name: 'team' }).waitFor({ state: 'detached' });
});
