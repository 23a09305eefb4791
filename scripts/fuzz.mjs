// A long run of test/fuzz: `npm run fuzz -- SCALE SEED`, with SCALE times the cases of `npm test`.
//
// Each parser gets inputs from a grammar or a sample, mutated as text or as structure, and every 25th is stretched to
// 100,000 characters. Only a StrakeError may come out, within two seconds of processor time, and what is written must read
// back the same. A new parser takes one line: `fuzz('field paths', { sample: fieldPath, read: parseFieldPath })`.
import { installDependencies, step } from './support/project.mjs';

const [scale = '20', seed = '1'] = process.argv.slice(2);
if (!/^[1-9]\d*$/.test(scale)) {
  console.error('usage: npm run fuzz -- [SCALE [SEED]]');
  process.exit(1);
}
Object.assign(process.env, { FUZZ_SCALE: scale, FUZZ_SEED: seed });
installDependencies();
step(process.execPath, ['node_modules/vitest/vitest.mjs', 'run', 'test/fuzz']);
