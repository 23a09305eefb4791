import { isObject, type JsonObject, StrakeError, setKey, valueAt } from '../../base/index.ts';
import {
  commentAbove,
  defaultValuesFile,
  describeValues,
  findValueProblems,
  mergeValues,
  type ValueField,
} from '../../catalog/index.ts';
import { parseDocuments, parseYaml } from '../../manifest/index.ts';
import { doubtsOf } from './doubts.ts';
import { fieldsOf } from './fields.ts';
import { concealed, concealedInherited, nothingStored, restored, type StoredValues } from './hidden.ts';
import { asOneDocument, checkSyntax, fileOf, unlessInvalid } from './text.ts';
import { trimmed } from './trim.ts';
import type { ValuesForm, ValuesProblem } from './wire.ts';

/** What one version of a package says about its values. All of it is a stranger's, and is read in a worker. */
export type ValuesModel =
  | { kind: 'carvel'; schema?: JsonObject; unchecked?: boolean }
  | { kind: 'helm'; valuesYaml?: string; schemaJson?: string }
  /** The values are a ytt program, and are stored as they are written. */
  | { kind: 'overlay' };

export function formOf(model: ValuesModel, stored = nothingStored): ValuesForm {
  if (model.kind === 'overlay') return { fields: [], defaults: {}, defaultsText: '', schemaless: true };
  const [schema, defaults] = [schemaOf(model), defaultsOf(model, stored)];
  const defaultsText = model.kind === 'helm' ? (model.valuesYaml ?? '') : defaultValuesFile(schema ?? {});
  const lines = defaultsText.split(/\r\n?|\n/);
  const [document] = model.kind === 'helm' ? parseDocuments(defaultsText, 'values.yaml') : [];
  const fields = fieldsOf(schema ?? {}, defaults, (path) =>
    document && valueAt(document.value, ...path) !== undefined
      ? commentAbove(lines, document.origin.at(path).line ?? 1)
      : undefined,
  );
  const shown = laidOver(packageDefaults(model), concealedInherited(stored));
  return { fields, defaults: shown, defaultsText, schemaless: !schema };
}

/** `text` is the browser's, with placeholders. */
export async function problemsOf(model: ValuesModel, text: string, stored = nothingStored): Promise<ValuesProblem[]> {
  let [whole, own]: [string, JsonObject] = ['', {}];
  try {
    // The lines that the user sees are those of this text, unless all of the file is hidden.
    const isSealed = /^\(hidden-\w+\)$/.test(text) && text === concealed(stored);
    if (model.kind !== 'overlay' && !isSealed) checkSyntax(text);
    whole = restored(text, stored);
    if (model.kind === 'overlay') return [];
    own = mergeValues([fileOf(whole)]);
  } catch (error) {
    // A fault in one of the install's other files has no line in this one.
    if (!(error instanceof StrakeError) || (error.at && error.at.file !== 'values')) throw error;
    const message = [error.message, ...error.waysOn.filter((way) => typeof way === 'string')].join('; ');
    return [{ path: [], message, line: error.at?.line ?? 1 }];
  }
  if (model.kind === 'carvel' && model.unchecked) return [];
  const [schema, defaults] = [schemaOf(model), defaultsOf(model, stored)];
  // Helm checks what the templates get, and the controller what the installer gave.
  const values =
    model.kind === 'helm' ? laidOver(defaults, own, 'null removes') : laidOver(mergeValues(stored.inherited), own);
  const written = parseYaml(whole, 'values', { scalarsAsText: true })
    .filter(isObject)
    .reduce((below, document) => laidOver(below, document), {});
  const doubts = doubtsOf({ value: own, written, fallback: defaults, stored: valuesOf(stored), schema });
  return [...doubts, ...(schema ? await findValueProblems(values, schema) : [])];
}

/** For a text without problems. A file that was not touched stays byte for byte. */
export function textToStore(model: ValuesModel, text: string, stored = nothingStored): string {
  const whole = restored(text, stored);
  if (whole === stored.text || model.kind === 'overlay') return whole;
  return trimmed(model.kind === 'helm' ? asOneDocument(whole) : whole, defaultsOf(model, stored), valuesOf(stored));
}

function valuesOf({ text }: StoredValues): JsonObject | undefined {
  return unlessInvalid(() => mergeValues([fileOf(text)]));
}

function defaultsOf(model: ValuesModel, { inherited }: StoredValues): JsonObject {
  return laidOver(packageDefaults(model), mergeValues(inherited));
}

function packageDefaults(model: ValuesModel): JsonObject {
  if (model.kind === 'helm') return mergeValues([fileOf(model.valuesYaml ?? '', 'values.yaml')]);
  return declaredDefaults(describeValues(schemaOf(model) ?? {}));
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
  if (model.kind !== 'helm') return model.kind === 'carvel' ? model.schema : undefined;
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
