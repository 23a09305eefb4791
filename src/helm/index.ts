// Helm's semantics on top of the engine: hooks, crds/, takeover, and Helm's own record.
export { clusterReader } from './cluster-reader.ts';
export type { HelmRecord, HelmStatus } from './helm-record.ts';
export { decodeRecord, isReleaseName, secretNameOf } from './helm-record.ts';
export type { HelmRevision } from './history.ts';
export { HelmHistory, isSignedRecord, revisionOf as helmRevisionOf } from './history.ts';
export { isMarkedFor, objectsOf as chartObjectsOf, predecessorOf } from './objects.ts';
export type { ReleaseState } from './observe.ts';
export { observeRelease, standsAt } from './observe.ts';
export type {
  DeployReleaseOptions,
  ReleaseInput,
  ReleaseName,
  ReleaseOptions,
  ReleasePolicy,
  ReleaseSource,
} from './options.ts';
export { releaseOf } from './records.ts';
export type { ReleasePlan, ReleaseResult, ReleaseSummary } from './release.ts';
export {
  deleteRelease,
  deployRelease,
  deploySavedRelease,
  describeRollback,
  holdRelease,
  planRelease,
  planReleaseRollback,
  planRepair,
  planSavedRelease,
  repairRelease,
  rollbackRelease,
} from './release.ts';
export type { RenderedRelease } from './rendered.ts';
export { type TestOptions, type TestResult, testRelease } from './test.ts';
