// The controller: reconcilers, the work queue, leases and metrics, and the resources that install it.
//
// An App whose source has a new commit passes through these:
//   runtime/informer.ts, inputs.ts    notice a new spec, Secret or ConfigMap; a timer stands in for sources
//   runtime/queue.ts, membership.ts   run it on the replica that owns it, never twice at once
//   pipeline/lifecycle.ts             chooses between pausing, deleting, repairing and syncing
//   clusters/clusters.ts              gives the client of the App's own identity
//   clusters/shared-reads.ts          lets the plans of one identity share their reads
//   installation/installation.ts      gets the desired state, or reuses the last; if that is deployed, a sync ends here
//   dependencies/ordering.ts          ends the run while a dependency is not ready; a watch starts the next
//   installation/deployer.ts          deploys, and rollbacks.ts counts a failure and goes back
//   pipeline/report.ts                sets the condition together with the generation
//   installation/monitor.ts           watches for drift and changes in health between runs
//
// A Release takes the same way, with `releases/deployable.ts` for Helm's record. A PackageInstall only writes an App and
// reports its outcome (`packages/install/reconciler.ts`). A deletion goes to `installation/removal.ts`.
//
// Replicas share the runs but not the watches: each holds every App, and the metadata of every deployed object. One hub
// for a large fleet would need sharing by target cluster, and watches that bring a replica only its own Apps.

export type { Destination } from './clusters/clusters.ts';
export { Clusters } from './clusters/clusters.ts';
export { runController } from './controller.ts';
export { diffText } from './installation/dry-run.ts';
export { deleteOrphan, findOrphans, type Orphan } from './orphans/index.ts';
export { PackagePreviews } from './packages/previews.ts';
export type { Preview } from './pipeline/index.ts';
export { ReleasePreviews } from './releases/previews.ts';
export { Fence } from './runtime/fence.ts';
export { type LogLevel, logLevels } from './runtime/index.ts';
export type { Served } from './runtime/informer.ts';
export { noted } from './runtime/inputs.ts';
export type { Log } from './runtime/log.ts';
export { Metrics } from './runtime/metrics.ts';
export type { ReconcileRun } from './runtime/reconciler.ts';
export { Runtime } from './runtime/runtime.ts';
export { controllerName } from './runtime/status-writer.ts';
