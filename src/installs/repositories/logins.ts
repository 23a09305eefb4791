// Which servers a repository's login goes to.
import { annotations, type HelmRepository, keyedData, type PackageRepository } from '../../api/index.ts';
import { type JsonObject, objectAt, StrakeError, stringAt } from '../../base/index.ts';
import { builtin, unlessForbidden } from '../../kube/index.ts';
import { mayBeSentTo, parseImageRef, serverOf } from '../../sources/index.ts';
import type { Caller } from '../install.ts';
import { fieldManager } from '../objects/target.ts';

export type Repository = HelmRepository | PackageRepository;

const fetchTypes = ['imgpkgBundle', 'image', 'git', 'http', 'inline'] as const;

/** The part of a spec that holds the address and the login. */
export function sourceOf({ spec }: { spec: JsonObject }) {
  if (!('fetch' in spec)) return { type: 'helm' as const, source: spec, url: stringAt(spec, 'url') };
  const type = fetchTypes.find((type) => objectAt(spec.fetch, type)) ?? 'inline';
  const source = objectAt(spec.fetch, type) ?? {};
  return { type, source, url: stringAt(source, type === 'imgpkgBundle' ? 'image' : 'url') };
}

export function secretNameOf(repository: { spec: JsonObject }): string | undefined {
  return stringAt(sourceOf(repository).source, 'secretRef', 'name');
}

/** As `strake.dev/login-for` names it. */
export function repositoryServerOf(repository: { spec: JsonObject }): string {
  const { type, url = '' } = sourceOf(repository);
  try {
    return type === 'image' || type === 'imgpkgBundle' ? parseImageRef(url).registry : serverOf(url);
  } catch {
    // A stored address may be no address at all, and must still be open to an edit.
    return url;
  }
}

/** Throws if an edit that says nothing of the login would send it to another server. */
export async function refuseMovedLogin(
  { client, signal }: Caller,
  live: Repository,
  after: { spec: JsonObject },
  wayOn: (secret: string) => string,
): Promise<void> {
  const [name, from, to] = [secretNameOf(live), repositoryServerOf(live), repositoryServerOf(after)];
  if (!name || name !== secretNameOf(after) || from === to) return;
  const place = { namespace: live.metadata.namespace, name };
  const login = keyedData(await client.get(builtin.secret, place, { signal }).catch(unlessForbidden));
  if (login && mayBeSentTo({ ...login, servers: login.servers ?? [from] }, to)) return;
  throw new StrakeError(`the login was given for ${from}, and the new address is on ${to}`, {
    code: 'needs-consent',
    waysOn: [wayOn(name)],
  });
}

/** For a user who has named a Secret for a repository: if that is kept to certain servers, this adds the repository's. */
export async function extendLogin(
  { client, signal }: Caller,
  namespace: string,
  repository: { spec: JsonObject },
): Promise<void> {
  const [name, server] = [secretNameOf(repository), repositoryServerOf(repository)];
  const secret = name && (await client.get(builtin.secret, { namespace, name }, { signal }).catch(unlessForbidden));
  if (!secret || mayBeSentTo(keyedData(secret), server)) return;
  const servers = [...(keyedData(secret).servers ?? []), server].join(', ');
  const { resourceVersion } = secret.metadata;
  const body = { metadata: { resourceVersion, annotations: { [annotations.loginFor]: servers } } };
  await client.patch(builtin.secret, secret.metadata, { format: 'merge', body }, { fieldManager, signal });
}
