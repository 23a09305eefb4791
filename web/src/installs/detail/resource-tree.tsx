import { Box, Button, Stack, Switch, Text, ThemeIcon, UnstyledButton } from '@mantine/core';
import { useState } from 'react';
import type { ResourceNode } from '../../../../src/server/installs/wire.ts';
import { Icon, LoadingState, sentence, useOutage } from '../../ui/index.ts';
import { Omission } from '../omission.tsx';
import classes from './detail.module.css';
import { Panel } from './parts.tsx';
import { ResourceDrawer } from './resource-drawer.tsx';
import { useInstall } from './use-install.ts';

const looks = {
  ready: { color: 'green', icon: 'check' },
  waiting: { color: 'blue', icon: 'clock' },
  idle: { color: 'yellow', icon: 'pause' },
  failed: { color: 'red', icon: 'close' },
  missing: { color: 'red', icon: 'close' },
  foreign: { color: 'yellow', icon: 'alert' },
  unknown: { color: 'gray', icon: 'lock' },
} as const;

const pageSize = 150;
/** A shorter tree is taken in at a glance. */
const filteredFrom = 20;

export function ResourceTree() {
  const { contents } = useInstall();
  const [limit, setLimit] = useState(pageSize);
  const [wantsUnwell, setWantsUnwell] = useState(false);
  const [opened, setOpened] = useState<string>();
  if (!contents) return <LoadingState label="Loading the resources" />;
  const { resources, gaps } = contents;
  const unwell = resources.filter(({ state }) => state !== 'ready');
  const canFilter = resources.length >= filteredFrom && unwell.length > 0;
  const listed = canFilter && wantsUnwell ? unwell.map((node) => ({ ...node, depth: 0 })) : resources;
  const node = resources.find(({ key }) => key === opened);
  const tally = canFilter ? (
    <Switch
      size="xs"
      label={`Only the ${unwell.length} not ready`}
      checked={wantsUnwell}
      onChange={(event) => setWantsUnwell(event.currentTarget.checked)}
    />
  ) : (
    <Text size="xs" c="dimmed">
      {resources.length > 0 && `${resources.length - unwell.length} of ${resources.length} ready`}
    </Text>
  );
  return (
    <Panel title="Resources" aside={tally}>
      <ul className={classes.plain}>
        {withGuides(listed)
          .slice(0, limit)
          .map(({ node, guides }) => (
            <Node key={node.key} node={node} guides={guides} onOpen={() => setOpened(node.key)} />
          ))}
      </ul>
      {listed.length > limit && (
        <Box className={classes.entry}>
          <Button variant="default" size="xs" onClick={() => setLimit(limit + 4 * pageSize)}>
            Show more of the {listed.length}
          </Button>
        </Box>
      )}
      {resources.length + gaps.length === 0 && (
        <Text className={classes.entry} c="dimmed" size="sm">
          Nothing has been deployed yet.
        </Text>
      )}
      {gaps.length > 0 && (
        <Stack className={classes.entry} gap={2}>
          {gaps.map((gap) => (
            <Omission key={gap}>{sentence(gap)}</Omission>
          ))}
        </Stack>
      )}
      {node && <ResourceDrawer node={node} onClose={() => setOpened(undefined)} />}
    </Panel>
  );
}

/** For each level above an object, whether a later sibling makes the line go on. */
function withGuides(nodes: readonly ResourceNode[]): { node: ResourceNode; guides: boolean[] }[] {
  let open: boolean[] = [];
  const fromLast = nodes.toReversed().map((node) => {
    const guides = Array.from({ length: node.depth }, (_, level) => open[level] ?? false);
    open = node.depth > 0 ? guides.with(-1, true) : [];
    return { node, guides };
  });
  return fromLast.reverse();
}

function Node({ node, guides, onOpen }: { node: ResourceNode; guides: boolean[]; onOpen(): void }) {
  const { namespace: home } = useInstall().overview;
  const { kind, namespace, name, depth, state, cause, summary } = node;
  const { icon } = looks[state];
  const color = useOutage() ? 'gray' : looks[state].color;
  return (
    <li className={classes.node} data-depth={depth}>
      {guides.map((passes, level) => (
        <span
          key={level}
          className={classes.guide}
          data-passes={passes || undefined}
          data-turns={level === depth - 1 || undefined}
        />
      ))}
      <ThemeIcon variant="light" color={color} size={19} radius="xl" role="img" aria-label={state} pos="relative">
        <Icon name={icon} size={12} />
      </ThemeIcon>
      <span className={classes.words}>
        <UnstyledButton className={classes.name} onClick={onOpen}>
          <Text span inherit c="dimmed">
            {kind}
          </Text>{' '}
          <b>{namespace && namespace !== home && depth === 0 ? `${namespace}/${name}` : name}</b>
        </UnstyledButton>
        <Text span size="xs" c={color === 'red' ? 'var(--mantine-color-error)' : 'dimmed'}>
          {cause ?? summary}
        </Text>
      </span>
    </li>
  );
}
