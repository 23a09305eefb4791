import { groupKindOf, identityOf, isCustomResource, type LiveObject, type Resource } from '../manifest/index.ts';
import { checksHealth, declaredChecks } from './checks.ts';
import { apiServiceHealth, carvelHealth, crdHealth, customResourceHealth } from './extensions.ts';
import { podHealth } from './pod.ts';
import { defaultHealthRules, type HealthRules } from './rules.ts';
import { claimHealth, ingressHealth, isLoadBalancer, serviceHealth } from './services.ts';
import { terminationCause } from './terminating.ts';
import { ready, type Verdict, waiting } from './verdict.ts';
import { waitRuleHealth } from './wait-rule.ts';
import { daemonSetHealth, deploymentHealth, jobHealth, replicaSetHealth, statefulSetHealth } from './workloads.ts';

type KindRule = (object: Resource, rules: HealthRules) => Verdict;

const kindRules = new Map<string, KindRule>([
  ['Deployment.apps', deploymentHealth],
  ['StatefulSet.apps', statefulSetHealth],
  ['DaemonSet.apps', daemonSetHealth],
  ['ReplicaSet.apps', replicaSetHealth],
  ['ReplicationController', replicaSetHealth],
  ['Job.batch', jobHealth],
  ['Pod', podHealth],
  ['PersistentVolumeClaim', (claim, { storageClasses }) => claimHealth(claim, storageClasses)],
  ['Service', serviceHealth],
  ['Ingress.networking.k8s.io', ingressHealth],
  ['CustomResourceDefinition.apiextensions.k8s.io', crdHealth],
  ['APIService.apiregistration.k8s.io', apiServiceHealth],
  ['App.kappctrl.k14s.io', carvelHealth],
  ['PackageInstall.packaging.carvel.dev', carvelHealth],
  ['PackageRepository.packaging.carvel.dev', carvelHealth],
]);

/** Undefined for a kind that is usable as soon as it exists. */
function kindRuleFor(resource: Resource): KindRule | undefined {
  const identity = identityOf(resource);
  const reportsStatus = isCustomResource(identity) && identity.group !== 'data.packaging.carvel.dev';
  return kindRules.get(groupKindOf(identity)) ?? (reportsStatus ? customResourceHealth : undefined);
}

/** Whether an object is usable by the rule for its kind, whatever checks and wait rules its app adds. */
export function assessKind(object: LiveObject, rules = defaultHealthRules): Verdict {
  if (object.metadata.deletionTimestamp) return waiting(terminationCause(object));
  return kindRuleFor(object)?.(object, rules) ?? ready;
}

/** Whether an object is usable. `now` matters only to a wait rule with a timeout. */
export async function assess(object: LiveObject, rules: HealthRules, now = Date.now()): Promise<Verdict> {
  if (object.metadata.deletionTimestamp) return assessKind(object, rules);
  const waitRule = rules.waitRules.find((rule) => rule.matches(object));
  const own = waitRule ? await waitRuleHealth(object, waitRule, now) : assessKind(object, rules);
  if (own.state === 'failed') return own;
  const checked = await checksHealth(object, rules.checks);
  if (checked.state === 'ready') return own;
  return own.state === 'ready' || checked.state === 'failed'
    ? checked
    : { ...own, cause: `${own.cause}; ${checked.cause}` };
}

/**
 * False where existing, and not being deleted, is all there is to health, so that metadata tells everything.
 * A Service that is given without its `spec` may be a load balancer.
 */
export function needsAssessing(resource: Resource, rules: HealthRules): boolean {
  if (rules.waitRules.some((rule) => rule.matches(resource))) return true;
  if (rules.checks.size > 0 && declaredChecks(resource).length > 0) return true;
  const rule = kindRuleFor(resource);
  return rule === serviceHealth ? !resource.spec || isLoadBalancer(resource) : rule !== undefined;
}
