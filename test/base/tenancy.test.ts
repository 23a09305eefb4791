import { join } from 'node:path';
import { build } from 'esbuild';
import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { Budget, Slots, StrakeError, WorkerPool } from '../../src/base/index.ts';
import { evictions } from '../../src/base/tenancy/supervisor.ts';
import { readAll, runProgram } from '../../src/sources/index.ts';
import { folderOf } from '../support/files.ts';

const { signal } = new AbortController();
const onLinux = process.platform === 'linux';

function fakeClock() {
  vi.useFakeTimers({ toFake: ['Date', 'performance'] });
  onTestFinished(() => void vi.useRealTimers());
  return (seconds: number) => vi.advanceTimersByTime(seconds * 1000);
}

describe('slots', () => {
  /** Each letter asks for a slot, and keeps it. */
  async function ask(slots: Slots, tenants: string) {
    const holders = [];
    for (const tenant of tenants) void slots.take(tenant, signal).then((free) => holders.push({ tenant, free }));
    const admitted = () => new Promise(setImmediate).then(() => holders.map(({ tenant }) => tenant).join(''));
    return { holders, admitted };
  }

  test.for([
    { count: 4, share: 1 / 2, asking: 'aaaaaa', admitted: 'aa' },
    { count: 4, share: 1 / 2, asking: 'aaaabbbbcd', admitted: 'aabc' },
    { count: 8, share: 3 / 4, asking: 'aaaaaaaaabb', admitted: 'aaaaaabb' },
    { count: 1, share: 1 / 2, asking: 'ab', admitted: 'a' },
  ])('of $count, $asking get $admitted', async ({ count, share, asking, admitted }) => {
    expect(await (await ask(new Slots(count, share), asking)).admitted()).toBe(admitted);
  });

  test('one that comes free goes to a tenant that has none, however long the others have waited', async () => {
    const { holders, admitted } = await ask(new Slots(4, 1 / 2), 'aaaaaabbbcd');
    await admitted();

    holders[0].free();

    expect(await admitted()).toBe('aabcd');
  });
});

describe('a budget', () => {
  const outcome = (budget: Budget, kind: string, work = async () => 'ran') =>
    budget.attempt(kind, work).catch((error) => [error.message, ...error.waysOn].join('; '));
  const failing = (code) => async () => {
    throw new StrakeError('it failed', { code });
  };

  test('is for all kinds of job together, and once used up refuses them all for a while', async () => {
    const [pass, budget] = [fakeClock(), new Budget()];

    expect([budget.charge(15_000), budget.charge(14_000)]).toEqual([undefined, undefined]);
    expect(budget.charge(2000)?.message).toMatch('templates, checks and rules have used up their 30s');

    for (const kind of ['template', 'check']) expect(await outcome(budget, kind)).toMatch('used up');
    pass(61);
    expect(await outcome(budget, 'template')).toBe('ran');
  });

  test('lasts for an app that takes a fifth of the time', () => {
    const [pass, budget] = [fakeClock(), new Budget()];

    for (let round = 0; round < 100; round++) {
      pass(30);
      expect(budget.charge(6000)).toBeUndefined();
    }
  });

  test('pauses a kind of job that hit a limit, twice as long each time, and no other kind', async () => {
    const [pass, budget] = [fakeClock(), new Budget()];

    expect(await outcome(budget, 'template', failing('limit'))).toMatch('it failed; it is tried again after 1m');
    expect([await outcome(budget, 'template'), await outcome(budget, 'check')]).toEqual([
      expect.stringMatching('it failed'),
      'ran',
    ]);
    pass(61);
    expect(await outcome(budget, 'template', failing('limit'))).toMatch('after 2m');
    pass(61);
    expect(await outcome(budget, 'template')).toMatch('it failed');
    pass(61);
    expect(await outcome(budget, 'template')).toBe('ran');
  });

  test('pauses nothing for an ordinary failure', async () => {
    const budget = new Budget();

    await outcome(budget, 'template', failing('invalid'));

    expect(await outcome(budget, 'template')).toBe('ran');
  });
});

test.for([
  { name: 'none where all fit', running: { a1: 400, b1: 500 }, stopped: [] },
  { name: 'an idle worker first', running: { a1: 500, b1: 450, idle: 100 }, stopped: ['idle'] },
  { name: 'the largest of the tenant with most', running: { a1: 300, a2: 350, b1: 400 }, stopped: ['a2'] },
  { name: 'as many as it takes', running: { a1: 500, a2: 490, a3: 480, b1: 100 }, stopped: ['a1', 'a2'] },
])('to fit in 1,000 MiB, $name is stopped', ({ running, stopped }) => {
  const usages = Object.entries(running).map(([id, memoryMb]) => ({
    id,
    memoryMb,
    job: id === 'idle' ? undefined : { tenant: id[0] },
  }));

  expect(evictions(usages, 1000).map(({ id }) => id)).toEqual(stopped);
});

