import { type ManagerSettings, parseSettings, strakeValuesOf, valuesOf } from '../../installs/index.ts';
import { builtin, type KubeClient } from '../../kube/index.ts';
import type { Inputs } from './inputs.ts';
import type { Log } from './log.ts';

interface Home {
  client: KubeClient;
  inputs: Inputs;
  namespace: string;
  log: Log;
  signal: AbortSignal;
}

/** Reads the settings, and calls `onChange` whenever their objects change from then on. */
export async function loadSettings(home: Home, onChange: { wake(): void }): Promise<ManagerSettings> {
  const { client, inputs, namespace, log, signal } = home;
  const read = (type: typeof builtin.secret, name: string) =>
    inputs.read(onChange, type, { namespace, name }, { notBefore: performance.now(), signal });
  const [secret, configMap, strake] = await Promise.all([
    read(builtin.secret, 'kapp-controller-config'),
    read(builtin.configMap, 'kapp-controller-config'),
    read(builtin.configMap, 'strake-config'),
  ]);
  const sources = {
    carvel: valuesOf(secret ?? configMap),
    strake: strakeValuesOf(strake),
    where: `the ConfigMap ${namespace}/strake-config`,
    apiHost: new URL(client.server).hostname,
  };
  return parseSettings(sources, (key, problem) => log.error({ key, problem }, 'a setting cannot be read'));
}
