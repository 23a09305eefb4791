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
 * The App with its present fetch and template steps, and the install's settings. The App's `rollback` is kept even if the
 * install has none, since without it the App would deploy the very version that it was rolled back from.
 */
export function draftKeepingSource({ metadata, spec }: PackageInstall, app: App): AppDraft {
  const handed = pick(metadata.annotations, handedAnnotations);
  const kept = pick(app.metadata.annotations, [appMarks.packageId, appMarks.valuesToCheck]);
  return {
    apiVersion: app.apiVersion,
    kind: app.kind,
    metadata: { annotations: { ...handed, ...kept } },
    spec: { ...app.spec, ...runSettingsOf(spec), rollback: spec.rollback ?? app.spec.rollback },
  };
}

/** The install's generation, Package and reconcile request. The App's result counts only once it has run for these. */
function installStateOf({ metadata }: PackageInstall, draft: AppDraft): string {
  const request = metadata.annotations?.[annotations.reconcileRequest];
  return [metadata.generation, draft.metadata.annotations[appMarks.packageId], request].filter(Boolean).join(' ');
}

export function hasNewState(install: PackageInstall, app: App | undefined, draft: AppDraft): boolean {
  return installStateOf(install, draft) !== app?.metadata.annotations?.[appMarks.installState];
}

/**
 * Adds a reconcile request for each new state of the install. The App's generation would not do: a new version or a new
 * constraint can leave its spec the same. Between such states, a request made of the App itself is left alone.
 */
export function withRunRequest(
  install: PackageInstall,
  app: App | undefined,
  draft: AppDraft,
  defaultSyncMs: number,
): AppDraft {
  const state = installStateOf(install, draft);
  const request = hasNewState(install, app, draft)
    ? undefined
    : app?.metadata.annotations?.[annotations.reconcileRequest];
  const requests = { [appMarks.installState]: state, [annotations.reconcileRequest]: request ?? state };
  return {
    ...draft,
    metadata: { ...draft.metadata, annotations: { ...draft.metadata.annotations, ...requests } },
    spec: { ...draft.spec, syncPeriod: draft.spec.syncPeriod ?? `${defaultSyncMs / 1000}s` },
  };
}
