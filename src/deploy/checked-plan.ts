// From what is asked for to a plan that has passed every check that can be made without a write.
import type { StrakeError } from '../base/index.ts';
import { nameOf, parseKey } from '../manifest/index.ts';
import { combined } from './errors.ts';
import { Composer } from './execute/composer.ts';
import { checkExpectation, withoutUnplannedRepairs } from './expectation.ts';
import { consentOf, type DeployOptions } from './options.ts';
import { type Order, orderDeploy } from './order/order.ts';
import { DryRuns } from './plan/dry-runs.ts';
import { type DeployPlan, planDeploy, setAsideInRepair } from './plan/plan-deploy.ts';
import { type Blocked, isUpdate, type Step, writes } from './plan/step.ts';
import { checkDeployRights, checkManifests } from './preflight.ts';
import { claimsLeft, type Proposal, propose } from './proposal.ts';
import { type AppRecord, newRecord } from './record/record.ts';
import type { StoredRecord } from './record/store.ts';
import { draftRevision, loadLiveRevision, type NewRevision } from './revision.ts';
import type { Session } from './session.ts';
import { snapshotsOf } from './snapshot.ts';

export interface CheckedPlan {
  stored: StoredRecord | undefined;
  record: AppRecord;
  plan: DeployPlan;
  order: Order;
  composer: Composer;
  newRevision: NewRevision | undefined;
  proposal: Proposal;
  /** Throws if the identity may not carry the plan out. */
  checkRights(): Promise<void>;
}

/** A plan for a `diff` needs no right to write, and reports whatever would stop any part of it. */
export async function makeCheckedPlan(
  session: Session,
  options: DeployOptions,
  stored: StoredRecord | undefined,
  purpose: 'deploy' | 'diff',
): Promise<CheckedPlan> {
  const { client, signal, warn } = session;
  const record = stored ? { ...stored, head: structuredClone(stored.head) } : newRecord(options.app);
  // Read before planning adds the app's own Secrets to the mask, after which it is never empty.
  const hasSecretInputs = options.mask?.isUnused === false;
  let previous: ReturnType<typeof loadLiveRevision> | undefined;
  const loadPrevious = () => (previous ??= loadLiveRevision(client, record.head, stored?.head.revisions ?? [], signal));
  let plan = await planDeploy({ client, record, isNew: !stored, options, loadPrevious, signal, warn });
  const { state, types } = plan;
  const { config } = state;
  const composer = new Composer({
    client,
    owner: record.head,
    config,
    steps: plan.steps,
    repair: options.input.mode === 'repair',
    predecessorObjects: state.predecessorObjects,
    loadPrevious,
    warn,
  });
  const needed = await composer.withoutNeedlessRepairs(signal);
  plan = { ...plan, steps: withoutUnplannedRepairs(needed, options.expect, record, warn) };
  const newRevision = await draftRevision(client, record.head, plan, options, {
    hasSecretInputs,
    isStored: purpose === 'deploy',
    signal,
  });
  if (newRevision && options.input.mode !== 'takeover') plan = { ...plan, steps: plan.steps.map(withJobRunAgain) };

  const author = newRevision && purpose === 'deploy' ? (options.input.by ?? client.userName({ signal })) : undefined;
  const dryRuns = new DryRuns(
    {
      client,
      composer,
      config,
      consent: consentOf(options),
      upcoming: options.upcoming,
      defaultUpdateStrategy: options.policy.defaultUpdateStrategy,
      state,
      types,
      signal,
      warn,
    },
    plan.steps,
  );
  const checkRights = () => checkDeployRights(client, plan, options, !stored, signal);
  // A first install can damage nothing, and dry runs would add a third to its time. They are sent only if a diff is asked for.
  const skipsDryRuns = !stored && plan.steps.every((step) => step.action === 'create' || !writes(step));
  if (plan.steps.some(writes)) {
    const [settled] = await Promise.all([
      checkManifests(client, plan, options, signal).then(() => (skipsDryRuns ? undefined : dryRuns.settle())),
      purpose === 'deploy' && checkRights(),
    ]);
    if (settled) plan = withSettled(plan, settled, options);
    if (purpose === 'deploy' && plan.steps.some((step) => isUpdate(step) && step.replaces)) await checkRights();
  }
  const { app, policy, expect } = options;
  const terms = {
    revision: newRevision?.revision.number,
    existing: state.policy.existing,
    allowDataLoss: policy.allowDataLoss || undefined,
    updateStrategy: policy.defaultUpdateStrategy,
    config: config.documents,
  };
  const snapshots = snapshotsOf({ client, app, stored, steps: plan.steps, terms, dryRuns, signal });
  if (expect !== undefined) {
    const foreign = plan.blocked.map(({ key }) => key);
    await checkExpectation(expect, {
      ...snapshots,
      app,
      stored,
      foreign,
      continues: !newRevision && !stored?.head.deleting,
    });
  }
  if (purpose === 'diff') {
    if (plan.blocked.length > 0) throw blockedError(plan.blocked);
    for (const step of plan.steps)
      if (step.action === 'retain' && step.reason)
        warn(`${nameOf(parseKey(step.entry.key))} is left standing: ${step.reason}`);
  }

  if (newRevision) newRevision.revision.by = await author;

  const changes = propose(plan.steps, claimsLeft(plan.survivors, plan.steps), {
    config,
    async dryRuns() {
      const { blocked = [] } = skipsDryRuns ? await dryRuns.settle() : {};
      if (blocked.length > 0) throw blockedError(blocked);
      return dryRuns;
    },
  });
  const order = orderDeploy(plan, options.input.phases?.afterHealthy);
  return { stored, record, plan, order, composer, newRevision, proposal: { ...changes, ...snapshots }, checkRights };
}

/** A new revision runs a Job again that has finished and deleted itself, as under Helm and kapp. */
function withJobRunAgain(step: Step): Step {
  return (step.action === 'retain' && step.ifUpgraded) || step;
}

function withSettled(
  plan: DeployPlan,
  { steps, blocked }: { steps: Step[]; blocked: Blocked[] },
  options: DeployOptions,
): DeployPlan {
  const setAside = setAsideInRepair(blocked, plan, options);
  if (!setAside) throw blockedError(blocked);
  const byKey = new Map(setAside.map((step) => [step.entry.key, step]));
  return {
    ...plan,
    steps: steps.map((step) => byKey.get(step.entry.key) ?? step),
    blocked: [...plan.blocked, ...blocked],
  };
}

export function blockedError(blocked: readonly Blocked[]): StrakeError {
  return combined(
    blocked.map(({ error }) => error),
    `${blocked.length} objects cannot be deployed as they are`,
  );
}
