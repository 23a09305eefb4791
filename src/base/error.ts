import { type WayOn, type Wording, wordWaysOn } from './ways-on.ts';

/** What went wrong, for callers to branch on. The text of a message is never an interface. */
export type ErrorCode =
  | 'usage' // flags or arguments
  | 'invalid' // a file, a value or a manifest
  | 'limit' // past a stated limit of size, nesting or time
  | 'not-found'
  | 'exists' // someone else's object is in the way
  | 'unauthorized'
  | 'forbidden'
  | 'conflict' // another writer got there first
  | 'stale' // a plan that was reviewed is no longer what a run would do
  | 'immutable'
  | 'needs-consent'
  | 'unavailable' // a server could not be reached, or failed; trying again may help
  | 'unverified' // a digest or signature did not match
  | 'unsupported'
  | 'missing-program'
  | 'unhealthy'
  | 'timeout'
  | 'canceled';

/** A place in a user's file. Lines and columns count from 1. */
export interface Position {
  file: string;
  line?: number;
  column?: number;
}

export interface ErrorDetail {
  code: ErrorCode;
  at?: Position;
  /** Lines to print under the message: the offending objects, a source excerpt, a call stack. */
  details?: readonly string[];
  waysOn?: readonly WayOn[];
  cause?: unknown;
}

/** A failure that the user can act on. Anything else that is thrown is a bug in Strake. */
export class StrakeError extends Error {
  override readonly name: string = 'StrakeError';
  readonly code: ErrorCode;
  readonly at: Position | undefined;
  readonly details: readonly string[];
  /** Turn these into text with `wordWaysOn` before showing them. */
  readonly waysOn: readonly WayOn[];

  constructor(message: string, detail: ErrorDetail) {
    super(message, { cause: detail.cause });
    this.code = detail.code;
    this.at = detail.at;
    this.details = detail.details ?? [];
    this.waysOn = detail.waysOn ?? [];
  }
}

/** The same failure, with what it happened to in front of its message. */
export function errorAbout(subject: string, error: unknown): unknown {
  if (!(error instanceof StrakeError) || error.code === 'canceled') return error;
  const { code, at, details, waysOn, cause } = error;
  return new StrakeError(`${subject}: ${error.message}`, { code, at, details, waysOn, cause });
}

/** The same failure, with every way on as text. For a layer that knows better than the outermost whose terms apply. */
export function worded(error: unknown, wording: Wording): unknown {
  if (!(error instanceof StrakeError) || error.waysOn.every((wayOn) => typeof wayOn === 'string')) return error;
  const { message, code, at, details, waysOn } = error;
  return new StrakeError(message, { code, at, details, waysOn: wordWaysOn(waysOn, wording), cause: error });
}

export function formatPosition({ file, line, column }: Position): string {
  return [file, line, column].filter((part) => part !== undefined).join(':');
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The code of one of Node's system errors, such as `ENOENT`. */
export function systemCodeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}
