// A Helm release as an app: install, upgrade, repair, roll back and uninstall.

import { StrakeError } from '../base/index.ts';
import {
  type DeleteOptions,
  type DeployEvent,
  type DeployOptions,
  deleteApp,
  deployFromRecord,
  type Expectation,
  findRecord,
  type RunResult,
  type StoredRecord,
} from '../deploy/index.ts';
import type { KubeClient } from '../kube/index.ts';
import { addSecretValues, readChartName } from '../render/index.ts';
import { deployOptionsFor, maxHistoryOf, phasesOf, type ReleaseAction } from './action.ts';
import { decide, steadyAction, trimmedForStorage } from './decide.ts';
import { HeldHook } from './held-hook.ts';
import type { HelmRecord } from './helm-record.ts';
import { type HelmHistory, wasDeployed } from './history.ts';
import { HelmJournal } from './journal.ts';
import { predecessorOf } from './objects.ts';
import { type ChartFacts, factsOf } from './observe.ts';
import type { DeployReleaseOptions, ReleaseOptions } from './options.ts';
import { checkOwnership, findOtherChart, findOtherKeeper, findRecordToMove } from './ownership.ts';
import { loadContent, type ReleaseContent, type ReleaseRecords, readRecords } from './records.ts';
import { actionOf, isCurrent, type RenderedRelease, renderedOf, savedActionOf } from './rendered.ts';
import { waitForHelm } from './wait-for-helm.ts';

/** What a run is about to do to a release. */
export interface ReleaseSummary extends Pick<ReleaseAction, 'operation' | 'revision' | 'reasons'> {
  chart: ChartFacts;
  notes: string;
  /** The last revision that was deployed before this one, by Strake or by Helm. */
  previous?: number;
}

export interface ReleasePlan extends ReleaseSummary {
  /** For `diffApp` or `deployApp`. */
  options: DeployOptions;
}

export interface ReleaseResult extends RunResult {
  /** Absent where there was nothing that could be done. */
  release?: ReleaseSummary & {
    /** What Helm's record says of a revision that this run has written, and of what it had no room for. */
    description?: string;
  };
}

type Planned<Options> = Options & {
  /** Told of the plan before it is carried out, so also of one that then fails. */
  onPlan?(plan: ReleasePlan): void;
};

type Decide = (records: ReleaseRecords, record: StoredRecord | undefined) => Promise<ReleaseAction | undefined>;

/**
 * Installs, upgrades, takes over or resumes. A release that stands as it is asked for starts no process and runs no
 * hook; only its drift is undone. `rendered`, from `planRelease`, spares the render unless there has been a revision since.
 */
export function deployRelease(
  client: KubeClient,
  { rendered, ...options }: Planned<DeployReleaseOptions> & { rendered?: RenderedRelease },
): Promise<ReleaseResult> {
  return carryOut(
    client,
    withChartName(withMask(options)),
    (records) =>
      rendered && isCurrent(rendered, records)
        ? actionOf(client, rendered, records, options)
        : decide(client, records, options),
    { mayMove: true },
  );
}

/** What `deployRelease` would do. It writes nothing. */
export async function planRelease(
  client: KubeClient,
  options: DeployReleaseOptions,
): Promise<ReleasePlan & { rendered: RenderedRelease }> {
  const masked = withChartName(withMask(options));
  const record = (await findRecord(client, options.app, options.signal)) ?? (await findRecordToMove(client, masked));
  const records = await readOwnRecords(client, record, masked);
  const action = await decide(client, records, masked);
  return { ...(await planOf(client, action, records, masked)), rendered: renderedOf(action, records) };
}

type SavedOptions = ReleaseOptions & { rendered: RenderedRelease; expect: Expectation };

/** Deploys what a saved plan holds, with no chart. */
export function deploySavedRelease(client: KubeClient, options: Planned<SavedOptions>): Promise<ReleaseResult> {
  return carryOut(
    client,
    withSavedChartName(options),
    (records, record) => savedActionOf(client, options.rendered, { records, record }, options),
    { mayMove: true },
  );
}

/** What `deploySavedRelease` would do. It writes nothing. */
export async function planSavedRelease(client: KubeClient, options: SavedOptions): Promise<ReleasePlan> {
  const named = withSavedChartName(options);
  const record = (await findRecord(client, options.app, options.signal)) ?? (await findRecordToMove(client, named));
  const records = await readOwnRecords(client, record, named);
  return planOf(client, await savedActionOf(client, options.rendered, { records, record }, options), records, options);
}

