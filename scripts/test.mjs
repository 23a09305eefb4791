// Sets up a fresh clone, then lints, type-checks and tests it. With arguments, it only hands them to Vitest.
import { installDependencies, scriptsAtOnce, step } from './support/project.mjs';

const args = process.argv.slice(2);
installDependencies();
if (args.length === 0) {
  await scriptsAtOnce('lint', 'typecheck');
  console.log('The longest test files are left out: `npm run test:long` runs them.');
  args.push('--project=!long');
}
step(process.execPath, ['node_modules/vitest/vitest.mjs', 'run', ...args]);
