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
import { SharedFeed, type Target } from '../clusters/index.ts';
import type { Ordering } from '../dependencies/index.ts';
import { type Course, followProgress, type Host, type Outcome, type Pass, succeeded } from '../pipeline/index.ts';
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
export class Installation<Item extends Served, Status extends InstallationStatus> implements Course<Item> {
  readonly #host: Host<Item, Status>;
  readonly #deployable: Deployable<Item>;
  readonly #monitor: Monitor<Item, Status>;
  readonly #removal: Removal<Item, Status>;
  readonly #ordering: Ordering;
  #connection: { target: Target; release(): void } | undefined;
  #attempt: Attempt | undefined;
  /** Of the content before the attempt's. Its pods may still run, and an identity may have no right to a history. */
  #formerMask: Mask | undefined;
  #held: { number: number; recalled: Recalled } | undefined;

  constructor(runtime: Runtime, host: Host<Item, Status>, deployable: Deployable<Item>, ordering: Ordering) {
    this.#ordering = ordering;
    this.#host = host;
    this.#deployable = deployable;
    this.#monitor = new Monitor(host);
    this.#removal = new Removal(runtime, host, deployable, ordering);
    host.signal.addEventListener('abort', () => this.disconnect());
  }

  sync(pass: Pass<Item>): Promise<Outcome> {
    return this.#ordering.answeringDependants(() => this.#sync(pass));
  }

