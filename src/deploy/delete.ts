import { counted, StrakeError } from '../base/index.ts';
import { defaultHealthRules } from '../health/index.ts';
import { type KubeClient, unlessForbidden } from '../kube/index.ts';
import { type Key, nameOf, parseKey } from '../manifest/index.ts';
import type { Change } from './events.ts';
import { Composer } from './execute/composer.ts';
import { Execution, type ExecutionOptions } from './execute/execute.ts';
import { Hooks } from './execute/perform-hooks.ts';
import { Removals } from './execute/perform-removal.ts';
import { deadWebhookOf } from './execute/refusal.ts';
import { checkExpectation, planIdOf } from './expectation.ts';
import { parseFilter } from './filter.ts';
import { isWebhookConfiguration } from './kinds.ts';
import { type Deleted, type DeleteOptions, kappNamesOf } from './options.ts';
import type { Graph } from './order/graph.ts';
import { type Order, order } from './order/order.ts';
import { type Task, tasksOf } from './order/task.ts';
import { findKappApp, type KappApp, removeKappRecord } from './ownership/kapp.ts';
import { type DeletePlan, planDelete } from './plan/plan-delete.ts';
import { type CurrentState, isHook, isRemoval, type Step } from './plan/step.ts';
import { claimsLeft, propose } from './proposal.ts';
import { type AppRecord, newRecord } from './record/record.ts';
import { findRecord, type StoredRecord } from './record/store.ts';
import { checkRights } from './rights/check.ts';
import { needsOf, recordNeeds, unreadNeeds } from './rights/needs.ts';
import { type RunResult, Session, tryOpen } from './session.ts';
import { snapshotsOf } from './snapshot.ts';

/** Deletes what is the app's, in reverse order, and then its record. It creates nothing but hooks. */
export function deleteApp(client: KubeClient, options: DeleteOptions): Promise<RunResult> {
  const session = new Session(client, options);
  const { signal, emit } = session;
  return session.untilNotOvertaken(async () => {
    const stored = await session.awaitTurn();
    const known = stored ?? (await unlessMoved(session, options.lastKnownRecord));
    const { app } = options;
    const kappNames = known ? [known.head.takingOver] : kappNamesOf(app, options);
    const kapp = await findKappApp(client, app.namespace, kappNames, signal);
    if (!known && !kapp && !options.journal) return { outcome: 'absent', changes: [] };

    const record = known
      ? { ...known, head: structuredClone(known.head), entries: new Map(known.entries) }
      : newRecord(app);
    const plan = await planDelete(session, options, record, kapp);
    const { state, steps } = plan;
    const tasks = tasksOf(steps).filter(({ operation, step }) => operation === 'delete' || isHook(step));
    const graph = order(tasks, state.config);
    const performed = tasks.map(({ step }) => step);
    const snapshots = snapshotsOf({ client, app, stored, steps: performed, terms: 'delete', signal });
    const proposal = { ...propose(performed, leftStanding(plan)), ...snapshots };
    if (options.expect !== undefined)
      await checkExpectation(options.expect, {
        ...snapshots,
        app,
        stored,
        foreign: [],
        continues: Boolean(stored?.head.deleting),
      });
    if (options.policy.dryRun) {
      await options.approve?.(proposal);
      return { outcome: 'declined', changes: [] };
    }
    await checkRightsToDelete(session, options, { state, steps: performed, hasRecord: Boolean(stored) });
    emit({ type: 'planned', changes: proposal.changes, unchanged: 0 });
    if (options.approve && !(await options.approve(proposal))) return { outcome: 'declined', changes: [] };

    record.head.deleting = true;
    record.head.plan = options.expect ? { id: planIdOf(options.expect) } : undefined;
    for (const { entry } of steps.filter(isHook)) record.entries.set(entry.key, entry);
    const execution = await open(
      { client, options, stored, record, steps, rules: defaultHealthRules, emit, signal },
      tasks,
      state,
    );
    if (!execution) return undefined;
    execution.reportLeft(steps);
    await carryOut(execution, { ...plan, tasks, graph, kapp, stored, keepData: options.policy.keepData });
    return { outcome: 'changed', changes: proposal.changes };
  });
}

function checkRightsToDelete(
  { client, signal }: Session,
  { app, policy }: DeleteOptions,
  { state, steps, hasRecord }: { state: CurrentState; steps: readonly Step[]; hasRecord: boolean },
): Promise<void> {
  const needs = [
    ...unreadNeeds(state.observed, () => [policy.orphan ? 'patch' : 'delete']),
    ...steps.flatMap(needsOf),
    ...(hasRecord ? recordNeeds(app, ['update', 'delete']) : []),
  ];
  return checkRights(client, needs, [], signal);
}

export interface ForeseenDeletion {
  changes: Change[];
  /** The objects that may not be read. */
  unread: Key[];
  deleted: Deleted;
  /** Throws if the client's identity may not carry it out. */
  checkRights(): Promise<void>;
}

