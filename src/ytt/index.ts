// The ytt language, in memory: templates, overlays, data values and schemas.

export { toBuffer as outputBytes } from '../starlark/index.ts';
export type { DataValuesSource } from './data-values.ts';
export { renderAtAnyDepth } from './deep-render.ts';
export { renderYttDocuments } from './documents.ts';
export { kappEvaluators } from './kapp-rules.ts';
export { type OutputFile, renderYtt, type YttRequest, type YttResult } from './render.ts';
export { typeByName, type YttFile } from './workspace/files.ts';
export { quoteJson } from './yaml/emit-json.ts';
export { formatTemplate } from './yaml/format.ts';
