import { text } from 'node:stream/consumers';
import { describe, expect } from 'vitest';
import { deleteApp, deployApp, diffApp } from '../../src/deploy/index.ts';
import { originNamed } from '../../src/manifest/index.ts';
import { createAuthority } from '../../src/sandbox/index.ts';
import { addClusterDeployer, addDeployer, app, settled, untilEvent, yamlOf } from '../controller/support.ts';
import { atRevision, chart, installed, isReady, kick, prepare, release, untilRelease } from '../releases/support.ts';
import { until } from '../support/cluster.ts';
import { test } from '../support/controller.ts';
import { failure } from '../support/failure.ts';
import { respond, startWebServer } from '../support/servers.ts';
import { config, configMap, decoded, deployment, kapp, namesOf, namespace, object, secret } from './support.ts';

function engineOf(cluster, client = cluster.client, policy = {}) {
  const app = { kind: 'cli', namespace: cluster.namespace, name: 'shop' };
  const optionsFor = (resources, mode = undefined) => ({
    app,
    input: {
      mode,
      manifests: JSON.parse(JSON.stringify(resources)).map((resource) => ({ resource, origin: originNamed('test') })),
    },
    policy: { wait: false, ...policy },
  });
  const deploy = async (resources, mode = undefined) => (await deployApp(client, optionsFor(resources, mode))).outcome;
  return {
    deploy,
    remove: () => deleteApp(client, { app, policy: { wait: false } }),
    /** Neither a diff, a deploy nor a repair finds anything to do. */
    async expectAtRest(resources) {
      expect((await diffApp(client, optionsFor(resources))).changes).toEqual([]);
      expect([await deploy(resources), await deploy(resources, 'repair')]).toEqual(['unchanged', 'unchanged']);
    },
  };
}

const authority = createAuthority('injected');
const injected = btoa(authority.cert);
const webhookKind = 'ValidatingWebhookConfiguration.admissionregistration.k8s.io';

/** It has no rules, so nothing is ever called. */
function webhooks(cluster, { caBundle = undefined, annotations = undefined, names = ['a'], ...fields } = {}) {
  const clientConfig = { service: { name: 'check', namespace: cluster.namespace }, caBundle };
  const common = { admissionReviewVersions: ['v1'], sideEffects: 'None', clientConfig, ...fields };
  return object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', cluster.namespace, {
    annotations,
    webhooks: names.map((name) => ({ name: `${name}.example.com`, ...common })),
  });
}

const setOnWebhook = (cluster, fieldManager, path, value) =>
  cluster.patch(webhookKind, cluster.namespace, [{ op: 'add', path: `/webhooks/0/${path}`, value }], { fieldManager });
const liveWebhooks = async (cluster) => (await cluster.get(webhookKind, cluster.namespace)).webhooks;

