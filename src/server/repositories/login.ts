// The Secret that holds a repository's login. It is written here, and never read back to a browser.

import { annotations } from '../../api/index.ts';
import { StrakeError } from '../../base/index.ts';
import { fieldManager } from '../../installs/index.ts';
import { builtin, type ObjectName } from '../../kube/index.ts';
import type { PackageKind, RequestScope } from '../catalog/index.ts';
import type { Login } from './wire.ts';

const madeFor = 'strake.dev/login-of';

export interface RepositoryName {
  kind: PackageKind;
  name: string;
}

export function loginName({ kind, name }: RepositoryName): string {
  return `${name}-${kind}-login`;
}

/** Undefined for a login with nothing in it. */
export function loginData(login: Login): Record<string, string> | undefined {
  const { username, password, token, sshKey, knownHosts, caCertificate } = login;
  if (caCertificate && !caCertificate.includes('-----BEGIN CERTIFICATE-----')) {
    throw new StrakeError('the CA certificate must be in PEM form', { code: 'invalid' });
  }
  const values = {
    username,
    password,
    token,
    'ssh-privatekey': sshKey,
    'ssh-knownhosts': knownHosts,
    'ca.crt': caCertificate,
  };
  const entries = Object.entries(values).flatMap(([key, text]) =>
    text ? [[key, Buffer.from(text).toString('base64')]] : [],
  );
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

async function findLogin({ client, namespace, signal }: RequestScope, repository: RepositoryName) {
  const place: ObjectName = { namespace, name: loginName(repository) };
  const live = await client.get(builtin.secret, place, { metadataOnly: true, signal });
  return { place, live, isOurs: live?.metadata.annotations?.[madeFor] === `${repository.kind}/${repository.name}` };
}

export async function writeLogin(scope: RequestScope, repository: RepositoryName, login: Login): Promise<void> {
  const { client, signal } = scope;
  const { place, live, isOurs } = await findLogin(scope, repository);
  if (live && !isOurs) {
    throw new StrakeError(`the Secret ${place.name} exists, and was not made for this repository`, {
      code: 'exists',
      waysOn: ['choose it as an existing Secret, or give the repository another name'],
    });
  }
  const { [annotations.exportTo]: _, ...others } = live?.metadata.annotations ?? {};
  const marks = {
    ...others,
    [madeFor]: `${repository.kind}/${repository.name}`,
    ...(login.shareWith && { [annotations.exportTo]: login.shareWith }),
  };
  const metadata = { ...live?.metadata, ...place, annotations: marks };
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata, data: loginData(login) };
  await client[live ? 'replace' : 'create'](builtin.secret, secret, { fieldManager, metadataOnly: true, signal });
}

/** Only one that was made here. */
export async function deleteLogin(scope: RequestScope, repository: RepositoryName): Promise<void> {
  const { place, live, isOurs } = await findLogin(scope, repository);
  if (!live || !isOurs) return;
  await scope.client.delete(builtin.secret, place, { preconditions: { uid: live.metadata.uid }, signal: scope.signal });
}
