import { Slots } from '../../base/index.ts';

/**
 * From first served to last: a change that is back from its download, a repair or a deletion, any other change, a
 * periodic sync that is back from its download, and a new periodic sync.
 */
const urgencies = ['resumed', 'pressing', 'changed', 'begun', 'routine'] as const;
export type Urgency = (typeof urgencies)[number];

export const goesBefore = (one: Urgency, other: Urgency) => urgencies.indexOf(one) < urgencies.indexOf(other);

/** A run loses its slot after this long, since it must be waiting, as for a webhook that does not answer. */
const longestHoldMs = 2000;
/** While the API server is congested a run keeps its slot longer, since more runs would slow it further. */
const longestCongestedHoldMs = 60_000;
/** One namespace may take this share of the slots, so that another's repair always finds a free one. */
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
