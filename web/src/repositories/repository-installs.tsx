import { Box, Group, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { RepositoryInstall, RepositoryInstalls, RepositoryRow } from '../../../src/server/repositories/wire.ts';
import { scopeOf, useApi, useScope } from '../api/index.ts';
import { counted, ErrorState, LoadingState, TextLink } from '../ui/index.ts';
import { repositoryPath } from './use-repositories.ts';

export function useRepositoryInstalls(row: RepositoryRow | undefined) {
  const scope = useScope();
  return useApi<RepositoryInstalls>(row && repositoryPath(scope, row, 'installs'), { gcTime: 0 });
}

interface Props {
  from: ReturnType<typeof useRepositoryInstalls>;
  /** What becomes of the installs that follow the repository, and of the others. */
  fates: { followers: string; others: string };
  /** Goes below the others. */
  children?: ReactNode;
}

/** The installs that depend on a repository, in a dialog that is about to change it. */
export function DependentInstalls({ from: { data, error, refetch }, fates, children }: Props) {
  if (error) return <ErrorState title="Its installs cannot be listed" error={error} onRetry={refetch} />;
  if (!data) return <LoadingState label="Looking for its installs" rows={1} />;
  const { installs, isComplete } = data;
  const [followers, others] = [installs.filter((one) => one.follows), installs.filter((one) => !one.follows)];
  return (
    <Stack gap="xs" component="section" aria-label="Its installs">
      {installs.length === 0 && isComplete && <Text size="sm">No install depends on it.</Text>}
      <InstallList installs={followers} relation="From it" fate={fates.followers} />
      <InstallList installs={others} relation="With a copy of its address or login" fate={fates.others} />
      {children}
      {!isComplete && (
        <Text size="sm" c="dimmed">
          You may not list all the installs that could depend on it.
        </Text>
      )}
    </Stack>
  );
}

function InstallList({ installs, relation, fate }: { installs: RepositoryInstall[]; relation: string; fate: string }) {
  const { cluster } = useScope();
  if (installs.length === 0) return null;
  return (
    <div>
      <Text size="sm">
        <b>
          {relation}: {counted(installs.length, 'install')}.
        </b>{' '}
        {fate}
      </Text>
      <Box component="ul" m={0} mt={4} p={0} mah="8.5rem" style={{ overflowY: 'auto', overflowWrap: 'anywhere' }}>
        {installs.map(({ id, kind, namespace, name, source, version }) => (
          <Group component="li" key={id} gap="0 0.5rem" fz="sm" p={2}>
            {/* In a tab of its own, so that what was typed here stays. */}
            <TextLink target="_blank" to={scopeOf(cluster, namespace).page('installs', kind, name)}>
              {namespace}/{name}
            </TextLink>
            <Text span inherit c="dimmed">
              {source} {version}
            </Text>
          </Group>
        ))}
      </Box>
    </div>
  );
}
