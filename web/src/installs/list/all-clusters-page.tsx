import { Anchor, Card, Group, Progress, SimpleGrid, Stack, Text } from '@mantine/core';
import { useMemo } from 'react';
import { Link } from 'react-router';
import { scopeOf, useSession } from '../../api/index.ts';
import { Clock, counted, EmptyState, Loaded, LoadingState, PageHeader, sentence, useOutage } from '../../ui/index.ts';
import { Omission } from '../omission.tsx';
import { isTroubled } from '../vocabulary.tsx';
import { ClusterBadge } from './cluster-badge.tsx';
import { FilteredInstalls } from './filtered-installs.tsx';
import { sortedRows } from './listing.ts';
import { mayListNothing, omissionsOf } from './rights.ts';
import { type ClusterNews, useFleet } from './use-fleet.ts';

export function Component() {
  return (
    <>
      <PageHeader title="All clusters" description="Every install that you may see, with its health and version" />
      <Loaded from={useFleet()}>{(fleet) => <Clusters fleet={fleet} />}</Loaded>
    </>
  );
}

function Clusters({ fleet }: { fleet: ReadonlyMap<string, ClusterNews> }) {
  const { clusters } = useSession();
  const rows = useMemo(() => sortedRows([...fleet.values()].flatMap(({ listing }) => listing ?? [])), [fleet]);
  const isComplete = clusters.every(({ name }) => fleet.has(name));
  return (
    <Stack gap="lg">
      <SimpleGrid minColWidth={290} spacing="sm">
        {clusters.map(({ name }) => (
          <ClusterCard key={name} name={name} {...fleet.get(name)} />
        ))}
      </SimpleGrid>
      {rows.length > 0 && <FilteredInstalls rows={rows} span="fleet" outageOf={(name) => fleet.get(name)?.outage} />}
      {rows.length === 0 && !isComplete && <LoadingState />}
      {rows.length === 0 && isComplete && (
        <EmptyState title="No installs to show">Choose a cluster above, and install from its catalog.</EmptyState>
      )}
    </Stack>
  );
}

function ClusterCard({ name, ...news }: ClusterNews & { name: string }) {
  const { listing, problem, outage } = news;
  const rows = [...(listing?.rows.values() ?? [])];
  const troubled = rows.filter(isTroubled).length;
  const ready = rows.filter(({ state }) => state === 'ready').length;
  const fault = problem?.message ?? outage?.cause;
  const isOld = useOutage() !== undefined;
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
          <ClusterBadge {...news} />
        </Group>
        {listing && !fault && !isOld && (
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
        {outage && rows.length > 0 && (
          <Text size="xs" fw={600}>
            Not live since <Clock time={outage.since} />
          </Text>
        )}
        {omissions && !mayListNothing(listing.status) && <Omission>{omissions}</Omission>}
      </Stack>
    </Card>
  );
}
