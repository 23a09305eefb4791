// An install as a list shows it, and how the listings of several objects become one list. Pure.
import type { ChartSpec } from '../api/index.ts';
import { groupBy } from '../base/index.ts';
import type { AppRecord, Head, Status } from '../deploy/index.ts';
import type { HelmRevision, ReleaseName } from '../helm/index.ts';

/**
 * `cli` is deployed directly: from the command line, the library, a stack or the dashboard. `helm` is a release that
 * only Helm knows. `record` was deployed by an App or a Release that is not in this cluster.
 */
export type InstallKind = 'packageInstall' | 'app' | 'release' | 'clusterRelease' | 'cli' | 'helm' | 'record';

/** A cluster-scoped Release counts as lying in the namespace that it deploys to. */
export interface InstallRef {
  kind: InstallKind;
  namespace: string;
  name: string;
}

export type InstallState =
  | 'ready'
  /** Its last deploy succeeded, and nothing is known of its health. */
  | 'deployed'
  | 'progressing'
  /** Deployed, but not usable now. */
  | 'unhealthy'
  | 'failed'
  | 'paused'
  | 'deleting'
  /** Its deletion cannot go on. */
  | 'stuck';

export interface Verdict {
  state: InstallState;
  /** In a line: why it is not ready, or what remains to be said of one that is. */
  cause?: string;
}

/** What an install's last run came to, whatever has become of its objects since. */
export interface RunVerdict extends Verdict {
  /** The objects tell more of its failure than `cause` does. */
  isVague?: boolean;
}

export interface InstallSummary extends InstallRef, Verdict {
  /** Unique in its cluster. */
  id: string;
  /** The package, the chart or the address that it is made from. */
  source?: string;
  version?: string;
  /** Its latest revision. */
  latest?: { revision: number; status: Status; startedAt?: string };
  /** It no longer runs what Strake deployed, since Helm has made a later revision. */
  changedByHelm?: boolean;
  upgrade?: { version: string; awaitsApproval?: boolean };
  /** The controller leaves it alone. Its `state` is then `paused` too, unless its objects are in trouble. */
  paused?: boolean;
  /** The revision at which a rollback holds it. */
  heldAt?: number;
  /** The revision that a rollback has asked for, and that does not run yet: it is under way, has failed, or is paused. */
  rollingBackTo?: number;
  stack?: Head['stack'];
  /** From `spec.dependsOn`. A cluster-scoped Release is named without a namespace. */
  dependsOn?: { kind: InstallKind; namespace?: string; name: string }[];
  /** The kubeconfig Secret or the provider config that it deploys through, which may lead to another cluster. */
  via?: string;
  /** Of the objects that its latest revision asked for, without Secrets' values. Equal ones give the same in any cluster. */
  digest?: string;
  /** Of an app that was deployed from the catalog with its user's own rights. */
  catalogKind?: 'carvel' | 'helm';
  createdAt?: string;
}

/** What Helm's record says of a revision, once it has been unpacked. */
export interface ChartSummary {
  source: string;
  version: string;
  createdAt?: string;
  startedAt?: string;
}

export interface ChartOrigin {
  chart: ChartSpec;
  /** The HelmRepository that it follows. Without a namespace, the one of that name that the install's namespace sees. */
  listedBy?: { namespace?: string; name: string };
}

/** What one object says about an install. */
export interface Listing {
  summary: InstallSummary;
  /** Set where the summary's state also holds the health that a controller has reported. */
  lastRun?: RunVerdict;
  /** It is not shown beside any of these. */
  partOf?: readonly InstallRef[];
  /** What it adds to the summary of the install that it is a part of. */
  adds?: Partial<InstallSummary>;
  /** Where the catalog would have a newer version. */
  origin?: { package: string } | ChartOrigin;
  /** The Helm release that it is. */
  release?: ReleaseName;
  /** Set where the object is a record: all of that, unless its inventory is damaged or lies in further objects. */
  unpack?(): AppRecord | undefined;
  /** Set where the object is one of Helm's Secrets. */
  helmRevision?: HelmRevision & { uid: string };
  /** Its summary in the light of the release's latest revision; undefined if that is a namesake's. */
  withHelm?(latest: HelmRevision, chart: () => ChartSummary | undefined): InstallSummary | undefined;
}

