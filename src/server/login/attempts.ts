import type { Context } from 'hono';
import { getCookie } from 'hono/cookie';
import type { Checks } from './identity-provider.ts';
import type { Sessions } from './sessions.ts';

type Attempt = Checks & { next: string; expiresAt: number };

const attemptMs = 15 * 60_000;
/** Their cookies go with every request, and proxies limit the size of that header. */
const mostAttempts = 5;

/** The logins that a browser has begun. Each has a cookie of its own, since several tabs may set out at once. */
export class Attempts {
  readonly #sessions: Sessions;

  constructor(sessions: Sessions) {
    this.#sessions = sessions;
  }

  /** `next` is the page to come back to. */
  begin(c: Context, checks: Checks, next: string): void {
    const open = Object.keys(getCookie(c))
      .flatMap((name) => this.#cookieOf(/strake-login-([\w-]+)/.exec(name)?.[1]).read(c) ?? [])
      .sort((a, b) => b.expiresAt - a.expiresAt);
    for (const attempt of open.slice(mostAttempts - 1)) this.end(c, attempt);
    this.#cookieOf(checks.state).write(c, { ...checks, next, expiresAt: Date.now() + attemptMs });
  }

  /** The one that the provider has sent the browser back from. */
  find(c: Context): Attempt | undefined {
    return this.#cookieOf(c.req.query('state')).read(c);
  }

  end(c: Context, { state }: Attempt): void {
    this.#cookieOf(state).clear(c);
  }

  #cookieOf(state = '') {
    return this.#sessions.cookieFor<Attempt>(`login-${/^[\w-]{10}/.exec(state)?.[0] ?? ''}`);
  }
}
