// Checks that what was stored as JSON is still what it was, before it is cast back to its type.
import { isObject } from './json.ts';

type Shape = (value: unknown) => boolean;

export const isText: Shape = (value) => typeof value === 'string';
export const isNumber: Shape = (value) => typeof value === 'number';

export function optional(shape: Shape): Shape {
  return (value) => value === undefined || shape(value);
}

export function listOf(shape: Shape): Shape {
  return (value) => Array.isArray(value) && value.every(shape);
}

/**
 * Whether a value is an object whose named fields pass their checks. Other fields are allowed, since a newer Strake may
 * add some.
 */
export function hasFields(value: unknown, fields: Record<string, Shape>): boolean {
  if (!isObject(value)) return false;
  for (const name in fields) if (!fields[name]?.(value[name])) return false;
  return true;
}
