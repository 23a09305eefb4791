import { stringAt } from '../../base/index.ts';
import { appLabel, fingerprintOf, hasUnseenWriter } from '../../deploy/index.ts';
import { hasStatus, type KubeClient, type ResourceType, type WatchEvent } from '../../kube/index.ts';
import { groupKindOf, identityOf, type Key, keyOf, type LiveObject, parseKey } from '../../manifest/index.ts';
import { follow, type Log } from '../runtime/index.ts';

/** What an object's metadata says of it. It decides whom to wake, and is never shown to anyone. */
export interface CachedMetadata {
  uid: string;
  resourceVersion: string;
  generation: number | undefined;
  fingerprint: string;
  terminating: boolean;
}

/** `absent`: no such object has the label. `pending`: the first list is not in. `unwatched`: the watch does not work. */
export type CacheEntry = CachedMetadata | 'absent' | 'pending' | 'unwatched';

/** `isListed`: the state comes from a list, so changes before it may have been missed. */
type OnChange = (isListed: boolean) => void;

/** Follows one object. It is a class because there is one for every deployed object, and closures take more memory. */
export class Subscription {
  readonly key: Key;
  readonly onChange: OnChange;
  #stream: Stream;

  constructor(key: Key, stream: Stream, onChange: OnChange) {
    this.key = key;
    this.onChange = onChange;
    this.#stream = stream;
    this.join(stream);
  }

  get seen(): CacheEntry {
    const { state, objects } = this.#stream;
    return state === 'live' ? (objects.get(this.key) ?? 'absent') : state;
  }

  join(stream: Stream): void {
    this.#stream = stream;
    clearTimeout(stream.linger);
    stream.subscriptions.set(this.key, (stream.subscriptions.get(this.key) ?? new Set<Subscription>()).add(this));
  }

  stop(): void {
    const stream = this.#stream;
    const others = stream.subscriptions.get(this.key);
    if (!others?.delete(this)) return;
    if (others.size === 0) stream.subscriptions.delete(this.key);
    if (stream.subscriptions.size === 0) stream.linger = setTimeout(stream.close, lingerMs).unref();
  }
}

interface Stream {
  state: 'pending' | 'live' | 'unwatched';
  objects: Map<Key, CachedMetadata>;
  subscriptions: Map<Key, Set<Subscription>>;
  close(): void;
  linger?: NodeJS.Timeout;
}

/** A watch that nobody needs is kept this long, since the next deploy often needs it again. */
const lingerMs = 60_000;

/** One metadata watch for each kind in a cluster, of the objects that carry an app's label. */
export class MetadataCache {
  readonly #client: KubeClient;
  readonly #log: Log;
  readonly #streams = new Map<string, Stream>();
  /** The kinds that this identity may not list across namespaces. */
  readonly #confined = new Set<string>();

  constructor(client: KubeClient, log: Log) {
    this.#client = client;
    this.#log = log;
  }

  watch(key: Key, type: ResourceType, onChange: OnChange): Subscription {
    return new Subscription(key, this.#streamFor(type, key), onChange);
  }

  /** Whether a watch that is running anyway shows the object. False proves nothing. */
  has(key: Key, type: ResourceType): boolean {
    return this.#streams.get(this.#scopeOf(type, key).id)?.objects.has(key) ?? false;
  }

  close(): void {
    for (const stream of this.#streams.values()) stream.close();
  }

  #scopeOf(type: ResourceType, key: Key): { id: string; namespace: string } {
    const namespace = this.#confined.has(groupKindOf(type)) ? parseKey(key).namespace : '';
    return { id: `${groupKindOf(type)} ${type.version} ${namespace}`, namespace };
  }

  #streamFor(type: ResourceType, key: Key): Stream {
    const { id, namespace } = this.#scopeOf(type, key);
    const known = this.#streams.get(id);
    if (known) return known;
    const stop = new AbortController();
    const stream: Stream = {
      state: 'pending',
      objects: new Map(),
      subscriptions: new Map(),
      close: () => {
        stop.abort();
        if (this.#streams.get(id) === stream) this.#streams.delete(id);
      },
    };
    this.#streams.set(id, stream);
    void follow(this.#client, type, {
      namespace,
      labels: { [appLabel]: true },
      metadataOnly: true,
      trim: withFingerprint,
      signal: stop.signal,
      log: this.#log,
      onEvent: (event) => take(stream, event),
      onRefusal: (error) => {
        if (hasStatus(error, 403) && type.namespaced && !namespace) this.#confine(type, stream);
        else take(stream, hasStatus(error, 404) ? { type: 'listed', objects: [] } : { type: 'interrupted', cause: '' });
      },
    });
    return stream;
  }

  #confine(type: ResourceType, wide: Stream): void {
    this.#confined.add(groupKindOf(type));
    wide.close();
    for (const subscription of [...wide.subscriptions.values()].flatMap((set) => [...set])) {
      subscription.join(this.#streamFor(type, subscription.key));
      subscription.onChange(false);
    }
  }
}

function take(stream: Stream, event: WatchEvent): void {
  if ('object' in event) {
    const key = keyOf(identityOf(event.object));
    if (event.type === 'changed') stream.objects.set(key, cachedMetadataOf(event.object));
    else stream.objects.delete(key);
    tell(stream, [key], false);
  } else if (event.type === 'listed') {
    stream.state = 'live';
    stream.objects = new Map(event.objects.map((object) => [keyOf(identityOf(object)), cachedMetadataOf(object)]));
    tell(stream, [...stream.subscriptions.keys()], true);
  } else if (stream.state !== 'unwatched') {
    stream.state = 'unwatched';
    tell(stream, [...stream.subscriptions.keys()], false);
  }
}

function tell({ subscriptions }: Stream, keys: readonly Key[], isListed: boolean): void {
  for (const key of keys) for (const { onChange } of [...(subscriptions.get(key) ?? [])]) onChange(isListed);
}

/** In place of the managers' fields, which are most of the metadata. */
function withFingerprint(object: LiveObject): LiveObject {
  const { apiVersion, kind } = object;
  const { namespace, name, uid, resourceVersion, generation, deletionTimestamp } = object.metadata;
  const metadata = { namespace, name, uid, resourceVersion, generation, deletionTimestamp };
  // Where an edit can leave the fingerprint as it is, each version counts as one, and so gets a look.
  const fingerprint = hasUnseenWriter(object) ? `version ${resourceVersion}` : fingerprintOf(object);
  return { apiVersion, kind, metadata, fingerprint };
}

function cachedMetadataOf(object: LiveObject): CachedMetadata {
  const { uid, resourceVersion, generation, deletionTimestamp } = object.metadata;
  const terminating = deletionTimestamp !== undefined;
  return { uid, resourceVersion, generation, fingerprint: stringAt(object, 'fingerprint') ?? '', terminating };
}