describe.concurrent('by default', () => {
  const ownAuthority = btoa(createAuthority('own').cert);
  const asked = { 'cert-manager.io/inject-ca-from': 'a/b' };
  test.for([
    ['a line break', { caBundle: 'Cg==' }, injected],
    ['empty', { caBundle: '' }, injected],
    ['an authority, with a request for injection', { caBundle: ownAuthority, annotations: asked }, injected],
    ['an authority', { caBundle: ownAuthority }, ownAuthority],
  ])('a caBundle that is %s', async ([, fields, outcome], { cluster }) => {
    const { deploy, expectAtRest, remove } = engineOf(cluster);
    await deploy([webhooks(cluster, fields)]);
    await setOnWebhook(cluster, 'injector', 'clientConfig/caBundle', injected);

    expect(await deploy([webhooks(cluster, fields)], 'repair')).toBe(outcome === injected ? 'unchanged' : 'changed');
    const upgraded = [webhooks(cluster, { ...fields, names: ['new', 'a'], timeoutSeconds: 3 })];
    await deploy(upgraded);

    const [added, old] = await liveWebhooks(cluster);
    expect([added.clientConfig.caBundle ?? '', old.clientConfig.caBundle]).toEqual([fields.caBundle, outcome]);
    await expectAtRest(upgraded);
    await remove();
  });

  test("istiod's failurePolicy stays through upgrades, and another's is repaired", async ({ cluster }) => {
    const { deploy, expectAtRest, remove } = engineOf(cluster);
    const version = (timeoutSeconds) => [webhooks(cluster, { failurePolicy: 'Ignore', timeoutSeconds })];
    await deploy(version(1));
    await setOnWebhook(cluster, 'someone', 'failurePolicy', 'Fail');
    await deploy(version(1));
    expect(await liveWebhooks(cluster)).toMatchObject([{ failurePolicy: 'Ignore' }]);

    await setOnWebhook(cluster, 'pilot-discovery', 'failurePolicy', 'Fail');
    await expectAtRest(version(1));
    await deploy(version(2));

    expect(await liveWebhooks(cluster)).toMatchObject([{ failurePolicy: 'Fail', timeoutSeconds: 2 }]);
    await remove();
  });

  test("AKS's exclusions stay, and the rest of the selector follows the manifest", async ({ cluster }) => {
    const { deploy, expectAtRest, remove } = engineOf(cluster);
    const excluding = (key, ...values) => ({ key, operator: 'NotIn', values });
    const ofAks = [excluding('control-plane', 'true'), excluding('kubernetes.azure.com/managedby', 'aks')];
    const version = (team) => [
      webhooks(cluster, { namespaceSelector: { matchExpressions: [excluding('team', team)] } }),
    ];
    await deploy(version('a'));
    await setOnWebhook(cluster, 'admissionsenforcer', 'namespaceSelector/matchExpressions', [
      ...ofAks,
      excluding('team', 'a'),
    ]);

    await expectAtRest(version('a'));
    await deploy(version('b'));

    expect((await liveWebhooks(cluster))[0].namespaceSelector).toEqual({
      matchExpressions: [excluding('team', 'b'), ...ofAks],
    });
    await expectAtRest(version('b'));
    await remove();
  });

  test.for([
    { key: 'control-plane', operator: 'DoesNotExist' },
    { key: 'control-plane', operator: 'NotIn', values: ['manager'] },
    { key: 'kubernetes.azure.com/team', operator: 'Exists' },
  ])("the manifest's own $key $operator is not taken for AKS's", async (own, { cluster }) => {
    const { deploy, remove } = engineOf(cluster);
    const ofAks = [
      { key: 'kubernetes.azure.com/managedby', operator: 'NotIn', values: ['aks'] },
      { key: 'control-plane', operator: 'NotIn', values: ['true'] },
    ];
    await deploy([webhooks(cluster, { namespaceSelector: { matchExpressions: [own] } })]);
    await setOnWebhook(cluster, 'admissionsenforcer', 'namespaceSelector/matchExpressions', [own, ...ofAks]);

    await deploy([webhooks(cluster, { namespaceSelector: { matchLabels: { checked: 'yes' } } })]);

    const [{ namespaceSelector }] = await liveWebhooks(cluster);
    await remove();
    expect(namespaceSelector).toEqual({ matchLabels: { checked: 'yes' }, matchExpressions: ofAks });
  });

  test("an earlier tool's value in a Secret is not taken for an operator's", async ({ cluster }) => {
    const former = secret('login', { password: 'old', cert: '' });
    await cluster.client.create(await cluster.typeOf(former), former, { fieldManager: 'helm' });
    await cluster.patch('Secret', 'login', { stringData: { cert: 'issued' } }, { fieldManager: 'operator' });

    await engineOf(cluster, cluster.client, { ownership: { existing: 'adopt' } }).deploy([
      secret('login', { password: '', cert: '' }),
    ]);

    expect((await cluster.get('Secret', 'login')).data).toEqual({ password: '', cert: btoa('issued') });
  });

  test("OpenShift's pull Secret stays beside whichever the manifest names, and a stranger's goes", async ({
    cluster,
  }) => {
    const { deploy, expectAtRest } = engineOf(cluster);
    const named = (...names) => ({ imagePullSecrets: names.map((name) => ({ name })) });
    const version = (name) => [object('v1', 'ServiceAccount', 'runner', named(name))];
    const theirs = 'runner-dockercfg-x7k2p';
    await deploy(version('first'));
    await cluster.patch('ServiceAccount', 'runner', named('first', theirs));
    await expectAtRest(version('first'));

    await deploy(version('second'));
    await deploy(version('third'));
    expect(await cluster.get('ServiceAccount', 'runner')).toMatchObject(named('third', theirs));
    await cluster.patch('ServiceAccount', 'runner', named('third', theirs, 'stranger'));
    await deploy(version('third'), 'repair');
    expect(await cluster.get('ServiceAccount', 'runner')).toMatchObject(named('third', theirs));
    await deploy([object('v1', 'ServiceAccount', 'runner')]);

    expect(await cluster.get('ServiceAccount', 'runner')).toMatchObject(named(theirs));
  });

  test("what is filled into a Secret's empty key stays until the manifest has a value", async ({ cluster }) => {
    const { deploy, expectAtRest } = engineOf(cluster);
    await deploy([secret('serving', { cert: '' })]);
    await cluster.patch('Secret', 'serving', { stringData: { cert: 'issued' } });

    await expectAtRest([secret('serving', { cert: '' })]);
    await deploy([secret('serving', { cert: '', other: 'new' })]);
    expect(decoded(await cluster.get('Secret', 'serving'), 'cert')).toBe('issued');
    await deploy([secret('serving', { cert: 'mine' })]);

    expect(decoded(await cluster.get('Secret', 'serving'), 'cert')).toBe('mine');
  });

  test('a Secret that a webhook fills in is written again only if its manifest or the object changes', async ({
    cluster,
  }) => {
    let calls = 0;
    const fillIn = async (request, response) => {
      const { uid, object } = JSON.parse(await text(request)).request;
      const given = atob(object.data?.password ?? '');
      const patch = given.startsWith('vault:')
        ? [{ op: 'add', path: '/data/password', value: btoa(`${given.slice(6)} ${++calls}`) }]
        : [];
      const answer = { uid, allowed: true, patchType: 'JSONPatch', patch: btoa(JSON.stringify(patch)) };
      return respond(response, 200, { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response: answer });
    };
    await using vault = await startWebServer(fillIn, { tls: authority.issue({ name: 'vault', hosts: ['127.0.0.1'] }) });
    const filler = webhooks(cluster, {
      clientConfig: { url: vault.url, caBundle: injected },
      failurePolicy: 'Ignore',
      namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': cluster.namespace } },
      rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE', 'UPDATE'], resources: ['secrets'] }],
    });
    await cluster.create({ ...filler, kind: 'MutatingWebhookConfiguration' });
    await until(async () => {
      await cluster.apply(secret('probe', { password: 'vault:probe' }));
      return calls > 0;
    });
    const { deploy, expectAtRest } = engineOf(cluster);
    const version = (password) => [
      secret('login', { password }),
      secret('kept', { password }, { annotations: kapp({ versioned: '' }) }),
    ];
    const password = async () => decoded(await cluster.get('Secret', 'login'), 'password');

    await deploy(version('vault:old'));
    await expectAtRest(version('vault:old'));
    await deploy(version('vault:new'));
    await expectAtRest(version('vault:new'));
    expect(await password()).toMatch(/^new /);
    await cluster.apply(secret('login', { password: 'edited' }), 'someone');
    await deploy(version('vault:new'), 'repair');

    expect(await password()).toMatch(/^new /);
    expect(await namesOf(cluster, 'Secret')).toEqual(['kept-ver-1', 'kept-ver-2', 'login', 'probe']);
    await cluster.delete('MutatingWebhookConfiguration.admissionregistration.k8s.io', cluster.namespace);
  });
});

