// Sets of fields as the API server keeps them in `managedFields`: a tree whose members are `f:NAME` for a field,
// `k:{KEYS}` or `v:VALUE` for a list item, and `.` for the map or list itself. An empty set stands for a whole value.
import { canonicalJson, isObject, type Json, type JsonObject, type JsonPath, valueAt } from '../../base/index.ts';
import type { ManagedFieldsEntry, Resource } from '../../manifest/index.ts';
import { withValue } from '../config/path-pattern.ts';
import { fieldManager } from '../stamp.ts';

export type FieldSet = JsonObject;

export function isOurEntry({ manager, operation, subresource }: ManagedFieldsEntry): boolean {
  return manager === fieldManager && operation === 'Apply' && !subresource;
}

export function ourEntry(object: Resource): ManagedFieldsEntry | undefined {
  return object.metadata.managedFields?.find(isOurEntry);
}

export function members(set: FieldSet): [string, FieldSet][] {
  return Object.entries(set).filter((entry): entry is [string, FieldSet] => entry[0] !== '.' && isObject(entry[1]));
}

export function isWhole(set: FieldSet): boolean {
  return Object.keys(set).length === 0;
}

/** The key or index in `value` that a member stands for, if it is there. */
export function stepTo(value: Json | undefined, member: string): string | number | undefined {
  const rest = member.slice(2);
  if (member.startsWith('f:')) return valueAt(value, rest) === undefined ? undefined : rest;
  if (!Array.isArray(value)) return undefined;
  const index = value.findIndex(standsFor(member));
  return index >= 0 ? index : undefined;
}

/** The test for the list items that a member stands for. */
export function standsFor(member: string): (item: Json) => boolean {
  const wanted: Json = JSON.parse(member.slice(2));
  return (item) => (member.startsWith('k:') ? hasKeys(item, wanted) : canonicalJson(item) === canonicalJson(wanted));
}

/** A manifest may leave a key to its default. The one that matters is a port's protocol. */
function hasKeys(item: Json, keys: Json): boolean {
  if (!isObject(item) || !isObject(keys)) return false;
  const given = Object.keys(keys).filter((key) => item[key] !== undefined);
  const protocolFits = keys.protocol === undefined || item.protocol !== undefined || keys.protocol === 'TCP';
  return given.length > 0 && protocolFits && given.every((key) => item[key] === keys[key]);
}

export function childOf(value: Json | undefined, member: string): Json | undefined {
  const step = stepTo(value, member);
  return step === undefined ? undefined : valueAt(value, step);
}

export function union(a: FieldSet, b: FieldSet): FieldSet {
  const result = { ...a };
  for (const [member, set] of Object.entries(b)) {
    const present = result[member];
    result[member] = isObject(present) && isObject(set) ? union(present, set) : set;
  }
  return result;
}

/** How a set holds the field at a path of `object`: by itself, as part of a value that is held whole, or not at all. */
export function holds(
  set: FieldSet | undefined,
  object: Json | undefined,
  path: JsonPath,
): 'itself' | 'within' | undefined {
  if (!set) return undefined;
  const [step, ...rest] = path;
  if (step === undefined) return 'itself';
  const inner = members(set).find(([member]) => stepTo(object, member) === step)?.[1];
  if (inner && rest.length > 0 && isWhole(inner)) return 'within';
  return holds(inner, valueAt(object, step), rest);
}

const untracked = [['apiVersion'], ['kind'], ['metadata', 'name'], ['metadata', 'namespace']];

/** A resource without the fields that name it, which are in nobody's set. */
export function trackedPart(resource: Resource): Resource {
  return untracked.reduce((rest, path) => withValue(rest, path, undefined), resource);
}

/** Whether every field of `value` is in the set, and so has been accepted by the server before. */
export function coversFields(set: FieldSet, value: Json | undefined): boolean {
  if (isWhole(set) || typeof value !== 'object' || value === null) return true;
  if (isObject(value)) {
    return Object.entries(value).every(([name, member]) => {
      const inner = set[`f:${name}`];
      return member === undefined || (isObject(inner) && coversFields(inner, member));
    });
  }
  const held = members(set).map(([member, inner]) => ({ index: stepTo(value, member), inner }));
  return value.every((item, index) => held.some((entry) => entry.index === index && coversFields(entry.inner, item)));
}
