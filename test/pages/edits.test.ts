// An edit is never lost, half applied or shown to another user, and values from Secrets are shown only on a reveal.

import type { Page } from 'playwright-core';
import { beforeAll, expect } from 'vitest';
import { secretOf as ownSecretOf } from '../../src/installs/packages/secrets.ts';
import { fileOf } from '../../src/server/values/text.ts';
import { helmRepository, offerChart, offerPackage, tokenWith } from '../catalog/support.ts';
import { addDeployer } from '../controller/support.ts';
import { chartOf } from '../helm/support.ts';
import { anInstall, aPackage, aSecret, refName } from '../packaging/objects.ts';
import { untilVersion } from '../packaging/support.ts';
import { chart, helm, secretOf } from '../releases/support.ts';
import { entryFor, installDashboard, listClusters } from '../server/shared-dashboard.ts';
import { expectAccessible, prepareBrowser } from '../support/browser.ts';
import { until } from '../support/cluster.ts';
import { test, Visitor, visit } from '../support/dashboard.ts';
import { startIdentityProvider } from '../support/identity-provider.ts';
import { usePrograms } from '../support/programs.ts';
import { fillIn, picture } from './repositories-support.ts';

await usePrograms('helm');

beforeAll(prepareBrowser, 600_000);

function partsOf(page: Page) {
  const editor = page.getByLabel('Your values, as YAML');
  const button = (name: string) => page.getByRole('button', { name, exact: true });
  return {
    editor,
    button,
    field: (name: string) => page.getByRole('textbox', { name, exact: true }),
    see: (text: string | RegExp) => page.getByText(text).filter({ visible: true }).first().waitFor(),
    yaml: async () => (await editor.locator('.cm-line').allTextContents()).join('\n'),
    async write(text: string) {
      await editor.press('ControlOrMeta+a');
      await editor.press('Backspace');
      await page.keyboard.insertText(text);
    },
    /** The browser drops the cookie of a login that has run out. The page learns of it by its next request, at the latest this one. */
    async expire() {
      await page.context().clearCookies();
      await page.evaluate(() => document.querySelector('form')?.requestSubmit());
    },
    async signIn(token: string) {
      await page.getByLabel('Token', { exact: true }).fill(token);
      await button('Sign in').click();
    },
  };
}

test('edits outlast every way of leaving the form, and go with their user', async ({ cluster, pageOf }) => {
  const [ada, ben, { start }] = await Promise.all([
    tokenWith(cluster, 'admin'),
    tokenWith(cluster, 'edit'),
    installDashboard(cluster),
    offerPackage(cluster),
    listClusters(cluster, [entryFor('east', cluster.kubeconfig, { login: 'token' })]),
  ]);
  const visitor = new Visitor((await start()).url);
  await visitor.ok('/auth/token', { body: { token: ada, cluster: 'home' } });
  const page = await pageOf(visitor);
  const { button, expire, field, see, signIn } = partsOf(page);
  const version = page.getByRole('combobox', { name: 'Version', exact: true });
  const expectEdits = async () =>
    expect([await field('greeting').inputValue(), await version.inputValue()]).toEqual(['from ada', '1.0.0']);

  await page.goto(`c/home/ns/${cluster.namespace}/catalog/deploy/carvel/${refName}`);
  await field('greeting').fill('from ada');
  await version.selectOption('1.0.0');

  await page.getByRole('link', { name: 'Web', exact: true }).click();
  await page.getByRole('link', { name: 'Deploy', exact: true }).click();
  await expectEdits();

  await button('Review').click();
  await see('Step 2 of 2');
  await page.goBack();
  await expectEdits();

  const asking = page.waitForEvent('dialog');
  await page.evaluate(() => void setTimeout(() => location.reload()));
  expect((await asking).type()).toBe('beforeunload');
  await (await asking).dismiss();
  await expectEdits();

  await button('Cluster: home').click();
  await page.getByRole('option', { name: /^east/ }).click();
  await signIn(ada);
  await expectEdits();

  await expire();
  await signIn(await cluster.tokenFor('admin'));
  await expectEdits();

  await expire();
  await signIn(ben);
  expect(await field('greeting').inputValue()).toBe('hello');

  await field('greeting').fill('from ben');
  const other = await page.context().newPage();
  await other.goto(page.url());
  await partsOf(other).button('Account').click();
  await other.getByRole('menuitem', { name: 'Sign out', exact: true }).click();
  await page.getByLabel('Token', { exact: true }).waitFor();
  await other.getByLabel('Cluster').selectOption('east');
  await partsOf(other).signIn(ada);
  expect(await field('greeting').inputValue()).toBe('hello');
});

