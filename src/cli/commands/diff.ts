import type { Command } from 'commander';
import { planInstall, writePlanFile } from '../../installs/index.ts';
import { addChartFlags, type ChartFlags } from '../chart-flags.ts';
import { connect } from '../connect.ts';
import { addDeployFlags, addFileFlag, type DeployFlags } from '../deploy-flags.ts';
import { desiredStateOf } from '../desired-state.ts';
import { evaluators } from '../evaluators.ts';
import { interruptSignal } from '../interrupt.ts';
import { mask, printNotice } from '../output.ts';
import { addSafetyFlags } from '../plan-flags.ts';
import { addRunFlags } from '../run-flags.ts';
import { printWarning, reportingInMarkdown, showPlan } from '../show-diff.ts';

type Flags = DeployFlags & ChartFlags & { markdown?: boolean; save?: string };

export function define(command: Command): void {
  addChartFlags(addDeployFlags(addSafetyFlags(addRunFlags(addFileFlag(command), { shown: false }), { shown: false })))
    .option('--markdown', 'print Markdown, for a pull request')
    .option('--save <file>', 'save the plan, for deploy --plan')
    .addHelpText('after', '\nExits with 0 if nothing would change, 3 if something would, and 1 on failure.')
    .action(async () => {
      const flags = command.optsWithGlobals<Flags>();
      const differs = await reportingInMarkdown(flags, flags.app, () => diff(flags, interruptSignal()));
      process.exitCode = differs ? 3 : flags.diffExitStatus ? 2 : 0;
    });
}

async function diff(flags: Flags, signal: AbortSignal): Promise<boolean> {
  const client = await connect(flags);
  const desired = await desiredStateOf(flags, client, signal);
  const plan = await planInstall(client, desired, { signal, mask, evaluators, onEvent: printWarning });
  const { save: file } = flags;
  const save = async (file: string) => {
    const saved = await plan.save();
    const { encrypted } = await writePlanFile(file, {
      kind: 'app',
      digest: saved.snapshot.digest,
      apps: [{ plan: saved }],
    });
    printNotice('notice', `the plan is saved in ${file}${encrypted ? ', encrypted' : ''}`);
  };
  return showPlan(client, desired.app, plan, flags, file === undefined ? undefined : () => save(file));
}
