// A record that is put back from a backup knows nothing of the deploys since, and uses their numbers again.
import { expect } from 'vitest';
import { test, until } from '../support/cluster.ts';
import { appIn, configMap } from './support.ts';

const settings = (value) => [configMap('settings', { value })];
const liveValue = async (cluster) => (await cluster.get('ConfigMap', 'settings')).data.value;

/** Deploys `first`, then `lost`, and puts the record back to where it was between them. */
async function restoredAfterTwoDeploys(cluster) {
  const app = appIn(cluster);
  await app.deploy(settings('first'));
  const { data, binaryData } = await cluster.get('ConfigMap', 'strake.cli.shop');
  // The server notes the time of a write to the second.
  const second = Math.floor(Date.now() / 1000);
  await until(() => Math.floor(Date.now() / 1000) > second);
  await app.deploy(settings('lost'));
  await cluster.patch('ConfigMap', 'strake.cli.shop', { data, binaryData });
  return app;
}

test('a deploy undoes what the record does not know of, once', async ({ cluster }) => {
  const app = await restoredAfterTwoDeploys(cluster);

  await app.deploy(settings('first'));

  expect(await liveValue(cluster)).toBe('first');
  expect((await app.watchDeploy(settings('first'))).writes).toEqual([]);
});

test.for([
  { verbs: ['get', 'list', 'create', 'delete'], code: 0, value: 'second' },
  { verbs: ['get', 'list', 'create'], code: 1, value: 'third' },
])('with $verbs on Secrets, no lost revision passes for a new one', async ({ verbs, code, value }, { cluster }) => {
  const app = await restoredAfterTwoDeploys(cluster);
  const kubeconfig = await cluster.kubeconfigFor('ci', [
    { apiGroups: [''], resources: ['configmaps'], verbs: ['*'] },
    { apiGroups: [''], resources: ['secrets'], verbs },
  ]);
  await app.deploy(settings('second'), [], { kubeconfig });
  await app.deploy(settings('third'));

  const rollback = await app.run('rollback', ['-y']);

  expect([rollback.code, await liveValue(cluster)]).toEqual([code, value]);
});
