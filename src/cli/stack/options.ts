// From the flags of the commands that reach a stack's clusters, to the options of a run.
import type { Command } from 'commander';
import { worded } from '../../base/index.ts';
import type { StackEvent, StackOptions } from '../../stacks/index.ts';
import { addReleaseFlags, type ReleaseFlags } from '../chart-flags.ts';
import { connect } from '../connect.ts';
import { addPolicyFlags, deployPolicyOf, type PolicyFlags } from '../deploy-flags.ts';
import { evaluators } from '../evaluators.ts';
import { commaList } from '../flags.ts';
import { inputOptions } from '../input-options.ts';
import { flagWording } from '../wording.ts';
import { type StackFlags, selectionOf } from './flags.ts';

export interface RunFlags extends StackFlags, Omit<PolicyFlags, 'app'>, ReleaseFlags {
  adoptFromStack?: string[];
  dangerousAllowEmptyListOfResources?: boolean;
  skipCrds?: boolean;
  forceUpgrade?: boolean;
}

/** The flags that go into a deploy's plan. */
export function addPlanningFlags(command: Command): Command {
  return addReleaseFlags(addPolicyFlags(command), { history: true })
    .option(
      '--adopt-from-stack <name>',
      'take in apps that belong to this stack, or to another of its targets',
      commaList,
    )
    .option('--dangerous-allow-empty-list-of-resources', 'allow an app without resources, or a stack without apps')
    .option('--skip-crds', "leave the charts' crds/ out")
    .option('--force-upgrade', 'render and upgrade the charts though they and their values are the same');
}

export function stackOptionsOf(
  flags: RunFlags,
  signal: AbortSignal,
  onEvent: (event: StackEvent) => void,
): StackOptions {
  const { filter: _, keepGoingAfter: __, ...policy } = deployPolicyOf(flags, '');
  return {
    ...inputOptions(flags, signal),
    // Several downloads run at once, and a terminal can show the progress of one.
    withProgress: undefined,
    selection: selectionOf(flags),
    connect: (context) => connect({ ...flags, context }),
    adoptFromStacks: flags.adoptFromStack,
    evaluators,
    onEvent,
    policy: {
      ...policy,
      allowEmpty: flags.dangerousAllowEmptyListOfResources,
      // Only when it is spelt out does --wait mean what it does to Helm.
      helmWait: flags.wait === true,
      skipHooks: flags.hooks === false,
      skipCRDs: flags.skipCrds,
      maxHistory: flags.historyMax,
      force: flags.forceUpgrade,
    },
  };
}

/** An error whose ways on name the stack file's fields, where those are the better way than a flag. */
export function inStackTerms(error: unknown): unknown {
  return worded(error, {
    ...flagWording,
    adopt: 'with existing: adopt on the app, or with --existing adopt',
    skipCrds: 'with skipCrds: true on the app',
    waitLonger: 'with waitTimeout on the app, or with --wait-timeout',
    chartLogin: "with the chart's username and STRAKE_REPO_PASSWORD; for a registry, docker login will do",
    createNamespace: 'with a Namespace among the manifests of this app, or of one that it needs',
    mapNamespace: undefined,
  });
}
