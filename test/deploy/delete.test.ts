import { expect } from 'vitest';
import { test, until } from '../support/cluster.ts';
import {
  appIn,
  claim,
  configMap,
  deployment,
  describeWrite,
  kapp,
  namesOf,
  namespace,
  object,
  recordObjects,
  service,
  widgets,
} from './support.ts';

const hold = { finalizers: ['example.com/hold'] };

test('an app goes whole, with its pods, its namespace and its record, and nothing is created on the way', async ({
  cluster,
}) => {
  const name = `${cluster.namespace}-own`;
  const app = appIn(cluster);
  await app.deploy([
    namespace(name),
    deployment('web', { namespace: name }),
    service('web', {}, { namespace: name }),
    deployment('here'),
  ]);
  const proxy = await cluster.proxy();

  const { stderr } = await app.remove([], { kubeconfig: proxy.kubeconfig });

  expect([await cluster.get('Namespace', name), await cluster.list('Pod'), await recordObjects(cluster)]).toEqual([
    undefined,
    [],
    [],
  ]);
  expect(proxy.writes().filter(({ method }) => method === 'POST')).toEqual([]);
  expect(stderr).toBe('');
  expect((await app.remove()).stdout).toContain('nothing to delete');
});

test.for([
  {
    holds: "someone else's object",
    plant: (cluster, name) => cluster.create(configMap('theirs', {}, { namespace: name })),
  },
  {
    holds: 'a kept object',
    own: (name) => [configMap('theirs', {}, { namespace: name, annotations: kapp({ 'delete-strategy': 'orphan' }) })],
  },
])('a Namespace that holds $holds is left standing, and reported', async ({ plant, own }, { cluster }) => {
  const name = `${cluster.namespace}-own`;
  const app = appIn(cluster);
  await app.deploy([namespace(name), configMap('ours', {}, { namespace: name }), ...(own?.(name) ?? [])]);
  await plant?.(cluster, name);

  const { stdout } = await app.remove();

  expect(stdout).toContain(`left Namespace ${name} standing: it still holds ConfigMap ${name}/theirs`);
  expect((await cluster.get('Namespace', name)).status.phase).toBe('Active');
  expect((await cluster.get('ConfigMap', 'theirs', name)).metadata.labels?.['strake.dev/app']).toBeUndefined();
  expect(await cluster.get('ConfigMap', 'ours', name)).toBeUndefined();
});

test('a Namespace whose contents cannot all be listed is left standing', async ({ cluster }) => {
  const name = `${cluster.namespace}-own`;
  const app = appIn(cluster);
  await app.deploy([namespace(name)]);
  const proxy = await cluster.proxy((request) => request.path.endsWith(`${name}/secrets`) && request.respond(403));

  const { stdout } = await app.remove([], { kubeconfig: proxy.kubeconfig });

  expect(stdout).toContain('not all that it holds can be listed');
  expect((await cluster.get('Namespace', name)).status.phase).toBe('Active');
});

test('a kind that goes while a Namespace is searched does not keep it standing', async ({ cluster }) => {
  const name = `${cluster.namespace}-own`;
  const { crd, name: crdName } = widgets(cluster);
  const app = appIn(cluster);
  await appIn(cluster, 'kinds').deploy([crd()]);
  await app.deploy([namespace(name)]);
  const proxy = await cluster.proxy(async (request) => {
    if (!request.path.endsWith(`${name}/widgets`) || !request.path.includes(`/${cluster.namespace}.`)) return;
    await appIn(cluster, 'kinds').remove();
    request.respond(404);
  });

  const { stdout } = await app.remove(['--wait=false'], { kubeconfig: proxy.kubeconfig });

  expect(await cluster.get('CustomResourceDefinition', crdName)).toBeUndefined();
  expect(stdout).toContain(`deleted Namespace ${name}`);
});

