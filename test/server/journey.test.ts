import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Browser, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect, test, vi } from 'vitest';
import { app, configMap, secret, untilGone } from '../controller/support.ts';
import { clusterKind, config, inSecret, kind } from '../releases/support.ts';
import { expectAccessible, launchBrowser, openPage } from '../support/browser.ts';
import { until } from '../support/cluster.ts';
import { enter, reach, refuseMouse, untilFocusIsKept } from './keyboard.ts';
import { startSite } from './site.ts';

// One story, told in order: each test goes on from where the one before it ended.
const stops: (() => unknown)[] = [];
const faults: string[][] = [];
/** Each Set-Cookie header that has come through the proxy. */
const cookiesSet: Promise<string[]>[] = [];
let site: Awaited<ReturnType<typeof startSite>>;
let browser: Browser;
let page: Page;

vi.setConfig({ testTimeout: 400_000 });

beforeAll(async () => {
  browser = await launchBrowser();
  stops.push(() => browser.close());
  site = await startSite(stops);
}, 600_000);

afterEach(async ({ task }) => {
  if (task.result?.state === 'fail') console.error(page.url(), await page.locator('body').ariaSnapshot());
  expect(faults.flatMap((list) => list.splice(0))).toEqual([]);
});

afterAll(async () => {
  for (const stop of stops.reverse()) await stop();
});

/** A new browser, which may reach the dashboard and the identity provider and nothing else. */
async function arrive(path: string, options = {}, script = () => {}) {
  await page?.context().close();
  const opened = await openPage(browser, { baseURL: site.url, ignoreHTTPSErrors: true, ...options });
  page = opened.page;
  faults.push(opened.faults);
  page.on('request', (request) => {
    const isOurs = [site.url, site.provider.issuer, 'data:'].some((start) => request.url().startsWith(start));
    if (!isOurs) opened.faults.push(`a request for ${request.url()}`);
  });
  page.on('response', (reply) => {
    if (reply.url().startsWith(`${site.url}auth/`)) cookiesSet.push(reply.headerValues('set-cookie').catch(() => []));
  });
  await page.addInitScript(script);
  await page.goto(path);
}

async function signIn(user: string) {
  await link('Sign in with single sign-on').click();
  await page.locator('[name=user]').fill(user);
  await button('Continue').click();
}

const button = (name: string | RegExp) => page.getByRole('button', { name, exact: true });
const link = (name: string | RegExp) => page.getByRole('link', { name, exact: true });
const see = (text: string | RegExp) => page.getByText(text).filter({ visible: true }).first().waitFor();
const seeState = (state: string) => page.getByRole('status').getByText(state, { exact: true }).waitFor();
const cell = (label: RegExp) => page.getByRole('grid').getByRole('button', { name: label });
const confirm = (verb: string) => page.getByRole('dialog').getByRole('button', { name: verb, exact: true }).click();

