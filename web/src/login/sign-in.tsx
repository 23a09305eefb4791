import { Button, Code, Stack, Text, TextInput } from '@mantine/core';
import { useState } from 'react';
import { useLocation } from 'react-router';
import type { ClusterSummary } from '../../../src/server/wire.ts';
import { useAction, useSession } from '../api/index.ts';
import { changeSession } from '../api/session.ts';
import { unsavedEdits } from '../api/user.ts';
import { basePath } from '../page-settings.ts';
import { ActionFailure, ErrorState, Icon } from '../ui/index.ts';

/** The way into one cluster of a shared dashboard. */
export function SignIn({ cluster }: { cluster: ClusterSummary }) {
  if (cluster.fault) {
    const waysOn = ["have an administrator correct it, in the dashboard's Secret strake-clusters"];
    return <ErrorState title={`The entry for ${cluster.name} is faulty`} error={{ ...cluster.fault, waysOn }} />;
  }
  return cluster.login === 'oidc' ? <SingleSignOn /> : <TokenForm cluster={cluster.name} />;
}

/** Why the login that was just tried has failed. The server says it once. */
export function Refusal() {
  const [refusal] = useState(useSession().refusal);
  return refusal ? <ErrorState title="You could not be signed in" error={refusal} /> : null;
}

function SingleSignOn() {
  const { pathname, search } = useLocation();
  const href = `${basePath}/auth/oidc?${new URLSearchParams({ next: pathname + search })}`;
  // The trip to the provider would end this page, and the edits with it.
  const hasEdits = unsavedEdits.size > 0;
  return (
    <>
      <Button
        component="a"
        href={href}
        target={hasEdits ? '_blank' : undefined}
        size="md"
        leftSection={<Icon name="lock" />}
      >
        Sign in with single sign-on
      </Button>
      {hasEdits && (
        <Text size="xs" c="dimmed">
          That opens another tab. Come back to this one afterwards: it has your edits.
        </Text>
      )}
    </>
  );
}

function TokenForm({ cluster }: { cluster: string }) {
  const [token, setToken] = useState('');
  const login = useAction(() => changeSession('token', { cluster, token }));
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        login.mutate();
      }}
    >
      <Stack>
        <TextInput
          type="password"
          label="Token"
          description={`It is sent to ${cluster} and to no other cluster.`}
          autoComplete="off"
          required
          withAsterisk={false}
          value={token}
          onChange={(event) => setToken(event.currentTarget.value)}
        />
        <ActionFailure of={login} title="You could not be signed in" />
        <Button type="submit" loading={login.isPending}>
          Sign in
        </Button>
        <Text size="xs" c="dimmed">
          For a service account: <Code>kubectl create token NAME -n NAMESPACE</Code>
        </Text>
      </Stack>
    </form>
  );
}
