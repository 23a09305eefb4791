import { backoffMs, canonicalJson, messageOf, sleep, stringAt } from '../../base/index.ts';
import { matchesWildcard } from '../../deploy/index.ts';
import type { ManagerSettings } from '../../installs/index.ts';
import { parseSettings } from '../../installs/index.ts';
import type { KubeClient, ObjectName, ResourceType } from '../../kube/index.ts';
import { groupKindOf, type LiveObject } from '../../manifest/index.ts';
import { Cache } from '../../sources/index.ts';
import { Events } from './events.ts';
import type { Fence } from './fence.ts';
import { changeFinalizers, type FinalizerChange } from './finalizers.ts';
import { Informer, type InformerOptions, type Served } from './informer.ts';
import { Inputs } from './inputs.ts';
import type { Log } from './log.ts';
import { Membership } from './membership.ts';
import type { Metrics } from './metrics.ts';
import { Queue, type QueueContext } from './queue.ts';
import type { Reason, Reconciler } from './reconciler.ts';
import { loadSettings } from './settings.ts';
import { RunSlots } from './slots.ts';
import { StatusWriter } from './status-writer.ts';

/**
 * At most this many downloads run at once: for periodic syncs, and for changed objects. After a restart every object has
 * a download, and they must not all start git together. The second limit is high, so that sources which hang do not reach it.
 */
const mostAside = { routine: 16, other: 128 };

export interface RuntimeOptions {
  /** The controller's own identity. It never writes an app's resources. */
  client: KubeClient;
  /** The same identity on a connection of its own: a Lease's renewal must not queue behind a burst of deploys. */
  leaseClient: KubeClient;
  /** The writes of `client` must pass it, as must those of every client that is made later. */
  fence: Fence;
  log: Log;
  metrics: Metrics;
  /** Holds the Leases and the configuration. */
  namespace: string;
  /** Its Packages are visible in every namespace. */
  globalNamespace: string;
  /** Patterns of the namespaces whose objects are reconciled; all by default. */
  onlyNamespaces?: readonly string[];
  concurrency: number;
  /** Stops the controller. */
  signal: AbortSignal;
}

/** What a registered reconciler works with. */
export interface Registration<Item extends Served> {
  store: Informer<Item>;
  status: StatusWriter<Item>;
  /** Does nothing for an object that is gone or another replica's. `interrupt` cancels the run in flight. */
  enqueue(name: ObjectName, reason: Reason, options?: { interrupt?: boolean }): void;
  /** Gives the object as it is afterwards; undefined if it is gone. */
  finalizers(object: Item, change: FinalizerChange, signal: AbortSignal): Promise<Item | undefined>;
}

/** What reconcilers plug into. Register them and ask for informers first, then call `run`. */
export class Runtime {
  readonly client: KubeClient;
  readonly fence: Fence;
  readonly log: Log;
  readonly metrics: Metrics;
  readonly namespace: string;
  readonly signal: AbortSignal;
  readonly events: Events;
  /** The download cache. */
  readonly cache = new Cache();
  /** Replaced when the configuration changes: read it anew in each run. */
  settings: ManagerSettings = parseSettings({ carvel: {}, strake: {}, where: '', apiHost: '' }, () => {});

  readonly #globalNamespace: string;
  readonly #onlyNamespaces: readonly string[] | undefined;
  readonly #turns: Pick<QueueContext, 'slots' | 'slotsAside'>;
  readonly #inputs: Inputs;
  readonly #membership: Membership;
  readonly #informers = new Map<string, Informer<Served>>();
  readonly #queues: Pick<Queue<Served>, 'reshare' | 'objects' | 'enqueueAll' | 'interruptAll'>[] = [];
  #configuring: Promise<void> = Promise.resolve();

