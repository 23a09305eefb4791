import type { HttpBindings } from '@hono/node-server';
import type { KubeClient } from '../kube/index.ts';
import type { Mask } from '../mask/index.ts';

export interface Settings {
  carvel: boolean;
  helm: boolean;
  /** Where the controller keeps its Leases and its configuration. */
  systemNamespace: string;
  /** The users are not the one who started the server: they get none of its files, credentials or cloud identity. */
  shared: boolean;
}

export interface UserCluster {
  name: string;
  /**
   * The user's own client, which is never closed by its taker. One identity gets the same object again, so it can key a
   * cache. Throws `unauthorized` where the user has not signed in to this cluster.
   */
  connect(): KubeClient;
}

interface UserVariables {
  settings: Settings;
  /** Aborts when the reply has been sent, the browser has gone, or the session has ended. */
  signal: AbortSignal;
  clusters: readonly UserCluster[];
  /** The secrets that this request has read. Its reply passes it. */
  mask: Mask;
}

/** What a route under `/api` finds in `c.var`. */
export interface UserEnv {
  Bindings: HttpBindings;
  Variables: UserVariables;
}

/** What a route under `/api/clusters/:cluster` finds in `c.var`. */
export interface ClusterEnv {
  Bindings: HttpBindings;
  Variables: UserVariables & { cluster: string; client: KubeClient };
}
