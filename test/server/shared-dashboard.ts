import { dashboardResources } from '../../src/setup/install/dashboard.ts';
import { type Cluster, until } from '../support/cluster.ts';
import { startDashboard } from '../support/dashboard.ts';
import { readKubeconfig } from '../support/kubeconfig.ts';

/** Gives the test's namespace the dashboard's shipped account, rights and Secret, and starts replicas that use them. */
export async function installDashboard(cluster: Cluster) {
  const { namespace } = cluster;
  const resources = dashboardResources(namespace, { image: 'unused', replicas: 1 }, { args: [] });
  for (const resource of resources.filter(({ kind }) => !['Deployment', 'Service'].includes(kind)))
    await cluster.apply(resource);
  const kubeconfig = await cluster.kubeconfigFor('strake-dashboard');
  const [client, secrets] = [cluster.clientFor(kubeconfig), await cluster.typeOf('Secret')];
  await until(() => client.get(secrets, { namespace, name: 'strake-dashboard-session' }));
  return {
    kubeconfig,
    start: (args = ['--auth', 'token'], options = {}) =>
      startDashboard(cluster, ['-n', namespace, '--cluster-name', 'home', ...args], { kubeconfig, ...options }),
  };
}

/** The entry for the cluster that a kubeconfig leads to. */
export function entryFor(name: string, kubeconfig: string, more = {}) {
  const { cluster } = readKubeconfig(kubeconfig);
  return { name, url: cluster.server, ca: cluster['certificate-authority-data'], ...more };
}

export function listClusters(cluster: Cluster, entries: object[] | string, namespace = cluster.namespace) {
  const text = typeof entries === 'string' ? entries : JSON.stringify(entries);
  const data = { 'clusters.yaml': Buffer.from(text).toString('base64') };
  return cluster.apply({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'strake-clusters', namespace }, data });
}
