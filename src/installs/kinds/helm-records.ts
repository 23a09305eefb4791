// What Helm's own record says of a release, whichever kind of install that is.

import { StrakeError } from '../../base/index.ts';
import { addObjects, type Status } from '../../deploy/index.ts';
import {
  chartObjectsOf,
  HelmHistory,
  type HelmRecord,
  type HelmRevision,
  type HelmStatus,
  type ReleaseName,
} from '../../helm/index.ts';
import { toYaml } from '../../manifest/index.ts';
import { Mask } from '../../mask/index.ts';
import type { Caller, Install, Notes, ValuesSource } from '../install.ts';
import type { ChartSummary, Verdict } from '../summary.ts';

/** For a read of Helm's records, which turns a refusal into advice that `unlessForbidden` would not know. */
export function unlessSecretsHidden(error: unknown): undefined {
  if (error instanceof StrakeError && error.code === 'forbidden') return undefined;
  throw error;
}

/** The latest revision, unless the release is not installed. */
export async function findHelmRecord(
  { client, signal }: Caller,
  release: ReleaseName,
): Promise<{ latest: HelmRevision; helm: HelmRecord } | undefined> {
  const history = await HelmHistory.read(client, release, signal);
  const latest = history.living.at(-1);
  const helm = latest && (await history.load(latest.version, signal));
  return helm && { latest, helm };
}

/** Undefined for an install that is no chart, where Secrets may not be read, and where the release is another install's. */
export async function helmHistoryOf({
  caller,
  client,
  release,
  record,
  withHelm,
  controlled,
}: Install): Promise<HelmHistory | undefined> {
  const history = release && (await HelmHistory.read(client, release, caller.signal).catch(unlessSecretsHidden));
  const latest = history?.living.at(-1);
  // One that would delete nothing may be there only to observe another's release.
  const isOwn = record || !latest || controlled?.keepsResources || withHelm?.(latest, () => undefined);
  return isOwn ? history : undefined;
}

export function chartSummaryOf({ chart: { metadata }, info }: HelmRecord): ChartSummary {
  const { first_deployed: createdAt, last_deployed: startedAt } = info;
  return { source: String(metadata.name), version: String(metadata.version), createdAt, startedAt };
}

export function helmSummary({ version, status }: HelmRevision, chart: ChartSummary | undefined) {
  const { startedAt, ...rest } = chart ?? {};
  return { ...rest, ...verdictOf(status), latest: { revision: version, status: statusOfHelm(status), startedAt } };
}

function verdictOf(status: HelmStatus): Verdict {
  if (status === 'deployed') return { state: 'deployed', cause: undefined };
  if (status === 'uninstalling') return { state: 'deleting', cause: undefined };
  return { state: status.startsWith('pending') ? 'progressing' : 'failed', cause: `Helm's last revision is ${status}` };
}

export function statusOfHelm(status: HelmStatus): Status {
  if (status.startsWith('pending')) return 'pending';
  return status === 'failed' || status === 'unknown' ? 'failed' : 'succeeded';
}

/** Whether `--wait` ran out of time, after every object had been written. Helm records that only in words. */
export function failedInWaiting({ info: { description = '' } }: HelmRecord): boolean {
  const isTimeout = /timed out waiting for the condition|context deadline exceeded/.test(description);
  return isTimeout && !/(pre|post)-(install|upgrade|rollback)|calling webhook/.test(description);
}

/** Helm describes a failure in the server's words, which can quote a Secret. */
export function describeRevision(helm: HelmRecord): string {
  const { status, description = status } = helm.info;
  const mask = new Mask();
  if (status === 'failed')
    addObjects(
      mask,
      chartObjectsOf(helm, helm).map(({ resource }) => resource),
    );
  return mask.text(description);
}

export async function helmValues(caller: Caller, release: ReleaseName, reveal: boolean): Promise<ValuesSource[]> {
  const text = reveal ? toYaml((await findHelmRecord(caller, release))?.helm.config ?? {}) : undefined;
  return [{ name: "Helm's record", secret: true, text }];
}

export async function helmNotes(caller: Caller, release: ReleaseName | undefined): Promise<Notes> {
  return { format: 'text', text: release && (await findHelmRecord(caller, release))?.helm.info.notes };
}
