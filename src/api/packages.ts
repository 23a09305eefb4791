import type { JsonObject } from '../base/index.ts';
import type { ExistingPolicy } from '../deploy/index.ts';
import type { LiveObject } from '../manifest/index.ts';
import type { AppSpec, RunSettings } from './app.ts';
import type { Dependency } from './dependencies.ts';
import type { CommonStatus, DeployedStatus, PipelineStatus } from './status.ts';

export type PackageSpec = {
  refName: string;
  version: string;
  template?: { spec: AppSpec };
  valuesSchema?: { openAPIv3?: JsonObject | null };
  licenses?: string[];
  releasedAt?: string | null;
  releaseNotes?: string;
  capacityRequirementsDescription?: string;
  includedSoftware?: { displayName?: string; version?: string; description?: string }[];
  kubernetesVersionSelection?: { constraints?: string };
  kappControllerVersionSelection?: { constraints?: string };
};

export interface Package extends LiveObject {
  spec: PackageSpec;
}

export type PackageMetadataSpec = {
  displayName?: string;
  shortDescription?: string;
  longDescription?: string;
  iconSVGBase64?: string;
  providerName?: string;
  maintainers?: { name?: string }[];
  categories?: string[];
  supportDescription?: string;
};

export interface PackageMetadata extends LiveObject {
  spec: PackageMetadataSpec;
}

export type PackageRef = {
  refName?: string;
  versionSelection?: { constraints?: string; prereleases?: { identifiers?: string[] } };
};

export type PackageInstallSpec = RunSettings & {
  packageRef?: PackageRef;
  values?: { secretRef?: { name?: string; key?: string } }[];

  // Strake's additions.
  /** Installs that must be ready before this one is deployed, and that outlast it. */
  dependsOn?: Dependency[];
  /** `Manual`: another version waits in `status.pendingUpgrade` until it is approved. */
  upgradeApproval?: 'Automatic' | 'Manual';
};

/** A version that waits for approval, and what deploying it would do. */
export type PendingUpgrade = {
  version: string;
  /** What an approval must name. It changes with the Package, so nothing is approved unseen. */
  id: string;
  /** Of the plan that the diff shows. It changes with the values and the cluster too. */
  digest?: string;
  since: string;
  changes?: { create: number; update: number; delete: number };
  /** With Secrets' values masked. */
  diff?: string;
  /** The objects that would be deleted. */
  deletions?: string[];
  /** The data that it would delete without the consent that this needs. */
  dataLoss?: string[];
  /** What the package's roles and bindings would grant that they do not grant now. */
  newRights?: string[];
  /** What the install's own identity would need and lacks. */
  missingRights?: string[];
  /** The diff or a list was cut short. */
  truncated?: boolean;
  /** Why there is no diff. */
  error?: string;
};

export type PackageInstallStatus = CommonStatus &
  DeployedStatus & {
    /** The version that the App is set to, which need not be running yet. */
    version?: string;
    lastAttemptedVersion?: string;
    pendingUpgrade?: PendingUpgrade;
    /** The loosest ownership policy that the Package's author allows. */
    ceiling?: ExistingPolicy;
  };

export interface PackageInstall extends LiveObject {
  spec: PackageInstallSpec;
  status?: PackageInstallStatus;
}

export type PackageRepositorySpec = { fetch: JsonObject; paused?: boolean; syncPeriod?: string };

export type PackageRepositoryStatus = PipelineStatus & {
  /** Strake's addition: the last good sync, whose packages are the ones on offer. */
  catalog?: { digest: string; packages: number; syncedAt: string };
};

export interface PackageRepository extends LiveObject {
  spec: PackageRepositorySpec;
  status?: PackageRepositoryStatus;
}