  constructor(options: RuntimeOptions) {
    const { client, fence, log, metrics, namespace, signal } = options;
    this.client = client;
    this.fence = fence;
    this.log = log;
    this.metrics = metrics;
    this.namespace = namespace;
    this.#globalNamespace = options.globalNamespace;
    this.signal = signal;
    this.events = new Events(client, log);
    this.#onlyNamespaces = options.onlyNamespaces;
    const slotsFor = (count: number) => new RunSlots(count, () => this.#membership.isCongested);
    const slots = slotsFor(options.concurrency);
    this.#turns = { slots, slotsAside: { routine: slotsFor(mostAside.routine), other: slotsFor(mostAside.other) } };
    this.#inputs = new Inputs(client, log, signal);
    const reshare = () => Promise.all(this.#queues.map((queue) => queue.reshare()));
    const onLapse = () => {
      for (const queue of this.#queues) queue.interruptAll('the Lease has lapsed');
    };
    this.#membership = new Membership({ client: options.leaseClient, namespace, log, fence, reshare, onLapse });

    metrics.gauge('replicas', () => [[{}, this.#membership.replicas]]);
    metrics.gauge('queue_depth', () => [[{}, slots.waiting]]);
    metrics.gauge('objects', () =>
      this.#queues.flatMap(({ objects }) => (fence.isOpen ? objects : [])).map((object) => [labelsOf(object), 1]),
    );
  }

  /** Its Packages are visible in every namespace. */
  get globalNamespace(): string {
    return this.settings.strakeConfig.globalNamespace?.trim() || this.#globalNamespace;
  }

  /** It has read the cluster and holds its Lease. */
  get isReady(): boolean {
    return this.#membership.isMember;
  }

  /** Whether this controller, in any replica, reconciles the objects of a namespace. */
  serves(namespace = ''): boolean {
    return this.#onlyNamespaces?.some((pattern) => matchesWildcard(pattern, namespace)) ?? true;
  }

  /** Informers of the same kind and options are shared. No reconciler runs before every informer has synced. */
  informer<Item extends Served = LiveObject>(type: ResourceType, options: InformerOptions = {}): Informer<Item> {
    const id = `${groupKindOf(type)} ${canonicalJson(options)}`;
    const { client, log, signal } = this;
    const informer = this.#informers.get(id) ?? new Informer<Served>(client, type, { ...options, log, signal });
    this.#informers.set(id, informer);
    return informer as unknown as Informer<Item>;
  }

  /** `selection` narrows the objects that are reconciled. */
  register<Item extends Served>(reconciler: Reconciler<Item>, selection?: InformerOptions): Registration<Item> {
    const { client, fence, log, metrics } = this;
    const store = this.informer<Item>(reconciler.type, selection);
    const owns = (object: Served, shard: string) =>
      this.serves(object.metadata.namespace ?? reconciler.namespaceOf?.(object as Item)) &&
      this.#membership.owns(shard);
    const queue = new Queue(reconciler, store, { ...this.#turns, inputs: this.#inputs, fence, log, metrics, owns });
    this.#queues.push(queue);
    return {
      store,
      status: new StatusWriter(client, store, log, () => this.#membership.isCongested || this.#turns.slots.waiting > 0),
      enqueue: (name, reason, options) => queue.enqueue(name, reason, options),
      finalizers: (object, change, signal) => changeFinalizers(client, store, object, change, signal),
    };
  }

  /** Resolves when every informer that has been asked for has its first list. */
  synced(): Promise<unknown> {
    return Promise.all([this.#inputs.synced, ...[...this.#informers.values()].map((informer) => informer.synced)]);
  }

  /** Resolves when the signal has aborted and every run has ended. */
  async run(): Promise<void> {
    const { signal } = this;
    const stopped = new Promise((resolve) => signal.addEventListener('abort', resolve));
    await Promise.race([stopped, this.synced().then(() => this.#configure())]);
    await this.#membership.run(signal);
  }

  /** Calls back each time that the settings have been read, the first time included. */
  onConfigured(listener: () => void): void {
    this.#configurationListeners.push(listener);
  }

  readonly #configurationListeners: (() => void)[] = [];

  readonly #onConfiguration = {
    wake: () => {
      this.#configuring = this.#configuring.then(() => this.#configure());
    },
  };

  async #configure(): Promise<void> {
    const { client, namespace, log, signal } = this;
    for (let failures = 0; !signal.aborted; failures++) {
      try {
        const settings = await loadSettings(
          { client, inputs: this.#inputs, namespace, log, signal },
          this.#onConfiguration,
        );
        if (canonicalJson(settings) !== canonicalJson(this.settings)) {
          this.settings = settings;
          log.info('the configuration has changed');
          for (const queue of this.#queues) queue.enqueueAll('configuration');
        }
        for (const listener of this.#configurationListeners) listener();
        return;
      } catch (error) {
        log.warn({ cause: messageOf(error) }, 'cannot read the configuration; trying again');
        await sleep(backoffMs(failures, 200, 10_000), signal).catch(() => {});
      }
    }
  }
}

function labelsOf(object: Served): Record<string, string> {
  const status = (...path: (string | number)[]) => stringAt(object, 'status', ...path) ?? '';
  // A Release's conditions are Crossplane's, and its phase is what the others have as their condition.
  const condition = status('phase') || status('conditions', 0, 'type');
  return { kind: object.kind, condition, health: status('health', 'state') };
}
