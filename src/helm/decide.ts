import { canonicalJson, mapConcurrently, StrakeError, sleep } from '../base/index.ts';
import { isConfigDocument, type Prerequisite } from '../deploy/index.ts';
import type { KubeClient } from '../kube/index.ts';
import type { Manifest } from '../manifest/index.ts';
import {
  applyPatches,
  type ChartCrd,
  type ChartName,
  type ClusterReader,
  type ProgramContext,
  type RenderedChart,
  readChartCrds,
  renderChart,
} from '../render/index.ts';
import { clusterReader, withoutObjects } from './cluster-reader.ts';
import type { Course } from './course.ts';
import { wasDeployed } from './history.ts';
import { differences, type Inputs, inputsOf } from './inputs.ts';
import { withConfigOf } from './objects.ts';
import { factsOf } from './observe.ts';
import type { DeployReleaseOptions, ReleaseOptions } from './options.ts';
import type { Kept, Standing } from './standing.ts';
import { differencesFrom } from './takeover.ts';

/** The course that leaves the present revision standing; none unless that is this app's, and was rolled out in full. */
export function steadyCourse({ inStep, kept, latest, foreign }: Standing): Course | undefined {
  if (!inStep || !kept || latest?.status !== 'deployed') return undefined;
  return { operation: foreign.length > 0 ? 'takeover' : 'none', revision: latest.version, kept, reasons: [] };
}

/** Renders only if the release is to be made from something else than its last revision was. */
export async function decide(client: KubeClient, standing: Standing, options: DeployReleaseOptions): Promise<Course> {
  const { history, latest, last, kept, inStep, nextRevision } = standing;
  const inputs = inputsOf(options.input);
  const changed = kept?.inputs && differences(kept.inputs, inputs);
  const isSame = changed?.length === 0 && !options.policy.force;
  const kappConfig = kappConfigOf(options);
  // A Config is no input of the chart's. Its change is a new revision of the same objects, so that it can be rolled back.
  const reconfigured = kept &&
    canonicalJson(kept.kappConfig ?? []) !== canonicalJson(kappConfig ?? []) && {
      revision: nextRevision,
      kept: { ...kept, kappConfig },
      reasons: ['the kapp Config'],
    };
  const steady = isSame && steadyCourse(standing);
  if (steady) {
    const crds = kept?.skippedCrds ? await readCrds(options) : [];
    const prerequisites = await crdsOf(client, crds, standing, options);
    if (!reconfigured) return { ...steady, crds, prerequisites };
    const upgraded: Kept = { ...reconfigured.kept, operation: 'upgrade', description: 'Upgrade complete' };
    return {
      ...reconfigured,
      operation: 'upgrade',
      kept: upgraded,
      done: ['pre-upgrade', 'post-upgrade'],
      crds,
      prerequisites,
    };
  }

  const installs = !history.living.some(wasDeployed);
  const crds = await readCrds(options);
  const prerequisites = await crdsOf(client, crds, standing, options);
  // Rendering again would make new passwords, beside objects that may hold the first.
  const neverBegun = last?.status !== 'succeeded' && (latest?.version ?? 0) < (last?.number ?? 0);
  if (isSame && kept && last && (inStep || neverBegun) && (!installs || kept.operation === 'install')) {
    const done = inStep ? latest?.done.filter((event) => !event.endsWith('-delete')) : [];
    const reasons = [`revision ${last.number} is not complete`];
    return {
      operation: kept.operation,
      revision: last.number,
      kept,
      reasons,
      done,
      crds,
      prerequisites,
      ...reconfigured,
    };
  }
  const course = await renderAnew(client, standing, inputs, { ...options, installs, crds: prerequisites });
  const known = installs ? ['it is not installed'] : inStep && changed?.length ? changed : course.reasons;
  return { ...course, crds, prerequisites, reasons: known.length > 0 ? known : [otherReason(standing, options)] };
}

