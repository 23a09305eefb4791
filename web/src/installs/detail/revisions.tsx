import { keepPreviousData } from '@tanstack/react-query';
import type { ResourceChange, RevisionEntry } from '../../../../src/server/installs/wire.ts';
import { useApi } from '../../api/index.ts';
import { Loaded, ResourceChanges, sentence } from '../../ui/index.ts';
import { Omission } from '../omission.tsx';
import { useInstall } from './use-install.ts';

/** The latest first. It is read again whenever the install moves on. */
export function useHistory() {
  const { overview, path } = useInstall();
  const at = [
    overview.uid,
    overview.revision,
    overview.latest?.revision,
    overview.latest?.status,
    overview.state,
    overview.progress?.step,
  ].join();
  return useApi<RevisionEntry[]>(path('history', { at }), {
    staleTime: 0,
    gcTime: 0,
    placeholderData: keepPreviousData,
  });
}

/** A revision as a choice in a list. */
export function optionOf({ number, description, status }: RevisionEntry) {
  const label = `${number}: ${sentence(description)}${status === 'succeeded' ? '' : ` (${status})`}`;
  return { value: String(number), label };
}

export function RevisionDiff({ from, to }: { from: number | undefined; to: number }) {
  const diff = useApi<ResourceChange[]>(useInstall().path('diff', { from, to }), { gcTime: 0 });
  if (diff.error?.code === 'forbidden' || diff.error?.code === 'not-found')
    return <Omission>{sentence(diff.error.message)}.</Omission>;
  return (
    <Loaded from={diff}>
      {(changes) => <ResourceChanges key={`${from} ${to}`} changes={changes} isPast={(from ?? 0) < to} />}
    </Loaded>
  );
}
