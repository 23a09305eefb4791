// Reviews a draft, and deploys it only while it still comes to what was reviewed.

import { StrakeError } from '../../base/index.ts';
import type { DeployEvent, ObjectDiff } from '../../deploy/index.ts';
import { builtin, unlessForbidden } from '../../kube/index.ts';
import { identityOf, keyOf } from '../../manifest/index.ts';
import { type AccessPlan, newRightsOf, planAccess } from '../packages/access.ts';
import type { DesiredState } from '../plan/desired-state.ts';
import { planInstall } from '../plan/plan.ts';
import { digestOf, type InstallObjects, objectsOf, planForController, repeatableDigestOf } from '../plan/review.ts';
import { callbacksOf } from '../preview.ts';
import { inTheirNamespaces, rightsNeeded } from '../rights/needed.ts';
import { describeRights, rightsLacking, rightsTo } from '../rights/right.ts';
import type { Draft, DraftContext } from './draft.ts';

export interface Review {
  /** Covers the version, the plan and the rights to be granted. */
  digest: string;
  /** That of the chart which was fetched. Its repository may have a newer one than the catalog lists. */
  chartVersion?: string;
  diff: ObjectDiff[];
  unchanged: number;
  /** Objects that exist and are not this install's. While there are any, the deploy would fail. */
  conflicts: readonly string[];
  /** Why the changes are not known, or not field by field. The controller may still succeed. */
  failure?: StrakeError;
  /** What would make the deploy be refused at once. */
  obstacles: StrakeError[];
  warnings: string[];
  account?: { name: string; isNew: boolean; grants: string[]; lacks: string[] };
}

/** What deploying the draft would do. It writes nothing. */
export async function reviewDraft(draft: Draft, context: DraftContext): Promise<Review> {
  const { digest, plan, failure, obstacles, warnings, access, objects } = await planDraft(draft, context);
  const [diff, account] = await Promise.all([
    plan ? plan.diff() : draft.isNew ? creationsOf(objects, context) : [],
    accountOf(draft, access, objects, context),
  ]);
  const conflicts = failure?.code === 'exists' ? failure.details : [];
  const isShown = conflicts.length > 0 || obstacles.some(({ message }) => failure && message.endsWith(failure.message));
  const rest = isShown ? undefined : failure;
  return {
    ...{ digest, diff, conflicts, warnings, account },
    chartVersion: plan?.release?.chart.version,
    unchanged: plan ? plan.unchanged + plan.changes.length - diff.length : 0,
    // A direct install has no controller that might fare better.
    ...(rest && !draft.write ? { obstacles: [...obstacles, rest] } : { obstacles, failure: rest }),
  };
}

/** `reviewed` is the digest of the review that the user has seen. */
export async function deployDraft(draft: Draft, reviewed: string | undefined, context: DraftContext): Promise<void> {
  const { digest, plan, failure, obstacles, access } = await planDraft(draft, context);
  const [obstacle = draft.write ? undefined : failure] = obstacles;
  if (obstacle) throw obstacle;
  if (digest !== reviewed) {
    const problem = reviewed ? 'is no longer what was reviewed' : 'has not been reviewed';
    throw new StrakeError(`what this would deploy ${problem}, so nothing was changed`, {
      code: 'stale',
      waysOn: ['review it again, as it is now'],
    });
  }
  if (draft.write) await draft.write(access);
  else await plan?.run({ ...callbacksOf(context), expect: await plan.digest() });
}

/** The part that a review and a deploy have in common. */
async function planDraft(draft: Draft, context: DraftContext) {
  const desired = draft.desiredState();
  let reading: Promise<InstallObjects> | undefined;
  const objects = () => {
    reading ??= desired.then((state) => objectsOf(context.client, state, context));
    return reading;
  };
  const warnings = [...draft.warnings];
  const [allowed, access, planned] = await Promise.all([
    draft.checkAllowed().catch(expected),
    accessOf(draft, objects, context).catch(expected),
    desired.then((state) => planOf(draft, state, warnings, context)).catch(expected),
  ]);
  const { plan, digest } = planned instanceof StrakeError ? { plan: undefined, digest: planned.code } : planned;
  const granted = access instanceof StrakeError ? undefined : access;
  return {
    ...{ plan, warnings, objects, access: granted },
    digest: digestOf([draft.versionId, digest, granted && describeRights(newRightsOf(granted))]),
    failure: planned instanceof StrakeError ? planned : undefined,
    obstacles: [allowed, access].filter((result) => result instanceof StrakeError),
  };
}

