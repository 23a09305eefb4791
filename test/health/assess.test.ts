import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  assess,
  defaultHealthRules,
  loadHealthRules,
  loadLiveHealthRules,
  needsAssessing,
} from '../../src/health/index.ts';
import { parseManifests } from '../../src/manifest/index.ts';
import { condition, live } from './objects.ts';

/** `ready`, or the state and the cause. */
async function verdictOf(object, rules = defaultHealthRules, now = undefined) {
  const verdict = await assess(object, rules, now);
  return verdict.state === 'ready' ? 'ready' : `${verdict.unblocks ? 'unblocking' : verdict.state}: ${verdict.cause}`;
}

const having = (...conditions) => ({ conditions: conditions.map((each) => (each.type ? each : condition(each))) });
const workload = (kind, done) => (status, spec, metadata) =>
  live(kind, { metadata, spec: { replicas: 3, ...spec }, status: { observedGeneration: 2, ...done, ...status } });

const deployment = workload('Deployment', { replicas: 3, updatedReplicas: 3, availableReplicas: 3 });
const statefulSet = workload('StatefulSet', {
  replicas: 3,
  updatedReplicas: 3,
  readyReplicas: 3,
  availableReplicas: 3,
});
const daemonSet = workload('DaemonSet', { desiredNumberScheduled: 3, updatedNumberScheduled: 3, numberAvailable: 3 });
const replicaSet = workload('ReplicaSet', { replicas: 3, availableReplicas: 3 });
const app = workload('App', {});
const of = (kind) => (status, spec, metadata) => live(kind, { metadata, spec, status });
const [job, pod, claim, widget] = ['Job', 'Pod', 'PersistentVolumeClaim', 'Widget'].map(of);
const crd = (status) => of('CustomResourceDefinition')(status, { names: { plural: 'widgets', shortNames: ['w'] } });

const overdue = having(condition('Progressing=False', { reason: 'ProgressDeadlineExceeded' }));
const atLeast = (value) => ({
  annotations: { 'kapp.k14s.io/apps-v1-deployment-wait-minimum-replicas-available': value },
});
const onDelete = { updateStrategy: { type: 'OnDelete' } };
const partition = { updateStrategy: { rollingUpdate: { partition: 2 } } };
const address = { loadBalancer: { ingress: [{ hostname: 'lb' }] } };
const stuckOn = (reason) => ({
  phase: 'Pending',
  containerStatuses: [{ name: 'main', state: { waiting: { reason } } }],
});
const nameRefused = (name) => having(condition('NamesAccepted=False', { message: `"${name}" is already in use` }));
const deleted = { deletionTimestamp: '2025-01-01T00:00:00Z' };

