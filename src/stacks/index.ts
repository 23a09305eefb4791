// Many apps on many clusters: the stack file, its lock, and runs in the order of needs and waves.
//
//   file/              checks the file against `schema.ts`, and gives each target its own apps
//   inputs.ts, lock/   make a desired state of each app; sources, values files and equal renders are shared
//   plan/              plans each app, then what the plans mean for each other (`claims.ts`), and the deletions
//   run/rollout.ts     runs the waves, soaks, rollbacks and pruning, from a fresh plan or a saved one

export { errorOf } from './failures.ts';
export { defaultStackFile, readStack } from './file/read.ts';
export { schemaForEditors } from './file/schema.ts';
export type { Stack } from './file/stack.ts';
export { findHelmfile } from './helmfile/evaluate.ts';
export { describeGap, type ImportedStack, importHelmfile } from './helmfile/import.ts';
export { surveyAround } from './helmfile/repository.ts';
export { slugOf } from './helmfile/targets.ts';
export { type LockChange, lockStack } from './lock/lock.ts';
export { outdatedInStack } from './lock/outdated.ts';
export { describeWanted } from './lock/sources.ts';
export type { AppState, StackEvent, StackOptions } from './options.ts';
export { planStack, type StackPlan } from './plan/plan-stack.ts';
export { digestOf, type SavedStack, saveStack } from './plan/saved.ts';
export { renderStack } from './render.ts';
export { rollOut } from './run/rollout.ts';
export { type CheckedApp, openSavedStack } from './run/saved-steps.ts';
export { type RolloutOptions, runsOf, type TargetRun } from './run/steps.ts';
export type { Selection } from './select.ts';
export { type AppStatus, statusOfStack } from './status.ts';
export { planTeardown } from './teardown.ts';
