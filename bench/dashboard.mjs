// The dashboard in Chromium, on a sandbox with a large catalog and many installs.
//   --packages 5000 --installs 1000 --changes 20 --clusters 20
// The fleet is timed in two shapes: all installs in one cluster, and a stack in many, which are one sandbox under many names.
// No controller runs: the installs' statuses are written from here, so that only the dashboard is timed.
import assert from 'node:assert';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { chromium } from 'playwright-core';
import { parse } from 'yaml';
import { findChromium } from '../scripts/support/chromium.mjs';
import { startCluster } from './support/cluster.mjs';
import { describeMachine, median, printTable, root, strakeBin, timeProcess } from './support/measure.mjs';
import { importSource } from './support/source.mjs';

const count = (fallback) => ({ type: 'string', default: String(fallback) });
const options = { packages: count(5000), installs: count(1000), changes: count(20), clusters: count(20) };
const { values: flags } = parseArgs({ options });
const [packages, installs, changes, clusters] = Object.keys(options).map((name) => Number(flags[name]));
const stackApps = Math.ceil(installs / clusters);
const { mapConcurrently } = await importSource('src/base/index.ts');
const { carvel } = await importSource('src/api/index.ts');
const cluster = await startCluster();
const { client, builtin, env } = cluster;
const namespace = 'default';
const rows = [];

const upTo = (length) => Array.from({ length }, (_, index) => index);
const words = ['cache', 'queue', 'gateway', 'metrics', 'search', 'ledger', 'backup'];
const nameOf = (index) => `${words[index % words.length]}-${index}`;
const refNameOf = (index) => `${nameOf(index)}.example.com`;
const ms = (value) => `${Math.round(value)} ms`;
const report = (what, times) => rows.push([what, ms(median(times)), ms(Math.max(...times))]);

function create(type, name, spec) {
  const object = { apiVersion: `${type.group}/${type.version}`, kind: type.kind, metadata: { namespace, name }, spec };
  return client.create(type, object, { metadataOnly: true });
}

/** With a `failure`, the install has failed of it. */
function setStatus(name, failure = null) {
  const status = {
    observedGeneration: 1,
    version: '1.0.0',
    conditions: [{ type: failure ? 'ReconcileFailed' : 'ReconcileSucceeded', status: 'True' }],
    health: { state: 'Healthy' },
    usefulErrorMessage: failure,
  };
  const patch = { format: 'merge', body: { status } };
  return client.patch(carvel.packageInstall, { namespace, name }, patch, { subresource: 'status', metadataOnly: true });
}

/** Gives the path of a kubeconfig with a context for each cluster. */
function manyContexts() {
  const config = parse(readFileSync(env.KUBECONFIG, 'utf8'));
  const [{ context }] = config.contexts;
  const contexts = upTo(clusters).map((index) => ({
    name: `arn:aws:eks:eu-central-1:123456789012:cluster/shop-${index}`,
    context,
  }));
  const path = `${env.HOME}/contexts.json`;
  writeFileSync(path, JSON.stringify({ ...config, contexts, 'current-context': contexts[0].name }));
  return path;
}

/** Runs `work` while a stack is deployed, in which each app but the first needs the first. */
async function withStack(work) {
  const apps = upTo(stackApps).map((index) => {
    const name = index > 0 ? nameOf(index) : 'base';
    writeFileSync(
      `${env.HOME}/${name}.json`,
      JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } }),
    );
    return { name, files: [`${name}.json`], needs: index > 0 ? ['base'] : [] };
  });
  const targets = [{ name: 'all', context: parse(readFileSync(env.KUBECONFIG, 'utf8'))['current-context'] }];
  const stack = {
    apiVersion: 'strake.dev/v1alpha1',
    kind: 'Stack',
    metadata: { name: 'shop' },
    spec: { targets, apps },
  };
  writeFileSync(`${env.HOME}/strake.yaml`, JSON.stringify(stack));
  const run = (verb) => timeProcess(process.execPath, [strakeBin, 'stack', verb, '-f', env.HOME, '-y'], { env });
  await run('deploy');
  await work();
  await run('delete');
}

