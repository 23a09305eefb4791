// Tokens for a cluster from its cloud, through the makers' libraries. Each is loaded only for a config of its type.

import type { CloudIdentity } from '../../../api/index.ts';
import { messageOf, SharedWork, StrakeError } from '../../../base/index.ts';
import type { TokenProvider } from '../../../kube/index.ts';
import type { CloudRequest, Issuer, Token } from './clouds/issuer.ts';

const renewEarlyMs = 60_000;

const issuers: Partial<Record<CloudIdentity['type'], (request: CloudRequest) => Promise<Issuer>>> = {
  GoogleApplicationCredentials: async (request) => (await import('./clouds/google.ts')).google(request),
  AWSWebIdentityCredentials: async (request) => (await import('./clouds/aws.ts')).aws(request),
  AzureServicePrincipalCredentials: async (request) => (await import('./clouds/azure.ts')).azure(request, false),
  AzureWorkloadIdentityCredentials: async (request) => (await import('./clouds/azure.ts')).azure(request, true),
};

/** Asks the cloud again only when a token is about to expire, or has been refused. */
export async function cloudTokens(type: CloudIdentity['type'], request: CloudRequest): Promise<TokenProvider> {
  const issue = await issuers[type]?.(request);
  if (!issue) {
    throw new StrakeError(`the identity type ${type} is not supported`, {
      code: 'unsupported',
      waysOn: ['use a kubeconfig with a token, or with a credential plugin'],
    });
  }
  let token: Token | undefined;
  let renewal: SharedWork<string> | undefined;
  const renew = async () => {
    token = await issue().catch((error) => {
      throw new StrakeError(`${type} gave no token: ${messageOf(error)}`, { code: 'unauthorized' });
    });
    return token.value;
  };
  return ({ refused, signal }) => {
    if (token && token.value !== refused && Date.now() < token.expiresAt - renewEarlyMs) return token.value;
    if (!renewal?.joinable) renewal = new SharedWork(renew);
    return renewal.join(signal);
  };
}
