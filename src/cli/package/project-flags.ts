import { join } from 'node:path';
import type { Command } from 'commander';
import { StrakeError, statUserFile } from '../../base/index.ts';
import type { GlobalFlags } from '../flags.ts';
import { addHidden } from '../kapp-flags.ts';

export interface ProjectFlags extends GlobalFlags {
  chdir?: string;
  yes?: boolean;
}

export function addProjectFlags(command: Command): Command {
  return addHidden(command, '--tty', '--color')
    .option('--chdir <folder>', 'work in this folder; other paths count from it')
    .option('-y, --yes', 'ask nothing, and take the defaults')
    .hook('preAction', () => {
      const { chdir } = command.opts<ProjectFlags>();
      if (chdir && statUserFile(join(chdir, '/'))) process.chdir(chdir);
    });
}

interface Question {
  /** What is asked for: `the package's name`. */
  what: string;
  flag: string;
  fallback?: string;
}

/** Asks on a terminal for what no flag gave. Elsewhere the fallback is taken, and without one the flag is named. */
export async function ask(
  { what, flag, fallback }: Question,
  flags: ProjectFlags,
  signal: AbortSignal,
): Promise<string> {
  let answer = '';
  if (process.stdin.isTTY && !flags.yes) {
    const { createInterface } = await import('node:readline');
    process.stderr.write(`${what.replace(/^./, (first) => first.toUpperCase())}${fallback ? ` [${fallback}]` : ''}: `);
    const lines = createInterface({ input: process.stdin, terminal: false, signal });
    answer = ((await lines[Symbol.asyncIterator]().next()).value ?? '').trim();
    lines.close();
    signal.throwIfAborted();
  }
  const given = answer || fallback;
  if (given) return given;
  throw new StrakeError(`${what} is missing`, { code: 'usage', waysOn: [`give it with ${flag}`] });
}

export const imageQuestion = { what: 'the registry repository to push to', flag: '--image' };

/** kctrl's default for a version or a tag ends in the time, so that each is higher than the last. */
export function timeStamped(prefix: string): string {
  return `${prefix}${Math.floor(Date.now() / 1000)}`;
}
