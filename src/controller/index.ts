// The controller: reconcilers, the work queue, leases and metrics, and the resources that install it.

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
