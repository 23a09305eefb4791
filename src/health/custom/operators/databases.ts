import type { OperatorRule } from '../operator-rule.ts';

const percona = { faulty: { 'status.state': 'error' }, ready: { 'status.state': 'ready' } };

const cnpgHealthy = 'Cluster in healthy state';

const cnpgCluster = {
  group: 'postgresql.cnpg.io',
  kinds: ['Cluster'],
  idle: { 'metadata.annotations.cnpg.io/hibernation': 'on', 'cnpg.io/hibernation': 'True' },
};

const strimzi = {
  group: 'kafka.strimzi.io',
  kinds: ['Kafka', 'KafkaTopic', 'KafkaUser', 'KafkaConnect', 'KafkaConnector', 'KafkaBridge', 'KafkaMirrorMaker2'],
};

/** Databases, queues and search. */
export const databaseRules: OperatorRule[] = [
  // Older operators report only the phase.
  { ...cnpgCluster, when: { Ready: '', 'status.phase': cnpgHealthy }, ready: {} },
  {
    ...cnpgCluster,
    failed: { 'status.phase': 'Cluster is unrecoverable and needs manual intervention' },
    faulty: {
      'status.phase': [
        'Failing over',
        'Invalid cluster definition',
        'Unable to create required cluster objects',
        'Cluster has incomplete or invalid image catalog',
        'Cluster cannot proceed to reconciliation due to an unknown plugin being required',
        'Cluster cannot proceed to reconciliation due to an error while interacting with plugins',
        'Cluster cannot execute instance online upgrade due to missing architecture binary',
      ],
    },
    ready: { 'status.phase': [cnpgHealthy, ''], Ready: 'True' },
  },
  {
    group: 'postgresql.cnpg.io',
    kinds: ['Backup'],
    failed: { 'status.phase': 'failed' },
    ready: { 'status.phase': 'completed' },
  },
  {
    group: 'postgresql.cnpg.io',
    kinds: ['Database', 'Publication', 'Subscription'],
    faulty: { 'status.applied': 'false' },
    ready: { 'status.applied': 'true' },
  },
  {
    group: 'acid.zalan.do',
    kinds: ['postgresql'],
    faulty: { 'status.PostgresClusterStatus': ['CreateFailed', 'UpdateFailed', 'SyncFailed', 'Invalid'] },
    ready: { 'status.PostgresClusterStatus': 'Running' },
  },
  {
    group: 'postgres-operator.crunchydata.com',
    kinds: ['PostgresCluster'],
    idle: { 'spec.shutdown': 'true' },
    ready: { 'status.instances.name': '*' },
    counts: {
      'status.instances.updatedReplicas': 'spec.instances.replicas',
      'status.instances.readyReplicas': 'spec.instances.replicas',
    },
  },
  { group: 'pxc.percona.com', kinds: ['PerconaXtraDBCluster'], ...percona },
  { group: 'psmdb.percona.com', kinds: ['PerconaServerMongoDB'], ...percona },
  {
    group: 'k8s.mariadb.com',
    kinds: ['MariaDB', 'Database', 'User', 'Grant'],
    faulty: { Ready: 'False/Failed' },
    ready: { Ready: 'True' },
  },
  {
    group: 'mongodbcommunity.mongodb.com',
    kinds: ['MongoDBCommunity'],
    faulty: { 'status.phase': 'Failed' },
    ready: { 'status.phase': 'Running' },
  },
  {
    group: '*.altinity.com',
    kinds: ['ClickHouseInstallation', 'ClickHouseKeeperInstallation'],
    faulty: { 'status.status': 'Aborted' },
    ready: { 'status.status': 'Completed' },
  },
  { ...strimzi, when: { NotReady: 'True/Creating' }, busy: { NotReady: 'True' }, ready: { Ready: 'True' } },
  {
    ...strimzi,
    idle: { ReconciliationPaused: 'True' },
    faulty: { NotReady: 'True', Ready: 'False' },
    ready: { Ready: 'True' },
  },
  {
    group: 'rabbitmq.com',
    kinds: ['RabbitmqCluster'],
    idle: { 'metadata.labels.rabbitmq.com/pauseReconciliation': 'true', 'spec.replicas': '0' },
    faulty: { ReconcileSuccess: 'False' },
    ready: { AllReplicasReady: 'True', ClusterAvailable: 'True' },
  },
  {
    group: 'elasticsearch.k8s.elastic.co',
    kinds: ['Elasticsearch'],
    faulty: { 'status.phase': ['Invalid', 'Stalled'], 'status.health': 'red' },
    ready: { 'status.phase': 'Ready', 'status.health': 'green' },
    counts: { 'status.availableNodes': 'spec.nodeSets.count' },
  },
  {
    group: '*.k8s.elastic.co',
    kinds: ['Kibana', 'ApmServer', 'EnterpriseSearch', 'Beat', 'Agent', 'Logstash'],
    ready: { 'status.health': 'green' },
  },
];
