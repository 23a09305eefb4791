import { Alert, Button, Checkbox, Code, Stack, Text } from '@mantine/core';
import { useState } from 'react';
import type { Deployed, DeployPreview, DeployRequest, Subject } from '../../../src/server/deploy-form/wire.ts';
import { api, useConsent, useReview, useReviewedAction, useScope } from '../api/index.ts';
import {
  ConsentBox,
  ErrorState,
  Findings,
  Icon,
  isConfirmable,
  LoadingState,
  Refusal,
  ResourceChanges,
} from '../ui/index.ts';
import { ActionBar, Section } from './section.tsx';

interface Props {
  subject: Subject;
  request: DeployRequest;
  /** The version that runs, for an upgrade. */
  from: { version?: string } | undefined;
  onBack(): void;
  /** The install may have changed under the review. */
  onRefused(): unknown;
  onDeployed(install: Deployed): void;
}

export function ReviewStep({ subject, request, from, onBack, onRefused, onDeployed }: Props) {
  const scope = useScope();
  const { cluster, namespace } = scope;
  const [adopt, setAdopt] = useState(false);
  const query = { namespace, ...subject };
  const asked = useReview<DeployPreview>(scope.api(['deploy', 'preview'], query), { ...request, adopt });
  const preview = asked.data;
  const [toDowngrade, toDataLoss] = [useConsent(preview), useConsent(preview)];
  const consents = { adopt, allowDowngrade: toDowngrade.checked, allowDataLoss: toDataLoss.checked };
  const deploy = useReviewedAction(
    asked,
    (digest) =>
      api<Deployed>(scope.api('deploy', query), { body: { ...request, ...consents, digest } }).catch(async (error) => {
        await onRefused();
        throw error;
      }),
    onDeployed,
  );
  const mayGoOn = isConfirmable(preview, toDataLoss) && (!preview?.downgradeFrom || toDowngrade.checked);
  const verb = from ? 'Upgrade' : 'Deploy';
  const versions =
    from?.version && from.version !== preview?.version ? `${from.version} → ${preview?.version}` : preview?.version;
  return (
    <Stack>
      <Refusal of={deploy} title={`The ${verb.toLowerCase()} was refused, and your edits are kept`} />
      {asked.error && <ErrorState error={asked.error} onRetry={asked.refetch} />}
      {preview && (
        <Findings review={preview} refusal="This cannot be deployed" toDataLoss={toDataLoss} onRetry={asked.refetch} />
      )}
      {(adopt || preview?.mayAdopt) && (
        <Checkbox
          label="Take over the objects that no other install holds"
          description="Deleting this install will then delete them too."
          checked={adopt}
          onChange={() => setAdopt(!adopt)}
        />
      )}
      {preview?.downgradeFrom && (
        <ConsentBox
          color="yellow"
          title={`${preview.version} is lower than ${preview.downgradeFrom}`}
          label="Downgrade, though the older version may not read the newer one's data"
          consent={toDowngrade}
        />
      )}
      {preview ? (
        <Outcome preview={preview} onRetry={asked.refetch} />
      ) : (
        !asked.error && (
          <Section title="Changes">
            <LoadingState label="Rendering the package" />
          </Section>
        )
      )}
      <ActionBar status={preview && `${request.name ?? subject.name} ${versions}, in ${namespace} on ${cluster}`}>
        <Button variant="default" onClick={onBack}>
          Back to the form
        </Button>
        <Button disabled={!mayGoOn} loading={deploy.isPending} onClick={() => deploy.mutate()}>
          {preview?.failure || preview?.account?.lacks.length ? `${verb} anyway` : verb}
        </Button>
      </ActionBar>
    </Stack>
  );
}

function Outcome({ preview, onRetry }: { preview: DeployPreview; onRetry(): unknown }) {
  const { changes, unchanged, failure, account, values } = preview;
  const isKnown = changes.length > 0 || (!failure && preview.obstacles.length === 0);
  const lines = (texts: string[]) => (
    <Code block style={{ whiteSpace: 'pre-wrap', overflowWrap: 'anywhere' }}>
      {texts.join('\n')}
    </Code>
  );
  return (
    <>
      {account && account.lacks.length > 0 && (
        <Alert
          color="yellow"
          title={`The service account ${account.name} lacks rights that the package needs`}
          icon={<Icon name="lock" size={20} />}
        >
          {lines(account.lacks)}
        </Alert>
      )}
      {(isKnown || failure) && (
        <Section title="Changes">
          <Stack>
            {failure && (
              <ErrorState
                title="The changes cannot be worked out from here"
                error={failure}
                onRetry={failure.code === 'unsupported' ? undefined : onRetry}
              />
            )}
            {isKnown && <ResourceChanges changes={changes} unchanged={unchanged} />}
          </Stack>
        </Section>
      )}
      {account && account.grants.length > 0 && (
        <Section
          title="Rights"
          hint={`The service account ${account.name} ${account.isNew ? 'is made, with these rights' : 'also gets these rights'}.`}
        >
          {lines(account.grants)}
        </Section>
      )}
      <Section
        title="Values to store"
        hint={
          values.trim()
            ? 'Whatever is not here follows the defaults, also those of later versions. Texts are hidden here.'
            : 'None: all are the defaults.'
        }
      >
        {values.trim() && (
          <details>
            <Text component="summary" size="sm" mb="xs" style={{ cursor: 'pointer' }}>
              Show them
            </Text>
            {lines([values.trimEnd()])}
          </details>
        )}
      </Section>
    </>
  );
}
