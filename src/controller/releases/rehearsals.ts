import type { ProviderConfig, Release } from '../../api/index.ts';
import { keepsVersion, releaseAllows, releaseNameOf } from '../../api/index.ts';
import { planRelease, type ReleasePlan } from '../../helm/index.ts';
import {
  checkSpec,
  engineSettingsOf,
  evaluatorsFor,
  fetchChart,
  helmSettingsOf,
  installedVersion,
  readReleaseValues,
} from '../../installs/index.ts';
import type { Rehearsal } from '../apps/index.ts';
import type { Clusters, Target } from '../clusters/index.ts';
import type { Run, Runtime } from '../runtime/index.ts';
import { configRefOf, configTypes } from './configs/access.ts';
import { ProviderConfigs } from './configs/provider-configs.ts';
import { observe } from './observed.ts';
import { sourcesFor } from './sources.ts';

/** What the controller would make of a Release, for a runtime that is never run. Nothing is written. */
export class ReleaseRehearsals {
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
  async release(object: Release, run: Run): Promise<(Rehearsal & { plan: ReleasePlan }) | undefined> {
    const { signal } = run;
    const { wait, skipCRDs, takeOwnership } = object.spec.forProvider;
    checkSpec(object, undefined);
    const target = await this.targetOf(object, run);
    const state = await observe(object, target, signal);
    if (!releaseAllows(object, state ? 'Update' : 'Create')) return undefined;

    const sources = sourcesFor(this.#runtime, object, run);
    const kept = keepsVersion(object) ? installedVersion(object, state) : undefined;
    const { file, resolved } = await fetchChart(object, kept, sources);
    const { versions: _, ...values } = await readReleaseValues(object, run);
    const { release, input, policy } = helmSettingsOf(object, engineSettingsOf(object, this.#runtime.settings));
    const plan = await planRelease(target.client, {
      release,
      input: { ...input, ...values, chart: { path: file, digest: resolved.digest } },
      app: { kind: 'release', namespace: target.namespace, name: object.metadata.name },
      signal,
      sources,
      evaluators: evaluatorsFor(run),
      policy: {
        ...policy,
        skipCRDs,
        helmWait: wait,
        takeOwnership: takeOwnership && !object.status?.atProvider?.ownershipTaken,
      },
    });
    return { target, plan, options: plan.options };
  }
}
