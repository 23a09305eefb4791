import { valueAt } from '../../base/index.ts';
import { hasStatus, type KubeClient, type ObjectName, type ResourceType, type WatchEvent } from '../../kube/index.ts';
import type { LiveObject } from '../../manifest/index.ts';
import { follow } from './follow.ts';
import type { Log } from './log.ts';

/** What all API types have in common. */
export type Served = Pick<LiveObject, 'apiVersion' | 'kind' | 'metadata'>;

/** `before` is undefined for a new object, and `after` for one that is gone. */
export type ChangeListener<Item> = (after: Item | undefined, before: Item | undefined) => void;

export interface InformerOptions {
  metadataOnly?: boolean;
  labels?: Record<string, string | true>;
  fieldSelector?: string;
}

const lastApplied = 'kubectl.kubernetes.io/last-applied-configuration';

/** Together these are most of an object's size, and nothing here reads them. */
function trim(object: LiveObject): LiveObject {
  delete object.metadata.managedFields;
  delete object.metadata.annotations?.[lastApplied];
  return object;
}

/** All objects of one kind, in memory and kept up to date. What it hands out is shared: never change it. */
export class Informer<Item extends Served = LiveObject> {
  readonly type: ResourceType;
  /** Resolves once the first list is in. A kind that is not installed counts as empty. */
  readonly synced: Promise<void>;
  readonly #byNamespace = new Map<string, Map<string, Item>>();
  readonly #listeners: ChangeListener<Item>[] = [];

  constructor(client: KubeClient, type: ResourceType, options: InformerOptions & { log: Log; signal: AbortSignal }) {
    this.type = type;
    this.synced = new Promise((resolve) => {
      const onEvent = (event: WatchEvent) => {
        this.#take(event);
        if (event.type === 'listed') resolve();
      };
      const onRefusal = (error: unknown) => hasStatus(error, 404) && onEvent({ type: 'listed', objects: [] });
      void follow(client, type, { ...options, trim, onEvent, onRefusal });
    });
  }

  get({ namespace = '', name }: ObjectName): Item | undefined {
    return this.#byNamespace.get(namespace)?.get(name);
  }

  /** Of one namespace, or of all. */
  list(namespace?: string): Item[] {
    const groups = namespace === undefined ? [...this.#byNamespace.values()] : [this.#byNamespace.get(namespace)];
    return groups.flatMap((group) => [...(group?.values() ?? [])]);
  }

  onChange(listener: ChangeListener<Item>): void {
    this.#listeners.push(listener);
  }

  /** Takes in the reply to a write, so that the writer does not have to wait for the watch to read what it wrote. */
  note(reply: LiveObject): Item {
    const { deletionTimestamp, finalizers = [] } = reply.metadata;
    // A reply never adds an object: the watch may have reported its deletion already, and would not do so again.
    const isGone = deletionTimestamp && finalizers.length === 0;
    if (!isGone && this.get(reply.metadata)?.metadata.uid === reply.metadata.uid) this.#putIfNewer(reply);
    return reply as Served as Item;
  }

  #take(event: WatchEvent): void {
    if (event.type === 'changed') this.#putIfNewer(event.object);
    if (event.type === 'deleted') this.#remove(event.object);
    if (event.type !== 'listed') return;
    const present = new Set(event.objects.map(({ metadata }) => metadata.uid));
    for (const known of this.list()) if (!present.has(known.metadata.uid)) this.#remove(known);
    // Versions can go back here, when etcd was restored.
    for (const object of event.objects) this.#put(object, { isListed: true });
  }

  #putIfNewer(object: LiveObject): void {
    const known = this.get(object.metadata);
    if (!known || !(Number(object.metadata.resourceVersion) < Number(known.metadata.resourceVersion)))
      this.#put(object);
  }

  #put(object: LiveObject, { isListed = false } = {}): void {
    const { namespace = '', name, resourceVersion, uid, generation } = object.metadata;
    const before = this.get(object.metadata);
    if (before?.metadata.resourceVersion === resourceVersion) return;
    // Versions of one generation share their spec, so that keeping an earlier version costs little memory.
    const hasSameSpec = generation && before?.metadata.uid === uid && before.metadata.generation === generation;
    if (hasSameSpec && !isListed && object.spec) object.spec = valueAt(before, 'spec');
    const after = trim(object) as Served as Item;
    const group = this.#byNamespace.get(namespace) ?? new Map<string, Item>();
    this.#byNamespace.set(namespace, group.set(name, after));
    for (const listener of this.#listeners) listener(after, before);
  }

  #remove({ metadata: { namespace = '', name, uid } }: Served): void {
    const group = this.#byNamespace.get(namespace);
    const before = group?.get(name);
    if (before?.metadata.uid !== uid) return;
    group?.delete(name);
    if (group?.size === 0) this.#byNamespace.delete(namespace);
    for (const listener of this.#listeners) listener(undefined, before);
  }
}
