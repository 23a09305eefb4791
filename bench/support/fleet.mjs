// A sandbox with controllers under the RBAC that ships, Apps of ten resources each, and what is measured on them.
import assert from 'node:assert';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startCluster } from './cluster.mjs';
import { median, root, seconds, strakeBin, timed, timeProcess, usageOf } from './measure.mjs';
import { importSource, scratchFolder } from './source.mjs';
import { asYaml, workload } from './workload.mjs';

const { mapConcurrently } = await importSource('src/base/index.ts');
export const { carvel, currentCondition, helmKinds } = await importSource('src/api/index.ts');
const { installController, readLog, spawnController } = await importSource('test/support/controller-process.ts');

export const inline = (path, resources) => ({ inline: { paths: { [path]: asYaml(resources) } } });

export function app(namespace, name, source) {
  const spec = { serviceAccountName: 'deployer', fetch: [source], template: [{ ytt: {} }], deploy: [{ kapp: {} }] };
  return { apiVersion: 'kappctrl.k14s.io/v1alpha1', kind: 'App', metadata: { namespace, name }, spec };
}

export function apps(namespace, count) {
  const resources = workload(count * 10);
  const own = (index) => resources.slice(index * 10, index * 10 + 10);
  return Array.from({ length: count }, (_, index) => app(namespace, `app-${index}`, inline('app.yml', own(index))));
}

export const hasSucceeded = (object) => currentCondition(object) === 'ReconcileSucceeded';

export async function until(what, check, { everyMs = 50, withinMs = 600_000 } = {}) {
  for (const deadline = Date.now() + withinMs; Date.now() < deadline; await sleep(everyMs)) {
    const value = await check();
    if (value) return value;
  }
  assert.fail(`${what} never happened`);
}

