import type { Failure, PipelineStatus } from '../../api/index.ts';
import type { ResourceType } from '../../kube/index.ts';
import type { Mask } from '../../mask/index.ts';
import type { Log, ReconcileRun, Served } from '../runtime/index.ts';
import type { PendingProgress, Report } from './report.ts';

/**
 * What sets one kind apart. The pipeline does the rest: finalizer, pausing, timers, retries, progress, conditions,
 * Events and logs.
 */
export interface KindDefinition<Item extends Served, Status extends PipelineStatus> {
  type: ResourceType;
  /** The first is added. All are removed. */
  finalizers: readonly [string, ...string[]];
  controls(object: Item): Controls;
  /** Called once for each object that this replica serves. */
  open(context: ObjectContext<Item, Status>): ObjectReconciler<Item>;
  /** For a kind whose status has another form than an App's. */
  statusForm?: { read(object: Item): Status; write(status: Status, object: Item): object };
  /** Objects with the same value go to the same replica. */
  shardOf?(object: Item): string;
  /** The namespace that a cluster-scoped object counts under. */
  namespaceOf?(object: Item): string | undefined;
  /** The runs whose outcome kctrl waits for, besides a deletion: that of every new spec, or only that of its `kick`. */
  kctrlWaitsFor?: 'changes' | 'kicks';
  /** A change to one of these cancels the run in flight. */
  urgentAnnotations?: readonly string[];
}

export interface Controls {
  /** The `friendlyDescription` of an object that starts no run. */
  pausedAs?: string;
  /** Set during a deletion, it halts that too. */
  canceled?: boolean;
  /** Throws where the spec's period cannot be read. Without it, an object runs only when something changes. */
  syncMs?(): number;
}

/**
 * How a run ends, unless it throws. `waiting` leaves the object `Reconciling` or `Deleting` and holds no worker. `failed`
 * reports another object's failure. Neither is retried: the reconciler must have a watch that enqueues the object.
 */
export type Outcome = ({ state: 'succeeded' | 'waiting' } | { state: 'failed'; failure: Failure }) & {
  /** Stays in the status after the run. */
  progress?: PendingProgress;
  /** When to run again, in place of the sync period. */
  afterMs?: number;
};

export const succeeded: Outcome = { state: 'succeeded' };

/** Reconciles one object, and keeps what is known of it between runs. A throw fails the run, which is then retried. */
export interface ObjectReconciler<Item> {
  /** Moves the cluster toward the spec. */
  sync(run: ObjectRun<Item>): Promise<Outcome>;
  /** Undoes drift, with no fetch or render. False asks for a `sync` instead. */
  repair?(run: ObjectRun<Item>): Promise<boolean>;
  /** Runs in place of `sync` while the object is paused. The status says so only once this gives true. */
  pause?(run: ObjectRun<Item>): Promise<boolean>;
  /** Once it has succeeded, the finalizer is removed. */
  remove(run: ObjectRun<Item>): Promise<Outcome>;
}

/** What an object's reconciler has for as long as its object is served here. */
export interface ObjectContext<Item, Status extends PipelineStatus> {
  /** As it was when its latest run began. */
  readonly object: Item;
  readonly paused: boolean;
  readonly report: Report<Status>;
  readonly log: Log;
  /** Aborts when the object is gone or another replica's. */
  readonly signal: AbortSignal;
  /** Goes on applying a deploy's mask after its run: it knows the app's own secrets, and the names that must stay readable. */
  keepMask(mask: Mask): void;
  enqueue(reason: string, options?: { interrupt?: boolean }): void;
  emit(type: 'Normal' | 'Warning', reason: string, message: string): void;
}

export interface ObjectRun<Item> extends ReconcileRun {
  readonly object: Item;
  /** The run began only because the sync period has passed, so nothing that the controller watches has changed. */
  readonly isIdle: boolean;
  /** Adds the finalizer. Call it before the first write, so that an object that has deployed nothing is deleted at once. */
  addFinalizer(): Promise<void>;
}
