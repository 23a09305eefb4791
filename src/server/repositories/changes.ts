import { typeMetaOf } from '../../api/index.ts';
import { StrakeError } from '../../base/index.ts';
import { explainUnserved, fieldManager, replaceSpec, runRequest } from '../../installs/index.ts';
import { hasStatus } from '../../kube/index.ts';
import { type RequestScope, requireKind } from '../catalog/index.ts';
import { deleteLogin, loginData, loginName, type RepositoryName, writeLogin } from './login.ts';
import { kindOf, type Repository, repositoryTypes, secretNameOf, specOf } from './settings.ts';
import type { RepositoryForm } from './wire.ts';

export async function readRepository(scope: RequestScope, { kind, name }: RepositoryName): Promise<Repository> {
  requireKind(scope, kind);
  const { client, namespace, signal } = scope;
  const live = await client.get(repositoryTypes[kind], { namespace, name }, { signal }).catch(explainUnserved);
  if (live) return live as Repository;
  throw new StrakeError(`there is no repository ${name} in the namespace ${namespace}`, { code: 'not-found' });
}

export async function addRepository(scope: RequestScope, form: RepositoryForm): Promise<void> {
  const { client, namespace, signal } = scope;
  const repository = { kind: kindOf(form.type), name: form.name };
  requireKind(scope, repository.kind);
  const type = repositoryTypes[repository.kind];
  const spec = specOf(form, secretFor(repository, form));
  const object = { ...typeMetaOf(type), metadata: { namespace, name: form.name }, spec };
  // First, or a name that is taken would have its login written over.
  await client.create(type, object, { dryRun: true, fieldManager, signal }).catch((error) => {
    if (hasStatus(error, 404) && !error.subject.name) explainUnserved(error);
    throw error;
  });
  if (form.login && loginData(form.login)) await writeLogin(scope, repository, form.login);
  await client.create(type, object, { fieldManager, signal });
}

export async function editRepository(
  scope: RequestScope,
  repository: RepositoryName,
  form: RepositoryForm,
): Promise<void> {
  const { client, signal } = scope;
  if (kindOf(form.type) !== repository.kind) {
    throw new StrakeError('a repository cannot change between Carvel and Helm', { code: 'immutable' });
  }
  const live = await readRepository(scope, repository);
  const before = secretNameOf(live);
  const after = secretFor(repository, form, before);
  const spec = specOf(form, after, live);
  if (form.login && after) await writeLogin(scope, repository, form.login);
  await replaceSpec(client, repositoryTypes[repository.kind], live, spec, signal);
  // Releases fetch with a Helm repository's login themselves, so that one stays until the repository is removed.
  const isUnused = repository.kind === 'carvel' && before === loginName(repository) && after !== before;
  if (isUnused) await deleteLogin(scope, repository);
}

export async function refreshRepository(scope: RequestScope, repository: RepositoryName): Promise<void> {
  const { metadata } = await readRepository(scope, repository);
  const patch = { format: 'merge', body: { metadata: { annotations: runRequest() } } } as const;
  await scope.client.patch(repositoryTypes[repository.kind], metadata, patch, { fieldManager, signal: scope.signal });
}

export async function removeRepository(
  scope: RequestScope,
  repository: RepositoryName,
  withLogin: boolean,
): Promise<void> {
  const { metadata } = await readRepository(scope, repository);
  const options = { preconditions: { uid: metadata.uid }, signal: scope.signal };
  await scope.client.delete(repositoryTypes[repository.kind], metadata, options);
  if (withLogin) await deleteLogin(scope, repository);
}

function secretFor(repository: RepositoryName, { login, secretName }: RepositoryForm, before?: string) {
  if (login) return loginData(login) && loginName(repository);
  return secretName ?? before;
}
