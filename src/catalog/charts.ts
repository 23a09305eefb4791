// The charts of HelmRepositories, as the controller lists them and as clients browse them.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { HelmRepository, HelmRepositoryStatus, ListedChart } from '../api/index.ts';
import { helmKinds, keyedData } from '../api/index.ts';
import { type JsonObject, readUserText } from '../base/index.ts';
import { builtin, type KubeClient, unlessOutOfReach } from '../kube/index.ts';
import { type ChartRepository, type ChartVersion, fetchSource, type SourceContext } from '../sources/index.ts';
import { globalCatalogFor } from './packages.ts';
import { chartSchema } from './values/chart-schema.ts';

/** A status must fit an object, with room to spare. */
const budget = { chartBytes: 500_000, versionBytes: 300_000 };

export function chartRepositoryOf({ spec }: HelmRepository): ChartRepository {
  return { url: spec.url, secretName: spec.secretRef?.name, skipTlsVerify: spec.insecureSkipTLSVerify };
}

type Versions = readonly (Pick<ChartVersion, 'version'> & Partial<ChartVersion>)[];

/** What a status holds of an index. Past the budget, the lowest versions go first, and the last charts. */
export function listingOf(
  index: readonly (readonly [name: string, highestFirst: Versions])[],
  digest?: string,
): Pick<HelmRepositoryStatus, 'catalog' | 'charts'> {
  let room = budget.chartBytes;
  const kept = index
    .toSorted(([a], [b]) => Number(a > b) - Number(a < b))
    .flatMap(([name, all]) => {
      const [highest] = all;
      if (!highest) return [];
      const { appVersion, description, category, icon, deprecated } = highest;
      const chart: ListedChart = {
        ...{ name, versions: [highest.version], appVersion, category },
        description: description?.slice(0, 200).replace(/[\ud800-\udbff]$/, ''),
        icon: icon && icon.length <= 300 ? icon : undefined,
        deprecated: deprecated || undefined,
      };
      room -= Buffer.byteLength(JSON.stringify(chart));
      return room < 0 ? [] : { chart, all };
    });
  room = budget.versionBytes;
  for (let rank = 1, left = kept; left.length > 0 && room > 0; rank++) {
    left = left.filter(({ all }) => rank < all.length);
    for (const { chart, all } of left) {
      const version = all[rank]?.version ?? '';
      room -= version.length + 3;
      if (room > 0) chart.versions.push(version);
    }
  }
  const charts = kept.map(({ chart }) => chart);
  const versions = charts.reduce((sum, chart) => sum + chart.versions.length, 0);
  const omittedCharts = index.filter(([, all]) => all.length > 0).length - charts.length || undefined;
  const omittedVersions = index.reduce((sum, [, all]) => sum + all.length, 0) - versions || undefined;
  return { charts, catalog: { digest, charts: charts.length, versions, omittedCharts, omittedVersions } };
}

export interface CatalogChart extends ListedChart {
  /** `REPOSITORY/CHART`, which no Package can be named. */
  refName: string;
  repository: HelmRepository;
}

/** Those that lie in one namespace, or without one all. None where the kind is not installed, or may not be read. */
export async function helmRepositoriesIn(
  client: KubeClient,
  namespace: string | undefined,
  signal?: AbortSignal,
): Promise<HelmRepository[]> {
  const listed = client.list(helmKinds.helmRepository, { namespace, signal });
  return ((await listed.catch(unlessOutOfReach)) ?? []) as HelmRepository[];
}

/** The repositories that a namespace sees, or without one all. Its own hide global ones of the same name. */
export async function readHelmRepositories(
  client: KubeClient,
  namespace: string | undefined,
  signal?: AbortSignal,
): Promise<HelmRepository[]> {
  const read = (namespace: string | undefined) => helmRepositoriesIn(client, namespace, signal);
  const [own, home] = await Promise.all([read(namespace), namespace && globalCatalogFor(client, namespace, signal)]);
  const global = home ? await read(home) : [];
  return [...own, ...global.filter(({ metadata }) => !own.some((one) => one.metadata.name === metadata.name))];
}

/** A repository that is down keeps the charts of its last good sync; its `status.failure` says so. */
export function chartsOf(repositories: readonly HelmRepository[]): CatalogChart[] {
  return repositories.flatMap((repository) =>
    (repository.status?.charts ?? []).map((chart) => ({
      ...chart,
      repository,
      refName: `${repository.metadata.name}/${chart.name}`,
    })),
  );
}

export interface ChartDetails {
  readme?: string;
  /** The text of values.yaml, with its comments. */
  values?: string;
  /** The chart's own, else the one that its values imply. */
  schema?: JsonObject;
}

/** Downloads one version. A private repository's Secret is read with the caller's own rights. */
export async function readChartDetails(
  client: KubeClient,
  { repository, name }: CatalogChart,
  version: string,
  sources: SourceContext,
): Promise<ChartDetails> {
  const source = {
    kind: 'helmChart',
    from: 'repository',
    repository: chartRepositoryOf(repository),
    name,
    version,
  } as const;
  const { namespace } = repository.metadata;
  const readSecret = async (name: string) =>
    keyedData(await client.get(builtin.secret, { namespace, name }, { signal: sources.signal }));
  // Whoever wrote the repository's address need not be whoever browses it.
  const { folder } = await fetchSource(source, { ...sources, readSecret, tenantGuard: true });
  const read = (file: string) => (existsSync(join(folder, file)) ? readUserText(join(folder, file), file) : undefined);
  return { readme: read('README.md'), values: read('values.yaml'), schema: chartSchema(folder) };
}
