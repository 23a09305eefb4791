import {
  type App,
  annotations,
  appMarks,
  isApprovedBy,
  type Package,
  type PackageInstall,
  packageIdOf,
} from '../../../api/index.ts';
import { StrakeError } from '../../../base/index.ts';
import { isLowerVersion } from '../../../catalog/index.ts';

/** The version that the install stands at. A restored install has no status, but its App knows. */
export function standingVersion({ status }: PackageInstall, app: App | undefined): string | undefined {
  const given = app?.metadata.annotations?.[annotations.packageVersion];
  if (!app?.spec.rollback) return given ?? status?.lastAttemptedVersion;
  return app.status?.rollback?.version ?? status?.lastAttemptedVersion ?? given;
}

/** The version that runs again after a failed upgrade was rolled back. Asking for that one is no downgrade. */
function restoredVersion(app: App | undefined): string | undefined {
  const { failedUpgrade: failed, lastSucceededVersion } = app?.status ?? {};
  return failed && !failed.rollingBack && !failed.rollbackFailure ? lastSucceededVersion : undefined;
}

export interface Decision {
  /** What the App is to be made from. Without one it stays as it is. */
  deploy?: Package;
  pending?: Package;
}

/** What to do about the version that fits best. Throws rather than go down unasked. */
export function decide(
  install: PackageInstall,
  app: App | undefined,
  { best, versions, standing }: { best: Package; versions: readonly Package[]; standing: string | undefined },
): Decision {
  const given = install.metadata.annotations ?? {};
  if (standing === undefined) return { deploy: best };
  const { refName, version } = best.spec;
  const isSamePackage = (app?.metadata.annotations?.[annotations.packageRefName] ?? refName) === refName;
  const floor = restoredVersion(app) ?? standing;
  if (isSamePackage && isLowerVersion(version, floor) && given[annotations.downgradable] === undefined) {
    throw new StrakeError(`the best version on offer, ${version}, is lower than ${floor}, which was last attempted`, {
      code: 'needs-consent',
      waysOn: [
        `to go down, annotate the install with ${annotations.downgradable}: ""`,
        'to have an earlier revision back, set spec.rollback',
      ],
    });
  }

  // During a rollback the App's mark is that of the version that was rolled away from.
  const standingId = app?.spec.rollback ? undefined : app?.metadata.annotations?.[appMarks.packageId];
  const isStanding = (one: Package) =>
    standingId ? packageIdOf(one) === standingId : isSamePackage && one.spec.version === standing;
  if (install.spec.upgradeApproval !== 'Manual' || isStanding(best) || isApprovedBy(install, best))
    return { deploy: best };
  return { deploy: versions.find(isStanding), pending: best };
}
