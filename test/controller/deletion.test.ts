import { readFileSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { appIn, claim } from '../deploy/support.ts';
import { until } from '../support/cluster.ts';
import { neighbourOf, test, untilCondition } from '../support/controller.ts';
import {
  addClusterDeployer,
  addDeployer,
  app,
  configMap,
  configMapNames,
  deployment,
  secret,
  settled,
  startSource,
  untilEvent,
  untilGone,
  untilRight,
  untilStatus,
} from './support.ts';

async function deleted(cluster, name = 'shop') {
  await cluster.delete('App', name);
  await untilGone(cluster, 'App', name);
}

async function blocked(cluster) {
  await cluster.delete('App', 'shop');
  return (await untilCondition(cluster, 'App', 'shop', 'DeleteFailed')).status.usefulErrorMessage;
}

async function orphansOf(cluster, namespace = cluster.namespace) {
  const { stdout } = await cluster.strake(['list', '--orphaned', '--json', '-n', namespace]);
  return JSON.parse(stdout).orphans;
}

const remotely = { serviceAccountName: undefined, cluster: { kubeconfigSecretRef: { name: 'remote' } } };
/** Within every limit, so that a row of these does not fail before it is seen to be stuck. */
const slowTemplate = '#@ for a in range(300000):\n#@ text = "{}".format([a, a])\n#@ end\n';
const impatient = { annotations: { 'strake.dev/deletion-timeout': '1s' } };
const beImpatient = (cluster) => cluster.patch('App', 'shop', { metadata: impatient });

describe.concurrent('a deletion', () => {
  test('of an App that deployed nothing needs no identity', async ({ cluster }) => {
    await settled(cluster, app('shop', [configMap('page')]), 'ReconcileFailed');

    expect(await cluster.delete('App', 'shop')).toBe('gone');

    await settled(cluster, app('shop', [configMap('page')]), 'ReconcileFailed');
    await cluster.patch('App', 'shop', { metadata: { finalizers: ['finalizers.kapp-ctrl.k14s.io/delete'] } });
    await deleted(cluster);
  });

  test.for(['fetch', 'template', 'wait'])('cancels a stuck %s', async (step, { cluster }) => {
    await addDeployer(cluster);
    await settled(cluster, app('shop', [configMap('page')]));
    const stuck = {
      fetch: app('shop', [], { fetch: (await startSource(cluster)).fetch }),
      template: app('shop', slowTemplate, { template: Array(100).fill({ ytt: { paths: ['app.yml'] } }) }),
      wait: app('shop', [deployment('web', { 'sandbox.strake.dev/fail-pull': 'true' })]),
    };
    await cluster.apply(stuck[step]);
    await untilStatus(cluster, 'shop', ({ progress }) => progress?.step === step);

    await deleted(cluster);

    expect(await cluster.get('ConfigMap', 'page')).toBeUndefined();
    expect(await cluster.list('Deployment')).toEqual([]);
  });

  test('ignores a pause, and says what it waits for', async ({ cluster }) => {
    await addDeployer(cluster);
    await settled(cluster, app('shop', [configMap('page', undefined, { finalizers: ['example.com/hold'] })]));
    await cluster.patch('App', 'shop', { spec: { paused: true } });

    await cluster.delete('App', 'shop');

    const namesIt = ({ progress }) => progress?.waitingFor?.[0].cause.includes('example.com/hold');
    expect((await untilStatus(cluster, 'shop', namesIt)).conditions).toMatchObject([{ type: 'Deleting' }]);
    await cluster.patch('App', 'shop', { spec: { canceled: true } });
    await untilCondition(cluster, 'App', 'shop', 'DeleteFailed');
    await cluster.patch('App', 'shop', { spec: { canceled: false } });
    await cluster.patch('ConfigMap', 'page', { metadata: { finalizers: null } });
    await untilGone(cluster, 'App', 'shop');
  });

  test.for([
    { kind: 'ServiceAccount', says: /service account .* does not exist/ },
    { kind: 'RoleBinding', says: /forbidden|lacks/ },
  ])('says that the $kind is gone, and goes on when it is back', async ({ kind, says }, { cluster }) => {
    await addDeployer(cluster);
    await settled(cluster, app('shop', [configMap('page')]));
    await cluster.delete(kind, 'deployer');
    const deleting = { namespace: cluster.namespace, verb: 'delete', resource: 'configmaps' };
    if (kind === 'RoleBinding') await untilRight(cluster, 'deployer', deleting, false);

    const message = await blocked(cluster);

    expect(message).toMatch(says);
    expect(message).toContain('strake app delete -a shop');
    expect(await cluster.get('ConfigMap', 'page')).toBeDefined();
    await addDeployer(cluster);
    await untilGone(cluster, 'App', 'shop');
    expect(await cluster.get('ConfigMap', 'page')).toBeUndefined();
  });

  test('lets go after its timeout, and what is left can be listed and deleted', async ({ cluster }) => {
    await addDeployer(cluster);
    await Promise.all([
      settled(cluster, app('shop', [configMap('page')], impatient)),
      cluster.tokenFor('other', [{ apiGroups: [''], resources: ['*'], verbs: ['*'] }]),
    ]);
    await settled(cluster, app('alive', [configMap('kept')], { serviceAccountName: 'other' }));
    await cluster.delete('ServiceAccount', 'deployer');

    await deleted(cluster);

    expect((await untilEvent(cluster, 'Orphaned')).message).toContain(`ConfigMap ${cluster.namespace}/page`);
    expect(await orphansOf(cluster)).toMatchObject([{ name: 'shop', objects: [{ kind: 'ConfigMap', name: 'page' }] }]);
    expect(await cluster.strake(['list', '--orphaned', '--delete', '-y', '-n', cluster.namespace])).toMatchObject({
      code: 0,
    });
    expect(await configMapNames(cluster)).toEqual(['kept', 'strake.app.alive']);
  });

  test('of the namespace completes, and what lies outside it stays listed', async ({ cluster, controller }) => {
    const doomed = await neighbourOf(cluster);
    await addClusterDeployer(doomed);
    const role = {
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'ClusterRole',
      metadata: { name: doomed.namespace },
    };
    await cluster.create(configMap('theirs'));
    const annotations = { 'kapp.k14s.io/create-strategy': 'fallback-on-update' };
    const inherited = configMap('theirs', undefined, { namespace: cluster.namespace, annotations });
    await settled(doomed, app('shop', [configMap('page'), role, inherited]));

    await cluster.delete('Namespace', doomed.namespace);

    await untilGone(cluster, 'Namespace', doomed.namespace);
    // Its record went while objects remained, which a repair would then have taken for a stranger's.
    expect(controller.logs(`${doomed.namespace}/shop`).filter(({ code }) => code === 'exists')).toEqual([]);
    const about = { namespace: 'default', fieldSelector: `involvedObject.name=${doomed.namespace}` };
    expect((await cluster.list('Event', about))[0].message).toContain(`ClusterRole ${doomed.namespace}`);
    expect((await orphansOf(cluster, doomed.namespace))[0].objects).toContainEqual(
      expect.objectContaining({ kind: 'ClusterRole' }),
    );
    expect(await cluster.strake(['list', '--orphaned', '--delete', '-y', '-n', doomed.namespace])).toMatchObject({
      code: 0,
    });
    expect(await cluster.get('ClusterRole', doomed.namespace)).toBeUndefined();
    expect(await cluster.get('ConfigMap', 'theirs')).toBeDefined();
    expect(await orphansOf(cluster, doomed.namespace)).toEqual([]);
  });

  test('of the namespace completes after another that the App wrote to, and leaves nothing', async ({ cluster }) => {
    const [doomed, other] = await Promise.all([neighbourOf(cluster), neighbourOf(cluster)]);
    await addClusterDeployer(doomed);
    await settled(
      doomed,
      app('shop', [configMap('page'), configMap('far', undefined, { namespace: other.namespace })]),
    );

    for (const { namespace } of [other, doomed]) await cluster.delete('Namespace', namespace);

    for (const { namespace } of [other, doomed]) await untilGone(cluster, 'Namespace', namespace);
    expect(await orphansOf(cluster, doomed.namespace)).toEqual([]);
  });

  test('leaves an orphan without a record alone unless it is named, and spares a newer namesake', async ({
    cluster,
  }) => {
    const deploy = (name) =>
      cluster.strake(['deploy', '-a', 'shop', '-f', '-', '-y'], { input: JSON.stringify(configMap(name)) });
    const sweep = (...args) =>
      cluster.strake(['list', '--orphaned', '--delete', '-y', '-n', cluster.namespace, ...args]);
    await deploy('old');
    await cluster.delete('ConfigMap', 'strake.cli.shop');
    await deploy('new');

    expect((await sweep()).stderr).toContain('its record is gone');
    expect(await cluster.get('ConfigMap', 'old')).toBeDefined();
    await sweep('-a', 'shop');

    expect(await cluster.get('ConfigMap', 'old')).toBeUndefined();
    expect(await cluster.get('ConfigMap', 'new')).toBeDefined();
  });

  test.for([
    { lost: 'kubeconfig Secret', says: 'with the kubeconfig, does not exist' },
    { lost: 'target cluster', says: 'cannot be reached' },
  ])('says that the $lost is gone, and ends', async ({ lost, says }, { cluster }) => {
    const proxy = await cluster.proxy();
    await cluster.create(secret('remote', { value: readFileSync(proxy.kubeconfig, 'utf8') }));
    await settled(cluster, app('shop', [configMap('page')], remotely));
    await (lost === 'target cluster' ? proxy.goAway() : cluster.delete('Secret', 'remote'));

    expect(await blocked(cluster)).toContain(says);

    await beImpatient(cluster);
    await untilGone(cluster, 'App', 'shop');
    await until(async () => (await orphansOf(cluster))[0].objects[0].name === 'page');
  });
});

test('pruning an App needs consent for the claims that it has deployed', async ({ cluster }) => {
  await addDeployer(cluster);
  const platform = appIn(cluster, 'platform');
  const [db, web] = [app('db', [JSON.parse(JSON.stringify(claim('data')))]), app('web', [configMap('page')])];
  await platform.deploy([db, web]);

  const { code, stderr } = await platform.tryDeploy([web]);
  await platform.deploy([db]);

  expect(code).toBe(1);
  expect(stderr).toMatch(/delete App\S* \S+db: the data in PersistentVolumeClaim \S+data would be lost/);
});
