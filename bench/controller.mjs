// The controller beside a bare HTTP/2 loop, on one sandbox, with Apps of ten resources each.
//   --only converge,idle,drift,hang,memory,restart   the parts to run (default: the first four)
//   --only kubectl, --only remote                    Apps that kubectl applies, and Apps with HTTP sources: run each alone
//   --apps 200 --idle 60                             memory goes on to five times as many Apps
import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { app, apps, carvel, inline, startFleet } from './support/fleet.mjs';
import { describeMachine, printTable, seconds } from './support/measure.mjs';
import { importSource } from './support/source.mjs';

const { values: flags } = parseArgs({
  options: {
    only: { type: 'string', default: 'converge,idle,drift,hang' },
    apps: { type: 'string', default: '200' },
    idle: { type: 'string', default: '60' },
  },
});
const parts = flags.only.split(',');
const size = Number(flags.apps);
const fleet = await startFleet();
const { cluster, addNamespace, converge } = fleet;
const { client } = cluster;
const rows = [];

async function measureHanging() {
  const newApp = async (namespace) => {
    await addNamespace(namespace);
    await cluster.settle();
    return converge(carvel.app, apps(namespace, 1));
  };
  const alone = await newApp('alone');
  const silent = createServer(() => {});
  await once(silent.listen(0, '127.0.0.1'), 'listening');
  const annotations = { 'kapp.k14s.io/exists': '' };
  const awaited = inline('app.yml', [
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'never', annotations } },
  ]);
  const source = (index) =>
    index % 2 ? awaited : { http: { url: `http://127.0.0.1:${silent.address().port}/${index}` } };
  await addNamespace('stuck');
  const stuck = Array.from({ length: 100 }, (_, index) => app('stuck', `stuck-${index}`, source(index)));
  await converge(carvel.app, stuck, ({ status }) => /fetch|wait/.test(status?.progress?.step));
  rows.push(['a new App beside 100 that hang', seconds(await newApp('beside')), `${seconds(alone)} without them`]);
  for (const { metadata } of stuck) await client.delete(carvel.app, metadata);
  silent.close().closeAllConnections();
}

/** Inline sources are never asked for news. These are, at every sync. */
async function measureRemote(controller) {
  const inlined = apps('remote', size);
  const server = createServer(({ url, headers }, response) => {
    const text = inlined[Number.parseInt(url.slice(1), 10)].spec.fetch[0].inline.paths['app.yml'];
    const etag = '"first"';
    if (headers['if-none-match'] === etag) response.writeHead(304, { etag }).end();
    else response.writeHead(200, { etag }).end(text);
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const source = (index) => ({ http: { url: `http://127.0.0.1:${server.address().port}/${index}.yml` } });
  await addNamespace('remote');
  await converge(
    carvel.app,
    inlined.map(({ metadata }, index) => app('remote', metadata.name, source(index))),
  );
  const [title, ...figures] = await fleet.measureIdle(controller, Number(flags.idle));
  rows.push([`${title}, with HTTP sources`, ...figures]);
}

async function measureMemory(controller) {
  for (let batch = 1; batch < 5; batch++) {
    await addNamespace(`apps-${batch}`);
    await converge(carvel.app, apps(`apps-${batch}`, size));
  }
  // Long enough for every App to sync once more.
  await sleep(30_000);
  rows.push([`${size * 5} Apps, peak memory`, `${controller.usage().peakMegabytes} MB`, '']);
}

async function measureConvergence(controller, namespace, kubectl = undefined) {
  const measured = await fleet.measureConvergence(controller, [namespace], size, kubectl);
  rows.push(...measured.rows);
  return measured.took;
}

async function measureApplying(controller) {
  const { findOrInstall } = await importSource('src/sandbox/index.ts');
  const kubectl = await findOrInstall('kubectl', { from: 'kubernetes-client=1.34', onProgress: console.error });
  await measureConvergence(controller, 'applied', kubectl);
}

try {
  let controller = await fleet.startController();
  const needsApps = parts.some((part) => /converge|idle|drift|memory|restart/.test(part));
  const convergedIn = needsApps && (await measureConvergence(controller, 'apps'));
  if (parts.includes('restart')) {
    await controller.stop();
    rows.push(...(await fleet.measureRestart(size, convergedIn)));
    controller = await fleet.startController();
  }
  if (parts.includes('idle')) rows.push(await fleet.measureIdle(controller, Number(flags.idle)));
  if (parts.includes('drift')) rows.push(await fleet.measureDrift('apps', size));
  if (parts.includes('hang')) await measureHanging();
  if (parts.includes('memory')) await measureMemory(controller);
  if (parts.includes('kubectl')) await measureApplying(controller);
  if (parts.includes('remote')) await measureRemote(controller);
} finally {
  console.log(`${describeMachine()}\n`);
  printTable(['', 'measured', 'beside it'], rows);
  await fleet.stop();
}