export async function startFleet() {
  const cluster = await startCluster();
  const { client, builtin, env } = cluster;
  const kubeconfig = join(scratchFolder(), 'kubeconfig');
  const controllers = [];
  await installController(env.KUBECONFIG, kubeconfig);

  async function startController({ args = [], path = env.PATH } = {}) {
    const folder = scratchFolder();
    const NODE_OPTIONS = `--require ${JSON.stringify(join(root, 'bench/support/heap-probe.cjs'))}`;
    const { url, child, logFile, stop } = await spawnController({
      bin: strakeBin,
      kubeconfig,
      args,
      env: { ...env, NODE_OPTIONS, PATH: path, STRAKE_CACHE_DIR: folder, AWS_EC2_METADATA_DISABLED: 'true' },
      logFile: join(folder, 'log'),
    });
    process.once('exit', () => child.kill('SIGKILL'));
    const logs = () => readLog(logFile);
    const probes = () => logs().filter(({ msg }) => msg === 'heap');
    const controller = {
      pid: child.pid,
      stop,
      logs,
      usage: () => usageOf(child.pid),
      /** The sum of the series that begin so. */
      async metric(prefix) {
        const lines = (await (await fetch(`${url}/metrics`)).text()).split('\n');
        return lines.reduce((sum, line) => sum + (line.startsWith(prefix) ? Number(line.split(' ').at(-1)) : 0), 0);
      },
      requests: () => controller.metric('strake_api_requests_total'),
      /** In MB: `rss` before a full collection, and after it the `heap` of data and buffers, and V8's `code`. */
      async memory() {
        const { length } = probes();
        child.kill('SIGUSR2');
        const { rss, heap, code, handles } = await until('the collection', () => probes()[length], { everyMs: 300 });
        return { rss: rss / 2 ** 20, heap: heap / 2 ** 20, code: code / 2 ** 20, handles };
      },
    };
    controllers.push(controller);
    return controller;
  }

  /** With an account `deployer` that may do anything there. */
  async function addNamespace(namespace) {
    await cluster.createNamespace(namespace);
    const metadata = { namespace, name: 'deployer' };
    const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'cluster-admin' };
    const subjects = [{ kind: 'ServiceAccount', ...metadata }];
    await client.create(builtin.serviceAccount, { metadata });
    await client.create(builtin.roleBinding, { metadata, roleRef, subjects });
  }

  function createAll(type, objects) {
    return mapConcurrently(objects, 16, (object) => client.create(type, object, { metadataOnly: true }));
  }

  /** Creates the objects, and gives the seconds until `isDone` holds for all. A failure ends the benchmark. */
  function converge(type, objects, isDone = hasSucceeded, create = createAll) {
    const keyOf = ({ metadata }) => `${metadata.namespace}/${metadata.name}`;
    const pending = new Set(objects.map(keyOf));
    const [namespace, ...others] = new Set(objects.map(({ metadata }) => metadata.namespace));
    const stop = new AbortController();
    const follow = async () => {
      const scope = { namespace: others.length > 0 ? undefined : namespace, signal: stop.signal };
      for await (const event of client.watch(type, scope)) {
        for (const object of event.objects ?? (event.object ? [event.object] : [])) {
          assert.notEqual(currentCondition(object), 'ReconcileFailed', object.status?.usefulErrorMessage);
          if (isDone(object)) pending.delete(keyOf(object));
        }
        if (pending.size === 0) stop.abort();
      }
    };
    return timed(() => Promise.all([follow(), create(type, objects)]));
  }

  /** Gives the seconds that `work` gives, with the API server's share in it. */
  async function accounted(work) {
    const total = ({ requests }) => requests.reduce((sum, { count }) => sum + count, 0);
    await cluster.settle();
    const before = await cluster.serverUsage();
    const took = await work();
    const after = await cluster.serverUsage();
    return { took, requests: total(after) - total(before), serverSeconds: after.cpuSeconds - before.cpuSeconds };
  }

  /** The resources of `count` Apps in each namespace, written by a bare loop. */
  async function floor(namespaces, count) {
    const file = join(scratchFolder(), 'objects.json');
    const placed = (namespace) =>
      workload(count * 10).map((resource) => ({ ...resource, metadata: { ...resource.metadata, namespace } }));
    writeFileSync(file, JSON.stringify(namespaces.flatMap(placed)));
    for (const namespace of namespaces) await cluster.createNamespace(namespace);
    const args = [join(root, 'bench/support/floor.mjs'), 'apply', file];
    return accounted(async () => (await timeProcess(process.execPath, args, { env })).seconds);
  }

  /** Gives the rows, and the seconds that it `took`. With `kubectl`, that program applies the Apps from one file. */
  async function measureConvergence(controller, namespaces, each, kubectl = undefined) {
    const count = namespaces.length * each;
    const least = await floor(
      namespaces.map((namespace) => `floor-${namespace}`),
      each,
    );
    for (const namespace of namespaces) await addNamespace(namespace);
    const objects = namespaces.flatMap((namespace) => apps(namespace, each));
    const file = join(scratchFolder(), 'apps.yml');
    if (kubectl) writeFileSync(file, asYaml(objects));
    const create = kubectl && (() => timeProcess(kubectl, ['apply', '-f', file], { env }));
    const [cpuBefore, requestsBefore] = [controller.usage().cpuSeconds, await controller.requests()];
    const { took, requests, serverSeconds } = await accounted(() =>
      converge(carvel.app, objects, hasSucceeded, create),
    );
    const ownSeconds = controller.usage().cpuSeconds - cpuBefore;
    const ownRequests = (await controller.requests()) - requestsBefore;
    for (const namespace of namespaces)
      assert.equal((await client.list(builtin.deployment, { namespace, metadataOnly: true })).length, each);
    const [anApp, ms] = [(total) => (total / count).toFixed(1), (total) => `${anApp(total * 1000)} ms`];
    const rows = [
      [
        `${count} new Apps converge${kubectl ? ', applied with kubectl' : ''}`,
        seconds(took),
        `${(took / least.took).toFixed(1)}× the floor of ${seconds(least.took)}`,
      ],
      ["an App's requests, the controller's", anApp(ownRequests), ''],
      ["an App's requests, anyone's", anApp(requests), `the floor's ${anApp(least.requests)}`],
      ["an App's CPU in the API server", ms(serverSeconds), `the floor's ${ms(least.serverSeconds)}`],
      ["an App's CPU in the controller", ms(ownSeconds), ''],
    ];
    return { rows, took };
  }

  /** Starts a controller where `count` Apps have converged in `convergedIn` seconds, and none is running. */
  async function measureRestart(count, convergedIn) {
    const writes = () => cluster.countWrites(/^(?!leases$|serviceaccounts$|.*reviews$)/, { withStatus: true });
    const [writesBefore, began] = [await writes(), performance.now()];
    const controller = await startController();
    // A periodic sync is routine too, and so comes after every first run.
    const runs = () => controller.metric('strake_reconciles_total{kind="App",outcome="succeeded"');
    await until('a run of every App', async () => (await runs()) >= count, { everyMs: Math.max(50, count / 10) });
    const took = (performance.now() - began) / 1000;
    const { cpuSeconds, peakMegabytes } = controller.usage();
    const [requests, renders] = [await controller.requests(), await controller.metric('strake_renders_total')];
    const written = (await writes()) - writesBefore;
    await controller.stop();
    return [
      ['after a restart, all are checked', seconds(took), `${(took / convergedIn).toFixed(2)} of the time to converge`],
      ['  its requests an App', (requests / count).toFixed(1), `${renders} renders and ${written} writes in all`],
      ['  its CPU and peak memory', seconds(cpuSeconds), `${peakMegabytes} MB`],
    ];
  }

  async function measureIdle(controller, idleSeconds) {
    await cluster.settle();
    const writes = () => cluster.countWrites(undefined, { withStatus: true });
    const [writesBefore, cpuBefore] = [await writes(), controller.usage().cpuSeconds];
    await sleep(idleSeconds * 1000);
    const cpu = controller.usage().cpuSeconds - cpuBefore;
    const others = `${(await writes()) - writesBefore} writes in the cluster, Leases aside`;
    return [`${idleSeconds} idle seconds, CPU`, seconds(cpu), others];
  }

  /** Edits a ConfigMap of an App, and gives the seconds until the edit is undone. */
  async function drift(namespace, index, everyMs = 5) {
    const name = { namespace, name: `service-${index}-cache` };
    await client.patch(builtin.configMap, name, { format: 'merge', body: { data: { edition: 'edited' } } });
    const isRepaired = async () => (await client.get(builtin.configMap, name)).data.edition === 'first';
    return timed(() => until(`the repair of ${name.name}`, isRepaired, { everyMs }));
  }

  async function measureDrift(namespace, count) {
    const times = [];
    for (let index = 0; index < Math.min(count, 9); index++) times.push(await drift(namespace, index));
    return ['drift is repaired, median', seconds(median(times)), `slowest ${seconds(Math.max(...times))}`];
  }

  async function stop() {
    await Promise.all(controllers.map((controller) => controller.stop()));
    await cluster.stop();
  }

  return {
    cluster,
    startController,
    addNamespace,
    converge,
    drift,
    measureConvergence,
    measureRestart,
    measureIdle,
    measureDrift,
    stop,
  };
}
