// Many apps on many clusters: the stack file, its lock, and runs in the order of needs and waves.

export { defaultStackFile, readStack } from './file/read.ts';
export { stackSchema } from './file/schema.ts';
export type { Stack } from './file/stack.ts';
export { type LockChange, lockStack } from './lock/lock.ts';
export { describeWanted } from './lock/sources.ts';
export type { Selection } from './select.ts';
