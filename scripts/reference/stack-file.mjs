import { stackSchema } from '../../src/stacks/file/schema.ts';
import { code, generatedNote, page, plain, table } from './markdown.mjs';

function typeOf(schema) {
  if (schema.enum) return schema.enum.map(code).join(', ');
  return schema.items ? `list of ${typeOf(schema.items)}` : [schema.type].flat().join(' or ');
}

/** The fields of `apart` have a table of their own. */
function rowsOf(schema, apart, path = '') {
  return Object.entries(schema.properties ?? {}).flatMap(([name, field]) => {
    const notes = [schema.required.includes(name) && '**Required.**', plain(field.description)];
    const row = [code(path + name), typeOf(field), notes.filter(Boolean).join(' ')];
    if (apart.includes(name)) return [row];
    const named = field.additionalProperties;
    return [row, ...rowsOf(named || field, apart, `${path}${name}.${named ? 'NAME.' : ''}`)];
  });
}

export function stackFilePage() {
  const { targets, apps } = stackSchema.properties.spec.properties;
  const fields = (schema) => table(['field', 'type', ''], rowsOf(schema, ['targets', 'apps', 'overrides']));
  return page(
    '# The stack file',
    `${generatedNote} Editors can use the same as a [JSON Schema](stack.schema.json). [Stacks](stacks.md) has the rules for references, outputs and waves.`,
    fields(stackSchema),
    '## A target',
    fields(targets.items),
    '## An app',
    "A target's `overrides` take all of these but `name`.",
    fields(apps.items),
  );
}
