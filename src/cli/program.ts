import { CommanderError } from 'commander';
import { commandTable } from './command-table.ts';
import { createProgram } from './command-tree.ts';
import type { GlobalFlags } from './flags.ts';
import { commandFailure } from './interrupt.ts';
import { reportError } from './report-error.ts';

export async function run(args: string[]): Promise<void> {
  const program = createProgram(commandTable);
  let flags: GlobalFlags = { json: args.includes('--json') };
  program.hook('preAction', (_, command) => {
    flags = command.optsWithGlobals<GlobalFlags>();
  });

  try {
    await program.parseAsync(args[0] === 'help' ? [...args.slice(1), '--help'] : args, { from: 'user' });
  } catch (error) {
    // Commander has printed the help, the version or its own complaint.
    if (!(error instanceof CommanderError)) reportError(error, flags);
    process.exitCode = error instanceof CommanderError ? error.exitCode : 1;
    commandFailure.abort();
  }
}
