import { Button, Checkbox, Group, Stack } from '@mantine/core';
import { useEffect, useState } from 'react';
import type { DeletionChoice, DeletionPlan } from '../../../../src/server/installs/wire.ts';
import { api, useReview, useReviewedAction } from '../../api/index.ts';
import { ConfirmDialog, Loaded, Obstacles } from '../../ui/index.ts';
import { PlanOfDeletion } from './fates.tsx';
import { useDeletionNote } from './remains.tsx';
import { isControlled, useInstall } from './use-install.ts';

export function DeleteDialog({
  onClose,
  ownRights,
  keepResources: asked = false,
}: DeletionChoice & { onClose(): void }) {
  const { overview, path } = useInstall();
  const [keepResources, setKeepResources] = useState(asked);
  const choice = { keepResources, ownRights };
  const plan = useReview<DeletionPlan>(path('deletion', choice));
  const { during } = useDeletionNote(path);
  const deletion = useReviewedAction(
    plan,
    (digest) => during(plan.data, api(path('delete'), { body: { ...choice, digest } })),
    onClose,
  );
  // From here on the page tells how it goes, unless the dashboard itself is deleting.
  const isHandedOver = deletion.isPending && overview.state === 'deleting' && isControlled(overview) && !ownRights;
  useEffect(() => {
    if (isHandedOver) onClose();
  });
  return (
    <ConfirmDialog
      danger
      size="lg"
      title={`Delete ${overview.name}${ownRights ? ' with your own rights' : ''}?`}
      confirm={plan.data?.goes.some(({ holdsData }) => holdsData) ? 'Delete, with its data' : 'Delete'}
      disabled={plan.data?.obstacles.length !== 0}
      action={deletion}
      onConfirm={deletion.mutate}
      onClose={onClose}
    >
      <Loaded from={plan}>
        {(loaded) => (
          <>
            <Obstacles obstacles={loaded.obstacles} title="It cannot be deleted" onRetry={plan.refetch} />
            <PlanOfDeletion plan={loaded} home={overview.namespace} />
          </>
        )}
      </Loaded>
      {isControlled(overview) && !ownRights && (
        <Checkbox
          label="Leave what it deployed standing"
          checked={keepResources}
          onChange={(event) => setKeepResources(event.currentTarget.checked)}
        />
      )}
    </ConfirmDialog>
  );
}

/** The ways on from a deletion that the controller cannot finish. */
export function StuckActions() {
  const { may } = useInstall();
  const [choice, setChoice] = useState<DeletionChoice>();
  const disabled = !may?.change || !may.delete;
  return (
    <Stack gap="xs" mt={4}>
      <Group gap="xs">
        <Button color="red" size="xs" disabled={disabled} onClick={() => setChoice({ ownRights: true })}>
          Finish with my own rights
        </Button>
        <Button variant="default" size="xs" disabled={disabled} onClick={() => setChoice({ keepResources: true })}>
          Leave its resources standing
        </Button>
      </Group>
      {choice && <DeleteDialog {...choice} onClose={() => setChoice(undefined)} />}
    </Stack>
  );
}
