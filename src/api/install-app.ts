import { hash } from 'node:crypto';
import { canonicalJson, type Json, type JsonObject, objectAt, objectsAt, pick, StrakeError } from '../base/index.ts';
import { apiVersionOf } from '../kube/index.ts';
import type { Metadata, Resource } from '../manifest/index.ts';
import type { App, AppSpec, RunSettings } from './app.ts';
import { annotations } from './names.ts';
import type { PackageInstallSpec, PackageSpec } from './packages.ts';
import { carvel } from './types.ts';

/** An install that need not exist yet. */
export interface InstallDraft {
  metadata: Metadata;
  spec: PackageInstallSpec;
}

export interface AppDraft extends Resource {
  metadata: Metadata & { annotations: Record<string, string> };
  spec: AppSpec;
}

/** The annotations of an install that its App acts on. */
export const handedAnnotations = [
  annotations.existing,
  annotations.allowDataLoss,
  annotations.unknownFields,
  annotations.yieldRules,
  annotations.deletionTimeout,
  annotations.reconcileRequest,
] as const;

/** What an install notes on its App. */
export const appMarks = {
  /** The Package that the App was made from, as `packageIdOf` gives it. */
  packageId: 'strake.dev/package-id',
  /** The Secrets of the install's `spec.values`, with commas between. */
  values: 'strake.dev/values-from',
  /** The Secrets whose values must fit the Package's schema, with commas between. */
  valuesToCheck: 'strake.dev/values-to-check',
  /** The state of the install that the App was last asked to answer. */
  installState: 'strake.dev/install-state',
  /** The install itself deletes the App, so its resources are to go too. */
  uninstalling: 'strake.dev/uninstalling',
} as const;

/** Its install leaves its spec alone. */
export function isManuallyControlled({ metadata }: App): boolean {
  return metadata.annotations?.[annotations.manuallyControlled] !== undefined;
}

/** Names a version together with what it deploys, since a repository can change a Package in place. */
export function packageIdOf({ spec: { refName, version, template } }: { spec: PackageSpec }): string {
  return `${version}@${hash('sha256', canonicalJson([refName, template])).slice(0, 12)}`;
}

/** Whether the install's annotation approves this Package, by its id or by its version alone. */
export function isApprovedBy({ metadata }: InstallDraft, offered: { spec: PackageSpec }): boolean {
  return [packageIdOf(offered), offered.spec.version].includes(metadata.annotations?.[annotations.approved] ?? '');
}

const extension = 'ext.packaging.carvel.dev/';

/** The App that an install of this package stands for, before placeholder pull Secrets are added. */
export function appOf(install: InstallDraft, { spec: pkg }: { spec: PackageSpec }): AppDraft {
  const { name, namespace, annotations: given = {} } = install.metadata;
  if (!pkg.template) {
    throw new StrakeError(`the Package ${pkg.refName} ${pkg.version} has no spec.template`, { code: 'invalid' });
  }
  const { fetch, template, deploy } = structuredClone(pkg.template.spec);
  for (const [index, step] of fetch?.entries() ?? []) useSecret(step, given[`${extension}fetch-${index}-secret-name`]);
  customize(template ?? [], install);
  return {
    apiVersion: apiVersionOf(carvel.app),
    kind: carvel.app.kind,
    metadata: {
      name,
      namespace,
      annotations: {
        ...pick(given, handedAnnotations),
        [annotations.packageRefName]: pkg.refName,
        [annotations.packageVersion]: pkg.version,
        [appMarks.packageId]: packageIdOf({ spec: pkg }),
        ...valuesMarksOf(install, template ?? []),
      },
    },
    spec: { ...runSettingsOf(install.spec), fetch, template, deploy },
  };
}

function valuesMarksOf(install: InstallDraft, template: readonly JsonObject[]): Record<string, string> {
  const values = valuesSecretsOf(install.spec);
  const isChecked = install.metadata.annotations?.[annotations.checkValues] !== 'false' && !hasOverlayValues(install);
  // Where Helm takes the values, a field that the schema requires may come by annotation.
  const isHelm = template.find((step) => step.ytt || step.helmTemplate)?.helmTemplate;
  const checked = isHelm ? [...helmValuesSecretsOf(install), ...values] : values;
  return { [appMarks.values]: values.join(), ...(isChecked && { [appMarks.valuesToCheck]: checked.join() }) };
}

