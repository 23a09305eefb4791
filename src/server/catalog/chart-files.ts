import { hash } from 'node:crypto';
import { lstat, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { keyedData } from '../../api/index.ts';
import { decodeText, StrakeError } from '../../base/index.ts';
import { helmRepositoriesIn } from '../../catalog/index.ts';
import { type ChartAddress, chartSourceOf, readPullSecret } from '../../installs/index.ts';
import { builtin, hasStatus, type ObjectName, type ResourceType } from '../../kube/index.ts';
import { type Chart, fetchChartWithDependencies } from '../../render/index.ts';
import { fetchSource, type SourceContext } from '../../sources/index.ts';
import type { RequestScope } from './scope.ts';

/** What people read of a chart, unparsed. */
export interface ChartFiles {
  version: string;
  chartYaml?: string;
  readme?: string;
  valuesYaml?: string;
  schemaJson?: string;
}

const maxFileBytes = 2 * 2 ** 20;
const freshMs = 60_000;

/** A form is checked as its user types, which must not send each keystroke on to the repository. */
let recent: LRUCache<string, ChartFiles> | undefined;

/** Fetches with the Secret and the ConfigMap that the address names, if the user may read them. */
export async function chartSources(scope: RequestScope, { chart, plainHTTP, namedBy }: ChartAddress) {
  const { client, sources, signal } = scope;
  const place = (ref: { name: string; namespace?: string }) => ({
    ...ref,
    namespace: ref.namespace || scope.namespace,
  });
  const read = (type: ResourceType, { namespace, name }: ObjectName) =>
    client.get(type, { namespace, name }, { signal }).catch((error) => {
      if (!hasStatus(error, 403)) throw error;
      throw new StrakeError(`the repository is private, and you may not read its login in ${namespace}/${name}`, {
        code: 'forbidden',
        waysOn: ['add the repository to your namespace, with a login of your own'],
      });
    });
  // Whoever wrote a Release must not get, through the rights of whoever opens it, a login that the controller would refuse.
  const login = namedBy
    ? await readPullSecret(namedBy, { read, helmRepositoriesIn: (home) => helmRepositoriesIn(client, home, signal) })
    : chart.pullSecretRef && keyedData(await read(builtin.secret, place(chart.pullSecretRef)));
  const context: SourceContext = {
    ...sources,
    network: { ...sources.network, plainHttpRegistries: plainHTTP },
    readSecret: async () => login,
    readConfigMap: async () =>
      chart.configMapRef && keyedData(await client.get(builtin.configMap, place(chart.configMapRef), { signal })),
  };
  return { context, login };
}

export async function fetchChart(scope: RequestScope, address: ChartAddress): Promise<Chart> {
  const { context } = await chartSources(scope, address);
  const { file, resolved } = await fetchChartWithDependencies(
    chartSourceOf(address.chart, address.insecureSkipTLSVerify),
    context,
  );
  return { path: file, digest: resolved.digest };
}

export async function readChartFiles(scope: RequestScope, address: ChartAddress): Promise<ChartFiles> {
  const { context, login } = await chartSources(scope, address);
  const source = chartSourceOf(address.chart, address.insecureSkipTLSVerify);
  // With the login in the key, only someone who has just read that login finds what it fetched.
  const key = hash('sha256', JSON.stringify([source, login]));
  recent ??= new LRUCache({ maxSize: 32 * 2 ** 20, ttl: freshMs });
  const known = source.from === 'configMap' ? undefined : recent.get(key);
  if (known) return known;

  const { folder, resolved } = await fetchSource(source, context);
  const texts = await Promise.all(
    ['Chart.yaml', 'README.md', 'values.yaml', 'values.schema.json'].map((name) => readText(folder, name)),
  );
  const [chartYaml, readme, valuesYaml, schemaJson] = texts;
  const version = resolved.kind === 'helmChart' ? resolved.version : '';
  const files = { version, chartYaml, readme, valuesYaml, schemaJson };
  recent.set(key, files, { size: texts.join('').length + 1000 });
  return files;
}

async function readText(folder: string, name: string): Promise<string | undefined> {
  const path = join(folder, name);
  const stats = await lstat(path).catch(() => undefined);
  if (!stats?.isFile()) return undefined;
  if (stats.size <= maxFileBytes) return decodeText(await readFile(path), name);
  throw new StrakeError(`the chart's ${name} is larger than the 2 MiB that the dashboard shows`, { code: 'limit' });
}
