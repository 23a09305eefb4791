// A PackageRepository's syncs beside a bare HTTP/2 loop that makes the same writes: one sandbox, medians.
//   --sizes 50,100,500 --rounds 3
// A sync is timed from the request that starts it until its status says that it has succeeded, download included.
import assert from 'node:assert';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { parseArgs } from 'node:util';
import { gzipSync } from 'node:zlib';
import { pack } from 'tar-stream';
import { startCluster } from './support/cluster.mjs';
import { describeMachine, median, printTable, root, strakeBin, timeProcess } from './support/measure.mjs';
import { importSource, scratchFolder } from './support/source.mjs';

const { values: flags } = parseArgs({
  options: { sizes: { type: 'string', default: '50,100,500' }, rounds: { type: 'string', default: '3' } },
});
const { carvel, currentCondition } = await importSource('src/api/index.ts');
const { toYaml } = await importSource('src/manifest/index.ts');
const { installController, spawnController } = await importSource('test/support/controller-process.ts');

const versionsEach = 5;
const catalogKinds = /^package(s|metadatas)$/;

/** `size` Packages with schemas of twenty values, and their PackageMetadata. No two editions are alike, so none is cached. */
function catalogOf(size, edition) {
  const apiVersion = 'data.packaging.carvel.dev/v1alpha1';
  const setting = (index) => [
    `setting${index}`,
    { type: 'string', default: 'on', description: `What switch ${index} is set to.` },
  ];
  const openAPIv3 = {
    type: 'object',
    properties: Object.fromEntries(Array.from({ length: 20 }, (_, index) => setting(index))),
  };
  return Array.from({ length: size }).flatMap((_, index) => {
    const [refName, version] = [`app-${Math.floor(index / versionsEach)}.example.com`, `1.${index % versionsEach}.0`];
    const fetch = [
      { imgpkgBundle: { image: `registry.example.com/${refName}@sha256:${String(index).padStart(64, '0')}` } },
    ];
    const template = { spec: { fetch, template: [{ ytt: { paths: ['config'] } }], deploy: [{ kapp: {} }] } };
    const spec = { refName, version, releaseNotes: edition, valuesSchema: { openAPIv3 }, template };
    const metadata = {
      apiVersion,
      kind: 'PackageMetadata',
      metadata: { name: refName },
      spec: { displayName: refName },
    };
    return [
      { apiVersion, kind: 'Package', metadata: { name: `${refName}.${version}` }, spec },
      ...(index % versionsEach ? [] : [metadata]),
    ];
  });
}

async function archiveOf(objects) {
  const tar = pack();
  for (const object of objects) tar.entry({ name: `packages/${object.metadata.name}.yml` }, toYaml(object));
  tar.finalize();
  return gzipSync(await buffer(tar));
}

const cluster = await startCluster();
const { client, env } = cluster;
const folder = scratchFolder();
const archives = new Map();
const server = createServer((request, response) => response.end(archives.get(request.url)));
await once(server.listen(0, '127.0.0.1'), 'listening');

/** The seconds from `start` until the repository has answered that reconcile request, and the catalog's writes. */
async function timeSync(namespace, request, start) {
  await cluster.settle();
  const writesBefore = await cluster.countWrites(catalogKinds);
  let began;
  for await (const { type, object } of client.watch(carvel.packageRepository, {
    namespace,
    signal: AbortSignal.timeout(300_000),
  })) {
    if (type === 'listed') {
      began = performance.now();
      await start({ name: 'bench', namespace, annotations: { 'strake.dev/reconcile-request': request } });
    }
    if (object?.status?.lastHandledRequest !== request) continue;
    const seconds = (performance.now() - began) / 1000;
    assert.equal(currentCondition(object), 'ReconcileSucceeded', object.status.usefulErrorMessage);
    return { seconds, writes: (await cluster.countWrites(catalogKinds)) - writesBefore };
  }
  throw new Error('the sync did not end');
}

async function measure(size, label) {
  const objects = catalogOf(size, label);
  const [ours, bare, file] = [`strake-${label}`, `floor-${label}`, join(folder, `${label}.json`)];
  await Promise.all([ours, bare].map(cluster.createNamespace));
  writeFileSync(file, JSON.stringify(objects));
  archives.set(`/${label}`, await archiveOf(objects));
  const spec = { fetch: { http: { url: `http://127.0.0.1:${server.address().port}/${label}` } } };
  const apply = (metadata) =>
    client.apply(
      carvel.packageRepository,
      { apiVersion: 'packaging.carvel.dev/v1alpha1', kind: 'PackageRepository', metadata, spec },
      { fieldManager: 'bench' },
    );

  await cluster.settle();
  const floor = await timeProcess(process.execPath, [join(root, 'bench/support/floor.mjs'), 'apply', file, bare], {
    env,
  });
  const first = await timeSync(ours, 'first', apply);
  assert.equal((await client.list(carvel.package, { namespace: ours, metadataOnly: true })).length, size);
  return { floor, first, again: await timeSync(ours, 'again', apply) };
}

let controller;
try {
  const kubeconfig = join(folder, 'controller-kubeconfig');
  await installController(env.KUBECONFIG, kubeconfig);
  controller = await spawnController({
    bin: strakeBin,
    kubeconfig,
    args: [],
    env,
    logFile: join(folder, 'controller.log'),
  });
  await measure(20, 'warm');
  const rows = [];
  for (const size of flags.sizes.split(',').map(Number)) {
    const runs = [];
    for (let round = 0; round < Number(flags.rounds); round++) runs.push(await measure(size, `${size}-${round}`));
    const of = (step, figure = 'seconds') => median(runs.map((run) => run[step][figure]));
    const seconds = ['floor', 'first'].map((step) => of(step).toFixed(2));
    rows.push([
      size,
      ...seconds,
      `${(of('first') / of('floor')).toFixed(1)}×`,
      of('again').toFixed(2),
      of('again', 'writes'),
    ]);
  }
  console.log(`Repository syncs, in seconds, on ${describeMachine()}\n`);
  printTable(['packages', 'floor', 'first sync', 'to the floor', 'second sync', 'its writes'], rows);
} finally {
  await controller?.stop();
  server.close();
  await cluster.stop();
}
