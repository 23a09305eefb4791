import { objectsAt, stringAt, stringsAt } from '../../base/index.ts';
import { type DeployReleaseOptions, planRelease, type ReleasePlan } from '../../helm/index.ts';
import { chartSourceOf } from '../../installs/index.ts';
import type { Manifest } from '../../manifest/index.ts';
import { fetchChartWithDependencies, resourcesIn } from '../../render/index.ts';
import { type ChartAddress, chartSources, type Visit } from '../catalog/index.ts';
import { type Rendering, renderLimits } from './installer.ts';

/** The part of a release's options that says what its chart is, and how that may be run. */
export async function fetchedChart(visit: Visit, address: ChartAddress) {
  const { context: sources } = await chartSources(visit, address);
  const source = chartSourceOf(address.chart, address.insecureSkipTLSVerify);
  const { file, resolved } = await fetchChartWithDependencies(source, sources);
  return { chart: { path: file, digest: resolved.digest }, sources, signal: visit.signal, limits: renderLimits };
}

export async function renderChart({ client }: Visit, given: DeployReleaseOptions, isNew: boolean): Promise<Rendering> {
  const warnings: string[] = [];
  const plan = await planRelease(client, {
    ...given,
    onEvent: (event) => event.type === 'warning' && warnings.push(event.message),
  });
  if (isNew && plan.operation !== 'install') {
    warnings.push(`A Helm release named ${given.release.name} is already here. This takes it over.`);
  }
  const { options } = plan;
  const manifests = [...(options.input.phases?.prerequisites ?? []), ...options.input.manifests, ...hooksOf(plan)];
  return { manifests, placement: options.input.placement ?? {}, options, warnings };
}

/** Those of later events too: an account must also be able to roll back and to uninstall. */
function hooksOf({ options }: ReleasePlan): Manifest[] {
  return objectsAt(options.input.attachment, 'rendered', 'hooks')
    .filter((hook) => stringsAt(hook, 'events').some((event) => !event.startsWith('test')))
    .flatMap((hook) => resourcesIn({ source: stringAt(hook, 'path') ?? '', text: stringAt(hook, 'manifest') ?? '' }));
}
