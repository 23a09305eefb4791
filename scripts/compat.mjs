// The main journeys on each tested combination of versions: `npm run compat`, or `npm run compat -- NAME…` for some.
import { installDependencies, step } from './support/project.mjs';

process.env.STRAKE_TEST_COMPAT = process.argv.slice(2).join(',') || 'all';
installDependencies();
step(process.execPath, ['node_modules/vitest/vitest.mjs', 'run', 'test/compat', '--reporter=verbose']);
