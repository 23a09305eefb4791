import { expect, test } from 'vitest';
import { defaultHealthRules, diagnose, Family, loadLiveHealthRules } from '../../src/health/index.ts';
import { condition, live, ownedBy } from './objects.ts';

const revision = (number) => ({ annotations: { 'deployment.kubernetes.io/revision': `${number}` } });
const web = live('Deployment', { metadata: revision(2), status: { observedGeneration: 2 } });
const [oldSet, newSet] = [1, 2].map((number) =>
  live('ReplicaSet', { metadata: { ...revision(number), ...ownedBy(web) } }),
);

function pod(name, owner, container, status = {}) {
  const containerStatuses = [{ name: 'main', ...container }];
  return live('Pod', {
    metadata: { name, ...ownedBy(owner) },
    spec: { nodeName: 'a' },
    status: { containerStatuses, ...status },
  });
}

const stuck = (reason) => ({ state: { waiting: { reason } } });
const crashing = {
  ...stuck('CrashLoopBackOff'),
  restartCount: 4,
  lastState: { terminated: { exitCode: 137, reason: 'OOMKilled' } },
};
const warning = ({ metadata: { uid } }, reason, message) =>
  live('Event', { type: 'Warning', involvedObject: { uid }, reason, message, lastTimestamp: '2025-01-01T00:00:00Z' });
const diagnosisOf = (root, members, events = [], rules = defaultHealthRules) =>
  diagnose(root, { family: new Family([root, oldSet, newSet, ...members]), events }, rules);

test('a crash loop names the pod, the container, the exit and the log to read', async () => {
  expect(
    await diagnosisOf(web, [pod('starting', newSet, stuck('ContainerCreating')), pod('bad', newSet, crashing)]),
  ).toMatchObject({
    cause: 'pod bad: container main keeps crashing (CrashLoopBackOff); its last run exited with code 137 (OOMKilled)',
    container: { name: 'main', restarts: 4, log: 'previous' },
    culprit: '/Pod/shop/bad',
    fatal: false,
    otherPods: 1,
  });
});

test('a Job past its deadline does not blame the pod that it is deleting', async () => {
  const job = live('Job', { status: { conditions: [condition('Failed=True', { reason: 'DeadlineExceeded' })] } });
  const ending = live('Pod', { metadata: { ...ownedBy(job), deletionTimestamp: '2025-01-01T00:00:00Z' } });
  expect((await diagnosisOf(job, [ending])).cause).toContain('DeadlineExceeded');
});

const hopeless = stuck('InvalidImageName');
const evicted = { phase: 'Failed', reason: 'Evicted' };

test.for([
  { name: 'a bad image name is fatal', pods: [pod('new', newSet, hopeless)], blamed: 'new', fatal: true },
  { name: 'but not in an old revision', pods: [pod('old', oldSet, hopeless)], blamed: 'old' },
  {
    name: 'the current revision comes first',
    pods: [pod('old', oldSet, hopeless), pod('new', newSet, {})],
    blamed: 'new',
  },
  {
    name: 'an evicted pod comes last',
    pods: [pod('gone', newSet, {}, evicted), pod('new', newSet, {})],
    blamed: 'new',
  },
  { name: "a stranger's pod is not blamed", pods: [pod('other', live('ReplicaSet'), hopeless)], blamed: 'deployment' },
  {
    name: 'no pod is blamed before the controller has seen the new spec',
    root: { ...web, status: { observedGeneration: 1 } },
    pods: [pod('new', newSet, hopeless)],
    blamed: 'deployment',
  },
])('$name', async ({ root = web, pods, blamed, fatal = false }) => {
  expect(await diagnosisOf(root, pods)).toMatchObject({ culprit: expect.stringMatching(`/${blamed}$`), fatal });
});

test("a failing probe is told by the pod's own event", async () => {
  const unready = pod('a', newSet, { state: { running: {} } });
  const events = [
    warning(unready, 'Unhealthy', 'Readiness probe failed: 503'),
    warning(web, 'Unhealthy', 'of another'),
  ];

  expect((await diagnosisOf(web, [unready], events)).cause).toBe(
    'pod a: container main is running but not ready: Readiness probe failed: 503',
  );
});

test('a scheduled pod is not reported with what kept it from a node', async () => {
  const starting = pod('a', newSet, {});

  expect(
    (await diagnosisOf(web, [starting], [warning(starting, 'FailedScheduling', 'no node')])).event,
  ).toBeUndefined();
});

test('a failing check is not put down to a pod', async () => {
  const object = live('Widget', { metadata: { annotations: { 'strake.dev/check.size': 'false' } } });
  const rules = await loadLiveHealthRules([object], []);

  expect((await diagnosisOf(object, [pod('a', object, crashing)], [], rules)).cause).toBe(
    'check size does not hold: false',
  );
});

test('owner references that form a cycle end', async () => {
  const object = live('Widget', { status: { conditions: [condition('Ready=False')] } });
  const child = pod('a', object, hopeless);
  Object.assign(object.metadata, ownedBy(child));

  expect(await diagnosisOf(object, [child])).toMatchObject({ culprit: '/Pod/shop/a', fatal: false });
});

test('a deletion in the foreground is followed to the finalizer that holds it', async () => {
  const deleting = (object, finalizer) => ({
    ...object,
    metadata: {
      ...object.metadata,
      deletionTimestamp: '2025-01-01T00:00:30Z',
      deletionGracePeriodSeconds: 30,
      finalizers: [finalizer],
    },
  });

  expect(
    await diagnosisOf(deleting(web, 'foregroundDeletion'), [deleting(pod('a', newSet, {}), 'example.com/hold')]),
  ).toMatchObject({
    cause: 'pod a: it is being deleted, held by finalizer example.com/hold',
    since: '2025-01-01T00:00:00Z',
  });
});
