// Files and values in, resources out: ytt, Helm, kustomize, cue, sops and image locks.

export { type Assignment, parsePairs, spellOut, type TextAssignment } from './chart/assignments.ts';
export {
  type Chart,
  type ChartName,
  localChart,
  pathOf,
  readChartFiles,
  readChartIdentity,
  readChartName,
} from './chart/chart.ts';
export { type ChartCrd, readChartCrds } from './chart/crds.ts';
export {
  fetchChartWithDependencies,
  isSameServer,
  type RepositoryAccess,
  withDependencies,
} from './chart/dependencies.ts';
export { applyPatches, parsePatches } from './chart/patches.ts';
export type { ClusterReader } from './chart/relay.ts';
export { type ChartHook, type RenderedChart, renderChart } from './chart/render-chart.ts';
export { formatSections, parseSections, resourcesIn, type Section } from './chart/sections.ts';
export { templateChart } from './chart/template-chart.ts';
export { addSecretValues, type ChartValues, mergeValues, type ValuesFile } from './chart/values.ts';
export {
  type AppMetadata,
  type ClusterFacts,
  kappControllerVersion,
  type Lookups,
  type ProgramLimits,
  type RenderContext,
} from './context.ts';
export { type FilesIdentity, identifyFiles, mentionsApis } from './identify.ts';
export { type RenderJobs, renderJobs } from './jobs.ts';
export { formatImgpkgLock, formatKbldLock, type ImageLock } from './kbld/lock.ts';
export { notFound } from './lookup.ts';
export { parseTemplateSteps } from './parse-steps.ts';
export { type Rendered, render } from './pipeline.ts';
export type { ProgramContext } from './programs/program.ts';
export { areReadsCurrent, type Fingerprint, isFingerprint, isStillCurrent } from './reads.ts';
export { decryptAsUser } from './sops/as-user.ts';
export type { TemplateStep } from './steps.ts';
