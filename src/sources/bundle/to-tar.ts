import { constants, type FileHandle, open, rename } from 'node:fs/promises';
import { dirname } from 'node:path';
import { makeFolder, mapConcurrently, writingTo } from '../../base/index.ts';
import { blockSize, fileHeader, listTar, padded, readAt, type Span } from '../archive/flat-tar.ts';
import { withLock } from '../cache/lock.ts';
import { fileChunks, writeAll } from '../chunks.ts';
import type { SourceContext } from '../context.ts';
import { digestOfStream } from '../digest.ts';
import { reported } from '../net/transfer.ts';
import type { OutgoingBlob } from '../oci/upload.ts';
import { type CopyOptions, type Item, layersOf } from './artifacts.ts';
import { catalogName, formatCatalog, layerFileName } from './tar-catalog.ts';

/**
 * Writes imgpkg's tar. All sizes are known beforehand, so layers download side by side straight into their places in
 * `PATH.partial`. A layer's header is written last and marks it as done, for a run that takes up an interrupted one.
 */
export async function copyToTar(
  items: readonly Item[],
  path: string,
  options: CopyOptions,
  context: SourceContext,
): Promise<void> {
  const partial = `${path}.partial`;
  const catalog = formatCatalog(items);
  let end = 0;
  const layers = layersOf(items, Boolean(options.includeNonDistributable)).sort(
    (a, b) => b.size - a.size || a.digest.localeCompare(b.digest),
  );
  const slots = layers.map((layer) => {
    const start = end + blockSize;
    end = start + padded(layer.size);
    return { layer, start };
  });
  options.onPlan?.(layers);

  const write = async () => {
    const earlier = await spansOf(path);
    const file = await open(partial, constants.O_RDWR | constants.O_CREAT, 0o666);
    try {
      await mapConcurrently(slots, options.concurrency, async ({ layer, start }) => {
        const header = fileHeader(layerFileName(layer), layer.size);
        const marked = header.equals(await readAt(file, { start: start - blockSize, size: blockSize }));
        if (marked && (await holds(partial, { start, size: layer.size }, layer)))
          return options.onBlob?.(layer, 'present');
        const before = earlier.get(layerFileName(layer));
        const reuse = before && (await holds(path, before, layer));
        const content = reuse ? fileChunks(path, before.start, before.size) : layer.open();
        await writeEntry(
          file,
          start,
          header,
          reported(content, { id: layer.digest, what: layerFileName(layer), total: layer.size }, context),
        );
        return options.onBlob?.(layer, reuse ? 'present' : 'copied');
      });
      await writeEntry(file, end + blockSize, fileHeader(catalogName, catalog.length), [catalog]);
      // Two empty blocks end a tar; cutting first drops what a larger, earlier run left there.
      const last = end + blockSize + padded(catalog.length);
      await file.truncate(last);
      await file.truncate(last + 2 * blockSize);
      await file.sync();
    } finally {
      await file.close();
    }
    await rename(partial, path);
  };
  const onWait = () => context.onEvent?.({ type: 'waiting', what: path });
  await writingTo(path, () => {
    makeFolder(dirname(path));
    return withLock(`${path}.lock`, { signal: context.signal, onWait }, write);
  });
}

async function writeEntry(
  file: FileHandle,
  start: number,
  header: Buffer,
  content: AsyncIterable<Buffer> | Iterable<Buffer>,
): Promise<void> {
  let size = 0;
  for await (const chunk of content) {
    writeAll(file.fd, chunk, start + size);
    size += chunk.length;
  }
  writeAll(file.fd, Buffer.alloc(padded(size) - size), start + size);
  writeAll(file.fd, header, start - blockSize);
}

async function holds(path: string, { start, size }: Span, { digest }: OutgoingBlob): Promise<boolean> {
  return (await digestOfStream(fileChunks(path, start, size), digest)) === digest;
}

/** The tar that is being replaced, even one that imgpkg left unfinished, may have some of the layers. */
async function spansOf(path: string): Promise<Map<string, Span>> {
  const file = await open(path).catch(() => undefined);
  return file ? listTar(file).finally(() => file.close()) : new Map();
}
