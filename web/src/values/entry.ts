// What a user has entered as values, and what each of their actions makes of it.
import type { Json, JsonObject, JsonPath, ValuesProblem } from '../../../src/server/values/wire.ts';
import { isSame, startsWith } from './json.ts';
import { withoutValue, withValue } from './values-text.ts';

export interface ValuesEntry {
  /** The YAML, which is what gets deployed. */
  text: string;
  /** What was typed into fields and cannot go into the YAML as it is. While there is any, nothing can be deployed. */
  unfinished: readonly Unfinished[];
  /** The doubts that the user has overruled. */
  meant: readonly ValuesProblem[];
}

export interface Unfinished {
  path: JsonPath;
  typed: string;
  message: string;
}

export const entryOf = (text: string): ValuesEntry => ({ text, unfinished: [], meant: [] });

export function afterSetting(entry: ValuesEntry, path: JsonPath, value: Json, defaults: JsonObject): ValuesEntry {
  return { ...afterDiscarding(entry, path), text: withValue(entry.text, path, value, defaults) };
}

/** The items behind one that is taken out of a list move up, each with what is unfinished in it. */
export function afterRemoving(entry: ValuesEntry, path: JsonPath, defaults: JsonObject): ValuesEntry {
  const [list, gone] = [path.slice(0, -1), path.at(-1)];
  const moved = (one: Unfinished) => {
    const index = one.path[list.length];
    const isBehind =
      typeof gone === 'number' && typeof index === 'number' && index > gone && startsWith(one.path, list);
    return isBehind ? { ...one, path: one.path.with(list.length, index - 1) } : one;
  };
  const unfinished = afterDiscarding(entry, path).unfinished.map(moved);
  return { ...entry, unfinished, text: withoutValue(entry.text, path, defaults) };
}

export function afterMistyping(entry: ValuesEntry, one: Unfinished): ValuesEntry {
  return { ...entry, unfinished: [...afterDiscarding(entry, one.path).unfinished, one] };
}

export function afterDiscarding(entry: ValuesEntry, path: JsonPath): ValuesEntry {
  return { ...entry, unfinished: entry.unfinished.filter((one) => !startsWith(one.path, path)) };
}

/** The server's problems, but for the doubts that are overruled. */
export function standingProblems({ meant }: ValuesEntry, problems: readonly ValuesProblem[]): ValuesProblem[] {
  return problems.filter(
    ({ path, message }) => !meant.some((one) => isSame(one.path, path) && one.message === message),
  );
}

/** Whether going on could deploy something else than was meant. What a schema objects to is left to the review. */
export function mustBeMended({ unfinished }: ValuesEntry, problems: readonly ValuesProblem[]): boolean {
  return unfinished.length > 0 || problems.some(({ line, doubt }) => line !== undefined || doubt);
}
