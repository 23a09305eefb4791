import { defaultRangeExtractor, useVirtualizer } from '@tanstack/react-virtual';
import { type KeyboardEvent, type MouseEvent, memo, useLayoutEffect, useMemo, useRef, useState } from 'react';
import { Link } from 'react-router';
import { scopeOf, useSession } from '../api/index.ts';
import { ClusterBadge } from '../installs/list/cluster-badge.tsx';
import { mayListNothing, omissionsOf } from '../installs/list/rights.ts';
import type { ClusterNews, Fleet } from '../installs/list/use-fleet.ts';
import { isTroubled } from '../installs/vocabulary.tsx';
import { counted, Icon, sentence, shortNameOf, useOutage } from '../ui/index.ts';
import { CellButton } from './cell.tsx';
import classes from './fleet.module.css';
import { cellAfterKey, cellIn, type Layout, type Line, type Slot } from './layout.ts';
import { useLanesInView } from './use-lanes-in-view.ts';

/** Whether a cluster's column says what is there now, what was, or nothing at all. */
export function sightOf({ listing, outage }: ClusterNews = {}): 'live' | 'old' | 'none' {
  if (!listing || mayListNothing(listing.status)) return 'none';
  if (!outage) return 'live';
  return listing.rows.size > 0 ? 'old' : 'none';
}

const heights = { heading: 36, app: 52 };

interface Props {
  layout: Layout;
  news: Fleet | undefined;
  /** Differs with the filters. Another view starts at the top. */
  view: string;
  /** The key of the cell whose details are shown. */
  opened: string;
  onOpen(key: string): void;
}

