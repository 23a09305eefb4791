// What a review needs of a desired state, beside its plain plan.

import { hash } from 'node:crypto';
import { annotations } from '../../api/index.ts';
import { canonicalJson, objectsAt, StrakeError, stringAt, stringsAt } from '../../base/index.ts';
import type { AppRef, Placement } from '../../deploy/index.ts';
import { planRelease, type ReleasePlan } from '../../helm/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import type { Manifest, Resource } from '../../manifest/index.ts';
import { type ProgramContext, resourcesIn } from '../../render/index.ts';
import type { DesiredState, InstallCallbacks } from './desired-state.ts';
import { type Plan, planInstall } from './plan.ts';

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
  return { ...objectsOfRelease(plan), sharingApp };
}

export function objectsOfRelease(plan: ReleasePlan): InstallObjects {
  const { phases, manifests, placement } = plan.options.input;
  const prerequisites = phases?.prerequisites ?? [];
  const permanent = prerequisites.map(({ resource }) => resource);
  return { manifests: [...prerequisites, ...manifests, ...hooksOf(plan)], placement, permanent };
}

/** Those of later events too: an account must also be able to roll back and to uninstall. */
function hooksOf({ options }: ReleasePlan): Manifest[] {
  return objectsAt(options.input.attachment, 'rendered', 'hooks')
    .filter((hook) => stringsAt(hook, 'events').some((event) => !event.startsWith('test')))
    .flatMap((hook) => resourcesIn({ source: stringAt(hook, 'path') ?? '', text: stringAt(hook, 'manifest') ?? '' }));
}

/** The plan that the controller would make. Where it would wait for consent to a loss of data, the plan after that. */
export function planForController(
  client: KubeClient,
  desired: DesiredState,
  callbacks: InstallCallbacks,
): Promise<Plan> {
  return planInstall(client, desired, callbacks).catch(async (error) => {
    if (!(error instanceof StrakeError) || error.code !== 'needs-consent') throw error;
    const plan = await planInstall(client, withConsentToDataLoss(desired), callbacks);
    const consent = `The controller waits until the install is annotated with ${annotations.allowDataLoss}: "true".`;
    callbacks.onEvent?.({
      type: 'warning',
      message: `This would delete data: ${error.details.join('; ')}. ${consent}`,
    });
    return plan;
  });
}

/** What a run would need consent to delete is what a reviewer most needs to see. */
export function withConsentToDataLoss<State extends DesiredState>(desired: State): State {
  return { ...desired, policy: { ...desired.policy, allowDataLoss: true } };
}

/**
 * The plan's own digest, unless Helm renders it: a chart may draw new passwords or names each time. Its plan is identified
 * by what it is rendered from, and by the state of the existing objects that it changes.
 */
export async function repeatableDigestOf(desired: DesiredState, plan: Plan): Promise<string> {
  if (desired.format === 'manifests' && !desired.input.historyFirst) return plan.digest();
  const { record, steps } = await plan.snapshot();
  const existing = steps.filter(({ uid }) => uid).map(({ key, uid, state }) => [key, uid, state]);
  if (desired.format === 'manifests') {
    return digestOf([desired.input.source, desired.input.attachment, desired.policy, record, existing]);
  }
  const { chart, values, set, patches } = desired.input;
  const contents = [values, patches].map((files) => files?.map(({ content }) => content));
  return digestOf([chart.digest, contents, set, desired.policy, record, existing]);
}

function digestOf(parts: unknown[]): string {
  return `sha256:${hash('sha256', canonicalJson(parts))}`;
}
