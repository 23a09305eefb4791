import { onAbort } from '../abort.ts';

/** The jobs that wait for a slot, by tenant. The tenant whose turn is next comes first. */
type Line = Map<unknown, Set<() => void>>;

/**
 * Bounds how much is done at once, and shares that among tenants. They take turns, and the more a tenant holds, the
 * more it must leave free: one alone gets `share` of the slots, the next that share of the rest, and so on. So a tenant
 * that holds none seldom waits, however many jobs the others have and however long those take.
 */
export class Slots {
  #free: number;
  #waiting = 0;
  readonly #share: number;
  readonly #held = new Map<unknown, number>();
  /** By rank. */
  readonly #lines: Line[] = [];

  constructor(count: number, share: number) {
    this.#free = count;
    this.#share = share;
  }

  get waiting(): number {
    return this.#waiting;
  }

  /** Gives the function that frees the slot, which may be called more than once. A lower `rank` is served first. */
  take(tenant: unknown, signal: AbortSignal, rank = 0): Promise<() => void> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      if (this.#mayTake(tenant)) return resolve(this.#hold(tenant));
      while (this.#lines.length <= rank) this.#lines.push(new Map());
      const line = this.#lines[rank] as Line;
      const group = line.get(tenant) ?? new Set();
      const leave = () => {
        stopListening();
        this.#waiting--;
        group.delete(admit);
        if (group.size === 0) line.delete(tenant);
      };
      const admit = () => {
        leave();
        resolve(this.#hold(tenant));
      };
      const stopListening = onAbort(signal, () => {
        leave();
        reject(signal.reason);
      });
      line.set(tenant, group.add(admit));
      this.#waiting++;
    });
  }

  #mayTake(tenant: unknown): boolean {
    const held = this.#held.get(tenant) ?? 0;
    return held < (held + this.#free) * this.#share && this.#free > 0;
  }

  #hold(tenant: unknown): () => void {
    this.#count(tenant, 1);
    let isHeld = true;
    return () => {
      if (!isHeld) return;
      isHeld = false;
      this.#count(tenant, -1);
      while (this.#admitNext());
    };
  }

  #count(tenant: unknown, taken: number): void {
    const held = (this.#held.get(tenant) ?? 0) + taken;
    this.#free -= taken;
    if (held > 0) this.#held.set(tenant, held);
    else this.#held.delete(tenant);
  }

  #admitNext(): boolean {
    if (this.#free === 0) return false;
    for (const line of this.#lines) {
      for (const [tenant, group] of line) {
        if (!this.#mayTake(tenant)) continue;
        line.delete(tenant);
        line.set(tenant, group);
        const [admit] = group;
        admit?.();
        return true;
      }
    }
    return false;
  }
}
