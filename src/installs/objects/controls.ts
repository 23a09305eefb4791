import { randomUUID } from 'node:crypto';
import type { PackageInstall, PendingUpgrade } from '../../api/index.ts';
import { annotations, placementOf } from '../../api/index.ts';
import { type JsonObject, StrakeError } from '../../base/index.ts';
import type { RunResult } from '../../deploy/index.ts';
import { type Revision, recallRevision } from '../../deploy/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import { type AccessPlan, deployAccess, planAccess } from '../packages/access.ts';
import { withSite } from './site.ts';
import {
  type ControlledKind,
  type ControlledObjects,
  commandFor,
  type Deployable,
  describeTarget,
  fieldManager,
  findTarget,
  isReleaseKind,
  patchTarget,
  readTarget,
  type Target,
  targetTypes,
} from './target.ts';

/** The annotation that asks for a run. With it, `awaitOutcome` cannot take an earlier run's result for this one's. */
export function runRequest(): Record<string, string> {
  return { [annotations.reconcileRequest]: `${new Date().toISOString()}-${randomUUID().slice(0, 8)}` };
}

/** The result of a run that is the controller's, which alone knows the changes. */
export const asked: RunResult = { outcome: 'changed', changes: [] };

type Change = { annotations?: JsonObject; spec?: JsonObject };
export type Holdable = Target<Deployable['kind'] | 'release' | 'clusterRelease'>;

async function change(
  client: KubeClient,
  target: Target<ControlledKind>,
  { annotations, spec }: Change,
  signal?: AbortSignal,
) {
  await patchTarget(client, target, { metadata: { annotations }, spec }, signal);
}

function withRun({ annotations, spec }: Change): Change {
  return { annotations: { ...annotations, ...runRequest() }, spec };
}

/** A Release is paused by Crossplane's annotation, and the other kinds in their spec. */
function pausing({ kind }: Target<ControlledKind>, paused: true | null): Change {
  return isReleaseKind(kind) ? { annotations: { [annotations.paused]: paused && 'true' } } : { spec: { paused } };
}

export function pause(client: KubeClient, target: Target<ControlledKind>, signal?: AbortSignal): Promise<void> {
  return change(client, target, pausing(target, true), signal);
}

/** Starts a run now, and ends a pause. */
export async function kick(client: KubeClient, target: Target<ControlledKind>, signal?: AbortSignal): Promise<void> {
  const { kind } = target;
  if (
    isReleaseKind(kind) &&
    (await readTarget(client, { ...target, kind }, signal)).spec.managementPolicies?.length === 0
  ) {
    throw new StrakeError('this Release is paused by its empty spec.managementPolicies', {
      code: 'unsupported',
      waysOn: ['list there what the controller may do'],
    });
  }
  await change(client, target, withRun(pausing(target, null)), signal);
}

export interface RollbackPlan {
  target: Deployable;
  revision: Revision;
  /** A service account that Strake made gets back the rights which that revision needs. */
  access?: AccessPlan;
}

/** Without a number: to the last revision that succeeded before the present one. Nothing is fetched or written. */
export async function planRollback(
  client: KubeClient,
  target: Deployable,
  number: number | undefined,
  signal: AbortSignal,
): Promise<RollbackPlan> {
  const { spec } = await readTarget(client, target, signal);
  const {
    revision,
    input: { manifests },
  } = await withSite(client, { ...target, spec }, signal, (site) =>
    recallRevision(site.client, site.app, number, signal),
  );
  if (target.kind === 'app') return { target, revision };
  const app = await findTarget(client, { ...target, kind: 'app' }, signal);
  const placement = placementOf(app?.spec ?? spec, target.namespace);
  // The revision is one that the app has run, so it has adopted already what it ever will.
  const rendered = async () => ({ manifests, placement, sharingApp: { ...target, kind: 'app' as const } });
  return { target, revision, access: await planAccess(client, { ...target, spec, isNew: false }, rendered, signal) };
}

