// What every folder needs and none owns: the error type, JSON values, text, time and small async tools.

export { abortable, onAbort, SharedWork } from './abort.ts';
export { backoffMs, mapConcurrently, sleep } from './async.ts';
export { cacheDir } from './cache-dir.ts';
export { appendTo, groupBy, omit, pick, sum, uniqueBy } from './collections.ts';
export {
  type ErrorCode,
  type ErrorDetail,
  errorAbout,
  formatPosition,
  messageOf,
  type Position,
  StrakeError,
  systemCodeOf,
  worded,
} from './error.ts';
export {
  type FolderEntry,
  isUnder,
  listFiles,
  makeFolder,
  readUserFile,
  readUserText,
  realPath,
  statUserFile,
  withPrivateFolder,
  writeUserFile,
  writingTo,
} from './files.ts';
export { bypassesProxy, defaultPorts, hostOf, isLoopback, portOf } from './hosts.ts';
export {
  asText,
  canonicalJson,
  formatPath,
  isObject,
  type Json,
  type JsonObject,
  type JsonPath,
  leavesOf,
  numberAt,
  objectAt,
  objectsAt,
  parseFieldPath,
  parseJson,
  setKey,
  stringAt,
  stringsAt,
  valueAt,
} from './json.ts';
export { findProgram, isExecutable } from './programs.ts';
export { hasFields, isNumber, isText, listOf, optional } from './shape.ts';
export { Budget } from './tenancy/budget.ts';
export { goMemorySettings, memoryLimits, outOfMemory, saysOutOfMemory, withKernelLimits } from './tenancy/memory.ts';
export { Slots } from './tenancy/slots.ts';
export { type Job, SupervisedProcess } from './tenancy/supervisor.ts';
export { inTurn, type Tenant } from './tenancy/tenant.ts';
export { answerRequests } from './tenancy/worker.ts';
export { WorkerPool } from './tenancy/worker-pool.ts';
export { clipped, clippedLines, counted, decodeText, nearest, printable, unicodeEscape } from './text.ts';
export { formatDuration, parseDuration, timestamp } from './time.ts';
export { certificatesInFile, patientDialing, trusting, usualAuthorities } from './trust.ts';
export { publishedImage, strakeVersion } from './version.ts';
export { type WayOn, type Wording, wordWaysOn } from './ways-on.ts';