describe('a worker', () => {
  const worker = `import { getPriority } from 'node:os';
    import { answerRequests } from './src/base/index.ts';
    const jobs = {
      identify: () => ({ pid: process.pid, priority: getPriority() }),
      spin() { for (;;); },
      spinUntilLowered() { for (const first = getPriority(); getPriority() === first; ); },
      hoard() { for (const kept = []; ; ) kept.push(Buffer.alloc(2 ** 20, 1)); },
      crash: () => process.kill(process.pid, 'SIGKILL'),
    };
    answerRequests((name) => jobs[name]());`;

  async function startPool() {
    const outfile = join(folderOf(), 'worker.mjs');
    await build({
      stdin: { contents: worker, resolveDir: '.' },
      bundle: true,
      platform: 'node',
      format: 'esm',
      outfile,
    });
    const pool = new WorkerPool(outfile);
    return (name: string, { id = 'a', budget = new Budget(), ...job } = {}) =>
      pool.run(name, { name: 'the job', timeLimitMs: 60_000, tenant: { id, budget }, signal, ...job });
  }

  test('that is kept busy is replaced after some minutes', async () => {
    const [run, pass] = [await startPool(), fakeClock()];
    const first = await run('identify');

    pass(6 * 60);

    expect(await run('identify')).toEqual(first);
    expect((await run('identify')).pid).not.toBe(first.pid);
  });

  test('is there for another tenant while one has endless jobs', async () => {
    const [run, stop] = [await startPool(), new AbortController()];
    const endless = Promise.allSettled(Array.from({ length: 10 }, () => run('spin', { signal: stop.signal })));

    await expect(run('identify', { id: 'b' })).resolves.toBeDefined();

    stop.abort('enough');
    expect(await endless).toEqual(Array(10).fill({ status: 'rejected', reason: 'enough' }));
  });

  test('that dies or never answers fails its job, and not the next', async () => {
    const run = await startPool();

    await expect(run('crash')).rejects.toThrow('the job ended its worker (SIGKILL)');
    await expect(run('spin', { timeLimitMs: 100 })).rejects.toThrow('the job took more than');
    await expect(run('identify')).resolves.toBeDefined();
  });

  test.runIf(onLinux)("is stopped when the app's budget runs out", async () => {
    fakeClock();
    const [run, budget] = [await startPool(), new Budget()];
    budget.charge(29_800);

    await expect(run('spin', { budget })).rejects.toThrow('have used up their 30s');
  });

  test.runIf(onLinux)('is stopped at its limit of memory, buffers included', async () => {
    vi.stubEnv('STRAKE_MEMORY_MB', '1024');
    onTestFinished(() => void vi.unstubAllEnvs());

    await expect((await startPool())('hoard')).rejects.toThrow('the job needs more than 256 MiB of memory');
  });

  test.runIf(onLinux)('gives way once its tenant has used much, and then serves no other', async () => {
    const run = await startPool();

    await run('spinUntilLowered', { id: 'heavy' });

    const [own, others] = [await run('identify', { id: 'heavy' }), await run('identify', { id: 'light' })];
    expect(own.priority).toBeGreaterThan(others.priority);
  });
});

describe.runIf(onLinux)('programs', () => {
  /** A shell whose two children keep this much each, for as long as they live. */
  function hoard(tenant: string, megabytes: number, stop = signal) {
    const child = `"$0" -e 'const kept = Buffer.alloc(${megabytes} * 2 ** 20, 1); setInterval(() => kept, 1000)'`;
    const options = { job: { name: 'the program', tenant }, detached: true, signal: stop };
    return runProgram('/bin/sh', ['-c', `${child} & ${child}`, process.execPath], options, (out) => readAll(out, ''));
  }

  beforeEach(() => {
    vi.stubEnv('STRAKE_MEMORY_MB', '1024');
    return () => void vi.unstubAllEnvs();
  });

  test("count their descendants' memory", async () => {
    await expect(hoard('a', 140)).rejects.toThrow('the program needs more than 256 MiB of memory');
  });

  test('that do not fit together are stopped from the tenant that uses most', async () => {
    const stop = new AbortController();
    const modest = hoard('b', 30, stop.signal);
    const greedy = [1, 2, 3].map(() => hoard('a', 100, stop.signal));

    await expect(Promise.race([modest, ...greedy])).rejects.toThrow('needed more than 640 MiB');

    stop.abort('enough');
    await expect(modest).rejects.toBe('enough');
    await Promise.allSettled(greedy);
  });
});
