import { pipeline } from 'node:stream';
import type { Header } from 'tar-stream';
import { messageOf, StrakeError } from '../../base/index.ts';
import { blockSize, padded } from './flat-tar.ts';
import type { TreeWriter } from './tree-writer.ts';

export interface TarEntry {
  header: Header;
  /** Whatever of it is left unread is skipped. */
  content: AsyncIterable<Buffer>;
}

/** Calls `visit` for each entry, until it returns true. A tar that is read to its end must have its end marker. */
export async function readTar(
  chunks: AsyncIterable<Buffer>,
  { what, signal }: { what: string; signal: AbortSignal },
  visit: (entry: TarEntry) => Promise<unknown>,
): Promise<void> {
  // Bundled, a CommonJS package that is loaded late has only a default export.
  const extractor = (await import('tar-stream')).default.extract({ allowUnknownFormat: true } as object);
  const end = new TarEnd();
  // A failure of either stream reaches the loop.
  pipeline(end.passing(chunks), extractor as unknown as NodeJS.WritableStream, () => {});
  try {
    for await (const entry of extractor) {
      signal.throwIfAborted();
      end.follows(entry);
      if (await visit({ header: entry.header, content: interruptible(entry as AsyncIterable<Buffer>, signal) })) return;
      entry.resume();
    }
    if (end.isMissing) throw new Error('it was cut short after an entry');
  } catch (cause) {
    signal.throwIfAborted();
    if (cause instanceof StrakeError) throw cause;
    throw new StrakeError(`${what} is not a whole tar archive: ${messageOf(cause)}`, { code: 'invalid', cause });
  }
}

/** Only the block of zeros after the last entry tells a whole tar from one that was cut between two entries. */
class TarEnd {
  #length = 0;
  #lastBlock: Buffer = Buffer.alloc(0);
  #entriesEnd = 0;

  async *passing(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) {
      this.#length += chunk.length;
      this.#lastBlock = Buffer.concat([this.#lastBlock, chunk.subarray(-blockSize)]).subarray(-blockSize);
      yield chunk;
    }
  }

  follows({ offset, header }: { offset: number; header: Header }): void {
    this.#entriesEnd = offset + blockSize + (header.type === 'directory' ? 0 : padded(header.size));
  }

  /**
   * Whether the end marker is missing. No bytes at all are no error: that is an empty layer, or the output of a failed
   * program.
   */
  get isMissing(): boolean {
    return this.#length > 0 && (this.#length < this.#entriesEnd + blockSize || this.#lastBlock.some(Boolean));
  }
}

async function* interruptible(chunks: AsyncIterable<Buffer>, signal: AbortSignal): AsyncGenerator<Buffer> {
  for await (const chunk of chunks) {
    signal.throwIfAborted();
    yield chunk;
  }
}

/** Writes one entry under `name`. */
export async function addTarEntry(tree: TreeWriter, { header, content }: TarEntry, name = header.name): Promise<void> {
  const isFile = header.type === 'file' || header.type === 'contiguous-file';
  if (header.type === 'directory' || (isFile && name.endsWith('/'))) tree.addFolder(name);
  else if (isFile) await tree.addFile(name, content, header.mode);
  else if (header.type === 'symlink') tree.addSymlink(name, header.linkname ?? '');
  else if (header.type === 'link') tree.addHardLink(name, header.linkname ?? '');
  else if (tree.wants(name)) tree.skip(name, 'it is a device, a pipe or a sparse file');
}
