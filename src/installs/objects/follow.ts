import type { CommonStatus } from '../../api/index.ts';
import { formatDuration, StrakeError } from '../../base/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import { failureOf, type Outcome, outcomeOf } from './outcome.ts';
import {
  type ControlledKind,
  type ControlledObjects,
  commandFor,
  describeTarget,
  explainUnserved,
  type Target,
  targetTypes,
} from './target.ts';
import { watchObject } from './watch-object.ts';

export interface FollowOptions<Kind extends ControlledKind = ControlledKind> {
  signal: AbortSignal;
  timeoutMs?: number;
  /** Gets each state of the object, the first included. */
  onState?(object: ControlledObjects[Kind]): void;
  /** The server cannot be reached; the wait goes on. */
  onInterrupted?(cause: string): void;
}

/** Watches one object until `decide` gives a result. It gets undefined while there is no such object. */
export async function follow<Kind extends ControlledKind, Result>(
  client: KubeClient,
  target: Target<Kind>,
  decide: (object: ControlledObjects[Kind] | undefined) => Result | undefined,
  { signal, timeoutMs, onState, onInterrupted }: FollowOptions<Kind>,
): Promise<Result> {
  const ended = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  // The time runs from the first answer, or the first failure to get one. Before that, nothing is known to report.
  const startTimer = () => {
    if (timeoutMs) timer ??= setTimeout(() => ended.abort(), Math.min(timeoutMs, 2 ** 31 - 1));
  };
  const watching = {
    signal: AbortSignal.any([signal, ended.signal]),
    onInterrupted(cause: string) {
      startTimer();
      onInterrupted?.(cause);
    },
  };
  let last: ControlledObjects[Kind] | undefined;
  try {
    for await (const object of watchObject(client, targetTypes[target.kind], target, watching)) {
      startTimer();
      last = object as ControlledObjects[Kind] | undefined;
      if (last) onState?.(last);
      const result = decide(last);
      if (result !== undefined) return result;
    }
  } catch (error) {
    explainUnserved(error);
  } finally {
    clearTimeout(timer);
    ended.abort();
  }
  signal.throwIfAborted();
  throw timedOut(target, last, timeoutMs ?? 0);
}

function timedOut(
  target: Target<ControlledKind>,
  object: ControlledObjects[ControlledKind] | undefined,
  ms: number,
): StrakeError {
  const { progress, observedGeneration, friendlyDescription }: CommonStatus = object?.status ?? {};
  const unseen = object && !progress && observedGeneration !== object.metadata.generation;
  const state = unseen
    ? 'no controller has taken it up'
    : progress
      ? `it is at the step ${progress.step}`
      : friendlyDescription;
  return new StrakeError(
    `gave up after ${formatDuration(ms)} on ${describeTarget(target)}: ${state ?? (object ? 'it is being reconciled' : 'it does not exist')}`,
    {
      code: 'timeout',
      details: progress?.waitingFor?.flatMap(({ resource, cause, details = [] }) => [
        `${resource}: ${cause}`,
        ...details.map((line) => `  ${line}`),
      ]),
      waysOn: [
        unseen
          ? 'see whether the controller runs: kubectl get pods -n strake-system'
          : `the controller goes on; ${commandFor(target, 'status')} follows it`,
      ],
    },
  );
}

export type Settled<Kind extends ControlledKind = ControlledKind> =
  { outcome: Exclude<Outcome, 'failed'>; object: ControlledObjects[Kind] } | { outcome: 'deleted'; object?: undefined };

/** Waits until the controller is done with the object as it now stands, and throws its failure. */
export function awaitOutcome<Kind extends ControlledKind>(
  client: KubeClient,
  target: Target<Kind>,
  options: FollowOptions<Kind>,
): Promise<Settled<Kind>> {
  const decide = (object: ControlledObjects[Kind] | undefined): Settled<Kind> | undefined => {
    if (!object) return { outcome: 'deleted' };
    const outcome = outcomeOf(object);
    if (outcome === 'failed') throw failureOf(target, object);
    return outcome && { outcome, object };
  };
  return follow(client, target, decide, options);
}
