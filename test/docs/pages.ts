import { readdirSync, readFileSync } from 'node:fs';

export const pages = [
  'README.md',
  'CHANGELOG.md',
  'CONTRIBUTING.md',
  'SECURITY.md',
  ...readdirSync('docs', { recursive: true })
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`)
    .sort(),
];

const fence = /^ *```(\w*)\n(.*?)^ *```$/gms;

export const proseOf = (page) => readFileSync(page, 'utf8').replace(fence, '');

const fencesOf = (page) => [...readFileSync(page, 'utf8').matchAll(fence)];

export function blocksOf(page, language) {
  return fencesOf(page)
    .filter((block) => block[1] === language)
    .map((block) => block[2]);
}

/**
 * The lines of a page's `sh` blocks, each whole and without its comment. A `text` block that follows one directly is
 * `shown` as the output of its last line.
 */
export function stepsOf(page): { line: string; shown?: string }[] {
  return fencesOf(page).flatMap((block, index, blocks) => {
    if (block[1] !== 'sh') return [];
    const next = blocks[index + 1];
    const isOutput = next?.[1] === 'text' && !block.input.slice(block.index + block[0].length, next.index).trim();
    return block[2]
      .replace(/\s*\\\n\s*/g, ' ')
      .split('\n')
      .map((line) => line.replace(/(^|\s)#.*/, '').trim())
      .filter(Boolean)
      .map((line, at, lines) => ({ line, shown: isOutput && at === lines.length - 1 ? next[2] : undefined }));
  });
}

export const commandsOf = (page) => stepsOf(page).map(({ line }) => line);

/** A text's lines, without what differs from run to run: padding, ports, pods' names and durations. */
const steadyLinesOf = (text) =>
  text.split('\n').map((line) =>
    line
      .replace(/127\.0\.0\.1:\d+/g, 'ADDRESS')
      .replace(/-[\db-z]{6,10}-[\db-z]{5}\b/g, '-POD')
      .replace(/\b(\d+(\.\d+)?(ms|s|m|h))+\b/g, 'DURATION')
      .replace(/\s+/g, ' ')
      .trim(),
  );

/** The lines that a page shows and the command did not print. `...` stands for lines that the page leaves out. */
export function unprinted(shown, output) {
  const printed = new Set([...steadyLinesOf(output), '', '...']);
  return steadyLinesOf(shown).filter((line) => !printed.has(line));
}
