import type { JsonObject } from '../base/index.ts';
import type { LiveObject } from '../manifest/index.ts';
import type { ConnectionSpec, ObjectRef } from './connection.ts';
import type { Dependency } from './dependencies.ts';
import type { CommonStatus, Condition, ConditionType, DeployedStatus, PipelineStatus } from './status.ts';

export type KeySelector = ObjectRef & { key?: string; optional?: boolean };

/** The Secret wins where both are given. */
export type ValueSource = { configMapKeyRef?: KeySelector; secretKeyRef?: KeySelector };

export type ChartSpec = {
  repository?: string;
  name?: string;
  version?: string;
  url?: string;
  digest?: string;
  pullSecretRef?: ObjectRef;
  /** Strake's addition: a packed chart. */
  configMapRef?: ObjectRef & { key?: string };
};

export type ReleaseParameters = {
  chart: ChartSpec;
  namespace?: string;
  skipCreateNamespace?: boolean;
  skipCRDs?: boolean;
  wait?: boolean;
  waitTimeout?: string;
  values?: JsonObject | null;
  valuesFrom?: ValueSource[];
  set?: { name: string; value?: string; valueFrom?: ValueSource }[];
  patchesFrom?: ValueSource[];
  kappConfig?: JsonObject;
  insecureSkipTLSVerify?: boolean;
  plainHTTP?: boolean;
  takeOwnership?: boolean;
  maxHistory?: number;
};

export const managementActions = ['Observe', 'Create', 'Update', 'Delete', 'LateInitialize'] as const;
export type ManagementAction = (typeof managementActions)[number];

export type ReleaseSpec = ConnectionSpec & {
  forProvider: ReleaseParameters;
  /** Only the namespaced kind has `kind`. */
  providerConfigRef?: { name: string; kind?: string };
  deletionPolicy?: 'Delete' | 'Orphan';
  managementPolicies?: (ManagementAction | '*')[];
  rollbackLimit?: number;
  /** Strake's addition, on the namespaced kind. It wins over `providerConfigRef`. */
  serviceAccountName?: string;
  /** Strake's addition: deploys this revision of the history, with no fetch or render, until it is taken out. */
  rollback?: { revision: number };
  dependsOn?: Dependency[];
};

export type CrossplaneCondition = Condition & { lastTransitionTime: string; observedGeneration?: number };

/** What a Release's status says of the Helm release, beside how its runs go. */
export type ReleaseFacts = {
  atProvider?: {
    state?: string;
    revision?: number;
    releaseDescription?: string;
    version?: string;
    digest?: string;
    ownershipTaken?: boolean;
  };
  patchesSha?: string;
  lastHandledReconcileAt?: string;

  // Strake's additions.
  /** The Helm release that has been written to. */
  release?: { name: string; namespace: string };
  /** The generation whose revision is deployed in full. */
  deployedGeneration?: number;
};

export type ReleaseStatus = ReleaseFacts &
  Pick<CommonStatus, 'observedGeneration' | 'progress' | 'failure' | 'lastHandledRequest'> &
  Omit<DeployedStatus, 'lastSucceededVersion' | 'rollback'> & {
    conditions?: CrossplaneCondition[];
    synced?: boolean;
    /** What an App would have as its condition. */
    phase?: ConditionType;
  };

/** Of either group: the cluster-scoped one has no namespace. */
export interface Release extends LiveObject {
  spec: ReleaseSpec;
  status?: ReleaseStatus;
}

export const credentialSources = ['None', 'Secret', 'InjectedIdentity', 'Environment', 'Filesystem'] as const;

export const identityTypes = [
  'GoogleApplicationCredentials',
  'AzureServicePrincipalCredentials',
  'AzureWorkloadIdentityCredentials',
  'UpboundTokens',
  'AWSWebIdentityCredentials',
  'NebiusServiceAccountCredentials',
] as const;

export type Credentials = {
  source: (typeof credentialSources)[number];
  secretRef?: { name: string; namespace: string; key: string };
  env?: { name: string };
  fs?: { path: string };
};

export type CloudIdentity = Credentials & { type: (typeof identityTypes)[number] };

/** Any of the three kinds. */
export interface ProviderConfig extends LiveObject {
  spec: { credentials: Credentials; identity?: CloudIdentity };
  status?: { users?: number };
}

/** A chart, as its highest version describes it. */
export type ListedChart = {
  name: string;
  /** Highest first. */
  versions: string[];
  appVersion?: string;
  description?: string;
  category?: string;
  icon?: string;
  deprecated?: boolean;
};

export type HelmRepositoryStatus = PipelineStatus & {
  catalog?: { digest?: string; charts?: number; versions?: number; omittedCharts?: number; omittedVersions?: number };
  charts?: ListedChart[];
};

export interface HelmRepository extends LiveObject {
  spec: {
    url: string;
    secretRef?: { name: string };
    insecureSkipTLSVerify?: boolean;
    charts?: string[];
    paused?: boolean;
    syncPeriod?: string;
  };
  status?: HelmRepositoryStatus;
}
