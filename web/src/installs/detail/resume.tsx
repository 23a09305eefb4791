import { Button } from '@mantine/core';
import type { Halt } from '../../../../src/server/deploy-form/wire.ts';
import type { Review } from '../../../../src/server/installs/wire.ts';
import { api, scopeOf, useConsent, useReview, useReviewedAction } from '../../api/index.ts';
import { ConfirmDialog, ErrorState, Findings, isConfirmable, Loaded, ResourceChanges } from '../../ui/index.ts';
import { isControlled, useInstall } from './use-install.ts';

export interface Resumption {
  halt: Halt;
  /** The words on the button that asks for it, and on the one that confirms it. */
  label: string;
}

export function ResumeButton({ onClick, ...resumption }: Resumption & { onClick(asked: Resumption): void }) {
  const { overview, may } = useInstall();
  if (!isControlled(overview)) return null;
  return (
    <Button variant="default" size="xs" disabled={!may?.change} onClick={() => onClick(resumption)}>
      {resumption.label}
    </Button>
  );
}

/** Shows what the controller deploys once a pause or a hold has ended, and ends it. */
export function ResumeDialog({ halt, label, onClose }: Resumption & { onClose(): void }) {
  const { overview, cluster } = useInstall();
  const { kind, namespace, name } = overview;
  const path = scopeOf(cluster, namespace).api(['deploy', 'resumption'], { kind, namespace, name, halt });
  const plan = useReview<Review>(path);
  const toDataLoss = useConsent(plan.data);
  const resume = useReviewedAction(
    plan,
    (digest) => api(path, { body: { digest, allowDataLoss: toDataLoss.checked } }),
    onClose,
  );
  return (
    <ConfirmDialog
      size="xl"
      title={halt === 'pause' ? `Resume ${name}?` : `Have ${name} follow its spec again?`}
      confirm={plan.data?.failure ? `${label} anyway` : label}
      disabled={!isConfirmable(plan.data, toDataLoss)}
      action={resume}
      onConfirm={resume.mutate}
      onClose={onClose}
    >
      <Loaded from={plan}>
        {(review) => (
          <>
            <Findings
              review={review}
              refusal="Its next run would fail"
              toDataLoss={toDataLoss}
              onRetry={plan.refetch}
            />
            {review.failure ? (
              <ErrorState title="The changes cannot be worked out from here" error={review.failure} />
            ) : (
              review.obstacles.length === 0 && <ResourceChanges changes={review.changes} unchanged={review.unchanged} />
            )}
          </>
        )}
      </Loaded>
    </ConfirmDialog>
  );
}
