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
  project(object: LiveObject): Item | undefined;
  /** Whether a change to this item is worth telling; all are by default. */
  matters?(item: Item): boolean;
}

type Access = 'pending' | 'listed' | 'forbidden' | 'unserved' | Outage;

/** Rights get granted and CRDs get installed while a page is open. */
const askAgainMs = 10_000;

/** The objects of one kind that one user may see, kept up to date. */
export class Mirror<Item> {
  readonly #viewer: Viewer;
  readonly #type: ResourceType;
  readonly #options: MirrorOptions<Item>;
  readonly #scopes = new Map<string, { access: Access; items: Map<string, Item> }>();
  #isNarrowed = false;

  constructor(viewer: Viewer, type: ResourceType, options: MirrorOptions<Item>) {
    this.#viewer = viewer;
    this.#type = type;
    this.#options = options;
    this.#start(type.namespaced ? (options.namespace ?? '') : '');
  }

  get items(): Item[] {
    return [...this.#scopes.values()].flatMap(({ items }) => [...items.values()]);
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
    return this.#isNarrowed;
  }

  get unreachable(): Outage | undefined {
    return this.#accesses.find((access) => typeof access === 'object');
  }

  get #accesses(): Access[] {
    return [...this.#scopes.values()].map(({ access }) => access);
  }

  #start(namespace: string): void {
    const { signal, onError } = this.#viewer;
    this.#follow(namespace).catch((error) => signal.aborted || onError(error));
  }

  async #follow(namespace: string): Promise<void> {
    const { client, signal, onChange } = this.#viewer;
    const { metadataOnly, labels, fieldSelector, fallback = [] } = this.#options;
    let { narrowing } = this.#options;
    const scope = { access: 'pending' as Access, items: new Map<string, Item>() };
    this.#scopes.set(namespace, scope);
    for (;;) {
      try {
        const options = {
          namespace,
          metadataOnly,
          labels,
          fieldSelector: narrowing ?? fieldSelector,
          quiet: true,
          signal,
        };
        for await (const event of client.watch(this.#type, options)) {
          scope.access = event.type === 'interrupted' ? outageAfter(scope.access, event.cause) : 'listed';
          if (this.#take(scope.items, event)) onChange();
        }
        return;
      } catch (error) {
        if (!(error instanceof StrakeError) || error.code === 'unauthorized' || signal.aborted) throw error;
        if (narrowing && hasStatus(error, 400)) {
          narrowing = undefined;
          continue;
        }
        const before = scope.access;
        scope.access = accessAfter(before, error);
        scope.items.clear();
        if (scope.access === 'forbidden' && !namespace && this.#type.namespaced && fallback.length > 0) {
          this.#scopes.delete(namespace);
          this.#isNarrowed = true;
          for (const each of fallback) this.#start(each);
          return;
        }
        if (scope.access !== before) onChange();
        await sleep(askAgainMs, signal);
      }
    }
  }

  /** Says whether the viewer should hear of it. */
  #take(items: Map<string, Item>, event: WatchEvent): boolean {
    if (event.type === 'interrupted') return true;
    const { project, matters } = this.#options;
    const put = (object: LiveObject, item: Item | undefined) =>
      item === undefined ? items.delete(object.metadata.uid) : items.set(object.metadata.uid, item);
    if (event.type === 'listed') {
      items.clear();
      for (const object of event.objects) put(object, project(object));
      return true;
    }
    const before = items.get(event.object.metadata.uid);
    const after = event.type === 'changed' ? project(event.object) : undefined;
    put(event.object, after);
    return [before, after].some((item) => item !== undefined && (matters?.(item) ?? true));
  }
}

function outageAfter(before: Access, cause: string): Outage {
  return { cause, since: typeof before === 'object' ? before.since : new Date().toISOString() };
}

function accessAfter(before: Access, error: StrakeError): Access {
  if (hasStatus(error, 403)) return 'forbidden';
  return hasStatus(error, 404) ? 'unserved' : outageAfter(before, messageOf(error));
}
