import { expect } from 'vitest';
import { unpack } from '../../src/deploy/index.ts';
import { test, until } from '../support/cluster.ts';
import {
  appIn,
  claim,
  configMap,
  decoded,
  deployment,
  describeWrite,
  job,
  kapp,
  namesOf,
  object,
  recordObjects,
  secret,
  service,
  uidOf,
  widgets,
} from './support.ts';

const containerOf = async (cluster, name) => (await cluster.get('Deployment', name)).spec.template.spec.containers[0];
const variables = (...names) => names.map((name) => ({ name, value: name.toLowerCase() }));
const inMain = (index = 0) => `/spec/template/spec/containers/${index}`;

test('a second deploy sends nothing but reads', async ({ cluster }) => {
  const { crd, widget } = widgets(cluster);
  const aggregated = object('rbac.authorization.k8s.io/v1', 'ClusterRole', cluster.namespace, {
    aggregationRule: {
      clusterRoleSelectors: [{ matchLabels: { 'rbac.authorization.k8s.io/aggregate-to-view': 'true' } }],
    },
    rules: [],
  });
  const web = deployment('web', { container: { resources: { requests: { cpu: 0.1 } } } });
  const resources = [
    widget('one'),
    crd(),
    web,
    service('web'),
    secret('login', { password: 'hunter2' }),
    claim('data'),
    job('once'),
    aggregated,
  ];
  const app = appIn(cluster);
  await app.deploy(resources);
  await until(async () => (await cluster.get('ClusterRole', cluster.namespace)).rules?.length);

  const { stdout, requests } = await app.watchDeploy(resources);

  expect(requests.filter(({ method }) => method !== 'GET').map(({ path }) => path)).toEqual([]);
  expect(stdout).toContain('No changes');
  expect((await app.diff(resources)).code).toBe(0);
  expect((await cluster.get('Deployment', 'web')).spec.selector).toEqual(web.spec.selector);
});

test('one changed object is the only one written', async ({ cluster }) => {
  const app = appIn(cluster);
  const others = ['b', 'c', 'd', 'e'].map((name) => configMap(name));
  await app.deploy([configMap('a'), ...others]);

  const { writes, requests } = await app.watchDeploy([configMap('a', { key: 'new' }), ...others]);

  expect(writes.filter((write) => !/strake\.cli|secrets/.test(write))).toEqual(['PATCH configmaps/a']);
  const checks = requests.filter(({ query, path }) => query.has('dryRun') || path.startsWith('/openapi'));
  expect(checks.map(describeWrite)).toEqual(['PATCH configmaps/a']);
});

test('a hand edit is shown and repaired, and what others add stays', async ({ cluster }) => {
  const { crd, widget, kind } = widgets(cluster);
  const resources = [crd(), widget('one', { size: 1, color: 'red' }), secret('login', { password: 'hunter2' })];
  const app = appIn(cluster);
  await app.deploy(resources);
  await cluster.patch(kind, 'one', { spec: { size: 5, color: null, theirs: true } });
  await cluster.patch('Secret', 'login', { stringData: { password: 'edited-by-hand' } });

  const diff = await app.diff(resources);
  await app.deploy(resources);

  expect(diff.code).toBe(3);
  expect(diff.stdout).toMatch(/edited by test[\s\S]*- +size: 5\n +\+ +size: 1/);
  expect(diff.stdout).not.toMatch(/hunter2|edited-by-hand|aHVudGVyMg/);
  expect((await cluster.get(kind, 'one')).spec).toEqual({ size: 1, color: 'red', theirs: true });
  expect(decoded(await cluster.get('Secret', 'login'), 'password')).toBe('hunter2');
  expect(await app.history()).toHaveLength(1);
});

