import { defineConfig } from 'vitest/config';
import { altersProcess, testFiles } from './test/support/kinds-of-test.ts';

const isolated = testFiles.filter(altersProcess);
const limits = { testTimeout: 120_000, hookTimeout: 180_000 };

export default defineConfig({
  test: {
    globalSetup: ['test/support/build.ts', 'test/support/shared-sandbox.ts'],
    // Most tests wait for a server, so more of them run at once than there are cores.
    maxWorkers: 4,
    projects: [
      // Loading the source takes seconds, so a worker does it once, and not once for each file.
      {
        test: {
          name: 'shared',
          include: ['test/**/*.test.ts'],
          exclude: isolated,
          isolate: false,
          setupFiles: 'test/support/restore-path.ts',
          ...limits,
        },
      },
      { test: { name: 'isolated', include: isolated, ...limits } },
    ],
  },
});
