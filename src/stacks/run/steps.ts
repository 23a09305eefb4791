// What a rollout is made of, whether it comes from a plan that was just made or from a saved one.
import { canonicalJson } from '../../base/index.ts';
import type { AppRef, Change, Expectation, Proposal } from '../../deploy/index.ts';
import type { ReleaseResult } from '../../helm/index.ts';
import type { InstallCallbacks } from '../../installs/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import { Mask } from '../../mask/index.ts';
import type { StackOptions } from '../options.ts';
import { awaitOutput } from '../outputs.ts';
import { isCovered } from '../plan/claims.ts';
import type { AppPlan } from '../plan/plan-app.ts';
import type { StackPlan, TargetPlan } from '../plan/plan-stack.ts';
import { awaitHealthy, defaultTimeoutMs } from './health.ts';

export interface RolloutOptions extends StackOptions {
  rollbackOnFailure?: boolean;
  /** Runs each chart's tests before the apps that need it. */
  test?: boolean;
  /** Asked about changes that were not in the approved plan. False holds the app back. */
  approve(subject: { target: string; app: string }, proposal: Proposal): Promise<boolean>;
}

export type StepCallbacks = InstallCallbacks & Required<Pick<InstallCallbacks, 'signal' | 'mask' | 'onEvent'>>;

/** One app on one target. */
export interface Step {
  name: string;
  app: AppRef;
  needs: readonly string[];
  mask: Mask;
  waitTimeoutMs: number | undefined;
  /** Its plan has changes, or it has no plan yet. */
  acts: boolean;
  /** It is only needed, and is neither deployed nor tested. */
  isAssumed?: boolean;
  /** `held` says why the run stops before the app. */
  run(callbacks: StepCallbacks): Promise<Pick<ReleaseResult, 'outcome' | 'revision' | 'release'> | { held: string }>;
}

export interface RemovalStep {
  name: string;
  app: AppRef;
  needs: readonly string[];
  /** What has been approved. */
  changes: readonly Change[];
  expect?: Expectation;
}

export interface TargetRun extends Pick<TargetPlan['target'], 'name' | 'wave' | 'soakMs' | 'client'> {
  stack: string;
  steps: Step[];
  removals: RemovalStep[];
  /** Throws if the target is no longer as its plan saw it. */
  check?(): Promise<void>;
}

export function runsOf({ stack, targets }: StackPlan, options: RolloutOptions): TargetRun[] {
  return targets.map(({ target, apps, assumed, removals }) => ({
    ...target,
    stack,
    steps: [
      ...assumed.map((app) => assumedStep(target.client, app, options)),
      ...apps.map((app) => plannedStep(target, app, options)),
    ],
    removals,
  }));
}

export function assumedStep(client: KubeClient, app: AppRef, { policy, mask: all }: StackOptions): Step {
  const mask = new Mask();
  all.include(mask);
  const { waitTimeoutMs } = policy;
  return {
    ...{ name: app.name, app, needs: [], mask, waitTimeoutMs, acts: false, isAssumed: true },
    run: (callbacks) => awaitHealthy(client, app, { ...callbacks, timeoutMs: waitTimeoutMs }),
  };
}

function plannedStep(target: TargetPlan['target'], planned: AppPlan, options: RolloutOptions): Step {
  const { name, reads, waitTimeoutMs: timeoutMs = defaultTimeoutMs } = planned;
  const run: Step['run'] = async (callbacks) => {
    const outputs = new Map();
    for (const read of reads)
      outputs.set(read.name, await awaitOutput(target.client, read, { ...callbacks, timeoutMs }));
    const stands = canonicalJson([...outputs]) === canonicalJson([...planned.outputs]);
    const approved = stands ? planned.plan : undefined;
    const plan = approved ?? (await planned.planAgain(outputs));
    const settled = await plan.settledRevision();
    if (settled !== undefined) {
      await plan.renewMemo();
      return { outcome: 'unchanged', revision: settled };
    }
    const approve = async (proposal: Proposal) =>
      isCovered(proposal.changes, approved?.changes ?? []) ||
      options.approve({ target: target.name, app: name }, proposal);
    const result = await plan.run({ ...callbacks, approve });
    return result.outcome === 'declined' ? { held: 'its changes were not approved' } : result;
  };
  return { ...planned, acts: !planned.plan || planned.plan.changes.length > 0, run };
}
