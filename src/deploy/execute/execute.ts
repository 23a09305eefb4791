import { setMaxListeners } from 'node:events';
import { counted, StrakeError } from '../../base/index.ts';
import type { HealthRules } from '../../health/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import { combined } from '../errors.ts';
import type { Emit } from '../events.ts';
import type { Graph } from '../order/graph.ts';
import type { Task } from '../order/task.ts';
import { objectsAtOnce } from '../plan/dry-runs.ts';
import type { Step } from '../plan/step.ts';
import type { AppRecord } from '../record/record.ts';
import type { StoredRecord } from '../record/store.ts';
import { RecordWriter } from '../record/writer.ts';
import { WatchFeed } from './feed.ts';
import { limiter, type Reach, schedule } from './schedule.ts';
import type { StepContext, StepOptions } from './step-context.ts';
import { Waits } from './waits.ts';

/** Enough to keep a distant server busy, and few enough for a small one to keep up. */
const defaultConcurrency = 32;

export interface ExecutionOptions {
  client: KubeClient;
  options: StepOptions;
  stored: StoredRecord | undefined;
  record: AppRecord;
  steps: readonly Step[];
  rules: HealthRules;
  emit: Emit;
  signal: AbortSignal;
  /** False to hear at once that a webhook keeps the record from being written. */
  retryWebhooks?: boolean;
  /** The run neither stores its record nor takes the lease. */
  recordless?: boolean;
}

/** Carries out the tasks of a plan in order, stops at a failure, and gathers what went wrong. */
export class Execution {
  readonly run: StepContext;
  readonly writer: RecordWriter;
  readonly #stop = new AbortController();
  readonly #errors = new Set<unknown>();
  readonly #feed: WatchFeed;
  readonly #signal: AbortSignal;

  constructor({
    client,
    options,
    stored,
    record,
    steps,
    rules,
    emit,
    signal: canceled,
    retryWebhooks,
    recordless,
  }: ExecutionOptions) {
    const { signal } = this.#stop;
    setMaxListeners(0, signal);
    this.#signal = canceled;
    this.#feed = new WatchFeed(client);
    const writer = new RecordWriter(client, record, {
      stored,
      labels: options.labels,
      retryWebhooks,
      recordless,
      signal: canceled,
      onLost: (error) => this.#fail(error),
    });
    const inSlot = limiter(options.policy.concurrency || objectsAtOnce(steps, defaultConcurrency));
    const { mask, feed = this.#feed } = options;
    const { waitTimeoutMs, objectTimeoutMs } = options.policy;
    this.writer = writer;
    this.run = {
      client,
      record,
      options,
      emit,
      signal,
      waits: new Waits({ client, feed, rules, mask, emit, signal, waitTimeoutMs, objectTimeoutMs }),
      write: (send) =>
        inSlot(() => {
          signal.throwIfAborted();
          return writer.write(send);
        }),
      saveRecord: () => writer.save(),
      doomed: new Set(steps.flatMap((step) => (step.action === 'delete' ? step.live.metadata.uid : []))),
    };
  }

  /** Reports the objects that are left standing with no write, where there is a reason to give. */
  reportLeft(steps: readonly Step[]): void {
    for (const step of steps) {
      if ((step.action === 'forget' || step.action === 'retain') && step.reason)
        this.run.emit({ type: 'left', key: step.entry.key, reason: step.reason });
    }
  }

  /** Runs `work`, and tells the journal, if there is one, when it begins and how it ends. */
  async journaled(work: () => Promise<void>): Promise<void> {
    const { journal, mask } = this.run.options;
    if (!journal) return work();
    try {
      await this.writer.write((signal) => journal.begin(signal));
      await work();
    } catch (error) {
      // A journal keeps the message where others show it. Whatever is left open here, the next run closes.
      await this.writer.write((signal) => journal.fail(mask?.error(error) ?? error, signal)).catch(() => {});
      throw error;
    }
    await this.writer.write((signal) => journal.succeed(signal));
  }

  async perform(
    tasks: readonly Task[],
    graph: Graph<Task>,
    performOne: (task: Task, reach: Reach) => Promise<void>,
  ): Promise<void> {
    const { emit, signal, options } = this.run;
    const cancel = () => this.#fail(this.#signal.reason);
    this.#signal.throwIfAborted();
    this.#signal.addEventListener('abort', cancel);
    emit({ type: 'started', total: tasks.length });
    await schedule(tasks, graph, async (task, reach) => {
      if (signal.aborted) return false;
      try {
        await performOne(task, reach);
        emit({ type: 'done', key: task.step.entry.key });
        return true;
      } catch (error) {
        const whileWaiting = error instanceof StrakeError && (error.code === 'unhealthy' || error.code === 'timeout');
        if (options.policy.keepGoingAfter?.[whileWaiting ? 'wait' : 'write']) this.#errors.add(error);
        else this.#fail(error);
        return false;
      }
    });
    this.#signal.removeEventListener('abort', cancel);
    this.#stop.abort();
    this.#feed.close();
    if (this.#errors.size > 0) throw this.#failure();
  }

  #fail(error: unknown): void {
    this.#errors.add(error);
    this.#stop.abort(error);
  }

  #failure(): unknown {
    const errors = [...this.#errors];
    const bug = errors.find((error) => !(error instanceof StrakeError));
    if (this.#signal.aborted || bug) return bug ?? this.#signal.reason;
    // Many requests can meet the same trouble.
    const distinct = new Map(
      errors.filter((error) => error instanceof StrakeError).map((error) => [error.message, error]),
    );
    return combined([...distinct.values()], `${counted(distinct.size, 'step')} failed`);
  }
}
