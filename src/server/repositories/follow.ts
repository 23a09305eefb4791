import { hash } from 'node:crypto';
import { currentCondition, type Failure, hasOpenRequest } from '../../api/index.ts';
import { globalCatalogFor, globalNamespaceOf } from '../../catalog/index.ts';
import { type Repository, rightsLacking, rightsTo } from '../../installs/index.ts';
import type { PackageKind, RequestScope } from '../catalog/index.ts';
import type { Send } from '../http/stream.ts';
import { Mirror } from '../installs/mirror.ts';
import { Refresher } from '../installs/refresh.ts';
import { repositoryTypes, secretOf, settingsOf } from './settings.ts';
import type { RepositoryList, RepositoryRow } from './wire.ts';

const plurals = { carvel: 'Carvel repositories', helm: 'Helm repositories' };
const onlyGlobal = 'You may not list all namespaces, so only the global repositories are shown.';

/** Sends the repositories of a namespace and the global ones, or those of all namespaces, whenever they change. */
export async function followRepositories(
  scope: RequestScope,
  everywhere: boolean,
  send: Send<RepositoryList>,
): Promise<void> {
  const { client, namespace, kinds, signal } = scope;
  const [globalNamespace, shared] = await Promise.all([
    globalNamespaceOf(client, signal),
    globalCatalogFor(client, namespace, signal),
  ]);
  const homes = shared ? [namespace, shared] : [namespace];
  const refresher = new Refresher(client, signal);
  const followed = kinds.flatMap((kind) =>
    homes.map((home) => {
      const scope = everywhere ? { fallback: homes } : { namespace: home };
      const project = (object: object) => rowOf(kind, object as Repository);
      return { kind, home, mirror: new Mirror(refresher.viewer, repositoryTypes[kind], { ...scope, project }) };
    }),
  );
  const mayAdd = Object.fromEntries(await Promise.all(homes.map(async (home) => [home, await addable(scope, home)])));
  let sent = '';
  await refresher.run(async () => {
    if (!followed.every(({ mirror }) => mirror.isSettled)) return;
    const list: RepositoryList = {
      rows: followed.flatMap(({ mirror }) => mirror.items).sort((a, b) => a.name.localeCompare(b.name)),
      globalNamespace,
      mayAdd,
      gaps: [
        ...(followed.some(({ mirror }) => mirror.isNarrowed) ? [onlyGlobal] : []),
        ...followed
          .filter(({ mirror }) => mirror.isForbidden)
          .map(
            ({ kind, home }) =>
              `You may not list the ${plurals[kind]} of ${home === globalNamespace ? 'the global catalog' : home}.`,
          ),
      ],
      unreachable: followed.map(({ mirror }) => mirror.unreachable).find(Boolean),
    };
    if (sent === JSON.stringify(list)) return;
    sent = JSON.stringify(list);
    await send(list);
  });
}

async function addable({ client, kinds, signal }: RequestScope, namespace: string): Promise<PackageKind[]> {
  const wanted = kinds.flatMap((kind) => rightsTo(['create'], repositoryTypes[kind], namespace));
  const lacking = await rightsLacking(client, wanted, signal);
  return kinds.filter((kind) => !lacking.some(({ resource }) => resource === repositoryTypes[kind].plural));
}

function rowOf(kind: PackageKind, repository: Repository): RepositoryRow {
  const { metadata, status } = repository;
  const catalog = status?.catalog;
  const state = stateOf(repository);
  return {
    ...settingsOf(repository),
    kind,
    namespace: metadata.namespace ?? '',
    state,
    failure: state === 'failed' ? failureOf(repository) : undefined,
    offers: catalog && ('packages' in catalog ? catalog.packages : catalog.charts),
    digest: catalog && hash('sha256', JSON.stringify(catalog)).slice(0, 12),
    secret: secretOf(repository),
  };
}

function failureOf({ status }: Repository): Failure | undefined {
  const { failure, usefulErrorMessage: message } = status ?? {};
  // A sync that had to leave some packages out has only a message.
  if (!failure) return message ? { code: 'unavailable', message } : undefined;
  // The controller's advice names the spec's field, which the form does not show.
  const reword = (way: string) => (way.includes('secretRef') ? 'edit the repository, and give it a valid login' : way);
  return { ...failure, waysOn: failure.waysOn?.map(reword) };
}

function stateOf(repository: Repository): RepositoryRow['state'] {
  const { metadata, spec } = repository;
  const condition = currentCondition(repository);
  if (metadata.deletionTimestamp) return condition === 'DeleteFailed' ? 'failed' : 'deleting';
  if (spec.paused) return 'paused';
  if (hasOpenRequest(repository)) return 'syncing';
  return condition === 'ReconcileSucceeded' ? 'synced' : condition === 'ReconcileFailed' ? 'failed' : 'syncing';
}
