import { Slots } from './slots.ts';
import { inTurn, type Turn } from './tenant.ts';
import { Worker } from './worker.ts';

const mostBusy = 4;
/** Most jobs take milliseconds, and waiting for a warm worker beats starting a cold one. */
const warmWaitMs = 150;
const idleMs = 20_000;
/** A worker that is never idle for long would fill its caches with files that have long since been replaced. */
const lifeMs = 5 * 60_000;

type WorkerJob = Turn & { timeLimitMs: number };

/** Runs tenants' code in worker processes, so that it can neither stall this one nor exhaust its memory. */
export class WorkerPool {
  readonly #script: string;
  readonly #slots = new Slots(mostBusy, 1 / 2);
  readonly #idle = new Map<Worker, NodeJS.Timeout>();
  readonly #busy = new Set<Worker>();
  /** A worker whose priority was lowered serves only the tenant to blame. */
  readonly #loweredFor = new WeakMap<Worker, unknown>();
  /** Jobs that have a slot, and wait briefly for a running worker before they start a new one. */
  readonly #waiting = new Set<(worker: Worker) => void>();

  /** `script` is the path of a module that calls `answerRequests`. */
  constructor(script: string) {
    this.#script = script;
  }

  run(request: unknown, job: WorkerJob): Promise<unknown> {
    return inTurn(this.#slots, job, () => this.#ask(request, job));
  }

  async #ask(request: unknown, { name, timeLimitMs, tenant, signal }: WorkerJob): Promise<unknown> {
    const worker = await this.#take(tenant.id);
    const onLowered = () => {
      this.#loweredFor.set(worker, tenant.id);
      // Another tenant's next job must not have to wait for a worker to start.
      this.#give(this.#idleOne((other) => !this.#loweredFor.has(other)) ?? new Worker(this.#script));
    };
    try {
      signal.throwIfAborted();
      return await worker.ask(
        request,
        { name, tenant: tenant.id, budget: tenant.budget, onLowered },
        timeLimitMs,
        signal,
      );
    } finally {
      this.#busy.delete(worker);
      if (worker.isAlive && Date.now() - worker.startedAt < lifeMs) this.#give(worker);
      else worker.stop();
    }
  }

  #take(tenant: unknown): Promise<Worker> {
    return new Promise((resolve) => {
      let timer: NodeJS.Timeout | undefined;
      const receive = (worker: Worker) => {
        clearTimeout(timer);
        this.#waiting.delete(receive);
        this.#busy.add(worker);
        resolve(worker);
      };
      const isFast = (worker: Worker) => !this.#loweredFor.has(worker);
      const warm = this.#idleOne((worker) => this.#loweredFor.get(worker) === tenant) ?? this.#idleOne(isFast);
      if (warm || ![...this.#busy].some(isFast)) return receive(warm ?? new Worker(this.#script));
      this.#waiting.add(receive);
      timer = setTimeout(() => receive(new Worker(this.#script)), warmWaitMs);
    });
  }

  /** Takes the idle worker that was used last. The extra workers of a burst then stay idle, and are stopped. */
  #idleOne(suits: (worker: Worker) => boolean): Worker | undefined {
    const worker = [...this.#idle.keys()].findLast((one) => one.isAlive && suits(one));
    if (worker) this.#leaveIdle(worker);
    return worker;
  }

  #give(worker: Worker): void {
    const [receive] = this.#loweredFor.has(worker) ? [] : this.#waiting;
    if (receive) receive(worker);
    else this.#idle.set(worker, setTimeout(() => this.#retire(worker), idleMs).unref());
    const [oldest] = this.#idle.keys();
    if (oldest && this.#idle.size > mostBusy) this.#retire(oldest);
  }

  #retire(worker: Worker): void {
    this.#leaveIdle(worker);
    worker.stop();
  }

  #leaveIdle(worker: Worker): void {
    clearTimeout(this.#idle.get(worker));
    this.#idle.delete(worker);
  }
}
