import { beforeAll, expect } from 'vitest';
import { configMap, untilGone } from '../controller/support.ts';
import { aSecret } from '../packaging/objects.ts';
import { chart, dataOf, history, installed, kind, prepare, release, settings, workload } from '../releases/support.ts';
import { until } from '../support/cluster.ts';
import { test } from '../support/dashboard.ts';
import { usePrograms } from '../support/programs.ts';
import { deployFromCli, followList, installWithHelm, namesOf, node, openInstall, textOf } from './support.ts';

const notes = { 'demo/templates/NOTES.txt': 'It is {{ .Values.data.colour }}.' };

beforeAll(() => usePrograms('helm'));

test('a Release is held at an earlier revision once, let go again, and deleted while paused', async ({
  cluster,
  admin,
}) => {
  const repository = await prepare(cluster, { '1.0.0': chart('1.0.0', [settings], notes), '2.0.0': chart('2.0.0') });
  await cluster.create(aSecret('values', { 'values.yaml': 'unused: hunter\n' }));
  const forProvider = { values: { data: { colour: 'red' } }, valuesFrom: [{ secretKeyRef: { name: 'values' } }] };
  await installed(cluster, release(repository, { forProvider }));
  const web = await openInstall(admin, cluster, 'release');
  expect(await web.read('notes')).toEqual({ format: 'text', text: 'It is red.' });
  expect(await web.read('values')).toEqual([
    { name: 'Secret values', secret: true },
    { name: 'spec.forProvider.values', secret: false, text: 'data:\n  colour: red\n' },
  ]);
  expect((await web.read('values', { reveal: true }))[0].text).toBe('unused: hunter\n');
  await installed(cluster, release(repository, { chart: { version: '2.0.0' } }));

  await web.rollBack(1);
  await web.shows({ overview: { state: 'ready', version: '1.0.0', heldAt: 1, revision: 3 } });
  expect(await dataOf(cluster)).toEqual({ chart: '1.0.0', colour: 'red' });
  await cluster.delete('ConfigMap', 'web');
  await web.change('reconcile');
  await until(async () => {
    const { metadata, status } = await cluster.get(kind, 'web');
    return status.lastHandledRequest === metadata.annotations['strake.dev/reconcile-request'];
  });
  expect(await dataOf(cluster)).toEqual({ chart: '1.0.0', colour: 'red' });
  expect(await history(cluster)).toEqual(['1 superseded', '2 superseded', '3 deployed']);

  await web.resume('hold');
  await web.shows({ overview: { state: 'ready', version: '2.0.0', revision: 4 } });
  await web.change('pause');
  await web.shows({ overview: { state: 'paused' } });
  await web.delete();
  await web.shows({ overview: null });
  expect(await dataOf(cluster)).toBeUndefined();
});

test('a Release that lets go leaves a plain Helm release, which can be deleted', async ({ cluster, admin }) => {
  await installed(cluster, release(await prepare(cluster)));
  const plain = await openInstall(admin, cluster, 'helm');
  await plain.shows({ overview: { keptBy: { kind: 'release', name: 'web' } } });
  expect((await plain.attempt('delete')).status).toBe(422);

  await (await openInstall(admin, cluster, 'release')).delete({ keepResources: true });
  await (await followList(admin, { namespace: cluster.namespace })).shows({ rows: [{ kind: 'helm', name: 'web' }] });
  expect(await dataOf(cluster)).toBeDefined();

  await plain.delete();
  await plain.shows({ overview: null });
  expect(await cluster.list('ConfigMap', { labels: { 'strake.dev/record': 'head' } })).toEqual([]);
  expect(await dataOf(cluster)).toBeUndefined();
});

