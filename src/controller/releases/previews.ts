import {
  configRefOf,
  helmKinds,
  type ProviderConfig,
  type Release,
  releaseAllows,
  releaseNameOf,
} from '../../api/index.ts';
import { planRelease, type ReleasePlan } from '../../helm/index.ts';
import { checkReleaseSpec, configTypes, evaluatorsFor, resolveRelease } from '../../installs/index.ts';
import type { Clusters, Destination } from '../clusters/index.ts';
import type { Preview } from '../pipeline/index.ts';
import type { ReconcileRun, Runtime } from '../runtime/index.ts';
import { ProviderConfigs } from './configs/provider-configs.ts';
import { observe } from './observed.ts';
import { releaseContextOf } from './resolver.ts';

/** What the controller would make of a Release, for a runtime that is never run. Nothing is written. */
export class ReleasePreviews {
  readonly #runtime: Runtime;
  readonly #configs: ProviderConfigs;

  constructor(runtime: Runtime, clusters: Clusters) {
    this.#runtime = runtime;
    this.#configs = new ProviderConfigs(runtime, clusters);
    for (const type of [...configTypes, helmKinds.helmRepository]) runtime.informer(type);
  }

  configOf(release: Release): ProviderConfig | undefined {
    const ref = configRefOf(release);
    return ref && this.#runtime.informer<ProviderConfig>(ref.type).get(ref);
  }

  destinationOf(release: Release, run: ReconcileRun): Promise<Destination> {
    return this.#configs.destinationOf(release, releaseNameOf(release).namespace, run);
  }

  /** Undefined for a release that is only observed. */
  async release(object: Release, run: ReconcileRun): Promise<(Preview & { plan: ReleasePlan }) | undefined> {
    checkReleaseSpec(object);
    const destination = await this.destinationOf(object, run);
    if (!releaseAllows(object, (await observe(object, destination, run.signal)) ? 'Update' : 'Create'))
      return undefined;
    const context = releaseContextOf(this.#runtime, object, destination.client, run);
    const desired = (await resolveRelease(object, context)).desiredState();
    const callbacks = { sources: context.sources, evaluators: evaluatorsFor(run), signal: run.signal };
    const plan = await planRelease(destination.client, { ...desired, ...callbacks, release: desired.input.release });
    return { destination, plan, options: plan.options };
  }
}
