import { expect } from 'vitest';
import { deleteApp } from '../../src/deploy/index.ts';
import { applySavedPlan, checkSavedPlan, deployInstall, planInstall } from '../../src/installs/index.ts';
import { originNamed } from '../../src/manifest/index.ts';
import { Mask } from '../../src/mask/index.ts';
import { appIn, configMap, deployment, job, namesOf, object, secret } from '../deploy/support.ts';
import { test, until } from '../support/cluster.ts';
import { digestIn } from './support.ts';

const origin = originNamed('test');
const stateOf = (cluster, resources, policy = {}, name = 'shop') => ({
  format: 'manifests' as const,
  app: { kind: 'cli' as const, namespace: cluster.namespace, name },
  input: { manifests: resources.map((one) => ({ resource: JSON.parse(JSON.stringify(one)), origin })) },
  policy: { wait: false, ...policy },
});
const digestOf = async (client, state) => (await planInstall(client, state)).digest();
const settings = (color) => configMap('settings', { color, size: 'large' });
const login = (password) => secret('login', { password });

test('a digest moves with all that the run would do, and with nothing else', async ({ cluster }) => {
  const web = (image) => deployment('web', { container: { image } });
  await deployInstall(cluster.client, stateOf(cluster, [settings('red'), login('one'), web('a:1'), configMap('old')]));
  const next = [settings('blue'), login('two'), web('a:2')];
  const digest = (resources = next, policy = {}) => digestOf(cluster.client, stateOf(cluster, resources, policy));
  const edit = (name, data) => cluster.patch('ConfigMap', name, { data }, { fieldManager: 'someone' });
  const first = await digest();

  await edit('settings', { theirs: 'x' });
  await cluster.patch('Deployment', 'web', { metadata: { annotations: { note: 'x' } } }, { fieldManager: 'someone' });
  await cluster.patch('Deployment', 'web', { status: { collisionCount: 7 } }, { subresource: 'status' });
  expect([await digest(), await digest(next.toReversed(), { waitTimeoutMs: 1 })]).toEqual([first, first]);

  const others = [
    await digest([settings('green'), login('two'), web('a:2')]),
    await digest([settings('blue'), login('owt'), web('a:2')]),
    await digest(next, { prune: false }),
    await digest(next, { allowDataLoss: true }),
    await edit('settings', { size: 'small' }).then(() => digest()),
    await edit('settings', { size: 'tiny' }).then(() => digest()),
    await edit('old', { key: 'edited' }).then(() => digest()),
    await cluster.patch('Secret', 'login', { stringData: { password: 'theirs' } }).then(() => digest()),
  ];
  expect(new Set([first, ...others]).size).toBe(others.length + 1);
});

