// The cases that test/differential does not generate.

import { expect } from 'vitest';
import { deployApp } from '../../src/deploy/index.ts';
import { originNamed } from '../../src/manifest/index.ts';
import { test, until } from '../support/cluster.ts';
import { engineOptions } from '../support/options.ts';
import { configMap, deployment, job, kapp, object, secret, service, uidOf, widgets } from './support.ts';

const adopt = { ownership: { existing: 'adopt' } };
const idle = (more = {}) => deployment('web', { ...more, spec: { replicas: 0, ...more.spec } });

function deploy(cluster, resources, { client = cluster.client, ...options } = {}) {
  const manifests = JSON.parse(JSON.stringify(resources)).map((resource) => ({
    resource,
    origin: originNamed('test'),
  }));
  const app = { kind: 'cli', namespace: cluster.namespace, name: 'shop' } as const;
  return deployApp(client, engineOptions({ app, manifests, wait: false, ...options }));
}

const createAs = async (cluster, fieldManager, resource) =>
  cluster.client.create(await cluster.typeOf(resource), resource, { fieldManager });

test('a takeover leaves repeated items as they are, until a manifest changes or drops them', async ({ cluster }) => {
  const env = ['1', '$(LEVEL)2'].map((value) => ({ name: 'LEVEL', value }));
  const container = { env, ports: [{ containerPort: 80 }, { containerPort: 80 }] };
  const resources = [
    idle({ container, pod: { imagePullSecrets: [{ name: 'a' }, { name: 'a' }] } }),
    job('once', { container }),
  ];
  const specs = () => Promise.all(resources.map(async (one) => (await cluster.get(one, one.metadata.name)).spec));
  for (const resource of resources) await createAs(cluster, 'helm', resource);
  const before = await specs();

  await deploy(cluster, resources, adopt);
  expect(await specs()).toEqual(before);

  await cluster.patch('Deployment', 'web', [
    { op: 'add', path: '/spec/template/spec/containers/0/env/0/value', value: 'x' },
  ]);
  await deploy(cluster, resources);
  expect((await specs())[0].template.spec.containers[0].env).toEqual([{ name: 'LEVEL', value: '12' }]);

  await deploy(cluster, [idle(), resources[1]]);
  const { imagePullSecrets, containers } = (await specs())[0].template.spec;
  expect([imagePullSecrets, containers[0].env, containers[0].ports]).toEqual([undefined, undefined, undefined]);
});

test('labels with no value stay absent from what kubectl applied without them', async ({ cluster }) => {
  const web = idle({ spec: { selector: { matchLabels: { app: 'web', track: null } } } });
  web.spec.template.metadata.labels.track = null;
  await cluster.kubectl(['apply', '-f', '-'], { input: JSON.stringify(web) });
  const { spec } = await cluster.get('Deployment', 'web');

  await deploy(cluster, [web], adopt);
  await deploy(cluster, [web, service('web', { selector: { app: 'web', track: null } })]);

  expect((await cluster.get('Deployment', 'web')).spec).toEqual(spec);
  expect((await cluster.get('Service', 'web')).spec.selector).toEqual(spec.template.metadata.labels);
});

test("an adoption keeps autoscaled replicas, another applier's sidecar, and keys that no manifest had", async ({
  cluster,
}) => {
  const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
  const sidecar = { template: { spec: { containers: [{ name: 'mesh', image: 'mesh:1' }] } } };
  await cluster.apply(deployment('web', { spec: { replicas: 2 } }), 'kustomize-controller');
  await cluster.apply(object('apps/v1', 'Deployment', 'web', { spec: sidecar }), 'injector');
  await cluster.create(
    object('autoscaling/v2', 'HorizontalPodAutoscaler', 'web', { spec: { scaleTargetRef, maxReplicas: 5 } }),
  );
  await createAs(cluster, 'kubectl-create', secret('login', { password: 'by hand' }));
  await cluster.create(configMap('settings', { theirs: 'x' }));

  await deploy(cluster, [idle({ spec: { replicas: undefined } }), secret('login'), configMap('settings')], adopt);

  const { replicas, template } = (await cluster.get('Deployment', 'web')).spec;
  expect([replicas, template.spec.containers.map(({ name }) => name)]).toEqual([2, ['main', 'mesh']]);
  expect((await cluster.get('Secret', 'login')).data).toHaveProperty('password');
  expect((await cluster.get('ConfigMap', 'settings')).data).toEqual({ key: 'value', theirs: 'x' });
});

test('a Service stops being headless only by a replace', async ({ cluster }) => {
  await deploy(cluster, [service('db', { clusterIP: 'None' })]);
  const uid = await uidOf(cluster, 'Service', 'db');

  await expect(deploy(cluster, [service('db')])).rejects.toMatchObject({ code: 'immutable' });
  await deploy(cluster, [service('db', {}, { annotations: kapp({ 'update-strategy': 'fallback-on-replace' }) })]);

  const { metadata, spec } = await cluster.get('Service', 'db');
  expect([metadata.uid === uid, spec.clusterIP === 'None']).toEqual([false, false]);
});

test('a ClusterRole that stops aggregating loses the rules that it got that way', async ({ cluster }) => {
  const role = (body) => object('rbac.authorization.k8s.io/v1', 'ClusterRole', cluster.namespace, body);
  const matchLabels = { 'rbac.authorization.k8s.io/aggregate-to-view': 'true' };
  await deploy(cluster, [role({ aggregationRule: { clusterRoleSelectors: [{ matchLabels }] } })]);
  await until(async () => (await cluster.get('ClusterRole', cluster.namespace)).rules?.length);

  await deploy(cluster, [role({})]);

  expect((await cluster.get('ClusterRole', cluster.namespace)).rules ?? []).toEqual([]);
});

test("in a custom resource, only the field that cannot stand beside the manifest's goes", async ({ cluster }) => {
  const { crd, widget, version, kind } = widgets(cluster);
  const properties = { git: { type: 'string' }, image: { type: 'string' }, theirs: { type: 'string' } };
  const spec = {
    type: 'object',
    properties,
    'x-kubernetes-validations': [{ rule: 'has(self.git) != has(self.image)' }],
  };
  const resources = [crd([version('v1', {}, spec)]), widget('one', { git: 'a' })];
  await deploy(cluster, resources);
  await cluster.patch(kind, 'one', { spec: { git: null, image: 'b', theirs: 'c' } });

  await deploy(cluster, resources);

  expect((await cluster.get(kind, 'one')).spec).toEqual({ git: 'a', theirs: 'c' });
});

test.for([
  { name: 'is read from the CRD', mayReadCrd: true },
  { name: 'is waited for where the CRD may not be read', mayReadCrd: false },
])('a schema that is not published yet $name', async ({ mayReadCrd }, { cluster }) => {
  const { crd, widget, version, kind } = widgets(cluster);
  await cluster.create(crd([version('v1', {}, { type: 'object', properties: { size: { type: 'integer' } } })]));
  await cluster.typeOf(kind);
  let unpublished = mayReadCrd ? Number.POSITIVE_INFINITY : 2;
  const proxy = await cluster.proxy((request) => {
    if (request.path.startsWith('/openapi') && unpublished-- > 0) request.respond(404);
    if (request.path.includes('/customresourcedefinitions/') && !mayReadCrd) request.respond(403);
  });

  await deploy(cluster, [widget('one', { size: null })], { client: cluster.clientFor(proxy.kubeconfig) });

  expect((await cluster.get(kind, 'one')).spec).toEqual({});
});
