// What a caller hands the engine: the input and the policy, which are data, and the callbacks of one run.
import type { Json } from '../base/index.ts';
import type { HealthRules } from '../health/index.ts';
import type { Discovery, ResourceType } from '../kube/index.ts';
import type { Key, Manifest, Resource } from '../manifest/index.ts';
import type { Mask } from '../mask/index.ts';
import type { Evaluators } from './config/evaluators.ts';
import type { Consent } from './destruction/gate.ts';
import type { Emit } from './events.ts';
import type { Feed } from './execute/feed.ts';
import type { Expectation } from './expectation.ts';
import { type FilterSpec, parseFilter } from './filter.ts';
import type { OwnershipRequest } from './ownership/policy.ts';
import type { Predecessor } from './ownership/predecessor.ts';
import type { Journal, Phases } from './phases.ts';
import type { UpdateStrategy } from './prepare/annotations.ts';
import type { Placement } from './prepare/place.ts';
import type { Proposal } from './proposal.ts';
import type { AppRecord, RevisionSource, StackMembership } from './record/record.ts';
import type { StoredRecord } from './record/store.ts';
import type { AppRef } from './stamp.ts';
import type { Survey } from './survey.ts';

/** Where to look for an app that another tool has deployed, so that it is taken over or deleted too. */
export interface TakeoverInput {
  /** The kapp app to look for if Strake has no record. For a CLI app, by default the one of its own name. */
  kappName?: string;
  /** Looked for where there is no kapp app named `kappName`. */
  formerKappName?: string;
  /** The tool, other than kapp, whose objects are this app's too. */
  predecessor?: Predecessor;
}

/** What is to be deployed, and what the history says about it. */
export interface DeployInput extends TakeoverInput {
  manifests: readonly Manifest[];
  phases?: Phases;
  /** By default, resources that name no namespace go to the app's. */
  placement?: Partial<Placement>;
  /** Input files that hold nothing. One may have lost its content, so pruning then needs `allowEmpty`. */
  emptyFiles?: readonly string[];

  /**
   * `repair` only undoes drift: a nonce or a renewal forces no change. `takeover` adopts the predecessor's revision as it
   * is, and runs no Job again.
   */
  mode?: 'repair' | 'takeover';
  /** The manifests are an earlier revision's. Data is then left standing where a deploy would ask for consent. */
  rollback?: boolean;

  /** The app's former name, in Strake or in kapp. */
  previousName?: string;
  /** With a `predecessor`: the counterpart whose record this app takes over. The caller has checked `allowsMove`. */
  movesFrom?: AppRef;
  /** Labels for the record. */
  labels?: Record<string, string>;
  /** A deploy without it leaves the app in the stack that it is in. */
  stack?: StackMembership;

  /** Shown in the history. It is kept in the record, so it must hold no secret. */
  description?: string;
  /** Shown in the history. A change of the source alone makes no new revision. */
  source?: RevisionSource;
  /** Who deploys. By default, the user name that the API server reports for the client. */
  by?: string;
  /** Kept with the revision's manifests, in its Secret, for whoever rolls back to it. */
  attachment?: Json;
  /** The caller's note, in JSON, on how the manifests were made. It is stored with a new revision, and never causes one. */
  memo?: object;
  /** The manifests may hold generated values, such as passwords, so they are stored before any is applied. */
  historyFirst?: boolean;
  /** The number that this deploy must have, though nothing may differ. The last revision's own number resumes it. */
  revision?: number;
}

/** How a deploy or a deletion goes about its work. Every policy is plain JSON. */
export interface RunPolicy {
  /** Acts on these objects alone and leaves the rest of the app as it is. */
  filter?: FilterSpec;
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
}

export interface DeployPolicy extends RunPolicy {
  ownership?: OwnershipRequest;
  /** Whether objects that the manifests no longer name are deleted. True by default. */
  prune?: boolean;
  /** These are not pruned, and stay in the app. */
  keep?: readonly Key[];
  /** Consent to losing claims, volumes and the instances of CRDs, by whichever step: to any, or to those listed. */
  allowDataLoss?: boolean | Key[];
  /** Consent to an input without resources, which prunes the whole app. */
  allowEmpty?: boolean;
  /** Makes the app's namespace if it is absent, with these labels. It belongs to nobody, and is never deleted. */
  createNamespace?: boolean | { labels: Record<string, string> };
  defaultUpdateStrategy?: UpdateStrategy;
  /** What becomes of a field that the cluster does not know. By default it fails the plan. */
  unknownFields?: 'refuse' | 'drop';
  /** As in a kapp Config, for an installer who cannot add one to the manifests. */
  yieldRules?: Json;
  /** Refuse CRD changes that could strand stored objects. */
  checkCrdUpgrades?: boolean;
  /** False for an app that is never rolled back: its revisions are listed, and no Secret is written. */
  keepsManifests?: boolean;
  /** Ten by default. */
  revisionsToKeep?: number;
}

