import { expect } from 'vitest';
import { carvel } from '../../src/api/index.ts';
import { until } from '../support/cluster.ts';
import { test, untilCondition } from '../support/controller.ts';
import { filesIn, folderOf, packed } from '../support/files.ts';
import { repositoryOf, startRegistry } from '../support/registry.ts';
import { aMetadata, anInstall, aPackage, aRepository, inlineCatalog, pageTemplate, refName } from './objects.ts';
import {
  annotate,
  createAll,
  grantDeployer,
  install,
  pageOf,
  recordEvents,
  repository,
  untilFailed,
  untilGone,
  untilVersion,
} from './support.ts';

const providerKey = 'packaging.carvel.dev/package-repository-ref';
const first = `${refName}.1.0.0`;
const versionsIn = async (cluster) => (await cluster.list('Package')).map(({ spec }) => spec.version);
const providerOf = async (cluster) =>
  (await cluster.get('Package', first)).metadata.annotations[providerKey].split('/')[1];
const synced = async (cluster, name) => (await untilCondition(cluster, repository, name)).status;
const offer = (cluster, name, objects) => cluster.patch(repository, name, { spec: { fetch: inlineCatalog(objects) } });

test('yields its Packages and PackageMetadata in its own namespace, and nothing else', async ({ cluster }) => {
  const withPlus = {
    ...aPackage('2.0.0+Up.1', { fromTheFuture: true }),
    metadata: { name: `${refName}.2.0.0+Up.1`, namespace: 'kube-system' },
  };
  const stowaway = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'stowaway' } };
  await cluster.create(
    aRepository('shop', [aPackage('1.0.0'), withPlus, aMetadata(refName, { displayName: 'Web' }), stowaway]),
  );

  const { catalog } = await synced(cluster, 'shop');

  expect(catalog).toEqual({ digest: expect.stringMatching(/^sha256:/), packages: 2, syncedAt: expect.any(String) });
  expect(await versionsIn(cluster)).toEqual(['1.0.0', '2.0.0+Up.1']);
  expect((await cluster.get('PackageMetadata', refName)).metadata.annotations).toMatchObject({
    [providerKey]: `${cluster.namespace}/shop`,
    'strake.dev/origin': 'inline',
  });
  expect(await cluster.get('ConfigMap', 'stowaway')).toBeUndefined();
  const selected = await cluster.kubectl(['get', 'pkg', `--field-selector=spec.refName=${refName}`]);
  expect(selected.stdout).toContain('2.0.0+Up.1');
});

test('writes only what changed, keeps its last good catalog, and repairs it', async ({ cluster }) => {
  await cluster.create(aRepository('shop', [aPackage('1.0.0'), aPackage('1.1.0')]));
  await synced(cluster, 'shop');
  const before = await cluster.get('Package', first);
  await offer(cluster, 'shop', [aPackage('1.0.0'), aPackage('1.2.0')]);
  const { catalog } = await synced(cluster, 'shop');
  expect(await versionsIn(cluster)).toEqual(['1.0.0', '1.2.0']);
  expect(await cluster.get('Package', first)).toEqual(before);

  await offer(cluster, 'shop', [aPackage('1.3.0'), aPackage('v2'), aPackage('3.0.0', { licenses: 'MIT' })]);
  const failed = await untilFailed(cluster, repository, 'shop');
  expect(failed.usefulErrorMessage).toMatch(/"v2" is not a semantic version.*\n.*spec.licenses must be a list/);
  expect(failed.catalog).toEqual(catalog);
  expect(await versionsIn(cluster)).toEqual(['1.0.0', '1.2.0']);

  await cluster.delete('Package', first);
  await until(() => cluster.get('Package', first));
});

test('a source without a packages folder fails, and says so', async ({ cluster }) => {
  await cluster.create(aRepository('shop', { inline: { paths: { 'web.yml': JSON.stringify(aPackage('1.0.0')) } } }));
  expect((await untilFailed(cluster, repository, 'shop')).failure.message).toContain('packages');
  await cluster.delete(repository, 'shop');
  await untilGone(cluster, repository, 'shop');
});

