import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { freePort, listen } from '../../src/sandbox/loopback.ts';
import { systemNamespace } from '../../src/setup/index.ts';
import { addClusterDeployer } from '../controller/support.ts';
import { entryFor, installDashboard, listClusters } from '../server/shared-dashboard.ts';
import { Cluster, startPrivateSandbox } from '../support/cluster.ts';
import { launch } from '../support/controller.ts';
import { installController, spawnController } from '../support/controller-process.ts';
import { startIdentityProvider } from '../support/identity-provider.ts';

const rbac = 'rbac.authorization.k8s.io';

/** A Service in front of the replicas: each connection goes to the first that takes it. */
function startBalancer(ports: number[]) {
  return listen(
    createServer(async (socket) => {
      for (const port of [...ports]) {
        const upstream = connect(port, '127.0.0.1').on('error', () => {});
        if (!(await once(upstream, 'connect').catch(() => false))) continue;
        upstream.on('close', () => socket.destroy());
        socket.on('close', () => upstream.destroy());
        return void socket.pipe(upstream).pipe(socket);
      }
      socket.destroy();
    }),
  );
}

/**
 * A dashboard of two replicas, of which every part can be stopped. It shows one sandbox twice: as `home`, where the user
 * ada signs in through a provider, and as `far`, which takes a pasted token and lies behind the proxy `link`.
 * The controller is not installed yet.
 */
export async function startBreakableSite(stops: (() => unknown)[]) {
  const provider = await startIdentityProvider();
  stops.push(provider.stop);
  const sandbox = await startPrivateSandbox({ apiServerFlags: provider.apiServerFlags });
  stops.push(sandbox.stop);
  const cluster = await Cluster.open(sandbox.kubeconfig, 'shop');
  stops.push(() => cluster.close());
  const system = await Cluster.open(sandbox.kubeconfig, systemNamespace);
  stops.push(() => system.close());

  const identity = `${cluster.kubeconfig}-controller`;
  await addClusterDeployer(cluster);
  await cluster.create({
    apiVersion: `${rbac}/v1`,
    kind: 'ClusterRoleBinding',
    metadata: { name: 'ada' },
    roleRef: { apiGroup: rbac, kind: 'ClusterRole', name: 'cluster-admin' },
    subjects: [{ kind: 'User', name: 'sso:ada' }],
  });
  const link = await cluster.proxy(undefined, { kubeconfig: await cluster.kubeconfigFor('deployer') });
  const faulty = { name: 'faulty', login: 'token' };
  await listClusters(system, [entryFor('far', link.kubeconfig, { login: 'token' }), faulty]);

  let running: Awaited<ReturnType<typeof spawnController>>;
  const controller = {
    install: () => installController(cluster.kubeconfig, identity),
    async start() {
      running = await spawnController({ ...launch(), kubeconfig: identity, args: [], logFile: `${identity}.log` });
    },
    stop: (signal = 'SIGTERM') => running?.stop(signal),
  };
  stops.push(() => controller.stop('SIGKILL'));

  const dashboard = await installDashboard(system);
  const replicaOn = (port: number) => {
    let run: Awaited<ReturnType<typeof dashboard.start>>;
    return {
      port,
      log: () => run.output.stderr,
      async start() {
        if (run && !run.child.killed) return;
        run = await dashboard.start([...provider.dashboardFlags, '--port', `${port}`], { env: provider.dashboardEnv });
      },
      async kill() {
        run.child.kill('SIGKILL');
        await run.done;
      },
    };
  };
  const replicas = [replicaOn(await freePort()), replicaOn(await freePort())];
  const balancer = await startBalancer(replicas.map(({ port }) => port));
  stops.push(balancer.close);
  const url = `http://127.0.0.1:${balancer.port}/`;
  provider.serve(url);
  await Promise.all(replicas.map((replica) => replica.start()));
  return { url, sandbox, cluster, provider, link, controller, replicas };
}
