import { Badge, Box, Button, Group, Text } from '@mantine/core';
import { useState } from 'react';
import type { RevisionEntry } from '../../../../src/server/installs/wire.ts';
import { EmptyState, HealthBadge, type HealthState, Icon, Loaded, sentence } from '../../ui/index.ts';
import { Age } from '../vocabulary.tsx';
import classes from './detail.module.css';
import { Panel } from './parts.tsx';
import { RevisionDiff, useHistory } from './revisions.tsx';
import { RollbackDialog } from './rollback.tsx';
import { isEnding, useInstall } from './use-install.ts';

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
          <Panel title="Revisions">
            <ul className={classes.plain}>
              {entries.map((entry, index) => (
                <Revision key={entry.number} entry={entry} before={entries[index + 1]} isPresent={index === 0} />
              ))}
            </ul>
          </Panel>
        )
      }
    </Loaded>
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
  const isOwn = overview.kind !== 'helm' && !overview.keptBy && !overview.stack;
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
            {isPresent && <Badge size="sm">Current</Badge>}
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