async function populate() {
  await timeProcess(process.execPath, [strakeBin, 'controller', 'install', '--crds-only'], { env });
  await timeProcess(process.execPath, [strakeBin, 'deploy', '-a', 'app', '-f', `${root}/examples/hello`, '-y'], {
    env,
  });
  const template = { spec: { fetch: [{ inline: { paths: {} } }], template: [{ ytt: {} }], deploy: [{ kapp: {} }] } };
  await mapConcurrently(upTo(packages), 16, async (index) => {
    const [refName, version] = [refNameOf(index), index % 3 ? '1.0.0' : '1.1.0'];
    const shortDescription = `A ${words[index % words.length]} for the benchmark, number ${index}`;
    await create(carvel.package, `${refName}.${version}`, { refName, version, template });
    await create(carvel.packageMetadata, refName, {
      displayName: nameOf(index),
      shortDescription,
      categories: [words[index % 5]],
    });
  });
  await mapConcurrently(upTo(installs), 16, async (index) => {
    const packageRef = { refName: refNameOf(index), versionSelection: { constraints: '1.0.0' } };
    await create(carvel.packageInstall, nameOf(index), { serviceAccountName: 'default', packageRef });
    await setStatus(nameOf(index));
  });
  await cluster.settle();
}

/** Opens a page, and waits until its list has all its items. */
async function open(page, address, list, size) {
  const started = performance.now();
  await page.goto(address);
  await page.locator(`ul[aria-label=${list}] > li[aria-setsize="${size}"]`).first().waitFor();
  return performance.now() - started;
}

/** The bytes of script that have come over the wire for this page. */
function scriptBytes() {
  const scripts = performance.getEntriesByType('resource').filter(({ name }) => name.endsWith('.js'));
  return scripts.reduce((sum, { encodedBodySize }) => sum + encodedBodySize, 0);
}

/** In the page: the time of each frame of a fast scroll, and the last item that it brought into being. */
async function scrollFrames() {
  const frame = () => new Promise(requestAnimationFrame);
  const times = [];
  for (let last = await frame(); times.length < 240; ) {
    window.scrollBy(0, 120);
    const now = await frame();
    times.push(now - last);
    last = now;
  }
  const reached = Number([...document.querySelectorAll('li[aria-posinset]')].at(-1).ariaPosInSet);
  window.scrollTo(0, 0);
  return { times, reached };
}

/** In the page: the same for the fleet's grid, which goes down and to the right and turns round at its ends. */
async function gridFrames() {
  const frame = () => new Promise(requestAnimationFrame);
  const scroller = document.querySelector('[role=grid]').parentElement;
  const [times, drawn] = [[], new Set()];
  for (let last = await frame(), step = 120; times.length < 240; ) {
    const before = scroller.scrollTop;
    scroller.scrollBy(step, step);
    if (scroller.scrollTop === before) step = -step;
    const now = await frame();
    times.push(now - last);
    last = now;
    for (const line of scroller.querySelectorAll('tbody > tr')) drawn.add(line.ariaRowIndex);
  }
  scroller.scrollTo(0, 0);
  return { times, reached: drawn.size };
}

/** In the page: from a change of the search box until the frame after `selector` matches. */
async function searchTime([text, selector]) {
  const box = document.querySelector('main input[type=search]');
  const started = performance.now();
  Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, 'value').set.call(box, text);
  box.dispatchEvent(new Event('input', { bubbles: true }));
  do {
    await new Promise(requestAnimationFrame);
    if (performance.now() - started > 30_000) throw new Error(`"${text}" never gave ${selector}`);
  } while (!document.querySelector(selector));
  await new Promise((resolve) => setTimeout(resolve));
  return performance.now() - started;
}

const asList = { frames: scrollFrames, having: (size) => `li[aria-setsize="${size}"]` };
/** Beside its apps it has a line for the clusters, and one for their group. */
const asGrid = { frames: gridFrames, having: (size) => `[role=grid][aria-rowcount="${size + 2}"]` };

/** `named` are the indexes of the items that `nameOf` has named. */
async function measureList(page, what, { named, others = 0, form: { frames, having } = asList }) {
  const { times, reached } = await page.evaluate(frames);
  assert(reached >= Math.min(named.length, 400), `the scroll drew only ${reached} items`);
  report(`${what}: a frame of a fast scroll`, times);
  const searches = [];
  for (const [position, word] of words.entries()) {
    const matches = named.filter((index) => index % words.length === position).length;
    searches.push(await page.evaluate(searchTime, [`${word}-`, having(matches)]));
    searches.push(await page.evaluate(searchTime, ['', having(named.length + others)]));
  }
  report(`${what}: a search, until it is drawn`, searches);
}

/** From before a write is sent to the cluster until the page has drawn it. `change` gives the text to look for. */
async function measureChanges(page, what, change) {
  const times = [];
  for (const round of upTo(changes)) {
    // Changes in quick succession are gathered, which is not what is measured here.
    await sleep(300);
    const started = performance.now();
    const text = await change(round);
    await page.waitForFunction((text) => document.body.textContent.includes(text), text, { polling: 'raf' });
    times.push(performance.now() - started);
  }
  report(what, times);
}