interface Hold {
  target: Holdable;
  revision: Pick<Revision, 'number'>;
  access?: AccessPlan;
  /** Ends a pause in the same write, so that the spec is not deployed in between. */
  resume?: boolean;
}

/** Has the controller deploy that revision, and keep to it until the hold is released. */
export async function holdAt(
  client: KubeClient,
  { target, revision, access, resume }: Hold,
  signal: AbortSignal,
): Promise<void> {
  if (access) await deployAccess(client, access, 'widen', { signal });
  const { annotations, spec } = resume ? pausing(target, null) : {};
  const rollback = { revision: revision.number };
  await change(client, target, withRun({ annotations, spec: { ...spec, rollback } }), signal);
}

export async function releaseHold(client: KubeClient, target: Holdable, signal?: AbortSignal): Promise<void> {
  const { spec } = await readTarget(client, target, signal);
  if (!spec.rollback) throw new StrakeError(`${describeTarget(target)} is not held`, { code: 'usage' });
  await change(client, target, withRun(lifting(target, 'hold')), signal);
}

/** What keeps the controller from deploying an install's spec. */
export type Halt = 'pause' | 'hold';

function lifting(target: Holdable, halt: Halt): Change {
  return halt === 'pause' ? pausing(target, null) : { spec: { rollback: null } };
}

/** Gives the object as it would be without that halt, by a dry run. */
export async function rehearseLifting(client: KubeClient, target: Holdable, halt: Halt, signal: AbortSignal) {
  const { annotations, spec } = lifting(target, halt);
  const patch = { format: 'merge', body: { metadata: { annotations }, spec } } as const;
  const object = await client.patch(targetTypes[target.kind], target, patch, { dryRun: true, fieldManager, signal });
  return object as ControlledObjects[Holdable['kind']];
}

/** Ends a halt and starts a run. `marks` are annotations that this run must see. */
export async function liftHalt(
  client: KubeClient,
  target: Holdable,
  halt: Halt,
  marks: Record<string, string>,
  signal: AbortSignal,
): Promise<void> {
  const { annotations, spec } = lifting(target, halt);
  await change(client, target, withRun({ annotations: { ...annotations, ...marks }, spec }), signal);
}

export function pendingUpgradeOf(target: Target, { spec, status }: PackageInstall): PendingUpgrade {
  if (status?.pendingUpgrade) return status.pendingUpgrade;
  throw new StrakeError(`no upgrade of ${describeTarget(target)} waits for approval`, {
    code: 'not-found',
    waysOn: [
      spec.upgradeApproval === 'Manual'
        ? `${commandFor(target, 'update')} --version CONSTRAINT admits other versions`
        : `${commandFor(target, 'update')} --upgrade-approval manual makes upgrades wait`,
    ],
  });
}

/** A review that showed no diff has no digest. */
export type ReviewedUpgrade = Pick<PendingUpgrade, 'id' | 'digest'>;

/** Throws unless the upgrade that waits is the one that was reviewed, with the same plan. */
export function checkStillPending({ id, digest }: ReviewedUpgrade, pending: PendingUpgrade): void {
  const waysOn = ['review it again, as it is now'];
  if (pending.id !== id) {
    const message = `another upgrade, to ${pending.version}, has taken the place of the one that was reviewed`;
    throw new StrakeError(message, { code: 'conflict', waysOn });
  }
  if (digest === undefined || pending.digest === digest) return;
  throw new StrakeError(`the upgrade to ${pending.version} would no longer do what was reviewed`, {
    code: 'stale',
    waysOn,
  });
}

/** `id` is that of the pending upgrade which was reviewed; if another has taken its place, that one goes on waiting. */
export async function approveUpgrade(
  client: KubeClient,
  target: Target<ControlledKind>,
  id: string,
  signal?: AbortSignal,
): Promise<void> {
  await change(client, target, withRun({ annotations: { [annotations.approved]: id } }), signal);
}
