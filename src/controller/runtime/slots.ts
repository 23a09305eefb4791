import { Slots } from '../../base/index.ts';

/** From first served to last: a change goes before a routine look, and of either, what has begun before what has not. */
const urgencies = ['resumed', 'pressing', 'changed', 'begun', 'routine'] as const;
export type Urgency = (typeof urgencies)[number];

export const goesBefore = (one: Urgency, other: Urgency) => urgencies.indexOf(one) < urgencies.indexOf(other);

/** Whatever keeps a holder this long is a wait that nobody declared, such as a webhook that does not answer. */
const longestHoldMs = 2000;
/** Unless everything is slow: letting more in would then make it slower still. */
const longestCongestedHoldMs = 60_000;
/** What one namespace leaves is for another's repair, which must not wait for a slot to lapse. */
const shareOfOneNamespace = 3 / 4;

/** Bounds how many runs are busy at once, for the API server's sake. A slot cannot be kept for long. */
export class RunSlots {
  readonly #slots: Slots;
  readonly #isCongested: () => boolean;

  constructor(count: number, isCongested: () => boolean) {
    this.#slots = new Slots(count, shareOfOneNamespace);
    this.#isCongested = isCongested;
  }

  get waiting(): number {
    return this.#slots.waiting;
  }

  /** Gives the function that frees the slot, which may be called more than once. */
  async take(urgency: Urgency, signal: AbortSignal, namespace = ''): Promise<() => void> {
    const release = await this.#slots.take(namespace, signal, urgencies.indexOf(urgency));
    const free = () => {
      clearInterval(timer);
      release();
    };
    let heldMs = 0;
    const timer = setInterval(() => {
      heldMs += longestHoldMs;
      if (heldMs >= longestCongestedHoldMs || !this.#isCongested()) free();
    }, longestHoldMs);
    return free;
  }
}
