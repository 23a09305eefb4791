import { groupBy } from '../../base/index.ts';
import { failure } from '../failure.ts';
import { libraryModule, type OpenLibrary, type Rendered } from '../modules/library.ts';
import { applyOverlay, overlayDocument } from '../overlay/apply.ts';
import { inferType } from '../schema/infer.ts';
import { conform, defaultEntry, type Type } from '../schema/type.ts';
import { validateValues } from '../schema/validate.ts';
import { settle } from '../yaml/settle.ts';
import { Collection, type Entry, isEmptyDocument, makeEntry, mapOf, type Node, withValue } from '../yaml/tree.ts';
import type { FileInFolder, Folder } from './folder.ts';
import { type LibraryInput, makeLibraryInput, refuseUndelivered } from './library-input.ts';
import { type Environment, type EvaluationOptions, Loader, type Session } from './loader.ts';
import type { Role } from './prepare.ts';

/**
 * One evaluation of a folder: the files given to ytt, or a library under `_ytt_lib`. It has three phases, each of
 * which runs the ones before it: the schema, the data values, and the templates with their overlays.
 */
export class Library {
  private readonly root: Folder;
  private readonly files: readonly FileInFolder[];
  private readonly given: readonly LibraryInput[];
  private readonly session: Session;
  private readonly options: EvaluationOptions;
  private readonly loader: Loader;
  /** What was addressed to the libraries inside this one. */
  private readonly onward: LibraryInput[] = [];

  constructor(root: Folder, given: readonly LibraryInput[], session: Session, options: EvaluationOptions) {
    this.root = root;
    this.files = root.list();
    this.given = given;
    this.session = session;
    this.options = options;
    this.loader = new Loader(session, options);
  }

  schema(): Type | undefined {
    const [first, ...overlays] = this.documentsFor('data/values-schema');
    return (
      first && inferType(overlays.reduce((left, right) => overlayDocument(left, right, this.session.thread), first))
    );
  }

  values(): Entry {
    const { thread } = this.session;
    const schema = this.schema();
    let values = schema && defaultEntry(schema);
    for (const document of this.documentsFor('data/values')) {
      values = values ? overlayDocument(values, document, thread) : document;
      if (schema) values = withValue(values, conform(values, schema, 'the data values do not fit the schema'));
    }
    values ??= makeEntry(null, mapOf({}));
    // Settling refuses a key given twice. Its result is not used: an empty dict, unlike an empty map, is printed.
    settle(values.value);
    if (!this.options.skipValidation) validateValues(values, schema, thread);
    return values;
  }

  render(): Rendered {
    const environment = this.environment(this.values().value, this.onward);
    const outputs: (FileInFolder & { documents: readonly Entry[] })[] = [];
    const textFiles: Rendered['textFiles'][number][] = [];
    const exports: Rendered['exports'][number][] = [];
    for (const found of this.files) {
      const { file, path } = found;
      const isOutput =
        file.isOutput && !this.hasRole(found, 'data/values') && !this.hasRole(found, 'data/values-schema');
      if (isOutput && file.type !== 'yaml' && file.type !== 'text') {
        throw failure(
          'only YAML and text can be output',
          { source: { name: file.path }, line: 0 },
          {
            waysOn: [`mark it as one: --file-mark '${file.path}:type=text-plain'`],
          },
        );
      }
      if (!isOutput && (!file.isLibrary || file.type === 'data')) continue;
      const { documents, text, globals } = this.evaluate(found, environment);
      if (!isOutput) exports.push({ path, globals });
      else if (file.type === 'text') textFiles.push({ path, text });
      else outputs.push({ ...found, documents });
    }
    refuseUndelivered(this.onward);
    return { yamlFiles: this.applyOverlays(outputs), textFiles, exports };
  }

  /** Takes out the documents that have `@overlay/match`, and lays them over the rest in the order of their files. */
  private applyOverlays(outputs: readonly (FileInFolder & { documents: readonly Entry[] })[]): Rendered['yamlFiles'] {
    const isOverlay = (document: Entry) => document.annotations?.has('overlay/match');
    const base = outputs.flatMap(({ file, documents }) =>
      documents
        .filter((document) => !isOverlay(document) && !isEmptyDocument(document))
        .map(({ value, source, line, annotations }) => makeEntry(file.order, value, source, line, annotations)),
    );
    const inOrder = outputs.toSorted(byFileOrder);
    const overlays = inOrder.flatMap(({ documents }) => documents.filter(isOverlay));
    const result = overlays.reduce<Node>(
      (left, overlay) => applyOverlay(left, new Collection('documents', [overlay]), this.session.thread),
      new Collection('documents', base),
    );
    const lastFile = base.at(-1)?.key ?? inOrder.at(-1)?.file.order;
    const byFile = groupBy(result instanceof Collection ? result.entries : [], ({ key }) => key ?? lastFile);
    const filled = new Set(base.map(({ key }) => key));
    return inOrder
      .filter(({ file }) => filled.has(file.order) || byFile.has(file.order))
      .map(({ file, path }) => ({ path, documents: byFile.get(file.order) ?? [] }));
  }

  /** The documents of one role that are for this library, in the order in which they apply. */
  private documentsFor(role: Role): Entry[] {
    const environment = this.environment(mapOf({}), []);
    const files = this.files.filter((found) => this.hasRole(found, role)).sort(byFileOrder);
    const own = files.flatMap((found) =>
      this.evaluate(found, environment).documents.flatMap((document) => {
        if (document.annotations?.has(role)) return makeLibraryInput(role, document);
        if (isEmptyDocument(document)) return [];
        throw failure(`a file with @${role} documents can hold no others`, document, {
          waysOn: ['move this document to a file of its own'],
        });
      }),
    );
    const inputs = [...own, ...this.given.filter((input) => input.role === role)];
    // Each schema document must make sense alone, before it is merged.
    if (role === 'data/values-schema') for (const { document } of inputs) inferType(document);
    this.onward.push(...inputs.filter(({ route }) => route.length > 0));
    const arrived = inputs.filter(({ route }) => route.length === 0);
    return arrived.sort((a, b) => Number(a.isLate) - Number(b.isLate)).map(({ document }) => document);
  }

  private hasRole({ file }: FileInFolder, role: Role): boolean {
    return file.type === 'yaml' && file.isTemplate && Boolean(this.loader.prepare(file).hasRole?.(role));
  }

  private evaluate({ file, folder }: FileInFolder, environment: Environment) {
    return this.loader.evaluate(file, { folder, root: this.root }, environment);
  }

  private environment(values: Node, inputs: readonly LibraryInput[]): Environment {
    const open: OpenLibrary = (root, given, options) => new Library(root, given, this.session, options);
    return { values, libraryModule: (folder) => libraryModule(folder, inputs, this.options, open) };
  }
}

export function byFileOrder(a: FileInFolder, b: FileInFolder): number {
  return a.file.order - b.file.order;
}
