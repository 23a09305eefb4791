import {
  clipped,
  clippedLines,
  formatPosition,
  messageOf,
  StrakeError,
  type WayOn,
  wordWaysOn,
} from '../base/index.ts';
import type { Failure } from './status.ts';
import { appWording } from './wording.ts';

const mostDetails = 40;

/** An error as a status holds it, in a bounded size. */
export function failureOf(error: unknown, wording = appWording): Failure {
  if (!(error instanceof StrakeError)) {
    const waysOn = ["this looks like a bug in Strake; the controller's log has the stack"];
    return { code: 'invalid', message: clipped(messageOf(error)), waysOn };
  }
  const { code, at, details } = error;
  const waysOn = wordWaysOn(error.waysOn, wording);
  return {
    code,
    message: clipped(at ? `${formatPosition(at)}: ${error.message}` : error.message),
    details: details.length > 0 ? clippedLines(details, mostDetails, 500) : undefined,
    waysOn: waysOn.length > 0 ? clippedLines(waysOn, 10) : undefined,
  };
}

/** For `usefulErrorMessage`. */
export function failureText({ message, details = [], waysOn = [] }: Failure): string {
  return [message, ...details.map((line) => `  ${line}`), ...waysOn.map((way) => `→ ${way}`)].join('\n');
}

/** The same failure with other ways on. */
export function withWaysOn(error: StrakeError, waysOn: readonly WayOn[]): StrakeError {
  const { code, at, details } = error;
  return new StrakeError(error.message, { code, at, details, waysOn, cause: error });
}
