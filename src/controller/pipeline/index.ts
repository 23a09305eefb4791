// The one reconciler that Apps, Releases and repositories describe: fetch, render, status, retries and deletion.

export { driftReason } from '../runtime/index.ts';
export type { Course, Host, Pass } from './description.ts';
export { specDigestOf } from './lifecycle.ts';
export {
  type Deployed,
  describeResolved,
  Producer,
  type Product,
  productOf,
  type Recipe,
  type Rendition,
  usesChance,
} from './producer.ts';
export { followProgress, listed, troubleOf } from './progress.ts';
export { conditionOf, type Report, summarized } from './report.ts';
export { servePipeline, syncPeriodMs } from './serve.ts';
export { tenantSources } from './tenant-sources.ts';
