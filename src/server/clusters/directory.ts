import { StrakeError } from '../../base/index.ts';
import type { Connection } from '../../kube/index.ts';
import type { AuthMode } from '../wire.ts';

/** A cluster that the dashboard offers. */
export interface Cluster {
  name: string;
  login: AuthMode;
  /** The API server's address, to which a pasted token is bound. */
  server: string;
  namespace?: string;
  /** Differs whenever the cluster's description does. */
  fingerprint: string;
  /** Throws when the description is faulty. Its credentials are used for a `local` login alone. */
  connection(): Connection;
}

/** The clusters as they are now. One that has not changed stays the same object, and so keeps its connections. */
export class Directory {
  #clusters: readonly Cluster[] = [];
  readonly #onChange: () => void;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  /** The one to start in comes first. */
  get clusters(): readonly Cluster[] {
    return this.#clusters;
  }

  replace(clusters: readonly Cluster[]): void {
    const before = new Map(this.#clusters.map((cluster) => [cluster.fingerprint, cluster]));
    this.#clusters = clusters.map((cluster) => before.get(cluster.fingerprint) ?? cluster);
    if (clusters.length !== before.size || clusters.some(({ fingerprint }) => !before.has(fingerprint)))
      this.#onChange();
  }
}

/** What is wrong with the description of a cluster that users sign in to. */
export function faultOf(cluster: Cluster): StrakeError | undefined {
  try {
    if (cluster.login !== 'local') cluster.connection();
    return undefined;
  } catch (error) {
    if (error instanceof StrakeError) return error;
    throw error;
  }
}

export function clusterNamed<Named extends { name: string }>(clusters: readonly Named[], name = ''): Named {
  const found = clusters.find((cluster) => cluster.name === name);
  if (found) return found;
  throw new StrakeError(`the dashboard knows no cluster named ${JSON.stringify(name)}`, { code: 'not-found' });
}
