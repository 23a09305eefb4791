import {
  annotations,
  carvel,
  hasOverlayValues,
  type Package,
  type PackageInstall,
  valuesSecretsOf,
} from '../../api/index.ts';
import { decodeText, StrakeError } from '../../base/index.ts';
import { type CatalogEntry, choosePackage, isLowerVersion, type ValuesFile } from '../../catalog/index.ts';
import type { StoredRecord } from '../../deploy/index.ts';
import {
  type AccessPlan,
  applyPackageInstall,
  awaitOutcome,
  draftPackageInstall,
  generatedName,
  kubernetesVersionAt,
  type PackageInstallPlan,
  readDirectPackage,
  readTarget,
  readValues,
  tidyPackageInstall,
} from '../../installs/index.ts';
import { findPackage, packageItem, requireKind, type Visit } from '../catalog/index.ts';
import { notFromCatalog } from './direct.ts';
import { draftDirectPackage } from './direct-package.ts';
import type { Draft, Installer, Resolved } from './installer.ts';
import { renderPackage } from './render-package.ts';
import type { DeployWish, Installed } from './wire.ts';
import { checkWritable } from './writable.ts';

const tidyTimeoutMs = 30 * 60_000;

export async function newPackageInstall(visit: Visit, refName: string): Promise<Installer> {
  const entry = await findPackage(visit, refName);
  const installer = installerOf(visit, entry);
  return {
    ...installer,
    draft: (wish, resolved) =>
      wish.direct ? draftDirectPackage(visit, wish, packageOf(entry, resolved)) : installer.draft(wish, resolved),
  };
}

export async function directPackageUpgrade(visit: Visit, record: StoredRecord): Promise<Installer> {
  const { name } = record.head.app;
  const present = await readDirectPackage(visit, record);
  if (!present) throw notFromCatalog(name);
  const { refName, version, values } = present;
  const entry = await findPackage(visit, refName);
  return {
    ...installerOf(visit, entry),
    direct: true,
    installed: { version, constraint: version, values, otherValues: [] },
    draft: (wish, resolved) => draftDirectPackage(visit, wish, packageOf(entry, resolved), { name, version }),
  };
}

function packageOf({ refName, versions }: CatalogEntry, { version }: Resolved): Package {
  const found = versions.find(({ spec }) => spec.version === version);
  if (found) return found;
  throw new Error(`${refName} was resolved to ${version}, which it does not have`);
}

export async function packageUpgrade(visit: Visit, name: string): Promise<Installer> {
  requireKind(visit, 'carvel');
  const { client, namespace, signal } = visit;
  const live = await readTarget(client, { kind: 'packageInstall', namespace, name }, signal);
  const { packageRef, serviceAccountName, upgradeApproval = 'Automatic' } = live.spec;
  const own = generatedName({ namespace, name }, 'values');
  const others = valuesSecretsOf(live.spec).filter((secret) => secret !== own);
  const filesIn = (secrets: string[]) =>
    readValues(client, { ...live, spec: { values: secrets.map((name) => ({ secretRef: { name } })) } }, { signal });
  const [entry, inherited, ownFiles] = await Promise.all([
    findPackage(visit, packageRef?.refName ?? ''),
    filesIn(others),
    // One that is gone is made anew.
    filesIn(valuesSecretsOf(live.spec).includes(own) ? [own] : []).catch((error) =>
      error instanceof StrakeError && error.code === 'not-found' ? [] : Promise.reject(error),
    ),
  ]);
  const installed: Installed = {
    version: live.status?.version,
    constraint: packageRef?.versionSelection?.constraints || '>=0.0.0',
    values: ownFiles.map(({ name, bytes }) => decodeText(bytes, name)).join('\n---\n'),
    otherValues: others.map((secret) => `Secret ${secret}`),
    serviceAccount: serviceAccountName,
    approval: upgradeApproval,
  };
  return installerOf(visit, entry, { live, installed, inherited });
}

interface Present {
  live: PackageInstall;
  installed: Installed;
  inherited: ValuesFile[];
}

