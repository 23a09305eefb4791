import { expect } from 'vitest';
import { readManagerSettings } from '../../src/installs/desired/manager-settings.ts';
import { pathIn } from '../catalog/support.ts';
import { app, configMap } from '../controller/support.ts';
import { anInstall, aPackage } from '../packaging/objects.ts';
import { chart, prepare, release, kind as releaseKind } from '../releases/support.ts';
import { until } from '../support/cluster.ts';
import { test, visit } from '../support/dashboard.ts';
import { usePrograms } from '../support/programs.ts';

const annotations = { 'strake.dev/existing': 'adopt' };

const objects = (name: string, uid: string) => `apiVersion: v1
kind: ConfigMap
metadata: {name: ${name}}
data:
  uid: ${uid}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: ${name}}
`;
const template = [{ ytt: { valuesFrom: [{ downwardAPI: { items: [{ name: 'uid', fieldPath: 'metadata.uid' }] } }] } }];
const files = (name: string) => ({
  'values.yml': '#@data/values\n---\nuid: ""\n',
  'app.yml': `#@ load("@ytt:data", "data")\n${objects(name, '#@ data.values.uid')}`,
});

const pauseInSpec = (paused: true | null) => ({ spec: { paused } });

/** Each asks to adopt, under a ceiling that forbids it. The manager's raw option leaves the ServiceAccount of an App out. */
const rows = [
  {
    kind: 'app',
    name: 'by-app',
    type: 'App',
    ceiling: "the cluster's manager",
    creates: ['ConfigMap'],
    pause: pauseInSpec,
    declare: (name) => [app(name, [], { annotations, template, fetch: [{ inline: { paths: files(name) } }] })],
  },
  {
    kind: 'packageInstall',
    name: 'by-package',
    type: 'PackageInstall',
    ceiling: "the Package's author",
    creates: ['ConfigMap'],
    pause: pauseInSpec,
    declare(name) {
      const spec = { fetch: [{ inline: { paths: files(name) } }], template, deploy: [{ kapp: {} }] };
      const offer = aPackage('1.0.0', { annotations: { 'strake.dev/existing': 'refuse' }, template: { spec } });
      return [offer, anInstall(name, '1.0.0', { annotations })];
    },
  },
  {
    kind: 'release',
    name: 'by-release',
    type: releaseKind,
    ceiling: "the cluster's manager",
    creates: ['ConfigMap', 'ServiceAccount'],
    pause: (paused) => ({ metadata: { annotations: { 'crossplane.io/paused': paused && 'true' } } }),
    declare: (name, repository) => [release(repository, { name, annotations })],
  },
];

test('the command line, the dashboard and the controller make the same plan for every kind', async ({ own }) => {
  const { cluster } = own;
  const { namespace } = cluster;
  await usePrograms('helm');
  await cluster.create(configMap('strake-config', { existing: 'share-namespaces' }));
  await cluster.create(configMap('kapp-controller-config', { kappDeployRawOptions: '["--filter-kind=ConfigMap"]' }));
  const [repository, admin] = await Promise.all([
    prepare(cluster, { '1.0.0': chart('1.0.0', [objects('by-release', 'none')]) }),
    visit(cluster, { args: ['--namespace', namespace] }),
    own.start(),
  ]);

  async function compare({ kind, name, type, ceiling, creates, pause, declare }) {
    const diff = () => cluster.strake(['diff', '-a', name, '--controller-namespace', namespace, '--json']);
    const pending = () => admin.call(pathIn(cluster, 'deploy/pending', { kind, name }));
    const statusText = async () => JSON.stringify((await cluster.get(type, name)).status ?? {});
    await cluster.create(configMap(name));
    for (const object of declare(name, repository)) await cluster.create(object);

    await until(async () => (await statusText()).includes(ceiling));
    const [refusal, { body: problem }] = await Promise.all([diff(), pending()]);
    expect([refusal.code, refusal.stdout + refusal.stderr], kind).toEqual([1, expect.stringContaining(ceiling)]);
    expect(JSON.stringify(problem), kind).toContain(ceiling);

    await cluster.patch(type, name, pause(true));
    await until(async () => /paused/i.test(await statusText()));
    await cluster.delete('ConfigMap', name);
    const [{ code, stdout }, { body: shown }] = await Promise.all([diff(), pending()]);
    const plan = JSON.parse(stdout);
    expect([code, shown.digest], kind).toEqual([3, plan.digest]);
    expect(shown.changes.map((change) => change.kind).sort(), kind).toEqual(creates);
    const uid = (await cluster.get('App', name))?.metadata.uid ?? 'none';
    expect(JSON.stringify(plan.changes), kind).toContain(uid);

    await cluster.patch(type, name, pause(null));
    await until(async () => (await statusText()).includes('ReconcileSucceeded'));
    expect((await cluster.get('ConfigMap', name)).data, kind).toEqual({ uid });
    expect(Boolean(await cluster.get('ServiceAccount', name)), kind).toBe(creates.includes('ServiceAccount'));
    expect((await pending()).body.changes, kind).toEqual([]);
  }
  await Promise.all(rows.map(compare));

  // Someone who may read only strake-config learns the raw options from there.
  const rule = { apiGroups: [''], resources: ['configmaps'], resourceNames: ['strake-config'], verbs: ['get'] };
  const tenant = await cluster.clientFor(await cluster.kubeconfigFor('tenant', [rule]));
  const read = () => readManagerSettings(tenant, { namespace, signal: AbortSignal.timeout(10_000) });
  await until(async () => (await read()).deployRawOptions.join() === '--filter-kind=ConfigMap');
});
