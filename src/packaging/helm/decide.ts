import type { Prerequisite } from '../../deploy/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import type { Manifest } from '../../manifest/index.ts';
import { originNamed } from '../../manifest/index.ts';
import { applyPatches, type RenderedChart, readChartCrds, renderChart } from '../../render/index.ts';
import { clusterReader } from './cluster-reader.ts';
import type { Course } from './course.ts';
import { wasDeployed } from './history.ts';
import { differences, type Inputs, inputsOf } from './inputs.ts';
import { factsOf } from './observe.ts';
import type { DeployReleaseOptions } from './options.ts';
import type { Kept, Standing } from './standing.ts';
import { differencesFrom } from './takeover.ts';

/** The course that leaves the present revision standing; none unless that is this app's, and was rolled out in full. */
export function steadyCourse({ inStep, kept, latest, foreign }: Standing): Course | undefined {
  if (!inStep || !kept || latest?.status !== 'deployed') return undefined;
  return { operation: foreign.length > 0 ? 'takeover' : 'none', revision: latest.version, kept, reasons: [] };
}

/** Renders only if the release is to be made from something else than its last revision was. */
export async function decide(client: KubeClient, standing: Standing, options: DeployReleaseOptions): Promise<Course> {
  const { history, latest, last, kept, inStep } = standing;
  const inputs = inputsOf(options);
  const changed = kept?.inputs && differences(kept.inputs, inputs);
  const isSame = changed?.length === 0 && !options.force;
  const steady = isSame && steadyCourse(standing);
  if (steady) return kept?.skippedCrds ? { ...steady, prerequisites: await crdsOf(client, standing, options) } : steady;

  const installs = !history.living.some(wasDeployed);
  const crds = await crdsOf(client, standing, options);
  const prerequisites = [...(installs ? namespaceOf(options) : []), ...crds];
  // Rendering again would make new passwords, beside objects that may hold the first.
  const neverBegun = last?.status !== 'succeeded' && (latest?.version ?? 0) < (last?.number ?? 0);
  if (isSame && kept && last && (inStep || neverBegun) && (!installs || kept.operation === 'install')) {
    const done = inStep ? latest?.done.filter((event) => !event.endsWith('-delete')) : [];
    const reasons = [`revision ${last.number} is not complete`];
    return { operation: kept.operation, revision: last.number, kept, reasons, done, prerequisites };
  }
  const course = await renderAnew(client, standing, inputs, { ...options, installs, crds });
  const known = installs ? ['it is not installed'] : inStep && changed?.length ? changed : course.reasons;
  return { ...course, prerequisites, reasons: known.length > 0 ? known : [otherReason(standing, options)] };
}

async function crdsOf(
  client: KubeClient,
  { history }: Standing,
  options: DeployReleaseOptions,
): Promise<Prerequisite[]> {
  const { signal } = options.sources;
  const files = options.skipCRDs ? [] : await readChartCrds(options.chart, options, options);
  if (files.length === 0) return [];
  const deployed = history.living.findLast(wasDeployed);
  const record = deployed && (await history.load(deployed.version, signal));
  // Loaded on use, for the size of its library of regular expressions.
  const { planCrds } = await import('./crds/plan-crds.ts');
  return planCrds(client, files, { ...options, installed: record && factsOf(record, undefined), signal });
}

async function renderAnew(
  client: KubeClient,
  { history, latest, last, kept, inStep, helmsHooks, nextRevision }: Standing,
  inputs: Inputs,
  options: DeployReleaseOptions & { installs: boolean; crds: readonly Manifest[] },
): Promise<Course> {
  const { release, installs, sources, onEvent, force } = options;
  const { warnings, ...plain } = await renderChart(
    {
      ...options,
      ...release,
      upgradeTo: installs ? undefined : nextRevision,
      cluster: clusterReader(client, sources.signal),
      crds: options.crds.map(({ resource }) => resource),
    },
    options,
  );
  for (const message of warnings) onEvent?.({ type: 'warning', message });
  const patched = await applyPatches(plain, options.patches, options);
  const operation = installs ? 'install' : 'upgrade';
  const description = installs ? 'Install complete' : 'Upgrade complete';
  const keep = (rendered: RenderedChart): Kept => ({
    rendered: essenceOf(rendered),
    inputs,
    operation,
    description,
    helmsHooks,
    skippedCrds: options.skipCRDs || undefined,
  });

  const isUnknown = latest?.status === 'deployed' && !(inStep && kept?.inputs);
  const present = isUnknown ? await history.load(latest.version, sources.signal) : undefined;
  const reasons = present ? differencesFrom(present, { inputs, plain, patched }) : [];
  if (!present || force || reasons.length > 0)
    return { operation, revision: nextRevision, kept: keep(patched), reasons };

  // Helm's number will do unless the app has had a revision of that number, or a later one.
  const revision = present.version > (last?.number ?? 0) ? present.version : nextRevision;
  return { operation: 'takeover', revision, kept: keep(present), reasons: ['Helm has installed the very same'] };
}

/** Without what no later run needs, and what makes records outgrow their Secrets. */
export function essenceOf({
  chart: { metadata, values },
  config,
  manifest,
  hooks,
  info,
}: RenderedChart): RenderedChart {
  const fresh = hooks?.map((hook) => ({ ...hook, last_run: { phase: '' } }));
  return { chart: { metadata, values }, config, manifest, hooks: fresh, info: { notes: info.notes } };
}

function otherReason({ latest }: Standing, { force }: DeployReleaseOptions): string {
  return force ? 'an upgrade was asked for' : `Helm's revision ${latest?.version} is ${latest?.status}`;
}

function namespaceOf({ createNamespace, release: { namespace: name } }: DeployReleaseOptions): Manifest[] {
  if (!createNamespace) return [];
  const labels = { name, ...(createNamespace === true ? {} : createNamespace.labels) };
  const resource = { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } };
  return [{ resource, origin: originNamed("the release's namespace") }];
}
