import type { OperatorRule } from '../operator-rule.ts';

/** Kinds that are in order with no status, although the CRDs of many describe one. */
export const plainDataRules: OperatorRule[] = [
  { group: '*', kinds: ['ProviderConfig', 'ClusterProviderConfig', 'ProviderConfigUsage', 'StoreConfig'] },
  { group: 'apiextensions.crossplane.io', kinds: ['Composition', 'CompositionRevision', 'EnvironmentConfig'] },
  { group: 'pkg.crossplane.io', kinds: ['DeploymentRuntimeConfig', 'ControllerConfig', 'ImageConfig', 'Lock'] },
  { group: 'source.toolkit.fluxcd.io', kinds: ['HelmRepository'], when: { 'spec.type': 'oci' }, ready: {} },
  { group: 'notification.toolkit.fluxcd.io', kinds: ['Alert', 'Provider'] },
  {
    group: 'argoproj.io',
    kinds: ['AppProject', 'AnalysisTemplate', 'ClusterAnalysisTemplate', 'CronWorkflow', 'WorkflowTemplate'],
  },
  { group: 'tekton.dev', kinds: ['Task', 'Pipeline', 'StepAction'] },
  { group: 'networking.istio.io' },
  { group: 'security.istio.io' },
  { group: 'telemetry.istio.io' },
  { group: 'extensions.istio.io' },
  { group: 'gateway.networking.k8s.io', kinds: ['ReferenceGrant'] },
  { group: 'gateway.envoyproxy.io', kinds: ['EnvoyProxy'] },
  { group: 'projectcontour.io', kinds: ['TLSCertificateDelegation', 'ContourConfiguration', 'ContourDeployment'] },
  // The CRDs fill in a pending condition that no controller updates.
  { group: 'configuration.konghq.com', kinds: ['KongPlugin', 'KongClusterPlugin'], ready: {} },
  { group: 'getambassador.io' },
  { group: 'traefik.io' },
  { group: 'cilium.io' },
  { group: '*projectcalico.org' },
  { group: 'metallb.io' },
  { group: 'k8s.cni.cncf.io' },
  { group: 'externaldns.k8s.io' },
  { group: 'caching.internal.knative.dev' },
  {
    group: 'monitoring.coreos.com',
    kinds: ['ServiceMonitor', 'PodMonitor', 'Probe', 'PrometheusRule', 'ScrapeConfig', 'AlertmanagerConfig'],
  },
  { group: 'opentelemetry.io', kinds: ['Instrumentation'] },
  { group: 'opentelemetry.io', kinds: ['OpenTelemetryCollector'], when: { 'spec.mode': 'sidecar' }, ready: {} },
  { group: 'keda.sh', kinds: ['TriggerAuthentication', 'ClusterTriggerAuthentication'] },
  // A recommendation needs metrics, which may take minutes, and nothing depends on it.
  { group: 'autoscaling.k8s.io', ready: {} },
  { group: 'kafka.strimzi.io', kinds: ['KafkaNodePool'] },
  { group: 'snapshot.storage.k8s.io', kinds: ['VolumeSnapshotClass'] },
  { group: 'velero.io', kinds: ['VolumeSnapshotLocation'] },
  { group: 'secrets-store.csi.x-k8s.io' },
  { group: 'generators.external-secrets.io' },
  { group: 'operators.coreos.com', kinds: ['OperatorGroup', 'OLMConfig'] },
  { group: 'infrastructure.cluster.x-k8s.io', kinds: ['AzureClusterIdentity'] },
  { group: '*cluster.x-k8s.io', kinds: ['*Template'] },
  { group: 'flagger.app', kinds: ['MetricTemplate', 'AlertProvider'] },
  // They get a status when their schedule first comes round.
  { group: 'kyverno.io', kinds: ['CleanupPolicy', 'ClusterCleanupPolicy'] },
];
