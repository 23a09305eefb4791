import type { Json } from '../base/index.ts';
import type { HealthRules } from '../health/index.ts';
import type { ResourceType } from '../kube/index.ts';
import type { Key, Manifest, Resource } from '../manifest/index.ts';
import type { Mask } from '../mask/index.ts';
import type { Evaluators } from './config/evaluators.ts';
import type { Emit } from './events.ts';
import type { Feed } from './execute/feed.ts';
import type { OwnershipRequest } from './ownership/policy.ts';
import type { Predecessor } from './ownership/predecessor.ts';
import type { Journal, Phases } from './phases.ts';
import type { UpdateStrategy } from './prepare/annotations.ts';
import type { Placement } from './prepare/place.ts';
import type { OnUnknown } from './prepare/schema.ts';
import type { Proposal } from './proposal.ts';
import type { AppRecord } from './record/record.ts';
import type { AppRef } from './stamp.ts';

/** What deploying and deleting have in common. */
export interface RunOptions {
  app: AppRef;
  signal?: AbortSignal;
  onEvent?: Emit;
  /** Knows the secrets that went into the manifests. The run adds those that it finds. */
  mask?: Mask;
  /** Asked before the first write, and asked again if another run gets in between. False ends the run unwritten. */
  approve?(proposal: Proposal): Promise<boolean>;
  /** Acts on these objects alone and leaves the rest of the app as it is. */
  filter?(object: Resource): boolean;

  /** For a deletion: the claims that its StatefulSets made go too, whatever their templates say. */
  withClaims?: boolean;

  /** Whether to wait until objects are healthy, or gone. True by default. */
  wait?: boolean;
  /** For all waiting together, from the first wait. Five minutes by default. */
  waitTimeoutMs?: number;
  /** For each object's wait. */
  objectTimeoutMs?: number;
  /** For each write that has to be tried again, as when a webhook is not up yet. */
  writeTimeoutMs?: number;
  /** After a failure of this kind, go on with whatever does not depend on the failed object. */
  keepGoingAfter?: { write?: boolean; wait?: boolean };
  /** Writes under way at once. */
  concurrency?: number;
  /** Where waits learn of changes; the run's own watches by default. */
  feed?: Feed;

  phases?: Phases;
  journal?: Journal;
  /** The kapp app to take over or delete, if Strake has no record. For a CLI app, by default the one of its own name. */
  kappName?: string;
  /** Looked for where there is no kapp app of that name. */
  formerKappName?: string;
  /** The tool, other than kapp, whose objects are this app's too. */
  predecessor?: Predecessor;
}

/** For a caller that goes on watching the app after the run. */
export interface Tracked {
  /** The run's own record, whose entries change as objects are written. */
  record: AppRecord;
  rules: HealthRules;
  /** The objects that a repair cannot put right, and why. */
  blocked: { key: Key; cause: string }[];
  /** The wanted objects that are the app's. */
  members: {
    key: Key;
    type: ResourceType;
    /** There is more to its health than that it exists. */
    assessed: boolean;
    /** It deletes itself when it is done. */
    fleeting: boolean;
  }[];
}

export interface DeployOptions extends RunOptions {
  manifests: readonly Manifest[];
  /** By default, resources that name no namespace go to the app's. */
  placement?: Partial<Placement>;
  ownership?: OwnershipRequest;
  /** Runs the app's checks and ytt rules. Without it, checks run on this thread and a ytt rule is refused. */
  evaluators?: Evaluators;

  /** Whether objects that the manifests no longer name are deleted. True by default. */
  prune?: boolean;
  /** Consent to losing claims, volumes and the instances of CRDs, by whichever step. */
  allowDataLoss?: boolean;
  /** Consent to an input without resources, which prunes the whole app. */
  allowEmpty?: boolean;
  /** Input files that hold nothing. One may have lost its content, so pruning then needs `allowEmpty`. */
  emptyFiles?: readonly string[];
  defaultUpdateStrategy?: UpdateStrategy;
  /** For a field that the cluster does not know, which by default fails the plan. */
  onUnknownField?: OnUnknown;
  /** Refuse CRD changes that could strand stored objects. */
  checkCrdUpgrades?: boolean;
  /** Only undo drift: a nonce or a renewal does not force a change. */
  repair?: boolean;
  /** A rollback leaves data standing where a deploy would ask for consent. */
  rollback?: boolean;
  /** The predecessor's revision is adopted as it is, so nothing that it has run is run again. */
  takeover?: boolean;
  /** Called when the plan has been accepted, before anything is written. */
  track?(tracked: Tracked): void;

  /** The app's former name, in Strake or in kapp. */
  previousName?: string;
  /** Labels for the record. */
  labels?: Record<string, string>;
  /** Shown in the history. It is kept in the record, so it must hold no secret. */
  description?: string;
  /** Kept with the revision's manifests, in its Secret, for whoever rolls back to it. */
  attachment?: Json;
  /** The caller's note, in JSON, on how the manifests were made. It lies in a new revision's Secret, and is no cause for one. */
  memo?: object;
  /** The manifests may hold values made by chance, so they are stored before any is applied. */
  historyFirst?: boolean;
  /** False for an app that is never rolled back: its revisions are listed, and no Secret is written. */
  keepsManifests?: boolean;
  /** The number that this deploy must have, though nothing may differ. The last revision's own number resumes it. */
  revision?: number;
  /** Ten by default. */
  revisionsToKeep?: number;
}

export interface DeleteOptions extends RunOptions {
  /** Stands in for the stored record if that is gone, as when its namespace was deleted. */
  lastKnownRecord?: AppRecord;
  /** For hooks that name none; the app's by default. */
  defaultNamespace?: string;
}

/** Whether a deploy covers only a part of the app. */
export function isPartial({ prune, filter }: DeployOptions): boolean {
  return prune === false || filter !== undefined;
}

export function kappNamesOf({ app, kappName, formerKappName }: RunOptions): (string | undefined)[] {
  return [kappName ?? (app.kind === 'cli' ? app.name : undefined), formerKappName];
}
