import { ConfidentialClientApplication, ManagedIdentityApplication } from '@azure/msal-node';
import { parseJson, readUserText, StrakeError, stringAt } from '../../../base/index.ts';
import type { ExpiringLogin, SourceContext } from '../../context.ts';
import { readBody, send } from '../../net/http.ts';
import { azureTransport } from '../../net/library-transports.ts';

/** A token for this audience opens registries, and nothing else in Azure. */
const resource = 'https://containerregistry.azure.net';
/** The registry's token lasts three hours, and the answer does not say so. */
const lifetimeMs = 60 * 60_000;

/** Trades a token of Entra ID for the registry's own refresh token. */
export async function acrLogin(registry: string, context: SourceContext): Promise<ExpiringLogin> {
  const form = { grant_type: 'access_token', service: registry, access_token: await entraToken(context) };
  const request = {
    url: new URL(`https://${registry}/oauth2/exchange`),
    method: 'POST',
    headers: { 'content-type': 'application/x-www-form-urlencoded' },
    body: Buffer.from(new URLSearchParams(form).toString()),
  };
  const reply = await send(request, context);
  const identityToken = stringAt(parseJson(await readBody(reply, context)), 'refresh_token');
  if (!identityToken) throw new StrakeError(`${registry} answered ${reply.status}`, { code: 'unauthorized' });
  return { login: { identityToken }, expiresAt: Date.now() + lifetimeMs };
}

/** Of the workload identity or the service principal that the environment names, else of the node's managed identity. */
async function entraToken({ network }: SourceContext): Promise<string> {
  const { env } = process;
  const { AZURE_CLIENT_ID: clientId, AZURE_CLIENT_SECRET: clientSecret, AZURE_FEDERATED_TOKEN_FILE: tokenFile } = env;
  if (!clientId || !(clientSecret || tokenFile)) {
    // The library's own transport, since the node's metadata service must not be asked through a proxy.
    const managed = new ManagedIdentityApplication({ managedIdentityIdParams: { userAssignedClientId: clientId } });
    return (await managed.acquireToken({ resource })).accessToken;
  }
  const login = new URL(env.AZURE_AUTHORITY_HOST || 'https://login.microsoftonline.com');
  const application = new ConfidentialClientApplication({
    auth: {
      clientId,
      authority: `${login.origin}/${env.AZURE_TENANT_ID}`,
      knownAuthorities: [login.host],
      ...(tokenFile ? { clientAssertion: readUserText(tokenFile).trim() } : { clientSecret }),
    },
    system: { networkClient: azureTransport(network) },
  });
  return (await application.acquireTokenByClientCredential({ scopes: [`${resource}/.default`] }))?.accessToken ?? '';
}
