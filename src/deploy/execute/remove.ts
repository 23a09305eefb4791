import { backoffMs, sleep } from '../../base/index.ts';
import { terminationCause, type Verdict } from '../../health/index.ts';
import { hasStatus, type ResourceType } from '../../kube/index.ts';
import { identityOf, type Key, keyOf, type LiveObject, nameOf } from '../../manifest/index.ts';
import { keptOnRequest } from '../destruction/gate.ts';
import { findOccupant } from '../destruction/occupants.ts';
import { isContainer } from '../kinds.ts';
import { kappAppLabel } from '../ownership/kapp.ts';
import type { RemoveStep, StampStep } from '../plan/step.ts';
import { notOursBecause } from '../plan/unwanted.ts';
import { asksToBeKept, kappAnnotation } from '../prepare/annotations.ts';
import { appLabel, fieldManager, isStillOurs, marksFor, stampAnnotation, stampedBy } from '../stamp.ts';
import { readAgain, throughServedType } from './read.ts';
import { isStale, refusalTo } from './refusal.ts';
import { keepsChanging, mostConflicts, type StepContext, writePastWebhooks } from './step-context.ts';

export type Removal =
  { state: 'gone' } | { state: 'terminating'; live: LiveObject } | { state: 'left'; reason: string };

/** Deletes or releases one object, provided that it is still ours when the request lands. */
export async function remove(run: StepContext, step: RemoveStep, onHeldUp: () => void): Promise<Removal> {
  const { client } = run;
  const { type, live: observed } = step;
  const holdsOthers = step.action === 'delete' && !observed.metadata.deletionTimestamp && isContainer(type);
  const decided = holdsOthers ? await findOccupant(run, observed) : step.reason;

  return whileOurs<Removal>(run, step, onHeldUp, {
    async write(live, served, signal) {
      const reason = decided ?? (asksToBeKept(live) ? keptOnRequest : undefined);
      if (reason) {
        const labels = {
          [appLabel]: null,
          [kappAppLabel]: null,
          ...(kappAnnotation(live, 'delete-strategy') === 'orphan' && { 'kapp.k14s.io/orphaned': '' }),
        };
        await patchMarks(run, served, live, { labels, annotations: { [stampAnnotation]: null } }, signal);
        return { state: 'left', reason };
      }
      if (live.metadata.deletionTimestamp) return { state: 'terminating', live };
      const { uid, resourceVersion } = live.metadata;
      const state = await client.delete(served, live.metadata, {
        preconditions: { uid, resourceVersion },
        retryWebhooks: false,
        signal,
      });
      return state === 'gone' ? { state } : { state, live };
    },
    otherwise: (live) => (live ? { state: 'left', reason: decided ?? notOursBecause(live) } : { state: 'gone' }),
  });
}

/** Marks an object as the app's and changes nothing else. Undefined if it has gone, or gone to someone else. */
export function stamp(run: StepContext, step: StampStep, onHeldUp: () => void): Promise<LiveObject | undefined> {
  const { labels, annotations } = marksFor(run.record.head, step.entry.key);
  // Without its identity, kapp no longer takes the object for its own.
  const marks = { labels, annotations: { ...annotations, 'kapp.k14s.io/identity': null } };
  return whileOurs<LiveObject | undefined>(run, step, onHeldUp, {
    write: (live, served, signal) => patchMarks(run, served, live, marks, signal),
    otherwise: () => undefined,
  });
}

type Marks = Record<'labels' | 'annotations', Record<string, string | null>>;

function patchMarks(
  { client }: StepContext,
  type: ResourceType,
  live: LiveObject,
  marks: Marks,
  signal: AbortSignal,
): Promise<LiveObject> {
  const { uid, resourceVersion } = live.metadata;
  const body = { metadata: { uid, resourceVersion, ...marks } };
  return client.patch(type, live.metadata, { format: 'merge', body }, { fieldManager, retryWebhooks: false, signal });
}

interface GuardedWrite<Result> {
  /** Must send the UID and version of `live` as preconditions. */
  write(live: LiveObject, served: ResourceType, signal: AbortSignal): Promise<Result>;
  /** For an object that is gone, or no longer ours. */
  otherwise(live: LiveObject | undefined): Result;
}

async function whileOurs<Result>(
  run: StepContext,
  { type, entry: { key }, live: observed, action }: RemoveStep | StampStep,
  onHeldUp: () => void,
  { write, otherwise }: GuardedWrite<Result>,
): Promise<Result> {
  let live: LiveObject | undefined = observed;
  for (let attempt = 0; live && isStillOurs(observed, live, run.record.head); attempt++) {
    const current = live;
    try {
      const send = (signal: AbortSignal) =>
        throughServedType(run.client, type, (served) => write(current, served, signal), signal);
      return (await writePastWebhooks(run, key, send, onHeldUp)) ?? otherwise(undefined);
    } catch (error) {
      if (!isStale(error) && !hasStatus(error, 404))
        throw refusalTo(action === 'delete' ? action : 'update', identityOf(live), error);
      if (attempt >= mostConflicts) throw keepsChanging(live, key);
      if (attempt > 1) await sleep(backoffMs(attempt, 5, 500), run.signal);
      live = await readAgain(run.client, type, key, run.signal);
    }
  }
  return otherwise(live);
}

/** Waits until this very object no longer exists. Another of its name does not count. */
export function untilGone(run: StepContext, type: ResourceType, doomed: LiveObject, onBehalfOf?: Key): Promise<void> {
  const identity = identityOf(doomed);
  const judge = (live: LiveObject | undefined): Verdict => {
    if (live?.metadata.uid !== doomed.metadata.uid) return { state: 'ready' };
    const cause = live.metadata.deletionTimestamp ? terminationCause(live) : 'it is being deleted';
    return { state: 'waiting', cause: onBehalfOf ? `${nameOf(identity)} is still there: ${cause}` : cause };
  };
  const appId = onBehalfOf ? undefined : stampedBy(doomed)?.id;
  return run.waits.until({ key: keyOf(identity), type, appId, known: doomed, judge, onBehalfOf });
}
