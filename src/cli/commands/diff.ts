import type { Command, Option } from 'commander';
import { declaredKindOf, planInstall, writePlanFile } from '../../installs/index.ts';
import type { Manifest } from '../../manifest/index.ts';
import { addChartFlags, type ChartFlags } from '../chart-flags.ts';
import { connect } from '../connect.ts';
import { addDeployFlags, addFileFlag, type DeployFlags } from '../deploy-flags.ts';
import { desiredStateOf } from '../desired-state.ts';
import { evaluators } from '../evaluators.ts';
import { usage } from '../flags.ts';
import { interruptSignal } from '../interrupt.ts';
import { addKindFlag, type InstallFlags } from '../named-install.ts';
import { mask, printNotice } from '../output.ts';
import { addSafetyFlags, type PlanFlags } from '../plan-flags.ts';
import { addRunFlags } from '../run-flags.ts';
import { printWarning, reportingInMarkdown, showPlan } from '../show-diff.ts';
import { addSpecFlags, type SpecFlags } from '../spec-flags.ts';

type Flags = DeployFlags & ChartFlags & PlanFlags & SpecFlags & InstallFlags & { markdown?: boolean; save?: string };

export function define(command: Command): void {
  addRunFlags(addFileFlag(command), { shown: false });
  // Without a name, the files say which install is meant.
  command.options.find(({ long }) => long === '--app')?.makeOptionMandatory(false);
  const isOfInstall = ({ app, file, chart } = command.opts<Flags>()) => chart === undefined && !(app && file);
  const directOnly = optionsAddedBy(command, () => {
    addDeployFlags(addSafetyFlags(command, { shown: false }));
    addChartFlags(command, { alsoWithout: () => (isOfInstall() ? ['--version'] : []) });
    command.option('--save <file>', 'save the plan, for deploy --plan');
  }).filter(({ long }) => long !== '--version');
  const installOnly = optionsAddedBy(command, () => addSpecFlags(addKindFlag(command), { asFile: false }));
  command
    .option('--markdown', 'print Markdown, for a pull request')
    .addHelpText(
      'after',
      `
With -a alone, an App, a PackageInstall or a Release is compared with what its spec comes to, and any other app with its
last revision. With -f alone, the files are read as with --spec.

Exits with 0 if nothing would change, 3 if something would, and 1 on failure.`,
    )
    .action(async () => {
      const flags = command.optsWithGlobals<Flags>();
      const differs = await reportingInMarkdown(flags, flags.app ?? 'the install', async () => {
        if (!isOfInstall()) {
          refuseAny(command, installOnly, 'cannot be used with -f or --chart', 'give the changed files with --spec');
          return diff(flags, interruptSignal());
        }
        refuseAny(
          command,
          directOnly,
          'has no meaning here',
          "it needs -a with -f or --chart; an install's spec has its own options",
        );
        const { diffInstall } = await import('../diff-install.ts');
        const spec = flags.file ? [...flags.file, ...(flags.spec ?? [])] : flags.spec;
        return diffInstall(await connect(flags), { ...flags, spec }, interruptSignal());
      });
      process.exitCode = differs ? 3 : flags.diffExitStatus ? 2 : 0;
    });
}

function optionsAddedBy(command: Command, add: () => void): Option[] {
  const before = command.options.length;
  add();
  return command.options.slice(before);
}

function refuseAny(command: Command, options: readonly Option[], problem: string, wayOn: string): void {
  const stray = options.find((option) => command.getOptionValueSource(option.attributeName()) === 'cli');
  if (stray) throw usage(`${stray.long} ${problem}`, wayOn);
}

async function diff(flags: Flags, signal: AbortSignal): Promise<boolean> {
  if (!flags.app) throw usage('the release has no name', 'name it with -a');
  const guard = (flags.test && '--test') || (flags.rollbackOnFailure && '--rollback-on-failure');
  if (guard && flags.save !== undefined) throw usage(`${guard} is not saved with a plan`, 'give it to deploy --plan');
  const client = await connect(flags);
  const desired = await desiredStateOf(flags, client, signal);
  const isNamesake = ({ resource }: Manifest) => resource.metadata.name === flags.app && declaredKindOf(resource);
  if (desired.format === 'manifests' && desired.input.manifests.some(isNamesake))
    printNotice('notice', `this compares the object ${flags.app} itself; with --spec in place of -f, what it deploys`);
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
