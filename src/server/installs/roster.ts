import { type App, carvel, helmKinds, type PackageInstall, type Release, releaseNameOf } from '../../api/index.ts';
import { groupBy, StrakeError } from '../../base/index.ts';
import { parseHead, recordLabel } from '../../deploy/index.ts';
import { releaseOf } from '../../helm/index.ts';
import { accessApp, installOf } from '../../installs/index.ts';
import { builtin } from '../../kube/index.ts';
import type { LiveObject } from '../../manifest/index.ts';
import type { Send } from '../http/stream.ts';
import { HelmReleases, keyOfRelease, type LatestRevision } from './helm-releases.ts';
import type { Call } from './locate.ts';
import { Mirror, type Scope, type Viewer } from './mirror.ts';
import { Offers } from './offers.ts';
import { Refresher } from './refresh.ts';
import { appRow, helmRow, idOf, packageInstallRow, recordRow, releaseRow } from './rows.ts';
import type { InstallKind, InstallRow, ListStatus, ListUpdate } from './wire.ts';
import { Workloads } from './workloads.ts';

/** Sends the installs that this user may see, and then what changes among them. */
export function followInstalls({ client, signal }: Call, scope: Scope, send: Send<ListUpdate>): Promise<never> {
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

type ListedRelease = ReturnType<typeof listedRelease>;

/** Every kind of install, with none twice. */
class Roster {
  readonly #viewer: Viewer;
  readonly #scope: Scope;
  readonly #mirrors;
  readonly #helm: HelmReleases;
  readonly #offers: Offers;
  #workloads: Workloads | undefined;

  constructor(viewer: Viewer, scope: Scope) {
    this.#viewer = viewer;
    this.#scope = scope;
    this.#helm = new HelmReleases(viewer, scope);
    this.#offers = new Offers(viewer, scope);
    const inScope = (release: ListedRelease) =>
      !scope.namespace || release.row.namespace === scope.namespace ? release : undefined;
    this.#mirrors = {
      packageInstall: new Mirror(viewer, carvel.packageInstall, {
        ...scope,
        project: (object) => packageInstallRow(object as PackageInstall),
      }),
      app: new Mirror(viewer, carvel.app, {
        ...scope,
        project: (object) => ({ row: appRow(object as App), install: installOf(object) }),
      }),
      release: new Mirror(viewer, helmKinds.release, { ...scope, project: listedRelease }),
      clusterRelease: new Mirror(viewer, helmKinds.clusterRelease, {
        project: (object) => inScope(listedRelease(object)),
      }),
      cli: new Mirror(viewer, builtin.configMap, {
        ...scope,
        labels: { [recordLabel]: 'head' },
        project: listedRecord,
      }),
      helm: this.#helm.mirror,
    } satisfies Record<InstallKind, unknown>;
  }

  get isSettled(): boolean {
    return Object.values(this.#mirrors).every(({ isSettled }) => isSettled);
  }

  get status(): ListStatus {
    const { packageInstall, app, release, cli } = this.#mirrors;
    const all = Object.values(this.#mirrors);
    const kinds = Object.keys(this.#mirrors) as InstallKind[];
    return {
      unreachable: all.find(({ unreachable }) => unreachable)?.unreachable,
      forbidden: kinds.filter((kind) => this.#mirrors[kind].isForbidden),
      onlyIn: [packageInstall, release, cli].some(({ isNarrowed }) => isNarrowed)
        ? [...(this.#scope.fallback ?? [])]
        : undefined,
      lacksController: [packageInstall, app, release].every(({ isUnserved }) => isUnserved),
    };
  }

  rows(): InstallRow[] {
    const { packageInstall, app, release, clusterRelease } = this.#mirrors;
    const installs = packageInstall.items;
    const ids = new Set(installs.map(({ id }) => id));
    const releases = [...release.items, ...clusterRelease.items];
    return [
      ...installs.map((row) => this.#offers.forPackage(row)),
      ...app.items.flatMap(({ row, install }) => (install && ids.has(idOf(install)) ? [] : row)),
      ...releases.map(({ row, chart }) => this.#offers.forChart(row, chart)),
      ...this.#unreconciledRows(installs, releases),
    ];
  }

  #unreconciledRows(installs: readonly InstallRow[], releases: readonly ListedRelease[]): InstallRow[] {
    const helm = this.#helm;
    const { latest } = helm;
    const accounts = new Set(
      [...installs, ...releases.map(({ row }) => row)].map((row) => idOf({ ...accessApp(row), kind: 'cli' })),
    );
    const records = this.#mirrors.cli.items.filter(({ row }) => !accounts.has(row.id));
    const revisions = records.map(({ release }) => (release ? latest.get(keyOfRelease(release)) : undefined));
    const kept = new Set(revisions);
    const claims = groupBy(releases, ({ release }) => keyOfRelease(release));
    const plain = [...latest].flatMap(([key, revision]) =>
      kept.has(revision) || claims.get(key)?.some((claim) => isClaimedBy(claim, revision)) ? [] : revision,
    );
    helm.learnCharts([...plain, ...revisions.flatMap((revision) => revision ?? [])]);
    const rows = [
      ...records.map(({ row }, index) => ({ ...row, ...(revisions[index] && helm.chartOf(revisions[index])) })),
      ...plain.map((revision) => helmRow(revision, revision.status, helm.chartOf(revision))),
    ];
    if (rows.length > 0) this.#workloads ??= new Workloads(this.#viewer, this.#scope);
    return this.#workloads?.judge(rows) ?? rows;
  }
}

function listedRelease(object: LiveObject) {
  const release = object as Release;
  const { spec, status } = release;
  return {
    row: releaseRow(release),
    chart: spec.forProvider.chart,
    release: status?.release ?? releaseNameOf(release),
    isHere: Boolean(spec.serviceAccountName),
    revision: status?.atProvider?.revision,
  };
}

/** A Release may deploy to another cluster, and have a mere namesake in this one. */
function isClaimedBy({ row, isHere, revision }: ListedRelease, { keptBy, version }: LatestRevision): boolean {
  return keptBy ? keptBy.name === row.name : isHere || revision === undefined || revision === version;
}

function listedRecord(object: LiveObject) {
  try {
    const head = parseHead(object);
    return head.app.kind === 'cli' ? { row: recordRow(object, head), release: releaseOf({ object }) } : undefined;
  } catch (error) {
    if (!(error instanceof StrakeError)) throw error;
    const [, name] = /^strake\.cli\.(.+)$/.exec(object.metadata.name) ?? [];
    const ref = { kind: 'cli', namespace: object.metadata.namespace ?? '', name: name ?? '' } as const;
    const row: InstallRow = { ...ref, id: idOf(ref), state: 'failed', cause: error.message };
    return name ? { row, release: undefined } : undefined;
  }
}
