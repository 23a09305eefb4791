import { StrakeError } from '../../base/index.ts';
import type { SourceContext } from '../context.ts';
import { checkDigest, digestOf, idOf, isDigest } from '../digest.ts';
import { limits } from '../limits.ts';
import type { Located } from '../located.ts';
import { cachedFile, type FileOptions, refreshFile } from '../net/remote-file.ts';
import { showUrl } from '../net/url.ts';
import { readKeyed } from '../secrets.ts';
import type { ChartRepository, ChartSource, Resolved } from '../source.ts';
import { type ChartIdentity, type FoundChart, readChartIdentity, unpackChart } from './chart-archive.ts';
import { type FileServer, findInIndex, openFileServer, urlIn } from './repository.ts';

export type ResolvedChart = Extract<Resolved, { kind: 'helmChart' }>;

export async function locateChart(source: ChartSource, context: SourceContext): Promise<Located> {
  const chart = await findChart(source, context);
  const { what } = chart;
  return {
    what,
    contentId: idOf('chart', chart.digest, chart.vouchedBy),
    resolved: resolvedOf(chart),
    fill: async (folder, claimRoom) => unpackChart(await chart.file(), folder, { what, claimRoom }, context.signal),
  };
}

/** A chart's `.tgz`, verified. The file is in the cache: read it, never write to it. */
export async function fetchChartArchive(
  source: ChartSource,
  context: SourceContext,
): Promise<{ file: string; resolved: ResolvedChart }> {
  const chart = await findChart(source, context);
  return { file: await chart.file(), resolved: resolvedOf(chart) };
}

function resolvedOf({ name, version, appVersion, digest }: FoundChart): ResolvedChart {
  return { kind: 'helmChart', name, version, appVersion, digest };
}

async function findChart(source: ChartSource, context: SourceContext): Promise<FoundChart> {
  const chart = await lookUpChart(source, context);
  if (source.digest) checkDigest(chart.what, source.digest, chart.digest);
  return chart;
}

async function lookUpChart(source: ChartSource, context: SourceContext): Promise<FoundChart> {
  if (source.from === 'configMap') return inConfigMap(source.name, source.key, context);
  if (source.from === 'url') {
    if (source.url.startsWith('oci://')) return inRegistry(source, undefined, context);
    const server = await openFileServer(source, context);
    return atUrl(server, server.url, { digest: source.digest });
  }
  const { repository, name, version } = source;
  if (repository.url.startsWith('oci://')) {
    return inRegistry({ ...repository, url: `${repository.url.replace(/(?<!\/)\/+$/, '')}/${name}` }, version, context);
  }
  const server = await openFileServer(repository, context);
  const entry = await findInIndex(server, name, version);
  const url = urlIn(server.url, entry.url);
  if (url.protocol === 'oci:') {
    const secretName = url.host === server.url.host ? repository.secretName : undefined;
    return inRegistry({ url: url.href, secretName }, entry.version, server.context);
  }
  const inIndex = `sha256:${entry.digest?.replace(/^sha256:/, '').toLowerCase()}`;
  const listedDigest = isDigest(inIndex) ? inIndex : undefined;
  const chart = await atUrl(server, url, { digest: source.digest, listedDigest }, entry);
  // Helm ignores an index's digests, so wrong ones go unnoticed in public repositories.
  if (listedDigest && chart.digest !== listedDigest && !source.digest) {
    const message = `${chart.what} has the digest ${chart.digest}, and the repository's index says ${listedDigest}`;
    context.onEvent?.({ type: 'warning', message });
  }
  return chart;
}

async function inRegistry(address: ChartRepository, range: string | undefined, context: SourceContext) {
  return (await import('./registry-chart.ts')).findRegistryChart(address, range, context);
}

async function atUrl(
  { fileAt, context }: FileServer,
  url: URL,
  expected: Pick<FileOptions, 'digest' | 'listedDigest'>,
  listed?: ChartIdentity,
): Promise<FoundChart> {
  const remote = await fileAt(url);
  const maxBytes = limits.unpackChart.bytes;
  const digest = await refreshFile(remote, { ...expected, maxBytes }, context);
  const what = showUrl(url);
  const file = () => cachedFile(remote, { digest, maxBytes }, context);
  const { name, version, appVersion } = listed ?? (await readChartIdentity(await file(), what, context.signal));
  return { name, version, appVersion, what, digest, file };
}

async function inConfigMap(name: string, wantedKey: string | undefined, context: SourceContext): Promise<FoundChart> {
  const { data } = await readKeyed('ConfigMap', name, context);
  const keys = Object.keys(data);
  const key = wantedKey ?? (keys.length === 1 ? keys[0] : undefined);
  const bytes = key !== undefined && keys.includes(key) ? data[key] : undefined;
  if (!bytes) {
    throw new StrakeError(
      `ConfigMap ${name} has ${wantedKey ? `no key ${wantedKey}` : `${keys.length} keys, not one`}`,
      {
        code: 'not-found',
        waysOn: [`name the key that holds the chart's .tgz${keys.length > 0 ? `, one of: ${keys.join(', ')}` : ''}`],
      },
    );
  }
  const { cache, signal } = context;
  const digest = digestOf(bytes);
  const file = (await cache.findBlob(digest)) ?? (await cache.addBlobBytes(digest, bytes));
  const what = `${key} of ConfigMap ${name}`;
  return { ...(await readChartIdentity(file, what, signal)), what, digest, file: async () => file };
}
