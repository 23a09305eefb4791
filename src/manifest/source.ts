import { type ErrorDetail, type Position, StrakeError } from '../base/index.ts';
import { aliasAllowance, maxFileLength } from './limits.ts';

/** Something that is read as kubectl reads it, but is probably a mistake. */
export type Warn = (message: string, at: Position) => void;

/** A file being read. */
export class SourceFile {
  readonly file: string;
  /** With plain newlines and no byte order mark. */
  readonly text: string;
  readonly warn: Warn | undefined;
  /** How many more characters aliases may add. */
  aliasBudget: number;
  /** An integer beyond 2^53 becomes the nearest float, as in Helm's values, and is no error. */
  roundsIntegers = false;
  /** Every scalar but null stays text, so that an unquoted `version: 1.10` keeps its zero. */
  scalarsAsText = false;
  #lineStarts: number[] | undefined;

  constructor(text: string, file: string, warn?: Warn) {
    refuseOversized(text.length, file);
    this.file = file;
    const lines = text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text;
    // Files joined with `cat` have a mark at the start of each.
    this.text = lines.includes('\ufeff') ? lines.replace(/^\ufeff/gm, '') : lines;
    this.warn = warn;
    this.aliasBudget = aliasAllowance(text.length);
  }

  positionOf(offset: number): Position {
    this.#lineStarts ??= lineStartsOf(this.text);
    let [low, high] = [0, this.#lineStarts.length];
    while (high - low > 1) {
      const middle = (low + high) >>> 1;
      if ((this.#lineStarts[middle] ?? 0) <= offset) low = middle;
      else high = middle;
    }
    return { file: this.file, line: low + 1 };
  }

  /** Messages never quote the file: any line of it may be a Secret's value. */
  errorAt(offset: number, message: string, detail: Partial<ErrorDetail> = {}): StrakeError {
    return new StrakeError(message, { code: 'invalid', at: this.positionOf(offset), ...detail });
  }
}

/** One document's share of a file. */
export interface Span {
  source: SourceFile;
  start: number;
  end: number;
}

export function textOf({ source, start, end }: Span): string {
  return source.text.slice(start, end);
}

export function refuseOversized(length: number, file: string): void {
  if (length <= maxFileLength) return;
  throw new StrakeError(`the file is larger than ${maxFileLength / 2 ** 20} MiB`, {
    code: 'limit',
    at: { file },
    waysOn: ['split it into several files'],
  });
}

function lineStartsOf(text: string): number[] {
  const starts = [0];
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) starts.push(at + 1);
  return starts;
}
