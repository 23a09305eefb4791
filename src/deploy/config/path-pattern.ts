import { isObject, type Json, type JsonPath, setKey, valueAt } from '../../base/index.ts';
import type { Field } from './field.ts';
import type { RegexEvaluator } from './regex.ts';

export const eachItem = Symbol('each item');

/** A path that can fan out over the items of a list, or over the keys that a regular expression matches. */
export type PathPattern = readonly (string | number | typeof eachItem | { regex: string })[];

export function parsePathPattern(field: Field): PathPattern {
  if (field.items().length === 0) throw field.error('must list at least one key');
  return field.items().map((part) => {
    if (!isObject(part.value)) return part.text();
    const [form] = part.keys(['index', 'allIndexes', 'regex']);
    if (form === 'allIndexes') return eachItem;
    const index = part.at('index').value;
    if (typeof index === 'number') return index;
    if (form !== 'regex') throw part.error('must be a key, {index: N}, {allIndexes: true} or {regex: TEXT}');
    return { regex: part.at('regex').text() };
  });
}

/** Whether a path is, or lies within, one that the pattern stands for. */
export function leadsTo(pattern: PathPattern, path: JsonPath): boolean {
  return pattern.every((part, depth) => (part === eachItem ? typeof path[depth] === 'number' : part === path[depth]));
}

/** The paths in `root` that the pattern leads to. A regular expression is not run, and stands for every key. */
export function expand(root: Json | undefined, pattern: PathPattern, prefix: JsonPath = []): JsonPath[] {
  const [part, ...rest] = pattern;
  if (root === undefined) return [];
  if (part === undefined) return [prefix];
  let steps: JsonPath;
  if (part === eachItem) steps = Array.isArray(root) ? [...root.keys()] : [];
  else if (typeof part === 'object') steps = isObject(root) ? Object.keys(root) : [];
  else steps = [part];
  return steps.flatMap((step) => expand(valueAt(root, step), rest, [...prefix, step]));
}

/** The same, with only the keys that the pattern's regular expressions match. */
export async function expandMatching(
  root: Json,
  pattern: PathPattern,
  { matchRegex }: RegexEvaluator,
): Promise<JsonPath[]> {
  let paths = expand(root, pattern);
  for (const [depth, part] of pattern.entries()) {
    if (typeof part !== 'object' || paths.length === 0) continue;
    const keyOf = (path: JsonPath) => String(path[depth]);
    const matching = new Set(await matchRegex(part.regex, [...new Set(paths.map(keyOf))]));
    paths = paths.filter((path) => matching.has(keyOf(path)));
  }
  return paths;
}

/**
 * A copy of `root` with the value at a path set, or removed if undefined; all else is shared. Maps on the way are made
 * where they are missing. A list item that is missing is not, and nothing changes then.
 */
export function withValue<Root extends Json>(root: Root, path: JsonPath, value: Json | undefined): Root {
  return (replaced(root, path, 0, value) ?? root) as Root;
}

function replaced(parent: Json | undefined, path: JsonPath, depth: number, value: Json | undefined): Json | undefined {
  const step = path[depth];
  if (step === undefined) return value;
  const old = valueAt(parent, step);
  if (typeof step === 'number' && old === undefined) return parent;
  const child = replaced(old, path, depth + 1, value);
  if (child === old) return parent;
  if (Array.isArray(parent) && typeof step === 'number') {
    return child === undefined ? parent.toSpliced(step, 1) : parent.with(step, child);
  }
  const copy = isObject(parent) ? { ...parent } : {};
  if (child === undefined) delete copy[step];
  else setKey(copy, String(step), child);
  return copy;
}
