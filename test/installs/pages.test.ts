import { beforeAll, expect } from 'vitest';
import { deployment, secret } from '../controller/support.ts';
import { anInstall } from '../packaging/objects.ts';
import { constrain, createAll, pageOf as dataOf, grantDeployer, untilVersion } from '../packaging/support.ts';
import { expectAccessible, prepareBrowser } from '../support/browser.ts';
import { until } from '../support/cluster.ts';
import { test } from '../support/dashboard.ts';
import { installPackage, node, packageWith } from './support.ts';

beforeAll(prepareBrowser, 600_000);

test('an install is found, read, rolled back and deleted, without a reload', async ({ cluster, admin, pageOf }) => {
  const page = await pageOf(admin);
  const button = (name: string, within = page) => within.getByRole('button', { name, exact: true });
  const dialog = page.getByRole('dialog');
  await page.goto(`c/test/ns/${cluster.namespace}/installs`);
  await page.getByRole('heading', { name: 'Nothing is installed' }).waitFor();
  const versions = ['1.0.0', '2.0.0'].map((version) => packageWith(version, [secret('login', { password: 'hunter' })]));
  await installPackage(cluster, versions);
  await cluster.create(anInstall('other', '1.0.0', { of: 'absent.example.com' }));
  await page.getByText('2.0.0 available').waitFor();
  await page.getByText('Package absent.example.com not found').waitFor();
  await expectAccessible(page);

  await page.keyboard.press('/');
  await page.keyboard.type('web.ex');
  await page.getByText('1 of 2 installs').waitFor();
  await page.getByRole('link', { name: /^web/ }).press('Enter');
  await button('Reveal login').waitFor();
  expect(await page.content()).not.toContain('hunter');
  await button('Reveal login').click();
  await page.getByText('hunter').waitFor();

  await constrain(cluster, 'web', '2.0.0');
  await untilVersion(cluster, 'web', '2.0.0');
  await button('Roll back').click();
  await dialog.getByText(/\+\s+version: .?1\.0\.0/).waitFor();
  await expectAccessible(page);
  await button('Roll back', dialog).click();
  await page.getByRole('heading', { name: 'Held at revision 1' }).waitFor();
  await until(async () => (await dataOf(cluster)).version === '1.0.0');

  await button('More actions').click();
  await page.getByRole('menuitem', { name: 'Delete' }).click();
  await button('Cancel', dialog).press('Enter');
  await button('More actions').and(page.locator(':focus')).press('Enter');
  await page.getByRole('menuitem', { name: 'Delete' }).click();
  await dialog.getByRole('region', { name: 'What goes' }).getByText('Secret login').waitFor();
  await button('Delete', dialog).click();
  await page.getByRole('heading', { name: 'web is deleted' }).waitFor();
});

test('in a dark and narrow window, a crash loop shows its cause first and its log as text', async ({
  cluster,
  admin,
  pageOf,
}) => {
  const line = '<img src=x onerror="throw 1"> no database';
  await grantDeployer(cluster);
  await createAll(
    cluster,
    packageWith('1.0.0', [deployment('web', node({ 'crash-loop': 'true', log: line }))]),
    anInstall('web'),
  );
  const page = await pageOf(admin, { colorScheme: 'dark', viewport: { width: 375, height: 800 } });
  await page.goto(`c/test/ns/${cluster.namespace}/installs/packageInstall/web`);

  await page
    .getByRole('region', { name: /keeps crashing/ })
    .getByText(line)
    .waitFor();
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
  await expectAccessible(page);
  await page.getByRole('button', { name: 'Open the log' }).click();
  await page.getByRole('region', { name: 'Log', exact: true }).getByText(line).first().waitFor();
  expect(await page.locator('img[src=x]').count()).toBe(0);

  await page.goto('installs');
  await page
    .getByRole('region', { name: 'test' })
    .getByText(/installs? ready/)
    .waitFor();
  await page.getByRole('searchbox').fill(cluster.namespace);
  await page.getByRole('link', { name: /^web/ }).getByText('Not ready').waitFor();
  await expectAccessible(page);
});

test('the keyboard keeps its place when a namespace is created, either way', async ({ cluster, admin, pageOf }) => {
  const [first, second] = ['a', 'b'].map((end) => `${cluster.namespace}-${end}`);
  const page = await pageOf(admin);
  await page.goto(`c/test/ns/${first}/installs`);

  await page.getByRole('button', { name: 'Create the namespace' }).click();
  await page.locator('main:focus').waitFor();

  await page.getByRole('button', { name: `Namespace: ${first}` }).click();
  await page.locator('input:focus').fill(second);
  await page.locator('[data-combobox-selected]', { hasText: `Create ${second}` }).waitFor();
  await page.keyboard.press('Enter');
  await page.getByRole('dialog').getByRole('button', { name: 'Create', exact: true }).click();
  await page.locator(`[aria-label="Namespace: ${second}"]:focus`).waitFor();
  expect(await cluster.get('Namespace', second)).toBeDefined();
});
