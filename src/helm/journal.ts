// Helm's records, kept in step with a run of the engine.
import { mapConcurrently, messageOf } from '../base/index.ts';
import type { AppRef, Hook, HookPhase, HookRun, Journal } from '../deploy/index.ts';
import type { ChartHook } from '../render/index.ts';
import type { HelmRecord, HelmStatus } from './helm-record.ts';
import { type HelmHistory, wasDeployed } from './history.ts';
import type { HookEvent, Operation } from './objects.ts';

export interface JournalOptions {
  history: HelmHistory;
  app: AppRef;
  operation: Operation;
  /** The revision to write, with the description that it gets if all goes well. */
  record: HelmRecord;
  /** The events that need not run again. */
  done: readonly string[];
  /** The entry of `record` that each hook comes from. */
  entries: ReadonlyMap<Hook, ChartHook>;
  maxHistory: number;
}

export function eventOf(phase: HookPhase, operation: Operation): HookEvent {
  return `${phase === 'before' ? 'pre' : 'post'}-${operation}`;
}

export function lastRunOf({ startedAt, endedAt, succeeded }: HookRun): ChartHook['last_run'] {
  const timeOf = (ms: number) => new Date(ms).toISOString();
  return { started_at: timeOf(startedAt), completed_at: timeOf(endedAt), phase: succeeded ? 'Succeeded' : 'Failed' };
}

/** A pending record that a killed run leaves blocks nothing: the next run resumes it, or marks it as failed. */
export class HelmJournal implements Journal {
  readonly #options: JournalOptions;
  readonly #done: Set<string>;
  readonly #lastRuns = new Map<ChartHook | undefined, ChartHook['last_run']>();
  #begun = false;

  constructor(options: JournalOptions) {
    this.#options = options;
    this.#done = new Set(options.done);
  }

  async begin(signal: AbortSignal): Promise<void> {
    const { history, operation } = this.#options;
    await this.#save(...this.#underWay(), signal);
    this.#begun = true;
    const stale = operation === 'delete' ? [] : this.#others().filter(({ status }) => /^pending-/.test(status));
    for (const { version } of stale)
      await history.amend(version, { status: 'failed', description: 'Interrupted' }, {}, signal);
  }

  async noteHooks(phase: HookPhase, runs: readonly HookRun[], signal: AbortSignal): Promise<void> {
    const { entries, operation } = this.#options;
    for (const run of runs) this.#lastRuns.set(entries.get(run.hook), lastRunOf(run));
    if (runs.some(({ succeeded }) => !succeeded)) return;
    this.#done.add(eventOf(phase, operation));
    await this.#save(...this.#underWay(), signal);
  }

  async succeed(signal: AbortSignal): Promise<void> {
    const { history, operation, record, maxHistory } = this.#options;
    if (operation === 'delete') {
      await mapConcurrently(this.#others(), 8, ({ version }) => history.remove(version, signal));
      return history.remove(record.version, signal);
    }
    // In this order, no two revisions are ever deployed at once.
    for (const { version } of this.#others().filter(({ status }) => status === 'deployed' || status === 'uninstalling'))
      await history.amend(version, { status: 'superseded' }, {}, signal);
    await this.#save('deployed', record.info.description, signal);
    await this.#trim(maxHistory, signal);
  }

  async fail(error: unknown, signal: AbortSignal): Promise<void> {
    const { operation, maxHistory } = this.#options;
    if (!this.#begun) return;
    const description = `The ${operation} failed: ${messageOf(error)}`.slice(0, 1000);
    await this.#save(operation === 'delete' ? 'uninstalling' : 'failed', description, signal);
    await this.#trim(maxHistory, signal);
  }

  #underWay(): [HelmStatus, string] {
    const { operation } = this.#options;
    return [operation === 'delete' ? 'uninstalling' : `pending-${operation}`, `The ${operation} is under way`];
  }

  #others() {
    const { history, record } = this.#options;
    return history.revisions.filter(({ version }) => version !== record.version);
  }

  async #save(status: HelmStatus, description: string | undefined, signal: AbortSignal): Promise<void> {
    const { history, record, app, operation } = this.#options;
    const hooks = record.hooks?.map((hook) => ({ ...hook, last_run: this.#lastRuns.get(hook) ?? hook.last_run }));
    const amended = { ...record, hooks, info: { ...record.info, status, description } };
    if (operation !== 'delete') return history.save(amended, { keptBy: app, done: [...this.#done] }, signal);
    // A deletion creates nothing, since a terminating namespace forbids it. Nor does it take over what is still Helm's.
    await history.update(amended, { done: [...this.#done] }, signal);
  }

  /** The last revision that was deployed stays, however many have failed since. */
  async #trim(keep: number, signal: AbortSignal): Promise<void> {
    const { history } = this.#options;
    const lastGood = history.revisions.findLast(wasDeployed)?.version;
    const excess = Math.max(0, history.revisions.length - keep);
    const expired = this.#others().filter(({ version }) => version !== lastGood);
    await mapConcurrently(expired.slice(0, excess), 8, ({ version }) => history.remove(version, signal));
  }
}

/**
 * For a run that makes no new revision. Once it has succeeded, the revision is marked as this app's and as the only one
 * that is deployed: a run of Helm that was taken for dead may have ended since, and marked its own as deployed.
 */
export function signingJournal(history: HelmHistory, version: number, app: AppRef): Journal {
  const nothing = async () => {};
  const succeed = async (signal: AbortSignal) => {
    for (const { version: other, status } of history.activeBesides(version))
      await history.amend(other, { status: status === 'deployed' ? 'superseded' : 'failed' }, {}, signal);
    await history.amend(version, { status: 'deployed' }, { keptBy: app }, signal);
  };
  return { begin: nothing, noteHooks: nothing, fail: nothing, succeed };
}
