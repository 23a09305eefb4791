import type { Health, Release } from '../../api/index.ts';
import { releaseNameOf } from '../../api/index.ts';
import { mapConcurrently, StrakeError } from '../../base/index.ts';
import { LiveFacts } from '../../deploy/index.ts';
import { assess, defaultHealthRules, isFaulty } from '../../health/index.ts';
import { observeRelease, type ReleaseName, type ReleaseState } from '../../helm/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import { identityOf, keyOf, splitApiVersion } from '../../manifest/index.ts';
import { parseSections, resourcesIn } from '../../render/index.ts';
import type { Destination } from '../clusters/index.ts';
import { lookUp } from '../connections/index.ts';
import { healthOf } from '../installation/index.ts';
import { troubleOf } from '../pipeline/index.ts';

/** The Helm release that a Release's spec names. Undefined if it is not installed. */
export function observe(object: Release, { client, namespace }: Destination, signal: AbortSignal) {
  const app = { kind: 'release', namespace, name: object.metadata.name } as const;
  return observeRelease(client, { app, release: releaseNameOf(object), signal });
}

export function notInstalled({ namespace, name }: ReleaseName): StrakeError {
  return new StrakeError(
    `the Helm release ${namespace}/${name} is not installed, and spec.managementPolicies lacks Create`,
    {
      code: 'not-found',
      waysOn: ['install it by other means, or add Create'],
    },
  );
}

/** The health of a release that is someone else's to keep, by the objects that Helm's record names. */
export async function observeHealth(
  client: KubeClient,
  { manifest }: ReleaseState,
  { namespace, before, signal }: { namespace: string; before: Health | undefined; signal: AbortSignal },
): Promise<Health> {
  const manifests = parseSections(manifest).flatMap(resourcesIn);
  const rules = { ...defaultHealthRules, cluster: new LiveFacts(client) };
  const problems = await mapConcurrently(manifests, 8, async ({ resource }) => {
    const wanted = { ...identityOf(resource), namespace: resource.metadata.namespace || namespace };
    const { object, live } = await lookUp(
      client,
      { object: wanted, version: splitApiVersion(resource.apiVersion).version },
      signal,
    );
    const verdict = live ? await assess(live, rules) : ({ state: 'failed', cause: 'it does not exist' } as const);
    if (verdict.state === 'ready') return [];
    return [{ ...troubleOf(keyOf(object), verdict.cause), faulty: isFaulty(verdict), idle: verdict.state === 'idle' }];
  });
  return healthOf(problems.flat(), manifests.length, before);
}
