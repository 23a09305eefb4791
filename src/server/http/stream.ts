import type { Context } from 'hono';
import { streamSSE } from 'hono/streaming';
import { abortable } from '../../base/index.ts';
import type { ClusterEnv, UserEnv } from '../context.ts';
import { problemOf } from './problem.ts';

/** Well below the minute after which proxies cut a silent reply. */
const heartbeatMs = 20_000;

/** Resolves once the browser has room for more, so awaiting it bounds memory. It never rejects. */
export type Send<Event> = (event: Event) => Promise<void>;

/**
 * Answers with server-sent events. The browser is told when `produce` returns or throws. When `signal` aborts, the
 * reply just ends: a page that is still there asks again, so the first event must stand by itself.
 */
export function eventStream<Event>(
  c: Context<UserEnv> | Context<ClusterEnv>,
  produce: (send: Send<Event>, signal: AbortSignal) => Promise<void>,
): Response {
  const { signal, mask } = c.var;
  // Or nginx holds the events back.
  c.header('X-Accel-Buffering', 'no');
  return streamSSE(c, async (stream) => {
    const write = (data: unknown, event?: string) =>
      stream.writeSSE({ event, data: JSON.stringify(mask.fields(data)) });
    const beat = () => void stream.write(':\n\n');
    const heartbeat = setInterval(beat, heartbeatMs);
    beat();
    try {
      await abortable(produce(write, signal), signal);
      if (!signal.aborted) await write({}, 'end');
    } catch (error) {
      if (!signal.aborted) await write(problemOf(error), 'problem');
    } finally {
      clearInterval(heartbeat);
    }
  });
}
