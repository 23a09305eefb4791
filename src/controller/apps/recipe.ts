// From an App's spec to what the producer is asked for, and from its rendition to what the engine is told.

import { type AppLike, annotations, type DeploySettings } from '../../api/index.ts';
import { clipped } from '../../base/index.ts';
import type { AppRef } from '../../deploy/index.ts';
import { clusterReader } from '../../helm/index.ts';
import { appLookups, placementKey, refuseEmptied } from '../../installs/index.ts';
import { parseTemplateSteps } from '../../render/index.ts';
import { parseFetchSteps, type Resolved } from '../../sources/index.ts';
import type { Target } from '../clusters/index.ts';
import { describeResolved, type Recipe, type Rendition } from '../pipeline/index.ts';

export function refOf({ metadata: { name = '' } }: AppLike, { namespace }: Target): AppRef {
  return { kind: 'app', namespace, name };
}

export function recipeOf(app: AppLike, target: Target, asking: { recent: boolean; signal: AbortSignal }): Recipe {
  const { name = '', namespace = '', uid, labels, annotations } = app.metadata;
  return {
    app: { name, namespace, uid, labels, annotations },
    cluster: target.cluster.facts(asking),
    lookups: appLookups(clusterReader(target.client, asking.signal), refOf(app, target)),
    fetch: parseFetchSteps(app.spec.fetch),
    template: parseTemplateSteps(app.spec.template),
  };
}

/** What a run that deploys adds to the recipe. */
export function rulesOf(
  { metadata, spec }: AppLike,
  settings: DeploySettings,
): Pick<Recipe, 'placement' | 'checkEmpty'> {
  const { placement } = settings.input;
  const { filter, allowEmpty = false } = settings.policy;
  const filters = filter && spec.deploy?.[0]?.kapp?.rawOptions;
  const install = { namespace: '', name: '', ...metadata };
  return {
    placement: placementKey(placement, filters),
    checkEmpty: (inputs, before) =>
      refuseEmptied(
        inputs.filter(({ holds }) => holds === 'values' || !allowEmpty),
        before,
        install,
      ),
  };
}

export function overridesFor(
  { memo, isRecalled, isByChance }: Rendition,
  { policy: { filter } }: DeploySettings,
): Partial<DeploySettings> {
  // A revision holds only what passed the filter, and what it left out is not to be pruned.
  return {
    input: { memo, historyFirst: isByChance, ...(isRecalled && { placement: undefined }) },
    policy: isRecalled && filter ? { prune: false } : {},
  };
}

/** How the history describes a deploy. */
export function describe({ metadata }: AppLike, resolved: readonly Resolved[]): string {
  const { [annotations.packageRefName]: refName, [annotations.packageVersion]: version } = metadata.annotations ?? {};
  return clipped(refName ? `${refName} ${version}` : resolved.map(describeResolved).join(', '), 200);
}
