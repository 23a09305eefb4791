import { canonicalJson, mapConcurrently, messageOf, uniqueBy } from '../base/index.ts';
import { assess, type HealthRules, needsAssessing } from '../health/index.ts';
import { hasStatus, type KubeClient } from '../kube/index.ts';
import { type Key, parseKey } from '../manifest/index.ts';
import { blockedError, type CheckedPlan } from './checked-plan.ts';
import { type Composer, createOnly } from './execute/composer.ts';
import { EarlyPruning } from './execute/early-pruning.ts';
import { Execution } from './execute/execute.ts';
import { Hooks } from './execute/perform-hooks.ts';
import { Removals } from './execute/perform-removal.ts';
import { Upserts } from './execute/perform-upsert.ts';
import { deadWebhookOf, refusalOf } from './execute/refusal.ts';
import { cleansUpAfterItself } from './execute/self-deleting-job.ts';
import type { ApplyContext } from './execute/step-context.ts';
import { planIdOf } from './expectation.ts';
import type { Checkpoint, DeployInput, DeployOptions, WatchTargets } from './options.ts';
import { isPartial } from './options.ts';
import type { Order } from './order/order.ts';
import { removeKappRecord } from './ownership/kapp.ts';
import type { DeployPlan } from './plan/plan-deploy.ts';
import { isAwaitedShare, isHook, isRemoval, phaseOf, writes as writesObject } from './plan/step.ts';
import { namespaceKey } from './plan/wanted.ts';
import type { Want } from './prepare/want.ts';
import type { Proposal } from './proposal.ts';
import type { AppRecord } from './record/record.ts';
import type { StoredRecord } from './record/store.ts';
import { keepHistory, type NewRevision } from './revision.ts';
import { type RunResult, type Session, tryOpen } from './session.ts';
import { fieldManager } from './stamp.ts';

/** Carries out one plan that has passed its checks. */
export class DeployRun {
  readonly proposal: Proposal;
  readonly #session: Session;
  readonly #options: DeployOptions;
  readonly #stored: StoredRecord | undefined;
  readonly #record: AppRecord;
  readonly #plan: DeployPlan;
  readonly #composer: Composer;
  readonly #order: Order;
  readonly #newRevision: NewRevision | undefined;
  #earlyPruning: EarlyPruning | undefined;

  constructor(session: Session, options: DeployOptions, checked: CheckedPlan) {
    this.#session = session;
    this.#options = options;
    this.#stored = checked.stored;
    this.#record = checked.record;
    this.#plan = checked.plan;
    this.#composer = checked.composer;
    this.#order = checked.order;
    this.#newRevision = checked.newRevision;
    this.proposal = checked.proposal;
  }

  async approved(): Promise<boolean> {
    const { changes, unchanged } = this.proposal;
    this.#session.emit({ type: 'planned', changes, unchanged });
    return changes.length === 0 || !this.#options.approve || this.#options.approve(this.proposal);
  }

