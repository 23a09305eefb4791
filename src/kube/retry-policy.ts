import { ApiError, ConnectionError, isUnansweredWebhook } from './api-error.ts';

/** The client's limits, in milliseconds. */
export interface Timing {
  connectMs: number;
  /** An HTTP/2 connection that answers no ping for so long is dropped. */
  deadConnectionMs: number;
  /** A request with no answer for so long is sent again. */
  requestMs: number;
  /** A wait is mentioned again after so long. */
  remindMs: number;
  /** The server ends each watch after about so long, which is how a silent one is told from a quiet one. */
  watchMs: number;
  pollMs: number;
  /** How long to go on trying: a server that has never answered, one that went away, a webhook, any other failure. */
  firstContactMs: number;
  outageMs: number;
  webhookMs: number;
  hiccupMs: number;
}

export const defaultTiming: Timing = {
  connectMs: 8000,
  deadConnectionMs: 15_000,
  // The API server itself gives up after a minute, and says more about why.
  requestMs: 65_000,
  remindMs: 10_000,
  watchMs: 30_000,
  pollMs: 2000,
  firstContactMs: 2000,
  outageMs: 150_000,
  webhookMs: 30_000,
  hiccupMs: 10_000,
};

const storageTrouble = /etcdserver|rpc error|context deadline exceeded|connection refused|shutting down/;
const aggregatorTrouble = /^(service unavailable$|error trying to reach service)/;

/** How long to go on sending a request that fails in this way; 0 when that cannot help. */
export function patienceFor(
  error: unknown,
  { method, path, hasFallback }: { method: string; path: string; hasFallback?: boolean },
  contacted: boolean,
  timing: Timing,
): number {
  if (error instanceof ConnectionError) return contacted ? timing.outageMs : timing.firstContactMs;
  if (!(error instanceof ApiError)) return 0;
  const { status, code, serverMessage } = error;
  if (isQuotaRace(error, path)) return timing.hiccupMs;
  // A create names no version that could be stale.
  if (method === 'POST' && status === 409 && code === 'conflict') return timing.hiccupMs;
  if (code !== 'unavailable') return 0;
  if (isUnansweredWebhook(serverMessage)) return timing.webhookMs;
  if (isWarmingUp(error)) return timing.hiccupMs;
  if (status === 500 && storageTrouble.test(serverMessage)) return timing.outageMs;
  if (status === 500) return hasFallback ? timing.hiccupMs / 10 : timing.hiccupMs;
  // The cluster is well, and one APIService behind it is not: that often lasts for days.
  if (status === 503 && aggregatorTrouble.test(serverMessage)) return timing.firstContactMs;
  return contacted || status === 429 ? timing.outageMs : timing.hiccupMs;
}

/** A new CRD answers 429 until its cache has filled. That takes a moment, and says nothing about load. */
export function isWarmingUp({ status, serverMessage }: ApiError): boolean {
  return status === 429 && serverMessage.includes('storage is (re)initializing');
}

/** Writes that count against a quota fail while it is new, and when too many update its usage at once. */
function isQuotaRace({ status, subject, serverMessage }: ApiError, path: string): boolean {
  if (status === 403) return serverMessage.includes('status unknown for quota');
  return status === 409 && subject.kind === 'resourcequotas' && !path.includes('/resourcequotas');
}

const longestRetryAfterMs = 60_000;

/** The header holds seconds or a date. */
export function retryAfterMs(header: string | undefined): number {
  if (!header) return 0;
  const ms = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return ms > 0 ? Math.min(ms, longestRetryAfterMs) : 0;
}
