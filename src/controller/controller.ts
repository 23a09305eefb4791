import { setMaxListeners } from 'node:events';
import type { AddressInfo } from 'node:net';
import { setFlagsFromString } from 'node:v8';
import { carvel } from '../api/index.ts';
import { StrakeError, strakeVersion } from '../base/index.ts';
import { builtin, type Connection, createClient, type KubeClient, type RequestRecord } from '../kube/index.ts';
import { Clusters } from './clusters/index.ts';
import { Dependencies } from './dependencies/index.ts';
import { servePackages } from './packages/index.ts';
import { type ListenAddress, serveProbes } from './probes.ts';
import { serveReleases } from './releases/index.ts';
import { createLog, Fence, type LogLevel, Metrics, Runtime, type RuntimeOptions } from './runtime/index.ts';

export interface ControllerOptions
  extends Omit<RuntimeOptions, 'client' | 'leaseClient' | 'fence' | 'log' | 'metrics'> {
  connection: Connection;
  logLevel: LogLevel;
  probes?: ListenAddress;
}

/** Every kind that is served. */
function registerReconcilers(runtime: Runtime): void {
  const clusters = new Clusters(runtime);
  const dependencies = new Dependencies(runtime);
  servePackages(runtime, clusters, dependencies);
  serveReleases(runtime, clusters, dependencies);
}

/** Runs until the signal aborts, and resolves once every run has ended and the Lease is given up. */
export async function runController({ connection, logLevel, probes, ...options }: ControllerOptions): Promise<void> {
  // Where the machine has much memory, V8 lets garbage grow to three times the live heap. A pod's limit is not the machine's.
  setFlagsFromString('--heap-growing-percent=50');
  const log = createLog(logLevel);
  const metrics = new Metrics();
  const onRequest = (request: RequestRecord) => {
    metrics.noteRequest(request);
    log.debug(request, 'request');
  };
  const ended = new AbortController();
  const signal = AbortSignal.any([options.signal, ended.signal]);
  setMaxListeners(0, signal);
  const fence = new Fence(signal);
  const client = createClient(connection, {
    beforeWrite: fence.pass,
    timing: { watchMs: 120_000 },
    onRequest,
    onWarning: (message) => log.debug(message),
  });
  const leaseClient = createClient(connection, { onRequest: metrics.noteRequest });
  try {
    await checkInstalled(client, options.namespace, signal);
    const runtime = new Runtime({ ...options, client, leaseClient, fence, log, metrics, signal });
    registerReconcilers(runtime);
    const server = probes && (await serveProbes(runtime, probes));
    const metricsPort = (server?.address() as AddressInfo | undefined)?.port;
    log.info({ version: strakeVersion, server: client.server, metricsPort }, 'started');
    await runtime.run();
    server?.close().closeAllConnections();
    log.info('stopped');
  } finally {
    ended.abort();
    client.close();
    leaseClient.close();
  }
}

/** Only a clear no is an error: a server that is down now is waited for, like one that goes down later. */
async function checkInstalled(client: KubeClient, namespace: string, signal: AbortSignal): Promise<void> {
  const answers = await Promise.all([
    client.discover({ fresh: true, signal }),
    client.get(builtin.namespace, { name: namespace }, { metadataOnly: true, signal }),
  ]).catch((error) => {
    if (signal.aborted || (error instanceof StrakeError && error.code === 'unavailable')) return undefined;
    throw error;
  });
  if (!answers) return;
  const [discovery, home] = answers;
  if (home && discovery.find(carvel.app)) return;
  throw new StrakeError(`the cluster lacks ${home ? "the controller's CRDs" : `the namespace ${namespace}`}`, {
    code: 'not-found',
    waysOn: ['strake controller install --crds-only'],
  });
}
