import { type DeleteSettings, withWaysOn } from '../../api/index.ts';
import { type ErrorCode, formatDuration, messageOf, StrakeError } from '../../base/index.ts';
import { type AppRecord, type AppRef, type DeployEvent, deleteApp, findRecord } from '../../deploy/index.ts';
import { findNamesake, homeOf } from '../../installs/index.ts';
import { type Destination, SharedFeed } from '../clusters/index.ts';
import type { Ordering } from '../dependencies/index.ts';
import { isGoing, reportOrphan } from '../orphans/index.ts';
import {
  deletionTimeoutMs,
  followProgress,
  type ObjectContext,
  type ObjectRun,
  type Outcome,
  succeeded,
} from '../pipeline/index.ts';
import type { Runtime } from '../runtime/index.ts';
import type { Deployable, Installable, InstallationStatus } from './deployable.ts';

const lostIdentity: readonly ErrorCode[] = ['unauthorized', 'forbidden'];
/** A way on in the status begins with this while a deletion is blocked, which tells the next process so. */
const waitForTimeout = 'or wait: after';

/** A deletion cannot go on, because the identity, its rights or the cluster is gone, or its settings cannot be read. */
class Blocked extends Error {
  override readonly cause: StrakeError;

  constructor(cause: StrakeError) {
    super(cause.message);
    this.cause = cause;
  }
}

