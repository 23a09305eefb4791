import { Alert, Button, Paper, Text } from '@mantine/core';
import { useState } from 'react';
import type { DiffLine, Overview } from '../../../../src/server/installs/wire.ts';
import { ConfirmDialog, Diff, Icon, sentence, TextLink } from '../../ui/index.ts';
import { pageOfInstall } from '../vocabulary.tsx';
import { Banner, Points } from './parts.tsx';
import { useChange, useInstall } from './use-install.ts';

type Pending = NonNullable<Overview['pendingUpgrade']>;

/** The offer of an upgrade that waits. Its dialog outlasts the upgrade, so that it can say what became of that. */
export function ApprovalOffer() {
  const { pendingUpgrade: pending } = useInstall().overview;
  const [reviewed, setReviewed] = useState<Pending>();
  const review = (
    <Button size="xs" onClick={() => setReviewed(pending)}>
      Review
    </Button>
  );
  return (
    <>
      {pending && (
        <Banner
          color="yellow"
          icon="upgrade"
          title={`Version ${pending.version} waits for approval`}
          actions={review}
        />
      )}
      {reviewed && <ApproveDialog reviewed={reviewed} onReview={setReviewed} onClose={() => setReviewed(undefined)} />}
    </>
  );
}

interface Props {
  reviewed: Pending;
  onReview(pending: Pending): void;
  onClose(): void;
}

function ApproveDialog({ reviewed, onReview, onClose }: Props) {
  const { overview, may, cluster } = useInstall();
  const approve = useChange<Pick<Pending, 'digest'>>('approve', onClose);
  const [from] = useState(overview.version);
  const { pendingUpgrade: latest } = overview;
  const isOutdated = latest?.digest !== reviewed.digest && !approve.isPending;
  const reviewAnew = (pending: Pending) => {
    approve.reset();
    onReview(pending);
  };
  const { digest, version, changes, deletions, dataLoss, newRights, missingRights, diff, error, truncated } = reviewed;
  return (
    <ConfirmDialog
      size="xl"
      title={`Upgrade ${overview.name} from ${from} to ${version}?`}
      confirm="Approve"
      disabled={!may?.change || isOutdated || Boolean(dataLoss)}
      action={approve}
      onConfirm={() => approve.mutate({ digest })}
      onClose={onClose}
    >
      {changes && (
        <Text size="sm" c="dimmed">
          {changes.create} to create, {changes.update} to update, {changes.delete} to delete
          {truncated && '; what follows is cut short'}
        </Text>
      )}
      {dataLoss && (
        <Alert color="red" title="This deletes data" icon={<Icon name="alert" size={20} />}>
          <Points title="An approval alone does not let this go" items={dataLoss} />
          <Text size="sm" mt="xs">
            In <TextLink to={pageOfInstall(cluster, overview, 'upgrade')}>the upgrade form</TextLink> you can consent
            and approve in one step.
          </Text>
        </Alert>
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
      {isOutdated && (
        <Alert color="yellow" title={newsOf(reviewed, latest)} icon={<Icon name="alert" size={20} />}>
          <Text size="sm">What is shown above can no longer be approved.</Text>
          {latest && (
            <Button size="xs" mt="xs" onClick={() => reviewAnew(latest)}>
              Review {latest.version} as it is now
            </Button>
          )}
        </Alert>
      )}
    </ConfirmDialog>
  );
}

function newsOf({ version }: Pending, latest: Pending | undefined): string {
  if (!latest) return `${version} no longer waits for approval`;
  return latest.version === version
    ? `The upgrade to ${version} would now do something else`
    : `${latest.version} has taken the place of ${version}`;
}

function lineOf(text: string): DiffLine {
  const [sign] = text;
  return sign === '+' || sign === '-' || sign === ' ' ? [sign, text.slice(2)] : ['~', text];
}
