import { helmKinds } from '../../api/index.ts';
import { type CatalogChart, chartsOf, readHelmRepositories } from '../../catalog/index.ts';
import type { StoredRecord } from '../../deploy/index.ts';
import { readTarget, rightsLacking, rightsTo } from '../../installs/index.ts';
import { listRegistryChartVersions, readChartIndex, selectChartVersion } from '../../sources/index.ts';
import {
  addressOf,
  type ChartAddress,
  chartItem,
  chartSources,
  findChart,
  latestOf,
  readChartFiles,
  requireKind,
  type Visit,
} from '../catalog/index.ts';
import { expected } from '../expected.ts';
import { draftDirectRelease, readDirectRelease } from './direct-release.ts';
import type { Installer, Resolved } from './installer.ts';
import { draftRelease } from './release-draft.ts';
import { type KeptValues, readKeptValues } from './release-values.ts';

export async function newRelease(visit: Visit, refName: string): Promise<Installer> {
  const { client, namespace, signal } = visit;

  const [chart, lacking] = await Promise.all([
    findChart(visit, refName),
    rightsLacking(client, rightsTo(['create'], helmKinds.release, namespace), signal),
  ]);
  if (lacking.length > 0) return directInstaller(visit, chart);
  return {
    ...offerOf(visit, chart),
    draft: (wish) => draftRelease(visit, wish, { address: addressOf(chart, namespace) }),
  };
}

export async function directReleaseUpgrade(visit: Visit, record: StoredRecord): Promise<Installer> {
  const { refName, version, values } = await readDirectRelease(visit, record);
  const installed = { version, constraint: version, values, otherValues: [] };
  return { ...directInstaller(visit, await findChart(visit, refName), record.head.app.name), installed };
}

function directInstaller(visit: Visit, chart: CatalogChart, upgrades?: string): Installer {
  return {
    ...offerOf(visit, chart),
    direct: true,
    draft: (wish, { version }) => draftDirectRelease(visit, wish, { chart, version, upgrades }),
  };
}

function offerOf(visit: Visit, chart: CatalogChart): Omit<Installer, 'draft'> {
  const { versions } = chart;
  const resolve = (constraint: string) =>
    resolveChart(visit, addressOf(chart, visit.namespace), { constraint, versions });
  return { package: chartItem(chart), versions, resolve };
}

export async function releaseUpgrade(
  visit: Visit,
  kind: 'release' | 'clusterRelease',
  name: string,
): Promise<Installer> {
  requireKind(visit, 'helm');
  const { client, namespace, signal } = visit;
  const live = await readTarget(client, { kind, namespace, name }, signal);
  const address = live.spec.forProvider;
  const [kept, listed] = await Promise.all([readKeptValues(visit, live), inCatalog(visit, address)]);
  const versions = namesOneArchive(address) ? [] : (listed?.versions ?? (await versionsAt(visit, address)));
  const version = live.status?.atProvider?.version;
  const title = address.chart.name ?? name;
  const constraint = address.chart.version || version || latestOf(versions);
  return {
    package: listed ? chartItem(listed) : { kind: 'helm', name: title, title, version: latestOf(versions) },
    versions,
    installed: {
      ...{ version, constraint, values: kept.text, otherValues: kept.others },
      serviceAccount: live.spec.serviceAccountName,
    },
    resolve: (constraint) => resolveChart(visit, address, { constraint, versions, kept }),
    draft: (wish) => draftRelease(visit, wish, { address, present: { live, kept } }),
  };
}

function namesOneArchive({ chart }: ChartAddress): boolean {
  return Boolean(chart.url || chart.configMapRef || chart.digest);
}

async function inCatalog({ client, namespace, signal }: Visit, { chart }: ChartAddress) {
  const bare = (url = '') => url.replace(/(?<!\/)\/+$/, '');
  const repositories = await readHelmRepositories(client, namespace, signal);
  return chartsOf(repositories.filter(({ spec }) => bare(spec.url) === bare(chart.repository))).find(
    ({ name }) => name === chart.name,
  );
}

/** For a Release whose repository is in no catalog. One that cannot be read leaves the version to be typed. */
async function versionsAt(visit: Visit, address: ChartAddress): Promise<string[]> {
  const { repository: url = '', name = '', pullSecretRef } = address.chart;
  const access = { secretName: pullSecretRef?.name, skipTlsVerify: address.insecureSkipTLSVerify };
  try {
    const { context } = await chartSources(visit, address);
    if (url.startsWith('oci://')) {
      return await listRegistryChartVersions({ ...access, url: `${url.replace(/(?<!\/)\/+$/, '')}/${name}` }, context);
    }
    const { charts } = await readChartIndex({ ...access, url }, context);
    return charts.get(name)?.map(({ version }) => version) ?? [];
  } catch (error) {
    expected(error);
    return [];
  }
}

async function resolveChart(
  visit: Visit,
  address: ChartAddress,
  { constraint, versions, kept }: { constraint: string; versions: readonly string[]; kept?: KeptValues },
): Promise<Resolved> {
  // A catalog may have left the lowest versions out, so the repository has the last word.
  const listed = namesOneArchive(address) ? undefined : selectChartVersion(versions, constraint);
  try {
    const chart = { ...address.chart, version: listed ?? constraint };
    const { version, valuesYaml, schemaJson } = await readChartFiles(visit, { ...address, chart });
    return { version, model: { kind: 'helm', valuesYaml, schemaJson, inherited: kept?.inherited } };
  } catch (error) {
    const isKnown = listed !== undefined || versions.length === 0;
    if (!isKnown) throw error;
    return { version: listed ?? constraint, unreadable: expected(error) };
  }
}
