// What a change of a CRD would do to the objects that are stored under it.
import {
  asText,
  canonicalJson,
  formatPath,
  isObject,
  type Json,
  type JsonObject,
  type JsonPath,
  objectAt,
  objectsAt,
  omit,
  stringAt,
  stringsAt,
  valueAt,
} from '../../base/index.ts';
import { fieldManager, holds, type Matches } from '../../deploy/index.ts';
import type { LiveObject, Resource } from '../../manifest/index.ts';

interface Violation {
  path: JsonPath;
  rule: 'unknown' | 'type' | 'required' | 'value';
}

const consequences: Record<Violation['rule'], string> = {
  unknown: 'would be dropped',
  type: 'would have the wrong type',
  required: 'would be required, and is missing',
  value: 'has a value that would no longer be allowed',
};

const versionsOf = (crd: Resource) => objectsAt(crd, 'spec', 'versions');
const schemaOf = (version: Json | undefined) => objectAt(version, 'schema', 'openAPIV3Schema') ?? {};

/** The changes that no stored object can follow, whatever it holds. */
export function breakingChanges(live: Resource, next: Resource): string[] {
  const changes = (...path: string[]) => stringAt(live, 'spec', ...path) !== stringAt(next, 'spec', ...path);
  return [
    ...(changes('scope') ? ['its scope would change'] : []),
    ...(changes('names', 'kind') ? ['its kind would change'] : []),
  ];
}

/** The versions that `next` lacks, although objects may be stored in them. */
export function droppedVersions(live: Resource, next: Resource): JsonObject[] {
  const stored = stringsAt(live, 'status', 'storedVersions');
  const content = versionsOf(next).map(({ name }) => name);
  return versionsOf(live).filter(({ name }) => stored.includes(asText(name)) && !content.includes(name));
}

/** The version in which stored objects are best read: the one that they are stored in, if it is served. */
export function readableVersion(crd: Resource): string | undefined {
  const served = versionsOf(crd).filter((version) => version.served);
  return stringAt(served.find(({ storage }) => storage) ?? served[0], 'name');
}

/**
 * What `object` would lose, or break, under the `next` CRD. It names fields, and never a value. `isRewritten` says that
 * the same run applies the object anew, after which only what others have written into it is at stake.
 */
export function harmTo(
  object: LiveObject,
  live: Resource,
  next: Resource,
  isRewritten: boolean,
  matches: Matches,
): string[] {
  const name = object.apiVersion.split('/')[1];
  const before = versionsOf(live).find((version) => version.name === name);
  if (!versionsOf(next).some(({ served }) => served)) return ['no version would be served'];
  // Without a webhook to convert it, its next write stores it as it is, under the schema of the storage version.
  const isConverted = stringAt(next, 'spec', 'conversion', 'strategy') === 'Webhook';
  const after = versionsOf(next).filter((version) => version.name === name || (version.storage && !isConverted));
  // A controller writes its status anew.
  const status = valueAt(before, 'subresources', 'status') ? ['status'] : [];
  const content = omit(object, ['apiVersion', 'kind', 'metadata', ...status]);

  const describe = ({ path, rule }: Violation) => `${formatPath(path)} ${consequences[rule]}`;
  const known = new Set(violationsOf(content, schemaOf(before), matches).map(describe));
  const matters = ({ path, rule }: Violation) => {
    if (['apiVersion', 'kind', 'metadata', ...status].includes(String(path[0]))) return false;
    if (rule === 'unknown' && isDefault(object, path, schemaOf(before))) return false;
    // The server cannot apply over a value of the wrong type.
    return !isRewritten || rule === 'type' || isOthers(object, path);
  };
  const found = after.flatMap((version) => violationsOf(content, schemaOf(version), matches));
  return [...new Set(found.filter(matters).map(describe))].filter((text) => !known.has(text));
}

/** What the server has filled in is no data of anyone's. */
function isDefault(object: LiveObject, path: JsonPath, root: JsonObject): boolean {
  const schema = path.reduce<JsonObject | undefined>(memberSchema, root);
  return schema?.default !== undefined && canonicalJson(schema.default) === canonicalJson(valueAt(object, ...path));
}

function isOthers(object: LiveObject, path: JsonPath): boolean {
  return (object.metadata.managedFields ?? []).some(
    ({ manager = '', fieldsV1 }) =>
      manager !== fieldManager && !manager.includes('helm') && holds(fieldsV1, object, path),
  );
}

function memberSchema(schema: JsonObject | undefined, step: string | number): JsonObject | undefined {
  if (typeof step === 'number') return objectAt(schema, 'items');
  return objectAt(schema, 'properties', step) ?? objectAt(schema, 'additionalProperties');
}

function violationsOf(value: Json | undefined, schema: JsonObject, matches: Matches, path: JsonPath = []): Violation[] {
  if (value === null || value === undefined) return [];
  if (!hasType(value, schema)) return [{ path, rule: 'type' }];
  const own: Violation[] = isAllowed(value, schema, matches) ? [] : [{ path, rule: 'value' }];
  if (typeof value !== 'object') return own;

  const isOpen = schema['x-kubernetes-preserve-unknown-fields'] || schema.additionalProperties === true;
  const implicit = schema['x-kubernetes-embedded-resource'] ? ['apiVersion', 'kind', 'metadata'] : [];
  const members = Array.isArray(value) ? [...value.entries()] : Object.entries(omit(value, implicit));
  const missing = stringsAt(schema, 'required').filter(
    (name) => valueAt(value, name) === undefined && memberSchema(schema, name)?.default === undefined,
  );
  return [
    ...own,
    ...missing.map((name): Violation => ({ path: [...path, name], rule: 'required' })),
    ...members.flatMap(([step, member]): Violation[] => {
      const inner = memberSchema(schema, step);
      if (inner) return violationsOf(member, inner, matches, [...path, step]);
      return isOpen ? [] : [{ path: [...path, step], rule: 'unknown' }];
    }),
  ];
}

function hasType(value: Json, schema: JsonObject): boolean {
  if (schema['x-kubernetes-int-or-string']) return typeof value === 'string' || Number.isInteger(value);
  if (schema.type === 'integer') return Number.isInteger(value);
  return !schema.type || schema.type === (Array.isArray(value) ? 'array' : typeof value);
}

function isAllowed(value: Json, schema: JsonObject, matches: Matches): boolean {
  const isWithin = (size: number, low: string, high: string) =>
    !(size < Number(schema[low])) && !(size > Number(schema[high]));
  if (Array.isArray(schema.enum) && !schema.enum.map(canonicalJson).includes(canonicalJson(value))) return false;
  if (typeof value === 'number') {
    const isExcluded =
      (schema.exclusiveMinimum && value === schema.minimum) || (schema.exclusiveMaximum && value === schema.maximum);
    return !isExcluded && isWithin(value, 'minimum', 'maximum');
  }
  if (typeof value === 'string') {
    const fitsPattern = !schema.pattern || matches(asText(schema.pattern), value);
    return fitsPattern && isWithin([...value].length, 'minLength', 'maxLength');
  }
  if (Array.isArray(value)) return isWithin(value.length, 'minItems', 'maxItems');
  return !isObject(value) || isWithin(Object.keys(value).length, 'minProperties', 'maxProperties');
}
