import { sleep } from '../../base/index.ts';
import { type Feed, type Followed, type Listener, readAgain, WatchFeed } from '../../deploy/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import type { Key, LiveObject } from '../../manifest/index.ts';
import type { MetadataCache } from './metadata-cache.ts';

/** Serves an app's waits: the shared watch says when to look, and the app's own identity looks. */
export class SharedFeed implements Feed {
  readonly #client: KubeClient;
  readonly #metadataCache: MetadataCache;
  readonly #gatherMs: number;
  #reads = new Map<Key, LiveObject>();

  /** Changes that come within `gatherMs` share one read. */
  constructor(client: KubeClient, metadataCache: MetadataCache, gatherMs = 0) {
    this.#gatherMs = gatherMs;
    this.#client = client;
    this.#metadataCache = metadataCache;
  }

  follow(followed: Followed, listener: Listener, signal: AbortSignal): void {
    if (signal.aborted) return;
    if (followed.appId) this.#followShared(followed, listener, signal);
    else this.#followAlone(followed, listener, signal);
  }

  /** Hands over the last state that was read of each object, so that it need not be read again. */
  takeReads(): Map<Key, LiveObject> {
    const reads = this.#reads;
    this.#reads = new Map();
    return reads;
  }

  /** A watch of this one object, which ends with the signal. */
  #followAlone({ key, type }: Followed, listener: Listener, signal: AbortSignal): void {
    new WatchFeed(this.#client).follow({ key, type }, listener, signal);
  }

  #followShared(followed: Followed, listener: Listener, signal: AbortSignal): void {
    const { key, type } = followed;
    let reading = false;
    let stale = false;
    let told: string | undefined;
    const tell = (live: LiveObject | undefined) => {
      told = live?.metadata.resourceVersion;
      if (live) this.#reads.set(key, live);
      listener.onState(live);
    };
    const look = async () => {
      if (subscription.seen === 'unwatched') {
        subscription.stop();
        return this.#followAlone(followed, listener, signal);
      }
      stale = true;
      if (reading) return;
      for (reading = true; stale && !signal.aborted; ) {
        if (this.#gatherMs > 0) await sleep(this.#gatherMs, signal).catch(() => {});
        stale = false;
        const { seen } = subscription;
        if (signal.aborted || (typeof seen !== 'string' && seen.resourceVersion === told)) continue;
        await readAgain(this.#client, type, key, signal).then(tell, listener.onError);
      }
      reading = false;
    };
    const subscription = this.#metadataCache.watch(key, type, () => void look());
    signal.addEventListener('abort', () => subscription.stop());
    void look();
  }
}