test('a field that others add is no drift, and a reordered list is', async ({ cluster }) => {
  const resources = [deployment('web', { spec: { replicas: 0 }, container: { env: variables('A', 'B') } })];
  const app = appIn(cluster);
  await app.deploy(resources);

  await cluster.patch('Deployment', 'web', { spec: { minReadySeconds: 1 } });
  expect((await app.watchDeploy(resources)).writes).toEqual([]);

  await cluster.patch('Deployment', 'web', [{ op: 'move', from: `${inMain()}/env/1`, path: `${inMain()}/env/0` }]);
  await app.deploy(resources);
  expect((await containerOf(cluster, 'web')).env).toEqual(variables('A', 'B'));
});

test('a dropped field leaves the cluster in one rollout, even after someone has edited it', async ({ cluster }) => {
  const livenessProbe = { httpGet: { port: 80 } };
  const web = (container) => [deployment('web', { spec: { replicas: 0 }, container })];
  const app = appIn(cluster);
  await app.deploy(web({ env: variables('KEPT', 'EDITED', 'PLAIN'), livenessProbe, workingDir: '/srv' }));
  await cluster.patch('Deployment', 'web', [
    { op: 'replace', path: `${inMain()}/env/1/value`, value: 'by hand' },
    { op: 'replace', path: `${inMain()}/workingDir`, value: '/tmp' },
    { op: 'add', path: `${inMain()}/env/-`, value: variables('THEIRS')[0] },
  ]);
  const { generation } = (await cluster.get('Deployment', 'web')).metadata;

  const diff = await app.diff(web({ env: variables('KEPT') }));
  await app.deploy(web({ env: variables('KEPT') }));

  const container = await containerOf(cluster, 'web');
  expect(container.env).toEqual(variables('KEPT', 'THEIRS'));
  expect([container.livenessProbe, container.workingDir]).toEqual([undefined, undefined]);
  expect((await cluster.get('Deployment', 'web')).metadata.generation).toBe(generation + 1);
  expect(diff.stdout).toMatch(/- +workingDir: \/tmp/);
});

test('a dropped field that another applier asks for stays, and is reported', async ({ cluster }) => {
  const app = appIn(cluster);
  await app.deploy([configMap('settings', { a: '1', b: '2' })]);
  await cluster.apply(configMap('settings', { b: '2' }), 'operator');

  const { stderr } = await app.deploy([configMap('settings', { a: '1' })]);

  expect(stderr).toContain('data.b is no longer in the manifest, and stays because operator applies it too');
  expect((await cluster.get('ConfigMap', 'settings')).data).toEqual({ a: '1', b: '2' });
});

test('a resource that moves to another API version is the same resource, also once the old one is removed', async ({
  cluster,
}) => {
  const { crd, widget, version, kind, name } = widgets(cluster);
  const app = appIn(cluster);
  await app.deploy([crd(), widget('one', { size: 1, old: true })]);
  const uid = await uidOf(cluster, kind, 'one');

  await app.deploy([
    crd([version('v1', { storage: false }), version('v2')]),
    widget('one', { size: 1, old: true }),
    widget('two'),
  ]);
  await cluster.patch(
    'CustomResourceDefinition',
    name,
    { status: { storedVersions: ['v2'] } },
    { subresource: 'status' },
  );
  // Until the server answers in v2, it stores in v1, and could then not read the object once v1 is gone.
  const inV2 = widget('one', {}, { version: 'v2' });
  await until(() => cluster.get(inV2, 'one'));
  for (const each of ['one', 'two']) await cluster.patch(inV2, each, { metadata: { labels: { stored: 'anew' } } });
  await app.deploy([crd([version('v2')]), widget('one', { size: 2 }, { version: 'v2' })]);

  expect(await cluster.list(kind)).toMatchObject([{ metadata: { uid } }]);
  expect((await cluster.get(kind, 'one')).spec).toEqual({ size: 2 });
});

