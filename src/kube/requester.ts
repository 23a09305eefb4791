import type { IncomingHttpHeaders } from 'node:http';
import {
  backoffMs,
  formatDuration,
  type Json,
  messageOf,
  parseJson,
  StrakeError,
  sleep,
  strakeVersion,
} from '../base/index.ts';
import { Mask } from '../mask/index.ts';
import { ApiError, ConnectionError, hasStatus, wasReset } from './api-error.ts';
import type { Credential, CredentialSource } from './credentials.ts';
import { warningsIn } from './headers.ts';
import { isWarmingUp, patienceFor, retryAfterMs, type Timing } from './retry-policy.ts';
import { Throttle } from './throttle.ts';
import type { Transport } from './transport.ts';
import type { WarmUp } from './warm-up.ts';
import { cutOff, type RequestHeaders, readLines, readText, type WireReply } from './wire.ts';

/** One attempt at a request, for a debug log. It holds no body and no credential. */
export interface RequestRecord {
  method: string;
  path: string;
  status?: number;
  /** Why there was no answer. */
  failure?: string;
  durationMs: number;
}

export interface Observers {
  /** The server's warnings, and word of any request that is slow or is being tried again. */
  onWarning?(message: string): void;
  onRequest?(record: RequestRecord): void;
}

export interface Call {
  method: string;
  /** With its query. */
  path: string;
  body?: unknown;
  contentType?: string;
  accept?: string;
  ifNoneMatch?: string;
  signal?: AbortSignal | undefined;
  /** Gives up on retrying sooner than usual. */
  patienceMs?: number;
  retryWebhooks?: boolean;
  hasFallback?: boolean;
  quiet?: boolean;
  maskWarning?(warning: string): string;
  silenceMs?: number;
}

export interface Reply {
  status: number;
  headers: IncomingHttpHeaders;
  value: Json;
}

/** What the identities on one server share. */
export interface Channel {
  transport: Transport;
  timing: Timing;
  observers: Observers;
  warmUp: WarmUp;
  /** Holds up each attempt at a write, by any identity, for as long as the promise that it may give is pending. */
  beforeWrite?(signal: AbortSignal | undefined): Promise<void> | undefined;
  /** Whether the server has ever answered. */
  contacted: boolean;
  remindedAt: number;
  /** How far the server's clock is ahead of ours. */
  clockOffsetMs: number;
}

/** Sends one identity's requests until they succeed, are refused, or have failed for too long. */
export class Requester {
  readonly server: string;
  readonly timing: Timing;
  readonly #channel: Channel;
  readonly #credentials: CredentialSource;
  readonly #headers: RequestHeaders;
  readonly #pathPrefix: string;
  readonly #throttle = new Throttle();
  readonly #warn = (message: string) => this.#channel.observers.onWarning?.(message);

  constructor(channel: Channel, credentials: CredentialSource, headers: RequestHeaders) {
    const { url } = channel.transport.endpoint;
    this.#pathPrefix = url.pathname.replace(/(?<!\/)\/+$/, '');
    this.server = url.origin + this.#pathPrefix;
    this.timing = channel.timing;
    this.#channel = channel;
    this.#credentials = credentials;
    this.#headers = { 'user-agent': `strake/${strakeVersion}`, ...headers };
  }

