// Where no schema names a value's type, its default is all there is to go by. A template may take other types too, so
// what does not fit is only doubted.
import { typesOf } from '../../api/index.ts';
import {
  canonicalJson,
  isObject,
  type Json,
  type JsonObject,
  type JsonPath,
  objectAt,
  valueAt,
} from '../../base/index.ts';
import type { ValuesProblem } from './wire.ts';

/** What is known of one place in the values. */
export interface Place {
  value: Json | undefined;
  /** The same with each scalar as it was spelt. */
  written: Json | undefined;
  fallback: Json | undefined;
  /** What the install runs with, which is beyond doubt. */
  stored: Json | undefined;
  schema: JsonObject | undefined;
}

/** With these, a schema may speak of the value and of all within it. */
const ruling = ['$ref', 'allOf', 'anyOf', 'oneOf', 'enum', 'const', 'patternProperties'];

/** Kubernetes takes these in many places where it takes a number. */
const numberLike = /^-?(\d+\.?\d*|\.\d+)(%|[numkMGTPE]|[KMGTPE]i|ms|[shd])?$/;

export function doubtsOf(place: Place, path: JsonPath = []): ValuesProblem[] {
  const { value, written, fallback, stored, schema = {} } = place;
  if (value == null || fallback == null || ruling.some((keyword) => keyword in schema)) return [];
  if (stored !== undefined && canonicalJson(stored) === canonicalJson(value)) return [];
  const within = (step: string | number, more: Pick<Place, 'fallback' | 'schema'>) =>
    doubtsOf({ ...more, value: valueAt(value, step), written: valueAt(written, step), stored: valueAt(stored, step) }, [
      ...path,
      step,
    ]);
  if (isObject(value) && isObject(fallback)) {
    const schemaAt = (key: string) => objectAt(schema, 'properties', key) ?? objectAt(schema, 'additionalProperties');
    return Object.keys(value).flatMap((key) =>
      within(key, { fallback: valueAt(fallback, key), schema: schemaAt(key) }),
    );
  }
  if (Array.isArray(value) && Array.isArray(fallback)) {
    const model = new Set(fallback.map(nounOf)).size === 1 ? fallback[0] : undefined;
    return value.flatMap((_, index) => within(index, { fallback: model, schema: objectAt(schema, 'items') }));
  }
  const message = typesOf(schema).length === 0 && misfit(value, written, fallback);
  return message ? [{ path, message, doubt: true }] : [];
}

function misfit(value: Json, written: Json | undefined, fallback: Json): string | undefined {
  if (nounOf(value) === nounOf(fallback)) return undefined;
  if (typeof value === 'string') {
    if (value === '' || value.includes('{{') || (typeof fallback === 'number' && numberLike.test(value)))
      return undefined;
  } else if (typeof fallback === 'string' && typeof value !== 'object') {
    // `tag: 2` comes out as it was written, and `tag: 1.10` does not.
    return written === String(value)
      ? undefined
      : `is read as ${nounOf(value)}, and so changes; quotes keep it as text`;
  }
  return `should be ${nounOf(fallback)}, as its default is, not ${nounOf(value)}`;
}

function nounOf(value: Json): string {
  if (typeof value === 'object') return Array.isArray(value) ? 'a list' : value ? 'a map' : 'null';
  return typeof value === 'string' ? 'text' : typeof value === 'number' ? 'a number' : 'true or false';
}
