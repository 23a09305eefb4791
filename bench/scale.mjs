// Thousands of Apps of ten resources each: on one controller, after its restart, and on three replicas of which one dies.
//   --apps 2000 --idle 60   in namespaces of 200
import assert from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { carvel, hasSucceeded, startFleet, until } from './support/fleet.mjs';
import { describeMachine, printTable, seconds, timed } from './support/measure.mjs';
import { importSource } from './support/source.mjs';

const { values: flags } = parseArgs({
  options: { apps: { type: 'string', default: '2000' }, idle: { type: 'string', default: '60' } },
});
const each = Math.min(200, Number(flags.apps));
const namespaces = Array.from({ length: Math.ceil(flags.apps / each) }, (_, index) => `apps-${index}`);
const count = namespaces.length * each;
const { overlapsAmong, runsIn } = await importSource('test/support/runs.ts');
const fleet = await startFleet();
const { cluster } = fleet;
const { client } = cluster;
const rows = [];

const megabytes = (value) => `${Math.round(value)} MB`;
const served = (replica) => replica.metric('strake_objects{kind="App"');
const sumOf = async (replicas, read) => (await Promise.all(replicas.map(read))).reduce((a, b) => a + b);
const poll = (what, check) => until(what, check, { everyMs: 250 });
const startReplica = () => fleet.startController({ args: ['--log-level=debug'] });

function report(...found) {
  for (const row of found) console.error(row.join(' | '));
  rows.push(...found);
}

function allServed(replicas) {
  const agree = async () => (await sumOf(replicas, (one) => one.metric('strake_replicas'))) === replicas.length ** 2;
  return poll('the sharing', async () => (await agree()) && (await sumOf(replicas, served)) === count);
}

/** Until each App has had a whole run in one of the replicas since `since`. */
function allRun(replicas, objects, since = 0) {
  const check = () => {
    const runs = replicas.flatMap((replica) => runsIn(replica.logs()));
    const done = runs.filter(({ began, outcome }) => began >= since && outcome === 'succeeded');
    const endOf = new Map(done.toReversed().map(({ object, ended }) => [object, ended]));
    return objects.every((object) => endOf.has(object)) && Math.max(...objects.map((object) => endOf.get(object)));
  };
  return until('a run of every App', check, { everyMs: 2000 });
}

function kick(object, request) {
  const [namespace, name] = object.split(/[ /]/).slice(1);
  const body = { metadata: { annotations: { 'strake.dev/reconcile-request': request } } };
  return client.patch(carvel.app, { namespace, name }, { format: 'merge', body });
}

/** Asks for runs all the time, so that there are some in flight at each hand-over. */
async function keepKicking(objects, signal) {
  for (let turn = 0; !signal.aborted; turn++) {
    await kick(objects[turn % objects.length], `turn-${turn}`);
    await sleep(200);
  }
}

async function measureOne() {
  const controller = await fleet.startController();
  const empty = await controller.memory();
  const convergence = await fleet.measureConvergence(controller, namespaces, each);
  report(...convergence.rows);
  report(await fleet.measureIdle(controller, Number(flags.idle)));
  report(await fleet.measureDrift(namespaces.at(-1), each));
  const { rss, heap } = await controller.memory();
  const anApp = Math.round(((heap - empty.heap) * 1024) / count);
  report(
    ['memory, peak', megabytes(controller.usage().peakMegabytes), `${megabytes(rss)} at the end`],
    ['live heap', megabytes(heap), `${anApp} kB an App`],
  );
  await controller.stop();
  report(...(await fleet.measureRestart(count, convergence.took)));
}

async function measureReplicas(objects) {
  const first = await startReplica();
  await allRun([first], objects);
  const stop = new AbortController();
  const kicked = objects.filter((_, index) => index % Math.max(6, Math.ceil(count / 20)) === 0);
  const kicking = keepKicking(kicked, stop.signal);
  const survivors = [first, await startReplica()];
  await allServed(survivors);
  const victim = await startReplica();
  const replicas = [...survivors, victim];
  await allServed(replicas);
  const shares = await Promise.all(replicas.map(served));
  const begun = () => [...new Set(runsIn(victim.logs()).map(({ object }) => object))];
  await until("the third replica's runs", () => begun().length === shares[2], { everyMs: 2000 });
  const orphans = begun();

  await victim.stop('SIGKILL');
  const killedAt = Date.now();
  const edited = orphans.findLast((object) => !kicked.includes(object));
  const { metadata } = await kick(edited, 'after the death');
  const isAnswered = async () => {
    const app = await client.get(carvel.app, metadata);
    return hasSucceeded(app) && app.status.lastHandledRequest === 'after the death';
  };
  const [takenOver, answered] = await Promise.all([
    timed(() => allServed(survivors)),
    timed(() => poll('the answer', isAnswered)),
  ]);
  const checked = ((await allRun(survivors, orphans, killedAt)) - killedAt) / 1000;
  stop.abort();
  await kicking;

  const runs = replicas.map((replica) => runsIn(replica.logs(), replica === victim ? killedAt : undefined));
  const overlaps = overlapsAmong(runs);
  const lapses = replicas.flatMap((replica) => replica.logs()).filter(({ msg }) => msg.includes('has lapsed'));
  report(
    ['three replicas share them', shares.join(' + '), `${lapses.length} Leases lapsed`],
    ['one is killed: all are taken over', seconds(takenOver), `and checked after ${seconds(checked)}`],
    ['  a change to one of its Apps is made', seconds(answered), ''],
    ['runs of one App in two replicas at once', overlaps.length, `of ${runs.flat().length} runs`],
  );
  assert.deepEqual(overlaps, []);
}

try {
  await measureOne();
  const stored = await client.list(carvel.app, { metadataOnly: true });
  const objects = stored.map(({ metadata }) => `App ${metadata.namespace}/${metadata.name}`);
  await measureReplicas(objects);
} finally {
  console.log(`${describeMachine()}\n`);
  printTable(['', 'measured', 'beside it'], rows);
  await fleet.stop();
}
