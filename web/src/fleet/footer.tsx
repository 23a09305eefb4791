import { Anchor, Group, Text } from '@mantine/core';
import { Age } from '../installs/vocabulary.tsx';
import { counted, Icon } from '../ui/index.ts';
import classes from './fleet.module.css';
import type { Layout } from './layout.ts';
import type { Group as AppGroup } from './matrix.ts';
import type { useSourceChecks } from './use-source-checks.ts';

interface Props {
  layout: Layout;
  /** Before the search and the filters. */
  groups: readonly AppGroup[];
  sources: ReturnType<typeof useSourceChecks>;
}

/** How much is shown, what the marks mean, and how far "outdated" can be trusted. */
export function Footer({ layout, groups, sources: { checks, error, isAsking, askedAt, askAgain } }: Props) {
  const shown = layout.lines.flatMap(({ app }) => app ?? []);
  const all = groups.reduce((sum, { apps }) => sum + apps.length, 0);
  const installs = shown.reduce((sum, { cells }) => sum + cells.length, 0);
  const unanswered = [...checks.values()].filter(({ reason }) => reason).length;
  return (
    <Group gap="4px 20px" fz="xs" c="dimmed">
      <Text role="status" inherit mr="auto">
        {shown.length === all ? '' : `${shown.length.toLocaleString('en')} of `}
        {counted(all, 'app')}, {counted(installs, 'install')}
      </Text>
      <Group gap={6} visibleFrom="sm">
        <span className={classes.version} data-differs="true">
          ≠
        </span>
        behind another cluster, or unlike most
      </Group>
      <Group gap={6} visibleFrom="sm">
        <span className={classes.newer}>
          <Icon name="upgrade" size={12} />
        </span>
        a newer version is out
      </Group>
      <Text inherit>
        {error && `Sources were not asked: ${error.message}. `}
        {!error && askedAt && (
          <>
            Sources asked <Age since={askedAt} suffix=" ago" />
            {unanswered > 0 && `, with no answer for ${counted(unanswered, 'install')}`}.{' '}
          </>
        )}
        <Anchor component="button" inherit underline="always" onClick={() => isAsking || askAgain()}>
          {isAsking ? 'Asking the sources…' : 'Ask again'}
        </Anchor>
      </Text>
    </Group>
  );
}
