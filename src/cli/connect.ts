import { delimiter } from 'node:path';
import { cacheDir, onAbort } from '../base/index.ts';
import {
  type Connection,
  connectionFromText,
  createClient,
  type KubeClient,
  loadConnection,
  type RequestRecord,
} from '../kube/index.ts';
import type { GlobalFlags } from './flags.ts';
import { commandFailure } from './interrupt.ts';
import { printNotice } from './output.ts';

/** With kapp's own ways of naming a cluster, for the commands that declare those flags. */
export interface ClusterFlags extends GlobalFlags {
  kubeconfigContext?: string;
  kubeconfigYaml?: string;
}

/** The client for the cluster that the flags and the environment name. An idle client lets the process end. */
export async function connect(flags: ClusterFlags): Promise<KubeClient> {
  const shown = new Set<string>();
  const client = createClient(connectionFor(flags, process.env), {
    cacheDir: cacheDir(),
    onRequest: flags.debug ? logRequest : undefined,
    onWarning(message) {
      if (!shown.has(message)) printNotice('warning', message);
      shown.add(message);
    },
  });
  onAbort(commandFailure.signal, () => client.close());
  return client;
}

/** Any flag wins over any variable. */
export function connectionFor(flags: ClusterFlags, env: NodeJS.ProcessEnv): Connection {
  const context = flags.context || flags.kubeconfigContext || env.KAPP_KUBECONFIG_CONTEXT;
  const text = flags.kubeconfigYaml || (flags.kubeconfig ? undefined : env.KAPP_KUBECONFIG_YAML);
  if (text) return connectionFromText(text, { context });
  const named = flags.kubeconfig || env.KAPP_KUBECONFIG;
  // kapp takes a list of files wherever it takes one.
  if (named?.includes(delimiter)) return loadConnection({ context, env: { ...env, KUBECONFIG: named } });
  return loadConnection({ kubeconfig: named, context });
}

function logRequest({ method, path, status, failure, durationMs }: RequestRecord): void {
  printNotice('debug', `${method} ${path} ${failure ?? status} (${Math.round(durationMs)} ms)`);
}
