import type { DeploySettings } from '../../api/index.ts';
import { clippedLines, messageOf, StrakeError, worded } from '../../base/index.ts';
import type { AppRecord, AppRef, DeployEvent, DeployInput, RunCallbacks } from '../../deploy/index.ts';
import {
  type DesiredManifests,
  deployInstall,
  evaluatorsFor,
  findNamesake,
  homeOf,
  namesakeError,
  recallHeld,
} from '../../installs/index.ts';
import type { Mask } from '../../mask/index.ts';
import { type Destination, SharedFeed } from '../clusters/index.ts';
import type { Ordering } from '../dependencies/index.ts';
import {
  followProgress,
  type ObjectContext,
  type ObjectReconciler,
  type ObjectRun,
  type Outcome,
  succeeded,
} from '../pipeline/index.ts';
import type { Runtime, Served } from '../runtime/index.ts';
import { associationsOf } from './associations.ts';
import type { Deployable, InstallationStatus, ManifestShipment, Shipment } from './deployable.ts';
import { runDry } from './dry-run.ts';
import { refuseEndingNamespace } from './ending-namespace.ts';
import { Monitor } from './monitor.ts';
import { type Recalled, recalled, recallLast } from './recall.ts';
import { Removal } from './removal.ts';
import { planRepair } from './repair.ts';

/** The last deploy that got as far as writing, or found nothing to write. Drift is repaired towards it. */
interface Attempt {
  shipment: Shipment;
  record: AppRecord;
  succeeded: boolean;
  /** Some resource asks to be renewed as time passes. */
  renews: boolean;
}

/** Parses a shipment's manifests for one run of the engine. */
type Unpack = (shipment: ManifestShipment, input: Pick<DeployInput, 'mode'>) => DesiredManifests;

/** The course of whatever deploys resources with an identity of its own. */
export class Installation<Item extends Served, Status extends InstallationStatus> implements ObjectReconciler<Item> {
  readonly #context: ObjectContext<Item, Status>;
  readonly #deployable: Deployable<Item>;
  readonly #monitor: Monitor<Item, Status>;
  readonly #removal: Removal<Item, Status>;
  readonly #ordering: Ordering;
  #connection: { destination: Destination; release(): void } | undefined;
  #attempt: Attempt | undefined;
  /** Of the content before the attempt's. Its pods may still run, and an identity may have no right to a history. */
  #formerMask: Mask | undefined;
  #held: { number: number; recalled: Recalled } | undefined;

  constructor(
    runtime: Runtime,
    context: ObjectContext<Item, Status>,
    deployable: Deployable<Item>,
    ordering: Ordering,
  ) {
    this.#ordering = ordering;
    this.#context = context;
    this.#deployable = deployable;
    this.#monitor = new Monitor(context);
    this.#removal = new Removal(runtime, context, deployable, ordering);
    context.signal.addEventListener('abort', () => this.disconnect());
  }

  sync(run: ObjectRun<Item>): Promise<Outcome> {
    return this.#ordering.answeringDependants(() => this.#sync(run));
  }

