import { setMaxListeners } from 'node:events';
import { annotations } from '../../api/index.ts';
import { Budget, canonicalJson, messageOf, objectAt, StrakeError } from '../../base/index.ts';
import type { ObjectName } from '../../kube/index.ts';
import { Mask } from '../../mask/index.ts';
import type { Fence } from './fence.ts';
import type { Informer, Served } from './informer.ts';
import { type InputReader, type Inputs, noted } from './inputs.ts';
import { type Log, maskedLog } from './log.ts';
import type { Metrics } from './metrics.ts';
import { driftReason, type Next, type Reason, type ReconcileRun, type Reconciler } from './reconciler.ts';
import { goesBefore, type RunSlots, type Urgency } from './slots.ts';

const longestBackoffMs = 30_000;
/** The longest that a timer of Node's can run. */
const longestTimerMs = 2 ** 31 - 1;

export interface QueueContext {
  slots: RunSlots;
  /** For downloads and other work that may hang. Periodic syncs have slots of their own, so that they delay no change. */
  slotsAside: Record<'routine' | 'other', RunSlots>;
  fence: Fence;
  inputs: Inputs;
  log: Log;
  metrics: Metrics;
  owns(object: Served, shard: string): boolean;
}

/** All that the queue knows of one object that this replica serves. */
interface Job<Item> extends InputReader {
  object: Item;
  reasons: Set<Reason>;
  dueAt: number;
  failures: number;
  /** The time that its templates may use. Each change gets a new budget, so a corrected spec does not pay for the old one. */
  budget: Budget;
  timer?: NodeJS.Timeout;
  /** The turn that is waited for or under way. */
  turn?: { stop: AbortController; started: boolean; urgency: Urgency };
  working?: Promise<void>;
  dropped?: boolean;
}

function urgencyOf(reasons: ReadonlySet<Reason>): Urgency {
  if (reasons.has(driftReason) || reasons.has('deletion')) return 'pressing';
  return [...reasons].every((reason) => /^(start|timer|retry|configuration)$/.test(reason)) ? 'routine' : 'changed';
}

/** Its spec or a request is unanswered, or a run was cut short. After a restart, such objects run before the settled ones. */
function isUnfinished(object: Served): boolean {
  const { generation, deletionTimestamp, annotations: given } = object.metadata;
  const { observedGeneration, lastHandledRequest, progress } = objectAt(object, 'status') ?? {};
  const isAnswered = observedGeneration === generation && lastHandledRequest === given?.[annotations.reconcileRequest];
  return !isAnswered || deletionTimestamp !== undefined || progress !== undefined;
}

/** Runs one reconciler: on changes, on timers and after failures, and only for the objects that are this replica's. */
export class Queue<Item extends Served> {
  readonly store: Informer<Item>;
  readonly #reconciler: Reconciler<Item>;
  readonly #context: QueueContext;
  readonly #jobs = new Map<string, Job<Item>>();
  /** Dropped jobs whose last run has yet to end. */
  readonly #ending = new Map<string, Promise<void>>();

