import { annotations, globalNamespace as usual } from '../../api/index.ts';
import { backoffMs, messageOf, sleep } from '../../base/index.ts';
import { clusterConfig } from '../../deploy/index.ts';
import { builtin } from '../../kube/index.ts';
import { controllerName, type Runtime } from '../runtime/index.ts';

/** Clients merge the global catalog themselves, so they must learn where it is. The usual place needs no word. */
export async function announceGlobalNamespace({ client, namespace, globalNamespace, log, signal }: Runtime) {
  const name = { namespace, name: clusterConfig.name };
  const wanted = globalNamespace === usual ? undefined : globalNamespace;
  for (let failures = 0; !signal.aborted; failures++) {
    try {
      const config = await client.get(builtin.configMap, name, { metadataOnly: true, signal });
      if (config?.metadata.annotations?.[annotations.globalNamespace] === wanted) return;
      const metadata = { ...name, annotations: wanted ? { [annotations.globalNamespace]: wanted } : undefined };
      const note = { apiVersion: 'v1', kind: 'ConfigMap', metadata };
      return void (await client.apply(builtin.configMap, note, { fieldManager: controllerName, signal }));
    } catch (error) {
      if (!signal.aborted) log.warn({ cause: messageOf(error) }, 'cannot name the global namespace; trying again');
      await sleep(backoffMs(failures, 1000, 60_000), signal).catch(() => {});
    }
  }
}