test('what is typed about a repository outlasts a new login, but not Cancel', async ({ cluster, pageOf }) => {
  const token = await tokenWith(cluster, 'admin');
  await cluster.create(helmRepository('shelf', { url: 'http://127.0.0.1:1', paused: true }));
  const page = await pageOf(await visit(cluster, { token }));
  const { button, expire, signIn } = partsOf(page);
  const typed = () => Promise.all([/^Address/, /^Token/].map((label) => page.getByLabel(label).inputValue()));
  await page.goto(`c/test/ns/${cluster.namespace}/repositories`);

  await button('Edit shelf').click();
  await fillIn(page, { Address: 'http://127.0.0.1:2', Login: 'Token', Token: 'sesame' });
  await page.mouse.click(5, 5);
  await expire();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  await signIn(token);
  await page.getByRole('dialog').waitFor();
  expect(await typed()).toEqual(['http://127.0.0.1:2', 'sesame']);

  await button('Cancel').click();
  await button('Edit shelf').click();
  expect(await page.getByLabel(/^Address/).inputValue()).toBe('http://127.0.0.1:1');
});

test('a new single sign-on happens in another tab, and the edits wait in this one', async ({ cluster, pageOf }) => {
  const [provider, token, { start }] = await Promise.all([
    startIdentityProvider(),
    tokenWith(cluster, 'admin'),
    installDashboard(cluster),
    offerPackage(cluster),
  ]);
  cluster.onClose(provider.stop);
  // The sandbox does not trust this provider, so its tokens are exchanged on the way.
  const proxy = await cluster.proxy((request) => {
    request.headers.authorization = `Bearer ${token}`;
  });
  await listClusters(cluster, [entryFor('shared', proxy.kubeconfig)]);
  const { url } = await start(provider.dashboardFlags, { env: provider.dashboardEnv });
  provider.serve(url);
  const page = await pageOf(new Visitor(url), { ignoreHTTPSErrors: true });
  const { expire, field } = partsOf(page);
  const link = page.getByRole('link', { name: 'Sign in with single sign-on' });
  const logIn = async (tab: Page, user: string) => {
    await tab.locator('[name=user]').fill(user);
    await partsOf(tab).button('Continue').click();
  };
  const logInAgain = async (user: string) => {
    await expire();
    const [tab] = await Promise.all([page.context().waitForEvent('page'), link.click()]);
    if (user === 'ben') await picture(page, 'sign-in');
    await logIn(tab, user);
    const greeting = await field('greeting').inputValue();
    await tab.close();
    return greeting;
  };

  await page.goto(`c/shared/ns/${cluster.namespace}/catalog/deploy/carvel/${refName}`);
  await link.click();
  await logIn(page, 'ada');
  await field('greeting').fill('from ada');

  expect([await logInAgain('ada'), await logInAgain('ben')]).toEqual(['from ada', 'hi']);
});

