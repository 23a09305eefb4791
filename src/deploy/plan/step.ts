import type { ResourceType } from '../../kube/index.ts';
import type { Key, LiveObject } from '../../manifest/index.ts';
import type { Config } from '../config/config.ts';
import type { Change } from '../events.ts';
import type { Observation } from '../observe.ts';
import type { Keeper } from '../ownership/keepers.ts';
import type { Policy } from '../ownership/policy.ts';
import type { Hook, HookPhase } from '../phases.ts';
import type { Want } from '../prepare/want.ts';
import type { Entry } from '../record/record.ts';
import { type Owner, stampedBy } from '../stamp.ts';

/** Everything that a plan depends on, besides what is wanted. */
export interface Situation {
  owner: Owner;
  entries: ReadonlyMap<Key, Entry>;
  observed: Observation;
  /** Objects that are being taken over, and from which tool. They are ours although they have no stamp yet. */
  takenFrom: ReadonlyMap<Key, string>;
  config: Config;
}

export interface DeploySituation extends Situation {
  keepers: ReadonlyMap<Key, Keeper>;
  policy: Policy;
  now: number;
}

/** `entry` is what the inventory says of the object before the step runs: the intent. */
export type Step = CreateStep | UpdateStep | RemoveStep | StampStep | IdleStep;

export interface CreateStep {
  action: 'create';
  entry: Entry;
  want: Want;
  /** An object of that name that is being deleted, and must be gone first. */
  predecessor?: LiveObject;
  /** Set where it is none of the app's own objects. */
  phase?: 'prerequisite' | HookPhase;
  hook?: Hook;
}

export interface HookStep extends CreateStep {
  phase: HookPhase;
  hook: Hook;
}

export interface UpdateStep {
  action: 'update' | 'adopt';
  entry: Entry;
  want: Want;
  live: LiveObject;
  /** Set where the manifest is not what changed. */
  reason?: string;
  /** Set where someone's edit is the only reason: the step to take if that edit turns out to need no repair. */
  ifHarmless?: Step;
  /** Set for the upgrade of a shared CRD. */
  phase?: 'prerequisite';
}

/** `release` leaves the object standing and takes the app's marks off it. */
export interface RemoveStep {
  action: 'delete' | 'release';
  entry: Entry;
  type: ResourceType;
  live: LiveObject;
  reason?: string;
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
  /** Not wanted by this run, and stays in the app. */
  | { action: 'retain'; entry: Entry; want?: undefined }
  /** Gone, or not ours: it only leaves the inventory. */
  | { action: 'forget'; entry: Entry; reason?: string; want?: undefined };

export type ApplyStep = CreateStep | UpdateStep;

export function isApply(step: Step): step is ApplyStep {
  return step.action === 'create' || step.action === 'update' || step.action === 'adopt';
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
export function isOurs(key: Key, live: LiveObject, { owner, entries, takenFrom }: Situation): boolean {
  const tenure = entries.get(key)?.tenure;
  return tenure !== undefined && tenure !== 'shared' && (stampedBy(live)?.id === owner.id || takenFrom.has(key));
}

/** What a step writes, if anything. */
export function changeOf(step: Step): Change | undefined {
  const { key } = step.entry;
  switch (step.action) {
    case 'create':
      return { key, action: 'create', ...(step.hook && { reason: step.hook.role }) };
    case 'update':
    case 'adopt':
    case 'delete':
    case 'release':
      return { key, action: step.action, reason: step.reason };
    case 'stamp':
      return { key, action: 'adopt', reason: 'its content is left as it is' };
    default:
      return undefined;
  }
}
