import { expect } from 'vitest';
import { test, until } from '../support/cluster.ts';
import { appIn, configMap, kapp, namesOf, namespace, object, recordObjects, secret, uidOf } from './support.ts';

test.for(['share-namespaces', 'adopt'])(
  'an app that names kube-system leaves it standing, under %s',
  async (policy, { cluster }) => {
    const app = appIn(cluster);
    const before = await cluster.get('Namespace', 'kube-system');
    const own = configMap(cluster.namespace, {}, { namespace: 'kube-system' });

    await app.deploy([namespace('kube-system', { labels: { team: 'shop' } }), own], ['--existing', policy]);
    await app.remove();

    expect(await cluster.get('Namespace', 'kube-system')).toEqual(before);
    expect(await cluster.get('ConfigMap', 'kube-root-ca.crt', 'kube-system')).toBeDefined();
    expect(await cluster.get('ConfigMap', cluster.namespace, 'kube-system')).toBeUndefined();
  },
);

test("someone else's Namespace is used as it is, and stands with its contents", async ({ cluster }) => {
  const name = `${cluster.namespace}-theirs`;
  const theirs = [
    await cluster.create(namespace(name)),
    await cluster.create(configMap('theirs', {}, { namespace: name })),
  ];
  const app = appIn(cluster);

  await app.deploy([namespace(name, { labels: { team: 'shop' } }), configMap('ours', {}, { namespace: name })]);
  const { stdout } = await app.remove();

  expect([await cluster.get('Namespace', name), await cluster.get('ConfigMap', 'theirs', name)]).toEqual(theirs);
  expect(stdout).toContain(`left Namespace ${name} standing`);
});

test('an object that has lost its stamp is written again, and is not deleted until then', async ({ cluster }) => {
  const app = appIn(cluster);
  await app.deploy([configMap('settings'), configMap('old'), configMap('remade')]);
  for (const name of ['settings', 'old'])
    await cluster.patch('ConfigMap', name, { metadata: { annotations: null }, data: { key: 'edited' } });

  await app.deploy([configMap('settings'), configMap('remade')]);
  await cluster.delete('ConfigMap', 'remade');
  await cluster.create(configMap('remade'));

  expect((await cluster.get('ConfigMap', 'settings')).data.key).toBe('value');
  expect(await cluster.get('ConfigMap', 'old')).toBeDefined();
  expect((await app.tryDeploy([configMap('remade')])).stderr).toMatch(/remade exists[\s\S]*--existing adopt/);
});

test.for([
  { how: 'as it is', edit: (text) => text },
  { how: "with the namespace's name replaced in all text", edit: (text, from, to) => text.replaceAll(from, to) },
])("a record that is copied $how never acts on the original's objects", async ({ edit }, { cluster }) => {
  const app = appIn(cluster);
  await app.deploy([secret('login', { password: 'first' })]);
  await app.deploy([secret('login', { password: 'second' })]);
  const original = await cluster.get('Secret', 'login');
  const copy = `${cluster.namespace}-copy`;
  await cluster.create(namespace(copy));
  const copyRecord = async () => {
    for (const { metadata, ...rest } of await recordObjects(cluster)) {
      const edited = JSON.parse(edit(JSON.stringify(rest), cluster.namespace, copy));
      await cluster.apply({ ...edited, metadata: { name: metadata.name, labels: metadata.labels, namespace: copy } });
    }
  };

  await copyRecord();
  await app.remove(['-n', copy]);
  await copyRecord();
  const rollback = await app.run('rollback', ['-y', '-n', copy]);
  await app.deploy([configMap('other')], ['-n', copy]);

  expect(rollback.code).toBe(1);
  expect(await cluster.get('Secret', 'login')).toEqual(original);
  expect(await cluster.get('ConfigMap', 'other', copy)).toBeDefined();
  expect(await app.history()).toHaveLength(2);
});

test('a run that read no record, and then meets the objects of its own app, plans again', async ({ cluster }) => {
  let first: Promise<unknown> | undefined;
  const proxy = await cluster.proxy(async ({ path }) => {
    if (!path.endsWith('/configmaps/settings')) return;
    first ??= appIn(cluster).deploy([configMap('settings', { by: 'first' })]);
    await first;
  });

  await appIn(cluster).deploy([configMap('settings', { by: 'second' })], [], { kubeconfig: proxy.kubeconfig });

  expect((await cluster.get('ConfigMap', 'settings')).data).toEqual({ by: 'second' });
  expect(await appIn(cluster).history()).toMatchObject([{ revision: 1 }, { revision: 2 }]);
});

test('under refuse, even a Namespace is a conflict', async ({ cluster }) => {
  const { code, stderr } = await appIn(cluster).tryDeploy([namespace(cluster.namespace)], ['--existing', 'refuse']);

  expect(code).toBe(1);
  expect(stderr).toContain(`Namespace ${cluster.namespace} exists`);
});