describe.concurrent('a yield rule', () => {
  const paint = (cluster, fieldManager, data) => cluster.patch('ConfigMap', 'page', { data }, { fieldManager });
  const dataOf = async (cluster) => (await cluster.get('ConfigMap', 'page')).data;

  test("keeps a named manager's values, but nobody else's, and only while it is there", async ({ cluster }) => {
    const { deploy, expectAtRest } = engineOf(cluster);
    const rule = config({ metadata: {}, yieldRules: [{ fieldManagers: ['tuner-*'] }] });
    const version = (size) => [configMap('page', { colour: 'blue', size })];
    await deploy([rule, ...version('1')]);
    await paint(cluster, 'tuner-7', { colour: 'red' });
    await expectAtRest([rule, ...version('1')]);
    await deploy([rule, ...version('2')]);
    expect(await dataOf(cluster)).toEqual({ colour: 'red', size: '2' });

    await paint(cluster, 'someone', { colour: 'green' });
    await deploy([rule, ...version('2')]);
    expect(await dataOf(cluster)).toEqual({ colour: 'blue', size: '2' });

    await paint(cluster, 'tuner-7', { colour: 'red' });
    await deploy([rule, ...version('3')]);
    await deploy(version('3'));
    expect(await dataOf(cluster)).toEqual({ colour: 'blue', size: '3' });
  });

  test('keeps a named field, also one that is set through scale or lies in a list', async ({ cluster }) => {
    const { deploy, expectAtRest } = engineOf(cluster);
    const paths = [
      ['spec', 'replicas'],
      ['spec', 'template', 'spec', 'containers', { allIndexes: true }, 'resources'],
    ];
    const version = (image) => [
      config({ metadata: {}, yieldRules: [{ paths }] }),
      deployment('web', { container: { image, resources: { requests: { cpu: '1m' } } } }),
    ];
    await deploy(version('web:1'));
    await cluster.patch('Deployment', 'web', { spec: { replicas: 0 } }, { subresource: 'scale' });
    await expectAtRest(version('web:1'));
    await cluster.patch('Deployment', 'web', [
      { op: 'add', path: '/spec/template/spec/containers/0/resources/requests/cpu', value: '2m' },
    ]);
    await expectAtRest(version('web:1'));

    await deploy(version('web:2'));

    const containers = [{ image: 'web:2', resources: { requests: { cpu: '2m' } } }];
    expect((await cluster.get('Deployment', 'web')).spec).toMatchObject({
      replicas: 0,
      template: { spec: { containers } },
    });
  });

  test('gives way to a manifest that changes the field, and then holds again', async ({ cluster }) => {
    const { deploy, expectAtRest } = engineOf(cluster);
    const version = (value, first = []) => [
      config({ metadata: {}, yieldRules: [{ fieldManagers: ['tuner'] }] }),
      secret('login', { changed: value, same: 'ours' }),
      deployment('web', {
        container: { env: [...first, { name: 'SAME', value: 'ours' }, { name: 'CHANGED', value }] },
      }),
    ];
    const envOf = ({ spec }) => spec.template.spec.containers[0].env;
    const tune = async () => {
      const by = { fieldManager: 'tuner' };
      await cluster.patch('Secret', 'login', { stringData: { changed: 'tuned', same: 'tuned' } }, by);
      const value = envOf(await cluster.get('Deployment', 'web')).map((one) => ({ ...one, value: 'tuned' }));
      await cluster.patch(
        'Deployment',
        'web',
        [{ op: 'add', path: '/spec/template/spec/containers/0/env', value }],
        by,
      );
    };
    await deploy(version('old'));
    await tune();
    await expectAtRest(version('old'));

    const upgraded = version('new', [{ name: 'FIRST', value: 'new' }]);
    await deploy(upgraded);

    expect((await cluster.get('Secret', 'login')).data).toEqual({ changed: btoa('new'), same: btoa('tuned') });
    expect(envOf(await cluster.get('Deployment', 'web')).map(({ value }) => value)).toEqual(['new', 'tuned', 'new']);
    await expectAtRest(upgraded);
    await tune();
    await expectAtRest(upgraded);
  });

  test('that names nothing is refused', async ({ cluster }) => {
    const refusal = await failure(
      engineOf(cluster).deploy([config({ metadata: {}, yieldRules: [{}] }), configMap('page')]),
    );
    expect(refusal.text).toContain('yieldRules[0] must name fieldManagers, paths or both');
  });

  test("in an App's annotation ends the fight, while other drift is still repaired", async ({ cluster }) => {
    await addDeployer(cluster);
    const resources = JSON.parse(JSON.stringify([configMap('page', { colour: 'blue', size: '1' })]));
    await settled(cluster, app('shop', resources));
    await cluster.apply(
      app('shop', resources, { annotations: { 'strake.dev/yield-rules': '- fieldManagers: [tuner]' } }),
    );
    await until(async () => (await cluster.get('App', 'shop')).status.revision === 2);

    for (let round = 0; round < 7; round++) await paint(cluster, 'tuner', { colour: `red ${round}` });
    await paint(cluster, 'someone', { size: '9' });
    await until(async () => (await dataOf(cluster)).size === '1');

    expect((await dataOf(cluster)).colour).toBe('red 6');
    await untilEvent(cluster, 'DriftRepaired');
  });
});

