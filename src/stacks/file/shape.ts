import {
  formatPath,
  isObject,
  type Json,
  type JsonObject,
  type JsonPath,
  nearest,
  type Position,
  StrakeError,
  valueAt,
} from '../../base/index.ts';
import type { Origin } from '../../manifest/index.ts';
import type { Schema, SchemaType } from './schema.ts';

/** A place in a document, which can say what is wrong there. */
export class Place {
  readonly #origin: Origin;
  readonly #path: JsonPath;

  constructor(origin: Origin, path: JsonPath = []) {
    this.#origin = origin;
    this.#path = path;
  }

  get position(): Position {
    return this.#origin.at(this.#path);
  }

  within(...steps: JsonPath): Place {
    return new Place(this.#origin, [...this.#path, ...steps]);
  }

  error(message: string, ...waysOn: string[]): StrakeError {
    return new StrakeError(message, { code: 'invalid', at: this.position, waysOn });
  }

  /** An error whose message begins with the field's path. */
  invalid(problem: string, ...waysOn: string[]): StrakeError {
    return this.error(`${formatPath(this.#path) || 'the document'} ${problem}`, ...waysOn);
  }
}

/** The way on from a name that is not known: the one that was probably meant, else all that there are. */
export function suggest(name: string, known: Iterable<string>): string[] {
  const names = [...known];
  const meant = nearest(name, names);
  if (meant) return [`did you mean ${meant}?`];
  return names.length > 0 ? [`use one of ${names.slice(0, 20).join(', ')}${names.length > 20 ? ', …' : ''}`] : [];
}

const typeNames: Record<SchemaType, string> = {
  object: 'a map',
  array: 'a list',
  string: 'text',
  integer: 'a whole number',
  boolean: 'true or false',
};

/** Throws at the first place where a value does not fit. A field without a value counts as absent. */
export function checkShape(value: Json, schema: Schema, place: Place): void {
  const types = [schema.type ?? []].flat();
  if (types.length > 0 && !types.some((type) => type === typeOf(value))) {
    const wanted = types.includes('boolean') ? typeNames.boolean : types.map((type) => typeNames[type]).join(' or ');
    const isScalar = typeof value !== 'object';
    const waysOn = [
      ...(isScalar && types[0] === 'string' ? ['put the value in quotes'] : []),
      ...(value !== null && types[0] === 'array' ? ['put it in brackets, or after "- "'] : []),
    ];
    throw place.invalid(`must be ${wanted}`, ...waysOn);
  }
  if (typeof value === 'string') checkText(value, schema, place);
  else if (isObject(value)) checkMap(value, schema, place);
  else if (Array.isArray(value))
    for (const [index, item] of value.entries()) checkShape(item, schema.items ?? {}, place.within(index));
}

function typeOf(value: Json): string {
  if (value === null) return 'null';
  if (Array.isArray(value)) return 'array';
  return Number.isInteger(value) ? 'integer' : typeof value;
}

function checkText(text: string, { enum: choices, pattern, patternErrorMessage }: Schema, place: Place): void {
  if (text === '') throw place.invalid('is empty');
  if (choices && !choices.includes(text)) throw place.invalid(`must be ${choices.join(' or ')}`);
  if (pattern && !new RegExp(pattern).test(text)) throw place.invalid(patternErrorMessage ?? `must match ${pattern}`);
}

function checkMap(map: JsonObject, { properties = {}, additionalProperties, required = [] }: Schema, place: Place) {
  const others = Object.keys(map).filter((key) => !Object.hasOwn(properties, key));
  const check = (key: string, schema: Schema) => {
    const member = valueAt(map, key) ?? null;
    if (member !== null) checkShape(member, schema, place.within(key));
  };
  // A file of another kind is told so, and not that its fields are unknown.
  for (const [key, schema] of Object.entries(properties)) if (schema.enum) check(key, schema);
  for (const key of others) {
    if (additionalProperties === false)
      throw place.within(key).invalid('is not a known field', ...suggest(key, Object.keys(properties)));
    if (additionalProperties) check(key, additionalProperties);
  }
  const missing = required.find((key) => (valueAt(map, key) ?? null) === null);
  if (missing) throw place.invalid(`has no ${missing}`);
  for (const [key, schema] of Object.entries(properties)) check(key, schema);
}

/** A map of the file, and where it stands. */
export interface Section {
  fields: JsonObject;
  place: Place;
}
