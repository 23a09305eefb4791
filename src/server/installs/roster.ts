import { mapConcurrently } from '../../base/index.ts';
import {
  type Caller,
  type ChartSummary,
  combine,
  type InstallKind,
  installSources,
  kinds,
  type Listing,
  readChartSummary,
} from '../../installs/index.ts';
import type { Send } from '../http/stream.ts';
import { Mirror, type Scope, type Viewer } from './mirror.ts';
import { Offers } from './offers.ts';
import { rowOf } from './overview.ts';
import { Refresher } from './refresh.ts';
import type { InstallRow, ListStatus, ListUpdate } from './wire.ts';
import { Workloads } from './workloads.ts';

/** Sends the installs that this user may see, and then what changes among them. */
export function followInstalls({ client, signal }: Caller, scope: Scope, send: Send<ListUpdate>): Promise<never> {
  const refresher = new Refresher(client, signal);
  const roster = new Roster(refresher.viewer, scope);
  let sent: { rows: Map<string, string>; status: string } | undefined;
  return refresher.run(async () => {
    const { status } = roster;
    // An App or a Helm release is known for part of another install only once all kinds are in.
    if (!roster.isSettled && !status.unreachable) return;
    const all = roster.isSettled ? roster.rows() : [];
    const before = sent;
    const now = { rows: new Map(all.map((row) => [row.id, JSON.stringify(row)])), status: JSON.stringify(status) };
    const rows = all.filter(({ id }) => now.rows.get(id) !== before?.rows.get(id));
    const removed = [...(before?.rows.keys() ?? [])].filter((id) => !now.rows.has(id));
    sent = now;
    if (rows.length + removed.length > 0 || now.status !== before?.status)
      await send({ first: !before, rows, removed, status });
  });
}

/** The installs of every kind, kept up to date by a watch of each source. */
class Roster {
  readonly #viewer: Viewer;
  readonly #scope: Scope;
  readonly #sources: { mirror: Mirror<Listing>; kinds: InstallKind[] }[];
  readonly #offers: Offers;
  /** By the UID of Helm's Secret. Undefined while it is being read, and if it cannot be. */
  #charts = new Map<string, ChartSummary | undefined>();
  #workloads: Workloads | undefined;

  constructor(viewer: Viewer, scope: Scope) {
    this.#viewer = viewer;
    this.#scope = scope;
    this.#offers = new Offers(viewer, scope);
    const inScope = (listing: Listing | undefined) =>
      !scope.namespace || listing?.summary.namespace === scope.namespace ? listing : undefined;
    this.#sources = [...installSources()].map(([{ type, labels, metadataOnly, listingOf }, kinds]) => ({
      kinds,
      mirror: new Mirror(viewer, type, {
        ...(type.namespaced && scope),
        ...{ labels, metadataOnly },
        project: (object) => inScope(listingOf(object)),
      }),
    }));
  }

  get isSettled(): boolean {
    return this.#sources.every(({ mirror }) => mirror.isSettled);
  }

  get status(): ListStatus {
    const sources = this.#sources;
    // Many who may list everything else may not list the Secrets in which Helm keeps its releases.
    const isNarrowed = sources.some(({ mirror, kinds }) => mirror.isNarrowed && !kinds.includes('helm'));
    return {
      unreachable: sources.find(({ mirror }) => mirror.unreachable)?.mirror.unreachable,
      // A source is named by the first kind that is listed from it.
      forbidden: sources.flatMap(({ mirror, kinds }) => (mirror.isForbidden ? kinds.slice(0, 1) : [])),
      onlyIn: isNarrowed ? [...(this.#scope.fallback ?? [])] : undefined,
      lacksController: sources.every(
        ({ mirror, kinds: listed }) => mirror.isUnserved || !listed.some((kind) => kinds[kind].recordKind),
      ),
    };
  }

  rows(): InstallRow[] {
    const wanted = new Map<string, Listing>();
    const listings = combine(
      this.#sources.flatMap(({ mirror }) => mirror.items),
      (secret) => {
        const uid = secret.helmRevision?.uid ?? '';
        wanted.set(uid, secret);
        return this.#charts.get(uid);
      },
    );
    this.#readCharts(wanted);
    const rows = listings.map((listing) => rowOf(listing, this.#offers));
    if (rows.some(({ kind }) => !kinds[kind].recordKind)) this.#workloads ??= new Workloads(this.#viewer, this.#scope);
    return this.#workloads?.judge(rows) ?? rows;
  }

  /** Reads these in the background, and forgets all others. */
  #readCharts(wanted: ReadonlyMap<string, Listing>): void {
    const { onChange, onError, signal } = this.#viewer;
    const unknown = [...wanted].filter(([uid]) => !this.#charts.has(uid));
    this.#charts = new Map([...wanted.keys()].map((uid) => [uid, this.#charts.get(uid)]));
    mapConcurrently(unknown, 8, async ([uid, secret]) => {
      const chart = await readChartSummary(this.#viewer, secret);
      this.#charts.set(uid, chart);
      onChange();
    }).catch((error) => signal.aborted || onError(error));
  }
}
