import { annotations, globalNamespace as usual } from '../../api/index.ts';
import { backoffMs, messageOf, sleep } from '../../base/index.ts';
import { clusterConfig } from '../../deploy/index.ts';
import { builtin } from '../../kube/index.ts';
import { controllerName, type Runtime } from '../runtime/index.ts';

/**
 * Clients merge the global catalog and make previews themselves, so they must learn where that catalog is and which raw
 * options every App gets. Both are noted on `strake-config`, which everyone may read, unless they are the defaults.
 */
export function announceSettings(runtime: Runtime): void {
  let announcing = Promise.resolve();
  runtime.onConfigured(() => {
    announcing = announcing.then(() => announce(runtime));
  });
}

async function announce(runtime: Runtime): Promise<void> {
  const { client, namespace, log, signal } = runtime;
  const name = { namespace, name: clusterConfig.name };
  for (let failures = 0; !signal.aborted; failures++) {
    const { globalNamespace, settings } = runtime;
    const wanted = {
      [annotations.globalNamespace]: globalNamespace === usual ? undefined : globalNamespace,
      [annotations.deployRawOptions]:
        settings.deployRawOptions.length > 0 ? JSON.stringify(settings.deployRawOptions) : undefined,
    };
    try {
      const config = await client.get(builtin.configMap, name, { metadataOnly: true, signal });
      const entries = Object.entries(wanted);
      if (entries.every(([key, value]) => config?.metadata.annotations?.[key] === value)) return;
      const notes = Object.fromEntries(entries.flatMap(([key, value]) => (value ? [[key, value]] : [])));
      const note = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { ...name, annotations: notes } };
      return void (await client.apply(builtin.configMap, note, { fieldManager: controllerName, signal }));
    } catch (error) {
      if (!signal.aborted) log.warn({ cause: messageOf(error) }, 'cannot announce the settings; trying again');
      await sleep(backoffMs(failures, 1000, 60_000), signal).catch(() => {});
    }
  }
}
