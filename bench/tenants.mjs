// One namespace's Apps beside another's that run slow checks, endless templates and charts that want gigabytes.
//   --hostile 8 --rounds 15   Apps of each of the three sorts, and measurements of each figure
import assert from 'node:assert';
import { delimiter, dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { app, apps, carvel, currentCondition, inline, startFleet } from './support/fleet.mjs';
import { describeMachine, median, printTable, seconds, usageOf } from './support/measure.mjs';
import { importSource } from './support/source.mjs';

const { values: flags } = parseArgs({
  options: { hostile: { type: 'string', default: '8' }, rounds: { type: 'string', default: '15' } },
});
const rounds = Number(flags.rounds);
const pauseMs = 500;

const { processTrees } = await importSource('src/base/tenancy/procfs.ts');
const { findOrInstall } = await importSource('src/sandbox/index.ts');
const helm = await findOrInstall('helm', { from: 'kubernetes-helm', onProgress: console.error });

/** Most stay under the second that a check may take, and so go on until the App's budget is used up. */
function slowChecks(name, index) {
  const list = JSON.stringify([...Array(index % 4 === 0 ? 100 : 20).keys()]);
  const check = [...'abcd'].reduce((inner, variable) => `${list}.all(${variable}, ${inner})`, 'true');
  const configMap = (_, number) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: `${name}-${number}`, annotations: { 'strake.dev/check.slow': check } },
  });
  return app('hostile', name, inline('app.yml', Array.from({ length: 40 }, configMap)));
}

function endlessTemplate(name) {
  return app('hostile', name, {
    inline: { paths: { 'app.yml': '#@ for i in range(2000000000):\n#@ x = i\n#@ end\n' } },
  });
}

/** It asks for 2 GB in small pieces, and so really fills memory until it is stopped. */
function hungryChart(name) {
  const paths = {
    'Chart.yaml': '{apiVersion: v2, name: hungry, version: 1.0.0}',
    'templates/all.yaml': '{{ $l := list }}{{ range until 200 }}{{ $l = append $l (repeat 10000000 "x") }}{{ end }}',
  };
  const plain = app('hostile', name, { inline: { paths } });
  return { ...plain, spec: { ...plain.spec, template: [{ helmTemplate: {} }] } };
}

const fleet = await startFleet();
const { cluster, addNamespace, converge, drift } = fleet;
const { client } = cluster;

/** Asks again for each App that has come to an end, which gives it a new budget. Counts those ends by sort. */
async function keepAsking(ended, signal) {
  const annotation = 'strake.dev/reconcile-request';
  for await (const { object } of client.watch(carvel.app, { namespace: 'hostile', signal })) {
    const { metadata, status } = object ?? {};
    const isOver = status && !status.progress && /Succeeded|Failed/.test(currentCondition(object));
    if (!isOver || status.lastHandledRequest !== metadata.annotations?.[annotation]) continue;
    const [sort] = metadata.name.split('-');
    assert(
      sort === 'checks' || status.failure?.code === 'limit' || /memory/.test(status.failure?.message),
      status.usefulErrorMessage,
    );
    ended[sort]++;
    const body = { metadata: { annotations: { [annotation]: metadata.resourceVersion } } };
    await client.patch(carvel.app, metadata, { format: 'merge', body });
  }
}

/** Each round makes a new App of ten resources, and then edits one of them. */
async function measure(namespace) {
  const times = { created: [], repaired: [] };
  for (const [index, one] of apps(namespace, rounds).entries()) {
    times.created.push(await converge(carvel.app, [one]));
    await sleep(pauseMs);
    times.repaired.push(await drift(namespace, index));
    await sleep(pauseMs);
  }
  return times;
}

const stop = new AbortController();
try {
  const controller = await fleet.startController({ path: `${dirname(helm)}${delimiter}${cluster.env.PATH}` });
  for (const namespace of ['warm-up', 'alone', 'beside', 'hostile']) await addNamespace(namespace);
  await converge(carvel.app, apps('warm-up', 10));
  await cluster.settle();
  const alone = await measure('alone');

  let peakMegabytes = 0;
  const sample = () => {
    const each = processTrees()(controller.pid).map((pid) => usageOf(pid).megabytes || 0);
    peakMegabytes = Math.max(
      peakMegabytes,
      each.reduce((sum, one) => sum + one),
    );
  };
  setInterval(sample, 100).unref();
  const sorts = { checks: slowChecks, template: endlessTemplate, chart: hungryChart };
  const ended = { checks: 0, template: 0, chart: 0 };
  const asking = keepAsking(ended, stop.signal);
  for (let index = 0; index < Number(flags.hostile); index++)
    for (const [sort, make] of Object.entries(sorts)) await client.create(carvel.app, make(`${sort}-${index}`, index));
  const beside = await Promise.race([sleep(5000).then(() => measure('beside')), asking]);

  const row = (title, key, of) => {
    const [before, after] = [of(alone[key]), of(beside[key])];
    return [title, seconds(before), seconds(after), (after / before).toFixed(1)];
  };
  const slowest = (times) => Math.max(...times);
  console.log(`${describeMachine()}\n`);
  printTable(
    ['', 'alone', 'beside them', 'ratio'],
    [
      row('a new App, median', 'created', median),
      row('a new App, slowest', 'created', slowest),
      row('drift is repaired, median', 'repaired', median),
      row('drift is repaired, slowest', 'repaired', slowest),
    ],
  );
  console.log(`The controller and all its children took ${peakMegabytes} MB at the peak.`);
  console.log(
    `Runs that ended meanwhile: ${ended.checks} with checks, ${ended.template} templates, ${ended.chart} charts.`,
  );
} finally {
  stop.abort();
  await fleet.stop();
}
