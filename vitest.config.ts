import { defineConfig } from 'vitest/config';
import { altersProcess, testFiles } from './test/support/kinds-of-test.ts';

/**
 * With these, `npm test` would take two cores more than 20 minutes. They pack the project, drive a browser through
 * edge cases, or join in one journey what other files test piece by piece. Comparisons with the peers do not belong here.
 */
const long = [
  'catalog/pages',
  'distribution/installed',
  'installs/kinds',
  'installs/pages',
  'kctrl/journey',
  'pages/edits',
  'pages/health',
  'pages/recovery',
  'pages/repositories',
  'pages/repository-kinds',
  'pages/reviews',
  'stacks/journey',
].map((name) => `test/${name}.test.ts`);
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
          exclude: [...isolated, ...long],
          isolate: false,
          setupFiles: 'test/support/restore-path.ts',
          ...limits,
        },
      },
      { test: { name: 'isolated', include: isolated, exclude: long, ...limits } },
      { test: { name: 'long', include: long, ...limits } },
    ],
  },
});
