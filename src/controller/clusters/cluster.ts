import { abortable } from '../../base/index.ts';
import { clusterFacts } from '../../installs/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import type { ClusterFacts } from '../../render/index.ts';
import type { Log } from '../runtime/index.ts';
import { MetadataCache } from './metadata-cache.ts';
import { SharedReads } from './shared-reads.ts';

/** Idle syncs share one answer for this long, instead of each asking for the version and the APIs. */
const factsFreshForMs = 15_000;
const lingerMs = 60_000;

/** The connections to one cluster and the watches on it, which all apps that go there share. */
export class Cluster {
  readonly client: KubeClient;
  readonly metadataCache: MetadataCache;
  readonly #stop = new AbortController();
  readonly #onUnused: (() => void) | undefined;
  readonly #sharedReads = new WeakMap<KubeClient, SharedReads>();
  #facts: { askedAt: number; version?: Promise<string>; apis?: ReturnType<ClusterFacts['apis']> } = { askedAt: 0 };
  #holders = 0;
  #linger: NodeJS.Timeout | undefined;

  /** With `onUnused`, it is told when nobody has held the cluster for a while. */
  constructor(client: KubeClient, log: Log, onUnused?: () => void) {
    this.client = client;
    this.metadataCache = new MetadataCache(client, log);
    this.#onUnused = onUnused;
    this.retain()();
  }

  /** Keeps it open until the function that this gives is called. */
  retain(): () => void {
    this.#holders++;
    clearTimeout(this.#linger);
    return () => {
      if (--this.#holders === 0 && this.#onUnused) this.#linger = setTimeout(this.#onUnused, lingerMs).unref();
    };
  }

  /** The cluster's version and APIs. Any identity may ask for them, so with `recent` apps share one answer. */
  facts({ recent, signal }: { recent: boolean; signal: AbortSignal }): ClusterFacts {
    const reach = async () => this.client;
    if (!recent) return clusterFacts(reach, signal);
    const shared = clusterFacts(reach, this.#stop.signal);
    if (Date.now() - this.#facts.askedAt > factsFreshForMs) this.#facts = { askedAt: Date.now() };
    const facts = this.#facts;
    return {
      version() {
        facts.version ??= shared.version();
        return abortable(facts.version, signal);
      },
      apis() {
        facts.apis ??= shared.apis();
        return abortable(facts.apis, signal);
      },
    };
  }

  /** Reads are shared only within one identity, so no app learns what it may not read. */
  sharedReadsOf(identity: KubeClient): SharedReads {
    const reads = this.#sharedReads.get(identity) ?? new SharedReads(identity, this.metadataCache, this.#stop.signal);
    this.#sharedReads.set(identity, reads);
    return reads;
  }

  close(): void {
    this.#stop.abort();
    this.metadataCache.close();
  }
}
