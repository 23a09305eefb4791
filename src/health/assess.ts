import {
  type GroupKind,
  groupKindOf,
  identityOf,
  isCustomResource,
  type LiveObject,
  type Resource,
} from '../manifest/index.ts';
import { checksHealth, declaredChecks } from './checks.ts';
import type { ClusterFacts } from './cluster-facts.ts';
import { customResourceHealth } from './custom/custom-resource.ts';
import { pipelineHealth, releaseHealth } from './custom/strake-kinds.ts';
import { apiServiceHealth, crdHealth } from './extensions.ts';
import { podHealth } from './pod.ts';
import type { HealthRules } from './rules.ts';
import { claimHealth, ingressHealth, isLoadBalancer, serviceHealth } from './services.ts';
import { terminationCause } from './terminating.ts';
import { ready, type Verdict, waiting } from './verdict.ts';
import { waitRuleHealth } from './wait-rule.ts';
import { daemonSetHealth, deploymentHealth, jobHealth, replicaSetHealth, statefulSetHealth } from './workloads.ts';

type KindRule = (object: LiveObject, cluster: ClusterFacts | undefined) => Verdict | Promise<Verdict>;

const kindRules = new Map<string, KindRule>([
  ['Deployment.apps', deploymentHealth],
  ['StatefulSet.apps', statefulSetHealth],
  ['DaemonSet.apps', daemonSetHealth],
  ['Job.batch', jobHealth],
  ['Pod', podHealth],
  ['ReplicaSet.apps', replicaSetHealth],
  ['ReplicationController', replicaSetHealth],
  ['PersistentVolumeClaim', claimHealth],
  ['Service', serviceHealth],
  ['Ingress.networking.k8s.io', ingressHealth],
  ['CustomResourceDefinition.apiextensions.k8s.io', crdHealth],
  ['APIService.apiregistration.k8s.io', apiServiceHealth],
  ['App.kappctrl.k14s.io', pipelineHealth],
  ['PackageInstall.packaging.carvel.dev', pipelineHealth],
  ['PackageRepository.packaging.carvel.dev', pipelineHealth],
  ['HelmRepository.strake.dev', pipelineHealth],
  ['Release.helm.crossplane.io', releaseHealth],
  ['Release.helm.m.crossplane.io', releaseHealth],
]);

/** Undefined for a kind that is usable as soon as it exists. */
function kindRuleFor(kind: GroupKind): KindRule | undefined {
  const reportsStatus = isCustomResource(kind) && kind.group !== 'data.packaging.carvel.dev';
  return kindRules.get(groupKindOf(kind)) ?? (reportsStatus ? customResourceHealth : undefined);
}

/** Whether it is a custom kind, and not one that Strake serves. */
export function isOperatorKind(kind: GroupKind): boolean {
  return kindRuleFor(kind) === customResourceHealth;
}

/** Whether an object is usable. `now` matters only to a wait rule with a timeout. */
export async function assess(object: LiveObject, rules: HealthRules, now = Date.now()): Promise<Verdict> {
  if (object.metadata.deletionTimestamp) return waiting(terminationCause(object));
  const waitRule = rules.waitRules.find((rule) => rule.matches(object));
  const own = await (waitRule
    ? waitRuleHealth(object, waitRule, now)
    : (kindRuleFor(identityOf(object))?.(object, rules.cluster) ?? ready));
  if (own.state === 'failed') return own;
  const checked = await checksHealth(object, rules.checks);
  if (checked.state === 'ready') return own;
  return own.state !== 'waiting' || checked.state === 'failed'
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
  const rule = kindRuleFor(identityOf(resource));
  return rule === serviceHealth ? !resource.spec || isLoadBalancer(resource) : rule !== undefined;
}
