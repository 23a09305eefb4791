import { type Context, Hono } from 'hono';
import { messageOf, StrakeError } from '../../base/index.ts';
import { type Address, originOf } from '../http/guards.ts';
import type { Approach } from './approach.ts';
import { Attempts } from './attempts.ts';
import { IdentityProvider, type OidcOptions } from './identity-provider.ts';
import { expiryOf, newSession, type Session } from './session.ts';
import type { Sessions } from './sessions.ts';

/** Longer than the pause between a page's looks at its session. */
const renewAheadMs = 60_000;

/** Signing in through an identity provider, whose ID token is then the user's bearer token. */
export class OidcLogin {
  readonly #provider: IdentityProvider;
  readonly #sessions: Sessions;
  readonly #attempts: Attempts;
  readonly #warn: (message: string) => void;

  constructor(options: OidcOptions, sessions: Sessions, warn: (message: string) => void) {
    this.#provider = new IdentityProvider(options);
    this.#sessions = sessions;
    this.#attempts = new Attempts(sessions);
    this.#warn = warn;
  }

  routes(address: Address): Hono {
    const { basePath } = address;
    const sendToProvider = async (c: Context, next: string, approach?: Approach) => {
      const redirectUri = `${originOf(c, address).origin}${basePath}/auth/callback`;
      const { url, checks } = await this.#provider.begin(redirectUri, approach);
      this.#attempts.begin(c, checks, next);
      return c.redirect(url);
    };
    return new Hono()
      .get('/oidc', (c) => sendToProvider(c, pageOf(c.req.query('next'))))
      .get('/callback', async (c) => {
        const attempt = this.#attempts.find(c);
        if (!attempt) throw new StrakeError('this login began elsewhere, or too long ago', { code: 'unauthorized' });
        const { tokens: oidc, again } = await this.#provider.finish(new URL(c.req.url).search, attempt);
        // Only now: after a refusal, the user may go back to the provider's page and try again.
        this.#attempts.end(c, attempt);
        // Saved before a second trip, so that a user who then withholds consent is signed in all the same.
        if (oidc) this.#sessions.save(c, { ...newSession(), tokens: this.#sessions.of(c)?.tokens ?? [], oidc });
        return again ? sendToProvider(c, attempt.next, again) : c.redirect(basePath + attempt.next);
      })
      .onError((error, c) =>
        this.#sessions.turnAway(c, error, this.#attempts.find(c)?.next ?? pageOf(c.req.query('next'))),
      );
  }

  /** The session with a token that is good for a while yet, as far as the provider gives one. */
  async renew(c: Context, session: Session): Promise<Session> {
    const { idToken = '', refreshToken } = session.oidc ?? {};
    if (!refreshToken || expiryOf(idToken) - Date.now() > renewAheadMs) return session;
    try {
      const renewed = { ...session, oidc: (await this.#provider.refresh(refreshToken)) ?? { idToken } };
      this.#sessions.save(c, renewed);
      return renewed;
    } catch (error) {
      // The login outlasts an outage of the provider, and a page that is open keeps what it shows.
      if (expiryOf(idToken) <= Date.now()) throw error;
      this.#warn(`cannot renew a login: ${messageOf(error)}`);
      return session;
    }
  }

  async revoke({ oidc }: Session): Promise<void> {
    if (!oidc?.refreshToken) return;
    await this.#provider
      .revoke(oidc.refreshToken)
      .catch((error) => this.#warn(`cannot revoke a login: ${messageOf(error)}`));
  }
}

/** A path below the base path, and never one that a browser would take for another host. */
function pageOf(next = ''): string {
  return /^\/(?![/\\])[!-~]{0,1500}$/.test(next) ? next : '/';
}
