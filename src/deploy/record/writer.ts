import { setMaxListeners } from 'node:events';
import { StrakeError } from '../../base/index.ts';
import { builtin, type KubeClient } from '../../kube/index.ts';
import { deadWebhookOf } from '../execute/refusal.ts';
import { type AppRef, describeApp } from '../stamp.ts';
import { HeadStore, type HeadStoreOptions, Overtaken } from './head-store.ts';
import { newLease, renewEveryMs, validForMs } from './lease.ts';
import { type AppRecord, randomToken } from './record.ts';

/** How long writes under way may go on after a cancellation, and how long the record's last write may take then. */
const graceMs = 1000;
/** The same for a command, which has no next run to make way for. A second Ctrl-C ends it at once. */
const commandGraceMs = 5000;
/** A waiting run checks whether a newer one has taken over, at growing intervals up to this: a controller can have thousands. */
const slowestLookMs = 15_000;
/** A write that has needed a new lease this often will not get through by being tried again. */
const mostRenewals = 10;

export interface WriterOptions extends HeadStoreOptions {
  signal: AbortSignal;
  /** Nothing is stored. */
  recordless?: boolean;
  /** Called when the lease turns out to be lost while no write is under way that could throw it. */
  onLost(error: unknown): void;
}

/**
 * One run's right to write an app's objects and its record.
 *
 * The lease is held only while there are writes: a run that is merely waiting lets go of it, so that a newer run need
 * not queue behind a stuck rollout. Whichever run then finds the other's token in the record stops.
 */
export class RecordWriter {
  /** The run changes this as it goes; `save` and `close` store it. */
  readonly record: AppRecord;
  readonly #client: KubeClient;
  readonly #store: HeadStore;
  readonly #options: WriterOptions;
  readonly #stop = new AbortController();

  /** Aborts when the lease can no longer be relied on, and with it every write that was started under it. */
  #term = new AbortController();
  #validUntil = 0;
  #fence: NodeJS.Timeout | undefined;
  #heartbeat: NodeJS.Timeout | undefined;
  #renewal: Promise<unknown> | undefined;
  #queue: Promise<unknown> = Promise.resolve();
  #writes = 0;
  #lastWriteAt = 0;
  #lookAt = 0;
  /** A deletion goes on without a record: there may be none, or a terminating namespace may destroy it. */
  #recordless: boolean;

  constructor(client: KubeClient, record: AppRecord, options: WriterOptions) {
    this.record = record;
    this.#client = client;
    this.#options = options;
    this.#store = new HeadStore(client, options);
    this.#recordless = options.recordless ?? (Boolean(record.head.deleting) && !options.stored);
    record.head.run = randomToken();
  }

  /** Takes the lease and stores the intent. Throws `Overtaken` if the record has changed since it was read. */
  async open(): Promise<void> {
    this.#options.signal.throwIfAborted();
    this.#options.signal.addEventListener('abort', this.#stopSoon);
    try {
      await this.save();
    } catch (error) {
      this.#dispose();
      throw error;
    }
    this.#heartbeat = setInterval(() => this.#beat(), renewEveryMs / 2);
  }

  /** Runs a write under the lease. If the lease lapses meanwhile, the write is cut off and run again after a renewal. */
  async write<Result>(send: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    this.#writes++;
    try {
      for (let renewals = 0; ; ) {
        while (performance.now() >= this.#validUntil) {
          if (renewals++ === mostRenewals) throw keepsLapsing(this.record.head.app);
          await this.#renew();
        }
        const term = this.#term.signal;
        try {
          return await send(term);
        } catch (error) {
          this.#stop.signal.throwIfAborted();
          if (!term.aborted) throw error;
        }
      }
    } finally {
      this.#writes--;
      this.#lastWriteAt = performance.now();
    }
  }

  save(): Promise<void> {
    return this.#leased(() => this.#storeAll());
  }

