import { Text } from '@mantine/core';
import { useState } from 'react';
import { useSession } from '../../api/index.ts';
import { TextLink } from '../../ui/index.ts';
import { pageOfInstall } from '../vocabulary.tsx';
import { ApprovalOffer } from './approve.tsx';
import { Banner } from './parts.tsx';
import { ResumeButton, ResumeDialog, type Resumption } from './resume.tsx';
import { TakeoverOffer } from './takeover.tsx';
import { isChangedElsewhere, isEnding, useInstall } from './use-install.ts';

/** What holds the install where it is, each with the way on. */
export function Notices() {
  const { overview, cluster } = useInstall();
  const { state, heldAt, rollingBackTo, keptBy } = overview;
  const [resumption, setResumption] = useState<Resumption>();
  const { helm } = useSession();
  if (isEnding(overview)) return null;
  const button = (label: string, halt: Resumption['halt']) => (
    <ResumeButton {...{ label, halt }} onClick={setResumption} />
  );
  return (
    <>
      {overview.paused && (
        <Banner color="yellow" icon="pause" title="Paused" actions={button('Resume', 'pause')}>
          <Text size="sm">Nothing is upgraded and no drift is repaired until it is resumed.</Text>
        </Banner>
      )}
      {heldAt !== undefined && (
        <Banner
          color="yellow"
          icon="rollback"
          title={`Held at revision ${heldAt}`}
          actions={button('Release the hold', 'hold')}
        >
          <Text size="sm">
            It keeps to that revision. Releasing the hold deploys its present version and values again.
          </Text>
        </Banner>
      )}
      {rollingBackTo !== undefined && (
        <Banner
          color="yellow"
          icon="rollback"
          title={`The rollback to revision ${rollingBackTo} ${state === 'failed' ? 'has failed' : 'is not done yet'}`}
          actions={button('Call it off', 'hold')}
        >
          <Text size="sm">
            {overview.paused ? 'It runs once the install is resumed. ' : ''}
            Calling it off deploys the present version and values again.
          </Text>
        </Banner>
      )}
      {resumption && <ResumeDialog {...resumption} onClose={() => setResumption(undefined)} />}
      <ApprovalOffer />
      {overview.kind === 'helm' && !isChangedElsewhere(overview) && helm && <TakeoverOffer />}
      {overview.isRunFromElsewhere && !keptBy && (
        <Banner color="sea" icon="cluster" title="It is run from another cluster">
          <Text size="sm">Make changes on its App or Release in that cluster, which would undo any made here.</Text>
        </Banner>
      )}
      {keptBy && (
        <Banner color="sea" icon="package" title="This is part of another install">
          <Text size="sm">
            Make changes on{' '}
            <TextLink to={pageOfInstall(cluster, keptBy)}>
              {keptBy.namespace}/{keptBy.name}
            </TextLink>
            , which keeps it.
          </Text>
        </Banner>
      )}
    </>
  );
}
