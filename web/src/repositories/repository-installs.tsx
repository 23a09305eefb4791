import { Box, Checkbox, Group, Stack, Text } from '@mantine/core';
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
  /** Lets the user choose, by their ids, others that are to follow it. */
  choice?: { ids: string[]; onChange(ids: string[]): void };
}

/** The installs that depend on a repository, in a dialog that is about to change it. */
export function DependentInstalls({ from: { data, error, refetch }, fates, choice }: Props) {
  if (error) return <ErrorState title="Its installs cannot be listed" error={error} onRetry={refetch} />;
  if (!data) return <LoadingState label="Looking for its installs" rows={1} />;
  const { installs, isComplete } = data;
  const [followers, others] = [installs.filter((one) => one.follows), installs.filter((one) => !one.follows)];
  return (
    <Stack gap="xs" component="section" aria-label="Its installs">
      {installs.length === 0 && isComplete && <Text size="sm">No install depends on it.</Text>}
      {followers.length > 0 && (
        <InstallList
          title={`${counted(followers.length, 'install')} ${followers.length === 1 ? 'comes' : 'come'} from it.`}
          fate={fates.followers}
          installs={followers}
        />
      )}
      {others.length > 0 && (
        <InstallList
          title={`${counted(others.length, 'install')} may depend on it without following it.`}
          fate={fates.others}
          installs={others}
          choice={choice}
        />
      )}
      {!isComplete && (
        <Text size="sm" c="dimmed">
          You may not list all the installs that could depend on it.
        </Text>
      )}
    </Stack>
  );
}

interface ListProps extends Pick<Props, 'choice'> {
  title: string;
  fate: string;
  installs: RepositoryInstall[];
}

function InstallList({ title, fate, installs, choice }: ListProps) {
  const { cluster } = useScope();
  return (
    <div>
      <Text size="sm">
        <b>{title}</b> {fate}
      </Text>
      <Box component="ul" m={0} mt={4} p={0} mah="8.5rem" style={{ overflowY: 'auto', overflowWrap: 'anywhere' }}>
        {installs.map(({ id, kind, namespace, name, source, version, couldFollow }) => (
          <Group component="li" key={id} gap="xs" wrap="nowrap" align="flex-start" fz="sm" p={2}>
            <Box flex={1}>
              {/* In a tab of its own, so that what was typed here stays. */}
              <TextLink target="_blank" to={scopeOf(cluster, namespace).page('installs', kind, name)}>
                {namespace}/{name}
              </TextLink>{' '}
              <Text span inherit c="dimmed">
                {source} {version}
              </Text>
            </Box>
            {choice && couldFollow && (
              <Checkbox
                size="xs"
                flex="none"
                mt={2}
                label="Have it follow"
                aria-label={`Have it follow: ${namespace}/${name}`}
                checked={choice.ids.includes(id)}
                onChange={({ target }) =>
                  choice.onChange(target.checked ? [...choice.ids, id] : choice.ids.filter((other) => other !== id))
                }
              />
            )}
          </Group>
        ))}
      </Box>
    </div>
  );
}
