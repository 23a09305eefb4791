// What a dialog showed is what runs, and what was asked for is shown apart from what has happened.
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { beforeAll, expect } from 'vitest';
import { offerChart, offerPackage, pathIn, tenant, webPackage } from '../catalog/support.ts';
import { configMap, deployment, untilGone } from '../controller/support.ts';
import { installPackage, installWithHelm, node, packageWith } from '../installs/support.ts';
import { aPackage } from '../packaging/objects.ts';
import { constrain, pageOf as dataOfPage, untilVersion } from '../packaging/support.ts';
import { chart, dataOf, isReady, kind, secretOf, settings, untilRelease } from '../releases/support.ts';
import { expectAccessible, prepareBrowser } from '../support/browser.ts';
import { until } from '../support/cluster.ts';
import { test } from '../support/dashboard.ts';
import { usePrograms } from '../support/programs.ts';

beforeAll(() => Promise.all([prepareBrowser(), usePrograms('helm')]), 600_000);

const claim = {
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: { name: 'orders' },
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
};

/** Deploys through the form's API, as another tab would. */
async function deploy(user, cluster, subject, body) {
  const { digest } = await user.ok(pathIn(cluster, 'deploy/preview', subject), { body });
  return user.ok(pathIn(cluster, 'deploy', subject), { body: { ...body, digest } });
}

async function open(page: Page, { namespace }, path: string) {
  await page.goto(`c/test/ns/${namespace}/installs/${path}`);
  const dialog = page.getByRole('dialog');
  return {
    page,
    dialog,
    button: (name: string) => page.getByRole('button', { name, exact: true }),
    confirm: (name: string) => dialog.getByRole('button', { name, exact: true }),
    see: (text: string | RegExp) => page.getByText(text).filter({ visible: true }).first().waitFor(),
    async openDeletion() {
      await page.getByRole('button', { name: 'More actions' }).click();
      await page.getByRole('menuitem', { name: 'Delete' }).click();
    },
    /** With STRAKE_TEST_SCREENSHOTS, leaves pictures in that folder: light, and dark and narrow. */
    async look(name: string) {
      const folder = process.env.STRAKE_TEST_SCREENSHOTS;
      if (!folder) return;
      await page.screenshot({ path: join(folder, `${name}.png`) });
      await page.emulateMedia({ colorScheme: 'dark' });
      await page.setViewportSize({ width: 390, height: 800 });
      await page.screenshot({ path: join(folder, `${name}-narrow.png`), animations: 'disabled' });
      await page.emulateMedia({ colorScheme: 'light' });
      await page.setViewportSize({ width: 1280, height: 800 });
    },
  };
}

test('an upgrade and an approval keep to what they showed', async ({ cluster, admin, pageOf }) => {
  await offerPackage(cluster, { '1.0.0': 'hello' });
  const request = { constraint: '>=1.0.0', approval: 'Manual' };
  await deploy(admin, cluster, webPackage, { ...request, name: 'web', values: 'greeting: three\n' });
  await untilVersion(cluster, 'web', '1.0.0');
  // While it is paused, only its values Secret shows what the other tab has done.
  await cluster.patch('PackageInstall', 'web', { spec: { paused: true } });
  const { page, button, confirm, see, look } = await open(await pageOf(admin), cluster, 'packageInstall/web/upgrade');
  await button('Review').click();
  await see('No object changes');

  const values = '# For the sale\ngreeting: five\n';
  await deploy(admin, cluster, { kind: 'packageInstall', name: 'web' }, { ...request, values });
  await button('Upgrade').click();
  await page.locator(':focus', { hasText: "the install's spec or values have been changed" }).waitFor();
  await see('were changed after you left the form');
  await look('stale');
  expect(await secretOf(cluster, `web-${cluster.namespace}-values`)).toEqual({ 'values.yaml': values });

  await open(page, cluster, 'packageInstall/web');
  await button('Resume').click();
  await see('+   greeting: five');
  await expectAccessible(page);
  await look('resume');
  await confirm('Resume').click();
  await until(async () => (await dataOfPage(cluster)).greeting === 'five');
  await untilVersion(cluster, 'web', '1.0.0');
  await cluster.create(aPackage('1.3.0'));
  await open(page, cluster, 'packageInstall/web');
  await button('Review').click();
  await see('Upgrade web from 1.0.0 to 1.3.0?');
  await cluster.create(aPackage('1.4.0'));
  await see('1.4.0 has taken the place of 1.3.0');
  await see('Upgrade web from 1.0.0 to 1.3.0?');
  await look('approval');
  expect(await confirm('Approve').isDisabled()).toBe(true);

  await confirm('Review 1.4.0 as it is now').click();
  await confirm('Approve').click();
  await untilVersion(cluster, 'web', '1.4.0');
});