test("other people's objects fail the plan, are all named, and nothing is written", async ({ cluster }) => {
  const names = ['a', 'b', 'c', 'd', 'e'];
  for (const name of names) await cluster.create(configMap(name));

  const { code, stderr, writes } = await appIn(cluster).watchDeploy([
    configMap('new'),
    ...names.map((name) => configMap(name)),
  ]);

  expect({ code, writes }).toEqual({ code: 1, writes: [] });
  for (const name of names)
    expect(stderr).toContain(`ConfigMap ${cluster.namespace}/${name} exists: it is managed by test`);
  expect(stderr).toContain('--existing adopt');
});

test('an object that appears between the plan and the create is not taken', async ({ cluster }) => {
  const proxy = await cluster.proxy(async ({ method, path }) => {
    if (method === 'PATCH' && path.endsWith('/settings')) await cluster.create(configMap('settings', { from: 'them' }));
  });
  const app = appIn(cluster);

  const { code, stderr } = await app.tryDeploy([configMap('settings')], [], { kubeconfig: proxy.kubeconfig });
  await app.remove();

  expect(code).toBe(1);
  expect(stderr).toContain('settings exists');
  expect((await cluster.get('ConfigMap', 'settings')).data).toEqual({ from: 'them' });
});

test('an adopted object keeps its UID, and goes with the app', async ({ cluster }) => {
  const { metadata } = await cluster.create(configMap('settings'));
  const app = appIn(cluster);

  await app.deploy([configMap('settings', { key: 'new' })], ['--existing', 'adopt']);
  expect(await cluster.get('ConfigMap', 'settings')).toMatchObject({
    metadata: { uid: metadata.uid },
    data: { key: 'new' },
  });

  await app.remove();
  expect(await namesOf(cluster, 'ConfigMap')).toEqual([]);
});

test("the cluster's bootstrap RBAC cannot be adopted", async ({ cluster }) => {
  const view = object('rbac.authorization.k8s.io/v1', 'ClusterRole', 'view', { rules: [] });

  const { code, stderr, writes } = await appIn(cluster).watchDeploy(
    [view],
    ['--dangerous-override-ownership-of-existing-resources'],
  );

  expect({ code, writes }).toEqual({ code: 1, writes: [] });
  expect(stderr).toContain('belongs to the cluster itself');
});

test("a copy of the app's labels and annotations survives prune and delete, even without label selectors", async ({
  cluster,
}) => {
  const proxy = await cluster.proxy(({ query }) => query.delete('labelSelector'));
  const app = appIn(cluster, 'shop', { kubeconfig: proxy.kubeconfig });
  const ours = ['a', 'b', 'c', 'd', 'e'].map((name) => configMap(name));
  await app.deploy(ours);
  const { labels, annotations } = (await cluster.get('ConfigMap', 'a')).metadata;
  const copy = await cluster.create(configMap('copy', {}, { labels, annotations, finalizers: ['example.com/hold'] }));
  // One of the inventory's own names, under another object's stamp.
  await cluster.delete('ConfigMap', 'b');
  const namesake = await cluster.create(configMap('b', {}, { labels, annotations }));

  await app.deploy(ours.slice(2));
  await app.remove();

  expect(await cluster.list('ConfigMap', { labels })).toEqual([namesake, copy]);
  expect(await recordObjects(cluster)).toEqual([]);
});

test('an object moves between live apps only by --adopt-from, and its old app then spares it', async ({ cluster }) => {
  const [a, b] = [appIn(cluster, 'a'), appIn(cluster, 'b')];
  await a.deploy([configMap('shared'), configMap('only-a')]);
  const uid = await uidOf(cluster, 'ConfigMap', 'shared');

  const refused = await b.tryDeploy([configMap('shared')], ['--existing', 'adopt']);
  await b.deploy([configMap('shared')], ['--adopt-from', 'a']);
  const { stdout } = await a.remove();

  expect(refused.stderr).toContain(`it belongs to app ${cluster.namespace}/a`);
  expect(stdout).toContain(`it now belongs to app ${cluster.namespace}/b`);
  expect(await uidOf(cluster, 'ConfigMap', 'shared')).toBe(uid);
});

test('an object that another app takes between the plan and the delete is spared', async ({ cluster }) => {
  const [a, b] = [appIn(cluster, 'a'), appIn(cluster, 'b')];
  await a.deploy([configMap('shared')]);
  const proxy = await cluster.proxy(async ({ method, path }) => {
    if (method === 'DELETE' && path.endsWith('/shared')) await b.deploy([configMap('shared')], ['--adopt-from', 'a']);
  });

  await a.remove([], { kubeconfig: proxy.kubeconfig });

  expect(await namesOf(cluster, 'ConfigMap')).toEqual(['shared']);
});

test("a live Helm release's object is not adopted", async ({ cluster }) => {
  const annotations = { 'meta.helm.sh/release-name': 'db', 'meta.helm.sh/release-namespace': cluster.namespace };
  await cluster.create(configMap('settings', {}, { annotations }));
  await cluster.create(
    object('v1', 'Secret', 'sh.helm.release.v1.db.v1', {
      labels: { owner: 'helm', name: 'db', status: 'deployed', version: '1' },
    }),
  );

  const { stderr } = await appIn(cluster).tryDeploy([configMap('settings')], ['--existing', 'adopt']);

  expect(stderr).toContain(`it belongs to the Helm release ${cluster.namespace}/db`);
});