export interface DeletePolicy extends RunPolicy {
  /** The claims that the app's StatefulSets made go too, whatever their templates say. */
  withClaims?: boolean;
  /** Ends once `approve` has seen the plan, whatever it says, and needs no right to delete. */
  dryRun?: boolean;
  /** What holds data stays, and the record with it. For a removal that nobody has asked for by name. */
  keepData?: boolean;
  /** Leaves every object running, without Strake's marks, and deletes only the record and the history. No hook runs. */
  orphan?: boolean;
}

/** What ties one run to its caller. Nothing here changes what is planned. */
export interface RunCallbacks {
  headStart?: EarlyReads;
  signal?: AbortSignal;
  onEvent?: Emit;
  /** Knows the secrets that went into the manifests. The run adds those that it finds. */
  mask?: Mask;
  /** Asked before the first write, and asked again if another run gets in between. False ends the run unwritten. */
  approve?(proposal: Proposal): Promise<boolean>;
  /** For a diff: the CRDs and Namespaces that other apps will have written before this one's turn. They count as there. */
  upcoming?: readonly Resource[];
  /** The plan that was reviewed. If the run's own is another, it fails with the code `stale` before any write. */
  expect?: Expectation;
  /** Called before the first write to an object, in a deploy that changes one for the sake of its revision. */
  onCheckpoint?(checkpoint: Checkpoint): void;
  /** Where waits learn of changes; the run's own watches by default. */
  feed?: Feed;
  journal?: Journal;
  /** Runs the app's checks and ytt rules. Without it, checks run on this thread and a ytt rule is refused. */
  evaluators?: Evaluators;
  /** Called when a deploy's plan has been accepted, before anything is written. */
  track?(tracked: WatchTargets): void;
}

/** What was read of the app before the run began. Each part is given once. */
export interface EarlyReads {
  takeRecord(): Promise<StoredRecord | undefined> | undefined;
  takeSurvey(record: AppRecord, discovery: Discovery): Promise<Survey> | undefined;
}

/** What deploying and deleting have in common. */
export interface RunOptions extends RunCallbacks {
  app: AppRef;
  policy: RunPolicy;
}

export interface DeployOptions extends RunOptions {
  input: DeployInput;
  policy: DeployPolicy;
}

/** All of a deploy that is known before its manifests are parsed. */
export type DeployTerms = Omit<DeployOptions, 'input'> & { input: Omit<DeployInput, 'manifests'> };

export interface DeleteOptions extends RunOptions, TakeoverInput {
  policy: DeletePolicy;
  /** The hooks of the deletion. */
  phases?: Phases;
  /** For hooks that name none; the app's by default. */
  defaultNamespace?: string;
  /** Stands in for the stored record if that is gone, as when its namespace was deleted. */
  lastKnownRecord?: AppRecord;
  /** For a deletion that follows another app's: what that one will have taken away by then. */
  deletedBefore?: Deleted;
}

export interface Deleted {
  uids: readonly string[];
  /** The data that goes with those objects. */
  data: readonly Key[];
}

/** How an app stood before a deploy. */
export interface Checkpoint {
  /** The revision that the deploy rolls out. */
  revision: number;
  /** The last one that succeeded before it. */
  previous?: number;
  /** The app had nothing in the cluster, but for data that the removal of a failed install has spared. */
  isFirst: boolean;
  /** The deploy takes over objects that were there before it. */
  adopts: boolean;
}

/** What the controller needs to watch an app for drift and health. */
export interface WatchTargets {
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
    hasHealthRule: boolean;
    /** It deletes itself when it is done. */
    selfDeleting: boolean;
  }[];
}

/** Whether a deploy covers only a part of the app. */
export function isPartial({ prune, filter }: DeployPolicy): boolean {
  return prune === false || parseFilter(filter) !== undefined;
}

export function consentOf({ policy, input }: DeployOptions): Consent {
  return { allowDataLoss: policy.allowDataLoss, rollback: input.rollback };
}

export function kappNamesOf(app: AppRef, { kappName, formerKappName }: TakeoverInput): (string | undefined)[] {
  return [kappName ?? (app.kind === 'cli' ? app.name : undefined), formerKappName];
}

export function placementOf({ input: { placement }, app }: DeployTerms): Placement {
  return { ...placement, defaultNamespace: placement?.defaultNamespace || app.namespace };
}