test("replicas yield to an autoscaler, and are the manifest's again without it", async ({ cluster }) => {
  const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
  const autoscaler = object('autoscaling/v2', 'HorizontalPodAutoscaler', 'web', {
    spec: { scaleTargetRef, minReplicas: 1, maxReplicas: 5 },
  });
  const web = (image) => deployment('web', { container: { image } });
  const app = appIn(cluster);
  await app.deploy([web('web:1'), autoscaler], ['--wait=false']);
  await cluster.patch('Deployment', 'web', { spec: { replicas: 3 } }, { subresource: 'scale' });

  expect((await app.diff([web('web:1'), autoscaler])).code).toBe(0);
  expect((await app.watchDeploy([web('web:1'), autoscaler], ['--wait=false'])).writes).toEqual([]);
  await app.deploy([web('web:2'), autoscaler], ['--wait=false']);
  expect((await cluster.get('Deployment', 'web')).spec.replicas).toBe(3);

  await app.deploy([web('web:3')], ['--wait=false']);
  expect((await cluster.get('Deployment', 'web')).spec.replicas).toBe(1);
});

test('a restart costs no write, but an edit that only adds to a whole value is repaired', async ({ cluster }) => {
  const policy = object('networking.k8s.io/v1', 'NetworkPolicy', 'all', { spec: { podSelector: {} } });
  const resources = [deployment('web', { spec: { replicas: 0 } }), policy];
  const app = appIn(cluster);
  await app.deploy(resources);
  await cluster.patch('Deployment', 'web', { spec: { template: { metadata: { annotations: { restarted: 'now' } } } } });
  await cluster.patch('NetworkPolicy', 'all', { spec: { podSelector: { matchLabels: { only: 'these' } } } });

  const { writes } = await app.watchDeploy(resources);

  expect(writes.filter((write) => write.startsWith('PATCH'))).toEqual(['PATCH networkpolicies/all']);
  expect((await cluster.get('NetworkPolicy', 'all')).spec.podSelector).toEqual({});
});

