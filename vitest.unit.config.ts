// `npm run test:unit`: the test files that start no program, so that they need no cluster and no bundle.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { defineConfig } from 'vitest/config';

/** Whether a file, or a helper under test/ that it imports, starts the bundle, a sandbox or another program. */
function startsPrograms(file: string, seen = new Set<string>()): boolean {
  if (seen.size === seen.add(file).size) return false;
  return Array.from(readFileSync(file, 'utf8').matchAll(/^(?:import|export|\}).* from '(.*)';$/gm)).some(
    ([, name = '']) => {
      if (!name.startsWith('.')) return name === 'node:child_process';
      const path = join(dirname(file), name);
      return path.startsWith('test') ? startsPrograms(path, seen) : path === join('src', 'sandbox', 'index.ts');
    },
  );
}

/** A mock does not reach a module that an earlier file has loaded, and some mocks keep a test off the network. */
const mocksModules = (file: string) => readFileSync(file, 'utf8').includes('vi.mock(');

const files = readdirSync('test', { recursive: true, encoding: 'utf8' })
  .filter((path) => path.endsWith('.test.ts') && !path.startsWith('fuzz'))
  .map((path) => join('test', path));

export default defineConfig({
  test: {
    include: files.filter((file) => !startsPrograms(file) && !mocksModules(file)),
    // The source is then loaded once for each worker, and not once for each file.
    isolate: false,
    testTimeout: 120_000,
  },
});
