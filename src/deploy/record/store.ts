import { mapConcurrently, StrakeError, stringAt } from '../../base/index.ts';
import { builtin, type KubeClient } from '../../kube/index.ts';
import type { LiveObject } from '../../manifest/index.ts';
import { shortDigest } from '../digest.ts';
import { type AppRef, describeApp, isSameApp } from '../stamp.ts';
import {
  damagedRecord,
  headName,
  parseHead,
  recordLabel,
  stackLabel,
  stackLabelValue,
  unpackInventory,
} from './format.ts';
import { type AppRecord, checkAppName, type Head, newRecord } from './record.ts';

/** A record as it was read, with what a compare-and-swap of it needs. */
export interface StoredRecord extends AppRecord {
  object: LiveObject;
  parts: string[];
}

export async function findRecord(
  client: KubeClient,
  app: AppRef,
  signal?: AbortSignal,
): Promise<StoredRecord | undefined> {
  checkAppName(app.name);
  const get = (name: string) => client.get(builtin.configMap, { namespace: app.namespace, name }, { signal });
  let object = await get(headName(app));
  while (object) {
    const { parts = [] } = parseHead(object);
    const holders = parts.length === 0 ? [object] : await mapConcurrently(parts, 4, get);
    const missing = parts.find((_, index) => !holders[index]);
    if (!missing) return recordOf(app, object, holders);
    // A writer may have swapped the head and removed the old parts between our reads.
    const newer = await get(headName(app));
    if (newer?.metadata.resourceVersion === object.metadata.resourceVersion) {
      throw damagedRecord(object, `its part ${missing} is missing`);
    }
    object = newer;
  }
  return undefined;
}

/** The record that a head's ConfigMap holds, unless it is too large for that. It throws if that cannot be read. */
export function recordWithin(object: LiveObject): AppRecord | undefined {
  return parseHead(object).parts?.length ? undefined : recordOf(headOf(object).app, object, [object]);
}

/** `holders` are the ConfigMaps that its inventory lies in. */
function recordOf(app: AppRef, object: LiveObject, holders: readonly (LiveObject | undefined)[]): StoredRecord {
  const { parts = [], ...head } = parseHead(object);
  const pieces = holders.map((holder) => stringAt(holder, 'binaryData', 'inventory') ?? '');
  const { home = app.namespace, ...inventory } = unpackInventory(object, pieces);
  const isCopy = home !== app.namespace || !isSameApp(head.app, app);
  return { ...(isCopy ? emptyCopyOf(head, app) : { head, ...inventory }), object, parts };
}

/**
 * A record that was copied, or restored into another namespace, lists the original's objects, and its revisions would
 * deploy over them. So the copy opens as an app of its own that has nothing yet.
 */
function emptyCopyOf({ id, mirroredIn }: Head, app: AppRef): AppRecord {
  const { head, ...inventory } = newRecord(app);
  return { ...inventory, head: { ...head, id: shortDigest(`${id} ${describeApp(app)}`), mirroredIn } };
}

/** The head that a record's ConfigMap holds. It throws if that cannot be read. */
export function headOf(object: LiveObject): Head {
  const head = parseHead(object);
  const app = { ...head.app, namespace: object.metadata.namespace ?? '' };
  return isSameApp(head.app, app) ? head : emptyCopyOf(head, app).head;
}

export function noSuchApp(app: AppRef): StrakeError {
  return new StrakeError(`there is no ${describeApp(app)}`, {
    code: 'not-found',
    waysOn: ['strake list -A shows the apps of all namespaces; -n names one'],
  });
}

export interface ListOptions {
  /** All namespaces by default. */
  namespace?: string;
  /** Only the apps of this stack. */
  stack?: string;
  /** Picks by the record's own ConfigMap: its labels, its age. */
  filter?(record: LiveObject): boolean;
  /** A record that cannot be read is reported, and does not hide the others. */
  onUnreadable(error: StrakeError): void;
  signal?: AbortSignal;
}

export async function listApps(
  client: KubeClient,
  { namespace, stack, filter, onUnreadable, signal }: ListOptions,
): Promise<Head[]> {
  const labels = { [recordLabel]: 'head', ...(stack !== undefined && { [stackLabel]: stackLabelValue(stack) }) };
  const objects = await client.list(builtin.configMap, { namespace, labels, signal });
  return objects
    .filter((object) => filter?.(object) ?? true)
    .flatMap((object) => {
      try {
        return headOf(object);
      } catch (error) {
        if (!(error instanceof StrakeError)) throw error;
        onUnreadable(error);
        return [];
      }
    })
    .filter((head) => stack === undefined || head.stack?.name === stack);
}
