// What `import … from 'strake'` gives. All of it is promised to keep working, so it is less than the engine offers.
export type { ErrorCode, Json, Position } from '../base/index.ts';
export type { Change, DeployEvent, FieldChange, ObjectDiff, Proposal, RunResult } from '../deploy/index.ts';
export { type Key, type Manifest, parseKey, parseManifests, type Resource } from '../manifest/index.ts';
export { renderYtt, type YttFile, type YttRequest, type YttResult } from '../ytt/index.ts';
export type { App, DeployOptions, ObjectHealth, Revision, RunOptions } from './app.ts';
export { type Cluster, type ConnectOptions, connect } from './cluster.ts';
export { decrypt } from './decrypt.ts';
export { StrakeError } from './errors.ts';
export type { ChartInput, Input } from './input.ts';
