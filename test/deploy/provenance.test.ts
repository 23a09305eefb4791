import { expect } from 'vitest';
import { deleteApp, deployApp, findRecord, listApps, recallRevision } from '../../src/deploy/index.ts';
import { originNamed } from '../../src/manifest/index.ts';
import { test } from '../support/cluster.ts';
import { engineOptions } from '../support/options.ts';
import { configMap, deployment } from './support.ts';

function appIn({ namespace, client: admin }, client = admin) {
  const app = { kind: 'cli', namespace, name: 'shop' } as const;
  const manifestsOf = (resources) =>
    JSON.parse(JSON.stringify(resources)).map((resource) => ({ resource, origin: originNamed('test') }));
  return {
    app,
    head: async () => (await findRecord(admin, app))?.head,
    deploy: (resources, options = {}) =>
      deployApp(client, engineOptions({ app, manifests: manifestsOf(resources), wait: false, ...options })),
  };
}

test('a revision names its source and its author, and a new source alone makes none', async ({ cluster }) => {
  const rules = [{ apiGroups: [''], resources: ['configmaps', 'secrets'], verbs: ['*'] }];
  const proxy = await cluster.proxy(undefined, { kubeconfig: await cluster.kubeconfigFor('ci', rules) });
  const { app, head, deploy } = appIn(cluster, cluster.clientFor(proxy.kubeconfig));
  const at = (commit) => ({ source: { name: 'https://git.example.com/shop', commit } });

  await deploy([configMap('a')], at('1'));
  expect((await deploy([configMap('a')], at('2'))).outcome).toBe('unchanged');
  await deploy([configMap('b')], at('3'));
  await deploy([configMap('c')], { by: 'someone' });

  const account = `system:serviceaccount:${cluster.namespace}:ci`;
  expect((await head()).revisions.map(({ source, by }) => [source?.commit, by])).toEqual([
    ['1', account],
    ['3', account],
    [undefined, 'someone'],
  ]);
  expect(proxy.requests.filter(({ path }) => path.endsWith('/selfsubjectreviews'))).toHaveLength(1);
  expect((await recallRevision(cluster.client, app, 1)).input.source).toEqual(at('1').source);
});

test('an app joins a stack with no new revision, and stays in it', async ({ cluster }) => {
  const { head, deploy } = appIn(cluster);
  const name = `a stack of ${cluster.namespace}`;
  const members = (stack) => listApps(cluster.client, { stack, onUnreadable() {} });
  await deploy([configMap('a')]);

  await deploy([configMap('a')], { stack: { name, needs: ['db'] } });
  expect((await head()).revisions).toHaveLength(1);
  await deploy([configMap('b')]);

  expect(await members(name)).toMatchObject([{ app: { name: 'shop' }, stack: { name, needs: ['db'] } }]);
  await deploy([configMap('b')], { stack: { name: cluster.namespace, needs: [] } });
  expect([(await members(name)).length, (await members(cluster.namespace)).length]).toEqual([0, 1]);
});

test('letting go of an app leaves its objects as they are, without its marks', async ({ cluster }) => {
  const { app, head, deploy } = appIn(cluster);
  await deploy([configMap('a'), deployment('web')]);
  const before = await cluster.get('Deployment', 'web');

  const { changes } = await deleteApp(cluster.client, { app, policy: { orphan: true } });

  expect(changes.map(({ action }) => action)).toEqual(['release', 'release']);
  const after = await cluster.get('Deployment', 'web');
  expect([after.metadata.uid, after.spec]).toEqual([before.metadata.uid, before.spec]);
  expect(JSON.stringify([after.metadata.labels, after.metadata.annotations])).not.toContain('strake.dev');
  expect(await head()).toBeUndefined();
  expect(await cluster.list('Secret')).toEqual([]);
});
