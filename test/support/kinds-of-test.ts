// Sorts the test files by what they, and the helpers under test/ that they import, do to their process.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export const testFiles = readdirSync('test', { recursive: true, encoding: 'utf8' })
  .filter((path) => path.endsWith('.test.ts'))
  .map((path) => join('test', path));

/** The file's text, and that of each helper that it reaches. */
function textsOf(file: string, seen = new Set<string>()): string[] {
  if (seen.size === seen.add(file).size) return [];
  const text = readFileSync(file, 'utf8');
  const imported = Array.from(text.matchAll(/^(?:import|export|\}).* from '(\..*)';$/gm), ([, name]) =>
    join(dirname(file), name),
  );
  return [text, ...imported.filter((path) => path.startsWith('test')).flatMap((path) => textsOf(path, seen))];
}

const matches = (pattern: RegExp) => (file: string) => textsOf(file).some((text) => pattern.test(text));

/** Whether it starts the bundle, a sandbox or another program. */
export const startsPrograms = matches(/ from '(node:child_process|.*\/src\/sandbox\/index\.ts)';$/m);

/** A mock does not reach a module that an earlier file has loaded, and some mocks keep a test off the network. */
export const mocksModules = matches(/\bvi\.mock\(/);

/** The source may remember what it read from the environment or the clock, and hand that to the next file. */
export const altersProcess = matches(/\bvi\.(mock|stubEnv|spyOn|useFakeTimers)\(/);
