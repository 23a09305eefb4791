import { mapConcurrently, StrakeError } from '../base/index.ts';
import { addRevision, loadRevision, type RevisionSource, type Status, statusOf } from '../deploy/index.ts';
import { chartObjectsOf, HelmHistory } from '../helm/index.ts';
import { identityOf, type Resource } from '../manifest/index.ts';
import type { Mask } from '../mask/index.ts';
import type { Install } from './install.ts';
import {
  chartSummaryOf,
  describeRevision,
  helmHistoryOf,
  statusOfHelm,
  unlessSecretsHidden,
} from './kinds/helm-records.ts';

export interface HistoryEntry {
  number: number;
  status: Status;
  startedAt?: string;
  description: string;
  source?: RevisionSource;
  /** Who deployed it. Helm does not record that. */
  by?: string;
  /** Its manifests are stored, so it can be compared and rolled back to. */
  isKept: boolean;
}

/** Helm can be told to keep every revision, and each has to be unpacked. */
const mostHelmRevisions = 50;

/** Oldest first. For a chart it includes the revisions that Helm made. */
export async function readHistory(install: Install): Promise<HistoryEntry[]> {
  const {
    caller: { signal },
    record,
    hidden,
  } = install;
  if (hidden) throw new StrakeError(hidden, { code: 'unsupported' });
  const own =
    record?.head.revisions.map((revision): HistoryEntry => {
      const { number, startedAt, description, source, by, parts } = revision;
      return { number, status: statusOf(record.head, revision), startedAt, description, source, by, isKept: parts > 0 };
    }) ?? [];
  const helm = await helmHistoryOf(install);
  const others = helm?.living.filter(({ version }) => !own.some(({ number }) => number === version)) ?? [];
  const helms = await mapConcurrently(others.slice(-mostHelmRevisions), 4, async ({ version: number, status }) => {
    const stored = await helm?.load(number, signal);
    if (!stored) return [];
    const { source: name, version, startedAt } = chartSummaryOf(stored);
    const description = `${describeRevision(stored)}: ${name} ${version}`;
    const isKept = Boolean(stored.manifest);
    return { number, status: statusOfHelm(status), startedAt, description, source: { name, version }, isKept };
  });
  return [...own, ...helms.flat()].sort((a, b) => a.number - b.number);
}

/** Without a number: the last revision that succeeded before the present one. */
export async function revisionToRestore(install: Install, number: number | undefined): Promise<HistoryEntry> {
  const history = await readHistory(install);
  const chosen =
    number === undefined
      ? history.slice(0, -1).findLast(({ status }) => status === 'succeeded')
      : history.find((entry) => entry.number === number);
  if (chosen?.isKept) return chosen;
  const missing = number === undefined ? 'earlier revision that succeeded' : `revision ${number} to roll back to`;
  const kept = history.filter(({ isKept }) => isKept).map(({ number }) => number);
  throw new StrakeError(`the ${install.title} has no ${missing}`, {
    code: 'not-found',
    waysOn: kept.length > 0 ? [`choose one of ${kept.join(', ')}, which its history describes`] : [],
  });
}

/** What a revision asked for. `mask` learns its secrets. */
export async function resourcesOfRevision(install: Install, number: number, mask: Mask): Promise<Resource[]> {
  const {
    caller: { signal },
    client,
    record,
    release,
    app,
  } = install;
  const revision = record?.head.revisions.find((one) => one.number === number);
  const content = record && revision && (await loadRevision(client, record.head, revision, signal));
  if (content) {
    addRevision(mask, content);
    return content.resources;
  }
  const history = release && (await HelmHistory.read(client, release, signal).catch(unlessSecretsHidden));
  const stored = await history?.load(number, signal);
  if (!stored?.manifest) {
    throw new StrakeError(`the manifests of revision ${number} are gone, or you may not read them`, {
      code: 'not-found',
      waysOn: [`they are kept in Secrets in ${app.namespace}, which takes the right to get those`],
    });
  }
  const discovery = await client.discover({ signal });
  return chartObjectsOf(stored, stored).map(({ resource }) => {
    const isNamespaced = discovery.find(identityOf(resource))?.namespaced ?? true;
    const namespace = isNamespaced ? resource.metadata.namespace || stored.namespace : undefined;
    return { ...resource, metadata: { ...resource.metadata, namespace } };
  });
}
