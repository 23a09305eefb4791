import { canonicalJson, hasFields, isText, listOf, StrakeError } from '../../base/index.ts';
import { type AppRef, findRecord, loadRevisionWithMemo, type Placement } from '../../deploy/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import { type Fingerprint, isFingerprint } from '../../render/index.ts';

/** What is stored with a revision, so that another process can tell whether to render again. */
export type RenderMemo = {
  fingerprint: Fingerprint;
  /** The names of the inputs that were empty. */
  empty: string[];
  warnings: string[];
  /** Of the settings that made the stored resources out of the render. */
  placement: string;
};

export function isRenderMemo(value: unknown): value is RenderMemo {
  const texts = listOf(isText);
  return hasFields(value, { fingerprint: isFingerprint, empty: texts, warnings: texts, placement: isText });
}

/** For `RenderMemo.placement`. */
export function placementKey(placement: Partial<Placement> | undefined, filters?: readonly string[]): string {
  return canonicalJson([{ ...placement, map: Object.entries(placement?.map ?? {}) }, filters]);
}

/**
 * The last revision that came of a render rather than a rollback, with as much as the history has of it. A fault that
 * may pass is thrown, since going on without the revision would make new passwords.
 */
export async function recallRendered(client: KubeClient, app: AppRef, signal: AbortSignal) {
  const unlessUnreadable = (error: unknown) => {
    if (!(error instanceof StrakeError && ['forbidden', 'invalid'].includes(error.code))) throw error;
    return undefined;
  };
  const record = await findRecord(client, app, signal).catch(unlessUnreadable);
  const last = record?.head.revisions.findLast(({ description }) => !description.startsWith('rollback to '));
  if (!record || !last) return undefined;
  const stored = await loadRevisionWithMemo(client, record.head, last, signal).catch(unlessUnreadable);
  return { ...last, record, resources: stored?.content.resources, memo: stored?.memo };
}
