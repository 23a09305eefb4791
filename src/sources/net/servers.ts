// Keeps a login to the servers that its owner gave it for.
import type { KeyedData } from '../context.ts';
import { canonicalRegistry } from '../oci/reference.ts';

/** A host with its port. The scheme is kept where it means no encryption, or that the host is a bucket. */
export function serverOf(address: string): string {
  if (!address.includes('://') || !URL.canParse(address)) {
    // A registry, or git's `user@host:path`.
    return canonicalRegistry(/^(?:[\w.+-]+@)?((?:\[[^\]]*\]|[^/:]*)(?::\d+(?=\/|$))?)/.exec(address)?.[1] ?? address);
  }
  const { protocol, host } = new URL(address);
  return ['http:', 'git:', 's3:'].includes(protocol) ? `${protocol}//${host}` : canonicalRegistry(host);
}

/** A certificate is sent nowhere, and a Docker config names the server of each of its logins. */
const harmlessKeys = ['ca.crt', '.dockerconfigjson', '.dockercfg'];

export function mayBeSentTo({ data, servers }: KeyedData, address: string): boolean {
  if (!servers || Object.keys(data).every((key) => harmlessKeys.includes(key))) return true;
  const server = serverOf(address);
  return servers.map(serverOf).some((given) => given === server || given === `http://${server}`);
}
