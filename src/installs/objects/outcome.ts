import {
  type CommonStatus,
  currentCondition,
  hasOpenRequest,
  isReleasePaused,
  type ProgressStep,
  type Release,
} from '../../api/index.ts';
import { StrakeError } from '../../base/index.ts';
import { generatedName } from '../packages/generated.ts';
import { type ControlledKind, type ControlledObjects, commandFor, describeTarget, type Target } from './target.ts';

export type Outcome = 'succeeded' | 'failed' | 'paused' | 'held' | 'awaits-approval';

type AnyReconciled = ControlledObjects[ControlledKind];

function isRelease(object: AnyReconciled): object is Release {
  return 'forProvider' in object.spec;
}

/** The condition, in an App's terms, if it speaks of the object's present spec. */
export function conditionOf(object: AnyReconciled): string | undefined {
  if (!isRelease(object)) return currentCondition(object);
  const { phase, observedGeneration, conditions } = object.status ?? {};
  if (phase) return observedGeneration === object.metadata.generation ? phase : undefined;
  // provider-helm leaves no phase.
  return conditions?.some(({ type, status }) => type === 'Ready' && status === 'True')
    ? 'ReconcileSucceeded'
    : undefined;
}

export function isPaused(object: AnyReconciled): boolean {
  if (isRelease(object)) return isReleasePaused(object);
  return Boolean(object.spec.paused || ('canceled' in object.spec && object.spec.canceled));
}

/** How the controller's work on the object as it now stands has ended; undefined while it goes on. */
export function outcomeOf(object: AnyReconciled): Outcome | undefined {
  const { metadata, spec, status } = object;
  if (!status || status.observedGeneration !== metadata.generation) return undefined;
  const condition = conditionOf(object);
  if (metadata.deletionTimestamp) return condition === 'DeleteFailed' ? 'failed' : undefined;
  if (isPaused(object)) return status.progress ? undefined : 'paused';
  if (hasOpenRequest(object)) return undefined;
  if (condition === 'ReconcileFailed') return 'failed';
  if (condition !== 'ReconcileSucceeded') return undefined;
  if ('rollback' in spec && spec.rollback) return 'held';
  return 'pendingUpgrade' in status && status.pendingUpgrade ? 'awaits-approval' : 'succeeded';
}

/** The failure in a status, as the error that it was in the controller. */
export function failureOf(target: Target<ControlledKind>, { spec, status = {} }: AnyReconciled): StrakeError {
  const { failure, usefulErrorMessage, friendlyDescription }: CommonStatus = status;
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

export const stepNames: Record<ProgressStep, string> = {
  dependencies: 'waiting for its dependencies',
  fetch: 'fetching',
  template: 'rendering',
  deploy: 'deploying',
  wait: 'waiting for health',
  dependants: 'waiting for its dependants to go',
  delete: 'deleting',
};

/** What keeps the controller from having an install as its spec says. */
export interface Obstacle {
  message: string;
  details: readonly string[];
  waysOn: readonly string[];
}

export function obstacleOf(target: Target<ControlledKind>, object: AnyReconciled): Obstacle | undefined {
  const subject = describeTarget(target);
  const { progress, observedGeneration } = object.status ?? {};
  switch (outcomeOf(object)) {
    case 'failed': {
      const { message, details, waysOn } = failureOf(target, object);
      // A status holds its ways on as text.
      return { message, details, waysOn: waysOn.filter((wayOn) => typeof wayOn === 'string') };
    }
    case 'paused':
      return { message: `${subject} is paused or canceled`, details: [], waysOn: [commandFor(target, 'kick')] };
    case undefined: {
      const isSeen = observedGeneration === object.metadata.generation;
      const state = progress
        ? `is ${stepNames[progress.step]}`
        : isSeen
          ? 'is being reconciled'
          : 'waits for the controller';
      const details = progress?.waitingFor?.map(({ resource, cause }) => `${resource}: ${cause}`) ?? [];
      return { message: `${subject} ${state}`, details, waysOn: [commandFor(target, 'status')] };
    }
    default:
      return undefined;
  }
}
