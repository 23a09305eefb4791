import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { operatorRules } from '../../src/health/custom/operators/index.ts';
import { assess, defaultHealthRules, EarlierFailure, promiseOfCrd } from '../../src/health/index.ts';
import { condition, live } from './objects.ts';

/** `state: cause`, where a wait on something that has gone wrong reads `faulty`. */
async function verdictOf(object, promise = undefined) {
  const verdict = await assess(object, { ...defaultHealthRules, cluster: { promiseOf: async () => promise } });
  return verdict.state === 'ready' ? 'ready' : `${verdict.faulty ? 'faulty' : verdict.state}: ${verdict.cause}`;
}

/** `having('Ready=False/Reason@2')`, where the number is the condition's generation. */
function having(...texts: string[]) {
  const conditions = texts.map((text) => {
    const [, truth, reason, generation] = /^([^/@]+)(?:\/([^@]+))?(?:@(\d+))?$/.exec(text);
    return condition(truth, { reason, observedGeneration: generation && Number(generation) });
  });
  return { conditions };
}

const since = (truth: string, day: number) => condition(truth, { lastTransitionTime: `2025-01-0${day}T00:00:00Z` });

/** An object at generation 2. */
function of(groupKind: string, status, spec = {}, metadata = {}) {
  const [kind, ...group] = groupKind.split('.');
  return live(kind, { apiVersion: `${group.join('.')}/v1`, spec, status, metadata });
}

describe('the conventions', () => {
  test.for([
    [{ observedGeneration: '1', phase: 'Running' }, 'waiting: its controller has not yet seen generation 2'],
    [{ observedGeneration: '7d9f8c6b5', phase: 'Running' }, 'ready'],
    [having('Available=True@1'), 'waiting: its controller has not yet seen'],
    [having('Deployed=True@1', 'Configured=True@2'), 'ready'],
    [having('Available=False/Creating'), 'waiting: Available is False (Creating)'],
    [having('Available=True', 'Degraded=True'), 'faulty: Degraded is True'],
    [having('Ready=True', 'Synced=False/ReconcileError'), 'faulty: Synced is False'],
    [having('Ready=True', 'BackupSucceeded=False/Error', 'Active=False'), 'ready'],
    [having('NotReady=True'), 'waiting: NotReady is True'],
    [having('PartiallyReady=True'), 'waiting: PartiallyReady is True'],
    [having('FetchFailed=False', 'NoErrors=True', 'ErrorPagesReady=True'), 'ready'],
    [having('Deployed=True', 'MetricsReady=False/MetricsDisabled'), 'ready'],
    [having('Complete=True/JobFailed'), 'faulty: Complete is True (JobFailed)'],
    [having('Available=True', 'Progressing=True/NewReplicaSetAvailable'), 'ready'],
    [having('Available=True', 'Progressing=True/ReplicaSetUpdated'), 'waiting: Progressing is True'],
    [having('Available=True', 'Progressing=False/ProgressDeadlineExceeded'), 'faulty: Progressing is False'],
    [having('Failed=True', 'Failed=False', 'Installed=True'), 'ready'],
    [having('Discoverable=False/NoAnswer'), 'waiting: Discoverable is False'],
    [{ conditions: [{ type: 'Ready', status: false }] }, 'waiting: Ready is False'],
    [{ phase: 'Failed', message: 'no disk' }, 'faulty: phase is Failed: no disk'],
    [{ state: 'in_progress' }, 'waiting: state is in_progress'],
    [{ state: 'NotReady' }, 'waiting: state is NotReady'],
    [{ state: 'Exists' }, 'ready'],
    [{ phase: 'Running', backupStatus: 'Failed' }, 'ready'],
    [{ jobStatus: { state: 'FAILED' } }, 'faulty: jobStatus.state is FAILED'],
    [{ ...having('Ready=True'), phase: 'Upgrading' }, 'waiting: phase is Upgrading'],
    [{ ...having('Ready=True@2'), phase: 'pending' }, 'ready'],
    [{ ...having('CleanupCompleted=Unknown'), state: 'Completed' }, 'ready'],
    [{ phase: 'ProvisioningSucceeded' }, 'ready'],
    [{ phase: 'ProvisioningNotComplete' }, 'waiting'],
    [{ status: '3 synced, 0 failed' }, 'ready'],
    [having('ScalingActive=True', 'ScalingLimited=False'), 'ready'],
    [having('Running=False', 'Complete=True'), 'ready'],
    [having('Ready=True', 'Reconciling=True/Successful'), 'ready'],
    [having('Active=False/QueueDoesNotExist'), 'waiting: Active is False'],
    [{ phase: 'Running', ...having('Throttled=False/WithinLimits') }, 'ready'],
    [{ phase: 'Running', conditions: [since('Creating=True', 1), since('Running=True', 2)] }, 'ready'],
    [{ phase: 'Running', conditions: [since('Upgrading=True', 3), since('Running=True', 2)] }, 'waiting: Upgrading'],
    [{ phase: 'Paused' }, 'waiting: phase is Paused'],
    [{ ready: false }, 'waiting: ready is false'],
    [{ error: { message: 'no disk' } }, 'faulty: it reports an error: no disk'],
    [{ replicas: 3, readyReplicas: 1 }, 'waiting: 1 of 3 replicas ready'],
    [{ nodes: [having('Ready=True'), having('Ready=False')] }, 'waiting: Ready is False'],
    [{ ancestors: [] }, 'waiting: no controller has yet accepted it'],
    [
      { ancestors: [{ ancestorRef: { name: 'edge' }, ...having('Accepted=False') }] },
      'faulty: Gateway edge: Accepted is False',
    ],
  ])('%j is %s', async ([status, expected]) => {
    expect((await verdictOf(of('Widget.example.com', status))).slice(0, expected.length)).toBe(expected);
  });

  test('what is paused on purpose is idle, unless it is plain data', async () => {
    const widget = (status, spec) => verdictOf(of('Widget.example.com', status, spec));
    expect(await widget({ observedGeneration: 1 }, { suspend: true })).toBe('idle: it is paused: spec.suspend is true');
    expect(await widget({ phase: 'Stopped' }, { lifecycle: { desired: 'Stopped' } })).toMatch(/^idle/);
    expect(await widget(undefined, { suspend: true })).toBe('ready');
  });
});

