import { Badge, Button, Stack, Tabs } from '@mantine/core';
import { useEffect } from 'react';
import { Link, useParams } from 'react-router';
import type { InstallRef, InstallView } from '../../../../src/server/installs/wire.ts';
import { useScope, useStream } from '../../api/index.ts';
import { PackageIcon } from '../../catalog/package-icon.tsx';
import { ErrorState, LoadingState, OldData, OutageNotice, PageHeader, rescueFocus, useOutage } from '../../ui/index.ts';
import { kindNameOf, StateBadge, VersionBadge } from '../vocabulary.tsx';
import { Actions } from './actions.tsx';
import { Causes } from './causes.tsx';
import { EventsTab } from './events.tsx';
import { HistoryTab } from './history.tsx';
import { LogsTab } from './logs.tsx';
import { NotesTab } from './notes.tsx';
import { Notices } from './notices.tsx';
import { OverviewTab } from './overview.tsx';
import { AbsentInstall } from './remains.tsx';
import { StackNotice } from './stack-notice.tsx';
import { InstallContext, pathsOf, useInstall, useTab } from './use-install.ts';
import { ValuesTab } from './values.tsx';

type View = Partial<InstallView> & { wasThere?: boolean };

/** A new connection brings the parts one by one, so the old ones stand until then. */
function withParts(state: View | undefined, parts: Partial<InstallView>, shown: View | undefined): View {
  const view = state ?? shown ?? {};
  // A new connection does not know when the outage began.
  const since = view.unreachable &&
    parts.unreachable && { unreachable: { ...parts.unreachable, since: view.unreachable.since } };
  return { ...view, ...parts, ...since, wasThere: view.wasThere || Boolean(parts.overview) };
}

export function Component() {
  const { cluster, namespace = '', page } = useScope();
  const { kind = '', name = '' } = useParams();
  const path = pathsOf(cluster, { kind: kind as InstallRef['kind'], namespace, name });
  const { data: view, error, refetch, ...stream } = useStream(path(''), withParts);
  const outage = view?.unreachable ?? stream.outage;
  const isAnnounced = useOutage() !== undefined;
  // Its buttons go with a deleted install.
  const isGone = view?.wasThere && view.overview === null;
  useEffect(() => (isGone ? rescueFocus() : undefined), [isGone]);
  const back = { to: page('installs'), label: 'Installs' };
  const trouble = (
    <>
      {error && !outage && <ErrorState error={error} onRetry={refetch} />}
      {!isAnnounced && <OutageNotice outage={outage} />}
    </>
  );
  if (!view?.overview) {
    const browse = (
      <Button component={Link} to={back.to} variant="light">
        Back to installs
      </Button>
    );
    return (
      <>
        <PageHeader title={name} back={back} />
        {trouble}
        {view?.overview === undefined && !error && !view?.unreachable && <LoadingState />}
        {view?.overview === null && (
          <AbsentInstall {...{ name, namespace, path }} wasThere={Boolean(view.wasThere)} actions={browse} />
        )}
      </>
    );
  }
  const install = { ...view, overview: view.overview, cluster, path };
  const { overview } = install;
  const revision = overview.revision && `revision ${overview.revision}`;
  const version = [overview.source, overview.version !== revision && overview.version].filter(Boolean).join(' ');
  return (
    <InstallContext value={install} key={path('')}>
      <OldData outage={outage}>
        <PageHeader
          title={name}
          back={back}
          icon={
            <PackageIcon
              item={{
                kind: 'carvel',
                name,
                ...overview.package,
                title: name,
                icon: overview.package && overview.version,
              }}
              size={52}
            />
          }
          badges={
            <>
              <span role="status">
                <StateBadge state={overview.state} paused={overview.paused} size="lg" />
              </span>
              <VersionBadge row={overview} size="lg" />
            </>
          }
          description={[kindNameOf(overview), version, revision].filter(Boolean).join(' · ')}
          actions={<Actions />}
        />
        <Stack>
          {trouble}
          <Causes />
          <Notices />
          {overview.stack && <StackNotice stack={overview.stack} />}
          <InstallTabs />
        </Stack>
      </OldData>
    </InstallContext>
  );
}

const tabs = {
  overview: ['Overview', OverviewTab],
  events: ['Events', EventsTab],
  logs: ['Logs', LogsTab],
  values: ['Values', ValuesTab],
  history: ['History', HistoryTab],
  notes: ['Notes', NotesTab],
} as const;

function InstallTabs() {
  const { tab, open } = useTab();
  const warnings = useInstall().events?.items.filter(({ warning }) => warning).length;
  const entries = Object.entries(tabs);
  return (
    <Tabs value={tab in tabs ? tab : 'overview'} onChange={(next) => open(next ?? 'overview')} keepMounted={false}>
      <Tabs.List mb="md">
        {entries.map(([id, [label]]) => (
          <Tabs.Tab key={id} value={id} px={{ base: 6, sm: 'md' }}>
            {label}
            {id === 'events' && Boolean(warnings) && (
              <Badge color="yellow" size="xs" ml={6} my={-3} style={{ verticalAlign: 1 }} visibleFrom="sm">
                {warnings}
              </Badge>
            )}
          </Tabs.Tab>
        ))}
      </Tabs.List>
      {entries.map(([id, [, Panel]]) => (
        <Tabs.Panel key={id} value={id}>
          <Panel />
        </Tabs.Panel>
      ))}
    </Tabs>
  );
}
