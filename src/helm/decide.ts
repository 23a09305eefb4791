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
import type { ReleaseAction } from './action.ts';
import { clusterReader, withoutObjects } from './cluster-reader.ts';
import { wasDeployed } from './history.ts';
import { differences, type Inputs, inputsOf } from './inputs.ts';
import { withConfigOf } from './objects.ts';
import { factsOf } from './observe.ts';
import type { DeployReleaseOptions, ReleaseOptions } from './options.ts';
import type { ReleaseContent, ReleaseRecords } from './records.ts';
import { differencesFrom } from './takeover.ts';

/** The action that makes no new revision. Undefined unless the present one is this app's, and was rolled out in full. */
export function steadyAction({ inSync, content, latest, foreign }: ReleaseRecords): ReleaseAction | undefined {
  if (!inSync || !content || latest?.status !== 'deployed') return undefined;
  return { operation: foreign.length > 0 ? 'takeover' : 'none', revision: latest.version, content, reasons: [] };
}

/** Chooses what to do with a release. The chart is rendered only if the inputs differ from the last revision's. */
export async function decide(
  client: KubeClient,
  records: ReleaseRecords,
  options: DeployReleaseOptions,
): Promise<ReleaseAction> {
  const { history, latest, last, content, inSync, nextRevision } = records;
  const inputs = inputsOf(options.input);
  const changed = content?.inputs && differences(content.inputs, inputs);
  const isSame = changed?.length === 0 && !options.policy.force;
  const kappConfig = kappConfigOf(options);
  // A Config is no input of the chart's. Its change is a new revision of the same objects, so that it can be rolled back.
  const reconfigured = content &&
    canonicalJson(content.kappConfig ?? []) !== canonicalJson(kappConfig ?? []) && {
      revision: nextRevision,
      content: { ...content, kappConfig },
      reasons: ['the kapp Config'],
    };
  const steady = isSame && steadyAction(records);
  if (steady) {
    const crds = content?.skippedCrds ? await readCrds(options) : [];
    const prerequisites = await crdsOf(client, crds, records, options);
    if (!reconfigured) return { ...steady, crds, prerequisites };
    const upgraded: ReleaseContent = { ...reconfigured.content, operation: 'upgrade', description: 'Upgrade complete' };
    return {
      ...reconfigured,
      operation: 'upgrade',
      content: upgraded,
      done: ['pre-upgrade', 'post-upgrade'],
      crds,
      prerequisites,
    };
  }

  const installs = !history.living.some(wasDeployed);
  const crds = await readCrds(options);
  const prerequisites = await crdsOf(client, crds, records, options);
  // An unfinished revision is resumed as it was stored. A new render would generate other passwords than its objects hold.
  const neverBegun = last?.status !== 'succeeded' && (latest?.version ?? 0) < (last?.number ?? 0);
  if (isSame && content && last && (inSync || neverBegun) && (!installs || content.operation === 'install')) {
    const done = inSync ? latest?.done.filter((event) => !event.endsWith('-delete')) : [];
    const reasons = [`revision ${last.number} is not complete`];
    return {
      operation: content.operation,
      revision: last.number,
      content,
      reasons,
      done,
      crds,
      prerequisites,
      ...reconfigured,
    };
  }
  const action = await renderAnew(client, records, inputs, { ...options, installs, crds: prerequisites });
  const known = installs ? ['it is not installed'] : inSync && changed?.length ? changed : action.reasons;
  return { ...action, crds, prerequisites, reasons: known.length > 0 ? known : [otherReason(records, options)] };
}

function kappConfigOf({ input: { kappConfig = [] } }: DeployReleaseOptions): ReleaseContent['kappConfig'] {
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
  { history }: ReleaseRecords,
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
  { history, latest, last, content, inSync, movedFrom, helmsHooks, nextRevision }: ReleaseRecords,
  inputs: Inputs,
  options: DeployReleaseOptions & { installs: boolean; crds: readonly Manifest[] },
): Promise<ReleaseAction> {
  const { release, installs, sources, onEvent, input, policy } = options;
  const cluster = clusterReader(client, sources.signal);
  const crds = options.crds.map(({ resource }) => resource);
  const render = async (upgradeTo: number | undefined, cluster: ClusterReader) => {
    const request = { ...input, ...release, upgradeTo, cluster, crds };
    const { warnings, ...plain } = await (options.renderChart ?? renderChart)(request, options);
    return { warnings, plain, patched: await applyPatches(plain, input.patches, options) };
  };
  const { warnings, plain, patched } = await render(installs ? undefined : nextRevision, cluster);
  for (const message of warnings) onEvent?.({ type: 'warning', message });
  const renderAgain = async () => {
    // A timestamp must come out differently, and most are in whole seconds.
    await sleep(1000 - (Date.now() % 1000), sources.signal);
    // Without `lookup` a chart generates its values anew. One that needs an object to be there is rendered as a later upgrade.
    return render(undefined, withoutObjects(cluster)).catch(() => render(nextRevision + 1, cluster));
  };
  const operation = installs ? 'install' : 'upgrade';
  const description = installs ? 'Install complete' : 'Upgrade complete';
  const keep = (rendered: RenderedChart): ReleaseContent => ({
    rendered: trimmedForStorage(rendered),
    inputs,
    operation,
    description,
    helmsHooks,
    kappConfig: kappConfigOf(options),
    skippedCrds: policy.skipCRDs || undefined,
  });

  // The command line and the controller may spell the same chart and values differently, so a move compares renders.
  const isUnknown = latest?.status === 'deployed' && (!(inSync && content?.inputs) || movedFrom !== undefined);
  const present = isUnknown ? await history.load(latest.version, sources.signal) : undefined;
  const reasons = present ? await differencesFrom(present, { inputs, plain, patched, renderAgain }) : [];
  if (!present || policy.force || reasons.length > 0)
    return { operation, revision: nextRevision, content: keep(patched), reasons };

  // The takeover keeps Helm's revision number, unless the app's history has already used it.
  const revision = present.version > (last?.number ?? 0) ? present.version : nextRevision;
  return {
    operation: 'takeover',
    revision,
    content: keep(withConfigOf(present, patched)),
    reasons: [movedFrom ? 'it is unchanged' : 'Helm has installed the very same'],
  };
}

/** Drops the chart's templates and files, which no later run needs and which make a record too large for its Secret. */
export function trimmedForStorage({
  chart: { metadata, values },
  config,
  manifest,
  hooks,
  info,
}: RenderedChart): RenderedChart {
  const fresh = hooks?.map((hook) => ({ ...hook, last_run: { phase: '' } }));
  return { chart: { metadata, values }, config, manifest, hooks: fresh, info: { notes: info.notes } };
}

function otherReason({ latest }: ReleaseRecords, { policy: { force } }: DeployReleaseOptions): string {
  return force ? 'an upgrade was asked for' : `Helm's revision ${latest?.version} is ${latest?.status}`;
}
