import { annotations, type ChartSpec, keyedData, type Release } from '../../api/index.ts';
import { StrakeError } from '../../base/index.ts';
import type { ReleaseState } from '../../helm/index.ts';
import { builtin } from '../../kube/index.ts';
import { type ChartSource, fetchChartArchive, type KeyedData, type SourceContext } from '../../sources/index.ts';
import type { InputReader } from './context.ts';
import { listsNamespace } from './pull-secrets.ts';

export async function readPullSecret(
  name: string,
  namespace: string | undefined,
  home: string | undefined,
  run: InputReader,
): Promise<KeyedData> {
  const secret = await run.read(builtin.secret, { namespace, name });
  const isForeign = home !== undefined && namespace !== home;
  // The same answer whether or not it exists, which is none of a tenant's business.
  if (isForeign && !listsNamespace(secret?.metadata.annotations?.[annotations.exportTo], home)) {
    throw new StrakeError(`no pull Secret ${namespace}/${name} is exported to the namespace ${home}`, {
      code: 'forbidden',
      waysOn: [
        `use a Secret in ${home}`,
        `have the cluster's manager annotate it with ${annotations.exportTo}: ${home}`,
      ],
    });
  }
  if (secret) return keyedData(secret);
  throw new StrakeError(`the pull Secret ${namespace}/${name} does not exist`, { code: 'not-found' });
}

/** Undefined unless what is installed is the chart that the spec names. */
export function installedVersion({ spec }: Release, state: ReleaseState | undefined): string | undefined {
  return state && state.chart.name === spec.forProvider.chart.name ? state.chart.version : undefined;
}

/** `keptVersion` stands in for a version that the spec leaves out. */
export function fetchChart(
  { spec: { forProvider } }: Release,
  keptVersion: string | undefined,
  sources: SourceContext,
) {
  const { chart, insecureSkipTLSVerify } = forProvider;
  return fetchChartArchive(
    chartSourceOf({ ...chart, version: chart.version || keptVersion }, insecureSkipTLSVerify),
    sources,
  );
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
