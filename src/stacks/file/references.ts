// Replaces references to variables, the target and outputs. It works on parsed values, so no value can change the structure.
import { isObject, type Json, type JsonObject, setKey, valueAt } from '../../base/index.ts';
import { type Place, suggest } from './shape.ts';

export interface Variable {
  value: Json;
  place: Place;
}

/** What references can name. */
export interface Scope {
  target: { name: string };
  vars: ReadonlyMap<string, Variable>;
  /** Absent where the value must be known before anything is deployed. */
  output?(app: string, output: string, place: Place): Json;
  /** For a values file, in which other programs' placeholders are at home. */
  keepsForeign?: boolean;
}

const anyReference = /\$(\$?)\{([^{}]*)\}/g;
const ownReference = /\$(\$?)\{\s*((?:vars|target|apps)\.[^{}]*)\}/g;

/** The most that the references in one value may add to it, in characters. Variables that repeat each other grow exponentially. */
const maxGrowth = 16 * 2 ** 20;

export function holdsReference(text: string): boolean {
  return text.search(ownReference) >= 0;
}

/** A copy with every reference replaced. A text that is one reference and no more takes its value's type. */
export function substitute(value: Json, scope: Scope, place: Place): Json {
  return new Substitution(scope).value(value, place, []);
}

/** A copy that `substitute` turns back into the given map, whatever in it looks like a reference. */
export function escapeReferences(map: JsonObject, { keepsForeign }: Pick<Scope, 'keepsForeign'>): JsonObject {
  const text = (written: string) => written.replace(keepsForeign ? ownReference : anyReference, '$$$&');
  const escaped = (value: Json): Json => {
    if (isObject(value)) return escapeReferences(value, { keepsForeign });
    return Array.isArray(value) ? value.map(escaped) : typeof value === 'string' ? text(value) : value;
  };
  const result: JsonObject = {};
  for (const [key, value] of Object.entries(map)) if (value !== undefined) setKey(result, text(key), escaped(value));
  return result;
}

class Substitution {
  readonly #scope: Scope;
  #growth = 0;

  constructor(scope: Scope) {
    this.#scope = scope;
  }

  /** `within` names the variables whose values are being worked out, outermost first. */
  value(value: Json, place: Place, within: readonly string[]): Json {
    if (within.length > 0) this.#grow(typeof value === 'string' ? value.length + 16 : 16, place);
    if (typeof value === 'string') return this.#text(value, place, within, true);
    if (Array.isArray(value)) return value.map((item, index) => this.value(item, place.within(index), within));
    if (!isObject(value)) return value;
    const result: JsonObject = {};
    for (const [key, member = null] of Object.entries(value)) {
      const at = place.within(key);
      setKey(result, String(this.#text(key, at, within, false)), this.value(member, at, within));
    }
    return result;
  }

  #text(text: string, place: Place, within: readonly string[], keepsType: boolean): Json {
    if (!text.includes('${')) return text;
    const pattern = this.#scope.keepsForeign && within.length === 0 ? ownReference : anyReference;
    const [first] = text.matchAll(pattern);
    if (keepsType && first?.[0] === text && !first[1]) return this.#lookUp(first[2] ?? '', place, within);
    return text.replace(pattern, (whole: string, escaped: string, reference: string) => {
      if (escaped) return whole.slice(1);
      const found = this.#lookUp(reference, place, within);
      if (typeof found !== 'object') return String(found);
      const what = found === null ? 'has no value' : `is ${Array.isArray(found) ? 'a list' : 'a map'}`;
      throw place.error(`${whole} ${what}, and cannot be a part of a text`);
    });
  }

  #lookUp(written: string, place: Place, within: readonly string[]): Json {
    const reference = written.trim();
    const [root, ...path] = reference.split('.');
    if (root === 'vars' && path.length > 0) return this.#variable(path, place, within);
    if (reference === 'target.name') return this.#scope.target.name;
    if (root === 'apps' && path.length > 1) {
      const found = this.#scope.output?.(path.slice(0, -1).join('.'), path.at(-1) ?? '', place);
      if (found !== undefined) return found;
      throw place.error(`\${${reference}} is an output, and only an app's values can read one`);
    }
    throw place.error(
      `\${${reference}} names nothing`,
      'a reference is to vars.NAME, target.name or apps.APP.OUTPUT',
      `to keep the text as it is, write $\${${reference}}`,
    );
  }

  #variable(path: readonly string[], place: Place, within: readonly string[]): Json {
    const { vars, target } = this.#scope;
    const [name = '', ...rest] = path;
    const reference = path.join('.');
    if (within.includes(reference)) {
      const cycle = [...within.slice(within.indexOf(reference)), reference];
      throw place.error(`variables refer to each other: ${cycle.join(' → ')}`);
    }
    if (within.length > 100) throw place.error('variables refer to each other more than 100 deep');
    const unknown = (step: string, known: Iterable<string>) =>
      place.error(`there is no variable ${reference} on the target ${target.name}`, ...suggest(step, known));
    const variable = vars.get(name);
    if (!variable) throw unknown(name, vars.keys());
    let { value, place: home } = variable;
    let isReplaced = false;
    for (const step of rest) {
      // The way may lead through a variable that stands for a map.
      if (typeof value === 'string' && !isReplaced)
        [value, isReplaced] = [this.value(value, home, [...within, reference]), true];
      const member = valueAt(value, Array.isArray(value) ? Number(step) : step);
      if (member === undefined) throw unknown(step, isObject(value) ? Object.keys(value) : []);
      [value, home] = [member, home.within(step)];
    }
    return isReplaced ? value : this.value(value, home, [...within, reference]);
  }

  #grow(characters: number, place: Place): void {
    this.#growth += characters;
    if (this.#growth > maxGrowth) throw place.error(`variables expand to more than ${maxGrowth / 2 ** 20} MiB`);
  }
}
