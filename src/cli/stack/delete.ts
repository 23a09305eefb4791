import type { Command } from 'commander';
import { errorOf, planTeardown, runsOf } from '../../stacks/index.ts';
import { addReleaseFlags } from '../chart-flags.ts';
import { interruptSignal } from '../interrupt.ts';
import { addWaitFlags } from '../run-flags.ts';
import { addStackFlags, stackOf } from './flags.ts';
import { inStackTerms, type RunFlags } from './options.ts';
import { StackRun } from './run.ts';
import { rowsOf } from './show-plan.ts';

export function define(command: Command): void {
  addReleaseFlags(addWaitFlags(addStackFlags(command), { shown: true }), { history: false }).action(() =>
    tearDown(command.optsWithGlobals<RunFlags>()).catch((error) => Promise.reject(inStackTerms(error))),
  );
}

async function tearDown(flags: RunFlags): Promise<void> {
  const run = new StackRun(flags, interruptSignal());
  const options = { ...run.options, teardown: true };
  const plan = await run.view.during(planTeardown(await stackOf(flags), { ...options, checksRights: !flags.diffRun }));
  if (plan.failures.length > 0) throw errorOf(plan.failures);
  if (await run.review(await rowsOf(plan))) await run.carryOut(plan.stack, runsOf(plan, options), options);
}
