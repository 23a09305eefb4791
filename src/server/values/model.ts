import { isObject, type JsonObject, StrakeError, setKey, valueAt } from '../../base/index.ts';
import {
  commentAbove,
  defaultValuesFile,
  describeValues,
  findValueProblems,
  mergeValues,
  type ValueField,
  type ValuesFile,
} from '../../catalog/index.ts';
import { parseDocuments } from '../../manifest/index.ts';
import { fieldsOf } from './fields.ts';
import type { ValuesForm, ValuesProblem } from './wire.ts';

/** What one version of a package says about its values. All of it is a stranger's, and is read in a worker. */
export type ValuesModel = {
  /** An install's other values, which lie between the package's defaults and the form's. */
  inherited?: readonly ValuesFile[];
} & (
  | { kind: 'carvel'; schema?: JsonObject; unchecked?: boolean }
  | { kind: 'helm'; valuesYaml?: string; schemaJson?: string }
);

export const fileOf = (text: string, name = 'values'): ValuesFile => ({ name, bytes: Buffer.from(text) });

export function formOf(model: ValuesModel): ValuesForm {
  const [schema, defaults] = [schemaOf(model), defaultsOf(model)];
  const defaultsText = model.kind === 'helm' ? (model.valuesYaml ?? '') : defaultValuesFile(schema ?? {});
  const lines = defaultsText.split(/\r\n?|\n/);
  const [document] = model.kind === 'helm' ? parseDocuments(defaultsText, 'values.yaml') : [];
  const fields = fieldsOf(schema ?? {}, defaults, (path) =>
    document && valueAt(document.value, ...path) !== undefined
      ? commentAbove(lines, document.origin.at(path).line ?? 1)
      : undefined,
  );
  return { fields, defaults, defaultsText, schemaless: !schema };
}

export function defaultsOf(model: ValuesModel): JsonObject {
  const own =
    model.kind === 'helm'
      ? mergeValues([fileOf(model.valuesYaml ?? '', 'values.yaml')])
      : declaredDefaults(describeValues(model.schema ?? {}));
  return laidOver(own, mergeValues(model.inherited ?? []));
}

export async function problemsOf(model: ValuesModel, text: string): Promise<ValuesProblem[]> {
  let own: JsonObject;
  try {
    own = mergeValues([fileOf(text)]);
  } catch (error) {
    if (!(error instanceof StrakeError)) throw error;
    return [{ path: [], message: error.message, line: error.at?.line ?? 1 }];
  }
  const schema = schemaOf(model);
  if (!schema || (model.kind === 'carvel' && model.unchecked)) return [];
  // Helm checks what the templates get, and the controller what the installer gave.
  const values =
    model.kind === 'helm'
      ? laidOver(defaultsOf(model), own, 'null removes')
      : laidOver(mergeValues(model.inherited ?? []), own);
  return findValueProblems(values, schema);
}

/** Maps merge, and anything else replaces. */
export function laidOver(base: JsonObject, top: JsonObject, nulls?: 'null removes'): JsonObject {
  const result = { ...base };
  for (const [key, value = null] of Object.entries(top)) {
    const below = valueAt(base, key);
    if (nulls && value === null && below !== undefined) delete result[key];
    else setKey(result, key, isObject(below) && isObject(value) ? laidOver(below, value, nulls) : value);
  }
  return result;
}

function schemaOf(model: ValuesModel): JsonObject | undefined {
  if (model.kind === 'carvel') return model.schema;
  const schema = parseDocuments(model.schemaJson ?? '', 'values.schema.json')[0]?.value;
  return isObject(schema) ? schema : undefined;
}

function declaredDefaults(fields: readonly ValueField[]): JsonObject {
  return Object.fromEntries(
    fields.flatMap(({ key, default: given, fields }) => {
      if (fields.length > 0 && given !== null) {
        return [[key, { ...(isObject(given) && given), ...declaredDefaults(fields) }]];
      }
      return given === undefined ? [] : [[key, given]];
    }),
  );
}