  /** Undefined if another run got to the record first. */
  async carryOut(): Promise<RunResult | undefined> {
    const { client, signal, emit, warn } = this.#session;
    const { steps, rules } = this.#plan;
    const { changes } = this.proposal;
    const { head } = this.#record;
    const writes = this.#writes();
    const checkpoint = this.#checkpoint();
    this.#noteIntent();
    const blocked = this.#plan.blocked.map(({ key, error }) => ({ key, cause: error.details[0] ?? error.message }));
    this.#options.track?.({
      record: this.#record,
      rules,
      members: membersOf(this.#plan),
      blocked,
    });
    const execution = new Execution({
      client,
      options: { ...this.#options, ...this.#options.input },
      stored: this.#stored,
      record: this.#record,
      steps,
      rules,
      emit: (event) => {
        emit(event);
        this.#earlyPruning?.notice(event);
      },
      signal,
    });
    const { writer } = execution;
    if (writes && !this.#stored) await makeRecordNamespace(client, this.#plan, this.#composer, signal);
    if (writes && !(await tryOpen(writer))) return undefined;
    if (checkpoint) this.#options.onCheckpoint?.(checkpoint);

    const revision = head.revisions.at(-1);
    const history = this.#newRevision && keepHistory(client, writer, this.#newRevision, this.#options, warn);
    try {
      await execution.journaled(async () => {
        // Generated values, such as passwords, are stored before they are applied, so that a resumed run uses the same.
        if (this.#options.journal || this.#options.input.historyFirst) await history;
        await this.#perform(execution);
      });
    } catch (error) {
      await history;
      if (revision?.status === 'pending') revision.status = 'failed';
      // The intent is stored, so a record that cannot be closed loses nothing: the next run looks again.
      if (writes) await writer.close().catch(() => {});
      throw error;
    }
    await history;
    // If an earlier run timed out and the app is healthy now, the record is opened only to mark the revision as succeeded.
    const closes = writes || (revision?.status !== 'succeeded' && (await tryOpen(writer)));
    if (revision) revision.status = 'succeeded';
    if (head.plan) head.plan.applied = true;
    head.movedFrom = undefined;
    if (closes) await writer.close().catch((error) => this.#excuseClosing(error));
    if (blocked.length > 0) throw blockedError(this.#plan.blocked);
    return { outcome: changes.length > 0 ? 'changed' : 'unchanged', changes, revision: revision?.number };
  }

  /** The objects that are, or are to be, the app's own. */
  get keys(): Key[] {
    return membersOf(this.#plan).map(({ key }) => key);
  }

  /** The live revision, if a run would have nothing to write and nothing to wait for. It reads only what has health. */
  async settledRevision(): Promise<number | undefined> {
    const { client, signal } = this.#session;
    const last = this.#record.head.revisions.at(-1);
    if (this.#writes() || last?.status !== 'succeeded' || this.#plan.steps.some(isAwaitedShare)) return undefined;
    const awaited =
      this.#options.policy.wait === false ? [] : membersOf(this.#plan).filter(({ hasHealthRule }) => hasHealthRule);
    const healthy = await mapConcurrently(awaited, 16, async ({ key, type }) => {
      const live = await client.get(type, parseKey(key), { signal });
      return live !== undefined && (await assess(live, this.#plan.rules)).state === 'ready';
    });
    return healthy.every(Boolean) ? last.number : undefined;
  }

  #writes(): boolean {
    return this.proposal.changes.length > 0 || this.#newRevision !== undefined || this.#changesRecord();
  }

  /** None for a run that changes no object, only repairs a revision that has succeeded, or adopts one as it is. */
  #checkpoint(): Checkpoint | undefined {
    const { revisions = [] } = this.#stored?.head ?? {};
    const revision = this.#newRevision?.revision ?? revisions.at(-1);
    const steps = this.#plan.steps.filter(writesObject);
    // A killed run may have written everything. The run that finishes it answers for those writes.
    const finishesKilledRun = !this.#newRevision && revision?.status === 'pending';
    // An object that has moved to another app of the stack comes back only with this app's earlier revision.
    const handsOver =
      this.#options.input.stack && this.#plan.steps.some((step) => step.action === 'forget' && step.reason);
    const hasChanges = steps.length > 0 || finishesKilledRun || handsOver;
    if (!revision || revision.status === 'succeeded' || !hasChanges) return undefined;
    if (this.#options.input.mode === 'takeover') return undefined;
    const entries = [...(this.#stored?.entries.values() ?? [])];
    return {
      revision: revision.number,
      previous: revisions.findLast(({ status }) => status === 'succeeded')?.number,
      isFirst: !this.#stored || (entries.length > 0 && entries.every(({ spared }) => spared)),
      adopts: steps.some(({ action }) => action === 'adopt' || action === 'stamp'),
    };
  }

  #changesRecord(): boolean {
    const entries = this.#stored?.entries;
    return (
      Boolean(this.#options.journal) ||
      isRecordOutdated(this.#stored, this.#options.input) ||
      this.#plan.steps.some(
        ({ action, entry }) => action === 'forget' || entries?.get(entry.key)?.tenure !== entry.tenure,
      )
    );
  }

  #noteIntent(): void {
    const { steps, kapp, state } = this.#plan;
    const record = this.#record;
    const remembered = steps.filter((step) => step.action !== 'forget' && phaseOf(step) !== 'prerequisite');
    const { documents } = state.config;
    record.entries = new Map(remembered.map(({ entry }) => [entry.key, entry]));
    // A deploy of a part need not bring the Config of the whole.
    record.config = isPartial(this.#options.policy)
      ? uniqueBy([...documents, ...record.config], canonicalJson)
      : documents;
    const { expect } = this.#options;
    record.head.plan = expect ? { id: planIdOf(expect) } : undefined;
    record.head.deleting = record.head.movedTo = undefined;
    record.head.stack = this.#options.input.stack ?? record.head.stack;
    record.head.takingOver = kapp?.name;
    record.head.mirroredIn = this.#options.input.predecessor?.tool;
    if (this.#newRevision) record.head.revisions.push(this.#newRevision.revision);
  }

  async #perform(execution: Execution): Promise<void> {
    const { client } = this.#session;
    const { steps, types, rules, awaits, kapp } = this.#plan;
    const { config, policy } = this.#plan.state;
    const context: ApplyContext = {
      ...execution.run,
      composer: this.#composer,
      config,
      types,
      policy,
      needsBody: awaits,
      makeWay: (want, refusal) => earlyPruning.makeWay(want, refusal),
    };
    const upserts = new Upserts(context, rules);
    const hooks = new Hooks(context, steps, rules);
    const removals = new Removals(execution.run, false);
    const earlyPruning = new EarlyPruning(execution.run, steps, (step, reach) => {
      if (isHook(step)) return hooks.perform(step);
      return isRemoval(step) ? removals.perform(step, reach) : upserts.perform(step, reach);
    });
    this.#earlyPruning = earlyPruning;
    execution.reportLeft(this.#newRevision ? steps : steps.filter(({ action }) => action === 'forget'));
    await execution.perform(this.#order.tasks, this.#order.graph, ({ step }, reach) =>
      earlyPruning.perform(step, reach),
    );
    if (kapp) await execution.writer.write((signal) => removeKappRecord(client, kapp, signal));
    this.#record.head.takingOver = undefined;
  }

  /** The app's own new webhook can stand in the way of the record. All objects are in place, and the intent names them. */
  #excuseClosing(error: unknown): void {
    if (!deadWebhookOf(error)) throw error;
    this.#session.warn(`the app is deployed, but its record could not be brought up to date: ${messageOf(error)}`);
  }
}

function membersOf({ steps, rules }: DeployPlan): WatchTargets['members'] {
  return steps.flatMap((step) => {
    const { action, want } = step;
    if (!want || action === 'share' || phaseOf(step)) return [];
    return memberOf(want, rules);
  });
}

export function memberOf(want: Want, rules: HealthRules): WatchTargets['members'][number] {
  const hasHealthRule = want.directives.wait && needsAssessing(want.resource, rules);
  return { key: want.key, type: want.type, hasHealthRule, selfDeleting: cleansUpAfterItself(want) };
}

/** Whether the record tells of a run that has not ended, or lacks the labels or the stack that it is to have. */
export function isRecordOutdated(
  stored: StoredRecord | undefined,
  input: Pick<DeployInput, 'labels' | 'stack'>,
): boolean {
  const { head, object } = stored ?? {};
  const { labels = {}, stack = head?.stack } = input;
  return (
    Boolean(head?.deleting || head?.movedFrom || head?.movedTo || head?.takingOver || head?.lease) ||
    canonicalJson(stack) !== canonicalJson(head?.stack) ||
    Object.entries(labels).some(([name, value]) => object?.metadata.labels?.[name] !== value)
  );
}

/**
 * Creates the namespace of a new app's record, if the manifests bring it. This is the one create that comes before the
 * intent, since the intent needs a place. It can leave no orphan: that namespace is never deleted.
 */
async function makeRecordNamespace(
  client: KubeClient,
  { steps, state }: DeployPlan,
  composer: Composer,
  signal: AbortSignal,
): Promise<void> {
  const step = steps.find(({ entry }) => entry.key === namespaceKey(state.owner.app.namespace));
  if (step?.action !== 'create') return;
  const object = createOnly(composer.forCreate(step));
  await client.apply(step.want.type, object, { fieldManager, signal }).catch((error) => {
    if (!hasStatus(error, 409)) throw refusalOf(error, step.want);
  });
}
