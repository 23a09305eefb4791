// What the reconcilers share: stores, the queue, sharing among replicas, status, Events, inputs and settings.

export { Fence } from './fence.ts';
export { follow } from './follow.ts';
export type { Informer, Served } from './informer.ts';
export { createLog, type Log, type LogLevel, logLevels, maskedLog } from './log.ts';
export { Metrics } from './metrics.ts';
export { ownerReferenceTo } from './owner.ts';
export { driftReason, type Next, type ReconcileRun } from './reconciler.ts';
export { type Registration, Runtime, type RuntimeOptions } from './runtime.ts';
export { controllerName } from './status-writer.ts';
