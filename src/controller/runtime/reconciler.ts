import type { Tenant } from '../../base/index.ts';
import type { ObjectName, ResourceType } from '../../kube/index.ts';
import type { LiveObject } from '../../manifest/index.ts';
import type { Mask } from '../../mask/index.ts';
import type { CloudIdentity } from '../../sources/index.ts';
import type { Served } from './informer.ts';
import type { Log } from './log.ts';

/** When to run again if nothing changes. */
export interface Next {
  /** Never, by default. */
  afterMs?: number;
  /** After n failures in a row the pause is up to 2ⁿ seconds, or `afterMs` if that is less. */
  failed?: boolean;
}

/** Why a run began. The queue's own reasons are listed here, and a caller of `enqueue` may give any other text. */
export type Reason =
  'start' | 'unfinished' | 'spec' | 'metadata' | 'deletion' | 'timer' | 'retry' | 'configuration' | (string & {});

/** The reason for a run that is only to repair. Like a deletion, it goes before other changes. */
export const driftReason = 'drift';

export interface ReconcileRun {
  /** Aborts on a newer spec, a deletion, a changed input, a hand-over, a lapsed Lease and a shutdown. */
  readonly signal: AbortSignal;
  readonly reasons: ReadonlySet<Reason>;
  /** By `performance.now`: when its last reason came up, or its object's last run ended. Older reads are of no use to it. */
  readonly dueAt: number;
  /** Other runs were waiting for their turn when it began. */
  readonly isInBurst: boolean;
  readonly log: Log;
  /** The object's namespace, and its budget, which lasts from run to run. */
  readonly tenant: Tenant;
  /** Knows every Secret that `read` has given. The log, Events and the status pass it. */
  readonly mask: Mask;
  /**
   * Reads a Secret, ConfigMap or ServiceAccount with the controller's rights, so the caller must see to it that the
   * name is one that the object may use. When it appears, goes or gets other content, the object is run again.
   */
  read(type: ResourceType, name: ObjectName): Promise<LiveObject | undefined>;
  /** Does something that may hang, such as a download, without keeping other runs waiting. */
  aside<Result>(work: () => Promise<Result>): Promise<Result>;
  /** Lets other runs start: this one mostly waits from here on. */
  stepAside(): void;
  /** Set by a dry run outside the controller's pod, which must not ask this machine's cloud for an identity. */
  standInForCloud?(identity: CloudIdentity): CloudIdentity;
}

export interface Reconciler<Item extends Served> {
  type: ResourceType;
  /**
   * Moves one object toward its spec. It never runs twice at once for a name, in this replica or across replicas.
   * A throw is logged and retried with back-off.
   */
  reconcile(object: Item, run: ReconcileRun): Promise<Next | undefined>;
  /** The object is gone, or now another replica's. Its run is being canceled: end whatever else that waits for. */
  dropped?(object: Item): void;
  /** After `dropped`, once no run of the object is under way: discard what is kept for it. */
  forget?(object: Item): void;
  /** Whether new labels or annotations cancel the run in flight, as a new generation does. By default they queue another. */
  interrupts?(after: Item, before: Item): boolean;
  /** Objects with the same value go to the same replica. By default namespace and name. */
  shardOf?(object: Item): string;
  /** The namespace that a cluster-scoped object counts under, for a controller that serves only some. */
  namespaceOf?(object: Item): string | undefined;
}
