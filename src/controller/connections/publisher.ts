import { EventEmitter, once } from 'node:events';
import type { ConnectionSpec, Trouble } from '../../api/index.ts';
import {
  backoffMs,
  canonicalJson,
  clipped,
  formatDuration,
  groupBy,
  messageOf,
  StrakeError,
} from '../../base/index.ts';
import { appLabel } from '../../deploy/index.ts';
import { keyOf } from '../../manifest/index.ts';
import { Mask } from '../../mask/index.ts';
import { type Destination, SharedFeed } from '../clusters/index.ts';
import type { InstallationStatus } from '../installation/index.ts';
import { listed, type ObjectContext } from '../pipeline/index.ts';
import type { ReconcileRun, Runtime, Served } from '../runtime/index.ts';
import { type Detail, extract, type Lookup, lookUp, parseDetails, type Scope, troubleWith } from './details.ts';
import { type Values, writeSecret } from './secret.ts';
import { writeToVault } from './vault.ts';

const defaultTimeoutMs = 5 * 60_000;

/** One spec's details, and the watches on their objects. */
interface Task {
  id: string;
  spec: ConnectionSpec;
  details: Detail[];
  scope: Scope;
  destination: Destination;
  stop: AbortController;
  watched: Map<string, AbortController>;
  failures: number;
  retry?: NodeJS.Timeout;
  /** The reading under way, and the one that is to follow it. */
  running?: Promise<void>;
  queued?: Promise<void>;
}

/**
 * Publishes one object's connection details, all or none, and again whenever one changes. That goes on between runs,
 * so a source that is down holds no new address back. `status.unpublished` says what is lacking.
 */
export class DetailsPublisher {
  readonly #runtime: Runtime;
  readonly #context: ObjectContext<Served, InstallationStatus>;
  readonly #events = new EventEmitter();
  #task: Task | undefined;

  constructor(runtime: Runtime, context: ObjectContext<Served, InstallationStatus>) {
    this.#runtime = runtime;
    this.#context = context;
  }

  /** Call it before a deploy, so that the status names the fields while the deploy still waits. */
  follow(spec: ConnectionSpec, destination: Destination, scope: Scope): void {
    const { connectionDetails = [], writeConnectionSecretToRef, writeConnectionDetailsToVault } = spec;
    const id = canonicalJson([
      connectionDetails,
      writeConnectionSecretToRef,
      writeConnectionDetailsToVault,
      scope.namespace,
    ]);
    if (this.#task?.id === id && this.#task.destination.client === destination.client) return;
    this.stop();
    if (connectionDetails.length === 0) {
      this.#context.report.amend({ unpublished: undefined });
      return;
    }
    const details = parseDetails(connectionDetails, scope);
    this.#task = {
      id,
      spec,
      details,
      scope,
      destination,
      stop: new AbortController(),
      watched: new Map(),
      failures: 0,
    };
    this.refresh();
  }