test('a Release stays Ready, and repairs nothing, while istiod and a named manager rewrite its objects', async ({
  cluster,
}) => {
  const objects = [webhooks(cluster, { failurePolicy: 'Ignore', caBundle: '' }), configMap('page', { colour: 'blue' })];
  const templates = [yamlOf(JSON.parse(JSON.stringify(objects)))];
  const repository = await prepare(cluster, { '1.0.0': chart('1.0.0', templates), '2.0.0': chart('2.0.0', templates) });
  await addClusterDeployer(cluster);
  const forProvider = { kappConfig: { yieldRules: [{ fieldManagers: ['tuner'] }] } };
  await installed(cluster, release(repository, { forProvider }));

  for (let round = 0; round < 7; round++) {
    await setOnWebhook(cluster, 'pilot-discovery', 'failurePolicy', 'Fail');
    await setOnWebhook(cluster, 'pilot-discovery', 'clientConfig/caBundle', btoa(`authority ${round}`));
    await cluster.patch('ConfigMap', 'page', { data: { colour: `red ${round}` } }, { fieldManager: 'tuner' });
  }
  expect(isReady(await kick(cluster))).toBe(true);
  await cluster.apply(release(repository, { forProvider, chart: { version: '2.0.0' } }));
  await untilRelease(cluster, atRevision(2));

  expect(await liveWebhooks(cluster)).toMatchObject([
    { failurePolicy: 'Fail', clientConfig: { caBundle: btoa('authority 6') } },
  ]);
  expect((await cluster.get('ConfigMap', 'page')).data.colour).toBe('red 6');
  expect((await cluster.list('Event')).map(({ reason }) => reason)).not.toContain('DriftRepaired');
});

