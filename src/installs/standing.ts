// How an install stands: what its last run came to, weighed against how its objects are. Pure.
import type { Explanation, HealthState } from '../deploy/index.ts';
import { type Key, type LiveObject, parseKey } from '../manifest/index.ts';
import { type InstallSummary, type Listing, lineOf, type RunVerdict, type Verdict } from './summary.ts';

/** How an install's objects are, taken together. `unknown`: some cannot be read, and the others are well. */
export interface LiveHealth {
  state: 'well' | 'waiting' | 'faulty' | 'unknown';
  cause?: string;
  /** The last run wrote all that it had to, however it ended. */
  isApplied?: boolean;
}

export interface ObjectHealth {
  key: Key;
  object?: LiveObject;
  health: HealthState;
  explanation?: Explanation;
}

export interface Circumstances {
  /** A run is under way, so an object that is missing may be yet to come. */
  isRunning: boolean;
  /** By the cluster's clock. */
  now: number;
}

/** As long as a deploy waits by default. What is not ready after that is stuck, although nothing has reported an error. */
const patienceMs = 5 * 60_000;

/** Whether something has gone wrong with an object, or it only takes its time. */
export function conditionOfObject(one: ObjectHealth, { isRunning, now }: Circumstances): LiveHealth['state'] {
  const { key, object, health, explanation } = one;
  if (health.state === 'ready' || health.state === 'idle') return 'well';
  // Many may read everything but Secrets, which have no health of their own.
  if (health.state === 'unknown') return parseKey(key).kind === 'Secret' ? 'well' : 'unknown';
  if (health.state === 'missing' && isRunning) return 'waiting';
  if (health.state !== 'waiting' || health.faulty || explanation?.faulty) return 'faulty';
  if (object?.metadata.annotations?.['kapp.k14s.io/disable-wait'] !== undefined) return 'well';
  // A Job may work for hours.
  const isWork = explanation && parseKey(explanation.culprit).kind === 'Job';
  return !isWork && now - Date.parse(explanation?.since ?? '') > patienceMs ? 'faulty' : 'waiting';
}

/** The cause is not masked, and not cut to a line. */
export function healthOfObjects(objects: readonly ObjectHealth[], circumstances: Circumstances): LiveHealth {
  const states = objects.map((one) => conditionOfObject(one, circumstances));
  for (const state of ['faulty', 'waiting', 'unknown'] as const) {
    const { key, health, explanation } = objects[states.indexOf(state)] ?? {};
    if (!key || !health || health.state === 'ready') continue;
    const { kind, name } = parseKey(key);
    return { state, cause: briefly(`${kind} ${name}`, explanation?.cause ?? health.cause) };
  }
  return { state: 'well' };
}

/** A row has room for what is wrong, and not for the name of the pod. */
export function briefly(resource: string, cause: string): string {
  return `${resource}: ${cause.replace(/^pod \S+: /, '')}`;
}

export function verdictOf({ state, cause, isVague }: RunVerdict, health: LiveHealth | undefined): Verdict {
  if (!health || state === 'deleting' || state === 'stuck') return { state, cause };
  const seen = lineOf(health.cause);
  if (health.state === 'unknown') return { state, cause: cause ?? seen };
  if (health.state === 'well') {
    if (state === 'failed' && isVague && health.isApplied)
      return { state: 'ready', cause: 'its last deploy did not finish, but all that it wrote has become ready since' };
    return { state: state === 'deployed' ? 'ready' : state, cause };
  }
  if (state === 'failed') return { state, cause: isVague ? seen : cause };
  if (health.state === 'faulty') return { state: 'unhealthy', cause: seen };
  if (state === 'unhealthy') return { state, cause };
  return { state: state === 'deployed' ? 'progressing' : state, cause: seen ?? cause };
}

/** The summary in the light of the live objects. Where those cannot all be read, what a controller reports stands. */
export function withHealth({ summary, lastRun }: Listing, health: LiveHealth | undefined): InstallSummary {
  if (!health || (lastRun && health.state === 'unknown')) return summary;
  // A record or a Helm release says that a run failed, and not why. A controller tries a failed run again by itself.
  const verdict = lastRun
    ? verdictOf(lastRun, { ...health, isApplied: false })
    : verdictOf({ ...summary, isVague: true }, health);
  return { ...summary, ...verdict };
}