test('a CRD that was never established is deleted', async ({ cluster }) => {
  const { crd } = widgets(cluster);
  const { group, ...spec } = crd().spec;
  const rival = object(crd().apiVersion, crd().kind, `rivals.${group}`, {
    spec: { ...spec, group, names: { kind: 'Widget', plural: 'rivals' } },
  });
  const app = appIn(cluster);
  await appIn(cluster, 'first').deploy([crd()]);
  expect((await app.tryDeploy([rival])).stderr).toContain('its names are refused');

  await app.remove();

  expect(await cluster.get('CustomResourceDefinition', `rivals.${group}`)).toBeUndefined();
});

test("a CRD with someone else's instance is left standing", async ({ cluster }) => {
  const { crd, widget, kind, name } = widgets(cluster);
  const app = appIn(cluster);
  await app.deploy([crd(), widget('ours')]);
  await cluster.create(widget('theirs'));

  const { stdout } = await app.remove();

  expect(stdout).toContain(`left CustomResourceDefinition ${name} standing`);
  expect(await namesOf(cluster, kind)).toEqual(['theirs']);
});

test('a delete works when the CRD is already gone', async ({ cluster }) => {
  const { crd, widget, name } = widgets(cluster);
  const app = appIn(cluster);
  await app.deploy([crd(), widget('one'), configMap('settings')]);
  await cluster.delete('CustomResourceDefinition', name);
  await until(async () => !(await cluster.get('CustomResourceDefinition', name)));

  await app.remove();

  expect([await namesOf(cluster, 'ConfigMap'), await recordObjects(cluster)]).toEqual([[], []]);
});

test('an object whose CRD serves no version is not taken for gone', async ({ cluster }) => {
  const { crd, widget, version, kind } = widgets(cluster);
  await cluster.apply(crd());
  await cluster.typeOf(kind);
  const app = appIn(cluster);
  await app.deploy([widget('one')]);
  await cluster.apply(crd([version('v1', { served: false })]));
  await until(
    async () =>
      !(await cluster.client.discover({ fresh: true })).types.some((type) => `${type.kind}.${type.group}` === kind),
  );

  const blind = await app.run('delete', ['-y']);
  await cluster.apply(crd());
  await cluster.typeOf(kind);
  await app.remove();

  expect(blind).toMatchObject({ code: 1, stderr: expect.stringContaining('serves no version') });
  expect(await cluster.list(kind)).toEqual([]);
});

test('a stuck deletion times out naming the finalizer, spares the controller, and can be taken up again', async ({
  cluster,
}) => {
  const { crd, widget, kind } = widgets(cluster);
  const app = appIn(cluster);
  await app.deploy([crd(), widget('one', {}, hold), deployment('operator', { spec: { replicas: 0 } })]);

  // The time is up before the watch has said anything.
  const { kubeconfig } = await cluster.proxy(
    (request) => request.path.endsWith('/widgets') && request.query.has('labelSelector') && request.hold(),
  );

  const stuck = await app.run('delete', ['-y', '--wait-timeout', '1s'], { kubeconfig });
  expect(await namesOf(cluster, 'Deployment')).toEqual(['operator']);
  await cluster.patch(kind, 'one', { metadata: { finalizers: null } });
  await app.remove();

  expect(stuck.stderr).toMatch(/timed out[\s\S]*Widget .*\/one: .*example.com\/hold/);
  expect(await namesOf(cluster, 'Deployment')).toEqual([]);
});

test('a deploy waits for what an earlier delete left terminating', async ({ cluster }) => {
  const app = appIn(cluster);
  await app.deploy([configMap('settings', {}, hold)]);
  await app.remove(['--wait=false']);

  const { output, done } = app.startDeploy([configMap('settings', { life: 'second' })]);
  await until(() => output.stdout.includes('example.com/hold'));
  await cluster.patch('ConfigMap', 'settings', { metadata: { finalizers: null } });

  expect((await done).code).toBe(0);
  expect((await cluster.get('ConfigMap', 'settings')).data).toEqual({ life: 'second' });
});

test("a StatefulSet's claims stay, unless their template says otherwise", async ({ cluster }) => {
  const volumeClaimTemplates = [claim('kept'), claim('scratch', { annotations: kapp({ 'owned-for-deletion': '' }) })];
  const app = appIn(cluster);
  await app.deploy([deployment('db', { kind: 'StatefulSet', spec: { serviceName: 'db', volumeClaimTemplates } })]);

  await app.remove();

  expect(await namesOf(cluster, 'PersistentVolumeClaim')).toEqual(['kept-db-0']);
});

