import { open, rename, rm, stat, writeFile } from 'node:fs/promises';
import { chunkBytes, diskError, fileChunks } from '../chunks.ts';
import { checkDigest, Digester } from '../digest.ts';
import type { Cache, ClaimRoom } from './cache.ts';

export interface Incoming {
  what: string;
  /** What the content must hash to, where that is known beforehand. */
  digest?: string;
  /** With this name, what an interrupted download got is kept and the next one goes on from there. */
  resumeAs?: string;
  /** The content from a byte onwards. */
  open(offset: number): AsyncIterable<Buffer>;
}

/** Streams a download into the cache. Nothing becomes a blob before its digest has been checked. */
export async function storeDownload(cache: Cache, incoming: Incoming): Promise<{ file: string; digest: string }> {
  return cache.withScratch(async (scratch, claimRoom) => {
    const path = incoming.resumeAs ? await cache.workPath(`${incoming.resumeAs}.partial`) : scratch;
    await writeFile(path, '', { flag: 'a' });
    const offset = (await stat(path)).size;
    const digest = await append(path, offset, incoming, claimRoom);
    await rename(path, scratch);
    // If the download was resumed, the damage may be in the part that was kept.
    if (digest !== incoming.digest && offset > 0) return storeDownload(cache, { ...incoming, resumeAs: undefined });
    checkDigest(incoming.what, incoming.digest ?? digest, digest);
    return { file: await cache.addBlob(digest, scratch), digest };
  });
}

async function append(path: string, offset: number, incoming: Incoming, claimRoom: ClaimRoom): Promise<string> {
  const digester = new Digester(incoming.digest);
  for await (const chunk of fileChunks(path, 0, offset)) digester.update(chunk);
  const file = await open(path, 'r+');
  let position = offset;
  let batch: Buffer[] = [];
  let batchBytes = 0;
  // One batch is written on another thread while the next is received and hashed.
  let writing: Promise<unknown> = Promise.resolve();
  const flush = async () => {
    const failure = await writing;
    if (failure) throw diskError(failure);
    const size = batchBytes;
    const short = ({ bytesWritten }: { bytesWritten: number }) => bytesWritten < size && new Error('the disk is full');
    if (size > 0) writing = file.writev(batch, position).then(short, (error) => error);
    [position, batch, batchBytes] = [position + size, [], 0];
  };
  try {
    for await (const chunk of incoming.open(offset)) {
      try {
        claimRoom(chunk.length);
      } catch (error) {
        // A part that was kept for resuming would go on taking the room.
        await rm(path, { force: true });
        throw error;
      }
      digester.update(chunk);
      batch.push(chunk);
      batchBytes += chunk.length;
      if (batchBytes >= chunkBytes) await flush();
    }
    return digester.digest();
  } finally {
    // The second flush waits for the write that the first has started.
    await flush()
      .then(flush)
      .finally(() => file.close());
  }
}
