// A long run of test/differential: `npm run differential -- PAIRS SEED FIRST_PAIR`.
//
// A pair is two manifests of one object, A and B. A is deployed by Strake, or by the requests of kubectl, Helm, kapp or
// Flux, and someone may then edit a field or add one. After a deploy of B, the object must equal the server's dry run of
// a plain create of B, with what the other writer added. The diff must have shown exactly that, a second deploy must
// write nothing, a takeover of A as it is must change no spec, and a refusal must change nothing.
import { installDependencies, step } from './support/project.mjs';

const [pairs = '2000', seed = '1', first = '1'] = process.argv.slice(2);
if (![pairs, first].every((text) => /^[1-9]\d*$/.test(text))) {
  console.error('usage: npm run differential -- [PAIRS [SEED [FIRST_PAIR]]]');
  process.exit(1);
}
Object.assign(process.env, { DIFFERENTIAL_PAIRS: pairs, DIFFERENTIAL_SEED: seed, DIFFERENTIAL_FIRST: first });
installDependencies();
step(process.execPath, ['node_modules/vitest/vitest.mjs', 'run', 'test/differential']);