function kappConfigOf({ input: { kappConfig = [] } }: DeployReleaseOptions): Kept['kappConfig'] {
  const stray = kappConfig.find((manifest) => !isConfigDocument(manifest));
  if (!stray) return kappConfig.length > 0 ? kappConfig.map(({ resource }) => resource) : undefined;
  throw new StrakeError('expected a kapp.k14s.io/v1alpha1 Config', {
    code: 'invalid',
    at: stray.origin.at(),
    waysOn: ["put other objects into the chart's templates"],
  });
}

async function readCrds(options: DeployReleaseOptions): Promise<ChartCrd[]> {
  return options.policy.skipCRDs ? [] : readChartCrds(options.input.chart, options.input, options);
}

/** What has to be written for the files in a chart's `crds/`. */
export async function crdsOf(
  client: KubeClient,
  files: readonly ChartCrd[],
  { history }: Standing,
  options: ReleaseOptions & Partial<ProgramContext>,
): Promise<Prerequisite[]> {
  const signal = options.sources?.signal ?? options.signal ?? new AbortController().signal;
  if (files.length === 0) return [];
  let loading: Promise<ChartName[]> | undefined;
  const load = async () => {
    const deployed = history.living.filter(wasDeployed);
    const records = await mapConcurrently(deployed, 4, ({ version }) => history.load(version, signal));
    return records.flatMap((record) => (record ? factsOf(record, undefined) : []));
  };
  const earlierCharts = () => {
    loading ??= load();
    return loading;
  };
  // Loaded on use, for the size of its library of regular expressions.
  const { planCrds } = await import('./crds/plan-crds.ts');
  return planCrds(client, files, { ...options, earlierCharts, signal });
}

async function renderAnew(
  client: KubeClient,
  { history, latest, last, kept, inStep, movedFrom, helmsHooks, nextRevision }: Standing,
  inputs: Inputs,
  options: DeployReleaseOptions & { installs: boolean; crds: readonly Manifest[] },
): Promise<Course> {
  const { release, installs, sources, onEvent, input, policy } = options;
  const cluster = clusterReader(client, sources.signal);
  const crds = options.crds.map(({ resource }) => resource);
  const render = async (upgradeTo: number | undefined, cluster: ClusterReader) => {
    const { warnings, ...plain } = await renderChart({ ...input, ...release, upgradeTo, cluster, crds }, options);
    return { warnings, plain, patched: await applyPatches(plain, input.patches, options) };
  };
  const { warnings, plain, patched } = await render(installs ? undefined : nextRevision, cluster);
  for (const message of warnings) onEvent?.({ type: 'warning', message });
  const renderAgain = async () => {
    // A timestamp must come out differently, and most are in whole seconds.
    await sleep(1000 - (Date.now() % 1000), sources.signal);
    // A chart may insist on finding something that it did not make.
    return render(undefined, withoutObjects(cluster)).catch(() => render(nextRevision + 1, cluster));
  };
  const operation = installs ? 'install' : 'upgrade';
  const description = installs ? 'Install complete' : 'Upgrade complete';
  const keep = (rendered: RenderedChart): Kept => ({
    rendered: essenceOf(rendered),
    inputs,
    operation,
    description,
    helmsHooks,
    kappConfig: kappConfigOf(options),
    skippedCrds: policy.skipCRDs || undefined,
  });

  // The command line and the controller may spell the same chart and values differently, so a move compares renders.
  const isUnknown = latest?.status === 'deployed' && (!(inStep && kept?.inputs) || movedFrom !== undefined);
  const present = isUnknown ? await history.load(latest.version, sources.signal) : undefined;
  const reasons = present ? await differencesFrom(present, { inputs, plain, patched, renderAgain }) : [];
  if (!present || policy.force || reasons.length > 0)
    return { operation, revision: nextRevision, kept: keep(patched), reasons };

  // Helm's number will do unless the app has had a revision of that number, or a later one.
  const revision = present.version > (last?.number ?? 0) ? present.version : nextRevision;
  return {
    operation: 'takeover',
    revision,
    kept: keep(withConfigOf(present, patched)),
    reasons: [movedFrom ? 'it is unchanged' : 'Helm has installed the very same'],
  };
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

function otherReason({ latest }: Standing, { policy: { force } }: DeployReleaseOptions): string {
  return force ? 'an upgrade was asked for' : `Helm's revision ${latest?.version} is ${latest?.status}`;
}
