import { annotations, type Release, releaseAllows, releaseNameOf } from '../../api/index.ts';
import { StrakeError } from '../../base/index.ts';
import { isMarkedFor, type ReleaseName } from '../../helm/index.ts';
import { checkReleaseSpec, waitTimeoutMsOf } from '../../installs/index.ts';
import type { Destination } from '../clusters/index.ts';
import type { Connections, DetailsPublisher } from '../connections/index.ts';
import type { Dependencies, Ordering } from '../dependencies/index.ts';
import { Installation } from '../installation/index.ts';
import {
  type ObjectContext,
  type ObjectReconciler,
  type ObjectRun,
  type Outcome,
  succeeded,
} from '../pipeline/index.ts';
import type { Runtime } from '../runtime/index.ts';
import type { ProviderConfigs } from './configs/provider-configs.ts';
import { HelmDeployable } from './deployable.ts';
import { RepositoryFollower } from './follower.ts';
import { notInstalled, observe, observeHealth } from './observed.ts';
import type { Polls } from './resolver.ts';
import { atProviderOf, type Status } from './status.ts';

/** What all Releases have in common. */
interface Shared {
  runtime: Runtime;
  configs: ProviderConfigs;
  connections: Connections;
  dependencies: Dependencies;
  polls: Polls;
}

/** A Release is an installation, as far as its management policies let it be one. Beyond that it is only observed. */
export class ReleaseReconciler implements ObjectReconciler<Release> {
  readonly #context: ObjectContext<Release, Status>;
  readonly #configs: ProviderConfigs;
  readonly #publisher: DetailsPublisher;
  readonly #installation: Installation<Release>;
  readonly #ordering: Ordering;
  readonly #follower: RepositoryFollower;
  #releaseCluster: (() => void) | undefined;

  constructor(context: ObjectContext<Release, Status>, { runtime, configs, connections, dependencies, polls }: Shared) {
    this.#context = context;
    this.#configs = configs;
    this.#publisher = connections.open(context);
    this.#ordering = dependencies.open(context);
    this.#follower = new RepositoryFollower(runtime, context);
    this.#installation = new Installation(
      runtime,
      context,
      new HelmDeployable(runtime, context, polls, (run) => this.#connect(run)),
      this.#ordering,
    );
    context.signal.addEventListener('abort', () => this.#releaseCluster?.());
  }

  async sync(run: ObjectRun<Release>): Promise<Outcome> {
    if (await this.#follower.follow(run)) return { state: 'waiting' };
    return this.#ordering.answeringDependants(() => this.#sync(run));
  }

  /** A paused Release follows its repository too, so that it can be upgraded and resumed. Nothing is deployed. */
  async pause(run: ObjectRun<Release>): Promise<boolean> {
    return !(await this.#follower.follow(run));
  }

  async #sync(run: ObjectRun<Release>): Promise<Outcome> {
    const { object, signal } = run;
    const { report } = this.#context;
    try {
      checkReleaseSpec(object, report.status.release);
      const isFullyManaged = releaseAllows(object, 'Create') && releaseAllows(object, 'Update');
      const deploys = isFullyManaged || !(await this.#onlyObserves(run));
      const outcome = deploys ? await this.#installation.sync(run) : succeeded;
      if (outcome.state !== 'succeeded') return outcome;
      await this.#publisher.settle(run, waitTimeoutMsOf(object));
      report.amend({ deployedGeneration: object.metadata.generation });
      return outcome;
    } finally {
      const lastHandledReconcileAt = object.metadata.annotations?.[annotations.reconcileRequestedAt];
      if (!signal.aborted) report.amend({ lastHandledReconcileAt });
    }
  }

  async repair(run: ObjectRun<Release>): Promise<boolean> {
    return releaseAllows(run.object, 'Update') && this.#installation.repair(run);
  }

  async remove(run: ObjectRun<Release>): Promise<Outcome> {
    this.#publisher.stop();
    if (!this.#context.paused) return this.#installation.remove(run);
    throw new StrakeError('a paused Release is not deleted', {
      code: 'canceled',
      waysOn: [`take out the annotation ${annotations.paused}, and see that spec.managementPolicies is not empty`],
    });
  }

  /** A deletion goes to the release that was written, whatever the spec has come to say. */
  #name(object: Release): ReleaseName {
    return this.#context.report.status.release ?? releaseNameOf(object);
  }

  async #connect(run: ObjectRun<Release>): Promise<Destination> {
    const { metadata, spec } = run.object;
    const release = this.#name(run.object);
    const destination = await this.#configs.destinationOf(run.object, release.namespace, run);
    if (metadata.deletionTimestamp) return destination;
    const former = this.#releaseCluster;
    this.#releaseCluster = destination.cluster.retain();
    former?.();
    this.#publisher.follow(spec, destination, {
      namespace: release.namespace,
      confined: metadata.namespace !== undefined,
      isMember: (live) => isMarkedFor(live, this.#name(this.#context.object)),
    });
    return destination;
  }

  /** Reports on a release that the management policies forbid to install or upgrade. False if they allow it. */
  async #onlyObserves(run: ObjectRun<Release>): Promise<boolean> {
    const { object, signal } = run;
    const { report } = this.#context;
    const destination = await this.#connect(run);
    const { client, namespace } = destination;
    const state = await observe(object, destination, signal);
    const isBeingCreated = !state || (state.managed && state.status !== 'deployed' && !state.previous);
    if ((isBeingCreated && releaseAllows(object, 'Create')) || (state && releaseAllows(object, 'Update'))) return false;

    this.#installation.disconnect();
    if (state?.status !== 'deployed') report.amend({ deployedGeneration: undefined });
    report.amend({ atProvider: state && atProviderOf(state) });
    if (!state) throw notInstalled(releaseNameOf(object));
    if (releaseAllows(object, 'Delete')) await run.addFinalizer();
    report.amend({ health: await observeHealth(client, state, { namespace, before: report.status.health, signal }) });
    if (state.status === 'deployed') return true;
    throw new StrakeError(`revision ${state.revision} of the Helm release is ${state.status}`, { code: 'unhealthy' });
  }
}
