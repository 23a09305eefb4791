import { mkdir, rm } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { formatDuration, StrakeError, sleep, stringAt } from '../base/index.ts';
import { builtin, createClient, type KubeClient, loadConnection } from '../kube/index.ts';
import { createAuthority } from './certificates.ts';
import {
  apiServerArguments,
  controllerManagerArguments,
  etcdArguments,
  schedulerArguments,
  writeConfiguration,
} from './control-plane.ts';
import { Gateway } from './gateway.ts';
import { freePort, isListening, listen, loopback } from './loopback.ts';
import { startNode } from './node/node.ts';
import { serviceBackends } from './node/service-backends.ts';
import { lastLines, ProcessGroup } from './processes.ts';
import { type ControlPlaneOptions, findControlPlane, type ProgramName } from './programs.ts';

export interface Sandbox {
  /** The path of an administrator's kubeconfig. */
  kubeconfig: string;
  server: string;
  /** As the API server tells it, such as `v1.34.3`. */
  version: string;
  /** Aborts, with the error as its reason, if a part of the sandbox dies. It must still be stopped. */
  broken: AbortSignal;
  /** Kills the API server, and resolves when a new one is ready at the same address, with the same data. */
  restartApiServer(): Promise<void>;
  /** Starts one more API server on the same etcd, and gives its address. The same certificates are good for it. */
  addApiServer(): Promise<string>;
  /** Ends every process, and removes the folder. */
  stop(): Promise<void>;
}

export interface SandboxOptions extends ControlPlaneOptions {
  /** For certificates, data and logs. It is the sandbox's own, and goes when the sandbox stops. */
  folder: string;
  /** Further arguments for the API server, such as those that make it trust an OIDC issuer. */
  apiServerFlags?: readonly string[];
  /** The programs' environment, such as settings of Go's runtime. They get none of this process's. */
  programEnv?: Record<string, string>;
}

const startLimitMs = 3 * 60_000;

/** Starts a real control plane and a simulated node, on which no container runs. It cannot outlive this process. */
export async function startSandbox(options: SandboxOptions): Promise<Sandbox> {
  const programs = await findControlPlane(options);
  const folder = resolve(options.folder);
  const undo: (() => unknown)[] = [() => rm(folder, { recursive: true, force: true, maxRetries: 3 })];
  const stop = async () => {
    for (const step of undo.splice(0).reverse()) await step();
  };
  try {
    return { ...(await launch(programs, { ...options, folder }, undo)), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function launch(programs: Record<ProgramName, string>, options: SandboxOptions, undo: (() => unknown)[]) {
  const { folder, signal, onProgress } = options;
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const breakage = new AbortController();
  const onBreak = (error: unknown) => breakage.abort(error);

  const authority = createAuthority('strake-sandbox');
  const gateway = new Gateway(authority);
  const { port: gatewayPort, close: closeGateway } = await listen(gateway.server);
  undo.push(closeGateway);
  const [api, etcd, etcdPeer] = await Promise.all([freePort(), freePort(), freePort()]);
  const ports = { api, etcd, etcdPeer, gateway: gatewayPort };
  await writeConfiguration(folder, basename(folder), authority, ports);

  const processes = new ProcessGroup(folder, onBreak);
  undo.push(() => processes.stop());
  const start = (name: ProgramName, args: string[]) =>
    processes.start(name, resolve(programs[name]), args, options.programEnv);
  const waitFor = async (name: string, isReady: () => Promise<unknown>) => {
    const deadline = Date.now() + startLimitMs;
    while (!(await isReady())) {
      breakage.signal.throwIfAborted();
      if (Date.now() > deadline) throw tooSlow(name, folder);
      await sleep(40, signal);
    }
  };

  const kubeconfig = join(folder, 'kubeconfig');
  const startApiServer = async (name = 'kube-apiserver', port = api) => {
    const args = [...apiServerArguments({ ...ports, api: port }), ...(options.apiServerFlags ?? [])];
    // A webhook that names no authority of its own then trusts the stand-ins for its pods.
    processes.start(name, resolve(programs['kube-apiserver']), args, {
      ...options.programEnv,
      SSL_CERT_FILE: 'ca.crt',
    });
    await waitFor(name, () => isListening(port));
    await waitFor(name, () => isServing(kubeconfig, port));
  };

  onProgress?.('starting etcd and the API server');
  start('etcd', etcdArguments(ports));
  await waitFor('etcd', () => isListening(etcd));
  await startApiServer();
  const client = createClient(loadConnection({ kubeconfig, env: {} }));
  undo.push(() => client.close());

  onProgress?.('starting the controller manager, the scheduler and a simulated node (no container runs)');
  start('kube-controller-manager', controllerManagerArguments());
  start('kube-scheduler', schedulerArguments());
  gateway.backends = serviceBackends(client, authority);
  const node = await startNode(client, authority, onBreak);
  undo.push(node.stop);
  await waitFor('kube-controller-manager', () => hasControllers(client));
  return {
    kubeconfig,
    server: client.server,
    version: stringAt(await client.request({ method: 'GET', path: '/version', signal }), 'gitVersion') ?? '',
    broken: breakage.signal,
    restartApiServer: () => processes.kill('kube-apiserver').then(() => startApiServer()),
    async addApiServer() {
      const port = await freePort();
      await startApiServer(`kube-apiserver-${port}`, port);
      return `https://${loopback}:${port}`;
    },
  };
}

/** Asks once, with a client of its own: the usual patience would hide a server that has died. */
async function isServing(kubeconfig: string, port: number): Promise<boolean> {
  const timing = { firstContactMs: 0, outageMs: 0, hiccupMs: 0 };
  const connection = loadConnection({ kubeconfig, env: {} });
  connection.endpoint.url.port = String(port);
  const client = createClient(connection, { timing });
  try {
    return (await client.text('/readyz')) === 'ok';
  } catch {
    return false;
  } finally {
    client.close();
  }
}

/** No pod can be created until its namespace has this account. */
function hasControllers(client: KubeClient): Promise<unknown> {
  return client.get(builtin.serviceAccount, { namespace: 'default', name: 'default' }, { metadataOnly: true });
}

function tooSlow(name: string, folder: string): StrakeError {
  return new StrakeError(`the sandbox's ${name} was not ready after ${formatDuration(startLimitMs)}`, {
    code: 'timeout',
    details: lastLines(join(folder, `${name}.log`)),
  });
}
