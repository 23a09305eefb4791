import { StrakeError } from '../base/index.ts';
import { hasStatus, type KubeClient } from '../kube/index.ts';
import { type CheckedPlan, makeCheckedPlan } from './checked-plan.ts';
import { DeployRun } from './deploy-run.ts';
import { failureUnder } from './expectation.ts';
import { type DeployOptions, placementOf, type RunOptions } from './options.ts';
import { findCounterpart, refuseWhileReconciled } from './ownership/move-install.ts';
import { checkRightsBlindly } from './preflight.ts';
import type { Proposal } from './proposal.ts';
import { asMoved, bothExist, moveRecord } from './record/move.ts';
import { findRecord, type StoredRecord } from './record/store.ts';
import { renewMemo } from './revision.ts';
import { type RunResult, Session } from './session.ts';
import { type AppRef, isSameApp } from './stamp.ts';

/** Makes the cluster hold exactly what the manifests say. An app that is already so costs no write. */
export function deployApp(client: KubeClient, options: DeployOptions): Promise<RunResult> {
  const session = new Session(client, options);
  return session.untilNotOvertaken(async () => {
    const stored = await session.awaitTurn().catch(async (error) => {
      if (hasStatus(error, 403)) await checkRightsBlindly(client, options, session.signal);
      throw error;
    });
    return deployOnce(session, options, stored);
  });
}

/**
 * For a deploy that depends on how the app stands: `decide` sees the record at a moment when no other run is writing,
 * and is asked again if one gets in between. It gives undefined if there is nothing to deploy.
 */
export function deployFromRecord(
  client: KubeClient,
  options: RunOptions,
  decide: (record: StoredRecord | undefined) => Promise<DeployOptions | undefined>,
): Promise<RunResult> {
  const session = new Session(client, options);
  return session.untilNotOvertaken(async () => {
    const stored = await session.awaitTurn();
    const decided = await decide(stored);
    return decided ? deployOnce(session, decided, stored) : { outcome: 'unchanged', changes: [] };
  });
}

/** Undefined if another run got to the record first. */
async function deployOnce(
  session: Session,
  options: DeployOptions,
  stored: StoredRecord | undefined,
): Promise<RunResult | undefined> {
  const former = await findFormerRecord(session, options, stored, (app) => session.awaitTurn(app));
  const plan = await planUnlessOvertaken(session, options, former ?? stored, 'deploy');
  if (!plan) return undefined;
  const run = new DeployRun(session, options, plan);
  if (!(await run.approved())) return { outcome: 'declined', changes: [] };
  if (!former) return run.carryOut();
  const moved = await moveRecord(session.client, former, options.app, session.signal);
  return moved && new DeployRun(session, options, { ...plan, stored: moved }).carryOut();
}

export interface Preview extends Proposal, Pick<DeployRun, 'keys' | 'settledRevision'> {
  /** Throws if the client's identity may not carry the plan out. */
  checkRights(): Promise<void>;
  /** Stores the input's memo with the last revision, if that holds the very same manifests. */
  renewMemo(): Promise<void>;
}

/** What a deploy would do. It writes nothing and waits for nobody. */
export async function diffApp(client: KubeClient, options: DeployOptions): Promise<Preview> {
  const session = new Session(client, options);
  const read = (app: AppRef) => findRecord(client, app, session.signal);
  const plan = await session.untilNotOvertaken(async () => {
    const stored = await read(options.app);
    const basis = (await findFormerRecord(session, options, stored, read)) ?? stored;
    return planUnlessOvertaken(session, { ...options, policy: { ...options.policy, wait: false } }, basis, 'diff');
  });
  const deployment = new DeployRun(session, options, plan);
  const { proposal, checkRights } = plan;
  return {
    ...proposal,
    checkRights,
    keys: deployment.keys,
    settledRevision: () => deployment.settledRevision(),
    renewMemo: () => renewMemo(client, plan.record.head, plan.plan, options, session.signal),
  };
}

/**
 * A plan reads the record first and the objects after it. If another run of the app has written in between, what the
 * plan fails on may be that run's work, such as an object of an app that had no record a moment ago.
 */
async function planUnlessOvertaken(
  session: Session,
  options: DeployOptions,
  basis: StoredRecord | undefined,
  purpose: 'deploy' | 'diff',
): Promise<CheckedPlan | undefined> {
  try {
    const stored = basis && !isSameApp(basis.head.app, options.app) ? asMoved(basis, options.app) : basis;
    return await makeCheckedPlan(session, options, stored, purpose);
  } catch (error) {
    if (!(error instanceof StrakeError) || session.signal.aborted) throw error;
    const now = await findRecord(session.client, basis?.head.app ?? options.app, session.signal).catch(() => basis);
    if (now?.head.run !== basis?.head.run) return undefined;
    const { expect, app } = options;
    throw expect && error.code !== 'stale' ? failureUnder(expect, app, basis, error) : error;
  }
}

/** The record that is to become this app's: that of its former name, or of its counterpart. */
async function findFormerRecord(
  { client, signal }: Session,
  options: DeployOptions,
  stored: StoredRecord | undefined,
  read: (app: AppRef) => Promise<StoredRecord | undefined>,
): Promise<StoredRecord | undefined> {
  const { app, input } = options;
  const { previousName, manifests, predecessor } = input;
  const { ownership = {} } = options.policy;
  const renamed = previousName && previousName !== app.name ? await read({ ...app, name: previousName }) : undefined;
  if (renamed && stored && renamed.head.id !== stored.head.id) throw bothExist(renamed.head.app, app);
  if (stored || renamed) return stored ? undefined : renamed;

  // Another tool's record says better than a name which app is the same install, so its adapter decides.
  const wanted = { manifests, ownership, placement: placementOf(options) };
  const from = predecessor ? input.movesFrom : await findCounterpart(client, app, wanted, signal);
  if (!from) return undefined;
  await refuseWhileReconciled(client, from, ownership, signal);
  return read(from);
}
