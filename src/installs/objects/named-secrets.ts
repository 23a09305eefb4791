import { isObject, type Json, mapConcurrently, stringAt, uniqueBy } from '../../base/index.ts';
import { builtin, type KubeClient, type ObjectName, unlessForbidden } from '../../kube/index.ts';
import type { Mask } from '../../mask/index.ts';

interface Declaration {
  metadata: { namespace?: string };
  spec: object;
}

/**
 * Adds the Secrets that an App, an install or a Release names, as far as the client may read them. Its revisions need
 * not tell what came from those: its identity may have no right to a history.
 */
export async function addNamedSecrets(
  mask: Mask,
  client: KubeClient,
  { metadata, spec }: Declaration,
  signal: AbortSignal,
): Promise<void> {
  const names = referencesIn(spec as Json).map(({ name, namespace }) => ({
    name,
    namespace: metadata.namespace ?? namespace,
  }));
  const distinct = uniqueBy(names, ({ namespace, name }) => `${namespace}/${name}`);
  await mapConcurrently(distinct, 4, async (name) => {
    const secret = await client.get(builtin.secret, name, { signal }).catch(unlessForbidden);
    mask.allowName(name.name);
    if (secret) mask.addSecret(secret);
  });
}

function referencesIn(value: Json | undefined): ObjectName[] {
  if (Array.isArray(value)) return value.flatMap(referencesIn);
  if (!isObject(value)) return [];
  return Object.entries(value).flatMap(([key, member]) => {
    // A chart's inline values may have fields of the same names.
    if (key === 'values' && isObject(member)) return [];
    const name = /^secret(?:Key)?Ref$/.test(key) && stringAt(member, 'name');
    if (!name) return referencesIn(member);
    return /^[a-z\d][a-z\d.-]*$/.test(name) ? [{ name, namespace: stringAt(member, 'namespace') }] : [];
  });
}
