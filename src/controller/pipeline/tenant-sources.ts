import { keyedData } from '../../api/index.ts';
import { listsNamespace } from '../../installs/index.ts';
import { builtin, type ResourceType } from '../../kube/index.ts';
import { type CloudIdentity, cloudLogin, type SourceContext } from '../../sources/index.ts';
import type { Run, Runtime } from '../runtime/index.ts';

/**
 * Fetches for whoever may write in a namespace: with that namespace's Secrets and ConfigMaps, and with nothing of the
 * controller's own but what the cluster's manager grants.
 */
export function tenantSources(runtime: Runtime, run: Run, namespace: string): SourceContext {
  const read = async (type: ResourceType, name: string) => {
    const object = await run.read(type, { namespace, name });
    return object && keyedData(object);
  };
  return {
    cache: runtime.cache,
    mask: run.mask,
    ambientCredentials: false,
    tenantGuard: true,
    secretsApart: true,
    network: runtime.settings.network,
    cloudIdentity: cloudIdentityFor(runtime, run, namespace),
    tenant: run.tenant,
    signal: run.signal,
    readConfigMap: (name) => read(builtin.configMap, name),
    readSecret: (name) => read(builtin.secret, name),
    onEvent(event) {
      if (event.type === 'warning') run.log.warn(event.message);
      if (event.type === 'retry') run.log.debug({ what: event.what, cause: event.cause }, 'fetching again');
    },
  };
}

/** Without a namespace, for an object that only the cluster's manager can write. */
export function cloudIdentityFor({ settings }: Runtime, run: Run, namespace: string | undefined): CloudIdentity {
  const isGranted = namespace === undefined || listsNamespace(settings.strakeConfig.cloudIdentityNamespaces, namespace);
  const identity: CloudIdentity = {
    isGranted,
    login: isGranted ? cloudLogin : async () => undefined,
    network: settings.network,
    wayOn: isGranted
      ? "check the controller's cloud identity: its log says why that gave no login"
      : `have the cluster's manager list ${namespace} under cloudIdentityNamespaces in strake-config`,
  };
  return run.standInForCloud?.(identity) ?? identity;
}
