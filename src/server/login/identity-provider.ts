import * as openid from 'openid-client';
import { isLoopback, messageOf, StrakeError } from '../../base/index.ts';
import { fetchTransport, networkFromEnv } from '../../sources/index.ts';
import { type Approach, consentMayRenew, type Preferences, parametersFor, withFewerScopes } from './approach.ts';
import type { OidcTokens } from './session.ts';

export interface OidcOptions extends Preferences {
  issuer: URL;
  clientId: string;
  /** Without one, the client is a public one, which PKCE alone protects. */
  clientSecret?: string;
  /** PEM roots to trust besides the usual ones. */
  caCerts?: string;
}

/** What ties the way back from the provider to the browser that set out. */
export interface Checks {
  state: string;
  nonce: string;
  verifier: string;
  redirectUri: string;
  approach: Approach;
}

interface Outcome {
  tokens?: OidcTokens;
  /** The browser should be sent to the provider once more, in this way. */
  again?: Approach;
}

/** The standard's word for a scope that the client may not have, and Keycloak's for one that the user may not. */
const scopeRefusals = ['invalid_scope', 'not_allowed'];
/** A refresh token may be good for one use, so requests that carry the same one share its outcome for this long. */
const shareRefreshMs = 30_000;

/** The code flow with PKCE, and refresh. The provider is first asked when somebody signs in. */
export class IdentityProvider {
  readonly #options: OidcOptions;
  #configuration: openid.Configuration | undefined;
  /** Set once consent has brought a refresh token that was withheld without it, to spare later users the second trip. */
  #needsConsent = false;
  readonly #refreshes = new Map<string, Promise<OidcTokens | undefined>>();

  constructor(options: OidcOptions) {
    this.#options = options;
  }

  async begin(
    redirectUri: string,
    approach: Approach = { without: [], consent: this.#needsConsent },
  ): Promise<{ url: URL; checks: Checks }> {
    const configuration = await this.#configure();
    const [state, nonce, verifier] = [openid.randomState(), openid.randomNonce(), openid.randomPKCECodeVerifier()];
    const parameters = {
      ...parametersFor(configuration.serverMetadata(), this.#options, approach),
      redirect_uri: redirectUri,
      state,
      nonce,
      code_challenge: await openid.calculatePKCECodeChallenge(verifier),
      code_challenge_method: 'S256',
    };
    const given = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
    return {
      url: openid.buildAuthorizationUrl(configuration, given),
      checks: { state, nonce, verifier, redirectUri, approach },
    };
  }

  /** `query` is that of the request with which the provider sent the browser back. */
  async finish(query: string, { state, nonce, verifier, redirectUri, approach }: Checks): Promise<Outcome> {
    const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier, idTokenExpected: true };
    const configuration = await this.#configure();
    const provider = configuration.serverMetadata();
    try {
      const reply = await openid.authorizationCodeGrant(configuration, new URL(redirectUri + query), checks);
      const tokens = { idToken: reply.id_token ?? '', refreshToken: reply.refresh_token };
      if (approach.consent) this.#needsConsent = Boolean(tokens.refreshToken);
      const asksAgain = consentMayRenew(parametersFor(provider, this.#options, approach), reply);
      return { tokens, again: asksAgain ? { ...approach, consent: true } : undefined };
    } catch (error) {
      const refusesScope = isRefusal(error) && scopeRefusals.includes(error.error);
      const again = refusesScope && withFewerScopes(provider, this.#options, approach);
      return again ? { again } : explain(error);
    }
  }

  /** Undefined when the provider will renew this login no more. Throws when it cannot be asked. */
  refresh(refreshToken: string): Promise<OidcTokens | undefined> {
    const shared = this.#refreshes.get(refreshToken);
    if (shared) return shared;
    const forget = () => this.#refreshes.delete(refreshToken);
    const outcome = this.#refresh(refreshToken);
    this.#refreshes.set(refreshToken, outcome);
    // A token that was not rotated can be used again, and must be once what it brought has run out.
    outcome.then(
      (next) => (next?.refreshToken === refreshToken ? forget() : setTimeout(forget, shareRefreshMs).unref()),
      forget,
    );
    return outcome;
  }

  async #refresh(refreshToken: string): Promise<OidcTokens | undefined> {
    try {
      const reply = await openid.refreshTokenGrant(await this.#configure(), refreshToken);
      return reply.id_token
        ? { idToken: reply.id_token, refreshToken: reply.refresh_token ?? refreshToken }
        : undefined;
    } catch (error) {
      return error instanceof openid.ResponseBodyError && error.status !== 429 ? undefined : explain(error);
    }
  }

  /** Where the provider lets it be done. */
  async revoke(refreshToken: string): Promise<void> {
    const configuration = await this.#configure();
    if (!configuration.serverMetadata().revocation_endpoint) return;
    await openid.tokenRevocation(configuration, refreshToken).catch(explain);
  }

  async #configure(): Promise<openid.Configuration> {
    const { issuer, clientId, clientSecret, caCerts } = this.#options;
    this.#configuration ??= await openid
      .discovery(issuer, clientId, undefined, clientSecret ? withSecret(clientSecret) : openid.None(), {
        timeout: 15,
        execute: issuer.protocol === 'http:' && isLoopback(issuer.hostname) ? [openid.allowInsecureRequests] : [],
        [openid.customFetch]: fetchTransport({ ...networkFromEnv(), caCerts }),
      })
      .catch(explain);
    return this.#configuration;
  }
}

function withSecret(secret: string): openid.ClientAuth {
  return (server, ...rest) => {
    const inBody = server.token_endpoint_auth_methods_supported?.includes('client_secret_post');
    (inBody ? openid.ClientSecretPost : openid.ClientSecretBasic)(secret)(server, ...rest);
  };
}

function isRefusal(error: unknown): error is openid.ResponseBodyError | openid.AuthorizationResponseError {
  return error instanceof openid.ResponseBodyError || error instanceof openid.AuthorizationResponseError;
}

function explain(error: unknown): never {
  if (error instanceof StrakeError) throw error;
  if (isRefusal(error)) {
    const reason = [error.error, error.error_description].filter(Boolean).join(': ');
    throw new StrakeError(`the identity provider refused the login: ${reason}`, { code: 'unauthorized' });
  }
  const cause = error instanceof Error && error.cause instanceof Error ? error.cause : error;
  throw new StrakeError(`the identity provider gave no usable answer: ${messageOf(cause)}`, {
    code: 'unavailable',
    waysOn: ["check the dashboard's issuer, client id, client secret and certificate authority"],
  });
}
