// From a Release to its desired state.

import { hash } from 'node:crypto';
import {
  annotations,
  dataLossAllowedBy,
  durationAt,
  type Release,
  releaseAllows,
  releaseNameOf,
} from '../../api/index.ts';
import { canonicalJson, StrakeError } from '../../base/index.ts';
import { parsePolicy } from '../../deploy/index.ts';
import type { ReleaseInput, ReleaseName, ReleasePolicy } from '../../helm/index.ts';
import { type Manifest, originNamed } from '../../manifest/index.ts';
import { Mask } from '../../mask/index.ts';
import { addSecretValues } from '../../render/index.ts';
import type { EmptyInput } from '../../sources/index.ts';
import { declaredInLabel, homeOf } from '../objects/namesakes.ts';
import type { DesiredChart } from '../plan/desired-state.ts';
import type { ResolvedSpec, SpecContext } from './context.ts';
import { refuseEmptied, refuseEmptiedSinceDeploy } from './emptied-inputs.ts';
import { type FetchedChart, fetchReleaseChart, keptVersionOf } from './release-chart.ts';
import { readReleaseValues } from './release-values.ts';

export interface ResolvedRelease extends ResolvedSpec<DesiredChart> {
  chart: FetchedChart;
  /** The names of the inputs that are empty. */
  empty: string[];
}

export interface ReleaseCache {
  /** What this process made of the Release last time. */
  previous?: ResolvedRelease;
  /** Stands in for the download, where the chart is at hand. */
  chart?(): Promise<FetchedChart> | FetchedChart;
}

/**
 * Reads the values and fetches the chart. The chart is rendered by the plan, which knows whether there is any need. A hold
 * by `spec.rollback` is not taken into account.
 */
export async function resolveRelease(
  release: Release,
  context: SpecContext,
  cache: ReleaseCache = {},
): Promise<ResolvedRelease> {
  const { client, app } = context.site;
  checkReleaseSpec(release);
  const emptyInputs: EmptyInput[] = [];
  const { versions, ...values } = await readReleaseValues(release, context, (input) => emptyInputs.push(input));
  if (cache.previous) refuseEmptied(emptyInputs, cache.previous.empty, app);
  else await refuseEmptiedSinceDeploy(client, app, emptyInputs, context.sources.signal);
  const chart = await (cache.chart?.() ?? fetchReleaseChart(release, await keptVersionOf(release, context), context));

  const mask = new Mask();
  addSecretValues(mask, { values: [...values.values, ...values.patches], set: values.set });
  context.sources.mask.include(mask);
  const empty = emptyInputs.map(({ name }) => name);
  const { input, policy } = releaseSettingsOf(release, context.settings);
  const { wait, skipCRDs, takeOwnership } = release.spec.forProvider;
  const desired: DesiredChart = {
    app,
    format: 'chart',
    input: { ...input, ...values, release: releaseNameOf(release), chart: chart.files, memo: { empty } },
    policy: {
      ...policy,
      skipCRDs,
      helmWait: wait,
      takeOwnership: takeOwnership && !release.status?.atProvider?.ownershipTaken,
    },
  };
  const id = hash('sha256', canonicalJson([release.metadata.generation, chart.files.digest, versions])).slice(0, 16);
  return { id, mask, chart, empty, desiredState: () => desired };
}

/** What holds for every run of a Release, repairs and rollbacks included. Nothing is fetched. */
export function releaseSettingsOf(
  release: Release,
  { ceilings }: Pick<SpecContext['settings'], 'ceilings'>,
): { input: ReleaseInput; policy: ReleasePolicy } {
  const given = release.metadata.annotations ?? {};
  const asked = given[annotations.existing];
  const existing = asked === undefined ? undefined : parsePolicy(asked, `the annotation ${annotations.existing}`);
  // An object whose tracking id names another is shown by Argo CD, and never pruned.
  const tracking = given[annotations.argoTracking];
  return {
    input: {
      labels: { [declaredInLabel]: homeOf(release) },
      kappConfig: kappConfigOf(release),
      annotations: tracking ? { [annotations.argoTracking]: tracking } : undefined,
    },
    policy: {
      ownership: { existing, ceilings },
      allowDataLoss: dataLossAllowedBy(given),
      waitTimeoutMs: waitTimeoutMsOf(release),
      maxHistory: release.spec.forProvider.maxHistory,
    },
  };
}

export function waitTimeoutMsOf({ spec: { forProvider } }: Release): number | undefined {
  return (forProvider.waitTimeout && durationAt('spec.forProvider.waitTimeout', forProvider.waitTimeout)) || undefined;
}

function kappConfigOf({ spec: { forProvider } }: Release): Manifest[] {
  if (!forProvider.kappConfig) return [];
  const resource = { ...forProvider.kappConfig, apiVersion: 'kapp.k14s.io/v1alpha1', kind: 'Config', metadata: {} };
  return [{ resource, origin: originNamed('spec.forProvider.kappConfig') }];
}

/** `written` is the Helm release that this object has deployed to, if any. */
export function checkReleaseSpec(release: Release, written: ReleaseName | undefined = release.status?.release): void {
  const { name, namespace } = releaseNameOf(release);
  if (!releaseAllows(release, 'Observe')) {
    throw new StrakeError('spec.managementPolicies lacks Observe, without which nothing can be decided', {
      code: 'invalid',
      waysOn: ['add Observe, or empty the list to pause'],
    });
  }
  if (name.length > 53 || !/^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/.test(name)) {
    throw new StrakeError(`${name} cannot be the name of a Helm release`, {
      code: 'invalid',
      waysOn: [`set the annotation ${annotations.externalName} to a DNS name of at most 53 characters`],
    });
  }
  if (!written || (written.name === name && written.namespace === namespace)) return;
  throw new StrakeError(
    `this is the Helm release ${written.namespace}/${written.name}, and cannot become ${namespace}/${name}`,
    {
      code: 'immutable',
      waysOn: ['restore the old name and namespace, or delete this Release and make a new one'],
    },
  );
}
