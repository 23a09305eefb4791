import { Button, Checkbox, Group, Stack, Text } from '@mantine/core';
import { keepPreviousData } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import type { DeletionEntry, DeletionPlan, DeletionRequest } from '../../../../src/server/installs/wire.ts';
import { useApi } from '../../api/index.ts';
import { ConfirmDialog, Loaded, sentence } from '../../ui/index.ts';
import { Omission } from '../omission.tsx';
import classes from './detail.module.css';
import { Panel, unkept } from './parts.tsx';
import { isControlled, useChange, useInstall } from './use-install.ts';

interface Props extends Omit<DeletionRequest, 'uid'> {
  onClose(): void;
}

export function DeleteDialog({ onClose, ownRights, keepResources: asked = false }: Props) {
  const { overview, path } = useInstall();
  const [uid] = useState(overview.uid);
  const [keepResources, setKeepResources] = useState(asked);
  const plan = useApi<DeletionPlan>(path('deletion', { keepResources }), {
    ...unkept,
    placeholderData: keepPreviousData,
  });
  const deletion = useChange<DeletionRequest>('delete', onClose);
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
      confirm="Delete"
      disabled={plan.isFetching}
      action={deletion}
      onConfirm={() => deletion.mutate({ uid, keepResources, ownRights })}
      onClose={onClose}
    >
      <Loaded from={plan}>
        {({ goes, stays, gaps }) => (
          <>
            <Fates title="What goes" fates={goes} />
            <Fates title="What stays" fates={stays} />
            {gaps.map((gap) => (
              <Omission key={gap}>The lists are not complete: {gap}.</Omission>
            ))}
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

function Fates({ title, fates }: { title: string; fates: readonly DeletionEntry[] }) {
  const { namespace: home } = useInstall().overview;
  return (
    <Panel
      title={title}
      aside={
        <Text size="sm" c="dimmed">
          {fates.length || 'Nothing'}
        </Text>
      }
    >
      <ul
        className={classes.plain}
        style={{ maxHeight: 260, overflow: 'auto' }}
        tabIndex={fates.length > 0 ? 0 : undefined}
      >
        {fates.map(({ kind, namespace, name, reason }) => (
          <Group
            component="li"
            key={`${kind}/${namespace}/${name}`}
            className={classes.entry}
            py={5}
            gap="0 16px"
            justify="space-between"
          >
            <span>
              {kind} <b>{namespace && namespace !== home ? `${namespace}/${name}` : name}</b>
            </span>
            <Text span size="xs" c="dimmed">
              {reason && sentence(reason)}
            </Text>
          </Group>
        ))}
      </ul>
    </Panel>
  );
}

/** The ways on from a deletion that the controller cannot finish. */
export function StuckActions() {
  const { may } = useInstall();
  const [choices, setChoices] = useState<Omit<DeletionRequest, 'uid'>>();
  const disabled = !may?.change || !may.delete;
  return (
    <Stack gap="xs" mt={4}>
      <Group gap="xs">
        <Button color="red" size="xs" disabled={disabled} onClick={() => setChoices({ ownRights: true })}>
          Finish with my own rights
        </Button>
        <Button variant="default" size="xs" disabled={disabled} onClick={() => setChoices({ keepResources: true })}>
          Leave its resources standing
        </Button>
      </Group>
      {choices && <DeleteDialog {...choices} onClose={() => setChoices(undefined)} />}
    </Stack>
  );
}
