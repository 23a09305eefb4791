import { delimiter, dirname, join } from 'node:path';
import { inject } from 'vitest';
import { findConda, findInstalled, installFromConda } from '../../src/sandbox/conda.ts';
import { systemNamespace } from '../../src/setup/index.ts';
import { addClusterDeployer, untilRight } from '../controller/support.ts';
import { Cluster, startPrivateSandbox } from '../support/cluster.ts';
import { spawnController } from '../support/controller-process.ts';
import { readKubeconfig, writeKubeconfig } from '../support/kubeconfig.ts';
import { isolatedEnv } from '../support/strake.ts';

/** Each version is in at least one. docs/reference/platforms.md states them. */
export const combinations = [
  { name: 'oldest', kubernetes: '1.29', helm: '3.14', node: '20.19' },
  { name: 'middle', kubernetes: '1.30', helm: '3.19', node: '22' },
  { name: 'newest', kubernetes: '1.34', helm: '4.2', node: '24' },
  { name: 'balanced', kubernetes: '1.34', helm: '4.2', node: '22', isBalanced: true },
];

/** Never the one on PATH, whose version may be any. */
async function pinned(name: string, from: string): Promise<string> {
  const request = { from, onProgress: console.error };
  return findInstalled(name, request) ?? installFromConda(findConda() ?? 'micromamba', name, request);
}

/** A cluster and a machine of these versions. Whatever it starts is added to `stops`. */
export async function openCombination(combination: (typeof combinations)[number], stops: (() => unknown)[]) {
  const node = await pinned('node', `nodejs=${combination.node}`);
  const helm = await pinned('helm', `kubernetes-helm=${combination.helm}`);
  const env = { PATH: `${dirname(helm)}${delimiter}${process.env.PATH}` };
  const sandbox = await startPrivateSandbox({ kubernetesVersion: combination.kubernetes });
  stops.push(sandbox.stop);
  const cluster = await Cluster.open(sandbox.kubeconfig, 'shop');
  stops.push(() => cluster.close());
  await addClusterDeployer(cluster);
  await untilRight(cluster, 'deployer', { verb: '*', group: '*', resource: '*' });

  // With a token, so that the balancer has no identity of its own and passes on that of each caller.
  const direct = await cluster.kubeconfigFor('deployer');
  const upstreams = combination.isBalanced && [sandbox.server, await sandbox.addApiServer()];
  const balancer = upstreams ? await cluster.proxy(undefined, { kubeconfig: direct, upstreams }) : undefined;
  /** For the programs under test. The test's own client goes straight to the first API server. */
  const options = { node, env, kubeconfig: balancer?.kubeconfig ?? direct };

  /** A sandbox runs no container, so the controller's process runs here, under its installed account. */
  async function runController() {
    const system = new Cluster(sandbox.kubeconfig, systemNamespace);
    stops.push(() => system.close());
    const user = { token: await system.tokenFor('strake-controller') };
    const kubeconfig = writeKubeconfig({ ...readKubeconfig(options.kubeconfig), user });
    const bin = inject('strakeBin');
    const logFile = join(dirname(bin), `controller-${combination.name}.log`);
    const controller = await spawnController({ bin, node, kubeconfig, args: [], env: isolatedEnv(env), logFile });
    stops.push(() => controller.stop('SIGKILL'));
    return controller;
  }

  return { sandbox, cluster, balancer, helm, options, runController };
}
