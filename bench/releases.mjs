// Small Releases under the controller, beside as many `helm install` commands run two at a time, on one sandbox.
//   --count 200 --rounds 1   the two take turns to go first
import assert from 'node:assert';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { delimiter, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { startCluster } from './support/cluster.mjs';
import { describeMachine, median, printTable, strakeBin, timeProcess } from './support/measure.mjs';
import { importSource, scratchFolder } from './support/source.mjs';

const { values: flags } = parseArgs({
  options: { count: { type: 'string', default: '200' }, rounds: { type: 'string', default: '1' } },
});
const names = Array.from({ length: Number(flags.count) }, (_, index) => `web-${index}`);
const apiVersion = 'helm.crossplane.io/v1beta1';
/** Long enough for every Release to be polled twice at the shortest interval. */
const idleMs = 22_000;

const { mapConcurrently } = await importSource('src/base/index.ts');
const { helmKinds } = await importSource('src/api/index.ts');
const { findOrInstall } = await importSource('src/sandbox/index.ts');
const helm = await findOrInstall('helm', { from: 'kubernetes-helm', onProgress: console.error });

/** No workload: `helm install` does not wait for one, and a Release would. */
const template = `apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}, labels: {chart: small}}
data: {greeting: {{ .Values.greeting | quote }}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: {{ .Release.Name }}, labels: {chart: small}}
---
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }}, labels: {chart: small}}
stringData: {password: {{ randAlphaNum 16 | quote }}}
`;

async function serveChart(env) {
  const folder = scratchFolder();
  mkdirSync(join(folder, 'small/templates'), { recursive: true });
  writeFileSync(join(folder, 'small/Chart.yaml'), 'apiVersion: v2\nname: small\nversion: 1.0.0\n');
  writeFileSync(join(folder, 'small/templates/all.yaml'), template);
  await timeProcess(helm, ['package', 'small'], { cwd: folder, env });
  await timeProcess(helm, ['repo', 'index', '.'], { cwd: folder, env });
  const archive = join(folder, 'small-1.0.0.tgz');
  const server = createServer(({ url }, response) =>
    response.end(readFileSync(url === '/index.yaml' ? join(folder, url) : archive)),
  );
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return { archive, url: `http://127.0.0.1:${server.address().port}` };
}

async function until(what, check) {
  for (const deadline = Date.now() + 600_000; !(await check()); await sleep(100))
    assert(Date.now() < deadline, `${what} never happened`);
}

async function startController({ env, client }) {
  await timeProcess(process.execPath, [strakeBin, 'controller', 'install', '--crds-only'], { env });
  const config = {
    apiVersion,
    kind: 'ProviderConfig',
    metadata: { name: 'default' },
    spec: { credentials: { source: 'InjectedIdentity' } },
  };
  await client.create(helmKinds.legacyProviderConfig, config);
  const child = spawn(process.execPath, [strakeBin, 'controller', 'run', '--metrics-port=0'], {
    env: { ...env, PATH: `${dirname(helm)}${delimiter}${env.PATH}`, AWS_EC2_METADATA_DISABLED: 'true' },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  process.once('exit', () => child.kill('SIGKILL'));
  let port;
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (text) => {
      port ??= /"metricsPort":(\d+)/.exec(text)?.[1];
    });
  }
  const get = (path) => fetch(`http://127.0.0.1:${port}${path}`);
  await until("the controller's start", async () => port && (await get('/readyz')).ok);
  const stat = () => readFileSync(`/proc/${child.pid}/stat`, 'utf8').split(') ').at(-1).split(' ').map(Number);
  return {
    stop: () => child.kill() && once(child, 'exit'),
    /** Linux only. Any child that has ended has faulted pages in. */
    usage() {
      const fields = process.platform === 'linux' ? stat() : [];
      return { cpuSeconds: (fields[11] + fields[12] + fields[13] + fields[14]) / 100, childFaults: fields[8] };
    },
  };
}

async function byHelm({ env }, namespace, { archive }) {
  const cpuSeconds = () =>
    readFileSync('/proc/self/stat', 'utf8')
      .split(') ')
      .at(-1)
      .split(' ')
      .slice(13, 15)
      .reduce((a, b) => a + b / 100, 0);
  const before = process.platform === 'linux' && cpuSeconds();
  await mapConcurrently(names, 2, (name) =>
    timeProcess(helm, ['install', name, archive, '-n', namespace, '--set', `greeting=${name}`], { env }),
  );
  return before === false ? Number.NaN : cpuSeconds() - before;
}

async function byStrake({ client }, namespace, { url }, controller) {
  const before = controller.usage();
  const [ready, stop] = [new Set(), new AbortController()];
  const creating = mapConcurrently(names, 8, (name) =>
    client.create(helmKinds.clusterRelease, {
      apiVersion,
      kind: 'Release',
      metadata: {
        name: `${namespace}-${name}`,
        labels: { namespace },
        annotations: { 'crossplane.io/external-name': name },
      },
      spec: {
        forProvider: {
          namespace,
          chart: { repository: url, name: 'small', version: '1.0.0' },
          values: { greeting: name },
        },
      },
    }),
  );
  for await (const event of client.watch(helmKinds.clusterRelease, { labels: { namespace }, signal: stop.signal })) {
    for (const { metadata, status } of event.objects ?? (event.object ? [event.object] : [])) {
      assert(!status?.failure, `${metadata.name}: ${status?.failure?.message}`);
      if (status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True'))
        ready.add(metadata.name);
    }
    if (ready.size === names.length) break;
  }
  stop.abort();
  await creating;
  return controller.usage().cpuSeconds - before.cpuSeconds;
}

async function measureIdling(cluster, controller) {
  const { client } = cluster;
  const body = { metadata: { annotations: { 'crossplane.io/poll-interval': '10s' } } };
  const releases = await client.list(helmKinds.clusterRelease, { metadataOnly: true });
  await mapConcurrently(releases, 8, ({ metadata }) =>
    client.patch(helmKinds.clusterRelease, metadata, { format: 'merge', body }),
  );
  await cluster.settle();
  const countWrites = () =>
    cluster.countWrites(/^(releases|configmaps|secrets|serviceaccounts|events)$/, { withStatus: true });
  const [writes, before] = [await countWrites(), controller.usage()];
  await sleep(idleMs);
  const after = controller.usage();
  const started = Number.isNaN(after.cpuSeconds) ? 'unknown' : after.childFaults > before.childFaults ? 'some' : 'none';
  printTable(
    [`${releases.length} idle Releases, polled every 10 s`, 'writes', 'processes', 'CPU seconds'],
    [
      [
        `for ${idleMs / 1000} s`,
        (await countWrites()) - writes,
        started,
        (after.cpuSeconds - before.cpuSeconds).toFixed(2),
      ],
    ],
  );
}

console.log(`${describeMachine()}\n`);
const cluster = await startCluster();
let controller;
try {
  const chart = await serveChart(cluster.env);
  controller = await startController(cluster);
  const tools = [
    ['helm', byHelm],
    ['strake', byStrake],
  ];
  const runs = { helm: [], strake: [] };
  for (let round = 1; round <= Number(flags.rounds); round++) {
    for (const [tool, install] of round % 2 ? tools : tools.toReversed()) {
      const namespace = `${tool}-${round}`;
      await cluster.createNamespace(namespace);
      await cluster.settle();
      const started = performance.now();
      const cpuSeconds = await install(cluster, namespace, chart, controller);
      runs[tool].push({ seconds: (performance.now() - started) / 1000, cpuSeconds });
      const { configMap, secret, serviceAccount } = cluster.builtin;
      for (const type of [configMap, secret, serviceAccount]) {
        const made = await cluster.client.list(type, { namespace, labels: { chart: 'small' }, metadataOnly: true });
        assert.equal(made.length, names.length, `${tool}'s ${type.plural}`);
      }
    }
  }
  const of = (tool, figure) => median(runs[tool].map((run) => run[figure]));
  const row = (title, figureOf) => [title, ...['seconds', 'cpuSeconds'].map((figure) => figureOf(figure).toFixed(2))];
  printTable(
    [`${names.length} releases, median of ${flags.rounds}`, 'seconds', 'CPU seconds'],
    [
      row('helm install, two at a time', (figure) => of('helm', figure)),
      row('Releases, until all are Ready', (figure) => of('strake', figure)),
      row('Helm ÷ Strake', (figure) => of('helm', figure) / of('strake', figure)),
    ],
  );
  await measureIdling(cluster, controller);
} finally {
  await controller?.stop();
  await cluster.stop();
}
