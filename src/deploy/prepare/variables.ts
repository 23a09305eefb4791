// The kubelet takes a container's variables in order: `$(NAME)` is the value that NAME has by then, and the last value
// of a name is the one that counts. Apply refuses a repeated name, so such a list is rewritten to give the same result.
import { asText, canonicalJson, type JsonObject, stringAt } from '../../base/index.ts';

/** `$$` is an escaped dollar sign. */
const syntax = /\$\$|\$\(([^)]*)\)/g;

const nameOf = (variable: JsonObject) => asText(variable.name);

/** A list with each name once, from which the container gets the same values. */
export function withoutRepeatedVariables(variables: readonly JsonObject[]): JsonObject[] {
  const simple = lastOfEach(variables, variables);
  if (simple.length === variables.length || haveSameEffect(simple, variables)) return simple;
  return lastOfEach(withEarlierValuesKept(variables), variables);
}

/** Each in the place of the first, but one that refers to others must stay behind them. */
function lastOfEach(variables: readonly JsonObject[], asWritten: readonly JsonObject[]): JsonObject[] {
  const names = variables.map(nameOf);
  const placeOf = (name: string) => {
    const last = names.lastIndexOf(name);
    return stringAt(asWritten[last], 'value')?.includes('$(') ? last : names.indexOf(name);
  };
  const lasts = new Map(variables.map((variable) => [nameOf(variable), variable]));
  return [...lasts].sort(([a], [b]) => placeOf(a) - placeOf(b)).map(([, variable]) => variable);
}

function haveSameEffect(a: readonly JsonObject[], b: readonly JsonObject[]): boolean {
  // Each distinct value gets a number, since written out they could double in length with every variable.
  const ids = new Map<string, number>();
  const effectOf = (variables: readonly JsonObject[]) => {
    const values = new Map<string, number>();
    for (const variable of variables) {
      const { value = '', valueFrom } = variable;
      const sources = [...asText(value).matchAll(syntax)].map(([, name = '']) => values.get(name));
      const text = canonicalJson([value, valueFrom, sources]);
      ids.set(text, ids.get(text) ?? ids.size);
      values.set(nameOf(variable), ids.get(text) ?? 0);
    }
    return canonicalJson(Object.fromEntries(values));
  };
  return effectOf(a) === effectOf(b);
}

/** Where a value that is overridden later is referred to, puts in its text, or keeps it under another name. */
function withEarlierValuesKept(variables: readonly JsonObject[]): JsonObject[] {
  const names = variables.map(nameOf);
  const result: JsonObject[] = [];
  const taken = new Set(names);
  const spellingOf = (index: number): string => {
    const earlier = result[index] ?? {};
    const text = stringAt(earlier, 'value') ?? '';
    if (!earlier.valueFrom && !text.includes('$')) return text;
    if (nameOf(earlier) === names[index]) {
      let alias = `${names[index]}_EARLIER`;
      while (taken.has(alias)) alias += '_';
      taken.add(alias);
      result[index] = { ...earlier, name: alias };
    }
    return `$(${nameOf(result[index] ?? {})})`;
  };
  for (const [index, variable] of variables.entries()) {
    const value = stringAt(variable, 'value')?.replace(syntax, (whole, name: string | undefined) => {
      const source = name === undefined || index === 0 ? -1 : names.lastIndexOf(name, index - 1);
      return source >= 0 && names.includes(name ?? '', index) ? spellingOf(source) : whole;
    });
    result.push(value === undefined ? variable : { ...variable, value });
  }
  return result;
}
