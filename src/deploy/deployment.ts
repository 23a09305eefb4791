import { canonicalJson, messageOf, uniqueBy } from '../base/index.ts';
import { needsAssessing } from '../health/index.ts';
import { checkDeployRights, checkManifests } from './check-plan.ts';
import { Composer } from './execute/composer.ts';
import { Execution } from './execute/execute.ts';
import { Hooks } from './execute/perform-hooks.ts';
import { Removals } from './execute/perform-removal.ts';
import { Upserts } from './execute/perform-upsert.ts';
import { makeRecordNamespace } from './execute/record-namespace.ts';
import { deadWebhookOf } from './execute/refusal.ts';
import { cleansUpAfterItself } from './execute/self-deleting-job.ts';
import type { DeployOptions, Tracked } from './options.ts';
import { isPartial } from './options.ts';
import { type Order, orderDeploy } from './order/order.ts';
import { removeKappRecord } from './ownership/kapp.ts';
import { type DeployPlan, planDeploy } from './plan/plan-deploy.ts';
import { isHook, isRemoval, phaseOf } from './plan/step.ts';
import { type Proposal, propose } from './proposal.ts';
import { type AppRecord, newRecord } from './record/record.ts';
import type { StoredRecord } from './record/store.ts';
import { logRedactorFor, type Redactor } from './redact.ts';
import { draftRevision, keepHistory, loadLiveRevision, type NewRevision } from './revision.ts';
import { type RunResult, type Session, tryOpen } from './session.ts';

/** One plan, from its making to its end. */
export class Deployment {
  readonly proposal: Proposal;
  readonly #session: Session;
  readonly #options: DeployOptions;
  readonly #stored: StoredRecord | undefined;
  readonly #record: AppRecord;
  readonly #plan: DeployPlan;
  readonly #composer: Composer;
  readonly #order: Order;
  #redactor: Redactor | undefined;
  #newRevision: NewRevision | undefined;

  static async plan(session: Session, options: DeployOptions, stored: StoredRecord | undefined): Promise<Deployment> {
    const { client, signal, warn } = session;
    const record = stored
      ? { ...stored, head: { ...structuredClone(stored.head), app: options.app } }
      : newRecord(options.app);
    const plan = await planDeploy({ client, record, isNew: !stored, options, signal, warn });
    const loadPrevious = () => loadLiveRevision(client, record.head, stored?.head.revisions ?? [], signal);
    const composer = new Composer({
      client,
      owner: record.head,
      config: plan.situation.config,
      steps: plan.steps,
      repair: options.repair ?? false,
      legacy: plan.legacy,
      loadPrevious,
      warn,
    });
    const steps = await composer.withoutNeedlessRepairs(signal);
    return new Deployment(session, options, stored, record, { ...plan, steps }, composer);
  }

  private constructor(
    session: Session,
    options: DeployOptions,
    stored: StoredRecord | undefined,
    record: AppRecord,
    plan: DeployPlan,
    composer: Composer,
  ) {
    const { client, signal } = session;
    const { steps, types } = plan;
    const { config } = plan.situation;
    this.#session = session;
    this.#options = options;
    this.#stored = stored;
    this.#record = record;
    this.#plan = plan;
    this.#composer = composer;
    this.proposal = propose(steps, {
      client,
      composer,
      config,
      types,
      defaultUpdateStrategy: options.defaultUpdateStrategy,
      signal,
    });

    this.#order = orderDeploy(plan, options.phases?.afterHealthy);
  }

