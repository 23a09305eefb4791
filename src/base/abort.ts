import { setMaxListeners } from 'node:events';

const listenersBySignal = new WeakMap<AbortSignal, Set<() => void>>();

/** Calls `listener` on abort, until the returned function is called. Thousands of requests can share one signal. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (!signal) return () => {};
  const listeners = listenersBySignal.get(signal) ?? listenTo(signal);
  listeners.add(listener);
  return () => listeners.delete(listener);
}

function listenTo(signal: AbortSignal): Set<() => void> {
  const listeners = new Set<() => void>();
  listenersBySignal.set(signal, listeners);
  // Each request that waits before a retry adds a listener of its own, so there can be thousands.
  setMaxListeners(0, signal);
  signal.addEventListener('abort', () => {
    for (const listener of listeners) listener();
  });
  return listeners;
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
