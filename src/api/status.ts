import type { ErrorCode } from '../base/index.ts';
import type { Metadata } from '../manifest/index.ts';
import type { OrderingStatus } from './dependencies.ts';
import { annotations } from './names.ts';

/** A status holds exactly one condition, which is always true. */
export type ConditionType = 'Reconciling' | 'ReconcileSucceeded' | 'ReconcileFailed' | 'Deleting' | 'DeleteFailed';

export type Condition = { type: string; status: string; reason?: string; message?: string };

/** How long the lists of a status may get; their writers cut them, and say how much they left out. */
export const statusLimits = { listed: 10, reviewed: 100 } as const;

/** One object that is waited for, or is not healthy. */
export type Trouble = {
  /** As messages name it: `Deployment shop/web`. */
  resource: string;
  cause: string;
  since?: string;
  details?: string[];
  /** It differs from what was deployed, and is not being repaired. It may work all the same. */
  drift?: boolean;
};

export type ProgressStep = 'dependencies' | 'fetch' | 'template' | 'deploy' | 'wait' | 'dependants' | 'delete';

/** Present while a run or a deletion is under way. */
export type RunProgress = {
  step: ProgressStep;
  /** The rest in a line, for a column of `kubectl get`. */
  summary?: string;
  since: string;
  done?: number;
  total?: number;
  waitingFor?: Trouble[];
  /** How many more waits there are than are listed. */
  omitted?: number;
};

/** Kept up to date after the deploy, whatever the condition says. */
export type Health = {
  state: 'Healthy' | 'Progressing' | 'Unhealthy' | 'Unknown';
  since?: string;
  ready?: number;
  total?: number;
  problems?: Trouble[];
  omitted?: number;
};

/** The error behind `usefulErrorMessage`, in its parts. */
export type Failure = { code: ErrorCode; message: string; details?: string[]; waysOn?: string[] };

/** What the statuses of an App, a PackageInstall and a PackageRepository share. */
export type CommonStatus = {
  observedGeneration?: number;
  conditions?: Condition[];
  friendlyDescription?: string;
  usefulErrorMessage?: string;

  // Strake's additions.
  progress?: RunProgress;
  failure?: Failure;
  /** The value of the reconcile request that the condition answers. */
  lastHandledRequest?: string;
};

/** What the statuses of an App, a PackageInstall and a Release add about what is deployed. */
export type DeployedStatus = OrderingStatus & {
  health?: Health;
  /** The revision of the app's history that was last deployed. */
  revision?: number;
  /** The version of the package that last deployed successfully. */
  lastSucceededVersion?: string;
  /** Present while `spec.rollback` holds the app at an earlier revision. */
  rollback?: { revision: number; version?: string };
  /** What keeps the connection details from being published as they are now. */
  unpublished?: Trouble[];
  /** How often the upgrade in `failedUpgrade` has failed. */
  failed?: number;
  /** The upgrade that failed under `spec.rollbackLimit`. `id` changes with anything that it was made from. */
  failedUpgrade?: {
    id: string;
    failure: Failure;
    rollbackTo?: number;
    rollingBack?: boolean;
    rollbackFailure?: Failure;
  };
};

export type StepStatus = { stderr?: string; exitCode?: number; error?: string; updatedAt?: string };

export type FetchStatus = StepStatus & { stdout?: string; startedAt?: string };

export type DeployStatus = FetchStatus & {
  finished?: boolean;
  kapp?: {
    associatedResources?: { label?: string; namespaces?: string[]; groupKinds?: { group: string; kind: string }[] };
  };
};

/** The status of whatever is fetched, rendered and deployed. */
export type PipelineStatus = CommonStatus & {
  fetch?: FetchStatus;
  template?: StepStatus;
  deploy?: DeployStatus;
  consecutiveReconcileSuccesses?: number;
  consecutiveReconcileFailures?: number;
};

/** The condition, if it speaks of the object's present spec. */
export function currentCondition(object: {
  metadata: { generation?: number };
  status?: CommonStatus;
}): string | undefined {
  const { metadata, status } = object;
  if (status?.observedGeneration !== metadata.generation) return undefined;
  return status?.conditions?.find((condition) => condition.status === 'True')?.type;
}

/** A request for a run changes no generation, so until it is answered the condition is still that of the run before. */
export function hasOpenRequest(object: { metadata: Pick<Metadata, 'annotations'>; status?: CommonStatus }): boolean {
  const request = object.metadata.annotations?.[annotations.reconcileRequest];
  return request !== undefined && request !== object.status?.lastHandledRequest;
}
