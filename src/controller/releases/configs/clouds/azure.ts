import { ConfidentialClientApplication } from '@azure/msal-node';
import { isObject, type JsonObject, parseJson, readUserFile, StrakeError, stringAt } from '../../../../base/index.ts';
import { azureTransport } from '../../../../sources/index.ts';
import { type CloudRequest, contextOf, type Issuer, refuse } from './issuer.ts';

/** The application that stands for every AKS cluster's API server. */
const aksServerId = '6dae42f8-4368-4678-94ff-3960e28e3630';

export function azure({ kubeconfig, secret = '{}', forTenant, network }: CloudRequest, federated: boolean): Issuer {
  const given = parseJson(secret);
  if (!isObject(given)) throw new StrakeError('the Azure identity is not a JSON object', { code: 'invalid' });
  if (forTenant && federated) refuse("cannot be a workload identity, which is the controller's");
  const need = (field: string, variable?: string) =>
    fieldOf(given, field, federated && variable ? process.env[variable] : undefined);
  const named = stringAt(given, 'authorityHost') ?? stringAt(given, 'activeDirectoryEndpointUrl');
  const login = new URL(named ?? process.env.AZURE_AUTHORITY_HOST ?? 'https://login.microsoftonline.com');
  if (forTenant && named && !/^login\.(microsoftonline\.(com|us)|chinacloudapi\.cn)$/.test(login.host)) {
    refuse("may sign in only at Microsoft's servers");
  }
  const tokenFile = federated && need('federatedTokenFile', 'AZURE_FEDERATED_TOKEN_FILE');
  const application = new ConfidentialClientApplication({
    auth: {
      clientId: need('clientId', 'AZURE_CLIENT_ID'),
      authority: `${login.origin}/${encodeURIComponent(need('tenantId', 'AZURE_TENANT_ID'))}`,
      knownAuthorities: [login.host],
      ...(tokenFile
        ? { clientAssertion: async () => readUserFile(tokenFile).toString().trim() }
        : { clientSecret: need('clientSecret') }),
    },
    system: { networkClient: azureTransport(network) },
  });
  const args = kubeconfig.users.get(contextOf(kubeconfig).user ?? '')?.exec?.args ?? [];
  const serverId = /--server-id[= ](\S+)/.exec(args.join(' '))?.[1] ?? aksServerId;
  return async () => {
    const result = await application.acquireTokenByClientCredential({
      scopes: [`${serverId}/.default`],
      skipCache: true,
    });
    return { value: result?.accessToken ?? '', expiresAt: result?.expiresOn?.getTime() ?? 0 };
  };
}

function fieldOf(given: JsonObject, field: string, fallback: string | undefined): string {
  const value = stringAt(given, field) || fallback;
  if (value) return value;
  throw new StrakeError(`the Azure identity lacks ${field}`, { code: 'invalid' });
}
