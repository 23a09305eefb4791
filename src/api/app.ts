import type { JsonObject } from '../base/index.ts';
import type { LiveObject } from '../manifest/index.ts';
import type { ConnectionSpec } from './connection.ts';
import type { DeployedStatus, PipelineStatus, StepStatus } from './status.ts';

export type ClusterRef = { namespace?: string; kubeconfigSecretRef?: { name?: string; key?: string } };

/** Another object of the same kind; in the same namespace by default. */
export type Dependency = { name: string; namespace?: string };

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
};

export type AppStatus = PipelineStatus &
  DeployedStatus & { inspect?: StepStatus & { stdout?: string }; managedAppName?: string };

export interface App extends LiveObject {
  spec: AppSpec;
  status?: AppStatus;
}
