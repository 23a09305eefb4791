import { useEffect, useEffectEvent } from 'react';
import type { RepositoryList, RepositoryRow } from '../../../src/server/repositories/wire.ts';
import { type Scope, type Stream, useScope, useStream } from '../api/index.ts';

/** The repositories that this namespace sees, live. */
export function useRepositories(): Stream<RepositoryList> {
  const { api, namespace } = useScope();
  return useStream<RepositoryList>(api('repositories', { namespace }));
}

export function repositoryPath(scope: Scope, { kind, name, namespace }: RepositoryRow, ...below: string[]): string {
  return scope.api(['repositories', kind, name, ...below], { namespace });
}

/** The global Helm repository that a namespace's own hides, by having its name. */
export function hiddenBy(row: RepositoryRow, { rows, globalNamespace }: RepositoryList): RepositoryRow | undefined {
  if (row.kind !== 'helm' || row.namespace === globalNamespace) return undefined;
  return rows.find(
    ({ kind, name, namespace }) => kind === 'helm' && name === row.name && namespace === globalNamespace,
  );
}

/** Calls `listener` once it is known what the repositories offer, and whenever that changes. */
export function useOffers(list: RepositoryList | undefined, listener: (offers: string) => unknown): void {
  const offers = list?.rows.flatMap(({ digest }) => digest ?? []).join();
  const tell = useEffectEvent(listener);
  useEffect(() => {
    if (offers !== undefined) tell(offers);
  }, [offers]);
}
