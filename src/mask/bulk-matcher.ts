import { isCutAt, pieceLength, type Span, splitsWord } from './matcher.ts';

export const shortestInBulk = 6;

const headBits = 24;
const firstSlots = 1 << 12;

/**
 * Finds the words of megabytes of secrets, also inside other words. It keeps only a hash of each piece, in a tenth of
 * the memory that a `Matcher` takes. So a word that was cut short is hidden if it merely may begin as a piece does.
 */
export class BulkMatcher {
  /** Open addressing, with 0 for a free slot. A hash has 52 bits, so that none matches by chance. */
  #slots = new Float64Array(0);
  #count = 0;
  /** One bit for each way in which a piece may begin. Most places in a text are ruled out here. */
  #heads = new Uint8Array(0);
  /** One bit for each length that a piece has. */
  #lengths = 0;
  /** Random, so that nobody can choose texts that collide. */
  readonly #seed = (Math.random() * 2 ** 32) | 0;

  get isEmpty(): boolean {
    return this.#count === 0;
  }

  /** For a text of at least `shortestInBulk` characters. */
  add(text: string): void {
    if (this.isEmpty) this.#heads = new Uint8Array(2 ** headBits / 8);
    const length = Math.min(text.length, pieceLength);
    this.#lengths |= 1 << (length - 1);
    for (let next = 0; next < text.length; next += pieceLength) {
      // The last piece overlaps the one before, so that it is no easier to match by chance.
      const at = Math.min(next, text.length - length);
      const head = this.#headAt(text, at);
      this.#heads[head >> 3] = (this.#heads[head >> 3] ?? 0) | (1 << (head & 7));
      this.#insert(this.#hashAt(text, at, length));
    }
  }

  /** The longest match at each place, in order. */
  find(text: string): Span[] {
    const spans: Span[] = [];
    for (let at = 0; at + shortestInBulk <= text.length; at++) {
      const head = this.#headAt(text, at);
      if (!((this.#heads[head >> 3] ?? 0) & (1 << (head & 7)))) continue;
      let length = Math.min(pieceLength, text.length - at);
      const mayBeCut = at <= (spans.at(-1)?.[1] ?? -1) || !splitsWord(text, at);
      while (
        length >= shortestInBulk &&
        !this.#hasPiece(text, at, length) &&
        !(mayBeCut && isCutWord(text, at, length))
      )
        length--;
      if (length >= shortestInBulk) spans.push([at, at + length]);
    }
    return spans;
  }

  #hasPiece(text: string, at: number, length: number): boolean {
    return (
      (this.#lengths & (1 << (length - 1))) !== 0 && this.#slots[this.#slotOf(this.#hashAt(text, at, length))] !== 0
    );
  }

  #headAt(text: string, at: number): number {
    return this.#hashAt(text, at, shortestInBulk) >>> (32 - headBits);
  }

  #hashAt(text: string, at: number, length: number): number {
    let low = this.#seed;
    let high = length;
    for (let index = at; index < at + length; index++) {
      const unit = text.charCodeAt(index);
      low = Math.imul(low ^ unit, 0x9e3779b1);
      low ^= low >>> 15;
      high = Math.imul(high + low + unit, 0x85ebca6b);
      high ^= high >>> 13;
    }
    return ((high >>> 12) + 1) * 2 ** 32 + (low >>> 0);
  }

  /** The slot that holds a hash, or else the free one that it would take. */
  #slotOf(hash: number): number {
    const last = this.#slots.length - 1;
    let slot = hash & last;
    while (this.#slots[slot] !== 0 && this.#slots[slot] !== hash) slot = (slot + 1) & last;
    return slot;
  }

  #insert(hash: number): void {
    if (this.#count >= this.#slots.length * 0.75) {
      const old = this.#slots;
      this.#slots = new Float64Array(old.length * 2 || firstSlots);
      for (const known of old) if (known !== 0) this.#slots[this.#slotOf(known)] = known;
    }
    const slot = this.#slotOf(hash);
    if (this.#slots[slot] === 0) this.#count++;
    this.#slots[slot] = hash;
  }
}

function isCutWord(text: string, at: number, length: number): boolean {
  return at + length < text.length && isCutAt(text, at + length) && !/\s/.test(text.slice(at, at + length));
}