test.for([
  ['a finished rollout', deployment({}), 'ready'],
  [
    'an unseen generation',
    deployment({ observedGeneration: 1, ...overdue }),
    'waiting: its controller has not yet seen generation 2',
  ],
  ['Recreate, while the old pods are available', deployment({ updatedReplicas: 0 }), 'waiting: 0 of 3 pods updated'],
  ['Recreate, between old and new', deployment({ replicas: 0, updatedReplicas: 0, availableReplicas: 0 }), 'waiting'],
  ['an old pod that makes up the number', deployment({ replicas: 4 }), 'waiting: 2 of 3 pods updated and available'],
  ['an old pod that is left', deployment({ replicas: 4, availableReplicas: 4 }), 'waiting: 1 old pod still'],
  ['scaling down', deployment({}, { replicas: 0 }), 'waiting: 3 surplus pods'],
  [
    'a passed deadline',
    deployment({ availableReplicas: 1, ...overdue }),
    'failed: the rollout passed its progress deadline',
  ],
  ['a passed deadline that was made up', deployment(overdue), 'ready'],
  [
    'a paused rollout',
    deployment({ updatedReplicas: 1, ...overdue }, { paused: true }),
    'waiting: the rollout is paused',
  ],
  ['a paused Deployment with nothing to do', deployment({}, { paused: true }), 'ready'],
  ['a minimum that is met', deployment({ availableReplicas: 2 }, {}, atLeast('50%')), 'ready'],
  ['a minimum that is rounded up', deployment({ availableReplicas: 1 }, {}, atLeast('34%')), 'waiting: 1 of 2'],
  [
    'a minimum that only old pods meet',
    deployment({ replicas: 4, updatedReplicas: 1 }, {}, atLeast('1')),
    'waiting: 0 of 1',
  ],
  ['a minimum above the replicas', deployment({}, {}, atLeast('10')), 'ready'],
  ['a StatefulSet', statefulSet({}), 'ready'],
  ['a StatefulSet with an unready pod', statefulSet({ readyReplicas: 2 }), 'waiting: 2 of 3 pods ready'],
  ['a StatefulSet that is rolling', statefulSet({ updatedReplicas: 2 }), 'waiting: 2 of 3 pods updated'],
  ['a partition that is done', statefulSet({ updatedReplicas: 1 }, partition), 'ready'],
  ['a partition that is not', statefulSet({ updatedReplicas: 0 }, partition), 'waiting: 0 of 1 pod updated'],
  ['a StatefulSet under OnDelete', statefulSet({ updatedReplicas: 0 }, onDelete), 'ready'],
  ['minReadySeconds', statefulSet({ availableReplicas: 2 }, { minReadySeconds: 5 }), 'waiting: 2 of 3 pods available'],
  ['a DaemonSet that is rolling', daemonSet({ updatedNumberScheduled: 1 }), 'waiting: 1 of 3 pods updated'],
  ['a DaemonSet under OnDelete', daemonSet({ updatedNumberScheduled: 0 }, onDelete), 'ready'],
  ['a DaemonSet without status', live('DaemonSet'), 'waiting'],
  ['a ReplicaSet', replicaSet({}), 'ready'],
  [
    'a refused ReplicaSet',
    replicaSet({ availableReplicas: 0, ...having('ReplicaFailure=True') }),
    'waiting: its pods are refused',
  ],
  ['a running Job', job({ active: 1, failed: 1 }), 'waiting: 0 of 1 pod completed, 1 failed'],
  ['a suspended Job', job({}, { suspend: true }), 'waiting: the job is suspended'],
  ['a complete Job', job(having('Complete=True')), 'ready'],
  ['a failing Job', job(having('FailureTarget=True')), 'failed'],
  ['a ready pod', pod({ phase: 'Running', ...having('Ready=True') }), 'ready'],
  ['a pod that succeeded', pod({ phase: 'Succeeded', ...having('Ready=False') }), 'ready'],
  ['an evicted pod', pod({ phase: 'Failed', reason: 'Evicted' }), 'failed: it was stopped (Evicted)'],
  [
    'an image that may yet be pushed',
    pod(stuckOn('ImagePullBackOff'), { nodeName: 'a' }),
    'waiting: container main cannot start',
  ],
  ['an image that cannot exist', pod(stuckOn('InvalidImageName'), { nodeName: 'a' }), 'failed'],
  ['a bound claim', claim({ phase: 'Bound' }), 'ready'],
  ['a lost claim', claim({ phase: 'Lost' }), 'failed'],
  ['a claim without a class', claim({ phase: 'Pending' }), 'waiting'],
  ['a plain Service', of('Service')({}, {}), 'ready'],
  [
    'a load balancer without an address',
    of('Service')({ loadBalancer: { ingress: [{}] } }, { type: 'LoadBalancer' }),
    'waiting',
  ],
  ['a load balancer with one', of('Service')(address, { type: 'LoadBalancer' }), 'ready'],
  ['an Ingress without an address', live('Ingress'), 'waiting'],
  ['an Ingress with one', of('Ingress')(address), 'ready'],
  ['a new CRD', crd(having('NamesAccepted=True', 'Established=False')), 'waiting'],
  ['an established CRD', crd(having('Established=True')), 'ready'],
  ['a CRD whose name is taken', crd(nameRefused('w')), 'failed'],
  ['a CRD that has since given up that name', crd(nameRefused('x')), 'waiting'],
  ['an APIService without a backend', of('APIService')(having('Available=False')), 'waiting'],
  ['an App', app(having('ReconcileSucceeded=True')), 'ready'],
  ["an App's earlier success", app({ observedGeneration: 1, ...having('ReconcileSucceeded=True') }), 'waiting'],
  [
    'a failed App',
    app({ usefulErrorMessage: 'no\nimage', ...having('ReconcileFailed=True') }),
    'failed: reconciling failed: no image',
  ],
  ['a paused App', app({ observedGeneration: 1 }, { paused: true }), 'waiting: it is paused'],
  ['a custom resource without status', live('Widget'), 'ready'],
  ['Ready=False alone', widget(having(condition('Ready=False', { reason: 'Slow' }))), 'waiting: Ready is False (Slow)'],
  ['Ready=Unknown', widget(having('Ready=Unknown')), 'waiting'],
  ['Reconciling', widget(having('Ready=True', 'Reconciling=True')), 'waiting'],
  ['Stalled', widget(having('Stalled=True')), 'failed'],
  ['Stalled at an earlier generation', widget({ observedGeneration: 1, ...having('Stalled=True') }), 'waiting'],
  ['Ready at an earlier generation', widget(having(condition('Ready=True', { observedGeneration: 1 }))), 'waiting'],
  ["another group's Deployment", { ...live('Deployment'), apiVersion: 'example.com/v1' }, 'ready'],
  [
    'a terminating object',
    deployment({}, {}, { ...deleted, finalizers: ['a/b', 'c'] }),
    'waiting: it is being deleted, held by finalizers a/b, c',
  ],
  [
    'a terminating Namespace',
    of('Namespace')(
      having(condition('NamespaceContentRemaining=True', { message: 'pods remain' })),
      { finalizers: ['kubernetes'] },
      deleted,
    ),
    'waiting: it is being deleted, held by finalizer kubernetes: pods remain',
  ],
])('%s', async ([, object, expected]) => {
  expect((await verdictOf(object)).slice(0, expected.length)).toBe(expected);
});

