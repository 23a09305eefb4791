import { typesOf } from '../../api/index.ts';
import {
  isObject,
  type Json,
  type JsonObject,
  type JsonPath,
  objectAt,
  objectsAt,
  StrakeError,
  stringAt,
  stringsAt,
  valueAt,
} from '../../base/index.ts';
import { referredTo } from '../../catalog/index.ts';
import type { FormField } from './wire.ts';

const limits = { steps: 50_000, depth: 16, choices: 200, description: 2000 };
const secretKey = /(password|passwd|passphrase|token|secret_?key|api_?key|client_?secret)$/i;

interface Place {
  path: JsonPath;
  /** The default, from which a field that the schema is silent on takes its control. */
  value: Json | undefined;
  /** The `properties` of the maps around it. A schema that refers to itself ends where it would repeat. */
  above: readonly JsonObject[];
}

/** The fields that a schema declares, and those that only the defaults show. No `$ref` or `pattern` is left in them. */
export function fieldsOf(
  root: JsonObject,
  defaults: JsonObject,
  commentOn: (path: JsonPath) => string | undefined,
): FormField[] {
  let steps = 0;

  /** A schema with all that it includes by `$ref` and `allOf`. */
  function partsOf(schema: JsonObject, seen = new Set<JsonObject>()): JsonObject[] {
    if (++steps > limits.steps) throw new StrakeError('the values are too many for a form', { code: 'limit' });
    if (seen.has(schema)) return [];
    seen.add(schema);
    const reference = stringAt(schema, '$ref');
    const included = [...(reference ? [referredTo(root, reference)] : []), ...objectsAt(schema, 'allOf')];
    return [...included.flatMap((part) => partsOf(part, seen)), schema];
  }

  function membersOf(parts: readonly JsonObject[], { path, value, above }: Place): FormField[] {
    const declared = parts.map((part) => objectAt(part, 'properties')).filter(isObject);
    if (path.length >= limits.depth || declared.some((properties) => above.includes(properties))) return [];
    const required = new Set(parts.flatMap((part) => stringsAt(part, 'required')));
    const keys = new Set([...(isObject(value) ? [value] : []), ...declared].flatMap(Object.keys));
    return [...keys].map((key) => {
      const place = { path: [...path, key], value: valueAt(value, key), above: [...above, ...declared] };
      const own = declared.flatMap((properties) => partsOf(objectAt(properties, key) ?? {}));
      const field = fieldOf(own.length > 0 ? own : partsOf({}), place);
      const lacks = required.has(key) && place.value === undefined && field.suggestion === undefined;
      return { ...field, required: lacks || undefined };
    });
  }

  function fieldOf(parts: readonly JsonObject[], place: Place): FormField {
    const schema: JsonObject = Object.fromEntries(parts.flatMap(Object.entries));
    const { path, value } = place;
    const key = String(path.at(-1));
    const facts = {
      key,
      title: stringAt(schema, 'title')?.slice(0, 200),
      description: (stringAt(schema, 'description') || commentOn(path))?.slice(0, limits.description),
      deprecated: schema.deprecated === true || undefined,
      suggestion: value === undefined ? schema.default : undefined,
    };
    const choices = schema.enum;
    if (Array.isArray(choices) && choices.length > 0 && choices.length <= limits.choices) {
      return { ...facts, control: 'choice', choices };
    }
    const type = typeOf(schema, value);
    const fields = type === 'object' ? membersOf(parts, place) : [];
    if (fields.length > 0) return { ...facts, control: 'group', fields };
    const items = type === 'array' && path.length < limits.depth && objectAt(schema, 'items');
    const item = items ? fieldOf(partsOf(items), { ...place, path: [...path, 0], value: undefined }) : undefined;
    if (item && item.control !== 'yaml') return { ...facts, control: 'list', item };
    const isSecret = schema.format === 'password' || schema.writeOnly === true || secretKey.test(key);
    if (type === 'string') return { ...facts, control: isSecret ? 'password' : 'text' };
    return { ...facts, control: type === 'boolean' ? 'switch' : type === 'number' ? 'number' : 'yaml' };
  }

  return membersOf(partsOf(root), { path: [], value: defaults, above: [] });
}

/** Undefined where several types would do. */
function typeOf(schema: JsonObject, value: Json | undefined): string | undefined {
  const named = typesOf(schema).flatMap((type) => (type === 'null' ? [] : type === 'integer' ? 'number' : type));
  if (named.length > 0) return new Set(named).size === 1 ? named[0] : undefined;
  if (schema.properties) return 'object';
  if (value === null || schema.anyOf || schema.oneOf) return undefined;
  return Array.isArray(value) ? 'array' : typeof value;
}