export function idOf({ kind, namespace, name }: InstallRef): string {
  return `${kind}/${namespace}/${name}`;
}

/**
 * Each install once. `chartOf` is asked only about the Secrets whose content a summary needs, so a caller can learn
 * from one call which to read for the next.
 */
export function combine<Item extends Listing>(
  listings: readonly Item[],
  chartOf: (secret: Item) => ChartSummary | undefined,
): Item[] {
  const secrets = latestSecrets(listings);
  const others = listings.filter(({ helmRevision }) => !helmRevision);
  const ids = new Set([...others, ...secrets.values()].map(({ summary }) => summary.id));
  const wholeOf = ({ partOf }: Item) => partOf?.map(idOf).find((id) => ids.has(id));
  const parts = groupBy(others, wholeOf);

  const unclaimed = new Set(secrets.values());
  const complete = (listing: Item): Item => {
    const secret = listing.release && secrets.get(keyOf(listing.release));
    const own = secret?.helmRevision && listing.withHelm?.(secret.helmRevision, () => chartOf(secret));
    if (own) unclaimed.delete(secret);
    const added = parts.get(listing.summary.id)?.flatMap(({ adds }) => adds ?? []) ?? [];
    return { ...listing, summary: completed(own ?? listing.summary, added) };
  };
  const installs = (parts.get(undefined) ?? []).map(complete);
  return [...installs, ...[...unclaimed].map(complete)];
}

/**
 * Finds the record that names the objects of an install which `combine` has made of these listings. As in `inventoryOf`,
 * that is one made up from Helm's if Helm has made a later revision.
 */
export function recordsAmong(
  listings: readonly Listing[],
  madeUpFrom: (secret: Listing) => AppRecord | undefined,
): (install: Listing) => AppRecord | undefined {
  const secrets = latestSecrets(listings);
  const written = listings.filter(({ summary }) => summary.kind === 'record');
  const byWriter = new Map(
    written.flatMap((record) => record.partOf?.map((ref) => [idOf(ref), record] as const) ?? []),
  );
  return ({ summary, release, helmRevision, unpack = byWriter.get(summary.id)?.unpack }) => {
    const record = unpack?.();
    // Without a record, a release of its name may be another's.
    const secret = release && (record || helmRevision) && secrets.get(keyOf(release));
    const isLater = secret && (secret.helmRevision?.version ?? 0) > (record?.head.revisions.at(-1)?.number ?? 0);
    return isLater ? madeUpFrom(secret) : record;
  };
}

/** Fills in what a summary leaves open. */
export function completed(summary: InstallSummary, additions: readonly Partial<InstallSummary>[]): InstallSummary {
  const known = Object.entries(summary).filter(([, value]) => value !== undefined);
  return Object.assign({}, ...additions, Object.fromEntries(known));
}

const keyOf = ({ namespace, name }: ReleaseName) => `${namespace}/${name}`;

/** The latest revision of each Helm release that is installed. */
function latestSecrets<Item extends Listing>(listings: readonly Item[]): Map<string, Item> {
  const latest = new Map<string, Item>();
  for (const listing of listings) {
    const { helmRevision, release } = listing;
    if (!helmRevision || !release) continue;
    const known = latest.get(keyOf(release))?.helmRevision?.version ?? 0;
    if (helmRevision.version > known) latest.set(keyOf(release), listing);
  }
  return new Map([...latest].filter(([, { helmRevision }]) => helmRevision?.status !== 'uninstalled'));
}

/** The first line of a text, cut to fit a row. */
export function lineOf(text: string | undefined): string | undefined {
  return text?.trim().split('\n', 1)[0]?.slice(0, 200);
}
