import { GoogleAuth } from 'google-auth-library';
import { isObject, parseJson, StrakeError, stringAt } from '../../../../base/index.ts';
import { fetchTransport } from '../../../../sources/index.ts';
import { type CloudRequest, type Issuer, refuse } from './issuer.ts';

export function google({ secret, forTenant, network }: CloudRequest): Issuer {
  const key = secret === undefined ? undefined : parseJson(secret);
  if (secret !== undefined && !isObject(key)) {
    if (/\s|^\{/.test(secret.trim()))
      throw new StrakeError('the Google identity is neither JSON nor a token', { code: 'invalid' });
    return async () => ({ value: secret.trim(), expiresAt: Number.POSITIVE_INFINITY });
  }
  if (forTenant && stringAt(key, 'type') !== 'service_account') refuse("must be a service account's key");
  const scopes = ['cloud-platform', 'userinfo.email'].map((scope) => `https://www.googleapis.com/auth/${scope}`);
  return async () => {
    const clientOptions = { transporterOptions: { fetchImplementation: fetchTransport(network) } };
    const auth = new GoogleAuth({ scopes, clientOptions });
    const client = isObject(key) ? auth.fromJSON({ ...key, scopes } as object, clientOptions) : await auth.getClient();
    const { token } = await client.getAccessToken();
    return { value: token ?? '', expiresAt: client.credentials.expiry_date ?? Date.now() + 5 * 60_000 };
  };
}
