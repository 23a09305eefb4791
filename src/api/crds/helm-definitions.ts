import type { ResourceType } from '../../kube/index.ts';
import type { Resource } from '../../manifest/index.ts';
import { credentialSources, identityTypes } from '../releases.ts';
import { helmKinds } from '../types.ts';
import { paused, syncPeriod } from './app-spec.ts';
import { providerConfigRef, releaseSpec } from './release-spec.ts';
import {
  ageColumn,
  choice,
  column,
  customResourceDefinition,
  doc,
  flag,
  integer,
  list,
  object,
  text,
  texts,
  time,
} from './schema.ts';
import { commonStatus, deployedStatus, failure, pipelineStatus } from './status.ts';

/** The CRDs that Strake serves in provider-helm's place, and HelmRepository. */
export function helmDefinitions(): Resource[] {
  return [
    ...[helmKinds.clusterRelease, helmKinds.release].map(release),
    ...[helmKinds.legacyProviderConfig, helmKinds.clusterProviderConfig, helmKinds.providerConfig].map(providerConfig),
    ...[helmKinds.clusterUsage, helmKinds.usage].map(usage),
    helmRepository(),
  ];
}

const olderVersionsOf = ({ group }: ResourceType) => (group === helmKinds.clusterRelease.group ? ['v1alpha1'] : []);

function conditions() {
  const condition = object(
    { type: text, status: text, reason: text, message: text, lastTransitionTime: time, observedGeneration: integer },
    ['lastTransitionTime', 'reason', 'status', 'type'],
  );
  return { ...list(condition), 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['type'] };
}

function release(type: ResourceType): Resource {
  const { observedGeneration, progress, lastHandledRequest } = commonStatus;
  const { lastSucceededVersion: _, rollback: __, ...deployed } = deployedStatus;
  const conditionPath = (name: string, field = 'status') => `.status.conditions[?(@.type=='${name}')].${field}`;
  return customResourceDefinition(type, {
    description: 'A Helm release that is installed, kept as it should be, and ready only when it can be used.',
    spec: releaseSpec(type.namespaced),
    status: object({
      ...{ observedGeneration, progress, failure, lastHandledRequest, ...deployed },
      conditions: conditions(),
      atProvider: object({
        state: doc("The status in Helm's record.", text),
        revision: integer,
        releaseDescription: text,
        version: text,
        digest: text,
        ownershipTaken: flag,
      }),
      synced: flag,
      patchesSha: text,
      lastHandledReconcileAt: text,
      phase: text,
      release: doc('The Helm release that has been written to.', object({ name: text, namespace: text })),
      deployedGeneration: doc('The generation whose revision is deployed in full.', integer),
    }),
    columns: [
      ...(type.namespaced ? [] : [column('NAMESPACE', '.spec.forProvider.namespace')]),
      column('CHART', '.spec.forProvider.chart.name'),
      column('VERSION', '.status.atProvider.version'),
      column('SYNCED', conditionPath('Synced')),
      column('READY', conditionPath('Ready')),
      column('STATE', '.status.atProvider.state'),
      column('REVISION', '.status.atProvider.revision'),
      column('DESCRIPTION', '.status.atProvider.releaseDescription'),
      column('WHY', conditionPath('Ready', 'message'), { priority: 1 }),
      ageColumn(),
    ],
    categories: ['crossplane', 'managed', 'helm'],
    olderVersions: olderVersionsOf(type),
  });
}

function providerConfig(type: ResourceType): Resource {
  const credentials = {
    source: doc('Where they are read from.', choice(...credentialSources)),
    secretRef: doc(
      'For the source Secret. A namespaced config reads only its own namespace.',
      object({ name: text, namespace: text, key: doc('The key to read.', text) }, ['key', 'name', 'namespace']),
    ),
    env: doc("For the source Environment: a variable of the controller's.", object({ name: text }, ['name'])),
    fs: doc('For the source Filesystem.', object({ path: doc("A file in the controller's pod.", text) }, ['path'])),
  };
  const identity = object(
    { ...credentials, type: doc('The cloud, and the kind of its credentials.', choice(...identityTypes)) },
    ['source', 'type'],
  );
  return customResourceDefinition(type, {
    description: 'The cluster that Releases go to, and who they are there.',
    spec: object(
      {
        credentials: doc(
          "A kubeconfig, or with InjectedIdentity the controller's own rights.",
          object(credentials, ['source']),
        ),
        identity: doc("A cloud's identity, in place of the kubeconfig's user.", identity),
      },
      ['credentials'],
    ),
    status: object({ conditions: conditions(), users: doc('How many Releases name it.', integer) }),
    columns: [ageColumn(), column('SECRET-NAME', '.spec.credentials.secretRef.name', { priority: 1 })],
    categories: ['crossplane', 'provider', 'helm'],
    olderVersions: olderVersionsOf(type),
  });
}

function usage(type: ResourceType): Resource {
  return customResourceDefinition(type, {
    description: 'Says that a Release names a provider config.',
    body: {
      providerConfigRef: providerConfigRef(type.namespaced),
      resourceRef: object({ apiVersion: text, kind: text, name: text, uid: text }, ['apiVersion', 'kind', 'name']),
    },
    columns: [
      ageColumn(),
      column('CONFIG-NAME', '.providerConfigRef.name'),
      column('RESOURCE-KIND', '.resourceRef.kind'),
      column('RESOURCE-NAME', '.resourceRef.name'),
    ],
    categories: ['crossplane', 'provider', 'helm'],
    olderVersions: olderVersionsOf(type),
  });
}

function helmRepository(): Resource {
  const spec = {
    url: doc('An https://, oci:// or s3:// address.', text),
    secretRef: doc('Credentials, in the same namespace.', object({ name: text }, ['name'])),
    insecureSkipTLSVerify: doc("Does not check the server's certificate.", flag),
    charts: doc('The charts to list. A registry has no index, and needs them.', { ...texts, maxItems: 500 }),
    paused,
    syncPeriod,
  };
  const chart = { name: text, versions: texts, appVersion: text, description: text, category: text, icon: text };
  const counts = { charts: integer, versions: integer, omittedCharts: integer, omittedVersions: integer };
  return customResourceDefinition(helmKinds.helmRepository, {
    description: "A source of charts for its namespace's catalog.",
    spec: object(spec, ['url']),
    status: object({
      ...pipelineStatus,
      catalog: doc('The last good sync.', object({ digest: text, ...counts })),
      charts: list(object({ ...chart, deprecated: flag })),
    }),
    columns: [
      column('Description', '.status.friendlyDescription'),
      column('Charts', '.status.catalog.charts', { type: 'integer' }),
      ageColumn(),
    ],
  });
}
