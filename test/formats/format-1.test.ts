// The fixtures were stored by the release that brought format 1. They are never made again: a new format gets a folder
// of its own, and these tests must go on passing.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { pack, readApp } from '../../src/deploy/index.ts';
import { readJournal, readNotes } from '../../src/setup/migration/journal.ts';
import { jsonLines } from '../kctrl/support.ts';
import { crane, lockIn } from '../sources/shipments.ts';
import { bundle } from '../sources/support.ts';
import { Cluster } from '../support/cluster.ts';
import { test, untilCondition } from '../support/controller.ts';
import { filesIn, folderOf } from '../support/files.ts';
import { usePrograms } from '../support/programs.ts';
import { startRegistry } from '../support/registry.ts';

const fixture = (name) => join(import.meta.dirname, 'fixtures/1', name);
const objectsIn = (file) => jsonLines(readFileSync(fixture(file), 'utf8'));

/** Restores a backup. Stamps name their namespace, so it must be the one that the objects were saved from. */
async function restore({ kubeconfig }, file) {
  const objects = objectsIn(file);
  const cluster = await Cluster.open(kubeconfig, objects[0].metadata.namespace);
  onTestFinished(() => cluster.delete('Namespace', cluster.namespace).then(() => cluster.close()));
  for (const object of objects) await cluster.create(object);
  return cluster;
}

test('an app, a chart and an install go on from their records and history', async ({ cluster: { kubeconfig } }) => {
  await usePrograms('helm');
  const cluster = await restore({ kubeconfig }, 'namespace.jsonl');
  const strake = async (...args) => {
    const { code, stdout, stderr } = await cluster.strake(args);
    expect(code, stdout + stderr).toBe(0);
    return stdout;
  };
  const textOf = async (name) => (await cluster.get('ConfigMap', name)).data.text;

  await strake('diff', '-a', 'shop', '-f', fixture('app'));
  await strake('rollback', '-a', 'shop', '-y');
  expect(await textOf('shop-page')).toBe('first');
  expect(atob((await cluster.get('Secret', 'shop-login')).data.password)).toBe('first-password');
  expect((await cluster.get('ConfigMap', 'shop-settings-ver-3')).data.colour).toBe('first');

  await strake('diff', '-a', 'notes', '--chart', fixture('chart'), '--set', 'text=second');
  await strake('rollback', '-a', 'notes', '-y');
  expect(await textOf('notes-page')).toBe('first');

  await untilCondition(cluster, 'PackageInstall', 'web');
  await cluster.delete('Package', 'web.example.com.1.0.0');
  await strake('package', 'installed', 'rollback', '-i', 'web', '-y');
  expect(await textOf('web-page')).toBe('first');

  await strake('package', 'installed', 'delete', '-i', 'web', '-y');
  for (const app of ['shop', 'notes']) await strake('delete', '-a', app, '-y');
  const namesOf = async (kind) => (await cluster.list(kind)).map(({ metadata }) => metadata.name);
  expect((await namesOf('ConfigMap')).filter((name) => name !== 'kube-root-ca.crt')).toEqual([]);
  expect(await namesOf('Secret')).toEqual([]);
  expect(await namesOf('ServiceAccount')).toContain('shop-kept');
});

test('an inventory that lies in parts is read whole', async ({ cluster }) => {
  const { client, namespace } = await restore(cluster, 'large-record.jsonl');

  const { entries } = await readApp(client, { kind: 'cli', namespace, name: 'large' });

  const names = [...entries.keys()].map((key) => key.split('/').at(-1));
  expect(new Set(names)).toEqual(new Set(Array.from({ length: 3200 }, (_, index) => `item-${index}`)));
});

/** A view of the cluster that has these Secrets, and takes no write: a cluster has one journal, and this one is shared. */
function withJournal(cluster, secrets) {
  return cluster.proxy((request) => {
    const pathOf = ({ metadata }) => `/api/v1/namespaces/${metadata.namespace}/secrets/${metadata.name}`;
    const secret = secrets.find((secret) => pathOf(secret) === request.path);
    if (request.isWrite) request.respond(403);
    else if (secret) request.respond(200, secret);
  });
}

test("a migration's journal gives the old controllers, and the notes for the way back", async ({ cluster }) => {
  const { kubeconfig } = await withJournal(cluster, objectsIn('journal.jsonl'));
  const work = { client: cluster.clientFor(kubeconfig) };

  const journal = await readJournal(work.client);
  const notes = await readNotes(work, journal);

  expect(journal).toMatchObject({ stage: 'moved', holdsCatalog: true });
  expect(journal.peers).toMatchObject([
    {
      name: 'kapp-controller',
      deployments: [{ namespace: 'kapp-controller', name: 'kapp-controller', replicas: 1 }],
      apiService: { spec: { service: { name: 'packaging-api' } } },
      globalNamespace: 'packages',
    },
    { name: 'provider-helm', deployments: [{ namespace: 'crossplane-system', name: 'helm-4f2a', replicas: 1 }] },
  ]);
  expect(journal.peers[0].taken.map(({ metadata }) => metadata.name)).toContain('apps.kappctrl.k14s.io');
  expect(journal.peers[1].owners).toContainEqual({
    type: expect.objectContaining({ kind: 'Provider', plural: 'providers' }),
    name: 'helm',
    wasPaused: false,
  });
  expect(Object.values(notes.patches)).toEqual(['4f2a']);
  expect(JSON.stringify(notes.kapp)).toContain('kapp.k14s.io/original');
});

test.for(['migrate -y', 'migrate --back -y --force', 'install --crds-only'])(
  'controller %s refuses a journal of a newer format, and writes nothing',
  async (line, { cluster }) => {
    const [head] = objectsIn('journal.jsonl');
    const content = pack({ format: 2, stage: 'moved', peers: [] }).toString('base64');
    const proxy = await withJournal(cluster, [{ ...head, data: { content } }]);

    const { code, stderr } = await cluster.strake(['controller', ...line.split(' ')], { kubeconfig: proxy.kubeconfig });

    expect(stderr).toMatch(/newer Strake, whose journal has the format 2\n.*upgrade Strake/);
    expect([code, proxy.writes()]).toEqual([1, []]);
  },
);

test("a bundle's tar is loaded with its tag, its nested bundle and their image", async () => {
  const registry = await startRegistry();
  onTestFinished(registry.stop);
  const [repository, folder] = [`${registry.host}/inside/shop`, join(folderOf(), 'shop')];

  await bundle(['copy', '--tar', fixture('bundle.tar'), '--to-repo', repository]);
  await bundle(['pull', '-b', `${repository}:1.0.0`, '-o', folder, '-r']);

  const nested = Object.keys(filesIn(folder)).find((path) => /^\.imgpkg.*name\.txt$/.test(path));
  expect(filesIn(folder)).toMatchObject({ 'name.txt': 'shop', [nested]: 'parts' });
  const [{ image }] = lockIn(join(folder, nested, '..'));
  expect(image).toContain(repository);
  expect(await crane('validate', '--remote', image)).toContain('PASS');
});