test('after the record is lost, the error names the way on, and adopting keeps every UID', async ({ cluster }) => {
  const app = appIn(cluster);
  await app.deploy([configMap('settings')]);
  const uid = await uidOf(cluster, 'ConfigMap', 'settings');
  await cluster.delete('ConfigMap', 'strake.cli.shop');

  const { stderr } = await app.tryDeploy([configMap('settings')]);
  await app.deploy([configMap('settings')], ['--existing', 'adopt']);

  expect(stderr).toMatch(/whose record is gone[\s\S]*--existing adopt/);
  expect(await uidOf(cluster, 'ConfigMap', 'settings')).toBe(uid);
});

test.for([
  ['--existing', 'adopt'],
  ['--dangerous-override-ownership-of-existing-resources'],
  ['--adopt-from', 'other'],
])("the cluster's ceiling holds against %s", async (flags, { cluster }) => {
  await appIn(cluster, 'other').deploy([configMap('held')]);
  await cluster.create(configMap('loose'));
  // The ceiling is the whole cluster's, so only this client is shown one.
  const proxy = await cluster.proxy((request) => {
    if (request.path.endsWith('/strake-system/configmaps/strake-config'))
      request.respond(200, configMap('strake-config', { existing: 'share-namespaces' }));
  });
  const resources = [
    configMap('held'),
    configMap('loose', {}, { annotations: kapp({ 'create-strategy': 'fallback-on-update' }) }),
  ];

  const { stderr } = await appIn(cluster).tryDeploy(resources, flags, { kubeconfig: proxy.kubeconfig });

  expect(stderr).toMatch(/2 objects already exist[\s\S]*limited to share-namespaces by the cluster's manager/);
  expect(proxy.writes()).toEqual([]);
});

test("the default account of the app's own namespace can be configured", async ({ cluster }) => {
  const name = `${cluster.namespace}-own`;
  const account = object('v1', 'ServiceAccount', 'default', { namespace: name, imagePullSecrets: [{ name: 'pull' }] });
  const proxy = await cluster.proxy(async ({ method, path }) => {
    if (method === 'PATCH' && path.endsWith('/default'))
      await until(() => cluster.get('ServiceAccount', 'default', name));
  });

  await appIn(cluster).deploy([namespace(name), account], [], { kubeconfig: proxy.kubeconfig });

  expect((await cluster.get('ServiceAccount', 'default', name)).imagePullSecrets).toEqual([{ name: 'pull' }]);
});

test('an app can bring the namespace of its record, which then stays', async ({ cluster }) => {
  const name = `${cluster.namespace}-home`;
  const app = appIn(cluster);

  const without = await app.tryDeploy([configMap('settings')], ['-n', name]);
  await app.deploy([namespace(name), configMap('settings')], ['-n', name]);
  const { stdout } = await app.remove(['-n', name]);

  expect(without.stderr).toContain(`kubectl create namespace ${name}`);
  expect(stdout).toContain("it holds the app's record");
  expect((await cluster.get('Namespace', name)).metadata.annotations).toBeUndefined();
});

test("--create-namespace makes one that is nobody's, and a diff counts on it", async ({ cluster }) => {
  const name = `${cluster.namespace}-made`;
  const [app, flags] = [appIn(cluster), ['-n', name, '--create-namespace']];

  expect((await app.diff([configMap('settings')], flags)).code).toBe(3);
  expect(await cluster.get('Namespace', name)).toBeUndefined();
  await app.deploy([configMap('settings')], flags);
  expect((await app.watchDeploy([configMap('settings')], flags)).writes).toEqual([]);
  const { stdout } = await app.remove(['-n', name]);

  expect(stdout).not.toContain('Namespace');
  const { metadata } = await cluster.get('Namespace', name);
  expect([metadata.annotations, metadata.deletionTimestamp]).toEqual([undefined, undefined]);
});

test('--prev-app renames an app without touching what runs', async ({ cluster }) => {
  await appIn(cluster, 'old').deploy([configMap('settings'), configMap('dropped')]);
  const uid = await uidOf(cluster, 'ConfigMap', 'settings');
  const app = appIn(cluster, 'new');

  await app.deploy([configMap('settings')], ['--prev-app', 'old']);

  expect(JSON.parse((await cluster.strake(['list', '--json'])).stdout).apps).toMatchObject([
    { name: 'new', revision: 2 },
  ]);
  expect(await namesOf(cluster, 'ConfigMap')).toEqual(['settings']);
  expect(await uidOf(cluster, 'ConfigMap', 'settings')).toBe(uid);
  expect((await app.watchDeploy([configMap('settings')], ['--prev-app', 'old'])).writes).toEqual([]);
});
