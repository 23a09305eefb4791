import { backoffMs, numberAt, parseJson, StrakeError, sleep, stringAt, valueAt } from '../base/index.ts';
import type { LiveObject } from '../manifest/index.ts';
import type { ListOptions, ResourceType, WatchEvent } from './api.ts';
import { ApiError, ConnectionError } from './api-error.ts';
import { acceptFor, asLive, labelCheck, readList, selectorsOf } from './listing.ts';
import { collectionPath, withQuery } from './paths.ts';
import type { Requester } from './requester.ts';
import { cutOff } from './wire.ts';

type WatchOptions = ListOptions & { signal: AbortSignal };

/** A stream that brings nothing, and breaks or ends sooner than this, is a false start. */
const steadyAfterMs = 1000;
const refusalLastsMs = 60_000;

/** Follows one collection through dropped connections and expired versions, until the signal aborts. */
export class Watch implements AsyncIterable<WatchEvent> {
  readonly #requester: Requester;
  readonly #type: ResourceType;
  readonly #options: WatchOptions;
  /** Where to resume; undefined when a list must come first. */
  #resourceVersion: string | undefined;
  /** The version of each object that the reader knows of; undefined when it needs a whole list. */
  #known: Map<string, string> | undefined;
  /** When to try a watch again, in place of lists. A refusal may come from a server that is only starting. */
  #pollsUntil: number;

  constructor(requester: Requester, type: ResourceType, options: WatchOptions) {
    this.#requester = requester;
    this.#type = type;
    this.#options = options;
    this.#pollsUntil = type.verbs.includes('watch') ? 0 : Number.POSITIVE_INFINITY;
  }

  get #polling(): boolean {
    return Date.now() < this.#pollsUntil;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<WatchEvent> {
    const { signal } = this.#options;
    for (let falseStarts = 0; !signal.aborted; ) {
      const started = Date.now();
      try {
        if (falseStarts > 0) await sleep(backoffMs(falseStarts - 1, 50, 4000), signal);
        if (this.#resourceVersion === undefined) yield* this.#list();
        const worked = this.#polling ? await this.#awaitNextPoll() : yield* this.#follow();
        falseStarts = worked ? 0 : falseStarts + 1;
        // Behind a proxy that cannot stream, lists are the only news.
        if (falseStarts >= 2) this.#resourceVersion = undefined;
      } catch (error) {
        if (signal.aborted) return;
        if (!(error instanceof StrakeError && error.code === 'unavailable')) throw error;
        falseStarts = Date.now() - started > this.#requester.timing.watchMs ? 1 : falseStarts + 1;
        // The list that follows tells the reader that the server is back.
        this.#resourceVersion = this.#known = undefined;
        yield { type: 'interrupted', cause: error.message };
      }
    }
  }

  async *#list(): AsyncGenerator<WatchEvent> {
    const options = { ...this.#options, patienceMs: this.#requester.timing.firstContactMs };
    const { objects, resourceVersion } = await readList(this.#requester, this.#type, options);
    const before = this.#known;
    this.#known = new Map(objects.map((object) => [keyOf(object), object.metadata.resourceVersion]));
    // On etcd 3.4 a watch that names no version dies.
    this.#resourceVersion = resourceVersion || '0';
    const isKnown = (object: LiveObject) => before?.get(keyOf(object)) === (object.metadata.resourceVersion ?? null);
    const nothingNew = this.#polling && before?.size === objects.length && objects.every(isKnown);
    if (!nothingNew) yield { type: 'listed', objects };
  }

  async #awaitNextPoll(): Promise<true> {
    this.#resourceVersion = undefined;
    await sleep(this.#requester.timing.pollMs, this.#options.signal);
    return true;
  }

  /** Returns when the stream ends, having noted how to go on; false for a false start. */
  async *#follow(): AsyncGenerator<WatchEvent, boolean> {
    const opened = Date.now();
    const from = this.#resourceVersion;
    const hasLabels = labelCheck(this.#options);
    try {
      for await (const line of this.#open()) {
        const event = parseJson(line);
        const change = stringAt(event, 'type');
        const body = valueAt(event, 'object');
        if (!change) throw cutOff();
        if (change === 'ERROR') throw new ApiError(numberAt(body, 'code') ?? 500, body);

        const object = asLive(this.#type, body);
        this.#resourceVersion = object.metadata.resourceVersion;
        if (change === 'BOOKMARK') continue;
        if (change !== 'DELETED' && hasLabels(object)) {
          this.#known?.set(keyOf(object), object.metadata.resourceVersion);
          yield { type: 'changed', object: this.#options.trim?.(object) ?? object };
        } else if (this.#known?.delete(keyOf(object))) yield { type: 'deleted', object };
      }
      return this.#resourceVersion !== from || Date.now() - opened >= steadyAfterMs;
    } catch (error) {
      if (error instanceof ConnectionError) return this.#resourceVersion !== from;
      if (!(error instanceof ApiError)) throw error;
      if (error.status === 403 || error.status === 405) this.#pollsUntil = Date.now() + refusalLastsMs;
      else if (error.status !== 410) throw error;
      this.#resourceVersion = undefined;
      return false;
    }
  }

  #open(): AsyncIterable<string> {
    const { namespace, metadataOnly, signal } = this.#options;
    const { watchMs, firstContactMs } = this.#requester.timing;
    const path = withQuery(collectionPath(this.#type, namespace), {
      ...selectorsOf(this.#options),
      watch: true,
      resourceVersion: this.#resourceVersion,
      allowWatchBookmarks: true,
      timeoutSeconds: Math.ceil((watchMs * (0.6 + Math.random() * 0.2)) / 1000),
    });
    const accept = acceptFor(metadataOnly);
    return this.#requester.lines({
      method: 'GET',
      path,
      accept,
      signal,
      silenceMs: watchMs,
      patienceMs: firstContactMs,
    });
  }
}

function keyOf({ metadata }: LiveObject): string {
  return `${metadata.namespace ?? ''}/${metadata.name}`;
}
