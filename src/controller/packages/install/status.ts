import {
  type App,
  annotations,
  type CommonStatus,
  type ConditionType,
  currentCondition,
  type Failure,
  type PackageInstall,
  type PackageInstallStatus,
  type ProgressStep,
  type Trouble,
} from '../../../api/index.ts';
import { timestamp } from '../../../base/index.ts';
import { conditionOf, listed, summarized } from '../../pipeline/index.ts';
import { standingVersion } from './decide.ts';

/** What holds whatever becomes of the present run. */
export function factsOf(install: PackageInstall, app: App | undefined): PackageInstallStatus {
  const version = standingVersion(install, app);
  const { health, revision, lastSucceededVersion = install.status?.lastSucceededVersion } = app?.status ?? {};
  const rollback = app?.spec.rollback && app.status?.rollback;
  const { ceiling, lastHandledRequest } = install.status ?? {};
  return {
    version,
    lastAttemptedVersion: version,
    lastSucceededVersion,
    health,
    revision,
    rollback,
    unpublished: app?.status?.unpublished,
    ceiling,
    lastHandledRequest,
  };
}

export function failed({ metadata }: PackageInstall, failure: Failure): CommonStatus {
  const type = metadata.deletionTimestamp ? 'DeleteFailed' : 'ReconcileFailed';
  const lastHandledRequest = metadata.annotations?.[annotations.reconcileRequest];
  return { ...conditionOf(type, metadata.generation, failure), lastHandledRequest };
}

export function waiting(install: PackageInstall, step: ProgressStep, troubles: readonly Trouble[]): CommonStatus {
  const { metadata, status } = install;
  const since = status?.progress?.step === step ? status.progress.since : timestamp();
  const [waitingFor, omitted] = listed(troubles);
  return {
    ...conditionOf(busyType(install), metadata.generation),
    progress: summarized({ step, since, waitingFor, omitted }),
  };
}

/** The App's word, where it is about the install's present state; else that the install is busy. */
export function followed(install: PackageInstall, app: App | undefined): CommonStatus {
  const { generation, deletionTimestamp, annotations: given } = install.metadata;
  const busy = conditionOf(busyType(install), generation);
  if (!app?.status || app.status.observedGeneration !== app.metadata.generation) return busy;
  if (Boolean(deletionTimestamp) !== Boolean(app.metadata.deletionTimestamp))
    return { ...busy, progress: app.status.progress };

  const { conditions, friendlyDescription, usefulErrorMessage, failure, progress, lastHandledRequest } = app.status;
  const word = {
    observedGeneration: generation,
    conditions,
    friendlyDescription,
    usefulErrorMessage,
    failure,
    progress,
  };
  if (deletionTimestamp) return currentCondition(app)?.startsWith('Delet') ? word : busy;
  if (app.spec.paused || app.spec.canceled || currentCondition(app) === 'Reconciling') return word;
  const isAnswered = lastHandledRequest === app.metadata.annotations?.[annotations.reconcileRequest];
  return isAnswered ? { ...word, lastHandledRequest: given?.[annotations.reconcileRequest] } : busy;
}

/**
 * For an install whose pause has reached its App. `stillHolds`: its last result is about this very spec, but for the
 * pause. The App's result will not do, since the App is not told of a new spec while it is paused.
 */
export function halted({ metadata, status }: PackageInstall, app: App, stillHolds: boolean): CommonStatus {
  const { observedGeneration, lastHandledRequest, conditions, usefulErrorMessage, failure } = status ?? {};
  const last = { conditions, usefulErrorMessage, failure };
  if (!app.status || app.status.observedGeneration !== app.metadata.generation) {
    return { ...last, observedGeneration, lastHandledRequest, friendlyDescription: status?.friendlyDescription };
  }
  const { friendlyDescription, failure: ofApp } = app.status;
  const isResult = stillHolds && conditions?.[0]?.type !== 'Reconciling';
  const result = ofApp?.code === 'canceled' ? conditionOf('ReconcileFailed', undefined, ofApp) : isResult && last;
  return { ...result, observedGeneration: metadata.generation, friendlyDescription };
}

function busyType({ metadata }: PackageInstall): ConditionType {
  return metadata.deletionTimestamp ? 'Deleting' : 'Reconciling';
}