test('repeated list items are merged, or placed where they contradict each other', async ({ cluster }) => {
  const pod = {
    imagePullSecrets: [{ name: 'pull' }, { name: 'pull' }],
    hostAliases: ['a', 'b'].map((name) => ({ ip: '10.0.0.1', hostnames: [name] })),
  };
  const http = { containerPort: 80, name: 'http' };
  const web = (port) => [deployment('web', { spec: { replicas: 0 }, pod, container: { ports: [http, port] } })];
  const app = appIn(cluster);

  await app.deploy(web({ containerPort: 80, protocol: 'TCP' }));
  const { stderr } = await app.tryDeploy(web({ ...http, name: 'metrics' }));

  expect((await cluster.get('Deployment', 'web')).spec.template.spec).toMatchObject({
    imagePullSecrets: [{ name: 'pull' }],
    hostAliases: [{ hostnames: ['a', 'b'] }],
    containers: [{ ports: [http] }],
  });
  expect(stderr).toMatch(/containers\[0\].ports has more than one item for \[containerPort=80/);
});

test('manifests that kapp takes and a plain apply does not', async ({ cluster }) => {
  const { crd, widget, version, kind } = widgets(cluster);
  const properties = {
    size: { type: 'integer' },
    note: { type: 'string', nullable: true },
    values: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
  };
  const env = [{ name: 'A', value: 'first' }, ...variables('B'), { name: 'A', value: 'last' }];
  const generated = { ...configMap(), metadata: { generateName: 'run-' } };
  const resources = (spec = {}) => [
    crd([version('v1', {}, { type: 'object', properties })]),
    { ...widget('one', { size: null, note: null, values: { off: null } }), status: { stale: true } },
    deployment('web', { spec: { replicas: 0, ...spec }, container: { env, args: null } }),
    generated,
  ];
  const app = appIn(cluster);

  const { stderr } = await app.deploy(resources());
  const recreate = resources({ strategy: { type: 'Recreate' } });
  const diff = await app.diff(recreate);
  await app.deploy(recreate);

  expect(stderr).toContain('sets the environment variable A more than once');
  expect((await containerOf(cluster, 'web')).env).toEqual([{ name: 'A', value: 'last' }, ...variables('B')]);
  expect((await cluster.get(kind, 'one')).spec).toEqual({ note: null, values: { off: null } });
  expect(diff.stdout).toMatch(/\+ +type: Recreate/);
  expect((await cluster.get('Deployment', 'web')).spec.strategy).toEqual({ type: 'Recreate' });
  expect(await namesOf(cluster, 'ConfigMap')).toEqual([expect.stringMatching(/^run-\w{5}$/)]);
});

test('a server that does not know the create-only apply gets a plain create', async ({ cluster }) => {
  const proxy = await cluster.proxy((request) => {
    if (request.body.includes('"resourceVersion":"1"')) request.respond(409, { reason: 'Conflict' });
  });
  const app = appIn(cluster);

  await app.deploy([configMap('settings', { a: '1', b: '2' })], [], { kubeconfig: proxy.kubeconfig });
  await app.deploy([configMap('settings', { a: '1' })]);

  expect((await cluster.get('ConfigMap', 'settings')).data).toEqual({ a: '1' });
});

test('an immutable field names the annotation that allows a replace, which then works', async ({ cluster }) => {
  const annotations = kapp({ 'update-strategy': 'fallback-on-replace' });
  const app = appIn(cluster);
  await app.deploy([job('migrate')]);
  const uid = await uidOf(cluster, 'Job', 'migrate');

  const refused = await app.tryDeploy([job('migrate', { container: { image: 'web:2' } })]);
  const invalid = await app.tryDeploy([job('migrate', { container: { name: 'Not A Name' }, annotations })]);
  expect(await uidOf(cluster, 'Job', 'migrate')).toBe(uid);
  const next = [job('migrate', { container: { image: 'web:2' }, annotations })];
  const diff = await app.diff(next);
  await app.deploy(next);

  expect(refused.stderr).toMatch(
    /:\d+: Job .*spec.template is immutable[\s\S]*kapp.k14s.io\/update-strategy: fallback-on-replace/,
  );
  expect(invalid.stderr).toContain('spec.template.spec.containers[0].name');
  expect(diff.stdout).toContain('replace Job');
  expect(await uidOf(cluster, 'Job', 'migrate')).not.toBe(uid);
});

test("a Secret's values are in no record, hash or error", async ({ cluster }) => {
  const app = appIn(cluster);
  const inventoryOf = async () => {
    const inventory = unpack([(await cluster.get('ConfigMap', 'strake.cli.shop')).binaryData.inventory]);
    return { ...inventory, entries: inventory.entries.map(({ appliedAt: _, ...entry }) => entry) };
  };
  await app.deploy([secret('login', { password: 'first-password' })]);
  const before = await inventoryOf();

  await app.deploy([secret('login', { password: 'second-password' })]);
  const proxy = await cluster.proxy((request) => {
    if (request.method === 'PATCH' && request.isWrite)
      request.respond(400, { message: `denied: third-password, ${JSON.parse(request.body).data.password}` });
  });
  const after = await inventoryOf();
  const denied = await app.tryDeploy([secret('login', { password: 'third-password' })], ['--debug', '--json'], {
    kubeconfig: proxy.kubeconfig,
  });

  expect(decoded(await cluster.get('Secret', 'login'), 'password')).toBe('second-password');
  expect(after).toEqual(before);
  expect(denied.stderr).toContain('denied: (masked), (masked)');
  expect(denied.stdout + denied.stderr).not.toMatch(/third-password|dGhpcmQ/);
  const digests = JSON.parse((await recordObjects(cluster))[0].data.head).revisions.map(({ digest }) => digest);
  expect(digests).toEqual([digests[0], digests[0], digests[0]]);
});

test.for([
  {
    name: 'a misspelt field',
    text: 'apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n  replicsa: 2\n',
    error: /:9: .*unknown field spec.replicsa[\s\S]*did you mean replicas/,
  },
  {
    name: 'an unknown kind',
    text: 'apiVersion: v1\nkind: ConfigMpa\nmetadata: {name: x}\n',
    error: /:6: .*no kind ConfigMpa[\s\S]*did you mean ConfigMap/,
  },
  {
    name: 'a removed API',
    text: 'apiVersion: extensions/v1beta1\nkind: Ingress\nmetadata: {name: x}\n',
    error: /:5: .*removed in Kubernetes 1.22; networking.k8s.io\/v1 replaces it/,
  },
  {
    name: 'two of one name',
    text: 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ok}\ndata: {a: b}\n',
    error: /:5: .*defined twice, differently; the first is at .*:1/,
  },
  {
    name: 'a number in a Secret',
    text: 'apiVersion: v1\nkind: Secret\nmetadata: {name: x}\nstringData:\n  pin: 1234\n',
    error: /:9: stringData.pin must be text/,
  },
  {
    name: 'an unknown strategy',
    text: 'apiVersion: v1\nkind: Secret\nmetadata:\n  name: x\n  annotations:\n    kapp.k14s.io/delete-strategy: orfan\n',
    error: /:10: .*cannot be "orfan"/,
  },
  {
    name: 'a misspelt Config',
    text: 'apiVersion: kapp.k14s.io/v1alpha1\nkind: Config\nrebaseRule: []\n',
    error: /:7: rebaseRule is not a known field[\s\S]*did you mean rebaseRules/,
  },
])('$name is an error with its line, before any write', async ({ text, error }, { cluster }) => {
  const proxy = await cluster.proxy();
  const input = `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ok}\n---\n${text}`;

  const { code, stderr } = await appIn(cluster).run('deploy', ['-f', '-', '-y'], {
    input,
    kubeconfig: proxy.kubeconfig,
  });

  expect(stderr).toMatch(error);
  expect({ code, writes: proxy.writes() }).toEqual({ code: 1, writes: [] });
});

