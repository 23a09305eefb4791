import { canonicalJson, isObject, type Json, type JsonObject, type JsonPath, omit, valueAt } from '../../base/index.ts';
import { identityOf, isCustomResource, type Resource } from '../../manifest/index.ts';
import { toolAnnotations } from '../prepare/normalize.ts';
import { appLabel, fieldManager } from '../stamp.ts';
import { gapsBetween } from './align.ts';
import type { FieldChange, FieldPath } from './field-change.ts';
import { type KeyedItems, keyBoth } from './item-keys.ts';
import { hunksBetween } from './lines.ts';
import { Masked, mask, redact, unmask } from './mask.ts';
import { asStored, secretPaths } from './secrets.ts';

/**
 * What differs between two states of an object, apart from bookkeeping. Without one of them, the one change is the
 * whole object. Nothing of a Secret's values, or of what lies at `maskedPaths`, is in the result.
 */
export function diffObjects(
  before: Resource | undefined,
  after: Resource | undefined,
  maskedPaths: readonly JsonPath[],
): FieldChange[] {
  return Array.from(changesBetween(before, after, maskedPaths), byLine);
}

/** Whether `diffObjects` would show anything. */
export function differ(before: Resource, after: Resource): boolean {
  return !changesBetween(before, after, []).next().done;
}

function byLine(change: FieldChange): FieldChange {
  if (change.type !== 'changed') return change;
  const { path, before, after } = change;
  const isText = typeof before === 'string' && typeof after === 'string';
  return isText && (before.includes('\n') || after.includes('\n'))
    ? { type: 'edited', path, hunks: hunksBetween(before, after) }
    : change;
}

function changesBetween(
  before: Resource | undefined,
  after: Resource | undefined,
  maskedPaths: readonly JsonPath[],
): Changes {
  const showsStatus = hasOwnStatus(before) || hasOwnStatus(after);
  const prepare = (object: Resource) =>
    mask(withoutBookkeeping(before && after ? asStored(object) : object, showsStatus), [
      ...secretPaths(object),
      ...maskedPaths,
    ]);
  return changesAt([], before && prepare(before), after && prepare(after));
}

/** Each field in which `after` differs, with the value that it has `before`, if any. Nothing is masked. */
export function editedValues(before: Resource, after: Resource): string[] {
  const showsStatus = hasOwnStatus(before) || hasOwnStatus(after);
  const changes = changesAt([], withoutBookkeeping(before, showsStatus), withoutBookkeeping(after, showsStatus));
  // A map that comes or goes counts key by key, as it would if another writer had a key of its own in it.
  const byKey = (path: FieldPath, value: Json | undefined, isOld: boolean): string[] =>
    isObject(value)
      ? Object.entries(value).flatMap(([key, member]) => byKey([...path, key], member, isOld))
      : [canonicalJson(isOld ? [...path, { value }] : [...path])];
  return [...changes]
    .flatMap((change) => {
      if (change.type === 'added' || change.type === 'removed')
        return byKey(change.path, change.value, change.type === 'removed');
      return JSON.stringify({ ...change, after: undefined });
    })
    .sort();
}

function withoutBookkeeping(object: Resource, showsStatus: boolean): JsonObject {
  const { apiVersion, kind, metadata, ...body } = object;
  const { labels = {}, annotations = {} } = metadata;
  const unlessEmpty = (map: JsonObject) => (Object.keys(map).length > 0 ? map : undefined);
  return {
    apiVersion,
    kind,
    metadata: {
      ...omit(metadata, ['managedFields', 'resourceVersion', 'uid', 'generation', 'creationTimestamp', 'selfLink']),
      labels: unlessEmpty(omit(labels, [appLabel])),
      annotations: unlessEmpty(omit(annotations, toolAnnotations)),
    },
    ...omit(body, showsStatus ? [] : ['status']),
  };
}

/** Whether `status` is plain data from a manifest, and no controller's report. */
function hasOwnStatus(object: Resource | undefined): boolean {
  if (object?.status === undefined || !isCustomResource(identityOf(object))) return false;
  const { managedFields } = object.metadata;
  return (
    !managedFields || managedFields.some(({ manager, fieldsV1 }) => manager === fieldManager && fieldsV1?.['f:status'])
  );
}

type Changes = Generator<FieldChange>;

function* changesAt(path: FieldPath, before: Json | undefined, after: Json | undefined): Changes {
  if (before === after) return;
  if (before === undefined || after === undefined) {
    yield { type: before === undefined ? 'added' : 'removed', path, value: redact(before ?? after ?? null) };
  } else if (before instanceof Masked || after instanceof Masked) {
    if (!isSame(unmask(before), unmask(after))) yield { type: 'masked', path };
  } else if (isObject(before) && isObject(after)) {
    for (const key of new Set([...Object.keys(before), ...Object.keys(after)])) {
      const [old, next] = [valueAt(before, key), valueAt(after, key)];
      if (old !== next) yield* changesAt([...path, key], old, next);
    }
  } else if (Array.isArray(before) && Array.isArray(after) && before.length > 0 && after.length > 0) {
    const keyed = keyBoth(before, after);
    yield* keyed ? keyedChanges(path, ...keyed) : positionalChanges(path, before, after);
  } else if (!isSame(before, after)) {
    yield { type: 'changed', path, before: redact(before), after: redact(after) };
  }
}

function isSame(one: Json, other: Json): boolean {
  return typeof one === 'string' ? one === other : canonicalJson(one) === canonicalJson(other);
}

function* keyedChanges(path: FieldPath, before: KeyedItems, after: KeyedItems): Changes {
  const keptKeys = (items: KeyedItems, others: KeyedItems) =>
    [...items].filter(([id]) => others.has(id)).map(([, { key }]) => key);
  const order = { before: keptKeys(before, after), after: keptKeys(after, before) };
  if (JSON.stringify(order.before) !== JSON.stringify(order.after)) yield { type: 'reordered', path, ...order };
  for (const [id, { key, item }] of before) if (!after.has(id)) yield* changesAt([...path, key], item, undefined);
  for (const [id, { key, item }] of after) yield* changesAt([...path, key], before.get(id)?.item, item);
}

/** A removed item has its old index, any other its new one. */
function* positionalChanges(path: FieldPath, before: readonly Json[], after: readonly Json[]): Changes {
  for (const gap of gapsBetween(before.map(canonicalJson), after.map(canonicalJson))) {
    let [[i, beforeEnd], [j, afterEnd]] = [gap.before, gap.after];
    // As many items came as went: each was most likely edited in place.
    if (beforeEnd - i === afterEnd - j) while (j < afterEnd) yield* changesAt([...path, j], before[i++], after[j++]);
    for (; i < beforeEnd; i++) yield* changesAt([...path, i], before[i], undefined);
    for (; j < afterEnd; j++) yield* changesAt([...path, j], undefined, after[j]);
  }
}
