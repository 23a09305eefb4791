import {
  asText,
  formatPath,
  isObject,
  type Json,
  type JsonObject,
  type JsonPath,
  objectAt,
  stringAt,
  stringsAt,
} from '../../base/index.ts';
import { type Resource, splitApiVersion } from '../../manifest/index.ts';
import { typeProblem } from '../schema-keywords.ts';
import { carvelDefinitions } from './definitions.ts';
import { helmDefinitions } from './helm-definitions.ts';

const dateTime = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:\d\d)$/i;

let specSchemas: Map<unknown, JsonObject | undefined> | undefined;

/**
 * The spec of one of the served kinds as the server would keep it, without nulls and without the fields whose paths are
 * `unknown`; and what the server would refuse in it.
 */
export function specOf({ apiVersion, kind, spec }: Resource): { spec: Json; problems: string[]; unknown: string[] } {
  specSchemas ??= new Map(
    [...carvelDefinitions(), ...helmDefinitions()].map((crd) => [
      `${stringAt(crd, 'spec', 'group')} ${stringAt(crd, 'spec', 'names', 'kind')}`,
      objectAt(crd, 'spec', 'versions', 0, 'schema', 'openAPIV3Schema', 'properties', 'spec'),
    ]),
  );
  const [problems, unknown]: [string[], string[]] = [[], []];
  const pruned = (value: Json, schema: JsonObject | undefined, path: JsonPath): Json => {
    if (!schema) return value;
    const problem = problemWith(value, schema);
    if (problem) problems.push(`${formatPath(path)} ${problem}`);
    if (Array.isArray(value))
      return value.map((item, index) => pruned(item, objectAt(schema, 'items'), [...path, index]));
    if (!isObject(value) || schema['x-kubernetes-preserve-unknown-fields']) return value;
    const members = Object.entries(value).flatMap(([key, member = null]) => {
      const field = objectAt(schema, 'properties', key) ?? objectAt(schema, 'additionalProperties');
      if (!field) unknown.push(formatPath([...path, key]));
      return field && member !== null ? [[key, pruned(member, field, [...path, key])]] : [];
    });
    return Object.fromEntries(members);
  };
  const schema = specSchemas.get(`${splitApiVersion(apiVersion).group} ${kind}`);
  return { spec: pruned(spec ?? {}, schema, ['spec']), problems, unknown };
}

function problemWith(value: Json, schema: JsonObject): string | undefined {
  const missing = isObject(value) && stringsAt(schema, 'required').find((key) => (value[key] ?? null) === null);
  if (missing) return `needs ${missing}`;
  if (schema.format === 'date-time' && !dateTime.test(asText(value)))
    return 'must be a time such as 2025-01-31T12:00:00Z';
  return typeProblem(value, schema);
}
