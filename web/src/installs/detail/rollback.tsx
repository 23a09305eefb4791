import { Alert, NativeSelect, Text } from '@mantine/core';
import { useState } from 'react';
import type { RevisionEntry, RollbackPlan } from '../../../../src/server/installs/wire.ts';
import { api, useConsent, useReview, useReviewedAction } from '../../api/index.ts';
import { ConfirmDialog, ErrorState, Findings, Icon, isConfirmable, Loaded, ResourceChanges } from '../../ui/index.ts';
import { Grants } from './parts.tsx';
import { optionOf, RevisionDiff, useHistory } from './revisions.tsx';
import { isControlled, useInstall } from './use-install.ts';

/** Without `to`, it proposes the last revision that succeeded before the present one. */
export function RollbackDialog({ to, onClose }: { to?: number; onClose(): void }) {
  const { overview, path } = useInstall();
  const history = useHistory();
  const [present, ...earlier] = history.data ?? [];
  const kept = earlier.filter(({ isKept }) => isKept);
  const [revision, setRevision] = useState(to);
  // The proposal is made once, and stays whatever is deployed while the dialog is open.
  const proposed = kept.find(({ status }) => status === 'succeeded') ?? kept[0];
  if (revision === undefined && proposed) setRevision(proposed.number);

  const plan = useReview<RollbackPlan>(revision === undefined ? undefined : path('rollback', { revision }));
  const toDataLoss = useConsent(plan.data);
  const rollback = useReviewedAction(
    plan,
    (digest) => api(path('rollback'), { body: { revision, digest, allowDataLoss: toDataLoss.checked } }),
    onClose,
  );
  return (
    <ConfirmDialog
      size="xl"
      title={`Roll ${overview.name} back?`}
      confirm={plan.data?.resumes ? 'Resume and roll back' : 'Roll back'}
      disabled={!isConfirmable(plan.data, toDataLoss)}
      action={rollback}
      onConfirm={rollback.mutate}
      onClose={onClose}
    >
      <Loaded from={history}>
        {() =>
          revision === undefined ? (
            <Text size="sm">No earlier revision is kept, so there is nothing to go back to.</Text>
          ) : (
            <>
              <NativeSelect
                label="To revision"
                description={
                  isControlled(overview)
                    ? 'It stays there, with the values of that time, until you release the hold or upgrade.'
                    : 'It is deployed again, with your own rights.'
                }
                value={revision}
                onChange={(event) => setRevision(Number(event.currentTarget.value))}
                data={kept.map(optionOf)}
              />
              <Loaded from={plan}>
                {(review) => (
                  <>
                    <Findings
                      review={review}
                      refusal="It cannot be rolled back"
                      toDataLoss={toDataLoss}
                      onRetry={plan.refetch}
                    />
                    <Outcome plan={review} present={present} to={revision} />
                  </>
                )}
              </Loaded>
            </>
          )
        }
      </Loaded>
    </ConfirmDialog>
  );
}

function Outcome({ plan, present, to }: { plan: RollbackPlan; present: RevisionEntry | undefined; to: number }) {
  const { resumes, failure, obstacles, changes, unchanged, grants } = plan;
  const [from] = useState(present?.number);
  return (
    <>
      {resumes && (
        <Alert color="yellow" py="sm" icon={<Icon name="pause" size={20} />}>
          It is paused, and nothing runs during a pause. Rolling back resumes it, held at revision {to}.
        </Alert>
      )}
      {failure ? (
        <>
          <ErrorState
            title="It cannot be compared with the cluster, but only with the latest revision"
            error={failure}
          />
          <RevisionDiff from={from} to={to} />
        </>
      ) : (
        (obstacles.length === 0 || changes.length > 0) && <ResourceChanges changes={changes} unchanged={unchanged} />
      )}
      <Grants rights={grants} />
    </>
  );
}
