import { CommanderError } from 'commander';
import { commandTable } from './command-table.ts';
import { createProgram } from './command-tree.ts';
import type { GlobalFlags } from './flags.ts';
import { watchOutput } from './output.ts';
import { reportError } from './report-error.ts';

export async function run(args: string[]): Promise<void> {
  const program = createProgram(commandTable);
  let flags: GlobalFlags = { json: args.includes('--json') };
  program.hook('preAction', (_, command) => {
    flags = command.optsWithGlobals<GlobalFlags>();
  });

  // A deploy is not stopped halfway for the sake of its output. It fails once it has ended.
  const outputFailure = watchOutput();
  process.once('exit', () => {
    if (!outputFailure()) return;
    reportError(outputFailure(), { debug: flags.debug });
    process.exitCode = 1;
  });

  try {
    await program.parseAsync(args[0] === 'help' ? [...args.slice(1), '--help'] : args, { from: 'user' });
  } catch (error) {
    // Commander has printed the help, the version or its own complaint.
    if (!(error instanceof CommanderError)) reportError(error, flags);
    process.exitCode = error instanceof CommanderError ? error.exitCode : 1;
  }
}
