/** Processor time that was used lately. It fades at a quarter of the clock's pace, so a quarter of a core adds nothing up. */
export class RecentUse {
  #ms = 0;
  #at = performance.now();

  get ms(): number {
    return Math.max(0, this.#ms - (performance.now() - this.#at) / 4);
  }

  /** Adds processor time, and gives the new total. */
  add(ms: number): number {
    [this.#ms, this.#at] = [this.ms + ms, performance.now()];
    return this.#ms;
  }
}
