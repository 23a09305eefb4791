import { Cache, networkFromEnv, type SourceContext, type SourceEvent } from '../../sources/index.ts';
import type { InputOptions } from './options.ts';

/** Fetches as the user who runs this process, with their logins and proxies. */
export function sourceContextOf({ mask, signal, onNotice, cache = new Cache() }: InputOptions): SourceContext {
  const onEvent = (event: SourceEvent) => {
    if (event.type === 'warning') onNotice?.('warning', event.message);
    if (event.type === 'waiting') onNotice?.('notice', `waiting for another process that fetches ${event.what}`);
    if (event.type === 'retry') {
      onNotice?.('notice', `${event.what}: ${event.cause}; trying again in ${(event.afterMs / 1000).toFixed(1)}s`);
    }
    if (event.type === 'request') onNotice?.('debug', `${event.method} ${event.url} ${event.status}`);
  };
  const network = networkFromEnv();
  return { cache, mask, ambientCredentials: true, tenantGuard: false, network, onEvent, signal };
}

export function fetching<Result>(
  options: InputOptions,
  fetch: (sources: SourceContext) => Promise<Result>,
): Promise<Result> {
  const sources = sourceContextOf(options);
  return options.withProgress ? options.withProgress(sources, fetch) : fetch(sources);
}
