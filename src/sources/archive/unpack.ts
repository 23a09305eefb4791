import { stat } from 'node:fs/promises';
import { constants, gunzipSync } from 'node:zlib';
import { StrakeError } from '../../base/index.ts';
import { fileChunks, readAll } from '../chunks.ts';
import { limits } from '../limits.ts';
import { isTarHeader } from './flat-tar.ts';
import { gunzipped } from './gzip.ts';
import { addTarEntry, readTar } from './tar.ts';
import type { TreeWriter } from './tree-writer.ts';

export type ArchiveFormat = 'zip' | 'tgz' | 'tar';

const headBytes = 4096;

/** Tells an archive by its first bytes. */
export async function archiveFormat(file: string): Promise<ArchiveFormat | undefined> {
  const head = await readAll(fileChunks(file, 0, headBytes), file);
  if (['504b0304', '504b0506'].includes(head.toString('hex', 0, 4))) return 'zip';
  if (head.toString('hex', 0, 2) !== '1f8b') return isTarHeader(head) ? 'tar' : undefined;
  try {
    // A file that ends within its head must also be the end of the gzip stream.
    const finishFlush = head.length < headBytes ? constants.Z_FINISH : constants.Z_SYNC_FLUSH;
    return isTarHeader(gunzipSync(head, { finishFlush })) ? 'tgz' : undefined;
  } catch {
    // A damaged gzip counts as an archive, so that unpacking it reports the damage.
    return 'tgz';
  }
}

/** How large an archive of this size may become. */
export function expansionLimit(packedBytes: number, maxBytes: number): number {
  return Math.min(maxBytes, Math.max(limits.freeExpansionBytes, packedBytes * limits.expansion));
}

/** The tar inside a file that may be gzipped. */
export async function* tarChunks(file: string, what: string, maxBytes: number): AsyncGenerator<Buffer> {
  yield* tarWithin(fileChunks(file), what, expansionLimit((await stat(file)).size, maxBytes));
}

/** The tar inside a stream that may be gzipped. Its first chunk must be long enough to tell. */
export async function* tarWithin(packed: AsyncIterable<Buffer>, what: string, maxBytes: number) {
  const rest = packed[Symbol.asyncIterator]();
  const first = await rest.next();
  if (first.done) return;
  async function* whole(): AsyncGenerator<Buffer> {
    yield first.value;
    yield* { [Symbol.asyncIterator]: () => rest };
  }
  try {
    const magic = first.value.toString('hex', 0, 4);
    if (magic === '28b52ffd') throw zstdRefusal(what);
    yield* magic.startsWith('1f8b') ? gunzipped(whole(), what, maxBytes) : whole();
  } finally {
    await rest.return?.();
  }
}

export function zstdRefusal(what: string): StrakeError {
  return new StrakeError(`${what} is compressed with zstd, and Strake unpacks only gzip`, {
    code: 'unsupported',
    waysOn: ['publish it with gzip: compression=gzip for buildx, --compression-format gzip for podman'],
  });
}

export async function unpack(
  file: string,
  format: ArchiveFormat,
  tree: TreeWriter,
  signal: AbortSignal,
): Promise<void> {
  const {
    what,
    limits: { bytes },
  } = tree;
  if (format === 'zip') {
    const { unpackZip } = await import('./zip.ts');
    return unpackZip(file, tree, expansionLimit((await stat(file)).size, bytes), signal);
  }
  await readTar(tarChunks(file, what, bytes), { what, signal }, (entry) => addTarEntry(tree, entry));
}
