// A PackageInstall's status, which mostly follows its App's.

import {
  type App,
  annotations,
  currentCondition,
  type PackageInstall,
  type PackageInstallStatus,
} from '../../../api/index.ts';
import type { Outcome } from '../../pipeline/index.ts';
import { standingVersion } from './decide.ts';

/** The fields that hold whatever becomes of the present run. */
export function factsOf(install: PackageInstall, app: App | undefined): PackageInstallStatus {
  const version = standingVersion(install, app);
  const { health, revision, unpublished, failed, failedUpgrade, change, syncedForDependants } = app?.status ?? {};
  return {
    ...{ health, revision, unpublished, failed, failedUpgrade, change, syncedForDependants },
    version,
    lastAttemptedVersion: version,
    lastSucceededVersion: app?.status?.lastSucceededVersion ?? install.status?.lastSucceededVersion,
    rollback: app?.spec.rollback && app.status?.rollback,
  };
}

/** The App's outcome, once that answers the install's present state. Until then the install waits. */
export function outcomeOf(install: PackageInstall, app: App): Outcome {
  const { metadata, status } = app;
  if (!status || status.observedGeneration !== metadata.generation) return { state: 'waiting' };
  const { progress, failure, usefulErrorMessage = 'its App has failed', lastHandledRequest } = status;
  const condition = currentCondition(app);
  const failed: Outcome = {
    state: 'failed',
    progress,
    failure: failure ?? { code: 'unavailable', message: usefulErrorMessage },
  };
  if (install.metadata.deletionTimestamp) return condition === 'DeleteFailed' ? failed : { state: 'waiting', progress };

  const isAnswered = lastHandledRequest === metadata.annotations?.[annotations.reconcileRequest];
  const isFinal = !metadata.deletionTimestamp && (isAnswered || app.spec.paused || app.spec.canceled);
  if (isFinal && condition === 'ReconcileFailed') return failed;
  return { state: isFinal && condition === 'ReconcileSucceeded' ? 'succeeded' : 'waiting', progress };
}

/** The Events that a change of these fields calls for. */
export function* eventsBetween(
  before: PackageInstallStatus,
  { version, pendingUpgrade, rollback }: PackageInstallStatus,
): Generator<[reason: string, message: string]> {
  if (rollback && rollback.revision !== before.rollback?.revision) {
    yield ['RolledBack', `revision ${rollback.revision} is held until spec.rollback is removed`];
  } else if (version && version !== before.version) {
    yield ['VersionChosen', before.version ? `${version} takes the place of ${before.version}` : version];
  }
  if (pendingUpgrade && pendingUpgrade.id !== before.pendingUpgrade?.id) {
    yield ['UpgradePending', `to approve, annotate with ${annotations.approved}=${pendingUpgrade.id}`];
  }
}
