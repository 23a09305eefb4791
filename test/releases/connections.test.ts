import { expect, test as plainTest } from 'vitest';
import { parseFieldPath } from '../../src/base/index.ts';
import { freePort } from '../../src/sandbox/loopback.ts';
import { addDeployer, app, configMap, record, secret, untilStatus } from '../controller/support.ts';
import { until } from '../support/cluster.ts';
import { test, untilCondition } from '../support/controller.ts';
import { program } from '../support/programs.ts';
import { startServerProgram } from '../support/servers.ts';
import {
  chart,
  conditionIn,
  installed,
  isReady,
  kick,
  kind,
  loadBalancer,
  prepare,
  release,
  secretOf,
  untilRelease,
} from './support.ts';

const detail = (kind, name, fieldPath, key, more = {}) => ({
  apiVersion: 'v1',
  kind,
  name,
  fieldPath,
  toConnectionSecretKey: key,
  ...more,
});
const address = detail('Service', 'front', 'status.loadBalancer.ingress[0].ip', 'host');
const colour = detail('ConfigMap', 'web', 'data.colour', 'colour');
const writeConnectionSecretToRef = { name: 'connection' };

const giveAddress = (cluster, ip) =>
  cluster.patch(
    'Service',
    'front',
    { status: { loadBalancer: { ingress: ip ? [{ ip }] : null } } },
    { subresource: 'status' },
  );
const untilLacking = (cluster, text) =>
  untilRelease(cluster, (status) => conditionIn(status, 'Ready').message?.includes(text));

test('is never ready before the Secret holds a late address, which it then follows', async ({ cluster }) => {
  const templates = [loadBalancer, secret('login', { 'the.password': 'hunter2' })];
  const repository = await prepare(cluster, { '1.0.0': chart('1.0.0', templates) });
  const [releases, secrets] = await Promise.all([record(cluster, kind), record(cluster, 'Secret')]);
  const connectionDetails = [
    address,
    detail('Secret', 'login', 'data[the.password]', 'password'),
    detail('Service', 'front', 'spec.ports[0].port', 'port'),
  ];
  await cluster.apply(release(repository, { connectionDetails, writeConnectionSecretToRef }));
  await untilLacking(
    cluster,
    `Service ${cluster.namespace}/front: waiting for status.loadBalancer.ingress[0].ip: it has no value`,
  );
  expect(await secretOf(cluster, 'connection')).toBeUndefined();

  await giveAddress(cluster, '192.0.2.1');
  const ready = await until(() => releases.find(({ status }) => conditionIn(status, 'Ready')?.status === 'True'));
  const written = await until(() => secrets.find(({ metadata }) => metadata.name === 'connection'));
  expect(Number(written.metadata.resourceVersion)).toBeLessThan(Number(ready.metadata.resourceVersion));
  expect(written.data).toEqual({ host: btoa('192.0.2.1'), password: btoa('hunter2'), port: btoa('80') });
  expect(written).toMatchObject({
    type: 'connection.crossplane.io/v1alpha1',
    metadata: { ownerReferences: [{ uid: ready.metadata.uid }] },
  });

  await giveAddress(cluster, undefined);
  await untilLacking(cluster, 'waiting for status.loadBalancer');
  expect((await secretOf(cluster, 'connection')).host).toBe('192.0.2.1');
  await giveAddress(cluster, '192.0.2.2');
  await untilRelease(cluster, isReady);
  expect((await secretOf(cluster, 'connection')).host).toBe('192.0.2.2');

  await cluster.delete('Secret', 'connection');
  await until(async () => (await secretOf(cluster, 'connection'))?.host === '192.0.2.2');
});

test("reads no stranger's object unasked, and overwrites no stranger's Secret", async ({ cluster }) => {
  const repository = await prepare(cluster);
  await cluster.apply(configMap('other', { colour: 'grey' }));
  await cluster.apply(secret('taken', { theirs: 'yes' }));
  const other = { ...colour, name: 'other' };
  await cluster.apply(release(repository, { connectionDetails: [other], writeConnectionSecretToRef }));
  await untilLacking(cluster, 'was not deployed with the rest');

  const connectionDetails = [{ ...other, skipPartOfReleaseCheck: true }];
  await cluster.apply(release(repository, { connectionDetails, writeConnectionSecretToRef: { name: 'taken' } }));
  await untilLacking(cluster, "is not this object's");
  expect(await secretOf(cluster, 'taken')).toEqual({ theirs: 'yes' });

  await installed(cluster, release(repository, { connectionDetails, writeConnectionSecretToRef }));
  await cluster.patch('ConfigMap', 'other', { data: { colour: 'green' } });
  await until(async () => (await secretOf(cluster, 'connection')).colour === 'green');
});

