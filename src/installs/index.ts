// What an install means, for every kind of install.
export type { AccessPlan, Observed } from './access.ts';
export { accessApp, accessResources, deployAccess, installServedBy, newRightsOf, planAccess } from './access.ts';
export { applyInstall, ensureNamespace, tidyInstall } from './apply-install.ts';
export { deleteDirectly, recallForRollback, rollBackDirectly } from './apps/direct.ts';
export { recallHeld } from './apps/hold.ts';
export type { RenderMemo } from './apps/last-render.ts';
export { isRenderMemo, placementKey, recallRendered } from './apps/last-render.ts';
export { appLookups } from './apps/lookups.ts';
export { declaredInLabel, findNamesake, homeOf, namesakeError } from './apps/namesakes.ts';
export { guardedConnection, tenantConnection } from './apps/tenant-kubeconfig.ts';
export { clusterFacts } from './cluster-facts.ts';
export {
  approveUpgrade,
  holdAt,
  kick,
  pause,
  pendingUpgradeOf,
  planRollback,
  releaseHold,
  runRequest,
} from './controls.ts';
export { refuseEmptied, refuseEmptiedSinceDeploy } from './emptied-inputs.ts';
export type { FollowOptions, Settled } from './follow.ts';
export { awaitOutcome, follow } from './follow.ts';
export { generatedName, hasTwin, isGeneratedFor } from './generated.ts';
export { addNamedSecrets } from './named-secrets.ts';
export { failureOf, outcomeOf } from './outcome.ts';
export type { InstallPlan, InstallWish } from './plan-install.ts';
export { draftInstall, planInstall } from './plan-install.ts';
export type { Preview } from './preview.ts';
export { previewApp } from './preview.ts';
export { aboutPlaceholder, pullSecret, withPlaceholders } from './pull-secrets.ts';
export { awaitDeletion, deleteGenerated, finishDeletion, requestDeletion } from './remove.ts';
export type { RepositoryKind } from './repositories.ts';
export { applyRepository, describeSource, draftRepository, repositoryKindOf } from './repositories.ts';
export { describeNewGrants } from './rights/granted.ts';
export { inTheirNamespaces, rightsNeeded } from './rights/needed.ts';
export {
  describeRights,
  rightsBeyond,
  rightsLacking,
  rightsOfRole,
  rightsTo,
  rulesByNamespace,
} from './rights/right.ts';
export { readHeldValues, readValues, replacedBy, secretOf, valuesFilesOf, valuesText, writeSecret } from './secrets.ts';
export type { Site } from './site.ts';
export { isRemote, kubernetesVersionAt, openSite, siteIn, withSite } from './site.ts';
export type { Deployable, Reconciled, Target, TargetKind } from './target.ts';
export {
  commandFor,
  describeTarget,
  explainUnserved,
  fieldManager,
  findTarget,
  installOf,
  isReleaseKind,
  listTargets,
  noSuchTarget,
  patchTarget,
  readTarget,
  targetTypes,
} from './target.ts';
export { watchObject } from './watch-object.ts';
