import { Command, Option, type ParseOptionsResult } from 'commander';
import { strakeVersion } from '../base/index.ts';
import {
  flagsAfterCommand,
  fullNameOf,
  inOwnFlags,
  refuseNameAsOperand,
  refuseSecondName,
  withHelmTemplate,
} from './arguments.ts';
import { write } from './output.ts';

export type CommandEntry = {
  summary: string;
  aliases?: string[];
  /** The command's file, loaded only when it is used. `define` adds its flags and action; a group has a table instead. */
  load(): Promise<{ define(command: Command): void } | { commands: CommandTable }>;
} & (
  | {
      /** Whole command lines, for the help. If `define` adds subcommands, each of them needs one. */
      example: string | string[];
      hidden?: false;
    }
  /** Left out of the help. */
  | { hidden: true; example?: undefined }
);

export type CommandTable = Record<string, CommandEntry>;

/** A command that also understands the habits of Helm, kubectl and kapp. */
class StrakeCommand extends Command {
  override createCommand(name?: string): Command {
    return new StrakeCommand(name);
  }

  override parseOptions(args: string[]): ParseOptionsResult {
    const parsed = super.parseOptions(withHelmTemplate(flagsAfterCommand(this, args)) ?? inOwnFlags(this, args));
    refuseNameAsOperand(this, args, parsed);
    return parsed;
  }
}

function addGlobalFlags(command: Command): void {
  const flags = [
    new Option('--kubeconfig <file>', 'the kubeconfig to use (default: $KUBECONFIG, else ~/.kube/config)'),
    new Option('--context <name>', "the kubeconfig's context to use"),
    new Option('--json', 'print JSON instead of text'),
    new Option('--debug', 'log requests, and the stack of an error'),
  ];
  for (const flag of flags) {
    if (!command.options.some(({ long }) => long === flag.long)) command.addOption(flag.helpGroup('Global options:'));
  }
}

const entries = new WeakMap<Command, CommandEntry>();

/** The commands that have only a name and a summary so far. */
const unloaded = new WeakSet<Command>();

/** Lists a table's commands under `parent`, and defines only the one that is used. */
function addCommands(parent: Command, table: CommandTable): void {
  for (const [name, entry] of Object.entries(table)) {
    const { summary, aliases = [], hidden } = entry;
    const command = parent.command(name, { hidden }).aliases(aliases).description(summary);
    entries.set(command, entry);
    unloaded.add(command);
  }
  addGlobalFlags(parent.helpCommand(false));
  parent.hook('preSubcommand', (_, command) => loadCommand(command));
}

/** Gives a command its flags, or a group its commands. */
export async function loadCommand(command: Command): Promise<void> {
  const loaded = unloaded.delete(command) && (await entries.get(command)?.load());
  if (!loaded) return;
  if ('commands' in loaded) return addCommands(command, loaded.commands);
  loaded.define(command);
  complete(command);
}

function complete(command: Command): void {
  addGlobalFlags(command.helpCommand(false));
  refuseSecondName(command);
  command.commands.forEach(complete);
}

/** A command's examples. A subcommand that has no entry takes the examples of its parent's that name it. */
export function examplesOf(command: Command): string[] {
  const entry = entries.get(command);
  if (entry) return [entry.example ?? []].flat();
  const inherited = command.parent ? examplesOf(command.parent) : [];
  return inherited.filter((example) => `${example} `.startsWith(`${fullNameOf(command)} `));
}

function examplesHelp(command: Command): string {
  const examples = examplesOf(command);
  return examples.length === 0 ? '' : `\nExample${examples.length > 1 ? 's' : ''}:\n  ${examples.join('\n  ')}`;
}

export function createProgram(table: CommandTable): Command {
  const program = new StrakeCommand('strake')
    .description('Install, upgrade and remove software on Kubernetes.')
    .version(strakeVersion, '--version')
    .enablePositionalOptions()
    .configureOutput({ writeOut: write })
    .exitOverride()
    .addHelpText('afterAll', ({ command }) => examplesHelp(command));
  addCommands(program, table);
  return program;
}
