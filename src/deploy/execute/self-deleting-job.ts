// A Job with `ttlSecondsAfterFinished` can be gone moments after it ends, and its outcome with it.
import { numberAt, sleep, stringAt, valueAt } from '../../base/index.ts';
import type { Verdict } from '../../health/index.ts';
import { ApiError, builtin, unlessForbidden } from '../../kube/index.ts';
import type { LiveObject } from '../../manifest/index.ts';
import { baselineOf } from '../fields/drift.ts';
import { isJob } from '../kinds.ts';
import type { Want } from '../prepare/want.ts';
import { readHeldRules } from '../rights/held-rules.ts';
import { fieldManager } from '../stamp.ts';
import type { StepContext } from './step-context.ts';

/** Long enough for a poll to see the outcome, even one that has to be tried again. */
const safeTtlSeconds = 30;
/** The Job controller sends its events from a queue, so they can come after the Job has gone. */
const eventDelaysMs = [0, 500, 2000];
const failureReasons = new Set([
  'BackoffLimitExceeded',
  'DeadlineExceeded',
  'PodFailurePolicy',
  'FailedIndexes',
  'MaxFailedIndexesExceeded',
]);

export function cleansUpAfterItself({ type, resource }: Want): boolean {
  return isJob(type) && valueAt(resource, 'spec', 'ttlSecondsAfterFinished') !== undefined;
}

/**
 * A watch sees each state of the Job, and a poll does not. So for an identity that may not watch, the Job is given
 * a longer time to live while `wait` runs. Unlike a finalizer, that leaves nothing stuck if the run is killed.
 */
export async function keepingOutcome<Result>(
  run: StepContext,
  want: Want,
  known: LiveObject,
  wait: () => Promise<Result>,
): Promise<Result> {
  const ttl = numberAt(want.resource, 'spec', 'ttlSecondsAfterFinished') ?? safeTtlSeconds;
  if (ttl >= safeTtlSeconds) return wait();
  const allows = await readHeldRules(run.client, want.identity.namespace, run.signal);
  if (allows('list', want.type) && allows('watch', want.type)) return wait();
  await setTtl(run, want, known, safeTtlSeconds);
  try {
    return await wait();
  } finally {
    if (!run.signal.aborted) await setTtl(run, want, known, ttl);
  }
}

async function setTtl(
  run: StepContext,
  { key, type, identity }: Want,
  known: LiveObject,
  seconds: number,
): Promise<void> {
  const body = { metadata: { uid: known.metadata.uid }, spec: { ttlSecondsAfterFinished: seconds } };
  try {
    const live = await run.write((signal) =>
      run.client.patch(type, identity, { format: 'merge', body }, { fieldManager, retryWebhooks: false, signal }),
    );
    // Our own change is no drift.
    const entry = run.record.entries.get(key);
    if (entry?.fingerprint) run.record.entries.set(key, { ...entry, ...baselineOf(live) });
  } catch (error) {
    // It is gone already, or a policy forbids the change. The wait finds out what it can.
    if (!(error instanceof ApiError)) throw error;
  }
}

/** How a Job ended that is gone, by its events. An end that nobody saw is not taken for a success. */
export async function outcomeByEvents({ client, signal }: StepContext, job: LiveObject): Promise<Verdict> {
  const { namespace, uid } = job.metadata;
  for (const delayMs of eventDelaysMs) {
    await sleep(delayMs, signal);
    const events = await client
      .list(builtin.event, { namespace, fieldSelector: `involvedObject.uid=${uid}`, signal })
      .catch(unlessForbidden);
    if (!events) break;
    const failure = events.find((event) => failureReasons.has(stringAt(event, 'reason') ?? ''));
    if (failure) return { state: 'failed', cause: `the job failed (${failure.reason}): ${failure.message}` };
    if (events.some(({ reason }) => reason === 'Completed')) return { state: 'ready' };
  }
  return { state: 'failed', cause: 'it was deleted before it was seen to complete' };
}
