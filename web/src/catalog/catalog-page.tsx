import { Alert, Button, Group, NativeSelect, SegmentedControl, Text } from '@mantine/core';
import { useDeferredValue, useMemo } from 'react';
import { Link } from 'react-router';
import type { Catalog } from '../../../src/server/catalog/wire.ts';
import type { RepositoryRow } from '../../../src/server/repositories/wire.ts';
import { useApi, useScope } from '../api/index.ts';
import { hiddenBy, useOffers, useRepositories } from '../repositories/use-repositories.ts';
import { counted, EmptyState, Icon, Loaded, PageHeader, SearchBox, TextLink, useFilter } from '../ui/index.ts';
import { PackageGrid } from './package-grid.tsx';
import { kindNames } from './package-id.ts';
import { type Filter, optionsOf, searchIn } from './search.ts';

/** By the catalog's path. It lasts as long as the cached catalogs do. */
const offersSeen = new Map<string, string>();

export function Component() {
  const { api, page, cluster, namespace } = useScope();
  const path = api('catalog', { namespace });
  const catalog = useApi<Catalog>(path, { staleTime: 30_000 });
  const list = useRepositories().data;
  useOffers(list, (offers) => {
    const before = offersSeen.get(path);
    offersSeen.set(path, offers);
    // A large catalog is read again only if it has changed. An empty one may have been read just before a sync ended.
    if (before === undefined ? catalog.data?.items.length === 0 : before !== offers) void catalog.refetch();
  });
  // With all namespaces chosen, the list has every namespace's repositories, and the catalog is the global one.
  const repositories = list?.rows.filter((row) => namespace || row.namespace === list.globalNamespace) ?? [];
  const hidden = repositories
    .filter((row) => list && hiddenBy(row, list))
    .map(({ name }) => `This namespace's repository ${name} hides the one of that name that all namespaces have.`);
  return (
    <>
      <PageHeader
        title="Catalog"
        description={
          namespace
            ? `What can be installed into ${namespace} on ${cluster}.`
            : `What every namespace of ${cluster} can install.`
        }
        actions={
          <Button component={Link} to={page('repositories')} variant="default" leftSection={<Icon name="repository" />}>
            Repositories
          </Button>
        }
      />
      <Loaded from={catalog}>
        {(data) => (
          <>
            <Troubles
              gaps={[...data.gaps, ...hidden]}
              failed={repositories.filter(({ state }) => state === 'failed')}
            />
            {data.items.length > 0 ? (
              <Browser catalog={data} />
            ) : (
              <Nothing isSyncing={repositories.some(({ state }) => state === 'syncing')} />
            )}
          </>
        )}
      </Loaded>
    </>
  );
}

function Troubles({ gaps, failed }: { gaps: string[]; failed: RepositoryRow[] }) {
  const { page } = useScope();
  if (gaps.length + failed.length === 0) return null;
  return (
    <Alert
      color="yellow"
      icon={<Icon name="alert" size={20} />}
      title="The catalog may be incomplete"
      style={{ overflowWrap: 'anywhere' }}
    >
      {gaps.map((gap) => (
        <Text key={gap} size="sm">
          {gap}
        </Text>
      ))}
      {failed.slice(0, 3).map(({ kind, namespace, name, failure }) => (
        <Text key={`${kind} ${namespace} ${name}`} size="sm">
          The repository{' '}
          <TextLink to={page('repositories')} c="inherit" fw={600}>
            {name}
          </TextLink>{' '}
          cannot be synced: {failure?.message}
        </Text>
      ))}
      {failed.length > 3 && <Text size="sm">Nor can {failed.length - 3} more.</Text>}
    </Alert>
  );
}

function Nothing({ isSyncing }: { isSyncing: boolean }) {
  const { page } = useScope();
  if (isSyncing)
    return (
      <EmptyState icon="refresh" title="A repository is being synced">
        Its packages appear here as soon as it is done.
      </EmptyState>
    );
  return (
    <EmptyState
      icon="catalog"
      title="This catalog is empty"
      actions={
        <Button component={Link} to={`${page('repositories')}?add`}>
          Add a repository
        </Button>
      }
    >
      Packages come from repositories, and each cluster has its own.
    </EmptyState>
  );
}

const noFilter: Filter = { q: '', kind: '', category: '', repository: '' };

function Browser({ catalog: { items, kinds } }: { catalog: Catalog }) {
  const [filter, change] = useFilter(noFilter);
  const search = useMemo(() => searchIn(items), [items]);
  const settled = useDeferredValue(filter);
  const found = useMemo(() => search(settled), [search, settled]);
  const categories = useMemo(() => optionsOf(items.flatMap((item) => item.categories ?? [])), [items]);
  const repositories = useMemo(() => optionsOf(items.flatMap((item) => item.repository ?? [])), [items]);
  const select = (key: 'category' | 'repository', label: string, all: string, options: typeof categories) =>
    options.length > 0 && (
      <NativeSelect
        aria-label={label}
        flex="1 1 9rem"
        maw={{ sm: '13rem' }}
        data={[{ value: '', label: all }, ...options]}
        value={filter[key]}
        onChange={({ target }) => change({ [key]: target.value })}
      />
    );
  return (
    <>
      <Group gap="xs" role="search">
        <SearchBox
          hasHotkey
          label="Search the catalog"
          flex="3 1 16rem"
          value={filter.q}
          onChange={(q) => change({ q })}
        />
        {select('category', 'Category', 'All categories', categories)}
        {select('repository', 'Repository', 'All repositories', repositories)}
        {kinds.length > 1 && (
          <SegmentedControl
            aria-label="Kind of package"
            data={[{ value: 'all', label: 'All' }, ...kinds.map((kind) => ({ value: kind, label: kindNames[kind] }))]}
            value={filter.kind || 'all'}
            onChange={(kind) => change({ kind: kind === 'all' ? '' : kind })}
          />
        )}
      </Group>
      <Text role="status" size="xs" c="dimmed" my={-6}>
        {found.length < items.length && `${found.length.toLocaleString('en')} of `}
        {counted(items.length, 'package')}
      </Text>
      {found.length > 0 ? (
        <PackageGrid items={found} />
      ) : (
        <EmptyState
          icon="search"
          title="No package matches"
          actions={
            <Button variant="default" onClick={() => change(noFilter)}>
              Clear the filters
            </Button>
          }
        >
          Try fewer words, or another category.
        </EmptyState>
      )}
    </>
  );
}
