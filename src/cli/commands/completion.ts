import { Argument, type Command, Option } from 'commander';
import { printable, StrakeError } from '../../base/index.ts';
import { type Shell, scripts } from '../completion/scripts.ts';
import { suggest } from '../completion/suggest.ts';
import { repeated } from '../flags.ts';
import { print, printJson } from '../output.ts';

export function define(command: Command): void {
  command
    .addArgument(new Argument('[shell]', 'the shell to print the script for').choices(Object.keys(scripts)))
    // How the scripts ask: each word after `strake`, up to the one under the cursor.
    .addOption(new Option('--word <text>').argParser(repeated).hideHelp())
    .action(async (shell?: Shell) => {
      const { word: words, json } = command.optsWithGlobals<{ word?: string[]; json?: boolean }>();
      if (words && command.parent) {
        for (const { word, description } of await suggest(command.parent, words))
          print(`${printable(word)}\t${printable(description)}`);
      } else if (!shell) {
        throw new StrakeError('name a shell: bash, zsh or fish', {
          code: 'usage',
          waysOn: ['in ~/.bashrc: eval "$(strake completion bash)"'],
        });
      } else if (json) printJson({ shell, script: scripts[shell] });
      else print(scripts[shell]);
    });
}
