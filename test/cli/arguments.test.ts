import type { Command } from 'commander';
import { describe, expect, test, vi } from 'vitest';
import { fullNameOf } from '../../src/cli/arguments.ts';
import { commandTable } from '../../src/cli/command-table.ts';
import { createProgram, examplesOf, loadCommand } from '../../src/cli/command-tree.ts';
import { failure } from '../support/failure.ts';
import { folderOf } from '../support/files.ts';

const wordsOf = (line: string) => (line.match(/'[^']*'|\S+/g) ?? []).map((word) => word.replace(/^'|'$/g, ''));

/** Parses a command line, and stops before the command would act. Another tool's command goes on to fail. */
async function parse(line: string) {
  const program = createProgram(commandTable);
  const stop = new Error('parsed');
  let parsed: { command: string; flags: Record<string, unknown> } | undefined;
  program.hook('preAction', (_, command) => {
    if (commandTable[command.name()]?.hidden && command.parent === program) return;
    parsed = { command: fullNameOf(command), flags: command.optsWithGlobals() };
    throw stop;
  });
  const quiet = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  await program
    .parseAsync(wordsOf(line).slice(1), { from: 'user' })
    .catch((error) => (error === stop ? undefined : Promise.reject(error)))
    .finally(() => quiet.mockRestore());
  return parsed;
}

async function visibleCommands(parent: Command): Promise<Command[]> {
  const children = parent.createHelp().visibleCommands(parent);
  for (const child of children) await loadCommand(child);
  return [...children, ...(await Promise.all(children.map(visibleCommands))).flat()];
}

test("each command's help has an example of that command, which parses", async () => {
  const commands = await visibleCommands(createProgram(commandTable));
  expect(commands.length).toBeGreaterThan(60);
  for (const command of commands) {
    const name = fullNameOf(command);
    let help = '';
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    expect(examplesOf(command), `the examples of ${name}`).not.toEqual([]);
    for (const example of examplesOf(command)) {
      expect(help).toContain(example);
      expect(`${(await parse(example))?.command} `.startsWith(`${name} `), example).toBe(true);
    }
  }
});

test.for([
  ['strake ls -A', 'list', { allNamespaces: true }],
  ['strake version --short', 'version', {}],
  ['strake -n shop list', 'list', { namespace: 'shop' }],
  ['strake -n list list', 'list', { namespace: 'list' }],
  ['strake --namespace=shop --kube-context eu -o json list', 'list', { namespace: 'shop', context: 'eu', json: true }],
  [
    'strake --context eu -n shop package installed list',
    'package installed list',
    { namespace: 'shop', context: 'eu' },
  ],
  ['strake package -n shop available list -ojson', 'package available list', { namespace: 'shop', json: true }],
  ['strake list --output=wide', 'list', {}],
  ['strake deploy -a x -k base -k=other', 'deploy', { file: ['base', 'other'] }],
  ['strake deploy -a x --chart c --timeout 90s --install --reset-values', 'deploy', { waitTimeout: 90_000 }],
  ['strake deploy -a x -f y --dry-run=server --wait=false', 'deploy', { diffRun: true, wait: false }],
  ['strake deploy -a x -f y --dry-run=none', 'deploy', { diffRun: false }],
  [
    'strake deploy -a x --chart c --set-literal --timeout --values -o',
    'deploy',
    { setLiteral: ['--timeout'], values: ['-o'] },
  ],
  [
    'strake deploy -yc -ax -f=- --no-hooks',
    'deploy',
    { yes: true, diffChanges: true, app: 'x', file: ['-'], hooks: false },
  ],
  ['strake logs -a x --tail=5', 'logs', { lines: 5 }],
  ['strake logs -a x --lines -1', 'logs', { lines: -1 }],
  ['strake controller install --crds-only -y', 'controller install', { crdsOnly: true }],
  ['strake controller install --crds-only --dry-run', 'controller install', { dryRun: true }],
  ['strake template -f x -o json', 'template', { output: ['json'] }],
  ['strake template -v fmt', 'template', { dataValue: ['fmt'] }],
] as const)('%s is understood', async ([line, command, flags]) => {
  expect(await parse(line)).toMatchObject({ command: `strake ${command}`, flags });
});

describe('the command to use is named, and parses', () => {
  test.for([
    [
      'install db bitnami/postgresql -n shop -f v.yaml --set a=b',
      'deploy -a db --chart bitnami/postgresql -n shop --values v.yaml --set a=b',
    ],
    [
      "upgrade -i --version '>=1 <2' db ./db --timeout=1m --kube-context eu",
      "deploy -a db --chart ./db --version '>=1 <2' --wait-timeout 1m --context eu",
    ],
    ['-n shop upgrade --install db ./db --dry-run', 'deploy -a db --chart ./db -n shop --diff-run'],
    [
      'install db ./db --password hunter2 --set auth.password=hunter2',
      'deploy -a db --chart ./db --password SECRET --set auth.password=SECRET',
    ],
    ['template db ./db -f v.yaml --set a=b', 'render -a db --chart ./db --values v.yaml --set a=b'],
    ['upgrade db ./db --atomic', 'deploy -a db --chart ./db --rollback-on-failure'],
    ['install', 'deploy -a NAME --chart CHART'],
    ['uninstall db -n shop --wait', 'delete -a db -n shop --wait'],
    ['apply -f app.yaml --server-side -n shop', 'deploy -a NAME -f app.yaml -n shop'],
    ['apply -k overlays/prod', 'deploy -a NAME -f overlays/prod'],
    ['get manifest db -n shop', 'inspect -a db --raw -n shop'],
    ['rename -a old --new-name new -n shop', 'deploy -a new --prev-app old -f PATH -n shop'],
    ['app-change list -a shop', 'history -a shop'],
    ['history db -n shop', 'history -a db -n shop'],
    ['rollback db 2', 'rollback -a db 2'],
    ['deploy db ./db -y', 'deploy -a db --chart ./db -y'],
  ])('%s', async ([typed, meant]) => {
    const { waysOn } = await failure(parse(`strake ${typed}`));
    expect(waysOn[0]).toBe(`strake ${meant}`);
    expect((await parse(waysOn[0]))?.command).toBe(`strake ${meant.split(' ')[0]}`);
  });

  test('for each folder of an app group', async () => {
    const folder = folderOf({ 'db/a.yml': '', 'web/a.yml': '', 'README.md': '' });
    const { waysOn } = await failure(parse(`strake app-group deploy -g shop -d ${folder} -y`));
    expect(waysOn.slice(0, -1)).toEqual(
      ['db', 'web'].map((app) => `strake deploy -a shop-${app} -f ${folder}/${app} -y`),
    );
  });
});

test.for([
  ['strake delete -a one -a two', '-a is given more than once'],
  ['strake delete -aone --app=two', '-a is given more than once'],
  ['strake -a one delete -a two', '-a is given more than once'],
  ['strake package installed delete -i one -i two', '-i is given more than once'],
  ['strake deploy -a x --chart c --reuse-values', '--reuse-values is not supported'],
  ['strake upgrade x c --reuse-values', '--reuse-values is not supported'],
  ['strake deploy -a x -f y --prune=false', "unknown option '--prune=false'"],
  ['strake list -o name', '-o name is no form of output here'],
  ['strake list --timeout 1m', "unknown option '--timeout'"],
  ['strake deploy -a', 'argument missing'],
])('%s is refused', async ([line, message]) => {
  await expect(parse(line)).rejects.toThrow(message);
});
