import { messageOf, StrakeError } from '../../base/index.ts';
import type { SourceContext } from '../context.ts';
import { tooLarge } from '../limits.ts';
import { attemptsOf, connectionError, type Headers, isPassingFault, pauseBeforeRetry, type Reply } from './http.ts';

export interface Transfer {
  what: string;
  maxBytes: number;
  offset?: number;
  /** Gives a reply of status 200 or 206, or throws. */
  open(range: Headers): Promise<Reply>;
}

/** A download from `offset` on. When the connection is cut it asks for the rest, as long as that gets it further. */
export async function* resumable(transfer: Transfer, context: SourceContext): AsyncGenerator<Buffer> {
  const { what, maxBytes } = transfer;
  let offset = transfer.offset ?? 0;
  for (let fruitless = 0; ; fruitless++) {
    const reply = await transfer.open(offset > 0 ? { range: `bytes=${offset}-` } : {});
    try {
      // A server may ignore the range and start again.
      let position = reply.status === 206 ? Number(/(\d+)-/.exec(reply.headers['content-range'] ?? '')?.[1]) : 0;
      if (!(position <= offset))
        throw new StrakeError(`${what}: the server sent the wrong range`, { code: 'unavailable' });
      if (position + Number(reply.headers['content-length']) > maxBytes) throw tooLarge(what, maxBytes);
      for await (const chunk of reply.body as AsyncIterable<Buffer>) {
        position += chunk.length;
        if (position > maxBytes) throw tooLarge(what, maxBytes);
        if (position <= offset) continue;
        yield chunk.subarray(chunk.length - (position - offset));
        offset = position;
        fruitless = 0;
      }
      // A server may also send only a part of the range.
      const total = reply.status === 206 ? Number(reply.headers['content-range']?.split('/')[1]) : offset;
      if (!(offset < total)) return;
      if (fruitless + 1 >= attemptsOf(context))
        throw new StrakeError(`${what}: the server sent only ${offset} of ${total} bytes`, { code: 'unavailable' });
    } catch (error) {
      context.signal.throwIfAborted();
      const failure = connectionError(reply.url, error);
      if (!isPassingFault(error) || fruitless + 1 >= attemptsOf(context)) throw failure;
      await pauseBeforeRetry(what, messageOf(failure), fruitless, context);
    } finally {
      if (!reply.body.readableEnded) reply.body.destroy();
    }
  }
}

/** Passes a stream through and reports how far it has come, ten times a second at most. */
export async function* reported(
  chunks: AsyncIterable<Buffer>,
  { id, what, total, offset = 0 }: { id: string; what: string; total?: number; offset?: number },
  context: SourceContext,
): AsyncGenerator<Buffer> {
  let bytes = offset;
  let reportedAt = 0;
  for await (const chunk of chunks) {
    bytes += chunk.length;
    if (Date.now() - reportedAt >= 100) {
      reportedAt = Date.now();
      context.onEvent?.({ type: 'transfer', id, what, bytes, total, done: false });
    }
    yield chunk;
  }
  context.onEvent?.({ type: 'transfer', id, what, bytes, total, done: true });
}
