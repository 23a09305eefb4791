import { createHash } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { annotations, type Failure, failureOf, type PipelineStatus } from '../../api/index.ts';
import { canonicalJson, objectAt, StrakeError, sleep } from '../../base/index.ts';
import { Mask } from '../../mask/index.ts';
import {
  driftReason,
  type Log,
  maskedLog,
  type Next,
  type ReconcileRun,
  type Registration,
  type Runtime,
  type Served,
} from '../runtime/index.ts';
import type { Controls, KindDefinition, ObjectContext, ObjectReconciler, ObjectRun, Outcome } from './kind.ts';
import { Report } from './report.ts';

/** Keeps objects that were made together from syncing together for ever. */
const jitterMs = 5000;
/** Syncs fall due on a beat. Waking the process costs more than one that finds nothing new. */
const beatMs = 2000;
const retryMs = 30_000;
/** kctrl starts to watch only after it has made its change, and hangs or fails if the outcome is there already. */
const headStartMs = 400;

/** Does what every kind needs around its reconciler: pausing, the finalizer, timers, the status, Events and the log. */
export class Lifecycle<Item extends Served, Status extends PipelineStatus> implements ObjectContext<Item, Status> {
  object: Item;
  paused = false;
  readonly report: Report<Status>;
  readonly log: Log;
  readonly #stop = new AbortController();
  readonly #stopStatus = new AbortController();
  readonly #runtime: Runtime;
  readonly #definition: KindDefinition<Item, Status>;
  readonly #registration: Registration<Item>;
  readonly #reconciler: ObjectReconciler<Item>;
  /** When the next sync is due. A repair in between must not put it off. */
  #scheduled: { at: number; failed: boolean } | undefined;
  /** A digest of the spec that the condition is about. */
  #specDigest: string | undefined;
  readonly #masks: { run?: Mask; deploy?: Mask } = {};
  /** Spares an idle sync the masking of a status that has not changed. */
  #shown: { status: Status; masked: Status };
  #deletionBegan = false;
  /** The run's outcome is not written before this time, so that kctrl sees it. */
  #outcomeAt = 0;