function withSavedChartName<Options extends SavedOptions>(options: Options): Options {
  return { ...options, chartName: async () => factsOf(options.rendered.content.rendered, undefined).name };
}

/** The chart is rendered and deployed under one mask, which knows the values that are secret. */
function withMask<Options extends DeployReleaseOptions>(options: Options): Options {
  const { sources } = options;
  const { values = [], patches = [], set } = options.input;
  addSecretValues(sources.mask, { values: [...values, ...patches], set });
  return { ...options, mask: sources.mask };
}

/** Undoes drift from the stored revision, with no chart and no hook. One that was not rolled out in full is left alone. */
export function repairRelease(client: KubeClient, options: Planned<ReleaseOptions>): Promise<ReleaseResult> {
  return carryOut(client, options, async (records) => steadyAction(records));
}

/** What `repairRelease` would do. It writes nothing, and throws where a repair would leave the release alone. */
export async function planRepair(client: KubeClient, options: ReleaseOptions): Promise<ReleasePlan> {
  const records = await readOwnRecords(client, await findRecord(client, options.app, options.signal), options);
  const action = steadyAction(records);
  if (action) return planOf(client, action, records, options);
  const { namespace, name } = options.release;
  throw new StrakeError(
    `the last revision of the Helm release ${namespace}/${name} is Helm's own, or is not complete`,
    {
      code: 'conflict',
      waysOn: ['compare the release with a chart instead'],
    },
  );
}

/** Makes a new revision of a stored one: by default, of the last that was deployed before the present one. */
export function rollbackRelease(
  client: KubeClient,
  options: Planned<ReleaseOptions> & { to?: number },
): Promise<ReleaseResult> {
  return carryOut(client, options, (records, record) => rollbackAction(client, records, record, options));
}

/** What `rollbackRelease` would do. It writes nothing. */
export async function planReleaseRollback(
  client: KubeClient,
  options: ReleaseOptions & { to: number },
): Promise<ReleasePlan> {
  const record = await findRecord(client, options.app, options.signal);
  const records = await readOwnRecords(client, record, options);
  return planOf(client, await rollbackAction(client, records, record, options), records, options);
}

/** Rolls back once, however often it is called: after that it resumes the rollback, or undoes drift from it. */
export function holdRelease(
  client: KubeClient,
  options: Planned<ReleaseOptions> & { to: number },
): Promise<ReleaseResult> {
  return carryOut(client, options, async (records, record) => {
    const { inSync, content, latest } = records;
    if (!inSync || !latest || content?.description !== describeRollback(options.to))
      return rollbackAction(client, records, record, options);
    const { version: revision, done } = latest;
    const reasons = [`revision ${revision} is not complete`];
    return steadyAction(records) ?? { operation: 'rollback', revision, content, reasons, done };
  });
}

/** How Helm's record describes a revision that repeats another. */
export const describeRollback = (to: number | undefined) => `Rollback to ${to}`;

async function rollbackAction(
  client: KubeClient,
  records: ReleaseRecords,
  record: StoredRecord | undefined,
  options: ReleaseOptions & { to?: number },
): Promise<ReleaseAction> {
  const { history, helmsHooks, nextRevision } = records;
  const { release, signal, to = history.living.slice(0, -1).findLast(wasDeployed)?.version } = options;
  const revision = record?.head.revisions.find(({ number }) => number === to);
  const own = record && revision && (await loadContent(client, record, revision, signal));
  const rendered = own?.rendered ?? (to ? await history.load(to, signal) : undefined);
  if (!rendered || (!own && !rendered.manifest)) {
    const missing = to ? `revision ${to} to roll back to` : 'earlier revision that was deployed';
    const known = history.revisions.map(({ version }) => version).join(', ');
    throw new StrakeError(`the Helm release ${release.namespace}/${release.name} has no ${missing}`, {
      code: 'not-found',
      waysOn: known ? [`choose one of ${known}, which helm history describes`] : [],
    });
  }
  const description = describeRollback(to);
  const content: ReleaseContent = {
    rendered: trimmedForStorage(rendered),
    inputs: own?.inputs,
    kappConfig: own?.kappConfig,
    operation: 'rollback',
    description,
    helmsHooks,
  };
  return {
    operation: 'rollback',
    revision: nextRevision,
    content,
    reasons: [description.toLowerCase()],
    source: revision?.source,
  };
}

