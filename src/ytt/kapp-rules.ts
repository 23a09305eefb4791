// kapp's Config rules that are written in ytt, evaluated on plain JSON.
import { isObject, type Json, type JsonObject } from '../base/index.ts';
import { compareStrings, descend, Float, type Limits, Thread } from '../starlark/index.ts';
import { failure } from './failure.ts';
import { plainOverlay } from './overlay/plain.ts';
import { classifyFiles, type InputFile } from './workspace/files.ts';
import { Folder } from './workspace/folder.ts';
import { Library } from './workspace/library.ts';
import { makeLibraryInput } from './workspace/library-input.ts';
import { emitJson } from './yaml/emit-json.ts';
import { Collection, isEmptyDocument, makeEntry, type Node } from './yaml/tree.ts';

export interface RebaseSources {
  /** The live object; null if there is none yet. */
  readonly existing: Json;
  /** The object as the manifests have it. */
  readonly new: Json;
  /** The object as earlier rebase rules have left it. The overlay applies to this one. */
  readonly _current: Json;
}

export interface WaitRuleResult {
  readonly done: boolean;
  readonly successful: boolean;
  readonly message: string;
  readonly unblockChanges: boolean;
}

/** Both kinds of rule, in the form that the deploy engine takes. The limits are for each evaluation. */
export function kappEvaluators(limits: Partial<Limits> = {}) {
  return {
    rebase: async (overlay: string, sources: RebaseSources) => evaluateRebaseOverlay(overlay, sources, limits),
    wait: async (source: string, resource: JsonObject) => evaluateWaitRule(source, resource, limits),
  };
}

/** `overlayContractV1`: the three sources are the overlay's `data.values`. */
export function evaluateRebaseOverlay(overlayYml: string, sources: RebaseSources, limits: Partial<Limits> = {}): Json {
  const files = classifyFiles(
    [
      { path: 'resource.yml', content: '' },
      { path: 'overlay.yml', content: overlayYml },
    ],
    [],
  );
  const withResource = files.map((file, index) =>
    index === 0 ? { ...file, documents: [makeEntry(null, fromJson(sources._current))] } : file,
  );
  const results = evaluate(withResource, { ...sources }, 'resource.yml', limits);
  const [resource] = results;
  if (results.length === 1 && isObject(resource)) return resource;
  throw failure(`a rebase overlay must leave one resource, but this leaves ${results.length} documents`);
}

const waitRuleCaller = `#@ load("resource.star", "is_done")
#@ load("@ytt:data", "data")
result: #@ is_done(data.values)
`;

/** `funcContractV1`: the code defines `is_done(resource)`, which returns a dict or struct of the result's fields. */
export function evaluateWaitRule(
  resourceStar: string,
  resource: JsonObject,
  limits: Partial<Limits> = {},
): WaitRuleResult {
  const files = classifyFiles(
    [
      { path: 'resource.star', content: resourceStar },
      { path: 'config.yml', content: waitRuleCaller },
    ],
    [],
  );
  const [output] = evaluate(files, resource, 'config.yml', limits);
  const result = (isObject(output) && output.result) ?? {};
  if (!isObject(result)) throw failure('is_done must return a dict such as {"done": True, "successful": True}');
  // kapp reads the fields as Go reads JSON, whatever their case.
  const fields = new Map(Object.entries(result).map(([name, value]) => [name.toLowerCase(), value]));
  const flag = (name: string) => {
    const value = fields.get(name.toLowerCase()) ?? false;
    if (typeof value === 'boolean') return value;
    throw failure(`the field '${name}' that is_done returns must be True or False`);
  };
  const message = fields.get('message') ?? '';
  if (typeof message === 'object') throw failure("the field 'message' that is_done returns must be a string");
  return {
    done: flag('done'),
    successful: flag('successful'),
    message: String(message),
    unblockChanges: flag('unblockChanges'),
  };
}

function evaluate(
  files: readonly InputFile[],
  values: JsonObject,
  outputPath: string,
  limits: Partial<Limits>,
): Json[] {
  const thread = new Thread({ limits });
  return thread.guard(() => {
    const input = makeLibraryInput('data/values', plainOverlay(makeEntry(null, fromJson(values))));
    const { yamlFiles } = new Library(Folder.of(files), [input], { thread, loading: [] }, {}).render();
    const documents = yamlFiles.find(({ path }) => path === outputPath)?.documents ?? [];
    return documents.filter((document) => !isEmptyDocument(document)).map(({ value }) => JSON.parse(emitJson(value)));
  });
}

/** Keys are sorted, as they are when kapp hands an object to ytt. */
function fromJson(json: Json | undefined, depth = 0): Node {
  if (typeof json === 'number') return Number.isSafeInteger(json) ? json : new Float(json);
  if (typeof json !== 'object' || json === null) return json ?? null;
  const below = descend(depth);
  if (Array.isArray(json))
    return new Collection(
      'array',
      json.map((item) => makeEntry(null, fromJson(item, below))),
      'settled',
    );
  const keys = Object.keys(json).filter((key) => json[key] !== undefined);
  return new Collection(
    'map',
    keys.sort(compareStrings).map((key) => makeEntry(key, fromJson(json[key], below))),
    'settled',
  );
}