  /** Stores the record and gives up the lease. */
  async close(): Promise<void> {
    clearInterval(this.#heartbeat);
    await this.#release().finally(() => this.#dispose());
  }

  /** Removes the record with its history. */
  async remove(): Promise<void> {
    const { head } = this.record;
    if (!this.#recordless) await this.write((signal) => this.#store.sweep(builtin.secret, head, [], signal));
    clearInterval(this.#heartbeat);
    await this.#inTurn(() => this.#store.remove(head, this.#stop.signal));
    this.#dispose();
  }

  #beat(): void {
    const now = performance.now();
    const held = this.record.head.lease !== undefined;
    if (this.#renewal) return;
    if (!held) {
      if (now < this.#lookAt) return;
      this.#lookAt = now + Math.min(slowestLookMs, (now - this.#lastWriteAt) / 10);
      this.#renewal = this.#inTurn(() => this.#store.confirm(this.record.head, this.#stop.signal));
    } else if (this.#writes === 0 && now - this.#lastWriteAt > graceMs) {
      this.#renewal = this.#release();
    } else if (this.#validUntil - now < validForMs - renewEveryMs) {
      this.#renewal = this.#leased(() => this.#store.saveHead(this.record.head, this.#stop.signal));
    }
    // Behind a webhook that is down, the lease merely lapses. The next write then waits for that webhook, and says so.
    const onError = (error: unknown) => deadWebhookOf(error) ?? this.#options.onLost(error);
    this.#renewal = this.#renewal?.catch(onError).finally(() => {
      this.#renewal = undefined;
    });
  }

  #renew(): Promise<unknown> {
    this.#stop.signal.throwIfAborted();
    this.#renewal ??= this.#leased(() => this.#store.saveHead(this.record.head, this.#stop.signal)).finally(() => {
      this.#renewal = undefined;
    });
    return this.#renewal;
  }

  async #leased(store: () => Promise<void>): Promise<void> {
    let startedAt = performance.now();
    await this.#inTurn(() => {
      startedAt = performance.now();
      this.record.head.lease = newLease(this.#client.serverTime());
      return store();
    });
    this.#validUntil = startedAt + validForMs;
    if (this.#term.signal.aborted) this.#term = new AbortController();
    setMaxListeners(0, this.#term.signal);
    clearTimeout(this.#fence);
    this.#fence = setTimeout(() => this.#endTerm(), this.#validUntil - performance.now());
  }

  #release(): Promise<void> {
    this.#endTerm();
    return this.#inTurn(() => {
      this.#endTerm();
      this.record.head.lease = undefined;
      return this.#storeAll();
    });
  }

  /** A deletion stores the inventory only if it has hooks to note. Stale entries do no harm, and a deletion may create no parts. */
  #storeAll(): Promise<void> {
    const { record } = this;
    const { signal } = this.#stop;
    if (!record.head.deleting) return this.#store.save(record, signal);
    const hasHooks = [...record.entries.values()].some(({ hook }) => hook);
    return hasHooks ? this.#store.saveInPlace(record, signal) : this.#store.saveHead(record.head, signal);
  }

  /** Each write of the head builds on the one before. */
  #inTurn(store: () => Promise<void>): Promise<void> {
    const turn = this.#queue.then(async () => {
      try {
        if (!this.#recordless) await store();
      } catch (error) {
        if (!(error instanceof Overtaken && error.removed && this.record.head.deleting)) throw error;
        this.#recordless = true;
      }
    });
    this.#queue = turn.catch(() => {});
    return turn;
  }

  #endTerm(): void {
    this.#validUntil = 0;
    clearTimeout(this.#fence);
    this.#term.abort(new StrakeError('the lease on the record has lapsed', { code: 'conflict' }));
  }

  /** A write that is cut off may still land after the next run has looked, so those under way get a moment to end. */
  readonly #stopSoon = () => {
    setTimeout(() => this.#dispose(), this.record.head.app.kind === 'cli' ? commandGraceMs : graceMs).unref();
  };

  #dispose(): void {
    const { signal } = this.#options;
    signal.removeEventListener('abort', this.#stopSoon);
    clearInterval(this.#heartbeat);
    this.#stop.abort(signal.reason);
    this.#endTerm();
  }
}

function keepsLapsing(app: AppRef): StrakeError {
  return new StrakeError(`the lease on ${describeApp(app)} lapsed ${mostRenewals} times during one write`, {
    code: 'unavailable',
    details: [
      `it has to be renewed within ${validForMs / 1000}s, and this machine or the API server is too slow for that`,
    ],
    waysOn: [{ kind: 'retry', goal: 'let the load pass' }],
  });
}