describe('a CRD', () => {
  const column = (jsonPath) => ({ additionalPrinterColumns: [{ name: 'Column', jsonPath }] });
  const fields = (...names) => ({
    subresources: { status: {} },
    schema: {
      openAPIV3Schema: { properties: { status: { properties: Object.fromEntries(names.map((name) => [name, {}])) } } },
    },
  });
  const readyColumn = column('.status.conditions[?(@.type=="Ready")].status');

  test.for(
    [
      ['a column for Ready', readyColumn, undefined, 'waiting'],
      ['a column for Ready', readyColumn, having('Scheduled=True'), 'waiting'],
      ['a column for a phase', column('.status.phase'), { observedGeneration: 2 }, 'waiting'],
      ['a column for a phase', column('.status.phase'), { phase: 'Exists' }, 'ready'],
      ['a column for a count', column('.status.users'), undefined, 'ready'],
      ['a column for its spec', column('.spec.state'), undefined, 'ready'],
      ['a column for a fault', column(".status.conditions[?(@.type=='Degraded')].status"), undefined, 'ready'],
      ['conditions in its schema', fields('conditions'), {}, 'waiting'],
      ['conditions in its schema', fields('conditions'), { observedGeneration: 2 }, 'ready'],
      ['a status subresource alone', fields('lastSeen'), undefined, 'ready'],
    ].map(([name, version, status, state]) => ({ name, version, status, state })),
  )('with $name makes $status $state', async ({ version, status, state }) => {
    const promise = promiseOfCrd({ spec: { versions: [{ name: 'v1', ...version }] } }, 'v1');
    expect(await verdictOf(of('Widget.example.com', status), promise)).toMatch(new RegExp(`^${state}`));
  });

  test.for([
    ['VirtualService.networking.istio.io', {}],
    ['ProviderConfig.aws.upbound.io', {}],
    ['AWSMachineTemplate.infrastructure.cluster.x-k8s.io', {}],
    ['ClusterCleanupPolicy.kyverno.io', {}],
    ['Composition.apiextensions.crossplane.io', {}],
    ['HelmRepository.source.toolkit.fluxcd.io', { type: 'oci' }],
    ['OpenTelemetryCollector.opentelemetry.io', { mode: 'sidecar' }],
  ])('cannot make %s wait', async ([kind, spec]) => {
    expect(await verdictOf(of(kind, undefined, spec), { shown: true, condition: 'Ready' })).toBe('ready');
  });
});