test('a package that two repositories offer passes from one to the other without ever being gone', async ({
  cluster,
}) => {
  await cluster.create(aRepository('one', [aPackage('1.0.0'), aPackage('1.1.0')]));
  await synced(cluster, 'one');
  await cluster.create(aRepository('two', [aPackage('1.0.0')]));
  await synced(cluster, 'two');
  expect(await providerOf(cluster)).toBe('one');
  const events = await recordEvents(cluster, carvel.package);

  await cluster.patch(repository, 'one', { spec: { paused: true } });
  await until(async () => (await cluster.get(repository, 'one')).status.friendlyDescription === 'Paused');
  await cluster.delete(repository, 'one');
  await untilGone(cluster, repository, 'one');

  expect(await providerOf(cluster)).toBe('two');
  const deleted = () => events.filter(({ type }) => type === 'deleted').map(({ object }) => object.spec.version);
  await until(() => deleted().length > 0);
  expect(deleted()).toEqual(['1.1.0']);
  await cluster.delete(repository, 'two');
  await untilGone(cluster, repository, 'two');
  expect(await versionsIn(cluster)).toEqual([]);
  expect(await cluster.get('ConfigMap', `strake.repository.${cluster.namespace}`, 'strake-system')).toBeUndefined();
});

test('between two that differ the higher revision wins, and a tie fails the second', async ({ cluster }) => {
  const edition = (releaseNotes, revision) =>
    aPackage('1.0.0', { releaseNotes, annotations: { 'packaging.carvel.dev/revision': revision } });
  await cluster.create(aRepository('one', [edition('one', '1')]));
  await synced(cluster, 'one');
  await cluster.create(aRepository('two', [edition('two', '1')]));
  expect((await untilFailed(cluster, repository, 'two')).failure.details).toEqual([
    `Package ${first} exists, from the repository ${cluster.namespace}/one, and differs in spec.releaseNotes`,
  ]);

  await offer(cluster, 'two', [edition('two', '1.0')]);
  await synced(cluster, 'two');
  expect(await providerOf(cluster)).toBe('two');
  await annotate(cluster, repository, 'one', { 'strake.dev/reconcile-request': 'again' });
  await until(async () => (await synced(cluster, 'one')).lastHandledRequest === 'again');
  expect(await providerOf(cluster)).toBe('two');

  await offer(cluster, 'two', []);
  await synced(cluster, 'two');
  expect((await cluster.get('Package', first)).spec.releaseNotes).toBe('one');
});

test('a Package made by hand is replaced only on request, and never deleted otherwise', async ({ cluster }) => {
  await createAll(cluster, aPackage('1.0.0', { releaseNotes: 'mine' }), aMetadata());
  await cluster.create(aRepository('shop', [aPackage('1.0.0'), aMetadata()]));
  expect((await untilFailed(cluster, repository, 'shop')).failure.details).toEqual([
    expect.stringContaining('made by hand'),
  ]);

  await offer(cluster, 'shop', [aMetadata(), aPackage('2.0.0')]);
  await synced(cluster, 'shop');
  await offer(cluster, 'shop', [aPackage('2.0.0')]);
  await synced(cluster, 'shop');
  expect(await cluster.get('PackageMetadata', refName)).toBeDefined();

  await annotate(cluster, repository, 'shop', { 'strake.dev/existing': 'adopt' });
  await offer(cluster, 'shop', [aPackage('1.0.0', { releaseNotes: 'theirs' })]);
  await synced(cluster, 'shop');
  expect((await cluster.get('Package', first)).spec.releaseNotes).toBe('theirs');
});

test('a repository, an install and an app of one name leave each other alone', async ({ cluster }) => {
  await grantDeployer(cluster);
  await createAll(cluster, aRepository('foo', [aPackage('1.0.0')]), anInstall('foo'));
  const input = JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'own' } });
  expect((await cluster.strake(['deploy', '-a', 'foo', '-f', '-', '-y'], { input })).code).toBe(0);
  await untilVersion(cluster, 'foo', '1.0.0');

  await cluster.delete(install, 'foo');
  await untilGone(cluster, install, 'foo');

  expect(await versionsIn(cluster)).toEqual(['1.0.0']);
  expect(await cluster.get('ConfigMap', 'own')).toBeDefined();
});

