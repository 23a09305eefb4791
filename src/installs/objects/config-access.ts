// Whether a Release may use the provider config that it names.

import { annotations, type ConfigRef, helmKinds, type ProviderConfig } from '../../api/index.ts';
import { StrakeError } from '../../base/index.ts';
import type { ManagerSettings } from '../desired/manager-settings.ts';
import { listsNamespace } from '../desired/pull-secrets.ts';

export const configTypes = [helmKinds.legacyProviderConfig, helmKinds.clusterProviderConfig, helmKinds.providerConfig];

export function describeConfig({
  kind,
  metadata: { namespace, name },
}: Pick<ProviderConfig, 'kind'> & { metadata: Omit<ConfigRef, 'type'> }): string {
  return `the ${kind} ${namespace ? `${namespace}/` : ''}${name}`;
}

/** Whoever may write in such a namespace counts as the cluster's manager. */
export function trusts({ strakeConfig }: ManagerSettings, namespace: string): boolean {
  return listsNamespace(strakeConfig.trustedNamespaces, namespace);
}

/** A tenant may use the controller's own credentials only where the cluster's manager has allowed that. */
export function checkAccess(config: ProviderConfig, tenant: string | undefined, settings: ManagerSettings): void {
  const isTrusted = tenant !== undefined && trusts(settings, tenant);
  const sources = [config.spec.credentials.source, config.spec.identity?.source];
  if (config.metadata.namespace) {
    const borrowed = sources.find((source) => source && source !== 'Secret');
    if (!borrowed || isTrusted) return;
    throw new StrakeError(
      `${describeConfig(config)} has the source ${borrowed}, and a namespaced config may only use a Secret`,
      {
        code: 'forbidden',
        waysOn: [
          "set the Release's spec.serviceAccountName instead, or use a ClusterProviderConfig",
          `have the cluster's manager list ${tenant} under trustedNamespaces in strake-config`,
        ],
      },
    );
  }
  const isOpen = isTrusted || !sources.includes('InjectedIdentity');
  const allowed = config.metadata.annotations?.[annotations.allowedNamespaces] ?? (isOpen ? '*' : '');
  if (!tenant || listsNamespace(allowed, tenant)) return;
  throw new StrakeError(`${describeConfig(config)} is not open to the namespace ${tenant}`, {
    code: 'forbidden',
    waysOn: [
      'set spec.serviceAccountName instead',
      `have the cluster's manager list ${tenant} in the config's annotation ${annotations.allowedNamespaces}`,
    ],
  });
}
