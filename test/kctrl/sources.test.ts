import { expect } from 'vitest';
import { holdsLogins } from '../../src/installs/desired/pull-secrets.ts';
import { until } from '../support/cluster.ts';
import { neighbourOf, test } from '../support/controller.ts';
import { folderOf } from '../support/files.ts';
import { startRegistry } from '../support/registry.ts';
import { commandsOn, configMap, shopPackage } from './support.ts';

test('a private repository is added with a Secret, and keeps its catalog while its registry is down', async ({
  cluster,
}) => {
  const registry = await startRegistry({ users: { ada: 'sesame' } });
  cluster.onClose(registry.stop);
  const { ok, no } = commandsOn(cluster);
  const folder = folderOf({ 'packages/shop.yml': JSON.stringify(shopPackage('1.0.0')) });
  const login = '--registry-username ada --registry-password sesame';
  await ok(`package repository release --chdir ${folder} -r shops -v 1.0.0 --image ${registry.host}/shops ${login}`);
  const stringData = { username: 'ada', password: 'sesame' };
  await cluster.create({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'login' }, stringData });

  expect(await no(`package repository add -r shops --url ${registry.host}/shops`)).toContain('--secret-ref');
  expect(await ok('package repository update -r shops --secret-ref login')).toContain('1 package version');
  await registry.stop();

  expect(await no('package repository kick -r shops')).toContain(registry.host);
  expect(await ok('package available list')).toContain('shop.example.com');
  await ok('package repository delete -r shops -y');
  expect(await cluster.list('Package')).toEqual([]);
});

test('a private package is installed, and its rights found, with a login that only the cluster has', async ({
  cluster,
}) => {
  const registry = await startRegistry({ users: { ada: 'sesame' } });
  cluster.onClose(registry.stop);
  const { ok, no, run } = commandsOn(cluster);
  const image = `${registry.host}/shop:1.0.0`;
  const folder = folderOf({ 'page.yml': JSON.stringify(configMap('page')) });
  await ok(`bundle push -i ${image} -f ${folder} --registry-username ada --registry-password sesame`);
  const shop = shopPackage('1.0.0');
  shop.spec.template.spec.fetch = [{ image: { url: image } }];
  await cluster.apply(shop);
  const install = 'package install -i shop -p shop.example.com';
  expect(await no(`${install} --dry-run`)).toContain('--service-account-name');
  const auths = { [registry.host]: { username: 'ada', password: 'sesame' } };
  await cluster.create({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: {
      name: cluster.namespace,
      namespace: 'strake-system',
      annotations: { 'strake.dev/export-to': cluster.namespace },
    },
    type: 'kubernetes.io/dockerconfigjson',
    stringData: { '.dockerconfigjson': JSON.stringify({ auths }) },
  });
  // The command gives the controller only a few seconds to fill its placeholder, so that time starts once it is full.
  const proxy = await cluster.proxy(async (request) => {
    if (request.method !== 'POST' || !request.body.includes('strake-logins')) return;
    const { status, body } = await request.fetch();
    await until(async () => holdsLogins(await cluster.get('Secret', body.metadata.name)));
    request.respond(status, body);
  });

  await commandsOn(cluster, { kubeconfig: proxy.kubeconfig }).ok(install);

  expect(await cluster.get('ConfigMap', 'page')).toBeDefined();
  expect(await run('package installed diff -i shop')).toMatchObject({ code: 0 });
  expect(JSON.stringify(await cluster.list('Secret'))).not.toContain('strake-logins');
});

test('the command line learns of a global namespace that is not the usual one', async ({ own }) => {
  const { cluster } = own;
  const global = await neighbourOf(cluster);
  await global.apply(shopPackage('1.0.0'));
  await own.start({ args: ['--packaging-global-namespace', global.namespace] });
  await until(() => cluster.get('ConfigMap', 'strake-config'));
  const proxy = await cluster.proxy((request) => {
    request.path = request.path.replace('/strake-system/', `/${cluster.namespace}/`);
  });

  const output = await commandsOn(cluster, { kubeconfig: proxy.kubeconfig }).ok(
    'package install -i shop -p shop.example.com',
  );

  expect(output).toContain('version 1.0.0');
});