/** Deletes an app with its own identity, and lets go of it when that identity is gone for good. */
export class Removal<Item extends Installable> {
  readonly #runtime: Runtime;
  readonly #context: ObjectContext<Item, InstallationStatus>;
  readonly #deployable: Deployable<Item>;
  readonly #ordering: Ordering;
  #blockedSince: number | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(
    runtime: Runtime,
    context: ObjectContext<Item, InstallationStatus>,
    deployable: Deployable<Item>,
    ordering: Ordering,
  ) {
    this.#ordering = ordering;
    this.#runtime = runtime;
    this.#context = context;
    this.#deployable = deployable;
    // An earlier process found the deletion blocked. Since when is not stored, so it counts from the deletion's start.
    const { deletionTimestamp } = context.object.metadata;
    const wasBlocked = context.report.status.failure?.waysOn?.some((wayOn) => wayOn.startsWith(waitForTimeout));
    if (deletionTimestamp && wasBlocked) this.#blockedSince = Date.parse(deletionTimestamp);
  }

  /** `record` and `lastDestination` are what this process knows of the app from before. */
  async carryOut(
    run: ObjectRun<Item>,
    record: AppRecord | undefined,
    lastDestination: Destination | undefined,
  ): Promise<Outcome> {
    const settings = await this.#settingsFor(run);
    if (!settings) return succeeded;
    const wait = this.#ordering.beforeDelete();
    if (!wait) await this.#deleteOrLetGo(run, settings, record, lastDestination);
    return wait ?? succeeded;
  }

  async #deleteOrLetGo(
    run: ObjectRun<Item>,
    settings: DeleteSettings | Blocked,
    record: AppRecord | undefined,
    lastDestination: Destination | undefined,
  ): Promise<void> {
    const { object, signal } = run;
    const endsWithNamespace = await isGoing(this.#runtime.client, object.metadata.namespace, signal);
    const isLocal = this.#deployable.runsAsAccount(object);
    const abandoned = { app: this.#homeRef(object), isLocal, known: record, server: lastDestination?.client.server };
    const letGo = (why: string) => reportOrphan(this.#runtime, run, abandoned, why);
    if (endsWithNamespace && isLocal) return letGo('its namespace is being deleted');
    try {
      if (settings instanceof Blocked) throw settings;
      await this.#delete(run, settings, record);
    } catch (error) {
      if (!(error instanceof Blocked)) {
        if (!signal.aborted) this.#blockedSince = undefined;
        throw error;
      }
      if (!record && (await this.#hasDeployedNothing(run))) return;
      if (endsWithNamespace) return letGo(`its namespace is being deleted, and ${error.message}`);
      const timeoutMs = deletionTimeoutMs(object, this.#runtime);
      this.#blockedSince ??= Date.now();
      const leftMs = this.#blockedSince + timeoutMs - Date.now();
      if (leftMs <= 0) return letGo(`for ${formatDuration(timeoutMs)}, ${error.message}`);
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.#context.enqueue('timeout'), Math.min(leftMs + 10, 2 ** 31 - 1)).unref();
      throw withWaysOn(error.cause, [
        ...error.cause.waysOn,
        ...this.#deployable.waysToFinishDeleting(object),
        `${waitForTimeout} ${formatDuration(timeoutMs)}, it is let go, and strake list --orphaned shows what was left`,
      ]);
    }
  }

  async #settingsFor({ object, signal }: ObjectRun<Item>): Promise<DeleteSettings | Blocked | undefined> {
    try {
      return await this.#deployable.deleteSettings(object, signal);
    } catch (error) {
      if (!(error instanceof StrakeError) || error.code !== 'invalid') throw error;
      return new Blocked(error);
    }
  }

  async #delete(run: ObjectRun<Item>, settings: DeleteSettings, lastKnownRecord: AppRecord | undefined): Promise<void> {
    const { object, signal, mask } = run;
    const progress = followProgress(this.#context, run, 'delete');
    const destination = await this.#deployable.connect(run).catch((error) => {
      throw error instanceof StrakeError && !signal.aborted && error.code !== 'unavailable'
        ? new Blocked(error)
        : error;
    });
    const { client, cluster, namespace, remote } = destination;
    const release = cluster.retain();
    const app: AppRef = { kind: this.#deployable.kind, namespace, name: object.metadata.name };
    const onEvent = (event: DeployEvent) => {
      if (event.type === 'deleted') this.#blockedSince = undefined;
      progress.onEvent(event);
    };
    try {
      if (remote) await run.aside(() => probe(destination, signal));
      if (remote && (await findNamesake(client, app, homeOf(object), signal))) return;
      const remove = this.#deployable.helm?.delete ?? deleteApp;
      const feed = new SharedFeed(client, cluster.metadataCache);
      await remove(client, { ...settings, app, signal, mask, onEvent, feed, lastKnownRecord }, run);
    } catch (error) {
      if (!(error instanceof StrakeError) || signal.aborted) throw error;
      throw lostIdentity.includes(error.code) || (remote && error.code === 'unavailable') ? new Blocked(error) : error;
    } finally {
      progress.end();
      release();
    }
  }

  /** The finalizer may be kapp-controller's, which adds it before it knows that it can deploy. */
  async #hasDeployedNothing({ object, signal }: ObjectRun<Item>): Promise<boolean> {
    if (this.#context.report.status.deploy?.kapp || !this.#deployable.runsAsAccount(object)) return false;
    return !(await findRecord(this.#runtime.client, this.#homeRef(object), signal));
  }

  /** Where the record of an app is that runs as a service account. */
  #homeRef({ metadata: { namespace = '', name } }: Item): AppRef {
    return { kind: this.#deployable.kind, namespace, name };
  }
}

/** A cluster that swallows packets would otherwise keep a deletion silent for a minute. */
const probeMs = 6000;

/** Throws `unavailable` unless the cluster answers promptly. */
async function probe({ client }: Destination, signal: AbortSignal): Promise<void> {
  const silence = new AbortController();
  const timer = setTimeout(() => silence.abort(new Error(`no answer in ${formatDuration(probeMs)}`)), probeMs);
  try {
    await client.request({ method: 'GET', path: '/version', signal: AbortSignal.any([signal, silence.signal]) });
  } catch (cause) {
    if (signal.aborted || (cause instanceof StrakeError && cause.code !== 'unavailable')) throw cause;
    throw new StrakeError(`the cluster at ${client.server} cannot be reached: ${messageOf(cause)}`, {
      code: 'unavailable',
      cause,
    });
  } finally {
    clearTimeout(timer);
  }
}
