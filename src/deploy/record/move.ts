// Gives a record another name: for a rename, or for a move between the command line and the controller. The id stays,
// and with it the objects, the inventory's parts and the history. Each head names the other until the old one is gone.
import { StrakeError } from '../../base/index.ts';
import { builtin, hasStatus, type KubeClient } from '../../kube/index.ts';
import { type AppRef, describeApp, fieldManager } from '../stamp.ts';
import { declaredInLabel, formatVersion, headName, remoteLabel, stackLabel } from './format.ts';
import { newLease } from './lease.ts';
import { type Head, randomToken } from './record.ts';
import { findRecord, type StoredRecord } from './store.ts';

/** The record as it will be under its new name. A stack has only apps of the command line. */
export function asMoved(old: StoredRecord, app: AppRef): StoredRecord {
  const { head } = old;
  const stack = head.app.kind === app.kind ? head.stack : undefined;
  return { ...old, head: { ...head, app, stack, lease: undefined, movedTo: undefined, movedFrom: head.app } };
}

/** Undefined if the record has changed since it was read. */
export async function moveRecord(
  client: KubeClient,
  old: StoredRecord,
  app: AppRef,
  signal: AbortSignal,
): Promise<StoredRecord | undefined> {
  const request = { fieldManager, signal };
  const dataOf = (head: Head) => ({
    format: String(formatVersion),
    head: JSON.stringify({ ...head, parts: old.parts.length > 0 ? old.parts : undefined }),
  });
  const moved = asMoved(old, app);
  const { [declaredInLabel]: _, [remoteLabel]: __, [stackLabel]: stack, ...labels } = old.object.metadata.labels ?? {};
  const metadata = {
    namespace: app.namespace,
    name: headName(app),
    labels: { ...labels, ...(moved.head.stack && stack && { [stackLabel]: stack }) },
    annotations: old.object.metadata.annotations,
  };
  try {
    const leaving = { ...old.head, movedTo: app, run: randomToken(), lease: newLease(client.serverTime()) };
    await client.replace(builtin.configMap, { ...old.object, data: dataOf(leaving) }, request);
    moved.object = await client.create(
      builtin.configMap,
      { ...old.object, metadata, data: dataOf(moved.head) },
      request,
    );
  } catch (error) {
    if (hasStatus(error, 409) || hasStatus(error, 404)) return undefined;
    throw error;
  }
  await removeHead(client, old, signal);
  return moved;
}

/** Removes the old head that a move has left because it was cut short. True if `stored` itself was that head. */
export async function finishMove(client: KubeClient, stored: StoredRecord, signal: AbortSignal): Promise<boolean> {
  const twinAt = async (app: AppRef | undefined) => {
    const twin = app && (await findRecord(client, app, signal));
    return twin?.head.id === stored.head.id ? twin : undefined;
  };
  const leftover = (await twinAt(stored.head.movedTo)) ? stored : await twinAt(stored.head.movedFrom);
  if (leftover) await removeHead(client, leftover, signal);
  return leftover === stored;
}

async function removeHead(client: KubeClient, { object }: StoredRecord, signal: AbortSignal): Promise<void> {
  await client.delete(builtin.configMap, object.metadata, { preconditions: { uid: object.metadata.uid }, signal });
}

export function bothExist(old: AppRef, app: AppRef): StrakeError {
  return new StrakeError(`both ${describeApp(old)} and ${describeApp(app)} exist`, {
    code: 'exists',
    waysOn: [
      { kind: 'adoptFrom', goal: 'move objects between them', value: `${old.namespace}/${old.name}` },
      'delete one of them',
    ],
  });
}
