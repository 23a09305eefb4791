import { deleteApp, type RunCallbacks, type RunResult } from '../../deploy/index.ts';
import { builtin, type KubeClient, unlessForbidden } from '../../kube/index.ts';
import type { Orphan } from './find.ts';

/** Deletes what an app has left, as the caller. Of an orphan in another cluster, only the note goes. */
export async function deleteOrphan(client: KubeClient, orphan: Orphan, options: RunCallbacks): Promise<RunResult> {
  const { id, app, lastKnownRecord, server, note } = orphan;
  // A newer app may have taken the name, and its record must not be the one that is followed.
  const ref = lastKnownRecord ? { ...app, name: `orphan-${id}` } : app;
  const result: RunResult = server
    ? { outcome: 'absent', changes: [] }
    : await deleteApp(client, { ...options, app: ref, policy: {}, lastKnownRecord });
  if (note && result.outcome !== 'declined') {
    await client.delete(builtin.configMap, note, { signal: options.signal }).catch(unlessForbidden);
  }
  return result;
}
