import { Alert, Group, Text } from '@mantine/core';
import type { DeletionEntry, DeletionPlan } from '../../../../src/server/installs/wire.ts';
import { Icon, sentence } from '../../ui/index.ts';
import { Omission } from '../omission.tsx';
import classes from './detail.module.css';
import { Panel } from './parts.tsx';

/** `home` is the namespace that goes without saying. */
export function PlanOfDeletion({ plan: { goes, stays, hooks, gaps }, home }: { plan: DeletionPlan; home: string }) {
  const data = goes.filter(({ holdsData }) => holdsData);
  return (
    <>
      {data.length > 0 && (
        <Alert color="red" title="The data in these is deleted for good" icon={<Icon name="alert" size={20} />}>
          <FateList fates={data} home={home} isBare />
        </Alert>
      )}
      <Fates title={data.length > 0 ? 'What else goes' : 'What goes'} fates={goes.slice(data.length)} home={home} />
      <Fates title="What stays" fates={stays} home={home} />
      {hooks.length > 0 && <Fates title="Hooks that run" fates={hooks} home={home} />}
      {gaps.map((gap) => (
        <Omission key={gap}>The lists are not complete: {gap}.</Omission>
      ))}
    </>
  );
}

interface Props {
  fates: readonly DeletionEntry[];
  home: string;
}

export function Fates({ title, ...list }: Props & { title: string }) {
  const count = (
    <Text size="sm" c="dimmed">
      {list.fates.length || 'Nothing'}
    </Text>
  );
  return (
    <Panel title={title} aside={count}>
      {list.fates.length > 0 && <FateList {...list} />}
    </Panel>
  );
}

function FateList({ fates, home, isBare }: Props & { isBare?: boolean }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a list that scrolls must take the keyboard
    <ul className={classes.plain} style={{ maxHeight: 260, overflow: 'auto' }} tabIndex={0}>
      {fates.map(({ key, kind, namespace, name, reason }) => (
        <Group
          component="li"
          key={key}
          className={isBare ? undefined : classes.entry}
          py={isBare ? 2 : 5}
          gap="0 16px"
          justify="space-between"
        >
          <span style={{ overflowWrap: 'anywhere' }}>
            {kind} <b>{namespace && namespace !== home ? `${namespace}/${name}` : name}</b>
          </span>
          <Text span size="xs" c={isBare ? undefined : 'dimmed'}>
            {reason && sentence(reason)}
          </Text>
        </Group>
      ))}
    </ul>
  );
}
