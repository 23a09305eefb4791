import { decodeText } from '../base/index.ts';
import { failure, type Source } from './failure.ts';
import { pathOverlay, plainOverlay } from './overlay/plain.ts';
import { findDirectives } from './template/compile-yaml.ts';
import { type LibraryInput, makeLibraryInput } from './workspace/library-input.ts';
import { rawText } from './workspace/prepare.ts';
import { parseYaml } from './yaml/parse.ts';

/**
 * Data values from outside the templates. `name` is what messages call the source; its content is never quoted.
 * `library` addresses a library, as in `@name` or `@parent@child~alias`.
 */
export type DataValuesSource = { name: string; content: string | Uint8Array; library?: string | undefined } & (
  | /** Plain YAML documents, as with `--data-values-file`. */ { kind: 'file' }
  | /** One value, taken as it is or parsed, for the key at a path. */ {
      kind: 'string' | 'yaml';
      key: readonly string[];
    }
);

export function readDataValues(given: DataValuesSource, strict: boolean): LibraryInput[] {
  const { name, content, library } = given;
  const source: Source = { name };
  if (given.kind === 'string')
    return [makeLibraryInput('data/values', pathOverlay(given.key, rawText(given), source), library)];

  const parsed = parseYaml(decodeText(content, name), source, strict);
  if (given.kind !== 'file') {
    return [
      makeLibraryInput('data/values', pathOverlay(given.key, parsed.documents[0]?.value ?? null, source), library),
    ];
  }
  const emptyDocuments = new Set(parsed.documents.filter(({ value }) => value === null));
  for (const [entry, [directive]] of findDirectives(parsed)?.directivesOf ?? []) {
    if (entry.line === 0 || emptyDocuments.has(entry)) continue;
    throw failure("a data values file is plain YAML, and cannot have '#@' comments", directive, {
      waysOn: ['remove them, or pass the file with -f'],
    });
  }
  const documents = parsed.documents.filter((document) => !emptyDocuments.has(document));
  return documents.map((document) => makeLibraryInput('data/values', plainOverlay(document), library));
}
