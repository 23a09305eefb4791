import { Alert, Button, Code, Paper, Stack, Text } from '@mantine/core';
import { useDidUpdate, usePrevious } from '@mantine/hooks';
import { useEffect, useEffectEvent } from 'react';
import { Link, Outlet } from 'react-router';
import { type Scope, useScope, useSession } from '../api/index.ts';
import { Disconnected } from '../api/problem.ts';
import { refreshReads, retryFailedReads } from '../api/query-client.ts';
import { Refusal, SignIn } from '../login/sign-in.tsx';
import { EmptyState, ErrorState, Icon, OldData, OutageNotice, PageHeader } from '../ui/index.ts';
import { isNamespaceName, useCreateNamespace } from './namespace-picker.tsx';
import { useClusterFacts, useIsUsable, useNamespaces } from './place.ts';
import { usePlaces } from './remembered.ts';

/** Stands before each page of a cluster, and says what is in the way of using it. */
export function ClusterGate() {
  const scope = useScope();
  const cluster = useSession().clusters.find(({ name }) => name === scope.cluster);
  const { data: facts, error, outage, refetch } = useClusterFacts(scope);
  const note = useEffectEvent(usePlaces().note);
  const [isReached, isUsable] = [facts !== undefined, useIsUsable(scope)];
  useEffect(() => {
    if (isReached && isUsable !== undefined) note(scope, isUsable);
  }, [isReached, isUsable, scope]);
  // What a page was told while the cluster was away, or before the controller came or went, holds no longer.
  const isWell = isReached && !error;
  useDidUpdate(() => {
    if (isWell) retryFailedReads();
  }, [isWell]);
  const earlier = usePrevious(facts);
  useEffect(() => {
    if (earlier && facts && earlier.controller !== facts.controller) refreshReads();
  }, [earlier, facts]);

  if (!cluster) {
    return (
      <>
        <PageHeader title={scope.cluster} />
        <EmptyState
          icon="cluster"
          title="The dashboard does not know this cluster"
          actions={
            <Button component={Link} to="/">
              Go to the start
            </Button>
          }
        >
          It may have been removed or renamed. The cluster picker above lists those that there are.
        </EmptyState>
      </>
    );
  }
  const refused = error?.code === 'unauthorized' && cluster.login !== 'local';
  if (!cluster.signedIn || refused) {
    return (
      <>
        <PageHeader
          title={cluster.fault ? cluster.name : `Sign in to ${cluster.name}`}
          description="Each cluster decides for itself what you may do there."
        />
        <Paper withBorder p="lg" maw={560}>
          <Stack>
            <Refusal />
            {refused && (
              <ErrorState title="The cluster does not accept your login" error={{ message: refusals[cluster.login] }} />
            )}
            <SignIn key={cluster.name} cluster={cluster} />
          </Stack>
        </Paper>
      </>
    );
  }
  if (scope.namespace !== undefined && !isNamespaceName(scope.namespace)) {
    return (
      <>
        <PageHeader title={scope.namespace} />
        <EmptyState icon="folder" title="No namespace can have this name">
          A name has up to 63 lower-case letters, digits and dashes. Choose one above.
        </EmptyState>
      </>
    );
  }
  const trouble = error && (
    <ErrorState
      title={error instanceof Disconnected ? undefined : `The cluster ${cluster.name} cannot be reached`}
      error={error}
      onRetry={refetch}
    />
  );
  // A page that is in use stays, with its edits, while the cluster is away.
  if (trouble && !facts) {
    return (
      <>
        <PageHeader
          title={cluster.name}
          description="The other clusters are not affected. This one is tried again every few seconds."
        />
        {trouble}
      </>
    );
  }
  return (
    <>
      <Stack mb="lg" className="hide-when-empty">
        {outage ? <OutageNotice outage={outage} /> : trouble}
        {!trouble && facts?.controller === 'absent' && <NoController scope={scope} />}
        {!trouble && facts?.controller === 'stopped' && <StoppedController />}
        <MissingNamespace key={scope.page()} scope={scope} />
      </Stack>
      <OldData outage={outage}>
        <Outlet key={scope.page()} />
      </OldData>
    </>
  );
}

const refusals = {
  local: '',
  token: 'Your token has expired or was revoked.',
  oidc: 'It may have expired. If signing in again does not help, the API server does not trust this issuer and client.',
};

const warning = { color: 'yellow', icon: <Icon name="alert" size={20} /> };

function NoController({ scope }: { scope: Scope }) {
  const context = useSession().auth === 'local' ? ` --context '${scope.cluster.replaceAll("'", "'\\''")}'` : '';
  return (
    <Alert {...warning} title="This cluster does not have Strake's controller">
      <Text size="sm" mb="xs">
        Apps from the command line and Helm releases show here without it. To install from the catalog, have an
        administrator add it, with an image built from Strake's Dockerfile:
      </Text>
      <Code block style={{ whiteSpace: 'pre-wrap' }}>{`strake controller install${context} --image IMAGE`}</Code>
    </Alert>
  );
}

function StoppedController() {
  return (
    <Alert {...warning} title="Strake's controller is not running in this cluster">
      Installs and repositories wait until it does. <Code>strake doctor</Code> says why, and{' '}
      <Code>strake controller install --image IMAGE</Code> adds it.
    </Alert>
  );
}

function MissingNamespace({ scope }: { scope: Scope }) {
  const { data: list, isFetching } = useNamespaces(scope);
  // The button goes with its notice, and the keyboard's place with that.
  const creation = useCreateNamespace(scope, () => document.querySelector('main')?.focus({ preventScroll: true }));
  const { namespace, cluster } = scope;
  if (!namespace || !isNamespaceName(namespace) || !list?.complete || list.names.includes(namespace)) return null;
  return (
    <Alert {...warning} title={`There is no namespace ${namespace} in ${cluster}`}>
      <Stack gap="xs" align="flex-start">
        Choose another above.
        {list.mayCreate && (
          <Button
            size="xs"
            variant="default"
            loading={creation.isPending || (creation.isSuccess && isFetching)}
            onClick={() => creation.mutate(namespace)}
          >
            Create the namespace
          </Button>
        )}
      </Stack>
    </Alert>
  );
}
