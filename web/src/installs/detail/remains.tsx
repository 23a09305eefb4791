import { Button, Stack } from '@mantine/core';
import { skipToken, useQuery, useQueryClient } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import type { DeletionEntry, DeletionPlan, Remains } from '../../../../src/server/installs/wire.ts';
import { api, useAction, useApi } from '../../api/index.ts';
import { ConfirmDialog, counted, EmptyState, Loaded, LoadingState } from '../../ui/index.ts';
import { Fates, PlanOfDeletion } from './fates.tsx';
import type { Install } from './use-install.ts';

/** The deletion that was confirmed in this tab. It outlasts its dialog, and the install. */
interface Note {
  plan?: DeletionPlan;
  isUnderWay: boolean;
}

export function useDeletionNote(path: Install['path']) {
  const queries = useQueryClient();
  const queryKey = ['api', 'deletion', path('')];
  const { data: note } = useQuery<Note>({ queryKey, queryFn: skipToken, gcTime: 60 * 60_000 });
  return {
    note,
    during<Reply>(plan: DeletionPlan | undefined, request: Promise<Reply>): Promise<Reply> {
      queries.setQueryData<Note>(queryKey, { plan, isUnderWay: true });
      return request.finally(() => queries.setQueryData<Note>(queryKey, { plan, isUnderWay: false }));
    },
  };
}

const lookAgainMs = 3000;

interface Props {
  name: string;
  namespace: string;
  path: Install['path'];
  /** This page has shown it. */
  wasThere: boolean;
  actions: ReactNode;
}

/** The page of an install that is not there, with what the cluster still has of it. */
export function AbsentInstall({ name, namespace, path, wasThere, actions }: Props) {
  const { note } = useDeletionNote(path);
  const { goes = [], stays = [] } = note?.plan ?? {};
  const remains = useApi<Remains>(note?.isUnderWay ? undefined : path('remains'), {
    body: { keys: [...goes, ...stays].map(({ key }) => key) },
    gcTime: 0,
    staleTime: 0,
    refetchInterval: ({ state: { data } }) => (data && isSettling(data) ? lookAgainMs : false),
  });
  const [reviewed, setReviewed] = useState<DeletionPlan>();
  const close = () => {
    setReviewed(undefined);
    return remains.refetch();
  };
  const deletion = useAction((digest: string) => api(path('delete-leftovers'), { body: { digest } }), close);
  if (note?.isUnderWay) return <LoadingState label="Finishing the deletion" />;
  return (
    <Loaded from={remains}>
      {(found) => {
        const left = leftOf(found, { goes, stays });
        const absence = wasThere ? `${name} is deleted` : `There is no ${name} in ${namespace}`;
        const rest = `, but ${counted(left.length, 'object')} of it ${left.length === 1 ? 'is' : 'are'} left`;
        const tidy = found.leftovers.goes.length > 0 && (
          <Button color="red" onClick={() => setReviewed(found.leftovers)}>
            Delete what was made to run it
          </Button>
        );
        return (
          <Stack>
            <EmptyState
              icon={left.length > 0 ? 'alert' : wasThere ? 'check' : 'search'}
              title={left.length > 0 ? absence + rest : absence}
              actions={
                <>
                  {actions}
                  {tidy}
                </>
              }
            />
            {left.length > 0 && <Fates title="What is left" fates={left} home={namespace} />}
            {reviewed && (
              <ConfirmDialog
                danger
                size="lg"
                title={`Delete what was made to run ${name}?`}
                confirm="Delete"
                action={deletion}
                onConfirm={() => deletion.mutate(reviewed.digest)}
                onClose={() => {
                  deletion.reset();
                  void close();
                }}
              >
                <PlanOfDeletion plan={reviewed} home={namespace} />
              </ConfirmDialog>
            )}
          </Stack>
        );
      }}
    </Loaded>
  );
}

/** Someone may still be deleting these. */
function isSettling({ remaining, leftovers }: Remains): boolean {
  return leftovers.goes.length > 0 || Object.values(remaining).includes('terminating');
}

/** Of an object that the user may not read, only the plan can say whether it stays. */
function leftOf({ remaining, leftovers }: Remains, planned: Pick<DeletionPlan, 'goes' | 'stays'>): DeletionEntry[] {
  const reasons = { standing: 'it was to go, and is still there', terminating: 'it is being deleted' };
  const late = planned.goes.flatMap((entry) => {
    const presence = remaining[entry.key];
    return presence && presence !== 'unread' ? { ...entry, reason: reasons[presence] } : [];
  });
  const all = [...planned.stays.filter(({ key }) => remaining[key]), ...late, ...leftovers.goes, ...leftovers.stays];
  return [...new Map(all.map((entry) => [entry.key, entry])).values()];
}
