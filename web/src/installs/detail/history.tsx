import { Badge, Box, Button, Group, NativeSelect, SimpleGrid, Stack, Text } from '@mantine/core';
import { useState } from 'react';
import type { RevisionEntry } from '../../../../src/server/installs/wire.ts';
import { EmptyState, HealthBadge, type HealthState, Icon, Loaded, sentence } from '../../ui/index.ts';
import { Age } from '../vocabulary.tsx';
import classes from './detail.module.css';
import { Panel } from './parts.tsx';
import { optionOf, RevisionDiff, useHistory } from './revisions.tsx';
import { RollbackDialog } from './rollback.tsx';
import { isChangedElsewhere, isEnding, useInstall } from './use-install.ts';

const outcomes: Record<RevisionEntry['status'], [HealthState, string]> = {
  succeeded: ['ready', 'Succeeded'],
  failed: ['failed', 'Failed'],
  pending: ['waiting', 'Under way'],
  interrupted: ['warning', 'Cut short'],
  deleting: ['deleting', 'Deleting'],
};

export function HistoryTab() {
  return (
    <Loaded from={useHistory()}>
      {(entries) =>
        entries.length === 0 ? (
          <EmptyState icon="clock" title="Nothing has been deployed yet" />
        ) : (
          <Stack>
            <Panel title="Revisions">
              <ul className={classes.plain}>
                {entries.map((entry, index) => (
                  <Revision key={entry.number} entry={entry} before={entries[index + 1]} isPresent={index === 0} />
                ))}
              </ul>
            </Panel>
            <Comparison kept={entries.filter(({ isKept }) => isKept)} />
          </Stack>
        )
      }
    </Loaded>
  );
}

/** Any two revisions. `kept` has the latest first. */
function Comparison({ kept }: { kept: RevisionEntry[] }) {
  const [pair, setPair] = useState<{ from: number; to: number }>();
  const [latest, oldest] = [kept[0], kept.at(-1)];
  if (!latest || !oldest || latest === oldest) return null;
  const toggle = (
    <Button
      variant="default"
      size="xs"
      aria-expanded={pair !== undefined}
      rightSection={<Icon name={pair ? 'chevronDown' : 'chevronRight'} size={14} />}
      onClick={() => setPair(pair ? undefined : { from: oldest.number, to: latest.number })}
    >
      Compare
    </Button>
  );
  return (
    <Panel title="Any two revisions" aside={toggle}>
      {pair && (
        <Stack className={classes.entry} py="sm">
          <SimpleGrid cols={{ base: 1, sm: 2 }}>
            {(['from', 'to'] as const).map((side) => (
              <NativeSelect
                key={side}
                label={side === 'from' ? 'From revision' : 'To revision'}
                data={kept.map(optionOf)}
                value={pair[side]}
                onChange={(event) => setPair({ ...pair, [side]: Number(event.currentTarget.value) })}
              />
            ))}
          </SimpleGrid>
          <RevisionDiff {...pair} />
        </Stack>
      )}
    </Panel>
  );
}

interface Props {
  entry: RevisionEntry;
  before: RevisionEntry | undefined;
  isPresent: boolean;
}

function Revision({ entry: { number, status, description, startedAt, isKept }, before, isPresent }: Props) {
  const { overview, may } = useInstall();
  const [isOpen, setOpen] = useState(isPresent && isKept && before !== undefined);
  const [isRollingBack, setRollingBack] = useState(false);
  const [look, outcome] = outcomes[status];
  const isOwn = overview.kind !== 'helm' && !isChangedElsewhere(overview);
  const canRollBack = isKept && !isPresent && isOwn && !isEnding(overview);
  return (
    <li className={classes.entry}>
      <Group gap="xs" justify="space-between">
        <Box flex="1 1 16rem">
          <Group gap="xs">
            <b>Revision {number}</b>
            <HealthBadge state={look} size="sm">
              {outcome}
            </HealthBadge>
            {isPresent && <Badge size="sm">{status === 'succeeded' ? 'Current' : 'Latest'}</Badge>}
          </Group>
          <Text size="xs" c="dimmed">
            {description && `${sentence(description)} · `}
            <Age since={startedAt} suffix=" ago" />
            {!isKept && ' · its manifests were not kept'}
          </Text>
        </Box>
        {canRollBack && (
          <Button
            variant="default"
            size="xs"
            disabled={!may?.change}
            aria-label={`Roll back to revision ${number}`}
            onClick={() => setRollingBack(true)}
          >
            Roll back
          </Button>
        )}
        {isKept && (
          <Button
            variant="default"
            size="xs"
            aria-label={`Changes in revision ${number}`}
            aria-expanded={isOpen}
            rightSection={<Icon name={isOpen ? 'chevronDown' : 'chevronRight'} size={14} />}
            onClick={() => setOpen(!isOpen)}
          >
            Changes
          </Button>
        )}
      </Group>
      {isOpen && (
        <Box my="xs">
          <RevisionDiff from={before?.number} to={number} />
        </Box>
      )}
      {isRollingBack && <RollbackDialog to={number} onClose={() => setRollingBack(false)} />}
    </li>
  );
}
