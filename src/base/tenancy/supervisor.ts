// Watches the child processes that run tenants' code: their memory, alone and together, and their processor time.
import { groupBy } from '../collections.ts';
import { StrakeError } from '../error.ts';
import type { Budget } from './budget.ts';
import { memoryLimits, outOfMemory } from './memory.ts';
import { cpuMsOf, memoryMbOf, processTrees, threadsOf } from './procfs.ts';

/** A process can fill some 50 MiB in this time. */
const intervalMs = 25;
/** Most jobs take far less processor time than this. One that takes more gives way to everything else from then on. */
const slowJobMs = 500;
const slowJobNiceness = 10;

/** What a child is doing, and for whom. */
export interface Job {
  /** What messages call it. */
  name: string;
  tenant: unknown;
  /** Pays for its processor time. */
  budget?: Budget;
  /** Called when it has turned out to be slow. */
  onSlow?(): void;
}

const children = new Set<SupervisedProcess>();
let isWatching = false;

export class SupervisedProcess {
  readonly pid: number;
  readonly kill: (reason: StrakeError) => void;
  job: Job | undefined;
  #cpuMs = 0;
  #jobCpuMs = 0;

  constructor(pid: number, kill: (reason: StrakeError) => void) {
    this.pid = pid;
    this.kill = (reason) => {
      this.release();
      kill(reason);
    };
    children.add(this);
  }

  begin(job: Job): void {
    this.job = job;
    this.#jobCpuMs = 0;
    if (!isWatching) setTimeout(inspectAll, intervalMs).unref();
    isWatching = true;
  }

  /** For a process that lives on after its job. */
  finish(): void {
    this.#charge([this.pid]);
    this.job = undefined;
  }

  /** For a process that has ended. */
  release(): void {
    children.delete(this);
  }

  /** Holds the process and its descendants to their own limits. Gives the memory that they keep. */
  inspect(tree: readonly number[]): number {
    const memoryMb = sum(tree.map(memoryMbOf));
    const { job } = this;
    if (!job) return memoryMb;
    const wasSlow = this.#jobCpuMs > slowJobMs;
    const excess = this.#charge(tree) ?? (memoryMb > memoryLimits().eachMb ? outOfMemory(job.name) : undefined);
    if (excess) {
      this.kill(excess);
      return 0;
    }
    if (!wasSlow && this.#jobCpuMs > slowJobMs) {
      for (const thread of tree.flatMap(threadsOf)) lowerPriority(thread);
      job.onSlow?.();
    }
    return memoryMb;
  }

  #charge(tree: readonly number[]): StrakeError | undefined {
    const ms = Math.max(0, sum(tree.map(cpuMsOf)) - this.#cpuMs);
    this.#cpuMs += ms;
    this.#jobCpuMs += ms;
    return this.job?.budget?.charge(ms);
  }
}

function inspectAll(): void {
  isWatching = [...children].some(({ job }) => job);
  if (!isWatching) return;
  const began = performance.now();
  const treeOf = processTrees();
  const usages = [...children].map((child) => ({ child, job: child.job, memoryMb: child.inspect(treeOf(child.pid)) }));
  const { totalMb } = memoryLimits();
  for (const { child, job } of evictions(usages, totalMb)) {
    const message = `${job?.name} was stopped, because all that ran at the time needed more than ${totalMb} MiB of memory`;
    child.kill(new StrakeError(message, { code: 'unavailable' }));
  }
  // With very many children, looking less often keeps the cost to a twentieth of the thread.
  const pauseMs = Math.max(intervalMs, 20 * (performance.now() - began));
  setTimeout(inspectAll, Math.min(pauseMs, 10 * intervalMs)).unref();
}

interface Usage {
  job?: Pick<Job, 'tenant'>;
  memoryMb: number;
}

/** Which must end for the rest to fit: idle ones first, then the largest of the tenant that uses the most. */
export function evictions<Child extends Usage>(usages: readonly Child[], totalMb: number): Child[] {
  const totalOf = (some: readonly Child[]) => sum(some.map(({ memoryMb }) => memoryMb));
  if (totalOf(usages) <= totalMb) return [];
  const idle = usages.filter(({ job }) => !job);
  const [heaviest = []] = [...groupBy(usages, ({ job }) => job?.tenant).values()].sort(
    (a, b) => totalOf(b) - totalOf(a),
  );
  const largest = (idle.length > 0 ? idle : heaviest).reduce((a, b) => (b.memoryMb > a.memoryMb ? b : a));
  const others = usages.filter((usage) => usage !== largest);
  return [largest, ...evictions(others, totalMb)];
}

/** On Linux each thread has a priority of its own, which new threads inherit. */
function lowerPriority(thread: number): void {
  try {
    process.getBuiltinModule('node:os').setPriority(thread, slowJobNiceness);
  } catch {
    // It has just ended, or is lower already.
  }
}

function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
