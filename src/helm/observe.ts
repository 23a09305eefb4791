import { type JsonObject, stringAt } from '../base/index.ts';
import { findRecord } from '../deploy/index.ts';
import type { KubeClient } from '../kube/index.ts';
import type { RenderedChart } from '../render/index.ts';
import type { HelmStatus } from './helm-record.ts';
import { HelmHistory, wasDeployed } from './history.ts';
import { differences, type Inputs, inputsOf } from './inputs.ts';
import type { ReleaseName, ReleaseOptions, ReleaseSource } from './options.ts';
import { readRecords } from './records.ts';

export interface ChartFacts {
  name: string;
  version: string;
  appVersion?: string;
  /** Unknown for what only Helm has rendered. */
  digest?: string;
}

/** A release by its records. Of its health it says nothing: `observeApp` does. */
export interface ReleaseState {
  revision: number;
  status: HelmStatus;
  description: string;
  chart: ChartFacts;
  notes: string;
  /** The values that were given, and the objects as rendered. Both may hold secrets. */
  values: JsonObject;
  manifest: string;
  /** The latest revision is this app's, not Helm's or another app's. */
  managed: boolean;
  /** The last revision before this one that was deployed. */
  previous?: number;
  /** The keys in which it differs from what is asked for; undefined where only a render could tell. */
  differsFrom(source: ReleaseSource): string[] | undefined;
}

/** Undefined if it is not installed. It only reads. */
export async function observeRelease(
  client: KubeClient,
  options: Pick<ReleaseOptions, 'app' | 'release' | 'signal'>,
): Promise<ReleaseState | undefined> {
  const { app, signal } = options;
  const { history, latest, content, inSync } = await readRecords(
    client,
    await findRecord(client, app, signal),
    options,
  );
  const record = latest && (await history.load(latest.version, signal));
  if (!record) return undefined;
  const { rendered, inputs } = inSync && content ? content : { rendered: record, inputs: undefined };
  return {
    revision: latest.version,
    status: latest.status,
    description: record.info.description ?? '',
    chart: factsOf(rendered, inputs),
    notes: rendered.info.notes ?? '',
    values: rendered.config ?? {},
    manifest: rendered.manifest ?? '',
    managed: inSync,
    previous: history.living.slice(0, -1).findLast(wasDeployed)?.version,
    differsFrom: (source) => inputs && differences(inputs, inputsOf(source)),
  };
}

/** Whether Helm's records are as a deploy of this revision left them. It reads only their metadata. */
export async function standsAt(
  client: KubeClient,
  release: ReleaseName,
  revision: number | undefined,
  signal: AbortSignal,
): Promise<boolean> {
  const history = await HelmHistory.read(client, release, signal);
  const { version = 0, status, signed = false } = history.revisions.at(-1) ?? {};
  return version === revision && status === 'deployed' && signed && history.activeBesides(version).length === 0;
}

export function factsOf({ chart: { metadata } }: RenderedChart, inputs: Inputs | undefined): ChartFacts {
  const field = (name: string) => stringAt(metadata, name);
  return {
    name: field('name') ?? '',
    version: field('version') ?? '',
    appVersion: field('appVersion'),
    digest: inputs?.chart,
  };
}
