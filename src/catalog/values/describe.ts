import { typesOf } from '../../api/index.ts';
import {
  isObject,
  type Json,
  type JsonObject,
  objectAt,
  StrakeError,
  stringAt,
  stringsAt,
  valueAt,
} from '../../base/index.ts';
import { inlineYaml, toYaml } from '../../manifest/index.ts';
import { referredTo } from './resolve.ts';

/** One value that a package takes. */
export interface ValueField {
  key: string;
  /** `string`, `integer or string`, `any`. */
  type: string;
  description?: string;
  default?: Json;
  required: boolean;
  /** The fields of a map that declares any. */
  fields: ValueField[];
}

const maxFields = 50_000;

/** The tree of values that a schema declares. A map that refers to itself ends where it would repeat. */
export function describeValues(root: JsonObject): ValueField[] {
  let count = 0;
  const resolve = (schema: JsonObject) => {
    const reference = stringAt(schema, '$ref');
    return reference ? { ...referredTo(root, reference), ...schema } : schema;
  };
  const fieldsOf = (schema: JsonObject, inherited: Json | undefined, above: readonly JsonObject[]): ValueField[] => {
    const properties = objectAt(schema, 'properties');
    if (!properties || above.includes(properties)) return [];
    return Object.entries(properties).map(([key, declared]) => {
      if (++count > maxFields) throw new StrakeError(`the schema has over ${maxFields} fields`, { code: 'limit' });
      const field = resolve(isObject(declared) ? declared : {});
      const fromAbove = valueAt(inherited, key);
      const fallback = fromAbove === undefined ? field.default : fromAbove;
      return {
        key,
        type: typesOf(field).join(' or ') || 'any',
        description: stringAt(field, 'description'),
        // ytt leaves a nullable map null until it is given, and says so only by `nullable`.
        default: fallback === undefined && field.nullable === true && field.properties ? null : fallback,
        required: stringsAt(schema, 'required').includes(key),
        fields: fieldsOf(field, fallback, [...above, properties]),
      };
    });
  };
  return fieldsOf(resolve(root), root.default, []);
}

/** A values file to start from: every default with its description. What has no default is commented out. */
export function defaultValuesFile(schema: JsonObject): string {
  return describeValues(schema)
    .flatMap(linesOf)
    .map((line) => `${line.trimEnd()}\n`)
    .join('');
}

function linesOf(field: ValueField): string[] {
  const { key, type, description, required, fields } = field;
  // Any control character could end the comment; and `#@` or `#!` would speak to ytt, hence the space.
  const comments = (description?.trim().split(/[\p{Cc}\u2028\u2029]+/u) ?? []).map((line) => `# ${line}`);
  if (fields.length > 0) {
    const lines = [`${inlineYaml(key)}:`, ...fields.flatMap(linesOf).map((line) => `  ${line}`)];
    return [...comments, ...(hasDefaults(field) ? lines : lines.map((line) => `# ${line}`))];
  }
  if (field.default === undefined)
    return [...comments, `# ${inlineYaml(key)}: <${type}${required ? ', required' : ''}>`];
  const block = toYaml({ [key]: field.default }).slice(0, -1);
  return [
    ...comments,
    ...(/\s$/m.test(block) ? [`${inlineYaml(key)}: ${inlineYaml(field.default)}`] : block.split('\n')),
  ];
}

function hasDefaults({ fields, default: fallback }: ValueField): boolean {
  return fields.length > 0 ? fallback !== null && fields.some(hasDefaults) : fallback !== undefined;
}
