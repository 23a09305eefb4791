// Reviews a draft, and deploys it only while it still comes to what was reviewed.

import { StrakeError } from '../../base/index.ts';
import type { ObjectDiff } from '../../deploy/index.ts';
import { builtin, unlessForbidden } from '../../kube/index.ts';
import { identityOf, keyOf } from '../../manifest/index.ts';
import { type AccessPlan, checkGrantable, newRightsOf, planAccess } from '../packages/access.ts';
import type { DesiredState, InstallCallbacks } from '../plan/desired-state.ts';
import { planInstall } from '../plan/plan.ts';
import { type InstallObjects, objectsOf, repeatableDigestOf, withConsentToDataLoss } from '../plan/review.ts';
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
import { callbacksOf } from '../preview.ts';
import { inTheirNamespaces, rightsNeeded } from '../rights/needed.ts';
import { describeRights, rightsLacking } from '../rights/right.ts';
import type { Draft, DraftContext } from './draft.ts';

export interface Review extends Findings {
  /** That of the chart which was fetched. Its repository may have a newer one than the catalog lists. */
  chartVersion?: string;
  account?: { name: string; isNew: boolean; grants: string[]; lacks: string[] };
}

/** What deploying the draft would do. It writes nothing. */
export async function reviewDraft(draft: Draft, context: DraftContext): Promise<Review> {
  const { findings, plan, access, objects } = await planDraft(draft, context);
  const [diff, account] = await Promise.all([
    !plan && draft.isNew ? creationsOf(objects, context) : findings.diff,
    accountOf(draft, access, objects, context),
  ]);
  return { ...findings, diff, account, chartVersion: plan?.release?.chart.version };
}

/** A direct install's deploy ends once it is healthy and pruned, and tells `onEvent` how it gets on. */
export async function deployDraft(
  draft: Draft,
  confirmation: Confirmation,
  context: DraftContext & Pick<InstallCallbacks, 'onEvent'>,
): Promise<void> {
  const { findings, plan, access } = await planDraft(draft, context);
  checkConfirmed(findings, confirmation);
  if (draft.write) await draft.write(access, findings.dataLoss);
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
  let access: AccessPlan | undefined;
  const checkAccess = async () => {
    access = await accessOf(draft, objects, context);
  };
  const [obstacles, { plan, diff, digest, failure }] = await Promise.all([
    obstaclesOf(draft.checkAllowed, checkAccess),
    desired
      .then((state) => planOf(draft, state, warnings, context))
      .catch((error) => ({ plan: undefined, diff: [], digest: undefined, failure: expected(error) })),
  ]);
  const isNews = failure && !obstacles.some(({ message }) => message.endsWith(failure.message));
  // A direct install has no controller that might fare better.
  const isRefused = isNews && (!draft.write || wouldStopController(failure));
  const findings: Findings = {
    ...changesIn(plan, diff),
    warnings,
    obstacles: isRefused ? [...obstacles, failure] : obstacles,
    failure: isNews && !isRefused ? failure : undefined,
    digest: reviewDigestOf({
      install: draft.replaces,
      version: [draft.versionId, plan?.release?.chart.version],
      objects: digest ?? failure?.code,
      rights: access && describeRights(newRightsOf(access)),
    }),
  };
  return { findings, plan, objects, access };
}

/** Where data would be lost, this is the plan that follows the user's consent. */
async function planOf(draft: Draft, desired: DesiredState, warnings: string[], context: DraftContext) {
  const planFor = async (state: DesiredState) => {
    const plan = await planInstall(
      context.client,
      state,
      callbacksOf({ ...context, onEvent: collectWarnings(warnings) }),
    );
    // The diff brings the server's dry runs of a first install, and with them the word of admission control.
    const [diff, digest] = await Promise.all([
      plan.diff(),
      repeatableDigestOf(state, plan),
      draft.write ?? plan.checkRights(),
    ]);
    return { plan, diff, digest, failure: undefined };
  };
  return planFor(desired).catch((error) => {
    if (expected(error).code !== 'needs-consent') throw error;
    return planFor(withConsentToDataLoss(desired));
  });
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
  if (plan) await checkGrantable(client, plan, signal);
  return plan;
}

function asUnknownRights(cause: unknown): never {
  if (!(cause instanceof StrakeError) || cause.code === 'canceled' || wouldStopController(cause)) throw cause;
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
