import {
  decodeText,
  formatPath,
  isObject,
  type Json,
  type JsonObject,
  type JsonPath,
  StrakeError,
  setKey,
} from '../base/index.ts';
import { readDocuments } from './documents.ts';
import { splitApiVersion } from './identity.ts';
import { DocumentOrigin } from './origin.ts';
import type { Manifest, Origin, Resource } from './resource.ts';
import { refuseOversized, SourceFile, type Warn } from './source.ts';

/** The groups whose documents instruct a tool and are never sent to a cluster, so that they need no name. */
const toolGroups = new Set(['kapp.k14s.io', 'kbld.k14s.io', 'imgpkg.carvel.dev', 'kustomize.config.k8s.io']);

/** The resources of a YAML or JSON file, with lists flattened. No two of them share an object. */
export function parseManifests(content: Uint8Array | string, file: string, warn?: Warn): Manifest[] {
  refuseOversized(content.length, file);
  const source = new SourceFile(decodeText(content, file), file, warn);
  const manifests: Manifest[] = [];
  for (const { value, span } of readDocuments(source)) collect(value, new DocumentOrigin(span), manifests);
  return manifests;
}

/** The documents of a text that need not be resources, each knowing its lines. */
export function parseDocuments(text: string, file: string): { value: Json; origin: Origin }[] {
  const documents = readDocuments(new SourceFile(text, file));
  return Array.from(documents, ({ value, span }) => ({ value, origin: new DocumentOrigin(span) }));
}

function collect(value: Json, origin: DocumentOrigin, manifests: Manifest[]): void {
  if (!isObject(value)) {
    throw invalid(origin, [], `expected a resource, with apiVersion and kind, but found ${describe(value)}`);
  }
  if (!isList(value)) {
    manifests.push({ resource: checkedResource(value, origin), origin });
    return;
  }
  const items = value.items ?? [];
  if (!Array.isArray(items)) throw invalid(origin, ['items'], `items must be a list, not ${describe(items)}`);
  for (const [index, item] of items.entries()) {
    if (item !== null) collect(typedItem(item, value), origin.within('items', index), manifests);
  }
}

/** A custom kind may end in `List` too, as an `AccessList` does; it has a name, which a list has not. */
function isList({ kind, items, metadata }: JsonObject): boolean {
  if (kind === 'List') return true;
  if (typeof kind !== 'string' || !kind.endsWith('List') || items === undefined) return false;
  return !(isObject(metadata) && metadata.name);
}

/** The server leaves the type out of the items of a `ConfigMapList`. */
function typedItem(item: Json, { apiVersion, kind }: JsonObject): Json {
  if (!isObject(item) || item.kind || kind === 'List') return item;
  return { apiVersion, kind: String(kind).slice(0, -'List'.length), ...item };
}

function checkedResource(object: JsonObject, origin: Origin): Resource {
  const apiVersion = textField(object.apiVersion, ['apiVersion'], origin);
  const kind = textField(object.kind, ['kind'], origin);
  if (!apiVersion || !kind) throw invalid(origin, [], `the resource has no ${apiVersion ? 'kind' : 'apiVersion'}`);
  if (!/^[^/\s]+(?:\/[^/\s]+)?$/.test(apiVersion)) {
    throw invalid(origin, ['apiVersion'], 'apiVersion must be a version, as in v1, or a group and one, as in apps/v1');
  }
  if (kind.includes('/')) throw invalid(origin, ['kind'], 'kind cannot hold a slash');

  object.metadata ??= {};
  const { metadata } = object;
  if (!isObject(metadata)) throw invalid(origin, ['metadata'], `metadata must be a map, not ${describe(metadata)}`);
  for (const field of ['name', 'generateName', 'namespace']) checkName(metadata, field, origin);
  if (!metadata.name && !metadata.generateName && !toolGroups.has(splitApiVersion(apiVersion).group)) {
    throw invalid(origin, ['metadata'], `the ${kind} has no metadata.name`);
  }
  checkTextMap(metadata, 'labels', origin);
  checkTextMap(metadata, 'annotations', origin);
  return object as Resource;
}

function checkName(metadata: JsonObject, field: string, origin: Origin): void {
  if (metadata[field] === undefined) return;
  const name = textField(metadata[field], ['metadata', field], origin);
  if (!name) delete metadata[field];
  else if (/[/%]|^\.\.?$/.test(name)) {
    throw invalid(origin, ['metadata', field], `metadata.${field} cannot hold "/" or "%", or be "." or ".."`);
  }
}

function checkTextMap(metadata: JsonObject, field: string, origin: Origin): void {
  const map = metadata[field];
  if (map === null) delete metadata[field];
  if (map === null || map === undefined) return;
  if (!isObject(map))
    throw invalid(origin, ['metadata', field], `metadata.${field} must be a map, not ${describe(map)}`);
  for (const key in map) {
    // The server reads a key without a value as empty text.
    if (typeof map[key] !== 'string') setKey(map, key, textField(map[key], ['metadata', field, key], origin));
  }
}

/** A field that must be text. An absent or null one gives the empty string. */
function textField(value: Json | undefined, path: JsonPath, origin: Origin): string {
  if (typeof value === 'string') return value;
  if (value === undefined || value === null) return '';
  const waysOn = typeof value === 'object' ? [] : ['put the value in quotes'];
  throw invalid(origin, path, `${formatPath(path)} must be text, not ${describe(value)}`, waysOn);
}

function describe(value: Json): string {
  if (typeof value === 'object') return Array.isArray(value) ? 'a list' : 'a map';
  return typeof value === 'string' ? 'text' : `a ${typeof value}`;
}

function invalid(origin: Origin, path: JsonPath, message: string, waysOn: string[] = []): StrakeError {
  return new StrakeError(message, { code: 'invalid', at: origin.at(path), waysOn });
}