test('a deletion is its plan: each object once, data first, and nothing unseen', async ({ cluster, admin, pageOf }) => {
  const brought = `${cluster.namespace}-more`;
  const resources = [
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: brought } },
    configMap('inside', {}, { namespace: brought }),
    configMap('kept', {}, { annotations: { 'kapp.k14s.io/delete-strategy': 'orphan' } }),
  ];
  await cluster.create(packageWith('1.0.0', resources));
  await cluster.create(packageWith('2.0.0', [...resources, claim]));
  await deploy(admin, cluster, webPackage, { name: 'web', constraint: '1.0.0' });
  await untilVersion(cluster, 'web', '1.0.0');
  const { page, dialog, confirm, see, look, openDeletion } = await open(
    await pageOf(admin),
    cluster,
    'packageInstall/web',
  );

  await page.route('**/deletion?*', (route) =>
    route.fulfill({ status: 422, json: { code: 'invalid', message: 'no plan' } }),
  );
  await openDeletion();
  await see('No plan');
  expect(await confirm('Delete').isDisabled()).toBe(true);
  await page.unrouteAll();
  await confirm('Try again').click();
  await dialog.getByRole('region', { name: 'What goes' }).getByText(`Namespace ${brought}`).waitFor();
  expect(await dialog.getByRole('region', { name: 'What stays' }).getByRole('listitem').allTextContents()).toEqual([
    'ConfigMap keptIt is annotated to be kept',
  ]);

  await deploy(admin, cluster, { kind: 'packageInstall', name: 'web' }, { constraint: '2.0.0' });
  await untilVersion(cluster, 'web', '2.0.0');
  await confirm('Delete').click();
  await see('This needs a new review');
  await see('The data in these is deleted for good');
  const rows = await dialog.getByRole('listitem').allTextContents();
  expect(rows.map((row) => row.includes('orders'))).toEqual(rows.map((_, index) => index === 0));
  await look('delete');
  await expectAccessible(page);

  await confirm('Delete, with its data').click();
  await untilGone(cluster, 'PersistentVolumeClaim', 'orders');
  await until(async () => ((await cluster.get('Namespace', brought))?.status.phase ?? 'Terminating') === 'Terminating');
});

test('after a deletion the page says what is left, and whoever may can delete that', async ({
  cluster,
  admin,
  pageOf,
}) => {
  await cluster.create(
    packageWith('1.0.0', [configMap('kept', {}, { annotations: { 'helm.sh/resource-policy': 'keep' } })]),
  );
  await deploy(admin, cluster, webPackage, { name: 'web', constraint: '1.0.0', values: 'greeting: hi' });
  const [editor] = await Promise.all([tenant(cluster, 'edit'), untilVersion(cluster, 'web', '1.0.0')]);
  const generated = `web-${cluster.namespace}`;
  const { page, dialog, confirm, see, look, openDeletion } = await open(
    await pageOf(editor),
    cluster,
    'packageInstall/web',
  );

  await openDeletion();
  await dialog.getByRole('region', { name: 'What stays' }).getByText(`Role ${generated}-role`).waitFor();
  await confirm('Delete').click();
  await see('web is deleted, but 4 objects of it are left');
  await page.getByRole('region', { name: 'What is left' }).getByText('ConfigMap kept').waitFor();
  await look('left');
  expect(await cluster.get('Secret', `${generated}-values`)).toBeUndefined();

  const other = await open(await pageOf(admin), cluster, 'packageInstall/web');
  await other.button('Delete what was made to run it').click();
  await other.confirm('Delete').click();
  await other.page.getByRole('heading', { name: `There is no web in ${cluster.namespace}`, exact: true }).waitFor();
  expect(await cluster.list('Role')).toEqual([]);
});

