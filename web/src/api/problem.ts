import type { Problem } from '../../../src/server/wire.ts';

/** A failure as the server described it. */
export class ApiProblem extends Error implements Problem {
  readonly code: Problem['code'];
  readonly at: Problem['at'];
  readonly details: readonly string[];
  readonly waysOn: readonly string[];

  constructor({ message, code, at, details = [], waysOn = [] }: Pick<Problem, 'code' | 'message'> & Partial<Problem>) {
    super(message);
    this.code = code;
    this.at = at;
    this.details = details;
    this.waysOn = waysOn;
  }
}

/** The dashboard's own server did not answer, or a proxy answered in its place. */
export class Disconnected extends ApiProblem {
  constructor(detail: string) {
    super({
      code: 'unavailable',
      message: "the dashboard's server cannot be reached",
      details: [detail],
      waysOn: ['check your connection, and that the dashboard still runs'],
    });
  }
}

/** Whether the same request may succeed later, with nothing done by the user. */
export function mayPass(error: Pick<Problem, 'code'> | null | undefined): boolean {
  return error?.code === 'unavailable' || error?.code === 'timeout';
}

/** Fetches, and throws an `ApiProblem` for anything but a success. */
export async function fetchOrThrow(url: string, init: RequestInit): Promise<Response> {
  const reply = await fetch(url, init).catch((error: unknown) => {
    init.signal?.throwIfAborted();
    throw new Disconnected(String(error));
  });
  if (reply.ok) return reply;
  const problem: Problem | undefined = await reply.json().catch(() => undefined);
  throw problem?.code && problem.message ? new ApiProblem(problem) : new Disconnected(`HTTP ${reply.status}`);
}

export function jsonRequest(method: string, body: unknown = {}): RequestInit {
  return { method, headers: { 'Content-Type': 'application/json' }, body: JSON.stringify(body) };
}
