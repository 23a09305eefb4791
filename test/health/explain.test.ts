import { expect } from 'vitest';
import { explain, LiveFacts } from '../../src/deploy/index.ts';
import { assess, defaultHealthRules } from '../../src/health/index.ts';
import { widgetDefinition } from '../kube/fixtures.ts';
import { test, until } from '../support/cluster.ts';
import { condition, ownedBy } from './objects.ts';
import { claimSpec, workload } from './workloads.ts';

const { signal } = new AbortController();

/** Waits until the object's explanation, as one text, matches. */
function explained(cluster, object, pattern: RegExp, client = cluster.client) {
  return until(async () => {
    const current = await cluster.get(object, object.metadata.name);
    const rules = { ...defaultHealthRules, cluster: new LiveFacts(client) };
    const [explanation] = await explain(client, [current], rules, signal);
    expect([explanation?.cause, ...(explanation?.details ?? [])].join('\n')).toMatch(pattern);
    return explanation;
  }, 30_000);
}

const claim = (name, className) => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: { name },
  spec: claimSpec(className),
});
const crashing = workload('Deployment', 'web', { script: { 'crash-loop': 'true', log: 'starting\nno database' } });

test.for([
  {
    name: 'a crash loop, with its log',
    object: crashing,
    says: /^pod web-\S+: container main .*exited with code 1.*last log lines of main:\n {2}starting\n {2}no database$/s,
  },
  {
    name: 'a failing pull',
    object: workload('DaemonSet', 'agent', { script: { 'fail-pull': 'true' } }),
    says: /^pod agent-\S+: container main cannot start \((ErrImagePull|ImagePullBackOff)\).*last warning/s,
  },
  {
    name: 'a pod that fits no node',
    object: workload('Deployment', 'web', { pod: { nodeSelector: { disk: 'none' } } }),
    says: /^pod web-\S+: it cannot be scheduled \(Unschedulable\): .*node affinity\/selector/,
  },
  {
    name: 'an unbound claim',
    object: workload('StatefulSet', 'db', {
      spec: { volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claimSpec('absent') }] },
    }),
    says: /^PersistentVolumeClaim data-db-0: it is not bound: there is no storage class absent; pod db-0 cannot be scheduled/,
  },
  {
    name: 'a refused pod, of which only an event tells',
    object: workload('StatefulSet', 'db', { pod: { serviceAccountName: 'absent' } }),
    says: /^0 of 1 pod ready: .*serviceaccount "absent" not found/,
  },
  {
    name: 'a failed Job',
    object: workload('Job', 'migrate', { script: { fail: 'true', 'exit-code': '3' }, spec: { backoffLimit: 0 } }),
    says: /^pod migrate-\S+: container main exited with code 3.*the job failed \(BackoffLimitExceeded\)/s,
  },
])('explains $name', async ({ object, says }, { cluster }) => {
  await cluster.create(object);

  expect(await explained(cluster, object, says)).toMatchObject({ fatal: false });
});

test('names the quota that refuses a pod', async ({ cluster }) => {
  await cluster.create({
    apiVersion: 'v1',
    kind: 'ResourceQuota',
    metadata: { name: 'none' },
    spec: { hard: { pods: '0' } },
  });
  await until(async () => (await cluster.get('ResourceQuota', 'none')).status?.used);
  const web = await cluster.create(workload('Deployment', 'web'));

  await explained(cluster, web, /its pods are refused \(FailedCreate\): .*exceeded quota: none/);
});

test("follows a custom resource through what its operator made, and a CRD's deletion to its instance", async ({
  cluster,
}) => {
  const { group, definition } = widgetDefinition(cluster);
  const crd = await cluster.create(definition);
  const metadata = { name: 'a', finalizers: ['example.com/hold'] };
  const status = { conditions: [condition('Ready=False')] };
  const widget = await cluster.create({ apiVersion: `${group}/v1`, kind: 'Widget', metadata, status });
  await cluster.create({ ...crashing, metadata: { name: 'web', ...ownedBy(widget) } });
  await explained(cluster, widget, /^pod web-\S+: container main .*Ready is False/s);

  await cluster.delete(crd, crd.metadata.name);

  await explained(cluster, crd, /^Widget a: it is being deleted, held by finalizer example.com\/hold/);
  await cluster.patch(widget, 'a', { metadata: { finalizers: null } });
});

test("names the pod that holds up a claim's deletion", async ({ cluster }) => {
  const data = await cluster.create(claim('data'));
  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
  await cluster.create(workload('StatefulSet', 'db', { pod: { volumes } }));
  await until(async () => (await cluster.get('Pod', 'db-0'))?.spec.nodeName);

  await cluster.delete(data, 'data');

  await explained(cluster, data, /kubernetes.io\/pvc-protection: pod db-0 still uses it/);
});

test('a claim that waits for its first pod is ready', async ({ cluster }) => {
  const metadata = { name: cluster.namespace };
  const late = { provisioner: 'example.com/late', volumeBindingMode: 'WaitForFirstConsumer' };
  await cluster.create({ apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass', metadata, ...late });
  const claims = [await cluster.create(claim('a', metadata.name)), await cluster.create(claim('b', 'absent'))];

  const tenant = await cluster.kubeconfigFor('tenant', [{ apiGroups: [''], resources: ['events'], verbs: ['list'] }]);

  for (const client of [cluster.client, await cluster.clientFor(tenant)]) {
    const rules = { ...defaultHealthRules, cluster: new LiveFacts(client) };
    await until(async () =>
      expect(await Promise.all(claims.map((each) => assess(each, rules)))).toMatchObject([
        { state: 'ready' },
        { state: 'waiting', cause: 'it is not bound: there is no storage class absent' },
      ]),
    );
  }
});

test('without rights on pods, it says what it knows and what it could not read', async ({ cluster }) => {
  const rules = [{ apiGroups: ['apps'], resources: ['deployments', 'replicasets'], verbs: ['get', 'list'] }];
  const client = cluster.clientFor(await cluster.kubeconfigFor('narrow', rules));
  await cluster.create(crashing);

  await explained(
    cluster,
    crashing,
    /^0 of 1 pod available\n.*no right to read Pod objects.*no right to read Event objects/s,
    client,
  );
});

test('forty unhealthy workloads cost no more requests than twenty', async ({ cluster }) => {
  const jobs = [];
  for (let i = 0; i < 40; i++)
    jobs.push(await cluster.create(workload('Job', `job-${i}`, { spec: { suspend: true } })));
  let requests = 0;
  const client = cluster.clientFor(cluster.kubeconfig, { onRequest: () => requests++ });
  await client.discover();
  const costOf = async (objects) => {
    const before = requests;
    expect(await explain(client, objects, defaultHealthRules, signal)).toHaveLength(objects.length);
    return requests - before;
  };

  expect([await costOf(jobs.slice(20)), await costOf(jobs)]).toEqual([11, 11]);
});
