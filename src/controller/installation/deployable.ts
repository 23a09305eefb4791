import type { DeleteSettings, DeployedStatus, DeploySettings, PipelineStatus } from '../../api/index.ts';
import type { Wording } from '../../base/index.ts';
import type { AppRecord, DeleteOptions, DeployOptions, RunCallbacks, RunResult } from '../../deploy/index.ts';
import type { DesiredManifests } from '../../installs/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import type { Mask } from '../../mask/index.ts';
import type { Destination } from '../clusters/index.ts';
import type { ObjectRun } from '../pipeline/index.ts';
import type { ReconcileRun } from '../runtime/index.ts';

export type InstallationStatus = PipelineStatus & DeployedStatus;

/** What is to be deployed. */
export type Shipment = ManifestShipment | OwnShipment;

interface ShipmentBase {
  /** As in `ResolvedSpec`. A revision of the history has none. */
  id?: string;
  /** The same object for as long as nothing has changed, so that an idle sync can end after comparing it. */
  content: { mask: Mask };
  /** The package's. It is kept in the history, for a rollback to report. */
  version?: string;
}

export interface ManifestShipment extends ShipmentBase {
  desiredState(): DesiredManifests;
  /** After a deploy that succeeded. Repairs do not come here. */
  afterDeploy?(client: KubeClient, desired: DesiredManifests, result: RunResult, run: ReconcileRun): Promise<void>;
}

/** For a kind that does more around a deploy, and so has a `restore` of its own too. */
export interface OwnShipment extends ShipmentBase {
  deploy(client: KubeClient, callbacks: RunCallbacks, run: ReconcileRun): Promise<RunResult>;
}

/** How one object of a kind is deployed. An `Installation` adds drift, health, rollbacks and a deletion that ends. */
export interface Deployable<Item> {
  kind: 'app' | 'release';
  /** Throws `not-found` where the identity is gone. */
  connect(run: ObjectRun<Item>): Promise<Destination>;
  /** Whether the identity is a service account of the object's own namespace, and so ends with it. */
  runsAsAccount(object: Item): boolean;
  settings(object: Item, destination: Destination): DeploySettings;
  /** Reads the values and fetches the sources. */
  resolve(run: ObjectRun<Item>, destination: Destination): Promise<Shipment & { id: string }>;
  /** The revision that is to be held instead of what `resolve` gives. */
  heldRevision?(object: Item): number | undefined;
  /** Undefined where a deletion leaves the resources and the record standing. */
  deleteSettings(object: Item, signal: AbortSignal): Promise<DeleteSettings | undefined> | DeleteSettings | undefined;
  /** How to get rid of the object while its identity or its cluster is gone. */
  waysToFinishDeleting(object: Item): string[];
  wording: Wording;

  /** In place of deploying the manifests again, for a repair. A throw asks for a whole sync. */
  restore?(
    client: KubeClient,
    options: Pick<DeployOptions, 'app' | 'policy'> & RunCallbacks,
    run: ObjectRun<Item>,
  ): Promise<RunResult>;
  /** In place of `deleteApp`. */
  delete?(client: KubeClient, options: DeleteOptions, run: ObjectRun<Item>): Promise<RunResult>;
  /** After every sync that reached the cluster, however it ended. It must not throw. */
  inspect?(run: ObjectRun<Item>, destination: Destination, record: AppRecord | undefined): Promise<void>;
  /** The last step of every sync that has got this far, idle or not. It can still wait, or fail the run. */
  finish?(run: ObjectRun<Item>): Promise<void>;
}
