import { describe, expect } from 'vitest';
import { builtin } from '../../src/kube/index.ts';
import { parseYaml } from '../../src/manifest/index.ts';
import { until } from '../support/cluster.ts';
import { test } from '../support/controller.ts';
import { strake } from '../support/strake.ts';
import { addDeployer, app, configMap, deployment, secret, settled, untilRight } from './support.ts';

describe.concurrent('the controller', () => {
  test('answers probes, serves metrics and logs JSON', async ({ cluster, controller }) => {
    await addDeployer(cluster);
    await settled(cluster, app('shop', [configMap('page')]));

    expect((await fetch(`${controller.url}/healthz`)).status).toBe(200);
    await until(() => controller.metric('strake_objects', { kind: 'App', condition: 'ReconcileSucceeded' }));
    await until(() =>
      controller.logs(`${cluster.namespace}/shop`).some(({ msg, level }) => msg === 'reconciled' && level === 'info'),
    );
    expect(controller.logs().filter(({ level, time }) => !level || !time)).toEqual([]);
  });

  test('has no right to write a workload or a role', async ({ own }) => {
    const mayIt = async (...what) =>
      (await own.cluster.kubectl(['auth', 'can-i', ...what, '-A'], { kubeconfig: own.identity })).stdout.trim();
    const asked = [
      ['create', 'deployments'],
      ['delete', 'secrets'],
      ['create', 'rolebindings'],
      ['watch', 'deployments'],
    ];

    expect(await Promise.all(asked.map((what) => mayIt(...what)))).toEqual(['no', 'no', 'no', 'yes']);
  });

  test('deploys, waits and repairs where it may watch few API groups', async ({ own }) => {
    const { cluster } = own;
    const { namespace } = cluster;
    const args = ['controller', 'install', '--image=example.com/strake:1', '--watch-groups=batch', '--dry-run'];
    const subjects = [{ kind: 'ServiceAccount', name: 'narrow', namespace }];
    for (const resource of parseYaml((await strake(args)).stdout, 'output')) {
      if (resource.metadata.name !== 'strake-controller' || !resource.kind.includes('Role')) continue;
      const metadata = { name: namespace, ...(resource.metadata.namespace && { namespace }) };
      const binding = resource.roleRef && { roleRef: { ...resource.roleRef, name: namespace }, subjects };
      await cluster.create({ ...resource, metadata, ...binding });
    }
    const kubeconfig = await cluster.kubeconfigFor('narrow');
    await untilRight(cluster, 'narrow', { verb: 'watch', resource: 'secrets' });
    await untilRight(cluster, 'narrow', {
      namespace,
      verb: 'create',
      group: 'coordination.k8s.io',
      resource: 'leases',
    });
    const [controller] = await Promise.all([own.start({ kubeconfig }), addDeployer(cluster)]);

    await settled(cluster, app('shop', [configMap('page'), deployment('web')]));
    await cluster.delete('ConfigMap', 'page');
    await until(() => cluster.get('ConfigMap', 'page'));

    const unwatched = controller.logs().filter(({ msg }) => msg.startsWith('cannot watch'));
    expect([...new Set(unwatched.map(({ kind }) => kind))]).toEqual(['Deployment.apps']);
  });

  test("follows kapp-controller-config, whose options an App's own override", async ({ own }) => {
    const { cluster } = own;
    await Promise.all([own.start(), addDeployer(cluster)]);
    await settled(cluster, app('shop', [configMap('page')], { kapp: { rawOptions: ['--labels=tier=own'] } }));

    await cluster.create(secret('kapp-controller-config', { kappDeployRawOptions: '["--labels=team=all,tier=all"]' }));

    const labels = async () => (await cluster.get('ConfigMap', 'strake.app.shop')).metadata.labels;
    await until(async () => (await labels()).team);
    expect(await labels()).toMatchObject({ team: 'all', tier: 'own' });
  });
});

describe.concurrent('strake controller install', () => {
  test('names no image of its own, and prints its manifests with no cluster', async () => {
    const [bare, printed] = await Promise.all([
      strake(['controller', 'install']),
      strake(['controller', 'install', '--image', 'example.com/strake:1', '--dry-run']),
    ]);

    expect(bare).toMatchObject({ code: 1, stderr: expect.stringContaining('no image of the controller is published') });
    expect(parseYaml(printed.stdout, 'output').at(-1).spec.template.spec.containers[0].image).toBe(
      'example.com/strake:1',
    );
  });

  test('installs, upgrades in place and uninstalls, and takes no App along', async ({ secondCluster: cluster }) => {
    const install = (...args) => cluster.strake(['controller', 'install', ...args]);
    const controller = () => cluster.get('Deployment', 'strake-controller', 'strake-system');
    expect((await cluster.strake(['controller', 'run'])).stderr).toContain('strake controller install --crds-only');
    expect(await install('--crds-only')).toMatchObject({ code: 0 });
    expect(await controller()).toBeUndefined();

    // Its namespace enforces the restricted Pod Security level, so a pod that starts is a hardened one.
    expect(await install('--image', 'example.com/strake:1')).toMatchObject({ code: 0 });
    const { metadata } = await controller();
    const grantsToEveryone = async () =>
      (await cluster.list('RoleBinding', { namespace: '' })).filter(
        ({ subjects }) => subjects[0].name === 'system:authenticated',
      );
    expect(await grantsToEveryone()).toHaveLength(2);

    // An upgrade on GKE, where that group is every Google account.
    const { kubeconfig } = await cluster.proxy(
      (request) => request.path === '/version' && request.respond(200, { gitVersion: 'v1.34.3-gke.1000' }),
    );
    expect(
      await install('--image', 'example.com/strake:2', '--replicas', '2', '--kubeconfig', kubeconfig),
    ).toMatchObject({ code: 0 });

    expect(await grantsToEveryone()).toEqual([]);
    expect(await controller()).toMatchObject({ metadata: { uid: metadata.uid }, status: { updatedReplicas: 2 } });
    const verbsOn = async (role) => {
      const { rules } = await cluster.client.get(builtin.clusterRole, { name: role });
      return rules.filter(({ resources }) => resources.includes('apps')).flatMap(({ verbs }) => verbs);
    };
    for (const [role, verb] of Object.entries({ view: 'get', edit: 'create', admin: 'create' }))
      await until(async () => (await verbsOn(role)).includes(verb));
    expect(await verbsOn('view')).toEqual(['get', 'list', 'watch']);

    await cluster.apply(app('shop', []));
    expect(await cluster.strake(['controller', 'uninstall', '-y'])).toMatchObject({ code: 0 });
    expect(await controller()).toBeUndefined();
    expect(await cluster.get('App', 'shop')).toBeDefined();
  });
});

test('a controller ends on SIGTERM while the write of a status gets no answer', async ({ own }) => {
  const { cluster } = own;
  const isStatus = ({ isWrite, path }) => isWrite && path.endsWith('/status');
  const proxy = await cluster.proxy((request) => isStatus(request) && request.hold(), { kubeconfig: own.identity });
  const controller = await own.start({ kubeconfig: proxy.kubeconfig });
  await cluster.create(app('shop', [configMap('page')], { syncPeriod: 'soon' }));
  await until(() => proxy.requests.some(isStatus));

  expect(await controller.stop()).toEqual({ code: 0, signal: null });
});
