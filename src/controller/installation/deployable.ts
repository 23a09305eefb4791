import type { DeleteSettings, DeployedStatus, DeploySettings, PipelineStatus } from '../../api/index.ts';
import type { Wording } from '../../base/index.ts';
import type { AppRecord, DeleteOptions, DeployOptions, RunResult } from '../../deploy/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import type { Target } from '../clusters/index.ts';
import type { Pass, Product } from '../pipeline/index.ts';

export type InstallationStatus = PipelineStatus & DeployedStatus;

/** What is to be deployed, and how. */
export interface Shipment {
  product: Product;
  settings: DeploySettings;
  /** The package's or the chart's. It is kept in the history, for a rollback to report. */
  version?: string;
  /** As in `Produced`. A revision of the history has none. */
  id?: string;
}

export interface Produced extends Omit<Shipment, 'settings'> {
  /** Changes with the spec, the sources and the values. It is the same in another process, and tells nothing of a Secret. */
  id: string;
  description: string;
  /** An install's. They are kept with the revision's manifests, for whoever rolls back to it. */
  values?: string;
  /** What this product asks of its deploys, over the spec's settings. */
  overrides?: Partial<DeploySettings>;
}

/** How one object of a kind is deployed. An `Installation` adds drift, health, rollbacks and a deletion that ends. */
export interface Deployable<Item> {
  kind: 'app' | 'release';
  /** Throws `not-found` where the identity is gone. */
  connect(pass: Pass<Item>): Promise<Target>;
  /** Whether the identity is a service account of the object's own namespace, and so ends with it. */
  runsAsAccount(object: Item): boolean;
  settings(object: Item, target: Target): DeploySettings;
  /** Fetches and renders. Give the same product for as long as nothing has changed: an idle sync then ends here. */
  produce(pass: Pass<Item>, target: Target, settings: DeploySettings): Promise<Produced>;
  /** The revision that is to be held instead of what `produce` gives. */
  heldRevision?(object: Item): number | undefined;
  /** Undefined where a deletion leaves the resources and the record standing. */
  deleteSettings(object: Item, signal: AbortSignal): Promise<DeleteSettings | undefined> | DeleteSettings | undefined;
  /** How to get rid of the object while its identity or its cluster is gone. */
  waysToFinishDeleting(object: Item): string[];
  wording: Wording;

  /** In place of `deployApp`, for a kind that does more around it. Repairs do not come here. */
  deploy?(client: KubeClient, options: DeployOptions, pass: Pass<Item>): Promise<RunResult>;
  /** In place of `deployApp`, for a repair. A throw asks for a whole sync. */
  restore?(client: KubeClient, options: DeployOptions, pass: Pass<Item>): Promise<RunResult>;
  /** In place of `deleteApp`. */
  delete?(client: KubeClient, options: DeleteOptions, pass: Pass<Item>): Promise<RunResult>;
  /** After every sync that reached the cluster, however it ended. It must not throw. */
  inspect?(pass: Pass<Item>, target: Target, record: AppRecord | undefined): Promise<void>;
  /** The last step of every sync that has got this far, idle or not. It can still wait, or fail the run. */
  finish?(pass: Pass<Item>): Promise<void>;
}
