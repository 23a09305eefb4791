// Changing an install, with the checks that hold for every kind.
import type { PendingUpgrade } from '../api/index.ts';
import { numberAt, StrakeError } from '../base/index.ts';
import type { RunResult } from '../deploy/index.ts';
import type { Controlled, Install, RollbackRequest } from './install.ts';
import { inventoryOf } from './inventory.ts';
import { approveUpgrade, kick, pause, releaseHold } from './objects/controls.ts';
import type { Deletion, DeletionRequest } from './objects/remove.ts';
import { commandFor } from './objects/target.ts';
import { checkReviewed, reviewDigestOf } from './plan/reviewed.ts';

export function refuseKept({ title, keptBy }: Install): void {
  if (!keptBy) return;
  throw new StrakeError(`the ${title} is kept by the ${keptBy.title}, which would undo the change`, {
    code: 'unsupported',
    waysOn: [`make the change on the ${keptBy.title}`],
  });
}

/** Throws unless the controller runs the install, and its spec is its own. */
export function controlOf(install: Install): Controlled {
  refuseKept(install);
  if (install.controlled) return install.controlled;
  throw new StrakeError(`no controller runs the ${install.title}, so it changes only when it is deployed`, {
    code: 'unsupported',
  });
}

export function pauseInstall(install: Install): Promise<void> {
  return pause(install.caller.client, controlOf(install).target, install.caller.signal);
}

/** Starts a run now, and ends a pause. */
export function kickInstall(install: Install): Promise<void> {
  return kick(install.caller.client, controlOf(install).target, install.caller.signal);
}

/** Has the controller follow the spec again after a rollback. */
export function endHold(install: Install): Promise<void> {
  return releaseHold(install.caller.client, controlOf(install).target, install.caller.signal);
}

/** Covers all that the controller has found out about an upgrade, and the spec that it found that for. */
export function approvalDigestOf({ uid, controlled }: Install, { id, since: _, ...found }: PendingUpgrade): string {
  return reviewDigestOf({ install: [uid, controlled?.object.metadata.generation], version: id, objects: found });
}

/** `reviewed` is from `approvalDigestOf`. */
export async function approveInstall(install: Install, reviewed: string | undefined): Promise<void> {
  const { target, object } = controlOf(install);
  const { pendingUpgrade } = await install.describe();
  if (!pendingUpgrade) {
    throw new StrakeError(`no upgrade of ${install.title} waits for approval any more`, { code: 'stale' });
  }
  checkReviewed(approvalDigestOf(install, pendingUpgrade), reviewed);
  if (pendingUpgrade.dataLoss) {
    throw new StrakeError('this upgrade would delete data, and an approval is no consent to that', {
      code: 'needs-consent',
      details: pendingUpgrade.dataLoss,
      waysOn: ['give both in the upgrade form'],
    });
  }
  if (numberAt(object, 'status', 'observedGeneration') !== object.metadata.generation) {
    throw new StrakeError('the controller has yet to compare this upgrade with the spec as it is now', {
      code: 'stale',
      waysOn: ['review it again in a moment'],
    });
  }
  await approveUpgrade(install.caller.client, target, pendingUpgrade.id, install.caller.signal);
}

export function rollBackInstall(install: Install, request: RollbackRequest): Promise<RunResult> {
  refuseKept(install);
  return install.rollBack(request);
}

/** Throws where the object would go at once, for lack of the controller's finalizer, and leave its objects running. */
export async function checkDeletable(
  install: Install,
  { orphan, ownRights }: { orphan?: boolean; ownRights?: boolean },
): Promise<void> {
  const { controlled, title } = install;
  if (!controlled || controlled.keepsResources || controlled.object.metadata.finalizers?.length) return;
  if (orphan || ownRights || !(await inventoryOf(install))) return;
  const { kind, namespace, name } = install.summary;
  throw new StrakeError(`the controller has not taken on the ${title}, so its objects would go on running`, {
    code: 'conflict',
    details: controlled.obstacle && [controlled.obstacle.message],
    waysOn: [
      `have it reconciled first: ${commandFor(controlled.target, 'kick')}`,
      `or leave its objects standing: strake delete --orphan -a ${name} -n ${namespace} --kind ${kind}`,
    ],
  });
}

export async function deleteInstall(install: Install, request: DeletionRequest): Promise<Deletion> {
  refuseKept(install);
  await checkDeletable(install, { orphan: request.policy?.orphan, ownRights: request.ownRights });
  return install.delete(request);
}
