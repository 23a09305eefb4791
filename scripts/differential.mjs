// A long run of test/differential: `npm run differential -- PAIRS SEED FIRST_PAIR`.
import { installDependencies, step } from './support/project.mjs';

const [pairs = '2000', seed = '1', first = '1'] = process.argv.slice(2);
if (![pairs, first].every((text) => /^[1-9]\d*$/.test(text))) {
  console.error('usage: npm run differential -- [PAIRS [SEED [FIRST_PAIR]]]');
  process.exit(1);
}
Object.assign(process.env, { DIFFERENTIAL_PAIRS: pairs, DIFFERENTIAL_SEED: seed, DIFFERENTIAL_FIRST: first });
installDependencies();
step(process.execPath, ['node_modules/vitest/vitest.mjs', 'run', 'test/differential']);
