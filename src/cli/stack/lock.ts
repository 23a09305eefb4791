import type { Command } from 'commander';
import { counted, printable } from '../../base/index.ts';
import type { InputSource } from '../../installs/index.ts';
import { describeWanted, type LockChange, lockStack } from '../../stacks/index.ts';
import { usage } from '../flags.ts';
import { inputOptions } from '../input-options.ts';
import { interruptSignal } from '../interrupt.ts';
import { colors, print, printJson } from '../output.ts';
import { addStackFlags, type StackFlags, selectionOf, stackOf } from './flags.ts';

export function define(command: Command): void {
  addStackFlags(command)
    .option('--update', 'move the pins to the newest that the stack file allows; -a and --target say which')
    .action(async () => {
      const flags = command.optsWithGlobals<StackFlags & { update?: boolean }>();
      if ((flags.app || flags.target) && !flags.update)
        throw usage('a lock covers all apps and targets', 'add --update to move the pins of these alone');
      const { file, changes } = await lockStack(await stackOf(flags), {
        ...inputOptions(flags, interruptSignal()),
        // Several downloads run at once, and a terminal can show the progress of one.
        withProgress: undefined,
        update: flags.update ? selectionOf(flags) : undefined,
      });
      if (flags.json) return printJson({ type: 'lock', file, changes });
      for (const change of changes) print(lineOf(change));
      print(
        changes.length > 0 ? `Wrote ${file}, with ${counted(changes.length, 'change')}.` : `${file} is up to date.`,
      );
    });
}

function lineOf({ wanted, before, after }: LockChange): string {
  const sign = !before ? colors.green('+') : after ? colors.yellow('~') : colors.red('-');
  const pins = [before, after].flatMap((pin) => (pin ? describePin(pin) : []));
  return `${sign} ${printable(`${describeWanted(wanted)}: ${pins.join(' → ')}`)}`;
}

function describePin({ version, commit, digest }: InputSource): string {
  const id = commit?.slice(0, 12) ?? digest?.slice(0, 'sha256:'.length + 12);
  return version ? `${version} (${id})` : (id ?? '');
}
