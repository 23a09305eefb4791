// A chart's side of planning and running.
import { type AppRef, type DeployOptions, diffApp, type Expectation } from '../../deploy/index.ts';
import {
  type DeployReleaseOptions,
  deployRelease,
  deploySavedRelease,
  planRelease,
  planSavedRelease,
  type ReleaseName,
  type ReleasePlan,
  type ReleasePolicy,
  type ReleaseResult,
  type ReleaseSummary,
  type RenderedRelease,
} from '../../helm/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import { Mask } from '../../mask/index.ts';
import { sourceContextOf } from '../inputs/source-context.ts';
import { type DesiredChart, type InstallCallbacks, type SavedChart, withUndoPoint } from './desired-state.ts';

export async function planChart(client: KubeClient, desired: DesiredChart, callbacks: InstallCallbacks) {
  const { options, rendered, ...release } = await planRelease(client, optionsOf(desired, callbacks));
  const { release: name, labels, stack, by, memo, source, annotations, values = [], patches = [] } = desired.input;
  return {
    ...(await diffApp(client, options)),
    manifests: options.input.manifests,
    prerequisites: options.input.phases?.prerequisites ?? [],
    release,
    hasSecretParts:
      (rendered.content.rendered.hooks ?? []).some(({ kind }) => kind === 'Secret') ||
      [...values, ...patches].some(({ secret }) => secret),
    run: (own: InstallCallbacks = {}) => deployChart(client, desired, own, rendered),
    state: (): SavedChart => ({
      format: 'chart',
      release: name,
      rendered,
      input: { labels, stack, by, memo, source, annotations },
      policy: desired.policy,
    }),
  };
}

export function deployChart(
  client: KubeClient,
  desired: DesiredChart,
  callbacks: InstallCallbacks,
  rendered?: RenderedRelease,
): Promise<ReleaseResult> {
  const { app, policy, input } = desired;
  const reporting = reportingOn({ app, policy, release: input.release }, callbacks);
  return deployRelease(client, { ...optionsOf(desired, reporting), onPlan: reporting.onPlan, rendered });
}

type SavedCallbacks = InstallCallbacks & { expect: Expectation };

export async function savedChartOptions(
  client: KubeClient,
  saved: SavedChart & { app: AppRef },
  callbacks: SavedCallbacks,
): Promise<DeployOptions> {
  return (await planSavedRelease(client, { ...callbacks, ...saved })).options;
}

export function applySavedChart(
  client: KubeClient,
  saved: SavedChart & { app: AppRef },
  callbacks: SavedCallbacks,
): Promise<ReleaseResult> {
  return deploySavedRelease(client, { ...reportingOn(saved, callbacks), ...saved, expect: callbacks.expect });
}

function optionsOf({ app, policy, input }: DesiredChart, callbacks: InstallCallbacks): DeployReleaseOptions {
  const { mask = new Mask(), signal = new AbortController().signal } = callbacks;
  const sources = callbacks.sources ?? sourceContextOf({ mask, signal });
  return { ...callbacks, app, release: input.release, input, policy, sources };
}

/** Helm's record says what to go back to, since Helm itself may have made that revision. */
function reportingOn(
  { app, release, policy }: { app: AppRef; release: ReleaseName; policy: ReleasePolicy },
  callbacks: InstallCallbacks,
) {
  let summary: ReleaseSummary | undefined;
  return {
    ...withUndoPoint(callbacks, () => ({ app, release, policy, previous: summary?.previous })),
    onPlan({ options: _, ...planned }: ReleasePlan) {
      summary = planned;
      callbacks.onRelease?.(planned);
    },
  };
}
