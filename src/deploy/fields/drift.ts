import {
  canonicalJson,
  isObject,
  type Json,
  type JsonObject,
  objectAt,
  objectsAt,
  stringAt,
  valueAt,
} from '../../base/index.ts';
import type { LiveObject, Resource } from '../../manifest/index.ts';
import { shortDigest } from '../digest.ts';
import type { Entry } from '../record/record.ts';
import { childOf, type FieldSet, isOurEntry, isWhole, members, ourEntry, stepTo, trackedPart } from './field-set.ts';

/**
 * What the inventory notes of an object right after a write, from the write's own reply. Whoever edits or removes a
 * field takes it out of our `managedFields` entry, so metadata alone shows drift; adding a field of their own does not.
 */
export function baselineOf(object: LiveObject): Pick<Entry, 'uid' | 'fingerprint' | 'generation' | 'appliedAt'> {
  const { uid, generation } = object.metadata;
  return { uid, generation, fingerprint: fingerprintOf(object), appliedAt: ourEntry(object)?.time };
}

/** Our own later writes leave the fingerprint as it is, and a record that was restored from a backup knows nothing of them. */
export function isNewerThanRecord(live: LiveObject, { appliedAt }: Entry): boolean {
  return appliedAt !== undefined && (ourEntry(live)?.time ?? '') > appliedAt;
}

export function fingerprintOf(object: LiveObject): string {
  return shortDigest(JSON.stringify(ourEntry(object)?.fieldsV1 ?? null));
}

/** Whoever applies a Secret's `stringData` changes a value without taking it from us, so no fingerprint shows it. */
export function hasUnseenWriter({ metadata }: LiveObject): boolean {
  return metadata.managedFields?.some(({ fieldsV1 }) => objectAt(fieldsV1, 'f:stringData')) ?? false;
}

/** Who wrote to the object last, other than Strake and those who report its status. */
export function lastEditor(object: LiveObject): string | undefined {
  const others = object.metadata.managedFields?.filter((entry) => !isOurEntry(entry) && entry.subresource !== 'status');
  return others?.toSorted((a, b) => (a.time ?? '').localeCompare(b.time ?? '')).at(-1)?.manager;
}

/** Whether `live` is free of the edits that `managedFields` does not show, above all a change in the order of a list. */
export function keepsOrder(desired: Json | undefined, live: Json | undefined): boolean {
  if (isObject(desired)) {
    const isKept = ([key, value]: [string, Json | undefined]) => keepsOrder(value, valueAt(live, key));
    return !mayHideEdit(desired, live) && Object.entries(desired).every(isKept);
  }
  if (!Array.isArray(desired) || !Array.isArray(live)) return true;
  let from = 0;
  return desired.every((item) => {
    const name = stringAt(item, 'name');
    if (name === undefined) return true;
    from = live.findIndex((other, index) => index >= from && stringAt(other, 'name') === name) + 1;
    return from > 0 && keepsOrder(item, live[from - 1]);
  });
}

/**
 * Our entry shows no edit of a variable that another tool left repeated, nor a source in the place of an empty value,
 * which the server does not store.
 */
function mayHideEdit(desired: JsonObject, live: Json | undefined): boolean {
  if (!desired.env) return false;
  const present = objectsAt(live, 'env');
  return objectsAt(desired, 'env').some(({ name, value, valueFrom }) => {
    const namesakes = present.filter((variable) => variable.name === name);
    return namesakes.length > 1 || (value === '' && !valueFrom && namesakes[0]?.valueFrom !== undefined);
  });
}

/** Whether applying `desired` would change nothing: each of its fields is still ours, and so has the value that we gave it. */
export function isIntact(desired: Resource, live: LiveObject): boolean {
  return isHeld(ourEntry(live)?.fieldsV1 ?? {}, trackedPart(desired), live) && keepsOrder(desired, live);
}

function isHeld(set: FieldSet, desired: Json | undefined, live: Json | undefined): boolean {
  if (Array.isArray(desired)) {
    const held = new Map(members(set).map(([member, inner]) => [stepTo(desired, member), { member, inner }]));
    const isItemHeld = (item: Json, index: number) => {
      const found = held.get(index);
      return found !== undefined && isHeld(found.inner, item, childOf(live, found.member));
    };
    return isWhole(set) || desired.every(isItemHeld);
  }
  if (!isObject(desired)) return true;
  return Object.entries(desired).every(([name, value]) => {
    const [inner, present] = [set[`f:${name}`], valueAt(live, name)];
    if (value === undefined || asksForNothing(name, value)) return true;
    // A map that has lost all its fields looks like one that is held whole.
    if (isWhole(set)) return present !== undefined && canonicalJson(value) === canonicalJson(present);
    return isObject(inner) && isHeld(inner, value, present);
  });
}

/** Whoever adds the first entry takes over the empty map. Other empty maps, such as a selector, have a meaning. */
function asksForNothing(name: string, value: Json): boolean {
  return (name === 'annotations' || name === 'labels') && isObject(value) && Object.keys(value).length === 0;
}

export function hasSameData(desired: Resource, live: Resource): boolean {
  return Object.entries(objectAt(desired, 'data') ?? {}).every(([key, value]) => valueAt(live, 'data', key) === value);
}

/** Whether `live` has every value of `desired`. What the server has filled in besides does not count. */
export function contains(live: Json | undefined, desired: Json | undefined): boolean {
  if (isObject(desired)) return Object.entries(desired).every(([key, value]) => contains(valueAt(live, key), value));
  if (!Array.isArray(desired)) return desired === undefined || live === desired;
  const items = Array.isArray(live) ? live : [];
  return items.length === desired.length && desired.every((item, index) => contains(items[index], item));
}
