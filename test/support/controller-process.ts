// Shared by the global setup and the tests, so nothing here imports Vitest.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { sleep, valueAt } from '../../src/base/index.ts';
import { builtin, createClient, loadConnection } from '../../src/kube/index.ts';
import { parseYaml } from '../../src/manifest/index.ts';
import { everyone, readersOfUnknownCluster } from '../../src/setup/install/readers.ts';
import { controllerResources, systemNamespace } from '../../src/setup/install/resources.ts';

/** The shared controller keeps to these, so that tests can run their own beside it. */
export const servedPrefix = 'served';

async function poll(check: () => unknown, what: string) {
  for (const deadline = Date.now() + 120_000; Date.now() < deadline; await sleep(50)) {
    const value = await check();
    if (value) return value;
  }
  throw new Error(`${what} never happened`);
}

/** Applies what `strake controller install` does but for the Deployment, and writes the controller's own kubeconfig. */
export async function installController(adminKubeconfig: string, kubeconfig: string): Promise<void> {
  const client = createClient(loadConnection({ kubeconfig: adminKubeconfig, env: {} }));
  const resources = controllerResources(undefined, undefined, readersOfUnknownCluster([everyone]));
  for (const resource of resources) {
    const type = Object.values(builtin).find(({ kind }) => kind === resource.kind);
    await client.apply(type, resource, { fieldManager: 'test' });
  }
  const served = resources.flatMap(({ spec }) => (spec?.group ? { group: spec.group, kind: spec.names.kind } : []));
  await poll(async () => {
    const discovery = await client.discover({ fresh: true });
    return served.every((groupKind) => discovery.find(groupKind));
  }, 'the arrival of the CRDs');

  const metadata = { namespace: systemNamespace, name: 'strake-controller' };
  const spec = { expirationSeconds: 7 * 24 * 3600 };
  const request = { apiVersion: 'authentication.k8s.io/v1', kind: 'TokenRequest', metadata, spec };
  const reply = await client.create(builtin.serviceAccount, request, { subresource: 'token' });
  const [config] = parseYaml(readFileSync(adminKubeconfig, 'utf8'), adminKubeconfig);
  config.users[0].user = { token: valueAt(reply, 'status', 'token') };
  writeFileSync(kubeconfig, JSON.stringify(config), { mode: 0o600 });
  client.close();
}

export function readLog(file: string) {
  const lines = readFileSync(file, 'utf8').split('\n').slice(0, -1);
  return lines.map((line) => (line.startsWith('{') ? JSON.parse(line) : { msg: line }));
}

/** Starts `strake controller run`, and resolves when it is ready. */
export async function spawnController({ bin, kubeconfig, args, env, logFile, node = process.execPath }) {
  const output = openSync(logFile, 'w');
  const command = [bin, 'controller', 'run', '--kubeconfig', kubeconfig, '--metrics-port=0', ...args];
  const child = spawn(node, command, { env, stdio: ['ignore', output, output] });
  closeSync(output);
  const ended = once(child, 'exit').then(([code, signal]) => ({ code, signal }));
  const stop = (signal = 'SIGTERM') => {
    child.kill(signal);
    return ended;
  };
  const whileAlive = (check) => () => {
    if (child.exitCode !== null) throw new Error(`the controller ended:\n${readFileSync(logFile, 'utf8')}`);
    return check();
  };
  try {
    const started = whileAlive(() => readLog(logFile).find(({ msg }) => msg === 'started'));
    const url = `http://127.0.0.1:${(await poll(started, "the controller's start")).metricsPort}`;
    const isReady = whileAlive(async () => (await fetch(`${url}/readyz`)).ok);
    await poll(isReady, "the controller's readiness");
    return { url, logFile, child, stop };
  } catch (error) {
    await stop('SIGKILL');
    throw error;
  }
}
