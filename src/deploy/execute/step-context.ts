import { backoffMs, formatDuration, StrakeError } from '../../base/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import { type Key, type LiveObject, nameOf, parseKey } from '../../manifest/index.ts';
import type { Config } from '../config/config.ts';
import type { Emit } from '../events.ts';
import type { DeletePolicy, DeployInput, DeployPolicy, RunCallbacks } from '../options.ts';
import type { EffectiveOwnership } from '../ownership/policy.ts';
import type { Types } from '../prepare/types.ts';
import type { Want } from '../prepare/want.ts';
import type { AppRecord } from '../record/record.ts';
import type { Composer } from './composer.ts';
import { deadWebhookOf } from './refusal.ts';
import type { Waits } from './waits.ts';

/** The options that steps consult, which a deploy and a deletion both have. */
export interface StepOptions extends RunCallbacks, Pick<DeployInput, 'phases' | 'predecessor' | 'labels'> {
  policy: DeployPolicy & DeletePolicy;
}

/** What the steps of one run share. */
export interface StepContext {
  client: KubeClient;
  record: AppRecord;
  options: StepOptions;
  waits: Waits;
  emit: Emit;
  /** Aborts when the run is canceled or has failed. */
  signal: AbortSignal;
  /** Makes requests that write, under the lease and within the bound on concurrency. */
  write<Result>(send: (signal: AbortSignal) => Promise<Result>): Promise<Result>;
  saveRecord(): Promise<void>;
  /** The UIDs of what this run deletes. */
  doomed: Set<string>;
}

/** What the steps that write a wanted object need besides. */
export interface ApplyContext extends StepContext {
  composer: Composer;
  config: Config;
  types: Types;
  policy: EffectiveOwnership;
  /** Whether the reply must hold the whole object, for its health to be judged. */
  needsBody(want: Want): boolean;
  /** Prunes ahead of its turn what a refusal shows to be in the way. False if that is nothing. */
  makeWay?(want: Want, refusal: string): Promise<boolean>;
}

/** An object that changes between every read and write is given up on after so many tries. */
export const mostConflicts = 12;

/**
 * Writes, and waits out a webhook that does not answer. `onHeldUp` starts the steps that follow this one only by a default
 * order, since one of them may be what brings the webhook back.
 */
export async function writePastWebhooks<Result>(
  run: StepContext,
  key: Key,
  send: (signal: AbortSignal) => Promise<Result>,
  onHeldUp: () => void,
): Promise<Result> {
  const began = Date.now();
  const { writeTimeoutMs = Number.POSITIVE_INFINITY } = run.options.policy;
  for (let attempt = 0; ; attempt++) {
    try {
      return await run.write(send);
    } catch (error) {
      const cause = deadWebhookOf(error);
      if (!cause) throw error;
      if (Date.now() - began >= writeTimeoutMs) {
        throw new StrakeError(
          `${nameOf(parseKey(key))} could not be written in ${formatDuration(writeTimeoutMs)}: ${cause}`,
          { code: 'timeout' },
        );
      }
      onHeldUp();
      await run.waits.pause(key, cause, backoffMs(attempt, 250, 3000));
    }
  }
}

export function keepsChanging(live: LiveObject, key: Key): StrakeError {
  const managers = new Set(live.metadata.managedFields?.map(({ manager }) => manager));
  return new StrakeError(`${nameOf(parseKey(key))} changes faster than it can be written`, {
    code: 'conflict',
    details: [`it is written by ${[...managers].join(', ')}`],
    waysOn: [{ kind: 'retry', goal: 'let the other writer finish' }],
  });
}
