import { Button, NativeSelect, Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { useState } from 'react';
import { useNavigate } from 'react-router';
import type { DeployContext, Deployed, DeployPreview, DeployRequest } from '../../../../src/server/deploy-form/wire.ts';
import { api, useApi, useReviewedAction, useScope } from '../../api/index.ts';
import { ConfirmDialog, ErrorState, Loaded, ResourceChanges, TextLink } from '../../ui/index.ts';
import { Banner, Points, unkept } from './parts.tsx';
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

function TakeoverDialog({ onClose }: { onClose(): void }) {
  const { overview, path } = useInstall();
  const { name, namespace, source, version = '' } = overview;
  const [scope, navigate] = [useScope(), useNavigate()];
  const [choice, setChoice] = useState<{ chart?: string; account?: string }>({});
  const origins = useApi<string[]>(path('origins'), unkept);
  const chart = choice.chart ?? origins.data?.[0];
  const deployPath = (...parts: string[]) => scope.api(['deploy', ...parts], { namespace, kind: 'helm', name: chart });
  const context = useApi<DeployContext>(chart && deployPath('context'));
  const { mayMakeAccount = true, serviceAccounts = [] } = context.data ?? {};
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
    serviceAccount: account || undefined,
  };
  const preview = useApi<DeployPreview>(context.data && deployPath('preview'), { ...unkept, body: request });
  const takeOver = useReviewedAction(
    preview,
    (digest) => api<Deployed>(deployPath(), { body: { ...request, digest } }),
    ({ kind }) => navigate(scope.page('installs', kind, name), { replace: true }),
  );
  return (
    <ConfirmDialog
      size="lg"
      title={`Take over ${name}?`}
      confirm="Take over"
      disabled={!preview.data || preview.data.obstacles.length + preview.data.conflicts.length > 0}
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
              <NativeSelect
                label="Service account"
                data={accounts}
                value={account}
                onChange={(event) => setChoice({ ...choice, account: event.currentTarget.value })}
              />
              <Loaded from={context.error ? { ...context, data: undefined } : preview}>{Findings}</Loaded>
            </>
          )
        }
      </Loaded>
    </ConfirmDialog>
  );
}

function Findings({ obstacles, failure, conflicts, account, changes, unchanged }: DeployPreview) {
  return (
    <>
      {[...obstacles, ...(failure ? [failure] : [])].map((error) => (
        <ErrorState key={error.message} error={error} />
      ))}
      <Points title="These belong to someone else" items={conflicts} />
      <Points title="The service account lacks" items={account?.lacks} />
      {changes.length + unchanged > 0 && <ResourceChanges changes={changes} unchanged={unchanged} />}
    </>
  );
}
