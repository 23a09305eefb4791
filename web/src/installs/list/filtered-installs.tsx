import { Button, Group, Stack, Text } from '@mantine/core';
import { useMemo } from 'react';
import { counted, EmptyState, SearchBox, useFilter } from '../../ui/index.ts';
import { isTroubled } from '../vocabulary.tsx';
import { InstallTable, type TableProps } from './install-table.tsx';
import type { Row } from './listing.ts';
import { ViewButtons } from './view-buttons.tsx';

const views = [
  { id: '', label: 'All', admits: () => true },
  { id: 'trouble', label: 'Needs attention', admits: isTroubled },
  { id: 'busy', label: 'In progress', admits: ({ state }: Row) => state === 'progressing' || state === 'deleting' },
  { id: 'upgrade', label: 'Upgradable', admits: ({ upgrade }: Row) => upgrade !== undefined },
];

/** The list with its search and filters, which the address keeps. */
export function FilteredInstalls({ rows, ...table }: TableProps) {
  const [filter, change] = useFilter({ q: '', show: '' });
  const found = useMemo(() => {
    const terms = filter.q.toLowerCase().split(/\s+/);
    const matching = rows.filter(({ words }) => terms.every((term) => words.includes(term)));
    return views.map((view) => ({ ...view, rows: matching.filter(view.admits) }));
  }, [rows, filter.q]);
  const chosen = found.find(({ id }) => id === filter.show) ?? found[0];
  const shown = chosen?.rows ?? [];

  return (
    <Stack gap="sm">
      <Group gap="sm" justify="space-between">
        <SearchBox
          hasHotkey
          label="Search installs"
          placeholder="Search by name, package or version"
          value={filter.q}
          onChange={(q) => change({ q })}
          flex="1 1 16rem"
          maw={{ sm: 380 }}
        />
        <ViewButtons
          views={found.map((view) => ({ ...view, count: view.rows.length }))}
          chosen={filter.show}
          onChoose={(show) => change({ show })}
        />
      </Group>
      {shown.length > 0 ? (
        <InstallTable rows={shown} {...table} />
      ) : (
        <EmptyState
          icon="search"
          title="Nothing matches"
          actions={
            <Button variant="default" onClick={() => change({ q: '', show: '' })}>
              Show all
            </Button>
          }
        />
      )}
      <Text role="status" size="xs" c="dimmed">
        {shown.length === rows.length ? '' : `${shown.length.toLocaleString('en')} of `}
        {counted(rows.length, 'install')}
      </Text>
    </Stack>
  );
}
