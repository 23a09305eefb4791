import { LRUCache } from 'lru-cache';
import { abortable, canonicalJson } from '../../base/index.ts';
import { clusterConfig, mayHaveKeeper } from '../../deploy/index.ts';
import { builtin, type KubeClient, type ResourceType } from '../../kube/index.ts';
import { groupKindOf, keyOf, type LiveObject } from '../../manifest/index.ts';
import type { MetadataCache } from './metadata-cache.ts';

/** An answer is shared for this long. A plan that takes this long to make has read nothing newer. */
const freshForMs = 5000;
/** A namespace that has more objects of a kind is not listed. */
const longestList = 2000;
/** What a list costs, in reads of single objects: this many, and one more for every `objectsPerRead` objects in it. */
const readsPerList = 3;
const objectsPerRead = 50;
/** What Helm asks before it renders a chart. */
const discoveryPaths = /^\/(?:version|api|apis)(?:\?|$)/;

/** The labels of the objects of one kind in one namespace, by name. */
type Listing = Map<string, LiveObject['metadata']['labels']>;

type Ask<Answer> = (signal: AbortSignal) => Promise<Answer>;

export interface PlanningClient {
  client: KubeClient;
  /** From here on, every call goes to the server. Call it before the first write. */
  stopSharing(): void;
}

/**
 * Lets the plans that one identity makes in a burst share their reads: its rights, the cluster's ceiling and APIs, and
 * one list for each kind in place of a request for each object that does not exist yet.
 *
 * A run gets only an answer that was asked for after the run became due. So it sees all that was done before its object
 * changed, and plans as it would have if its turn had come a moment earlier. Whatever appears after that is met by the
 * create-only apply, as under any plan.
 *
 * A plan that meets another app's object uses no list from then on. That app's record may be newer than the list, and
 * without it the object would look abandoned, and free to adopt.
 */
export class SharedReads {
  readonly #client: KubeClient;
  readonly #metadataCache: MetadataCache;
  readonly #signal: AbortSignal;
  readonly #answers = new Map<string, { askedAt: number; answer: Promise<unknown> }>();
  /** For each collection: the reads that were wanted since its last list, and how many it takes to be worth another. */
  readonly #demand = new LRUCache<string, { reads: number; cost: number }>({ max: 64 });

  /** `signal` ends the shared requests, which no single run may cancel. */
  constructor(client: KubeClient, metadataCache: MetadataCache, signal: AbortSignal) {
    this.#client = client;
    this.#metadataCache = metadataCache;
    this.#signal = signal;
  }

  /**
   * `dueAt` is by `performance.now`. Lists only tell what is absent, so only a first install uses them, and only within a
   * namespace: a chart's CRD that was taken for absent would not be brought up to date.
   */
  forPlan({ dueAt, isFirstInstall }: { dueAt: number; isFirstInstall: boolean }): PlanningClient {
    const own = this.#client;
    let [isSharing, usesLists] = [true, isFirstInstall];
    const shared = <Answer>(question: unknown, signal: AbortSignal | undefined, ask: Ask<Answer>) =>
      abortable(this.#share(canonicalJson(question), dueAt, ask), signal);
    const listingOf = (type: ResourceType, namespace: string, signal: AbortSignal | undefined) =>
      isSharing && usesLists && namespace ? abortable(this.#listing(type, namespace, dueAt), signal) : undefined;

    const client: KubeClient = {
      ...own,
      get: async (type, name, options = {}) => {
        const namespace = type.namespaced ? name.namespace || own.namespace : '';
        const key = keyOf({ ...type, namespace, name: name.name });
        if (isSharing && key === keyOf({ ...builtin.configMap, ...clusterConfig }) && !options.metadataOnly)
          return shared(key, options.signal, (signal) => own.get(type, name, { signal }));
        const listing = await listingOf(type, namespace, options.signal);
        // Another app may have made it since the list.
        const isAbsent = listing && !listing.has(name.name) && !this.#metadataCache.has(key, type);
        const live = isAbsent ? undefined : await own.get(type, name, options);
        if (live && mayHaveKeeper(live)) usesLists = false;
        return live;
      },
      async list(type, options = {}) {
        const { namespace = '', labels = {}, signal } = options;
        const listing = options.labels ? await listingOf(type, namespace, signal) : undefined;
        const mayMatch = (given: Record<string, string> = {}) =>
          Object.entries(labels).every(([name, value]) => value === true || given[name] === value);
        const found = listing && ![...listing.values()].some(mayMatch) ? [] : await own.list(type, options);
        // These may be Helm's records, which name their keeper.
        if (found.length > 0) usesLists = false;
        return found;
      },
      async *pages(type, options) {
        for await (const page of own.pages(type, options)) {
          if (page.some(mayHaveKeeper)) usesLists = false;
          yield page;
        }
      },
      create(type, object, options) {
        if (isSharing && type === builtin.selfSubjectRulesReview)
          return shared(object, options?.signal, (signal) => own.create(type, object, { signal }));
        // A run must see what it has made itself, such as a Release's namespace.
        if (type !== builtin.selfSubjectAccessReview && !options?.dryRun) isSharing = false;
        return own.create(type, object, options);
      },
      request: ({ signal, ...request }) =>
        isSharing && request.method === 'GET' && discoveryPaths.test(request.path)
          ? shared(request, signal, (signal) => own.request({ ...request, signal }))
          : own.request({ ...request, signal }),
    };
    const stopSharing = () => {
      isSharing = false;
    };
    return { client, stopSharing };
  }

  #recent<Answer>(question: string, dueAt: number): Promise<Answer> | undefined {
    const { askedAt = 0, answer } = this.#answers.get(question) ?? {};
    const isFresh = askedAt > dueAt && performance.now() - askedAt < freshForMs;
    return isFresh ? (answer as Promise<Answer>) : undefined;
  }

  #share<Answer>(question: string, dueAt: number, ask: Ask<Answer>): Promise<Answer> {
    const recent = this.#recent<Answer>(question, dueAt);
    if (recent) return recent;
    const asked = { askedAt: performance.now(), answer: ask(this.#signal) };
    this.#answers.set(question, asked);
    setTimeout(() => this.#answers.get(question) === asked && this.#answers.delete(question), freshForMs).unref();
    return asked.answer;
  }

  /** Undefined where single reads are cheaper, or the identity may not list. */
  async #listing(type: ResourceType, namespace: string, dueAt: number): Promise<Listing | undefined> {
    const collection = `${groupKindOf(type)} ${type.version} ${namespace}`;
    const demand = this.#demand.get(collection) ?? { reads: 0, cost: readsPerList };
    this.#demand.set(collection, demand);
    demand.reads++;
    const recent = this.#recent<Listing | undefined>(collection, dueAt);
    if (recent || demand.reads < demand.cost) return recent;
    demand.reads = 0;
    return this.#share(collection, dueAt, async (signal) => {
      const listing = await this.#list(type, namespace, signal).catch(() => undefined);
      // A list that was of no use is tried again only after ten times its cost in single reads.
      demand.cost = readsPerList + (listing?.size ?? 10 * longestList) / objectsPerRead;
      return listing;
    });
  }

  async #list(type: ResourceType, namespace: string, signal: AbortSignal): Promise<Listing | undefined> {
    const listing: Listing = new Map();
    for await (const page of this.#client.pages(type, {
      namespace,
      metadataOnly: true,
      pageSize: longestList,
      signal,
    })) {
      for (const { metadata } of page) listing.set(metadata.name, metadata.labels);
      if (listing.size >= longestList) return undefined;
    }
    return listing;
  }
}
