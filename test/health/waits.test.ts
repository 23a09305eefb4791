import { expect } from 'vitest';
import { appIn, configMap, deployment, job, object, widgets } from '../deploy/support.ts';
import { test, until } from '../support/cluster.ts';
import { condition } from './objects.ts';

const everyVerb = ['get', 'list', 'create', 'update', 'patch', 'delete'];
const records = { apiGroups: [''], resources: ['configmaps', 'secrets'], verbs: everyVerb };
const readyColumn = { name: 'Ready', type: 'string', jsonPath: '.status.conditions[?(@.type=="Ready")].status' };
const report = (cluster, kind, name, status) => cluster.patch(kind, name, { status }, { subresource: 'status' });

const withConditions = {
  openAPIV3Schema: {
    type: 'object',
    properties: {
      spec: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
      status: {
        type: 'object',
        properties: {
          conditions: { type: 'array', items: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
        },
      },
    },
  },
};

test.for([
  { name: 'a column', promise: { additionalPrinterColumns: [readyColumn] } },
  { name: 'a described column', promise: { additionalPrinterColumns: [{ ...readyColumn, description: 'Usable?' }] } },
  { name: 'its schema', promise: { schema: withConditions } },
])(
  'a tenant waits for the first status that a CRD promises by $name, and prunes only then',
  async ({ promise }, { cluster }) => {
    const { crd, version, widget, kind, apiVersion } = widgets(cluster);
    await appIn(cluster, 'crd').deploy([crd([version('v1', promise)])]);
    await until(async () =>
      expect(await cluster.client.request({ method: 'GET', path: `/openapi/v3/apis/${apiVersion}` })).toBeDefined(),
    );
    const rights = [records, { apiGroups: [apiVersion.split('/')[0]], resources: ['widgets'], verbs: everyVerb }];
    const app = appIn(cluster, 'shop', { kubeconfig: await cluster.kubeconfigFor('tenant', rights) });
    await app.deploy([configMap('old')]);

    const run = app.startDeploy([widget('new')]);

    await until(() => expect(run.output.stdout + run.output.stderr).toContain('has not yet reported a status'));
    expect(await cluster.get('ConfigMap', 'old')).toBeDefined();
    await report(cluster, kind, 'new', { conditions: [condition('Ready=True')] });
    expect((await run.done).code).toBe(0);
    expect(await cluster.get('ConfigMap', 'old')).toBeUndefined();
  },
);

test('in the sandbox, what waits for a simulated operator is idle, and gets no status', async ({ cluster }) => {
  const { crd, version, widget, kind, apiVersion } = widgets(cluster);
  const rbac = 'rbac.authorization.k8s.io';
  const rules = [{ apiGroups: [apiVersion.split('/')[0]], resources: ['widgets/status'], verbs: ['update'] }];
  const app = appIn(cluster);

  const { stderr } = await app.deploy([
    crd([version('v1', { additionalPrinterColumns: [readyColumn] })]),
    object('v1', 'ServiceAccount', 'operator'),
    object(`${rbac}/v1`, 'Role', 'operator', { rules }),
    object(`${rbac}/v1`, 'RoleBinding', 'operator', {
      roleRef: { apiGroup: rbac, kind: 'Role', name: 'operator' },
      subjects: [{ kind: 'ServiceAccount', name: 'operator' }],
    }),
    deployment('operator', { pod: { serviceAccountName: 'operator' } }),
    widget('gear'),
  ]);

  expect(stderr).toMatch(/Widget \S+gear is not waited for: no operator runs in the sandbox/);
  expect((await cluster.get(kind, 'gear')).status).toBeUndefined();
  expect((await app.run('inspect')).stdout).toMatch(/Widget gear .* idle: no operator runs/);
  await report(cluster, kind, 'gear', { conditions: [condition('Ready=False')] });
  await until(async () => expect((await app.run('inspect')).stdout).toMatch(/Widget gear .* waiting: Ready is False/));
});

test.for([
  { verbs: ['list', 'watch'], fail: 'true', code: 1 },
  { verbs: [], fail: 'true', code: 1 },
  { verbs: [], fail: undefined, code: 0 },
])('a Job that deletes itself ends a deploy with $code, given $verbs', async ({ verbs, fail, code }, { cluster }) => {
  const jobs = { apiGroups: ['batch'], resources: ['jobs'], verbs: ['get', 'create', 'patch', 'delete', ...verbs] };
  const app = appIn(cluster, 'shop', { kubeconfig: await cluster.kubeconfigFor('ci', [records, jobs]) });
  const migrate = job('migrate', { node: { 'run-time': '1s', fail } });
  migrate.spec.ttlSecondsAfterFinished = 0;

  const { stderr, ...outcome } = await app.tryDeploy([migrate]);

  expect(outcome.code, stderr).toBe(code);
  expect(stderr.includes('BackoffLimitExceeded')).toBe(code === 1);
  await until(async () => expect((await cluster.get('Job', 'migrate'))?.spec.ttlSecondsAfterFinished ?? 0).toBe(0));
});

test('a progress deadline that passed before the run does not fail the run that mends it', async ({ cluster }) => {
  const env = [{ name: 'MODE', valueFrom: { configMapKeyRef: { name: 'settings', key: 'mode' } } }];
  const app = appIn(cluster);
  const web = (progressDeadlineSeconds) =>
    deployment('web', { spec: { progressDeadlineSeconds }, container: { env }, node: { 'ready-delay': '1s' } });
  expect((await app.tryDeploy([configMap('settings', { misspelt: '1' }), web(1)])).stderr).toContain(
    'progress deadline',
  );

  await app.deploy([configMap('settings', { mode: '1' }), web(120)]);
});
