/** From `start` up to, and without, `end`. */
export type Span = [start: number, end: number];

export interface Pattern {
  text: string;
  /** Otherwise it counts only as a whole word. */
  insideWords: boolean;
}

/** Longer patterns are looked for piece by piece. That bounds the work at each character, and finds their fragments. */
export const pieceLength = 32;
const headLength = 3;
const headSlots = 1 << 14;

const isWordCharacter = (text: string, at: number) => /[a-z\d]/i.test(text.charAt(at));
export const splitsWord = (text: string, at: number) => isWordCharacter(text, at - 1) && isWordCharacter(text, at);

const bitFor = (length: number) => 1 << (length - 1);

/** The dots may follow half of an escape. */
export function isCutAt(text: string, at: number): boolean {
  return '….\\%'.includes(text.charAt(at)) && /^(?:[\\%]\w{0,4})?(?:…|\.\.\.)/.test(text.slice(at, at + 8));
}

function headSlot(text: string, at: number): number {
  return ((text.charCodeAt(at) * 131 + text.charCodeAt(at + 1)) * 131 + text.charCodeAt(at + 2)) % headSlots;
}

/** Finds any of many patterns, of three characters or more, in time that is linear in the text. */
export class Matcher {
  /** Whether each counts inside words. */
  readonly #pieces = new Map<string, boolean>();
  readonly #sorted: string[];
  /** For each sorted piece, one bit for each length at which its start is a piece too. */
  readonly #pieceEnds: number[] = [];
  /** One bit for each way in which a piece may begin. Most places in a text are ruled out here. */
  readonly #heads = new Uint8Array(headSlots / 8);

  constructor(patterns: Iterable<Pattern>) {
    for (const { text, insideWords } of patterns) {
      if (text.length < headLength) continue;
      for (let at = 0; at < text.length; at += pieceLength) {
        // The last piece overlaps the one before, so that it is no easier to match by chance.
        const piece = text.slice(Math.max(0, Math.min(at, text.length - pieceLength)), at + pieceLength);
        this.#pieces.set(piece, insideWords || text.length > pieceLength || this.#pieces.get(piece) === true);
        const slot = headSlot(piece, 0);
        this.#heads[slot >> 3] = (this.#heads[slot >> 3] ?? 0) | (1 << (slot & 7));
      }
    }
    this.#sorted = [...this.#pieces.keys()].sort();
    for (const [index, piece] of this.#sorted.entries()) {
      const shared = sharedLength(this.#sorted[index - 1] ?? '', piece);
      this.#pieceEnds.push(((this.#pieceEnds[index - 1] ?? 0) & (2 ** shared - 1)) | bitFor(piece.length));
    }
  }

  /** The longest match at each place, in order. The beginning of a pattern counts where dots say that it was cut. */
  find(text: string): Span[] {
    const spans: Span[] = [];
    for (let at = 0; at + headLength <= text.length; at++) {
      const slot = headSlot(text, at);
      if (!((this.#heads[slot >> 3] ?? 0) & (1 << (slot & 7)))) continue;
      const length = this.#lengthAt(text, at, at <= (spans.at(-1)?.[1] ?? -1));
      if (length > 0) spans.push([at, at + length]);
    }
    return spans;
  }

  #lengthAt(text: string, at: number, continuesMatch: boolean): number {
    // No piece shares more of its start with the text than the two between which that text would be sorted.
    const window = text.slice(at, at + pieceLength);
    const next = this.#countUpTo(window);
    const sharedWithLast = sharedLength(this.#sorted[next - 1] ?? '', window);
    const pieceEnds = (this.#pieceEnds[next - 1] ?? 0) & (2 ** sharedWithLast - 1);
    const shared = Math.max(sharedWithLast, sharedLength(this.#sorted[next] ?? '', window));
    for (let length = shared; length >= headLength; length--) {
      const end = at + length;
      const isPiece = (pieceEnds & bitFor(length)) !== 0;
      if (isPiece && (this.#pieces.get(text.slice(at, end)) || !(splitsWord(text, at) || splitsWord(text, end))))
        return length;
      if (isCutAt(text, end) && (continuesMatch || length >= 2 * headLength || !splitsWord(text, at))) return length;
    }
    return 0;
  }

  /** How many pieces are sorted before a text, or equal to it. */
  #countUpTo(text: string): number {
    let [low, high] = [0, this.#sorted.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.#sorted[middle] ?? '') <= text) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

function sharedLength(one: string, other: string): number {
  let length = 0;
  while (length < one.length && one.charCodeAt(length) === other.charCodeAt(length)) length++;
  return length;
}

/** In order, with those that overlap or touch made one. */
export function merged(spans: readonly Span[]): Span[] {
  const result: Span[] = [];
  for (const [start, end] of spans.toSorted(([a], [b]) => a - b)) {
    const last = result.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else result.push([start, end]);
  }
  return result;
}
