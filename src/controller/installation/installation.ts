import { hash } from 'node:crypto';
import { annotations } from '../../api/index.ts';
import { messageOf, worded } from '../../base/index.ts';
import type { AppRecord } from '../../deploy/index.ts';
import { recallHeld } from '../../installs/index.ts';
import { Mask } from '../../mask/index.ts';
import type { Destination } from '../clusters/index.ts';
import type { Ordering } from '../dependencies/index.ts';
import { type ObjectContext, type ObjectRun, type Outcome, succeeded } from '../pipeline/index.ts';
import type { Runtime } from '../runtime/index.ts';
import type { Candidate, Deployable, HelmRevision, Installable, InstallationStatus } from './deployable.ts';
import { Deployer } from './deployer.ts';
import { candidateOf, rollbackTarget } from './history.ts';
import { Removal } from './removal.ts';
import { Rollbacks, type Upgrade } from './rollbacks.ts';

/** Decides what a run of an App or a Release deploys: its spec, a revision of its history, or nothing yet. */
export class Installation<Item extends Installable> {
  readonly #context: ObjectContext<Item, InstallationStatus>;
  readonly #deployable: Deployable<Item>;
  readonly #ordering: Ordering;
  readonly #deployer: Deployer<Item>;
  readonly #rollbacks: Rollbacks;
  readonly #removal: Removal<Item>;
  #connection: { destination: Destination; release(): void } | undefined;
  /** What `spec.rollback` names, so that the history is read only once. */
  #held: { revision: number; candidate: Candidate | HelmRevision } | undefined;

  constructor(
    runtime: Runtime,
    context: ObjectContext<Item, InstallationStatus>,
    deployable: Deployable<Item>,
    ordering: Ordering,
  ) {
    this.#context = context;
    this.#deployable = deployable;
    this.#ordering = ordering;
    this.#deployer = new Deployer(context, deployable, ({ id }) => ordering.noteDeployBegan(id));
    this.#rollbacks = new Rollbacks(context, deployable.wording);
    this.#removal = new Removal(runtime, context, deployable, ordering);
    context.signal.addEventListener('abort', () => this.disconnect());
  }

  get destination(): Destination | undefined {
    return this.#connection?.destination;
  }

  /** Undefined until this process has deployed or repaired something. */
  get record(): AppRecord | undefined {
    return this.#deployer.record;
  }

  sync(run: ObjectRun<Item>): Promise<Outcome> {
    return this.#worded(this.#sync(run));
  }

  async repair(run: ObjectRun<Item>): Promise<boolean> {
    try {
      return await this.#deployer.repair(run, await this.#connect(run));
    } catch (error) {
      run.signal.throwIfAborted();
      run.log.warn({ cause: messageOf(error) }, 'drift could not be repaired');
      return false;
    }
  }

  remove(run: ObjectRun<Item>): Promise<Outcome> {
    this.#deployer.prepareDeletion(run);
    return this.#worded(this.#removal.carryOut(run, this.record, this.destination));
  }

  /** Stops watching and repairing, until the next sync. */
  disconnect(): void {
    this.#deployer.reset();
    this.#connection?.release();
    this.#connection = this.#held = undefined;
  }

  async #sync(run: ObjectRun<Item>): Promise<Outcome> {
    const deployer = this.#deployer;
    const destination = await this.#connect(run);
    const { dryRun } = this.#deployable.settings(run.object, destination);
    const candidate = await this.#choose(run, destination, dryRun).catch(async (error) => {
      await deployer.keepRunning(run, destination);
      throw error;
    });
    if ('state' in candidate) {
      await deployer.keepRunning(run, destination);
      return candidate;
    }

    const { id } = candidate;
    const cleared = this.#ordering.afterDependencies(run);
    if (dryRun && 'desiredState' in candidate) await deployer.dryRun(run, destination, candidate);
    else if (run.isIdle && deployer.settleIfCurrent(candidate)) return succeeded;
    else if ('desiredState' in candidate && (await deployer.takeUp(run, destination, candidate))) return succeeded;
    else if (id) await this.#rollbacks.carryOut(this.#upgradeTo({ ...candidate, id }, cleared, destination), run);
    else await deployer.deploy(cleared, destination, candidate);
    return succeeded;
  }

  /** Gives a `waiting` outcome instead while the dependencies hold the deploy back. */
  async #choose(run: ObjectRun<Item>, destination: Destination, dryRun = false) {
    const { metadata, spec } = run.object;
    const wait = this.#ordering.beforeFetch();
    if (wait) return wait;
    const { revision } = spec.rollback ?? {};
    if (revision !== this.#held?.revision) {
      this.#held = revision ? { revision, candidate: await this.#recall(revision, run, destination) } : undefined;
    }
    if (this.#held) {
      this.#rollbacks.forget();
      return this.#held.candidate;
    }

    const resolved = await this.#deployable.resolve(run, destination);
    // A kick counts as a change: it waits for the dependencies, and tries an upgrade that was given up again.
    const request = metadata.annotations?.[annotations.reconcileRequest];
    const id = request ? hash('sha256', `${resolved.id} ${request}`).slice(0, 16) : resolved.id;
    return (!dryRun && this.#ordering.beforeDeploy(id)) || { ...resolved, id };
  }

  #upgradeTo(
    candidate: (Candidate | HelmRevision) & { id: string },
    run: ObjectRun<Item>,
    destination: Destination,
  ): Upgrade {
    const deployer = this.#deployer;
    const { helm } = this.#deployable;
    return {
      id: candidate.id,
      deploy: () => deployer.deploy(run, destination, candidate),
      rollbackTarget: async () => {
        if (!deployer.hasBegun(candidate)) return undefined;
        if (helm) return helm.rollbackTarget(destination, run);
        return rollbackTarget(destination.client, deployer.appAt(destination), run.signal);
      },
      // The monitor reports how the restored objects fare, so the run need not wait for them.
      rollBack: async (to, onEvent) =>
        deployer.deploy(run, destination, await this.#recall(to, run, destination), { wait: false }, onEvent),
      keepRunning: () => deployer.keepRunning(run, destination),
    };
  }

  async #recall(revision: number, run: ObjectRun<Item>, destination: Destination): Promise<Candidate | HelmRevision> {
    if (this.#deployable.helm) return { helmRevision: revision, content: { mask: new Mask() } };
    const app = this.#deployer.appAt(destination);
    const stored = await recallHeld(destination.client, app, revision, run.signal);
    return candidateOf(app, stored, () => this.#deployable.settings(this.#context.object, destination));
  }

  async #connect(run: ObjectRun<Item>): Promise<Destination> {
    const destination = await this.#deployable.connect(run);
    const { client, namespace } = destination;
    const former = this.destination;
    if (former?.client === client && former.namespace === namespace) return former;
    const release = destination.cluster.retain();
    // New credentials for the same place leave what is known of the app valid.
    if (former?.client.server === client.server && former.namespace === namespace) this.#connection?.release();
    else this.disconnect();
    this.#connection = { destination, release };
    return destination;
  }

  #worded(work: Promise<Outcome>): Promise<Outcome> {
    return work.catch((error) => {
      throw worded(error, this.#deployable.wording);
    });
  }
}
