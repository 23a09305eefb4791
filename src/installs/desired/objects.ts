import { objectsAt, stringAt, stringsAt } from '../../base/index.ts';
import type { AppRef, Placement } from '../../deploy/index.ts';
import { planRelease, type ReleasePlan } from '../../helm/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import type { Manifest, Resource } from '../../manifest/index.ts';
import { type ProgramContext, resourcesIn } from '../../render/index.ts';
import type { DesiredState } from '../plan/desired-state.ts';

/** All that an install may ever write, from which the rights of its service account follow. */
export interface InstallObjects {
  manifests: readonly Manifest[];
  placement?: Partial<Placement>;
  /** Those of them that are never deleted. */
  permanent?: readonly Resource[];
  /** The app, if it uses a Namespace that exists as it is. One that adopts may come to change and delete it. */
  sharingApp?: AppRef;
}

/** It compares nothing with the cluster, so it succeeds where a plan would fail on a conflict. */
export async function objectsOf(
  client: KubeClient,
  desired: DesiredState,
  { sources, limits }: ProgramContext,
): Promise<InstallObjects> {
  const { existing, adoptFrom = [] } = desired.policy.ownership ?? {};
  const adopts =
    existing === 'adopt' ||
    adoptFrom.length > 0 ||
    (desired.format === 'chart' && Boolean(desired.policy.takeOwnership));
  const sharingApp = adopts ? undefined : desired.app;
  if (desired.format === 'manifests') return { ...desired.input, sharingApp };
  const { release } = desired.input;
  const plan = await planRelease(client, { ...desired, release, sources, limits, signal: sources.signal });
  const { phases, manifests, placement } = plan.options.input;
  const prerequisites = phases?.prerequisites ?? [];
  const permanent = prerequisites.map(({ resource }) => resource);
  return { manifests: [...prerequisites, ...manifests, ...hooksOf(plan)], placement, permanent, sharingApp };
}

/** Those of later events too: an account must also be able to roll back and to uninstall. */
function hooksOf({ options }: ReleasePlan): Manifest[] {
  return objectsAt(options.input.attachment, 'rendered', 'hooks')
    .filter((hook) => stringsAt(hook, 'events').some((event) => !event.startsWith('test')))
    .flatMap((hook) => resourcesIn({ source: stringAt(hook, 'path') ?? '', text: stringAt(hook, 'manifest') ?? '' }));
}
