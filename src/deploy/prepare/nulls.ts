// Templates print a missing value as null. A create takes that for an absent field, but in a list or a map of texts for
// the empty text. Apply would take a null field from whoever filled it, and refuses a null in a list with keys.
import { isObject, type Json, type JsonObject } from '../../base/index.ts';

/** The lists of texts in which the server accepts an empty one. In any other, a null item is left out. */
const textLists = new Set([
  ...['args', 'command', 'add', 'drop', 'values', 'mountOptions', 'audiences', 'namespaces'],
  ...['apiGroups', 'apiVersions', 'resources', 'resourceNames', 'verbs', 'nonResourceURLs'],
]);
/** In a NetworkPolicy, an empty item allows more than a missing one. */
const ruleLists = new Set(['ingress', 'egress']);

const textMaps = new Set(['data', 'binaryData', 'nodeSelector', 'parameters', 'volumeAttributes', 'options']);
const labelMaps = new Set(['labels', 'annotations', 'matchLabels', 'selector']);

/** What a label, an annotation or a selector's entry with no value becomes. */
export type NullLabels = 'empty' | 'absent';

export function containsNull(value: Json | undefined): boolean {
  if (typeof value !== 'object' || value === null) return value === null;
  for (const key in value) {
    const member = (value as JsonObject)[key];
    if (typeof member === 'object' && containsNull(member)) return true;
  }
  return false;
}

/** For a built-in kind. */
export function withoutNulls(root: JsonObject, nullLabels: NullLabels): JsonObject {
  const cleaned = (value: Json | undefined, name: string, within: string): Json | undefined => {
    // A CRD's `default`, `enum` and `example` hold users' values, in which null is a value.
    if (typeof value !== 'object' || value === null || /^(default|enum|example)$/.test(name)) return value ?? undefined;
    if (!containsNull(value)) return value;
    if (Array.isArray(value)) {
      const empty = textLists.has(name) ? '' : ruleLists.has(name) || ruleLists.has(within) ? {} : undefined;
      return value.map((item) => cleaned(item, name, within) ?? empty).filter((item) => item !== undefined);
    }
    const holdsTexts =
      within !== 'properties' && (textMaps.has(name) || (nullLabels === 'empty' && isLabels(name, value)));
    const entries = Object.entries(value).map(([key, member]) => [
      key,
      cleaned(member, key, name) ?? (holdsTexts && member === null ? '' : undefined),
    ]);
    return Object.fromEntries(entries.filter(([, member]) => member !== undefined));
  };
  return cleaned(root, '', '') as JsonObject;
}

/** A Service's selector is a map of labels; a workload's is a structure that holds one. */
function isLabels(name: string, map: JsonObject): boolean {
  return labelMaps.has(name) && !('matchLabels' in map || 'matchExpressions' in map);
}

export function hasNullLabels(value: Json | undefined, name = ''): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (isObject(value) && isLabels(name, value)) return Object.values(value).includes(null);
  return Object.entries(value).some(([key, member]) => hasNullLabels(member, key));
}
