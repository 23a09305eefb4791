import { apiResources } from '../../src/setup/index.ts';
import { code, generatedNote, page, plain, table } from './markdown.mjs';

function typeOf(schema) {
  if (schema.enum) return schema.enum.map((value) => code(`${value || JSON.stringify(value)}`)).join(', ');
  if (schema.type === 'array') return `list of ${typeOf(schema.items)}`;
  if (schema.additionalProperties?.type) return `map of ${typeOf(schema.additionalProperties)}`;
  return schema['x-kubernetes-preserve-unknown-fields'] ? 'free-form' : (schema.type ?? 'any');
}

/** `listed` holds each large object whose fields stand on the page already, and where. */
function rowsOf(schema, path, kind, listed) {
  return Object.entries(schema.properties ?? {}).flatMap(([name, field]) => {
    if (!path && ['apiVersion', 'kind', 'metadata'].includes(name)) return [];
    const inner = field.items ?? field;
    const here = path + name;
    const shape = JSON.stringify(inner.properties ?? {});
    const earlier = listed.get(shape);
    const notes = [
      schema.required?.includes(name) && '**Required.**',
      plain(field.description),
      field.default !== undefined && `Default: ${code(JSON.stringify(field.default))}.`,
      earlier && `Fields as in ${earlier}.`,
    ];
    const row = [code(here), typeOf(field), notes.filter(Boolean).join(' ')];
    if (earlier) return [row];
    const below = rowsOf(inner, `${here}${field.items ? '[]' : ''}.`, kind, listed);
    if (below.length > 3) listed.set(shape, `${kind}'s ${code(here)}`);
    return [row, ...below];
  });
}

export function kindsPage() {
  const listed = new Map();
  const definitions = apiResources().filter(({ kind }) => kind === 'CustomResourceDefinition');
  const sections = definitions.map(({ spec: { group, names, scope, versions } }) => {
    const { openAPIV3Schema: schema } = versions.find(({ storage }) => storage).schema;
    const shortNames = names.shortNames ? `; also ${names.shortNames.map(code).join(', ')}` : '';
    return [
      `## ${names.kind} (${group})`,
      plain(schema.description),
      `${versions.map(({ name }) => code(`${group}/${name}`)).join(', ')}; ${scope === 'Cluster' ? 'cluster-scoped' : 'namespaced'}${shortNames}.`,
      table(['field', 'type', ''], rowsOf(schema, '', names.kind, listed)),
    ];
  });
  return page('# Kinds', `${generatedNote} \`kubectl explain\` gives the same from a cluster.`, sections);
}
