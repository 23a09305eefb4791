import { annotations, type ChartSpec, keepsVersion, keyedData, type Release, releaseNameOf } from '../../api/index.ts';
import { StrakeError } from '../../base/index.ts';
import { observeRelease } from '../../helm/index.ts';
import { builtin } from '../../kube/index.ts';
import { type Chart, fetchChartWithDependencies } from '../../render/index.ts';
import { type ChartSource, type KeyedData, type SourceContext, serverOf } from '../../sources/index.ts';
import { repositoryFollowedBy } from '../repositories/following.ts';
import { type LoginReader, type RenderRun, type SpecContext, sourcesIn } from './context.ts';
import { listsNamespace } from './pull-secrets.ts';

export interface FetchedChart {
  files: Chart;
  /** Absent for a local chart. */
  version?: string;
}

/** Where the spec names no version, the one that is installed stays, if it is of the chart that the spec names. */
export async function keptVersionOf(release: Release, { site, sources }: SpecContext): Promise<string | undefined> {
  if (!keepsVersion(release)) return undefined;
  const { client, app } = site;
  const state = await observeRelease(client, { app, release: releaseNameOf(release), signal: sources.signal });
  return state && state.chart.name === release.spec.forProvider.chart.name ? state.chart.version : undefined;
}

/** `keptVersion` stands in for a version that the spec leaves out. */
export async function fetchReleaseChart(
  release: Release,
  keptVersion: string | undefined,
  context: RenderRun & LoginReader,
): Promise<FetchedChart> {
  const { chart, insecureSkipTLSVerify } = release.spec.forProvider;
  const source = chartSourceOf({ ...chart, version: chart.version || keptVersion }, insecureSkipTLSVerify);
  const download = () => fetchChartWithDependencies(source, releaseSources(release, context));
  const { file, resolved } = await (context.aside?.(download) ?? download());
  return { files: { path: file, digest: resolved.digest }, version: resolved.version };
}

/** How a Release's repository is reached: with its pull Secret, and its network settings. */
export function releaseSources(release: Release, context: RenderRun & LoginReader): SourceContext {
  const { chart, plainHTTP } = release.spec.forProvider;
  return {
    ...sourcesIn(release.metadata.namespace ?? chart.configMapRef?.namespace ?? '', context.sources, context),
    network: { ...context.sources.network, plainHttpRegistries: plainHTTP },
    readSecret: () => readPullSecret(release, context),
  };
}

/**
 * A namespaced Release may use a Secret of another namespace only if that is exported to its own. And a repository's login
 * goes only to that repository's server, wherever the Release's spec points.
 */
export async function readPullSecret(release: Release, reader: LoginReader): Promise<KeyedData | undefined> {
  const { pullSecretRef } = release.spec.forProvider.chart;
  if (!pullSecretRef) return undefined;
  const home = release.metadata.namespace;
  const [name, namespace] = [pullSecretRef.name, pullSecretRef.namespace || home || ''];
  const secret = await reader.read(builtin.secret, { namespace, name });
  const [login, marks = {}] = [keyedData(secret), secret?.metadata.annotations];
  const isForeign = home !== undefined && namespace !== home;
  // A Secret that its user made for their own Release goes wherever they say, even if a repository has it too.
  const isBorrowed = isForeign || annotations.loginOf in marks || repositoryFollowedBy(release) !== undefined;
  const repositories = login && isBorrowed ? await reader.helmRepositoriesIn(namespace) : [];
  const servers = repositories
    .filter(({ spec }) => spec.secretRef?.name === name)
    .map(({ spec }) => serverOf(spec.url));

  const isOnlyAuthority = servers.length > 0 && Object.keys(login?.data ?? {}).join() === 'ca.crt';
  // The same answer whether or not it exists, which is none of a tenant's business.
  if (isForeign && !isOnlyAuthority && !listsNamespace(marks[annotations.exportTo], home)) {
    throw new StrakeError(`no pull Secret ${namespace}/${name} is exported to the namespace ${home}`, {
      code: 'forbidden',
      waysOn: [
        `use a Secret in ${home}`,
        `have the cluster's manager annotate it with ${annotations.exportTo}: ${home}`,
      ],
    });
  }
  if (!login) throw new StrakeError(`the pull Secret ${namespace}/${name} does not exist`, { code: 'not-found' });
  return servers.length > 0 ? { ...login, servers: login.servers ?? servers } : login;
}

export function chartSourceOf(chart: ChartSpec, skipTlsVerify?: boolean): ChartSource {
  const { configMapRef, url, repository, name, version, digest, pullSecretRef } = chart;
  const [kind, access] = ['helmChart', { secretName: pullSecretRef?.name, skipTlsVerify }] as const;
  const address = configMapRef ? '' : url || repository;
  if (digest && !address?.startsWith('oci://')) {
    throw invalid('digest applies only to a chart in a registry', 'take it out, or push the chart to a registry');
  }
  if (configMapRef) return { kind, from: 'configMap', name: configMapRef.name, key: configMapRef.key };
  if (url) return { kind, from: 'url', url: url.startsWith('oci://') ? pinned(url, chart) : url, ...access };
  if (!repository || !name)
    throw invalid(
      `${repository ? 'name' : 'repository'} is missing`,
      'give repository and name, or url, or configMapRef',
    );
  return { kind, from: 'repository', repository: { url: repository, ...access }, name, version: digest ?? version };
}

/** A registry address with the spec's digest, and with its exact version where the address has no tag. */
function pinned(url: string, { digest, version = '' }: ChartSpec): string {
  const [place = '', inUrl] = url.split('@');
  if (digest && inUrl && digest !== inUrl) throw invalid('digest is not the one in url', 'give one of the two');
  if (digest ?? inUrl) return `${place}@${digest ?? inUrl}`;
  return /:[^/]*$/.test(place) || !/^v?\d+\.\d+\.\d[\w.+-]*$/.test(version) ? place : `${place}:${version}`;
}

function invalid(problem: string, wayOn: string): StrakeError {
  return new StrakeError(`spec.forProvider.chart.${problem}`, { code: 'invalid', waysOn: [wayOn] });
}
