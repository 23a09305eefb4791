import { Cache, networkFromEnv, type SourceContext, type SourceEvent } from '../sources/index.ts';
import { mask, printNotice } from './output.ts';

/** How a command fetches: as the user who runs it, with their logins and proxies. */
export function userSourceContext(flags: { debug?: boolean }, signal: AbortSignal): SourceContext {
  const onEvent = (event: SourceEvent) => {
    if (event.type === 'warning') printNotice('warning', event.message);
    if (event.type === 'waiting') printNotice('notice', `waiting for another process that fetches ${event.what}`);
    if (event.type === 'retry') {
      printNotice('notice', `${event.what}: ${event.cause}; trying again in ${(event.afterMs / 1000).toFixed(1)}s`);
    }
    if (event.type === 'request' && flags.debug) printNotice('debug', `${event.method} ${event.url} ${event.status}`);
  };
  return {
    cache: new Cache(),
    mask,
    ambientCredentials: true,
    tenantGuard: false,
    network: networkFromEnv(),
    onEvent,
    signal,
  };
}
