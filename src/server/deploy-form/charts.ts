// The form for a chart: a new Release, a direct install, or the upgrade of either.

import { helmKinds } from '../../api/index.ts';
import { type CatalogChart, chartsOf, readHelmRepositories } from '../../catalog/index.ts';
import type { StoredRecord } from '../../deploy/index.ts';
import { observeRelease, releaseOf } from '../../helm/index.ts';
import {
  type ChartAddress,
  chartAddressOf,
  directChartDraft,
  readEditableValues,
  readTarget,
  releaseDraft,
  repositoryOfRecord,
  rightsLacking,
  rightsTo,
} from '../../installs/index.ts';
import { toYaml } from '../../manifest/index.ts';
import { listRegistryChartVersions, readChartIndex, selectChartVersion } from '../../sources/index.ts';
import {
  chartItem,
  chartSources,
  fetchChart,
  findChart,
  latestOf,
  type RequestScope,
  readChartFiles,
  requireKind,
} from '../catalog/index.ts';
import { expected } from '../expected.ts';
import type { ChosenVersion, Installable } from './installable.ts';

/** A user who may not create Releases, as `edit` and `admin` may not, gets a direct install. */
export async function newRelease(scope: RequestScope, refName: string): Promise<Installable> {
  const { client, namespace, signal } = scope;
  const [chart, lacking] = await Promise.all([
    findChart(scope, refName),
    rightsLacking(client, rightsTo(['create'], helmKinds.release, namespace), signal),
  ]);
  if (lacking.length > 0) return directChart(scope, chart);
  const address = chartAddressOf(chart, namespace);
  return {
    ...offerOf(scope, chart),
    draft: (request, version) => releaseDraft(scope, request, { kind: 'release', address, version }),
  };
}

/** Undefined where the record is not that of a Helm release. */
export async function directChartUpgrade(scope: RequestScope, record: StoredRecord): Promise<Installable | undefined> {
  const { client, signal } = scope;
  const release = releaseOf(record);
  const state = release && (await observeRelease(client, { app: record.head.app, release, signal }));
  if (!state) return undefined;
  const { name, version } = state.chart;
  const origin = repositoryOfRecord(record);
  const chart = await findChart(scope, `${origin?.name}/${name}`, origin?.namespace);
  const stored = {
    text: Object.keys(state.values).length > 0 ? toYaml(state.values) : '',
    secret: true,
    inherited: [],
  };
  return {
    ...directChart(scope, chart, version),
    installed: { version, constraint: version, otherValues: [] },
    stored,
  };
}

function directChart(scope: RequestScope, chart: CatalogChart, installed?: string): Installable {
  const address = chartAddressOf(chart, scope.namespace);
  const repository = chart.repository.metadata;
  return {
    ...offerOf(scope, chart),
    direct: true,
    draft(request, version) {
      const fetch = () => fetchChart(scope, { ...address, chart: { ...address.chart, version } });
      return directChartDraft(scope, request, { repository, version, installed, fetch });
    },
  };
}

function offerOf(scope: RequestScope, chart: CatalogChart): Omit<Installable, 'draft'> {
  const { versions } = chart;
  const choose = (constraint: string) =>
    chooseChart(scope, chartAddressOf(chart, scope.namespace), { constraint, versions });
  return { package: chartItem(chart), versions, choose };
}

export async function releaseUpgrade(
  scope: RequestScope,
  kind: 'release' | 'clusterRelease',
  name: string,
): Promise<Installable> {
  requireKind(scope, 'helm');
  const { client, namespace, signal } = scope;
  const live = await readTarget(client, { kind, namespace, name }, signal);
  const address = { ...live.spec.forProvider, namedBy: live };
  const [kept, listed] = await Promise.all([
    readEditableValues(client, live, namespace, signal),
    inCatalog(scope, address),
  ]);
  const versions = namesOneArchive(address) ? [] : (listed?.versions ?? (await versionsAt(scope, address)));
  const version = live.status?.atProvider?.version;
  const title = address.chart.name ?? name;
  const constraint = address.chart.version || version || latestOf(versions);
  return {
    package: listed ? chartItem(listed) : { kind: 'helm', name: title, title, version: latestOf(versions) },
    versions,
    installed: {
      ...{ version, constraint, otherValues: kept.others },
      serviceAccount: live.spec.serviceAccountName,
    },
    stored: kept,
    choose: (constraint) => chooseChart(scope, address, { constraint, versions }),
    draft: (request, version) => releaseDraft(scope, request, { kind, version }),
  };
}

function namesOneArchive({ chart }: ChartAddress): boolean {
  return Boolean(chart.url || chart.configMapRef || chart.digest);
}

async function inCatalog({ client, namespace, signal }: RequestScope, { chart }: ChartAddress) {
  const bare = (url = '') => url.replace(/(?<!\/)\/+$/, '');
  const repositories = await readHelmRepositories(client, namespace, signal);
  return chartsOf(repositories.filter(({ spec }) => bare(spec.url) === bare(chart.repository))).find(
    ({ name }) => name === chart.name,
  );
}

/** For a Release whose repository is in no catalog. One that cannot be read leaves the version to be typed. */
async function versionsAt(scope: RequestScope, address: ChartAddress): Promise<string[]> {
  const { repository: url = '', name = '', pullSecretRef } = address.chart;
  const access = { secretName: pullSecretRef?.name, skipTlsVerify: address.insecureSkipTLSVerify };
  try {
    const { context } = await chartSources(scope, address);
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

async function chooseChart(
  scope: RequestScope,
  address: ChartAddress,
  { constraint, versions }: { constraint: string; versions: readonly string[] },
): Promise<ChosenVersion> {
  // A catalog may have left the lowest versions out, so the repository has the last word.
  const listed = namesOneArchive(address) ? undefined : selectChartVersion(versions, constraint);
  try {
    const chart = { ...address.chart, version: listed ?? constraint };
    const { version, valuesYaml, schemaJson } = await readChartFiles(scope, { ...address, chart });
    return { version, model: { kind: 'helm', valuesYaml, schemaJson } };
  } catch (error) {
    const isKnown = listed !== undefined || versions.length === 0;
    if (!isKnown) throw error;
    return { version: listed ?? constraint, model: { kind: 'helm' }, unreadable: expected(error) };
  }
}
