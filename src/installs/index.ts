// What an install means, for every kind of install.
//
//   install.ts, kinds/     one interface, and a file for each kind; a new one is named in `InstallKind` and `kinds/table.ts`
//   summary.ts, find.ts    list and find installs, without those that are part of another
//   operations.ts          rollback and deletion, written once against the interface, as are history.ts and inventory.ts
//   inputs/, desired/      turn flags or a spec into a `DesiredState`; no other code reads a spec into one
//   plan/                  turns that into a plan with a digest, and runs it; only this folder asks whether it is a chart
//   preview.ts, drafts/    what the next run would change, and an install that is not written yet
//   objects/, packages/    the controller's objects as a client sees them; rights/ has the account made for a package
//
// The controller resolves a spec with a context from its watches. Everyone else gets one from `desired/as-user.ts`, which
// reads the same facts with the user's rights.

export { compareInstalls, readComparable } from './compare.ts';
export { appSettingsOf, resolveApp } from './desired/app.ts';
export { clusterFacts } from './desired/cluster-facts.ts';
export {
  type AppContext,
  type PackageOrigin,
  type RenderRun,
  type ResolvedSpec,
  type SpecContext,
  sourcesIn,
} from './desired/context.ts';
export { checkedValues } from './desired/emptied-inputs.ts';
export { recallHeld } from './desired/hold.ts';
export { isRenderMemo, recallRendered } from './desired/last-render.ts';
export {
  type ManagerSettings,
  parseSettings,
  shortestSyncMs,
  strakeValuesOf,
  valuesOf,
} from './desired/manager-settings.ts';
export { resolvePackageInstall } from './desired/package-install.ts';
export { ceilingOf, packageNamesOf } from './desired/package-rules.ts';
export { listsNamespace, pullSecret, withPlaceholders } from './desired/pull-secrets.ts';
export {
  checkReleaseSpec,
  type ResolvedRelease,
  releaseSettingsOf,
  resolveRelease,
  waitTimeoutMsOf,
} from './desired/release.ts';
export {
  chartSourceOf,
  type FetchedChart,
  fetchReleaseChart,
  keptVersionOf,
  readPullSecret,
} from './desired/release-chart.ts';
export { describeResolved, type Rendered, Renderer, type RenderRequest } from './desired/renderer.ts';
export { packageInstallDraft, releaseDraft } from './drafts/controlled.ts';
export { directChartDraft, directPackageDraft, lackingToKeepRecords } from './drafts/direct.ts';
export { checkWritable, type Draft, type DraftContext, type DraftRequest } from './drafts/draft.ts';
export { checkNewName, refuseTakenName } from './drafts/name.ts';
export { resumptionDraft } from './drafts/resumption.ts';
export { deployDraft, reviewDraft } from './drafts/review.ts';
export {
  findClusterScoped,
  findInstall,
  findInstallNamed,
  installSources,
  type ListedRelease,
  listInstalls,
  liveSummaryOf,
  noSuchInstall,
  readInstall,
  readListedRelease,
} from './find.ts';
export { type HistoryEntry, readHistory, resourcesOfRevision, revisionToRestore } from './history.ts';
export { type ChartReference, type LoadedChart, loadChart, recordedOriginOf } from './inputs/chart.ts';
export { decrypted, type InputFile, isAddress, readLocalInput } from './inputs/files.ts';
export {
  isPlainInput,
  type LoadedManifests,
  loadManifests,
  openManifests,
  resolveAddress,
} from './inputs/manifests.ts';
export type { InputOptions, InputSource } from './inputs/options.ts';
export { parseFiles } from './inputs/parse.ts';
export { sourceContextOf } from './inputs/source-context.ts';
export { readSettings, readValueBytes, readValuesFiles } from './inputs/values.ts';
export { yttAnnotationLine } from './inputs/ytt-marks.ts';
export type { Caller, Cause, Install, Notes, ValuesSource } from './install.ts';
export {
  addSpecSecrets,
  type Inventory,
  inventoryOf,
  readInventory,
  readLiveHealth,
  withLiveHealth,
} from './inventory.ts';
export { catalogKindOf, readDirectPackage, repositoryOfRecord } from './kinds/from-catalog.ts';
export { findHelmRecord } from './kinds/helm-records.ts';
export { versionOf } from './kinds/records.ts';
export { installKinds, kinds } from './kinds/table.ts';
export { checkAccess, configTypes, describeConfig, trusts } from './objects/config-access.ts';
export type { Halt } from './objects/controls.ts';
export {
  approveUpgrade,
  checkStillPending,
  kick,
  pause,
  pendingUpgradeOf,
  runRequest,
} from './objects/controls.ts';
export type { FollowOptions, Settled } from './objects/follow.ts';
export { awaitOutcome, follow } from './objects/follow.ts';
export { declaredInLabel, findNamesake, homeOf, namesakeError } from './objects/namesakes.ts';
export { type Obstacle, outcomeOf, stepNames } from './objects/outcome.ts';
export { type Deletion, type DeletionRequest, deleteObject } from './objects/remove.ts';
export { replaceSpec } from './objects/replace-spec.ts';
export type { Site } from './objects/site.ts';
export { isRemote, kubernetesVersionAt, openSite, siteIn } from './objects/site.ts';
export type {
  ControlledKind,
  ControlledObjects,
  Deployable,
  Reconciled,
  Target,
  TargetKind,
} from './objects/target.ts';
export {
  commandFor,
  describeTarget,
  explainUnserved,
  fieldManager,
  findTarget,
  installOf,
  listTargets,
  noSuchTarget,
  readTarget,
  targetTypes,
} from './objects/target.ts';
export { guardedConnection, tenantConnection } from './objects/tenant-kubeconfig.ts';
export { watchObject } from './objects/watch-object.ts';
export {
  approvalDigestOf,
  approveInstall,
  checkDeletable,
  controlOf,
  deleteInstall,
  endHold,
  kickInstall,
  pauseInstall,
  rollBackInstall,
} from './operations.ts';
export { outdatedInstalls } from './outdated/cluster.ts';
export { checkVersions, type VersionCheck, type Versioned } from './outdated/compare.ts';
export { versionedAddress, versionedChart } from './outdated/references.ts';
export type { Observed } from './packages/access.ts';
export { accessResources, deployAccess, installServedBy, newRightsOf } from './packages/access.ts';
export { applyPackageInstall, ensureNamespace, tidyPackageInstall } from './packages/apply.ts';
export { deleteGenerated } from './packages/delete-generated.ts';
export type { PackageInstallPlan, PackageInstallRequest } from './packages/draft.ts';
export { draftPackageInstall, planPackageInstall } from './packages/draft.ts';
export { readEditableValues } from './packages/editable-values.ts';
export { generatedName } from './packages/generated.ts';
export {
  applyRelease,
  type ChartAddress,
  chartAddressOf,
  planReleaseInstall,
  type ReleaseDraft,
  type ReleaseRequest,
} from './packages/release-draft.ts';
export { readHeldValues, readValues, valuesText } from './packages/secrets.ts';
export type {
  DesiredChart,
  DesiredManifests,
  DesiredState,
  InstallCallbacks,
  UndoPoint,
} from './plan/desired-state.ts';
export { deployInstall, type Plan, planInstall } from './plan/plan.ts';
export { type PlanFile, readPlanFile, writePlanFile } from './plan/plan-file.ts';
export { planForController } from './plan/review.ts';
export type { Findings } from './plan/reviewed.ts';
export { applySavedPlan, checkSavedPlan, type SavedPlan } from './plan/saved-plan.ts';
export { type Undone, undoDeploy } from './plan/undo.ts';
export { declaredKindOf, type PreviewOptions, previewDeclared, previewInstall, previewObject } from './preview.ts';
export type { RepositoryKind } from './repositories/apply.ts';
export { applyRepository, describeSource, draftRepository, repositoryKindOf } from './repositories/apply.ts';
export {
  type FollowingStep,
  followingStepOf,
  hasAddressFromCatalog,
  isFitToFollow,
  loginNameOf,
} from './repositories/following.ts';
export {
  awaitLoginGivenUp,
  installsOfRepository,
  makeFollow,
  type RepositoryInstall,
  type RepositoryInstalls,
} from './repositories/installs.ts';
export {
  extendLogin,
  type Repository,
  refuseMovedLogin,
  repositoryServerOf,
  secretNameOf,
  sourceOf,
} from './repositories/logins.ts';
export {
  type DeletionReview,
  deleteAsReviewed,
  deleteLeftovers,
  findRemaining,
  type Presence,
  previewDeletion,
  reviewDeletion,
  reviewLeftovers,
} from './reviews/deletion.ts';
export { reviewRollback, rollBackAsReviewed } from './reviews/rollback.ts';
export { describeNewGrants } from './rights/granted.ts';
export { inTheirNamespaces, rightsNeeded } from './rights/needed.ts';
export {
  describeRights,
  rightsBeyond,
  rightsLacking,
  rightsOfRole,
  rightsTo,
  rulesByNamespace,
} from './rights/right.ts';
export { conditionOfObject, healthOfObjects, type LiveHealth, withHealth } from './standing.ts';
export {
  type ChartOrigin,
  combine,
  type InstallKind,
  type InstallRef,
  type InstallState,
  type InstallSummary,
  idOf,
  type Listing,
  recordsAmong,
} from './summary.ts';
export { checkValuesFor, evaluatorsFor, renderJobsFor } from './tenant-code/jobs.ts';
