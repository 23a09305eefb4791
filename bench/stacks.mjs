// A stack of charts with 20 resources each, beside helmfile; then a larger one on three clusters. Whole processes, one run.
//   --only peers,scale   of peers, files and scale (default: all)
//   --apps 30            charts beside helmfile
//   --scale 100          apps on each of the three clusters
import assert from 'node:assert';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { basename, delimiter, dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { parse, stringify } from 'yaml';
import { startCluster } from './support/cluster.mjs';
import { peer, writeInput } from './support/deployers.mjs';
import { describeMachine, printTable, seconds, strakeBin, timeProcess } from './support/measure.mjs';
import { scratchFolder } from './support/source.mjs';
import { microservice } from './support/workload.mjs';

const { values: flags } = parseArgs({
  options: {
    only: { type: 'string', default: 'peers,files,scale' },
    apps: { type: 'string', default: '30' },
    scale: { type: 'string', default: '100' },
  },
});
const parts = flags.only.split(',');
/** What the workload and the tools' records are made of. The controllers write other kinds. */
const writtenByTools = /^(configmaps|secrets|serviceaccounts|roles|rolebindings|services|deployments)$/;

const chartsOf = (count) =>
  Array.from(
    { length: count },
    (_, index) => writeInput([...microservice(2 * index), ...microservice(2 * index + 1)]).chart,
  );

function writeYaml(folder, name, value) {
  writeFileSync(join(folder, name), stringify(value));
  return join(folder, name);
}

/** Gives the command line of a stack with a target on each cluster. */
function stackOn(clusters, name, apps) {
  const folder = scratchFolder();
  const named = (list) =>
    clusters.map(({ env }, index) => ({ ...parse(readFileSync(env.KUBECONFIG, 'utf8'))[list][0], name: `c${index}` }));
  const contexts = named('contexts').map(({ name }) => ({ name, context: { cluster: name, user: name } }));
  const kubeconfig = writeYaml(folder, 'kubeconfig', { contexts, clusters: named('clusters'), users: named('users') });
  const spec = { targets: contexts.map(({ name }) => ({ name, context: name })), apps };
  const file = writeYaml(folder, 'strake.yaml', {
    apiVersion: 'strake.dev/v1alpha1',
    kind: 'Stack',
    metadata: { name },
    spec,
  });
  return (command) => [process.execPath, [strakeBin, 'stack', command, '-y', '-f', file, '--kubeconfig', kubeconfig]];
}

/** Times a first deploy and a second, and checks that each did what it was asked. */
async function twice(clusters, commandLine, { env, prefix, apps, isStrake }) {
  const total = async (count) => (await Promise.all(clusters.map(count))).reduce((sum, one) => sum + one, 0);
  const countRequests = () =>
    total(async (cluster) => (await cluster.serverUsage()).requests.reduce((sum, { count }) => sum + count, 0));
  const run = async (own) => {
    for (const cluster of clusters) await cluster.settle();
    const [writes, requests] = [await total((one) => one.countWrites(writtenByTools)), await countRequests()];
    const result = await timeProcess(...commandLine, { env: { ...env, ...own } });
    result.requests = (await countRequests()) - requests;
    result.writes = (await total((one) => one.countWrites(writtenByTools))) - writes;
    return result;
  };
  const first = await run({});
  for (const { client, builtin } of clusters) {
    const made = await client.list(builtin.configMap, {
      labels: { 'app.kubernetes.io/name': true },
      metadataOnly: true,
    });
    assert.equal(made.filter(({ metadata }) => metadata.namespace.startsWith(prefix)).length, apps * 8);
  }
  // With nothing on its PATH, a run that needed Helm or kustomize would fail.
  const unchanged = await run(isStrake ? { PATH: scratchFolder() } : {});
  if (isStrake) assert.equal(unchanged.writes, 0, 'an unchanged stack wrote');
  return { first, unchanged };
}

const cell = ({ seconds: wall, cpuSeconds, requests }) =>
  `${seconds(wall)} (${seconds(cpuSeconds)} CPU, ${requests} requests)`;

async function besideHelmfile(cluster, env, count) {
  const helmfile = await peer('helmfile', 'helmfile');
  const releases = (prefix, charts) =>
    charts.map((chart, index) => ({ name: `app-${index}`, namespace: `${prefix}-${index}`, chart }));
  const tools = {
    helmfile(prefix, charts) {
      const file = writeYaml(scratchFolder(), 'helmfile.yaml', { releases: releases(prefix, charts) });
      return [helmfile, ['sync', '--skip-deps', '-f', file]];
    },
    strake: (prefix, charts) => stackOn([cluster], prefix, releases(prefix, charts))('deploy'),
  };
  const charts = chartsOf(count);
  const results = {};
  // Fills each tool's discovery cache and warms up the server, so that going first costs nothing.
  for (const [name, tool] of Object.entries(tools))
    await timeProcess(...tool(`warm-${name}`, charts.slice(0, 1)), { env });
  for (const [name, tool] of Object.entries(tools))
    results[name] = await twice([cluster], tool(name, charts), {
      env,
      prefix: name,
      apps: count,
      isStrake: name === 'strake',
    });

  const ratio = (step) => `${(results.helmfile[step].seconds / results.strake[step].seconds).toFixed(1)}×`;
  printTable(
    [`${count} charts of 20 resources`, 'first deploy', 'nothing changed'],
    [
      ...Object.entries(results).map(([name, { first, unchanged }]) => [name, cell(first), cell(unchanged)]),
      ['Strake is faster by', ratio('first'), ratio('unchanged')],
    ],
  );
  return results.strake;
}

/** Half the apps are kustomizations, and half are charts that are rendered to plain manifests. */
async function underFiles(cluster, env, count) {
  const apps = chartsOf(count).map((chart, index) => {
    const folder = index % 2 ? chart : join(chart, 'templates');
    if (folder !== chart) writeYaml(folder, 'kustomization.yaml', { resources: ['app.yaml'] });
    return { name: `app-${index}`, namespace: `files-${index}`, files: [folder] };
  });
  const PATH = `${dirname(await peer('kustomize', 'kustomize'))}${delimiter}${env.PATH}`;
  const options = { env: { ...env, PATH }, prefix: 'files', apps: count, isStrake: true };
  const { first, unchanged } = await twice([cluster], stackOn([cluster], 'files', apps)('deploy'), options);
  printTable(
    [`${count} kustomizations and charts under files:`, 'first deploy', 'nothing changed, no child process'],
    [['strake', cell(first), cell(unchanged)]],
  );
}

/** Serves the charts as one repository, and counts its requests. */
async function serve(charts) {
  const archives = charts.map((chart) => execFileSync('tar', ['-cz', '-C', dirname(chart), basename(chart)]));
  const entries = archives.map((archive, index) => {
    const digest = createHash('sha256').update(archive).digest('hex');
    return [`app-${index}`, [{ name: `app-${index}`, version: '1.0.0', digest, urls: [`${index}.tgz`] }]];
  });
  const index = JSON.stringify({ apiVersion: 'v1', entries: Object.fromEntries(entries) });
  const repository = { requests: 0 };
  const server = createServer(({ url }, response) => {
    repository.requests++;
    response.end(archives[Number.parseInt(url.slice(1), 10)] ?? index);
  });
  await once(server.unref().listen(0, '127.0.0.1'), 'listening');
  return Object.assign(repository, { url: `http://127.0.0.1:${server.address().port}` });
}

async function onThreeClusters(clusters, env, count, small) {
  const repository = await serve(chartsOf(count));
  const apps = Array.from({ length: count }, (_, index) => ({
    name: `app-${index}`,
    namespace: `scale-${index}`,
    chart: { repository: repository.url, name: `app-${index}`, version: '1.x' },
  }));
  const commandLine = stackOn(clusters, 'scale', apps);
  await timeProcess(...commandLine('lock'), { env });
  const locking = repository.requests;
  const results = await twice(clusters, commandLine('deploy'), { env, prefix: 'scale', apps: count, isStrake: true });
  assert.equal(repository.requests, locking, 'a locked stack asked its source');

  const perApp = (result, apps) => (result.seconds / apps) * 1000;
  const rows = Object.entries({ 'first deploy': 'first', 'nothing changed': 'unchanged' }).map(([title, step]) => [
    title,
    seconds(results[step].seconds),
    seconds(results[step].cpuSeconds),
    `${perApp(results[step], 3 * count).toFixed(0)} ms`,
    small ? `${perApp(small[step], Number(flags.apps)).toFixed(0)} ms` : '',
    `${results[step].peakMegabytes.toFixed(0)} MB`,
  ]);
  printTable(
    [`${count} apps on each of 3 clusters`, 'time', 'CPU', 'for each app', `with ${flags.apps} on one`, 'peak memory'],
    rows,
  );
}

console.log(`${describeMachine()}\n`);
const helm = await peer('helm', 'kubernetes-helm');
const clusters = [await startCluster()];
const env = {
  ...clusters[0].env,
  PATH: `${dirname(helm)}${delimiter}${process.env.PATH}`,
  HELMFILE_UPGRADE_NOTICE_DISABLED: '1',
};
try {
  const small = parts.includes('peers') ? await besideHelmfile(clusters[0], env, Number(flags.apps)) : undefined;
  if (parts.includes('files')) await underFiles(clusters[0], env, Number(flags.apps));
  if (parts.includes('scale')) {
    clusters.push(...(await Promise.all([startCluster(), startCluster()])));
    await onThreeClusters(clusters, env, Number(flags.scale), small);
  }
} finally {
  await Promise.all(clusters.map(({ stop }) => stop()));
}
