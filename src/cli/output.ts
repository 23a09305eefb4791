import { fstatSync, writeFileSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import { messageOf, printable, StrakeError, systemCodeOf } from '../base/index.ts';
import { Mask } from '../mask/index.ts';

export type Colors = Record<'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan', (text: string) => string>;

/** The secrets that this command has read. All that is printed here passes it. */
export const mask = new Mask();

/** What flags and the live progress view can change about all output. */
export const outputSettings = {
  color: true,
  warnings: true,
  /** Wipes the live view, so that a line can be printed where it stood. */
  makeRoom() {},
};

export function colorsFor(enabled: boolean): Colors {
  return colorsWhen(() => enabled);
}

function colorsWhen(isEnabled: () => boolean): Colors {
  const style = (open: number, close: number) => (text: string) =>
    isEnabled() && outputSettings.color ? `\x1b[${open}m${text}\x1b[${close}m` : text;
  const color = (code: number) => style(code, 39);
  return {
    bold: style(1, 22),
    dim: style(2, 22),
    red: color(31),
    green: color(32),
    yellow: color(33),
    cyan: color(36),
  };
}

function wantsColor(stream: NodeJS.WriteStream): boolean {
  const { FORCE_COLOR, NO_COLOR, TERM } = process.env;
  if (FORCE_COLOR) return FORCE_COLOR !== '0';
  return Boolean(stream.isTTY) && !NO_COLOR && TERM !== 'dumb';
}

export const colors = colorsWhen(() => wantsColor(process.stdout));
export const stderrColors = colorsWhen(() => wantsColor(process.stderr));

// biome-ignore lint/suspicious/noControlCharactersInRegex: a colour's code begins with one
const colorCodeOrText = /\x1b\[\d+m|[^\x1b]+/g;

/** Results go to standard output. Pass text that came from a cluster or a file through `printable` first. */
export function print(line = ''): void {
  // The text between colour codes is masked piece by piece. To the mask, a code would be a part of the word after it.
  printUnmasked(line.replace(colorCodeOrText, (part) => (part.startsWith('\x1b') ? part : mask.text(part))));
}

/**
 * Prints without masking: for secrets that the user has asked to see, and for lines that hold only names and numbers.
 */
export function printUnmasked(line: string): void {
  outputSettings.makeRoom();
  write(`${line}\n`);
}

const gatherMs = 50;
let gathered = '';
let gatherTimer: NodeJS.Timeout | undefined;

/** Like `printUnmasked`, for lines that come by the thousand: those of a moment are written together. */
export function printGathered(line: string): void {
  gathered += `${line}\n`;
  gatherTimer ??= setTimeout(flushGathered, gatherMs);
}

export function flushGathered(): void {
  const text = gathered;
  clearTimeout(gatherTimer);
  [gathered, gatherTimer] = ['', undefined];
  if (text) write(text);
}

let outputIsFile = false;

/** Writes to standard output as it is. */
export function write(text: string): void {
  flushGathered();
  // To a file, Node's stream drops the rest of a write that a full disk cuts short, and reports nothing.
  if (!outputIsFile) return void process.stdout.write(text);
  try {
    writeFileSync(1, text);
  } catch (error) {
    process.stdout.emit('error', error);
  }
}

/** Gives a function that tells why output was lost, if any was. A reader such as `head` that has seen enough is no loss. */
export function watchOutput(): () => StrakeError | undefined {
  let failure: StrakeError | undefined;
  outputIsFile = fstatSync(1).isFile();
  process.stderr.on('error', () => {});
  process.stdout.on('error', (cause) => {
    if (systemCodeOf(cause) === 'EPIPE') return;
    failure ??= new StrakeError(`the output cannot be written: ${messageOf(cause)}`, { code: 'invalid', cause });
  });
  return () => failure;
}

/** One JSON value a line. */
export function printJson(value: unknown): void {
  printUnmasked(JSON.stringify(mask.fields(value)));
}

/** Remarks go to standard error, so that a pipe carries results alone. */
export function printNotice(label: 'warning' | 'notice' | 'debug', text: string): void {
  if (label === 'warning' && !outputSettings.warnings) return;
  flushGathered();
  outputSettings.makeRoom();
  const paint = label === 'warning' ? stderrColors.yellow : stderrColors.dim;
  process.stderr.write(`${paint(`${label}:`)} ${printable(mask.text(text))}\n`);
}

/** Rows in aligned columns under a header. Cells may be coloured. */
export function formatTable(header: readonly string[], rows: readonly (readonly string[])[]): string {
  const widthOf = (cell: string) => stripVTControlCharacters(cell).length;
  const table = [header.map(colors.dim), ...rows];
  const widths = header.map((_, column) => table.reduce((most, row) => Math.max(most, widthOf(row[column] ?? '')), 0));
  const pad = (cell: string, column: number) => cell + ' '.repeat((widths[column] ?? 0) - widthOf(cell));
  return table.map((row) => row.map(pad).join('  ').trimEnd()).join('\n');
}
