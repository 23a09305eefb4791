// Manifests of the common kinds. Each choice has a name, so that two manifests can share most of their choices.
import { diceFrom } from '../support/dice.ts';

export type Choose = <Value>(name: string, ...options: Value[]) => Value;

/** The choices of A, and those of a B that makes about one in four anew. */
export function choicesFor(...seed: (string | number)[]): [Choose, Choose] {
  const first: Choose = (name, ...options) => diceFrom(...seed, name).pick(options);
  const second: Choose = (name, ...options) => {
    const dice = diceFrom(...seed, name, 'second');
    return dice.chance(0.25) ? dice.pick(options) : first(name, ...options);
  };
  return [first, second];
}

const no = undefined;
const within =
  (choose: Choose, scope: string): Choose =>
  (name, ...options) =>
    choose(`${scope}.${name}`, ...options);

/** The items that were chosen; no list at all if there are none. */
function listOf<Item>(...items: (Item | undefined)[]): Item[] | undefined {
  const chosen = items.filter((item) => item !== undefined);
  return chosen.length > 0 ? chosen : no;
}

const texts = (choose: Choose, name: string) =>
  choose(name, no, {}, { a: '1' }, { a: '2', b: '' }, { b: 'x', 'c.example.com': 'y' });

const handler = (choose: Choose, name: string) =>
  choose<object | undefined>(
    name,
    no,
    { httpGet: { port: 8080 } },
    { httpGet: { port: 8080, path: '/up', scheme: 'HTTPS' } },
    { tcpSocket: { port: 8080 } },
    { exec: { command: ['true'] } },
  );

