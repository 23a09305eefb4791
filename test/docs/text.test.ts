import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { commandTable } from '../../src/cli/command-table.ts';
import { createProgram, loadCommand } from '../../src/cli/command-tree.ts';
import { blocksOf, commandsOf, pages, proseOf, unprinted } from './pages.ts';

const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test.for(pages)('the links of %s lead somewhere', (page) => {
  const broken = [...proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
  });

  expect(broken.map(([link]) => link)).toEqual([]);
});

test('each known failure names a test that exists', () => {
  const tables = proseOf('docs/known-failures.md').split('## Limits')[0];
  const rows = tables.match(/^\| (?!failure|---).*/gm);
  const exists = ([, words, file]) =>
    readFileSync(file, 'utf8')
      .match(/\(\s*(['"]).+\1,/g)
      .some((name) => name.includes(words));
  const unproven = rows.filter((row) => {
    const links = [...row.matchAll(/\[([^\]]+)\]\(\.\.\/(test\/[^)]+)\)/g)];
    return links.length === 0 || !links.every(exists);
  });

  expect(unproven).toEqual([]);
});

/** The first command or flag of a line that Strake does not have. */
async function unknownWordOf(line) {
  let command = createProgram(commandTable);
  const optionFor = (flag) => command.options.find(({ long, short }) => [long, short].includes(flag));
  const words = line.split(/\s+/);
  for (const [index, word] of words.entries()) {
    if (index === 0 || optionFor(words[index - 1])?.required) continue;
    if (/^[|&;<>]|^\\\|/.test(word)) break;
    const flag = /^--?[a-z][\w-]*/i.exec(word)?.[0];
    if (flag && flag !== '--help' && !optionFor(flag)) return flag;
    if (command.commands.length === 0 || !/^[a-z]+(\\?\||$)/.test(word)) continue;
    const [name] = /^[a-z]+/.exec(word);
    const next = command.commands.find((each) => [each.name(), ...each.aliases()].includes(name));
    if (!next && command.registeredArguments.length === 0) return name;
    command = next ?? command;
    await loadCommand(command);
  }
}

test.for(pages)('the commands and flags that %s names exist', async (page) => {
  const spans = [...proseOf(page).matchAll(/`([^`]+)`/g)].map(([, span]) => span);
  const unknown = [];
  for (const line of [...spans, ...commandsOf(page)].filter((text) => /^strake\s/.test(text))) {
    const word = await unknownWordOf(line);
    if (word) unknown.push(`${word} in ${line}`);
  }

  expect(unknown).toEqual([]);
});

test('a misspelt command or flag is noticed', async () => {
  expect(await unknownWordOf('strake package instal -i web')).toBe('instal');
  expect(await unknownWordOf('strake deploy -a web --wait-timout=5m')).toBe('--wait-timout');
});

const sources = readdirSync('src', { recursive: true })
  .filter((name) => name.endsWith('.ts'))
  .map((name) => readFileSync(join('src', name), 'utf8'));

/** Whether one line of the source has the message's fixed parts, in order. `…` stands for a part that varies. */
function isInSource(message) {
  const parts = message.split('…').map((part) => part.replace(/[.*+?^${}()|[\]\\]/g, '\\$&'));
  const pattern = new RegExp(parts.filter(Boolean).join('.*'));
  return sources.some((text) => pattern.test(text));
}

test('each message under troubleshooting is one that Strake gives', () => {
  const messages = [...proseOf('docs/guides/troubleshooting.md').matchAll(/^### `(.*)`$/gm)].map(([, text]) => text);

  expect(messages.length).toBeGreaterThan(20);
  expect(messages.filter((message) => !isInSource(message))).toEqual([]);
  expect(isInSource('the plan for … has gone missing')).toBe(false);
});

test("each of Strake's own annotations and variables that the manual names is in the source", () => {
  const names = pages
    .filter((page) => page.startsWith('docs/'))
    .flatMap((page) => proseOf(page).match(/(?<![.\w])strake\.dev\/(?!v1)[a-z-]+|STRAKE_[A-Z_]+/g) ?? []);

  expect(names.length).toBeGreaterThan(20);
  expect(names.filter((name) => !isInSource(name))).toEqual([]);
});

test('the tutorial shows the stack file that it deploys', () => {
  expect(blocksOf('docs/tutorial.md', 'yaml')).toEqual([readFileSync('examples/tutorial/strake.yaml', 'utf8')]);
});

test('output that a page shows may differ only in what changes from run to run', () => {
  const shown = 'Pod web-799948dcf8-dthnk  47s  ready\n...\nDeployed app default/web, revision 2, in 1.3s.\n';
  const printed = 'Pod web-799948dcf8-t9djr 1m2s ready\nwaiting\nDeployed app default/web, revision 3, in 12s.\n';

  expect(unprinted(shown, printed)).toEqual(['Deployed app default/web, revision 2, in DURATION.']);
});
