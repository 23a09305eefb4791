// The kinds that Strake's controller serves. Each is ready only once the controller has seen its present spec.
import { numberAt, objectsAt, stringAt, valueAt } from '../../base/index.ts';
import type { Resource } from '../../manifest/index.ts';
import { conditionOf, describeCondition, oneLine, untilCurrent, untilObserved } from '../status.ts';
import { failed, faulty, ready, type Verdict, waiting } from '../verdict.ts';

/** An App, a PackageInstall, a PackageRepository or a HelmRepository. */
export function pipelineHealth(object: Resource): Verdict {
  const pending = untilObserved(object);
  if (!pending && !conditionOf(object, 'Reconciling', 'True')) {
    const failure = conditionOf(object, 'ReconcileFailed', 'True');
    // The condition's own message only points to this field.
    const message = stringAt(object, 'status', 'usefulErrorMessage') || failure?.message;
    if (failure) return failed(message ? `reconciling failed: ${oneLine(message)}` : 'reconciling failed');
    if (conditionOf(object, 'ReconcileSucceeded', 'True')) return deployedHealth(object);
  }
  const halt = ['paused', 'canceled'].find((field) => valueAt(object, 'spec', field) === true);
  return halt ? waiting(`it is ${halt}, and so is not reconciled`) : (pending ?? waiting('it is being reconciled'));
}

/** The condition tells of the last run, and `status.health` of how its objects have fared since. */
function deployedHealth(object: Resource): Verdict {
  const state = stringAt(object, 'status', 'health', 'state');
  if (state !== 'Unhealthy' && state !== 'Progressing') return ready;
  const [problem] = objectsAt(object, 'status', 'health', 'problems');
  const detail = problem ? `: ${oneLine(`${stringAt(problem, 'resource')}: ${stringAt(problem, 'cause')}`)}` : '';
  return (state === 'Unhealthy' ? faulty : waiting)(`its health is ${state}${detail}`);
}

export function releaseHealth(release: Resource): Verdict {
  const [readiness, synced] = [conditionOf(release, 'Ready'), conditionOf(release, 'Synced')];
  // Where provider-helm serves the kind, the status has no phase, and no generation outside its conditions.
  const isProviderHelms =
    readiness && !valueAt(release, 'status', 'phase') && !valueAt(release, 'status', 'observedGeneration');
  const pending = isProviderHelms ? untilCurrent(release, synced) : untilObserved(release);
  if (pending) return pending;
  if (isGivenUp(release)) return failed(oneLine(stringAt(release, 'status', 'failure', 'message') ?? ''));
  if (synced?.status === 'False' && synced.reason !== 'ReconcilePaused') return faulty(describeCondition(synced));
  if (!readiness) return waiting('it is being reconciled');
  return (
    untilCurrent(release, readiness) ?? (readiness.status === 'True' ? ready : waiting(describeCondition(readiness)))
  );
}

/** The count of rollbacks outlasts a new spec until that has been rendered, so the failure must be the counted one. */
function isGivenUp(release: Resource): boolean {
  const limit = numberAt(release, 'spec', 'rollbackLimit') ?? 0;
  const counted = stringAt(release, 'status', 'failedUpgrade', 'failure', 'message');
  return (
    limit > 0 &&
    (numberAt(release, 'status', 'failed') ?? 0) >= limit &&
    stringAt(release, 'status', 'phase') === 'ReconcileFailed' &&
    counted !== undefined &&
    (stringAt(release, 'status', 'failure', 'message') ?? '').includes(counted)
  );
}
