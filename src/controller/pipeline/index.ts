// The lifecycle that every served kind shares: pausing, finalizers, retries, status and Events.
export { driftReason } from '../runtime/index.ts';
export { type ObjectContext, type ObjectReconciler, type ObjectRun, type Outcome, succeeded } from './kind.ts';
export { followProgress, listed, troubleOf } from './progress.ts';
export type { Report } from './report.ts';
export { deletionTimeoutMs, servePipeline, syncPeriodMs } from './serve.ts';
export { type Preview, renderRunOf, specContextOf, tenantSources } from './spec-context.ts';