/** The fields that only the installer may set. A Package's own values for them are dropped. */
export function runSettingsOf(spec: RunSettings): RunSettings {
  const { serviceAccountName, cluster, defaultNamespace, paused, canceled, noopDelete, syncPeriod, rollback } = spec;
  const { connectionDetails, writeConnectionSecretToRef, writeConnectionDetailsToVault, rollbackLimit } = spec;
  return {
    ...{ serviceAccountName, cluster, defaultNamespace, paused, canceled, noopDelete, syncPeriod, rollback },
    ...{ connectionDetails, writeConnectionSecretToRef, writeConnectionDetailsToVault, rollbackLimit },
  };
}

/** The Secrets of an install's `spec.values`. As in kapp-controller, all of a Secret's keys count, whatever `key` says. */
export function valuesSecretsOf({ values = [] }: PackageInstallSpec): string[] {
  return values.map(({ secretRef }, index) => {
    if (secretRef?.name) return secretRef.name;
    throw new StrakeError(`spec.values[${index}].secretRef.name is missing`, { code: 'invalid' });
  });
}

/** The Secrets that annotations add to the first Helm step's values. */
function helmValuesSecretsOf({ metadata }: InstallDraft): string[] {
  return secretsNamedBy(metadata.annotations ?? {}, `${extension}helm-template-values-from-secret-name`);
}

/** Whether the values are ytt overlays, and so are no plain data. */
export function hasOverlayValues({ metadata }: InstallDraft): boolean {
  return metadata.annotations?.[`${extension}ytt-data-values-overlays`] !== undefined;
}

function useSecret(step: JsonObject, name: string | undefined): void {
  const kinds = ['image', 'imgpkgBundle', 'http', 'git'];
  const source = kinds.map((kind) => objectAt(step, kind)).find(Boolean) ?? objectAt(step, 'helmChart', 'repository');
  if (source && name !== undefined) source.secretRef = { name };
}

function customize(steps: readonly JsonObject[], install: InstallDraft): void {
  const given = install.metadata.annotations ?? {};
  const first = (...kinds: string[]) =>
    steps.flatMap((step) => kinds.map((kind) => objectAt(step, kind))).find(Boolean);
  const [ytt, helm] = [first('ytt'), first('helmTemplate')];
  if (helm) {
    helm.name = given[`${extension}helm-template-name`] ?? helm.name;
    helm.namespace = given[`${extension}helm-template-namespace`] ?? helm.namespace;
    addValues(helm, helmValuesSecretsOf(install));
  }
  if (ytt) addFiles(ytt, secretsNamedBy(given, `${extension}ytt-paths-from-secret-name`));

  const values = valuesSecretsOf(install.spec);
  const taker = first('ytt', 'helmTemplate');
  if (taker) (taker === ytt && hasOverlayValues(install) ? addFiles : addValues)(taker, values);
}

/** The values of an annotation and of its variants with a `.suffix`, in the order of the suffixes. */
function secretsNamedBy(given: Record<string, string>, annotation: string): string[] {
  const keys = Object.keys(given).filter((key) => key === annotation || key.startsWith(`${annotation}.`));
  return keys.sort().flatMap((key) => given[key] ?? []);
}

const secretRefs = (names: readonly string[]): Json[] => names.map((name) => ({ secretRef: { name } }));

function addValues(step: JsonObject, secrets: readonly string[]): void {
  if (secrets.length > 0) step.valuesFrom = [...objectsAt(step, 'valuesFrom'), ...secretRefs(secrets)];
}

function addFiles(ytt: JsonObject, secrets: readonly string[]): void {
  if (secrets.length === 0) return;
  const pathsFrom = [...objectsAt(ytt, 'inline', 'pathsFrom'), ...secretRefs(secrets)];
  ytt.inline = { ...objectAt(ytt, 'inline'), pathsFrom };
}

export function installReferenceOf({ metadata }: App) {
  return metadata.ownerReferences?.find(
    ({ kind, name }) => kind === carvel.packageInstall.kind && name === metadata.name,
  );
}

/** By name and not by UID, which a restored backup does not keep. */
export function belongsToInstall(app: App): boolean {
  return installReferenceOf(app) !== undefined || app.metadata.annotations?.[annotations.packageRefName] !== undefined;
}
