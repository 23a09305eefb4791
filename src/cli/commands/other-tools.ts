// Commands of Helm, kubectl and kapp that Strake has under another name. Each fails, and names the command to run. None
// runs it: `helm install` refuses a release that exists and `kubectl apply` deletes nothing, and a deploy does otherwise.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import { StrakeError } from '../../base/index.ts';
import { commandLine, type Flag, ownWordsFor, readArguments, switchValueOf } from '../arguments.ts';
import { loadCommand } from '../command-tree.ts';

/** What was typed, read with the flags of the command that does the job. */
interface Typed {
  operands: string[];
  /** The value of a flag that only the other tool has. */
  foreign(...names: string[]): string | undefined;
  /** The command line with these words first, and then the typed flags under Strake's names. */
  line(...words: string[]): string;
}

interface Counterpart {
  /** The command that does the job. */
  use: string;
  /** The other tool's flags with a value that `waysOn` reads itself. */
  foreign?: string[];
  /** `-f` names values, as in Helm. */
  filesAreValues?: boolean;
  waysOn(typed: Typed): string[];
}

const release: Counterpart = {
  use: 'deploy',
  filesAreValues: true,
  waysOn: ({ operands: [name = 'NAME', chart = 'CHART'], line }) => [line('-a', name, '--chart', chart)],
};

const advice = (...waysOn: string[]): Counterpart => ({ use: 'list', waysOn: () => waysOn });

const manifests: Counterpart = {
  use: 'deploy',
  foreign: ['-a', '--app'],
  waysOn: ({ foreign, line }) => [
    line('-a', foreign('-a', '--app') ?? 'NAME'),
    'the name makes these objects one app: a later deploy deletes those that have left the files, unless --patch is given',
  ],
};

const objects: Counterpart = {
  use: 'inspect',
  waysOn: ({ operands: [what, name = 'NAME'], line }) => {
    if (what === 'manifest' || what === 'all') return [line('-a', name, '--raw')];
    if (['values', 'notes', 'hooks', 'metadata'].includes(what ?? ''))
      return [`helm get ${what} ${name} works on a release that Strake deployed`];
    return [
      'strake list shows the apps',
      'strake inspect -a NAME shows the objects of one',
      'strake why -a NAME explains a failure',
    ];
  },
};

const counterparts: Record<string, Counterpart | undefined> = {
  install: release,
  upgrade: release,
  'helm-template': { ...release, use: 'render' },
  uninstall: {
    use: 'delete',
    waysOn: ({ operands, line }) => (operands.length > 0 ? operands : ['NAME']).map((name) => line('-a', name)),
  },
  apply: manifests,
  create: manifests,
  get: objects,
  describe: objects,
  rollout: {
    use: 'why',
    waysOn: ({ operands: [verb] }) => [
      `strake ${{ undo: 'rollback', history: 'history' }[verb ?? ''] ?? 'status'} -a NAME`,
    ],
  },
  rename: {
    use: 'deploy',
    foreign: ['-a', '--app', '--new-name', '--new-namespace'],
    waysOn: ({ foreign, line }) => [
      line('-a', foreign('--new-name') ?? 'NEW', '--prev-app', foreign('-a', '--app') ?? 'OLD', '-f', 'PATH'),
      ...(foreign('--new-namespace')
        ? ['to move it to another namespace, use --adopt-from NAMESPACE/OLD in place of --prev-app']
        : []),
    ],
  },
  'app-change': {
    use: 'history',
    foreign: ['--max'],
    waysOn: ({ operands: [verb], foreign, line }) =>
      verb === 'gc' ? [`give each deploy --app-changes-max-to-keep ${foreign('--max') ?? 'N'}`] : [line()],
  },
  'app-group': { use: 'deploy', foreign: ['-g', '--group', '-d', '--directory'], waysOn: groupWaysOn },
  repo: advice(
    'name the repository where it is used: strake deploy -a NAME --chart CHART --repo URL',
    '--chart REPO/CHART reads what helm repo add has noted',
    "to offer a repository's charts in a cluster: strake package repository add -r NAME --url URL",
  ),
  search: advice('strake package available list'),
  show: advice('strake package available get -p REPOSITORY/CHART --readme --values-schema'),
  dependency: advice("strake deploy and strake render fetch a chart's missing dependencies themselves"),
  lint: advice(
    'strake render --chart CHART checks that a chart renders',
    'strake diff -a NAME --chart CHART has the cluster check it',
  ),
};

/** kapp makes an app of each folder, named GROUP-FOLDER. */
function groupWaysOn({ operands: [verb], foreign, line }: Typed): string[] {
  const [group = 'GROUP', directory] = [foreign('-g', '--group'), foreign('-d', '--directory')];
  const stack = 'a stack deploys and deletes many apps as one: strake stack --help';
  if (verb === 'delete') return [`strake delete -a ${group}-FOLDER, for each app that strake list shows`, stack];
  const lineFor = (folder: string) => line('-a', `${group}-${folder}`, '-f', join(directory ?? 'DIRECTORY', folder));
  return [...foldersIn(directory).map(lineFor), stack];
}

function foldersIn(directory: string | undefined): string[] {
  try {
    const entries = readdirSync(directory ?? '', { withFileTypes: true });
    return entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
  } catch {
    return ['FOLDER'];
  }
}

export function define(command: Command): void {
  command
    .argument('[words...]')
    .allowUnknownOption()
    .helpOption(false)
    .action(async () => {
      const waysOn = await waysOnFrom(command, command.args);
      const what =
        command.name() === 'helm-template'
          ? 'strake template renders ytt templates, named with -f'
          : `Strake has no command ${command.name()}`;
      throw new StrakeError(`${what}; this does the job:`, { code: 'usage', waysOn });
    });
}

/** What to run in place of another tool's command of this one's name, with these arguments. */
async function waysOnFrom(command: Command, args: readonly string[]): Promise<string[]> {
  const { use, foreign = [], filesAreValues, waysOn } = counterparts[command.name()] ?? advice();
  const target = command.parent?.commands.find((each) => each.name() === use) ?? command;
  await loadCommand(target);
  const parts = readArguments(target, args, ['-o', '--output', '--description', '--post-renderer', ...foreign]);
  const flags = parts.filter((part) => typeof part !== 'string');
  const ownWords = (flag: Flag): string[] => {
    const { name, option, words } = flag;
    if (!option) return ownWordsFor(target, flag);
    const value = switchValueOf(flag);
    if (filesAreValues && name === '-f') return ['--values', value ?? ''];
    if ([option.long, option.short].includes(name)) return words;
    const own = option.short ?? option.long ?? name;
    if (option.isBoolean()) return value === 'false' ? [] : [own];
    return [own, value ?? ''];
  };
  const kept = flags.filter(({ name }) => ![...foreign, '-h', '--help'].includes(name));
  return waysOn({
    operands: parts.filter((part) => typeof part === 'string'),
    foreign: (...names) => flags.find(({ name }) => names.includes(name))?.value,
    line: (...words) => commandLine(target, [...words, ...kept.flatMap(ownWords)]),
  });
}
