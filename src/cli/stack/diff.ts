import type { Command } from 'commander';
import { writePlanFile } from '../../installs/index.ts';
import { digestOf, errorOf, planStack, type StackPlan, saveStack } from '../../stacks/index.ts';
import { interruptSignal } from '../interrupt.ts';
import { printNotice } from '../output.ts';
import { addSafetyFlags } from '../plan-flags.ts';
import { addWaitFlags } from '../run-flags.ts';
import { reportingInMarkdown } from '../show-diff.ts';
import { addStackFlags, stackOf } from './flags.ts';
import { addPlanningFlags, inStackTerms, type RunFlags, stackOptionsOf } from './options.ts';
import { StackProgress } from './progress.ts';
import { hasWork, printPlan, rowsOf } from './show-plan.ts';

type Flags = RunFlags & { markdown?: boolean; save?: string };

export function define(command: Command): void {
  addPlanningFlags(addSafetyFlags(addWaitFlags(addStackFlags(command), { shown: false }), { shown: false }))
    .option('--markdown', 'print Markdown, for a pull request')
    .option('--save <file>', 'save the plan, for stack deploy --plan')
    .addHelpText('after', '\nExits with 0 if nothing would change, 3 if something would, and 1 on failure.')
    .action(async () => {
      const flags = command.optsWithGlobals<Flags>();
      const { plan, digest } = await reportingInMarkdown(flags, 'the stack', () =>
        makePlan(flags).catch((error) => Promise.reject(inStackTerms(error))),
      );
      const rows = await rowsOf(plan, 'has left the stack');
      const hasFailed = plan.failures.length > 0;
      if (!hasFailed || (flags.markdown && !flags.json)) await printPlan(rows, { ...flags, fields: true, digest });
      if (hasFailed) throw inStackTerms(errorOf(plan.failures));
      process.exitCode = rows.some(hasWork) ? 3 : 0;
    });
}

async function makePlan(flags: Flags): Promise<{ plan: StackPlan; digest?: string }> {
  const view = new StackProgress({ ...flags, json: false });
  const options = stackOptionsOf(flags, interruptSignal(), view.onEvent);
  const plan = await view.during(planStack(await stackOf(flags), options));
  if (plan.failures.length > 0) return { plan };
  if (flags.save === undefined) return { plan, digest: await digestOf(plan) };

  const saved = await saveStack(plan, options.policy);
  const { encrypted } = await writePlanFile(flags.save, saved);
  printNotice('notice', `the plan is saved in ${flags.save}${encrypted ? ', encrypted' : ''}`);
  const unplanned = plan.targets.flatMap(({ target, apps }) =>
    apps.flatMap(({ name, plan }) => (plan ? [] : `${name} on ${target.name}`)),
  );
  if (unplanned.length > 0)
    printNotice('notice', `it stops before ${unplanned.join(', ')}; plan again once it is applied`);
  return { plan, digest: saved.digest };
}
