import { objectsAt, stringAt, stringsAt } from '../../base/index.ts';
import type { Placement } from '../../deploy/index.ts';
import { planRelease, type ReleasePlan } from '../../helm/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import type { Manifest } from '../../manifest/index.ts';
import { type ProgramContext, resourcesIn } from '../../render/index.ts';
import type { DesiredState } from '../plan/desired-state.ts';

/** All that an install may ever write, from which the rights of its service account follow. */
export interface InstallObjects {
  manifests: readonly Manifest[];
  placement?: Partial<Placement>;
}

/** It compares nothing with the cluster, so it succeeds where a plan would fail on a conflict. */
export async function objectsOf(
  client: KubeClient,
  desired: DesiredState,
  { sources, limits }: ProgramContext,
): Promise<InstallObjects> {
  if (desired.format === 'manifests') return desired.input;
  const { release } = desired.input;
  const plan = await planRelease(client, { ...desired, release, sources, limits, signal: sources.signal });
  const { phases, manifests, placement } = plan.options.input;
  return { manifests: [...(phases?.prerequisites ?? []), ...manifests, ...hooksOf(plan)], placement };
}

/** For a diff: what a run would need consent to delete is what a reviewer most needs to see. */
export function withConsentToDataLoss<State extends DesiredState>(desired: State): State {
  return { ...desired, policy: { ...desired.policy, allowDataLoss: true } };
}

/** Those of later events too: an account must also be able to roll back and to uninstall. */
function hooksOf({ options }: ReleasePlan): Manifest[] {
  return objectsAt(options.input.attachment, 'rendered', 'hooks')
    .filter((hook) => stringsAt(hook, 'events').some((event) => !event.startsWith('test')))
    .flatMap((hook) => resourcesIn({ source: stringAt(hook, 'path') ?? '', text: stringAt(hook, 'manifest') ?? '' }));
}