async function openFleet(page, url, what, size) {
  const started = performance.now();
  await page.goto(`${url}fleet`);
  await page.getByText(`, ${size.toLocaleString('en')} installs`).waitFor();
  rows.push([`${what}: opening, until all are drawn`, ms(performance.now() - started), '']);
  await page.getByRole('button', { name: 'Ask again' }).waitFor();
}

function reportScript(what, bytes) {
  rows.push([`compressed script of ${what}`, `${(bytes / 1000).toFixed(0)} kB`, '']);
  assert(bytes > 0 && bytes < 250_000, `${what} has ${bytes} bytes of script`);
}

async function measureManyClusters(page, { url, link }) {
  const what = `the fleet, ${stackApps} apps in ${clusters} clusters`;
  await page.request.get(link, { maxRedirects: 0 });
  await openFleet(page, url, what, stackApps * clusters);
  reportScript('the fleet as the first page', await page.evaluate(scriptBytes));
  await measureList(page, what, { named: upTo(stackApps).slice(1), others: 1, form: asGrid });
}

async function measureOneCluster(page, { url, link }) {
  const first = await open(page, link, 'Installs', installs + 1);
  const bytes = await page.evaluate(scriptBytes);
  const [{ name }] = (await (await page.request.get(`${url}auth/session`)).json()).clusters;
  const home = `${url}c/${name}/ns/${namespace}`;
  reportScript('the first page', bytes);
  rows.push([`${installs} installs: signing in, until the list is drawn`, ms(first), '']);
  await page.getByText('1.1.0 available').first().waitFor();
  await measureList(page, `${installs} installs`, { named: upTo(installs), others: 1 });

  // It comes first among the installs, and so is in the window.
  const visible = nameOf(words.indexOf('backup'));
  const fail = (label) => (round) =>
    setStatus(visible, `Trouble ${label}${round}.`).then(() => `Trouble ${label}${round}.`);
  await measureChanges(page, "a change of an install's status, until the list shows it", fail('A'));
  const fleet = `the fleet, ${installs} apps in one cluster`;
  // The fleet spans all namespaces, so it also has the app that holds Strake's CRDs.
  await openFleet(page, url, fleet, installs + 2);
  await measureList(page, fleet, { named: upTo(installs), others: 2, form: asGrid });
  await measureChanges(page, "a change of an install's status, until the fleet shows it", fail('F'));
  await page.goto(`${home}/installs/packageInstall/${visible}`);
  await page.getByRole('heading', { name: 'Resources' }).waitFor();
  await measureChanges(page, "the same, until the install's page shows it", fail('B'));

  await page.goto(`${home}/installs/cli/app`);
  await page.getByRole('heading', { name: 'Resources' }).waitFor();
  const [service] = await client.list(builtin.service, { namespace, labels: { 'strake.dev/app': true } });
  await measureChanges(page, 'a change of a resource, until the tree shows it', async (round) => {
    const body = [{ op: 'replace', path: '/spec/ports/0/port', value: 9000 + round }];
    await client.patch(builtin.service, service.metadata, { format: 'json', body });
    return `${9000 + round}/TCP`;
  });

  const catalog = await open(page, `${home}/catalog`, 'Packages', packages);
  rows.push([`${packages} packages: opening, until the catalog is drawn`, ms(catalog), '']);
  await measureList(page, `${packages} packages`, { named: upTo(packages) });
}

async function withDashboard(browser, kubeconfig, measure) {
  const server = spawn(process.execPath, [strakeBin, 'dashboard', '--port=0', '--json'], {
    env: { ...env, KUBECONFIG: kubeconfig },
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  try {
    const [line] = await once(createInterface(server.stdout), 'line', { signal: AbortSignal.timeout(60_000) });
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    page.setDefaultTimeout(120_000);
    await measure(page, JSON.parse(line));
    await page.close();
  } finally {
    server.kill();
  }
}

let browser;
try {
  browser = await chromium.launch({ executablePath: findChromium(), args: ['--disable-gpu', '--disable-quic'] });
  await withStack(() => withDashboard(browser, manyContexts(), measureManyClusters));
  await populate();
  await withDashboard(browser, env.KUBECONFIG, measureOneCluster);
} finally {
  console.log(`${describeMachine()}\n`);
  printTable(['', 'median', 'worst'], rows);
  await browser?.close();
  await cluster.stop();
}
