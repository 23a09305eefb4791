import { type Feed, type Followed, type Listener, readAgain, WatchFeed } from '../../deploy/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import type { LiveObject } from '../../manifest/index.ts';
import type { MetadataCache } from './metadata-cache.ts';

/** Serves an app's waits: the shared watch says when to look, and the app's own identity looks. */
export class SharedFeed implements Feed {
  readonly #client: KubeClient;
  readonly #metadataCache: MetadataCache;

  constructor(client: KubeClient, metadataCache: MetadataCache) {
    this.#client = client;
    this.#metadataCache = metadataCache;
  }

  follow(followed: Followed, listener: Listener, signal: AbortSignal): void {
    if (signal.aborted) return;
    if (followed.appId) this.#followShared(followed, listener, signal);
    else this.#followAlone(followed, listener, signal);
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
        stale = false;
        const { seen } = subscription;
        if (typeof seen !== 'string' && seen.resourceVersion === told) continue;
        await readAgain(this.#client, type, key, signal).then(tell, listener.onError);
      }
      reading = false;
    };
    const subscription = this.#metadataCache.watch(key, type, () => void look());
    signal.addEventListener('abort', () => subscription.stop());
    void look();
  }
}
