// `running.jsonl` is a namespace as release 0.1.0 left it: its controller ran two Apps, a PackageInstall and a Release, and
// its command line deployed a chart. Each is at its second revision, and all but `plain` drew a random password, whose
// checksum is in the pod template. The fixture is never made again.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { pack, unpack } from '../../src/deploy/index.ts';
import { kick } from '../controller/support.ts';
import { jsonLines } from '../kctrl/support.ts';
import { isReady, kind as releaseKind, untilRelease } from '../releases/support.ts';
import { Cluster, until } from '../support/cluster.ts';
import { provideProgram, test, untilCondition } from '../support/controller.ts';
import { usePrograms } from '../support/programs.ts';

const fixture = (name) => join(import.meta.dirname, 'fixtures/1', name);
const apps = ['plain', 'templated', 'installed'];
const names = [...apps, 'released', 'direct'];

/** New objects get new UIDs and generations. Records and owners are given those, as if the objects had never left. */
async function putBack(cluster: Cluster, objects) {
  const made = new Map();
  const isRecord = ({ binaryData }) => Boolean(binaryData?.inventory);
  for (const { status, ...object } of objects.toSorted((a, b) => isRecord(a) - isRecord(b))) {
    const { uid, generation: _, ...metadata } = object.metadata;
    for (const owner of metadata.ownerReferences ?? []) owner.uid = made.get(owner.uid).uid;
    if (isRecord(object)) {
      const inventory = unpack([object.binaryData.inventory]);
      for (const entry of inventory.entries) Object.assign(entry, made.get(entry.uid));
      object.binaryData.inventory = pack(inventory).toString('base64');
    }
    const live = await cluster.create({ ...object, metadata });
    made.set(uid, { uid: live.metadata.uid, generation: live.metadata.generation });
    if (status) await cluster.patch(live, metadata.name, { status }, { subresource: 'status' });
  }
}

test('what the first release ran is taken up with no restart, no new password and no new revision', async ({ own }) => {
  const objects = jsonLines(readFileSync(fixture('running.jsonl'), 'utf8'));
  // Stamps name their namespace.
  const cluster = await Cluster.open(own.cluster.kubeconfig, objects[0].metadata.namespace);
  own.cluster.onClose(() => cluster.close());
  await Promise.all([usePrograms('helm'), provideProgram('helm'), putBack(cluster, objects)]);
  const secretOf = async (name) => (await cluster.get('Secret', name))?.data;
  const stateOf = async (name) => {
    const [{ metadata }, record] = await Promise.all([
      cluster.get('Deployment', name),
      cluster.get('ConfigMap', `strake.${{ released: 'release', direct: 'cli' }[name] ?? 'app'}.${name}`),
    ]);
    const revisions = JSON.parse(record.data.head).revisions.map(({ number }) => number);
    return { name, uid: metadata.uid, generation: metadata.generation, secret: await secretOf(name), revisions };
  };
  const before = await Promise.all(names.map(stateOf));
  const start = async () => {
    const controller = await own.start({ args: ['--only-namespaces', cluster.namespace] });
    const runs = (kind) => controller.metric('strake_reconciles_total', { kind, outcome: 'succeeded' });
    await until(async () => (await runs('App')) >= apps.length && (await runs('Release')) > 0);
    return controller;
  };

  const first = await start();
  await Promise.all(apps.map((name) => kick(cluster, name)));
  const deploy = await cluster.strake([
    'deploy',
    '-a',
    'direct',
    '--chart',
    fixture('login-chart'),
    '--set',
    'size=2',
    '-y',
  ]);
  expect(deploy.code, deploy.stderr).toBe(0);
  expect(await Promise.all(names.map(stateOf))).toEqual(before);

  // A repair, in a later process too, goes back to the stored password.
  await first.stop();
  const controlled = before.filter(({ name }) => name !== 'direct');
  for (const { name } of controlled) await cluster.delete('Secret', name);
  await start();
  for (const { name } of controlled) await until(() => secretOf(name));
  expect(await Promise.all(names.map(stateOf))).toEqual(before);
  await untilCondition(cluster, 'PackageInstall', 'installed');
  await untilRelease(cluster, isReady, 'released');

  for (const name of ['plain', 'templated']) await cluster.delete('App', name);
  await cluster.delete('PackageInstall', 'installed');
  await cluster.delete(releaseKind, 'released');
  await until(async () => (await cluster.list('ConfigMap', { labels: { 'strake.dev/record': 'head' } })).length === 1);
  expect((await cluster.list('Deployment')).map(({ metadata }) => metadata.name)).toEqual(['direct']);
  await until(
    async () =>
      (await Promise.all(['App', 'PackageInstall', releaseKind].map((kind) => cluster.list(kind)))).flat().length === 0,
  );
  await cluster.delete('Namespace', cluster.namespace);
});
