import { ActionIcon, Anchor, Badge, Box, Button, Card, Group, Stack, Text, Title, Tooltip } from '@mantine/core';
import { useState } from 'react';
import { Link, useSearchParams } from 'react-router';
import type { RepositoryList, RepositoryRow, StoredRepository } from '../../../src/server/repositories/wire.ts';
import { api, scopeOf, useAction, useApi, useScope } from '../api/index.ts';
import {
  ActionFailure,
  counted,
  EmptyState,
  ErrorState,
  HealthBadge,
  Icon,
  type IconName,
  Loaded,
  PageHeader,
} from '../ui/index.ts';
import { RemovalDialog } from './removal-dialog.tsx';
import { RepositoryDialog } from './repository-dialog.tsx';
import { mayShareLogin, sources } from './sources.ts';
import { hasUnsavedEdits } from './use-edits.ts';
import { hiddenBy, repositoryPath, useRepositories } from './use-repositories.ts';

export function Component() {
  const { cluster } = useScope();
  const stream = useRepositories();
  const [params, setParams] = useSearchParams();
  const list = stream.data;
  const add = Object.values(list?.mayAdd ?? {}).flat().length > 0 && (
    <Button leftSection={<Icon name="plus" />} onClick={() => setParams('add', { replace: true })}>
      Add a repository
    </Button>
  );
  return (
    <>
      <PageHeader
        title="Repositories"
        description={`Where the catalog of ${cluster} comes from.`}
        actions={list?.rows.length ? add : undefined}
      />
      <Loaded from={stream} outageOf={(list) => list.unreachable}>
        {(list) => (
          <>
            {list.rows.length === 0 && (
              <EmptyState icon="repository" title="No repositories yet" actions={add}>
                A repository fills the catalog with Helm charts or Carvel packages.
                {!add && ' You may not add one here: ask whoever manages this cluster.'}
              </EmptyState>
            )}
            {list.rows.length > 0 && (
              <Stack component="ul" gap="xs" p={0} m={0}>
                {list.rows.map((row) => (
                  <Repository key={`${row.kind} ${row.namespace} ${row.name}`} row={row} list={list} />
                ))}
              </Stack>
            )}
            {list.gaps.length > 0 && (
              <Text size="xs" c="dimmed">
                {list.gaps.join(' ')}
              </Text>
            )}
            {params.has('add') && add && (
              <RepositoryDialog list={list} onClose={() => setParams({}, { replace: true })} />
            )}
          </>
        )}
      </Loaded>
    </>
  );
}

const states = {
  synced: ['ready', 'Synced'],
  syncing: ['waiting', 'Syncing'],
  failed: ['failed', 'Sync failed'],
  paused: ['paused', 'Paused'],
  deleting: ['deleting', 'Being removed'],
} as const;

