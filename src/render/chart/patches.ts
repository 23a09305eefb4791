import {
  canonicalJson,
  decodeText,
  findProgram,
  groupBy,
  isObject,
  type JsonObject,
  StrakeError,
  valueAt,
} from '../../base/index.ts';
import { parseDocuments, parseManifests, type Resource, toYaml } from '../../manifest/index.ts';
import { type ProgramContext, withProgramAt } from '../programs/program.ts';
import type { RenderedChart } from './render-chart.ts';
import { formatSections, parseSections, resourcesIn, type Section } from './sections.ts';
import type { ValuesFile } from './values.ts';

/** An entry of a kustomization's `patches`, written out: a strategic merge or a JSON patch. */
export type Patch = { patch: string; target?: JsonObject; options?: JsonObject };

/** Tells where an object came from, whatever a patch makes of its name. */
const placeMark = 'strake.dev/section';

/** The entries of files that each hold a `patches:` list. */
export function parsePatches(files: readonly ValuesFile[] = []): Patch[] {
  const entriesOf = ({ name, content }: ValuesFile) =>
    parseDocuments(decodeText(content, name), name).flatMap(({ value, origin }) => {
      const invalid = (message: string, ...path: (string | number)[]) =>
        new StrakeError(message, { code: 'invalid', at: origin.at(path) });
      const entries = valueAt(value, 'patches');
      if (!Array.isArray(entries)) throw invalid('expected a list named patches, as in a kustomization');
      return entries.map((entry, index): Patch => {
        const { patch, target, options } = isObject(entry) ? entry : ({} as JsonObject);
        if (typeof patch !== 'string') throw invalid('the entry needs its patch as text', 'patches', index);
        if (target && !isObject(target)) throw invalid('a target must be a map', 'patches', index, 'target');
        return {
          patch,
          target: isObject(target) ? target : undefined,
          options: isObject(options) ? options : undefined,
        };
      });
    });
  return files.flatMap(entriesOf);
}

/** Patches a release's objects and hooks with kustomize, or with the one in kubectl. */
export async function applyPatches<Release extends RenderedChart>(
  release: Release,
  files: readonly ValuesFile[] | undefined,
  context: ProgramContext,
): Promise<Release> {
  const patches = parsePatches(files);
  if (patches.length === 0) return release;
  const { hooks = [], manifest = '' } = release;
  const sections = [...hooks.map((hook) => ({ source: hook.path, text: hook.manifest })), ...parseSections(manifest)];
  const patched = await kustomize(sections, patches, context);
  return {
    ...release,
    hooks: hooks.flatMap((hook, index) => (patched[index]?.text ? { ...hook, manifest: patched[index].text } : [])),
    manifest: formatSections(patched.slice(hooks.length).filter(({ text }) => text)),
  };
}

async function kustomize(sections: readonly Section[], patches: Patch[], context: ProgramContext): Promise<Section[]> {
  const items = sections.flatMap((section, index) => resourcesIn(section).map(({ resource }) => ({ resource, index })));
  const marked = items.map(({ resource }, place) => withMark(resource, String(place)));
  // kustomize takes only objects with a name, and each name once. A chart may repeat one, as for hooks of two events.
  const copies = [
    ...groupBy(
      marked.filter((one) => one.metadata.name),
      nameInKustomize,
    ).values(),
  ];
  const patched = marked.filter((one) => !one.metadata.name);
  for (let round = 0; round === 0 || copies.some(({ length }) => length > round); round++) {
    // Every name is in every round, since a patch that finds no object is an error.
    const output = await build(
      copies.flatMap((all) => all[round] ?? all.slice(0, 1)),
      patches,
      context,
    );
    const known = new Set(patched.map(canonicalJson));
    patched.push(...output.filter((one) => !known.has(canonicalJson(one))));
  }

  const texts = sections.map((): string[] => []);
  for (const resource of patched) {
    // A patch that replaces all annotations takes the mark away, and makes a plain object of any hook.
    const index = items[Number(resource.metadata.annotations?.[placeMark])]?.index ?? -1;
    texts.at(index)?.push(toYaml(withMark(resource, undefined)));
  }
  return sections.map(({ source }, index) => ({ source, text: texts[index]?.join('---\n') ?? '' }));
}

function nameInKustomize({ apiVersion, kind, metadata }: Resource): string {
  return [apiVersion, kind, metadata.namespace || 'default', metadata.name].join(' ');
}

async function build(resources: readonly Resource[], patches: Patch[], context: ProgramContext): Promise<Resource[]> {
  const own = findProgram('kustomize');
  const output = await withProgramAt(own ?? findProgram('kubectl'), 'kustomize', context, (program) => {
    const folder = program.privateFolder([
      ['rendered.yaml', resources.map(toYaml).join('---\n')],
      ['kustomization.yaml', JSON.stringify({ resources: ['rendered.yaml'], patches })],
    ]);
    return program.output([own ? 'build' : 'kustomize', folder], folder);
  });
  return parseManifests(output, 'the patched objects').map(({ resource }) => resource);
}

function withMark(resource: Resource, mark: string | undefined): Resource {
  const { [placeMark]: _, ...others } = resource.metadata.annotations ?? {};
  const annotations = mark === undefined ? others : { ...others, [placeMark]: mark };
  const { annotations: __, ...metadata } = resource.metadata;
  return { ...resource, metadata: Object.keys(annotations).length > 0 ? { ...metadata, annotations } : metadata };
}