test('a misspelt field is placed from the refusal where the schemas cannot be had', async ({ cluster }) => {
  const proxy = await cluster.proxy((request) => request.path.startsWith('/openapi') && request.respond(403));

  const { stderr } = await appIn(cluster).tryDeploy(
    [deployment('web', { container: { imagePulPolicy: 'Always' } })],
    [],
    { kubeconfig: proxy.kubeconfig },
  );

  expect(stderr).toMatch(/:\d+: .*unknown field spec.template.spec.containers\[0\].imagePulPolicy/);
});

test("the app's webhook blocks neither its own objects nor its deletion", async ({ cluster }) => {
  const webhook = object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', cluster.namespace, {
    webhooks: [
      {
        name: 'guard.example.com',
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        clientConfig: { service: { namespace: cluster.namespace, name: 'nobody' } },
        namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': cluster.namespace } },
        rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['*'], resources: ['configmaps'] }],
      },
    ],
  });
  const app = appIn(cluster);

  await app.deploy([webhook, ...['a', 'b', 'c'].map((name) => configMap(name))]);
  await until(() =>
    cluster.patch('ConfigMap', 'a', { data: { key: 'value' } }, { retryWebhooks: false }).then(
      () => false,
      () => true,
    ),
  );
  await app.remove();

  expect(await namesOf(cluster, 'ConfigMap')).toEqual([]);
});

test('a large app, whose reads start early, sees a change, drift and a deletion, and then rests', async ({
  cluster,
}) => {
  const many = Array.from({ length: 200 }, (_, i) => configMap(`c${i}`));
  const resources = (password) => [...many, secret('login', { password }), service('web', { type: 'LoadBalancer' })];
  const app = appIn(cluster);
  await app.deploy(resources('one'));
  await cluster.patch('ConfigMap', 'c1', { data: { key: 'edited' } });
  await cluster.delete('ConfigMap', 'c2');

  const { writes } = await app.watchDeploy(resources('two'));

  expect(writes.filter((write) => write.startsWith('PATCH')).sort()).toEqual([
    'PATCH configmaps/c1',
    'PATCH configmaps/c2',
    'PATCH secrets/login',
  ]);
  expect(await app.watchDeploy(resources('two'))).toMatchObject({ code: 0, writes: [] });
});