function Repository({ row, list }: { row: RepositoryRow; list: RepositoryList }) {
  const scope = useScope();
  const { globalNamespace } = list;
  const [dialog, setDialog] = useState<'edit' | 'remove' | undefined>(
    hasUnsavedEdits(scope.cluster, row) ? 'edit' : undefined,
  );
  const refresh = useAction(() => api(repositoryPath(scope, row, 'refresh'), { method: 'POST' }));
  const { kind, name, namespace, type, url, ref, constraints, state, failure, offers, secret } = row;
  const [look, words] = states[state];
  const isGlobal = namespace === globalNamespace;
  const hiddenIn = list.rows.filter((other) => hiddenBy(other, list) === row).map((other) => other.namespace);
  // The catalog of all namespaces is the global one, which has neither a namespace's own charts nor any that are hidden.
  const seenFrom = !isGlobal ? namespace : hiddenIn.includes(scope.namespace ?? '') ? undefined : scope.namespace;
  const mayChange = list.mayAdd[namespace]?.includes(kind) ?? true;
  const button = (icon: IconName, verb: string, onClick: () => void, disabled = false) => (
    <Tooltip label={verb}>
      <ActionIcon
        variant="default"
        size="lg"
        aria-label={`${verb} ${name}`}
        disabled={disabled || state === 'deleting'}
        onClick={onClick}
      >
        <Icon name={icon} />
      </ActionIcon>
    </Tooltip>
  );
  return (
    <Card component="li" aria-label={name}>
      <Group justify="space-between" gap="sm">
        <Box flex="1 1 18rem" miw={0} style={{ overflowWrap: 'anywhere' }}>
          <Group gap="xs">
            <Title order={2} size="h3">
              {name}
            </Title>
            <Badge color={kind === 'helm' ? 'blue' : 'sea'}>{sources[type].name}</Badge>
            <Badge color="gray" leftSection={<Icon name={isGlobal ? 'globe' : 'folder'} size={12} />}>
              {isGlobal ? 'All namespaces' : namespace}
            </Badge>
            {secret && (
              <Badge color="gray" leftSection={<Icon name="lock" size={12} />}>
                Private
              </Badge>
            )}
          </Group>
          <Text size="sm" c="dimmed" mt={4}>
            {[url || 'Its files are part of the object', ref ?? constraints].filter(Boolean).join(' · ')}
          </Text>
          {isGlobal && secret && (kind === 'helm' || (mayShareLogin(type) && secret.own)) && <Sharing row={row} />}
          {hiddenBy(row, list) && (
            <Text size="sm" c="yellow">
              In {namespace}, it hides the repository of this name that all namespaces have.
            </Text>
          )}
          {hiddenIn.length > 0 && (
            <Text size="sm" c="yellow">
              A repository of the same name hides it in {hiddenIn.join(', ')}.
            </Text>
          )}
        </Box>
        <Group gap="md">
          {offers !== undefined && (
            <Anchor
              component={Link}
              size="sm"
              to={`${scopeOf(scope.cluster, seenFrom).page('catalog')}?${new URLSearchParams({ repository: name, kind })}`}
            >
              {counted(offers, kind === 'helm' ? 'chart' : 'package version')}
            </Anchor>
          )}
          <Box role="status" display="flex">
            <HealthBadge state={look}>{words}</HealthBadge>
          </Box>
          {mayChange && (
            <ActionIcon.Group>
              {button('refresh', 'Refresh', () => refresh.mutate(), state === 'paused')}
              {button('edit', 'Edit', () => setDialog('edit'))}
              {button('trash', 'Remove', () => setDialog('remove'))}
            </ActionIcon.Group>
          )}
        </Group>
      </Group>
      {failure && (
        <Box mt="sm">
          <ErrorState
            title={offers ? 'The catalog keeps what could be read' : 'Nothing of it is in the catalog'}
            error={failure}
          />
        </Box>
      )}
      <Box mt="sm" className="hide-when-empty">
        <ActionFailure of={refresh} />
      </Box>
      {dialog === 'edit' && <RepositoryDialog list={list} editing={row} onClose={() => setDialog(undefined)} />}
      {dialog === 'remove' && <RemovalDialog row={row} onClose={() => setDialog(undefined)} />}
    </Card>
  );
}

/** Who may install from a private global repository. It shows nothing to a user who may not read its Secret. */
function Sharing({ row }: { row: RepositoryRow }) {
  const { login, hasCredentials } = useApi<StoredRepository>(repositoryPath(useScope(), row)).data ?? {};
  if (!login || !hasCredentials) return null;
  return (
    <Text size="sm" c={login.shareWith ? 'dimmed' : 'yellow'}>
      {login.shareWith
        ? `Its login is shared with ${login.shareWith === '*' ? 'all namespaces' : login.shareWith}.`
        : `Its login is shared with no namespace, so none can ${row.kind === 'helm' ? 'have Releases of its charts' : 'fetch its packages with it'}.`}
    </Text>
  );
}
