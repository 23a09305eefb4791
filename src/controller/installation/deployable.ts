import {
  type App,
  belongsToInstall,
  carvel,
  type DeleteSettings,
  type DeployedStatus,
  type DeploySettings,
  type PipelineStatus,
  type Release,
} from '../../api/index.ts';
import type { Wording } from '../../base/index.ts';
import type { DeleteOptions, RunCallbacks, RunOptions, RunResult, StoredRecord } from '../../deploy/index.ts';
import type { DesiredState } from '../../installs/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import type { Mask } from '../../mask/index.ts';
import type { Destination } from '../clusters/index.ts';
import type { ObjectRun } from '../pipeline/index.ts';

export type Installable = App | Release;
export type InstallationStatus = PipelineStatus & DeployedStatus;

/** What a run is to deploy: what the spec asks for, or a revision of the history. */
export interface Candidate {
  /** Changes with the spec, the sources and the values. A revision of the history has none. */
  id?: string;
  /** Reused while the inputs are unchanged, so that a periodic sync can stop after an identity check. */
  content: { mask: Mask };
  /** The package's, which the status reports once it is deployed. */
  version?: string;
  /** The record as it has just been read, if the manifests are those that are stored with its last revision. */
  recalledFrom?: StoredRecord;
  desiredState(): DesiredState;
}

/** A revision in Helm's record. It has no desired state of its own, since Helm may have made it. */
export interface HelmRevision extends Omit<Candidate, 'desiredState'> {
  helmRevision: number;
}

/** What sets Apps and Releases apart. An `Installation` does the rest. */
export interface Deployable<Item extends Installable> {
  kind: 'app' | 'release';
  wording: Wording;
  /** Throws `not-found` where the identity is gone. */
  connect(run: ObjectRun<Item>): Promise<Destination>;
  /** Whether the identity is a service account of the object's own namespace, and so ends with it. */
  runsAsAccount(object: Item): boolean;
  /** What the spec says about every deploy, repairs and rollbacks included. */
  settings(object: Item, destination: Destination): DeploySettings;
  /** Reads the values and fetches the sources. */
  resolve(run: ObjectRun<Item>, destination: Destination): Promise<Candidate & { id: string }>;
  /** Calls `deployInstall`, and keeps the kind's own notes on it. Repairs do not come here. */
  deploy(client: KubeClient, desired: DesiredState, callbacks: RunCallbacks, run: ObjectRun<Item>): Promise<RunResult>;
  /** Undefined where a deletion leaves the resources and the record standing. */
  deleteSettings(object: Item, signal: AbortSignal): Promise<DeleteSettings | undefined> | DeleteSettings | undefined;
  /** How to get rid of the object while its identity or its cluster is gone. */
  waysToFinishDeleting(object: Item): string[];
  helm?: HelmOperations<Item>;
}

/** A chart's stored revisions are handled through Helm's record, in place of the engine's history. */
export interface HelmOperations<Item> {
  /** Rolls back to a revision once, however often it is called. */
  hold(client: KubeClient, revision: number, options: RunOptions, run: ObjectRun<Item>): Promise<RunResult>;
  /** Undoes drift. A throw asks for a whole sync. */
  repair(client: KubeClient, options: RunOptions, run: ObjectRun<Item>): Promise<RunResult>;
  /** The revision to go back to, if the latest is an upgrade that has not succeeded. */
  rollbackTarget(destination: Destination, run: ObjectRun<Item>): Promise<number | undefined>;
  delete(client: KubeClient, options: DeleteOptions, run: ObjectRun<Item>): Promise<RunResult>;
}

/** Who the history says has deployed. Asking the server for the identity's name would cost each account a request. */
export function authorOf(object: Installable): string {
  const { namespace, name } = object.metadata;
  const kind = belongsToInstall(object as App) ? carvel.packageInstall.kind : object.kind;
  const account = object.spec.serviceAccountName;
  return `${kind} ${namespace ? `${namespace}/` : ''}${name}${account ? ` as ${account}` : ''}`;
}
