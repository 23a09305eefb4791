import { Anchor, Button, Drawer, Group, NativeSelect, Stack, Text, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Row } from '../installs/list/listing.ts';
import type { Fleet } from '../installs/list/use-fleet.ts';
import { Age, kindNameOf, pageOfInstall, StateBadge, VersionBadge } from '../installs/vocabulary.tsx';
import { OldData, sentence, useFocusBack } from '../ui/index.ts';
import { usePlaceOf } from './cell.tsx';
import { Comparison } from './comparison.tsx';
import classes from './drawer.module.css';
import { keyOfRow, needsOf, versionOf } from './matrix.ts';

interface Props {
  row: Row;
  /** Of all clusters, whatever the filters. */
  rows: readonly Row[];
  news: Fleet | undefined;
  /** Why its source did not say whether there is a newer version. */
  unanswered: string | undefined;
  /** The key of the install to compare it with. */
  other: string;
  onChange(part: { at?: string; with?: string }): void;
}

/** One cell in full: how the install is, what it needs, and how it differs from the same app elsewhere. */
export function InstallDrawer({ row, rows, news, unanswered, other, onChange }: Props) {
  useFocusBack();
  const placeOf = usePlaceOf();
  const { cluster, name, namespace, stack, cause, latest } = row;
  const namesakes = rows.filter((one) => one.name === name && one !== row);
  const partner = namesakes.find((one) => keyOfRow(one) === other) ?? likeliestPartner(row, namesakes);
  const needs = needsOf(row, rows);
  const dependants = rows
    .filter((one) => one.cluster === cluster && (one.stack?.needs.includes(name) || one.dependsOn))
    .filter((one) => needsOf(one, [row]).some((need) => need.row));
  const list = (items: { name: string; row: Row | undefined }[]) =>
    items.length > 0 && (
      <Group gap="4px 16px">
        {items.map(({ name, row: one }) => (
          <Group key={one?.id ?? name} gap={6}>
            {one ? (
              <Anchor component="button" inherit onClick={() => onChange({ at: keyOfRow(one), with: '' })}>
                {name}
              </Anchor>
            ) : (
              name
            )}
            {one ? (
              <StateBadge state={one.state} size="sm" />
            ) : (
              <Text span inherit c="dimmed">
                (not in sight)
              </Text>
            )}
          </Group>
        ))}
      </Group>
    );
  const choiceOf = (one: Row) => {
    const kind = kindNameOf(one) !== kindNameOf(row) && kindNameOf(one);
    return [placeOf(one, row), kind, versionOf(one)].filter(Boolean).join(' · ');
  };
  const facts: Record<string, ReactNode> = {
    Cluster: cluster,
    Namespace: namespace,
    [stack ? 'Stack' : 'Kind']: stack
      ? `${stack.name}${stack.target ? `, target ${stack.target}` : ''}`
      : kindNameOf(row),
    Source: [row.source, versionOf(row)].filter(Boolean).join(' '),
    'Last deploy': latest && (
      <>
        Revision {latest.revision}, <Age since={latest.startedAt} suffix=" ago" />
      </>
    ),
    'Newer versions': unanswered && `Not known: ${unanswered}`,
    Needs: list(needs),
    'Needed by': list(dependants.map((one) => ({ name: one.name, row: one }))),
  };
  return (
    <Drawer
      opened
      position="right"
      size="46rem"
      title={`${name} on ${placeOf(row)}`}
      classNames={{ title: classes.drawerTitle }}
      overlayProps={{ backgroundOpacity: 0.25 }}
      onClose={() => onChange({ at: '', with: '' })}
    >
      <Stack>
        <OldData outage={news?.get(cluster)?.outage}>
          <Group gap="xs">
            <StateBadge state={row.state} paused={row.paused} size="lg" />
            <VersionBadge row={row} size="lg" />
            <Button component={Link} to={pageOfInstall(cluster, row)} variant="default" size="xs" ml="auto">
              Open its page
            </Button>
          </Group>
          {cause && <Text size="sm">{sentence(cause)}</Text>}
          <dl className={classes.facts}>
            {Object.entries(facts).map(
              ([label, fact]) =>
                fact && (
                  <div key={label}>
                    <dt>{label}</dt>
                    <dd>{fact}</dd>
                  </div>
                ),
            )}
          </dl>
        </OldData>
        {partner ? (
          <>
            <Group gap="sm" wrap="nowrap">
              <Title order={3} id="compare-with" flex="none">
                Compare with
              </Title>
              <NativeSelect
                aria-labelledby="compare-with"
                flex={1}
                data={namesakes.map((one) => ({ value: keyOfRow(one), label: choiceOf(one) }))}
                value={keyOfRow(partner)}
                onChange={({ target }) => onChange({ with: target.value })}
              />
            </Group>
            <Comparison first={row} second={partner} />
          </>
        ) : (
          <Text size="sm" c="dimmed">
            No other install in sight is named {name}, so there is none to compare it with.
          </Text>
        )}
      </Stack>
    </Drawer>
  );
}

/** The same app before a mere namesake, and one that is known to differ before one that may not. */
function likeliestPartner(row: Row, namesakes: readonly Row[]): Row | undefined {
  const isSameApp = ({ stack, namespace }: Row) =>
    stack?.name === row.stack?.name && (stack !== undefined || namespace === row.namespace);
  const scoreOf = (one: Row) =>
    4 * Number(isSameApp(one)) + 2 * Number(versionOf(one) !== versionOf(row)) + Number(one.digest !== row.digest);
  return namesakes.toSorted((a, b) => scoreOf(b) - scoreOf(a))[0];
}
