import { StrakeError } from '../../base/index.ts';
import { gunzipped } from '../archive/gzip.ts';
import { storeDownload } from '../cache/store-download.ts';
import type { SourceContext } from '../context.ts';
import { idOf } from '../digest.ts';
import { limits } from '../limits.ts';
import { discard, type Headers, type Reply, send, statusError } from './http.ts';
import { reported, resumable } from './transfer.ts';
import { basicAuthOf, showUrl } from './url.ts';

/** A file on a server, together with the credentials to ask for it. */
export interface RemoteFile {
  url: URL;
  /** Equal for callers who may see each other's downloads of this URL. */
  identity: unknown;
  get(headers: Headers): Promise<Reply>;
}

export function httpFile(url: URL, authorization: string | undefined, context: SourceContext): RemoteFile {
  const value = authorization ?? basicAuthOf(url);
  const credentials: Headers = value ? { authorization: value } : {};
  return { url, identity: value, get: (headers) => send({ url, headers, credentials }, context) };
}

export interface FileOptions {
  /** With a digest, a file that this caller has had before needs no request. */
  digest?: string;
  /** What an index says the digest is. It saves requests as `digest` does, but a file that has another is taken too. */
  listedDigest?: string;
  maxBytes?: number;
  /** Asks for gzip on the wire. Only for text: servers also label `.tgz` files so. */
  compressible?: boolean;
}

/** What the last download of a URL gave. */
interface LastDownload {
  digest: string;
  etag?: string;
  lastModified?: string;
}

/** Brings the cache's copy of a remote file up to date, by a conditional request where one will do; gives its digest. */
export async function refreshFile(remote: RemoteFile, options: FileOptions, context: SourceContext): Promise<string> {
  const { cache } = context;
  const expected = options.digest ?? options.listedDigest;
  const noteKey = ['file', remote.url.href, remote.identity, expected];
  const held = async () => {
    const seen = (await cache.readNote(noteKey)) as LastDownload | undefined;
    return seen && (await cache.holdsBlob(seen.digest)) ? seen : undefined;
  };
  const refresh = async (seen: LastDownload | undefined) => {
    if (seen && seen.digest === expected) return seen.digest;
    const before = options.digest ? undefined : seen;
    const reply = await remote.get({
      ...(options.compressible && { 'accept-encoding': 'gzip' }),
      ...(before?.etag && { 'if-none-match': before.etag }),
      ...(before?.lastModified && !before.etag && { 'if-modified-since': before.lastModified }),
    });
    if (before && reply.status === 304) {
      discard(reply);
      return before.digest;
    }
    const open = () => contentOf(remote, reply, options, context);
    const { digest } = await storeDownload(cache, { what: showUrl(remote.url), digest: options.digest, open });
    await cache.writeNote(noteKey, { digest, etag: reply.headers.etag, lastModified: settledTime(reply) });
    return digest;
  };
  const key = idOf(noteKey, options.digest, context.network, context.tenantGuard);
  const seen = await held();
  // Asking whether a file has changed costs less than the lock, which only spares another process the same download.
  const isQuick = seen && (seen.digest === expected || seen.etag || seen.lastModified);
  return isQuick
    ? cache.flights.share(key, context.signal, () => refresh(seen))
    : cache.exclusively(key, showUrl(remote.url), context, async () => refresh(await held()));
}

/** The file in the cache that `refreshFile` gave this digest for. One that was damaged is downloaded again. */
export async function cachedFile(
  remote: RemoteFile,
  options: FileOptions & { digest: string },
  context: SourceContext,
) {
  const file =
    (await context.cache.findBlob(options.digest)) ??
    (await context.cache.findBlob(await refreshFile(remote, options, context)));
  if (file) return file;
  throw new StrakeError(`the cache lost ${showUrl(remote.url)} right after its download`, { code: 'unavailable' });
}

/** Times count in whole seconds, so a file from this very second can change again and keep its time. */
function settledTime({ headers }: Reply): string | undefined {
  const age = (Date.parse(headers.date ?? '') || Date.now()) - Date.parse(headers['last-modified'] ?? '');
  return age > 1000 ? headers['last-modified'] : undefined;
}

function contentOf(remote: RemoteFile, first: Reply, options: FileOptions, context: SourceContext) {
  const what = showUrl(remote.url);
  const { maxBytes = limits.downloadBytes } = options;
  const version = ({ headers }: Reply) => [headers.etag, headers['last-modified'], headers['content-encoding']].join();
  const gzipped = options.compressible && first.headers['content-encoding'] === 'gzip';
  let unread: Reply | undefined = first;
  const open = async (range: Headers) => {
    const reply = unread ?? (await remote.get({ ...range, ...(gzipped && { 'accept-encoding': 'gzip' }) }));
    unread = undefined;
    if (reply.status !== 200 && !(range.range && reply.status === 206)) {
      throw statusError(reply, `cannot fetch ${what}`, "check the credentials, which come from the source's secretRef");
    }
    // Parts of two downloads may be joined only if something shows that they are of one file.
    if (
      reply === first ||
      options.digest ||
      options.listedDigest ||
      (version(reply) === version(first) && /^,?[^,]/.test(version(first)))
    )
      return reply;
    discard(reply);
    throw new StrakeError(
      `the download of ${what} was cut, and the server cannot show that the file is still the same`,
      {
        code: 'unavailable',
        waysOn: ['try again'],
      },
    );
  };
  const total = Number(first.headers['content-length']) || undefined;
  const chunks = reported(resumable({ what, maxBytes, open }, context), { id: what, what, total }, context);
  return gzipped ? gunzipped(chunks, what, maxBytes) : chunks;
}
