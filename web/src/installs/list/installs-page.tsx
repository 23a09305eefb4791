import { Button, Stack } from '@mantine/core';
import { useMemo } from 'react';
import { Link } from 'react-router';
import type { ListUpdate } from '../../../../src/server/installs/wire.ts';
import { scopeOf, useScope, useStream } from '../../api/index.ts';
import { useLikelyNamespaces } from '../../shell/place.ts';
import { EmptyState, Icon, Loaded, PageHeader } from '../../ui/index.ts';
import { Omission } from '../omission.tsx';
import { FilteredInstalls } from './filtered-installs.tsx';
import { type Listing, sortedRows, withUpdate } from './listing.ts';
import { mayListNothing, omissionsOf, useFallback } from './rights.ts';

export function Component() {
  const { cluster, namespace, api, page } = useScope();
  const fallback = useFallback(cluster);
  const stream = useStream<Listing, ListUpdate>(
    api('installs', namespace ? { namespace } : { fallback }),
    (before, update, shown) => withUpdate(before ?? shown, update, cluster),
  );
  return (
    <>
      <PageHeader
        title="Installs"
        description={`In ${namespace ? `the namespace ${namespace}` : 'all namespaces'} of ${cluster}`}
        actions={
          <Button component={Link} to={page('catalog')} leftSection={<Icon name="plus" />}>
            Install
          </Button>
        }
      />
      <Loaded from={stream} outageOf={({ status }) => status.unreachable}>
        {(listing) => <Installs listing={listing} />}
      </Loaded>
    </>
  );
}

function Installs({ listing }: { listing: Listing }) {
  const { cluster, namespace, page } = useScope();
  const rows = useMemo(() => sortedRows([listing]), [listing]);
  const { status } = listing;
  const omissions = omissionsOf(status);
  const other = useLikelyNamespaces(cluster).find((name) => name !== namespace);
  if (mayListNothing(status)) {
    const go = other && (
      <Button component={Link} to={scopeOf(cluster, other).page('installs')} variant="light">
        Go to {other}
      </Button>
    );
    return (
      <EmptyState icon="lock" title={`You may not list installs in ${namespace ?? 'all namespaces'}`} actions={go}>
        Choose or type a namespace in which you have rights, or ask whoever manages {cluster} for some here.
      </EmptyState>
    );
  }
  return (
    <Stack gap="sm">
      {omissions && <Omission>{omissions}</Omission>}
      {rows.length > 0 && <FilteredInstalls rows={rows} span={namespace ? 'namespace' : 'cluster'} />}
      {rows.length === 0 && !status.unreachable && (
        <EmptyState
          title={`Nothing is installed in ${namespace ?? cluster}`}
          actions={
            <Button component={Link} to={page('catalog')} variant="light">
              Browse the catalog
            </Button>
          }
        >
          Packages, charts and apps show here as soon as they are deployed, whether from this dashboard, the command
          line or Helm.
        </EmptyState>
      )}
    </Stack>
  );
}
