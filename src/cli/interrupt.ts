import { setMaxListeners } from 'node:events';
import { StrakeError } from '../base/index.ts';

/** Aborts once the command has failed and tidied up. Whatever is still under way then would only hold up the exit. */
export const commandFailure = new AbortController();

/** Aborts on Ctrl-C or SIGTERM, so that the command can tidy up. The same signal again ends the process at once. */
export function interruptSignal(): AbortSignal {
  const controller = new AbortController();
  // Every request under way listens to it.
  setMaxListeners(0, controller.signal);
  const abort = () => controller.abort(new StrakeError('interrupted', { code: 'canceled' }));
  process.once('SIGINT', abort).once('SIGTERM', abort);
  return controller.signal;
}
