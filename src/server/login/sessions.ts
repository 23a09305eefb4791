import type { HttpBindings } from '@hono/node-server';
import type { Context } from 'hono';
import { StrakeError } from '../../base/index.ts';
import type { Address } from '../http/guards.ts';
import { problemOf } from '../http/problem.ts';
import type { Problem } from '../wire.ts';
import { SealedCookie } from './sealed-cookie.ts';
import type { Session } from './session.ts';

/** A stream is asked for again after this long, and so meets RBAC as it is by then. */
const longestReadMs = 30 * 60_000;

/** Sessions live in cookies. The server only remembers which reads are open, and who has signed out. */
export class Sessions {
  readonly #key: string;
  readonly #address: Address;
  readonly #cookie: SealedCookie<Session>;
  readonly #refusal: SealedCookie<{ problem: Problem; expiresAt: number }>;
  readonly #reads = new Map<() => void, string>();
  readonly #ended = new Map<string, number>();

  constructor(key: string, address: Address) {
    this.#key = key;
    this.#address = address;
    this.#cookie = this.cookieFor('session');
    this.#refusal = this.cookieFor('refusal');
  }

  cookieFor<Value extends { expiresAt: number }>(purpose: string): SealedCookie<Value> {
    return new SealedCookie(purpose, this.#key, this.#address);
  }

  of(c: Context): Session | undefined {
    const session = this.#cookie.read(c);
    return session && !this.#ended.has(session.id) ? session : undefined;
  }

  save(c: Context, session: Session): void {
    this.#cookie.write(c, session);
  }

  /** Ends the session's streams too, and refuses a copy of its cookie from now on. */
  end(c: Context, session: Session): void {
    for (const [id, expiresAt] of this.#ended) if (expiresAt < Date.now()) this.#ended.delete(id);
    this.#ended.set(session.id, session.expiresAt);
    this.interruptReads(session);
    this.#cookie.clear(c);
  }

  /** Sends the browser to a page, which asks it to sign in, with the reason in a cookie: in the address, anyone could have written it. */
  turnAway(c: Context, error: unknown, page = '/'): Response {
    this.#refusal.write(c, { problem: problemOf(error), expiresAt: Date.now() + 60_000 });
    return c.redirect(this.#address.basePath + page);
  }

  takeRefusal(c: Context): Problem | undefined {
    this.#refusal.clear(c);
    return this.#refusal.read(c)?.problem;
  }

  /** Ends the reads and streams of one session, or of all. A page asks again, and meets things as they are then. */
  interruptReads(session?: Session): void {
    for (const [interrupt, id] of this.#reads) if (!session || id === session.id) interrupt();
  }

  /** Aborts when the reply is over. That of a read also aborts at `deadline`; a change is left to finish. */
  signalFor({ incoming, outgoing }: HttpBindings, session: Session, deadline: number): AbortSignal {
    const request = new AbortController();
    const interrupt = () => request.abort(new StrakeError('the session must be renewed', { code: 'unauthorized' }));
    const isRead = incoming.method === 'GET';
    const timer = isRead ? setTimeout(interrupt, Math.min(deadline - Date.now(), longestReadMs)) : undefined;
    if (isRead) this.#reads.set(interrupt, session.id);
    const close = () => {
      clearTimeout(timer);
      this.#reads.delete(interrupt);
      request.abort(new StrakeError('the request is over', { code: 'canceled' }));
    };
    if (outgoing.destroyed) close();
    else outgoing.once('close', close);
    return request.signal;
  }
}