test('the old is pruned only once the new is there and healthy', async ({ cluster }) => {
  const app = appIn(cluster);
  await app.deploy([deployment('old')]);

  const invalid = await app.tryDeploy([deployment('new', { container: { name: 'Not A Name' } })]);
  const unhealthy = await app.tryDeploy(
    [deployment('new', { node: { 'fail-pull': 'true' } })],
    ['--wait-timeout', '1s'],
  );
  expect([invalid.code, unhealthy.code, await namesOf(cluster, 'Deployment')]).toEqual([1, 1, ['new', 'old']]);

  await app.deploy([deployment('new')]);
  expect(await namesOf(cluster, 'Deployment')).toEqual(['new']);
});

test('pruning a claim, or a CRD that has instances, needs consent', async ({ cluster }) => {
  const { crd, widget, name } = widgets(cluster);
  const app = appIn(cluster);
  await app.deploy([configMap('settings'), claim('data'), crd(), widget('one')]);

  const { code, stderr, writes } = await app.watchDeploy([configMap('settings')]);
  await app.deploy([configMap('settings')], ['--dangerous-allow-data-loss']);

  expect({ code, writes }).toEqual({ code: 1, writes: [] });
  expect(stderr).toMatch(/PersistentVolumeClaim .*data: .*\n.*which has instances[\s\S]*--dangerous-allow-data-loss/);
  expect([
    await cluster.get('PersistentVolumeClaim', 'data'),
    await cluster.get('CustomResourceDefinition', name),
  ]).toEqual([undefined, undefined]);
});

test("a Namespace or CRD that the app's objects still need is not pruned", async ({ cluster }) => {
  const { crd, widget, kind } = widgets(cluster);
  const name = `${cluster.namespace}-own`;
  const inside = widget('one', {}, { namespace: name });
  const app = appIn(cluster);
  await app.deploy([namespace(name), crd(), inside]);

  await app.deploy([inside]);

  expect((await cluster.get(kind, 'one', name)).metadata.deletionTimestamp).toBeUndefined();
  expect((await app.watchDeploy([inside])).writes).toEqual([]);
});

test('an empty input prunes nothing without consent', async ({ cluster }) => {
  const app = appIn(cluster);
  await app.deploy([configMap('settings')]);

  const refused = await app.run('deploy', ['-f', '-', '-y'], { input: '# nothing\n---\n' });
  expect(refused.stderr).toContain('--dangerous-allow-empty-list-of-resources');
  expect(await namesOf(cluster, 'ConfigMap')).toEqual(['settings']);

  await app.deploy([], ['--dangerous-allow-empty-list-of-resources']);
  expect(await namesOf(cluster, 'ConfigMap')).toEqual([]);
});

test('--patch and the filters act on a part, and the record keeps the rest', async ({ cluster }) => {
  const app = appIn(cluster);
  await app.deploy([configMap('a'), configMap('b'), service('web')]);

  await app.deploy([configMap('c')], ['--patch']);
  await app.deploy([configMap('a'), configMap('d')], ['--filter-name', 'a,b']);
  expect(await namesOf(cluster, 'ConfigMap')).toEqual(['a', 'c']);

  await app.remove(['--filter-kind', 'Config%']);
  expect([await namesOf(cluster, 'ConfigMap'), await namesOf(cluster, 'Service')]).toEqual([[], ['web']]);

  await app.remove();
  expect([await namesOf(cluster, 'Service'), await recordObjects(cluster)]).toEqual([[], []]);
});

