import type { Command } from 'commander';
import { StrakeError } from '../../base/index.ts';
import { readPlanFile } from '../../installs/index.ts';
import { errorOf, openSavedStack, planStack, runsOf, type SavedStack, saveStack } from '../../stacks/index.ts';
import { usage } from '../flags.ts';
import { interruptSignal } from '../interrupt.ts';
import { printNotice } from '../output.ts';
import { addExpectFlag, addSafetyFlags, type PlanFlags, refuseBesidePlan, withSafetyImplied } from '../plan-flags.ts';
import { addWaitFlags } from '../run-flags.ts';
import { addStackFlags, stackOf } from './flags.ts';
import { addPlanningFlags, inStackTerms, type RunFlags } from './options.ts';
import { StackRun } from './run.ts';
import { rowsOf, rowsOfSaved } from './show-plan.ts';

type Flags = RunFlags & PlanFlags;

export function define(command: Command): void {
  addExpectFlag(addSafetyFlags(addWaitFlags(command, { shown: true }), { shown: true }));
  command.option('--plan <file>', 'apply a plan that stack diff --save wrote, and nothing else');
  refuseBesidePlan(command, () => addPlanningFlags(addStackFlags(command)), ['file']);
  command
    .addHelpText('after', '\nExits with 0 on success, 1 on failure, and 3 if it has stopped before an app.')
    .action(() =>
      deploy(withSafetyImplied(command.optsWithGlobals<Flags>())).catch((error) => Promise.reject(inStackTerms(error))),
    );
}

async function deploy(flags: Flags): Promise<void> {
  const run = new StackRun(flags, interruptSignal());
  const { view, options } = run;
  if (flags.plan !== undefined) return applySaved(await readSaved(flags.plan, flags), flags, run);

  const plan = await view.during(planStack(await stackOf(flags), { ...options, checksRights: !flags.diffRun }));
  if (plan.failures.length > 0) throw errorOf(plan.failures);
  if (flags.expect !== undefined) {
    const saved = await saveStack(plan, options.policy);
    refuseOtherDigest(saved.digest, flags.expect);
    return applySaved(saved, { ...flags, expect: undefined }, run);
  }
  if (await run.review(await rowsOf(plan, 'has left the stack')))
    await run.carryOut(plan.stack, runsOf(plan, options), options);
}

/** A plan names its contexts. That of a single target may have another name where the plan is applied. */
async function readSaved(file: string, flags: Flags): Promise<SavedStack> {
  const { context, dangerousAllowDataLoss } = flags;
  if (flags.file) printNotice('notice', `${flags.file} is not read: the plan says what is deployed`);
  const saved: SavedStack = await readPlanFile(file, 'stack');
  const [only, other] = saved.extra?.targets ?? [];
  if (context && other) throw usage('this plan has several targets, and each names its context', 'leave --context out');
  if (context && only) only.context = context;
  if (dangerousAllowDataLoss && !saved.extra?.policy.allowDataLoss)
    throw usage('this plan was made without --dangerous-allow-data-loss', 'leave it out, or give it to diff --save');
  return saved;
}

async function applySaved(saved: SavedStack, { expect }: Flags, run: StackRun): Promise<void> {
  const { runs, apps, options, digest } = await run.view.during(openSavedStack(saved, run.options));
  if (expect !== undefined) refuseOtherDigest(await digest(), expect);
  if (await run.review(await rowsOfSaved(apps))) await run.carryOut(saved.extra?.stack ?? '', runs, options);
}

function refuseOtherDigest(digest: string, expected: string): void {
  if (digest === expected) return;
  throw new StrakeError("the stack's plan is not the expected one, so nothing was changed", {
    code: 'stale',
    details: [`its digest is ${digest}, not ${expected}`],
    waysOn: [
      'review the diff again',
      'if a chart makes random values or holds the time, no two plans agree: apply a saved plan instead',
    ],
  });
}
