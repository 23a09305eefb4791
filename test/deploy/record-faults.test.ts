// The record, when its own writes go wrong.

import { randomBytes } from 'node:crypto';
import { expect, onTestFinished, vi } from 'vitest';
import { deployApp, findRecord } from '../../src/deploy/index.ts';
import { HeadStore } from '../../src/deploy/record/head-store.ts';
import { newRecord } from '../../src/deploy/record/record.ts';
import { RecordWriter } from '../../src/deploy/record/writer.ts';
import { parseManifests } from '../../src/manifest/index.ts';
import { test, until } from '../support/cluster.ts';
import type { ProxiedRequest } from '../support/fault-proxy.ts';
import { engineOptions } from '../support/options.ts';
import { configMap, describeWrite, recordObjects, yaml } from './support.ts';

const { signal } = new AbortController();
const appOf = ({ namespace }) => ({ kind: 'cli', namespace, name: 'shop' });
const storedNames = async (cluster) => (await recordObjects(cluster)).map(({ metadata }) => metadata.name);
const isSweep = ({ query }) => query.get('labelSelector')?.includes('=inventory');

/** A client that gives up at the first failure. */
async function clientBehind(cluster, handler, timing = { hiccupMs: 0, outageMs: 0 }) {
  return cluster.clientFor((await cluster.proxy(handler)).kubeconfig, { timing });
}

/** Saves a record as a run of its own would. A `large` one takes a part. */
async function save(client, app, { large }) {
  const stored = await findRecord(client, app);
  const head = { ...(stored ?? newRecord(app)).head, run: randomBytes(4).toString('hex'), lease: undefined };
  const config = large ? [{ ballast: randomBytes(200_000).toString('base64') }] : [];
  await new HeadStore(client, { stored }).save({ head, entries: new Map(), config }, signal);
}

test.for([
  { patience: 'is tried again', hiccupMs: 60_000, failure: undefined, parts: 1 },
  { patience: 'fails in the end', hiccupMs: 0, failure: 'conflict', parts: 0 },
])('a create that meets a mere conflict $patience, and is not taken for done', async (row, { cluster }) => {
  let refusals = 1;
  const refuse = (request) =>
    request.body.includes('"immutable"') && refusals-- > 0 && request.respond(409, { reason: 'Conflict' });
  const client = await clientBehind(cluster, refuse, { hiccupMs: row.hiccupMs });

  const failure = await save(client, appOf(cluster), { large: true }).catch(({ code }) => code);

  expect(failure).toBe(row.failure);
  expect((await findRecord(cluster.client, appOf(cluster))).parts).toHaveLength(row.parts);
});

test('the parts of a run that died before it could name them are swept by the next', async ({ cluster }) => {
  const dying = await clientBehind(cluster, (request) => request.method === 'PUT' && request.reset());
  await expect(save(dying, appOf(cluster), { large: true })).rejects.toThrow('cannot reach');
  expect(await storedNames(cluster)).toHaveLength(2);

  await save(cluster.client, appOf(cluster), { large: false });

  expect(await storedNames(cluster)).toEqual(['strake.cli.shop']);
});

test("a sweep is made under the lease, and one that is held up spares a newer run's parts", async ({ cluster }) => {
  const app = appOf(cluster);
  const leases = [];
  const slow = await clientBehind(cluster, async (request) => {
    if (!isSweep(request)) return;
    leases.push((await findRecord(cluster.client, app)).head.lease);
    await save(cluster.client, app, { large: true });
  });

  await expect(save(slow, app, { large: true })).rejects.toThrow('a newer run took over');

  expect(leases).toEqual([expect.objectContaining({ holder: expect.anything() })]);
  expect((await findRecord(cluster.client, app)).parts).toHaveLength(1);
});

test('a write fails, and says why, if every renewal takes longer than the lease lasts', async ({ cluster }) => {
  let lostMs = 0;
  const now = performance.now.bind(performance);
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now() + lostMs);
  onTestFinished(() => clock.mockRestore());
  const client = await clientBehind(cluster, () => {
    lostMs += 9000;
  });
  const writer = new RecordWriter(client, newRecord(appOf(cluster)), { stored: undefined, signal, onLost() {} });
  await writer.open();

  await expect(writer.write(async () => {})).rejects.toThrow('lapsed 10 times during one write');
  await writer.close();
});

test('a revision of several parts goes on where it was when the lease lapsed', async ({ cluster }) => {
  const partOf = ({ method, body }) => method === 'POST' && /"strake-history\.\w+\.1\.(\d)"/.exec(body)?.[1];
  let held: ProxiedRequest | undefined;
  const proxy = await cluster.proxy(async (request) => {
    if (!held && partOf(request) === '1') {
      held = request;
      request.hold();
    }
    if (held && request.method === 'PUT') await until(() => held.isOver);
  });
  const large = ['one', 'two'].map((name) => configMap(name, { file: randomBytes(600_000).toString('base64') }));
  const manifests = parseManifests(yaml(large), 'app.yml');

  await deployApp(cluster.clientFor(proxy.kubeconfig), engineOptions({ app: appOf(cluster), manifests }));

  expect(proxy.requests.filter((request) => partOf(request) === '0')).toHaveLength(1);
  expect(await storedNames(cluster)).toHaveLength(3);
});

test('a revision whose Secret could not be deleted is remembered until it can', async ({ cluster }) => {
  const deploy = (client, value) => {
    const manifests = parseManifests(yaml([configMap('settings', { value })]), 'app.yml');
    return deployApp(client, engineOptions({ app: appOf(cluster), manifests, revisionsToKeep: 1 }));
  };
  const refuse = (request) => describeWrite(request).startsWith('DELETE secrets/') && request.respond(500);

  await deploy(cluster.client, 'one');
  await deploy(await clientBehind(cluster, refuse), 'two');
  await deploy(cluster.client, 'three');

  expect(await storedNames(cluster)).toEqual(['strake.cli.shop', expect.stringMatching(/\.3\.0$/)]);
});
