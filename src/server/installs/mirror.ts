import { messageOf, StrakeError, sleep } from '../../base/index.ts';
import { hasStatus, type KubeClient, type ListOptions, type ResourceType, type WatchEvent } from '../../kube/index.ts';
import type { LiveObject } from '../../manifest/index.ts';
import type { Outage } from '../wire.ts';

/** Whom mirrors work for. They end with the signal, and are never shared between requests. */
export interface Viewer {
  client: KubeClient;
  signal: AbortSignal;
  onChange(): void;
  /** For what no page can work around, such as a login that has ended. */
  onError(error: unknown): void;
}

export interface Scope {
  /** All namespaces, if there is none. */
  namespace?: string;
  /** Where to look instead, for a user who may not list all namespaces. */
  fallback?: readonly string[];
}

interface MirrorOptions<Item> extends Scope, Pick<ListOptions, 'metadataOnly' | 'labels' | 'fieldSelector'> {
  /** A field selector that only saves traffic. A server that does not know the field sends everything instead. */
  narrowing?: string;
  /** What to keep of an object. */
  project(object: LiveObject): Item | undefined | Promise<Item | undefined>;
  /** What `get` finds an item by; its UID by default. */
  keyOf?(object: LiveObject): string;
  /** Whether a change to this item is worth telling; all are by default. */
  matters?(item: Item): boolean;
  /** Whether a change has left an item as it was, and so is not worth telling. */
  isSame?(before: Item, after: Item): boolean;
}

type Access = 'pending' | 'listed' | 'forbidden' | 'unserved' | Outage;

/** One watch, and what it has brought. */
interface Part<Item> {
  /** Empty for all. */
  namespace: string;
  access: Access;
  items: Map<string, Item>;
}

/** Rights get granted and CRDs get installed while a page is open. */
const askAgainMs = 10_000;
/** An API server that is starting refuses what it has served before. That is believed once it has been said this often. */
const doubt = { refusals: 3, pauseMs: 1000 };

/** The objects of one kind that one user may see, kept up to date. */
export class Mirror<Item> {
  readonly #viewer: Viewer;
  readonly #type: ResourceType;
  readonly #options: MirrorOptions<Item>;
  readonly #whole: Part<Item>;
  /** The fallback namespaces, for as long as all namespaces are forbidden. */
  #fallback: { parts: Part<Item>[]; ended: AbortController } | undefined;

  constructor(viewer: Viewer, type: ResourceType, options: MirrorOptions<Item>) {
    this.#viewer = viewer;
    this.#type = type;
    this.#options = options;
    this.#whole = this.#start(type.namespaced ? (options.namespace ?? '') : '', viewer.signal);
  }

  get items(): Item[] {
    return this.#parts.flatMap(({ items }) => [...items.values()]);
  }

  get(key: string): Item | undefined {
    return this.#parts.find(({ items }) => items.has(key))?.items.get(key);
  }

  /** Whether it is up to date on this namespace, so that an object which it lacks does not exist. */
  covers(namespace: string): boolean {
    return this.#parts.some((part) => part.access === 'listed' && (!part.namespace || part.namespace === namespace));
  }

  /** The server has answered, or has failed to. */
  get isSettled(): boolean {
    return this.#accesses.every((access) => access !== 'pending');
  }

  get isForbidden(): boolean {
    return this.#accesses.every((access) => access === 'forbidden');
  }

  get isUnserved(): boolean {
    return this.#accesses.includes('unserved');
  }

  /** Only the fallback namespaces are followed. */
  get isNarrowed(): boolean {
    return this.#fallback !== undefined;
  }

  get unreachable(): Outage | undefined {
    return this.#accesses.find((access) => typeof access === 'object');
  }

  get #parts(): Part<Item>[] {
    return this.#fallback?.parts ?? [this.#whole];
  }

  get #accesses(): Access[] {
    return this.#parts.map(({ access }) => access);
  }

  #start(namespace: string, signal: AbortSignal): Part<Item> {
    const part: Part<Item> = { namespace, access: 'pending', items: new Map() };
    this.#follow(part, signal).catch((error) => signal.aborted || this.#viewer.onError(error));
    return part;
  }

  async #follow(part: Part<Item>, signal: AbortSignal): Promise<void> {
    const { namespace } = part;
    const { client, onChange } = this.#viewer;
    const { metadataOnly, labels, fieldSelector } = this.#options;
    let { narrowing } = this.#options;
    for (let refusalsToDoubt = 0; ; ) {
      try {
        const selection = { namespace, labels, fieldSelector: narrowing ?? fieldSelector };
        for await (const event of client.watch(this.#type, { ...selection, metadataOnly, quiet: true, signal })) {
          const isNews = await this.#take(part, event);
          part.access = event.type === 'interrupted' ? outageAfter(part.access, event.cause) : 'listed';
          if (part.access === 'listed') refusalsToDoubt = doubt.refusals;
          if (!namespace) this.#adjustFallback();
          if (isNews) onChange();
        }
        return;
      } catch (error) {
        if (!(error instanceof StrakeError) || error.code === 'unauthorized' || signal.aborted) throw error;
        if (narrowing && hasStatus(error, 400)) {
          narrowing = undefined;
          continue;
        }
        const before = part.access;
        const isDoubted = refusalsToDoubt-- > 0;
        const refusal = isDoubted ? undefined : refusalIn(error);
        part.access = refusal ?? outageAfter(before, messageOf(error));
        if (refusal) part.items.clear();
        if (!namespace) this.#adjustFallback();
        if (part.access !== before) onChange();
        await sleep(isDoubted ? doubt.pauseMs : askAgainMs, signal);
      }
    }
  }

  #adjustFallback(): void {
    const { access } = this.#whole;
    const { fallback = [] } = this.#options;
    if (access === 'listed') {
      this.#fallback?.ended.abort();
      this.#fallback = undefined;
    } else if (access === 'forbidden' && !this.#fallback && this.#type.namespaced && fallback.length > 0) {
      const ended = new AbortController();
      const signal = AbortSignal.any([this.#viewer.signal, ended.signal]);
      this.#fallback = { ended, parts: fallback.map((namespace) => this.#start(namespace, signal)) };
    }
  }

  /** Says whether the viewer should hear of it. */
  async #take(part: Part<Item>, event: WatchEvent): Promise<boolean> {
    if (event.type === 'interrupted') return true;
    const { project, matters, isSame, keyOf = ({ metadata }: LiveObject) => metadata.uid } = this.#options;
    const put = (items: Map<string, Item>, object: LiveObject, item: Item | undefined) =>
      item === undefined ? items.delete(keyOf(object)) : items.set(keyOf(object), item);
    if (event.type === 'listed') {
      const items = new Map<string, Item>();
      for (const object of event.objects) put(items, object, await project(object));
      part.items = items;
      return true;
    }
    const before = part.items.get(keyOf(event.object));
    const after = event.type === 'changed' ? await project(event.object) : undefined;
    put(part.items, event.object, after);
    if (before !== undefined && after !== undefined && isSame?.(before, after)) return false;
    return [before, after].some((item) => item !== undefined && (matters?.(item) ?? true));
  }
}

/** An outage that goes on keeps its beginning. */
export function outageAfter(before: Access | undefined, cause: string): Outage {
  return { cause, since: typeof before === 'object' ? before.since : new Date().toISOString() };
}

function refusalIn(error: StrakeError): Access | undefined {
  if (hasStatus(error, 403)) return 'forbidden';
  return hasStatus(error, 404) ? 'unserved' : undefined;
}
