// `npm run test:unit`: the test files that start no program, so that they need no cluster and no bundle.
import { join } from 'node:path';
import { defineConfig } from 'vitest/config';
import { mocksModules, startsPrograms, testFiles } from './test/support/kinds-of-test.ts';

const isFuzz = (file: string) => file.startsWith(join('test', 'fuzz'));

export default defineConfig({
  test: {
    include: testFiles.filter((file) => !isFuzz(file) && !startsPrograms(file) && !mocksModules(file)),
    isolate: false,
    testTimeout: 120_000,
  },
});
