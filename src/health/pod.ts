import { type JsonObject, numberAt, objectAt, objectsAt, stringAt } from '../base/index.ts';
import type { Resource } from '../manifest/index.ts';
import { because, conditionOf, untilObservedIfTold } from './status.ts';
import { failed, ready, type Verdict, waiting } from './verdict.ts';

/** Why a pod is not ready. */
export interface PodTrouble {
  cause: string;
  /** `progress`: nothing has gone wrong so far. `error`: something has, and may pass. `fatal`: it cannot. */
  severity: 'progress' | 'error' | 'fatal';
  since?: string;
  container?: TroubledContainer;
}

export interface TroubledContainer {
  name: string;
  restarts: number;
  /** Which run has a log that tells of the trouble, if any has. */
  log?: 'current' | 'previous';
}

const startingReasons = new Set(['ContainerCreating', 'PodInitializing']);

/** Only a change to the pod's spec ends these. A missing image or ConfigMap, in contrast, may yet appear. */
const hopelessReasons = new Set(['InvalidImageName']);

export const severityRank = { fatal: 0, error: 1, progress: 2 };

export function podHealth(pod: Resource): Verdict {
  const trouble = troubleOf(pod);
  if (trouble?.severity === 'fatal' || stringAt(pod, 'status', 'phase') === 'Failed') {
    return failed(trouble?.cause ?? 'it failed');
  }
  if (trouble) return waiting(trouble.cause);
  return untilObservedIfTold(pod) ?? ready;
}

/** Undefined for a pod that is ready or has succeeded. */
export function troubleOf(pod: Resource): PodTrouble | undefined {
  const phase = stringAt(pod, 'status', 'phase');
  if (phase === 'Succeeded' || (phase === 'Running' && conditionOf(pod, 'Ready', 'True'))) return undefined;
  if (phase === 'Failed' && stringAt(pod, 'status', 'reason')) {
    return { cause: because('it was stopped', objectAt(pod, 'status')), severity: 'error' };
  }
  const created = pod.metadata.creationTimestamp;
  if (!stringAt(pod, 'spec', 'nodeName')) {
    const refusal = conditionOf(pod, 'PodScheduled', 'False');
    if (!refusal) return { cause: 'it is not yet scheduled', severity: 'progress', since: created };
    return { cause: because('it cannot be scheduled', refusal), severity: 'error', since: created };
  }
  const readiness = conditionOf(pod, 'Ready');
  const since = readiness?.lastTransitionTime ?? created;
  const trouble = worstContainerOf(pod);
  if (trouble) return { ...trouble, since: trouble.since ?? since };
  if (phase === 'Failed') return { cause: 'it failed', severity: 'error', since };
  if (readiness) return { cause: because('it is not ready', readiness), severity: 'progress', since };
  return { cause: `node ${stringAt(pod, 'spec', 'nodeName')} has not yet started it`, severity: 'progress', since };
}

function worstContainerOf(pod: Resource): PodTrouble | undefined {
  const initialized = conditionOf(pod, 'Initialized', 'True');
  const troubles = [
    ...objectsAt(pod, 'status', 'initContainerStatuses').map((status) =>
      containerTrouble(status, 'init container', initialized ? 'is not ready' : 'is still running'),
    ),
    ...objectsAt(pod, 'status', 'containerStatuses').map((status) =>
      containerTrouble(status, 'container', 'is running but not ready'),
    ),
  ].filter((trouble) => trouble !== undefined);
  // The sort is stable, so among equals the container that runs first is named.
  return troubles.sort((a, b) => severityRank[a.severity] - severityRank[b.severity])[0];
}

function containerTrouble(status: JsonObject, role: string, whileRunning: string): PodTrouble | undefined {
  const exit = objectAt(status, 'state', 'terminated');
  if (status.ready === true || exit?.exitCode === 0) return undefined;
  const name = stringAt(status, 'name') ?? '';
  const subject = `${role} ${name}`;
  const restarts = numberAt(status, 'restartCount') ?? 0;
  const lastExit = objectAt(status, 'lastState', 'terminated');
  const log = lastExit ? 'previous' : undefined;
  if (exit) {
    const since = restarts === 0 ? stringAt(exit, 'finishedAt') : undefined;
    return {
      cause: `${subject} ${exited(exit)}`,
      severity: 'error',
      since,
      container: { name, restarts, log: 'current' },
    };
  }
  const running = objectAt(status, 'state', 'running');
  if (running && lastExit) {
    const cause = `${subject} ${whileRunning}; its last run ${exited(lastExit)}`;
    return { cause, severity: 'error', container: { name, restarts, log } };
  }
  if (running) {
    // A container that was ready once has been in trouble for less time than it has run.
    const since = role === 'container' ? undefined : stringAt(running, 'startedAt');
    const cause = `${subject} ${whileRunning}`;
    return { cause, severity: 'progress', since, container: { name, restarts, log: 'current' } };
  }
  return {
    ...waitingTrouble(subject, objectAt(status, 'state', 'waiting'), lastExit),
    container: { name, restarts, log },
  };
}

function waitingTrouble(subject: string, state: JsonObject | undefined, lastExit: JsonObject | undefined): PodTrouble {
  const reason = stringAt(state, 'reason');
  if (!reason || startingReasons.has(reason))
    return { cause: because(`${subject} is starting`, state), severity: 'progress' };
  if (reason === 'CrashLoopBackOff') {
    const cause = `${subject} keeps crashing (${reason})${lastExit ? `; its last run ${exited(lastExit)}` : ''}`;
    return { cause, severity: 'error' };
  }
  return {
    cause: because(`${subject} cannot start`, state),
    severity: hopelessReasons.has(reason) ? 'fatal' : 'error',
  };
}

function exited(exit: JsonObject): string {
  const reason = exit.reason === 'Error' ? undefined : exit.reason;
  return because(`exited with code ${numberAt(exit, 'exitCode')}`, { reason, message: exit.message });
}