  constructor(
    object: Item,
    runtime: Runtime,
    definition: KindDefinition<Item, Status>,
    registration: Registration<Item>,
  ) {
    this.object = object;
    this.#runtime = runtime;
    this.#definition = definition;
    this.#registration = registration;
    const { namespace = '', name, generation } = object.metadata;
    const { signal } = this.#stopStatus;
    setMaxListeners(0, signal, this.#stop.signal);
    this.log = maskedLog(runtime.log.child({ kind: object.kind, object: `${namespace}/${name}` }), () => this.#mask);
    const { statusForm } = definition;
    const formed = (status: Status) => {
      if (this.#shown.status !== status) this.#shown = { status, masked: this.#mask.fields(status) };
      return statusForm?.write(this.#shown.masked, this.object) ?? this.#shown.masked;
    };
    const status = statusForm?.read(object) ?? ((objectAt(object, 'status') ?? {}) as Status);
    this.#shown = { status, masked: status };
    this.report = new Report(status, {
      soon: (status) => registration.status.soon(this.object, () => formed(status), signal),
      write: (status) => registration.status.write(this.object, formed(status), signal),
    });
    if (status.observedGeneration === generation) this.#specDigest = specDigestOf(object);
    this.#reconciler = definition.open(this);
  }

  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  /** Applied to the object's status, Events and log lines. */
  get #mask(): Mask {
    return new Mask().include(this.#masks.run, this.#masks.deploy);
  }

  keepMask(mask: Mask): void {
    this.#masks.deploy = mask;
  }

  enqueue(reason: string, options?: { interrupt?: boolean }): void {
    this.#registration.enqueue(this.object.metadata, reason, options);
  }

  emit(type: 'Normal' | 'Warning', reason: string, message: string): void {
    void this.#runtime.events.emit(this.object, type, reason, this.#mask.text(message));
  }

  /** A run waits for its status to be written, and a write waits for as long as this replica has no Lease. */
  stopWritingStatus(): void {
    this.#stopStatus.abort(noLongerServed());
  }

  close(): void {
    this.#stop.abort(noLongerServed());
    this.#runtime.events.forget(this.object);
  }

  async reconcile(object: Item, queued: ReconcileRun): Promise<Next> {
    this.object = object;
    this.#masks.run = queued.mask;
    const { pausedAs, canceled, syncMs } = this.#definition.controls(object);
    const { reasons } = queued;
    const isIdle = reasons.size === 1 && reasons.has('timer');
    const run: ObjectRun<Item> = { ...queued, object, isIdle, addFinalizer: () => this.#addFinalizer(queued.signal) };
    if (this.#mayBeWatchedByKctrl(object)) this.#outcomeAt = performance.now() + headStartMs;
    this.paused = pausedAs !== undefined;
    if (object.metadata.deletionTimestamp) return this.#remove(run, canceled);
    if (pausedAs !== undefined) {
      if ((await this.#reconciler.pause?.(run)) === false) return {};
      const stillHolds = this.#specDigest === specDigestOf(object);
      await this.report.pause(object.metadata.generation, pausedAs, { stillHolds, canceled });
      return {};
    }
    const repaired = reasons.has(driftReason) && (await this.#reconciler.repair?.(run));
    if (repaired && reasons.size === 1 && this.#scheduled) {
      return { afterMs: Math.max(0, this.#scheduled.at - Date.now()), failed: this.#scheduled.failed };
    }
    if (!isIdle) this.#specDigest = specDigestOf(object);
    return this.#sync(run, syncMs);
  }

  async #sync(run: ObjectRun<Item>, syncMs: Controls['syncMs']): Promise<Next> {
    let periodMs: number | undefined;
    const outcome = await this.#attempt(run, () => {
      periodMs = syncMs && pauseWithin(syncMs());
      return this.#reconciler.sync(run).finally(() => this.#giveKctrlHeadStart(run));
    });
    if (outcome?.state === 'succeeded' && (await this.report.succeed(outcome.progress))) {
      this.log.info({ reasons: [...run.reasons] }, 'reconciled');
      this.emit('Normal', 'ReconcileSucceeded', `generation ${run.object.metadata.generation} is reconciled`);
    }
    const failed = !outcome;
    const afterMs = failed ? Math.min(periodMs ?? retryMs, retryMs) : (outcome.afterMs ?? periodMs);
    this.#scheduled = afterMs === undefined ? undefined : { at: Date.now() + afterMs, failed };
    return { afterMs: failed ? (periodMs ?? retryMs) : afterMs, failed };
  }

  async #remove(run: ObjectRun<Item>, canceled = false): Promise<Next> {
    const { finalizers } = this.#definition;
    if (!run.object.metadata.finalizers?.some((name) => finalizers.includes(name))) return {};
    const halted = canceled && this.#deletionBegan;
    this.#deletionBegan ||= !canceled;
    const outcome = await this.#attempt(run, async () => {
      if (halted) throw new StrakeError('it was canceled', { code: 'canceled', waysOn: ['unset spec.canceled'] });
      const removal = await this.#reconciler.remove(run).finally(() => this.#giveKctrlHeadStart(run));
      if (removal.state === 'succeeded')
        await this.#registration.finalizers(run.object, { remove: finalizers }, run.signal);
      return removal;
    });
    if (!outcome) return { afterMs: retryMs, failed: true };
    if (outcome.state !== 'succeeded') return { afterMs: outcome.afterMs };
    this.report.abandon();
    this.log.info('deleted');
    return {};
  }

  /** Reports a wait or a failure, and leaves a success to the caller. Undefined after a throw, which is to be retried. */
  async #attempt(run: ObjectRun<Item>, work: () => Promise<Outcome>): Promise<Outcome | undefined> {
    const { generation, deletionTimestamp, annotations: given } = run.object.metadata;
    const deleting = deletionTimestamp !== undefined;
    const [earlierWait] = this.report.status.progress?.waitingFor ?? [];
    this.report.begin({ generation, request: given?.[annotations.reconcileRequest], deleting });
    let outcome: Outcome;
    try {
      outcome = await work();
      if (!deleting) run.signal.throwIfAborted();
    } catch (error) {
      if (run.signal.aborted) {
        this.report.abandon();
        throw error;
      }
      const failure = failureOf(this.#mask.error(error));
      this.#logFailure(
        run,
        failure,
        error instanceof Error && !(error instanceof StrakeError) ? error.stack : undefined,
      );
      await this.report.fail(failure);
      return undefined;
    }
    if (outcome.state === 'failed') {
      if (outcome.failure.message !== this.report.status.failure?.message) this.#logFailure(run, outcome.failure);
      await this.report.fail(outcome.failure, outcome.progress);
    } else if (outcome.state === 'waiting') {
      const [wait] = outcome.progress?.waitingFor ?? [];
      if (wait && wait.cause !== earlierWait?.cause) this.emit('Normal', 'Waiting', `${wait.resource}: ${wait.cause}`);
      await this.report.wait(outcome.progress);
    }
    return outcome;
  }

  /** Only a bug has a `stack`. */
  #logFailure({ object, reasons }: ObjectRun<Item>, { code, message, details = [] }: Failure, stack?: string): void {
    this.log[stack ? 'error' : 'warn']({ reasons: [...reasons], code, cause: message, stack }, 'failed');
    const reason = object.metadata.deletionTimestamp ? 'DeleteFailed' : 'ReconcileFailed';
    this.emit('Warning', reason, [message, ...details.slice(0, 1)].join(': '));
  }

  /** Whether kctrl may be about to watch this run. Strake's own clients ask by annotation, and need no head start. */
  #mayBeWatchedByKctrl(object: Item): boolean {
    const { generation, deletionTimestamp, annotations: given } = object.metadata;
    const { observedGeneration, lastHandledRequest } = this.report.status;
    const { kctrlWaitsFor } = this.#definition;
    if (!kctrlWaitsFor || generation === observedGeneration) return false;
    if (deletionTimestamp || this.paused) return true;
    const isRequested = given?.[annotations.reconcileRequest] !== lastHandledRequest;
    return !isRequested && (kctrlWaitsFor === 'changes' || this.#specDigest === specDigestOf(object));
  }

  async #giveKctrlHeadStart({ signal, stepAside }: ObjectRun<Item>): Promise<void> {
    const ms = this.#outcomeAt - performance.now();
    if (ms <= 0) return;
    stepAside();
    await sleep(ms, signal);
  }

  async #addFinalizer(signal: AbortSignal): Promise<void> {
    const held = await this.#registration.finalizers(this.object, { add: this.#definition.finalizers[0] }, signal);
    if (!held) throw new StrakeError('the object was deleted', { code: 'canceled' });
  }
}

function pauseWithin(periodMs: number): number {
  const pauseMs = periodMs - Math.random() * (jitterMs - beatMs);
  return pauseMs - ((Date.now() + pauseMs) % beatMs);
}

/** The same for two specs that differ only in being paused or canceled. */
function specDigestOf(object: Served): string {
  const spec = { ...objectAt(object, 'spec'), paused: undefined, canceled: undefined };
  return createHash('sha256').update(canonicalJson(spec)).digest('base64');
}

function noLongerServed(): StrakeError {
  return new StrakeError('the object is no longer served here', { code: 'canceled' });
}