test.for([
  { name: 'waits for a consumer', className: 'late', state: 'ready' },
  {
    name: 'has its consumer',
    className: 'late',
    annotations: { 'volume.kubernetes.io/selected-node': 'a' },
    state: 'waiting',
  },
  { name: 'binds at once', className: 'prompt', state: 'waiting' },
  { name: 'names a missing class', className: 'absent', state: 'waiting' },
  { name: 'names a class that cannot be read', className: 'hidden', state: 'waiting' },
])('a pending claim that $name is $state', async ({ className, annotations, state }) => {
  const bindings = { late: 'with-first-pod', prompt: 'at-once', absent: 'missing', hidden: 'unknown' };
  const rules = { ...defaultHealthRules, cluster: { bindingOf: async (_, name) => bindings[name] } };
  const pending = claim({ phase: 'Pending' }, { storageClassName: className }, { annotations });
  expect((await assess(pending, rules)).state).toBe(state);
});

test('a status of any shape gets a verdict', async () => {
  const kinds = ['Deployment', 'StatefulSet', 'Job', 'Pod', 'Ingress', 'CustomResourceDefinition', 'App', 'Widget'];
  const fields = fc.constantFrom(
    'conditions',
    'phase',
    'replicas',
    'containerStatuses',
    'loadBalancer',
    'names',
    'nodeName',
  );
  const body = fc.oneof(fc.jsonValue(), fc.dictionary(fields, fc.jsonValue()));
  const judged = async (kind, spec, status) => {
    expect(await verdictOf(live(kind, { spec, status }))).toMatch(/^ready$|^\w+: \S/);
  };
  await fc.assert(fc.asyncProperty(fc.constantFrom(...kinds), body, body, judged), { seed: 1, numRuns: 500 });
});

describe('a wait rule', () => {
  const conditionMatchers = [
    condition('Done=True', { success: true, supportsObservedGeneration: true }),
    condition('Broken=True', { failure: true }),
    condition('Started=True', { unblockChanges: true }),
    condition('Shaky=True', { failure: true, timeout: 60_000 }),
  ];
  const waitRules = [
    { matches: ({ kind }) => kind === 'Widget', supportsObservedGeneration: true, conditionMatchers },
    { matches: () => true, evaluate: () => ({ state: 'failed', cause: 'by function' }) },
  ];
  const rules = { ...defaultHealthRules, waitRules };
  const done = condition('Done=True', { observedGeneration: 2 });
  const shaky = (time) => condition('Shaky=True', { lastTransitionTime: `2025-01-01T00:${time}Z` });

  test.for([
    ['takes the place of Ready', having('Ready=True'), 'waiting: its wait rule asks for Done=True'],
    ['succeeds', having(done), 'ready'],
    ['looks for failure first', having(done, 'Broken=True'), 'failed: Broken is True'],
    ['waits for the generation', { ...having(done), observedGeneration: 1 }, 'waiting'],
    ["waits for the condition's generation", having({ ...done, observedGeneration: 1 }), 'waiting'],
    ['unblocks', having('Started=True'), 'unblocking'],
    ['bears a failure within its timeout', having(shaky('01:30')), 'waiting'],
    ['fails after it', having(shaky('00:30')), 'failed: for more than 1m, Shaky is True'],
  ])('%s', async ([, status, expected]) => {
    const verdict = await verdictOf(
      widget({ observedGeneration: 2, ...status }),
      rules,
      Date.parse('2025-01-01T00:02:00Z'),
    );
    expect(verdict.slice(0, expected.length)).toBe(expected);
  });

  test('may be a function, and may match any kind', async () => {
    expect([await verdictOf(live('ConfigMap'), rules), needsAssessing(live('ConfigMap'), rules)]).toEqual([
      'failed: by function',
      true,
    ]);
  });
});