function container(choose: Choose, name: string, volumes: { name: string }[] = []) {
  const variable = (name: string) =>
    choose<object | undefined>(
      name,
      no,
      { name, value: `plain ${name}` },
      { name, value: '' },
      { name, valueFrom: { secretKeyRef: { name: 'login', key: name } } },
      { name, valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
    );
  const env = listOf(variable('A'), variable('B'), variable('C'));
  const [probe, hook] = [handler(choose, 'probe'), handler(choose, 'hook')];
  return {
    name,
    image: choose('image', 'web:1', 'web:2', 'web:latest', 'example.test:5000/web', `web@sha256:${'0'.repeat(64)}`),
    imagePullPolicy: choose('pull', no, no, 'Always', 'Never'),
    args: choose('args', no, ['-v'], ['--prefix', null, '-v']),
    env: choose('reversed', false, false, true) ? env?.toReversed() : env,
    ports: listOf(
      choose<object | undefined>(
        'web',
        no,
        { containerPort: 8080 },
        { name: 'web', containerPort: 8080 },
        { name: 'web', containerPort: 9090 },
      ),
      choose('dns', no, { name: 'dns', containerPort: 53, protocol: 'UDP' }, { name: 'dns', containerPort: 53 }),
    ),
    resources: choose(
      'resources',
      no,
      {},
      { limits: { cpu: 0.5 } },
      { limits: { memory: '1Gi' }, requests: { cpu: '1' } },
    ),
    readinessProbe: probe && { ...probe, periodSeconds: choose('period', no, 5) },
    lifecycle: hook && { preStop: hook },
    securityContext: choose(
      'security',
      no,
      { runAsUser: 1, capabilities: { drop: ['ALL'] } },
      { seccompProfile: { type: 'RuntimeDefault' } },
      { seccompProfile: { type: 'Localhost', localhostProfile: 'mine' } },
    ),
    volumeMounts: listOf(
      ...volumes.map(({ name }) =>
        choose(name, no, { name, mountPath: `/${name}` }, { name, mountPath: `/srv/${name}` }),
      ),
    ),
  };
}

function pod(choose: Choose, more = {}) {
  const volume = (name: string) =>
    choose<{ name: string } | undefined>(
      name,
      no,
      { name },
      { name, emptyDir: { medium: 'Memory' } },
      { name, configMap: { name: 'settings' } },
      { name, secret: { secretName: 'login' } },
      { name, hostPath: { path: '/tmp' } },
    );
  const volumes = listOf(volume('data'), volume('cache'));
  const account = choose<object>(
    'account',
    {},
    {},
    { serviceAccountName: 'one' },
    { serviceAccountName: 'two' },
    { serviceAccountName: '' },
    { serviceAccount: 'two' },
  );
  return {
    metadata: {
      labels: { app: 'web', ...choose('track', {}, { track: 'stable' }) },
      annotations: texts(choose, 'notes'),
    },
    spec: {
      ...account,
      hostNetwork: choose('hostNetwork', no, no, no, true),
      dnsPolicy: choose('dnsPolicy', no, 'Default'),
      imagePullSecrets: choose('pullSecrets', no, [{ name: 'one' }], [{ name: 'two' }, { name: 'one' }]),
      tolerations: choose('tolerations', no, [{ operator: 'Exists' }]),
      nodeSelector: choose('nodes', no, { disk: 'ssd' }),
      initContainers: listOf(choose('init', no, { name: 'init', image: choose('initImage', 'init:1', 'init') })),
      containers: listOf(
        container(within(choose, 'main'), 'main', volumes),
        choose('helper', no, no, { name: 'helper', image: 'helper:1' }),
      ),
      volumes,
      ...more,
    },
  };
}

const selector = { matchLabels: { app: 'web' } };
const rolling = (rollingUpdate: object, other: string) => [
  no,
  {},
  { type: 'RollingUpdate' },
  { rollingUpdate },
  { type: 'RollingUpdate', rollingUpdate },
  { type: other },
];

function service(choose: Choose) {
  const type = choose('type', no, 'ClusterIP', 'NodePort', 'LoadBalancer', 'ExternalName');
  const isExposed = type === 'NodePort' || type === 'LoadBalancer';
  const second = choose('second', no, { name: 'dns', port: 53, protocol: 'UDP' }, { name: 'metrics', port: 9100 });
  const web = {
    name: second ? 'web' : choose('name', no, 'web'),
    port: choose('port', 80, 8080),
    targetPort: choose<number | string | undefined>('target', no, 3000, 'http'),
  };
  const affinity = { sessionAffinity: 'ClientIP' };
  if (type === 'ExternalName') return { type, externalName: 'db.example.com', ports: choose('ports', no, [web]) };
  return {
    type,
    selector: choose('selector', { app: 'web' }, { app: 'web', track: 'stable' }),
    ports: listOf<object>(web, second),
    clusterIP: isExposed ? no : choose('clusterIP', no, no, '', 'None'),
    ipFamilyPolicy: choose('families', no, no, 'PreferDualStack'),
    externalTrafficPolicy: isExposed ? choose('external', no, 'Local') : no,
    internalTrafficPolicy: choose('internal', no, 'Local'),
    allocateLoadBalancerNodePorts: type === 'LoadBalancer' ? choose('allocate', no, false) : no,
    loadBalancerSourceRanges: type === 'LoadBalancer' ? choose('ranges', no, ['10.0.0.0/8']) : no,
    ...choose('affinity', {}, affinity, { ...affinity, sessionAffinityConfig: { clientIP: { timeoutSeconds: 60 } } }),
  };
}

const backend = (choose: Choose, name: string) =>
  choose<object>(
    name,
    { service: { name: 'web', port: { number: 80 } } },
    { service: { name: 'web', port: { name: 'web' } } },
    { resource: { kind: 'Bucket', name: 'files' } },
  );

/** No pod is ever made: workloads have no replicas, are suspended, or fit no node. */
const bodies: Record<string, (choose: Choose) => object> = {
  'apps/v1 Deployment': (choose) => ({
    spec: {
      replicas: 0,
      selector,
      template: pod(choose),
      strategy: choose('strategy', ...rolling({ maxSurge: 2 }, 'Recreate')),
      minReadySeconds: choose('ready', no, 0, 5),
    },
  }),
  'apps/v1 StatefulSet': (choose) => ({
    spec: {
      replicas: 0,
      selector,
      template: pod(choose),
      updateStrategy: choose('strategy', ...rolling({ partition: 2 }, 'OnDelete')),
      podManagementPolicy: choose('management', no, no, 'OrderedReady', 'Parallel'),
      persistentVolumeClaimRetentionPolicy: choose('retention', no, { whenScaled: 'Delete' }),
    },
  }),
  'apps/v1 DaemonSet': (choose) => ({
    spec: {
      selector,
      template: pod(choose, { nodeSelector: { fits: 'none' } }),
      updateStrategy: choose('strategy', ...rolling({ maxUnavailable: 2 }, 'OnDelete')),
    },
  }),
  'batch/v1 CronJob': (choose) => ({
    spec: {
      schedule: choose('schedule', '@daily', '0 1 * * *'),
      suspend: true,
      concurrencyPolicy: choose('concurrency', no, 'Forbid'),
      jobTemplate: {
        spec: { parallelism: choose('parallelism', no, 2), template: pod(choose, { restartPolicy: 'Never' }) },
      },
    },
  }),
  'batch/v1 Job': (choose) => ({
    spec: {
      suspend: true,
      parallelism: choose('parallelism', no, 2),
      completions: choose('completions', no, no, 1, 4),
      backoffLimit: choose('backoff', no, 0),
      template: {
        metadata: { labels: { app: 'job' } },
        spec: {
          restartPolicy: 'Never',
          serviceAccountName: choose('account', no, 'one'),
          containers: [{ name: 'main', image: 'job:1' }],
        },
      },
    },
  }),
  'v1 Service': (choose) => ({ spec: service(choose) }),
  'v1 ConfigMap': (choose) => {
    const data = texts(choose, 'data');
    return { data, binaryData: data?.a ? no : choose('binary', no, { a: 'AAE=' }) };
  },
  'v1 Secret': (choose) => ({
    data: choose('data', no, { a: 'eA==' }, { d: 'eQ==' }),
    stringData: texts(choose, 'texts'),
  }),
  'v1 ServiceAccount': (choose) => ({
    automountServiceAccountToken: choose('mount', no, false),
    imagePullSecrets: choose('pullSecrets', no, [{ name: 'one' }]),
    secrets: choose('secrets', no, [{ name: 'one' }], [{ name: 'two' }]),
  }),
  'rbac.authorization.k8s.io/v1 Role': (choose) => ({
    rules: choose(
      'rules',
      no,
      [{ apiGroups: [null], resources: ['pods'], verbs: ['get'] }],
      [{ apiGroups: ['apps'], resources: ['*'], verbs: ['list'] }],
    ),
  }),
  'networking.k8s.io/v1 NetworkPolicy': (choose) => ({
    spec: {
      podSelector: choose('selector', {}, selector),
      ingress: choose('ingress', no, [], [{}], [{ ports: [{ port: 80 }] }]),
      egress: choose('egress', no, [], [{ ports: [{ port: 53, protocol: 'UDP' }] }]),
      policyTypes: choose('types', no, no, no, ['Egress'], ['Ingress', 'Egress']),
    },
  }),
  'networking.k8s.io/v1 Ingress': (choose) => {
    const paths = [{ path: '/', pathType: 'Prefix', backend: backend(choose, 'backend') }];
    const rules = choose('rules', no, [{ host: 'example.com', http: { paths } }]);
    return {
      spec: {
        rules,
        defaultBackend: rules && choose('default', true, false) ? no : backend(choose, 'fallback'),
        ingressClassName: choose('class', no, 'nginx'),
      },
    };
  },
  'policy/v1 PodDisruptionBudget': (choose) => ({
    spec: {
      selector: choose('selector', {}, selector),
      ...choose<object>('budget', { minAvailable: 1 }, { maxUnavailable: '50%' }),
    },
  }),
  'autoscaling/v2 HorizontalPodAutoscaler': (choose) => ({
    spec: {
      scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'absent' },
      minReplicas: choose('min', no, 2),
      maxReplicas: 5,
      metrics: choose('metrics', no, [
        { type: 'Resource', resource: { name: 'memory', target: { type: 'Utilization', averageUtilization: 50 } } },
      ]),
      behavior: choose<object | undefined>(
        'behavior',
        no,
        { scaleDown: { stabilizationWindowSeconds: 60 } },
        { scaleUp: { selectPolicy: 'Min' } },
      ),
    },
  }),
  'GROUP/v1 Gadget': (choose) => ({
    spec: {
      size: choose('size', no, 1, 2),
      source: choose<object | undefined>(
        'source',
        no,
        { git: { url: 'a' } },
        { git: { url: 'b', branch: 'next' } },
        { image: 'c' },
      ),
      ports: listOf(
        choose('web', no, { name: 'web', port: 80 }, { name: 'web', port: 8080 }),
        choose('dns', no, { name: 'dns', port: 53 }),
      ),
      tags: choose('tags', no, [], ['a'], ['b', 'a']),
      options: texts(choose, 'options'),
      values: choose('values', no, {}, { deep: { on: true } }, { deep: {}, list: [1] }),
    },
    status: choose('status', no, { note: 'one' }, { note: 'two' }),
  }),
};

