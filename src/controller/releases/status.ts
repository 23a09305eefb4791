// Between the pipeline's status and Crossplane's two conditions.

import type { CrossplaneCondition, Release, ReleaseFacts, ReleaseStatus, Trouble } from '../../api/index.ts';
import { failureText, isReleasePaused } from '../../api/index.ts';
import { clipped, pick, timestamp } from '../../base/index.ts';
import type { ReleaseState } from '../../helm/index.ts';
import type { InstallationStatus } from '../installation/index.ts';

/** A Release's status as the pipeline keeps it. */
export type Status = InstallationStatus & ReleaseFacts;

type Verdict = { holds: boolean; reason: string; message?: string };

/** The fields that a Release's status has. The pipeline's others hold counts and times, which would make every retry a write. */
const stored = [
  'observedGeneration',
  'progress',
  'failure',
  'lastHandledRequest',
  'health',
  'revision',
  'unpublished',
  'atProvider',
  'failed',
  'patchesSha',
  'lastHandledReconcileAt',
  'release',
  'deployedGeneration',
  'failedUpgrade',
  'change',
  'syncedForDependants',
] as const;

/** The conditions that provider-helm left are dropped, since it never checked the health of a workload. */
export function readStatus({ status = {} }: Release): Status {
  const { phase } = status;
  if (!phase) return { atProvider: status.atProvider };
  return { ...pick(status, stored), conditions: [{ type: phase, status: 'True' }] };
}

/** `before` are the stored conditions. Each keeps its `lastTransitionTime` until its status changes. */
export function writeStatus(
  status: Status,
  release: Release,
  before: readonly CrossplaneCondition[] = [],
): ReleaseStatus {
  const { observedGeneration, deployedGeneration } = status;
  const own = Object.entries({ Ready: readiness(status, release), Synced: syncing(status, release) }).map(
    ([type, { holds, reason, message }]) => {
      const truth = holds ? 'True' : 'False';
      const earlier = before.find((one) => one.type === type && one.status === truth);
      const lastTransitionTime = earlier?.lastTransitionTime ?? timestamp();
      return {
        type,
        status: truth,
        reason,
        message: message && clipped(message, 4000),
        lastTransitionTime,
        observedGeneration,
      };
    },
  );
  return {
    ...pick(status, stored),
    phase: phaseOf(status),
    synced: deployedGeneration !== undefined && deployedGeneration === observedGeneration,
    conditions: [...own, ...before.filter(({ type }) => !own.some((one) => one.type === type))],
  };
}

function phaseOf({ conditions }: Status): ReleaseStatus['phase'] {
  return conditions?.[0]?.type as ReleaseStatus['phase'];
}

const inWords = (troubles: readonly Trouble[] = []) => troubles.map(({ resource, cause }) => `${resource}: ${cause}`);

/** A sync that fails before it has changed anything, as when a repository is down, leaves a usable release ready. */
function readiness(status: Status, { metadata }: Release): Verdict {
  const { observedGeneration, deployedGeneration, health, unpublished, progress, failure, revision } = status;
  const waits = inWords(progress?.waitingFor);
  if (metadata.deletionTimestamp) return { holds: false, reason: 'Deleting', message: waits.join('; ') || undefined };
  const isDeployed = deployedGeneration !== undefined && deployedGeneration === observedGeneration;
  if (isDeployed && health?.state === 'Healthy' && !unpublished) return { holds: true, reason: 'Available' };
  const failed = failure && !isDeployed ? [[failure.message, ...(failure.details ?? []).slice(0, 3)].join(': ')] : [];
  const causes = new Set([
    ...failed,
    ...inWords(unpublished),
    ...(waits.length > 0 ? waits : inWords(health?.problems)),
  ]);
  const reason = revision === undefined && !isDeployed && !failure ? 'Creating' : 'Unavailable';
  return {
    holds: false,
    reason,
    message: [...causes].join('; ') || progress?.summary || 'the spec is not deployed yet',
  };
}

function syncing({ failure }: Status, release: Release): Verdict {
  if (isReleasePaused(release))
    return { holds: false, reason: 'ReconcilePaused', message: 'nothing is done while it is paused' };
  return failure
    ? { holds: false, reason: 'ReconcileError', message: failureText(failure) }
    : { holds: true, reason: 'ReconcileSuccess' };
}

export function atProviderOf(
  state: Pick<ReleaseState, 'revision' | 'status' | 'description' | 'chart'>,
): Status['atProvider'] {
  const { revision, status, description, chart } = state;
  return {
    state: status,
    revision,
    releaseDescription: clipped(description, 300),
    version: chart.version,
    digest: chart.digest,
  };
}
