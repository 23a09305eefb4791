import { type Command, Option } from 'commander';
import { asksForLogs, HeadStart, reportUntouched } from '../../deploy/index.ts';
import { type DesiredState, deployInstall, planInstall, type UndoPoint } from '../../installs/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import { addChartFlags, type ChartFlags } from '../chart-flags.ts';
import { connect } from '../connect.ts';
import { addDeployFlags, addFileFlag, type DeployFlags } from '../deploy-flags.ts';
import { desiredStateOf } from '../desired-state.ts';
import { evaluators } from '../evaluators.ts';
import { openFiles } from '../file-source.ts';
import { usage } from '../flags.ts';
import { interruptSignal } from '../interrupt.ts';
import { mask } from '../output.ts';
import { addExpectFlag, addSafetyFlags, type PlanFlags, refuseBesidePlan, withSafetyImplied } from '../plan-flags.ts';
import { type PreparedDeploy, runApp, setExitStatus } from '../run-app.ts';
import { addRunFlags } from '../run-flags.ts';
import { printWarning, showPlan } from '../show-diff.ts';

type Flags = DeployFlags & ChartFlags & PlanFlags;
type PreparedRun = Omit<PreparedDeploy, 'show'>;

export function define(command: Command): void {
  addExpectFlag(addSafetyFlags(addRunFlags(command, { shown: true }), { shown: true }));
  command.addOption(new Option('--plan <file>', 'apply a plan that diff --save wrote, and nothing else'));
  refuseBesidePlan(command, () => addChartFlags(addDeployFlags(addFileFlag(command))));
  command.action(async () => {
    const flags = withSafetyImplied(command.optsWithGlobals<Flags>());
    const signal = interruptSignal();
    const client = await connect(flags);
    if (flags.plan === undefined && !flags.chart && !flags.diffRun)
      return deploy(client, await prepareFiles(client, flags, signal), flags, signal);
    const prepared =
      flags.plan === undefined
        ? preparedFor(client, await desiredStateOf(flags, client, signal), flags)
        : await (await import('../saved-plan.ts')).prepareSaved(client, { ...flags, plan: flags.plan }, signal);
    if (flags.diffRun)
      return setExitStatus(flags, await prepared.show({ signal, mask, evaluators, onEvent: printWarning }));
    await deploy(client, prepared, flags, signal);
  });
}

/** Large files are parsed while the cluster is read, or not at all if they are the last revision's and that is untouched. */
async function prepareFiles(client: KubeClient, flags: Flags, signal: AbortSignal): Promise<PreparedRun> {
  const { terms, load } = await openFiles(flags, client, signal);
  if (!terms.input.memo) return preparedFor(client, await load(), flags);
  const headStart = new HeadStart(client, { ...terms, evaluators }, signal);
  const parse = () =>
    load().catch((error) => {
      headStart.abandon();
      throw error;
    });
  const parsed = (await headStart.isRepeat()) ? undefined : await parse();
  const untouched = await headStart.untouched;
  // Only a plan can be held to a digest, or finds an app under its former name.
  if (!untouched || flags.expect !== undefined || flags.prevApp !== undefined)
    return preparedFor(client, parsed ?? (await parse()), flags, headStart);
  const run: PreparedRun['run'] = async (callbacks) => reportUntouched(untouched, callbacks);
  return { app: terms.app, release: undefined, asksForLogs: false, run };
}

function preparedFor(client: KubeClient, desired: DesiredState, flags: Flags, headStart?: HeadStart): PreparedDeploy {
  const { app } = desired;
  const { expect } = flags;
  return {
    app,
    release: desired.format === 'chart' ? desired.input.release : undefined,
    asksForLogs: desired.format === 'manifests' && desired.input.manifests.some(asksForLogs),
    show: async (callbacks) =>
      showPlan(client, app, await planInstall(client, desired, { ...callbacks, expect }), flags),
    run: (callbacks) => deployInstall(client, desired, { ...callbacks, expect, headStart }),
  };
}

async function deploy(client: KubeClient, prepared: PreparedRun, flags: Flags, signal: AbortSignal): Promise<void> {
  const { app, release } = prepared;
  if (flags.test && !release) throw usage("--test runs a chart's tests, and there is no chart", 'leave it out');
  let point: UndoPoint | undefined;
  const onUndoPoint = (reached: UndoPoint) => {
    point = reached;
  };
  try {
    await runApp({
      ...{ client, app, flags, signal },
      done: 'Deployed',
      hasLogs: flags.wait !== false && flags.logs !== false && (flags.logsAll || prepared.asksForLogs),
      run: (callbacks) => prepared.run({ ...callbacks, evaluators, onUndoPoint }),
    });
    if (flags.test && release)
      await (await import('../run-tests.ts')).runTests(client, { app, release, signal }, flags);
  } catch (error) {
    if (!flags.rollbackOnFailure) throw error;
    throw await (await import('../undo.ts')).undoAfter(error, { client, point, flags, signal });
  }
}
