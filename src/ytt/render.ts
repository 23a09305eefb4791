import { type Limits, Thread } from '../starlark/index.ts';
import { type DataValuesSource, readDataValues } from './data-values.ts';
import { openApiDocument } from './schema/openapi.ts';
import { classifyFiles, type YttFile } from './workspace/files.ts';
import { Folder } from './workspace/folder.ts';
import { byFileOrder, Library } from './workspace/library.ts';
import type { EvaluationOptions } from './workspace/loader.ts';
import { checkOutputLength, emitDocuments } from './yaml/emit.ts';
import { emitJson } from './yaml/emit-json.ts';
import { emitPositions } from './yaml/positions.ts';
import { Collection, type Entry, isEmptyDocument, makeEntry } from './yaml/tree.ts';

export interface YttRequest extends EvaluationOptions {
  /** In order: later overlays and data values win, and the output follows it. */
  readonly files: readonly YttFile[];
  /** Applied in order, after the `@data/values` documents of the files. */
  readonly dataValues?: readonly DataValuesSource[] | undefined;
  /** Each as `--file-mark` takes it: `path:key=value`. */
  readonly fileMarks?: readonly string[] | undefined;
  /** In place of the output: the list of files, the final data values, or their schema in OpenAPI v3. */
  readonly inspect?: 'files' | 'values' | 'schema' | undefined;
  /** The form of `stream`; YAML by default. */
  readonly format?: 'yaml' | 'json' | 'json-lines' | 'pos' | undefined;
  readonly limits?: Partial<Limits> | undefined;
  /** Receives what templates `print`. */
  readonly print?: ((line: string) => void) | undefined;
}

export interface OutputFile {
  readonly path: string;
  readonly type: 'yaml' | 'text';
  /** `outputBytes` gives the bytes to write, which matters if a text template holds some that are not UTF-8. */
  readonly content: string;
}

export interface YttResult {
  /** What ytt prints: the documents of all the YAML files. */
  readonly stream: string;
  /** What `--output-files` writes. */
  readonly files: readonly OutputFile[];
}

/** Renders templates in memory. It touches no file, network or environment, and fails with a `StrakeError`. */
export function renderYtt(request: YttRequest): YttResult {
  const thread = new Thread({ limits: request.limits ?? {}, print: request.print ?? (() => {}) });
  return thread.guard(() => {
    const { inspect, format = 'yaml' } = request;
    const root = Folder.of(classifyFiles(request.files, request.fileMarks ?? []));
    if (inspect === 'files') {
      const paths = root
        .list()
        .sort(byFileOrder)
        .map(({ path }) => makeEntry(null, path));
      return { stream: emit([makeEntry(null, new Collection('array', paths))], format), files: [] };
    }

    const inputs = (request.dataValues ?? []).flatMap((source) => readDataValues(source, request.strict ?? false));
    const library = new Library(root, inputs, { thread, loading: [] }, request);
    if (inspect) {
      const document = inspect === 'values' ? library.values() : makeEntry(null, openApiDocument(library.schema()));
      return { stream: emit([document], format), files: [] };
    }

    const { yamlFiles, textFiles } = library.render();
    let length = 0;
    const yaml = yamlFiles.map(({ path, documents }): OutputFile => {
      const content = emitDocuments(documents);
      length += content.length;
      checkOutputLength(length);
      return { path, type: 'yaml', content };
    });
    const stream =
      format === 'yaml'
        ? yaml.flatMap(({ content }) => content || []).join('---\n')
        : emit(
            yamlFiles.flatMap(({ documents }) => documents),
            format,
          );
    const text = textFiles.map(({ path, text }): OutputFile => ({ path, type: 'text', content: text }));
    return { stream, files: [...text, ...yaml] };
  });
}

function emit(documents: readonly Entry[], format: NonNullable<YttRequest['format']>): string {
  if (format === 'yaml') return emitDocuments(documents);
  const printed = documents.filter((document) => !isEmptyDocument(document));
  if (format === 'pos') return emitPositions(printed);
  return printed.map(({ value }) => emitJson(value) + (format === 'json' ? '' : '\n')).join('');
}
