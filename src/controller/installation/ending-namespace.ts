import { StrakeError } from '../../base/index.ts';
import { builtin, unlessForbidden } from '../../kube/index.ts';
import type { Destination } from '../clusters/index.ts';

/**
 * A namespace that is being deleted takes nothing new, and may have lost the record already, without which the app's
 * own objects would pass for a stranger's. In its own cluster the controller looks, since few accounts may.
 */
export async function refuseEndingNamespace(
  { cluster, namespace: name }: Destination,
  signal: AbortSignal,
): Promise<void> {
  const namespace = await cluster.client
    .get(builtin.namespace, { name }, { metadataOnly: true, signal })
    .catch(unlessForbidden);
  if (!namespace?.metadata.deletionTimestamp) return;
  throw new StrakeError(`the namespace ${name} is being deleted, so nothing is deployed or repaired`, {
    code: 'conflict',
  });
}
