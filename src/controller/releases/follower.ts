import { type HelmRepository, helmKinds, type Release } from '../../api/index.ts';
import { type FollowingStep, followingStepOf, hasAddressFromCatalog, isFitToFollow } from '../../installs/index.ts';
import { hasStatus } from '../../kube/index.ts';
import type { ObjectContext, ObjectRun } from '../pipeline/index.ts';
import { controllerName, type Registration, type Runtime } from '../runtime/index.ts';
import type { Status } from './status.ts';

/** Writes the address and the login of a Release's HelmRepository into its spec, when they have changed. */
export class RepositoryFollower {
  readonly #runtime: Runtime;
  readonly #context: ObjectContext<Release, Status>;
  /** Someone else wrote its address, which spares later runs the request that tells so. */
  #isHandWritten = false;

  constructor(runtime: Runtime, context: ObjectContext<Release, Status>) {
    this.#runtime = runtime;
    this.#context = context;
  }

  /** True if the spec has changed since the run began. The watch then starts another run. */
  async follow({ object, signal }: ObjectRun<Release>): Promise<boolean> {
    const { client } = this.#runtime;
    const type = object.metadata.namespace ? helmKinds.release : helmKinds.clusterRelease;
    const likely = stepOf(this.#runtime, object);
    if (!likely || (likely.isInferred && this.#isHandWritten)) return false;
    for (;;) {
      // The watch drops `managedFields`, and its version may be behind the run's own writes of the status.
      const live = (await client.get(type, object.metadata, { signal })) as Release | undefined;
      if (!live || live.metadata.generation !== object.metadata.generation) return true;
      const step = stepOf(this.#runtime, live);
      this.#isHandWritten = !hasAddressFromCatalog(live);
      if (!step || (step.isInferred && this.#isHandWritten)) return false;
      const { metadata, spec } = step.patch;
      const body = { metadata: { ...metadata, resourceVersion: live.metadata.resourceVersion }, spec };
      try {
        await client.patch(type, live.metadata, { format: 'merge', body }, { fieldManager: controllerName, signal });
      } catch (error) {
        if (hasStatus(error, 409)) continue;
        throw error;
      }
      const { namespace, name } = step.repository.metadata;
      const news = `it now has the address and the login of the HelmRepository ${namespace}/${name}`;
      if (spec) this.#context.emit('Normal', 'FollowedRepository', news);
      return spec !== undefined;
    }
  }
}

/** A namespaced Release follows only what its namespace's catalog can hold, and so learns nothing of other tenants. */
function stepOf(runtime: Runtime, release: Release): FollowingStep | undefined {
  const repositories = runtime.informer<HelmRepository>(helmKinds.helmRepository);
  const { namespace } = release.metadata;
  const homes = namespace ? [...new Set([namespace, runtime.globalNamespace])] : [undefined];
  return followingStepOf(
    release,
    homes.flatMap((home) => repositories.list(home)),
  );
}

/** Runs the Releases that have something to follow, once a repository's new spec has been seen to work. */
export function watchRepositories(runtime: Runtime, registrations: readonly Registration<Release>[]): void {
  runtime.informer<HelmRepository>(helmKinds.helmRepository).onChange((after, before) => {
    if (!after || !isFitToFollow(after)) return;
    if (before && isFitToFollow(before) && before.metadata.generation === after.metadata.generation) return;
    const { namespace } = after.metadata;
    for (const { store, enqueue } of registrations) {
      const isLocal = store.type.namespaced && namespace !== runtime.globalNamespace;
      for (const release of store.list(isLocal ? namespace : undefined)) {
        if (stepOf(runtime, release)?.repository === after) enqueue(release.metadata, 'its repository changed');
      }
    }
  });
}
