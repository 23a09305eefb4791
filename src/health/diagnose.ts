import { numberAt, stringAt, timestamp } from '../base/index.ts';
import { identityOf, type Key, keyOf, type LiveObject } from '../manifest/index.ts';
import { assess } from './assess.ts';
import { eventsAbout, type ReportedEvent } from './events.ts';
import { claimNamesOf, type Family, isCurrentRevision, isKind } from './family.ts';
import { type PodTrouble, severityRank, type TroubledContainer, troubleOf } from './pod.ts';
import type { HealthRules } from './rules.ts';
import { because, conditionOf, untilObserved } from './status.ts';
import { terminationCause } from './terminating.ts';
import { isFaulty } from './verdict.ts';

/** An unhealthy object, followed down its owner chain. */
export interface Diagnosis {
  /** The object's own verdict: `0 of 3 pods ready`. */
  symptom: string;
  /** What lies at the bottom of it. It holds no time or count that changes while the trouble stays the same. */
  cause: string;
  /** Something has gone wrong, as opposed to taking its time. */
  faulty: boolean;
  /** One of its pods is beyond hope, which the object's own status does not show. */
  fatal: boolean;
  /** The object that `cause` is about: the unhealthy one, a descendant, or a claim that a pod needs. */
  culprit: Key;
  container?: TroubledContainer;
  since?: string;
  /** The culprit's latest warning, else its latest event. */
  event?: ReportedEvent;
  /** How many more of the object's pods are not ready. */
  otherPods: number;
}

export interface Evidence {
  family: Family;
  /** Events of the core group, about any of the objects. */
  events: readonly LiveObject[];
}

interface Finding extends PodTrouble {
  object: LiveObject;
}

/** Undefined for a healthy object. */
export async function diagnose(
  object: LiveObject,
  evidence: Evidence,
  rules: HealthRules,
): Promise<Diagnosis | undefined> {
  const verdict = await assess(object, rules);
  if (verdict.state === 'ready') return undefined;
  const symptom = verdict.cause;
  const findings = object.metadata.deletionTimestamp
    ? deletionFindings(object, evidence.family)
    : await rolloutFindings(object, evidence.family, rules);
  const own: Finding = { object, cause: symptom, severity: 'progress', since: troubledSince(object) };
  const finding = await refine(findings[0] ?? own, evidence, rules);

  const events = eventsAbout(finding.object, evidence.events);
  const culprit = identityOf(finding.object);
  const subject = `${culprit.kind === 'Pod' ? 'pod' : culprit.kind} ${culprit.name}`;
  return {
    symptom,
    cause: finding.object === object ? finding.cause : `${subject}: ${finding.cause}`,
    faulty: isFaulty(verdict) || finding.severity !== 'progress',
    fatal: finding.object !== object && finding.severity === 'fatal',
    culprit: keyOf(culprit),
    container: finding.container,
    since: finding.since,
    event: events.find(({ warning }) => warning) ?? events[0],
    otherPods: findings.slice(1).filter((other) => isKind(other.object, 'Pod')).length,
  };
}

/** The trouble among an object's descendants, the most telling first. */
async function rolloutFindings(root: LiveObject, family: Family, rules: HealthRules): Promise<Finding[]> {
  // Where only a check fails, or nothing is meant to run, no pod is to blame.
  const { state } = await assess(root, { ...rules, checks: new Map() });
  if (state === 'ready' || state === 'idle') return [];
  if (isKind(root, 'Pod')) return findingsIn(root);
  const isWorkload = identityOf(root).group === 'apps';
  // Until the controller has caught up, what seems the current revision is the one that a deploy has just repaired.
  if (isWorkload && untilObserved(root)) return [];
  const isJob = isKind(root, 'Job.batch');
  const current = new Set(family.descendantsOf(root, isCurrentRevision));
  const rank = ({ object, severity }: Finding) => {
    // Evicted pods linger long after they have been replaced.
    if (!isJob && stringAt(object, 'status', 'phase') === 'Failed') return 6;
    return (current.has(object) ? 0 : 3) + severityRank[severity];
  };
  const inContext = (finding: Finding): Finding => {
    const isCurrent = current.has(finding.object);
    // An operator may replace what it made, so only the pods of a plain workload can be beyond hope.
    const severity = finding.severity === 'fatal' && !(isCurrent && (isWorkload || isJob)) ? 'error' : finding.severity;
    const blocks = !isCurrent && severity === 'error' && isKind(root, 'StatefulSet.apps');
    const hint = blocks ? '; it is of an old revision, and may have to be deleted for the rollout to go on' : '';
    return { ...finding, severity, cause: finding.cause + hint };
  };
  return (
    family
      .descendantsOf(root)
      // A Job that has failed deletes the pods that still run, so their deletion is not the cause.
      .filter(({ metadata }) => !(isJob && state === 'failed' && metadata.deletionTimestamp))
      .flatMap(findingsIn)
      .sort((a, b) => rank(a) - rank(b) || createdAt(b).localeCompare(createdAt(a)))
      .map(inContext)
  );
}

