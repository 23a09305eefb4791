import { dirname, join } from 'node:path';
import { expect, inject } from 'vitest';
import { exampleRepositories, serveCharts } from '../../scripts/support/examples.mjs';
import { freePort } from '../../src/sandbox/loopback.ts';
import { systemNamespace } from '../../src/setup/index.ts';
import { Cluster, startPrivateSandbox, until } from '../support/cluster.ts';
import { installController, spawnController } from '../support/controller-process.ts';
import { startDashboard } from '../support/dashboard.ts';
import { startIdentityProvider } from '../support/identity-provider.ts';
import { usePrograms } from '../support/programs.ts';
import { startReverseProxy } from '../support/reverse-proxy.ts';
import { isolatedEnv } from '../support/strake.ts';
import { entryFor, listClusters } from './shared-dashboard.ts';

const rbac = 'rbac.authorization.k8s.io';

function binding(kind: string, user: string, role: string) {
  const roleRef = { apiGroup: rbac, kind: 'ClusterRole', name: role };
  return {
    apiVersion: `${rbac}/v1`,
    kind,
    metadata: { name: user },
    roleRef,
    subjects: [{ kind: 'User', name: `sso:${user}` }],
  };
}

/**
 * Strake as a team would run it: two clusters that trust one identity provider, and the dashboard installed in `home`,
 * behind a proxy. ada administers both; ben may view the namespace `shop` of `home`. `east` has no controller yet.
 * Whatever it starts is added to `stops`.
 */
export async function startSite(stops: (() => unknown)[]) {
  const [provider, charts] = await Promise.all([startIdentityProvider(), serveCharts(), usePrograms('helm')]);
  stops.push(provider.stop, charts.close);
  const url = `https://apps.localhost:${await freePort()}/tools/strake/`;
  provider.serve(url);

  async function openCluster() {
    const sandbox = await startPrivateSandbox({ apiServerFlags: provider.apiServerFlags });
    stops.push(sandbox.stop);
    const cluster = await Cluster.open(sandbox.kubeconfig, 'shop');
    stops.push(() => cluster.close());
    await cluster.create(binding('ClusterRoleBinding', 'ada', 'cluster-admin'));
    return cluster;
  }

  /** A sandbox runs no container, so the controller's process runs here, under its shipped account. */
  async function runController(cluster: Cluster) {
    const [bin, kubeconfig] = [inject('strakeBin'), `${cluster.kubeconfig}-controller`];
    await installController(cluster.kubeconfig, kubeconfig);
    const env = isolatedEnv({ STRAKE_CACHE_DIR: join(dirname(bin), 'site-cache') });
    const { stop } = await spawnController({ bin, kubeconfig, args: [], env, logFile: `${kubeconfig}.log` });
    stops.push(() => stop('SIGKILL'));
    for (const repository of exampleRepositories(charts.url)) await cluster.create(repository);
    await until(async () => {
      const [packages, [helm]] = await Promise.all(
        ['Package', 'HelmRepository'].map((kind) => cluster.list(kind, { namespace: '' })),
      );
      return packages.length === 6 && helm.status?.charts;
    });
  }

  const [home, east] = await Promise.all([openCluster(), openCluster()]);
  await home.create(binding('RoleBinding', 'ben', 'view'));
  const flags = ['--dashboard', '--public-url', url, '--cluster-name', 'home', ...provider.dashboardFlags];
  const install = () => home.strake(['controller', 'install', '--image', 'example.com/strake:1', ...flags]);
  expect(await install()).toMatchObject({ code: 0 });
  const closed = { name: 'gone', url: `https://127.0.0.1:${await freePort()}` };
  const entries = [
    entryFor('east', east.kubeconfig),
    entryFor('by-token', home.kubeconfig, { login: 'token' }),
    closed,
  ];
  await listClusters(home, entries, systemNamespace);

  // Likewise the dashboard, with the arguments of its pods.
  const system = new Cluster(home.kubeconfig, systemNamespace);
  stops.push(() => system.close());
  const [{ args }] = (await system.get('Deployment', 'strake-dashboard')).spec.template.spec.containers;
  const own = args.slice(1).filter((arg) => !/^--(port|address)=/.test(arg));
  const identity = { kubeconfig: await system.kubeconfigFor('strake-dashboard'), env: provider.dashboardEnv };
  const [dashboard] = await Promise.all([startDashboard(system, own, identity), runController(home)]);
  stops.push((await startReverseProxy(url, dashboard.url)).stop);
  return { url, charts, home, east, system, provider, dashboard, install, runController };
}
