import { isObject, type Json, type JsonPath, setKey, valueAt } from '../../base/index.ts';
import type { Resource } from '../../manifest/index.ts';

/**
 * Replaces the passwords, keys and other generated values of the `first` render by those that are `deployed`. A value
 * counts as generated where a `second` render of the same inputs differs. One password may stand in several places, so
 * either all are replaced or the result is undefined: when one has no deployed counterpart, or the text around it changed.
 */
export function withDeployedValues(
  first: readonly Resource[],
  second: readonly Resource[],
  deployed: readonly Resource[],
): Resource[] | undefined {
  if (first.length !== second.length) return undefined;
  const unmatched = new Set(deployed);
  const result = structuredClone([...first]);
  for (const [index, resource] of result.entries()) {
    const twin = second[index];
    const counterpart = [...unmatched].find((other) => isCounterpart(resource, twin, other));
    if (counterpart) unmatched.delete(counterpart);
    for (const path of differingLeaves(resource, twin)) {
      const isEncoded = resource.kind === 'Secret' && path[0] === 'data';
      const kept = deployedValue(counterpart, path);
      const [one, two, old] = [valueAt(resource, ...path), valueAt(twin, ...path), kept].map((value) =>
        isEncoded && typeof value === 'string' ? Buffer.from(value, 'base64').toString() : value,
      );
      if (kept === undefined || !fits(one, two, old)) return undefined;
      replaceAt(resource, path, kept);
    }
  }
  return result;
}

function isCounterpart({ kind, metadata }: Resource, twin: Resource | undefined, other: Resource): boolean {
  if (other.kind !== kind) return false;
  const { name, generateName } = metadata;
  if (!name) return other.metadata.generateName === generateName;
  const stem = (text = '') => text.replace(/[^-.]*$/, '');
  return name === twin?.metadata.name ? other.metadata.name === name : stem(other.metadata.name) === stem(name);
}

function differingLeaves(one: Json | undefined, two: Json | undefined, path: JsonPath = []): JsonPath[] {
  if (Array.isArray(one) && Array.isArray(two) && one.length === two.length)
    return one.flatMap((item, index) => differingLeaves(item, two[index], [...path, index]));
  if (isObject(one) && isObject(two))
    return Object.keys(one).flatMap((key) => differingLeaves(one[key], two[key], [...path, key]));
  return one === two ? [] : [path];
}

/** The history keeps a Secret's `stringData` as `data`. */
function deployedValue(resource: Resource | undefined, path: JsonPath): Json | undefined {
  const [field, key = ''] = path;
  const encoded = field === 'stringData' ? valueAt(resource, 'data', key) : undefined;
  return (
    valueAt(resource, ...path) ?? (typeof encoded === 'string' ? Buffer.from(encoded, 'base64').toString() : undefined)
  );
}

/** Whether the words that two renders have in common, which are thus not generated, stand in the deployed text too. */
function fits(one: Json | undefined, two: Json | undefined, deployed: Json | undefined): boolean {
  if (typeof one !== 'string' || typeof two !== 'string' || typeof deployed !== 'string') return true;
  const wordsOf = (text: string) => new Set(text.replace(/\d{4}-\d\d-\d\d[T ][\d:.]+/g, '').split(/[\s"'=:,;@]+/));
  const [others, old] = [wordsOf(two), wordsOf(deployed)];
  return [...wordsOf(one)].every((word) => !word || !others.has(word) || old.has(word));
}

function replaceAt(root: Json, path: JsonPath, value: Json): void {
  const [parent, key = ''] = [valueAt(root, ...path.slice(0, -1)), path.at(-1)];
  if (Array.isArray(parent)) parent[Number(key)] = value;
  else if (isObject(parent)) setKey(parent, String(key), value);
}
