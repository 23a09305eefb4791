import { StrakeError } from '../../base/index.ts';
import { builtin, type KubeClient } from '../../kube/index.ts';
import { type AppRef, describeApp, fieldManager } from '../stamp.ts';
import { formatVersion, headName } from './format.ts';
import { findRecord, type StoredRecord } from './store.ts';

/**
 * Moves a record to a new name. The id stays, and with it the objects, the parts and the history. Safe to repeat: if it
 * is cut short, two heads with one id are left, and the next call removes the old one.
 */
export async function renameRecord(
  client: KubeClient,
  old: StoredRecord,
  app: AppRef,
  signal: AbortSignal,
): Promise<void> {
  const present = await findRecord(client, app, signal);
  if (present && present.head.id !== old.head.id) {
    throw new StrakeError(`both ${describeApp(old.head.app)} and ${describeApp(app)} exist`, {
      code: 'exists',
      waysOn: [
        {
          kind: 'adoptFrom',
          goal: 'move objects between them',
          value: `${old.head.app.namespace}/${old.head.app.name}`,
        },
        'delete one of them',
      ],
    });
  }
  const { labels, annotations, uid, resourceVersion } = old.object.metadata;
  if (!present) {
    const head = JSON.stringify({ ...old.head, app, parts: old.parts.length > 0 ? old.parts : undefined });
    const metadata = { namespace: app.namespace, name: headName(app), labels, annotations };
    await client.create(
      builtin.configMap,
      { ...old.object, metadata, data: { format: String(formatVersion), head } },
      { fieldManager, signal },
    );
  }
  await client.delete(builtin.configMap, old.object.metadata, { preconditions: { uid, resourceVersion }, signal });
}
