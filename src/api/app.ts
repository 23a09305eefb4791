import type { JsonObject } from '../base/index.ts';
import type { LiveObject } from '../manifest/index.ts';
import type { ConnectionSpec } from './connection.ts';
import type { Dependency } from './dependencies.ts';
import type { DeployedStatus, PipelineStatus, StepStatus } from './status.ts';

export type ClusterRef = { namespace?: string; kubeconfigSecretRef?: { name?: string; key?: string } };

/** The fields that a PackageInstall hands to its App. */
export type RunSettings = ConnectionSpec & {
  serviceAccountName?: string;
  cluster?: ClusterRef;
  defaultNamespace?: string;
  paused?: boolean;
  canceled?: boolean;
  noopDelete?: boolean;
  syncPeriod?: string;

  /** Strake's addition: deploys this revision of the history, with no fetch or render, until it is taken out. */
  rollback?: { revision: number };
  /** Strake's addition: how often a failing upgrade is tried and rolled back before it is given up. */
  rollbackLimit?: number;
};

export type KappDeploy = {
  intoNs?: string;
  mapNs?: string[];
  rawOptions?: string[];
  delete?: { rawOptions?: string[] };
  inspect?: { rawOptions?: string[] };
};

export type AppSpec = RunSettings & {
  /** For `parseFetchSteps`. */
  fetch?: JsonObject[];
  /** For `parseTemplateSteps`. */
  template?: JsonObject[];
  deploy?: { kapp?: KappDeploy }[];
  /** Strake's addition. The App of a PackageInstall goes by the install's. */
  dependsOn?: Dependency[];
};

export type AppStatus = PipelineStatus &
  DeployedStatus & { inspect?: StepStatus & { stdout?: string }; managedAppName?: string };

export interface App extends LiveObject {
  spec: AppSpec;
  status?: AppStatus;
}