/** Draws only the cells in view. It is one stop for Tab, and the arrow keys move within it. */
export function Grid({ layout: { columns, lines }, news, view, opened, onOpen }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const [wanted, setWanted] = useState(opened);
  const isMoving = useRef(false);
  const isOld = useOutage() !== undefined;
  const names = useSession().clusters.map(({ name }) => name);
  const sights = useMemo(
    () => new Map(columns.map(({ cluster }) => [cluster, sightOf(news?.get(cluster))])),
    [columns, news],
  );

  const wantedLine = lines.findIndex(({ app }) => app?.cells.some(({ key }) => key === wanted));
  const activeLine = Math.max(1, wantedLine);
  const active =
    wantedLine < 0 ? lines[1]?.slots.map((slot) => cellIn(slot, lines[1]?.app)).find(Boolean)?.key : wanted;
  const headingOver = (index: number) => lines.findLastIndex(({ app }, at) => at <= index && !app);
  const virtual = useVirtualizer({
    count: lines.length,
    getScrollElement: () => scroller.current,
    estimateSize: (index) => (lines[index]?.app ? heights.app : heights.heading),
    // A new function has the heights worked out again.
    getItemKey: useMemo(() => (index: number) => lines[index]?.key ?? index, [lines]),
    overscan: 4,
    rangeExtractor(range) {
      const needed = new Set([headingOver(range.startIndex), activeLine, ...defaultRangeExtractor(range)]);
      return [...needed].filter((index) => lines[index]).sort((a, b) => a - b);
    },
  });
  const items = virtual.getVirtualItems();
  const pinned = headingOver(virtual.range?.startIndex ?? 0);

  useLayoutEffect(() => void scroller.current?.scrollTo({ top: 0 }), [view]);
  useLayoutEffect(() => {
    if (isMoving.current) scroller.current?.querySelector<HTMLElement>('tbody [tabindex="0"]')?.focus();
    isMoving.current = false;
  });
  const keyAt = (target: EventTarget) => (target as Element).closest<HTMLElement>('[data-cell]')?.dataset.cell;
  const move = (event: KeyboardEvent) => {
    const from = keyAt(event.target);
    const next = from && !event.altKey && cellAfterKey(lines, from, event);
    if (!next) return;
    event.preventDefault();
    isMoving.current = next.key !== from;
    setWanted(next.key);
  };
  const open = ({ target }: MouseEvent) => {
    const key = keyAt(target);
    if (!key) return;
    setWanted(key);
    onOpen(key);
  };

  const lanes = columns.reduce((sum, { span }) => sum + span, 0);
  const [firstLane, lastLane] = useLanesInView(scroller, lanes);
  return (
    <div
      ref={scroller}
      className={classes.scroller}
      data-long-names={columns.some(({ cluster }) => cluster.length > 14)}
      data-empty={lines.length === 0 || undefined}
    >
      <table
        // biome-ignore lint/a11y/noNoninteractiveElementToInteractiveRole: a grid is a table whose cells the arrow keys reach
        role="grid"
        aria-label="Apps by cluster"
        aria-rowcount={lines.length + 1}
        aria-colcount={lanes + 1}
        className={classes.grid}
        style={{ '--lanes': lanes } as object}
      >
        <thead>
          <tr aria-rowindex={1}>
            <th scope="col" className={classes.column}>
              <small>App</small>
            </th>
            {columns.map((column) => (
              <ClusterHeading key={column.cluster} column={column} names={names} news={news} />
            ))}
          </tr>
        </thead>
        <tbody style={{ height: virtual.getTotalSize() }} onKeyDown={move} onClick={open}>
          {items.map(({ index, key, start, size }) => {
            const line = lines[index];
            return (
              <tr
                key={key}
                aria-rowindex={index + 2}
                className={classes.line}
                data-heading={!line?.app || undefined}
                data-pinned={index === pinned || undefined}
                style={{ height: size, top: index === pinned ? undefined : start }}
              >
                {line && !line.app && <GroupCells line={line} />}
                {line?.app && (
                  <AppCells
                    {...{ line, sights, isOld, firstLane, lastLane }}
                    active={index === activeLine ? active : undefined}
                  />
                )}
              </tr>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}

/** Columns count from 1, and the first holds the names. */
const placed = ({ lane, span }: Slot) => ({
  colSpan: span,
  'aria-colindex': lane + 2,
  style: { gridColumn: `${lane + 2} / span ${span}` },
});

interface HeadingProps {
  column: Slot;
  /** Of all clusters. */
  names: readonly string[];
  news: Fleet | undefined;
}

function ClusterHeading({ column, names, news }: HeadingProps) {
  const { cluster } = column;
  const own = news?.get(cluster) ?? {};
  const fault = own.problem?.message ?? own.outage?.cause;
  const parts = shortNameOf(cluster, names).split('…').filter(Boolean);
  const omissions = own.listing && sightOf(own) !== 'none' && omissionsOf(own.listing.status);
  return (
    <th scope="col" className={classes.column} {...placed(column)}>
      <Link
        to={scopeOf(cluster, undefined).page('installs')}
        className={classes.cluster}
        title={cluster}
        aria-label={cluster}
      >
        <small>{parts.slice(0, -1).join(' · ')}</small>
        <b>{parts.at(-1)}</b>
      </Link>
      <span className={classes.beside} title={fault && sentence(fault)}>
        <ClusterBadge {...own} />
        {omissions && (
          <span role="img" aria-label={omissions} title={omissions} className={classes.beside}>
            <Icon name="lock" size={13} />
          </span>
        )}
      </span>
    </th>
  );
}

const GroupCells = memo(function GroupCells({ line: { group, slots } }: { line: Line }) {
  const troubled = group.apps.filter(({ cells }) => cells.some(({ row }) => isTroubled(row))).length;
  return (
    <>
      <th scope="row" className={classes.group} title={group.stack}>
        <Icon name={group.stack === undefined ? 'package' : 'stack'} size={15} />
        <b>{group.stack ?? 'In no stack'}</b>
        <small className={classes.count}>
          {troubled > 0 ? <em>{troubled} in trouble</em> : counted(group.apps.length, 'app')}
        </small>
      </th>
      {slots.map((slot) => (
        <td key={slot.lane} {...placed(slot)} title={slot.target && `The target ${slot.target}`}>
          <small>{slot.target}</small>
        </td>
      ))}
    </>
  );
});

interface AppProps {
  line: Line;
  sights: ReadonlyMap<string, ReturnType<typeof sightOf>>;
  /** No cluster's data is live. */
  isOld: boolean;
  /** The key of the cell that Tab leads to. */
  active: string | undefined;
  firstLane: number;
  lastLane: number;
}

const AppCells = memo(function AppCells({ line, sights, isOld, active, firstLane, lastLane }: AppProps) {
  const { app, slots, group } = line;
  if (!app) return null;
  const [first] = app.cells;
  const needs = app.needs.length > 0 ? `needs ${app.needs.join(', ')}` : undefined;
  const place = group.stack === undefined ? first?.row.namespace : undefined;
  const source = first?.row.source === app.name ? undefined : first?.row.source;
  const about = [place, needs ?? source].filter(Boolean).join(' · ');
  return (
    <>
      <th scope="row" title={`${app.name}\n${about}`}>
        <span className={classes.beside}>
          <b>{app.name}</b>
          <span className={classes.marks} aria-hidden>
            {app.cells.some(({ row }) => isTroubled(row)) && <Icon name="alert" size={14} />}
            {app.differs && (
              <span className={classes.version} data-differs="true">
                ≠
              </span>
            )}
            {app.cells.some(({ row }) => row.upgrade) && (
              <span className={classes.newer}>
                <Icon name="upgrade" size={13} />
              </span>
            )}
          </span>
        </span>
        <small>{about}</small>
      </th>
      {slots.map((slot) => {
        const [cell, sight] = [cellIn(slot, app), sights.get(slot.cluster)];
        const isInView = slot.lane + slot.span > firstLane && slot.lane <= lastLane;
        if (!isInView && !(cell && cell.key === active)) return null;
        const isHere = group.stack === undefined || group.targets.has(slot.cluster);
        return (
          <td key={slot.lane} className={classes.slot} {...placed(slot)} data-sight={sight}>
            {cell && <CellButton cell={cell} isOld={isOld || sight === 'old'} isActive={cell.key === active} />}
            {!cell && sight !== 'none' && isHere && <span className={classes.absent}>–</span>}
          </td>
        );
      })}
    </>
  );
});