test('an identity that may only read gets the digest of one that may write', async ({ cluster }) => {
  const web = (cpu) =>
    deployment('web', { container: { resources: { requests: { cpu } }, ports: [{ containerPort: 80 }] } });
  await deployInstall(cluster.client, stateOf(cluster, [web('0.5')]));
  const rules = [{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list'] }];
  const reader = await cluster.clientFor(await cluster.kubeconfigFor('reader', rules));

  const next = stateOf(cluster, [web('0.25'), settings('red')]);

  expect(await digestOf(reader, next)).toBe(await digestOf(cluster.client, next));
});

test("a digest that covers a Secret cannot be worked out without reading the app's Secrets", async ({ cluster }) => {
  await deployInstall(cluster.client, stateOf(cluster, [login('one')]));
  const reading = (name, rule) =>
    cluster
      .kubeconfigFor(name, [
        { apiGroups: [''], resources: ['configmaps'], verbs: ['get', 'list'] },
        { apiGroups: [''], resources: ['secrets'], verbs: ['get'], ...rule },
      ])
      .then((kubeconfig) => cluster.clientFor(kubeconfig));
  const next = stateOf(cluster, [login('two')]);
  const digest = await digestOf(cluster.client, next);

  expect(await digestOf(await reading('insider', {}), next)).toBe(digest);
  expect(await digestOf(await reading('guesser', { resourceNames: ['login'] }), next)).not.toBe(digest);
});

test('a first install with a generated name has one digest, which is that app’s alone', async ({ cluster }) => {
  const generated = { ...job('x'), metadata: { generateName: 'migrate-' } };
  const state = stateOf(cluster, [generated]);
  const digest = await digestOf(cluster.client, state);

  expect(await digestOf(cluster.client, stateOf(cluster, [generated], {}, 'other'))).not.toBe(digest);
  expect(await deployInstall(cluster.client, state, { expect: digest })).toMatchObject({ outcome: 'changed' });
});

test("an autoscaler's replicas do not move a digest", async ({ cluster }) => {
  const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
  const autoscaler = object('autoscaling/v2', 'HorizontalPodAutoscaler', 'web', {
    spec: { scaleTargetRef, maxReplicas: 5 },
  });
  const state = (image) => stateOf(cluster, [deployment('web', { container: { image } }), autoscaler]);
  await deployInstall(cluster.client, state('a:1'));
  const digests = [await digestOf(cluster.client, state('a:2'))];

  for (const replicas of [2, 3]) {
    const scaling = { subresource: 'scale', fieldManager: 'kube-controller-manager' };
    await cluster.patch('Deployment', 'web', { spec: { replicas } }, scaling);
    digests.push(await digestOf(cluster.client, state('a:2')));
  }

  expect(new Set(digests).size).toBe(1);
});

test('a saved plan knows its cluster by what both identities can read, and leaves no digest in the record', async ({
  cluster,
}) => {
  const rules = [{ apiGroups: [''], resources: ['configmaps', 'secrets'], verbs: ['*'] }];
  const tenant = await cluster.clientFor(await cluster.kubeconfigFor('tenant', rules));
  await until(() => cluster.get('ConfigMap', 'kube-root-ca.crt'));
  const saved = await (await planInstall(cluster.client, stateOf(cluster, [login('one')]))).save();
  const elsewhere = { ...saved, cluster: { ...saved.cluster, systemUid: 'other', localUid: 'other' } };

  for (const client of [cluster.client, tenant])
    await expect(applySavedPlan(client, elsewhere)).rejects.toMatchObject({
      details: [expect.stringContaining('another cluster')],
    });
  expect(await applySavedPlan(tenant, saved)).toMatchObject({ outcome: 'changed' });
  expect(JSON.stringify(await cluster.list('ConfigMap'))).not.toContain(saved.snapshot.digest);
});

test('a deletion can be held to its digest', async ({ cluster }) => {
  const { app } = stateOf(cluster, []);
  await deployInstall(cluster.client, stateOf(cluster, [settings('red')]));
  const reviewed = async () => {
    const digests = [];
    await deleteApp(cluster.client, { app, policy: {}, approve: async (plan) => !digests.push(await plan.digest()) });
    return digests[0];
  };
  const early = await reviewed();
  await deployInstall(cluster.client, stateOf(cluster, [settings('red'), configMap('more')]));

  await expect(deleteApp(cluster.client, { app, policy: {}, expect: early })).rejects.toMatchObject({ code: 'stale' });
  expect(await namesOf(cluster, 'ConfigMap')).toEqual(['more', 'settings']);
  await deleteApp(cluster.client, { app, policy: {}, expect: await reviewed() });
  expect(await namesOf(cluster, 'ConfigMap')).toEqual([]);
});

test('--expect deploys the plan that diff printed, and no other', async ({ cluster }) => {
  const app = appIn(cluster);
  const digest = digestIn(await app.diff([login('hunter2')]));

  const other = await app.watchDeploy([login('hunter3')], ['--expect', digest]);
  const blank = await app.watchDeploy([login('hunter2')], ['--expect', '']);
  await app.deploy([login('hunter2')], ['--expect', digest]);

  expect([other.code, other.writes, blank.code, blank.writes]).toEqual([1, [], 1, []]);
  expect(other.stderr).toContain('is not the expected one');
  expect(await namesOf(cluster, 'Secret')).toEqual(['login']);
});

test('a secret input counts in a saved plan wherever it stands, and stays masked when that is applied', async ({
  cluster,
}) => {
  const mask = new Mask();
  mask.addCredential('hunter2-hunter2');
  const save = async (url) =>
    (await planInstall(cluster.client, stateOf(cluster, [configMap('db', { url })]), { mask })).save();
  const [plain, secretive] = [await save('db://host'), await save('db://me:hunter2-hunter2@host')];

  const { proposal } = await checkSavedPlan(cluster.client, JSON.parse(JSON.stringify(secretive)));

  expect([plain.holdsSecrets, secretive.holdsSecrets]).toEqual([false, true]);
  expect(JSON.stringify(await proposal.diff())).toContain('db://me:(masked)@host');
});
