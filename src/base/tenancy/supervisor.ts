// Watches the child processes that run tenants' code: their memory, alone and together, and their processor time.
import { groupBy, sum } from '../collections.ts';
import { StrakeError } from '../error.ts';
import type { Budget } from './budget.ts';
import { memoryLimits, outOfMemory } from './memory.ts';
import { cpuMsOf, memoryMbOf, processTrees, threadsOf } from './procfs.ts';
import { RecentUse } from './recent-use.ts';

/** How often the children are inspected. A process can allocate some 50 MiB between two inspections. */
const intervalMs = 25;
/** A job that has used more processor time than this, or whose tenant lately has, gives way to everything else. */
const heavyUseMs = 3000;
const heavyNiceness = 10;
/** The most processor time that is remembered of a tenant, so that its priority recovers soon after its last job. */
const mostRememberedMs = 8000;

/** What a child is doing, and for whom. */
export interface Job {
  /** What messages call it. */
  name: string;
  tenant: unknown;
  /** The budget that the job's processor time is charged to. */
  budget?: Budget;
  /** Called when the process has been given a low priority, which cannot be undone. */
  onLowered?(): void;
}

const children = new Set<SupervisedProcess>();
const useByTenant = new Map<unknown, RecentUse>();
let isWatching = false;

export class SupervisedProcess {
  readonly pid: number;
  readonly kill: (reason: StrakeError) => void;
  job: Job | undefined;
  #cpuMs = 0;
  #jobCpuMs = 0;
  #isJobLowered = false;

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
    this.#isJobLowered = false;
    this.#lowerIfHeavy([this.pid]);
    if (!isWatching) setTimeout(inspectAll, intervalMs).unref();
    isWatching = true;
  }

  /** Ends the job, and goes on watching the process, which may get another. */
  finish(): void {
    this.#charge([this.pid]);
    this.job = undefined;
  }

  /** Stops watching the process. Call it once the process has ended. */
  release(): void {
    children.delete(this);
  }

  /** Holds the process and its descendants to their own limits. Gives the memory that they keep. */
  inspect(tree: readonly number[]): number {
    const memoryMb = sum(tree.map(memoryMbOf));
    const { job } = this;
    if (!job) return memoryMb;
    const excess = this.#charge(tree) ?? (memoryMb > memoryLimits().eachMb ? outOfMemory(job.name) : undefined);
    if (excess) {
      this.kill(excess);
      return 0;
    }
    this.#lowerIfHeavy(tree);
    return memoryMb;
  }

  #charge(tree: readonly number[]): StrakeError | undefined {
    const ms = Math.max(0, sum(tree.map(cpuMsOf)) - this.#cpuMs);
    this.#cpuMs += ms;
    this.#jobCpuMs += ms;
    const use = useByTenant.get(this.job?.tenant) ?? new RecentUse();
    useByTenant.set(this.job?.tenant, use);
    if (use.ms < mostRememberedMs) use.add(ms);
    return this.job?.budget?.charge(ms);
  }

  #lowerIfHeavy(tree: readonly number[]): void {
    const usedMs = Math.max(this.#jobCpuMs, useByTenant.get(this.job?.tenant)?.ms ?? 0);
    if (this.#isJobLowered || usedMs <= heavyUseMs) return;
    this.#isJobLowered = true;
    for (const thread of tree.flatMap(threadsOf)) lowerPriority(thread);
    this.job?.onLowered?.();
  }
}

function inspectAll(): void {
  isWatching = [...children].some(({ job }) => job);
  for (const [tenant, use] of useByTenant) if (use.ms === 0) useByTenant.delete(tenant);
  if (!isWatching) return;
  const treeOf = processTrees();
  const usages = [...children].map((child) => ({ child, job: child.job, memoryMb: child.inspect(treeOf(child.pid)) }));
  const { totalMb } = memoryLimits();
  for (const { child, job } of evictions(usages, totalMb)) {
    const message = `${job?.name} was stopped, because all that ran at the time needed more than ${totalMb} MiB of memory`;
    child.kill(new StrakeError(message, { code: 'unavailable' }));
  }
  // Inspecting many processes takes long, so it is done less often. Only git processes that wait for a server are ever
  // many.
  setTimeout(inspectAll, intervalMs * Math.ceil(children.size / 16)).unref();
}

interface Usage {
  job?: Pick<Job, 'tenant'>;
  memoryMb: number;
}

/**
 * The processes to kill so that the rest fit into `totalMb`: idle ones first, then the largest of the tenant that uses
 * the most.
 */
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
    process.getBuiltinModule('node:os').setPriority(thread, heavyNiceness);
  } catch {
    // It has just ended, or is lower already.
  }
}
