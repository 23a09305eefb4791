import { availableParallelism } from 'node:os';
import { errorAbout, mapConcurrently } from '../base/index.ts';
import { type DesiredState, type InputOptions, sourceContextOf } from '../installs/index.ts';
import type { Resource } from '../manifest/index.ts';
import type { Mask } from '../mask/index.ts';
import { templateChart } from '../render/index.ts';
import type { Stack } from './file/stack.ts';
import { Inputs } from './inputs.ts';
import { locatedAt } from './lock/sources.ts';
import { checkSelectedApps, isSelected, type Selection, selectTargets } from './select.ts';

export interface RenderedApp {
  target: string;
  app: string;
  namespace: string;
  resources: Resource[];
  /** The outputs that it reads. Their references stand in their place. */
  unknown: string[];
}

interface RenderOptions extends InputOptions {
  selection: Selection;
  /** What charts are told of the cluster. */
  kubernetesVersion?: string;
  apiVersions?: readonly string[];
}

/** The objects of the selected apps, with a chart's CRDs and hooks. No cluster is asked. */
export function renderStack(stack: Stack, options: RenderOptions): Promise<RenderedApp[]> {
  const { selection } = options;
  const all = selectTargets(stack, selection).flatMap((target) => target.apps.map((app) => ({ target, app })));
  checkSelectedApps(
    selection,
    all.map(({ app }) => app),
  );
  const selected = all.filter(({ app }) => isSelected(app, selection));
  const inputs = new Inputs(
    stack,
    selected.map(({ app }) => app),
    { ...options, policy: {} },
  );

  return mapConcurrently(selected, Math.min(8, availableParallelism() + 1), async ({ target, app }) => {
    try {
      const { reads, mask, desiredState } = await inputs.of(target, app);
      const unknown = reads.map(({ name }) => name);
      const desired = await desiredState(new Map(unknown.map((name) => [name, `\${apps.${name}}`])));
      const resources = await resourcesOf(desired, mask, options).catch(locatedAt(app.source.place));
      return { target: target.name, app: app.name, namespace: app.namespace, resources, unknown };
    } catch (error) {
      throw errorAbout(`${app.name} on ${target.name}`, error);
    }
  });
}

async function resourcesOf(desired: DesiredState, mask: Mask, options: RenderOptions): Promise<Resource[]> {
  if (desired.format === 'manifests') return desired.input.manifests.map(({ resource }) => resource);
  const { input, policy } = desired;
  const { kubernetesVersion, apiVersions } = options;
  const request = { ...input, ...input.release, skipCRDs: policy.skipCRDs, kubernetesVersion, apiVersions };
  const manifests = await templateChart(request, { sources: sourceContextOf({ ...options, mask }) });
  return manifests.map(({ resource }) => resource);
}
