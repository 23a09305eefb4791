// From an object or a record to its row. Pure.

import {
  type App,
  annotations,
  type CommonStatus,
  type DeployedStatus,
  hasOpenRequest,
  isReleasePaused,
  type PackageInstall,
  type Release,
  releaseNameOf,
  type Trouble,
} from '../../api/index.ts';
import { type Head, statusOf } from '../../deploy/index.ts';
import type { HelmRecord, HelmStatus } from '../../helm/index.ts';
import { describeSource } from '../../installs/index.ts';
import type { LiveObject } from '../../manifest/index.ts';
import { catalogKindOf } from '../deploy-form/direct.ts';
import type { InstallKind, InstallRef, InstallRow, InstallState } from './wire.ts';

type Verdict = Pick<InstallRow, 'state' | 'cause'>;

export function idOf({ kind, namespace, name }: InstallRef): string {
  return `${kind}/${namespace}/${name}`;
}

function rowOf(kind: InstallKind, namespace: string, name: string, createdAt: string | undefined) {
  return { id: idOf({ kind, namespace, name }), kind, namespace, name, createdAt };
}

function lineOf(text: string | undefined): string | undefined {
  return text?.trim().split('\n', 1)[0]?.slice(0, 200);
}

export function packageInstallRow(install: PackageInstall): InstallRow {
  const { metadata, spec, status = {} } = install;
  const { rollback, pendingUpgrade, version, lastSucceededVersion } = status;
  return {
    ...rowOf('packageInstall', metadata.namespace ?? '', metadata.name, metadata.creationTimestamp),
    ...carvelVerdict(install),
    source: spec.packageRef?.refName,
    version: rollback ? (rollback.version ?? lastSucceededVersion) : version,
    upgrade: pendingUpgrade && { version: pendingUpgrade.version, awaitsApproval: true },
    heldAt: spec.rollback?.revision,
  };
}

export function appRow(app: App): InstallRow {
  const { metadata, spec, status } = app;
  const [step] = spec.fetch ?? [];
  return {
    ...rowOf('app', metadata.namespace ?? '', metadata.name, metadata.creationTimestamp),
    ...carvelVerdict(app),
    source: metadata.annotations?.[annotations.packageRefName] ?? lineOf(step && describeSource(step)),
    version: status?.lastSucceededVersion,
    heldAt: spec.rollback?.revision,
  };
}

export function releaseRow(release: Release): InstallRow {
  const { metadata, spec, status = {} } = release;
  const { chart } = spec.forProvider;
  const namespace = metadata.namespace ?? releaseNameOf(release).namespace;
  const ready = status.conditions?.find(({ type }) => type === 'Ready');
  // provider-helm leaves no phase, and its Ready never looked at a workload.
  const phase = status.phase ?? (ready?.status === 'True' ? 'ReconcileSucceeded' : undefined);
  const observedGeneration = status.phase ? status.observedGeneration : phase && metadata.generation;
  return {
    ...rowOf(metadata.namespace ? 'release' : 'clusterRelease', namespace, metadata.name, metadata.creationTimestamp),
    ...verdictOf(release, { ...status, observedGeneration }, phase, isReleasePaused(release)),
    source: chart.name ?? chart.url?.split(/[?#]/)[0]?.split('/').at(-1) ?? chart.configMapRef?.name,
    version: status.atProvider?.version ?? chart.version,
    heldAt: spec.rollback?.revision,
  };
}

function carvelVerdict(object: App | PackageInstall): Verdict {
  const { spec, status = {} } = object;
  const condition = status.conditions?.find((one) => one.status === 'True')?.type;
  return verdictOf(object, status, condition, Boolean(spec.paused || spec.canceled));
}

function verdictOf(
  { metadata }: Pick<LiveObject, 'metadata'>,
  status: CommonStatus & DeployedStatus,
  condition: string | undefined,
  paused: boolean,
): Verdict {
  const { failure, usefulErrorMessage, progress, health, unpublished } = status;
  const [trouble] = [...(health?.problems ?? []), ...(progress?.waitingFor ?? []), ...(unpublished ?? [])];
  const problem = lineOf(trouble && briefly(trouble));
  const error = lineOf(failure?.message ?? usefulErrorMessage);
  const verdict = (state: InstallState, cause?: string) => ({ state, cause });
  if (metadata.deletionTimestamp)
    return condition === 'DeleteFailed' ? verdict('stuck', error) : verdict('deleting', progress?.summary);
  if (paused) return verdict('paused');
  if (status.observedGeneration !== metadata.generation) return verdict('progressing', 'waiting for the controller');
  if (condition === 'ReconcileFailed') return verdict('failed', (failure?.code === 'unhealthy' && problem) || error);
  if (health?.state === 'Unhealthy') return verdict('unhealthy', problem);
  const isBusy = condition !== 'ReconcileSucceeded' || hasOpenRequest({ metadata, status });
  if (isBusy || health?.state === 'Progressing' || unpublished)
    return verdict('progressing', problem ?? progress?.summary);
  return verdict(health?.state === 'Healthy' ? 'ready' : 'deployed');
}

/** A row has room for what is wrong, and hardly for where. */
function briefly({ resource, cause }: Trouble): string {
  const [, inPod] = /^pod \S+: (.*)/s.exec(cause) ?? [];
  return inPod ?? `${resource.replace(/ \S+\//, ' ')}: ${cause}`;
}

const recordStates = {
  succeeded: { state: 'deployed' },
  pending: { state: 'progressing', cause: 'a deploy is under way, or was cut short' },
  interrupted: { state: 'failed', cause: 'its last deploy was cut short' },
  failed: { state: 'failed', cause: 'its last deploy failed' },
  deleting: { state: 'deleting' },
} as const;

export function recordRow(object: LiveObject, head: Head): InstallRow {
  const { metadata } = object;
  const last = head.revisions.at(-1);
  return {
    ...rowOf('cli', metadata.namespace ?? '', head.app.name, metadata.creationTimestamp),
    ...recordStates[statusOf(head)],
    version: last && `revision ${last.number}`,
    catalogKind: catalogKindOf({ object }),
  };
}

export function helmRow(
  { namespace, name }: Omit<InstallRef, 'kind'>,
  status: HelmStatus,
  chart: ChartSummary | undefined,
): InstallRow {
  return { ...rowOf('helm', namespace, name, undefined), ...helmVerdict(status), ...chart };
}

export type ChartSummary = Pick<InstallRow, 'source' | 'version' | 'createdAt'>;

export function chartSummaryOf({ chart: { metadata }, info }: HelmRecord): ChartSummary {
  return { source: String(metadata.name), version: String(metadata.version), createdAt: info.first_deployed };
}

function helmVerdict(status: HelmStatus): Verdict {
  if (status === 'deployed') return { state: 'deployed' };
  if (status === 'uninstalling') return { state: 'deleting' };
  const state = status.startsWith('pending') ? 'progressing' : 'failed';
  return { state, cause: `Helm's last revision is ${status}` };
}