/** Uninstalls, with the stored hooks. A release that is still Helm's goes too; one of another chart, or of another app, stays. */
export async function deleteRelease(
  client: KubeClient,
  options: ReleaseOptions & Pick<DeleteOptions, 'lastKnownRecord'>,
): Promise<RunResult> {
  const { app, release, signal } = options;
  if (options.policy.orphan) return deleteApp(client, options);
  const records = await readRecords(client, await findRecord(client, app, signal), options, () =>
    waitForHelm(client, options),
  );
  const { history, latest, content, inSync, foreign } = records;
  const present = latest ?? history.revisions.at(-1);
  const otherKeeper = present && (await findOtherKeeper(client, records, options));
  const otherChart = otherKeeper ? undefined : await findOtherChart(records, options);
  if (otherChart !== undefined) {
    const message = `the Helm release ${release.namespace}/${release.name} is left standing: it is of the chart ${otherChart}, and was never taken over`;
    options.onEvent?.({ type: 'warning', message });
  }
  const stored = present && !otherKeeper && otherChart === undefined && (await history.load(present.version, signal));
  // The record that this app remembers may be the rival's by now.
  if (!stored) return deleteApp(client, otherKeeper ? { ...options, lastKnownRecord: undefined } : options);

  const record: HelmRecord = inSync && content ? { ...stored, hooks: content.rendered.hooks } : stored;
  const done = present.status === 'uninstalling' ? present.done : [];
  const { phases, entries } = phasesOf(record, latest && 'delete', done, records, options);
  const maxHistory = maxHistoryOf(options);
  return deleteApp(client, {
    ...options,
    phases,
    defaultNamespace: release.namespace,
    predecessor: predecessorOf(foreign, release),
    journal: new HelmJournal({ history, app, operation: 'delete', record, done, entries, maxHistory }),
  });
}

async function carryOut(
  client: KubeClient,
  options: Planned<ReleaseOptions>,
  choose: Decide,
  { mayMove = false } = {},
): Promise<ReleaseResult> {
  let plan: ReleasePlan | undefined;
  let history: HelmHistory | undefined;
  const held = new HeldHook();
  const onEvent = (event: DeployEvent) => {
    const told = held.inEvent(event);
    options.onEvent?.(told);
  };
  const result = await deployFromRecord(client, { ...options, onEvent }, async (own) => {
    const record = own ?? (mayMove ? await findRecordToMove(client, options) : undefined);
    const records = await readOwnRecords(client, record, options, () => waitForHelm(client, options));
    history = records.history;
    const action = await choose(records, record);
    plan = action && (await planOf(client, action, records, options));
    if (plan) options.onPlan?.(plan);
    held.phases = plan?.options.input.phases;
    return plan?.options;
  }).catch((error) => {
    throw held.inError(error);
  });
  if (!plan) return result;
  const { options: engine, ...release } = plan;
  const written =
    engine.journal && result.outcome !== 'declined' && (await history?.load(release.revision, options.signal));
  return { ...result, release: { ...release, ...(written && { description: written.info.description }) } };
}

async function planOf(
  client: KubeClient,
  action: ReleaseAction,
  records: ReleaseRecords,
  options: ReleaseOptions,
): Promise<ReleasePlan> {
  const { operation, revision, reasons, content } = action;
  const { rendered, inputs } = content;
  return {
    ...{ operation, revision, reasons },
    chart: factsOf(rendered, inputs),
    notes: rendered.info.notes ?? '',
    previous: records.history.living.findLast((one) => one.version < revision && wasDeployed(one))?.version,
    options: await deployOptionsFor(client, action, records, options),
  };
}

async function readOwnRecords(
  client: KubeClient,
  record: StoredRecord | undefined,
  options: ReleaseOptions,
  readHistory?: () => Promise<HelmHistory>,
): Promise<ReleaseRecords> {
  const records = await readRecords(client, record, options, readHistory);
  await checkOwnership(client, records, options);
  return records;
}

function withChartName<Options extends DeployReleaseOptions>(options: Options): Options {
  return { ...options, chartName: () => readChartName(options.input.chart, options.sources.signal) };
}