/** Checks the page with axe. With STRAKE_TEST_SCREENSHOTS, it also leaves a picture in that folder. */
async function look(name: string) {
  const folder = process.env.STRAKE_TEST_SCREENSHOTS;
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`) });
  await expectAccessible(page);
}

/** By keyboard alone. */
async function pick(picker: string, text: string, option = text) {
  await button(new RegExp(`^${picker}: `)).press('Enter');
  await page.locator('input:focus').fill(text);
  await page.locator('[data-combobox-selected]', { hasText: option }).waitFor();
  await page.keyboard.press('Enter');
}

async function openForm(title: string, version: string) {
  await page.getByRole('navigation').getByRole('link', { name: 'Catalog' }).click();
  await link(new RegExp(`^${title}`)).click();
  await page.getByRole('combobox', { name: 'Version' }).selectOption(version);
  await page.locator(`a[href*="deploy"][href$="${version}"]`).click();
}

async function review(verb: string) {
  await button('Review').click();
  await button(verb).click();
}

async function upgradeTo(version: string) {
  await link('Upgrade').click();
  await page.getByRole('combobox', { name: 'Version', exact: true }).selectOption(version);
}

async function rollBackAndDelete(name: string, isRolledBack: () => Promise<unknown>) {
  await button('Roll back').click();
  await confirm('Roll back');
  await see('Rolled back');
  await until(isRolledBack);
  await seeState('Ready');
  await remove(name, `Deployment ${name}`);
}

async function remove(name: string, listed: string | RegExp) {
  await button('More actions').click();
  await page.getByRole('menuitem', { name: 'Delete' }).click();
  await page.getByRole('dialog').getByText(listed).first().waitFor();
  await confirm('Delete');
  await see(`${name} is deleted`);
}

test('signs in through the provider, comes back to the page that was asked for, and browses', async () => {
  await arrive('c/home/ns/shop/catalog');
  await link('Sign in with single sign-on').waitFor();
  await look('login');
  // So short that the rest of the story needs refreshes.
  site.provider.settings.idTokenSeconds = 50;
  await signIn('ada');

  await link(/^Greeter/).waitFor();
  await link(/^guestbook/).waitFor();
  await page.waitForFunction(() => [...document.images].filter((image) => image.naturalWidth > 0).length === 6);
  await look('catalog');
  await page.getByLabel('Search the catalog').fill('memcached');
  await link(/^Greeter/).waitFor({ state: 'detached' });
  await link(/^cache/).click();
  await see('It keeps nothing through a restart');
  await look('package');

  await button('Account').click();
  await see('sso:ada');
  await page.keyboard.press('Escape');
  expect(await page.context().cookies(site.url)).toMatchObject([
    { name: expect.stringMatching(/^__Secure-/), path: '/tools/strake', httpOnly: true, secure: true, sameSite: 'Lax' },
  ]);
});

test('deploys a Carvel package, watches it become ready, upgrades it, rolls it back and deletes it', async () => {
  const { home } = site;
  await page.goto('c/home/ns/shop/installs');
  await openForm('Greeter', '1.0.0');
  await page.getByRole('textbox', { name: /^greeting/i }).fill('Ahoy');
  await look('deploy');
  await review('Deploy');
  await seeState('Ready');
  expect((await home.get('ConfigMap', 'greeter')).data).toEqual({ 'index.html': 'Ahoy' });

  await upgradeTo('1.1.0');
  await button('Review').click();
  await see('RoleBinding');
  await look('review');
  await button('Upgrade').click();
  await until(() => home.get('Service', 'greeter'));
  await see('revision 2');
  await seeState('Ready');
  await look('install');

  await rollBackAndDelete('greeter', async () => !(await home.get('Service', 'greeter')));
  expect(await home.get('ConfigMap', 'greeter')).toBeUndefined();
});

test('a crash-looping install shows its cause', async () => {
  await page.goto('c/home/ns/shop/installs');
  await openForm('Crasher', '1.1.0');
  await review('Deploy');

  await see('CrashLoopBackOff');
  await see('cannot open the queue orders: connection refused');
  await look('cause');
});

test('switches cluster, past one that is unreachable, to one that says how to add the controller', async () => {
  await page.goto('c/home/ns/shop/installs');
  await button('Cluster: home').click();
  await page.getByRole('option', { name: 'gone Unreachable' }).waitFor();
  await page.getByRole('option', { name: 'east No controller' }).waitFor();
  await look('clusters');
  await page.getByRole('option', { name: 'gone' }).click();
  await see('The cluster gone cannot be reached');

  await pick('Cluster', 'east');
  await see('strake controller install --image');
  expect(page.url()).toBe(`${site.url}c/east/ns/shop/installs`);
  await look('no-controller');
  await site.runController(site.east);
  await page.getByText('strake controller install --image').waitFor({ state: 'detached' });

  await pick('Namespace', 'guests', 'Create guests');
  await confirm('Create');
  await page.waitForURL('c/east/ns/guests/installs');
});

test('deploys a Helm chart there, sees both clusters on one page, upgrades, rolls back and deletes', async () => {
  const image = async () =>
    (await site.east.get('Deployment', 'guestbook', 'guests')).spec.template.spec.containers[0].image;
  await page.goto('c/east/ns/guests/installs');
  await openForm('guestbook', '1.0.0');
  await review('Deploy');
  await seeState('Ready');
  expect(await image()).toBe('nginx:1.26-alpine');

  await link('All clusters').click();
  await link(/^crasher.*home/).waitFor();
  await link(/^guestbook.*Ready.*east/).waitFor();
  await look('all-clusters');
  await link(/^guestbook/).click();

  await upgradeTo('1.1.0');
  await review('Upgrade');
  await see('revision 2');
  await seeState('Ready');
  expect(await image()).toBe('nginx:1.27-alpine');

  await rollBackAndDelete('guestbook', async () => (await image()) === 'nginx:1.26-alpine');
  expect(await site.east.get('Deployment', 'guestbook', 'guests')).toBeUndefined();
});

/** A Release of the example chart `cache` in the namespace shop, by way of a provider config. */
function cacheThrough(type: object, name: string, providerConfigRef: object, more = {}) {
  const forProvider = { chart: { repository: site.charts.url, name: 'cache', version: '0.3.0' }, ...more };
  return { ...type, metadata: { name }, spec: { providerConfigRef, forProvider } };
}

const imageOf = async (cluster, name: string) =>
  (await cluster.get('Deployment', name))?.spec.template.spec.containers[0].image;

test('a cluster-scoped Release is listed where it deploys, and is upgraded, rolled back and deleted', async () => {
  const { home } = site;
  await home.create(secret('home', { kubeconfig: readFileSync(home.kubeconfig, 'utf8') }));
  await home.create(config('ProviderConfig', 'home', inSecret(home, 'home'), clusterKind));
  await home.create(cacheThrough(clusterKind, 'wide', { name: 'home' }, { namespace: 'shop' }));
  await page.goto('c/home/ns/shop/installs');
  await link(/^wide.*Ready.*0\.4\.0 available.*cluster-wide/).click();
  const first = await imageOf(home, 'wide');

  await upgradeTo('0.4.0');
  await review('Upgrade');
  await see('revision 2');
  await seeState('Ready');
  expect(await imageOf(home, 'wide')).not.toBe(first);

  await rollBackAndDelete('wide', async () => (await imageOf(home, 'wide')) === first);
  expect([await home.get(clusterKind, 'wide'), await imageOf(home, 'wide')]).toEqual([undefined, undefined]);
});

test('installs that deploy to another cluster show in both, and are changed in the one that runs them', async () => {
  const { home, east } = site;
  const cluster = { kubeconfigSecretRef: { name: 'east', key: 'kubeconfig' } };
  const dependsOn = [{ kind: 'Release', name: 'afar' }];
  await home.create(secret('east', { kubeconfig: readFileSync(east.kubeconfig, 'utf8') }));
  await home.create(config('ProviderConfig', 'east', inSecret(home, 'east')));
  await home.create(cacheThrough(kind, 'afar', { kind: 'ProviderConfig', name: 'east' }));
  await home.create(app('beacon', [configMap('beacon')], { serviceAccountName: undefined, cluster, dependsOn }));

  await page.goto('fleet');
  await page.getByRole('rowheader', { name: /^beacon.*needs afar/ }).waitFor();
  await cell(/^afar on home: 0\.3\.0, Ready, Through east/).waitFor();
  await cell(/^beacon on home: Ready, Through east/).waitFor();
  await look('fleet');
  await cell(/^beacon on east: .*Run from elsewhere/).click();
  await see('On home, its objects cannot be read: it deploys to another cluster');
  await link('Open its page').click();
  await see('ConfigMap beacon');
  await see('It is run from another cluster');
  expect(await button('More actions').count()).toBe(0);
  await look('run-from-elsewhere');

  await page.goto('c/home/ns/shop/installs/app/beacon');
  await seeState('Ready');
  await remove('beacon', /deploys to another cluster/i);
  await untilGone(east, 'ConfigMap', 'beacon');

  const first = await imageOf(east, 'afar');
  await page.goto('c/home/ns/shop/installs/release/afar');
  await see(/deploys to another cluster/i);
  await look('remote');
  await upgradeTo('0.4.0');
  await button('Review').click();
  await button(/^Upgrade/).click();
  await see('revision 2');
  await seeState('Ready');
  expect(await imageOf(east, 'afar')).not.toBe(first);
  await remove('afar', /deploys to another cluster/i);
  expect([await imageOf(east, 'afar'), await imageOf(home, 'afar')]).toEqual([undefined, undefined]);
});

test('the login has been refreshed all along, an upgrade of Strake keeps its key, and signing out ends it', async () => {
  expect(site.provider.events).toContain('refresh_token');
  const key = async () => (await site.system.get('Secret', 'strake-dashboard-session')).data.key;
  const before = await key();
  expect(await site.install()).toMatchObject({ code: 0 });
  expect(await key()).toBe(before);

  await button('Account').click();
  await page.getByRole('menuitem', { name: 'Sign out' }).click();
  await link('Sign in with single sign-on').waitFor();
  expect(await page.evaluate(async (url) => (await fetch(url)).status, `${site.url}api/clusters`)).toBe(401);
  expect(await page.context().cookies(site.url)).toEqual([]);

  // Those of the way to the provider, of the login, of its renewals and of its end.
  const headers = (await Promise.all(cookiesSet)).flat();
  expect(headers.length).toBeGreaterThan(3);
  expect(headers.filter((header) => !/^__Secure-.*; HttpOnly; Secure/.test(header))).toEqual([]);
});

test('by keyboard alone, a user signs in, deploys, upgrades, rolls back, compares and deletes', async () => {
  const { home, east } = site;
  await arrive('c/home/ns/shop/installs', {}, refuseMouse);
  const { keyboard } = page;
  const dialog = page.getByRole('dialog');
  const inDialog = (name: string) => dialog.getByRole('button', { name, exact: true });
  const navigate = (name: string) => enter(page.getByRole('navigation').getByRole('link', { name }), 'Shift+Tab');
  const installing = east.strake('package install -i greeter -p greeter.example.com --version 1.1.0 -y'.split(' '));
  await enter(link('Sign in with single sign-on'));
  await reach(page.locator('[name=user]'));
  await keyboard.type('ada\n');

  await enter(page.getByRole('navigation').getByRole('link', { name: 'Catalog' }));
  await link(/^guestbook/).waitFor();
  await keyboard.type('/greet');
  await link(/^guestbook/).waitFor({ state: 'detached' });
  await enter(link(/^Greeter/));
  await reach(page.getByRole('combobox', { name: 'Version' }));
  await keyboard.type('1.0');
  await enter(page.locator('a[href*="deploy"][href$="1.0.0"]'));
  await reach(page.getByRole('textbox', { name: /^greeting/i }));
  await keyboard.press('ControlOrMeta+a');
  await keyboard.type('Ahoy');
  await enter(button('Review'));
  await untilFocusIsKept(page);
  await enter(button('Deploy'));
  await seeState('Ready');
  await untilFocusIsKept(page);

  await enter(link('Upgrade'));
  await reach(page.getByRole('combobox', { name: 'Version', exact: true }));
  await keyboard.type('1.1');
  await enter(button('Review'));
  await enter(button('Upgrade'));
  await see('revision 2');
  await seeState('Ready');
  expect(await home.get('Service', 'greeter')).toBeDefined();

  await enter(button('Roll back'));
  await enter(inDialog('Roll back'));
  await untilGone(home, 'Service', 'greeter');
  await untilFocusIsKept(page);

  expect(await installing).toMatchObject({ code: 0 });
  await navigate('Fleet');
  await cell(/^greeter on east: 1\.1\.0/).waitFor();
  await reach(page.locator('[data-cell][tabindex="0"]'));
  await reach(cell(/^greeter on home: 1\.0\.0, differs/), 'ArrowDown');
  await enter(cell(/^greeter on east/), 'ArrowRight');
  await dialog.getByText('+ index.html: Ahoy').waitFor();
  await enter(dialog.locator('summary', { hasText: /only here\s*Service greeter/ }));
  await dialog.getByText('- kind: Service').waitFor();
  await look('compare');
  await keyboard.press('Escape');
  await page.locator('[data-cell]:focus').waitFor();
  await enter(cell(/^greeter on home/), 'ArrowLeft');
  await enter(link('Open its page'));

  await enter(button('More actions'));
  await enter(page.getByRole('menuitem', { name: 'Delete' }), 'ArrowDown');
  await dialog.getByText('Deployment greeter').waitFor();
  await enter(inDialog('Delete'));
  await see('greeter is deleted');
  await untilFocusIsKept(page);
  expect(await home.get('Deployment', 'greeter')).toBeUndefined();
});

test('a restricted user, on a narrow dark screen, works in one namespace and is refused the rest', async () => {
  await arrive('', { colorScheme: 'dark', viewport: { width: 390, height: 780 } });
  await signIn('ben');
  await page.getByRole('textbox', { name: 'Namespace' }).fill('shop');
  await look('welcome');
  await button('Open').click();
  await link(/^crasher/).click();
  await see('CrashLoopBackOff');
  await look('narrow');
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
  expect(await button('Upgrade').isDisabled()).toBe(true);

  await button('Menu').click();
  await page.getByRole('dialog').getByRole('link', { name: 'Catalog' }).click();
  await link(/^Greeter/).click();
  await link('Deploy').click();
  await page.getByLabel('Account name').fill('default');
  await button('Review').click();
  await see('may not create PackageInstalls');
  await look('refused');
  expect(await site.home.list('PackageInstall')).toHaveLength(1);

  await pick('Cluster', 'by-token');
  await page.getByLabel('Token', { exact: true }).fill(await site.home.tokenFor('robot'));
  await look('token');
  await button('Sign in').click();
  await button('Account').click();
  await see('system:serviceaccount:shop:robot');
  expect(site.dashboard.output.stderr).toBe('');
});
