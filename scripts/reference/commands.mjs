import { fullNameOf } from '../../src/cli/arguments.ts';
import { commandTable } from '../../src/cli/command-table.ts';
import { createProgram, examplesOf, loadCommand } from '../../src/cli/command-tree.ts';
import { code, generatedNote, page, plain, table } from './markdown.mjs';

const isGlobal = (option) => option.helpGroupHeading === 'Global options:';

/** The commands that do something, in the order of the help. One with flags of its own does, beside its subcommands. */
async function leavesOf(command) {
  await loadCommand(command);
  const visible = command.createHelp().visibleCommands(command);
  const children = command.commands.filter((child) => visible.includes(child));
  const runs = children.length === 0 || (command.parent && command.options.some((option) => !isGlobal(option)));
  return [...(runs ? [command] : []), ...(await Promise.all(children.map(leavesOf))).flat()];
}

function rowsOf(command, options) {
  const help = command.createHelp();
  return options.map((option) => {
    const description = plain(help.optionDescription(option));
    return [code(option.flags), option.mandatory ? `**required**: ${description}` : description];
  });
}

function sectionOf(command) {
  const help = command.createHelp();
  const operands = command.registeredArguments.map((argument) => [
    code(argument.name()),
    plain(help.argumentDescription(argument)),
  ]);
  const own = command.options.filter((option) => !isGlobal(option));
  const shown = own.filter(({ hidden }) => !hidden);
  const summary = plain(command.description()).replace(/^./, (first) => first.toUpperCase());
  const aliases = command.aliases().length > 0 ? ` Also ${command.aliases().map(code).join(', ')}.` : '';
  const examples = examplesOf(command);
  return [
    `## ${fullNameOf(command)}`,
    `${summary}.${aliases}`,
    examples.length > 0 && ['```shell', ...examples, '```'].join('\n'),
    table(['takes', ''], [...operands, ...rowsOf(command, shown)]),
  ];
}

export async function commandsPage() {
  const program = createProgram(commandTable);
  const leaves = await leavesOf(program);
  return page(
    '# Commands',
    `${generatedNote} The flags that are taken only so that scripts written for the peers keep working are on [the pages about each peer](../README.md#switching-to-strake).`,
    'Exit status 0 is success and 1 failure; `diff` exits 3 when there are changes. Every command takes these:',
    table(['flag', ''], rowsOf(program, program.options.filter(isGlobal))),
    leaves.map(sectionOf),
  );
}
