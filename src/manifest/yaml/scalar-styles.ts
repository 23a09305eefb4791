// The text of a scalar in each of the ways to write one: plain, in quotes, or as a block.
import type { Scanner } from './scanner.ts';

/** One line of a plain scalar. It ends at `: `, at ` #`, and within brackets at any of `stops`. */
function plainLine(stops: string): string {
  const word = String.raw`[^ \t\n:${stops}]*`;
  return String.raw`${word}(?:(?::(?![ \t\n])|[ \t]+(?![ \t\n#${stops}]|:[ \t\n]))${word})*`;
}

const plainStart = String.raw`(?![ \t\n,[\]{}#&*!|>'"%@\x60]|[-?:][ \t\n]|$)`;
const doubleQuoted = String.raw`"[^"\\]*(?:\\[^][^"\\]*)*"`;
const singleQuoted = "'[^']*(?:''[^']*)*'";

/** A scalar or an alias, with any anchor and tag, and then the colon that makes it a key. */
export const implicitKey = new RegExp(
  String.raw`(?:[&!][^ \t\n]*[ \t]+){0,2}(?:${doubleQuoted}|${singleQuoted}|\*[\w.-]+|${plainStart}${plainLine('')})[ \t]*:[ \t\n]`,
  'y',
);

const startOfPlain = new RegExp(plainStart, 'y');
const blockLine = new RegExp(plainLine(''), 'y');
const flowLine = new RegExp(plainLine(String.raw`,[\]{}`), 'y');
const lineBreaks = /[ \t]*\n[ \t\n]*(?=[^ \t\n#])/y;
const quoted = new RegExp(`${doubleQuoted}|${singleQuoted}`, 'y');

/** White space that spans lines becomes one space, or a newline for each empty line in it. */
function fold(space: string): string {
  const breaks = space.split('\n').length - 1;
  return breaks === 0 ? space : '\n'.repeat(breaks - 1) || ' ';
}

/** Undefined where no plain scalar can start. Outside brackets, it goes on over lines indented beyond `parent`. */
export function readPlain(scanner: Scanner, parent: number, inFlow: boolean): string | undefined {
  if (!scanner.sees(startOfPlain)) return undefined;
  const line = inFlow ? flowLine : blockLine;
  let text = scanner.take(line) ?? '';
  for (;;) {
    const end = scanner.offset;
    const space = scanner.take(lineBreaks);
    const continues = space && (inFlow || space.length - space.lastIndexOf('\n') - 1 > parent);
    const more = continues && scanner.take(line);
    if (!more) {
      scanner.offset = end;
      return text;
    }
    text += fold(space) + more;
  }
}

const escapes: Record<string, string> = {
  ...Object.fromEntries([...' \t"\'/\\'].map((same) => [same, same])),
  ...{ 0: '\0', a: '\x07', b: '\b', t: '\t', n: '\n', v: '\v', f: '\f', r: '\r', e: '\x1b' },
  ...{ N: '\x85', _: '\xa0', L: '\u2028', P: '\u2029' },
};

const escapeOrSpace =
  /\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}|\n[ \t\n]*|[^\n])|[ \t\n]+/g;

/** Like kubectl, and unlike the specification, this takes any indentation on the later lines. */
export function readQuoted(scanner: Scanner): string {
  const start = scanner.offset;
  const source = scanner.take(quoted);
  if (source === undefined) throw scanner.error('a quote opens here and is never closed');
  const body = source.slice(1, -1);
  if (source.startsWith("'"))
    return (body.includes('\n') ? body.replace(/[ \t\n]+/g, fold) : body).replaceAll("''", "'");
  if (!/[\\\n]/.test(body)) return body;
  return body.replace(escapeOrSpace, (match, index: number) => {
    if (!match.startsWith('\\')) return fold(match);
    if (match[1] === '\n') return fold(match).replace(' ', '');
    const meaning =
      match.length > 2 ? String.fromCodePoint(Number.parseInt(match.slice(2), 16)) : escapes[match.slice(1)];
    if (meaning !== undefined) return meaning;
    const waysOn = ['write two backslashes for one, or use single quotes'];
    throw scanner.error('a backslash in double quotes starts no known escape', { waysOn }, start + 1 + index);
  });
}

const blockHeader = /[|>](?:[1-9][-+]?|[-+][1-9]?)?(?=[ \t]*[#\n])/y;
const restOfLine = /[^\n]*\n/y;
const leadingSpace = /[ \n]*/y;

/** A scalar that starts with `|` or `>`, whose lines are indented beyond `parent`. */
export function readBlockScalar(scanner: Scanner, parent: number): string {
  const header = scanner.take(blockHeader);
  if (!header) throw scanner.error('text follows | or > on the same line', { waysOn: ['put the value in quotes'] });
  scanner.take(restOfLine);
  const step = Number(header.replace(/\D/g, ''));
  const indent = step ? Math.max(parent, 0) + step : Math.max(parent + 1, 1, widestLeadingSpace(scanner));
  const lines = linesIndentedBy(scanner, indent);

  let length = lines.length;
  while (lines[length - 1] === '\n') length--;
  const body = header.startsWith('|') ? lines.slice(0, length) : foldLines(lines.slice(0, length).split('\n'));
  if (header.includes('-')) return body;
  const breaks = header.includes('+') ? lines.length - length : Math.min(length, 1);
  return header.startsWith('|') ? lines.slice(0, length + breaks) : body + '\n'.repeat(breaks);
}

function widestLeadingSpace(scanner: Scanner): number {
  const start = scanner.offset;
  const margins = scanner.take(leadingSpace)?.split('\n') ?? [];
  scanner.offset = start;
  return margins.reduce((widest, margin) => Math.max(widest, margin.length), 0);
}

/** Without that indentation, and each with its newline. They stay one text, since a value can have a hundred thousand. */
function linesIndentedBy(scanner: Scanner, indent: number): string {
  const { text } = scanner;
  // The newline of the header's line.
  const start = scanner.offset - 1;
  const endOfBlock = new RegExp(`\\n(?! {${indent}}| *\\n)`, 'g');
  endOfBlock.lastIndex = start;
  scanner.offset = (endOfBlock.exec(text)?.index ?? start) + 1;
  return text
    .slice(start, scanner.offset)
    .replace(new RegExp(`\\n {1,${indent}}`, 'g'), '\n')
    .slice(1);
}

/** Neighbouring lines are joined by a space, unless one of them is indented further. */
function foldLines(lines: readonly string[]): string {
  const isProse = (line: string | undefined) => line !== undefined && !/^[ \t]/.test(line);
  let text = '';
  let previous: string | undefined;
  let breaks = 0;
  for (const line of lines) {
    if (line !== '') {
      text += (isProse(previous) && isProse(line) ? '\n'.repeat(breaks - 1) || ' ' : '\n'.repeat(breaks)) + line;
      [previous, breaks] = [line, 0];
    }
    breaks++;
  }
  return text;
}
