// The deploy engine: plan, ownership, order, apply, record, delete.
//
// `deploy.ts` has the entry points. `checked-plan.ts` makes a plan and checks it, and `deploy-run.ts` carries it out:
//   record/turn.ts          reads the record, once no other run holds its lease
//   prepare/, config/       give each manifest its type, namespace and hash, in the form that apply takes
//   survey.ts, observe.ts   list metadata by label, and read a body only for health, a Secret or a moved generation
//   plan/, ownership/       choose a step for each object, as pure functions
//   destruction/            finds the data that goes with an object; `gate.ts` alone decides whether it may go
//   preflight.ts, rights/   check schemas, dry runs, rights and cycles before the first write
//   expectation.ts          holds the plan to the one that was reviewed, if any
//   record/writer.ts        stores the intent and takes the lease in one compare-and-swap, and at the end the inventory
//   execute/                starts each step when its barriers in the graph open; watches feed the waits
//
// Four facts about the API server carry most of this:
// - An apply with `resourceVersion: "1"` can only create, which closes the race between planning and creating. That is
//   not a documented promise, and Calico's server refuses it, so a plain create stands behind it.
// - Whoever edits a field takes it out of our `managedFields` entry, so a hash of that entry shows drift in a metadata
//   list. Only a reordered list escapes it, and that moves the generation (`fields/drift.ts`).
// - Apply removes a dropped field only if nobody else manages it, so such fields are first moved into our own entry
//   (`fields/handover.ts`). A dry run cannot follow that step, and sends the merged object instead (`fields/merge.ts`).
// - A 404 means gone only if it names the object: a version that is no longer served answers 404 too (`execute/read.ts`).

export { assessManifests } from './assess-manifests.ts';
export { type ClusterIdentity, identifyCluster, isSameCluster } from './cluster-identity.ts';
export { type Config, isConfigDocument, recordedConfig } from './config/config.ts';
export { type Evaluators, localEvaluators } from './config/evaluators.ts';
export { withValue } from './config/path-pattern.ts';
export { type Matches, withMatches } from './config/regex.ts';
export { foreseeDeletion } from './delete.ts';
export type { Preview } from './deploy.ts';
export {
  diffLines,
  diffObjects,
  type FieldChange,
  maskChanges,
} from './diff/index.ts';
export { diffManifests } from './diff-manifests.ts';
export { combined } from './errors.ts';
export { type Change, type DeployEvent, Progress, type Waiting } from './events.ts';
export { type Feed, type Followed, type Listener, WatchFeed } from './execute/feed.ts';
export { readAgain } from './execute/read.ts';
export { refusesManifest } from './execute/refusal.ts';
export { sendCrdUpgrade } from './execute/upgrade-crd.ts';
export { deleteApp, deployApp, deployFromRecord, diffApp, runHooks } from './exit.ts';
export { type Expectation, progressOf, staleError } from './expectation.ts';
export { fingerprintOf, hasUnseenWriter } from './fields/drift.ts';
export { holds } from './fields/field-set.ts';
export { type FilterSpec, matchesWildcard, parseFilter } from './filter.ts';
export { HeadStart } from './head-start.ts';
export {
  type Branch,
  type Explanation,
  explain,
  filterTrees,
  followLogs,
  growTrees,
  type HealthState,
  LiveFacts,
  type LogEvent,
  type LogsOptions,
  liveObjectsOf,
  readLogs,
  reportHealth,
  subjectOf,
} from './inspect/index.ts';
export { isCrd, kindDefinedBy, podPathOf } from './kinds.ts';
export { withDiscovery } from './observe.ts';
export type {
  Checkpoint,
  Deleted,
  DeleteOptions,
  DeletePolicy,
  DeployInput,
  DeployOptions,
  DeployPolicy,
  DeployTerms,
  RunCallbacks,
  RunOptions,
  RunPolicy,
  WatchTargets,
} from './options.ts';
export { moveHere } from './ownership/conflict.ts';
export {
  discardRecord,
  ensureKappRecord,
  handToHelm,
  handToKapp,
  type KappNotes,
  kappMarksOf,
  kappNotesOf,
  kappObjections,
} from './ownership/hand-back.ts';
export { findKappApp, findKappMembers, removeKappRecord } from './ownership/kapp.ts';
export { findKeepers, mayHaveKeeper } from './ownership/keepers.ts';
export { allowsMove, areCounterparts, asksToAdopt, mayBeDeclaredElsewhere } from './ownership/move-install.ts';
export {
  type Ceiling,
  clusterConfig,
  type ExistingPolicy,
  effectivePolicy,
  existingPolicies,
  namesApp,
  type OwnershipRequest,
  parsePolicy,
  readClusterCeiling,
  systemNamespaces,
} from './ownership/policy.ts';
export { isMarkedBy, type Predecessor, predecessorObjectsOf } from './ownership/predecessor.ts';
export type { Hook, HookPhase, HookRun, Journal, Phases, Prerequisite } from './phases.ts';
export {
  asksForLogs,
  asksToBeKept,
  isWaitedFor,
  type UpdateStrategy,
  updateStrategies,
} from './prepare/annotations.ts';
export { schemaNarrowings } from './prepare/crd-upgrade.ts';
export { kappBookkeeping } from './prepare/normalize.ts';
export type { Placement } from './prepare/place.ts';
export { UnknownKindError } from './prepare/types.ts';
export type { ObjectDiff, Proposal, ProposedChanges } from './proposal.ts';
export { type ObservedApp, observeApp, readApp } from './read-app.ts';
export {
  clusterScope,
  declaredInLabel,
  headName,
  pack,
  recordLabel,
  remoteLabel,
  splitIntoParts,
  unpack,
} from './record/format.ts';
export { loadRevision, loadRevisionWithMemo, replaceMemo } from './record/history.ts';
export { asMoved } from './record/move.ts';
export {
  type AppRecord,
  checkAppName,
  type Entry,
  type Head,
  isPresumedDone,
  type Revision,
  type RevisionSource,
  type Status,
  statusOf,
} from './record/record.ts';
export { findRecord, headOf, listApps, recordWithin, type StoredRecord } from './record/store.ts';
export { recallRevision, type StoredDeploy } from './rollback.ts';
export { addHistory, addObjects, addRevision, maskedObject } from './secrets.ts';
export type { RunResult } from './session.ts';
export { findSettled } from './settled.ts';
export type { Snapshot } from './snapshot.ts';
export {
  type AppRef,
  appLabel,
  describeApp,
  fieldManager,
  hasStampOf,
  isSameApp,
  type Owner,
  stampedBy,
} from './stamp.ts';
export { reportUntouched } from './untouched.ts';
