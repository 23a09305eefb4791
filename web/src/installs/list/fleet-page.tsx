import { Anchor, Card, Group, Progress, SimpleGrid, Stack, Text } from '@mantine/core';
import { useMemo } from 'react';
import { Link } from 'react-router';
import type { FleetUpdate } from '../../../../src/server/installs/wire.ts';
import type { Problem } from '../../../../src/server/wire.ts';
import { scopeOf, useSession, useStream } from '../../api/index.ts';
import { counted, EmptyState, ErrorState, HealthBadge, LoadingState, PageHeader, sentence } from '../../ui/index.ts';
import { Omission } from '../omission.tsx';
import { isTroubled } from '../vocabulary.tsx';
import { FilteredInstalls } from './filtered-installs.tsx';
import { type Listing, sortedRows, withUpdate } from './listing.ts';
import { mayListNothing, omissionsOf, useFallback } from './rights.ts';

type ClusterNews = { listing?: Listing; problem?: Problem };
type Fleet = ReadonlyMap<string, ClusterNews>;

function withNews(fleet: Fleet | undefined, news: FleetUpdate): Fleet {
  const { cluster } = news;
  const next = 'update' in news ? { listing: withUpdate(fleet?.get(cluster)?.listing, news.update, cluster) } : news;
  return new Map(fleet).set(cluster, next);
}

export function Component() {
  const { clusters } = useSession();
  const fallback = useFallback();
  const { data: fleet, error, refetch } = useStream(`/installs?${new URLSearchParams({ fallback })}`, withNews);
  const rows = useMemo(() => sortedRows([...(fleet?.values() ?? [])].flatMap(({ listing }) => listing ?? [])), [fleet]);
  const isComplete = clusters.every(({ name }) => fleet?.has(name));
  return (
    <>
      <PageHeader title="All clusters" description="Every install that you may see, with its health and version" />
      <Stack gap="lg">
        {error && <ErrorState error={error} onRetry={refetch} />}
        <SimpleGrid minColWidth={290} spacing="sm">
          {clusters.map(({ name }) => (
            <ClusterCard key={name} name={name} {...fleet?.get(name)} />
          ))}
        </SimpleGrid>
        {rows.length > 0 && <FilteredInstalls rows={rows} span="fleet" />}
        {rows.length === 0 && !isComplete && !error && <LoadingState />}
        {rows.length === 0 && isComplete && (
          <EmptyState title="No installs to show">Choose a cluster above, and install from its catalog.</EmptyState>
        )}
      </Stack>
    </>
  );
}

function ClusterCard({ name, listing, problem }: ClusterNews & { name: string }) {
  const rows = [...(listing?.rows.values() ?? [])];
  const troubled = rows.filter(isTroubled).length;
  const ready = rows.filter(({ state }) => state === 'ready' || state === 'deployed').length;
  const fault = problem?.message ?? listing?.status.unreachable?.cause;
  const omissions = listing && omissionsOf(listing.status);
  return (
    <Card component="section" aria-label={name} padding="sm">
      <Stack gap="xs">
        <Group justify="space-between" wrap="nowrap">
          <Anchor
            component={Link}
            to={scopeOf(name, undefined).page('installs')}
            fw={650}
            style={{ overflowWrap: 'anywhere' }}
          >
            {name}
          </Anchor>
          <ClusterBadge listing={listing} problem={problem} troubled={troubled} busy={rows.length - ready - troubled} />
        </Group>
        {listing && !fault && (
          <Progress.Root size="sm" aria-hidden>
            <Progress.Section withAria={false} value={(100 * ready) / (rows.length || 1)} color="green.5" />
            <Progress.Section withAria={false} value={(100 * troubled) / (rows.length || 1)} color="red.5" />
          </Progress.Root>
        )}
        <Text size="xs" c="dimmed" lineClamp={2} title={fault}>
          {fault
            ? sentence(fault)
            : listing && `${ready.toLocaleString('en')} of ${counted(rows.length, 'install')} ready`}
          {listing?.status.lacksController && !fault && ' · no controller'}
        </Text>
        {omissions && !mayListNothing(listing.status) && <Omission>{omissions}</Omission>}
      </Stack>
    </Card>
  );
}

function ClusterBadge({ listing, problem, troubled, busy }: ClusterNews & { troubled: number; busy: number }) {
  if (problem?.code === 'unauthorized') return <HealthBadge state="unknown">Not signed in</HealthBadge>;
  if (problem || listing?.status.unreachable) return <HealthBadge state="failed">Unreachable</HealthBadge>;
  if (!listing) return <HealthBadge state="waiting">Connecting</HealthBadge>;
  if (mayListNothing(listing.status)) return <HealthBadge state="unknown">No access</HealthBadge>;
  if (troubled > 0) return <HealthBadge state="failed">{troubled} in trouble</HealthBadge>;
  if (listing.rows.size === 0) return <HealthBadge state="unknown">Empty</HealthBadge>;
  return busy > 0 ? <HealthBadge state="waiting">{busy} not ready yet</HealthBadge> : <HealthBadge state="ready" />;
}
