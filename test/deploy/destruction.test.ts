// What a deploy may destroy, and what it finds out before its first write.
import { describe, expect } from 'vitest';
import { test, until } from '../support/cluster.ts';
import {
  appIn,
  claim,
  configMap,
  deployment,
  job,
  kapp,
  namesOf,
  namespace,
  object,
  service,
  uidOf,
  widgets,
} from './support.ts';

const consent = ['--dangerous-allow-data-loss'];
const keep = { 'helm.sh/resource-policy': 'keep' };
const replaceable = { annotations: kapp({ 'update-strategy': 'fallback-on-replace' }) };
const stops = { terminationGracePeriodSeconds: 0 };

function statefulSet(name, policy, { template = {}, spec = {}, ...more } = {}) {
  const { metadata, spec: claimSpec } = claim('data', template);
  const volumeClaimTemplates = [{ metadata, spec: claimSpec }];
  const own = { serviceName: name, persistentVolumeClaimRetentionPolicy: policy, volumeClaimTemplates, ...spec };
  return deployment(name, { kind: 'StatefulSet', spec: own, pod: stops, ...more });
}

async function addQuota(cluster, hard) {
  await cluster.create(object('v1', 'ResourceQuota', 'limit', { spec: { hard } }));
  await until(async () => (await cluster.get('ResourceQuota', 'limit')).status?.used);
}

/** Tests share the cluster's node ports, and the server picks one that is free. */
async function withNodePort(cluster, app, name, more = {}) {
  await app.deploy([service(name, { type: 'NodePort' }, more)]);
  const { ports } = (await cluster.get('Service', name)).spec;
  return { type: 'NodePort', ports };
}

async function expectRefusal(app, resources, message, flags = []) {
  const { code, stderr, writes } = await app.watchDeploy(resources, flags);
  expect({ code, writes }).toEqual({ code: 1, writes: [] });
  expect(stderr).toMatch(message);
}

