import { request as httpRequest, type IncomingHttpHeaders, type IncomingMessage, STATUS_CODES } from 'node:http';
import { pipeline } from 'node:stream/promises';
import {
  abortable,
  backoffMs,
  type ErrorCode,
  formatDuration,
  messageOf,
  portOf,
  StrakeError,
  sleep,
  strakeVersion,
  systemCodeOf,
  type WayOn,
} from '../../base/index.ts';
import { readAll } from '../chunks.ts';
import type { SourceContext } from '../context.ts';
import { limits } from '../limits.ts';
import { agentFor } from './agents.ts';
import { isSameServer, parseUrl, showUrl } from './url.ts';

export type Headers = Record<string, string>;

export interface Request {
  url: URL;
  method?: string;
  headers?: Headers;
  /** Headers that only the server of `url` may see. */
  credentials?: Headers;
  /** A function is called again for each attempt. */
  body?: Buffer | (() => AsyncIterable<Buffer>);
  attempts?: number;
}

export interface Reply {
  /** Where the redirects ended. */
  url: URL;
  status: number;
  headers: IncomingHttpHeaders;
  /** Read it to its end, or `discard` the reply. */
  body: IncomingMessage;
}

const passingStatuses = [408, 429, 500, 502, 503, 504];
const passingFaults = ['ECONNRESET', 'EPIPE', 'ETIMEDOUT', 'EAI_AGAIN', 'ERR_STREAM_PREMATURE_CLOSE'];

/** Sends a request, following redirects and trying again after passing faults. Any status is a reply, not an error. */
export async function send(request: Request, context: SourceContext): Promise<Reply> {
  for (let attempt = 0; ; attempt++) {
    const last = attempt + 1 >= (request.attempts ?? attemptsOf(context));
    let reply: Reply;
    try {
      reply = await followRedirects(request, context);
    } catch (error) {
      if (last || !isPassingFault(error)) throw error;
      await pauseBeforeRetry(request.url, messageOf(error), attempt, context);
      continue;
    }
    if (last || !isPassingStatus(reply)) return reply;
    discard(reply);
    await pauseBeforeRetry(request.url, `the server answered ${reply.status}`, attempt, context, retryAfterMs(reply));
  }
}

export function attemptsOf({ network }: SourceContext): number {
  return network?.attempts ?? limits.attempts;
}

export function isPassingStatus(reply: Reply): boolean {
  return passingStatuses.includes(reply.status) && retryAfterMs(reply) <= limits.retryAfterMs;
}

export function isPassingFault(error: unknown): boolean {
  const cause = error instanceof StrakeError ? error.cause : error;
  return passingFaults.includes(systemCodeOf(cause) ?? '');
}

export function pauseBeforeRetry(
  what: URL | string,
  cause: string,
  attempt: number,
  context: SourceContext,
  atLeastMs = 0,
) {
  const afterMs = Math.max(atLeastMs, backoffMs(attempt, 200, 5000));
  context.onEvent?.({ type: 'retry', what: showUrl(what), cause, afterMs });
  return sleep(afterMs, context.signal);
}

export function retryAfterMs({ headers }: Reply): number {
  const value = headers['retry-after'] ?? '';
  return (/^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now()) || 0;
}

async function followRedirects(first: Request, context: SourceContext): Promise<Reply> {
  let request = first;
  for (let hops = 0; hops <= limits.redirects; hops++) {
    const reply = await exchange(request, context);
    const { location } = reply.headers;
    if (!location || ![301, 302, 303, 307, 308].includes(reply.status)) return reply;
    discard(reply);
    const url = parseUrl(location, ['http', 'https'], request.url);
    const credentials = isSameServer(request.url, url) ? request.credentials : undefined;
    // A request's body may hold a token, so it does not follow a redirect to another server.
    if (!isSameServer(request.url, url) && request.headers?.['content-type']?.includes('form-urlencoded')) return reply;
    request = { ...request, url, credentials };
  }
  const message = `${showUrl(first.url)} redirects more than ${limits.redirects} times`;
  throw new StrakeError(message, { code: 'limit' });
}

