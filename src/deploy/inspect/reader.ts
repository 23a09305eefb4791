import { StrakeError } from '../../base/index.ts';
import { hasStatus, type KubeClient, type ListOptions } from '../../kube/index.ts';
import { type GroupKind, groupKindOf, type LiveObject } from '../../manifest/index.ts';

/** Bounds the requests that one explanation or tree may send. */
export interface Effort {
  /** Lists, beyond which the rest goes unread. */
  lists: number;
  /** Objects read from one list. */
  objects: number;
  /** Unhealthy objects whose events and logs are read. */
  explanations: number;
  /** Whether all namespaces are searched for what a cluster-scoped resource owns. */
  clusterWide: boolean;
  /** The wait for a log. An unreachable node holds the request for half a minute, and the cause is known without it. */
  logMs: number;
}

/** For a look that is repeated every few seconds while a deploy waits. */
export const glance: Effort = { lists: 60, objects: 2000, explanations: 10, clusterWide: false, logMs: 2000 };

/** For the look that a wait fails with: no later one makes up for what it misses. */
export const lastLook: Effort = { ...glance, logMs: 6000 };

/** For a look that a person asked for. */
export const thorough: Effort = { lists: 5000, objects: 100_000, explanations: 200, clusterWide: true, logMs: 6000 };

/** Reads the objects that help to explain a fault. What it may not or cannot read is noted in `gaps`, and is no error. */
export class Reader {
  readonly client: KubeClient;
  readonly signal: AbortSignal;
  readonly effort: Effort;
  readonly gaps = new Set<string>();
  readonly #lists = new Map<string, Promise<LiveObject[]>>();

  constructor(client: KubeClient, signal: AbortSignal, effort: Effort) {
    this.client = client;
    this.signal = signal;
    this.effort = effort;
  }

  /** The same question is put to the server once. */
  list(kind: GroupKind, options: ListOptions): Promise<LiveObject[]> {
    const id = JSON.stringify([kind.group, kind.kind, options]);
    const known = this.#lists.get(id);
    if (known) return known;
    if (this.#lists.size >= this.effort.lists) {
      this.gaps.add('not every namespace was searched');
      return Promise.resolve([]);
    }
    const listing = this.read(kind, options);
    this.#lists.set(id, listing);
    return listing;
  }

  /** A list that its caller bounds in number. */
  read(kind: GroupKind, options: ListOptions): Promise<LiveObject[]> {
    const what = `${groupKindOf(kind)} objects${options.namespace ? ` in ${options.namespace}` : ''}`;
    const collect = async (objects: LiveObject[]) => {
      const type = (await this.client.discover({ signal: this.signal })).find(kind);
      if (!type?.verbs.includes('list')) return;
      const namespace = type.namespaced ? options.namespace : undefined;
      for await (const page of this.client.pages(type, { ...options, namespace, signal: this.signal })) {
        if (objects.length >= this.effort.objects) {
          this.gaps.add(`only the first ${objects.length} ${what} were read`);
          return;
        }
        for (const object of page) objects.push(object);
      }
    };
    // A kind that has just stopped being served has no objects to miss.
    const unlessUnserved = (error: unknown) => {
      if (!hasStatus(error, 404)) throw error;
    };
    return this.attempt(what, (objects: LiveObject[]) => collect(objects).catch(unlessUnserved));
  }

  /** Whatever `collect` had gathered when it ended or failed. */
  async attempt<Item>(what: string, collect: (items: Item[]) => Promise<void>): Promise<Item[]> {
    const items: Item[] = [];
    try {
      await collect(items);
    } catch (error) {
      this.signal.throwIfAborted();
      if (!(error instanceof StrakeError)) throw error;
      this.gaps.add(error.code === 'forbidden' ? `no right to read ${what}` : `cannot read ${what}: ${error.message}`);
    }
    return items;
  }
}
