import { type Command, InvalidArgumentError } from 'commander';
import { defaultStackFile, readStack, type Selection, type Stack } from '../../stacks/index.ts';
import { commaList, type GlobalFlags } from '../flags.ts';

/** The flags that say which stack, and which part of it. */
export interface StackFlags extends GlobalFlags {
  file?: string;
  target?: string[];
  app?: string[];
  var?: Record<string, string>;
}

export function addStackFlags(command: Command): Command {
  return command
    .option('-f, --file <path>', `the stack file, or its folder (default: ${defaultStackFile})`, once)
    .option('--target <name>', 'only this target; repeatable', commaList)
    .option('-a, --app <name>', 'only this app; repeatable', commaList)
    .option('--var <name=value>', "a variable, as text, that wins over the file's; repeatable", assignment);
}

function once(value: string, earlier: string | undefined): string {
  if (earlier !== undefined) throw new InvalidArgumentError('A stack is one file.');
  return value;
}

function assignment(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ''] = /^([^=.]+)=(.*)$/s.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError('Write name=value, with no dot in the name.');
  // The value is taken as it stands.
  return { ...earlier, [name]: value.replace(/\$\{[^{}]*\}/g, '$$$&') };
}

export function stackOf(flags: StackFlags): Promise<Stack> {
  return readStack(flags.file, { vars: flags.var });
}

export function selectionOf({ target, app, context }: StackFlags): Selection {
  return { targets: target, apps: app, context };
}