  json(call: Call): Promise<Reply> {
    return this.#send(call, false, async (reply) => {
      const { status, headers } = reply;
      const text = await readText(reply);
      if (status === 204 || status === 304) return { status, headers, value: null };
      const value = parseJson(text);
      if (value !== undefined) return { status, headers, value };
      if (!text || headers['content-type']?.includes('json')) throw cutOff();
      throw new StrakeError(`${this.server} does not answer as a Kubernetes API server does`, {
        code: 'unsupported',
        details: [`${call.method} ${call.path} gave ${headers['content-type'] ?? 'something other than JSON'}`],
        waysOn: ['check the server in the kubeconfig, and any proxy or sign-in page in front of it'],
      });
    });
  }

  text(call: Call): Promise<string> {
    return this.#send(call, false, readText);
  }

  /** Retried only until the reply begins. */
  async *lines(call: Call): AsyncGenerator<string> {
    const body = await this.#send(call, true, async (reply) => reply.body);
    try {
      yield* readLines(body);
    } catch (error) {
      if (!call.signal?.aborted) throw error;
    }
    call.signal?.throwIfAborted();
  }

  async #send<Result>(call: Call, lasting: boolean, read: (reply: WireReply) => Promise<Result>): Promise<Result> {
    const { signal } = call;
    const { transport, warmUp } = this.#channel;
    const body = call.body === undefined ? undefined : JSON.stringify(call.body);
    const started = Date.now();
    let credential = await this.#credentials({ signal, warn: this.#warn });
    let renewed = false;
    for (let retries = 0; ; retries++) {
      const advice = { retryAfterMs: 0 };
      const sentAt = performance.now();
      try {
        return await this.#attempt({ call, body, lasting, credential, advice }, read);
      } catch (error) {
        signal?.throwIfAborted();
        transport.closed.throwIfAborted();
        if (error instanceof ConnectionError) warmUp.noteLoss();
        if (error instanceof ApiError) error.wasRepeated = retries > 0;
        const refused = error instanceof ApiError && error.status === 401 && !renewed ? credential : undefined;
        const isDoubtful = hasStatus(error, 403) && warmUp.mayHaveRefused(sentAt);
        if (refused) renewed = true;
        else if (isDoubtful && Date.now() - started < this.timing.outageMs) await this.#letWarmUp(credential, signal);
        else await sleep(this.#pauseAfter(error, call, { started, retries, ...advice }), signal);
        credential = await this.#credentials({ signal, refused, warn: this.#warn });
        if (refused && isSame(refused, credential)) throw error;
      }
    }
  }

  /** Asks whether the server is ready, and pauses if it is not. One that has no such page counts as ready. */
  async #letWarmUp(credential: Credential, signal: AbortSignal | undefined): Promise<void> {
    const { warmUp } = this.#channel;
    if (warmUp.isOver) return;
    const call = { method: 'GET', path: '/readyz', accept: '*/*', signal };
    const attempt = { call, body: undefined, lasting: false, credential, advice: { retryAfterMs: 0 } };
    const isReady = await this.#attempt(attempt, readText).then(
      () => true,
      (error) => hasStatus(error, 404),
    );
    if (isReady) warmUp.noteReady();
    else await sleep(warmUpPauseMs, signal);
  }

  async #attempt<Result>(attempt: Attempt, read: (reply: WireReply) => Promise<Result>): Promise<Result> {
    const { call, body, lasting, credential, advice } = attempt;
    const { method, path, signal, silenceMs = this.timing.requestMs } = call;
    const { transport, observers, beforeWrite } = this.#channel;
    const permission = method !== 'GET' && beforeWrite?.(signal);
    if (permission) await permission;
    const turn = this.#throttle.enter(signal);
    if (turn) await turn;

    const started = performance.now();
    const reminder = setInterval(() => {
      const waited = formatDuration(performance.now() - started);
      this.#remind(`waiting ${waited} for ${this.server} to answer ${method} ${path.split('?')[0]}`);
    }, this.timing.remindMs);
    let status: number | undefined;
    let failure: string | undefined;
    try {
      const headers = this.#headersFor(attempt);
      const request = { method, path: this.#pathPrefix + path, headers, body, lasting, silenceMs, signal };
      const reply = await transport.send(request, credential.certificate);
      status = reply.status;
      // A gateway can answer for a server that is not there.
      if (status < 502) this.#channel.contacted = true;
      this.#noteClock(performance.now() - started, reply.headers.date);
      const warnings = reply.headers.warning && !call.quiet ? warningsIn(reply.headers.warning) : [];
      for (const warning of warnings) this.#warn(call.maskWarning?.(warning) ?? warning);
      if (status < 300 || status === 304) return await read(reply);

      const text = await readText(reply);
      const said = status === 401 || status === 403 ? withoutCredential(text, credential) : text;
      const refusal = new ApiError(status, parseJson(said) ?? said);
      if (isWarmingUp(refusal)) throw refusal;
      advice.retryAfterMs = retryAfterMs(reply.headers['retry-after']);
      if (status === 429) this.#throttle.slowDown(advice.retryAfterMs || firstPauseMs);
      throw refusal;
    } catch (error) {
      if (!(error instanceof ApiError)) failure = messageOf(error);
      throw error;
    } finally {
      clearInterval(reminder);
      this.#throttle.leave();
      observers.onRequest?.({ method, path, status, failure, durationMs: performance.now() - started });
    }
  }

  /** The header has whole seconds, and is from any moment of the round trip: a slow one says little of the time. */
  #noteClock(tookMs: number, date = ''): void {
    const doubtMs = (1000 + tookMs) / 2;
    const offset = Date.parse(date) + doubtMs - Date.now();
    if (Math.abs(offset - this.#channel.clockOffsetMs) > doubtMs + 500)
      this.#channel.clockOffsetMs = Math.round(offset);
  }

  #headersFor({ call, body, lasting, credential }: Attempt): RequestHeaders {
    const headers: RequestHeaders = { ...this.#headers, accept: call.accept ?? 'application/json' };
    if (credential.authorization) headers.authorization = credential.authorization;
    if (body !== undefined) headers['content-type'] = call.contentType ?? 'application/json';
    if (call.ifNoneMatch) headers['if-none-match'] = call.ifNoneMatch;
    if (this.#channel.transport.endpoint.compress && !lasting) headers['accept-encoding'] = 'gzip';
    return headers;
  }

  /** How long to wait before the next attempt. Throws where there is to be none. */
  #pauseAfter(error: unknown, call: Call, past: { started: number; retries: number; retryAfterMs: number }): number {
    const timing = call.retryWebhooks === false ? { ...this.timing, webhookMs: 0 } : this.timing;
    const usual = patienceFor(error, call, this.#channel.contacted, timing);
    const patience = Math.min(usual, call.patienceMs ?? usual);
    const waited = Date.now() - past.started;
    // A server that is starting can hold a request for longer than that and then drop it, which shows that it is there.
    if (waited >= patience && past.retries === 0 && call.patienceMs === undefined && wasReset(error)) return 0;
    if (waited >= patience) throw error instanceof ConnectionError ? this.#unreachable(error) : error;

    const pause = past.retryAfterMs + backoffMs(past.retries, firstPauseMs, longestPauseMs);
    const worthSaying = waited + pause >= this.timing.remindMs / 10 && patience > this.timing.firstContactMs;
    if (worthSaying) {
      const trouble = error instanceof ConnectionError ? this.#unreachable(error) : error;
      this.#remind(`${messageOf(trouble)}; trying again for up to ${formatDuration(patience - waited)}`);
    }
    return past.retryAfterMs > 0 ? pause : Math.min(pause, patience - waited);
  }

  #unreachable(cause: ConnectionError): StrakeError {
    const { proxy } = this.#channel.transport.endpoint;
    const route = proxy ? ` through the proxy ${proxy.host}` : '';
    return new StrakeError(`cannot reach the cluster at ${this.server}${route}: ${cause.message}`, {
      code: 'unavailable',
      waysOn: ['check that the cluster is running, and that the kubeconfig and its context are the ones you mean'],
      cause,
    });
  }

  /** Many requests meet the same trouble at once: one of them speaks for all. */
  #remind(message: string): void {
    if (Date.now() - this.#channel.remindedAt < this.timing.remindMs * 0.9) return;
    this.#channel.remindedAt = Date.now();
    this.#warn(message);
  }
}

const firstPauseMs = 50;
const longestPauseMs = 4000;
const warmUpPauseMs = 500;

interface Attempt {
  call: Call;
  body: string | undefined;
  lasting: boolean;
  credential: Credential;
  /** Filled in from a refusal. */
  advice: { retryAfterMs: number };
}

function isSame(one: Credential, other: Credential): boolean {
  return one.authorization === other.authorization && one.certificate?.cert === other.certificate?.cert;
}

/** A gateway may quote the header that it refuses. Tokens come and go by the request, so no run's mask has them. */
function withoutCredential(refusal: string, { authorization }: Credential): string {
  if (!authorization) return refusal;
  const mask = new Mask();
  mask.addCredential(authorization.slice(authorization.indexOf(' ') + 1));
  return mask.text(refusal);
}