/** Those with more ways to go wrong come up more often. */
export const kinds = [
  ...Object.keys(bodies),
  ...['apps/v1 Deployment', 'v1 Service', 'GROUP/v1 Gadget'].flatMap((kind) => [kind, kind]),
];

export function manifestOf(kindName: string, name: string, group: string, choose: Choose) {
  const [apiVersion, kind] = kindName.replace('GROUP', group).split(' ');
  const labels = { part: 'test', ...choose('label', {}, { tier: 'front' }) };
  const metadata = { name, labels, annotations: texts(choose, 'annotations') };
  return JSON.parse(JSON.stringify({ apiVersion, kind, metadata, ...bodies[kindName](choose) }));
}

/** It has defaults, a one-of, a list with keys, a set, free-form values, and a `status` that is plain data. */
export function gadgetDefinition(group: string) {
  const [text, number] = [{ type: 'string' }, { type: 'integer' }];
  const struct = (properties: object, more = {}) => ({ type: 'object', properties, ...more });
  const git = struct({ url: text, branch: { ...text, default: 'main' } }, { required: ['url'] });
  const spec = struct({
    size: { ...number, default: 1 },
    source: struct({ git, image: text, mirror: text }, { oneOf: [{ required: ['git'] }, { required: ['image'] }] }),
    ports: {
      type: 'array',
      items: struct({ name: text, port: number }, { required: ['port'] }),
      'x-kubernetes-list-type': 'map',
      'x-kubernetes-list-map-keys': ['port'],
    },
    tags: { type: 'array', items: text, 'x-kubernetes-list-type': 'set' },
    options: { type: 'object', additionalProperties: text },
    values: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
  });
  const schema = { openAPIV3Schema: struct({ spec, status: struct({ note: text }) }) };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `gadgets.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind: 'Gadget', plural: 'gadgets' },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  };
}
