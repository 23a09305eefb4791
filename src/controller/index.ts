// The controller: reconcilers, the work queue, leases and metrics, and the resources that install it.
export { deploySettingsOf } from '../packaging/index.ts';
export { runController } from './controller.ts';
export type { DashboardInstall } from './install/dashboard.ts';
export { controllerApp, findReplicas, holdsFinalizer, listServed, servedTypes } from './install/presence.ts';
export { apiResources, controllerResources, resourcesWithoutController, systemNamespace } from './install/resources.ts';
export { type Remains, uninstallController } from './install/uninstall.ts';
export type { Work } from './install/work.ts';
export {
  type Assessment,
  findPeers,
  type Migration,
  moveToStrake,
  planMove,
  planReturn,
  readJournal,
  refuseBesidePeers,
  returnToPeers,
} from './migration/index.ts';
export { deleteOrphan, findOrphans, type Orphan } from './orphans/index.ts';
export { evaluatorsFor, failureOf, renderJobsFor } from './pipeline/index.ts';
export {
  allows as releaseAllows,
  chartSourceOf,
  engineSettingsOf,
  helmSettingsOf,
  isPaused as isReleasePaused,
  readPullSecret,
  readValues as readReleaseValues,
  releaseNameOf,
} from './releases/index.ts';
export { type LogLevel, logLevels, parseSettings, valuesOf } from './runtime/index.ts';
