import { formatPosition, messageOf, printable, StrakeError, systemCodeOf, wordWaysOn } from '../base/index.ts';
import { mask, printJson, stderrColors } from './output.ts';
import { flagWording } from './wording.ts';

/** The one place that prints a failure: what happened, where, and the ways on. */
export function reportError(thrown: unknown, flags: { json?: boolean; debug?: boolean }): void {
  const error = mask.error(thrown);
  const known = error instanceof StrakeError ? error : undefined;
  const { at, details = [] } = known ?? {};
  const waysOn = known ? wordWaysOn(known.waysOn, flagWording) : [unknownWay(error)];
  const message = messageOf(error);
  if (flags.json) printJson({ type: 'error', code: known?.code ?? 'internal', message, at, details, waysOn });

  const { red, bold, dim } = stderrColors;
  const lines = [
    `${red(bold('error:'))} ${printable(at ? `${formatPosition(at)}: ${message}` : message)}`,
    ...details.map((detail) => `  ${printable(detail).replaceAll('\n', '\n  ')}`),
    ...waysOn.map((way) => `  ${dim('→')} ${printable(way)}`),
  ];
  // Only the frames: a cause's message may quote what a server said of a Secret.
  if (flags.debug) lines.push(...stackFrames(error).map(dim));
  process.stderr.write(`${lines.join('\n')}\n`);
}

/** A disk can fail under any write, and that is no bug. */
function unknownWay(error: unknown): string {
  const code = systemCodeOf(error) ?? '';
  const cacheWay = 'if that is the cache, STRAKE_CACHE_DIR moves it';
  if (['ENOSPC', 'EDQUOT'].includes(code)) return `make room on the disk; ${cacheWay}`;
  if (['EACCES', 'EROFS'].includes(code)) return `check that you may write there; ${cacheWay}`;
  return 'this looks like a bug in Strake; --debug prints the stack';
}

function stackFrames(error: unknown): string[] {
  const stack = (error instanceof Error && error.stack) || '';
  return stack.split('\n').filter((line) => line.startsWith('    at '));
}
