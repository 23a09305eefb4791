import { StrakeError } from '../../base/index.ts';
import { type AppRef, findRecord, loadRevisionWithMemo } from '../../deploy/index.ts';
import type { KubeClient } from '../../kube/index.ts';

/**
 * The last revision that came of a render rather than a rollback, with as much as the history has of it. A fault that
 * may pass is thrown, since going on without the revision would make new passwords.
 */
export async function recallRendered(client: KubeClient, app: AppRef, signal: AbortSignal) {
  const unlessUnreadable = (error: unknown) => {
    if (!(error instanceof StrakeError && ['forbidden', 'invalid'].includes(error.code))) throw error;
    return undefined;
  };
  const head = (await findRecord(client, app, signal).catch(unlessUnreadable))?.head;
  const last = head?.revisions.findLast(({ description }) => !description.startsWith('rollback to '));
  if (!head || !last) return undefined;
  const stored = await loadRevisionWithMemo(client, head, last, signal).catch(unlessUnreadable);
  return { ...last, resources: stored?.content.resources, memo: stored?.memo };
}