test('a plain Helm release has a tree, logs and diffs, and goes without a CLI app of its name', async ({
  cluster,
  admin,
}) => {
  const archive = chart('1.0.0', [settings, workload]);
  const pod = `--set-json=pod=${JSON.stringify(node({ log: 'listening' }))}`;
  await installWithHelm(cluster, 'web', archive, pod);
  await installWithHelm(cluster, 'web', archive, pod, '--set=data.colour=red');
  await deployFromCli(cluster, 'web', [configMap('namesake')]);
  const web = await openInstall(admin, cluster, 'helm');

  const resources = ['Deployment', 'ReplicaSet', 'Pod', 'ConfigMap'].map((kind) => ({ kind, state: 'ready' }));
  await web.shows({ overview: { source: 'demo', revision: 2 }, contents: { resources } });
  const log = await admin.stream(web.path('/logs'));
  await until(() => log.events.flat().some(({ text }) => text === 'listening'));
  expect(await web.read('history')).toMatchObject([{ description: 'Upgrade complete: demo 1.0.0' }, { number: 1 }]);
  expect(textOf(await web.read('diff', { from: 1, to: 2 }))).toBe('  data:\n- colour: blue\n+ colour: red');
  expect(namesOf((await web.read('deletion')).goes)).toEqual(['ConfigMap web', 'Deployment web']);

  await web.delete();

  await untilGone(cluster, 'Deployment', 'web');
  await web.shows({ overview: null });
  expect(await dataOf(cluster, 'namesake')).toBeDefined();
});

test('a plain Helm release is taken over as it is, with its values and its random password', async ({
  cluster,
  admin,
}) => {
  const { namespace } = cluster;
  const password =
    'apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData: {password: {{ randAlpha 16 }} }\n';
  const archive = chart('1.0.0', [settings, password]);
  const { url } = await prepare(cluster, { '1.0.0': archive, '2.0.0': chart('2.0.0') });
  await cluster.create({
    apiVersion: 'strake.dev/v1alpha1',
    kind: 'HelmRepository',
    metadata: { name: 'demos' },
    spec: { url },
  });
  // One value is the default's, and would be left out by the deploy form.
  await installWithHelm(cluster, 'web', archive, '--set=data.colour=blue,data.word=hunter');
  const before = (await cluster.get('Secret', 'login')).data;
  const list = await followList(admin, { namespace });
  const web = await openInstall(admin, cluster, 'helm');
  const [name] = await until(async () => {
    const origins = await web.read('origins');
    return origins.length > 0 && origins;
  });
  const query = new URLSearchParams({ namespace, kind: 'helm', name });
  const body = { name: 'web', constraint: '1.0.0', takeOver: true };

  const preview = await admin.ok(`/api/clusters/test/deploy/preview?${query}`, { body });
  expect(preview).toMatchObject({ obstacles: [], values: '' });
  await admin.ok(`/api/clusters/test/deploy?${query}`, { body: { ...body, digest: preview.digest } });

  await list.shows({ rows: [{ kind: 'release', name: 'web', state: 'ready', version: '1.0.0' }] });
  expect(await history(cluster)).toEqual(['1 deployed']);
  expect((await cluster.get('Secret', 'login')).data).toEqual(before);
  expect(await dataOf(cluster)).toMatchObject({ word: 'hunter' });
});

test('a CLI app is rolled back and deleted with the rights of whoever asks', async ({ cluster, admin }) => {
  await deployFromCli(cluster, 'web', [configMap('web', { colour: 'blue' })]);
  await deployFromCli(cluster, 'web', [configMap('web', { colour: 'red' }), configMap('extra')]);
  const web = await openInstall(admin, cluster, 'cli');
  expect(await web.read('diff', { from: 2, to: 1 })).toMatchObject([
    { action: 'update' },
    { action: 'delete', name: 'extra' },
  ]);
  expect((await web.attempt('pause')).status).toBe(422);

  await web.rollBack(1);
  await web.shows({ overview: { revision: 3 }, contents: { resources: [{ name: 'web' }] } });
  expect(await dataOf(cluster)).toEqual({ colour: 'blue' });

  await cluster.delete('ConfigMap', 'web');
  await web.shows({ contents: { causes: [{ message: 'it is not in the cluster', faulty: true }] } });
  await web.delete();
  await web.shows({ overview: null });
});
