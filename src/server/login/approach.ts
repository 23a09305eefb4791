// What a login asks of the provider. Providers differ in ways that their metadata does not tell, so a login starts with
// the request that locks nobody out, and goes back with another when the answer calls for it.

/** What the dashboard's manager has set. */
export interface Preferences {
  scopes?: readonly string[];
  /** Added to the authorization request. An empty value takes a parameter out. */
  parameters?: Record<string, string>;
}

export interface Approach {
  /** Default scopes that are left out. */
  without: readonly string[];
  consent: boolean;
}

interface Metadata {
  scopes_supported?: readonly string[];
  grant_types_supported?: readonly string[];
}

const offline = 'offline_access';
const usefulScopes = ['email', 'profile', 'groups', offline];
/** In the order in which they are tried. A refusal does not say which scope it is about. */
const omissions = [[], [offline], ['groups'], ['groups', offline]];

/** The parameters of the authorization request, but for those that are new each time. */
export function parametersFor(
  provider: Metadata,
  preferences: Preferences,
  approach: Approach,
): Record<string, string> {
  const { scopes_supported: offered = ['email', 'profile'], grant_types_supported: grants = [] } = provider;
  const scopes =
    preferences.scopes ?? usefulScopes.filter((scope) => offered.includes(scope) && !approach.without.includes(scope));
  return {
    // Google's way to ask for a refresh token.
    ...(grants.includes('refresh_token') && !offered.includes(offline) && { access_type: 'offline' }),
    // Never the first resort: Entra ID then asks for consent anew, which ordinary users may not be allowed to give.
    ...(approach.consent && { prompt: 'consent' }),
    ...preferences.parameters,
    scope: [...new Set(['openid', ...scopes])].join(' '),
  };
}

/**
 * Whether a refresh token was asked for and withheld in the way of a provider that gives one only with `prompt=consent`:
 * the standard allows that, and Google does so from a user's second login on. One that has granted the scope, as Dex does
 * for a connector that cannot refresh, has none to give.
 */
export function consentMayRenew(
  asked: Record<string, string>,
  reply: { refresh_token?: string; scope?: string },
): boolean {
  if (reply.refresh_token || asked.prompt !== undefined) return false;
  const isOffline = (scope = '') => scope.split(' ').includes(offline);
  return asked.access_type === 'offline' || (isOffline(asked.scope) && !isOffline(reply.scope ?? asked.scope));
}

/** The next request after a scope was refused, if one is left. Keycloak lists all scopes of a realm, not the client's. */
export function withFewerScopes(provider: Metadata, preferences: Preferences, refused: Approach): Approach | undefined {
  const scopeOf = (approach: Approach) => parametersFor(provider, preferences, approach).scope;
  const approaches = omissions.map((without) => ({ ...refused, without }));
  const scopes = approaches.map(scopeOf);
  const tried = scopes.slice(0, scopes.indexOf(scopeOf(refused)) + 1);
  return approaches.find((approach) => !tried.includes(scopeOf(approach)));
}
