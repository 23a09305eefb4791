// Reads a command line as people type it who know Helm, kubectl or kapp. They get what they meant, or the command for it.
import type { Command, Option, ParseOptionsResult } from 'commander';
import { StrakeError } from '../base/index.ts';
import { usage } from './flags.ts';
import { printNotice } from './output.ts';

/** Other tools' names for Strake's flags. One counts only on a command that has no flag of that name. */
const synonyms: Record<string, string | undefined> = {
  '--atomic': '--rollback-on-failure',
  '--container': '--container-name',
  '--dry-run': '--diff-run',
  '--filename': '--file',
  '--kube-context': '--context',
  '--kustomize': '--file',
  '-k': '--file',
  '--tail': '--lines',
  '--timeout': '--wait-timeout',
};

/** Switches that ask for what Strake does anyway, on the commands that take a chart or manifests. */
const needless: Record<string, string | undefined> = {
  '--dependency-update': "a chart's missing dependencies are always fetched",
  '--force-conflicts': 'the fields in the manifests are always taken over',
  '--include-crds': "a chart's CRDs are included unless --skip-crds is given",
  '--install': 'a deploy installs an app that is absent',
  '-i': 'a deploy installs an app that is absent',
  '--prune': 'a deploy deletes what has left the manifests, unless --patch is given',
  '--recursive': 'a folder is always read to its full depth',
  '-R': 'a folder is always read to its full depth',
  '--reset-values': 'a deploy uses only the values that it is given',
  '--server-side': 'Strake always applies on the server',
  '--wait-for-jobs': 'a deploy that waits also waits for Jobs',
};

const keepValuesInFiles = [
  'save the present values once: helm get values NAME -o yaml > values.yaml',
  'then give --values values.yaml to each deploy, so that the command alone says what is deployed',
];

/** Flags of those commands that Strake does not offer, with what to do in their place. */
const unsupported: Record<string, string[] | undefined> = {
  '--devel': ["choose among pre-releases with --version '>=0.0.0-0'"],
  '--force': [
    '--force-upgrade upgrades an unchanged chart',
    '--apply-default-update-strategy fallback-on-replace replaces an object that cannot be updated',
  ],
  '--generate-name': ['name the app with -a'],
  '--post-renderer': ["change what a chart makes with --patches FILE, which holds a kustomization's patches"],
  '--reset-then-reuse-values': keepValuesInFiles,
  '--reuse-values': keepValuesInFiles,
};

/** Flags with a value that people put before the command's name. */
const leadingFlags = [
  '-n',
  '--namespace',
  '-a',
  '--app',
  '-o',
  '--output',
  '-f',
  '--kube-context',
  '--kubeconfig-context',
];

export interface Flag {
  /** As it was typed, without a value. */
  name: string;
  /** The command's flag of that name, or the one that the name is a synonym of. */
  option?: Option;
  value?: string;
  /** The words that it was typed as. */
  words: string[];
}

function optionOf(command: Command, name: string | undefined): Option | undefined {
  return name ? command.options.find(({ long, short }) => long === name || short === name) : undefined;
}

/** Pairs each flag with its value. A string is an operand. `takeValues` names flags that the command does not know. */
export function readArguments(
  command: Command,
  args: readonly string[],
  takeValues = ['-o', '--output'],
): (Flag | string)[] {
  const parts: (Flag | string)[] = [];
  const rest = [...args];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === '--') return [...parts, word, ...rest];
    const [, name, inline] = /^(--[\w-]+|-[a-z])(?:=(.*))?$/is.exec(word) ?? /^(-o)(json|yaml|wide)$/.exec(word) ?? [];
    if (!name) parts.push(/^-[a-z]/i.test(word) ? { name: word, words: [word] } : word);
    else {
      const option = optionOf(command, name) ?? optionOf(command, synonyms[name]);
      const next = inline === undefined && (option?.required ?? takeValues.includes(name)) ? rest.splice(0, 1) : [];
      parts.push({ name, option, value: inline ?? next[0], words: [word, ...next] });
    }
  }
  return parts;
}

const wordsOf = (part: Flag | string) => (typeof part === 'string' ? [part] : part.words);

/** Turns `-n shop list` into `list -n shop`. Undefined if the arguments name none of the command's subcommands. */
export function flagsAfterCommand(command: Command, args: readonly string[]): string[] | undefined {
  const parts = command.commands.length > 0 ? readArguments(command, args, leadingFlags) : [];
  const name = parts.find((part) => typeof part === 'string');
  if (!name || !command.commands.some((child) => [child.name(), ...child.aliases()].includes(name))) return undefined;
  return [name, ...parts.toSpliced(parts.indexOf(name), 1).flatMap(wordsOf)];
}

/** ytt's `template` takes no operand but `fmt`, so one that starts with a release's name is meant as Helm's. */
export function withHelmTemplate(args: string[] | undefined): string[] | undefined {
  const [command, first = '-'] = args ?? [];
  const isHelms = command === 'template' && first !== 'fmt' && !first.startsWith('-');
  return isHelms ? args?.with(0, 'helm-template') : args;
}

