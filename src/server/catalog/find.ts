import type { HelmRepository } from '../../api/index.ts';
import { StrakeError } from '../../base/index.ts';
import {
  type CatalogChart,
  type CatalogEntry,
  chartsOf,
  globalCatalogFor,
  helmRepositoriesIn,
  readCatalog,
  readHelmRepositories,
} from '../../catalog/index.ts';
import { explainUnserved } from '../../installs/index.ts';
import { type RequestScope, requireKind } from './scope.ts';

export async function findPackage(scope: RequestScope, refName: string): Promise<CatalogEntry> {
  requireKind(scope, 'carvel');
  const { client, namespace, signal } = scope;
  const [entry] = await readCatalog(client, namespace, { refName, signal }).catch(explainUnserved);
  if (entry?.refName === refName && entry.versions.length > 0) return entry;
  throw notOnOffer(scope, refName);
}

/** `home` is where its repository was found before, and wins over a namesake that has come to hide that. */
export async function findChart(scope: RequestScope, refName: string, home?: string): Promise<CatalogChart> {
  requireKind(scope, 'helm');
  const { client, namespace, signal } = scope;
  const among = (repositories: HelmRepository[]) => chartsOf(repositories).find((one) => one.refName === refName);
  const known = home && home !== namespace && home === (await globalCatalogFor(client, namespace, signal));
  const chart =
    (known && among(await helmRepositoriesIn(client, home, signal))) ||
    among(await readHelmRepositories(client, namespace, signal));
  if (chart) return chart;
  throw notOnOffer(scope, refName);
}

function notOnOffer({ namespace }: RequestScope, refName: string): StrakeError {
  return new StrakeError(`${refName} is not in the catalog of the namespace ${namespace} on this cluster`, {
    code: 'not-found',
    waysOn: ['add a repository that has it'],
  });
}
