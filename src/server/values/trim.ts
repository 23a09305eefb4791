import { isMap, isScalar, parseDocument } from 'yaml';
import { canonicalJson, isObject, type Json, type JsonObject, valueAt } from '../../base/index.ts';
import { mergeValues } from '../../catalog/index.ts';
import { toYaml } from '../../manifest/index.ts';
import { fileOf } from './text.ts';

/**
 * The values that change something, and those that are `stored` already: the user may not even have seen these.
 * A list counts as one value, since lists replace each other.
 */
export function differing(values: JsonObject, defaults: JsonObject, stored?: Json): JsonObject {
  return Object.fromEntries(
    Object.entries(values).flatMap(([key, value]) => {
      const fallback = valueAt(defaults, key);
      if (isObject(value) && isObject(fallback)) {
        const inner = differing(value, fallback, valueAt(stored, key));
        return Object.keys(inner).length > 0 ? [[key, inner]] : [];
      }
      const equals = (other: Json | undefined) => other !== undefined && canonicalJson(other) === canonicalJson(value);
      return equals(fallback) && !equals(valueAt(stored, key)) ? [] : [[key, value]];
    }),
  );
}

/** A values file without what the defaults say anyway, so that a later version's defaults can take effect. */
export function trimmed(text: string, defaults: JsonObject, stored?: JsonObject): string {
  const values = mergeValues([fileOf(text)]);
  const wanted = differing(values, defaults, stored);
  if (canonicalJson(wanted) === canonicalJson(values)) return text;
  if (Object.keys(wanted).length === 0) return '';
  return editedTo(wanted, text) ?? toYaml(wanted);
}

/** With its comments, order and spelling. Undefined where anchors or several documents stand in the way. */
function editedTo(wanted: JsonObject, text: string): string | undefined {
  // Without types, no scalar is spelt anew.
  const document = parseDocument(text, { schema: 'failsafe', logLevel: 'error' });
  if (document.errors.length > 0) return undefined;
  keepOnly(wanted, document.contents);
  try {
    const edited = document.toString({ lineWidth: 0 });
    return canonicalJson(mergeValues([fileOf(edited)])) === canonicalJson(wanted) ? edited : undefined;
  } catch {
    // An alias has lost its anchor.
    return undefined;
  }
}

function keepOnly(wanted: JsonObject, node: unknown): void {
  if (!isMap(node)) return;
  node.items = node.items.filter(({ key, value }) => {
    const kept = isScalar(key) ? valueAt(wanted, String(key.value)) : undefined;
    if (isObject(kept)) keepOnly(kept, value);
    return kept !== undefined;
  });
}
