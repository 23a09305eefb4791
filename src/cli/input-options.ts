import type { InputOptions } from '../installs/index.ts';
import { sourceContextOf } from '../installs/index.ts';
import type { SourceContext } from '../sources/index.ts';
import { mask, printNotice } from './output.ts';

/** How a command reads what its flags name: with its standard input, its mask, and notices on standard error. */
export function inputOptions(flags: { debug?: boolean }, signal: AbortSignal): InputOptions {
  return {
    mask,
    signal,
    stdin() {
      if (process.stdin.isTTY) printNotice('notice', 'reading from the terminal; end the input with Ctrl-D');
      return process.stdin;
    },
    onNotice(level, text) {
      if (level !== 'debug' || flags.debug) printNotice(level, text);
    },
    withProgress: async (sources, fetch) => (await import('./views/transfers.ts')).showingProgress(sources, fetch),
  };
}

/** How a command fetches: as the user who runs it, with their logins and proxies. */
export function userSourceContext(flags: { debug?: boolean }, signal: AbortSignal): SourceContext {
  return sourceContextOf(inputOptions(flags, signal));
}