describe("an operator's rule", () => {
  const gatewayApi = 'gateway.networking.k8s.io';
  const parents = { parentRefs: [{ name: 'edge' }, { name: 'inner' }] };
  const parent = (name, ...conditions) => ({ parentRef: { name, namespace: 'shop' }, ...having(...conditions) });
  const accepted = having('Accepted=True', 'Programmed=True');
  const green = { phase: 'Ready', health: 'green', availableNodes: 3 };
  const rolling = { observedGeneration: 2, replicas: 3, readyReplicas: 3, updatedReplicas: 1 };
  const unrecoverable = 'Cluster is unrecoverable and needs manual intervention';

  test.for([
    [`Gateway.${gatewayApi}`, undefined, 'waiting: its controller has not yet reported a status'],
    [`Gateway.${gatewayApi}`, accepted, 'ready'],
    [
      `Gateway.${gatewayApi}`,
      { ...accepted, listeners: [{ name: 'tls', ...having('ResolvedRefs=False') }] },
      'faulty: listener tls: ResolvedRefs is False',
    ],
    [
      `HTTPRoute.${gatewayApi}`,
      { parents: [parent('edge', 'Accepted=True@2')] },
      'waiting: Gateway inner has not yet accepted it',
      parents,
    ],
    [
      `HTTPRoute.${gatewayApi}`,
      { parents: [parent('edge', 'Accepted=True@2'), parent('inner', 'Accepted=True@1')] },
      'waiting: its controller has not yet seen',
      parents,
    ],
    [
      `HTTPRoute.${gatewayApi}`,
      {
        parents: [
          parent('former', 'Accepted=False@1'),
          parent('edge', 'Accepted=True@2'),
          parent('inner', 'Accepted=True@2'),
        ],
      },
      'ready',
      parents,
    ],
    [
      'Prometheus.monitoring.coreos.com',
      having('Available=Degraded/SomePodsNotReady'),
      'waiting: Available is Degraded (SomePodsNotReady)',
    ],
    ['Rollout.argoproj.io', { observedGeneration: '1', phase: 'Healthy' }, 'waiting: its controller'],
    [
      'Rollout.argoproj.io',
      { observedGeneration: '2', phase: 'Paused', message: 'CanaryPauseStep' },
      'waiting: phase is Paused: CanaryPauseStep',
    ],
    ['Rollout.argoproj.io', { phase: 'Degraded', ...having('InvalidSpec=True') }, 'faulty: phase is Degraded'],
    [
      'Rollout.argoproj.io',
      { phase: 'Degraded', ...having('Progressing=False/RolloutAborted') },
      'failed: Progressing is False (RolloutAborted)',
    ],
    ['Certificate.cert-manager.io', having('Ready=True', 'Issuing=True'), 'waiting: Issuing is True'],
    ['Certificate.cert-manager.io', having('Ready=True', 'Issuing=False/Failed'), 'ready'],
    ['Certificate.cert-manager.io', having('Ready=False', 'Issuing=False/Failed'), 'faulty: Issuing is False'],
    [`Gateway.${gatewayApi}`, { ...having('Ready=True'), listeners: [having('Ready=True')] }, 'ready'],
    ['Prometheus.monitoring.coreos.com', { availableReplicas: 2 }, 'ready', { replicas: 2 }],
    ['Prometheus.monitoring.coreos.com', { availableReplicas: 1 }, 'waiting: availableReplicas is 1', { replicas: 2 }],
    ['Cluster.postgresql.cnpg.io', { phase: 'Cluster in healthy state' }, 'ready'],
    ['GrafanaDashboard.grafana.integreatly.org', { hash: 'a1' }, 'ready'],
    ['Keycloak.keycloak.org', { phase: 'reconciling', ready: true }, 'ready'],
    ['Bucket.s3.aws.upbound.io', having('Ready=True', 'Synced=True@1'), 'waiting: its controller', { forProvider: {} }],
    ['StatefulSet.apps.kruise.io', rolling, 'waiting: updatedReplicas is 1 of 3'],
    ['StatefulSet.apps.kruise.io', rolling, 'ready', { updateStrategy: { rollingUpdate: { partition: 2 } } }],
    ['DeploymentConfig.apps.openshift.io', { replicas: 0, ...having('Available=False') }, 'ready', { replicas: 0 }],
    ['SealedSecret.bitnami.com', having('Synced=False'), 'faulty: Synced is False'],
    ['Kafka.kafka.strimzi.io', having('NotReady=True/Creating'), 'waiting: NotReady is True (Creating)'],
    ['Kafka.kafka.strimzi.io', having('NotReady=True/TimeoutException'), 'faulty: NotReady is True'],
    [
      'Elasticsearch.elasticsearch.k8s.elastic.co',
      green,
      'waiting: availableNodes is 3 of 4',
      { nodeSets: [{ count: 3 }, { count: 1 }] },
    ],
    [
      'Cluster.postgresql.cnpg.io',
      { phase: 'Switchover in progress', ...having('Ready=True') },
      'waiting: phase is Switchover',
    ],
    ['Cluster.postgresql.cnpg.io', { phase: unrecoverable }, `failed: phase is ${unrecoverable}`],
    [
      'Cluster.postgresql.cnpg.io',
      having('Ready=True'),
      'idle: it is paused: cnpg.io/hibernation is on',
      {},
      { annotations: { 'cnpg.io/hibernation': 'on' } },
    ],
    ['Provider.pkg.crossplane.io', having('Installed=True', 'Healthy=False'), 'waiting: Healthy is False'],
    [
      'Bucket.s3.aws.upbound.io',
      having('Ready=True', 'LastAsyncOperation=False'),
      'faulty: LastAsync',
      { forProvider: {} },
    ],
    ['Bucket.s3.services.k8s.aws', having('ACK.Terminal=True'), 'failed: ACK.Terminal is True'],
    ['ScaledObject.keda.sh', having('Ready=True', 'Active=False'), 'ready'],
    ['ScaledObject.keda.sh', having('Ready=True', 'Fallback=True'), 'faulty: Fallback is True'],
    ['ScaledObject.keda.sh', having('Ready=True', 'Paused=True'), 'idle'],
    ['RabbitmqCluster.rabbitmq.com', having('ClusterAvailable=True'), 'waiting: AllReplicasReady is not yet reported'],
    [
      'CephCluster.ceph.rook.io',
      { state: 'Created', ceph: { health: 'HEALTH_ERR' } },
      'faulty: ceph.health is HEALTH_ERR',
    ],
    [
      'OpenTelemetryCollector.opentelemetry.io',
      { scale: { statusReplicas: '1/2' } },
      'waiting: scale.statusReplicas is 1/2',
    ],
    [
      'VolumeSnapshot.snapshot.storage.k8s.io',
      { readyToUse: false, error: { message: 'no driver' } },
      'faulty: error: no driver',
    ],
    [
      'Route.route.openshift.io',
      { ingress: [{ routerName: 'a', ...having('Admitted=False') }] },
      'faulty: router a: Admitted is False',
    ],
    ['Kustomization.kustomize.toolkit.fluxcd.io', having('Stalled=True@1'), 'waiting: its controller'],
    ['Kustomization.kustomize.toolkit.fluxcd.io', having('Stalled=True@2'), 'failed: Stalled is True'],
    ['Cluster.cluster.x-k8s.io', having('Available=True', 'RollingOut=True'), 'waiting: RollingOut is True'],
  ])('%s with %j is %s', async ([kind, status, expected, spec, metadata]) => {
    expect((await verdictOf(of(kind, status, spec, metadata))).slice(0, expected.length)).toBe(expected);
  });

  const named = operatorRules.flatMap(({ group, kinds = ['Any'] }) =>
    kinds.map((kind) => `${kind}.${group.replace('*', 'a')}`),
  );

  test('gives a status of any shape a verdict', async () => {
    const fields = fc.constantFrom(
      'conditions',
      'phase',
      'parents',
      'parentRefs',
      'listeners',
      'ingress',
      'scale',
      'error',
    );
    const body = fc.oneof(fc.jsonValue(), fc.dictionary(fields, fc.jsonValue()));
    const judged = async (kind, spec, status) => {
      expect(await verdictOf(of(kind, status, spec))).toMatch(/^ready$|^\w+: \S/);
    };
    await fc.assert(fc.asyncProperty(fc.constantFrom(...named), body, body, judged), { seed: 1, numRuns: 400 });
  });
});

