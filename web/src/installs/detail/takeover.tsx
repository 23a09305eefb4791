import { Alert, Button, NativeSelect, Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { useState } from 'react';
import { useNavigate } from 'react-router';
import type { DeployContext, Deployed, DeployPreview, DeployRequest } from '../../../../src/server/deploy-form/wire.ts';
import { api, useApi, useConsent, useReview, useReviewedAction, useScope } from '../../api/index.ts';
import {
  ConfirmDialog,
  ErrorState,
  Findings,
  Icon,
  isConfirmable,
  Loaded,
  ResourceChanges,
  TextLink,
} from '../../ui/index.ts';
import { Banner, Grants, Points } from './parts.tsx';
import { useInstall } from './use-install.ts';

export function TakeoverOffer() {
  const [isOpen, dialog] = useDisclosure();
  const button = (
    <Button size="xs" disabled={!useInstall().may?.change} onClick={dialog.open}>
      Take over
    </Button>
  );
  return (
    <Banner color="sea" icon="package" title="Helm installed this release" actions={button}>
      <Text size="sm">
        Take it over to upgrade it and roll it back from here, and to have its drift repaired. Its version, values and
        history stay.
      </Text>
      {isOpen && <TakeoverDialog onClose={dialog.close} />}
    </Banner>
  );
}

/** The defaults of the dialog's fields come from these, and must not change while it is open. */
const fixed = { gcTime: 0, staleTime: 'static' } as const;

function TakeoverDialog({ onClose }: { onClose(): void }) {
  const { overview, path } = useInstall();
  const [{ name, namespace, source, version = '' }] = useState(overview);
  const [scope, navigate] = [useScope(), useNavigate()];
  const [choice, setChoice] = useState<{ chart?: string; account?: string }>({});
  const origins = useApi<string[]>(path('origins'), fixed);
  const chart = choice.chart ?? origins.data?.[0];
  const deployPath = (...parts: string[]) => scope.api(['deploy', ...parts], { namespace, kind: 'helm', name: chart });
  const context = useApi<DeployContext>(chart && deployPath('context'), fixed);
  const { mayMakeAccount = true, serviceAccounts = [], direct } = context.data ?? {};
  const accounts = [
    ...(mayMakeAccount ? [{ value: '', label: 'A new one, with just the rights it needs' }] : []),
    ...serviceAccounts,
  ];
  const account = choice.account ?? (mayMakeAccount ? '' : serviceAccounts[0]);
  const request: DeployRequest = {
    name,
    constraint: version,
    values: '',
    takeOver: true,
    serviceAccount: (!direct && account) || undefined,
  };
  const preview = useReview<DeployPreview>(context.data && deployPath('preview'), request);
  const toDataLoss = useConsent(preview.data);
  const takeOver = useReviewedAction(
    preview,
    (digest) => api<Deployed>(deployPath(), { body: { ...request, digest, allowDataLoss: toDataLoss.checked } }),
    ({ kind }) => navigate(scope.page('installs', kind, name), { replace: true }),
  );
  return (
    <ConfirmDialog
      size="lg"
      title={`Take over ${name}?`}
      confirm="Take over"
      disabled={!isConfirmable(preview.data, toDataLoss)}
      action={takeOver}
      onConfirm={takeOver.mutate}
      onClose={onClose}
    >
      <Loaded from={origins}>
        {(charts) =>
          charts.length === 0 ? (
            <Text size="sm">
              No repository in this catalog has the chart {source}.{' '}
              <TextLink to={scope.page('repositories')}>Add the one that it came from</TextLink>, then come back.
            </Text>
          ) : (
            <>
              <NativeSelect
                label="Chart"
                description={`Helm does not record where ${source} ${version} came from.`}
                data={charts}
                value={chart}
                onChange={(event) => setChoice({ ...choice, chart: event.currentTarget.value })}
              />
              {!direct && (
                <NativeSelect
                  label="Service account"
                  data={accounts}
                  value={account}
                  onChange={(event) => setChoice({ ...choice, account: event.currentTarget.value })}
                />
              )}
              <Loaded from={context.error ? { ...context, data: undefined } : preview}>
                {(review) => (
                  <>
                    <Findings
                      review={review}
                      refusal="It cannot be taken over"
                      toDataLoss={toDataLoss}
                      onRetry={preview.refetch}
                    />
                    <Outcome {...review} />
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

function Outcome({ failure, account, changes, unchanged }: DeployPreview) {
  const effects = changes.flatMap(({ kind, name, effects = [] }) =>
    effects.length > 0 ? `${kind} ${name}: this ${effects.join(' and ')}` : [],
  );
  return (
    <>
      {failure && <ErrorState error={failure} />}
      {effects.length > 0 && (
        <Alert color="yellow" title="This changes what runs" icon={<Icon name="alert" size={20} />}>
          <Points title="The cluster differs from the chart, and is made to match it" items={effects} />
        </Alert>
      )}
      <Points title="The service account lacks" items={account?.lacks} />
      {changes.length + unchanged > 0 && <ResourceChanges changes={changes} unchanged={unchanged} />}
      <Grants rights={account?.grants} />
    </>
  );
}
