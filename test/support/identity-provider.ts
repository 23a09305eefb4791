import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import Provider from 'oidc-provider';
import { inject } from 'vitest';
import { createAuthority } from '../../src/sandbox/index.ts';
import { startWebServer } from './servers.ts';

const client = { client_id: 'strake', client_secret: 'a secret: with +signs' };
const form = '<!doctype html><title>Provider</title><form method="post"><input name="user"><button>Continue</button>';

/**
 * A real OpenID provider on loopback, which takes anybody's word for their name. It demands PKCE, and a refresh token
 * that is used twice ends its login. It answers once `serve` has been given the dashboard's address.
 */
export async function startIdentityProvider() {
  const authority = createAuthority('identity');
  const web = await startWebServer(undefined, { tls: authority.issue({ name: 'provider', hosts: ['127.0.0.1'] }) });
  // The dashboard tries a refresh once, so a connection must not be closed just as it is used again.
  web.server.keepAliveTimeout = 0;
  const caFile = join(dirname(inject('strakeBin')), `provider-${randomUUID()}.crt`);
  writeFileSync(caFile, authority.cert);
  const key = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' });
  const settings = { idTokenSeconds: 3600, down: false };
  const events: string[] = [];

  function serve(dashboardUrl: string) {
    const provider = new Provider(web.url, {
      clients: [
        {
          ...client,
          redirect_uris: [`${dashboardUrl}auth/callback`],
          grant_types: ['authorization_code', 'refresh_token'],
        },
      ],
      jwks: { keys: [key] },
      cookies: { keys: [randomUUID()] },
      features: { devInteractions: { enabled: false }, revocation: { enabled: true, allowedPolicy: () => true } },
      pkce: { required: () => true },
      rotateRefreshToken: true,
      findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub }) }),
      ttl: {
        IdToken: () => settings.idTokenSeconds,
        ...Object.fromEntries(
          ['AccessToken', 'Grant', 'Interaction', 'RefreshToken', 'Session'].map((name) => [name, 3600]),
        ),
      },
    });
    provider.on('grant.success', ({ oidc }) => events.push(oidc.params.grant_type));
    provider.on('grant.revoked', () => events.push('revoked'));
    const callback = provider.callback();
    web.handler = (request, response) => {
      if (settings.down) return response.writeHead(503).end();
      return request.url.startsWith('/interaction/')
        ? interact(provider, request, response)
        : callback(request, response);
    };
  }

  return {
    issuer: web.url,
    ca: authority.cert,
    settings,
    events,
    serve,
    stop: web.stop,
    dashboardFlags: ['--oidc-issuer', web.url, '--oidc-client-id', client.client_id],
    dashboardEnv: { STRAKE_OIDC_CLIENT_SECRET: client.client_secret, STRAKE_OIDC_CA: authority.cert },
    /** With these, an API server knows the provider's users as `sso:NAME`. */
    apiServerFlags: [
      `--oidc-issuer-url=${web.url}`,
      `--oidc-client-id=${client.client_id}`,
      `--oidc-ca-file=${caFile}`,
      '--oidc-username-prefix=sso:',
    ],
  };
}

async function interact(provider, request, response) {
  const { session, params } = await provider.interactionDetails(request, response);
  // Whoever is signed in here already gives consent unasked.
  if (request.method === 'GET' && !session) return response.writeHead(200, { 'content-type': 'text/html' }).end(form);
  const accountId = session?.accountId ?? new URLSearchParams(await text(request)).get('user');
  if (!accountId) return provider.interactionFinished(request, response, { error: 'access_denied' });
  const grant = new provider.Grant({ accountId, clientId: client.client_id });
  grant.addOIDCScope(params.scope);
  return provider.interactionFinished(request, response, {
    login: { accountId },
    consent: { grantId: await grant.save() },
  });
}
