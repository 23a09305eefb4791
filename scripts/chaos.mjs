// A long run of test/chaos: `npm run chaos -- ROUNDS SEED FIRST_ROUND`.
//
// A round is one app's life in a namespace of its own: a deploy, one or two upgrades, rollbacks or deletes, and a last
// delete, by the command line, a stack, an App, a PackageInstall or a Release. Meanwhile requests are cut, delayed and
// refused, replies are lost, commands, replicas and the API server are killed, and strangers take names and copy labels.
//
// After most steps the faults stop, and the app has to settle: a command gets one more try, and the controller no nudge.
// Then no stranger may have been touched, no data lost and no secret printed, and the objects, the inventory and Helm's
// records must be exactly what was asked for. A wait is counted in prompt answers from the API server, so a slow machine
// is no failure, and nothing is killed while one is overdue, since that would cure a hang.
//
// The seed fixes each round's steps but not their timing, so a failure may not come again.
import { installDependencies, step } from './support/project.mjs';

const [rounds = '100', seed = '1', first = '1'] = process.argv.slice(2);
if (![rounds, first].every((text) => /^[1-9]\d*$/.test(text))) {
  console.error('usage: npm run chaos -- [ROUNDS [SEED [FIRST_ROUND]]]');
  process.exit(1);
}
Object.assign(process.env, { CHAOS_ROUNDS: rounds, CHAOS_SEED: seed, CHAOS_FIRST: first });
installDependencies();
step(process.execPath, ['node_modules/vitest/vitest.mjs', 'run', 'test/chaos']);
