import { numberAt, stringAt } from '../../../base/index.ts';
import type { Resource } from '../../../manifest/index.ts';
import { hasStatus, unreported } from '../../status.ts';
import { ready, type Verdict, waiting } from '../../verdict.ts';
import type { OperatorRule } from '../operator-rule.ts';

const grafana = 'grafana.integreatly.org';

const prometheus = {
  group: 'monitoring.coreos.com',
  kinds: ['Prometheus', 'PrometheusAgent', 'Alertmanager', 'ThanosRuler'],
};

/** Metrics, logs and traces. */
export const observabilityRules: OperatorRule[] = [
  // Older operators report only counts.
  {
    ...prometheus,
    when: { Available: '', Reconciled: '' },
    ready: { 'status.availableReplicas': '*' },
    counts: { 'status.availableReplicas': 'spec.replicas', 'status.updatedReplicas': 'status.replicas' },
  },
  {
    ...prometheus,
    faulty: { Reconciled: 'False' },
    ready: { Available: 'True' },
    counts: { 'status.updatedReplicas': 'status.replicas' },
  },
  {
    group: 'opentelemetry.io',
    kinds: ['OpenTelemetryCollector'],
    idle: { 'spec.managementState': 'unmanaged' },
    ready: {},
    also: collectorHealth,
  },
  // Scrape objects and rules get a status only from a component that selects them.
  {
    group: 'operator.victoriametrics.com',
    kinds: [
      'VMAgent',
      'VMAlert',
      'VMAlertmanager',
      'VMAuth',
      'VMCluster',
      'VMSingle',
      'VLAgent',
      'VLCluster',
      'VLSingle',
    ],
    // Older operators have a field of another name for each kind, which the conventions can read.
    when: { 'status.status': '', 'status.clusterStatus': '', 'status.singleStatus': '' },
    faulty: { 'status.updateStatus': 'failed' },
    ready: { 'status.updateStatus': 'operational' },
  },
  { group: 'operator.victoriametrics.com' },
  {
    group: grafana,
    kinds: ['Grafana'],
    faulty: { 'status.stageStatus': 'failed' },
    ready: { 'status.stage': 'complete', 'status.stageStatus': 'success' },
  },
  // Older operators set no conditions, and note the hash of what they have applied.
  {
    group: grafana,
    kinds: ['GrafanaDashboard', 'GrafanaDatasource', 'GrafanaFolder'],
    when: { 'status.conditions.type': '', 'status.hash': '*' },
    faulty: { 'status.NoMatchingInstances': 'true', 'status.lastMessage': '*' },
    ready: {},
  },
  ...['Dashboard', 'Datasource', 'Folder'].map((name) => ({
    group: grafana,
    kinds: [`Grafana${name}`],
    faulty: { InvalidSpec: 'True', NoMatchingInstance: 'True', [`${name}Synchronized`]: 'False' },
    ready: { [`${name}Synchronized`]: 'True' },
  })),
];

/** `statusReplicas` reads `1/2`. It reads `0/0` before the first pod, and older operators leave it out. */
function collectorHealth(collector: Resource): Verdict {
  if (!hasStatus(collector)) return unreported;
  const tally = stringAt(collector, 'status', 'scale', 'statusReplicas');
  if (!tally && numberAt(collector, 'status', 'scale', 'replicas')) return ready;
  const [running = 0, made = 0] = tally?.split('/').map(Number) ?? [];
  const isDaemon = stringAt(collector, 'spec', 'mode') === 'daemonset';
  const needsPods = !isDaemon && numberAt(collector, 'spec', 'replicas') !== 0;
  return running < made || (needsPods && running === 0)
    ? waiting(`scale.statusReplicas is ${tally ?? 'not yet reported'}`)
    : ready;
}
