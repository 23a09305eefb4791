import { canonicalJson, type Json, messageOf, valueAt } from '../../base/index.ts';
import { hasStatus, type KubeClient } from '../../kube/index.ts';
import type { Informer, Served } from './informer.ts';
import type { Log } from './log.ts';

export const controllerName = 'strake-controller';

/** Progress is written at most this often, and a run that is over sooner writes its result alone. */
const coalesceMs = 1000;
/** On a congested API server, or in a burst, every run is slow, and progress writes would become most of the load. */
const congestedCoalesceMs = 5000;

interface WriteQueue {
  /** Writes of one object go in turn. */
  last: Promise<unknown>;
  due?: { status(): object; signal: AbortSignal; timer: NodeJS.Timeout };
}

/** Replaces objects' whole status. A status that is already so costs no request. */
export class StatusWriter<Item extends Served> {
  readonly #client: KubeClient;
  readonly #store: Informer<Item>;
  readonly #log: Log;
  readonly #isCongested: () => boolean;
  readonly #queues = new Map<string, WriteQueue>();
  /** The status that each stored version was found to have, which spares an idle sync the comparison. */
  readonly #matches = new WeakMap<Item, object>();

  constructor(client: KubeClient, store: Informer<Item>, log: Log, isCongested: () => boolean) {
    this.#isCongested = isCongested;
    this.#client = client;
    this.#store = store;
    this.#log = log;
  }

  /** Writes now, in place of whatever `soon` has pending. An object that is gone is no error. */
  async write(object: Item, status: object, signal?: AbortSignal): Promise<void> {
    const { uid } = object.metadata;
    const queue = this.#queueOf(object);
    clearTimeout(queue.due?.timer);
    queue.due = undefined;
    const writing = queue.last.then(() => this.#send(object, status, signal));
    const last = writing.catch(() => {});
    queue.last = last;
    await last;
    if (queue.last === last && !queue.due) this.#queues.delete(uid);
    return writing;
  }

  /** For progress: only the latest is made and written, a moment later, and not at all once the signal has aborted. */
  soon(object: Item, status: () => object, signal: AbortSignal): void {
    const queue = this.#queueOf(object);
    const flush = async () => {
      await queue.last;
      if (queue.due !== due) return;
      await this.write(object, due.status(), due.signal).catch((error) => {
        if (!due.signal.aborted) this.#log.warn({ cause: messageOf(error) }, 'cannot write progress');
      });
    };
    if (queue.due) return void Object.assign(queue.due, { status, signal });
    const due = { status, signal, timer: setTimeout(flush, this.#isCongested() ? congestedCoalesceMs : coalesceMs) };
    queue.due = due;
  }

  #queueOf({ metadata: { uid } }: Item): WriteQueue {
    const queue = this.#queues.get(uid) ?? { last: Promise.resolve() };
    this.#queues.set(uid, queue);
    return queue;
  }

  async #send({ metadata }: Item, status: object, signal: AbortSignal | undefined): Promise<void> {
    const isPresent = () => this.#store.get(metadata)?.metadata.uid === metadata.uid;
    const stored = this.#store.get(metadata);
    if (!stored || !isPresent() || this.#matches.get(stored) === status) return;
    if (canonicalJson(valueAt(stored, 'status')) === canonicalJson(status))
      return void this.#matches.set(stored, status);
    signal?.throwIfAborted();
    const body = [
      { op: 'test', path: '/metadata/uid', value: metadata.uid },
      { op: 'add', path: '/status', value: status as Json },
    ];
    const options = { subresource: 'status', fieldManager: controllerName, signal };
    try {
      this.#store.note(await this.#client.patch(this.#store.type, metadata, { format: 'json', body }, options));
    } catch (error) {
      if (!hasStatus(error, 404) && isPresent()) throw error;
    }
  }
}