describe("Strake's own kinds", () => {
  const release = 'Release.helm.m.crossplane.io';
  const kinds = [
    'App.kappctrl.k14s.io',
    'PackageInstall.packaging.carvel.dev',
    'PackageRepository.packaging.carvel.dev',
    'HelmRepository.strake.dev',
    'Release.helm.crossplane.io',
    release,
  ];

  test.for(kinds)('%s is ready only at the generation that the controller has seen', async (kind) => {
    const done = { phase: 'ReconcileSucceeded', ...having('ReconcileSucceeded=True', 'Ready=True') };
    expect(await verdictOf(of(kind, undefined))).toMatch(/^waiting/);
    expect(await verdictOf(of(kind, { ...done, observedGeneration: 1 }))).toMatch(/^waiting/);
    expect(await verdictOf(of(kind, { ...done, observedGeneration: 2 }))).toBe('ready');
  });

  test('an App whose objects have become unhealthy is not ready', async () => {
    const health = { state: 'Unhealthy', problems: [{ resource: 'Deployment web', cause: 'it crashes' }] };
    const status = { observedGeneration: 2, health, ...having('ReconcileSucceeded=True') };
    expect(await verdictOf(of(kinds[0], status))).toBe('faulty: its health is Unhealthy: Deployment web: it crashes');
  });

  test.for([
    { name: 'has been given up', failed: 2, message: 'given up: web crashes', state: 'failed' },
    { name: 'is tried again', failed: 1, message: 'tried again: web crashes', state: 'faulty' },
    { name: 'cannot fetch the chart that is to mend it', failed: 2, message: 'no such host', state: 'faulty' },
  ])('a Release that $name is $state', async ({ failed, message, state }) => {
    const status = {
      ...{ observedGeneration: 2, phase: 'ReconcileFailed', failed, failure: { message } },
      failedUpgrade: { failure: { message: 'web crashes' } },
      ...having('Ready=False', 'Synced=False/ReconcileError'),
    };
    expect(await verdictOf(of(release, status, { rollbackLimit: 2 }))).toMatch(new RegExp(`^${state}`));
  });
});

