import {
  type App,
  type AppDraft,
  annotations,
  appOf,
  handedAnnotations,
  hasOverlayValues,
  helmValuesSecretsOf,
  type Package,
  type PackageInstall,
  runSettingsOf,
  valuesSecretsOf,
} from '../../../api/index.ts';
import { pick } from '../../../base/index.ts';
import { marks } from './app-writer.ts';
import { packageIdOf } from './decide.ts';

/** The App as this package makes it. */
export function draftFrom(install: PackageInstall, pkg: Package): AppDraft {
  const draft = appOf(install, pkg);
  draft.metadata.annotations[marks.packageId] = packageIdOf(pkg);
  const isChecked = install.metadata.annotations?.[annotations.checkValues] !== 'false' && !hasOverlayValues(install);
  const values = valuesSecretsOf(install.spec);
  draft.metadata.annotations[marks.values] = values.join();
  // Where Helm takes the values, a field that the schema requires may come by annotation.
  const isHelm = draft.spec.template?.find((step) => step.ytt || step.helmTemplate)?.helmTemplate;
  const checked = isHelm ? [...helmValuesSecretsOf(install), ...values] : values;
  if (isChecked) draft.metadata.annotations[marks.valuesToCheck] = checked.join();
  return draft;
}

/**
 * The App with what it deploys left as it is, and only the install's settings passed on. A rollback outlasts its release
 * here, since the App's own spec is still that of the version that was rolled away from.
 */
export function draftHolding({ metadata, spec }: PackageInstall, app: App): AppDraft {
  const handed = pick(metadata.annotations, handedAnnotations);
  const kept = pick(app.metadata.annotations, [marks.packageId, marks.valuesToCheck]);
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
  return [metadata.generation, draft.metadata.annotations[marks.packageId], request].filter(Boolean).join(' ');
}

export function isNewOccasion(install: PackageInstall, app: App | undefined, draft: AppDraft): boolean {
  return occasionOf(install, draft) !== app?.metadata.annotations?.[marks.occasion];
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
  const requests = { [marks.occasion]: occasion, [annotations.reconcileRequest]: standing ?? occasion };
  return {
    ...draft,
    metadata: { ...draft.metadata, annotations: { ...draft.metadata.annotations, ...requests } },
    spec: { ...draft.spec, syncPeriod: draft.spec.syncPeriod ?? `${defaultSyncMs / 1000}s` },
  };
}
