import type { JsonObject } from '../../base/index.ts';
import { describeValues, type ValueField } from '../../catalog/index.ts';
import { inlineYaml } from '../../manifest/index.ts';
import { formatTable } from '../output.ts';
import { cell } from '../views/reconciled.ts';

/** One line for each value that a schema describes. */
export function formatValues(schema: JsonObject): string {
  return formatTable(['KEY', 'TYPE', 'DEFAULT', 'DESCRIPTION'], rowsOf(describeValues(schema), ''));
}

function rowsOf(fields: readonly ValueField[], prefix: string): string[][] {
  return fields.flatMap((field) => {
    const key = prefix + field.key;
    if (field.fields.length > 0) return rowsOf(field.fields, `${key}.`);
    const fallback = field.default === undefined ? (field.required ? '(required)' : '') : inlineYaml(field.default);
    return [[cell(key, 200), cell(field.type), cell(fallback, 40), cell(field.description?.replace(/\s+/g, ' '), 400)]];
  });
}
