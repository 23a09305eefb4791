import { isUtf8 } from 'node:buffer';
import type { VaultRef } from '../../api/index.ts';
import { keyedData } from '../../api/index.ts';
import { canonicalJson, parseJson, StrakeError, valueAt } from '../../base/index.ts';
import { builtin } from '../../kube/index.ts';
import { parseUrl, readAll, type SourceContext, send } from '../../sources/index.ts';
import type { Runtime } from '../runtime/index.ts';
import type { Values } from './secret.ts';

/** Leaves exactly these keys in an entry of Vault's KV store. Equal values make no new version. */
export async function writeToVault(
  { client, cache, settings }: Runtime,
  vault: VaultRef,
  values: Values,
  home: string | undefined,
  { mask, signal }: Pick<SourceContext, 'mask' | 'signal'>,
): Promise<void> {
  const { name, key = 'token', namespace } = vault.tokenSecretRef;
  const secret = await client.get(builtin.secret, { namespace: home ?? namespace, name }, { signal });
  const text = (key: string) => new TextDecoder().decode(secret && keyedData(secret).data[key]).trim();
  if (!/^[!-~]+$/.test(text(key))) {
    throw new StrakeError(`the Secret ${name} has no token under the key ${key}`, { code: 'not-found' });
  }
  mask.addCredential(text(key));
  const network = {
    ...settings.network,
    caCerts: [settings.network.caCerts, text('ca.crt')].join('\n').trim() || undefined,
  };
  const context: SourceContext = {
    mask,
    cache,
    network,
    signal,
    tenantGuard: true,
    ambientCredentials: false,
  };
  const request = {
    url: urlOf(vault),
    credentials: { 'x-vault-token': text(key) },
    headers: vault.namespace ? { 'x-vault-namespace': vault.namespace } : undefined,
  };
  const call = async (method: string, body?: Buffer) => {
    const reply = await send({ ...request, method, body }, context);
    return { status: reply.status, answer: parseJson(await readAll(reply.body, "Vault's answer")) };
  };

  const data = Object.fromEntries(
    [...values].map(([key, bytes]) => [key, bytes.toString(isUtf8(bytes) ? 'utf8' : 'base64')]),
  );
  const wanted = vault.kvVersion === 1 ? data : { data };
  const stored = valueAt((await call('GET')).answer, 'data', ...(vault.kvVersion === 1 ? [] : ['data']));
  if (canonicalJson(stored) === canonicalJson(data)) return;
  const { status } = await call('POST', Buffer.from(JSON.stringify(wanted)));
  if (status < 300) return;
  const hint = { 403: "check the token and its policy's paths", 404: 'check mount and kvVersion' }[status];
  throw new StrakeError(`the server answered ${status}${hint ? `: ${hint}` : ''}`, { code: 'unavailable' });
}

function urlOf({ address, mount = 'secret', path, kvVersion }: VaultRef): URL {
  const steps = [mount, kvVersion === 1 ? '' : 'data', path].flatMap((part) => part.split('/')).filter(Boolean);
  if (steps.some((step) => /^\.\.?$/.test(step))) throw new StrakeError('its path holds . or ..', { code: 'invalid' });
  const url = parseUrl(address, ['https', 'http']);
  url.pathname = [url.pathname.replace(/(?<!\/)\/+$/, ''), 'v1', ...steps.map(encodeURIComponent)].join('/');
  return url;
}
