import { Badge, Box, Button, Paper, Stack, Text, UnstyledButton } from '@mantine/core';
import { useState } from 'react';
import type { ResourceChange } from '../../../src/server/installs/wire.ts';
import classes from './diff.module.css';
import { Diff } from './diff.tsx';
import { Icon } from './icon.tsx';

const looks = {
  create: { color: 'green', verb: 'create', past: 'created' },
  update: { color: 'yellow', verb: 'update', past: 'updated' },
  adopt: { color: 'blue', verb: 'adopt', past: 'adopted' },
  replace: { color: 'red', verb: 'replace', past: 'replaced' },
  delete: { color: 'red', verb: 'delete', past: 'deleted' },
  release: { color: 'gray', verb: 'leave', past: 'left' },
} as const;

const shownAtFirst = 100;
const openAtFirst = 8;

interface Props {
  /** From the server's `changesOf`. */
  changes: readonly ResourceChange[];
  /** How many objects stay as they are. */
  unchanged?: number;
  /** The changes have been made. */
  isPast?: boolean;
}

/** A tally, and each object with its diff. The first few updates are open. */
export function ResourceChanges({ changes, unchanged = 0, isPast }: Props) {
  const [showsAll, setShowsAll] = useState(false);
  const ordered = changes.toSorted((a, b) => weightOf(b) - weightOf(a));
  const counts = Object.entries(looks).flatMap(([action, { verb, past }]) => {
    const alike = changes.filter((change) => change.action === action);
    // To adopt sounds as if nothing changed.
    const edited = action === 'adopt' ? alike.filter(({ lines }) => lines.length > 0).length : 0;
    const edits = edited > 0 ? ` (${edited} with changes)` : '';
    return alike.length > 0 ? `${alike.length} ${isPast ? past : `to ${verb}`}${edits}` : [];
  });
  const tally = [counts.join(', ') || 'No object changes', ...(unchanged > 0 ? [`${unchanged} unchanged`] : [])];
  return (
    <Stack gap="xs">
      <Text size="sm" c="dimmed">
        {tally.join('; ')}
      </Text>
      {changes.length > 0 && (
        <Paper withBorder style={{ overflow: 'hidden' }}>
          {ordered.slice(0, showsAll ? undefined : shownAtFirst).map((change, index) => (
            <Change
              key={`${change.kind}/${change.namespace}/${change.name}`}
              change={change}
              startsOpen={index < openAtFirst && change.action !== 'create' && change.action !== 'delete'}
            />
          ))}
        </Paper>
      )}
      {!showsAll && changes.length > shownAtFirst && (
        <Button variant="default" onClick={() => setShowsAll(true)}>
          Show all {changes.length}
        </Button>
      )}
    </Stack>
  );
}

/** What is lost comes first, then what disturbs a workload, and what is new last. */
function weightOf({ action, effects, lines }: ResourceChange): number {
  if (action === 'delete' || action === 'replace') return 4;
  if (effects?.length) return 3;
  return action === 'create' ? 0 : lines.length > 0 ? 2 : 1;
}

function Change({ change, startsOpen }: { change: ResourceChange; startsOpen: boolean }) {
  const { kind, namespace, name, action, remark, effects = [], lines } = change;
  const [isOpen, setOpen] = useState(startsOpen);
  const heading = (
    <>
      <Badge color={looks[action].color} w={68} flex="none">
        {looks[action].verb}
      </Badge>
      <Box component="span" flex={1}>
        {kind} <b>{name}</b>{' '}
        <Text span inherit c="dimmed">
          {[namespace && `in ${namespace}`, remark].filter(Boolean).join(' · ')}
        </Text>
        {effects.length > 0 && (
          <Text span inherit display="block" fw={600}>
            This {effects.join(' and ')}
          </Text>
        )}
      </Box>
    </>
  );
  return (
    <div className={classes.change}>
      {lines.length === 0 ? (
        <div className={classes.heading}>{heading}</div>
      ) : (
        <UnstyledButton className={classes.heading} aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          {heading}
          <Icon name={isOpen ? 'chevronDown' : 'chevronRight'} />
        </UnstyledButton>
      )}
      {isOpen && lines.length > 0 && <Diff lines={lines} label={`Changes to ${kind} ${name}`} />}
    </div>
  );
}
