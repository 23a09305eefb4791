// What the page of repositories is sent, and sends.
import type { Failure } from '../../api/index.ts';
import type { PackageKind } from '../catalog/index.ts';
import type { Outage } from '../wire.ts';

export type { RepositoryInstall, RepositoryInstalls } from '../../installs/index.ts';

/** `helm` is a HelmRepository. The others are what a PackageRepository can fetch. */
export type SourceType = 'helm' | 'imgpkgBundle' | 'image' | 'git' | 'http' | 'inline';

export interface RepositorySettings {
  name: string;
  type: SourceType;
  /** As it is shown: without a login or a query. Sent back unchanged, it keeps those. */
  url: string;
  /** Of git. */
  ref?: string;
  /** Which tags of a bundle, an image or a git repository are followed. */
  constraints?: string;
  subPath?: string;
  /** The charts to list. A registry has no index, and needs them. */
  charts?: string[];
  skipTlsVerify?: boolean;
  syncPeriod?: string;
  paused?: boolean;
}

export interface RepositoryRow extends RepositorySettings {
  kind: PackageKind;
  namespace: string;
  state: 'synced' | 'syncing' | 'failed' | 'paused' | 'deleting';
  failure?: Failure;
  /** Packages' versions, or charts. A failed sync leaves those of the last good one on offer. */
  offers?: number;
  /** Changes with what it offers. */
  digest?: string;
  /** Only its name: what it holds never leaves the cluster. `own` if this page made it. */
  secret?: { name: string; own: boolean };
}

export interface RepositoryList {
  rows: RepositoryRow[];
  globalNamespace: string;
  /** The kinds that the user may add, by namespace: this one and the global one. */
  mayAdd: Record<string, PackageKind[]>;
  gaps: string[];
  /** Why the cluster cannot be reached. The rows are then the last that were known. */
  unreachable?: Outage;
}

/** They are replaced as a whole, and never sent back. */
export interface Credentials {
  username?: string;
  password?: string;
  token?: string;
  sshKey?: string;
  accessKeyId?: string;
  secretAccessKey?: string;
}

/** What else a login's Secret holds. In an edit, one that is absent stays, and one that is empty goes. */
export interface LoginSettings {
  caCertificate?: string;
  knownHosts?: string;
  /** Of S3. */
  region?: string;
  endpoint?: string;
  /** For a global repository: the namespaces whose installs may use it, as patterns with commas. */
  shareWith?: string;
}

export interface Login extends Credentials, LoginSettings {
  /** The credentials stay as they are. */
  keep?: boolean;
}

/** What an edit starts from. */
export interface StoredRepository extends Pick<RepositoryRow, 'secret'> {
  settings: RepositorySettings;
  /** Absent if the Secret is missing, or the user may not read it. */
  login?: LoginSettings;
  /** The Secret holds more than a CA certificate, and so has to be shared to be used from elsewhere. */
  hasCredentials: boolean;
  /** Changes with the spec and with the Secret. */
  version: string;
}

export interface RepositoryForm extends RepositorySettings {
  /** With neither, an edit keeps the login that there is, and cannot move to another server. */
  login?: Login;
  /** A Secret that exists, whose login is then meant for this address; empty for none. */
  secretName?: string;
  /** The files of an inline repository. */
  files?: Record<string, string>;
  /** That of what was edited. If the repository has another by now, nothing is written. */
  version?: string;
  /** The ids of installs that are to follow it from now on. */
  follow?: string[];
}

/** What becomes of a removed repository's own Secret. `unused` deletes it if no install can be using it. */
export type LoginRemoval = 'keep' | 'delete' | 'unused';

/** What it takes to add a package's repository to another cluster. */
export interface Origin {
  form: RepositoryForm;
  global: boolean;
  /** Logins are not copied between clusters. */
  needsLogin: boolean;
}
