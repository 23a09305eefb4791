import type { Command } from 'commander';
import { carvel } from '../../api/index.ts';
import { listInstalls } from '../../installs/index.ts';
import { builtin, type KubeClient, loadKubeconfig, type ResourceType } from '../../kube/index.ts';
import { connect } from '../connect.ts';

/** A key press must not hang on a cluster that is away. */
const timeoutMs = 3000;

type Lookup = (client: KubeClient, namespace: string, signal: AbortSignal) => Promise<string[]>;

function objectsOf(type: ResourceType): Lookup {
  return async (client, namespace, signal) => {
    const objects = await client.list(type, {
      namespace: type.namespaced ? namespace : undefined,
      metadataOnly: true,
      signal,
    });
    return objects.map(({ metadata }) => metadata.name);
  };
}

const installs: Lookup = async (client, namespace, signal) =>
  (await listInstalls({ client, signal }, namespace)).listings.map(({ summary }) => summary.name);

function lookupFor(flag: string, command: Command): Lookup | undefined {
  if (['namespace', 'app-namespace', 'into-ns'].includes(flag)) return objectsOf(builtin.namespace);
  if (flag === 'app') return command.parent?.name() === 'app' ? objectsOf(carvel.app) : installs;
  if (flag === 'package-install') return objectsOf(carvel.packageInstall);
  return flag === 'repository' ? objectsOf(carvel.packageRepository) : undefined;
}

/** The names that a flag can take, from the cluster that the flags before it name. Any failure gives none. */
export async function namesFor(flag: string, command: Command, flags: Record<string, string>): Promise<string[]> {
  try {
    if (flag === 'context') return [...loadKubeconfig(flags).contexts.keys()];
    const lookup = lookupFor(flag, command);
    if (!lookup) return [];
    const client = await connect(flags);
    const names = lookup(client, flags.namespace || client.namespace, AbortSignal.timeout(timeoutMs));
    return [...new Set(await names.finally(() => client.close()))];
  } catch {
    return [];
  }
}
