import { Paper } from '@mantine/core';
import { useWindowVirtualizer } from '@tanstack/react-virtual';
import { memo, useLayoutEffect, useRef, useState } from 'react';
import { Link } from 'react-router';
import type { Outage } from '../../../../src/server/wire.ts';
import { ClusterName, OldData, sentence, VirtualList } from '../../ui/index.ts';
import { Age, kindNameOf, pageOfInstall, StateBadge, VersionBadge } from '../vocabulary.tsx';
import classes from './list.module.css';
import type { Row } from './listing.ts';

/** What the list spans, and so what each row has to name. */
type Span = 'namespace' | 'cluster' | 'fleet';

const rowHeight = 60;
const placeHeadings: Record<Span, string> = { namespace: 'Kind', cluster: 'Namespace', fleet: 'Cluster' };

export interface TableProps {
  rows: readonly Row[];
  span: Span;
  /** For a list of several clusters, of which only some may be live. */
  outageOf?(cluster: string): Outage | undefined;
}

/** Draws only the rows near the window. */
export function InstallTable({ rows, span, outageOf }: TableProps) {
  const list = useRef<HTMLUListElement>(null);
  const [top, setTop] = useState(0);
  // Notices come and go above the list.
  useLayoutEffect(() => setTop(Math.round((list.current?.getBoundingClientRect().top ?? 0) + window.scrollY)));
  const virtual = useWindowVirtualizer({
    count: rows.length,
    estimateSize: () => rowHeight,
    overscan: 6,
    scrollMargin: top,
  });
  return (
    <Paper withBorder className={classes.table}>
      <div className={classes.head} aria-hidden>
        <span>Name</span>
        <span>State</span>
        <span>Version</span>
        <span>{placeHeadings[span]}</span>
        <span className={classes.age}>Age</span>
      </div>
      <VirtualList ref={list} label="Installs" height={rows.length * rowHeight}>
        {virtual.getVirtualItems().map(({ index }) => {
          const row = rows[index];
          return (
            row && (
              <li
                key={`${row.cluster}/${row.id}`}
                aria-posinset={index + 1}
                aria-setsize={rows.length}
                style={{ height: rowHeight, transform: `translateY(${index * rowHeight}px)` }}
              >
                <OldData outage={outageOf?.(row.cluster)}>
                  <InstallLink row={row} span={span} />
                </OldData>
              </li>
            )
          );
        })}
      </VirtualList>
    </Paper>
  );
}

const InstallLink = memo(function InstallLink({ row, span }: { row: Row; span: Span }) {
  const { name, namespace, cluster, source, version, state, cause, createdAt } = row;
  const kind = kindNameOf(row);
  const place = { namespace: kind, cluster: namespace, fleet: <ClusterName name={cluster} /> }[span];
  const below = { namespace: undefined, cluster: kind, fleet: namespace }[span];
  return (
    <Link to={pageOfInstall(cluster, row)} className={classes.row}>
      <span className={classes.beside}>
        <span className={classes.initial} aria-hidden>
          {name.charAt(0).toUpperCase()}
        </span>
        <span className={classes.lines}>
          <b className={classes.line}>{name}</b>
          <span className={classes.aside}>
            <span className={classes.wide}>{source ?? (row.catalogKind ? 'From the catalog' : 'Manifests')}</span>
            <span className={classes.narrow}>
              {place}
              {[span === 'fleet' && namespace, version].map((part) => part && ` · ${part}`)}
            </span>
          </span>
        </span>
      </span>
      <span className={classes.lines}>
        <StateBadge state={state} paused={row.paused} />
        {cause && (
          <span className={`${classes.aside} ${classes.wide}`} title={cause}>
            {/* There is room for what is wrong with a container, and not for whose it is. */}
            {sentence(cause.replace(/^\S+ \S+: (?=(init )?container )/, ''))}
          </span>
        )}
      </span>
      <span className={`${classes.lines} ${classes.wide}`}>
        <span className={classes.line}>{version ?? '–'}</span>
        <VersionBadge row={row} size="sm" />
      </span>
      <span className={`${classes.lines} ${classes.wide}`}>
        <span className={classes.line}>{place}</span>
        <span className={classes.aside}>{below}</span>
      </span>
      <span className={`${classes.age} ${classes.wide}`}>
        <Age since={createdAt} />
      </span>
    </Link>
  );
});
