import type { InstallRow, ListStatus, ListUpdate } from '../../../../src/server/installs/wire.ts';

export interface Row extends InstallRow {
  cluster: string;
  /** What a search is matched against. */
  words: string;
}

/** One cluster's installs. A row that has not changed stays the same object, and is not drawn again. */
export interface Listing {
  rows: ReadonlyMap<string, Row>;
  status: ListStatus;
}

export function withUpdate(before: Listing | undefined, update: ListUpdate, cluster: string): Listing {
  const rows = new Map(update.first ? [] : before?.rows);
  for (const id of update.removed) rows.delete(id);
  for (const row of update.rows) {
    const words = [row.name, row.namespace, row.source, row.version, cluster].join(' ').toLowerCase();
    rows.set(row.id, { ...row, cluster, words });
  }
  // A new connection does not know when the outage began.
  const [earlier, { unreachable }] = [before?.status.unreachable, update.status];
  return {
    rows,
    status: { ...update.status, unreachable: unreachable && { ...unreachable, since: (earlier ?? unreachable).since } },
  };
}

const { compare } = new Intl.Collator('en', { numeric: true });

/** By name first, so that one install's copies in several clusters stand together. */
export function sortedRows(listings: readonly Listing[]): Row[] {
  return listings
    .flatMap(({ rows }) => [...rows.values()])
    .sort((a, b) => compare(a.name, b.name) || compare(a.cluster, b.cluster) || compare(a.id, b.id));
}
