// The flags that `strake dashboard` takes, and that `strake controller install` hands on to it.
import { InvalidArgumentError, Option } from 'commander';
import { isLoopback, StrakeError } from '../base/index.ts';
import { commaList, repeated } from './flags.ts';

export interface SiteFlags {
  publicUrl?: URL[];
  clusterName?: string;
  carvel?: boolean;
  helm?: boolean;
  oidcIssuer?: URL;
  oidcClientId?: string;
  oidcScopes?: string[];
  oidcParam?: string[];
}

export function siteOptions(): Option[] {
  return [
    new Option('--public-url <url>', 'the address that users open, path included; repeatable').argParser(
      (value, earlier: URL[] = []) => [...earlier, webAddress(value)],
    ),
    new Option('--cluster-name <name>', 'what a shared dashboard calls its own cluster'),
    new Option('--carvel', 'offer Carvel packages; --carvel=false does not (default: true)'),
    new Option('--helm', 'offer Helm charts; --helm=false does not (default: true)'),
    new Option('--oidc-issuer <url>', 'the identity provider that the clusters trust').argParser(issuerAddress),
    new Option('--oidc-client-id <id>', "the dashboard's client there"),
    new Option('--oidc-scopes <scopes>', 'in place of email, profile, groups and offline_access').argParser(commaList),
    new Option('--oidc-param <name=value>', 'for the authorization request; repeatable').argParser(parameter),
  ];
}

function webAddress(value: string): URL {
  const url = URL.canParse(value) ? new URL(value) : undefined;
  if (url && /^https?:$/.test(url.protocol) && url.href === url.origin + url.pathname) return url;
  throw new InvalidArgumentError('Write an address such as https://apps.example.com/strake.');
}

function issuerAddress(value: string): URL {
  const url = webAddress(value);
  if (url.protocol === 'https:' || isLoopback(url.hostname)) return url;
  throw new InvalidArgumentError('An issuer must be https://, unless it is on loopback.');
}

function parameter(value: string, earlier?: string[]): string[] {
  if (!/^\w+=/.test(value)) throw new InvalidArgumentError('Write a name and a value, such as access_type=offline.');
  return repeated(value, earlier);
}

/** The one path that `--base-path` and every `--public-url` agree on: empty, or with a slash at its start alone. */
export function basePathOf({ publicUrl = [], basePath }: SiteFlags & { basePath?: string }): string {
  const given = [
    basePath ?? [],
    publicUrl.map(({ pathname }) => (pathname === '/' && basePath ? basePath : pathname)),
  ].flat();
  const [path = '', other] = new Set(given.map((text) => text.replace(/^\/?/, '/').replace(/\/+$/, '')));
  if (other !== undefined) {
    throw new StrakeError(`the dashboard cannot be under both ${path || '/'} and ${other || '/'}`, { code: 'usage' });
  }
  if (/^(\/[\w~-][\w.~-]*)*$/.test(path)) return path;
  throw new StrakeError(`${JSON.stringify(path)} cannot be the dashboard's path`, {
    code: 'usage',
    waysOn: ['use letters, digits and . _ ~ - between the slashes, as in /tools/strake'],
  });
}

/** Undefined without any of the OIDC flags, unless they are `needed`. */
export function oidcOf(flags: SiteFlags, needed = false) {
  const { oidcIssuer: issuer, oidcClientId: clientId, oidcScopes, oidcParam } = flags;
  if (!(needed || issuer || clientId || oidcScopes || oidcParam)) return undefined;
  if (!issuer || !clientId) throw new StrakeError('OIDC needs --oidc-issuer and --oidc-client-id', { code: 'usage' });
  const parameters = Object.fromEntries(oidcParam?.map((pair) => pair.split(/=(.*)/s, 2)) ?? []);
  return { issuer, clientId, scopes: oidcScopes?.flatMap((scopes) => scopes.split(' ')), parameters };
}

/** Turns these flags back into arguments, for the dashboard's pods. */
export function siteArguments(flags: SiteFlags): string[] {
  const given = new Map<string, unknown>(Object.entries(flags));
  return siteOptions().flatMap((option) =>
    [given.get(option.attributeName()) ?? []].flat().map((value) => `${option.long}=${value}`),
  );
}
