import {
  type App,
  type AppDraft,
  annotations,
  appMarks,
  handedAnnotations,
  type PackageInstall,
  runSettingsOf,
} from '../../../api/index.ts';
import { pick } from '../../../base/index.ts';

/**
 * The App with what it deploys left as it is, and only the install's settings passed on. A rollback outlasts its release
 * here, since the App's own spec is still that of the version that was rolled away from.
 */
export function draftHolding({ metadata, spec }: PackageInstall, app: App): AppDraft {
  const handed = pick(metadata.annotations, handedAnnotations);
  const kept = pick(app.metadata.annotations, [appMarks.packageId, appMarks.valuesToCheck]);
  return {
    apiVersion: app.apiVersion,
    kind: app.kind,
    metadata: { annotations: { ...handed, ...kept } },
    spec: { ...app.spec, ...runSettingsOf(spec), rollback: spec.rollback ?? app.spec.rollback },
  };
}

/** All that the App must have answered before its result counts as the install's. */
function occasionOf({ metadata }: PackageInstall, draft: AppDraft): string {
  const request = metadata.annotations?.[annotations.reconcileRequest];
  return [metadata.generation, draft.metadata.annotations[appMarks.packageId], request].filter(Boolean).join(' ');
}

export function isNewOccasion(install: PackageInstall, app: App | undefined, draft: AppDraft): boolean {
  return occasionOf(install, draft) !== app?.metadata.annotations?.[appMarks.occasion];
}

/**
 * Adds a reconcile request for each new state of the install. The App's generation would not do: a new version or a new
 * constraint can leave its spec the same. Between such states, a request made of the App itself is left alone.
 */
export function finished(
  install: PackageInstall,
  app: App | undefined,
  draft: AppDraft,
  defaultSyncMs: number,
): AppDraft {
  const occasion = occasionOf(install, draft);
  const standing = isNewOccasion(install, app, draft)
    ? undefined
    : app?.metadata.annotations?.[annotations.reconcileRequest];
  const requests = { [appMarks.occasion]: occasion, [annotations.reconcileRequest]: standing ?? occasion };
  return {
    ...draft,
    metadata: { ...draft.metadata, annotations: { ...draft.metadata.annotations, ...requests } },
    spec: { ...draft.spec, syncPeriod: draft.spec.syncPeriod ?? `${defaultSyncMs / 1000}s` },
  };
}