const createdAt = ({ object }: Finding) => object.metadata.creationTimestamp ?? '';

function findingsIn(object: LiveObject): Finding[] {
  if (object.metadata.deletionTimestamp) return terminating(object);
  if (isKind(object, 'Pod')) {
    const trouble = troubleOf(object);
    return trouble ? [{ ...trouble, object }] : [];
  }
  const refusal = conditionOf(object, 'ReplicaFailure', 'True');
  if (!refusal) return [];
  return [
    { object, cause: because('its pods are refused', refusal), severity: 'error', since: refusal.lastTransitionTime },
  ];
}

/** What the finalizers of Kubernetes itself wait for. Those of other controllers cannot be seen through. */
function deletionFindings(root: LiveObject, family: Family): Finding[] {
  const { finalizers = [], namespace, name } = root.metadata;
  if (finalizers.includes('kubernetes.io/pvc-protection')) {
    const user = family.members.find(
      (pod) => isKind(pod, 'Pod') && pod.metadata.namespace === namespace && claimNamesOf(pod).includes(name),
    );
    const cause = `${terminationCause(root)}: pod ${user?.metadata.name} still uses it`;
    if (user) return [{ object: root, cause, severity: 'progress', since: troubledSince(root) }];
  }
  if (finalizers.includes('customresourcecleanup.apiextensions.k8s.io')) {
    const defined = `${stringAt(root, 'spec', 'names', 'kind')}.${stringAt(root, 'spec', 'group')}`;
    return family.members.filter((member) => isKind(member, defined)).flatMap(terminating);
  }
  // The deepest descendant holds up the rest.
  return finalizers.includes('foregroundDeletion') ? family.descendantsOf(root).reverse().flatMap(terminating) : [];
}

function terminating(object: LiveObject): Finding[] {
  if (!object.metadata.deletionTimestamp) return [];
  return [{ object, cause: terminationCause(object), severity: 'progress', since: troubledSince(object) }];
}

function troubledSince(object: LiveObject): string | undefined {
  const { deletionTimestamp, creationTimestamp, generation = 1 } = object.metadata;
  if (deletionTimestamp) {
    // The timestamp is the end of the grace period, not the time of the request.
    const graceMs = (numberAt(object, 'metadata', 'deletionGracePeriodSeconds') ?? 0) * 1000;
    return timestamp(Date.parse(deletionTimestamp) - graceMs);
  }
  const readiness = conditionOf(object, 'Ready', 'False') ?? conditionOf(object, 'Available', 'False');
  const isUntouched = generation === 1 && !stringAt(object, 'status', 'conditions', 0, 'type');
  return readiness?.lastTransitionTime ?? (isUntouched ? creationTimestamp : undefined);
}

/** The reasons of warnings that explain a wait of which the status says nothing. */
const tellingReasons = new Set([
  'Unhealthy',
  'FailedMount',
  'FailedAttachVolume',
  'FailedCreatePodSandBox',
  'FailedCreate',
  'ProvisioningFailed',
  'SyncLoadBalancerFailed',
]);

/** Looks one step further than the status does: to the claim that a pod needs, or to a warning. */
async function refine(finding: Finding, { family, events }: Evidence, rules: HealthRules): Promise<Finding> {
  const { object } = finding;
  if (object.metadata.deletionTimestamp) return finding;
  if (isKind(object, 'Pod') && !stringAt(object, 'spec', 'nodeName') && /claim|volume/i.test(finding.cause)) {
    for (const claim of family.claimsOf(object)) {
      const verdict = await assess(claim, rules);
      if (verdict.state === 'ready') continue;
      const cause = `${verdict.cause}; pod ${object.metadata.name} cannot be scheduled without it`;
      return { object: claim, cause, severity: 'error', since: claim.metadata.creationTimestamp };
    }
  }
  if (finding.severity !== 'progress') return finding;
  const [latest] = eventsAbout(object, events);
  if (!latest?.warning || !tellingReasons.has(latest.reason)) return finding;
  return { ...finding, cause: `${finding.cause}: ${latest.message}` };
}