  checkManifests(): Promise<void> {
    return checkManifests(this.#session.client, this.#plan, this.#options, this.#session.signal);
  }

  checkRights(): Promise<void> {
    return checkDeployRights(this.#session.client, this.#plan, this.#options, !this.#stored, this.#session.signal);
  }

  /** Makes all checks that can be made before the first write, and then asks. */
  async approved(): Promise<boolean> {
    const { client, signal, emit } = this.#session;
    const { changes, unchanged } = this.proposal;
    this.#newRevision = await draftRevision(client, this.#record.head, this.#plan, this.#options, signal);
    if (changes.length > 0) {
      await Promise.all([this.checkManifests(), this.checkRights()]);
    }
    emit({ type: 'planned', changes, unchanged });
    return changes.length === 0 || !this.#options.approve || this.#options.approve(this.proposal);
  }

  /** Undefined if another run got to the record first. */
  async carryOut(): Promise<RunResult | undefined> {
    const { client, signal, emit, warn } = this.#session;
    const { steps, rules } = this.#plan;
    const { changes } = this.proposal;
    const { head } = this.#record;
    const writes = changes.length > 0 || this.#newRevision !== undefined || this.#changesRecord();
    this.#noteIntent();
    this.#options.track?.({ record: this.#record, rules, members: membersOf(this.#plan), redact: this.#redact });
    const execution = new Execution({
      client,
      options: this.#options,
      stored: this.#stored,
      record: this.#record,
      steps,
      rules,
      redact: (text) => this.#redact(text),
      emit,
      signal,
    });
    const { writer } = execution;
    if (writes && !this.#stored) await makeRecordNamespace(client, this.#plan, this.#composer, signal);
    if (writes && !(await tryOpen(writer))) return undefined;

    const revision = head.revisions.at(-1);
    const history = this.#newRevision && keepHistory(client, writer, this.#newRevision, this.#options, warn);
    try {
      await execution.journaled(async () => {
        // What a journal records may hold values made by chance, which a resumed run must find again.
        if (this.#options.journal || this.#options.historyFirst) await history;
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
    // An earlier run gave up waiting for what has now turned out well.
    const closes = writes || (revision?.status !== 'succeeded' && (await tryOpen(writer)));
    if (revision) revision.status = 'succeeded';
    if (closes) await writer.close().catch((error) => this.#excuseClosing(error));
    return { outcome: changes.length > 0 ? 'changed' : 'unchanged', changes, revision: revision?.number };
  }

  get #redact(): Redactor {
    this.#redactor ??= logRedactorFor(this.#plan.placed, this.#plan.situation.config);
    return this.#redactor;
  }

  #changesRecord(): boolean {
    const { head, entries, object } = this.#stored ?? {};
    const labels = Object.entries(this.#options.labels ?? {});
    return (
      Boolean(this.#options.journal || head?.deleting || head?.takingOver || head?.lease) ||
      labels.some(([name, value]) => object?.metadata.labels?.[name] !== value) ||
      this.#plan.steps.some(
        ({ action, entry }) => action === 'forget' || entries?.get(entry.key)?.tenure !== entry.tenure,
      )
    );
  }

  #noteIntent(): void {
    const { steps, kapp, situation } = this.#plan;
    const record = this.#record;
    const remembered = steps.filter((step) => step.action !== 'forget' && phaseOf(step) !== 'prerequisite');
    const { documents } = situation.config;
    record.entries = new Map(remembered.map(({ entry }) => [entry.key, entry]));
    // A deploy of a part need not bring the Config of the whole.
    record.config = isPartial(this.#options) ? uniqueBy([...documents, ...record.config], canonicalJson) : documents;
    record.head.deleting = undefined;
    record.head.takingOver = kapp?.name;
    record.head.mirroredIn = this.#options.predecessor?.tool;
    if (this.#newRevision) record.head.revisions.push(this.#newRevision.revision);
  }

  async #perform(execution: Execution): Promise<void> {
    const { client } = this.#session;
    const { steps, types, rules, awaits, kapp } = this.#plan;
    const { config, policy } = this.#plan.situation;
    const context = {
      ...execution.run,
      options: this.#options,
      composer: this.#composer,
      config,
      types,
      policy,
      needsBody: awaits,
    };
    const upserts = new Upserts(context, rules);
    const hooks = new Hooks(context, steps, rules);
    const removals = new Removals(execution.run, false);
    execution.reportForgotten(steps);
    await execution.perform(this.#order.tasks, this.#order.graph, ({ step }, reach) => {
      if (isHook(step)) return hooks.perform(step);
      return isRemoval(step) ? removals.perform(step, reach) : upserts.perform(step, reach);
    });
    if (kapp) await execution.writer.write((signal) => removeKappRecord(client, kapp, signal));
    this.#record.head.takingOver = undefined;
  }

  /** The app's own new webhook can stand in the way of the record. All objects are in place, and the intent names them. */
  #excuseClosing(error: unknown): void {
    if (!deadWebhookOf(error)) throw error;
    this.#session.warn(`the app is deployed, but its record could not be brought up to date: ${messageOf(error)}`);
  }
}

function membersOf({ steps, rules }: DeployPlan): Tracked['members'] {
  return steps.flatMap((step) => {
    const { action, want } = step;
    if (!want || action === 'share' || phaseOf(step)) return [];
    const assessed = want.directives.wait && needsAssessing(want.resource, rules);
    return { key: want.key, type: want.type, assessed, fleeting: cleansUpAfterItself(want) };
  });
}
