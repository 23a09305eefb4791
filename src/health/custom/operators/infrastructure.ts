import type { OperatorRule } from '../operator-rule.ts';

/** `Ready` is about the resource in the cloud, and stays true when a change to it fails. */
const managedResource = {
  faulty: { Synced: 'False', LastAsyncOperation: 'False' },
  busy: { AsyncOperation: 'False' },
  // Often only `Synced` says which generation it is about.
  ready: { Ready: 'True', Synced: ['True', ''] },
};

const awsResource = {
  group: '*.services.k8s.aws',
  failed: { 'ACK.Terminal': 'True' },
  faulty: { 'ACK.Recoverable': 'True' },
};

const clusterApi = {
  group: '*cluster.x-k8s.io',
  idle: { Paused: 'True' },
  faulty: { 'status.failureMessage': '*', 'status.phase': 'Failed' },
};

/** Cloud resources, clusters, nodes, storage and backups. */
export const infrastructureRules: OperatorRule[] = [
  {
    group: 'pkg.crossplane.io',
    kinds: ['Provider', 'Configuration', 'Function'],
    ready: { Installed: 'True', Healthy: 'True' },
  },
  {
    group: 'apiextensions.crossplane.io',
    kinds: ['CompositeResourceDefinition'],
    busy: { Offered: 'False' },
    ready: { Established: 'True' },
  },
  { group: '*.upbound.io', when: { 'spec.forProvider': '*' }, ...managedResource },
  { group: '*.crossplane.io', when: { 'spec.forProvider': '*' }, ...managedResource },
  { ...awsResource, when: { Ready: '*' }, ready: { Ready: 'True' } },
  { ...awsResource, ready: { 'ACK.ResourceSynced': 'True' } },
  {
    group: 'core.cnrm.cloud.google.com',
    kinds: ['ConfigConnector', 'ConfigConnectorContext'],
    ready: { 'status.healthy': 'true' },
  },
  { group: '*core.cnrm.cloud.google.com' },
  {
    group: '*.cnrm.cloud.google.com',
    faulty: { Ready: ['False/UpdateFailed', 'False/DependencyInvalid'] },
    ready: { Ready: 'True' },
  },
  {
    ...clusterApi,
    kinds: ['Cluster', 'MachineDeployment', 'KubeadmControlPlane'],
    when: { Available: '*', Ready: '' },
    busy: { RollingOut: 'True', ScalingUp: 'True', ScalingDown: 'True' },
    ready: { Available: 'True' },
  },
  {
    ...clusterApi,
    kinds: ['Cluster', 'Machine'],
    ready: { Ready: 'True', 'status.phase': ['Provisioned', 'Running'] },
  },
  {
    group: 'cluster.x-k8s.io',
    kinds: ['MachineHealthCheck'],
    faulty: { RemediationAllowed: 'False' },
    ready: { RemediationAllowed: ['True', ''] },
    counts: { 'status.currentHealthy': 'status.expectedMachines' },
  },
  {
    group: 'karpenter.sh',
    kinds: ['NodePool', 'NodeClaim'],
    when: { apiVersion: 'karpenter.sh/v1' },
    ready: { Ready: 'True' },
  },
  {
    group: 'ceph.rook.io',
    kinds: ['CephCluster'],
    faulty: { 'status.state': 'Error', 'status.phase': 'Failure', 'status.ceph.health': 'HEALTH_ERR' },
    ready: { 'status.state': ['Created', 'Connected', ''], 'status.ceph.health': 'HEALTH_OK' },
  },
  {
    group: 'ceph.rook.io',
    kinds: ['CephBlockPool', 'CephFilesystem', 'CephObjectStore', 'CephObjectStoreUser'],
    faulty: { 'status.phase': ['Failure', 'ReconcileFailed'] },
    ready: { 'status.phase': ['Ready', 'Connected'] },
  },
  {
    group: 'objectbucket.io',
    kinds: ['ObjectBucketClaim'],
    faulty: { 'status.phase': 'Failed' },
    ready: { 'status.phase': 'Bound' },
  },
  {
    group: 'minio.min.io',
    kinds: ['Tenant'],
    faulty: { 'status.healthStatus': 'red' },
    ready: { 'status.currentState': 'Initialized' },
  },
  {
    group: 'snapshot.storage.k8s.io',
    kinds: ['VolumeSnapshot', 'VolumeSnapshotContent'],
    faulty: { 'status.error': '*' },
    ready: { 'status.readyToUse': 'true' },
  },
  {
    group: 'velero.io',
    kinds: ['Backup', 'Restore'],
    failed: { 'status.phase': ['Failed', 'PartiallyFailed', 'FailedValidation'] },
    ready: { 'status.phase': 'Completed' },
  },
  {
    group: 'velero.io',
    kinds: ['Schedule'],
    faulty: { 'status.validationErrors': '*' },
    ready: { 'status.phase': 'Enabled' },
  },
  {
    group: 'velero.io',
    kinds: ['BackupStorageLocation'],
    faulty: { 'status.phase': 'Unavailable' },
    ready: { 'status.phase': 'Available' },
  },
];
