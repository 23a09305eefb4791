import { fail, type Value } from '../../starlark/index.ts';
import { Options } from '../annotations.ts';
import { suggestion } from '../failure.ts';
import { plainOverlay } from '../overlay/plain.ts';
import { inferType } from '../schema/infer.ts';
import { Fragment, refuseDocuments, toNode, toStructs } from '../values.ts';
import type { Folder } from '../workspace/folder.ts';
import { deliver, type LibraryInput, type LibraryName, makeLibraryInput } from '../workspace/library-input.ts';
import type { EvaluationOptions } from '../workspace/loader.ts';
import { asYaml } from '../yaml/settle.ts';
import { Collection, type Entry, makeEntry } from '../yaml/tree.ts';
import { checkArity, defineModule, type Module, onlyArgument, stringArgument } from './define.ts';

/** What `@ytt:library` asks of a library that it has opened. */
interface Library {
  values(): Entry;
  render(): Rendered;
}

export type OpenLibrary = (root: Folder, given: readonly LibraryInput[], options: EvaluationOptions) => Library;

const skipValidation = 'dangerous_data_values_disable_validation';
const getKeywords = ['alias', 'ignore_unknown_comments', 'implicit_map_key_overrides', 'strict', skipValidation];

/** `inputs` are those that the enclosing library holds for the ones inside it. */
export function libraryModule(
  folder: Folder,
  inputs: readonly LibraryInput[],
  inherited: EvaluationOptions,
  open: OpenLibrary,
): Module {
  return defineModule('library', {
    get(args, kwargs) {
      const path = stringArgument(args);
      if (path.startsWith('@')) fail("write the library's path without '@'");
      const given = new Options('this function', kwargs, getKeywords);
      const options = {
        ignoreUnknownComments: given.boolean('ignore_unknown_comments') ?? inherited.ignoreUnknownComments,
        implicitMapKeyOverrides: given.boolean('implicit_map_key_overrides') ?? inherited.implicitMapKeyOverrides,
        strict: given.boolean('strict') ?? inherited.strict,
        skipValidation: given.boolean(skipValidation) || inherited.skipValidation,
      };
      const name: LibraryName = { path, alias: given.string('alias') ?? '' };
      const root = folder.library(path);
      return instance(inputs, (all) => open(root, deliver(all, name), options));
    },
  });
}

function instance(inputs: readonly LibraryInput[], open: (inputs: readonly LibraryInput[]) => Library): Module {
  return defineModule('library', {
    with_data_values(args, kwargs) {
      const isPlain = new Options('this function', kwargs, ['plain']).boolean('plain');
      const document = documentOf(args);
      return instance([...inputs, makeLibraryInput('data/values', isPlain ? plainOverlay(document) : document)], open);
    },
    with_data_values_schema(args) {
      const document = documentOf(args);
      inferType(document);
      return instance([...inputs, makeLibraryInput('data/values-schema', document)], open);
    },
    data_values(args) {
      checkArity(args, 0);
      return toStructs(open(inputs).values().value);
    },
    eval(args) {
      checkArity(args, 0);
      const documents = open(inputs)
        .render()
        .yamlFiles.flatMap((file) => file.documents);
      const unfiled = documents.map(({ value, source, line, annotations }) =>
        makeEntry(null, value, source, line, annotations),
      );
      return new Fragment(new Collection('documents', unfiled));
    },
    export(args, kwargs) {
      const name = stringArgument(args);
      const wantedPath = new Options('this function', kwargs, ['path']).string('path');
      if (name.startsWith('_')) fail(`'${name}' is private to its file, as every name that starts with '_' is`);
      const files = open(inputs)
        .render()
        .exports.filter(({ path }) => !wantedPath || path === wantedPath);
      const owners = files.filter(({ globals }) => globals.has(name));
      if (owners.length > 1) {
        fail(`several files define '${name}': ${owners.map(({ path }) => path).join(', ')}`, ['choose one with path=']);
      }
      const value = owners[0]?.globals.get(name);
      if (value !== undefined) return value;
      return fail(
        `the library does not define '${name}'`,
        suggestion(
          name,
          files.flatMap(({ globals }) => [...globals.keys()]),
        ),
      );
    },
  });
}

function documentOf(args: readonly Value[]): Entry {
  return makeEntry(null, asYaml(refuseDocuments(toNode(onlyArgument(args)))));
}

export interface Rendered {
  readonly yamlFiles: readonly { path: string; documents: readonly Entry[] }[];
  readonly textFiles: readonly { path: string; text: string }[];
  readonly exports: readonly { path: string; globals: ReadonlyMap<string, Value> }[];
}
