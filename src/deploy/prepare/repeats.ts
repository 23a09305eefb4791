// Apply refuses two list items with one key, which `create` and `update` accept and charts often produce.
import {
  asText,
  canonicalJson,
  isObject,
  type Json,
  type JsonObject,
  type JsonPath,
  objectsAt,
  stringAt,
  stringsAt,
  valueAt,
} from '../../base/index.ts';
import { identityOf, type Resource } from '../../manifest/index.ts';
import { withValue } from '../config/path-pattern.ts';
import { isServiceAccount, podPathOf } from '../kinds.ts';
import { withoutRepeatedVariables } from './variables.ts';

/** One item that says what both say; undefined if they contradict each other. */
type Merge = (first: JsonObject, second: JsonObject) => JsonObject | undefined;

const equalItems: Merge = (first, second) => (canonicalJson(first) === canonicalJson(second) ? first : undefined);

const aliasesOfOneAddress: Merge = (first, second) => ({
  ...first,
  hostnames: [...new Set([...stringsAt(first, 'hostnames'), ...stringsAt(second, 'hostnames')])],
});

/** Two names for one port cannot be merged: a Service may refer to either. */
const onePort: Merge = (first, second) => {
  const inFull = (port: JsonObject) => canonicalJson({ protocol: 'TCP', name: first.name ?? second.name, ...port });
  return inFull(first) === inFull(second) ? { ...first, ...second } : undefined;
};

/** A list that says the same with each key once, as far as one can. */
type Shorten = (items: readonly JsonObject[]) => JsonObject[];

/** Merges the repeated items whose meaning one item can carry. */
export function withRepeatedItemsMerged(resource: Resource, onRepeatedVariable: (name: string) => void): Resource {
  let result = resource;
  for (const { path, items, shorten } of listsOf(resource)) {
    const repeated = repeatedKeys(items);
    if (repeated.length === 0) continue;
    if (path.at(-1) === 'env') repeated.forEach(onRepeatedVariable);
    result = withValue(result, path, shorten(items));
  }
  return result;
}

export function hasRepeatedItems(resource: Resource): boolean {
  return listsOf(resource).some(({ items }) => repeatedKeys(items).length > 0);
}

/**
 * Leaves out the items that `live` has in their repeated form, as another tool sent them. Applying those would change
 * the pod template and not its meaning, which restarts pods for nothing and is refused in a Job.
 */
export function withoutItemsRepeatedIn(live: Resource, resource: Resource): Resource {
  let result = resource;
  for (const { path, items, shorten } of listsOf(resource)) {
    const present = counterpartOf(path, resource, live);
    const repeated = repeatedKeys(present);
    if (repeated.length === 0) continue;
    const meant = shorten(present).map(spelledOut);
    const places = items.map((item) => meant.indexOf(spelledOut(item)));
    if (places.some((place, index) => place <= (places[index - 1] ?? -1))) continue;
    const asWritten = present.filter((item) => !repeated.includes(keyOf(item))).map(spelledOut);
    const rest = items.filter((item) => asWritten.includes(spelledOut(item)));
    result = withValue(result, path, rest.length > 0 ? rest : undefined);
  }
  return result;
}

/** The same list in `live`, where the containers may be in other places. None if the image changes, and pods restart. */
function counterpartOf(path: JsonPath, resource: Resource, live: Resource): JsonObject[] {
  if (typeof path.at(-2) !== 'number') return objectsAt(live, ...path);
  const container = valueAt(resource, ...path.slice(0, -1));
  const isSame = (other: Json) => ['name', 'image'].every((key) => stringAt(other, key) === stringAt(container, key));
  return objectsAt(objectsAt(live, ...path.slice(0, -2)).find(isSame), ...path.slice(-1));
}

const defaults = new Map<string, Json>([
  ['protocol', 'TCP'],
  ['apiVersion', 'v1'],
  ['divisor', '0'],
  ['value', ''],
  ['hostPort', 0],
]);

/** Equal for an item as it is written and as the server stores it. */
function spelledOut(item: JsonObject): string {
  const text = JSON.stringify(item, (key, value) => (defaults.get(key) === value ? undefined : value));
  return canonicalJson(JSON.parse(text));
}

function repeatedKeys(items: readonly JsonObject[]): string[] {
  const seen = new Set<string>();
  return items.length < 2 ? [] : items.map(keyOf).filter((key) => seen.has(key) || !seen.add(key));
}

const by = (merge: Merge) => (items: readonly JsonObject[]) => merged(items, merge);
const accountLists = Object.entries({ secrets: by(equalItems) });
const podLists = Object.entries({ imagePullSecrets: by(equalItems), hostAliases: by(aliasesOfOneAddress) });
const containerLists = Object.entries({ ports: by(onePort), env: withoutRepeatedVariables });

/** A list that holds anything but maps is left for the server to refuse. */
function listsOf(resource: Resource): { path: JsonPath; items: JsonObject[]; shorten: Shorten }[] {
  const found: ReturnType<typeof listsOf> = [];
  const collect = (parent: Json | undefined, path: JsonPath, lists: [string, Shorten][]) => {
    for (const [field, shorten] of lists) {
      const items = valueAt(parent, field);
      if (Array.isArray(items) && items.every(isObject)) found.push({ path: [...path, field], items, shorten });
    }
  };
  const identity = identityOf(resource);
  if (isServiceAccount(identity)) collect(resource, [], accountLists);
  const pod = podPathOf(identity);
  if (!pod) return found;
  const spec = valueAt(resource, ...pod, 'spec');
  collect(spec, [...pod, 'spec'], podLists);
  for (const field of ['containers', 'initContainers']) {
    const containers = valueAt(spec, field);
    if (!Array.isArray(containers)) continue;
    for (const [index, container] of containers.entries())
      collect(container, [...pod, 'spec', field, index], containerLists);
  }
  return found;
}

function merged(items: readonly JsonObject[], merge: Merge): JsonObject[] {
  const kept: JsonObject[] = [];
  const places = new Map<string, number>();
  for (const item of items) {
    const key = keyOf(item);
    const place = places.get(key) ?? kept.length;
    const earlier = kept[place];
    const both = earlier && merge(earlier, item);
    places.set(key, place);
    if (both) kept[place] = both;
    else kept.push(item);
  }
  return kept;
}

function keyOf({ containerPort, protocol = 'TCP', ip, name }: JsonObject): string {
  return containerPort === undefined ? asText(ip ?? name) : `${asText(containerPort)}/${asText(protocol)}`;
}