/** A failure that is reported beside what did work. A bug, or a canceled request, is thrown on. */
function expected(error: unknown): StrakeError {
  if (error instanceof StrakeError && error.code !== 'canceled') return error;
  throw error;
}

async function planOf(draft: Draft, desired: DesiredState, warnings: string[], context: DraftContext) {
  const onEvent = (event: DeployEvent) => {
    if (event.type === 'warning' && !warnings.includes(event.message)) warnings.push(event.message);
  };
  const planner = draft.write ? planForController : planInstall;
  const plan = await planner(context.client, desired, callbacksOf({ ...context, onEvent }));
  if (draft.isNew && plan.release && plan.release.operation !== 'install') {
    warnings.push(`A Helm release named ${draft.name} is already here. This takes it over.`);
  }
  return { plan, digest: await repeatableDigestOf(desired, plan) };
}

/** Undefined unless the account is Strake's to keep. Throws where the user cannot give it the rights that it needs. */
async function accessOf(
  { name, serviceAccount }: Draft,
  objects: () => Promise<InstallObjects>,
  { client, namespace, signal }: DraftContext,
): Promise<AccessPlan | undefined> {
  if (!serviceAccount) return undefined;
  const owner = { namespace, name, spec: { serviceAccountName: serviceAccount.name }, isNew: serviceAccount.isNew };
  const plan = await planAccess(client, owner, () => objects().catch(asUnknownRights), signal);
  const lacking = plan ? await rightsLacking(client, newRightsOf(plan), signal) : [];
  // Kubernetes lets nobody grant what they do not hold, unless they may escalate.
  const escalation = lacking.flatMap(({ namespace }) =>
    rightsTo(['escalate'], namespace ? builtin.role : builtin.clusterRole, namespace),
  );
  if (lacking.length === 0 || (await rightsLacking(client, escalation, signal)).length === 0) return plan;
  throw new StrakeError('the package needs rights that you do not have, and so cannot give to a service account', {
    code: 'forbidden',
    details: describeRights(lacking),
    waysOn: ['choose a service account that has them', 'switch off, in the values, the parts that need them'],
  });
}

function asUnknownRights(cause: unknown): never {
  if (!(cause instanceof StrakeError) || cause.code === 'invalid' || cause.code === 'canceled') throw cause;
  const waysOn = [...cause.waysOn, 'or choose a service account that exists: the controller then renders it'];
  const message = `cannot render the package, to learn which rights its service account needs: ${cause.message}`;
  throw new StrakeError(message, { ...cause, waysOn });
}

/** Where no plan can be made, the manifests still tell what a new install is made of. */
async function creationsOf(objects: () => Promise<InstallObjects>, context: DraftContext): Promise<ObjectDiff[]> {
  try {
    const { resources, placing } = await placeable(objects, context);
    const placed = inTheirNamespaces(resources, placing);
    return placed.map((resource) => ({ key: keyOf(identityOf(resource)), action: 'create', fields: [] }));
  } catch (error) {
    expected(error);
    return [];
  }
}

async function accountOf(
  { serviceAccount }: Draft,
  access: AccessPlan | undefined,
  objects: () => Promise<InstallObjects>,
  context: DraftContext,
): Promise<Review['account']> {
  if (!serviceAccount) return undefined;
  const { client, namespace, signal } = context;
  const [account, place] = [
    { ...serviceAccount, grants: [], lacks: [] },
    { namespace, name: serviceAccount.name },
  ];
  if (access) return { ...account, grants: describeRights(newRightsOf(access)) };
  if (account.isNew) return account;
  const exists = await client.get(builtin.serviceAccount, place, { signal }).then(Boolean, unlessForbidden);
  if (exists === false) return { ...account, lacks: ['everything: there is no service account of this name'] };
  try {
    const { resources, placing } = await placeable(objects, context);
    // The rights to read only help to explain a failure, and are no reason to warn.
    const writes = rightsNeeded(resources, placing).filter(({ verb }) => !['get', 'list', 'watch'].includes(verb));
    return { ...account, lacks: describeRights(await rightsLacking(client, writes, signal, place)) };
  } catch (error) {
    // Not everyone may ask what someone else may do.
    expected(error);
    return account;
  }
}

async function placeable(objects: () => Promise<InstallObjects>, { client, namespace, signal }: DraftContext) {
  const [{ manifests, placement }, discovery] = await Promise.all([objects(), client.discover({ signal })]);
  const resources = manifests.map(({ resource }) => resource);
  return { resources, placing: { discovery, recordNamespace: namespace, placement } };
}
