import { abortable, counted, formatDuration, StrakeError, sleep } from '../../base/index.ts';
import type { HealthRules, Verdict } from '../../health/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import { type Key, type LiveObject, nameOf, parseKey } from '../../manifest/index.ts';
import type { Mask } from '../../mask/index.ts';
import type { Emit } from '../events.ts';
import { explain, glance, lastLook } from '../inspect/index.ts';
import type { Feed, Followed } from './feed.ts';
import { readAgain } from './read.ts';

export const defaultWaitTimeoutMs = 5 * 60_000;
const tickMs = 1000;
/** An explanation costs several requests, so a long wait is explained less and less often, down to this. */
const slowestExplanationMs = 10_000;
const explanationTimeoutMs = 5000;
const lastExplanationTimeoutMs = 10_000;

export interface Wait extends Followed {
  /** The latest state that is known. What the feed has from before it is ignored. */
  known: LiveObject | undefined;
  judge(live: LiveObject | undefined): Verdict | Promise<Verdict>;
  /** The object that the wait is reported under, where that is not the one followed. */
  onBehalfOf?: Key;
  onUnblocked?(): void;
}

export interface WaitsOptions {
  mask?: Mask;
  client: KubeClient;
  feed: Feed;
  rules: HealthRules;
  emit: Emit;
  signal: AbortSignal;
  waitTimeoutMs?: number;
  objectTimeoutMs?: number;
}

interface Pending {
  key: Key;
  since: number;
  cause: string;
  details: string[];
  reported?: string;
  /** The cause to report: that of a pod or container where one was found, else `cause`. */
  shown: string;
  live?: LiveObject;
  onTick?(): void;
  /** Reads the object from the server. Set until the feed has delivered a first state. */
  catchUp?(limit: AbortSignal): Promise<void>;
  fail(error: unknown): void;
}

/** All of a run's waits. Each says what it waits for, since when and why, and each ends by its deadline. */
export class Waits {
  readonly #options: WaitsOptions;
  readonly #pending = new Set<Pending>();
  readonly #began = new Map<Key, number>();
  #deadline: number | undefined;
  #ticking = false;

  constructor(options: WaitsOptions) {
    this.#options = options;
    options.signal.addEventListener('abort', () => {
      for (const pending of this.#pending) pending.fail(options.signal.reason);
    });
  }

  /** Resolves when `judge` says ready. A `failed` verdict ends the wait at once. */
  async until(wait: Wait): Promise<void> {
    const first = await abortable(Promise.resolve(wait.judge(wait.known)), this.#options.signal);
    if (first.state === 'ready') return;
    const { client, feed, mask, signal } = this.#options;
    // A cause may quote a pod of an earlier revision.
    if (mask) await abortable(mask.complete(), signal);
    await this.#hold(wait.onBehalfOf ?? wait.key, first.cause, (pending, succeed, signal) => {
      let unseen = false;
      let judging = Promise.resolve();
      // A verdict can take a while, and none may overtake that of an earlier state.
      const judge = (live: LiveObject | undefined) => {
        if (signal.aborted || isOlder(live, pending.live)) return judging;
        pending.live = live;
        judging = judging.then(() => (signal.aborted ? undefined : conclude(live))).catch(pending.fail);
        return judging;
      };
      const conclude = async (live: LiveObject | undefined) => {
        const verdict = await wait.judge(live);
        if (verdict.state === 'ready') return succeed();
        if (verdict.cause !== pending.cause)
          Object.assign(pending, { cause: verdict.cause, shown: verdict.cause, details: [] });
        // Awaited, so that no later state is judged while the cause is looked for.
        if (verdict.state === 'failed') await this.#failWithCause(pending);
        else if (verdict.state === 'waiting' && verdict.unblocks) wait.onUnblocked?.();
      };
      const ask = () => readAgain(client, wait.type, wait.key, signal).then(judge).catch(pending.fail);
      pending.catchUp = (limit) => readAgain(client, wait.type, wait.key, AbortSignal.any([signal, limit])).then(judge);
      const onState = (live: LiveObject | undefined) => {
        pending.catchUp = undefined;
        // Only the server itself can say that an object is gone, or is another of that name.
        unseen = pending.live !== undefined && live?.metadata.uid !== pending.live.metadata.uid;
        if (unseen) void ask();
        else void judge(live);
      };
      pending.onTick = () => void (unseen ? ask() : judge(pending.live));
      void judge(wait.known);
      if (first.state === 'waiting') feed.follow(wait, { onState, onError: pending.fail }, signal);
    });
  }

  /** A pause before a write is tried again. It counts as waiting, and is reported as such. */
  pause(key: Key, cause: string, ms: number): Promise<void> {
    return this.#hold(key, cause, (_, succeed, signal) => void sleep(ms, signal).then(succeed, () => {}));
  }

