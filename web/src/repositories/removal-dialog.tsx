import { Alert, Checkbox, Text } from '@mantine/core';
import { useState } from 'react';
import type { LoginRemoval, RepositoryRow } from '../../../src/server/repositories/wire.ts';
import { api, useAction, useScope } from '../api/index.ts';
import { ConfirmDialog, counted } from '../ui/index.ts';
import { DependentInstalls, useRepositoryInstalls } from './repository-installs.tsx';

const fates = {
  helm: {
    followers:
      'Nothing is uninstalled. A Release goes on fetching from the present address; what was deployed once can no longer be upgraded here.',
    others: 'Each keeps its own address.',
  },
  carvel: {
    followers: 'Nothing is uninstalled, but none can be changed or upgraded until its package is back.',
    others: 'Each keeps its own address.',
  },
};

export function RemovalDialog({ row, onClose }: { row: RepositoryRow; onClose(): void }) {
  const scope = useScope();
  const { kind, name, namespace, secret } = row;
  const installs = useRepositoryInstalls(row);
  const users = installs.data?.installs.filter(({ usesLogin }) => usesLogin) ?? [];
  const isUnused = Boolean(installs.data?.isComplete) && users.length === 0;
  const [chosen, choose] = useState<boolean>();
  const withLogin = chosen ?? isUnused;
  // With `unused` the server looks again, and spares a login that an install has come to need meanwhile.
  const login: LoginRemoval = !withLogin ? 'keep' : isUnused ? 'unused' : 'delete';
  const remove = useAction(
    () => api(scope.api(['repositories', kind, name], { namespace, login }), { method: 'DELETE' }),
    onClose,
  );
  return (
    <ConfirmDialog
      danger
      title={`Remove ${name}?`}
      confirm="Remove"
      action={remove}
      disabled={installs.isPending}
      onClose={onClose}
      onConfirm={remove.mutate}
    >
      <Text size="sm">Its {kind === 'helm' ? 'charts' : 'packages'} leave the catalog.</Text>
      <DependentInstalls from={installs} fates={fates[kind]} />
      {secret?.own && (
        <Checkbox
          label={`Delete its login, the Secret ${secret.name}`}
          checked={withLogin}
          onChange={() => choose(!withLogin)}
        />
      )}
      {login === 'delete' && (
        <Alert color="yellow" py="xs">
          {users.length > 0 ? counted(users.length, 'install') : 'Any install that uses it'} will fail to sync without
          this login, and cannot be changed or upgraded.
        </Alert>
      )}
    </ConfirmDialog>
  );
}
