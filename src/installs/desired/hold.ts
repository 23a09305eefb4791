import { type AppRef, findRecord, recallRevision, type StoredDeploy } from '../../deploy/index.ts';
import type { KubeClient } from '../../kube/index.ts';

/** The revision that `spec.rollback` names, and how the history describes its deploy. It needs no source. */
export async function recallHeld(
  client: KubeClient,
  app: AppRef,
  number: number,
  signal: AbortSignal,
): Promise<StoredDeploy> {
  const description = `rollback to revision ${number}`;
  const revisions = (await findRecord(client, app, signal))?.head.revisions ?? [];
  // The rollback is a revision itself, and may have pushed the one that it copies out of the history.
  const copy = revisions.some((revision) => revision.number === number)
    ? undefined
    : revisions.findLast((revision) => revision.description === description);
  const stored = await recallRevision(client, app, copy?.number ?? number, signal);
  return { ...stored, input: { ...stored.input, rollback: true, description } };
}
