import { backoffMs, StrakeError, sleep } from '../base/index.ts';
import { ApiError, type KubeClient } from '../kube/index.ts';
import type { Change, Emit } from './events.ts';
import { deadWebhookOf } from './execute/refusal.ts';
import { defaultWaitTimeoutMs } from './execute/waits.ts';
import type { RunOptions } from './options.ts';
import { Overtaken } from './record/head-store.ts';
import { finishMove } from './record/move.ts';
import type { StoredRecord } from './record/store.ts';
import { awaitTurn } from './record/turn.ts';
import type { RecordWriter } from './record/writer.ts';
import { type AppRef, describeApp } from './stamp.ts';

export interface RunResult {
  /** `declined`: `approve` said no. `absent`: there was no app to delete. */
  outcome: 'changed' | 'unchanged' | 'declined' | 'absent';
  changes: Change[];
  /** The revision that is live after a deploy. */
  revision?: number;
}

const mostPlans = 50;

/** One call of the engine: its client, its signal and its listener. */
export class Session {
  readonly client: KubeClient;
  readonly signal: AbortSignal;
  readonly emit: Emit;
  readonly #options: RunOptions;
  readonly #warned = new Set<string>();

  constructor(client: KubeClient, options: RunOptions) {
    this.client = client;
    this.#options = options;
    this.signal = options.signal ?? new AbortController().signal;
    this.emit = options.onEvent ?? (() => {});
  }

  readonly warn = (message: string): void => {
    if (!this.#warned.has(message)) this.emit({ type: 'warning', message });
    this.#warned.add(message);
  };

  /** Reads the record once no other run is writing, and finishes a move of it that was cut short. */
  async awaitTurn(app = this.#options.app): Promise<StoredRecord | undefined> {
    const { client, emit, signal } = this;
    const { headStart, policy } = this.#options;
    const timeoutMs = policy.waitTimeoutMs ?? defaultWaitTimeoutMs;
    const early = app === this.#options.app ? await headStart?.takeRecord() : undefined;
    const stored = early ?? (await awaitTurn(client, app, { emit, signal, timeoutMs }));
    return stored && (await finishMove(client, stored, signal)) ? undefined : stored;
  }

  /** Plans are made without the lease. An attempt gives undefined if the record has moved on before it got to write. */
  async untilNotOvertaken<Result>(attempt: () => Promise<Result | undefined>): Promise<Result> {
    for (let tries = 0; tries < mostPlans; tries++) {
      const result = await attempt();
      if (result) return result;
      await sleep(backoffMs(tries, 10, 1000), this.signal);
    }
    throw new StrakeError(`the record of ${describeApp(this.#options.app)} changes faster than a plan can be made`, {
      code: 'conflict',
      waysOn: ['find what else deploys this app, or edits its record'],
    });
  }
}

/** Takes the lease; false if the record is no longer the one that the plan was made from. */
export async function tryOpen(writer: RecordWriter): Promise<boolean> {
  try {
    await writer.open();
    return true;
  } catch (error) {
    if (error instanceof Overtaken) return false;
    throw error instanceof ApiError && !deadWebhookOf(error) ? unwritable(writer.record.head.app, error) : error;
  }
}

function unwritable({ namespace }: AppRef, cause: ApiError): StrakeError {
  const { code, message, waysOn } = cause;
  if (cause.status !== 404)
    return new StrakeError(`cannot write the app's record: ${message}`, { code, waysOn, cause });
  return new StrakeError(`the namespace ${namespace}, which is to hold the app's record, does not exist`, {
    code,
    waysOn: [
      `kubectl create namespace ${namespace}`,
      'add that Namespace to the manifests',
      { kind: 'createNamespace', goal: 'have it made' },
    ],
    cause,
  });
}
