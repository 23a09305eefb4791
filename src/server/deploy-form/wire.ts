// What the deploy form is sent, and sends.

import type { Failure } from '../../api/index.ts';
import type { InstallKind } from '../../installs/index.ts';
import type { CatalogItem, PackageId } from '../catalog/index.ts';
import type { Review } from '../installs/wire.ts';
import type { ValuesForm } from '../values/index.ts';

export type { Halt } from '../../installs/index.ts';

type UpgradableKind = 'packageInstall' | 'release' | 'clusterRelease' | 'cli';

/** A package to install, or an install to upgrade. */
export type Subject = PackageId | { kind: UpgradableKind; name: string };

export type Approval = 'Automatic' | 'Manual';

/** How an install stands, which is where its form starts. */
export interface Installed {
  version?: string;
  constraint: string;
  /** What lies in a Secret has a placeholder here, such as `(hidden-1a2b3c)`. Sent back, that keeps the value. */
  values: string;
  /** Whether any of its values lie in Secrets. */
  hasHiddenValues: boolean;
  /** Where else it gets values from. They stay, and count as defaults here. */
  otherValues: string[];
  /** Absent where it deploys through a kubeconfig or a provider config. */
  serviceAccount?: string;
  approval?: Approval;
}

/** What a form needs that no choice in it changes. */
export interface DeployContext {
  package: Pick<CatalogItem, 'kind' | 'name' | 'title' | 'icon' | 'version'>;
  /** Highest first. None where the install names one archive. */
  versions: string[];
  installed?: Installed;
  /** It is deployed once, with the user's own rights: there is no controller, account or policy. */
  direct?: boolean;
  /** Absent where the user may not list them. */
  serviceAccounts?: string[];
  mayMakeAccount: boolean;
  /** Whether a request may be `direct`. */
  mayDoWithoutAccount: boolean;
}

/** The version that a constraint comes to, and the form for its values. */
export interface VersionForm extends ValuesForm {
  version: string;
  /** Why there are no fields. Values can still be written as YAML. */
  unreadable?: Failure;
}

export interface NameCheck {
  /** Why a new install cannot have the name, or why that is not known. */
  refusal?: Failure;
}

export interface DeployRequest {
  /** Of a new install. */
  name?: string;
  constraint: string;
  values: string;
  /** Without one, a new install gets an account with just the rights that it needs, and an upgrade keeps its own. */
  serviceAccount?: string;
  /** Has a new Carvel package deployed once, with the user's own rights and no PackageInstall. */
  direct?: boolean;
  approval?: Approval;
  /** Takes over objects that exist and are nobody's. */
  adopt?: boolean;
  allowDowngrade?: boolean;
  /** Consent to the loss of the data that the review names. */
  allowDataLoss?: boolean;
  /** Takes the values from the Helm release of this name, so that they never pass through the browser. */
  takeOver?: boolean;
  /** That of the preview which the user has seen. A deploy that would do anything else is refused. */
  digest?: string;
}

export interface DeployPreview extends Review {
  version: string;
  /** As they will be stored, with their texts hidden. */
  values: string;
  /** `adopt` is a way past one of the obstacles, and no ceiling rules it out. */
  mayAdopt: boolean;
  /** The higher version that was installed or tried before. */
  downgradeFrom?: string;
  account?: { name: string; isNew: boolean; grants: string[]; lacks: string[] };
}

export interface Deployed {
  kind: InstallKind;
  name: string;
}

/** What the next run of an install would change, as its spec is now. */
export type PendingChanges = Pick<DeployPreview, 'digest' | 'changes' | 'unchanged' | 'warnings'>;
