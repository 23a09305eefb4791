import { backoffMs, StrakeError, sleep } from '../../base/index.ts';
import {
  type Caller,
  combine,
  type InstallKind,
  installSources,
  kinds,
  type Listing,
  recordsAmong,
} from '../../installs/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import { hasRunningReplica } from '../clusters/facts.ts';
import type { Settings, UserCluster } from '../context.ts';
import { problemOf } from '../http/problem.ts';
import type { Send } from '../http/stream.ts';
import { HealthWatch } from './health-watch.ts';
import { ListedReleases } from './listed-releases.ts';
import { Mirror, type Scope, type Viewer } from './mirror.ts';
import { Offers } from './offers.ts';
import { rowOf } from './overview.ts';
import { Refresher } from './refresh.ts';
import type { FleetUpdate, InstallRow, ListStatus, ListUpdate } from './wire.ts';

const askForControllerMs = 5000;
/** The first rows wait this long for their health, or all would blink whenever a tab is shown again. */
const waitForHealthMs = 1000;

type Reader = Caller & { settings: Settings };

/** Sends the installs that this user may see, and then what changes among them. Ends only by throwing. */
export async function followInstalls(reader: Reader, scope: Scope, send: Send<ListUpdate>): Promise<never> {
  const ended = new AbortController();
  const refresher = new Refresher(reader.client, AbortSignal.any([reader.signal, ended.signal]));
  const roster = new Roster(refresher.viewer, scope, reader.settings);
  let sent: { rows?: Map<string, string>; status?: string } = {};
  let isPatient = true;
  setTimeout(() => {
    isPatient = false;
    refresher.viewer.onChange();
  }, waitForHealthMs).unref();
  const update = async () => {
    const { status } = roster;
    // An App or a Helm release is known for part of another install only once all kinds are in.
    if (!roster.isSettled && !status.unreachable) return;
    // During an outage, the rows stay as they were.
    const all = status.unreachable ? undefined : roster.rows();
    if (all && !sent.rows && isPatient && !roster.hasHealth) return;
    const before = sent;
    const texts = all ? new Map(all.map((row) => [row.id, JSON.stringify(row)])) : before.rows;
    sent = { rows: texts, status: JSON.stringify(status) };
    const rows = all?.filter(({ id }) => texts?.get(id) !== before.rows?.get(id)) ?? [];
    const removed = [...(before.rows?.keys() ?? [])].filter((id) => !texts?.has(id));
    if (rows.length + removed.length > 0 || sent.status !== before.status)
      await send({ first: all !== undefined && !before.rows, rows, removed, status });
  };
  return refresher.run(update).finally(() => ended.abort());
}

/** The same for a cluster among others, whose stream must not end with its trouble. */
export async function followCluster(
  { name: cluster, connect }: UserCluster,
  user: Omit<Reader, 'client'>,
  scope: Scope,
  send: Send<FleetUpdate>,
): Promise<void> {
  let client: KubeClient | undefined;
  for (let failures = 0; ; failures++) {
    try {
      client ??= connect();
      await followInstalls({ ...user, client }, scope, (update) => {
        failures = 0;
        return send({ cluster, update });
      });
    } catch (error) {
      user.signal.throwIfAborted();
      await send({ cluster, problem: problemOf(error) });
    }
    await sleep(backoffMs(failures, 1000, 15_000), user.signal);
  }
}

/** The installs of every kind, kept up to date by a watch of each source. */
class Roster {
  readonly #viewer: Viewer;
  readonly #scope: Scope;
  readonly #sources: { mirror: Mirror<Listing>; kinds: InstallKind[] }[];
  readonly #offers: Offers;
  readonly #releases: ListedReleases;
  readonly #health: HealthWatch;
  #isControllerStopped = false;

  constructor(viewer: Viewer, scope: Scope, settings: Settings) {
    this.#viewer = viewer;
    this.#scope = scope;
    this.#offers = new Offers(viewer, scope);
    this.#releases = new ListedReleases(viewer);
    this.#health = new HealthWatch(viewer, scope);
    this.#followController(settings).catch((error) => viewer.signal.aborted || viewer.onError(error));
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

  get hasHealth(): boolean {
    return this.#health.isSettled;
  }

  get status(): ListStatus {
    const sources = this.#sources;
    // Many who may list everything else may not list the Secrets in which Helm keeps its releases.
    const isNarrowed = sources.some(({ mirror, kinds }) => mirror.isNarrowed && !kinds.includes('helm'));
    const lacksController = sources.every(
      ({ mirror, kinds: listed }) => mirror.isUnserved || !listed.some((kind) => kinds[kind].recordKind),
    );
    return {
      unreachable: sources.find(({ mirror }) => mirror.unreachable)?.mirror.unreachable,
      // A source is named by the first kind that is listed from it.
      forbidden: sources.flatMap(({ mirror, kinds }) => (mirror.isForbidden ? kinds.slice(0, 1) : [])),
      isAllForbidden: sources.every(({ mirror }) => mirror.isForbidden || mirror.isUnserved),
      onlyIn: isNarrowed ? [...(this.#scope.fallback ?? [])] : undefined,
      lacksController,
      isControllerStopped: this.#isControllerStopped && !lacksController,
    };
  }

  rows(): InstallRow[] {
    const parts = this.#sources.flatMap(({ mirror }) => mirror.items);
    const listings = combine(parts, (secret) => this.#releases.get(secret)?.chart);
    const recordOf = recordsAmong(parts, (secret) => this.#releases.get(secret)?.record);
    const rows = this.#health.judge(listings, recordOf).map((listing) => rowOf(listing, this.#offers));
    this.#releases.readAsked();
    return rows;
  }

  /** A controller that dies changes no object, so no watch would tell of it. */
  async #followController({ systemNamespace }: Settings): Promise<never> {
    const { client, signal, onChange } = this.#viewer;
    for (; ; await sleep(askForControllerMs, signal)) {
      const isRunning = await hasRunningReplica(client, systemNamespace, signal).catch((error) => {
        if (!(error instanceof StrakeError)) throw error;
      });
      if (this.#isControllerStopped === (isRunning === false)) continue;
      this.#isControllerStopped = isRunning === false;
      onChange();
    }
  }
}