describe('checks', () => {
  const checked = (kind, checks, body) => {
    const annotations = Object.fromEntries(
      Object.entries(checks).map(([name, text]) => [`strake.dev/check.${name}`, text]),
    );
    return live(kind, { metadata: { annotations }, ...body });
  };
  const rulesFor = (object) => loadHealthRules(parseManifests(JSON.stringify(object, null, 1), 'app.json'), []);
  const hundred = `[${Array(100).fill(1)}]`;

  test.for([
    [
      'hold',
      {
        a: 'status.size + 1 == 3',
        b: 'self.status.ports.exists(p, p > 80)',
        c: 'object.kind.lowerAscii() == "widget"',
      },
      'ready',
    ],
    [
      'name the one that fails',
      { a: 'has(status.size)', b: 'status.size > 5' },
      'waiting: check b does not hold: status.size > 5',
    ],
    ['wait for a missing field', { a: 'status.later == 1' }, 'waiting: check a does not hold: status.later == 1 ('],
    ['fail when they give no boolean', { a: 'status.size' }, 'failed: check a cannot be used'],
    [
      'are cut short',
      { a: `${[...'abcde'].map((name) => `${hundred}.all(${name}, `).join('')}true)))))` },
      'failed: check a cannot be used: it ran',
    ],
  ])('%s', async ([, checks, expected]) => {
    const object = checked('Widget', checks, { status: { size: 2, ports: [80, 443] } });
    expect((await verdictOf(object, await rulesFor(object))).slice(0, expected.length)).toBe(expected);
  });

  test("add to the kind's own rule", async () => {
    const object = checked('Ingress', { a: 'false' });
    expect(await verdictOf(object, await rulesFor(object))).toMatch(
      /^waiting: no ingress controller.*; check a does not hold/,
    );
  });

  test('quote nothing of a Secret', async () => {
    const object = checked('Secret', { a: 'int(data.password) > 0' }, { data: { password: 'aHVudGVyMg==' } });
    const rules = await rulesFor(object);
    expect([await verdictOf(object, rules), needsAssessing(object, rules)]).toEqual([
      'waiting: check a does not hold',
      true,
    ]);
  });

  test.for([
    ['status.size >', 'not a valid CEL expression'],
    ['statsu.size > 1', 'did you mean status?'],
    ['status.ports.all(p, q > 1)', 'no variable q'],
    ['lenght(status.ports) > 1', 'no function lenght'],
  ])('%s is refused before a deploy, and is a verdict afterwards', async ([text, says]) => {
    const object = checked('Widget', { a: text });
    await expect(rulesFor(object)).rejects.toMatchObject({ at: { line: 11 }, message: expect.stringContaining(says) });
    expect(await verdictOf(object, await loadLiveHealthRules([object], []))).toMatch(/^failed: check a cannot be used/);
  });

  test('a minimum of replicas that is no number is refused too', async () => {
    await expect(rulesFor(deployment({}, {}, atLeast('most')))).rejects.toThrow('must be a number or a percentage');
  });
});

test.for([
  ['ConfigMap', undefined, false],
  ['Service', { type: 'ClusterIP' }, false],
  ['Service', { type: 'LoadBalancer' }, true],
  ['Deployment', {}, true],
  ['Widget', {}, true],
])('the body of a %s with spec %j is needed: %s', ([kind, spec, needed]) => {
  expect(needsAssessing(live(kind, { spec }), defaultHealthRules)).toBe(needed);
});
