import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { messageOf, StrakeError, systemCodeOf } from '../../base/index.ts';
import { chunkBytes } from '../chunks.ts';
import { formatBytes } from '../limits.ts';

export async function* gunzipped(
  chunks: AsyncIterable<Buffer>,
  what: string,
  maxBytes: number,
): AsyncGenerator<Buffer> {
  // With input queued, zlib inflates on another thread while this one receives and writes.
  const options = { chunkSize: chunkBytes, writableHighWaterMark: 2 * chunkBytes };
  let size = 0;
  try {
    // A failure of either stream reaches the loop.
    for await (const chunk of pipeline(chunks, createGunzip(options), () => {})) {
      size += chunk.length;
      if (size > maxBytes) throw expandsTooFar(what, maxBytes);
      yield chunk;
    }
  } catch (cause) {
    if (!systemCodeOf(cause)?.startsWith('Z_')) throw cause;
    throw new StrakeError(`${what} is damaged: ${messageOf(cause)}`, { code: 'invalid', cause });
  }
}

export function expandsTooFar(what: string, maxBytes: number): StrakeError {
  return new StrakeError(`${what} unpacks to more than its limit of ${formatBytes(maxBytes)}`, { code: 'limit' });
}