  /** Resolves once every detail, as it is now, is published. */
  async settle(run: ReconcileRun, timeoutMs = defaultTimeoutMs): Promise<void> {
    const task = this.#task;
    if (!task) return;
    const { report } = this.#context;
    const timeout = AbortSignal.timeout(Math.min(Math.ceil(timeoutMs), 2 ** 31 - 1));
    const signal = AbortSignal.any([run.signal, timeout]);
    await run.aside(() => this.#enqueue(task));
    for (let lacking = report.status.unpublished; lacking; lacking = report.status.unpublished) {
      run.signal.throwIfAborted();
      if (timeout.aborted) {
        throw new StrakeError(`the connection details are not published after ${formatDuration(timeoutMs)}`, {
          code: 'timeout',
          details: lacking.map(({ resource, cause }) => `${resource}: ${cause}`),
        });
      }
      run.stepAside();
      report.announce();
      report.step('wait');
      report.progress({ waitingFor: lacking }, { show: true });
      await once(this.#events, 'read', { signal }).catch(() => {});
    }
  }

  refresh(): void {
    if (this.#task) void this.#enqueue(this.#task);
  }

  stop(): void {
    this.#task?.stop.abort();
    clearTimeout(this.#task?.retry);
    for (const watch of this.#task?.watched.values() ?? []) watch.abort();
    this.#task = undefined;
  }

  /** Resolves after a reading that began no sooner than this call. */
  #enqueue(task: Task): Promise<void> {
    task.queued ??= Promise.resolve(task.running).then(() => {
      task.queued = undefined;
      task.running = this.#publish(task);
      return task.running;
    });
    return task.queued;
  }

  async #publish(task: Task): Promise<void> {
    const context = this.#context;
    if (task !== this.#task || context.paused || context.object.metadata.deletionTimestamp) return;
    const { values, troubles } = await this.#read(task);
    if (troubles.length === 0) troubles.push(...(await this.#write(task, values)));
    if (task !== this.#task) return;
    const { unpublished: wasLacking, failure, progress } = context.report.status;
    context.report.amend({ unpublished: troubles.length > 0 ? listed(troubles)[0] : undefined });
    this.#events.emit('read');
    clearTimeout(task.retry);
    // No watch tells of a right that is granted, or of a server that comes back.
    if (troubles.length > 0) task.retry = setTimeout(() => this.refresh(), backoffMs(task.failures++, 1000, 30_000));
    else task.failures = 0;
    if (wasLacking && troubles.length === 0 && failure?.code === 'timeout' && !progress)
      context.enqueue('connection details');
  }

  async #read(task: Task): Promise<{ values: Values; troubles: Trouble[] }> {
    const values = new Map<string, Buffer>();
    const byObject = groupBy(task.details, ({ object, version }) => `${keyOf(object)} ${version}`);
    const readOne = async (details: Detail[]): Promise<Trouble[]> => {
      const [first] = details;
      if (!first) return [];
      try {
        const lookup = await lookUp(task.destination.client, first, task.stop.signal);
        this.#watch(task, lookup);
        return details.flatMap((detail) => {
          const value = extract(detail, lookup, task.scope);
          if (typeof value === 'string') return troubleWith(detail, lookup.object, value);
          values.set(detail.key, value);
          return [];
        });
      } catch (error) {
        return details.map((detail) => troubleWith(detail, detail.object, clipped(messageOf(error), 300)));
      }
    };
    return { values, troubles: (await Promise.all([...byObject.values()].map(readOne))).flat() };
  }

  /** An object with an app's label is on the cluster's shared watch. Any other takes one of its own. */
  #watch(task: Task, { type, object, live }: Lookup): void {
    if (!type || task !== this.#task) return;
    const [key, appId] = [keyOf(object), live?.metadata.labels?.[appLabel]];
    const [id, otherId] = appId ? [`shared ${key}`, `own ${key}`] : [`own ${key}`, `shared ${key}`];
    if (task.watched.has(id)) return;
    task.watched.get(otherId)?.abort();
    task.watched.delete(otherId);
    const watch = new AbortController();
    task.watched.set(id, watch);
    let known = live?.metadata.resourceVersion;
    const feed = new SharedFeed(task.destination.client, task.destination.cluster.metadataCache);
    const onState = (now: Lookup['live']) => {
      if (now?.metadata.resourceVersion !== known) this.refresh();
      known = now?.metadata.resourceVersion;
    };
    feed.follow({ key, type, appId }, { onState, onError: () => this.refresh() }, watch.signal);
  }

  async #write({ spec, stop: { signal } }: Task, values: Values): Promise<Trouble[]> {
    const { writeConnectionSecretToRef: ref, writeConnectionDetailsToVault: vault } = spec;
    const { object } = this.#context;
    const home = object.metadata.namespace;
    // This goes on between runs, so the details have a mask of their own.
    const mask = new Mask();
    for (const [key, bytes] of values) mask.addFile(bytes, key);
    const troubles: Trouble[] = [];
    const note = (resource: string) => (error: unknown) =>
      troubles.push({ resource, cause: `cannot be written: ${clipped(mask.text(messageOf(error)), 300)}` });
    if (ref) {
      const name = { namespace: home ?? ref.namespace ?? '', name: ref.name };
      await writeSecret(this.#runtime.client, name, values, object, signal).catch(
        note(`Secret ${name.namespace}/${name.name}`),
      );
    }
    if (vault)
      await writeToVault(this.#runtime, vault, values, home, { mask, signal }).catch(note(`Vault entry ${vault.path}`));
    return troubles;
  }
}
