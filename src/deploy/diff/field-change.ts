import type { Json } from '../../base/index.ts';

/** The fields that tell an item from the others in its list: `{ name: 'web' }`. */
export type ItemKey = Record<string, string | number>;

/** From the root of an object: a key of a map, an item by its key, or by its index in a list that has no keys. */
export type FieldPath = readonly (string | number | ItemKey)[];

/** Changed lines with a few unchanged ones around them. */
export interface Hunk {
  /** The number of its first line in the new text. */
  line: number;
  /** Each begins with `+`, `-` or a space. */
  lines: string[];
}

/** One difference between two objects, as plain JSON that is safe to show. An empty path is the whole object. */
export type FieldChange = { path: FieldPath } & (
  | { type: 'added' | 'removed'; value: Json }
  | { type: 'changed'; before: Json; after: Json }
  /** A masked value changed. */
  | { type: 'masked' }
  /** Text of several lines changed. */
  | { type: 'edited'; hunks: Hunk[] }
  /** The items that a list keeps are in another order. */
  | { type: 'reordered'; before: ItemKey[]; after: ItemKey[] }
);