test('holds an App and a PackageInstall back in the same way', async ({ cluster }) => {
  await addDeployer(cluster);
  const late = detail('ConfigMap', 'web', 'data.late', 'late');
  await cluster.apply(
    app('web', [configMap('web')], { connectionDetails: [colour, late], writeConnectionSecretToRef }),
  );
  await untilStatus(cluster, 'web', ({ progress }) => progress?.summary?.includes('waiting for data.late'));
  await cluster.patch('ConfigMap', 'web', { data: { late: 'now' } });
  await untilStatus(cluster, 'web', ({ conditions }) => conditions[0].type === 'ReconcileSucceeded');
  expect(await secretOf(cluster, 'connection')).toEqual({ colour: 'blue', late: 'now' });

  const { fetch, template, deploy } = app('', [configMap('shop')]).spec;
  const [refName, version] = ['shop.example.com', '1.0.0'];
  const spec = { refName, version, template: { spec: { fetch, template, deploy } } };
  await cluster.apply({
    apiVersion: 'data.packaging.carvel.dev/v1alpha1',
    kind: 'Package',
    metadata: { name: `${refName}.${version}` },
    spec,
  });
  await cluster.apply({
    ...{ apiVersion: 'packaging.carvel.dev/v1alpha1', kind: 'PackageInstall', metadata: { name: 'shop' } },
    spec: {
      serviceAccountName: 'deployer',
      packageRef: { refName, versionSelection: { constraints: version } },
      connectionDetails: [{ ...colour, name: 'shop' }],
      writeConnectionSecretToRef: { name: 'shop' },
    },
  });
  await untilCondition(cluster, 'PackageInstall', 'shop');
  expect(await secretOf(cluster, 'shop')).toEqual({ colour: 'blue' });
});

test("publishes to Vault's KV store, and makes no version for equal values", async ({ cluster }) => {
  const vault = await startServerProgram(await program('vault'), async () => {
    const host = `127.0.0.1:${await freePort()}`;
    const args = ['server', '-dev', '-dev-no-store-token', '-dev-root-token-id=root', `-dev-listen-address=${host}`];
    const get = (path) => fetch(`http://${host}/v1/secret/${path}`, { headers: { 'x-vault-token': 'root' } });
    return { args, get, url: `http://${host}`, ready: async () => (await get('config')).ok };
  });
  cluster.onClose(vault.stop);
  const repository = await prepare(cluster);
  await cluster.apply(secret('vault', { token: 'wrong' }));
  const writeConnectionDetailsToVault = { address: vault.url, path: 'apps/web', tokenSecretRef: { name: 'vault' } };
  await cluster.apply(release(repository, { connectionDetails: [colour], writeConnectionDetailsToVault }));
  await untilLacking(cluster, 'Vault entry apps/web: cannot be written: the server answered 403');

  await cluster.apply(secret('vault', { token: 'root' }));
  await untilRelease(cluster, isReady);
  await kick(cluster);
  expect((await (await vault.get('data/apps/web')).json()).data).toMatchObject({
    data: { colour: 'blue' },
    metadata: { version: 1 },
  });
});

plainTest.for([
  ['status.loadBalancer.ingress[0].ip', ['status', 'loadBalancer', 'ingress', 0, 'ip']],
  ['data[tls.crt]', ['data', 'tls.crt']],
  ["metadata.annotations['a.b/c']", ['metadata', 'annotations', 'a.b/c']],
  ['.data.key', ['data', 'key']],
  ['data..key', undefined],
  ['data[key', undefined],
  ['data[0]key', undefined],
  ['', undefined],
])('reads the field path %s', ([text, path]) => {
  expect(parseFieldPath(text)).toEqual(path);
});
