import type { Context } from 'hono';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { appWording } from '../../api/index.ts';
import { StrakeError, type Wording, wordWaysOn } from '../../base/index.ts';
import type { Problem } from '../wire.ts';

const statuses: Record<Problem['code'], ContentfulStatusCode> = {
  usage: 400,
  unauthorized: 401,
  forbidden: 403,
  'not-found': 404,
  canceled: 408,
  exists: 409,
  conflict: 409,
  immutable: 409,
  'needs-consent': 409,
  stale: 409,
  limit: 413,
  invalid: 422,
  unverified: 422,
  unsupported: 422,
  unhealthy: 422,
  // Not 502 to 504, for which a proxy in front may show a page of its own or take this replica for dead.
  unavailable: 424,
  timeout: 424,
  'missing-program': 424,
  internal: 500,
};

/** What the dashboard's pages offer. A remedy that they lack names the command line's flag. */
export const pageWording: Wording = {
  adopt: 'by ticking "Take over" in the review',
  adoptFrom: (app) => `with strake deploy --adopt-from ${app}`,
  allowDataLoss: 'by ticking that box in the review',
  allowEmpty: undefined,
  createNamespace: undefined,
  mapNamespace: undefined,
  dropUnknownFields: undefined,
  skipCrds: undefined,
  waitLonger: undefined,
  retry: 'and try again',
  clusterLogin: 'that you signed in with, or sign in again',
  chartLogin: "in the repository's Secret",
  sourceLogin: appWording.sourceLogin,
};

/** What a user is told of a failure. The text of a bug may hold anything, so it goes to the server's log alone. */
export function problemOf(error: unknown): Problem {
  if (error instanceof StrakeError) {
    const { code, message, at, details, waysOn } = error;
    return { code, message, at, details, waysOn: wordWaysOn(waysOn, pageWording) };
  }
  process.stderr.write(`error: a bug in the dashboard: ${error instanceof Error ? error.stack : error}\n`);
  return {
    code: 'internal',
    message: 'the dashboard failed',
    details: [],
    waysOn: ["this looks like a bug in Strake; the dashboard's log has the stack"],
  };
}

export function problemReply(error: unknown, c: Context): Response {
  const problem = problemOf(c.get('mask')?.error(error) ?? error);
  return c.json(problem, statuses[problem.code]);
}
