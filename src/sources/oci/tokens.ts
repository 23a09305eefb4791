import { LRUCache } from 'lru-cache';
import { isLoopback, numberAt, parseJson, StrakeError, stringAt } from '../../base/index.ts';
import type { RegistryLogin, SourceContext } from '../context.ts';
import { idOf } from '../digest.ts';
import { type Headers, type Reply, type Request, readBody, send } from '../net/http.ts';
import { basicAuth, parseUrl } from '../net/url.ts';

export type Challenge = { scheme: 'basic' } | { scheme: 'bearer'; realm: URL; service?: string; scopes: string[] };

/** How a reply of 401 asks to be logged in to. */
export function challengeOf({ headers, url }: Reply, context: SourceContext): Challenge | undefined {
  const header = headers['www-authenticate'] ?? '';
  const bearer = /(?:^|,)\s*bearer\s(.*)/i.exec(header)?.[1];
  if (!bearer) return /(^|,)\s*basic\b/i.test(header) ? { scheme: 'basic' } : undefined;
  const parameter = (name: string) => {
    const [, quoted, bare] = new RegExp(`(?:^|[\\s,])${name}=(?:"([^"]*)"|([^\\s,]*))`, 'i').exec(bearer) ?? [];
    return quoted ?? bare;
  };
  const realm = parseUrl(parameter('realm') ?? '', ['http', 'https'], url);
  if (
    realm.protocol === 'http:' &&
    url.protocol === 'https:' &&
    !isLoopback(url.hostname) &&
    !context.network?.plainHttpRegistries
  ) {
    throw new StrakeError(`${url.host} asks for a login over plain HTTP, at ${realm.host}`, { code: 'forbidden' });
  }
  return {
    scheme: 'bearer',
    realm,
    service: parameter('service'),
    scopes: parameter('scope')?.split(' ').filter(Boolean) ?? [],
  };
}

/** Whether one scope, such as `repository:shop:pull,push`, has all the actions of another on the same thing. */
export function coversScope(held: string, wanted: string): boolean {
  const subjectOf = (scope: string) => scope.slice(0, scope.lastIndexOf(':') + 1);
  const actionsOf = (scope: string) => scope.slice(subjectOf(scope).length).split(',');
  return subjectOf(held) === subjectOf(wanted) && actionsOf(wanted).every((action) => actionsOf(held).includes(action));
}

export interface TokenRequest {
  realm: URL;
  service?: string;
  scopes: readonly string[];
  login: RegistryLogin | undefined;
}

const tokens = new LRUCache<string, string>({ max: 4096 });

/** A bearer token, from before if it is still good and is not the one that was just `refused`. */
export function tokenFor(
  request: TokenRequest,
  refused: string | undefined,
  refusal: (reply: Reply) => Error,
  context: SourceContext,
): Promise<string> {
  const key = idOf('token', request.realm.href, request.service, request.scopes, request.login, context.tenantGuard);
  return context.cache.flights.share(key, context.signal, async () => {
    const known = tokens.get(key);
    if (known && `Bearer ${known}` !== refused) return known;
    const reply = await send(httpRequestFor(request), context);
    if (reply.status !== 200) throw refusal(reply);
    const answer = parseJson(await readBody(reply, context));
    const token = stringAt(answer, 'token') || stringAt(answer, 'access_token');
    if (!token || token.length > 65_536)
      throw new StrakeError(`${request.realm.host} answered without a token`, { code: 'unavailable' });
    // A token lasts a minute unless the answer says otherwise. It is dropped a tenth early, so that it cannot expire in
    // flight.
    tokens.set(key, token, { ttl: (numberAt(answer, 'expires_in') || 60) * 900 });
    return token;
  });
}

function httpRequestFor({ realm, service, scopes, login }: TokenRequest): Request {
  if (login?.identityToken) {
    const form = new URLSearchParams({
      grant_type: 'refresh_token',
      refresh_token: login.identityToken,
      client_id: 'strake',
      service: service ?? '',
      scope: scopes.join(' '),
    });
    const headers = { 'content-type': 'application/x-www-form-urlencoded' };
    return { url: realm, method: 'POST', headers, body: Buffer.from(form.toString()) };
  }
  const url = new URL(realm);
  if (service) url.searchParams.set('service', service);
  for (const scope of scopes) url.searchParams.append('scope', scope);
  return { url, credentials: basicCredentials(login) };
}

export function basicCredentials({ username = '', password = '' }: RegistryLogin = {}): Headers {
  return username || password ? { authorization: basicAuth(username, password) } : {};
}
