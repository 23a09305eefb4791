import { readFileSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { until } from '../support/cluster.ts';
import { neighbourOf, test } from '../support/controller.ts';
import { kubeconfigText, readKubeconfig } from '../support/kubeconfig.ts';
import { addDeployer, app, configMap, deployment, everything, secret, settled, untilGone } from './support.ts';

const remotely = (more = {}) => ({
  serviceAccountName: undefined,
  cluster: { kubeconfigSecretRef: { name: 'remote' }, ...more },
});

describe.concurrent('an App with a kubeconfig', () => {
  test('is deployed, repaired and deleted through it, with rights in one namespace', async ({ cluster }) => {
    const there = await neighbourOf(cluster);
    const proxy = await there.proxy(undefined, { kubeconfig: await there.kubeconfigFor('guest', everything) });
    await cluster.create(secret('remote', { value: readFileSync(proxy.kubeconfig, 'utf8') }));
    const spec = { ...remotely(), syncPeriod: '1h' };
    await Promise.all(['a', 'b'].map((name) => settled(cluster, app(name, [configMap(name), deployment(name)], spec))));

    await there.delete('ConfigMap', 'a');

    await until(() => there.get('ConfigMap', 'a'));
    expect(await there.get('ConfigMap', 'strake.app.a')).toBeDefined();
    await until(() => proxy.openWatches('configmaps').length === 1);
    await cluster.delete('App', 'a');
    await untilGone(cluster, 'App', 'a');
    expect(await there.get('ConfigMap', 'a')).toBeUndefined();
  });

  test("does not take a namesake's record", async ({ cluster }) => {
    const other = await neighbourOf(cluster);
    const kubeconfig = secret('remote', { value: readFileSync(cluster.kubeconfig, 'utf8') });
    await Promise.all([cluster.create(kubeconfig), other.create(kubeconfig)]);
    await settled(cluster, app('shop', [configMap('first')], remotely()));

    const { status } = await settled(other, app('shop', [configMap('second')], remotely()), 'ReconcileFailed');

    expect(status.usefulErrorMessage).toContain(`a namesake in the namespace ${cluster.namespace}`);
    expect(await cluster.get('ConfigMap', 'first')).toBeDefined();
  });

  const exec = { apiVersion: 'client.authentication.k8s.io/v1', command: 'a-plugin' };
  test.for([
    { user: { tokenFile: 'token' }, says: 'names a local file' },
    { user: { 'client-certificate': 'cert.pem', 'client-key': 'key.pem' }, says: 'names a local file' },
    { user: { exec }, says: 'is not an allowed credential plugin' },
  ])('is refused where it $says', async ({ user, says }, { cluster }) => {
    await cluster.create(secret('remote', { value: kubeconfigText({ ...readKubeconfig(cluster.kubeconfig), user }) }));

    const { status } = await settled(cluster, app('shop', [configMap('page')], remotely()), 'ReconcileFailed');

    expect(status.usefulErrorMessage).toContain(says);
    await cluster.delete('App', 'shop');
  });

  test('runs a credential plugin that the manager lists', async ({ own }) => {
    const { cluster } = own;
    await cluster.create(configMap('strake-config', { credentialPlugins: 'echo' }));
    const [token] = await Promise.all([addDeployer(cluster), own.start()]);
    const credential = { apiVersion: exec.apiVersion, kind: 'ExecCredential', status: { token } };
    const user = { exec: { ...exec, command: 'echo', args: [JSON.stringify(credential)] } };
    await cluster.create(secret('remote', { value: kubeconfigText({ ...readKubeconfig(cluster.kubeconfig), user }) }));

    await settled(cluster, app('shop', [configMap('page')], remotely()));

    expect(await cluster.get('ConfigMap', 'page')).toBeDefined();
  });
});

describe.concurrent("a tenant's App", () => {
  test("reads no other namespace's Secret, and writes in no other namespace", async ({ cluster }) => {
    const other = await neighbourOf(cluster);
    await Promise.all([addDeployer(cluster), other.create(secret('values', { 'values.yml': 'a: b' }))]);
    const reading = (name) => ({ template: [{ ytt: { valuesFrom: [{ secretRef: { name } }] } }] });
    const attempts = [
      app('by-name', [configMap('page')], reading('values')),
      app('by-path', [configMap('page')], reading(`../../${other.namespace}/secrets/values`)),
      app('writing', [configMap('page', undefined, { namespace: other.namespace })]),
    ];

    const failed = await Promise.all(attempts.map((attempt) => settled(cluster, attempt, 'ReconcileFailed')));

    expect(failed.map(({ status }) => status.failure.code)).toEqual(['not-found', expect.any(String), 'forbidden']);
    expect([await cluster.get('ConfigMap', 'page'), await other.get('ConfigMap', 'page')]).toEqual([
      undefined,
      undefined,
    ]);
    for (const { metadata } of attempts) await cluster.delete('App', metadata.name);
  });
});
