import { type JsonPath, stringAt } from '../base/index.ts';
import { type GroupKind, groupKindOf, type Resource } from '../manifest/index.ts';

export type KindTest = (groupKind: GroupKind) => boolean;

function oneOf(...groupKinds: string[]): KindTest {
  const kinds = new Set(groupKinds.map((name) => name.replace(/\..*/, '')));
  // Each object of a plan meets dozens of these tests, and its kind alone settles nearly all.
  return (groupKind) => kinds.has(groupKind.kind) && groupKinds.includes(groupKindOf(groupKind));
}

export const isNamespace = oneOf('Namespace');
export const isSecret = oneOf('Secret');
export const isConfigMap = oneOf('ConfigMap');
export const isService = oneOf('Service');
export const isServiceAccount = oneOf('ServiceAccount');
export const isStatefulSet = oneOf('StatefulSet.apps');
export const isPod = oneOf('Pod');
export const isJob = oneOf('Job.batch');
/** It cannot be changed, and runs again only as a new object. */
export const runsToAnEnd = oneOf('Pod', 'Job.batch');
export const isCrd = oneOf('CustomResourceDefinition.apiextensions.k8s.io');
/** Deleting one takes along all that it holds. */
export const isContainer: KindTest = (groupKind) => isNamespace(groupKind) || isCrd(groupKind);
export const isApiService = oneOf('APIService.apiregistration.k8s.io');
export const isStorageClass = oneOf('StorageClass.storage.k8s.io');
export const isStorage = oneOf('PersistentVolumeClaim', 'PersistentVolume');
/** Deleting one loses what no manifest can bring back. */
export const holdsData = oneOf(
  'PersistentVolumeClaim',
  'PersistentVolume',
  'VolumeSnapshot.snapshot.storage.k8s.io',
  'VolumeSnapshotContent.snapshot.storage.k8s.io',
);
export const isIngress = oneOf('Ingress.networking.k8s.io');
export const isRole = oneOf('Role.rbac.authorization.k8s.io', 'ClusterRole.rbac.authorization.k8s.io');
export const isBinding = oneOf('RoleBinding.rbac.authorization.k8s.io', 'ClusterRoleBinding.rbac.authorization.k8s.io');
export const isRbac: KindTest = (groupKind) => isRole(groupKind) || isBinding(groupKind);
export const isCarvelApp = oneOf('App.kappctrl.k14s.io');
export const isPackageInstall = oneOf('PackageInstall.packaging.carvel.dev');

/** An object that has a controller deploy more, under a service account that must outlive it. */
export const isInstall = oneOf(
  'App.kappctrl.k14s.io',
  'PackageInstall.packaging.carvel.dev',
  'Release.helm.crossplane.io',
  'Release.helm.m.crossplane.io',
);

export const isWebhookConfiguration = oneOf(
  'MutatingWebhookConfiguration.admissionregistration.k8s.io',
  'ValidatingWebhookConfiguration.admissionregistration.k8s.io',
);

/** It can make the server refuse other objects. */
export const setsRules: KindTest = (groupKind) =>
  isWebhookConfiguration(groupKind) ||
  oneOf('ResourceQuota', 'LimitRange', 'ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io')(groupKind);

/** What a pod reads, or is admitted by, when it starts. */
export const isPodRelated = oneOf(
  'ConfigMap',
  'Secret',
  'ServiceAccount',
  'ResourceQuota',
  'LimitRange',
  'NetworkPolicy.networking.k8s.io',
  'PodDisruptionBudget.policy',
  'PriorityClass.scheduling.k8s.io',
  'RuntimeClass.node.k8s.io',
);

const inTemplate = ['spec', 'template'];
const podPaths = new Map<string, JsonPath>([
  ['Pod', []],
  ['ReplicationController', inTemplate],
  ['Deployment.apps', inTemplate],
  ['ReplicaSet.apps', inTemplate],
  ['StatefulSet.apps', inTemplate],
  ['DaemonSet.apps', inTemplate],
  ['Job.batch', inTemplate],
  ['CronJob.batch', ['spec', 'jobTemplate', ...inTemplate]],
]);

export const isWorkload = oneOf(...podPaths.keys());

/** Where a workload keeps the `metadata` and `spec` of its pods. */
export function podPathOf(groupKind: GroupKind): JsonPath | undefined {
  return isWorkload(groupKind) ? podPaths.get(groupKindOf(groupKind)) : undefined;
}

export { isCustomResource } from '../manifest/index.ts';

/** The kind that a CRD defines. */
export function kindDefinedBy(crd: Resource): GroupKind {
  return { group: stringAt(crd, 'spec', 'group') ?? '', kind: stringAt(crd, 'spec', 'names', 'kind') ?? '' };
}
