import { StrakeError } from '../base/index.ts';
import { hasStatus, type KubeClient } from '../kube/index.ts';
import { checkRightsBlindly } from './check-plan.ts';
import { type CheckedPlan, makeCheckedPlan } from './checked-plan.ts';
import { Deployment } from './deployment.ts';
import { failureUnder } from './expectation.ts';
import type { DeployOptions, RunOptions } from './options.ts';
import type { Proposal } from './proposal.ts';
import { renameRecord } from './record/rename.ts';
import { findRecord, type StoredRecord } from './record/store.ts';
import { type RunResult, Session } from './session.ts';

/** Makes the cluster hold exactly what the manifests say. An app that is already so costs no write. */
export function deployApp(client: KubeClient, options: DeployOptions): Promise<RunResult> {
  const session = new Session(client, options);
  return session.untilNotOvertaken(async () => {
    const former = await formerRecord(session, options);
    const stored = await session.awaitTurn().catch(async (error) => {
      if (hasStatus(error, 403)) await checkRightsBlindly(client, options, session.signal);
      throw error;
    });
    const plan = await planUnlessOvertaken(session, options, stored ?? former, 'deploy');
    if (!plan) return undefined;
    const deployment = new Deployment(session, options, plan);
    if (!(await deployment.approved())) return { outcome: 'declined', changes: [] };
    if (!former) return deployment.carryOut();
    await renameRecord(client, former, options.app, session.signal);
    const input = { ...options.input, previousName: undefined };
    return deployApp(client, { ...options, input, approve: undefined, expect: undefined });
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
    if (!decided) return { outcome: 'unchanged', changes: [] };
    const plan = await planUnlessOvertaken(session, decided, stored, 'deploy');
    if (!plan) return undefined;
    const deployment = new Deployment(session, decided, plan);
    return (await deployment.approved()) ? deployment.carryOut() : { outcome: 'declined', changes: [] };
  });
}

/** What a deploy would do. It writes nothing and waits for nobody. `checkRights` throws where a deploy would. */
export async function diffApp(
  client: KubeClient,
  options: DeployOptions,
): Promise<Proposal & { checkRights(): Promise<void> }> {
  const session = new Session(client, options);
  const { proposal, checkRights } = await session.untilNotOvertaken(async () => {
    const stored = (await findRecord(client, options.app, session.signal)) ?? (await formerRecord(session, options));
    return planUnlessOvertaken(session, { ...options, policy: { ...options.policy, wait: false } }, stored, 'diff');
  });
  return { ...proposal, checkRights };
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
    return await makeCheckedPlan(session, options, basis, purpose);
  } catch (error) {
    if (!(error instanceof StrakeError) || session.signal.aborted) throw error;
    const now = await findRecord(session.client, basis?.head.app ?? options.app, session.signal).catch(() => basis);
    if (now?.head.run !== basis?.head.run) return undefined;
    const { expect, app } = options;
    throw expect && error.code !== 'stale' ? failureUnder(expect, app, basis, error) : error;
  }
}

async function formerRecord(
  session: Session,
  { app, input: { previousName } }: DeployOptions,
): Promise<StoredRecord | undefined> {
  return previousName && previousName !== app.name ? session.awaitTurn({ ...app, name: previousName }) : undefined;
}
