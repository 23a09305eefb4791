import type { ResourceType } from './api.ts';

const stored = ['create', 'delete', 'get', 'list', 'patch', 'update', 'watch'];

function namespaced(group: string, kind: string, plural: string, version = 'v1'): ResourceType {
  return { group, version, kind, plural, namespaced: true, verbs: stored };
}

function clusterWide(group: string, kind: string, plural: string, verbs = stored): ResourceType {
  return { group, version: 'v1', kind, plural, namespaced: false, verbs };
}

const rbac = 'rbac.authorization.k8s.io';
const authorization = 'authorization.k8s.io';

/** Kinds that every supported cluster serves, so that using them needs no discovery. */
export const builtin = {
  configMap: namespaced('', 'ConfigMap', 'configmaps'),
  event: namespaced('', 'Event', 'events'),
  namespace: clusterWide('', 'Namespace', 'namespaces'),
  node: clusterWide('', 'Node', 'nodes'),
  persistentVolume: clusterWide('', 'PersistentVolume', 'persistentvolumes'),
  persistentVolumeClaim: namespaced('', 'PersistentVolumeClaim', 'persistentvolumeclaims'),
  pod: namespaced('', 'Pod', 'pods'),
  resourceQuota: namespaced('', 'ResourceQuota', 'resourcequotas'),
  secret: namespaced('', 'Secret', 'secrets'),
  service: namespaced('', 'Service', 'services'),
  serviceAccount: namespaced('', 'ServiceAccount', 'serviceaccounts'),

  controllerRevision: namespaced('apps', 'ControllerRevision', 'controllerrevisions'),
  daemonSet: namespaced('apps', 'DaemonSet', 'daemonsets'),
  deployment: namespaced('apps', 'Deployment', 'deployments'),
  replicaSet: namespaced('apps', 'ReplicaSet', 'replicasets'),
  statefulSet: namespaced('apps', 'StatefulSet', 'statefulsets'),
  cronJob: namespaced('batch', 'CronJob', 'cronjobs'),
  job: namespaced('batch', 'Job', 'jobs'),

  clusterRole: clusterWide(rbac, 'ClusterRole', 'clusterroles'),
  clusterRoleBinding: clusterWide(rbac, 'ClusterRoleBinding', 'clusterrolebindings'),
  role: namespaced(rbac, 'Role', 'roles'),
  roleBinding: namespaced(rbac, 'RoleBinding', 'rolebindings'),
  selfSubjectAccessReview: clusterWide(authorization, 'SelfSubjectAccessReview', 'selfsubjectaccessreviews', [
    'create',
  ]),
  subjectAccessReview: clusterWide(authorization, 'SubjectAccessReview', 'subjectaccessreviews', ['create']),
  localSubjectAccessReview: {
    ...namespaced(authorization, 'LocalSubjectAccessReview', 'localsubjectaccessreviews'),
    verbs: ['create'],
  },
  selfSubjectRulesReview: clusterWide(authorization, 'SelfSubjectRulesReview', 'selfsubjectrulesreviews', ['create']),
  selfSubjectReview: clusterWide('authentication.k8s.io', 'SelfSubjectReview', 'selfsubjectreviews', ['create']),

  apiService: clusterWide('apiregistration.k8s.io', 'APIService', 'apiservices'),
  customResourceDefinition: clusterWide(
    'apiextensions.k8s.io',
    'CustomResourceDefinition',
    'customresourcedefinitions',
  ),
  endpointSlice: namespaced('discovery.k8s.io', 'EndpointSlice', 'endpointslices'),
  horizontalPodAutoscaler: namespaced('autoscaling', 'HorizontalPodAutoscaler', 'horizontalpodautoscalers', 'v2'),
  ingress: namespaced('networking.k8s.io', 'Ingress', 'ingresses'),
  lease: namespaced('coordination.k8s.io', 'Lease', 'leases'),
  storageClass: clusterWide('storage.k8s.io', 'StorageClass', 'storageclasses'),
} as const;
