import { type ErrorCode, isObject, objectsAt, StrakeError, stringAt, systemCodeOf } from '../base/index.ts';

export interface StatusCause {
  reason: string;
  field: string;
  message: string;
}

/** The server's refusal of a request. Its text is the server's, and can quote the values that were sent. */
export class ApiError extends StrakeError {
  override readonly name = 'ApiError';
  readonly status: number;
  /** Kubernetes' name for the failure, such as `NotFound`; empty when the reply gave none. */
  readonly reason: string;
  readonly causes: readonly StatusCause[];
  readonly serverMessage: string;
  /** What the refusal is about, where it says so. `kind` is mostly the plural. */
  readonly subject: { kind?: string; name?: string };
  /** The request had been sent before, and may have been carried out then. */
  wasRepeated = false;

  /** `reply` is a Status object, or the text that a proxy or an aggregated server sent in its place. */
  constructor(status: number, reply: unknown) {
    const serverMessage = stringAt(reply, 'message') ?? (typeof reply === 'string' ? excerpt(reply) : '');
    const reason = stringAt(reply, 'reason') ?? '';
    super(describe(status, serverMessage, isObject(reply)), {
      code: codeFor(status, reason, serverMessage),
      waysOn: status === 401 ? [{ kind: 'clusterLogin', goal: 'check the credentials' }] : [],
    });
    this.status = status;
    this.reason = reason;
    this.serverMessage = serverMessage;
    this.subject = { kind: stringAt(reply, 'details', 'kind'), name: stringAt(reply, 'details', 'name') };
    this.causes = objectsAt(reply, 'details', 'causes').map((cause) => ({
      reason: stringAt(cause, 'reason') ?? '',
      field: stringAt(cause, 'field') ?? '',
      message: stringAt(cause, 'message') ?? '',
    }));
  }
}

export function hasStatus(error: unknown, status: number): boolean {
  return error instanceof ApiError && error.status === status;
}

/** A create can also be refused with 409 by a quota or a webhook, and nothing has been made then. */
export function alreadyExists(error: unknown): boolean {
  return error instanceof ApiError && error.code === 'exists';
}

/** A delete that named a UID found another object of that name. After any other 409, the object is still there. */
export function wasReplaced(error: unknown): boolean {
  return error instanceof ApiError && error.status === 409 && /UID in (the )?precondition/.test(error.serverMessage);
}

/** For `catch`: a call that the identity may not make gives undefined. */
export function unlessForbidden(error: unknown): undefined {
  if (hasStatus(error, 403)) return undefined;
  throw error;
}

/** A request that got no whole answer. */
export class ConnectionError extends StrakeError {
  override readonly name = 'ConnectionError';

  constructor(message: string, cause?: unknown) {
    super(message, { code: 'unavailable', cause });
  }
}

/** The server took the request, and then reset its stream. */
export function wasReset(error: unknown): boolean {
  return error instanceof ConnectionError && systemCodeOf(error.cause) === 'ERR_HTTP2_STREAM_ERROR';
}

/** Server-side apply reports an object that does not fit its schema, or its stored version, as an internal error. */
const misfit =
  /failed to create (typed|manager)|failed to convert|failed to (prune|merge|add back)|request to convert|conversion (error|failed|webhook)|no corresponding type|field not declared in schema/i;
const unansweredWebhook = /failed calling webhook|conversion webhook for .* failed: Post /;
const tooLarge = /request is too large|message larger than max/;

export function isUnansweredWebhook(message: string): boolean {
  return unansweredWebhook.test(message);
}

function codeFor(status: number, reason: string, message: string): ErrorCode {
  if (status === 401) return 'unauthorized';
  if (status === 403 || status === 407) return 'forbidden';
  if (status === 404) return 'not-found';
  if (status === 409) return reason === 'AlreadyExists' ? 'exists' : 'conflict';
  if (status === 410) return 'conflict';
  if (status === 413 || (status === 500 && tooLarge.test(message))) return 'limit';
  if (status < 400 || [405, 406, 415, 501].includes(status)) return 'unsupported';
  if (status === 500 && misfit.test(message) && !isUnansweredWebhook(message)) return 'invalid';
  return status === 408 || status === 429 || status >= 500 ? 'unavailable' : 'invalid';
}

function describe(status: number, message: string, isStatus: boolean): string {
  if (status === 401) return 'the cluster does not accept these credentials';
  return isStatus && message ? message : `the server answered ${status}${message && `: ${message}`}`;
}

/** A proxy's error page can be long. */
function excerpt(text: string): string {
  return (text.length > 300 ? `${text.slice(0, 300)}…` : text).replace(/\s+/g, ' ').trim();
}

/** For a call on a kind that the cluster need not serve, nor the user be allowed to read. */
export function unlessOutOfReach(error: unknown): undefined {
  if (hasStatus(error, 404)) return undefined;
  if (error instanceof StrakeError && (error.code === 'unsupported' || error.code === 'forbidden')) return undefined;
  throw error;
}
