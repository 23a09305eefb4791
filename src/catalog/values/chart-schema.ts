import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { typeOf } from '../../api/index.ts';
import { asText, isObject, type Json, type JsonObject, type JsonPath, readUserText } from '../../base/index.ts';
import { parseDocuments } from '../../manifest/index.ts';

/** A chart's own schema, else one that its default values and their comments imply. */
export function chartSchema(chart: string): JsonObject | undefined {
  const read = (name: string) => {
    const file = join(chart, name);
    const text = existsSync(file) ? readUserText(file) : '';
    return { lines: text.split(/\r\n?|\n/), document: parseDocuments(text, file)[0] };
  };
  const own = read('values.schema.json').document?.value;
  const { lines, document } = read('values.yaml');
  if (isObject(own)) return withDefaults(own, document?.value);
  return document && implied(document.value, [], (path) => commentAbove(lines, document.origin.at(path).line ?? 1));
}

/** Helm checks values after the chart's own are merged in, so what those give must not be demanded of an installer. */
function withDefaults(schema: JsonObject, defaults: Json | undefined): JsonObject {
  const { properties, required } = schema;
  if (!isObject(defaults) || !isObject(properties)) return { default: defaults, ...schema };
  const fields = Object.entries(properties).map(([key, field]) => [
    key,
    isObject(field) && Object.hasOwn(defaults, key) ? withDefaults(field, defaults[key]) : field,
  ]);
  const lacking = Array.isArray(required) ? required.filter((key) => !Object.hasOwn(defaults, asText(key))) : [];
  return { ...schema, properties: Object.fromEntries(fields), required: lacking.length > 0 ? lacking : undefined };
}

/** Maps stay open and everything may be null, since Helm takes any key and removes one that is null. */
function implied(value: Json, path: JsonPath, describe: (path: JsonPath) => string | undefined): JsonObject {
  const common = path.length > 0 ? { description: describe(path), nullable: true } : {};
  if (value === null) return common;
  if (!isObject(value) || Object.keys(value).length === 0) return { type: typeOf(value), ...common, default: value };
  const fields = Object.entries(value).map(([key, member = null]) => [key, implied(member, [...path, key], describe)]);
  return { type: 'object', ...common, properties: Object.fromEntries(fields) };
}

/** Only comments that stand at the key's own depth: deeper ones are examples for the key before. */
export function commentAbove(lines: readonly string[], line: number): string | undefined {
  const mark = `${/^ */.exec(lines[line - 1] ?? '')?.[0]}#`;
  let first = line - 1;
  while (lines[first - 1]?.startsWith(mark)) first--;
  const words = lines.slice(first, line - 1).map((text) => text.replace(/^\s*#+\s*(?:--\s)?/, '').trim());
  return words.filter(Boolean).join(' ') || undefined;
}
