import { LRUCache } from 'lru-cache';
import { nearest, StrakeError } from '../../base/index.ts';
import type { SourceContext } from '../context.ts';
import { limits } from '../limits.ts';
import { cachedFile, httpFile, type RemoteFile, refreshFile } from '../net/remote-file.ts';
import { basicAuthOf, isSameServer, parseUrl, showUrl } from '../net/url.ts';
import { authorizationOf, httpKeys, readAccess } from '../secrets.ts';
import type { ChartRepository } from '../source.ts';
import { selectChartVersion } from '../versions/helm-range.ts';
import type { Charts, ChartVersion } from './parse-index.ts';

const s3Keys = [
  'AWS_ACCESS_KEY_ID',
  'AWS_SECRET_ACCESS_KEY',
  'AWS_SESSION_TOKEN',
  'AWS_REGION',
  'AWS_ENDPOINT',
  'accesskey',
  'secretkey',
  'region',
  'endpoint',
  'username',
  'password',
];

/** A server of chart files over HTTP or S3. */
export interface FileServer {
  url: URL;
  context: SourceContext;
  /** Credentials go along only to the server that they were given for. */
  fileAt(url: URL): Promise<RemoteFile>;
}

export async function openFileServer(repository: ChartRepository, outer: SourceContext): Promise<FileServer> {
  const home = parseUrl(repository.url, ['https', 'http', 's3', 'oci']);
  if (home.protocol === 'oci:') {
    throw new StrakeError(`${showUrl(home)} is a registry, which has no index of its charts`, { code: 'unsupported' });
  }
  const access = await readAccess(repository, home.protocol === 's3:' ? s3Keys : httpKeys, outer);
  const { context } = access;
  const fileAt = async (url: URL) => {
    // A signature gives no key away, so the keys serve every bucket that the index names.
    if (url.protocol === 's3:')
      return (await import('./s3.ts')).s3File(url, home.protocol === 's3:' ? access : { values: {}, context });
    return httpFile(url, isSameServer(home, url) ? (authorizationOf(access) ?? basicAuthOf(home)) : undefined, context);
  };
  return { url: home, context, fileAt };
}

/** A relative address starts from the repository as a folder, and inherits its query. */
export function urlIn(repository: URL, address: string): URL {
  const folder = new URL(repository);
  folder.pathname = folder.pathname.replace(/(?<!\/)\/*$/, '/');
  const url = parseUrl(address, ['https', 'http', 's3', 'oci'], folder);
  if (!URL.canParse(address) && url.host === repository.host) url.search ||= repository.search;
  return url;
}

export interface ChartIndex {
  /** Of the index's file. */
  digest: string;
  /** Each chart's versions, highest first. Shared with other callers. */
  charts: Charts;
}

const maxKeptVersions = 250_000;
/** Weighed by versions, which take about 500 bytes each. */
const parsed = new LRUCache<string, Charts>({ maxSize: maxKeptVersions });

async function refreshIndex({ url, context, fileAt }: FileServer) {
  const remote = await fileAt(urlIn(url, 'index.yaml'));
  const options = { maxBytes: limits.chartIndexBytes, compressible: true };
  const digest = await refreshFile(remote, options, context);
  const parse = async () => {
    const { parseIndex } = await import('./parse-index.ts');
    const charts = await parseIndex(
      await cachedFile(remote, { ...options, digest }, context),
      showUrl(remote.url),
      context.signal,
    );
    const versions = [...charts.values()].reduce((sum, { length }) => sum + length, 100);
    // An index that is larger than the whole cache takes the place of all others.
    parsed.set(digest, charts, { size: Math.min(versions, maxKeptVersions) });
    return charts;
  };
  return {
    digest,
    read: async () => parsed.get(digest) ?? context.cache.flights.share(`index ${digest}`, context.signal, parse),
  };
}

/** An HTTP or S3 repository's charts. An unchanged index costs a conditional request and no parsing. */
export async function readChartIndex(repository: ChartRepository, context: SourceContext): Promise<ChartIndex> {
  const { digest, read } = await refreshIndex(await openFileServer(repository, context));
  return { digest, charts: await read() };
}

export async function findInIndex(server: FileServer, name: string, range: string | undefined): Promise<ChartVersion> {
  const { cache } = server.context;
  const { digest, read } = await refreshIndex(server);
  // The entry is noted in the cache, so that the next process need not parse the index.
  const noteKey = ['chart', digest, name, range];
  const noted = await cache.readNote(noteKey);
  if (noted) return noted as unknown as ChartVersion;
  const charts = await read();
  const versions = charts.get(name);
  if (!versions) {
    const meant = nearest(name, charts.keys());
    throw new StrakeError(`${showUrl(server.url)} has no chart ${name}`, {
      code: 'not-found',
      waysOn: meant ? [`did you mean ${meant}?`] : [],
    });
  }
  const chart = chooseVersion(versions, range, `${name} in ${showUrl(server.url)}`);
  await cache.writeNote(noteKey, chart);
  return chart;
}

export function chooseVersion<Entry extends { version: string }>(
  entries: readonly Entry[],
  range: string | undefined,
  what: string,
): Entry {
  const versions = entries.map(({ version }) => version);
  const chosen = selectChartVersion(versions, range);
  const entry = entries.find(({ version }) => version === chosen);
  if (entry) return entry;
  const newest = selectChartVersion(versions, '>=0.0.0-0');
  throw new StrakeError(range ? `no version of ${what} matches '${range}'` : `${what} has no released version`, {
    code: 'not-found',
    details: newest ? [`the highest version is ${newest}`] : [],
    waysOn: newest?.includes('-') ? ['a prerelease needs a range that names one, such as ">=0.0.0-0"'] : [],
  });
}
