import { type AppRef, listApps } from '../deploy/index.ts';
import { createClient, loadConnection } from '../kube/index.ts';
import { type App, appOn } from './app.ts';
import { withWordedErrors } from './errors.ts';

export interface ConnectOptions {
  /** A file. By default `KUBECONFIG`, else `~/.kube/config`, else the pod's service account. */
  kubeconfig?: string;
  context?: string;
  /** Hears the API server's warnings, and of app records that cannot be read. */
  onWarning?(message: string): void;
}

export interface Cluster {
  /** The context's namespace. */
  readonly namespace: string;
  /** Names an app, which need not exist yet. It is the same app as `strake deploy -a NAME` makes. */
  app(name: string, namespace?: string): App;
  /** The apps that were deployed this way or from the command line; of all namespaces unless one is given. */
  listApps(options?: { namespace?: string; signal?: AbortSignal }): Promise<App[]>;
  /** Drops the connections. An idle cluster lets the process end without this. */
  close(): void;
}

/** Reads the kubeconfig. Nothing is dialled before the first call. */
export function connect({ kubeconfig, context, onWarning }: ConnectOptions = {}): Cluster {
  const client = createClient(loadConnection({ kubeconfig, context }), { onWarning });
  const open = (app: AppRef) => withWordedErrors(appOn(client, app));
  return withWordedErrors<Cluster>({
    namespace: client.namespace,
    app: (name, namespace = client.namespace) => open({ kind: 'cli', namespace, name }),
    async listApps({ namespace, signal } = {}) {
      const heads = await listApps(client, { namespace, signal, onUnreadable: ({ message }) => onWarning?.(message) });
      return heads.filter(({ app }) => app.kind === 'cli').map(({ app }) => open(app));
    },
    close: () => client.close(),
  });
}
