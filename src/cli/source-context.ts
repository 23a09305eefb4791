import { sourceContextOf } from '../installs/index.ts';
import type { SourceContext } from '../sources/index.ts';
import { inputOptions } from './input-options.ts';

/** How a command fetches: as the user who runs it, with their logins and proxies. */
export function userSourceContext(flags: { debug?: boolean }, signal: AbortSignal): SourceContext {
  return sourceContextOf(inputOptions(flags, signal));
}
