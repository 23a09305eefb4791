// The kinds that Strake serves: their types, their CRDs, and pure readers of a spec.

export type { App, AppStatus, KappDeploy, RunSettings } from './app.ts';
export type { AppLike } from './app-settings.ts';
export { dataLossAllowedBy, deleteSettingsOf, deploySettingsOf, kappNamesOf, placementOf } from './app-settings.ts';
export type { ConnectionDetail, ConnectionSpec, VaultRef } from './connection.ts';
export { carvelDefinitions } from './crds/definitions.ts';
export { helmDefinitions } from './crds/helm-definitions.ts';
export { specOf } from './crds/prune.ts';
export type { Dependency, DependencyKind } from './dependencies.ts';
export { formatDependency, parseDependency } from './dependencies.ts';
export { failureOf, failureText, withWaysOn } from './failure.ts';
export type { AppDraft, InstallDraft } from './install-app.ts';
export {
  appMarks,
  appOf,
  belongsToInstall,
  handedAnnotations,
  hasOverlayValues,
  installReferenceOf,
  isApprovedBy,
  isManuallyControlled,
  packageIdOf,
  runSettingsOf,
  valuesSecretsOf,
} from './install-app.ts';
export { keyedData } from './keyed-data.ts';
export { annotations, dashboardSecrets, finalizers, globalNamespace, replicaLabel } from './names.ts';
export { isRefName, packageName } from './package-name.ts';
export type {
  Package,
  PackageInstall,
  PackageInstallSpec,
  PackageInstallStatus,
  PackageMetadata,
  PackageRef,
  PackageRepository,
  PackageRepositoryStatus,
  PackageSpec,
  PendingUpgrade,
} from './packages.ts';
export type { DeleteSettings, DeploySettings } from './raw-options.ts';
export { parseRawOptions } from './raw-options.ts';
export {
  type ConfigRef,
  configRefOf,
  durationAt,
  isReleasePaused,
  keepsVersion,
  releaseAllows,
  releaseNameOf,
} from './release-settings.ts';
export type {
  ChartSpec,
  CloudIdentity,
  Credentials,
  CrossplaneCondition,
  HelmRepository,
  HelmRepositoryStatus,
  ListedChart,
  ProviderConfig,
  Release,
  ReleaseFacts,
  ReleaseStatus,
  ValueSource,
} from './releases.ts';
export { plainProblems, typeOf, typeProblem, typesOf } from './schema-keywords.ts';
export type {
  CommonStatus,
  ConditionType,
  DeployedStatus,
  DeployStatus,
  Failure,
  Health,
  PipelineStatus,
  ProgressStep,
  RunProgress,
  StepStatus,
  Trouble,
} from './status.ts';
export { currentCondition, hasOpenRequest, statusLimits } from './status.ts';
export { carvel, helmKinds, typeMetaOf } from './types.ts';
export { appWording, releaseWording, repositoryWording } from './wording.ts';
