import { createContext, use } from 'react';
import type { FormField, Json, JsonObject, JsonPath, ValuesProblem } from '../../../src/server/values/wire.ts';
import type { Unfinished } from './entry.ts';
import { isMapping, isSame, startsWith, valueAt } from './json.ts';

/** What every field of one form shares. */
export interface Editing {
  values: JsonObject;
  defaults: JsonObject;
  /** The values as the form was opened with them. */
  stored: JsonObject;
  problems: readonly ValuesProblem[];
  unfinished: readonly Unfinished[];
  /** The fields have been searched, so every group that is left is open. */
  isFiltered: boolean;
  set(path: JsonPath, value: Json): void;
  unset(path: JsonPath): void;
  mistype(unfinished: Unfinished): void;
}

export const EditingContext = createContext<Editing | undefined>(undefined);

export interface FieldProps {
  field: FormField;
  path: JsonPath;
}

/** One field's part of the form. */
export function useField(path: JsonPath) {
  const editing = use(EditingContext);
  if (!editing) throw new Error('a field stands outside a form');
  const { values, defaults, stored, problems, unfinished, isFiltered, set, unset, mistype } = editing;
  const own = valueAt(values, path);
  // A list or a null of the user's hides all the defaults below it.
  const hidesDefaults = path.some((_, length) => {
    const above = valueAt(values, path.slice(0, length));
    return above !== undefined && !isMapping(above);
  });
  const fallback = hidesDefaults ? undefined : valueAt(defaults, path);
  return {
    own,
    fallback,
    value: own === undefined ? fallback : own,
    // An item may have moved within its list.
    stored: path.every((step) => typeof step === 'string') ? valueAt(stored, path) : undefined,
    problems: [...unfinished, ...problems].filter((problem) => startsWith(problem.path, path)),
    unfinished: unfinished.find((one) => isSame(one.path, path))?.typed,
    mistype: (typed: string, message: string) => mistype({ path, typed, message }),
    isFiltered,
    set: (value: Json) => set(path, value),
    unset: () => unset(path),
    append: (value: Json, index: number) => set([...path, index], value),
    removeAt: (index: number) => unset([...path, index]),
  };
}

/** The fields whose path, title or description holds the words, with the groups around them. */
export function searched(fields: readonly FormField[], words: string, above = ''): FormField[] {
  return fields.flatMap((field) => {
    const name = `${above}${field.key}`;
    if (`${name} ${field.title ?? ''} ${field.description ?? ''}`.toLowerCase().includes(words)) return field;
    const inner = searched(field.fields ?? [], words, `${name}.`);
    return inner.length > 0 ? { ...field, fields: inner } : [];
  });
}

export function countOf(fields: readonly FormField[]): number {
  return fields.reduce((sum, field) => sum + 1 + countOf(field.fields ?? []), 0);
}
