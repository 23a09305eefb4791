// The usual conventions for conditions, read with no knowledge of the kind.
import type { Resource } from '../../manifest/index.ts';
import { because, type Condition, describeCondition, untilCurrent } from '../status.ts';
import { failed, faulty, ready, type Verdict, waiting, worstOf } from '../verdict.ts';
import { meaningOfType, tellsOfDisuse, tellsOfSuccess, tellsOfTrouble } from './words.ts';

/** Types that sum an object up, the most telling first. */
export const summaryTypes = ['Ready', 'Available', 'Healthy'];

/** Types that count beside a true summary, since that can be about what ran before the latest change. */
const besideSummary = /^(Synced|Reconciled|Reconciling|Progressing|Healthy|Degraded|Failed|Failure|Error)$/;

/** Undefined where no condition says anything about health. */
export function conditionsHealth(object: Resource, all: readonly Condition[]): Verdict | undefined {
  // Some operators append to the list, so the last of a type is the present one.
  const byType = new Map(all.map((condition) => [condition.type, condition]));
  const stalled = byType.get('Stalled');
  if (stalled?.status === 'True') return untilCurrent(object, stalled) ?? failed(because('it has stalled', stalled));

  // What has run to its end no longer runs.
  if (['Succeeded', 'Complete', 'Completed'].some((type) => byType.get(type)?.status === 'True'))
    byType.delete('Running');
  const conditions = [...byType.values()];
  const summary = summaryTypes.map((type) => byType.get(type)).find(Boolean);
  const newest = conditions.toSorted((a, b) => (b.observedGeneration ?? 0) - (a.observedGeneration ?? 0))[0];
  const outdated = untilCurrent(object, summary?.observedGeneration ? summary : newest);
  if (outdated) return outdated;

  // Knative's convention marks a condition that has no bearing on readiness with a severity.
  const counts = ({ type, severity }: Condition) =>
    summary?.status === 'True' ? besideSummary.test(type) : severity !== 'Info' && severity !== 'Warning';
  const others = conditions.filter((condition) => condition !== summary && counts(condition));
  const verdicts = [...(summary ? [summary] : []), ...others].flatMap(
    (each) => verdictOf(each, each === summary) ?? [],
  );
  if (verdicts.length > 0) return worstOf(verdicts);
  // Of the types whose meaning is not known, one that names a quality, such as `Discoverable`, is meant to be true.
  const qualities = others.filter(({ type }) => /(ed|ble|Active)$/.test(type) && !meaningOfType(type));
  if (qualities.some(({ status }) => status === 'True')) return ready;
  const unmet = qualities.find(({ reason }) => reason);
  return unmet && waiting(describeCondition(unmet));
}

/** The conditions that still count once a phase has told of success. */
export function besideSuccess(conditions: readonly Condition[]): Condition[] {
  const successes = conditions.filter(({ type, status }) => status === 'True' && meaningOfType(type) === 'success');
  const lastSuccess = successes.reduce((last, { lastTransitionTime: at = '' }) => (at > last ? at : last), '');
  return conditions.filter(({ type, status, reason, lastTransitionTime: since }) => {
    if (summaryTypes.includes(type)) return true;
    // A step that a finished object never had to take stays unknown.
    if (status === 'Unknown') return false;
    const meaning = meaningOfType(type);
    // Some operators keep a log, in which a step stays true after a later one.
    if (meaning === 'work' && since && !besideSummary.test(type)) return since >= lastSuccess;
    return meaning !== undefined || status === 'True' || tellsOfTrouble(reason);
  });
}

function verdictOf(condition: Condition, isSummary: boolean): Verdict | undefined {
  const { type, status, reason } = condition;
  const cause = describeCondition(condition);
  const holds = status === 'True';
  switch (meaningOfType(type)) {
    case 'success':
      // `Complete` with the reason `JobFailed` is an end, but no success.
      if (holds) return !isSummary && tellsOfTrouble(reason) ? faulty(cause) : ready;
      // `Running` turns false with the reason `Completed`.
      if (!isSummary && (tellsOfDisuse(reason) || tellsOfSuccess(reason))) return undefined;
      return tellsOfTrouble(reason) ? faulty(cause) : waiting(cause);
    case 'trouble':
      return holds ? faulty(cause) : undefined;
    case 'work':
      // As on a Deployment, `Progressing` can stay true after the work is done, and turn false when it is stuck.
      if (holds) return /^(Progressing|Reconciling)$/.test(type) && tellsOfSuccess(reason) ? undefined : waiting(cause);
      return type === 'Progressing' && tellsOfTrouble(reason) ? faulty(cause) : undefined;
    case 'rest':
      return holds ? waiting(cause) : undefined;
    default:
      return !holds && tellsOfTrouble(reason) ? faulty(cause) : undefined;
  }
}
