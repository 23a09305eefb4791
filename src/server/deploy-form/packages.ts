// The form for a Carvel package: a new PackageInstall, a direct install, or the upgrade of either.

import { annotations, hasOverlayValues, type Package, type PackageInstall, valuesSecretsOf } from '../../api/index.ts';
import { decodeText, StrakeError } from '../../base/index.ts';
import { type CatalogEntry, choosePackage } from '../../catalog/index.ts';
import type { StoredRecord } from '../../deploy/index.ts';
import {
  directPackageDraft,
  generatedName,
  kubernetesVersionAt,
  packageInstallDraft,
  readDirectPackage,
  readTarget,
  readValues,
} from '../../installs/index.ts';
import { findPackage, packageItem, type RequestScope, requireKind } from '../catalog/index.ts';
import type { ChosenVersion, Installable } from './installable.ts';

export async function newPackageInstall(scope: RequestScope, refName: string): Promise<Installable> {
  const entry = await findPackage(scope, refName);
  const installable = installableOf(scope, entry);
  return {
    ...installable,
    draft: (request, version) =>
      request.direct
        ? directPackageDraft(scope, request, { chosen: packageOf(entry, version) })
        : installable.draft(request, version),
  };
}

/** Undefined where the last revision is not of a package, or the user may not read it. */
export async function directPackageUpgrade(
  scope: RequestScope,
  record: StoredRecord,
): Promise<Installable | undefined> {
  const present = await readDirectPackage(scope, record);
  if (!present) return undefined;
  const { refName, version: installed, values } = present;
  const entry = await findPackage(scope, refName);
  return {
    ...installableOf(scope, entry),
    direct: true,
    installed: { version: installed, constraint: installed, otherValues: [] },
    stored: { text: values, secret: true, inherited: [] },
    draft: (request, version) => directPackageDraft(scope, request, { chosen: packageOf(entry, version), installed }),
  };
}

function packageOf({ refName, versions }: CatalogEntry, version: string): Package {
  const found = versions.find(({ spec }) => spec.version === version);
  if (found) return found;
  throw new Error(`${refName} was resolved to ${version}, which it does not have`);
}

export async function packageUpgrade(scope: RequestScope, name: string): Promise<Installable> {
  requireKind(scope, 'carvel');
  const { client, namespace, signal } = scope;
  const live = await readTarget(client, { kind: 'packageInstall', namespace, name }, signal);
  const { packageRef, serviceAccountName, upgradeApproval = 'Automatic' } = live.spec;
  const own = generatedName({ namespace, name }, 'values');
  const others = valuesSecretsOf(live.spec).filter((secret) => secret !== own);
  const filesIn = (secrets: string[]) =>
    readValues(client, { ...live, spec: { values: secrets.map((name) => ({ secretRef: { name } })) } }, { signal });
  const [entry, inherited, ownFiles] = await Promise.all([
    findPackage(scope, packageRef?.refName ?? ''),
    filesIn(others),
    // One that is gone is made anew.
    filesIn(valuesSecretsOf(live.spec).includes(own) ? [own] : []).catch((error) =>
      error instanceof StrakeError && error.code === 'not-found' ? [] : Promise.reject(error),
    ),
  ]);
  const installed = {
    version: live.status?.version,
    constraint: packageRef?.versionSelection?.constraints || '>=0.0.0',
    otherValues: others.map((secret) => `Secret ${secret}`),
    serviceAccount: serviceAccountName,
    approval: upgradeApproval,
  };
  const stored = {
    text: ownFiles.map(({ name, bytes }) => decodeText(bytes, name)).join('\n---\n'),
    secret: true,
    // Overlays are no plain data, and give no defaults.
    inherited: hasOverlayValues(live) ? [] : inherited.map((file) => ({ ...file, secret: true })),
  };
  return installableOf(scope, entry, { live, installed, stored });
}

interface Present extends Pick<Installable, 'installed' | 'stored'> {
  live: PackageInstall;
}

function installableOf(scope: RequestScope, entry: CatalogEntry, present?: Present): Installable {
  const { client, namespace, signal } = scope;
  const { refName, versions } = entry;
  const { live, installed, stored } = present ?? {};
  const { title = refName, icon, version = '' } = packageItem(entry) ?? {};
  // An install's own rule stands while its constraint does. A new range admits prereleases only by naming one.
  const admitsPrereleases = (constraint: string) =>
    constraint === installed?.constraint
      ? Boolean(live?.spec.packageRef?.versionSelection?.prereleases)
      : /\d-\w/.test(constraint.replace(/\+\S*/g, ''));

  async function choose(constraints: string): Promise<ChosenVersion> {
    const kept = live?.spec.packageRef?.versionSelection?.prereleases;
    const prereleases = admitsPrereleases(constraints) ? (kept ?? {}) : undefined;
    const owner = { namespace, name: live?.metadata.name ?? '', spec: live?.spec ?? {} };
    const { spec } = await choosePackage(versions, {
      packageRef: { refName, versionSelection: { constraints, prereleases } },
      annotations: live?.metadata.annotations,
      kubernetesVersion: () => kubernetesVersionAt(client, owner, signal),
    });
    if (live && hasOverlayValues(live)) return { version: spec.version, model: { kind: 'overlay' } };
    const unchecked = live?.metadata.annotations?.[annotations.checkValues] === 'false';
    const schema = spec.valuesSchema?.openAPIv3 ?? undefined;
    return { version: spec.version, model: { kind: 'carvel', schema, unchecked } };
  }

  return {
    package: { kind: 'carvel', name: refName, title, icon, version },
    versions: versions.map(({ spec }) => spec.version),
    installed,
    stored,
    choose,
    draft: (request, version) =>
      packageInstallDraft(scope, request, {
        ...{ refName, version },
        prereleases: admitsPrereleases(request.constraint),
        present: live && { live, hasValues: Boolean(stored?.text) },
      }),
  };
}
