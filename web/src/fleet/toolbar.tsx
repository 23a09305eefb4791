import { Button, Checkbox, Group, NativeSelect, Popover, Stack } from '@mantine/core';
import { ViewButtons } from '../installs/list/view-buttons.tsx';
import { Icon, SearchBox } from '../ui/index.ts';

export const noFilter = { q: '', show: '', stack: '', clusters: '' };

type Filter = typeof noFilter;

/** The clusters that the filter names, or all. A context's name may hold a comma. */
export function clustersIn(filter: string, all: readonly string[]): readonly string[] {
  const named = all.filter((name) => filter.split(',').includes(listed(name)));
  return named.length > 0 ? named : all;
}

const listed = (name: string) => name.replaceAll(',', '%2C');

interface Props {
  filter: Filter;
  change(part: Partial<Filter>): void;
  counts: { id: string; label: string; count: number }[];
  clusters: readonly string[];
  stacks: readonly string[];
}

export function Toolbar({ filter, change, counts, clusters, stacks }: Props) {
  const choices = [...new Set([...stacks, filter.stack])].filter(Boolean);
  return (
    <Group gap="sm" justify="space-between">
      <Group gap="xs" flex="1 1 36rem" maw={{ lg: 680 }}>
        <SearchBox
          hasHotkey
          label="Search apps"
          placeholder="Search by name, chart or version"
          value={filter.q}
          onChange={(q) => change({ q })}
          flex="3 1 15.5rem"
        />
        {choices.length > 0 && (
          <NativeSelect
            aria-label="Stack"
            data={[{ value: '', label: 'All stacks' }, ...choices]}
            value={filter.stack}
            onChange={({ target }) => change({ stack: target.value })}
            flex="1 1 8rem"
          />
        )}
        {clusters.length > 1 && (
          <ClusterChoice
            all={clusters}
            chosen={clustersIn(filter.clusters, clusters)}
            onChange={(names) => change({ clusters: names.map(listed).join() })}
          />
        )}
      </Group>
      <ViewButtons views={counts} chosen={filter.show} onChoose={(show) => change({ show })} />
    </Group>
  );
}

interface ChoiceProps {
  all: readonly string[];
  chosen: readonly string[];
  onChange(names: string[]): void;
}

/** With none ticked, all are shown: two out of twenty take two clicks. */
function ClusterChoice({ all, chosen, onChange }: ChoiceProps) {
  const isAll = chosen === all;
  return (
    <Popover position="bottom-start" shadow="md" trapFocus returnFocus>
      <Popover.Target>
        <Button variant="default" fw={400} rightSection={<Icon name="chevronDown" size={14} />}>
          {isAll ? 'Every cluster' : `${chosen.length} of ${all.length} clusters`}
        </Button>
      </Popover.Target>
      <Popover.Dropdown maw="min(30rem, 92vw)" mah="60vh" style={{ overflowY: 'auto', overflowWrap: 'anywhere' }}>
        <Checkbox.Group label="Show only" value={isAll ? [] : [...chosen]} onChange={onChange}>
          <Stack gap="xs" mt="xs">
            {all.map((name) => (
              <Checkbox key={name} value={name} label={name} />
            ))}
          </Stack>
        </Checkbox.Group>
      </Popover.Dropdown>
    </Popover>
  );
}
