import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { type Command, InvalidArgumentError } from 'commander';
import { counted, printable, StrakeError, writeUserFile } from '../../base/index.ts';
import {
  defaultStackFile,
  describeGap,
  findHelmfile,
  type ImportedStack,
  importHelmfile,
  readStack,
  slugOf,
  surveyAround,
} from '../../stacks/index.ts';
import { confirm, requireConsent } from '../confirm.ts';
import { connectionFor } from '../connect.ts';
import { commaList, type GlobalFlags } from '../flags.ts';
import { interruptSignal } from '../interrupt.ts';
import { print, printJson, printNotice } from '../output.ts';

interface Flags extends GlobalFlags {
  file?: string;
  environment?: string[];
  selector?: string[];
  stateValuesFile?: string[];
  stateValuesSet?: string[];
  into: string;
  name?: string;
  age?: string[];
  notSecret?: string[];
  overwrite?: boolean;
  yes?: boolean;
}

const repeated = (value: string, earlier: string[] = []) => [...earlier, value];

export function define(command: Command): void {
  const helmfile = command
    .command('helmfile')
    .description('write a stack from a helmfile, which the helmfile program evaluates')
    .option('-f, --file <path>', 'the helmfile, or its folder (default: the one in this folder)')
    .option('-e, --environment <name[=context]>', 'an environment, which becomes a target; repeatable', repeated)
    .option('-l, --selector <labels>', "only these releases, as helmfile's flag; repeatable", repeated)
    .option('--state-values-file <file>', "as helmfile's flag; repeatable", repeated)
    .option('--state-values-set <key=value>', "as helmfile's flag; repeatable", repeated)
    .option('--into <folder>', `where to write ${defaultStackFile} and its values`, '.')
    .option('--name <name>', "the stack's name (default: from the helmfile's folder)", stackName)
    .option('--age <recipient>', 'encrypt secrets for this age key (default: by the rules in .sops.yaml)', commaList)
    .option('--not-secret <key>', 'a value, such as image.tag, that may be written in the clear; repeatable', commaList)
    .option('--overwrite', 'replace files that exist')
    .option('-y, --yes', "do not ask before helmfile runs its hooks and its templates' commands")
    .action(() => run(helmfile.optsWithGlobals<Flags>()));
}

function stackName(name: string): string {
  if (slugOf(name) === name) return name;
  throw new InvalidArgumentError('Use up to 63 lower-case letters, digits and "-".');
}

async function run(flags: Flags): Promise<void> {
  const [entry, signal] = [findHelmfile(flags.file), interruptSignal()];
  const stackFile = join(flags.into, defaultStackFile);
  await askToReplace([stackFile], flags, signal);
  const survey = await surveyAround(entry, signal);
  if (survey.commands.length > 0) printNotice('notice', `hooks or commands are at ${survey.commands.join(', ')}`);
  await requireConsent(
    { flags, signal },
    `To read ${printable(entry)}, helmfile runs its prepare and cleanup hooks and the commands in its templates, with your rights. Go on?`,
  );

  const passed = (flag: string, values: readonly string[] = []) => values.map((value) => `--${flag}=${value}`);
  const imported = await importHelmfile({
    entry,
    survey,
    signal,
    flags: [
      ...passed('selector', flags.selector),
      ...passed('state-values-file', flags.stateValuesFile),
      ...passed('state-values-set', flags.stateValuesSet),
    ],
    environments: (flags.environment ?? [process.env.HELMFILE_ENVIRONMENT || 'default']).map((text) => {
      const [name = '', context] = text.split(/=(.*)/s);
      return { name, context: context || flags.context };
    }),
    folder: flags.into,
    name: flags.name,
    age: flags.age,
    notSecret: flags.notSecret,
    namespaceOf: (context) => namespaceOf({ ...flags, context }),
  });

  const paths = imported.files.map(({ path }) => path);
  await askToReplace(paths.slice(0, -1), flags, signal);
  for (const { path, text } of imported.files) await writeUserFile(path, text);
  report(imported, stackFile, flags);
  // What the helmfile allowed and a stack does not, such as a name, is told now and with its line.
  await readStack(stackFile);
  if (imported.gaps.some(({ disables }) => disables)) process.exitCode = 3;
}

/** `--yes` is consent to running helmfile, and not to losing a file. */
async function askToReplace(paths: readonly string[], flags: Flags, signal: AbortSignal): Promise<void> {
  const present = paths.filter((path) => lstatSync(path, { throwIfNoEntry: false }));
  if (present.length === 0 || flags.overwrite) return;
  if (!flags.yes && process.stdin.isTTY && (await confirm(`Replace ${printable(present.join(', '))}?`, signal))) return;
  throw new StrakeError(`the import would replace ${counted(present.length, 'file')}, so nothing was written`, {
    code: 'exists',
    details: present,
    waysOn: ['add --overwrite', 'write the stack elsewhere with --into'],
  });
}

function namespaceOf(flags: Flags): string | undefined {
  try {
    return connectionFor(flags, process.env).namespace;
  } catch (error) {
    if (error instanceof StrakeError) return undefined;
    throw error;
  }
}

function report({ files, apps, gaps, needsContext }: ImportedStack, stackFile: string, flags: Flags): void {
  if (flags.json) {
    printJson({ file: stackFile, files: files.map(({ path, encrypted }) => ({ path, encrypted })), apps, gaps });
    return;
  }
  for (const { path, encrypted } of files) print(printable(`+ ${path}${encrypted ? ' (encrypted)' : ''}`));
  if (gaps.length > 0) print('\nWhat differs from the helmfile:');
  for (const gap of gaps) print(`- ${printable(describeGap(gap))}`);
  const diff = `strake stack diff -f ${stackFile}${needsContext ? ' --context NAME' : ''}`;
  print(printable(`\nImported ${counted(apps.length, 'release')}. To see what the first deploy would do, run ${diff}`));
}
