// From the installs of several clusters to apps by clusters, grouped by stack. Pure.
import type { Row } from '../installs/list/listing.ts';

/** One install, in its app's line. */
export interface Cell {
  /** Unique in the fleet. The address keeps it. */
  key: string;
  row: Row;
  /** Empty outside of a stack. */
  target: string;
  /** Plain manifests have none. They go by their revision, or by their digest where another cell's can be held against it. */
  version: string;
  isDigest: boolean;
  /** Another cell of its line has a higher version, or most others have other manifests. */
  differs: boolean;
}

/** An app of a stack on all its targets, or the installs that have one namespace and name in common. */
export interface App {
  key: string;
  name: string;
  cells: Cell[];
  needs: string[];
  differs: boolean;
  /** What a search is matched against. */
  words: string;
}

export interface Group {
  /** Undefined for the apps that are in none. */
  stack: string | undefined;
  /** By cluster. */
  targets: ReadonlyMap<string, readonly string[]>;
  apps: App[];
}

const { compare } = new Intl.Collator('en', { numeric: true });

export const keyOfRow = ({ cluster, id }: Row) => `${cluster}/${id}`;

/** Stacks come first, by name. Cells keep the order of `rows`. */
export function groupsOf(rows: readonly Row[]): Group[] {
  return [...grouped(rows, ({ stack }) => stack?.name)]
    .map(([stack, members]): Group => {
      const targets = [...grouped(members, ({ cluster }) => cluster)].map(
        ([cluster, here]) => [cluster, [...new Set(here.toSorted(byAge).map(targetOf))]] as const,
      );
      const apps = [...linesOf(members)].map(([key, line]) => appOf(`${stack ?? ''}/${key}`, line));
      apps.sort((a, b) => compare(a.name, b.name) || compare(a.key, b.key));
      return { stack, targets: new Map(targets), apps: stack === undefined ? apps : inOrderOfNeeds(apps) };
    })
    .sort(
      (a, b) => Number(a.stack === undefined) - Number(b.stack === undefined) || compare(a.stack ?? '', b.stack ?? ''),
    );
}

/** No record names a wave, but an earlier wave is deployed earlier. */
const byAge = (a: Row, b: Row) => compare(a.createdAt ?? '', b.createdAt ?? '') || compare(targetOf(a), targetOf(b));

const targetOf = ({ stack }: Row) => stack?.target ?? '';

/** A second install for the same place, such as an App beside a Release of its name, gets a line of its own. */
function linesOf(rows: readonly Row[]): Map<string, Row[]> {
  const taken = new Set<string>();
  return grouped(rows, (row) => {
    const line = row.stack ? row.name : `${row.namespace}/${row.name}`;
    const place = JSON.stringify([line, row.cluster, targetOf(row)]);
    if (taken.has(place)) return `${line}/${row.id}`;
    taken.add(place);
    return line;
  });
}

function appOf(key: string, rows: Row[]): App {
  // A digest covers the namespace, so it says nothing between two of them.
  const plain = rows.filter((row) => !versionOf(row) && row.digest);
  const byDigest = [...grouped(plain, ({ namespace }) => namespace).values()].filter(({ length }) => length > 1);
  const odd = new Set([
    ...oddVersionsAmong(rows.filter(versionOf)),
    ...byDigest.flatMap((alike) => apartFromMost(alike, ({ digest }) => digest)),
  ]);
  const needs = rows.flatMap((row) => row.stack?.needs ?? row.dependsOn?.map(({ name }) => name) ?? []);
  return {
    key,
    name: rows[0]?.name ?? '',
    cells: rows.map((row) => {
      const isDigest = byDigest.some((alike) => alike.includes(row));
      const version = (isDigest ? row.digest?.slice(0, 7) : row.version) ?? '';
      return { key: keyOfRow(row), row, target: targetOf(row), version, isDigest, differs: odd.has(row) };
    }),
    needs: [...new Set(needs)],
    differs: odd.size > 0,
    words: rows.map((row) => `${row.words} ${row.stack?.name ?? ''} ${targetOf(row)}`.toLowerCase()).join(' '),
  };
}

/** A list shows a revision's number where there is no version. Each cluster counts those by itself. */
export const versionOf = ({ version }: Row) => (version?.startsWith('revision ') ? undefined : version);

const isNumbered = (version: string) => /^v?\d+\.\d/.test(version);

/** Those behind the highest. Where versions have no order, as commits have none, those apart from most. */
function oddVersionsAmong(rows: readonly Row[]): Row[] {
  const versions = rows.map(({ version = '' }) => version);
  if (!versions.every(isNumbered)) return apartFromMost(rows, versionOf);
  const highest = versions.toSorted(compareVersions).at(-1) ?? '';
  return rows.filter(({ version = '' }) => compareVersions(version, highest) < 0);
}

/** Without a majority, all are apart. */
function apartFromMost(rows: readonly Row[], markOf: (row: Row) => string | undefined): Row[] {
  const [most = [], next = []] = [...grouped(rows, markOf).values()].sort((a, b) => b.length - a.length);
  return rows.filter((row) => most.length === next.length || !most.includes(row));
}

/** A prerelease comes before its release, and build metadata decides only between equals. */
export function compareVersions(a: string, b: string): number {
  const partsOf = (version: string) => /^v?([^-+]*)(?:-([^+]*))?(.*)$/s.exec(version) ?? [];
  const [[, one = '', onePre = '', oneBuild = ''], [, other = '', otherPre = '', otherBuild = '']] = [
    partsOf(a),
    partsOf(b),
  ];
  return (
    compare(one, other) ||
    Number(!onePre) - Number(!otherPre) ||
    compare(onePre, otherPre) ||
    compare(oneBuild, otherBuild)
  );
}

/** As a deploy goes: each app after those that it needs. */
function inOrderOfNeeds(apps: readonly App[]): App[] {
  const byName = grouped(apps, ({ name }) => name);
  const [seen, ordered] = [new Set<App>(), [] as App[]];
  const visit = (app: App) => {
    if (seen.has(app)) return;
    seen.add(app);
    for (const need of app.needs) byName.get(need)?.forEach(visit);
    ordered.push(app);
  };
  apps.forEach(visit);
  return ordered;
}

/** What an install needs, each with its install in the same cluster and on the same target, if that is in sight. */
export function needsOf(row: Row, rows: readonly Row[]): { name: string; row: Row | undefined }[] {
  const { cluster, stack, dependsOn = [] } = row;
  const named = (name: string) => rows.filter((other) => other.name === name && other.cluster === cluster);
  if (stack) {
    const isBeside = (other: Row) => other.stack?.name === stack.name && targetOf(other) === targetOf(row);
    return stack.needs.map((name) => ({ name, row: named(name).find(isBeside) }));
  }
  return dependsOn.map(({ kind, namespace, name }) => {
    // The App of a PackageInstall is listed as that install.
    const isListedAs = (other: Row) => other.kind === kind || (kind === 'app' && other.kind === 'packageInstall');
    return {
      name,
      row: named(name).find((other) => isListedAs(other) && (namespace ?? other.namespace) === other.namespace),
    };
  });
}

function grouped<Item, Key>(items: readonly Item[], keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