/** What `deleteApp` would do, for someone who need not have the rights to do it. */
export async function foreseeDeletion(
  client: KubeClient,
  options: Pick<DeleteOptions, 'app' | 'policy' | 'predecessor' | 'deletedBefore' | 'signal'> & {
    record: AppRecord | undefined;
  },
): Promise<ForeseenDeletion> {
  const session = new Session(client, options);
  const plan = await planDelete(session, options, options.record ?? newRecord(options.app), undefined);
  const { forbidden, unreachable } = plan.state.observed;
  const filtered = plan.steps.flatMap(({ action, entry: { key } }): Change | [] =>
    action === 'retain' && !unreachable.has(key) ? { key, action: 'release', reason: 'a filter leaves it out' } : [],
  );
  const steps = plan.steps.filter(isRemoval);
  const { changes } = propose(steps, [...leftStanding(plan), ...filtered]);
  const uids = steps.flatMap(({ action, live }) => (action === 'delete' ? live.metadata.uid : []));
  return {
    changes,
    unread: [...forbidden, ...unreachable.keys()],
    deleted: { uids, data: changes.flatMap(({ data = [] }) => data) },
    checkRights: () =>
      checkRightsToDelete(session, options, { state: plan.state, steps, hasRecord: Boolean(options.record) }),
  };
}

/** A paused App may remember a record that the command line has taken over since. */
async function unlessMoved({ client, signal }: Session, record: AppRecord | undefined): Promise<AppRecord | undefined> {
  const successor =
    record && (await findRecord(client, { ...record.head.app, kind: 'cli' }, signal).catch(unlessForbidden));
  return successor?.head.id === record?.head.id ? undefined : record;
}

/** The objects that stay after the deletion and need no write, as changes to show in its plan. */
function leftStanding({ steps, survivors }: DeletePlan): Change[] {
  const forgotten = steps.flatMap((step): Change | [] =>
    step.action === 'forget' && step.reason ? { key: step.entry.key, action: 'release', reason: step.reason } : [],
  );
  return [...forgotten, ...claimsLeft(survivors, steps)];
}

/** The app's own webhook, with its server down, can keep the record from being written. It then goes first, without the lease. */
async function open(
  options: ExecutionOptions,
  tasks: readonly Task[],
  { config }: CurrentState,
): Promise<Execution | undefined> {
  const webhooks = tasks.filter(({ identity, step }) => isWebhookConfiguration(identity) && step.action === 'delete');
  const execution = new Execution({ ...options, retryWebhooks: webhooks.length === 0 });
  try {
    return (await tryOpen(execution.writer)) ? execution : undefined;
  } catch (error) {
    if (webhooks.length === 0 || !deadWebhookOf(error)) throw error;
    const unleased = new Execution({ ...options, stored: undefined });
    await unleased.writer.open();
    await performRemovals(unleased, webhooks, order(webhooks, config)).finally(() => unleased.writer.close());
    return undefined;
  }
}

function performRemovals(
  execution: Execution,
  tasks: readonly Task[],
  graph: Graph<Task>,
  hooks?: Hooks,
): Promise<void> {
  const removals = new Removals(execution.run, true);
  return execution.perform(tasks, graph, async ({ step }, reach) => {
    if (isRemoval(step)) await removals.perform(step, reach);
    else if (isHook(step)) await hooks?.perform(step);
  });
}

function hooksOf({ run }: Execution, { steps, types, state: { config, owner } }: Deletion): Hooks {
  const warn = (message: string) => run.emit({ type: 'warning', message });
  const loadPrevious = async () => undefined;
  const composer = new Composer({ client: run.client, owner, config, steps, repair: false, loadPrevious, warn });
  return new Hooks({ ...run, composer, config, types }, steps, defaultHealthRules);
}

interface Deletion extends DeletePlan, Order {
  kapp: KappApp | undefined;
  stored: StoredRecord | undefined;
  keepData: boolean | undefined;
}

async function carryOut(execution: Execution, deletion: Deletion): Promise<void> {
  const { steps, tasks, graph, state, kapp, stored } = deletion;
  const {
    writer,
    run: { client, record, options },
  } = execution;
  const sparesData = steps.some(({ action, entry }) => action === 'retain' && entry.spared && deletion.keepData);
  try {
    await execution.journaled(async () => {
      await performRemovals(execution, tasks, graph, hooksOf(execution, deletion));
      refuseToForget(state);
    });
    if (!parseFilter(options.policy.filter) && !sparesData) {
      if (kapp) await writer.write((signal) => removeKappRecord(client, kapp, signal));
      return await writer.remove();
    }
  } catch (error) {
    await writer.close().catch(() => {});
    throw error;
  }
  // Only a part was deleted, and the app lives on.
  if (stored) record.head.deleting = undefined;
  if (record.head.plan) record.head.plan.applied = true;
  for (const { action, entry } of steps) {
    if (action !== 'retain' && action !== 'stamp') record.entries.delete(entry.key);
    else if (sparesData) record.entries.set(entry.key, { ...entry, spared: true });
  }
  // The revision is gone, so no later rollback may take it for one that ran well.
  const last = record.head.revisions.at(-1);
  if (sparesData && last) last.status = 'failed';
  await writer.close();
}

/** Throws if an object could not be read. It may still exist, and without the record nobody would know that it was the app's. */
function refuseToForget({ observed }: CurrentState): void {
  const unknown = [
    ...observed.unreachable,
    ...[...observed.forbidden].map((key) => [key, 'it may not be read'] as const),
  ];
  if (unknown.length === 0) return;
  throw new StrakeError(`${counted(unknown.length, 'object')} could not be reached, so the app's record stays`, {
    code: 'unavailable',
    details: unknown.map(([key, reason]) => `${nameOf(parseKey(key))}: ${reason}`),
    waysOn: [{ kind: 'retry', goal: 'repair or remove that API' }],
  });
}