test('a takeover says what it disturbs, and its paused Release goes back to a revision that needs a right', async ({
  cluster,
  admin,
  pageOf,
}) => {
  const { versions } = await offerChart(cluster);
  const web = deployment('web');
  const workload = JSON.stringify({ ...web, spec: { ...web.spec, replicas: 1 } });
  const service = JSON.stringify({
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name: 'old' },
    spec: { ports: [{ port: 80 }] },
  });
  versions['3.0.0'] = chart('3.0.0', [settings, workload]);
  await installWithHelm(cluster, 'web', chart('1.0.0', [settings, service]), '--set=data.colour=red');
  await installWithHelm(cluster, 'web', versions['3.0.0'], '--set=data.colour=green');
  await cluster.patch('Deployment', 'web', { spec: { replicas: 2 } });
  const { page, button, confirm, see, look } = await open(await pageOf(admin), cluster, 'helm/web');

  await button('Take over').click();
  await see('Deployment web: this scales it from 2 to 1');
  await look('takeover');
  await confirm('Take over').click();
  await page.waitForURL(/release\/web$/);
  await untilRelease(cluster, isReady);
  const downgrade = { body: { constraint: '2.0.0' } };
  const upgrade = pathIn(cluster, 'deploy/preview', { kind: 'release', name: 'web' });
  expect(await admin.ok(upgrade, downgrade)).toMatchObject({ downgradeFrom: '3.0.0' });

  const paused = { metadata: { annotations: { 'crossplane.io/paused': 'true' } } };
  await cluster.patch(kind, 'web', { ...paused, spec: { rollback: { revision: 1 } } });
  await see('The rollback to revision 1 is not done yet');
  expect(await page.getByText(/Rolled back|Held at/).count()).toBe(0);
  await look('asked');
  await button('Roll back').click();
  await see(/on services/);
  await look('rollback');
  await confirm('Resume and roll back').click();
  await page.getByRole('heading', { name: 'Held at revision 1' }).waitFor();
  expect(await dataOf(cluster)).toEqual({ chart: '1.0.0', colour: 'red' });
  expect(await cluster.get('Service', 'old')).toBeDefined();

  await page.getByRole('tab', { name: 'Values' }).click();
  await button('Reveal values').click();
  await page.getByRole('region', { name: 'Revision 1', exact: true }).getByText('colour: red').waitFor();
  await page
    .getByRole('region', { name: /^Not in use/ })
    .getByText('colour: green')
    .waitFor();
  await look('values');

  await page.getByRole('tab', { name: 'History' }).click();
  await button('Compare').click();
  const comparison = page.getByRole('region', { name: 'Any two revisions' });
  await comparison.getByText('No object changes').waitFor();
  await comparison.getByLabel('To revision').selectOption('2');
  await comparison.getByText('+   colour: green').waitFor();
  await look('history');

  const viewer = await open(await pageOf(await tenant(cluster, 'view')), cluster, 'release/web?tab=history');
  await viewer.see('Revision 3');
  await viewer.see('you may not read them');
  expect(await viewer.page.getByRole('alert').count()).toBe(0);
});

test('what is deployed once loses data only with consent, and is pruned only once it is healthy', async ({
  cluster,
  admin,
  pageOf,
}) => {
  await cluster.create(packageWith('1.0.0', [claim]));
  await cluster.create(packageWith('2.0.0', [deployment('web', node({ 'crash-loop': 'true' }))]));
  await deploy(admin, cluster, webPackage, { name: 'web', constraint: '1.0.0', direct: true });
  const { page, button, confirm, see, look } = await open(await pageOf(admin), cluster, 'cli/web/upgrade');
  await button('Choose the latest, 2.0.0').click();
  await button('Review').click();
  await see('This deletes data');
  await look('data-loss');
  expect(await button('Upgrade').isDisabled()).toBe(true);

  await page.getByLabel('Delete this data for good').check();
  await button('Upgrade').click();
  await see('keeps crashing');
  expect((await cluster.get('PersistentVolumeClaim', 'orders')).metadata.deletionTimestamp).toBeUndefined();

  await button('Roll back').click();
  await confirm('Roll back').click();
  await untilGone(cluster, 'Deployment', 'web');
  expect((await dataOfPage(cluster)).version).toBe('1.0.0');
});

test('a first upgrade that crashes is rolled back from the header, as it was reviewed', async ({
  cluster,
  admin,
  pageOf,
}) => {
  const crashing = packageWith('2.0.0', [deployment('web', node({ 'crash-loop': 'true' }))]);
  await installPackage(cluster, [aPackage('1.0.0'), crashing]);
  await constrain(cluster, 'web', '2.0.0');
  const { page, button, confirm, see } = await open(await pageOf(admin), cluster, 'packageInstall/web');
  await see('keeps crashing');
  await button('Roll back').click();
  await see('1 to update, 1 to delete');

  await cluster.patch('PackageInstall', 'web', { spec: { syncPeriod: '20m' } });
  await confirm('Roll back').click();
  await see('This needs a new review');
  expect((await cluster.get('PackageInstall', 'web')).spec.rollback).toBeUndefined();

  await confirm('Roll back').click();
  await page.getByRole('heading', { name: 'Held at revision 1' }).waitFor();
  expect(await cluster.get('Deployment', 'web')).toBeUndefined();
});