test('failing deletes do not make the record grow', async ({ cluster }) => {
  const app = appIn(cluster);
  await app.deploy([configMap('settings')]);
  const before = (await recordObjects(cluster)).map(({ metadata }) => metadata.name);
  const proxy = await cluster.proxy(
    (request) => describeWrite(request) === 'DELETE configmaps/settings' && request.respond(403),
  );

  for (let attempt = 0; attempt < 3; attempt++) {
    expect((await app.run('delete', ['-y'], { kubeconfig: proxy.kubeconfig })).stderr).toContain(
      'cannot delete ConfigMap',
    );
  }

  expect((await recordObjects(cluster)).map(({ metadata }) => metadata.name)).toEqual(before);
});

test('an identity with one namespace, no Secrets and no watch deploys, waits and deletes', async ({ cluster }) => {
  const verbs = ['get', 'create', 'update', 'patch', 'delete'];
  const kubeconfig = await cluster.kubeconfigFor('tenant', [
    { apiGroups: ['', 'apps'], resources: ['configmaps', 'deployments'], verbs },
  ]);
  const app = appIn(cluster, 'shop', { kubeconfig });

  const { stdout, stderr } = await app.deploy([
    deployment('web'),
    ...['a', 'b', 'c', 'd'].map((name) => configMap(name)),
  ]);
  await app.remove();

  expect(stdout).toContain('ready Deployment');
  expect(stderr).toContain('no history is kept');
  expect([await namesOf(cluster, 'ConfigMap'), await namesOf(cluster, 'Deployment')]).toEqual([[], []]);
});

test('an identity that may not even read the record is told all that it lacks', async ({ cluster }) => {
  const kubeconfig = await cluster.kubeconfigFor('tenant', [
    { apiGroups: [''], resources: ['services'], verbs: ['get'] },
  ]);

  const { stderr } = await appIn(cluster, 'shop', { kubeconfig }).tryDeploy([service('web'), deployment('web')]);

  expect(stderr).toMatch(
    /create, get, patch on deployments.*\n.*create, get, update on configmaps.*\n.*create, patch on services/,
  );
});

test("one review answers for a namespace's rights, and a right to one object is not taken for all", async ({
  cluster,
}) => {
  const verbs = ['get', 'create', 'update', 'patch'];
  const kubeconfig = await cluster.kubeconfigFor('tenant', [
    { apiGroups: [''], resources: ['configmaps', 'secrets'], verbs },
    { apiGroups: [''], resources: ['services'], verbs: ['get', 'create'] },
    { apiGroups: [''], resources: ['services'], verbs: ['patch'], resourceNames: ['other'] },
  ]);
  const proxy = await cluster.proxy(undefined, { kubeconfig });
  const app = appIn(cluster, 'shop', { kubeconfig: proxy.kubeconfig });

  await app.deploy([configMap('a')]);
  expect(proxy.requests.filter(({ path }) => /(rules|access)reviews$/.test(path))).toHaveLength(1);

  expect((await app.tryDeploy([service('web')])).stderr).toMatch(/nothing was written[\s\S]*patch on services/);
});

test('missing rights are all listed before the first write', async ({ cluster }) => {
  const rbac = 'rbac.authorization.k8s.io';
  const kubeconfig = await cluster.kubeconfigFor('tenant', [
    {
      apiGroups: ['', rbac],
      resources: ['configmaps', 'roles'],
      verbs: ['get', 'list', 'create', 'update', 'patch', 'delete'],
    },
    { apiGroups: ['', 'apps'], resources: ['services', 'deployments'], verbs: ['get', 'create'] },
  ]);
  const role = object(`${rbac}/v1`, 'Role', 'reader', {
    rules: [{ apiGroups: [''], resources: ['secrets'], verbs: ['get'] }],
  });
  const app = appIn(cluster, 'shop', { kubeconfig });

  const readable = await app.watchDeploy([configMap('a'), service('web'), deployment('web'), role]);
  const unreadable = await app.watchDeploy([service('web'), object('v1', 'ServiceAccount', 'web')]);

  expect(readable.stderr).toMatch(
    /patch on deployments.apps in namespace.*\n.*patch on services.*\n.*what Role .*reader grants.*secrets/,
  );
  expect(unreadable.stderr).toMatch(/create, get, patch on serviceaccounts.*\n.*patch on services/);
  expect([...readable.writes, ...unreadable.writes]).toEqual([]);
});
