import { mapConcurrently, objectsAt } from '../../base/index.ts';
import { Family } from '../../health/index.ts';
import { builtin, type ResourceType, unlessForbidden, wasReplaced } from '../../kube/index.ts';
import { identityOf, keyOf, type LiveObject } from '../../manifest/index.ts';
import { claimsOf, goesWithApp, isOwnedForDeletion } from '../destruction/stateful-sets.ts';
import type { RemoveStep } from '../plan/step.ts';
import { asksToBeKept } from '../prepare/annotations.ts';
import { stampedBy } from '../stamp.ts';
import { refusalTo } from './refusal.ts';
import type { StepContext } from './step-context.ts';

/** Finds the pods and claims of workloads that are being deleted. Each namespace's pods are listed once, before any goes. */
export class Dependants {
  readonly #run: StepContext;
  readonly #families = new Map<string, Promise<Family>>();

  constructor(run: StepContext) {
    this.#run = run;
  }

  /** The garbage collector deletes these, but an app is not gone while they run. */
  async podsOf(workload: LiveObject): Promise<LiveObject[]> {
    const namespace = workload.metadata.namespace ?? '';
    const family = this.#families.get(namespace) ?? this.#readFamily(namespace);
    this.#families.set(namespace, family);
    return (await family).descendantsOf(workload).filter(({ kind }) => kind === 'Pod');
  }

  /**
   * A StatefulSet's claims are data, and stay unless their template says otherwise. Those that go are deleted before the
   * StatefulSet, after which nothing would tell a later run of them. Kubernetes keeps each until its pod has ended.
   */
  async deleteClaimsOf({ type, live }: RemoveStep): Promise<LiveObject[]> {
    const { client, signal, emit, options } = this.#run;
    const { namespace } = live.metadata;
    const set = await client.get(type, live.metadata, { signal });
    if (set?.metadata.uid !== live.metadata.uid || stampedBy(set)?.id !== stampedBy(live)?.id || asksToBeKept(set))
      return [];
    if (!options.policy.withClaims && !objectsAt(set, 'spec', 'volumeClaimTemplates').some(isOwnedForDeletion))
      return [];

    const present = await client.list(builtin.persistentVolumeClaim, { namespace, metadataOnly: true, signal });
    const claims = claimsOf(set, present).flatMap(
      (claim) => (goesWithApp(set, claim, options.policy.withClaims) && claim.live) || [],
    );
    await mapConcurrently(claims, 4, async (claim) => {
      const { uid } = claim.metadata;
      this.#run.doomed.add(uid);
      try {
        await this.#run.write((term) =>
          client.delete(builtin.persistentVolumeClaim, claim.metadata, { preconditions: { uid }, signal: term }),
        );
        emit({ type: 'deleted', key: keyOf(identityOf(claim)) });
      } catch (error) {
        if (!wasReplaced(error)) throw refusalTo('delete', identityOf(claim), error);
      }
    });
    return claims;
  }

  async #readFamily(namespace: string): Promise<Family> {
    const { client, signal } = this.#run;
    const list = async (type: ResourceType) =>
      (await client.list(type, { namespace, metadataOnly: true, signal }).catch(unlessForbidden)) ?? [];
    const pods = await list(builtin.pod);
    const parents = pods.length === 0 ? [] : await Promise.all([list(builtin.replicaSet), list(builtin.job)]);
    return new Family([...pods, ...parents.flat()]);
  }
}
