// The Secret that holds a repository's login. Its credentials are written here, and never read back to a browser.

import { annotations } from '../../api/index.ts';
import { type JsonObject, objectAt, omit, pick, StrakeError, stringAt } from '../../base/index.ts';
import { extendLogin, fieldManager, loginNameOf, repositoryServerOf } from '../../installs/index.ts';
import { builtin, unlessForbidden } from '../../kube/index.ts';
import type { LiveObject, Resource } from '../../manifest/index.ts';
import type { PackageId, RequestScope } from '../catalog/index.ts';
import type { Credentials, Login, LoginSettings } from './wire.ts';

const credentialKeys: Record<keyof Credentials, string> = {
  username: 'username',
  password: 'password',
  token: 'token',
  sshKey: 'ssh-privatekey',
  accessKeyId: 'AWS_ACCESS_KEY_ID',
  secretAccessKey: 'AWS_SECRET_ACCESS_KEY',
};

const settingKeys: Record<Exclude<keyof LoginSettings, 'shareWith'>, string> = {
  caCertificate: 'ca.crt',
  knownHosts: 'ssh-knownhosts',
  region: 'AWS_REGION',
  endpoint: 'AWS_ENDPOINT',
};

export const loginFields = [...Object.keys({ ...credentialKeys, ...settingKeys }), 'shareWith'];

function loginName({ kind, name }: PackageId): string {
  return loginNameOf(kind, name);
}

function isMadeFor({ kind, name }: PackageId, secret: LiveObject | undefined): boolean {
  return secret?.metadata.annotations?.[annotations.loginOf] === `${kind}/${name}`;
}

export function readSecret({ client, namespace, signal }: RequestScope, name: string) {
  return client.get(builtin.secret, { namespace, name }, { signal });
}

export function loginSettingsOf(secret: LiveObject): LoginSettings {
  const decoded = (key: string) => Buffer.from(stringAt(secret, 'data', key) ?? '', 'base64').toString() || undefined;
  return {
    ...Object.fromEntries(Object.entries(settingKeys).map(([field, key]) => [field, decoded(key)])),
    shareWith: secret.metadata.annotations?.[annotations.exportTo],
  };
}

/** A change to a repository's login. Planning one writes nothing. */
export interface LoginPlan {
  /** The Secret that the repository is to name. */
  secretName?: string;
  /** `spec` is the repository's as it is going to be. */
  write(spec: JsonObject, options?: { dryRun: boolean }): Promise<void>;
}

export interface LoginRequest {
  login?: Login;
  /** A Secret that the user has named; empty for none. */
  secretName?: string;
  /** The Secret that the repository names now. */
  present?: string;
}

export async function planLogin(scope: RequestScope, repository: PackageId, request: LoginRequest): Promise<LoginPlan> {
  const { login = { keep: true } } = request;
  checkLogin(login);
  const name = (request.secretName ?? request.present) || undefined;
  if (!login.keep) return planOwnLogin(scope, repository, login, name);

  const changes = loginFields.some((field) => field in login);
  const secret = name && changes ? await readSecret(scope, name) : undefined;
  if (name && changes && !secret) throw new StrakeError(`there is no Secret ${name}`, { code: 'not-found' });
  return {
    secretName: name,
    async write(spec, options) {
      if (secret) await store(scope, withSettings(secret, login), secret, options);
      if (request.secretName && !options?.dryRun) await extendLogin(scope, scope.namespace, { spec });
    },
  };
}

/** New credentials go into the repository's own Secret, with the settings of the Secret that they replace. */
async function planOwnLogin(
  scope: RequestScope,
  repository: PackageId,
  login: Login,
  replaced: string | undefined,
): Promise<LoginPlan> {
  const name = loginName(repository);
  const before = replaced ? await readSecret(scope, replaced).catch(unlessForbidden) : undefined;
  const data = objectAt(before, 'data') ?? {};
  const kept = replaced === name ? omit(data, Object.values(credentialKeys)) : pick(data, Object.values(settingKeys));
  const credentials = withFields(kept, credentialKeys, login);
  if (Object.keys(withFields(credentials, settingKeys, login)).length === 0) return { write: async () => {} };

  const live = replaced === name && before ? before : await readSecret(scope, name);
  if (live && !isMadeFor(repository, live)) {
    throw new StrakeError(`the Secret ${name} exists, and was not made for this repository`, {
      code: 'conflict',
      waysOn: ['choose it as an existing Secret, or give the repository another name'],
    });
  }
  const shareWith = login.shareWith ?? (before && loginSettingsOf(before).shareWith) ?? '';
  return {
    secretName: name,
    write(spec, options) {
      // In one write with the credentials, so that nothing that still has the old address can send them there.
      const marks = {
        ...live?.metadata.annotations,
        [annotations.loginOf]: `${repository.kind}/${repository.name}`,
        [annotations.loginFor]: repositoryServerOf({ spec }),
      };
      const metadata = { ...live?.metadata, namespace: scope.namespace, name, annotations: marks };
      const secret = { ...live, apiVersion: 'v1', kind: 'Secret', metadata, data: credentials };
      return store(scope, withSettings(secret, { ...login, shareWith }), live, options);
    },
  };
}

function checkLogin({ caCertificate, shareWith = '' }: Login): void {
  if (caCertificate && !caCertificate.includes('-----BEGIN CERTIFICATE-----')) {
    throw new StrakeError('the CA certificate must be in PEM form', { code: 'invalid' });
  }
  const odd = shareWith.split(/[\s,]+/).find((pattern) => !/^[-a-z\d*]*$/.test(pattern));
  if (odd) throw new StrakeError(`${odd} is neither a namespace nor a pattern such as team-*`, { code: 'invalid' });
}

/** A field that is absent stays as it is, and an empty one goes. */
function withFields(data: JsonObject, keys: Record<string, string>, login: Login): JsonObject {
  const changed = { ...data };
  for (const [field, text] of Object.entries(login)) {
    const key = keys[field];
    if (!key || typeof text !== 'string') continue;
    if (text) changed[key] = Buffer.from(text).toString('base64');
    else delete changed[key];
  }
  return changed;
}

function withSettings(secret: Resource, login: Login): Resource {
  const { [annotations.exportTo]: present, ...others } = secret.metadata.annotations ?? {};
  const shareWith = login.shareWith?.trim() ?? present;
  const metadata = {
    ...secret.metadata,
    annotations: { ...others, ...(shareWith && { [annotations.exportTo]: shareWith }) },
  };
  return { ...secret, metadata, data: withFields(objectAt(secret, 'data') ?? {}, settingKeys, login) };
}

async function store(
  { client, signal }: RequestScope,
  secret: Resource,
  live: LiveObject | undefined,
  { dryRun = false } = {},
): Promise<void> {
  const options = { dryRun, fieldManager, metadataOnly: true, signal };
  await client[live ? 'replace' : 'create'](builtin.secret, secret, options);
}

/** The Secret that was made here for a repository, whether or not that still names it. */
export async function findOwnLogin(scope: RequestScope, repository: PackageId): Promise<LiveObject | undefined> {
  const secret = await readSecret(scope, loginName(repository)).catch(unlessForbidden);
  return isMadeFor(repository, secret) ? secret : undefined;
}
