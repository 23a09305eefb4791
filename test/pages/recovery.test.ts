// Breaks what the dashboard depends on under open pages, and then holds each page against the cluster.
// STRAKE_TEST_SEED gives other faults, and STRAKE_TEST_ROUNDS more of them.
import type { Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { sleep } from '../../src/base/index.ts';
import { app, configMap, deployment, settled } from '../controller/support.ts';
import { deployFromCli, node } from '../installs/support.ts';
import { aPackage } from '../packaging/objects.ts';
import { launchBrowser, openPage } from '../support/browser.ts';
import { until } from '../support/cluster.ts';
import { type Dice, diceFrom } from '../support/dice.ts';
import { startBreakableSite } from './breakable-site.ts';
import { leavePictures, rowsOf, see } from './looking.ts';

// This seed's three rounds have the faults that no other test has.
const { STRAKE_TEST_SEED: seed = '149', STRAKE_TEST_ROUNDS: rounds = '3' } = process.env;
/** The dashboard renews a token that has less than a minute left, so it renews these whenever it is asked. */
const usualTokenSeconds = 55;

// The tests go on from one another, in one browser whose tabs are never reloaded.
const stops: (() => unknown)[] = [];
let errors: string[];
let site: Awaited<ReturnType<typeof startBreakableSite>>;
let tabs: Record<'list' | 'install' | 'far' | 'all', Page>;

const everyTab = (act: (tab: Page) => unknown) => Promise.all(Object.values(tabs).map(act));

beforeAll(async () => {
  const browser = await launchBrowser();
  site = await startBreakableSite(stops);
  stops.push(() => browser.close());
  site.provider.settings.idTokenSeconds = usualTokenSeconds;
  await deployFromCli(site.cluster, 'direct', [deployment('direct')]);

  const { page: list, faults } = await openPage(browser, { baseURL: site.url, ignoreHTTPSErrors: true });
  errors = faults;
  list.context().on('page', (tab) => tab.on('pageerror', (error) => errors.push(String(error.stack))));
  const [install, far, all] = await Promise.all([1, 2, 3].map(() => list.context().newPage()));
  tabs = { list, install, far, all };
}, 600_000);

afterEach(async ({ task }) => {
  if (task.result?.state === 'fail')
    await everyTab(async (tab) => console.error(tab.url(), await tab.locator('body').ariaSnapshot()));
  expect(errors.splice(0)).toEqual([]);
  for (const replica of site.replicas) expect(replica.log()).not.toContain('a bug');
});

afterAll(async () => {
  for (const stop of stops.reverse()) await stop();
});

/** The states that the rows must show, by what Kubernetes itself says of the pods. */
async function truth(): Promise<Record<string, string>> {
  const { cluster } = site;
  const [pods, extra] = await Promise.all([cluster.list('Pod'), cluster.get('ConfigMap', 'extra')]);
  const states = pods.map(({ metadata: { labels, annotations }, status }) => {
    const isReady = status.conditions.some(({ type, status }) => type === 'Ready' && status === 'True');
    expect(isReady, 'the node has caught up').toBe(!annotations?.['sandbox.strake.dev/crash-loop']);
    const [well, unwell] = labels.app === 'paused' ? ['Paused', 'Not ready, paused'] : ['Ready', 'Not ready'];
    return [labels.app, isReady ? well : unwell];
  });
  return { ...Object.fromEntries(states), ...(extra && { extra: 'Ready' }) };
}

async function untilRowsAreTrue(tab: Page, copies = 1) {
  await until(async () => {
    const rows = Object.entries(await truth()).flatMap((row) => Array(copies).fill(row.join(': ')));
    expect(await rowsOf(tab), tab.url()).toEqual(rows.sort());
    return true;
  });
}

async function holdPagesAgainstCluster() {
  await untilRowsAreTrue(tabs.list);
  await untilRowsAreTrue(tabs.far);
  await untilRowsAreTrue(tabs.all, 2);
  const state = (await truth()).kept;
  await tabs.install.getByRole('status').getByText(state, { exact: true }).waitFor();
  await see(tabs.install, state === 'Ready' ? '3 of 3 ready' : /container main (keeps crashing|exited)/i);
  const complaints = /Not live|\(old\)|Unreachable|ot signed in|You may not|not running|Controller stopped|Try again/;
  await everyTab(async (tab) => {
    await until(async () => !complaints.test(await tab.locator('main').innerText()));
    expect(await tab.evaluate(() => window.isFirstLoad)).toBe(true);
  });
}

test('single sign-on works in two tabs at once, and after a refusal, and each tab keeps its link', async () => {
  const { list, install } = tabs;
  const begin = (tab: Page) => tab.getByRole('link', { name: 'Sign in with single sign-on' }).click();
  const answer = async (tab: Page, user: string) => {
    await tab.locator('[name=user]').fill(user);
    await tab.getByRole('button', { name: 'Continue' }).click();
  };
  await Promise.all([list.goto('c/home/ns/shop/installs?q=shop'), install.goto('c/home/ns/shop/installs/app/kept')]);
  await begin(list);
  await answer(list, '');
  await see(list, 'access_denied');

  await Promise.all([begin(list), begin(install)]);
  await install.locator('[name=user]').waitFor();
  await answer(list, 'ada');
  await list.getByRole('list', { name: 'Installs' }).waitFor();
  await answer(install, 'ada');
  await install.getByRole('heading', { name: 'kept', exact: true }).waitFor();

  expect(list.url()).toBe(`${site.url}c/home/ns/shop/installs?q=shop`);
  const attempts = (await list.context().cookies(site.url)).filter(({ name }) => name.startsWith('strake-login'));
  expect(attempts, 'only the one that was refused is still open').toHaveLength(1);
});

test('a controller that is installed is noticed by the pages that missed it', async () => {
  const { cluster, controller } = site;
  const { all: tab } = tabs;
  await tab.goto('c/home/ns/shop/catalog/carvel/web.example.com');
  await see(tab, "does not have Strake's controller");
  await tab.getByRole('button', { name: 'Try again' }).waitFor();

  await controller.install();
  await Promise.all([controller.start(), cluster.create(aPackage('1.0.0'))]);
  await Promise.all(['kept', 'paused'].map((name) => settled(cluster, app(name, [deployment(name)]))));
  await cluster.patch('App', 'paused', { spec: { paused: true } });

  await tab.getByRole('link', { name: 'Deploy' }).waitFor();
  await tab.getByRole('alert').waitFor({ state: 'detached' });
});

test('a faulty entry says what is wrong with it, and asks for no login', async () => {
  const { far } = tabs;
  await far.goto('c/faulty/ns/shop/installs');
  await see(far, 'url is required');
  await far.getByRole('button', { name: 'Cluster: faulty' }).click();
  await far.getByRole('option', { name: 'faulty Misconfigured' }).waitFor();
  expect(await far.getByLabel('Token', { exact: true }).count()).toBe(0);
  await leavePictures(far, 'faulty-entry');
});

test('logins made on one replica work on the other, which takes over the open pages when the first is killed', async () => {
  const { far, all } = tabs;
  await Promise.all([far.goto('c/far/ns/_all/installs'), all.goto('installs')]);
  await far.getByLabel('Token', { exact: true }).fill(await site.cluster.tokenFor('deployer'));
  await far.getByRole('button', { name: 'Sign in' }).click();
  await everyTab((tab) => tab.evaluate(() => Object.assign(window, { isFirstLoad: true })));
  await holdPagesAgainstCluster();

  const mend = await faults['a replica is killed']();
  await toggleCrash('kept');

  await holdPagesAgainstCluster();
  await mend();
});

/** A rotated refresh token is lost with a reply that is cut off, so no replica is killed during a renewal. */
async function betweenRenewals(act: () => Promise<unknown>) {
  await tabs.list.evaluate(
    () =>
      new Promise((taken) =>
        navigator.locks.request(
          'strake-session',
          () => new Promise((release) => taken(Object.assign(window, { release }) && 0)),
        ),
      ),
  );
  await act();
  await tabs.list.evaluate(() => window.release());
}

const setVisibility = (value: string) =>
  everyTab((tab) =>
    tab.evaluate((value) => {
      Object.defineProperty(document, 'visibilityState', { value, configurable: true });
      document.dispatchEvent(new Event('visibilitychange', { bubbles: true }));
    }, value),
  );

/** The tabs are hidden until the ID token has run out. `meanwhile` happens before they are shown again. */
async function letLoginLapse(meanwhile = () => {}) {
  const { settings } = site.provider;
  await setVisibility('hidden');
  settings.idTokenSeconds = 2;
  await tabs.list.evaluate(() =>
    navigator.locks.request('strake-session', () =>
      fetch('/auth/session').then(
        ({ ok }) => ok,
        () => false,
      ),
    ),
  );
  settings.idTokenSeconds = usualTokenSeconds;
  meanwhile();
  await sleep(2000);
  await setVisibility('visible');
}

const seeOld = (tab: Page) => Promise.all([see(tab, /^Not live since/), see(tab, '(old)')]);

/** Each gives what mends it. With `isAlone`, nothing else is broken yet, and it checks that the pages say what is. */
const faults: Record<string, (isAlone?: boolean) => Promise<() => unknown>> = {
  async 'the API server restarts'(isAlone) {
    await site.sandbox.restartApiServer();
    if (isAlone) await holdPagesAgainstCluster();
    return () => {};
  },
  async 'a cluster is cut off'(isAlone) {
    site.link.goAway();
    if (isAlone) {
      await Promise.all([seeOld(tabs.far), seeOld(tabs.all)]);
      expect((await rowsOf(tabs.all)).filter((row) => row.endsWith('(old)'))).toHaveLength(
        (await rowsOf(tabs.list)).length,
      );
      await leavePictures(tabs.all, 'all-cut-off');
      await leavePictures(tabs.far, 'list-cut-off');
    }
    return site.link.comeBack;
  },
  async 'a cluster refuses everything, as one does that is starting'(isAlone) {
    site.link.handler = (request) => (request.path === '/readyz' ? request.respond(200, 'ok') : request.respond(403));
    site.link.dropConnections();
    if (isAlone) await see(tabs.far, 'You may not list');
    return () => Object.assign(site.link, { handler: undefined });
  },
  async 'the controller stops'(isAlone) {
    await site.controller.stop();
    if (isAlone) {
      await Promise.all([see(tabs.all, 'Controller stopped'), see(tabs.install, 'controller is not running')]);
      await leavePictures(tabs.all, 'all-controller-stopped');
    }
    return site.controller.start;
  },
  async 'a replica is killed'() {
    await betweenRenewals(site.replicas[0].kill);
    return site.replicas[0].start;
  },
  async 'the dashboard restarts'(isAlone) {
    await betweenRenewals(() => Promise.all(site.replicas.map((replica) => replica.kill())));
    if (isAlone) {
      await everyTab(seeOld);
      await leavePictures(tabs.install, 'install-old');
    }
    return () => Promise.all(site.replicas.map((replica) => replica.start()));
  },
  async 'the login lapses in hidden tabs'(isAlone) {
    await letLoginLapse();
    if (isAlone) await holdPagesAgainstCluster();
    return () => {};
  },
  async 'the login lapses while the provider is down'(isAlone) {
    const { settings } = site.provider;
    await letLoginLapse(() => Object.assign(settings, { down: true }));
    if (isAlone) {
      await Promise.all([seeOld(tabs.list), see(tabs.list, /identity provider/), see(tabs.all, /identity provider/)]);
      await toggleCrash('direct');
      await untilRowsAreTrue(tabs.far);
      await leavePictures(tabs.all, 'all-provider-down');
    }
    return () => Object.assign(settings, { down: false });
  },
};

async function toggleCrash(name: string) {
  const [{ metadata }] = await site.cluster.list('Pod', { labels: { app: name } });
  const crashes = metadata.annotations?.['sandbox.strake.dev/crash-loop'];
  const annotations = node({ 'crash-loop': crashes ? null : 'true' });
  await site.cluster.patch('Pod', metadata.name, { metadata: { annotations } });
}

async function toggleExtra() {
  const { cluster } = site;
  if (!(await cluster.get('ConfigMap', 'extra'))) return deployFromCli(cluster, 'extra', [configMap('extra')]);
  expect(await cluster.strake(['delete', '-a', 'extra', '-y'])).toMatchObject({ code: 0 });
}

function shuffled<Item>(items: Item[], dice: Dice): Item[] {
  const left = [...items];
  return items.flatMap(() => left.splice(dice.below(left.length), 1));
}

/** Two faults for each round, dealt as cards are: none comes again before all have come. */
const plays = Array.from({ length: Number(rounds) }, (_, index) => {
  const perDeck = Object.keys(faults).length / 2;
  const deck = shuffled(Object.keys(faults), diceFrom(seed, 'deck', Math.floor(index / perDeck)));
  const [first, second] = deck.slice(2 * (index % perDeck));
  return [index + 1, first, second] as const;
});

test.for(plays)(`seed ${seed}, round %i: %s, and %s`, { timeout: 300_000 }, async ([round, first, second]) => {
  const dice = diceFrom(seed, round);
  const mends = [await faults[first](true), await faults[second]()];
  await toggleCrash(dice.pick(['direct', 'kept', 'paused']));
  if (dice.chance(0.5)) await toggleExtra();
  for (const mend of shuffled(mends, dice)) await mend();

  await holdPagesAgainstCluster();
});
