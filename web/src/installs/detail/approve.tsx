import { Paper, Text } from '@mantine/core';
import { useState } from 'react';
import type { DiffLine, Overview } from '../../../../src/server/installs/wire.ts';
import { ConfirmDialog, Diff, sentence, TextLink } from '../../ui/index.ts';
import { pageOfInstall } from '../vocabulary.tsx';
import { Points } from './parts.tsx';
import { useChange, useInstall } from './use-install.ts';

type Pending = NonNullable<Overview['pendingUpgrade']>;

export function ApproveDialog({ pending: latest, onClose }: { pending: Pending; onClose(): void }) {
  const { overview, may, cluster } = useInstall();
  // The dialog keeps to what was opened. If the server finds that out of date, it shows what waits now.
  const [reviewed, setReviewed] = useState(latest);
  const approve = useChange<Pick<Pending, 'id' | 'digest'>>('approve', onClose);
  if (approve.error && (reviewed.id !== latest.id || reviewed.digest !== latest.digest)) setReviewed(latest);
  const { id, digest, version, changes, deletions, newRights, missingRights, diff, error, truncated } = reviewed;
  return (
    <ConfirmDialog
      size="xl"
      title={`Upgrade ${overview.name} from ${overview.version} to ${version}?`}
      confirm="Approve"
      disabled={!may?.change}
      action={approve}
      onConfirm={() => approve.mutate({ id, digest })}
      onClose={onClose}
    >
      {changes && (
        <Text size="sm" c="dimmed">
          {changes.create} to create, {changes.update} to update, {changes.delete} to delete
          {truncated && '; what follows is cut short'}
        </Text>
      )}
      <Points title="It deletes" items={deletions} />
      <Points title="Its roles newly grant" items={newRights} />
      <Points title="Its service account lacks" items={missingRights} />
      {missingRights && (
        <Text size="sm">
          Without them the upgrade fails. If Strake made the account,{' '}
          <TextLink to={pageOfInstall(cluster, overview, 'upgrade')}>the upgrade form</TextLink> grants them and
          approves in one step.
        </Text>
      )}
      <Points title="It could not be compared" items={error ? [sentence(error)] : undefined} />
      {diff && (
        <Paper withBorder style={{ overflow: 'hidden' }}>
          <Diff label="Changes" lines={diff.split('\n').map(lineOf)} />
        </Paper>
      )}
    </ConfirmDialog>
  );
}

function lineOf(text: string): DiffLine {
  const [sign] = text;
  return sign === '+' || sign === '-' || sign === ' ' ? [sign, text.slice(2)] : ['~', text];
}