describe.concurrent("an app's own Namespace", () => {
  const account = (name) => object('v1', 'ServiceAccount', name);
  const binding = (name) =>
    object('rbac.authorization.k8s.io/v1', 'RoleBinding', name, {
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'view' },
    });
  const pullSecret = (name) =>
    secret(`${name}-dockercfg-x7k2p`, {}, { annotations: { 'kubernetes.io/service-account.name': name } });
  const ofOpenShift = [
    ...['builder', 'deployer'].map(account),
    ...['builder', 'deployer', 'default'].map(pullSecret),
    ...['system:image-pullers', 'system:image-builders', 'system:deployers'].map(binding),
  ];
  const copy = { labels: { 'generate.kyverno.io/policy-name': 'defaults' } };

  test.for([
    ["goes with OpenShift's objects", ofOpenShift, true],
    ["goes with Istio's, and a policy's copies", [configMap('istio-ca-root-cert'), configMap('any', {}, copy)], true],
    ["stays for somebody's account named deployer", [account('deployer')], false],
    [
      'stays for a Service that a policy made',
      [object('v1', 'Service', 'db', { ...copy, spec: { ports: [{ port: 1 }] } })],
      false,
    ],
  ])('%s', async ([, objects, goes], { cluster }) => {
    const { deploy, remove } = engineOf(cluster);
    const name = `${cluster.namespace}-own`;
    await deploy([namespace(name)]);
    for (const one of objects) await cluster.create({ ...one, metadata: { ...one.metadata, namespace: name } });

    await remove();

    const left = await cluster.get('Namespace', name);
    expect(!left || 'deletionTimestamp' in left.metadata).toBe(goes);
    await cluster.delete('Namespace', name);
  });
});

describe.concurrent('a server that does not take the create-only apply', () => {
  const calico = "error with field Metadata.ResourceVersion = '1' (field must not be set for a Create request)";
  test.for([
    [500, calico],
    [400, calico],
    [404, 'resource does not exist'],
    [422, 'no'],
  ])('and answers %i gets a plain create, also in a dry run', async ([status, message], { cluster }) => {
    const proxy = await cluster.proxy((request) => {
      if (request.method === 'PATCH' && request.body.includes('"resourceVersion":"1"'))
        request.respond(status, { message });
    });
    const { deploy, expectAtRest } = engineOf(cluster, cluster.clientFor(proxy.kubeconfig));

    await deploy([configMap('first', { a: '1', b: '2' })]);
    const upgraded = [configMap('first', { a: '1' }), configMap('second')];
    await deploy(upgraded);

    await expectAtRest(upgraded);
    expect((await cluster.get('ConfigMap', 'first')).data).toEqual({ a: '1' });
    expect(await namesOf(cluster, 'ConfigMap')).toEqual(['first', 'second']);
  });

  test('is not taken for the cause when the object is at fault', async ({ cluster }) => {
    const proxy = await cluster.proxy();

    await failure(
      engineOf(cluster, cluster.clientFor(proxy.kubeconfig)).deploy([object('v1', 'ServiceAccount', 'Not a name')]),
    );

    expect(
      proxy
        .writes()
        .map(({ method, path }) => `${method} ${path}`)
        .filter((write) => /^POST .*serviceaccounts/.test(write)),
    ).toEqual([]);
  });
});
