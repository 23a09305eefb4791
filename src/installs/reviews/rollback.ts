// What a rollback would change in the cluster, and the rollback of just that.
import { StrakeError, stringAt } from '../../base/index.ts';
import { diffApp, type ObjectDiff, type RunCallbacks } from '../../deploy/index.ts';
import { unlessForbidden } from '../../kube/index.ts';
import { parseKey } from '../../manifest/index.ts';
import { Mask } from '../../mask/index.ts';
import { revisionToRestore } from '../history.ts';
import type { Controlled, Install } from '../install.ts';
import { addSpecSecrets } from '../inventory.ts';
import { fieldManager, targetTypes } from '../objects/target.ts';
import { refuseKept, rollBackInstall } from '../operations.ts';
import { checkGrantable, newRightsOf } from '../packages/access.ts';
import {
  type Confirmation,
  changesIn,
  checkConfirmed,
  collectWarnings,
  expected,
  type Findings,
  obstaclesOf,
  reviewDigestOf,
  wouldStopController,
} from '../plan/reviewed.ts';
import { describeRights, rightsLacking, rightsTo } from '../rights/right.ts';

export interface RollbackReview extends Findings {
  /** The install is paused, and the rollback ends that. */
  resumes: boolean;
  /** The rights that its service account gets, if Strake made that. */
  grants: string[];
}

type Callbacks = Pick<RunCallbacks, 'evaluators' | 'onEvent'>;

/** It compares the revision with the live objects, and writes nothing. */
export async function reviewRollback(install: Install, to: number, callbacks: Callbacks): Promise<RollbackReview> {
  return (await planRollback(install, to, callbacks)).review;
}

export async function rollBackAsReviewed(
  install: Install,
  to: number,
  confirmation: Confirmation,
  callbacks: Callbacks,
): Promise<void> {
  const { review, expect, mask } = await planRollback(install, to, callbacks);
  checkConfirmed(review, confirmation);
  await rollBackInstall(install, { ...callbacks, to, expect, mask, resume: review.resumes });
}

async function planRollback(install: Install, to: number, { evaluators }: Callbacks) {
  const { caller, client, controlled, uid, record } = install;
  refuseKept(install);
  await revisionToRestore(install, to);
  const mask = new Mask();
  await addSpecSecrets(mask, install);
  const [warnings, grants]: [string[], string[]] = [[], []];
  const compare = async () => {
    const callbacks = { evaluators, mask, onEvent: collectWarnings(warnings), signal: caller.signal };
    const plan = await diffApp(client, { ...(await install.rollbackOptions(to)), ...callbacks });
    const [diff, digest] = await Promise.all([plan.diff(), plan.digest(), controlled || plan.checkRights()]);
    return { plan, diff, digest, failure: undefined };
  };
  const comparing = compare().catch((error) => ({
    plan: undefined,
    diff: [],
    digest: undefined,
    failure: expected(error),
  }));
  const checkAccess = async () => {
    if (!controlled) return;
    const access = await controlled.accessFor(to);
    if (!access) return checkAccount(install, controlled, (await comparing).diff);
    grants.push(...describeRights(newRightsOf(access)));
    await checkGrantable(caller.client, access, caller.signal);
  };
  const [{ plan, diff, digest, failure }, obstacles] = await Promise.all([
    comparing,
    obstaclesOf(() => controlled && checkHoldable(install, controlled, to), checkAccess),
  ]);
  const isRefused = failure && (!controlled || wouldStopController(failure));
  const resumes = controlled?.isPaused ?? false;
  const review: RollbackReview = {
    ...changesIn(plan, diff),
    ...(isRefused ? { obstacles: [...obstacles, failure] } : { obstacles, failure }),
    ...{ warnings, grants, resumes },
    digest: reviewDigestOf({
      install: [uid, controlled?.object.metadata.generation, resumes],
      version: to,
      objects: digest ?? [failure?.code, record?.head.revisions.at(-1)?.number],
      rights: grants,
    }),
  };
  return { review, mask, expect: digest };
}

/** By a dry run, which admission control sees too. */
async function checkHoldable({ caller, title }: Install, controlled: Controlled, revision: number): Promise<void> {
  const { target, object, deploysNothing } = controlled;
  if (object.metadata.deletionTimestamp) throw new StrakeError(`the ${title} is being deleted`, { code: 'conflict' });
  if (deploysNothing) {
    throw new StrakeError(`the controller would not roll the ${title} back: ${deploysNothing}`, {
      code: 'unsupported',
      waysOn: ['change that in its spec first'],
    });
  }
  const patch = { format: 'merge', body: { spec: { rollback: { revision } } } } as const;
  await caller.client.patch(targetTypes[target.kind], target, patch, {
    dryRun: true,
    fieldManager,
    signal: caller.signal,
  });
}

const verbs = { create: ['create', 'patch'], update: ['patch'], adopt: ['patch'], delete: ['delete'], release: [] };

/** For a service account that is not Strake's to widen. Not everyone may ask what someone else may do. */
async function checkAccount({ caller }: Install, { target, object }: Controlled, diff: readonly ObjectDiff[]) {
  const { client, signal } = caller;
  const name = stringAt(object, 'spec', 'serviceAccountName');
  if (!name) return;
  const discovery = await client.discover({ signal });
  const needed = diff.flatMap(({ key, action }) => {
    const identity = parseKey(key);
    const type = discovery.find(identity);
    return type ? rightsTo(verbs[action], type, identity.namespace, identity.name) : [];
  });
  const account = { namespace: target.namespace, name };
  const lacking = await rightsLacking(client, needed, signal, account).catch(unlessForbidden);
  if (!lacking?.length) return;
  throw new StrakeError(`the service account ${name} lacks rights that this revision needs`, {
    code: 'forbidden',
    details: describeRights(lacking),
    waysOn: ['have them granted to it in a Role or ClusterRole'],
  });
}
