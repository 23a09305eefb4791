import type { Release } from '../../api/index.ts';
import { StrakeError } from '../../base/index.ts';
import {
  type CatalogChart,
  type CatalogEntry,
  chartsOf,
  readCatalog,
  readHelmRepositories,
} from '../../catalog/index.ts';
import { explainUnserved } from '../../installs/index.ts';
import { requireKind, type Visit } from './visit.ts';

export async function findPackage(visit: Visit, refName: string): Promise<CatalogEntry> {
  requireKind(visit, 'carvel');
  const { client, namespace, signal } = visit;
  const [entry] = await readCatalog(client, namespace, { refName, signal }).catch(explainUnserved);
  if (entry?.refName === refName && entry.versions.length > 0) return entry;
  throw notOnOffer(visit, refName);
}

export async function findChart(visit: Visit, refName: string): Promise<CatalogChart> {
  requireKind(visit, 'helm');
  const repositories = await readHelmRepositories(visit.client, visit.namespace, visit.signal);
  const chart = chartsOf(repositories).find((one) => one.refName === refName);
  if (chart) return chart;
  throw notOnOffer(visit, refName);
}

function notOnOffer({ namespace }: Visit, refName: string): StrakeError {
  return new StrakeError(`${refName} is not in the catalog of the namespace ${namespace} on this cluster`, {
    code: 'not-found',
    waysOn: ['add a repository that has it'],
  });
}

/** The part of a Release's spec that says where its chart is. */
export type ChartAddress = Pick<Release['spec']['forProvider'], 'chart' | 'insecureSkipTLSVerify' | 'plainHTTP'>;

/** As a Release in that namespace would have it. */
export function addressOf({ repository, name }: CatalogChart, namespace: string): ChartAddress {
  const { url, secretRef, insecureSkipTLSVerify } = repository.spec;
  const home = repository.metadata.namespace;
  const pullSecretRef = secretRef && { name: secretRef.name, namespace: home === namespace ? undefined : home };
  return { chart: { repository: url, name, pullSecretRef }, insecureSkipTLSVerify };
}
