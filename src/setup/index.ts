// Putting Strake into a cluster: install, uninstall, and migration from the peers.
export type { DashboardInstall } from './install/dashboard.ts';
export { type DeploymentOptions, defaultEphemeralStorage } from './install/deployment.ts';
export { fitToServer, fitToVersion, oldestKubernetes } from './install/older-servers.ts';
export { controllerApp, findReplicas, holdsFinalizer, listServed, servedTypes } from './install/presence.ts';
export { everyone, findReaders, type Readers, readersOfUnknownCluster } from './install/readers.ts';
export { apiResources, controllerResources, resourcesWithoutController, systemNamespace } from './install/resources.ts';
export type { Remains } from './install/uninstall.ts';
export { uninstallController } from './install/uninstall.ts';
export type { Work } from './install/work.ts';
export type { Assessment } from './migration/findings.ts';
export { readJournal } from './migration/journal.ts';
export { moveToStrake } from './migration/move.ts';
export { findPeers } from './migration/peers.ts';
export type { Migration } from './migration/plan-move.ts';
export { planMove } from './migration/plan-move.ts';
export { planReturn } from './migration/plan-return.ts';
export { refuseBesidePeers } from './migration/refuse-install.ts';
export { returnToPeers } from './migration/return.ts';
