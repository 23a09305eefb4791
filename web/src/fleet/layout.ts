// Where each cell of the matrix lies, and where a key leads from it. Pure.
import type { App, Cell, Group } from './matrix.ts';

/** A cluster has as many lanes as one stack has targets in it. A slot is one target's share of them. */
export interface Slot {
  cluster: string;
  target: string;
  /** Its first lane, counted over all clusters. */
  lane: number;
  span: number;
}

/** A group's heading, or one of its apps. */
export interface Line {
  key: string;
  group: Group;
  slots: Slot[];
  app?: App;
}

export interface Layout {
  /** One for each cluster. */
  columns: Slot[];
  lines: Line[];
}

export function layoutOf(clusters: readonly string[], groups: readonly Group[]): Layout {
  let next = 0;
  const columns = clusters.map((cluster): Slot => {
    const span = Math.max(1, ...groups.map(({ targets }) => targets.get(cluster)?.length ?? 0));
    next += span;
    return { cluster, target: '', lane: next - span, span };
  });
  const lines = groups.flatMap((group): Line[] => {
    const slots = columns.flatMap(({ cluster, lane, span }) =>
      (group.targets.get(cluster) ?? ['']).map((target, index, { length }) => ({
        ...{ cluster, target },
        lane: lane + index,
        span: index === length - 1 ? span - index : 1,
      })),
    );
    const apps = group.apps.map((app) => ({ key: app.key, group, slots, app }));
    return [{ key: `${group.stack ?? ''}/`, group, slots }, ...apps];
  });
  return { columns, lines };
}

export function cellIn({ cluster, target }: Slot, app: App | undefined): Cell | undefined {
  return app?.cells.find((cell) => cell.row.cluster === cluster && cell.target === target);
}

const linesByKey: Record<string, number> = { ArrowUp: -1, ArrowDown: 1, PageUp: -10, PageDown: 10 };

/** The cell that a key moves to, past those that are empty. Undefined for a key that is not for moving. */
export function cellAfterKey(
  lines: readonly Line[],
  from: string,
  { key, ctrlKey }: { key: string; ctrlKey: boolean },
): Cell | undefined {
  const apps = lines.filter(({ app }) => app);
  const cellsOf = (line: Line | undefined) =>
    line?.slots.flatMap((slot) => {
      const cell = cellIn(slot, line.app);
      return cell ? [{ ...slot, cell }] : [];
    }) ?? [];
  const within = <Item>(items: Item[], index: number) => items[Math.max(0, Math.min(items.length - 1, index))];
  const line = apps.findIndex(({ app }) => app?.cells.some((cell) => cell.key === from));
  const beside = cellsOf(apps[line]);
  const place = beside.findIndex(({ cell }) => cell.key === from);

  if (key === 'ArrowLeft' || key === 'ArrowRight') return within(beside, place + (key === 'ArrowLeft' ? -1 : 1))?.cell;
  if (key === 'Home') return (ctrlKey ? cellsOf(apps[0]) : beside)[0]?.cell;
  if (key === 'End') return (ctrlKey ? cellsOf(apps.at(-1)) : beside).at(-1)?.cell;
  const step = linesByKey[key];
  if (step === undefined) return undefined;
  const lane = beside[place]?.lane ?? 0;
  const distanceOf = (slot: Slot) => Math.max(slot.lane - lane, lane - (slot.lane + slot.span - 1), 0);
  return cellsOf(within(apps, line + step)).sort((a, b) => distanceOf(a) - distanceOf(b))[0]?.cell;
}
