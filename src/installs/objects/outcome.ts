import { currentCondition, hasOpenRequest } from '../../api/index.ts';
import { StrakeError } from '../../base/index.ts';
import { generatedName } from '../packages/generated.ts';
import { commandFor, describeTarget, type Reconciled, type Target, type TargetKind } from './target.ts';

export type Outcome = 'succeeded' | 'failed' | 'paused' | 'held' | 'awaits-approval';

type AnyReconciled = Reconciled[TargetKind];

/** How the controller's work on the object as it now stands has ended; undefined while it goes on. */
export function outcomeOf(object: AnyReconciled): Outcome | undefined {
  const { metadata, spec, status } = object;
  if (!status || status.observedGeneration !== metadata.generation) return undefined;
  const condition = currentCondition(object);
  if (metadata.deletionTimestamp) return condition === 'DeleteFailed' ? 'failed' : undefined;
  if (spec.paused || ('canceled' in spec && spec.canceled)) return status.progress ? undefined : 'paused';
  if (hasOpenRequest(object)) return undefined;
  if (condition === 'ReconcileFailed') return 'failed';
  if (condition !== 'ReconcileSucceeded') return undefined;
  if ('rollback' in spec && spec.rollback) return 'held';
  return 'pendingUpgrade' in status && status.pendingUpgrade ? 'awaits-approval' : 'succeeded';
}

/** The failure in a status, as the error that it was in the controller. */
export function failureOf(target: Target, { spec, status = {} }: AnyReconciled): StrakeError {
  const { failure, usefulErrorMessage, friendlyDescription } = status;
  const message = failure?.message ?? usefulErrorMessage ?? friendlyDescription ?? 'it failed';
  const { code = 'unavailable', details, waysOn = [] } = failure ?? {};
  const mayGrant =
    code === 'forbidden' && 'packageRef' in spec && spec.serviceAccountName === generatedName(target, 'sa');
  const grant = `${commandFor(target, 'update')} grants them, if Strake made the service account`;
  return new StrakeError(`${describeTarget(target)}: ${message}`, {
    code,
    details,
    waysOn: mayGrant && !waysOn.some((way) => way.includes('installed update')) ? [grant, ...waysOn] : waysOn,
  });
}
