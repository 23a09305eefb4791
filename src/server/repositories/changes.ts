import { typeMetaOf } from '../../api/index.ts';
import { canonicalJson, objectAt, StrakeError } from '../../base/index.ts';
import {
  awaitLoginGivenUp,
  checkWritable,
  explainUnserved,
  fieldManager,
  installsOfRepository,
  makeFollow,
  type Repository,
  refuseMovedLogin,
  replaceSpec,
  runRequest,
  secretNameOf,
} from '../../installs/index.ts';
import { builtin, unlessForbidden, unlessOutOfReach } from '../../kube/index.ts';
import { type PackageId, type RequestScope, requireKind } from '../catalog/index.ts';
import { findOwnLogin, loginSettingsOf, planLogin, readSecret } from './login.ts';
import { kindOf, repositoryTypes, secretOf, settingsOf, specOf } from './settings.ts';
import type { LoginRemoval, RepositoryForm, StoredRepository } from './wire.ts';

export async function readRepository(scope: RequestScope, { kind, name }: PackageId): Promise<Repository> {
  requireKind(scope, kind);
  const { client, namespace, signal } = scope;
  const live = await client.get(repositoryTypes[kind], { namespace, name }, { signal }).catch(explainUnserved);
  if (live) return live as Repository;
  throw new StrakeError(`there is no repository ${name} in the namespace ${namespace}`, { code: 'not-found' });
}

/** What an edit starts from. */
export async function readStored(scope: RequestScope, live: Repository): Promise<StoredRepository> {
  const { uid, generation } = live.metadata;
  const name = secretNameOf(live);
  const secret = name ? await readSecret(scope, name).catch(unlessForbidden) : undefined;
  return {
    settings: settingsOf(live),
    secret: secretOf(live),
    login: secret && loginSettingsOf(secret),
    hasCredentials: Object.keys(objectAt(secret, 'data') ?? {}).some((key) => key !== 'ca.crt'),
    version: [uid, generation, secret?.metadata.resourceVersion].join(' '),
  };
}

export async function addRepository(scope: RequestScope, form: RepositoryForm): Promise<void> {
  const { client, namespace, signal } = scope;
  const repository = { kind: kindOf(form.type), name: form.name };
  requireKind(scope, repository.kind);
  const type = repositoryTypes[repository.kind];
  const login = await planLogin(scope, repository, form);
  const spec = specOf(form, login.secretName);
  const object = { ...typeMetaOf(type), metadata: { namespace, name: form.name }, spec };
  // First, or a name that is taken would have its login written over.
  await checkWritable(scope, type, object, true);
  await login.write(spec);
  await client.create(type, object, { fieldManager, signal });
}

export async function editRepository(scope: RequestScope, repository: PackageId, form: RepositoryForm): Promise<void> {
  const { client, signal } = scope;
  if (kindOf(form.type) !== repository.kind) {
    throw new StrakeError('a repository cannot change between Carvel and Helm', { code: 'immutable' });
  }
  const type = repositoryTypes[repository.kind];
  const live = await readRepository(scope, repository);
  if (form.version !== undefined && form.version !== (await readStored(scope, live)).version) {
    throw new StrakeError(`someone else has changed ${repository.name} or its login, so nothing was saved`, {
      code: 'stale',
      waysOn: ['the form now has their change, with yours on top: check it, and save again'],
    });
  }
  const present = secretNameOf(live);
  const login = await planLogin(scope, repository, { ...form, present });
  const spec = specOf(form, login.secretName, live);
  if (form.secretName === undefined && (!form.login || form.login.keep)) {
    await refuseMovedLogin(scope, live, { spec }, () => 'give a login for the new address, or choose to send this one');
  }
  // An edit takes several writes, and a refusal of one must not leave the others standing.
  await checkWritable(scope, type, { ...live, spec }, false);
  await login.write(spec, { dryRun: true });

  // While they still have the repository's address, which is how they are known.
  if (form.follow?.length) await makeFollow(scope, live, form.follow);
  await login.write(spec);
  if (form.login || canonicalJson(spec) !== canonicalJson(live.spec))
    await replaceSpec(client, type, live, spec, signal);
  if (present && login.secretName !== present) await retireLogin(scope, repository, live);
}

const followingTimeoutMs = 30 * 60_000;

/** Deletes the login that a repository no longer names: at once, or when the Releases that follow have given it up. */
async function retireLogin(scope: RequestScope, repository: PackageId, former: Repository): Promise<void> {
  const { installs } = await installsOfRepository(scope, former);
  const followers = installs.filter(({ follows, usesLogin }) => follows && usesLogin);
  if (followers.length === 0) return deleteLogin(scope, repository, former, 'unused');

  const later = { ...scope, signal: AbortSignal.timeout(followingTimeoutMs) };
  awaitLoginGivenUp(later, former, followers)
    .then(() => deleteLogin(later, repository, former, 'unused'))
    // They follow only a repository that syncs, and its row shows why it does not. Removing it deletes the login too.
    .catch(() => {});
}

export async function refreshRepository(scope: RequestScope, repository: PackageId): Promise<void> {
  const { metadata } = await readRepository(scope, repository);
  const patch = { format: 'merge', body: { metadata: { annotations: runRequest() } } } as const;
  await scope.client.patch(repositoryTypes[repository.kind], metadata, patch, { fieldManager, signal: scope.signal });
}

export async function removeRepository(scope: RequestScope, repository: PackageId, login: LoginRemoval): Promise<void> {
  const live = await readRepository(scope, repository);
  const options = { preconditions: { uid: live.metadata.uid }, signal: scope.signal };
  await scope.client.delete(repositoryTypes[repository.kind], live.metadata, options);
  await deleteLogin(scope, repository, live, login);
}

/** Only one that was made here, and that no repository names. `former` is the repository as it was. */
async function deleteLogin(scope: RequestScope, repository: PackageId, former: Repository, removal: LoginRemoval) {
  const { client, namespace, signal } = scope;
  const secret = removal !== 'keep' && (await findOwnLogin(scope, repository));
  if (!secret) return;
  const lists = Object.values(repositoryTypes).map((type) =>
    client.list(type, { namespace, signal }).catch(unlessOutOfReach),
  );
  const remaining = (await Promise.all(lists)).flatMap((list) => (list ?? []) as Repository[]);
  const namesIt = (one: Repository) => !one.metadata.deletionTimestamp && secretNameOf(one) === secret.metadata.name;
  if (remaining.some(namesIt)) return;
  if (removal === 'unused') {
    const { installs, isComplete } = await installsOfRepository(scope, former);
    if (!isComplete || installs.some(({ usesLogin }) => usesLogin)) return;
  }
  await client.delete(builtin.secret, secret.metadata, { preconditions: { uid: secret.metadata.uid }, signal });
}