describe('a failure from before the run', () => {
  const passed = (lastUpdateTime, more = {}) => ({
    conditions: [condition('Progressing=False', { reason: 'ProgressDeadlineExceeded', lastUpdateTime })],
    ...more,
  });
  const stalled = having('Stalled=True');
  const respecified = { generation: 3 };

  test.for([
    {
      name: "a Deployment's old deadline",
      kind: 'Deployment',
      before: passed('1'),
      status: passed('1', { replicas: 2 }),
      seconds: 599,
      state: 'waiting',
    },
    {
      name: 'a deadline that has passed once more',
      kind: 'Deployment',
      before: passed('1'),
      status: passed('1'),
      seconds: 600,
      state: 'failed',
    },
    {
      name: "a Deployment's new deadline",
      kind: 'Deployment',
      before: passed('1'),
      status: passed('2'),
      seconds: 1,
      state: 'failed',
    },
    { name: 'a failed Job', kind: 'Job', before: having('Failed=True'), seconds: 0, state: 'failed' },
    { name: 'a stall, at first', kind: 'Widget', before: stalled, seconds: 1, state: 'waiting' },
    { name: 'a stall that stands', kind: 'Widget', before: stalled, seconds: 10, state: 'failed' },
    {
      name: 'the stall of the spec before',
      kind: 'Widget',
      before: stalled,
      metadata: respecified,
      seconds: 900,
      state: 'waiting',
    },
    {
      name: 'a stall that is reported anew',
      kind: 'Widget',
      before: stalled,
      status: having('Stalled=True/Other'),
      seconds: 1,
      state: 'failed',
    },
    {
      name: 'an App whose objects are recovering',
      kind: 'App',
      before: having('ReconcileFailed=True'),
      status: { ...having('ReconcileFailed=True'), health: { state: 'Progressing' } },
      seconds: 1,
      state: 'waiting',
    },
    {
      name: "an App's last attempt",
      kind: 'App',
      before: having('ReconcileFailed=True'),
      seconds: 45,
      state: 'waiting',
    },
  ])('$name is $state', ({ kind, before, status = before, metadata, seconds, state }) => {
    const earlier = live(kind, { status: before });
    const present = { ...earlier, metadata: { ...earlier.metadata, ...metadata }, status };
    const verdict = new EarlierFailure(earlier, 0).discount(
      present,
      { state: 'failed', cause: 'it broke' },
      seconds * 1000,
    );
    expect(verdict.state).toBe(state);
  });
});
