import { hash } from 'node:crypto';
import {
  canonicalJson,
  formatPath,
  isObject,
  type Json,
  type JsonObject,
  type JsonPath,
  valueAt,
} from '../base/index.ts';
import { mergeValues, parsePatches, spellOut } from '../render/index.ts';
import type { ReleaseSource } from './options.ts';

/** What a revision was made from, in a form that layout and comments do not change. It holds secrets. */
export type Inputs = { chart: string; values: JsonObject; set: string[]; patches: string };

export function inputsOf({ chart, values, set = [], patches }: ReleaseSource): Inputs {
  return {
    chart: chart.digest,
    values: mergeValues(values),
    set: set.map(spellOut),
    patches: hash('sha256', canonicalJson(parsePatches(patches))),
  };
}

export function digestOf(inputs: Inputs): string {
  return hash('sha256', canonicalJson(inputs));
}

/** Names what differs, and never a value: `the chart`, `values.image.tag`, `set replicas`, `the patches`. */
export function differences(before: Inputs, after: Inputs): string[] {
  const changed = [...before.set, ...after.set].filter((one) => before.set.includes(one) !== after.set.includes(one));
  const names = new Set(changed.map((assignment) => assignment.replace(/=.*/s, '')));
  const isReordered = names.size === 0 && canonicalJson(before.set) !== canonicalJson(after.set);
  return [
    ...(before.chart === after.chart ? [] : ['the chart']),
    ...differingPaths(before.values, after.values).map((path) => formatPath(['values', ...path])),
    ...(isReordered ? ['the order of set'] : names),
    ...(before.patches === after.patches ? [] : ['the patches']),
  ];
}

/** The deepest keys at which two values differ. A list counts as one value. */
export function differingPaths(before: Json | undefined, after: Json | undefined, path: JsonPath = []): JsonPath[] {
  if (!isObject(before) || !isObject(after)) {
    const isSame = (before === undefined) === (after === undefined) && canonicalJson(before) === canonicalJson(after);
    return isSame ? [] : [path];
  }
  const keys = new Set([...Object.keys(before), ...Object.keys(after)]);
  return [...keys].flatMap((key) => differingPaths(valueAt(before, key), valueAt(after, key), [...path, key]));
}
