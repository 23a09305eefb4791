// A plan as plain data: what it will do, and the state that it relies on. Its digest is what a reviewer approves.
import { hash, scrypt } from 'node:crypto';
import { promisify } from 'node:util';
import { canonicalJson, type Json, mapConcurrently, omit } from '../base/index.ts';
import type { KubeClient } from '../kube/index.ts';
import { type Key, keyOf, parseKey } from '../manifest/index.ts';
import { identifyCluster } from './cluster-identity.ts';
import { differ, editedValues } from './diff/index.ts';
import { fingerprintOf } from './fields/drift.ts';
import { isSecret } from './kinds.ts';
import { type DryRuns, objectsAtOnce } from './plan/dry-runs.ts';
import { isApply, isHook, isRemoval, isUpdate, phaseOf, type Step, writes } from './plan/step.ts';
import type { Want } from './prepare/want.ts';
import { historyUidOf } from './record/history.ts';
import { type Revision, randomToken, type Tenure } from './record/record.ts';
import type { StoredRecord } from './record/store.ts';
import type { AppRef } from './stamp.ts';

/** Only the digest is safe to show: the steps' hashes would let a reader test guesses at a Secret's values. */
export type Snapshot = {
  digest: string;
  /** Random. The record notes it in the digest's place, since a record is to reveal nothing of a Secret's content. */
  id: string;
  /** Absent where the app has no record. */
  record?: RecordSnapshot;
  steps: StepSnapshot[];
};

export type RecordSnapshot = { uid: string; revision?: number; status?: Revision['status']; deleting?: boolean };

/** One write. */
export type StepSnapshot = {
  /** A name that the run makes from `generateName` ends in `*`. */
  key: Key;
  phase?: string;
  action: Step['action'];
  tenure: Tenure;
  replaces?: boolean;
  /** What holds data and is lost. */
  data?: Key[];
  /** A hash of the object that is sent. */
  desired?: string;
  /** Of the object that is changed or deleted. */
  uid?: string;
  /** A hash of what is at stake in that object. Its status and other writers' own fields are no part of it. */
  state?: string;
  /** The update would change no field. It is the server's word, which not every identity gets, so no digest covers it. */
  idle?: boolean;
};

export interface SnapshotBasis {
  client: KubeClient;
  app: AppRef;
  stored: StoredRecord | undefined;
  steps: readonly Step[];
  /** What else decides the outcome: the kind of run, the new revision's number, the consent that it has. */
  terms: Json;
  /** Needed only for a plan with updates. */
  dryRuns?: DryRuns;
  signal: AbortSignal;
}

export interface Snapshots {
  /**
   * Names this very plan: two plans have one digest only if they would do the same, from the same state. It is worked
   * out when it is first asked for, which must be before the run begins.
   */
  digest(): Promise<string>;
  snapshot(): Promise<Snapshot>;
}

export function snapshotsOf(basis: SnapshotBasis): Snapshots {
  let taking: Promise<Snapshot> | undefined;
  const snapshot = () => {
    taking ??= takeSnapshot(basis);
    return taking;
  };
  return { snapshot, digest: async () => (await snapshot()).digest };
}

export function recordSnapshotOf(stored: StoredRecord | undefined): RecordSnapshot | undefined {
  if (!stored) return undefined;
  const { revisions, deleting } = stored.head;
  const last = revisions.at(-1);
  return { uid: stored.object.metadata.uid, revision: last?.number, status: last?.status, deleting };
}

const stretch = promisify<string, string, number, Buffer>(scrypt);

async function takeSnapshot({ client, app, stored, steps, terms, dryRuns, signal }: SnapshotBasis): Promise<Snapshot> {
  const record = recordSnapshotOf(stored);
  const [written, cluster] = await Promise.all([
    mapConcurrently(steps.filter(writes), objectsAtOnce(steps), (step) => snapshotOfStep(step, dryRuns)),
    record ? undefined : identifyCluster(client, app.namespace, signal),
  ]);
  // A UID is random, so it both names the cluster and keeps whoever cannot read the cluster from testing any guess.
  const salt = record?.uid ?? cluster?.systemUid ?? cluster?.localUid ?? client.server;
  const lines = written.map((step) => canonicalJson(omit(step, ['idle']))).sort();
  const hasSecret = written.some(({ key, desired }) => desired && isSecret(parseKey(key)));
  // Whoever can read the cluster but not its Secrets lacks this one. A first install has none, so guesses are made slow too.
  const secretSalt = hasSecret && stored ? await historyUidOf(client, stored.head, signal) : undefined;
  const content = hashOf([salt, secretSalt ?? null, { ...app }, record ?? null, terms, lines]);
  const digest = hasSecret ? (await stretch(content, salt, 32)).toString('hex') : content;
  return { digest: digest.slice(0, 32), id: randomToken(), record, steps: written };
}

async function snapshotOfStep(step: Step, dryRuns: DryRuns | undefined): Promise<StepSnapshot> {
  const { action, entry } = step;
  const data = isApply(step) || isRemoval(step) ? step.data?.map(({ key }) => key).sort() : undefined;
  const common = { key: entry.key, action, tenure: entry.tenure, data: data?.length ? data : undefined };
  if (!isApply(step)) {
    const live = 'live' in step ? step.live : undefined;
    return { ...common, uid: live?.metadata.uid, state: live && action === 'delete' ? fingerprintOf(live) : undefined };
  }
  // What an earlier run's hook has left may delete itself at any time, and is replaced if it has not.
  const replaces = (step.replaces && !isHook(step)) || undefined;
  const applied = { ...common, ...desiredOf(step.want), phase: phaseOf(step), replaces };
  if (!isUpdate(step) || !dryRuns) return applied;
  const { before, after, merged } = await dryRuns.preview(step);
  return {
    ...applied,
    uid: step.live.metadata.uid,
    state: hashOf(editedValues(before, merged())),
    idle: !differ(before, after) || undefined,
  };
}

/** A generated name depends on the app's id, which each plan of a first install draws anew. */
function desiredOf({ key, identity, resource }: Want): Pick<StepSnapshot, 'key' | 'desired'> {
  const prefix = resource.metadata.generateName?.slice(0, 58);
  if (!prefix || identity.name.slice(0, -5) !== prefix) return { key, desired: hashOf(resource) };
  const unnamed = { ...resource, metadata: omit(resource.metadata, ['name']) };
  return { key: keyOf({ ...identity, name: `${prefix}*` }), desired: hashOf(unnamed) };
}

function hashOf(value: Json): string {
  return hash('sha256', canonicalJson(value));
}
