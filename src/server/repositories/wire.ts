// What the page of repositories is sent, and sends.
import type { Failure } from '../../api/index.ts';
import type { PackageKind } from '../catalog/index.ts';

/** `helm` is a HelmRepository. The others are what a PackageRepository can fetch. */
import type { Outage } from '../wire.ts';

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

export interface Login {
  username?: string;
  password?: string;
  token?: string;
  sshKey?: string;
  knownHosts?: string;
  caCertificate?: string;
  /** For a global Helm repository: the namespaces whose Releases may use it, as patterns with commas. */
  shareWith?: string;
}

export interface RepositoryForm extends RepositorySettings {
  /** With neither, an edit keeps the login that there is. */
  login?: Login;
  /** A Secret that exists; empty for none. */
  secretName?: string;
  /** The files of an inline repository. */
  files?: Record<string, string>;
}

/** What it takes to add a package's repository to another cluster. */
export interface Origin {
  form: RepositoryForm;
  global: boolean;
  /** Logins are not copied between clusters. */
  needsLogin: boolean;
}
