import { Button, Loader, Stack, Text } from '@mantine/core';
import { type UseQueryResult, useQueries } from '@tanstack/react-query';
import { useState } from 'react';
import type { PackageId } from '../../../src/server/catalog/wire.ts';
import type { Origin } from '../../../src/server/repositories/wire.ts';
import { api, scopeOf, useScope, useSession } from '../api/index.ts';
import { RepositoryDialog } from '../repositories/repository-dialog.tsx';
import { useOffers, useRepositories } from '../repositories/use-repositories.ts';
import { EmptyState, ErrorState } from '../ui/index.ts';

/** It stays true while the question is asked again, which clears a query's error. */
export function useIsMissing({ error, isPending }: Pick<UseQueryResult, 'error' | 'isPending'>): boolean {
  const [wasMissing, setMissing] = useState(false);
  const isMissing = isPending ? wasMissing : error?.code === 'not-found';
  if (isMissing !== wasMissing) setMissing(isMissing);
  return isMissing;
}

interface Props {
  id: PackageId;
  version?: string;
  askAgain(): Promise<{ isError: boolean }>;
}

/** For a package that this cluster lacks: looks for it on the others, and offers to add its repository here. */
export function MissingPackage({ id, version, askAgain }: Props) {
  const { cluster, namespace } = useScope();
  const others = useSession().clusters.filter(({ name, signedIn }) => signedIn && name !== cluster);
  const searches = useQueries({
    queries: others.map(({ name, namespace: usual }) => ({
      queryKey: ['api', 'origin', [name, namespace, id]],
      // A namespace of this name need not exist there, or be the user's.
      queryFn: async ({ signal }: { signal: AbortSignal }) => {
        const ask = (namespace?: string) =>
          api<Origin>(scopeOf(name, namespace).api(['repositories', 'origin'], { namespace, ...id }), { signal });
        return { cluster: name, ...(await ask(namespace).catch(() => ask(usual))) };
      },
    })),
  });
  const found = searches.find(({ data }) => data)?.data;
  const isSearching = !found && searches.some(({ isPending }) => isPending);
  const list = useRepositories().data;
  useOffers(list, async () => {
    // Asking joins a request that is under way, whose answer may be from before this change.
    if ((await askAgain()).isError) await askAgain();
  });
  const [isAdding, setAdding] = useState(false);
  const [added, setAdded] = useState<string>();
  const wanted = added ?? found?.form.name ?? (id.kind === 'helm' ? id.name.split('/')[0] : undefined);
  const present = list?.rows.find(({ kind, name }) => kind === id.kind && name === wanted);
  const mayAdd = Object.values(list?.mayAdd ?? {}).some((kinds) => kinds.includes(id.kind));

  if (present?.state === 'syncing') {
    return (
      <EmptyState icon="refresh" title={`Syncing ${present.name}`}>
        This page goes on by itself as soon as the package is there.
      </EmptyState>
    );
  }
  const offer = present ? `Edit ${present.name}` : found ? `Add ${found.form.name} to ${cluster}` : 'Add a repository';
  return (
    <Stack>
      {present?.failure && (
        <ErrorState title={`The repository ${present.name} cannot be synced`} error={present.failure} />
      )}
      <EmptyState
        icon="repository"
        title={`This ${version ? 'version' : 'package'} is not on ${cluster}`}
        actions={mayAdd && <Button onClick={() => setAdding(true)}>{offer}</Button>}
      >
        <Stack gap={4} align="center" style={{ overflowWrap: 'anywhere' }}>
          <Text inherit>
            Each cluster has its own catalog, and {namespace ? `that of ${namespace}` : 'the global one'} here lacks{' '}
            {[id.name, version].filter(Boolean).join(' ')}.
          </Text>
          {found && (
            <Text inherit>
              On {found.cluster} it comes from the repository <b>{found.form.name}</b>
              {found.form.url && `, at ${found.form.url}`}.
            </Text>
          )}
          {present?.state === 'synced' && (
            <Text inherit>The repository {present.name} is here, but does not offer it.</Text>
          )}
          {list && !mayAdd && <Text inherit>You may not add a repository here: ask whoever manages this cluster.</Text>}
          {isSearching && (
            <Text inherit role="status">
              <Loader component="span" size={12} mr={6} />
              Looking on the other clusters
            </Text>
          )}
        </Stack>
      </EmptyState>
      {isAdding && list && (
        <RepositoryDialog
          list={list}
          editing={present}
          origin={found}
          kind={id.kind}
          onClose={() => setAdding(false)}
          onSaved={setAdded}
        />
      )}
    </Stack>
  );
}