function installerOf(visit: Visit, entry: CatalogEntry, present?: Present): Installer {
  const { client, namespace, signal } = visit;
  const { refName, versions } = entry;
  const { live, installed, inherited } = present ?? {};
  const { title = refName, icon, version = '' } = packageItem(entry) ?? {};
  // An install's own rule stands while its constraint does. A new range admits prereleases only by naming one.
  const admitsPrereleases = (constraint: string) =>
    constraint === installed?.constraint
      ? Boolean(live?.spec.packageRef?.versionSelection?.prereleases)
      : /\d-\w/.test(constraint.replace(/\+\S*/g, ''));

  async function resolve(constraints: string): Promise<Resolved> {
    const kept = live?.spec.packageRef?.versionSelection?.prereleases;
    const prereleases = admitsPrereleases(constraints) ? (kept ?? {}) : undefined;
    const owner = { namespace, name: live?.metadata.name ?? '', spec: live?.spec ?? {} };
    const { spec } = await choosePackage(versions, {
      packageRef: { refName, versionSelection: { constraints, prereleases } },
      annotations: live?.metadata.annotations,
      kubernetesVersion: () => kubernetesVersionAt(client, owner, signal),
    });
    if (live && hasOverlayValues(live)) return { version: spec.version };
    const unchecked = live?.metadata.annotations?.[annotations.checkValues] === 'false';
    const schema = spec.valuesSchema?.openAPIv3 ?? undefined;
    return { version: spec.version, model: { kind: 'carvel', schema, inherited, unchecked } };
  }

  async function draft(wish: DeployWish, { version }: Resolved): Promise<Draft> {
    const target = { kind: 'packageInstall', namespace, name: live?.metadata.name ?? wish.name ?? '' } as const;
    const last = live?.status?.lastAttemptedVersion;
    const downgradeFrom = last && isLowerVersion(version, last) ? last : undefined;
    const plan = await draftPackageInstall(
      client,
      target,
      {
        refName,
        constraints: wish.constraint,
        prereleases: admitsPrereleases(wish.constraint),
        serviceAccountName: wish.serviceAccount,
        values: wish.values || installed?.values ? wish.values : undefined,
        upgradeApproval: wish.approval === (installed?.approval ?? 'Automatic') ? undefined : wish.approval,
        existing: wish.adopt ? 'adopt' : undefined,
        allowDowngrade: downgradeFrom !== undefined,
      },
      signal,
      // They have been checked in a worker.
      async () => {},
    );
    const { spec } = plan.install;
    return {
      ...{ kind: target.kind, name: target.name, downgradeFrom },
      isNew: !live,
      serviceAccount: spec.serviceAccountName,
      warnings: [
        ...(spec.paused ? ['It is paused, so nothing changes until it is resumed.'] : []),
        ...(spec.rollback ? ['This ends the rollback that holds it.'] : []),
        ...(needsApproval(plan) ? [`New versions wait for approval. This approves ${version}.`] : []),
      ],
      checkAllowed: () => checkWritable(visit, carvel.packageInstall, plan.install, !live),
      render: () => renderPackage(visit, plan, { ...target, kind: 'app' }),
      apply: (access) => apply(visit, plan, access),
    };
  }

  return {
    package: { kind: 'carvel', name: refName, title, icon, version },
    versions: versions.map(({ spec }) => spec.version),
    ...{ installed, resolve, draft },
  };
}

function needsApproval({ live, install, package: { spec } }: PackageInstallPlan): boolean {
  return live !== undefined && live.status?.version !== spec.version && install.spec.upgradeApproval === 'Manual';
}

async function apply(
  { client, signal }: Visit,
  draft: PackageInstallPlan,
  access: AccessPlan | undefined,
): Promise<void> {
  const { target, live, change } = draft;
  // Whoever confirms has just reviewed this version, and its values must not reach the one before.
  const approval = needsApproval(draft) && { [annotations.approved]: draft.package.spec.version };
  const metadata = { annotations: { ...change.metadata.annotations, ...approval } };
  const plan = { ...draft, access, change: { metadata, spec: { ...change.spec, rollback: null } } };
  await applyPackageInstall(client, plan, signal);
  if (!live) return;

  const tidy = async (signal: AbortSignal) => {
    const settled = await awaitOutcome(client, target, { signal });
    await tidyPackageInstall(client, plan, settled, { signal });
    if (!approval || settled.outcome !== 'succeeded') return;
    // Or it would also approve whatever that version's Package is changed to.
    const body = { metadata: { annotations: { [annotations.approved]: null } } };
    await client.patch(carvel.packageInstall, target, { format: 'merge', body }, { signal });
  };
  // The install's page shows a failure. Rights that are not taken back now go with the next upgrade that succeeds.
  tidy(AbortSignal.timeout(tidyTimeoutMs)).catch(() => {});
}
