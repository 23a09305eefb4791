import { canonicalJson, numberAt, objectAt, objectsAt, stringAt } from '../base/index.ts';
import { identityOf, isCustomResource, type LiveObject } from '../manifest/index.ts';
import { isKind } from './family.ts';
import { conditionOf } from './status.ts';
import { faulty, type Verdict } from './verdict.ts';

/** For a controller to notice that the run has changed something that the object depends on. */
const noticeMs = 10_000;
/** For the next attempt of an App or its like, which is retried with back-off. */
const retryMs = 60_000;

/**
 * A status keeps telling of a failure until its controller has looked again. The run that follows may be the very one
 * that mends it, through the object or through anything else, so the controller is given time to look.
 */
export class EarlierFailure {
  readonly #before: LiveObject;
  readonly #since: number;
  #isReportedAnew = false;

  /** `before` is the object as it was before the run wrote anything. */
  constructor(before: LiveObject, now = Date.now()) {
    this.#before = before;
    this.#since = now;
  }

  /** The verdict, unless it is a failure that the object had before the run, and that may yet clear. */
  discount(live: LiveObject, verdict: Verdict, now = Date.now()): Verdict {
    this.#isReportedAnew ||=
      live.metadata.uid !== this.#before.metadata.uid || reportOf(live) !== reportOf(this.#before);
    if (verdict.state !== 'failed' || this.#isReportedAnew || now - this.#since >= this.#patienceMs(live))
      return verdict;
    return faulty(`before this run, ${verdict.cause}`);
  }

  #patienceMs(live: LiveObject): number {
    if (isKind(live, 'Deployment.apps')) return (numberAt(live, 'spec', 'progressDeadlineSeconds') ?? 600) * 1000;
    const isRunningPod = isKind(live, 'Pod') && stringAt(live, 'status', 'phase') !== 'Failed';
    if (!isCustomResource(identityOf(live)) && !isRunningPod) return 0;
    // The status is of the spec before, and has no generation to show it.
    if (live.metadata.generation !== this.#before.metadata.generation) return Number.POSITIVE_INFINITY;
    return conditionOf(live, 'ReconcileFailed', 'True') ? retryMs : noticeMs;
  }
}

/** What changes when the controller looks again. Counters and messages move while an old failure stands. */
function reportOf(object: LiveObject): string {
  const status = objectAt(object, 'status') ?? {};
  const conditions = objectsAt(status, 'conditions');
  if (isKind(object, 'Deployment.apps')) return canonicalJson(conditions.find(({ type }) => type === 'Progressing'));
  if (conditions.length === 0) return canonicalJson(status);
  const { observedGeneration, phase, consecutiveReconcileFailures } = status;
  const truths = conditions.map(({ message: _, ...truth }) => truth);
  return canonicalJson([observedGeneration, phase, consecutiveReconcileFailures, truths]);
}
