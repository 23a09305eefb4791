// API types, the catalog and version selection: what the CLI, the server and the controller all need to know.
export type { App, AppStatus, KappDeploy, RunSettings } from './api/app.ts';
export type { ConnectionDetail, ConnectionSpec, VaultRef } from './api/connection.ts';
export { annotations, dashboardSecrets, finalizers, globalNamespace, replicaLabel } from './api/names.ts';
export type {
  Package,
  PackageInstall,
  PackageInstallStatus,
  PackageMetadata,
  PackageRepository,
  PackageRepositoryStatus,
  PendingUpgrade,
} from './api/packages.ts';
export type {
  ChartSpec,
  CloudIdentity,
  Credentials,
  CrossplaneCondition,
  HelmRepository,
  HelmRepositoryStatus,
  ManagementAction,
  ProviderConfig,
  Release,
  ReleaseFacts,
  ReleaseStatus,
  ValueSource,
} from './api/releases.ts';
export {
  type CommonStatus,
  type ConditionType,
  currentCondition,
  type DeployedStatus,
  type DeployStatus,
  type Failure,
  type Health,
  hasOpenRequest,
  type PipelineStatus,
  type ProgressStep,
  type RunProgress,
  type StepStatus,
  statusLimits,
  type Trouble,
} from './api/status.ts';
export { carvel, helmKinds, typeMetaOf } from './api/types.ts';
export { type AppLike, deleteSettingsOf, deploySettingsOf, kappNamesOf } from './apps/app-settings.ts';
export { deleteDirectly, recallForRollback, rollBackDirectly } from './apps/direct.ts';
export { recallHeld } from './apps/hold.ts';
export { isRenderMemo, placementKey, type RenderMemo, recallRendered } from './apps/last-render.ts';
export { appLookups } from './apps/lookups.ts';
export { declaredInLabel, findNamesake, homeOf, namesakeError } from './apps/namesakes.ts';
export { type DeleteSettings, type DeploySettings, parseRawOptions } from './apps/raw-options.ts';
export { guardedConnection, tenantConnection } from './apps/tenant-kubeconfig.ts';
export { commentAbove } from './authoring/chart-schema.ts';
export { type Content, hasProject, initProject, refreshProject } from './authoring/init.ts';
export { readProject } from './authoring/project.ts';
export { releasePackage } from './authoring/release.ts';
export { readRepositoryBuild, releaseRepository } from './authoring/repository.ts';
export {
  type CatalogEntry,
  excludesGlobalPackages,
  globalCatalogFor,
  globalNamespaceOf,
  mergeCatalog,
  readCatalog,
  readPackages,
  readShelf,
  type Shelf,
} from './catalog.ts';
export {
  type CatalogChart,
  chartRepositoryOf,
  chartsOf,
  listingOf,
  readChartDetails,
  readHelmRepositories,
} from './chart-catalog.ts';
export { choosePackage, isLowerVersion, requireRef } from './choose.ts';
export { clusterFacts } from './cluster-facts.ts';
export { carvelDefinitions } from './crds/definitions.ts';
export { helmDefinitions } from './crds/helm-definitions.ts';
export { catalogSpecOf } from './crds/prune.ts';
export { refuseEmptied, refuseEmptiedSinceDeploy } from './emptied-inputs.ts';
export { clusterReader } from './helm/cluster-reader.ts';
export { decodeRecord, type HelmRecord, type HelmStatus } from './helm/helm-record.ts';
export { HelmHistory, type HelmRevision, isSignedRecord, revisionOf as helmRevisionOf } from './helm/history.ts';
export { isMarkedFor, objectsOf as chartObjectsOf, predecessorOf } from './helm/objects.ts';
export { observeRelease, type ReleaseState, standsAt } from './helm/observe.ts';
export type { DeployReleaseOptions, ReleaseName, ReleaseOptions, ReleaseSource } from './helm/options.ts';
export {
  deleteRelease,
  deployRelease,
  holdRelease,
  planRelease,
  type ReleasePlan,
  type ReleaseResult,
  repairRelease,
  rollbackRelease,
} from './helm/release.ts';
export { releaseOf } from './helm/standing.ts';
export {
  type AppDraft,
  appOf,
  handedAnnotations,
  hasOverlayValues,
  helmValuesSecretsOf,
  type InstallDraft,
  runSettingsOf,
  valuesSecretsOf,
} from './install-app.ts';
export {
  type AccessPlan,
  accessApp,
  accessResources,
  deployAccess,
  installServedBy,
  newRightsOf,
  type Observed,
  planAccess,
} from './installs/access.ts';
export { applyInstall, ensureNamespace, tidyInstall } from './installs/apply-install.ts';
export {
  approveUpgrade,
  holdAt,
  kick,
  pause,
  pendingUpgradeOf,
  planRollback,
  releaseHold,
  runRequest,
} from './installs/controls.ts';
export { awaitOutcome, type FollowOptions, follow, type Settled } from './installs/follow.ts';
export { generatedName, hasTwin, isGeneratedFor } from './installs/generated.ts';
export { failureOf, outcomeOf } from './installs/outcome.ts';
export {
  draftInstall,
  type InstallPlan,
  type InstallWish,
  planInstall,
} from './installs/plan-install.ts';
export { keyedData, type Preview, previewApp } from './installs/preview.ts';
export { awaitDeletion, deleteGenerated, finishDeletion, requestDeletion } from './installs/remove.ts';
export {
  applyRepository,
  describeSource,
  draftRepository,
  type RepositoryKind,
  repositoryKindOf,
} from './installs/repositories.ts';
export {
  readHeldValues,
  readValues,
  replacedBy,
  secretOf,
  valuesFilesOf,
  valuesText,
  writeSecret,
} from './installs/secrets.ts';
export { isRemote, kubernetesVersionAt, openSite, type Site, siteIn, withSite } from './installs/site.ts';
export {
  commandFor,
  type Deployable,
  describeTarget,
  explainUnserved,
  fieldManager,
  findTarget,
  installOf,
  isReleaseKind,
  listTargets,
  noSuchTarget,
  patchTarget,
  type Reconciled,
  readTarget,
  type Target,
  type TargetKind,
  targetTypes,
  unlessOutOfReach,
} from './installs/target.ts';
export { addNamedSecrets } from './named-secrets.ts';
export { isRefName, packageName } from './package-name.ts';
export { aboutPlaceholder, pullSecret, withPlaceholders } from './pull-secrets.ts';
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
export { checkValues, findValueProblems } from './values/check.ts';
export { defaultValuesFile, describeValues, type ValueField } from './values/describe.ts';
export { typesOf } from './values/keywords.ts';
export { mergeValues, type ValuesFile } from './values/merge.ts';
export { referredTo } from './values/resolve.ts';
export { watchObject } from './watch-object.ts';
