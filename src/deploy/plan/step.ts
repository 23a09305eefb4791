import type { StrakeError } from '../../base/index.ts';
import type { ResourceType } from '../../kube/index.ts';
import type { Key, LiveObject, Resource } from '../../manifest/index.ts';
import type { Config } from '../config/config.ts';
import type { Data, Destruction } from '../destruction/gate.ts';
import type { Observation } from '../observe.ts';
import type { EffectiveOwnership, Keeper } from '../ownership/policy.ts';
import type { PredecessorObject } from '../ownership/predecessor.ts';
import type { Hook, HookPhase } from '../phases.ts';
import type { Want } from '../prepare/want.ts';
import type { Entry, Head } from '../record/record.ts';
import { hasStampOf, type Owner } from '../stamp.ts';

/** The record and the cluster as a plan finds them. */
export interface CurrentState {
  owner: Owner;
  entries: ReadonlyMap<Key, Entry>;
  observed: Observation;
  /** Objects that are being taken over, and from which tool. They are ours although they have no stamp yet. */
  takenFrom: ReadonlyMap<Key, string>;
  config: Config;
}

export interface DeployState extends CurrentState {
  owner: Head;
  /** What the predecessor applied. */
  predecessorObjects: ReadonlyMap<Key, PredecessorObject>;
  keepers: ReadonlyMap<Key, Keeper>;
  /** Their values are as wanted, though a webhook has replaced them. */
  filledSecrets: ReadonlySet<Key>;
  /** The resources of the revision that is live, if the history has it. */
  loadPrevious(): Promise<ReadonlyMap<Key, Resource> | undefined>;
  policy: EffectiveOwnership;
  now: number;
}

/** `entry` is what the inventory says of the object before the step runs: the intent. */
export type Step = CreateStep | UpdateStep | RemoveStep | StampStep | IdleStep;

/** What a step destroys, as the gate has allowed it. */
interface Destroying {
  data?: readonly Data[];
}

interface Applying extends Destroying {
  /** The object that is there is deleted, and made anew. */
  replaces?: boolean;
  /** The objects that hold what this one needs, such as a port. They are pruned or changed first. */
  displaces?: readonly Key[];
}

export interface CreateStep extends Applying {
  action: 'create';
  entry: Entry;
  want: Want;
  /** An object of that name that is being deleted, and must be gone first. */
  terminating?: LiveObject;
  /** Set for a hook or a prerequisite, which is not one of the app's own objects. */
  phase?: 'prerequisite' | HookPhase;
  hook?: Hook;
}

export interface HookStep extends CreateStep {
  phase: HookPhase;
  hook: Hook;
  /** What an earlier run has left under its name, for the gate. */
  existing?: Omit<Destruction, 'act'>;
}

export interface UpdateStep extends Applying {
  action: 'update' | 'adopt';
  entry: Entry;
  want: Want;
  live: LiveObject;
  /** Why it is written although its manifest is unchanged. */
  reason?: string;
  /** Set where someone's edit is the only reason: the step to take if that edit turns out to need no repair. */
  ifHarmless?: Step;
  /** Set for the upgrade of a shared CRD. */
  phase?: 'prerequisite';
}

/** `release` leaves the object standing and takes the app's marks off it. */
export interface RemoveStep extends Destroying {
  action: 'delete' | 'release';
  entry: Entry;
  type: ResourceType;
  live: LiveObject;
  reason?: string;
  /** For a Namespace or CRD: what it holds now that would keep it from being deleted. That is checked again at its turn. */
  occupant?: string;
  want?: undefined;
}

/** Marks an object as ours and changes nothing else. */
export interface StampStep {
  action: 'stamp';
  entry: Entry;
  type: ResourceType;
  live: LiveObject;
  want?: Want;
}

export type IdleStep =
  /** Ours and as it should be. Its health still counts. */
  | { action: 'keep'; entry: Entry; want: Want; live: LiveObject }
  /** Someone else's, and used as it is; waited for if it is not there yet. */
  | { action: 'share'; entry: Entry; want: Want; live: LiveObject | undefined }
  /**
   * Not touched by this run, and stays in the app. `reason`: why the gate has spared it. `ifUpgraded`: for a Job that has
   * finished and deleted itself, the step that runs it again.
   */
  | { action: 'retain'; entry: Entry; reason?: string; ifUpgraded?: CreateStep; want?: undefined }
  /** Gone, or not ours: it only leaves the inventory. */
  | { action: 'forget'; entry: Entry; reason?: string; want?: undefined };

/** A step that cannot be carried out. */
export interface Blocked {
  key: Key;
  error: StrakeError;
}

export type ApplyStep = CreateStep | UpdateStep;

export function isApply(step: Step): step is ApplyStep {
  return step.action === 'create' || step.action === 'update' || step.action === 'adopt';
}

export function isUpdate(step: Step): step is UpdateStep {
  return step.action === 'update' || step.action === 'adopt';
}

export function phaseOf(step: Step): CreateStep['phase'] {
  return isApply(step) ? step.phase : undefined;
}

export function isHook(step: Step): step is HookStep {
  return step.action === 'create' && step.hook !== undefined;
}

export function isRemoval(step: Step): step is RemoveStep {
  return step.action === 'delete' || step.action === 'release';
}

/** Names get reused and labels get copied: the record and the object's stamp must agree. */
export function isOurs(key: Key, live: LiveObject, { owner, entries, takenFrom }: CurrentState): boolean {
  const tenure = entries.get(key)?.tenure;
  return tenure !== undefined && tenure !== 'shared' && (hasStampOf(live, owner) || takenFrom.has(key));
}

export function writes({ action }: Step): boolean {
  return action !== 'keep' && action !== 'share' && action !== 'retain' && action !== 'forget';
}

/** Someone else is to make it, and the run waits for that. */
export function isAwaitedShare(step: Step): boolean {
  return step.action === 'share' && !step.live;
}
