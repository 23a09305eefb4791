import {
  ActionIcon,
  Alert,
  Anchor,
  Badge,
  Box,
  Button,
  Card,
  Checkbox,
  Group,
  Stack,
  Text,
  Title,
  Tooltip,
} from '@mantine/core';
import { useState } from 'react';
import { Link, useSearchParams } from 'react-router';
import type { RepositoryList, RepositoryRow } from '../../../src/server/repositories/wire.ts';
import { api, type Scope, useAction, useScope } from '../api/index.ts';
import {
  ActionFailure,
  ConfirmDialog,
  counted,
  EmptyState,
  ErrorState,
  HealthBadge,
  Icon,
  type IconName,
  Loaded,
  PageHeader,
} from '../ui/index.ts';
import { RepositoryDialog } from './repository-dialog.tsx';
import { sources } from './sources.ts';
import { useRepositories } from './use-repositories.ts';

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

function pathOf(
  scope: Scope,
  { kind, name, namespace }: RepositoryRow,
  more: { action?: string; login?: string } = {},
) {
  return scope.api(['repositories', kind, name, ...(more.action ? [more.action] : [])], {
    namespace,
    login: more.login,
  });
}

function Repository({ row, list }: { row: RepositoryRow; list: RepositoryList }) {
  const scope = useScope();
  const { globalNamespace } = list;
  const [dialog, setDialog] = useState<'edit' | 'remove'>();
  const refresh = useAction(() => api(pathOf(scope, row, { action: 'refresh' }), { method: 'POST' }));
  const { kind, name, namespace, type, url, ref, constraints, state, failure, offers, secret } = row;
  const [look, words] = states[state];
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
            <Badge
              color="gray"
              leftSection={<Icon name={namespace === globalNamespace ? 'globe' : 'folder'} size={12} />}
            >
              {namespace === globalNamespace ? 'All namespaces' : namespace}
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
        </Box>
        <Group gap="md">
          {offers !== undefined && (
            <Anchor
              component={Link}
              size="sm"
              to={`${scope.page('catalog')}?${new URLSearchParams({ repository: name })}`}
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
            title={offers ? 'The catalog shows the last good sync' : 'It has never been synced'}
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

function RemovalDialog({ row, onClose }: { row: RepositoryRow; onClose(): void }) {
  const scope = useScope();
  const { kind, name, secret } = row;
  const [withLogin, setWithLogin] = useState(Boolean(secret?.own));
  const remove = useAction(
    () => api(pathOf(scope, row, { login: withLogin ? undefined : 'keep' }), { method: 'DELETE' }),
    onClose,
  );
  return (
    <ConfirmDialog
      danger
      title={`Remove ${name}?`}
      confirm="Remove"
      action={remove}
      onClose={onClose}
      onConfirm={remove.mutate}
    >
      <Text size="sm">
        {kind === 'helm'
          ? 'Its charts leave the catalog. What was installed from them keeps running.'
          : 'Its packages leave the catalog. What was installed from them keeps running, but reports that its package is gone, and cannot be changed until that is back.'}
      </Text>
      {secret?.own && (
        <Checkbox
          label={`Delete its login, the Secret ${secret.name}`}
          checked={withLogin}
          onChange={() => setWithLogin(!withLogin)}
        />
      )}
      {withLogin && kind === 'helm' && (
        <Alert color="yellow" py="xs">
          Releases that were installed from it fetch their charts with this login.
        </Alert>
      )}
    </ConfirmDialog>
  );
}
