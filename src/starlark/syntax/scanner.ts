import { hostMark } from '../host.ts';
import { type Source, sourceError } from '../source.ts';
import type { Value } from '../value.ts';
import { parseNumber, unescapeString } from './literals.ts';

const keywords = new Set('and break continue def elif else end for if in lambda load not or return while'.split(' '));
const reservedWords = new Set(
  'as class del except finally from global import is nonlocal pass raise try with yield'.split(' '),
);

// The dialect drops every line's indentation, even inside a triple-quoted string, unless a backslash ends the line before.
const indentation = /(^|(?<!\\)\n)[\t\v-\r \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]+/g;
const asciiName = /[A-Za-z_]\w*/y;
const digits = /\d+/y;
const numberPattern = /0x[\da-f]*|0o[0-7]*|0b[01]*|(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d*)?/iy;
const operatorPattern = /\*\*|(?:\/\/|<<|>>|[-+*/%&|^<>=])=?|!=|[:;~,.]/y;
export const maxNesting = 500;

/** Reads one token at a time. The current one is in the public fields. */
export class Scanner {
  /** A keyword or punctuation as written, or one of: name, literal, host, newline, eof. */
  token = '';
  /** The spelling of a name. */
  name = '';
  /** The value of a literal, or a host operation's number. */
  value: Value = null;
  line = 1;

  private readonly source: Source;
  private readonly code: string;
  private offset = 0;
  private nextLine = 1;
  private readonly brackets: { bracket: string; line: number }[] = [];
  private nesting = 0;

  constructor(source: Source) {
    this.source = source;
    this.code = source.code.replace(indentation, '$1').replace(/\r\n?/g, '\n');
    this.token = 'newline';
    this.advance();
  }

  refuse(message: string, ...waysOn: string[]): never {
    return this.refuseAt(this.line, message, ...waysOn);
  }

  refuseAt(line: number, message: string, ...waysOn: string[]): never {
    throw sourceError(this.source, line, message, waysOn);
  }

  at(token: string): boolean {
    return this.token === token;
  }

  accept(token: string): boolean {
    if (this.token !== token) return false;
    this.advance();
    return true;
  }

  expect(token: string): void {
    if (!this.accept(token)) this.unexpected(token === 'newline' ? 'the end of the line' : `'${token}'`);
  }

  expectName(): string {
    const { name } = this;
    return this.accept('name') ? name : this.unexpected('a name');
  }

  unexpected(wanted: string): never {
    const open = this.brackets.at(-1);
    if (this.token === 'eof' && open) this.refuseAt(open.line, `this '${open.bracket}' is never closed`);
    return this.refuse(`expected ${wanted}, found ${this.describe()}`, ...this.advice());
  }

  /** Parses something that can hold more of its own kind. */
  nested<Result>(parse: () => Result): Result {
    if (++this.nesting > maxNesting) {
      throw sourceError(this.source, this.line, `code is nested more than ${maxNesting} deep`, [], 'limit');
    }
    const result = parse();
    this.nesting--;
    return result;
  }

  advance(): void {
    this.skipBlanks();
    this.line = this.nextLine;
    this.token = this.scan();
  }

  private describe(): string {
    switch (this.token) {
      case 'newline':
        return 'the end of the line';
      case 'eof':
        return 'the end of the file';
      case 'host':
        return 'template content';
      case 'literal':
        return typeof this.value === 'string' ? 'a string' : 'a number';
      default:
        return `'${this.token === 'name' ? this.name : this.token}'`;
    }
  }

  private advice(): string[] {
    if (this.token === '&' || this.token === '|') return ["the logical operators are 'and' and 'or'"];
    if (this.token === '**') return ['for a power, use math.pow from @ytt:math'];
    return keywords.has(this.token) ? [`'${this.token}' is a keyword, and cannot be used as a name`] : [];
  }

  /** Passes over spaces, comments, and the line ends that do not end a statement. */
  private skipBlanks(): void {
    const { code } = this;
    for (;;) {
      const char = code[this.offset];
      if (char === ' ' || char === '\t') {
        this.offset++;
      } else if (char === '#') {
        const end = code.indexOf('\n', this.offset);
        this.offset = end < 0 ? code.length : end;
      } else if (char === '\\' && code[this.offset + 1] === '\n') {
        this.offset += 2;
        this.nextLine++;
      } else if (char === '\n' && (this.brackets.length > 0 || this.token === 'newline')) {
        this.offset++;
        this.nextLine++;
      } else {
        return;
      }
    }
  }

  private scan(): string {
    const char = this.code[this.offset];
    switch (char) {
      case undefined:
        return 'eof';
      case '\n':
        this.offset++;
        this.nextLine++;
        return 'newline';
      case '(':
      case '[':
      case '{':
        this.brackets.push({ bracket: char, line: this.line });
        this.offset++;
        return char;
      case ')':
      case ']':
      case '}':
        if (!this.brackets.pop()) this.refuse(`this '${char}' closes nothing`);
        this.offset++;
        return char;
      case '"':
      case "'":
        return this.scanString(false);
      case hostMark:
        this.offset++;
        this.value = Number(this.match(digits));
        return 'host';
      default:
        return this.scanWord(char) ?? this.scanNumber() ?? this.match(operatorPattern) ?? this.stray(char);
    }
  }

  private match(pattern: RegExp): string | undefined {
    const start = this.offset;
    pattern.lastIndex = start;
    if (!pattern.test(this.code)) return undefined;
    this.offset = pattern.lastIndex;
    return this.code.slice(start, this.offset);
  }

  private scanWord(first: string): string | undefined {
    let word = first < '\x80' ? this.match(asciiName) : '';
    // Unicode classes are slow to compile, so only a name that needs them pays.
    if (word !== undefined && this.code.charCodeAt(this.offset) >= 0x80) word += this.match(/[\p{L}\w]+/uy) ?? '';
    if (!word) return undefined;
    if (keywords.has(word)) return word;
    if (word === 'pass') this.refuse("'pass' is not allowed", 'leave it out: a block may be empty');
    if (reservedWords.has(word)) this.refuse(`'${word}' is a reserved word`);
    const next = this.code[this.offset];
    if (word === 'r' && (next === '"' || next === "'")) return this.scanString(true);
    this.name = word;
    return 'name';
  }

  private scanNumber(): string | undefined {
    const text = this.match(numberPattern);
    if (text === undefined) return undefined;
    this.value = parseNumber(text, this.refuse.bind(this));
    return 'literal';
  }

  private scanString(raw: boolean): string {
    const { code } = this;
    const mark = code.charAt(this.offset);
    const closer = code.startsWith(mark.repeat(3), this.offset) ? mark.repeat(3) : mark;
    const start = this.offset + closer.length;
    let end = start;
    for (; code[end] !== mark || !code.startsWith(closer, end); end++) {
      if (end >= code.length || (code[end] === '\n' && closer === mark)) this.refuse('this string is never closed');
      if (code[end] === '\\') end++;
      if (code[end] === '\n') this.nextLine++;
    }
    this.offset = end + closer.length;
    const body = code.slice(start, end);
    if (body.includes(hostMark) && /\ud801\d/.test(body)) this.refuse('this string runs into template content');
    this.value = raw ? body : unescapeString(body, this.refuse.bind(this));
    return 'literal';
  }

  private stray(char: string): never {
    const waysOn = char === '!' ? ["the logical operator is 'not'"] : [];
    const codePoint = String.fromCodePoint(this.code.codePointAt(this.offset) ?? 0);
    return this.refuse(`unexpected character ${JSON.stringify(codePoint)}`, ...waysOn);
  }
}