async function exchange(request: Request, context: SourceContext): Promise<Reply> {
  const { url, method = 'GET', body } = request;
  const agent = await agentFor(url, context);
  const start = url.protocol === 'https:' ? (await import('node:https')).request : httpRequest;
  const { signal } = context;
  const silenceMs = context.network?.silenceMs || limits.silenceMs;
  signal.throwIfAborted();
  const length = Buffer.isBuffer(body) && { 'content-length': String(body.length) };
  const headers = { 'user-agent': `strake/${strakeVersion}`, ...length, ...request.headers, ...request.credentials };
  const target = Object.assign(new URL(url), { username: '', password: '' });
  try {
    const answer = new Promise<IncomingMessage>((resolve, reject) => {
      const outgoing = start(target, { method, headers, agent, signal, timeout: silenceMs });
      let incoming: IncomingMessage | undefined;
      outgoing.on('error', reject).on('response', (response) => {
        incoming = response;
        resolve(response);
      });
      const silence = `${url.host} sent nothing for ${formatDuration(silenceMs)}`;
      // Until a proxy has opened its tunnel there is no socket to time out.
      const tunnel = setTimeout(() => reject(new StrakeError(silence, { code: 'timeout' })), silenceMs).unref();
      outgoing.on('socket', () => clearTimeout(tunnel)).on('error', () => clearTimeout(tunnel));
      outgoing.on('timeout', () => {
        // A download that stalls is worth taking up again; a server that never answers is not.
        if (incoming) incoming.destroy(Object.assign(new Error(silence), { code: 'ETIMEDOUT' }));
        else outgoing.destroy(new StrakeError(silence, { code: 'timeout' }));
      });
      if (typeof body === 'function') pipeline(failingFirst(body(), reject), outgoing).catch(reject);
      else outgoing.end(body);
    });
    const message = await abortable(answer, signal);
    const status = message.statusCode ?? 0;
    context.onEvent?.({ type: 'request', method, url: showUrl(url), status });
    return { url, status, headers: message.headers, body: message };
  } catch (error) {
    signal.throwIfAborted();
    throw connectionError(url, error);
  }
}

/** Reports a failure of the body itself before the broken connection that follows from it. */
async function* failingFirst(body: AsyncIterable<Buffer>, report: (error: unknown) => void): AsyncGenerator<Buffer> {
  try {
    yield* body;
  } catch (error) {
    report(error);
    throw error;
  }
}

export function connectionError(url: URL, cause: unknown): StrakeError {
  if (cause instanceof StrakeError) return cause;
  const code = systemCodeOf(cause) ?? '';
  const server = `${url.hostname}:${portOf(url)}`;
  if (/CERT|SELF_SIGNED|UNABLE_TO_/.test(code)) {
    return new StrakeError(`the certificate of ${server} is not trusted: ${messageOf(cause)}`, {
      code: 'unverified',
      waysOn: ["give its CA: as ca.crt in the source's Secret, by --registry-ca-cert-path, or in SSL_CERT_FILE"],
      cause,
    });
  }
  const reasons: Record<string, string> = {
    ECONNREFUSED: 'the connection was refused',
    ECONNRESET: 'the connection was cut',
    ENOTFOUND: 'no such host',
    EPROTO: 'it does not speak TLS',
    ERR_INVALID_CHAR: 'the credentials hold a character that cannot be sent',
  };
  const message = `cannot reach ${server}: ${reasons[code] ?? (messageOf(cause) || code)}`;
  return new StrakeError(message, { code: 'unavailable', cause });
}

/** Frees the connection: for reuse if little is left to read. */
export function discard({ body, headers }: Reply): void {
  if (body.complete || Number(headers['content-length']) < 65_536) body.on('error', () => {}).resume();
  else body.destroy();
}

export async function readBody(reply: Reply, context: SourceContext): Promise<Buffer> {
  try {
    return await readAll(reply.body, showUrl(reply.url));
  } catch (error) {
    context.signal.throwIfAborted();
    throw connectionError(reply.url, error);
  }
}

/** The error for a reply that the caller did not want. `loginWay` says how to give credentials. */
export function statusError(reply: Reply, what: string, loginWay: WayOn, details: string[] = []): StrakeError {
  discard(reply);
  const { status } = reply;
  const codes: Record<number, ErrorCode> = { 401: 'unauthorized', 403: 'forbidden', 404: 'not-found' };
  const waitMs = retryAfterMs(reply);
  const waysOn =
    status === 401 || status === 403 ? [loginWay] : waitMs > 0 ? [`try again in ${formatDuration(waitMs)}`] : [];
  const message = `${what}: ${reply.url.host} answered ${status} ${STATUS_CODES[status] ?? ''}`.trim();
  return new StrakeError(message, { code: codes[status] ?? 'unavailable', details, waysOn });
}
