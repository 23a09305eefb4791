import { annotations, type Release, releaseAllows, releaseNameOf } from '../../api/index.ts';
import { StrakeError } from '../../base/index.ts';
import { isMarkedFor, type ReleaseName } from '../../helm/index.ts';
import { checkReleaseSpec, waitTimeoutMsOf } from '../../installs/index.ts';
import type { Target } from '../clusters/index.ts';
import type { Connections, Publisher } from '../connections/index.ts';
import type { Dependencies, Ordering } from '../dependencies/index.ts';
import { Installation } from '../installation/index.ts';
import { type Course, type Host, type Outcome, type Pass, succeeded } from '../pipeline/index.ts';
import type { Runtime } from '../runtime/index.ts';
import type { ProviderConfigs } from './configs/provider-configs.ts';
import { HelmDeployable } from './deployable.ts';
import { notInstalled, observe, observeHealth } from './observed.ts';
import type { Polls } from './polls.ts';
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
export class ReleaseCourse implements Course<Release> {
  readonly #host: Host<Release, Status>;
  readonly #configs: ProviderConfigs;
  readonly #publisher: Publisher;
  readonly #installation: Installation<Release, Status>;
  readonly #ordering: Ordering;
  #letGoOfCluster: (() => void) | undefined;

  constructor(host: Host<Release, Status>, { runtime, configs, connections, dependencies, polls }: Shared) {
    this.#host = host;
    this.#configs = configs;
    this.#publisher = connections.open(host);
    this.#ordering = dependencies.open(host);
    this.#installation = new Installation(
      runtime,
      host,
      new HelmDeployable(runtime, host, polls, (pass) => this.#connect(pass)),
      this.#ordering,
    );
    host.signal.addEventListener('abort', () => this.#letGoOfCluster?.());
  }

  sync(pass: Pass<Release>): Promise<Outcome> {
    return this.#ordering.answeringDependants(() => this.#sync(pass));
  }

  async #sync(pass: Pass<Release>): Promise<Outcome> {
    const { object, signal } = pass;
    const { report } = this.#host;
    try {
      checkReleaseSpec(object, report.status.release);
      const isFullyManaged = releaseAllows(object, 'Create') && releaseAllows(object, 'Update');
      const deploys = isFullyManaged || !(await this.#onlyObserves(pass));
      const outcome = deploys ? await this.#installation.sync(pass) : succeeded;
      if (outcome.state !== 'succeeded') return outcome;
      await this.#publisher.settle(pass, waitTimeoutMsOf(object));
      report.amend({ deployedGeneration: object.metadata.generation });
      return outcome;
    } finally {
      const lastHandledReconcileAt = object.metadata.annotations?.[annotations.reconcileRequestedAt];
      if (!signal.aborted) report.amend({ lastHandledReconcileAt });
    }
  }

  async repair(pass: Pass<Release>): Promise<boolean> {
    return releaseAllows(pass.object, 'Update') && this.#installation.repair(pass);
  }

  async remove(pass: Pass<Release>): Promise<Outcome> {
    this.#publisher.stop();
    if (!this.#host.paused) return this.#installation.remove(pass);
    throw new StrakeError('a paused Release is not deleted', {
      code: 'canceled',
      waysOn: [`take out the annotation ${annotations.paused}, and see that spec.managementPolicies is not empty`],
    });
  }

  /** A deletion goes to the release that was written, whatever the spec has come to say. */
  #name(object: Release): ReleaseName {
    return this.#host.report.status.release ?? releaseNameOf(object);
  }

  async #connect(pass: Pass<Release>): Promise<Target> {
    const { metadata, spec } = pass.object;
    const release = this.#name(pass.object);
    const target = await this.#configs.targetOf(pass.object, release.namespace, pass);
    if (metadata.deletionTimestamp) return target;
    const former = this.#letGoOfCluster;
    this.#letGoOfCluster = target.cluster.hold();
    former?.();
    this.#publisher.follow(spec, target, {
      namespace: release.namespace,
      confined: metadata.namespace !== undefined,
      isMember: (live) => isMarkedFor(live, this.#name(this.#host.object)),
    });
    return target;
  }

  /** False where the policies allow what is to be done. */
  async #onlyObserves(pass: Pass<Release>): Promise<boolean> {
    const { object, signal } = pass;
    const { report } = this.#host;
    const target = await this.#connect(pass);
    const { client, namespace } = target;
    const state = await observe(object, target, signal);
    const isBeingCreated = !state || (state.managed && state.status !== 'deployed' && !state.canRollBack);
    if ((isBeingCreated && releaseAllows(object, 'Create')) || (state && releaseAllows(object, 'Update'))) return false;

    this.#installation.disconnect();
    if (state?.status !== 'deployed') report.amend({ deployedGeneration: undefined });
    report.amend({ atProvider: state && atProviderOf(state) });
    if (!state) throw notInstalled(releaseNameOf(object));
    if (releaseAllows(object, 'Delete')) await pass.hold();
    report.amend({ health: await observeHealth(client, state, { namespace, before: report.status.health, signal }) });
    if (state.status === 'deployed') return true;
    throw new StrakeError(`revision ${state.revision} of the Helm release is ${state.status}`, { code: 'unhealthy' });
  }
}
