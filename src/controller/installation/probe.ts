import { formatDuration, messageOf, StrakeError } from '../../base/index.ts';
import type { Destination } from '../clusters/index.ts';

/** A cluster that swallows packets would otherwise keep a deletion silent for a minute. */
const probeMs = 6000;

/** Throws `unavailable` unless the cluster answers promptly. */
export async function probe({ client }: Destination, signal: AbortSignal): Promise<void> {
  const silence = new AbortController();
  const timer = setTimeout(() => silence.abort(new Error(`no answer in ${formatDuration(probeMs)}`)), probeMs);
  try {
    await client.request({ method: 'GET', path: '/version', signal: AbortSignal.any([signal, silence.signal]) });
  } catch (cause) {
    if (signal.aborted || (cause instanceof StrakeError && cause.code !== 'unavailable')) throw cause;
    throw new StrakeError(`the cluster at ${client.server} cannot be reached: ${messageOf(cause)}`, {
      code: 'unavailable',
      cause,
    });
  } finally {
    clearTimeout(timer);
  }
}
