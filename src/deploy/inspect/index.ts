// Looking at what runs: the tree of an app, the cause of its trouble, and its logs.

export { LiveFacts } from './cluster-facts.ts';
export type { LogEvent } from './container-log.ts';
export { type Explanation, explain } from './explain.ts';
export { followLogs, type LogsOptions, readLogs } from './logs.ts';
export { glance, lastLook } from './reader.ts';
export { reportHealth } from './report.ts';
export { type Branch, filterTrees, growTrees, type HealthState, liveObjectsOf, subjectOf } from './tree.ts';
