import { carvelDefinitions, globalNamespace, helmDefinitions } from '../../api/index.ts';
import type { Resource } from '../../manifest/index.ts';
import { type DashboardInstall, dashboardResources } from './dashboard.ts';
import { controllerDeployment, type DeploymentOptions } from './deployment.ts';
import { controllerRbac, userRbac } from './rbac.ts';
import { type Readers, readersOfUnknownCluster } from './readers.ts';

export const systemNamespace = 'strake-system';

function namespace(name: string, labels?: Record<string, string>): Resource {
  return { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } };
}

export function apiResources(): Resource[] {
  return [
    namespace(systemNamespace, { 'pod-security.kubernetes.io/enforce': 'restricted' }),
    namespace(globalNamespace),
    ...carvelDefinitions(),
    ...helmDefinitions(),
  ];
}

/** What a cluster needs whose controller runs outside it, with rights of its own. */
export function resourcesWithoutController(readers: Readers): Resource[] {
  return [...apiResources(), ...userRbac(systemNamespace, readers)];
}

/** Without a deployment, everything but the controller's pods. */
export function controllerResources(
  deployment?: DeploymentOptions & { watchGroups?: readonly string[] },
  dashboard?: DashboardInstall,
  readers = readersOfUnknownCluster(),
): Resource[] {
  const pods = deployment ? [controllerDeployment(systemNamespace, deployment)] : [];
  const site = deployment && dashboard ? dashboardResources(systemNamespace, deployment, dashboard) : [];
  return [
    ...resourcesWithoutController(readers),
    ...controllerRbac(systemNamespace, deployment?.watchGroups, deployment?.cloudIdentity),
    ...pods,
    ...site,
  ];
}