  constructor(reconciler: Reconciler<Item>, store: Informer<Item>, context: QueueContext) {
    this.store = store;
    this.#reconciler = reconciler;
    this.#context = context;
    store.onChange((after, before) => this.#onChange(after, before));
  }

  get objects(): Item[] {
    return Array.from(this.#jobs.values(), ({ object }) => object);
  }

  /** Does nothing for an object that is gone or another replica's. `interrupt` cancels the run in flight. */
  enqueue(name: ObjectName, reason: Reason, { interrupt = false } = {}): void {
    const job = this.#jobs.get(keyOf(name));
    if (!job) return;
    job.reasons.add(reason);
    job.dueAt = performance.now();
    clearTimeout(job.timer);
    const { turn } = job;
    // A turn that has not started is canceled only to queue it again, with its new urgency.
    if (turn && (turn.started ? interrupt : goesBefore(urgencyOf(job.reasons), turn.urgency)))
      turn.stop.abort(canceled(reason));
    job.working ??= this.#work(job);
  }

  enqueueAll(reason: Reason): void {
    for (const { object } of this.#jobs.values()) this.enqueue(object.metadata, reason);
  }

  /** Cancels the runs in flight. Each is then due again. */
  interruptAll(why: string): void {
    for (const { turn } of this.#jobs.values()) if (turn?.started) turn.stop.abort(canceled(why));
  }

  /** Adds and drops objects after the replicas' shards have changed. Resolves when the dropped objects' runs have ended. */
  async reshare(): Promise<void> {
    for (const object of this.store.list()) {
      if (!this.#owns(object)) this.#drop(object);
      else if (!this.#jobs.has(keyOf(object.metadata))) this.#add(object, 'start');
    }
    await Promise.all(this.#ending.values());
  }

  #owns(object: Item): boolean {
    return this.#context.owns(object, this.#reconciler.shardOf?.(object) ?? keyOf(object.metadata));
  }

  #tenantOf(object: Item): string {
    return object.metadata.namespace ?? this.#reconciler.namespaceOf?.(object) ?? '';
  }

  #onChange(after: Item | undefined, before: Item | undefined): void {
    if (before && before.metadata.uid !== after?.metadata.uid) this.#drop(before);
    if (!after) return;
    const job = this.#jobs.get(keyOf(after.metadata));
    if (job) this.#update(job, after);
    else if (this.#owns(after)) this.#add(after, 'spec');
  }

  #update(job: Job<Item>, after: Item): void {
    const [now, then] = [after.metadata, job.object.metadata];
    const earlier = job.object;
    job.object = after;
    if (now.generation !== then.generation || now.deletionTimestamp !== then.deletionTimestamp) {
      job.failures = 0;
      job.budget = new Budget();
      this.enqueue(now, now.deletionTimestamp ? 'deletion' : 'spec', { interrupt: true });
    } else if (canonicalJson([now.labels, now.annotations]) !== canonicalJson([then.labels, then.annotations])) {
      job.budget = new Budget();
      this.enqueue(now, 'metadata', { interrupt: this.#reconciler.interrupts?.(after, earlier) });
    }
  }

  #add(object: Item, reason: Reason): void {
    const { namespace, name } = object.metadata;
    const wake = (cause: string) => {
      job.budget = new Budget();
      this.enqueue({ namespace, name }, cause, { interrupt: true });
    };
    const reasons = new Set<Reason>(reason === 'start' && isUnfinished(object) ? ['unfinished'] : []);
    const job: Job<Item> = { object, reasons, dueAt: 0, failures: 0, budget: new Budget(), wake };
    this.#jobs.set(keyOf(object.metadata), job);
    this.enqueue(object.metadata, reason);
  }

  #drop({ metadata }: Item): void {
    const key = keyOf(metadata);
    const job = this.#jobs.get(key);
    if (!job) return;
    this.#jobs.delete(key);
    job.dropped = true;
    clearTimeout(job.timer);
    job.turn?.stop.abort(canceled('the object is no longer served here'));
    this.#reconciler.dropped?.(job.object);
    const ending = Promise.all([job.working, this.#ending.get(key)]).then(() => {
      this.#context.inputs.forget(job);
      this.#reconciler.forget?.(job.object);
      if (this.#ending.get(key) === ending) this.#ending.delete(key);
    });
    this.#ending.set(key, ending);
  }

  async #work(job: Job<Item>): Promise<void> {
    await this.#ending.get(keyOf(job.object.metadata));
    job.dueAt = performance.now();
    let next: Next = {};
    while (job.reasons.size > 0 && !job.dropped) next = await this.#takeTurn(job);
    job.working = undefined;
    if (job.dropped) return;
    const { failed, afterMs = failed ? longestBackoffMs : undefined } = next;
    if (afterMs === undefined) return;
    // Objects that failed together, for want of one registry, do not come back together.
    const backoffMs = 1000 * 2 ** job.failures * (1 - Math.random() / 4);
    const pauseMs = Math.min(afterMs, failed ? backoffMs : longestTimerMs, longestTimerMs);
    job.timer = setTimeout(() => this.enqueue(job.object.metadata, failed ? 'retry' : 'timer'), pauseMs);
  }

  async #takeTurn(job: Job<Item>): Promise<Next> {
    const { slots, slotsAside, fence, inputs, metrics } = this.#context;
    const turn = { stop: new AbortController(), started: false, urgency: urgencyOf(job.reasons) };
    const [isRoutine, tenant] = [turn.urgency === 'routine', this.#tenantOf(job.object)];
    const { signal } = turn.stop;
    setMaxListeners(0, signal);
    job.turn = turn;
    await fence.pass(signal)?.catch(() => {});
    let free = await slots.take(turn.urgency, signal, tenant).catch(() => undefined);
    if (!free || signal.aborted || !fence.isOpen) {
      free?.();
      return {};
    }
    turn.started = true;
    const { object, reasons } = job;
    job.reasons = new Set();
    const mask = new Mask();
    for (const name of [object.metadata.name, object.metadata.namespace]) mask.allowName(name);
    const log = maskedLog(this.#context.log.child({ kind: object.kind, object: keyOf(object.metadata) }), () => mask);
    const notBefore = reasons.size === 1 && reasons.has('timer') ? 0 : job.dueAt;
    const run: ReconcileRun = {
      signal,
      reasons,
      dueAt: job.dueAt,
      isInBurst: slots.waiting > 0,
      log,
      tenant: { id: tenant, budget: job.budget },
      mask,
      read: async (type, name) => noted(mask, await inputs.read(job, type, name, { notBefore, signal })),
      stepAside: () => free?.(),
      async aside(work) {
        free?.();
        const done = await slotsAside[isRoutine ? 'routine' : 'other'].take(turn.urgency, signal, tenant);
        const result = await work().finally(done);
        free = await slots.take(isRoutine ? 'begun' : 'resumed', signal, tenant);
        return result;
      },
    };
    if (reasons.has('spec')) inputs.forget(job);
    const began = performance.now();
    log.debug({ reasons: [...reasons] }, 'a run begins');
    const next = await this.#reconciler.reconcile(object, run).catch((error): Next => {
      // A stack is of use only for a bug.
      const stack = error instanceof Error && !(error instanceof StrakeError) ? error.stack : undefined;
      if (!signal.aborted) log.error({ cause: messageOf(error), stack }, 'the reconcile failed');
      return { failed: true };
    });
    free();
    job.turn = undefined;
    job.dueAt = performance.now();
    const outcome = signal.aborted ? 'canceled' : next?.failed ? 'failed' : 'succeeded';
    // The next run takes over the reasons of one that was canceled.
    if (signal.aborted) for (const reason of reasons) job.reasons.add(reason);
    else job.failures = next?.failed ? job.failures + 1 : 0;
    metrics.noteRun(object.kind, outcome, performance.now() - began);
    log.debug({ reasons: [...reasons], outcome }, 'a run has ended');
    return next ?? {};
  }
}

function keyOf({ namespace = '', name }: ObjectName): string {
  return `${namespace}/${name}`;
}

function canceled(reason: string): StrakeError {
  return new StrakeError(`canceled: ${reason}`, { code: 'canceled' });
}
