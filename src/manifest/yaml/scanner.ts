import type { ErrorDetail, StrakeError } from '../../base/index.ts';
import { type Span, textOf } from '../source.ts';

const blankLines = /(?:[ \t]*(?:#[^\n]*)?\n)*/y;
const spaces = /[ \t]*/y;

/**
 * Mistakes that come from pasting a file. They are named, because the syntax error that they cause would not point to
 * them.
 */
const pastingMishaps: [sign: RegExp, description: string][] = [
  [/^```/m, 'the document holds a Markdown code fence'],
  [/(?:^ *|[:-])\u00a0/m, 'a no-break space stands for a space on this line or above'],
  [/^[ \t]*\/\/ /m, 'a comment must start with #, not //'],
];

/**
 * A position in one document. Text is crossed with sticky patterns, not character by character: they run as machine
 * code from the start, while a loop in a process that has just begun is interpreted.
 */
export class Scanner {
  readonly span: Span;
  /** Always ends in a newline. */
  readonly text: string;
  offset = 0;
  /** Of the token that `skipBlank` reached; -1 at the end of the document. */
  column = 0;
  /** Whether that token is the first of its line. */
  startsLine = true;
  #lineStart = 0;
  #tokenStart = -1;

  constructor(span: Span) {
    const text = textOf(span);
    this.span = span;
    this.text = text.endsWith('\n') ? text : `${text}\n`;
  }

  get char(): string {
    return this.text.charAt(this.offset);
  }

  /** Whether `indicator` stands here with white space after it. */
  at(indicator: string): boolean {
    if (this.text[this.offset] !== indicator) return false;
    const next = this.text[this.offset + 1];
    return next === ' ' || next === '\n' || next === '\t';
  }

  sees(pattern: RegExp): boolean {
    pattern.lastIndex = this.offset;
    return pattern.test(this.text);
  }

  /** Crosses what a sticky pattern matches here, if it does. */
  take(pattern: RegExp): string | undefined {
    if (!this.sees(pattern)) return undefined;
    const start = this.offset;
    this.offset = pattern.lastIndex;
    return this.text.slice(start, this.offset);
  }

  /** Moves over white space and comments to the next token. Within brackets, tabs may indent. */
  skipBlank(inFlow = false): void {
    if (this.offset === this.#tokenStart) return;
    this.take(blankLines);
    this.startsLine = this.offset === 0 || this.text[this.offset - 1] === '\n';
    if (this.startsLine) this.#lineStart = this.offset;
    if (this.take(spaces)?.includes('\t') && this.startsLine && !inFlow && this.char !== '{') {
      throw this.error('a tab indents this line', { waysOn: ['indent with spaces: YAML allows no tabs there'] });
    }
    this.column = this.offset < this.text.length ? this.offset - this.#lineStart : -1;
    this.#tokenStart = this.offset;
  }

  /** Moves to a token that is known to be the first of its line. */
  jumpToLine(offset: number, column: number): void {
    this.offset = this.#tokenStart = offset;
    this.column = column;
    this.startsLine = true;
    this.#lineStart = offset - column;
  }

  error(message: string, detail: Partial<ErrorDetail> = {}, offset = this.offset): StrakeError {
    const at = Math.min(offset, this.text.length - 1);
    const upToLineEnd = this.text.slice(0, this.text.indexOf('\n', at));
    const [, mishap] = (!detail.code && pastingMishaps.find(([sign]) => sign.test(upToLineEnd))) || [];
    return this.span.source.errorAt(this.span.start + at, mishap ? `${message}; ${mishap}` : message, detail);
  }
}