describe.concurrent('data', () => {
  test('that a retention policy takes needs consent, for a prune, a replace and a scale-down', async ({ cluster }) => {
    const app = appIn(cluster);
    const db = (spec) => statefulSet('db', { whenDeleted: 'Delete', whenScaled: 'Delete' }, { spec, ...replaceable });
    await app.deploy([db({ replicas: 2 })]);
    const changed = [db({ replicas: 2, serviceName: 'other' })];

    await expectRefusal(app, [configMap('a')], /delete StatefulSet \S+db: .*data-db-0.*data-db-1/);
    await expectRefusal(app, changed, /replace StatefulSet \S+db: .*data-db-0/);
    await expectRefusal(app, [db({ replicas: 1 })], /scale down StatefulSet \S+db: the data in \S+ \S+data-db-1 would/);
    expect((await app.diff(changed, consent)).stdout).toMatch(/± replace StatefulSet .*data-db-0/);

    expect((await app.deploy([configMap('a')], consent)).stdout).toMatch(/delete StatefulSet .*data-db-0.* is lost/);
  });

  test('that an object owns through others needs consent, unless it has an owner that stays', async ({ cluster }) => {
    const app = appIn(cluster);
    const { crd, widget, kind } = widgets(cluster);
    await app.deploy([crd(), widget('db'), configMap('stays')]);
    const createOwned = ({ metadata, ...body }, ...owners) => {
      const ownerReferences = owners.map(({ apiVersion, kind, metadata: { name, uid } }) => ({
        apiVersion,
        kind,
        name,
        uid,
      }));
      return cluster.create({ ...body, metadata: { name: metadata.name, ownerReferences } });
    };
    const between = await createOwned(configMap('between'), await cluster.get(kind, 'db'));
    await createOwned(claim('owned'), between);
    await createOwned(claim('shared'), between, await cluster.get('ConfigMap', 'stays'));

    await expectRefusal(
      app,
      [crd(), configMap('stays')],
      /delete Widget\S* \S+db: the data in \S+ \S+owned would be lost/,
    );
  });

  test('in a Namespace that a pruned object owns needs consent', async ({ cluster }) => {
    const app = appIn(cluster);
    const { crd, widget, kind } = widgets(cluster);
    const clusterWide = { ...crd(), spec: { ...crd().spec, scope: 'Cluster' } };
    await app.deploy([clusterWide, widget('tenant')]);
    const { apiVersion, metadata } = await cluster.get(kind, 'tenant');
    const ownerReferences = [{ apiVersion, kind: 'Widget', name: 'tenant', uid: metadata.uid }];
    const name = `${cluster.namespace}-tenant`;
    await cluster.create({ ...namespace(name), metadata: { name, ownerReferences } });
    await cluster.create(claim('files', { namespace: name }));

    await expectRefusal(app, [clusterWide], /delete Widget\S* tenant: the data in \S+ \S+files would be lost/);
  });

  test("is shown by a delete's preview, as is all that stays", async ({ cluster }) => {
    const app = appIn(cluster);
    const own = `${cluster.namespace}-own`;
    await app.deploy([
      statefulSet('stays', {}),
      statefulSet('goes', { whenDeleted: 'Delete' }),
      statefulSet('kept', { whenDeleted: 'Delete' }, { template: { annotations: keep } }),
      namespace(own),
      namespace(cluster.namespace),
    ]);
    await cluster.create(configMap('theirs', {}, { namespace: own }));

    const { stdout } = await app.run('delete', ['--diff-run']);
    await app.remove();

    expect(stdout).toMatch(/delete StatefulSet \S+goes \(the data in \S+ \S+data-goes-0 is lost/);
    expect(stdout).toMatch(/leave PersistentVolumeClaim \S+data-stays-0/);
    expect(stdout).toMatch(/leave StatefulSet \S+kept .*data-kept-0 would go with it/);
    expect(stdout).toContain(`leave Namespace ${own} (it still holds ConfigMap ${own}/theirs`);
    expect(stdout).toContain(`leave Namespace ${cluster.namespace} (it was only used`);
    await until(async () => (await namesOf(cluster, 'PersistentVolumeClaim')).join() === 'data-kept-0,data-stays-0');
  });

  test('that a failed upgrade added is left standing by a rollback, and taken up by the next try', async ({
    cluster,
  }) => {
    const app = appIn(cluster);
    const db = (replicas) => statefulSet('db', { whenScaled: 'Delete' }, { spec: { replicas } });
    const [first, second] = [
      [configMap('a', { v: '1' }), db(1)],
      [configMap('a', { v: '2' }), db(2), claim('cache')],
    ];
    await app.deploy(first);
    await app.deploy(second);
    const uid = await uidOf(cluster, 'PersistentVolumeClaim', 'cache');

    const { code, stdout, stderr } = await app.run('rollback', ['-y']);

    expect(code, stderr).toBe(0);
    expect(stdout).toMatch(/left PersistentVolumeClaim \S+cache standing/);
    expect(stderr).toMatch(/db is not scaled down: .*data-db-1/);
    expect((await cluster.get('ConfigMap', 'a')).data).toEqual({ v: '1' });
    expect((await app.watchDeploy(first)).writes).toEqual([]);
    await app.deploy(second);
    expect(await uidOf(cluster, 'PersistentVolumeClaim', 'cache')).toBe(uid);
    await expectRefusal(app, first, /cache: its data would be lost/);
  });
});

describe.concurrent('a replace', () => {
  const volume = (mode, storage, more = replaceable) => ({
    ...claim('data', more),
    spec: { accessModes: [mode], resources: { requests: { storage } } },
  });

  test("of a claim needs consent, and may use the old one's share of a quota but no more", async ({ cluster }) => {
    const app = appIn(cluster);
    await addQuota(cluster, { 'requests.storage': '2Gi' });
    await app.deploy([volume('ReadWriteOnce', '2Gi')]);

    await expectRefusal(
      app,
      [volume('ReadWriteMany', '2Gi')],
      /replace PersistentVolumeClaim \S+: its data would be lost/,
    );
    await expectRefusal(app, [volume('ReadWriteMany', '3Gi')], /exceeded quota/, consent);
    await cluster.patch('PersistentVolumeClaim', 'data', { metadata: { annotations: keep } });
    await expectRefusal(app, [volume('ReadWriteMany', '2Gi')], /annotated to be kept/, consent);
    await cluster.patch('PersistentVolumeClaim', 'data', {
      metadata: { annotations: { 'helm.sh/resource-policy': null } },
    });

    expect((await app.deploy([volume('ReadWriteMany', '2Gi')], consent)).stdout).toContain('replaced');
  });

  test('of a claim that a pod uses is refused, since it would never end', async ({ cluster }) => {
    const app = appIn(cluster);
    const web = deployment('web', { pod: { volumes: [{ name: 'v', persistentVolumeClaim: { claimName: 'data' } }] } });
    await app.deploy([volume('ReadWriteOnce', '1Gi'), web]);

    await expectRefusal(app, [volume('ReadWriteMany', '1Gi'), web], /the pod web-\S+ uses it/, consent);
  });

  test("is not begun for someone else's port, and is undone if the new object is refused after all", async ({
    cluster,
  }) => {
    const app = appIn(cluster);
    const taken = await withNodePort(cluster, appIn(cluster, 'other'), 'other');
    await app.deploy([service('web', {}, replaceable)]);
    const proxy = await cluster.proxy((request) => {
      if (request.isWrite && request.method === 'PATCH') request.respond(403, { message: 'not today' });
    });

    await expectRefusal(app, [service('web', taken, replaceable)], /already allocated/);
    const { stderr } = await app.tryDeploy([service('web', { clusterIP: 'None' }, replaceable)], [], {
      kubeconfig: proxy.kubeconfig,
    });

    expect(stderr).toMatch(/the old one has been put back[\s\S]*not today/);
    expect((await cluster.get('Service', 'web')).spec.clusterIP).not.toBe('None');
  });
});

describe.concurrent('what the server will refuse', () => {
  const broken = (more) => deployment('api', { spec: { selector: { matchLabels: { app: 'other' } } }, ...more });

  test('fails a diff, and a deploy before its first write', async ({ cluster }) => {
    const app = appIn(cluster);
    const own = `${cluster.namespace}-own`;
    expect((await app.diff([broken()])).code).toBe(1);
    await app.deploy([configMap('a'), deployment('web', { spec: { replicas: 0 } })]);
    const changed = configMap('a', { key: 'new' });
    const fixedPort = { type: 'NodePort', ports: [{ port: 80, nodePort: 30_017 }] };

    await expectRefusal(app, [changed, broken()], /does not match template/);
    await expectRefusal(app, [changed, namespace(own), broken({ namespace: own })], /does not match template/);
    await expectRefusal(app, [changed, namespace(own), configMap('a', { 'no key': '' }, { namespace: own })], /no key/);
    await expectRefusal(app, [changed, service('b', fixedPort), service('c', fixedPort)], /both ask for the node port/);
    await expectRefusal(app, [changed, configMap('b', {}, { namespace: own })], /create the namespace/);
    await expectRefusal(app, [changed, deployment('web', { app: 'other' })], /is immutable/);
  });

  test('includes a quota that new objects exceed together, and a resource whose CRD only gets a label', async ({
    cluster,
  }) => {
    const app = appIn(cluster);
    const { crd, version, widget } = widgets(cluster);
    const small = crd([version('v1', {}, { type: 'object', properties: { size: { type: 'integer', maximum: 5 } } })]);
    const labelled = { ...small, metadata: { ...small.metadata, labels: { version: 'v2' } } };
    await addQuota(cluster, { services: '1' });
    await app.deploy([small, widget('a')]);

    await expectRefusal(app, [small, widget('a'), service('b'), service('c')], /limits services to 1/);
    await expectRefusal(app, [labelled, widget('a', { size: 9 })], /less than or equal to 5/);
  });

  test('does not include what an earlier step makes right', async ({ cluster }) => {
    const app = appIn(cluster);
    const quota = (services) => object('v1', 'ResourceQuota', 'limit', { spec: { hard: { services } } });
    const pod = object('v1', 'Pod', 'web', {
      spec: { serviceAccountName: 'web', containers: [{ name: 'main', image: 'web:1' }] },
    });
    await app.deploy([quota('0')]);

    const { code, stderr } = await app.diff([quota('1'), service('web'), object('v1', 'ServiceAccount', 'web'), pod]);

    expect(code, stderr).toBe(3);
  });
});

describe.concurrent('a renamed object', () => {
  test("gets its predecessor's node port", async ({ cluster }) => {
    const app = appIn(cluster);
    const spec = await withNodePort(cluster, app, 'old');

    await app.deploy([service('new', spec)]);

    expect(await namesOf(cluster, 'Service')).toEqual(['new']);
  });

  test("gets its predecessor's share of a quota", async ({ cluster }) => {
    const app = appIn(cluster);
    await addQuota(cluster, { services: '1', pods: '1' });
    const named = (name) => [service(name), deployment(name, { pod: stops })];
    await app.deploy(named('old'));

    await app.deploy(named('new'));

    expect(await namesOf(cluster, 'Deployment')).toEqual(['new']);
  });

  test('shares a quota with others that are renamed, and is not held to one that is pruned', async ({ cluster }) => {
    const app = appIn(cluster);
    const quota = object('v1', 'ResourceQuota', 'limit', { spec: { hard: { services: '3', pods: '0' } } });
    await app.deploy([quota]);
    await until(async () => (await cluster.get('ResourceQuota', 'limit')).status?.used);
    await app.deploy([quota, service('a'), service('b')]);
    const renamed = [service('c'), service('d')];

    await app.deploy([quota, ...renamed]);
    await app.deploy([...renamed, deployment('web', { pod: stops })]);

    expect(await namesOf(cluster, 'Service')).toEqual(['c', 'd']);
    expect(await namesOf(cluster, 'ResourceQuota')).toEqual([]);
  });

  test("gets its predecessor's host port, and no other workload goes early", async ({ cluster }) => {
    const app = appIn(cluster);
    const exporter = (name, node) =>
      deployment(name, { node, pod: stops, container: { ports: [{ containerPort: 80, hostPort: 29_417 }] } });
    await app.deploy([exporter('old'), deployment('other', { pod: stops })]);

    const stuck = app.startDeploy([exporter('new', { 'ready-delay': 'never' })]);
    await until(() => stuck.output.stdout.includes('running but not ready'));
    stuck.child.kill();

    expect(stuck.output.stderr).toMatch(/old is pruned early/);
    expect(await namesOf(cluster, 'Deployment')).toEqual(['new', 'other']);
    await stuck.done;
    await app.remove();
  });
});

describe.concurrent('a Job that deletes itself', () => {
  const seed = (node) => {
    const { spec, ...rest } = job('seed', { node });
    return { ...rest, spec: { ...spec, ttlSecondsAfterFinished: 0 } };
  };
  const untilGone = (cluster) => until(async () => !(await cluster.get('Job', 'seed')));

  test('is run again by an upgrade, and not by the same deploy', async ({ cluster }) => {
    const app = appIn(cluster);
    await app.deploy([seed()]);
    await untilGone(cluster);

    expect((await app.watchDeploy([seed()])).writes).toEqual([]);
    expect((await app.run('why')).code).toBe(0);
    expect((await app.deploy([seed(), configMap('a')])).stdout).toContain('created Job');
  });

  test('is run again if it failed', async ({ cluster }) => {
    const app = appIn(cluster);
    const failing = [seed({ fail: 'true', 'run-time': '1s' })];
    await app.tryDeploy(failing);
    await untilGone(cluster);

    expect(await app.tryDeploy(failing)).toMatchObject({ code: 1, stdout: expect.stringContaining('created Job') });
  });
});
