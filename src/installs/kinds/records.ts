// Strake's records as a source of installs: a direct app is known by its record alone.
import { StrakeError } from '../../base/index.ts';
import {
  type AppRecord,
  type AppRef,
  findRecord,
  type Head,
  headName,
  headOf,
  type RevisionSource,
  recordLabel,
  recordWithin,
  statusOf,
} from '../../deploy/index.ts';
import { releaseOf } from '../../helm/index.ts';
import { builtin, hasStatus } from '../../kube/index.ts';
import type { LiveObject } from '../../manifest/index.ts';
import type { Caller, Location, Source } from '../install.ts';
import { declaredInLabel, isClusterScope } from '../objects/namesakes.ts';
import { installServedBy } from '../packages/access.ts';
import { completed, type InstallRef, type InstallSummary, idOf, type Listing } from '../summary.ts';
import { catalogKindOf, packageOf, repositoryOfRecord } from './from-catalog.ts';
import { helmSummary } from './helm-records.ts';

export const records: Source = {
  type: builtin.configMap,
  labels: { [recordLabel]: 'head' },
  select: ({ kind, namespace, name }) =>
    kind === 'cli' ? { fieldSelector: `metadata.name=${headName({ kind, namespace, name })}` } : {},
  listingOf(object) {
    try {
      const listing = listingOfRecord(object, headOf(object));
      return listing && { ...listing, unpack: unpackerOf(object) };
    } catch (error) {
      if (!(error instanceof StrakeError)) throw error;
      return listingOfDamaged(object, error);
    }
  },
};

function unpackerOf(object: LiveObject): Listing['unpack'] {
  let unpacked: { record?: AppRecord } | undefined;
  return () => {
    try {
      unpacked ??= { record: recordWithin(object) };
    } catch (error) {
      if (!(error instanceof StrakeError)) throw error;
      unpacked = {};
    }
    return unpacked.record;
  };
}

const states = {
  succeeded: { state: 'deployed' },
  pending: { state: 'progressing', cause: 'a deploy is under way, or was cut short' },
  interrupted: { state: 'failed', cause: 'its last deploy was cut short' },
  failed: { state: 'failed', cause: 'its last deploy failed' },
  deleting: { state: 'deleting' },
} as const;

export function listingOfRecord(object: LiveObject, head: Head): Listing | undefined {
  const { app, revisions, stack } = head;
  if (app.kind === 'repository') return undefined;
  const [last, release, status] = [revisions.at(-1), releaseOf({ object }), statusOf(head)];
  const catalogKind = catalogKindOf({ object });
  const deployed = { ...deployedOf(head), ...(catalogKind === 'carvel' && packageOf(head)) };
  const summary: InstallSummary = {
    ...named(app),
    ...states[status],
    ...deployed,
    stack,
    catalogKind,
    createdAt: object.metadata.creationTimestamp,
  };
  if (app.kind !== 'cli') {
    const asHelms = release ? [{ kind: 'helm', ...release } as const] : [];
    return { summary, partOf: [...declarersOf(app, object), ...asHelms], adds: deployed };
  }
  const served = installServedBy(head);
  // It is listed only once that install is gone.
  if (served) summary.source = `the service account that ${served} ran as`;
  const partOf = served ? (['packageInstall', 'release'] as const).map((kind) => ({ ...app, kind, name: served })) : [];
  const withHelm: Listing['withHelm'] = (latest, chart) => {
    if (latest.version > (last?.number ?? 0))
      return { ...summary, ...helmSummary(latest, chart()), createdAt: summary.createdAt, changedByHelm: true };
    // A revision of an earlier release of Strake does not name its chart.
    const { source, version } = (last?.source ? undefined : chart()) ?? deployed;
    return { ...summary, source, version };
  };
  return {
    summary,
    partOf,
    release,
    withHelm,
    origin: originOf(object, summary, last?.source),
  };
}

function originOf(
  object: LiveObject,
  { catalogKind, source: name }: InstallSummary,
  source: RevisionSource | undefined,
): Listing['origin'] {
  if (source?.address) {
    const cut = source.address.lastIndexOf('/');
    return { chart: { repository: source.address.slice(0, cut), name: source.address.slice(cut + 1) } };
  }
  if (catalogKind === 'helm') return { chart: { name }, listedBy: repositoryOfRecord({ object }) };
  return catalogKind && name ? { package: name } : undefined;
}

function deployedOf(head: Head): Pick<InstallSummary, 'source' | 'version' | 'digest' | 'latest'> {
  const last = head.revisions.at(-1);
  return {
    source: last?.source?.name,
    version: versionOf(last?.source),
    digest: last?.digest,
    latest: last && { revision: last.number, status: statusOf(head), startedAt: last.startedAt },
  };
}

/** An object's listing at its location, with what only the record there can say. */
export function withRecord(listing: Listing, location: Location): Listing & Location {
  const { record } = location;
  const summary = completed(listing.summary, record ? [deployedOf(record.head)] : []);
  return {
    ...listing,
    ...location,
    summary,
    withHelm: listing.withHelm && ((...helm) => listing.withHelm?.(...helm) && summary),
  };
}

function listingOfDamaged(object: LiveObject, { code, message }: StrakeError): Listing | undefined {
  const [, kind, name = ''] = /^strake\.(cli|app|release)\.(.+)$/.exec(object.metadata.name) ?? [];
  if (!kind) return undefined;
  const app = { kind: kind as AppRef['kind'], namespace: object.metadata.namespace ?? '', name };
  // A record of a newer Strake is not damaged. Only nothing can be told from it.
  const state = code === 'unsupported' ? 'deployed' : 'failed';
  return { summary: { ...named(app), state, cause: message }, partOf: declarersOf(app, object) };
}

function named({ kind, namespace, name }: AppRef) {
  const ref: InstallRef = { kind: kind === 'cli' ? kind : 'record', namespace, name };
  return { ...ref, id: idOf(ref) };
}

/** The objects that would have written this record, if they are in this cluster. */
export function declarersOf({ kind, namespace, name }: AppRef, { metadata }: LiveObject): InstallRef[] {
  const home = metadata.labels?.[declaredInLabel] ?? namespace;
  if (kind === 'cli') return [];
  if (kind === 'app') return (['packageInstall', 'app'] as const).map((kind) => ({ kind, namespace: home, name }));
  return [
    isClusterScope(home) ? { kind: 'clusterRelease', namespace, name } : { kind: 'release', namespace: home, name },
  ];
}

/** The version, else the commit or the digest, cut short. */
export function versionOf({ version, commit, digest }: Partial<RevisionSource> = {}): string | undefined {
  return version ?? commit?.slice(0, 12) ?? digest?.slice(0, 19);
}

/** A record that cannot be read hides what an install has deployed, and not the install. */
export async function locate({ client, signal }: Caller, app: AppRef): Promise<Location> {
  try {
    return { client, app, record: await findRecord(client, app, signal) };
  } catch (error) {
    if (hasStatus(error, 403)) {
      const hidden = `you may not read ConfigMaps in ${app.namespace}, where the list of its resources is kept`;
      return { client, app, hidden };
    }
    if (error instanceof StrakeError && (error.code === 'invalid' || error.code === 'unsupported'))
      return { client, app, hidden: error.message };
    throw error;
  }
}
