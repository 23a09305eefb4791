// The one reconciler that Apps, Releases and repositories describe: fetch, render, status, retries and deletion.

export { driftReason } from '../runtime/index.ts';
export { type Course, type Host, type Outcome, type Pass, succeeded } from './description.ts';
export { followProgress, listed, troubleOf } from './progress.ts';
export type { Report } from './report.ts';
export { deletionTimeoutMs, servePipeline, syncPeriodMs } from './serve.ts';
export { type Preview, renderRunOf, specContextOf, tenantSources } from './spec-context.ts';
