// Parsing and compiling depend on nothing but a file, so a process does them once for each content.
import { LRUCache } from 'lru-cache';
import { decodeText } from '../../base/index.ts';
import { fromBuffer } from '../../starlark/index.ts';
import { failure } from '../failure.ts';
import { compileText } from '../template/compile-text.ts';
import { compileYaml, findDirectives, refuseUnknownComments, type TemplatedYaml } from '../template/compile-yaml.ts';
import { compileStarlark, type Template } from '../template/operations.ts';
import { parseYaml } from '../yaml/parse.ts';
import { keepLastOfRepeatedKeys } from '../yaml/settle.ts';
import { type Entry, withValue } from '../yaml/tree.ts';
import type { InputFile, YttFile } from './files.ts';

export interface ReadingOptions {
  readonly ignoreUnknownComments?: boolean | undefined;
  readonly strict?: boolean | undefined;
}

/** The annotation that makes a file's documents something other than output. */
export type Role = 'data/values-schema' | 'data/values';

export interface PreparedFile {
  readonly hasRole?: (role: Role) => boolean;
  /** Compiled when first asked for: a file that is never evaluated may hold any code. */
  readonly template?: () => Template;
  /** What a file without templating holds. */
  readonly documents?: readonly Entry[];
  readonly text?: string;
}

/** Trees take about five times the memory of their text. */
const maxCachedCharacters = 8 * 2 ** 20;
const overheadPerFile = 2048;

/** By text, then by path and options. */
const cache = new LRUCache<string, Map<string, PreparedFile>>({ maxSize: maxCachedCharacters });

export function prepareFile(file: InputFile, options: ReadingOptions): PreparedFile {
  if (file.documents) return { documents: file.documents };
  const text = file.type === 'text' ? rawText(file) : decodeText(file.content, file.path);
  const isTemplated = file.isTemplate || file.isLibrary;
  const variant = [file.type, isTemplated, options.strict, options.ignoreUnknownComments, file.path].join();
  const variants = cache.get(text) ?? new Map<string, PreparedFile>();
  const known = variants.get(variant);
  if (known) return known;
  const prepared = prepare(file, text, isTemplated, options);
  const weight = (text.length + overheadPerFile) * (variants.size + 1);
  // A copy, since the cache weighs an entry again only if its value is another.
  cache.set(text, new Map(variants).set(variant, prepared), { size: Math.max(1, weight) });
  return prepared;
}

/** Every byte as it is, whether or not it is text. */
export function rawText({ content }: Pick<YttFile, 'content'>): string {
  if (typeof content === 'string') return content;
  return fromBuffer(Buffer.from(content.buffer, content.byteOffset, content.byteLength));
}

function prepare({ type, path }: InputFile, text: string, isTemplated: boolean, options: ReadingOptions): PreparedFile {
  if (type === 'starlark') return { template: once(() => compileStarlark(text, path)) };
  if (type === 'text') return isTemplated ? { template: once(() => compileText(text, path)) } : { text };

  const source = { name: path, text };
  const parsed = parseYaml(text, source, options.strict);
  const templated = isTemplated && findDirectives(parsed);
  if (!templated) {
    return {
      documents: parsed.documents.map((entry) => withValue(entry, keepLastOfRepeatedKeys(entry.value))),
    };
  }
  const template = once(() => {
    if (!options.ignoreUnknownComments) refuseUnknownComments(parsed, source);
    return compileYaml(templated, path, text);
  });
  return { hasRole: (role) => hasRole(templated, role), template };
}

function hasRole({ documents, directivesOf }: TemplatedYaml, role: Role): boolean {
  const allDocuments = new Set(documents);
  let found = false;
  for (const [entry, directives] of directivesOf) {
    const [first, second] = directives.filter(({ name }) => name === role);
    if (second) throw failure(`a document can have @${role} only once`, second);
    if (first && !allDocuments.has(entry)) {
      throw failure(`@${role} must annotate a document`, first, { waysOn: ["put '---' on the line below it"] });
    }
    found ||= first !== undefined;
  }
  return found;
}

function once(compile: () => Template): () => Template {
  let template: Template | undefined;
  return () => {
    template ??= compile();
    return template;
  };
}
