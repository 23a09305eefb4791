import { describe, expect } from 'vitest';
import { findProgram } from '../../src/base/index.ts';
import { test, until } from '../support/cluster.ts';
import { runProgram } from '../support/programs.ts';
import { likeKapp } from './like-kapp.ts';
import {
  appIn,
  claim,
  configMap,
  decoded,
  deployment,
  kapp,
  namesOf,
  namespace,
  secret,
  service,
  uidOf,
  yaml,
} from './support.ts';

async function withKapp(cluster, resources) {
  const args = ['deploy', '-a', 'shop', '-n', cluster.namespace, '-f', '-', '-y', '--wait=false'];
  const { code, stderr } = await runProgram('kapp', args, {
    input: yaml(resources),
    env: { KUBECONFIG: cluster.kubeconfig },
  });
  expect(code, stderr).toBe(0);
}

const hasKapp = findProgram('kapp') !== undefined;
const variables = (...names) => names.map((name) => ({ name, value: 'x' }));

describe.for([
  { maker: 'an imitation of kapp', deployOld: likeKapp },
  { maker: 'kapp', deployOld: withKapp },
])('an app that $maker deployed', ({ deployOld }) => {
  test.beforeEach(({ skip }) => skip(deployOld === withKapp && !hasKapp, 'kapp is not on PATH'));

  test('is taken over in place, and fields dropped later are removed', async ({ cluster }) => {
    const envFrom = [{ configMapRef: { name: 'versioned' } }];
    const web = (container) =>
      deployment('web', { container: { envFrom, ...container }, spec: { replicas: undefined } });
    const rest = [
      deployment('db', { kind: 'StatefulSet', spec: { serviceName: 'db', volumeClaimTemplates: [claim('data')] } }),
      service('web'),
      claim('files'),
      secret('login', { password: 'hunter2' }),
      configMap('versioned', { a: 'b' }, { annotations: kapp({ versioned: '' }) }),
      configMap('replaceable', { a: 'b' }, { annotations: kapp({ 'update-strategy': 'always-replace' }) }),
    ];
    const original = [web({ env: variables('KEPT', 'DROPPED'), readinessProbe: { httpGet: { port: 80 } } }), ...rest];
    await deployOld(cluster, [...original, configMap('dropped')]);
    await cluster.patch('Deployment', 'web', { spec: { replicas: 2 } });
    await cluster.patch('Secret', 'login', { stringData: { generated: 'by an operator' } });
    await until(
      async () => (await cluster.list('Pod')).filter(({ status }) => status.phase === 'Running').length === 3,
    );
    await until(async () => (await cluster.get('PersistentVolumeClaim', 'files')).spec.volumeName);
    const snapshot = async () => {
      const objects = (
        await Promise.all(
          ['Pod', 'Deployment', 'StatefulSet', 'Service', 'PersistentVolumeClaim'].map((kind) => cluster.list(kind)),
        )
      ).flat();
      return [
        await uidOf(cluster, 'ConfigMap', 'replaceable'),
        ...objects.map(({ metadata, spec }) => [metadata.uid, spec]),
      ];
    };
    const before = await snapshot();
    const app = appIn(cluster);

    await app.deploy(original);

    expect(await snapshot()).toEqual(before);
    expect(await namesOf(cluster, 'ConfigMap')).toEqual(['replaceable', 'versioned-ver-1']);
    const login = await cluster.get('Secret', 'login');
    expect([decoded(login, 'generated'), Object.keys(login.metadata.annotations)]).toEqual([
      'by an operator',
      ['strake.dev/stamp'],
    ]);
    expect((await app.watchDeploy(original)).writes).toEqual([]);

    await app.deploy([web({ env: variables('KEPT') }), ...rest], ['--wait=false']);
    const { spec } = await cluster.get('Deployment', 'web');
    expect([
      spec.replicas,
      spec.template.spec.containers[0].env,
      spec.template.spec.containers[0].readinessProbe,
    ]).toEqual([2, variables('KEPT'), undefined]);
  });

  test('loses a field that the first deploy drops, and its Service still finds a renamed workload', async ({
    cluster,
  }) => {
    const idle = { app: 'web', spec: { replicas: 0 } };
    await deployOld(cluster, [configMap('settings', { a: '1', b: '2' }), deployment('old', idle), service('web')]);

    await appIn(cluster).deploy([configMap('settings', { a: '1' }), deployment('new', idle), service('web')]);

    expect((await cluster.get('ConfigMap', 'settings')).data).toEqual({ a: '1' });
    expect((await cluster.get('Service', 'web')).spec.selector).toEqual({ app: 'web' });
    expect(await namesOf(cluster, 'Deployment')).toEqual(['new']);
  });

  test('never deletes what was there before it, nor what merely has its label', async ({ cluster }) => {
    await cluster.create(configMap('older', { theirs: 'x' }));
    const created = Date.parse((await cluster.get('ConfigMap', 'older')).metadata.creationTimestamp);
    await until(() => Date.now() >= created + 1000);
    await deployOld(cluster, [configMap('older'), configMap('own')]);
    const { labels, annotations } = (await cluster.get('ConfigMap', 'own')).metadata;
    await cluster.create(configMap('copy', {}, { labels, annotations }));
    await cluster.create(configMap('unlabelled'));
    const proxy = await cluster.proxy(({ query }) => query.delete('labelSelector'));
    const app = appIn(cluster, 'shop', { kubeconfig: proxy.kubeconfig });

    await app.deploy([configMap('older', { key: 'updated' }), configMap('own')]);
    const { stdout } = await app.remove();

    expect(await namesOf(cluster, 'ConfigMap')).toEqual(['copy', 'older', 'unlabelled']);
    expect((await cluster.get('ConfigMap', 'older')).data.key).toBe('updated');
    expect(stdout).toContain('it was there before the app');
  });

  test('is not touched through a copy of its record in another namespace', async ({ cluster }) => {
    await deployOld(cluster, [configMap('own')]);
    const [original, { metadata, ...record }] = [
      await cluster.get('ConfigMap', 'own'),
      await cluster.get('ConfigMap', 'shop'),
    ];
    const copy = `${cluster.namespace}-copy`;
    await cluster.create(namespace(copy));
    await cluster.create({ ...record, metadata: { name: 'shop', labels: metadata.labels, namespace: copy } });

    await appIn(cluster).deploy([configMap('other')], ['-n', copy]);

    expect(await cluster.get('ConfigMap', 'own')).toEqual(original);
  });

  test('can be deleted without being taken over', async ({ cluster }) => {
    await deployOld(cluster, [configMap('own')]);

    await appIn(cluster).remove();

    expect(await namesOf(cluster, 'ConfigMap')).toEqual([]);
  });
});
