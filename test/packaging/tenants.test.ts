import { expect } from 'vitest';
import { globalNamespace } from '../../src/api/index.ts';
import { readCatalog } from '../../src/catalog/index.ts';
import { until } from '../support/cluster.ts';
import { neighbourOf, test } from '../support/controller.ts';
import { folderOf } from '../support/files.ts';
import { startRegistry } from '../support/registry.ts';
import { anInstall, aPackage, aSecret, pageTemplate } from './objects.ts';
import { createAll, grantDeployer, install, pageOf, untilFailed, untilVersion } from './support.ts';

const inNamespace = (namespace, object) => ({ ...object, metadata: { ...object.metadata, namespace } });

test('global packages are on offer everywhere, unless a namespace has its own or opts out', async ({ cluster }) => {
  const name = `${cluster.namespace}.example.com`;
  const loner = await neighbourOf(cluster);
  await loner.patch('Namespace', loner.namespace, {
    metadata: { annotations: { 'kapp-controller.carvel.dev/exclude-global-packages': '' } },
  });
  const global = inNamespace(globalNamespace, aPackage('1.0.0', { name }));
  await cluster.create(global);
  for (const tenant of [cluster, loner])
    await grantDeployer(tenant).then(() => tenant.create(anInstall('web', '1.0.0', { of: name })));

  await untilVersion(cluster, 'web', '1.0.0');
  expect((await untilFailed(loner, install, 'web')).failure.message).toContain('not found');
  const reading = [{ apiGroups: ['data.packaging.carvel.dev'], resources: ['*'], verbs: ['list'] }];
  const user = cluster.clientFor(await cluster.kubeconfigFor('user', reading));
  expect(await readCatalog(user, cluster.namespace, { refName: name })).toMatchObject([
    { versions: [{ metadata: { namespace: globalNamespace } }] },
  ]);
  expect(await readCatalog(loner.client, loner.namespace, { refName: name })).toEqual([]);

  await cluster.create(aPackage('1.0.0', { name, files: pageTemplate('local') }));
  await until(async () => (await pageOf(cluster)).version === 'local');
  await cluster.delete('Package', global.metadata.name, globalNamespace);
});

test("a local namesake does not lift a global Package's ceiling", async ({ cluster }) => {
  const name = `${cluster.namespace}.example.com`;
  const global = inNamespace(
    globalNamespace,
    aPackage('1.0.0', { name, annotations: { 'strake.dev/existing': 'refuse' } }),
  );
  await grantDeployer(cluster);
  await createAll(cluster, global, aPackage('1.0.0', { name }), {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'page' },
  });

  await cluster.create(anInstall('web', '1.0.0', { of: name, annotations: { 'strake.dev/existing': 'adopt' } }));

  expect(await untilFailed(cluster, install, 'web')).toMatchObject({ ceiling: 'refuse', failure: { code: 'exists' } });
  await cluster.delete('Package', global.metadata.name, globalNamespace);
});

test("a tenant reaches neither another's private package nor its Secrets", async ({ cluster: owner }) => {
  const registry = await startRegistry({ users: { owner: 'hunter2' } });
  owner.onClose(registry.stop);
  const image = `${registry.host}/private/web:v1`;
  const login = ['--registry-username=owner', '--registry-password=hunter2'];
  expect(
    (await owner.strake(['bundle', 'push', '-i', image, '-f', folderOf(pageTemplate('private')), ...login])).code,
  ).toBe(0);
  const other = await neighbourOf(owner);
  const auths = { [registry.host]: { username: 'owner', password: 'hunter2' } };
  const pullSecret = (namespace) => ({
    ...aSecret(owner.namespace, { '.dockerconfigjson': JSON.stringify({ auths }) }),
    metadata: {
      name: owner.namespace,
      namespace,
      annotations: { 'strake.dev/export-to': namespace === 'strake-system' ? owner.namespace : '*' },
    },
    type: 'kubernetes.io/dockerconfigjson',
  });
  const pkg = aPackage('1.0.0', { fetch: { image: { url: image } } });
  const values = [{ secretRef: { name: 'values' } }];
  // Only the manager's export counts; the tenant's own, to everyone, must not.
  await createAll(
    owner,
    pullSecret('strake-system'),
    pullSecret(owner.namespace),
    pkg,
    aSecret('values', { 'a.yml': 'greeting: private' }),
  );
  await Promise.all([owner, other].map((tenant) => grantDeployer(tenant)));
  await owner.create(anInstall('web', '1.0.0', { values }));
  await untilVersion(owner, 'web', '1.0.0');

  await other.create(anInstall('by-name'));
  expect((await untilFailed(other, install, 'by-name')).failure.message).toContain('not found');
  const user = other.clientFor(await other.kubeconfigFor('deployer'));
  await expect(readCatalog(user, owner.namespace)).rejects.toMatchObject({ code: 'forbidden' });

  // The image is in the controller's cache by now.
  await createAll(
    other,
    aPackage('1.0.0', { name: 'copy.example.com', fetch: { image: { url: image } } }),
    anInstall('by-image', '1.0.0', { of: 'copy.example.com' }),
  );
  expect((await untilFailed(other, install, 'by-image')).failure.code).toMatch(/unauthorized|forbidden/);
  expect(atob((await other.get('Secret', 'by-image-fetch-0')).data['.dockerconfigjson'])).toBe('{"auths":{}}');

  await createAll(
    other,
    aPackage('1.0.0', { name: 'own.example.com' }),
    anInstall('by-values', '1.0.0', { of: 'own.example.com', values }),
  );
  expect((await untilFailed(other, install, 'by-values')).failure.code).toBe('not-found');
  expect(await pageOf(other)).toBeUndefined();
});

test('a placeholder Secret follows what the manager exports, and one that others fill is left alone', async ({
  cluster,
}) => {
  const docker = (name, auths, annotations, namespace?) => ({
    ...aSecret(name, { '.dockerconfigjson': JSON.stringify({ auths }) }),
    metadata: { name, namespace, annotations },
    type: 'kubernetes.io/dockerconfigjson',
  });
  const placeholder = { 'secretgen.carvel.dev/image-pull-secret': '' };
  const authsOf = async (tenant, name) =>
    JSON.parse(atob((await tenant.get('Secret', name)).data['.dockerconfigjson'])).auths;
  const untilAuths = (auths) => until(async () => expect(await authsOf(cluster, 'pull')).toEqual(auths) ?? true);
  const login = (password) => ({ 'registry.example.com': { username: 'robot', password } });
  const exported = (password) =>
    docker(cluster.namespace, login(password), { 'strake.dev/export-to': cluster.namespace }, 'strake-system');
  const other = await neighbourOf(cluster);
  await createAll(cluster, docker('pull', {}, placeholder), docker('plain', {}));
  await other.create(docker('pull', login('theirs'), placeholder));

  await cluster.apply(exported('first'));
  await untilAuths(login('first'));
  await cluster.apply(exported('rotated'));
  await untilAuths(login('rotated'));
  expect(await authsOf(cluster, 'plain')).toEqual({});
  await cluster.delete('Secret', cluster.namespace, 'strake-system');
  await untilAuths({});
  expect(await authsOf(other, 'pull')).toEqual(login('theirs'));
});
