// Stand-ins for the providers that people have. Each follows its provider's documented rules on scopes, consent and
// refresh tokens, and no more.
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { IdentityProvider } from '../../src/server/login/identity-provider.ts';
import { startWebServer } from '../support/servers.ts';

const basic = ['openid', 'email', 'profile'];
const offline = 'offline_access';

/** `grant` gets the authorization request, and gives an `error`, or a `tokenError`, or the fields of the tokens' reply. */
const keycloak = ({ clientScopes, mayGoOffline }) => ({
  offers: [...basic, 'groups', offline],
  grant({ scopes }) {
    if (scopes.some((scope) => ![...basic, ...clientScopes].includes(scope))) return { error: 'invalid_scope' };
    if (scopes.includes(offline) && !mayGoOffline) return { tokenError: 'not_allowed' };
    return { refresh_token: 'r', scope: scopes.join(' ') };
  },
});

const google = ({ isReturning }) => ({
  offers: basic,
  grant({ scopes, access_type, prompt }) {
    if (scopes.includes(offline)) return { error: 'invalid_scope' };
    const renews = access_type === 'offline' && (!isReturning || prompt === 'consent');
    return { refresh_token: renews ? 'r' : undefined, scope: scopes.join(' ') };
  },
});

const providers = {
  'Entra ID, where only administrators may consent': {
    offers: [...basic, offline],
    grant: ({ prompt }) => (prompt ? { error: 'consent_required' } : { refresh_token: 'r', scope: basic.join(' ') }),
  },
  Dex: { offers: [...basic, 'groups', offline], grant: () => ({ refresh_token: 'r' }) },
  'Dex with SAML': { offers: [...basic, 'groups', offline], grant: () => ({}) },
  Okta: { offers: [...basic, 'groups', offline], grant: ({ scope }) => ({ refresh_token: 'r', scope }) },
  'Okta without the refresh grant': { offers: [...basic, offline], grant: () => ({ scope: basic.join(' ') }) },
  'Google, the first time': google({ isReturning: false }),
  'Google, later': google({ isReturning: true }),
  Keycloak: keycloak({ clientScopes: ['groups', offline], mayGoOffline: true }),
  "Keycloak with another client's groups": keycloak({ clientScopes: [offline], mayGoOffline: true }),
  'Keycloak with no offline role': keycloak({ clientScopes: ['groups', offline], mayGoOffline: false }),
  'Keycloak with neither': keycloak({ clientScopes: [], mayGoOffline: false }),
  'a provider that refuses all': { offers: [...basic, offline], grant: () => ({ error: 'invalid_scope' }) },
};

/** Gives a function that signs in as a browser would. */
async function loginAt(name: string, preferences = {}) {
  const { offers, grant } = providers[name];
  const web = await startWebServer(async (request, response) => {
    const answer = (status, body) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    if (request.method === 'GET') {
      const endpoints = { authorization_endpoint: `${web.url}/authorize`, token_endpoint: `${web.url}/token` };
      const grant_types_supported = ['authorization_code', 'refresh_token'];
      return answer(200, { issuer: web.url, ...endpoints, scopes_supported: offers, grant_types_supported });
    }
    const { tokenError, nonce, ...reply } = JSON.parse(new URLSearchParams(await text(request)).get('code'));
    if (tokenError) return answer(400, { error: tokenError });
    const iat = Math.floor(Date.now() / 1000);
    const parts = [{ alg: 'RS256' }, { iss: web.url, aud: 'strake', sub: 'ada', iat, exp: iat + 600, nonce }, ''];
    const id_token = parts.map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.');
    return answer(200, { ...reply, id_token, access_token: 'a', token_type: 'Bearer' });
  });
  onTestFinished(web.stop);
  const provider = new IdentityProvider({ issuer: new URL(web.url), clientId: 'strake', ...preferences });

  return async function signIn(approach = undefined, trips = 1) {
    const { url, checks } = await provider.begin('http://127.0.0.1/auth/callback', approach);
    const asked = Object.fromEntries(url.searchParams);
    const scopes = asked.scope.split(' ');
    const { error, ...granted } = grant({ ...asked, scopes });
    const answer = error ? { error } : { code: JSON.stringify({ ...granted, nonce: asked.nonce }) };
    const { tokens, again } = await provider.finish(
      `?${new URLSearchParams({ ...answer, state: asked.state })}`,
      checks,
    );
    if (again) return signIn(again, trips + 1);
    return { trips, renews: Boolean(tokens.refreshToken), groups: scopes.includes('groups') };
  };
}

test.for([
  ['Entra ID, where only administrators may consent', { trips: 1, renews: true, groups: false }],
  ['Dex', { trips: 1, renews: true, groups: true }],
  ['Dex with SAML', { trips: 1, renews: false, groups: true }],
  ['Okta', { trips: 1, renews: true, groups: true }],
  ['Okta without the refresh grant', { trips: 2, renews: false, groups: false }],
  ['Google, the first time', { trips: 1, renews: true, groups: false }],
  ['Google, later', { trips: 2, renews: true, groups: false }],
  ['Keycloak', { trips: 1, renews: true, groups: true }],
  ['Keycloak with no offline role', { trips: 2, renews: true, groups: true }],
  ["Keycloak with another client's groups", { trips: 3, renews: true, groups: false }],
  ['Keycloak with neither', { trips: 4, renews: true, groups: false }],
])('a user signs in at %s with no setting', async ([name, outcome]) => {
  expect(await (await loginAt(name))()).toEqual(outcome);
});

test('a provider that needs consent is asked for it at once from then on', async () => {
  const signIn = await loginAt('Google, later');

  expect([await signIn(), await signIn()]).toMatchObject([{ trips: 2 }, { trips: 1, renews: true }]);
});

test("the manager's scopes and prompt are not second-guessed", async () => {
  const withoutConsent = await loginAt('Google, later', { parameters: { prompt: '' } });
  const withGroups = await loginAt("Keycloak with another client's groups", { scopes: ['groups'] });

  expect(await withoutConsent()).toMatchObject({ trips: 1, renews: false });
  await expect(withGroups()).rejects.toThrow('invalid_scope');
});

test('the tries come to an end', async () => {
  await expect((await loginAt('a provider that refuses all'))()).rejects.toThrow('invalid_scope');
});
