import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { parseRawOptions } from '../../src/api/index.ts';
import { syncPeriodMs } from '../../src/controller/pipeline/serve.ts';
import { covers, includes } from '../../src/controller/runtime/shares.ts';
import { RunSlots } from '../../src/controller/runtime/slots.ts';
import { parseFilter } from '../../src/deploy/index.ts';
import { parseSettings } from '../../src/installs/index.ts';

describe('raw options', () => {
  test.for([
    { raw: ['--wait=false', '--wait-timeout=1m', '--wait-timeout=90s'], gives: { wait: false, waitTimeoutMs: 90_000 } },
    { raw: ['--patch', '--app-changes-max-to-keep=3'], gives: { prune: false, revisionsToKeep: 3 } },
    {
      raw: ['--exit-early-on-apply-error=false', '--exit-early-on-wait-error=true'],
      gives: { keepGoingAfter: { write: true, wait: false } },
    },
    { raw: ['--diff-changes=true', '--kube-api-qps=50'], gives: { waitTimeoutMs: 900_000, writeTimeoutMs: 300_000 } },
  ])('$raw', ({ raw, gives }) => {
    expect(parseRawOptions('deploy', raw).policy).toMatchObject(gives);
  });

  test('filters add up', () => {
    const filter = parseFilter(
      parseRawOptions('deploy', ['--filter-kind=Secret', '--filter-kind=Service']).policy.filter,
    );
    const passes = (kind) => filter({ apiVersion: 'v1', kind, metadata: {} });

    expect(['Secret', 'Service', 'Pod'].map(passes)).toEqual([true, true, false]);
  });

  test.for([
    { command: 'deploy', raw: '--wait-timout=1m', says: 'did you mean --wait-timeout?' },
    { command: 'deploy', raw: '--constructor=1', says: 'is not allowed' },
    { command: 'delete', raw: '--into-ns=a', says: 'is not allowed' },
    { command: 'inspect', raw: '--wait=true', says: 'is not allowed' },
    { command: 'deploy', raw: '--wait-timeout 1m', says: 'must read --name=value' },
    { command: 'deploy', raw: '--wait-timeout=60', says: 'takes a duration' },
  ])('$command refuses $raw', ({ command, raw, says }) => {
    expect(() => parseRawOptions(command, [raw])).toThrow(says);
  });
});

test('a sync period is at least the minimum', () => {
  expect([syncPeriodMs('5s', 60_000), syncPeriodMs(undefined, 60_000), syncPeriodMs('1h', 60_000)]).toEqual([
    30_000, 60_000, 3_600_000,
  ]);
});

test('a setting that cannot be read is reported, and an ownership policy then is the strictest', () => {
  const reported = [];
  const carvel = { appDefaultSyncPeriod: 'often', noProxy: 'a,KAPPCTRL_KUBERNETES_SERVICE_HOST' };

  const settings = parseSettings({ carvel, strake: { existing: 'adpot' }, where: '', apiHost: 'api' }, (key) =>
    reported.push(key),
  );

  expect(settings).toMatchObject({
    appDefaultSyncMs: 30_000,
    network: { noProxy: 'a,api' },
    ceilings: [{ policy: 'refuse' }],
  });
  expect(reported).toEqual(['appDefaultSyncPeriod', 'existing']);
});

describe('sharing', () => {
  const replicas = ['a', 'b', 'c', 'd'];
  const view = fc.subarray(replicas, { minLength: 1 });

  test('replicas that agree give each shard one owner', () => {
    const property = fc.property(
      view,
      fc.string(),
      (among, shard) => among.filter((replica) => covers({ replica, among }, shard)).length === 1,
    );
    fc.assert(property, { seed: 1 });
  });

  test('replicas that disagree never give it two', () => {
    const property = fc.property(fc.tuple(view, view, view, view), fc.string(), (views, shard) => {
      const claims = replicas.map((replica, index) => ({ replica, among: views[index] }));
      const runs = (claim) => includes({ own: [claim], others: claims.filter((other) => other !== claim) }, shard);
      return claims.filter(runs).length <= 1;
    });
    fc.assert(property, { seed: 1 });
  });
});

test('a change gets a slot before a routine run, and a canceled run gets none', async () => {
  const [slots, order, canceled] = [new RunSlots(1, () => false), [], new AbortController()];
  const { signal } = new AbortController();
  const free = await slots.take('routine', signal);
  const take = (urgency, own = signal) =>
    slots.take(urgency, own).then((done) => {
      order.push(urgency);
      done();
    });
  const waiting = Promise.allSettled([take('routine'), take('resumed', canceled.signal), take('changed')]);

  canceled.abort();
  free();

  await waiting;
  expect(order).toEqual(['changed', 'routine']);
});

test('namespaces take turns for a slot', async () => {
  const [slots, order] = [new RunSlots(1, () => false), []];
  const { signal } = new AbortController();
  const take = async (tenant) => {
    const free = await slots.take('changed', signal, tenant);
    order.push(tenant);
    free();
  };

  await Promise.all([...'aaaabbc'].map(take));

  expect(order.join('')).toBe('aabcaba');
});

test('a run that hangs loses its slot, but not while everything is slow', async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  let congested = true;
  const slots = new RunSlots(1, () => congested);
  const { signal } = new AbortController();
  await slots.take('changed', signal);
  void slots.take('changed', signal);

  vi.advanceTimersByTime(10_000);
  expect(slots.waiting).toBe(1);
  congested = false;
  vi.advanceTimersByTime(2000);

  expect(slots.waiting).toBe(0);
});
