import { mapConcurrently, StrakeError } from '../../base/index.ts';
import { addObjects, addRevision, diffManifests, loadRevision, type ObjectDiff, statusOf } from '../../deploy/index.ts';
import { chartObjectsOf, HelmHistory, type HelmStatus } from '../../helm/index.ts';
import { unlessForbidden } from '../../kube/index.ts';
import { identityOf, type Resource } from '../../manifest/index.ts';
import { Mask } from '../../mask/index.ts';
import { KnownSecrets } from './known-secrets.ts';
import type { Call, Install } from './locate.ts';
import { chartSummaryOf } from './rows.ts';
import type { RevisionEntry } from './wire.ts';

/** Helm can be told to keep every revision, and each has to be unpacked. */
const mostRevisions = 50;

/** The latest first. For a chart it includes what Helm deployed before a takeover. */
export async function readHistory({ client, signal }: Call, install: Install): Promise<RevisionEntry[]> {
  const { record, release, hidden } = install;
  if (hidden) throw new StrakeError(hidden, { code: 'unsupported' });
  const own = (record?.head.revisions ?? []).map(
    (revision): RevisionEntry => ({
      number: revision.number,
      status: record ? statusOf(record.head, revision) : revision.status,
      startedAt: revision.startedAt,
      description: revision.description,
      isKept: revision.parts > 0,
    }),
  );
  const helm = release && (await HelmHistory.read(client, release, signal).catch(unlessForbidden));
  const others = helm?.living.filter(({ version }) => !own.some(({ number }) => number === version)) ?? [];
  const helms = await mapConcurrently(others.slice(-mostRevisions), 4, async ({ version, status }) => {
    const stored = await helm?.load(version, signal);
    if (!stored) return [];
    const chart = chartSummaryOf(stored);
    // Helm describes a failure in the server's words.
    const mask = new Mask();
    if (status === 'failed')
      addObjects(
        mask,
        chartObjectsOf(stored, stored).map(({ resource }) => resource),
      );
    const description = `${mask.text(stored.info.description ?? status)}: ${chart.source} ${chart.version}`;
    const { last_deployed: startedAt } = stored.info;
    return { number: version, status: outcomeOf(status), startedAt, description, isKept: Boolean(stored.manifest) };
  });
  return [...own, ...helms.flat()].sort((a, b) => b.number - a.number);
}

function outcomeOf(status: HelmStatus): RevisionEntry['status'] {
  if (status.startsWith('pending')) return 'pending';
  return status === 'failed' || status === 'unknown' ? 'failed' : 'succeeded';
}

/** What `to` asks for, against `from` or against nothing. Secrets' values are masked. */
export async function diffRevisions(
  call: Call,
  install: Install,
  from: number | undefined,
  to: number,
): Promise<ObjectDiff[]> {
  const mask = await new KnownSecrets().maskFor(call, install, undefined);
  const [before, after] = await Promise.all([
    from === undefined ? [] : resourcesOf(call, install, from, mask),
    resourcesOf(call, install, to, mask),
  ]);
  return diffManifests(before, after, mask);
}

async function resourcesOf(
  { client, signal }: Call,
  install: Install,
  number: number,
  mask: Mask,
): Promise<Resource[]> {
  const { record, release, app } = install;
  const revision = record?.head.revisions.find((one) => one.number === number);
  const content = record && revision && (await loadRevision(client, record.head, revision, signal));
  if (content) {
    addRevision(mask, content);
    return content.resources;
  }
  const stored = release && (await (await HelmHistory.read(client, release, signal)).load(number, signal));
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
