import { StrakeError } from '../base/index.ts';
import { findRecord, type Head } from '../deploy/index.ts';
import { type ConnectedTarget, connectTargets, isAmong, listMembers, refOf } from './clusters.ts';
import type { Failure } from './failures.ts';
import type { Stack } from './file/stack.ts';
import { locatedAt } from './lock/sources.ts';
import { refuseNamesake } from './namesakes.ts';
import type { PlanOptions, StackPlan, TargetPlan } from './plan/plan-stack.ts';
import { planRemovals } from './plan/removals.ts';
import { checkSelectedApps, isSelected } from './select.ts';

/** The plan that deletes the selected apps, last wave first. It goes by the records, so it needs no source and no key. */
export async function planTeardown(stack: Stack, options: PlanOptions): Promise<StackPlan> {
  const failures: Failure[] = [];
  const known: { name: string }[] = [];
  const planOne = async (target: ConnectedTarget): Promise<TargetPlan> => {
    const plan: TargetPlan = {
      target: { ...target, wave: -target.wave, soakMs: 0 },
      apps: [],
      assumed: [],
      removals: [],
    };
    try {
      const members = await listMembers(stack, target, options).catch(locatedAt(target.place.within('context')));
      known.push(...target.apps, ...members.map(({ app }) => app));
      if (!options.selection.apps) refuseNamesake(stack, target, members);
      const going = members.filter(({ app }) => isSelected(app, options.selection));
      refuseNeeded(members, going);
      await warnOfOutsiders(target, members, options);
      plan.removals = await planRemovals(target, going, options);
    } catch (error) {
      failures.push({ target: target.name, error });
    }
    return plan;
  };
  const targets = await Promise.all((await connectTargets(stack, options)).map(planOne));
  if (failures.length === 0) checkSelectedApps(options.selection, known);
  return { stack: stack.name, targets: targets.toReversed(), failures };
}

function refuseNeeded(members: readonly Head[], going: readonly Head[]): void {
  for (const { app, stack } of members.filter((head) => !going.includes(head))) {
    const needed = going.find((head) => stack?.needs.includes(head.app.name));
    if (!needed) continue;
    throw new StrakeError(`${app.name} needs ${needed.app.name}, and is not being deleted`, {
      code: 'conflict',
      waysOn: [`delete it too: add -a ${app.name}`],
    });
  }
}

/** An app of the same name is the stack's only once a deploy has taken it in. */
async function warnOfOutsiders(target: ConnectedTarget, members: readonly Head[], options: PlanOptions): Promise<void> {
  for (const app of target.apps.filter((one) => isSelected(one, options.selection))) {
    if (isAmong(app, members)) continue;
    if (await findRecord(target.client, refOf(app), options.signal))
      options.onNotice?.(
        'warning',
        `${target.name}: ${app.namespace}/${app.name} is left alone: this stack has not deployed it`,
      );
  }
}