  async #sync(run: ObjectRun<Item>): Promise<Outcome> {
    try {
      const destination = await this.#connect(run);
      const settings = this.#deployable.settings(run.object, destination);
      const shipment = await this.#ship(run, destination, settings).catch(async (error) => {
        await this.#resume(run, destination);
        throw error;
      });
      if ('state' in shipment) {
        await this.#resume(run, destination);
        return shipment;
      }
      if ('desiredState' in shipment && settings.dryRun)
        return await this.#runDry(run, destination, shipment).then(() => succeeded);
      const attempt = this.#attempt;
      const isSettled = attempt?.shipment.content === shipment.content && attempt.succeeded && !attempt.renews;
      if (run.isIdle && isSettled && this.#monitor.isWatching) this.#monitor.settle();
      else await this.#deploy(run, destination, shipment);
      if (this.#attempt) await this.#deployable.finish?.(run);
      return succeeded;
    } catch (error) {
      throw worded(error, this.#deployable.wording);
    } finally {
      const destination = this.#connection?.destination;
      if (destination && !run.signal.aborted) await this.#deployable.inspect?.(run, destination, this.#attempt?.record);
    }
  }

  async repair(run: ObjectRun<Item>): Promise<boolean> {
    try {
      const destination = await this.#connect(run);
      const attempt = this.#attempt;
      if (!attempt || !this.#canRestore(attempt) || this.#deployable.settings(run.object, destination).dryRun)
        return false;
      await this.#restore(run, destination, attempt);
      // Only a sync can tell that a deploy which had failed has now come good.
      return attempt.succeeded === this.#attempt?.succeeded;
    } catch (error) {
      run.signal.throwIfAborted();
      run.log.warn({ cause: messageOf(error) }, 'drift could not be repaired');
      return false;
    }
  }

  async remove(run: ObjectRun<Item>): Promise<Outcome> {
    this.#monitor.stop();
    this.#includeMasks(run);
    return this.#removal.carryOut(run, this.#attempt?.record, this.#connection?.destination).catch((error) => {
      throw worded(error, this.#deployable.wording);
    });
  }

  /** Stops watching and repairing, until the next sync. */
  disconnect(): void {
    this.#monitor.stop();
    this.#connection?.release();
    this.#connection = this.#attempt = this.#held = undefined;
  }

  async #connect(run: ObjectRun<Item>): Promise<Destination> {
    const destination = await this.#deployable.connect(run);
    const former = this.#connection?.destination;
    if (former?.client === destination.client && former.namespace === destination.namespace) return former;
    const isSamePlace =
      former?.client.server === destination.client.server && former.namespace === destination.namespace;
    const release = destination.cluster.retain();
    if (isSamePlace) this.#connection?.release();
    else this.disconnect();
    this.#connection = { destination, release };
    return destination;
  }

  #appAt({ namespace }: Destination): AppRef {
    return { kind: this.#deployable.kind, namespace, name: this.#context.object.metadata.name };
  }

  /** Gives an outcome instead while the dependencies hold the deploy back. They never hold back `spec.rollback`. */
  async #ship(run: ObjectRun<Item>, destination: Destination, settings: DeploySettings): Promise<Shipment | Outcome> {
    const number = this.#deployable.heldRevision?.(run.object);
    if (number === undefined) {
      this.#held = undefined;
      const wait = this.#ordering.beforeFetch();
      if (wait) return wait;
      const shipment = await this.#deployable.resolve(run, destination);
      return (!settings.dryRun && this.#ordering.beforeDeploy(shipment.id)) || shipment;
    }
    if (this.#held?.number !== number) {
      this.#held = {
        number,
        recalled: recalled(
          this.#appAt(destination),
          await recallHeld(destination.client, this.#appAt(destination), number, run.signal),
        ),
      };
    }
    return this.#held.recalled(settings);
  }

  /** After a restart, a source that is down must not keep drift from being repaired, or health from being told. */
  async #resume(run: ObjectRun<Item>, destination: Destination): Promise<void> {
    const { revision, deploy } = this.#context.report.status;
    if (this.#attempt || (revision === undefined && !deploy?.kapp) || run.signal.aborted) return;
    try {
      const settings = this.#deployable.settings(run.object, destination);
      const last = await recallLast(destination.client, this.#appAt(destination), run.signal);
      if (!last || settings.dryRun || !this.#canRestore(last)) return;
      await this.#restore(run, destination, { shipment: last.recalled(settings), succeeded: last.succeeded });
    } catch (error) {
      run.log.debug({ cause: messageOf(error) }, 'the last revision cannot be taken up');
    }
  }

  async #runDry(run: ObjectRun<Item>, destination: Destination, shipment: ManifestShipment): Promise<void> {
    const { signal, mask } = run;
    this.#includeMasks(run, shipment);
    this.#monitor.stop();
    this.#attempt = undefined;
    const callbacks = { evaluators: evaluatorsFor(run), signal, mask };
    await runDry(destination.client, { ...shipment.desiredState(), ...callbacks }, this.#context.report);
  }

  async #deploy(run: ObjectRun<Item>, destination: Destination, shipment: Shipment): Promise<void> {
    const { report } = this.#context;
    const { content, version } = shipment;
    const isRepeat = this.#attempt ? this.#attempt.shipment.content === content : run.reasons.has('start');
    const isRetry = isRepeat && report.condition === 'ReconcileFailed';
    // A nonce stands for a deploy that someone meant, not for every retry and restart.
    const repair = isRepeat && !report.isAnnounced && !this.#attempt?.renews;
    const progress = followProgress(this.#context, run, 'deploy');
    const onEvent = (event: DeployEvent) => {
      if (event.type === 'planned' && event.changes.length > 0 && !isRetry) report.announce();
      progress.onEvent(event);
    };
    try {
      const { revision } = await this.#runEngine(run, destination, shipment, onEvent, async (callbacks, desired) => {
        if ('deploy' in shipment) return shipment.deploy(destination.client, callbacks, run);
        const wanted = desired(shipment, { mode: repair ? 'repair' : undefined });
        const result = await deployInstall(destination.client, wanted, callbacks);
        await shipment.afterDeploy?.(destination.client, wanted, result, run);
        return result;
      });
      await run.addFinalizer();
      const rollback = this.#held && { revision: this.#held.number, version };
      if (revision !== report.status.revision) report.announce();
      report.amend({ revision, lastSucceededVersion: version, rollback } as Partial<Status>);
    } finally {
      progress.end();
      if (this.#attempt) report.detail('deploy', { kapp: associationsOf(this.#attempt.record) });
    }
  }

  /** A kind with a repair of its own keeps a record of its own, in which only a sync can try a failed deploy again. */
  #canRestore({ succeeded }: Pick<Attempt, 'succeeded'>): boolean {
    return succeeded || !this.#deployable.restore;
  }

  async #restore(
    run: ObjectRun<Item>,
    destination: Destination,
    last: Pick<Attempt, 'shipment' | 'succeeded'>,
  ): Promise<void> {
    const { shipment, succeeded } = last;
    const settings = this.#deployable.settings(run.object, destination);
    const { policy, onEvent, repaired } = planRepair(settings, succeeded, run);
    const { restore } = this.#deployable;
    try {
      await this.#runEngine(run, destination, shipment, onEvent, async (callbacks, desired) => {
        if (restore) await restore(destination.client, { ...callbacks, app: this.#appAt(destination), policy }, run);
        else if ('desiredState' in shipment) {
          const wanted = desired(shipment, { mode: 'repair' });
          await deployInstall(destination.client, { ...wanted, policy: { ...wanted.policy, ...policy } }, callbacks);
        }
      });
    } catch (error) {
      if (succeeded || run.signal.aborted || !(error instanceof StrakeError)) throw error;
    } finally {
      // Whatever becomes of a repair, the deploy that it goes back to did succeed.
      if (succeeded && this.#attempt) this.#attempt.succeeded = true;
    }
    if (repaired.length === 0) return;
    const lines = clippedLines(repaired, 5);
    run.log.info({ repaired: lines }, 'repaired drift');
    this.#context.emit('Normal', 'DriftRepaired', lines.join('; '));
  }

  #includeMasks({ mask }: ObjectRun<Item>, shipment?: Shipment): void {
    mask.include(shipment?.content.mask, this.#attempt?.shipment.content.mask, this.#formerMask);
  }

  async #runEngine<Result>(
    run: ObjectRun<Item>,
    destination: Destination,
    shipment: Shipment,
    onEvent: (event: DeployEvent) => void,
    work: (callbacks: RunCallbacks, desired: Unpack) => Promise<Result>,
  ): Promise<Result> {
    const { client, cluster, remote } = destination;
    const [app, home, { signal }] = [this.#appAt(destination), homeOf(run.object), run];
    if (this.#attempt) await refuseEndingNamespace(destination, signal);
    const namesake = remote && !this.#attempt && (await findNamesake(client, app, home, signal));
    if (namesake) throw namesakeError(app, namesake);
    this.#includeMasks(run, shipment);
    let renews = false;
    const unpack: Unpack = ({ desiredState }, { mode }) => {
      const { input, ...desired } = desiredState();
      renews = input.manifests.some(({ resource }) => resource.metadata.annotations?.['kapp.k14s.io/renew-duration']);
      return { ...desired, input: { ...input, mode } };
    };
    const callbacks: RunCallbacks = {
      signal,
      mask: run.mask,
      evaluators: evaluatorsFor(run, this.#context.signal),
      feed: new SharedFeed(client, cluster.metadataCache),
      approve: () => run.addFinalizer().then(() => true),
      onEvent: (event) => {
        this.#monitor.onEvent(event);
        onEvent(event);
      },
      track: (tracked) => {
        const former = this.#attempt?.shipment.content;
        if (former && former !== shipment.content) this.#formerMask = former.mask;
        this.#attempt = { shipment, record: tracked.record, succeeded: false, renews };
        this.#ordering.noteDeployBegan(shipment.id);
        this.#monitor.track(tracked, destination, run.mask);
      },
    };
    this.#monitor.beginDeploy();
    try {
      const result = await work(callbacks, unpack);
      if (this.#attempt) this.#attempt.succeeded = true;
      return result;
    } finally {
      await this.#monitor.endDeploy(signal);
    }
  }
}
