import { setMaxListeners } from 'node:events';

/** One signal's listeners, and the single one that calls them. */
interface Relay {
  listeners: Set<() => void>;
  tell(): void;
}

const relays = new WeakMap<AbortSignal, Relay>();

/** Calls `listener` on abort, until the returned function is called. Thousands of requests can share one signal. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (!signal) return () => {};
  const { listeners, tell } = relays.get(signal) ?? relayFor(signal);
  if (listeners.size === 0) signal.addEventListener('abort', tell);
  listeners.add(listener);
  return () => {
    // Node never collects a signal of `AbortSignal.any` that has a listener, not even once it has aborted.
    if (listeners.delete(listener) && listeners.size === 0) signal.removeEventListener('abort', tell);
  };
}

function relayFor(signal: AbortSignal): Relay {
  const listeners = new Set<() => void>();
  const tell = () => {
    for (const listener of listeners) listener();
  };
  const relay = { listeners, tell };
  relays.set(signal, relay);
  // Each request that waits before a retry adds a listener of its own, so there can be thousands.
  setMaxListeners(0, signal);
  return relay;
}

/** Stops waiting on abort. The work itself goes on. */
export function abortable<Result>(work: Promise<Result>, signal: AbortSignal | undefined): Promise<Result> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    if (signal.aborted) reject(signal.reason);
    const stopListening = onAbort(signal, () => reject(signal.reason));
    void work.then(resolve, reject).finally(stopListening);
  });
}

/** Work that several callers wait for. It is canceled only when all of them have given up. */
export class SharedWork<Result> {
  readonly #controller = new AbortController();
  readonly #result: Promise<Result>;
  #waiting = 0;
  #settled = false;

  constructor(work: (signal: AbortSignal) => Promise<Result>) {
    this.#result = work(this.#controller.signal).finally(() => {
      this.#settled = true;
    });
  }

  get joinable(): boolean {
    return !this.#settled && !this.#controller.signal.aborted;
  }

  async join(signal: AbortSignal | undefined): Promise<Result> {
    this.#waiting++;
    try {
      return await abortable(this.#result, signal);
    } finally {
      if (--this.#waiting === 0 && !this.#settled) this.#controller.abort(signal?.reason);
    }
  }
}
