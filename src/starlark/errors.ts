import { type ErrorCode, nearest, type Position, StrakeError, type WayOn } from '../base/index.ts';

/** One active call. `line` and `text` are the user's, not those of generated code. */
export interface CallSite {
  name: string;
  file: string;
  line: number;
  text: string;
}

/** A failure that has been tied to the code that was running. Its message is the bare cause. */
export class StarlarkError extends StrakeError {
  /** Innermost call first. */
  readonly calls: readonly CallSite[];

  constructor(cause: StrakeError, calls: readonly CallSite[]) {
    const [innermost] = calls;
    const at: Position | undefined = innermost && { file: innermost.file, line: innermost.line };
    super(cause.message, {
      code: cause.code,
      at: cause.at ?? at,
      details: [...cause.details, ...describeCalls(calls)],
      waysOn: cause.waysOn,
      cause: cause.cause,
    });
    this.calls = calls;
  }
}

const callsShownAtEachEnd = 6;
const maxExcerpt = 200;

export function excerpt(line: number, text: string): string {
  const code = text.trim();
  return `${line} | ${code.length > maxExcerpt ? `${code.slice(0, maxExcerpt)}…` : code}`;
}

function describeCalls(calls: readonly CallSite[]): string[] {
  const describe = ({ name, file, line, text }: CallSite) => [
    `in ${name}, ${file}:${line}`,
    `  ${excerpt(line, text)}`,
  ];
  const hidden = calls.length - 2 * callsShownAtEachEnd;
  if (hidden <= 1) return calls.flatMap(describe);
  return [
    ...calls.slice(0, callsShownAtEachEnd).flatMap(describe),
    `… ${hidden} more calls …`,
    ...calls.slice(-callsShownAtEachEnd).flatMap(describe),
  ];
}

/** Stops the program. The thread adds the place and the call stack, as it does for any `StrakeError`. */
export function fail(message: string, waysOn: readonly WayOn[] = [], code: ErrorCode = 'invalid'): never {
  throw new StrakeError(message, { code, waysOn });
}

/** The way on from a misspelt name, if one of `known` is close to it. */
export function suggest(name: string, known: Iterable<string>): string[] {
  const match = name.length <= maxExcerpt ? nearest(name, [...known]) : undefined;
  return match === undefined ? [] : [`did you mean ${match}?`];
}