  async #sync(pass: Pass<Item>): Promise<Outcome> {
    try {
      const target = await this.#connect(pass);
      const settings = this.#deployable.settings(pass.object, target);
      const shipment = await this.#ship(pass, target, settings).catch(async (error) => {
        await this.#resume(pass, target);
        throw error;
      });
      if ('state' in shipment) {
        await this.#resume(pass, target);
        return shipment;
      }
      if ('desiredState' in shipment && settings.dryRun)
        return await this.#runDry(pass, target, shipment).then(() => succeeded);
      const attempt = this.#attempt;
      const isSettled = attempt?.shipment.content === shipment.content && attempt.succeeded && !attempt.renews;
      if (pass.isIdle && isSettled && this.#monitor.isWatching) this.#monitor.settle();
      else await this.#deploy(pass, target, shipment);
      if (this.#attempt) await this.#deployable.finish?.(pass);
      return succeeded;
    } catch (error) {
      throw worded(error, this.#deployable.wording);
    } finally {
      const target = this.#connection?.target;
      if (target && !pass.signal.aborted) await this.#deployable.inspect?.(pass, target, this.#attempt?.record);
    }
  }

  async repair(pass: Pass<Item>): Promise<boolean> {
    try {
      const target = await this.#connect(pass);
      const attempt = this.#attempt;
      if (!attempt || !this.#canRestore(attempt) || this.#deployable.settings(pass.object, target).dryRun) return false;
      await this.#restore(pass, target, attempt);
      // Only a sync can tell that a deploy which had failed has now come good.
      return attempt.succeeded === this.#attempt?.succeeded;
    } catch (error) {
      pass.signal.throwIfAborted();
      pass.log.warn({ cause: messageOf(error) }, 'drift could not be repaired');
      return false;
    }
  }

  async remove(pass: Pass<Item>): Promise<Outcome> {
    this.#monitor.stop();
    this.#includeMasks(pass);
    return this.#removal.carryOut(pass, this.#attempt?.record, this.#connection?.target).catch((error) => {
      throw worded(error, this.#deployable.wording);
    });
  }

  /** Stops watching and repairing, until the next sync. */
  disconnect(): void {
    this.#monitor.stop();
    this.#connection?.release();
    this.#connection = this.#attempt = this.#held = undefined;
  }

  async #connect(pass: Pass<Item>): Promise<Target> {
    const target = await this.#deployable.connect(pass);
    const former = this.#connection?.target;
    if (former?.client === target.client && former.namespace === target.namespace) return former;
    const isSamePlace = former?.client.server === target.client.server && former.namespace === target.namespace;
    const release = target.cluster.hold();
    if (isSamePlace) this.#connection?.release();
    else this.disconnect();
    this.#connection = { target, release };
    return target;
  }

  #appAt({ namespace }: Target): AppRef {
    return { kind: this.#deployable.kind, namespace, name: this.#host.object.metadata.name };
  }

  /** Gives an outcome instead while the dependencies hold the deploy back. They never hold back `spec.rollback`. */
  async #ship(pass: Pass<Item>, target: Target, settings: DeploySettings): Promise<Shipment | Outcome> {
    const number = this.#deployable.heldRevision?.(pass.object);
    if (number === undefined) {
      this.#held = undefined;
      const wait = this.#ordering.beforeFetch();
      if (wait) return wait;
      const shipment = await this.#deployable.resolve(pass, target);
      return (!settings.dryRun && this.#ordering.beforeDeploy(shipment.id)) || shipment;
    }
    if (this.#held?.number !== number) {
      this.#held = {
        number,
        recalled: recalled(
          this.#appAt(target),
          await recallHeld(target.client, this.#appAt(target), number, pass.signal),
        ),
      };
    }
    return this.#held.recalled(settings);
  }

  /** After a restart, a source that is down must not keep drift from being repaired, or health from being told. */
  async #resume(pass: Pass<Item>, target: Target): Promise<void> {
    const { revision, deploy } = this.#host.report.status;
    if (this.#attempt || (revision === undefined && !deploy?.kapp) || pass.signal.aborted) return;
    try {
      const settings = this.#deployable.settings(pass.object, target);
      const last = await recallLast(target.client, this.#appAt(target), pass.signal);
      if (!last || settings.dryRun || !this.#canRestore(last)) return;
      await this.#restore(pass, target, { shipment: last.recalled(settings), succeeded: last.succeeded });
    } catch (error) {
      pass.log.debug({ cause: messageOf(error) }, 'the last revision cannot be taken up');
    }
  }

  async #runDry(pass: Pass<Item>, target: Target, shipment: ManifestShipment): Promise<void> {
    const { signal, mask } = pass;
    this.#includeMasks(pass, shipment);
    this.#monitor.stop();
    this.#attempt = undefined;
    const callbacks = { evaluators: evaluatorsFor(pass), signal, mask };
    await runDry(target.client, { ...shipment.desiredState(), ...callbacks }, this.#host.report);
  }

  async #deploy(pass: Pass<Item>, target: Target, shipment: Shipment): Promise<void> {
    const { report } = this.#host;
    const { content, version } = shipment;
    const isRepeat = this.#attempt ? this.#attempt.shipment.content === content : pass.reasons.has('start');
    const isRetry = isRepeat && report.condition === 'ReconcileFailed';
    // A nonce stands for a deploy that someone meant, not for every retry and restart.
    const repair = isRepeat && !report.isAnnounced && !this.#attempt?.renews;
    const progress = followProgress(this.#host, pass, 'deploy');
    const onEvent = (event: DeployEvent) => {
      if (event.type === 'planned' && event.changes.length > 0 && !isRetry) report.announce();
      progress.onEvent(event);
    };
    try {
      const { revision } = await this.#runEngine(pass, target, shipment, onEvent, async (callbacks, desired) => {
        if ('deploy' in shipment) return shipment.deploy(target.client, callbacks, pass);
        const wanted = desired(shipment, { mode: repair ? 'repair' : undefined });
        const result = await deployInstall(target.client, wanted, callbacks);
        await shipment.afterDeploy?.(target.client, wanted, result, pass);
        return result;
      });
      await pass.hold();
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

  async #restore(pass: Pass<Item>, target: Target, last: Pick<Attempt, 'shipment' | 'succeeded'>): Promise<void> {
    const { shipment, succeeded } = last;
    const settings = this.#deployable.settings(pass.object, target);
    const { policy, onEvent, repaired } = planRepair(settings, succeeded, pass);
    const { restore } = this.#deployable;
    try {
      await this.#runEngine(pass, target, shipment, onEvent, async (callbacks, desired) => {
        if (restore) await restore(target.client, { ...callbacks, app: this.#appAt(target), policy }, pass);
        else if ('desiredState' in shipment) {
          const wanted = desired(shipment, { mode: 'repair' });
          await deployInstall(target.client, { ...wanted, policy: { ...wanted.policy, ...policy } }, callbacks);
        }
      });
    } catch (error) {
      if (succeeded || pass.signal.aborted || !(error instanceof StrakeError)) throw error;
    } finally {
      // Whatever becomes of a repair, the deploy that it goes back to did succeed.
      if (succeeded && this.#attempt) this.#attempt.succeeded = true;
    }
    if (repaired.length === 0) return;
    const lines = clippedLines(repaired, 5);
    pass.log.info({ repaired: lines }, 'repaired drift');
    this.#host.emit('Normal', 'DriftRepaired', lines.join('; '));
  }

  #includeMasks({ mask }: Pass<Item>, shipment?: Shipment): void {
    mask.include(shipment?.content.mask, this.#attempt?.shipment.content.mask, this.#formerMask);
  }

  async #runEngine<Result>(
    pass: Pass<Item>,
    target: Target,
    shipment: Shipment,
    onEvent: (event: DeployEvent) => void,
    run: (callbacks: RunCallbacks, desired: Unpack) => Promise<Result>,
  ): Promise<Result> {
    const { client, cluster, remote } = target;
    const [app, home, { signal }] = [this.#appAt(target), homeOf(pass.object), pass];
    if (this.#attempt) await refuseEndingNamespace(target, signal);
    const namesake = remote && !this.#attempt && (await findNamesake(client, app, home, signal));
    if (namesake) throw namesakeError(app, namesake);
    this.#includeMasks(pass, shipment);
    let renews = false;
    const unpack: Unpack = ({ desiredState }, { mode }) => {
      const { input, ...desired } = desiredState();
      renews = input.manifests.some(({ resource }) => resource.metadata.annotations?.['kapp.k14s.io/renew-duration']);
      return { ...desired, input: { ...input, mode } };
    };
    const callbacks: RunCallbacks = {
      signal,
      mask: pass.mask,
      evaluators: evaluatorsFor(pass, this.#host.signal),
      feed: new SharedFeed(client, cluster.sightings),
      approve: () => pass.hold().then(() => true),
      onEvent: (event) => {
        this.#monitor.onEvent(event);
        onEvent(event);
      },
      track: (tracked) => {
        const former = this.#attempt?.shipment.content;
        if (former && former !== shipment.content) this.#formerMask = former.mask;
        this.#attempt = { shipment, record: tracked.record, succeeded: false, renews };
        this.#ordering.noteDeployBegan(shipment.id);
        this.#monitor.track(tracked, target, pass.mask);
      },
    };
    this.#monitor.beginPass();
    try {
      const result = await run(callbacks, unpack);
      if (this.#attempt) this.#attempt.succeeded = true;
      return result;
    } finally {
      await this.#monitor.endPass(signal);
    }
  }
}
