// What the pages of installs are sent.

import type { Failure, PendingUpgrade, RunProgress } from '../../api/index.ts';
import type { HealthState, LogEvent } from '../../deploy/index.ts';
import type {
  Cause,
  HistoryEntry,
  InstallKind,
  InstallRef,
  InstallState,
  InstallSummary,
  Notes,
  Presence,
  ValuesSource,
} from '../../installs/index.ts';
import type { PackageId } from '../catalog/wire.ts';
import type { Outage, Problem } from '../wire.ts';

export type { Cause, InstallKind, InstallRef, InstallState, Notes, ValuesSource };
export type InstallRow = InstallSummary;
export type RevisionEntry = HistoryEntry;

export interface ListStatus {
  /** Why the cluster cannot be reached. The rows are then the last that were known. */
  unreachable?: Outage;
  /** The kinds that this user may not list. */
  forbidden: InstallKind[];
  /** That is all which the cluster serves. */
  isAllForbidden: boolean;
  /** Set where the user may not list all namespaces, and only these were searched. */
  onlyIn?: string[];
  /** The cluster serves none of the controller's kinds. */
  lacksController: boolean;
  /** It serves them, and no replica is at work. */
  isControllerStopped: boolean;
}

/** The `first` has every row, and later ones those that changed. While the cluster cannot be reached, none has any. */
export interface ListUpdate {
  first: boolean;
  rows: InstallRow[];
  removed: string[];
  status: ListStatus;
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
  /** `digest` is what an approval must send. */
  pendingUpgrade?: PendingUpgrade & { digest: string };
  /** The install that writes this App, or the app that keeps this Helm release. */
  keptBy?: InstallRef;
  isRunFromElsewhere?: boolean;
  connection?: { secret?: { namespace: string; name: string }; vault?: string; keys: string[] };
}

/** The tree is sent flat, each object after its owner. */
export interface ResourceNode {
  key: string;
  kind: string;
  namespace: string;
  name: string;
  depth: number;
  state: HealthState['state'];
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
  unreachable: Outage | null;
}

export interface SecretEntry {
  key: string;
  value: string;
  /** The value is not text, and is given in base64. */
  binary: boolean;
}

/** What a deploy or a rollback would do. */
export interface Review {
  /** The change is refused without it, and once it would do anything else. */
  digest: string;
  changes: ResourceChange[];
  unchanged: number;
  /** What holds data and would be deleted. The change needs consent to that. */
  dataLoss: string[];
  /** Why the changes are not known, or not field by field. The controller may still succeed. */
  failure?: Failure;
  /** Why the change would be refused. */
  obstacles: Failure[];
  warnings: string[];
}

export interface RollbackPlan extends Review {
  /** The install is paused, and the rollback ends that. */
  resumes: boolean;
  /** The rights that its service account gets. */
  grants: string[];
}

export interface DeletionPlan extends Pick<Review, 'digest' | 'obstacles'> {
  /** What holds data comes first. */
  goes: DeletionEntry[];
  stays: DeletionEntry[];
  /** A chart's hooks, which run as part of the deletion. */
  hooks: DeletionEntry[];
  gaps: string[];
}

export interface DeletionEntry {
  key: string;
  kind: string;
  namespace: string;
  name: string;
  reason?: string;
  holdsData?: boolean;
}

/** What is left of an install that is gone. */
export interface Remains {
  /** Those of the objects that were asked about which are not known to be gone, by their keys. */
  remaining: Record<string, Presence>;
  /** The account, roles and values that were made for it, with the plan of their deletion. */
  leftovers: DeletionPlan;
}

export type LogEntry = LogEvent | { type: 'notice'; text: string };

/** `~` is a remark, and has the margin of an unchanged line. */
export type DiffLine = [sign: '+' | '-' | ' ' | '~', text: string];

/** What a deploy does to one object, or how two revisions of it differ. Secrets' values are masked. */
export interface ResourceChange {
  kind: string;
  namespace: string;
  name: string;
  action: 'create' | 'update' | 'adopt' | 'replace' | 'delete' | 'release';
  remark?: string;
  /** What it does to a workload: `replaces its pods`. */
  effects?: string[];
  lines: DiffLine[];
}

/** Unless it is `finished`, the change goes on after the reply. */
export interface Outcome {
  finished: boolean;
}

/** An update of one cluster's installs, or why there is none for now. */
export type FleetUpdate = { cluster: string } & ({ update: ListUpdate } | { problem: Problem });

export interface DeletionChoice {
  keepResources?: boolean;
  /** Finishes a deletion that the controller cannot. */
  ownRights?: boolean;
}
