// From a PackageInstall to its desired state, which is that of the App that it makes.

import {
  type App,
  annotations,
  appMarks,
  appOf,
  handedAnnotations,
  type InstallDraft,
  isManuallyControlled,
  type Package,
} from '../../api/index.ts';
import { type JsonObject, omit } from '../../base/index.ts';
import { type ResolvedApp, resolveApp } from './app.ts';
import type { AppContext } from './context.ts';

export interface PackageInstallSubject {
  install: InstallDraft;
  /** The version that it is to deploy. */
  package: Package;
  /** The App that it has now, whose UID, labels and annotations a template can read through the downward API. */
  app: App | undefined;
  /** Changes the Package's fetch steps, as to give them their registry logins. */
  editFetch?(fetch: JsonObject[]): Promise<JsonObject[]> | JsonObject[];
}

/** The controller takes these annotations off an App when its install no longer asks for them. */
const withdrawn = [
  ...handedAnnotations.filter((name) => name !== annotations.reconcileRequest),
  appMarks.valuesToCheck,
];

/** What the install's App would deploy once the controller has written it from this Package. */
export async function resolvePackageInstall(subject: PackageInstallSubject, context: AppContext): Promise<ResolvedApp> {
  const { install, app, editFetch = (fetch) => fetch } = subject;
  if (app && isManuallyControlled(app)) return resolveApp(app, context);
  const { metadata, spec } = appOf(install, subject.package);
  const kept = omit(app?.metadata.annotations ?? {}, withdrawn);
  return resolveApp(
    {
      metadata: { ...app?.metadata, ...metadata, annotations: { ...kept, ...metadata.annotations } },
      spec: { ...spec, fetch: spec.fetch && (await editFetch(spec.fetch)) },
    },
    context,
  );
}
