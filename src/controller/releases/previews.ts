import { type ProviderConfig, type Release, releaseAllows, releaseNameOf } from '../../api/index.ts';
import { planRelease, type ReleasePlan } from '../../helm/index.ts';
import { checkReleaseSpec, evaluatorsFor, resolveRelease } from '../../installs/index.ts';
import type { Clusters, Target } from '../clusters/index.ts';
import type { Preview } from '../pipeline/index.ts';
import type { Run, Runtime } from '../runtime/index.ts';
import { configRefOf, configTypes } from './configs/access.ts';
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
    for (const type of configTypes) runtime.informer(type);
  }

  configOf(release: Release): ProviderConfig | undefined {
    const ref = configRefOf(release);
    return ref && this.#runtime.informer<ProviderConfig>(ref.type).get(ref);
  }

  targetOf(release: Release, run: Run): Promise<Target> {
    return this.#configs.targetOf(release, releaseNameOf(release).namespace, run);
  }

  /** Undefined for a release that is only observed. */
  async release(object: Release, run: Run): Promise<(Preview & { plan: ReleasePlan }) | undefined> {
    checkReleaseSpec(object);
    const target = await this.targetOf(object, run);
    if (!releaseAllows(object, (await observe(object, target, run.signal)) ? 'Update' : 'Create')) return undefined;
    const context = releaseContextOf(this.#runtime, object, target.client, run);
    const desired = (await resolveRelease(object, context)).desiredState();
    const callbacks = { sources: context.sources, evaluators: evaluatorsFor(run), signal: run.signal };
    const plan = await planRelease(target.client, { ...desired, ...callbacks, release: desired.input.release });
    return { target, plan, options: plan.options };
  }
}