  #hold(
    key: Key,
    cause: string,
    start: (pending: Pending, succeed: () => void, signal: AbortSignal) => void,
  ): Promise<void> {
    const { signal, waitTimeoutMs = defaultWaitTimeoutMs } = this.#options;
    signal.throwIfAborted();
    const resumed = this.#began.has(key);
    const since = this.#began.get(key) ?? Date.now();
    this.#began.set(key, since);
    this.#deadline ??= Date.now() + waitTimeoutMs;
    const state = { key, since, cause, shown: cause, details: [] };
    if (Date.now() > this.#deadline) return Promise.reject(timeout([state], waitTimeoutMs));

    const ended = new AbortController();
    return new Promise<void>((resolve, reject) => {
      const end = (settle: () => void) => {
        this.#pending.delete(pending);
        ended.abort();
        settle();
      };
      const pending: Pending = { ...state, fail: (error) => end(() => reject(error)) };
      this.#pending.add(pending);
      if (!resumed) this.#report(pending);
      start(pending, () => end(resolve), ended.signal);
      if (!this.#ticking) void this.#tick();
    });
  }

  async #tick(): Promise<void> {
    const { signal, objectTimeoutMs, waitTimeoutMs = defaultWaitTimeoutMs } = this.#options;
    this.#ticking = true;
    let explainAt = 0;
    for (let round = 0; this.#pending.size > 0; round++) {
      await sleep(Math.min(tickMs, (this.#deadline ?? 0) - Date.now()), signal).catch(() => {});
      for (const pending of this.#pending) pending.onTick?.();
      const now = Date.now();
      const expired = now >= (this.#deadline ?? 0);
      const isOverdue = ({ since }: Pending) => expired || (objectTimeoutMs ? now - since >= objectTimeoutMs : false);
      const isLast = [...this.#pending].some(isOverdue);
      if (isLast || now >= explainAt) {
        // A wait without `onTick` has failed, and its cause is being traced already.
        const pendings = [...this.#pending].filter(({ onTick }) => isLast || onTick);
        await this.#trace(pendings, isLast);
        explainAt = Date.now() + Math.min(slowestExplanationMs, round * 250);
      }
      for (const pending of this.#pending) this.#report(pending);
      const overdue = [...this.#pending].filter(isOverdue);
      const error = overdue.length > 0 && timeout(overdue, expired ? waitTimeoutMs : (objectTimeoutMs ?? 0));
      for (const pending of overdue) pending.fail(error);
    }
    this.#ticking = false;
  }

  /** Follows each object down to its cause. A wait does not fail for want of an explanation. */
  async #trace(pendings: readonly Pending[], isLast: boolean): Promise<void> {
    const { client, rules, signal } = this.#options;
    const limit = AbortSignal.timeout(isLast ? lastExplanationTimeoutMs : explanationTimeoutMs);
    // A short wait can be over before its watch has begun.
    if (isLast) await Promise.allSettled(pendings.map((pending) => pending.catchUp?.(limit)));
    const traceable = pendings.flatMap((pending) => (pending.live ? { pending, live: pending.live } : []));
    const objects = traceable.map(({ live }) => live);
    const explanations = await explain(
      client,
      objects,
      rules,
      AbortSignal.any([signal, limit]),
      isLast ? lastLook : glance,
    ).catch(() => []);
    const byKey = new Map(explanations.map((explanation) => [explanation.key, explanation]));
    for (const { pending } of traceable) {
      const found = byKey.get(pending.key);
      if (!found || !this.#pending.has(pending)) continue;
      Object.assign(pending, { shown: found.cause, details: found.details });
      if (found.fatal) pending.fail(failure(pending));
    }
  }

  async #failWithCause(pending: Pending): Promise<void> {
    pending.onTick = pending.catchUp = undefined;
    await this.#trace([pending], true);
    pending.fail(failure(pending));
  }

  #report(pending: Pending): void {
    const { key, since, shown: cause, details } = pending;
    const report = [cause, ...details].join('\n');
    if (report !== pending.reported) this.#options.emit({ type: 'waiting', key, since, cause, details });
    pending.reported = report;
  }
}

/** A watch can lag behind our own write, and would then show the health of what was there before. */
function isOlder(live: LiveObject | undefined, known: LiveObject | undefined): boolean {
  if (!live || live.metadata.uid !== known?.metadata.uid) return false;
  return Number(live.metadata.resourceVersion) < Number(known.metadata.resourceVersion);
}

function failure({ key, shown, details }: Pending): StrakeError {
  return new StrakeError(`${nameOf(parseKey(key))} has failed: ${shown}`, { code: 'unhealthy', details });
}

function timeout(overdue: readonly Omit<Pending, 'fail'>[], afterMs: number): StrakeError {
  return new StrakeError(
    `timed out after ${formatDuration(afterMs)}, waiting for ${counted(overdue.length, 'object')}`,
    {
      code: 'timeout',
      details: overdue.flatMap(({ key, shown, details }) => [
        `${nameOf(parseKey(key))}: ${shown}`,
        ...details.map((line) => `  ${line}`),
      ]),
      waysOn: [
        { kind: 'retry', goal: 'mend the cause', caveat: 'the next run goes on from here' },
        { kind: 'waitLonger', goal: 'wait longer' },
      ],
    },
  );
}
