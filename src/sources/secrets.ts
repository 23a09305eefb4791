import { StrakeError } from '../base/index.ts';
import type { KeyedData, SourceContext } from './context.ts';
import { mayBeSentTo, serverOf } from './net/servers.ts';
import { basicAuth } from './net/url.ts';

export async function readKeyed(
  kind: 'Secret' | 'ConfigMap',
  name: string,
  context: SourceContext,
): Promise<KeyedData> {
  const found = await (kind === 'Secret' ? context.readSecret?.(name) : context.readConfigMap?.(name));
  if (kind === 'Secret') for (const [key, bytes] of Object.entries(found?.data ?? {})) context.mask.addFile(bytes, key);
  if (found) return found;
  throw new StrakeError(`${kind} ${name} was not found`, {
    code: 'not-found',
    waysOn: ["create it in the app's namespace; without a cluster, put it in the file beside what names it"],
  });
}

/** The credentials and TLS settings with which a source reaches its server. */
export interface Access {
  /** The values of its Secret; none without one. */
  values: Readonly<Record<string, string | undefined>>;
  secretName?: string;
  /** The context, with the source's own TLS settings added. */
  context: SourceContext;
}

const caKey = 'ca.crt';

/**
 * Reads a source's Secret. `url` is where its login would go. Keys other than `known` are reported, since they are likely
 * misspelt.
 */
export async function readAccess(
  { url, secretName, skipTlsVerify }: { url: string | undefined; secretName?: string; skipTlsVerify?: boolean },
  known: readonly string[],
  context: SourceContext,
): Promise<Access> {
  const secret: KeyedData = secretName ? await readKeyed('Secret', secretName, context) : { data: {} };
  const { data, servers = [] } = secret;
  if (url !== undefined && !mayBeSentTo(secret, url)) {
    const [given, server] = [servers.join(', '), serverOf(url)];
    throw new StrakeError(`the login in the Secret ${secretName} is for ${given}, and is not sent to ${server}`, {
      code: 'forbidden',
      waysOn: [
        `give a login for ${server}`,
        `if this one is meant for it too, annotate the Secret with strake.dev/login-for: ${given}, ${server}`,
      ],
    });
  }
  // `echo` leaves a newline at the end, which no server expects.
  const text = (bytes: Uint8Array) => new TextDecoder().decode(bytes).replace(/(?<![\r\n])[\r\n]+$/, '');
  const values = Object.fromEntries(Object.entries(data).map(([key, bytes]) => [key, text(bytes)]));
  const unknown = Object.keys(values).filter((key) => key !== caKey && !known.includes(key));
  if (unknown.length > 0) {
    const message = `Secret ${secretName} has keys that this kind of source does not read: ${unknown.join(', ')}`;
    if (unknown.length === Object.keys(values).length) {
      throw new StrakeError(message, { code: 'invalid', waysOn: [`use ${[...known, caKey].join(', ')}`] });
    }
    context.onEvent?.({ type: 'warning', message });
  }
  const network = { ...context.network };
  if (values[caKey]) network.caCerts = `${network.caCerts ?? ''}\n${values[caKey]}`;
  if (skipTlsVerify) network.skipTlsVerify = ['*'];
  return { values, secretName, context: { ...context, network } };
}

export const httpKeys = ['username', 'password', 'token'];

/** The `Authorization` header that a basic or bearer Secret stands for. */
export function authorizationOf({ values: { username, password, token } }: Access): string | undefined {
  if (token) return `Bearer ${token}`;
  return username || password ? basicAuth(username ?? '', password ?? '') : undefined;
}
