// What the pages of installs are sent.

import type { PendingUpgrade, RunProgress } from '../../api/index.ts';
import type { ErrorCode } from '../../base/index.ts';
import type { LogEvent, Standing } from '../../deploy/index.ts';
import type { PackageId } from '../catalog/wire.ts';
import type { Problem } from '../wire.ts';

/** `cli` is an app deployed from the command line, and `helm` a release that only Helm knows of. */
export type InstallKind = 'packageInstall' | 'app' | 'release' | 'clusterRelease' | 'cli' | 'helm';

/** A cluster-scoped Release counts as lying in the namespace that it deploys to. */
export interface InstallRef {
  kind: InstallKind;
  namespace: string;
  name: string;
}

export type InstallState =
  | 'ready'
  /** Its last deploy succeeded, and nothing is known of its health. */
  | 'deployed'
  | 'progressing'
  /** Deployed, but not usable now. */
  | 'unhealthy'
  | 'failed'
  | 'paused'
  | 'deleting'
  /** Its deletion cannot go on. */
  | 'stuck';

export interface InstallRow extends InstallRef {
  /** Unique in its cluster. */
  id: string;
  state: InstallState;
  /** In a line: why it is not ready. */
  cause?: string;
  /** The package, the chart or the address that it is made from. */
  source?: string;
  version?: string;
  upgrade?: { version: string; awaitsApproval?: boolean };
  /** The revision at which a rollback holds it. */
  heldAt?: number;
  /** Of an app that the dashboard deployed from the catalog with its user's own rights, and can upgrade. */
  catalogKind?: PackageId['kind'];
  createdAt?: string;
}

export interface ListStatus {
  /** Why the cluster cannot be reached. The rows are then the last that were known. */
  unreachable?: string;
  /** The kinds that this user may not list. */
  forbidden: InstallKind[];
  /** Set where the user may not list all namespaces, and only these were searched. */
  onlyIn?: string[];
  /** The cluster serves none of the controller's kinds. */
  lacksController: boolean;
}

/** The first has every row. Later ones have those that changed. */
export interface ListUpdate {
  first: boolean;
  rows: InstallRow[];
  removed: string[];
  status: ListStatus;
}

/** Something that is wrong, or is waited for. */
export interface Cause {
  /** The object, as messages name it. */
  resource?: string;
  message: string;
  code?: ErrorCode;
  details?: readonly string[];
  waysOn?: readonly string[];
  /** The container at fault, with its last lines. */
  log?: { namespace: string; pod: string; container: string; lines: string[] };
  /** Something has gone wrong, as opposed to taking its time. */
  faulty: boolean;
}

/** What an install's own object or record says. */
export interface Overview extends InstallRow {
  uid: string;
  /** What the catalog calls it. */
  package?: PackageId;
  revision?: number;
  facts: [label: string, value: string][];
  failure?: Cause;
  /** What the controller found, for where the objects cannot be read from here. */
  reported: Cause[];
  progress?: RunProgress;
  pendingUpgrade?: PendingUpgrade;
  /** The install that writes this App, or the app that keeps this Helm release. */
  keptBy?: InstallRef;
  connection?: { secret?: { namespace: string; name: string }; vault?: string; keys: string[] };
}

/** The tree is sent flat, each object after its owner. */
export interface ResourceNode {
  key: string;
  kind: string;
  namespace: string;
  name: string;
  depth: number;
  state: Standing['state'];
  cause?: string;
  /** In a few words: `2/2 ready`, `LoadBalancer 10.0.0.1`. */
  summary?: string;
  createdAt?: string;
}

export interface Address {
  /** A URL, or a host and port. */
  address: string;
  /** The object that offers it. */
  resource: string;
}

/** What is in the cluster for an install. */
export interface Contents {
  resources: ResourceNode[];
  causes: Cause[];
  addresses: Address[];
  /** What could not be read, and why. */
  gaps: string[];
}

export interface InstallEvent {
  uid: string;
  resource: string;
  warning: boolean;
  reason: string;
  message: string;
  count: number;
  time: string;
}

export interface InstallView {
  /** Null while there is no such install. */
  overview: Overview | null;
  contents: Contents;
  events: { items: InstallEvent[]; forbiddenIn: string[] };
  may: { change: boolean; delete: boolean };
  unreachable: string | null;
}

export interface RevisionEntry {
  number: number;
  status: 'succeeded' | 'failed' | 'pending' | 'interrupted' | 'deleting';
  startedAt?: string;
  description: string;
  /** Its manifests are stored, so it can be compared and rolled back to. */
  isKept: boolean;
}

export interface ValuesSource {
  name: string;
  /** It lies in a Secret, and has no text until that is asked for. */
  secret: boolean;
  text?: string;
}

export interface SecretEntry {
  key: string;
  value: string;
  /** The value is not text, and is given in base64. */
  binary: boolean;
}

export interface DeletionPlan {
  goes: Fate[];
  stays: Fate[];
  gaps: string[];
}

export interface Fate {
  kind: string;
  namespace: string;
  name: string;
  reason?: string;
}

export interface DeletionWish {
  /** Of the install that was reviewed. */
  uid: string;
  keepResources?: boolean;
  /** Finishes a deletion that the controller cannot. */
  ownRights?: boolean;
}

export type LogEntry = LogEvent | { type: 'notice'; text: string };

export interface Notes {
  format: 'markdown' | 'text';
  text?: string;
}

/** `~` is a remark, and has the margin of an unchanged line. */
export type DiffLine = [sign: '+' | '-' | ' ' | '~', text: string];

/** What a deploy does to one object, or how two revisions of it differ. Secrets' values are masked. */
export interface ResourceChange {
  kind: string;
  namespace: string;
  name: string;
  action: 'create' | 'update' | 'adopt' | 'replace' | 'delete' | 'release';
  remark?: string;
  lines: DiffLine[];
}

/** Unless it is `finished`, the change goes on after the reply. */
export interface Outcome {
  finished: boolean;
}

/** An update of one cluster's installs, or why there will be none. */
export type FleetUpdate = { cluster: string } & ({ update: ListUpdate } | { problem: Problem });