test('the Packages of a copied bundle point at the copies', async ({ cluster }) => {
  const [origin, mirror] = await Promise.all([startRegistry(), startRegistry()]);
  cluster.onClose(() => Promise.all([origin.stop(), mirror.stop()]));
  const strake = async (...args) => expect(await cluster.strake(args)).toMatchObject({ code: 0 });
  const lockOf = (images) => ({ apiVersion: 'imgpkg.carvel.dev/v1alpha1', kind: 'ImagesLock', images });
  const content = { ...pageTemplate('1.0.0'), '.imgpkg/images.yml': lockOf([]) };
  const { ref, digest } = await repositoryOf(origin, 'web').pushImage([packed(content)], {
    labels: { 'dev.carvel.imgpkg.bundle': 'true' },
  });
  const pkg = aPackage('1.0.0', { fetch: { imgpkgBundle: { image: ref } } });
  pkg.spec.template.spec.template = [{ ytt: { paths: ['values.yml', 'page.yml'] } }];
  const lock = lockOf([{ image: ref, annotations: { 'kbld.carvel.dev/id': ref } }]);
  const folder = folderOf({ 'packages/web/1.0.0.yml': pkg, '.imgpkg/images.yml': lock });
  await strake('bundle', 'push', '-b', `${origin.host}/catalog:v1`, '-f', folder);
  await strake('bundle', 'copy', '-b', `${origin.host}/catalog:v1`, '--to-repo', `${mirror.host}/all`);
  await origin.stop();

  await grantDeployer(cluster);
  await createAll(cluster, aRepository('shop', { imgpkgBundle: { image: `${mirror.host}/all:v1` } }), anInstall('web'));

  await untilVersion(cluster, 'web', '1.0.0');
  const { spec, metadata } = await cluster.get('Package', first);
  expect(spec.template.spec.fetch[0].imgpkgBundle.image).toBe(`${mirror.host}/all@${digest}`);
  expect(metadata.annotations['strake.dev/origin']).toBe(`${mirror.host}/all`);
  expect((await pageOf(cluster)).version).toBe('1.0.0');
  const head = await fetch(`${mirror.url}/v2/all/manifests/v1`, {
    headers: { accept: 'application/vnd.docker.distribution.manifest.v2+json' },
  });
  expect((await synced(cluster, 'shop')).catalog.digest).toBe(head.headers.get('docker-content-digest'));
});

test.for([
  {
    what: 'a name that is not refName.version',
    object: { ...aPackage('1.0.0'), metadata: { name: `${refName}.one` } },
    says: 'the name must be',
  },
  { what: 'a version with a v', object: aPackage('v1.0.0'), says: 'spec.version' },
  { what: 'a refName of two parts', object: aPackage('1.0.0', { name: 'example.com' }), says: 'spec.refName' },
  { what: 'metadata of two parts', object: aMetadata('example.com'), says: 'three or more parts' },
])('the server refuses $what', async ({ object, says }, { cluster }) => {
  await expect(cluster.create(object)).rejects.toThrow(says);
});

test('a repository whose record is lost takes its Packages up again', async ({ cluster }) => {
  await cluster.create(aRepository('shop', [aPackage('1.0.0'), aPackage('1.1.0')]));
  await synced(cluster, 'shop');
  const { uid } = (await cluster.get('Package', first)).metadata;
  await cluster.delete('ConfigMap', `strake.repository.${cluster.namespace}`, 'strake-system');

  await offer(cluster, 'shop', [aPackage('1.0.0'), aPackage('1.1.0'), aPackage('1.2.0')]);
  await synced(cluster, 'shop');

  expect((await cluster.get('Package', first)).metadata.uid).toBe(uid);
  await cluster.delete(repository, 'shop');
  await untilGone(cluster, repository, 'shop');
  expect(await versionsIn(cluster)).toEqual([]);
});

test('the example repository installs, and the namespace that holds it all can be deleted', async ({ cluster }) => {
  const example = aRepository('examples', { inline: { paths: filesIn('examples/repository') } });
  await grantDeployer(cluster);
  await createAll(cluster, example, anInstall('greeter', '1.x', { of: 'greeter.example.com' }));
  await untilVersion(cluster, 'greeter', '1.1.0');

  await cluster.delete('Namespace', cluster.namespace);

  await untilGone(cluster, 'Namespace', cluster.namespace);
});
