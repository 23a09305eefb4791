import { Anchor, Badge, Paper, Stack, Text, Title } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import type { FleetRef, Comparison as Reply } from '../../../src/server/fleet/wire.ts';
import type { ResourceChange } from '../../../src/server/installs/wire.ts';
import { useApi } from '../api/index.ts';
import type { Row } from '../installs/list/listing.ts';
import { Omission } from '../installs/omission.tsx';
import { Clock, counted, Diff, Icon, Loaded } from '../ui/index.ts';
import { usePlaceOf } from './cell.tsx';
import classes from './drawer.module.css';

const openAtFirst = 8;

const refOf = ({ cluster, kind, namespace, name }: Row): FleetRef => ({ cluster, kind, namespace, name });

export function Comparison({ first, second }: { first: Row; second: Row }) {
  // The server has no use for `deploys`. With it in the request, a deploy on either side has them compared again.
  const deploys = [first, second].map(({ latest, version }) => [latest, version]);
  const reply = useApi<Reply>('/compare', { body: { first: refOf(first), second: refOf(second), deploys } });
  const placeOf = usePlaceOf();
  const places = [placeOf(first, second), placeOf(second, first)];
  return (
    <Loaded from={reply}>
      {({ values, objects, gaps }) => (
        <Stack>
          <div className={classes.sides}>
            <span data-sign="-">- {places[0]}</span>
            <span data-sign="+">+ {places[1]}</span>
          </div>
          {gaps.flatMap((own, side) =>
            own.map((gap) => (
              <Omission key={`${side} ${gap}`}>
                On {places[side]}, {gap}
              </Omission>
            )),
          )}
          <Part title="Values" summary={summaryOfValues(values)}>
            {values && values.lines.length > 0 && <Diff lines={values.lines} label="How the values differ" />}
          </Part>
          <Part title="Objects" summary={summaryOfObjects(objects)}>
            {objects?.changes.length
              ? objects.changes.map((change, index) => (
                  <ObjectDifference
                    key={`${change.kind}/${change.namespace}/${change.name}`}
                    change={change}
                    startsOpen={index < openAtFirst && change.action === 'update'}
                  />
                ))
              : undefined}
          </Part>
          <Text size="xs" c="dimmed">
            As they ran at <Clock time={new Date(reply.dataUpdatedAt).toISOString()} />, without what each cluster
            assigns, such as addresses. Secret values are masked.{' '}
            <Anchor component="button" inherit underline="always" onClick={() => reply.refetch()}>
              Compare again
            </Anchor>
          </Text>
        </Stack>
      )}
    </Loaded>
  );
}

function summaryOfValues(values: Reply['values']): string | undefined {
  if (!values) return 'Not compared';
  if (values.lines.length > 0) return undefined;
  return values.isEmpty ? 'Neither has any on record' : 'The same';
}

function summaryOfObjects(objects: Reply['objects']): string {
  if (!objects) return 'Not compared';
  const { changes, alike } = objects;
  return changes.length > 0
    ? `${changes.length} different, ${alike} the same`
    : `${counted(alike, 'object')}, no difference`;
}

function Part({ title, summary, children }: { title: string; summary: string | undefined; children: ReactNode }) {
  return (
    <section aria-label={title}>
      <Title order={4} fz="sm" mb={6}>
        {title}{' '}
        <Text span inherit c="dimmed" fw={400} ml={6}>
          {summary}
        </Text>
      </Title>
      {children && (
        <Paper withBorder style={{ overflow: 'hidden' }}>
          {children}
        </Paper>
      )}
    </section>
  );
}

const sides: Partial<Record<ResourceChange['action'], [color: string, label: string]>> = {
  delete: ['red', 'only here'],
  create: ['green', 'only there'],
};

function ObjectDifference({ change, startsOpen }: { change: ResourceChange; startsOpen: boolean }) {
  const { kind, name, action, lines } = change;
  const [isOpen, setOpen] = useState(startsOpen);
  const [color, label] = sides[action] ?? ['yellow', 'differs'];
  return (
    <details className={classes.object} open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <Badge color={color} w={84} flex="none">
          {label}
        </Badge>
        <span>
          {kind} <b>{name}</b>
        </span>
        <Icon name={isOpen ? 'chevronDown' : 'chevronRight'} />
      </summary>
      {isOpen && <Diff lines={lines} label={`How ${kind} ${name} differs`} />}
    </details>
  );
}