test('what would not be deployed as it was typed is marked, and holds the review', async ({
  cluster,
  admin,
  pageOf,
}) => {
  const server = await offerChart(cluster);
  const defaults = { replicas: 1, tolerations: [], data: { colour: 'blue' } };
  server.versions['1.0.1'] = chart('1.0.1', undefined, { 'demo/values.yaml': defaults });
  await helm(cluster, 'install', 'taken', chartOf([], { name: 'postgres' }));
  const page = await pageOf(admin);
  const { button, editor, field, see, write, yaml } = partsOf(page);
  const posts: string[] = [];
  page.on('request', (request) => request.method() === 'POST' && posts.push(new URL(request.url()).pathname));
  const expectHeld = async (reason: string) => {
    await button('Review').click();
    await see('Mend what is marked');
    await see(reason);
    await page.locator('[type=submit]:not([data-loading])').waitFor();
    expect(posts.filter((path) => path.endsWith('/preview'))).toEqual([]);
  };
  await page.goto(`c/test/ns/${cluster.namespace}/catalog/deploy/helm/charts/demo?version=1.0.1`);

  await field('Name').fill('Web-');
  await expectHeld('lower-case letters, digits and inner hyphens');
  await field('Name').fill('taken');
  await expectHeld(`Helm release ${cluster.namespace}/taken exists already`);
  expect(await page.locator('input:focus').getAttribute('aria-invalid')).toBe('true');
  await field('Name').fill('storefront');

  await write('data:\n  colour: red\ndata:\n  size: small\n');
  await expectHeld('Line 3: the key data is repeated');
  await editor.locator('.cm-lintRange-error').first().waitFor();
  await write('\ufeffdata:\n  colour: storefront\n---\n');

  await field('tolerations').fill('- key: gpu');
  await field('tolerations').fill('- key: gpu\n  effect:NoSchedule');
  await field('replicas').fill('two');
  await page.getByRole('link', { name: 'Catalog' }).click();
  await page.getByRole('searchbox').waitFor();
  await page.goBack();
  expect(await field('tolerations').inputValue()).toContain('effect:NoSchedule');
  await expectHeld('tolerations is not valid YAML in its line 2');
  await picture(page, 'problems');
  await expectAccessible(page);
  await field('tolerations').fill('- key: gpu\n  effect: NoSchedule');
  await expectHeld('This should be a number');
  await button('It is meant so').click();
  await see('Nothing is changed before');
  await field('replicas').fill('');
  const values = 'data:\n  colour: storefront\ntolerations:\n  - key: gpu\n    effect: NoSchedule\n';
  await until(async () => (await yaml()) === values);

  await field('replicas').press('Enter');
  await see('1 to create');
  // The colour lies in a Secret, and is also the name.
  expect(await page.getByRole('main').textContent()).not.toMatch(/name: "?\(masked\)|\(masked\)-/);
  await button('Deploy').dblclick();
  await page.waitForURL(/installs\/release\/storefront$/);
  expect(posts.filter((path) => path.endsWith('/deploy'))).toHaveLength(1);
  expect(await secretOf(cluster, `storefront-${cluster.namespace}-values`)).toEqual({ 'values.yaml': values });
});

test('values from Secrets are kept and replaced unseen, and reach the browser only on a reveal', async ({
  cluster,
  admin,
  pageOf,
}) => {
  const text = { type: 'string', default: '' };
  const properties = { greeting: text, password: text, region: text, replicas: { type: 'integer', default: 1 } };
  const files = {
    'values.yml': '#@data/values\n---\n{greeting: "", name: page, password: "", region: "", replicas: 1}',
  };
  const own = `web-${cluster.namespace}-values`;
  const stored = '# c4n4ry-note\ngreeting: c4n4ry-old\npassword: "c4n4ry-password"\nreplicas: 3\n';
  await Promise.all([
    addDeployer(cluster),
    cluster.create(
      ownSecretOf({ namespace: cluster.namespace, name: 'web' }, 'values', [fileOf(stored, 'values.yaml')]),
    ),
    cluster.create(aSecret('team', { 'values.yml': 'region: c4n4ry-region' })),
    ...['1.0.0', '1.1.0'].map((version) =>
      cluster.create(aPackage(version, { files, valuesSchema: { openAPIv3: { properties } } })),
    ),
  ]);
  await cluster.create(anInstall('web', '1.0.0', { values: ['team', own].map((name) => ({ secretRef: { name } })) }));

  const page = await pageOf(admin);
  const { button, field, see, yaml } = partsOf(page);
  // Streams never end, so each answer is copied as it arrives.
  await page.addInitScript(() => {
    const plainFetch = fetch;
    window.answers = [];
    window.fetch = async (url, init) => {
      const [reply, answer] = [await plainFetch(url, init), { url, chunks: [] }];
      window.answers.push(answer);
      const copy = new WritableStream({ write: (chunk) => void answer.chunks.push(chunk) });
      reply
        .clone()
        .body?.pipeThrough(new TextDecoderStream())
        .pipeTo(copy)
        .catch(() => {});
      return reply;
    };
  });
  const leaks = () =>
    page.evaluate(() =>
      [
        ...window.answers.map(({ url, chunks }) => [
          new URL(url, location.href).pathname.split('/').at(-1),
          chunks.join(''),
        ]),
        ['page', document.body.innerHTML + [...document.querySelectorAll('input, textarea')].map(({ value }) => value)],
        ['storage', JSON.stringify([localStorage, sessionStorage, history.state, location.href, document.cookie])],
      ].flatMap(([where, text]) => (/c4n4ry|YzRuNHJ5/.test(text) ? where : [])),
    );

  await page.goto(`c/test/ns/${cluster.namespace}/installs/packageInstall/web/upgrade?version=1.1.0`);
  await untilVersion(cluster, 'web', '1.0.0');
  expect(await field('replicas').inputValue()).toBe('3');
  await until(async () => /password: \(hidden/.test(await yaml()));
  await page.getByLabel('password', { exact: true }).fill('a slip');
  await page.getByLabel('password', { exact: true }).fill('');
  expect(await leaks()).toEqual([]);

  await button('Reveal values').click();
  await until(async () => (await field('region').inputValue()) === 'c4n4ry-region');
  await see('# c4n4ry-note');
  await button('Hide values').click();
  await until(async () => !(await leaks()).includes('page'));
  expect(new Set(await leaks())).toEqual(new Set(['stored']));

  await field('greeting').fill('c4n4ry-new');
  const rotated = stored.replace('c4n4ry-password', 'c4n4ry-rotated').replace(': 3', ': 5');
  await cluster.patch('Secret', own, { stringData: { 'values.yaml': rotated } });
  await button('Review').click();
  await see('were changed after you began to edit them');
  await see(/greeting: "?\(masked/);
  await page.getByText('Show them').click();
  await picture(page, 'review');
  await button('Upgrade').click();
  await page.waitForURL(/installs\/packageInstall\/web$/);
  await untilVersion(cluster, 'web', '1.1.0');
  // The review, which shows what was typed, stays until the install's page has loaded.
  await page.getByRole('tab', { name: 'History' }).waitFor();
  await see('1.1.0');

  expect(new Set(await leaks())).toEqual(new Set(['stored']));
  expect(await secretOf(cluster, own)).toEqual({
    'values.yaml': stored.replace('c4n4ry-old', 'c4n4ry-new').replace('c4n4ry-password', 'c4n4ry-rotated'),
  });
});