/**
 * The arguments as Commander and the command take them. As in Go, any switch takes `=true` or `=false`, and a short flag
 * takes `=value`. Commander knows neither form, so such a switch is set here.
 */
export function inOwnFlags(command: Command, args: readonly string[]): string[] {
  // Such a command only reads the arguments, to name the command that does the job.
  if (command.registeredArguments.some(({ variadic }) => variadic)) return [...args];
  return readArguments(command, args).flatMap((part) => {
    if (typeof part === 'string') return part;
    const { name, option, words } = part;
    if (!option) return ownWordsFor(command, part, (notice) => printNotice('notice', notice));
    const value = switchValueOf(part);
    if (value === undefined) return [option.long ?? name];
    if (!option.isBoolean()) return option.long ? `${option.long}=${value}` : words;
    if (!/^(1|0|t|f|true|false)$/i.test(value)) command.error(`error: ${name} takes true or false, not '${value}'`);
    command.setOptionValueWithSource(option.attributeName(), /^[1t]/i.test(value), 'cli');
    return [];
  });
}

/** kubectl and Helm say where a dry run happens. Strake's always asks the server. */
export function switchValueOf({ name, value }: Flag): string | undefined {
  const modes: Record<string, string | undefined> = { client: 'true', server: 'true', none: 'false' };
  return (name === '--dry-run' && modes[value ?? '']) || value;
}

/** What stands for a flag that the command does not have. One that nobody knows is left for Commander to refuse. */
export function ownWordsFor(
  command: Command,
  { name, value, words }: Flag,
  onNotice?: (text: string) => void,
): string[] {
  // The command asks no question.
  if (name === '-y' || name === '--yes') return [];
  if (name === '-o' || name === '--output') {
    if (value === 'json') return ['--json'];
    if (value === 'table' || value === 'wide' || (value === 'yaml' && command.name() === 'render')) return [];
    throw usage(`${name} ${value ?? ''} is no form of output here`, 'use -o json, which is YAML too');
  }
  if (!optionOf(command, '--chart')) return words;
  const waysOn = unsupported[name];
  if (waysOn && value !== 'false') throw new StrakeError(`${name} is not supported`, { code: 'unsupported', waysOn });
  if (waysOn) return [];
  if (!needless[name] || (value ?? 'true') !== 'true') return words;
  onNotice?.(`${name} has no effect: ${needless[name]}`);
  return [];
}

/** With the last one winning, `delete -a one -a two` would seem to have deleted both. */
export function refuseSecondName(command: Command): void {
  for (const name of ['app', 'package-install', 'repository', 'chart']) {
    const option = optionOf(command, `--${name}`);
    if (!option) continue;
    let count = 0;
    command.on(`option:${name}`, () => {
      if (++count === 1 || Array.isArray(command.getOptionValue(option.attributeName()))) return;
      throw usage(`${option.short ?? option.long} is given more than once`, 'run the command once for each');
    });
  }
}

/** Helm takes a release's name, and then a chart, as operands. */
export function refuseNameAsOperand(
  command: Command,
  args: readonly string[],
  { operands, unknown }: ParseOptionsResult,
): void {
  const option = optionOf(command, '--app');
  const own = command.registeredArguments.length;
  if (!option || command.getOptionValue('app') !== undefined || unknown.length > 0 || command.commands.length > 0)
    return;
  const takesChart = optionOf(command, '--chart') && operands.length === 2;
  if (
    operands.length === 0 ||
    (operands.length <= own && !option.mandatory) ||
    (operands.length > own + 1 && !takesChart)
  )
    return;
  if (own > 0 && operands.length === 1 && /^\d+$/.test(operands[0] ?? '')) return;

  const parts = readArguments(command, args);
  const [name = '', ...others] = parts.filter((part) => typeof part === 'string');
  const flags = parts.filter((part) => typeof part !== 'string').flatMap(wordsOf);
  const words = ['-a', name, ...(takesChart ? ['--chart'] : []), ...others, ...flags];
  throw usage('an app is named with -a', commandLine(command, words));
}

/** `strake package install`. */
export function fullNameOf(command: Command): string {
  return command.parent ? `${fullNameOf(command.parent)} ${command.name()}` : command.name();
}

/** A command line to paste into a shell. Passwords are left out, since the error that shows it may reach a log. */
export function commandLine(command: Command, words: readonly string[]): string {
  const shown = words.map((word, index) =>
    /^--(?:password|kubeconfig-yaml)$/.test(words[index - 1] ?? '')
      ? 'SECRET'
      : word
          .replace(/((?:pass|secret|token|key|kubeconfig-yaml)[^=,]*=).+/is, '$1SECRET')
          .replace(/(?<=:\/\/)[^/]*:[^/]*@/, ''),
  );
  const quoted = (word: string) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  return [fullNameOf(command), ...shown.map(quoted)].join(' ');
}
