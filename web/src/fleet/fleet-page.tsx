import { Button, Stack } from '@mantine/core';
import { useDidUpdate } from '@mantine/hooks';
import { useMemo } from 'react';
import { useLocation } from 'react-router';
import { useSession } from '../api/index.ts';
import { retryFailedReads } from '../api/query-client.ts';
import { useFleet } from '../installs/list/use-fleet.ts';
import { isTroubled } from '../installs/vocabulary.tsx';
import { EmptyState, ErrorState, LoadingState, OldData, OutageNotice, PageHeader, useFilter } from '../ui/index.ts';
import classes from './fleet.module.css';
import { Footer } from './footer.tsx';
import { Grid, sightOf } from './grid.tsx';
import { InstallDrawer } from './install-drawer.tsx';
import { layoutOf } from './layout.ts';
import { type App, groupsOf, keyOfRow } from './matrix.ts';
import { clustersIn, noFilter, Toolbar } from './toolbar.tsx';
import { useSourceChecks, withSourceCheck } from './use-source-checks.ts';

const views = [
  { id: '', label: 'All', admits: () => true },
  { id: 'trouble', label: 'Needs attention', admits: ({ cells }: App) => cells.some(({ row }) => isTroubled(row)) },
  {
    id: 'busy',
    label: 'In progress',
    admits: ({ cells }: App) => cells.some(({ row }) => row.state === 'progressing' || row.state === 'deleting'),
  },
  { id: 'differs', label: 'Differs', admits: ({ differs }: App) => differs },
  { id: 'outdated', label: 'Outdated', admits: ({ cells }: App) => cells.some(({ row }) => row.upgrade) },
];

/** A link to this very page brings filters of its own. */
export function Component() {
  return <FleetPage key={useLocation().key} />;
}

function FleetPage() {
  const { clusters } = useSession();
  const { data: news, error, outage, refetch } = useFleet();
  const [filter, change] = useFilter({ ...noFilter, at: '', with: '' });
  const names = useMemo(() => clusters.map(({ name }) => name), [clusters]);
  const live = names.filter((name) => sightOf(news?.get(name)) === 'live');
  const sources = useSourceChecks(live.filter((name) => news?.get(name)?.listing?.rows.size));
  // A comparison or a source check that met an outage is made again once that is over.
  const reached = outage ? '' : live.join();
  useDidUpdate(() => {
    if (reached) retryFailedReads();
  }, [reached]);
  const rows = useMemo(
    () =>
      names
        .flatMap((name) => [...(news?.get(name)?.listing?.rows.values() ?? [])])
        .map((row) => withSourceCheck(row, sources.checks.get(keyOfRow(row)))),
    [names, news, sources.checks],
  );

  // Versions are compared among the chosen clusters only.
  const chosen = useMemo(() => clustersIn(filter.clusters, names), [filter.clusters, names]);
  const groups = useMemo(() => groupsOf(rows.filter(({ cluster }) => chosen.includes(cluster))), [rows, chosen]);
  const { counts, layout } = useMemo(() => {
    const terms = filter.q.toLowerCase().split(/\s+/);
    const narrowed = (all: typeof groups, admits: (app: App) => unknown) =>
      all.map((group) => ({ ...group, apps: group.apps.filter(admits) })).filter(({ apps }) => apps.length > 0);
    const inStack = groups.filter(({ stack }) => !filter.stack || stack === filter.stack);
    const found = narrowed(inStack, ({ words }) => terms.every((term) => words.includes(term)));
    const apps = found.flatMap((group) => group.apps);
    const isBeside = (name: string) => sightOf(news?.get(name)) === 'live' && !inStack[0]?.targets.has(name);
    return {
      counts: views.map(({ id, label, admits }) => ({ id, label, count: apps.filter(admits).length })),
      layout: layoutOf(
        filter.stack && inStack.length > 0 ? chosen.filter((name) => !isBeside(name)) : chosen,
        narrowed(found, views.find(({ id }) => id === filter.show)?.admits ?? (() => true)),
      ),
    };
  }, [groups, chosen, news, filter.q, filter.stack, filter.show]);

  const opened = filter.at ? rows.find((row) => keyOfRow(row) === filter.at) : undefined;
  const isComplete = names.every((name) => news?.has(name));
  const showAll = (
    <Button variant="default" onClick={() => change(noFilter)}>
      Show all
    </Button>
  );
  return (
    <div className={classes.page} data-wide>
      <PageHeader title="Fleet" description="What runs where, and how it is" />
      <Stack gap="sm" className={classes.content}>
        {error && !(outage && news) && <ErrorState error={error} onRetry={refetch} />}
        {news && <OutageNotice outage={outage} />}
        <Toolbar {...{ filter, change, counts }} clusters={names} stacks={groups.flatMap(({ stack }) => stack ?? [])} />
        <OldData outage={outage}>
          <Grid
            {...{ layout, news }}
            view={[filter.q, filter.show, filter.stack].join()}
            opened={filter.at}
            onOpen={(at) => change({ at, with: '' })}
          />
          {layout.lines.length === 0 && rows.length > 0 && (
            <EmptyState icon="search" title="Nothing matches" actions={showAll} />
          )}
          {rows.length === 0 && !isComplete && !error && <LoadingState />}
          {rows.length === 0 && isComplete && (
            <EmptyState icon="stack" title="No apps to show">
              Whatever is deployed to these clusters shows here: by a stack, the command line, Helm or the catalog.
            </EmptyState>
          )}
          {rows.length > 0 && <Footer layout={layout} groups={groups} sources={sources} />}
          {opened && (
            <InstallDrawer
              {...{ rows, news }}
              row={opened}
              unanswered={sources.checks.get(filter.at)?.reason}
              other={filter.with}
              onChange={change}
            />
          )}
        </OldData>
      </Stack>
    </div>
  );
}
