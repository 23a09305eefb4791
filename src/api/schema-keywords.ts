import { canonicalJson, counted, isObject, type Json, type JsonObject, numberAt, stringsAt } from '../base/index.ts';
import { inlineYaml } from '../manifest/index.ts';

// Each function says what a value must be and is not. None repeats the value, which may be a secret.

const choicesShown = 12;

const nouns: Record<string, string> = {
  object: 'a map',
  array: 'a list',
  string: 'a string',
  integer: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
  null: 'null',
};

export function typesOf(schema: JsonObject): string[] {
  if (schema['x-kubernetes-int-or-string'] === true) return ['integer', 'string'];
  const named = typeof schema.type === 'string' ? [schema.type] : stringsAt(schema, 'type');
  return named.filter((type) => Object.hasOwn(nouns, type));
}

export function typeOf(value: Json): string {
  if (value === null) return 'null';
  if (Array.isArray(value)) return 'array';
  return Number.isInteger(value) ? 'integer' : typeof value;
}

export function typeProblem(value: Json, schema: JsonObject): string | undefined {
  const [allowed, actual] = [typesOf(schema), typeOf(value)];
  if (allowed.length === 0 || allowed.includes(actual)) return undefined;
  if (actual === 'integer' && allowed.includes('number')) return undefined;
  const isFraction = actual === 'number' && allowed.includes('integer');
  const given = isFraction ? 'a fraction' : actual === 'boolean' ? 'a boolean' : nouns[actual];
  const hint = allowed.includes('string') && typeof value !== 'object' ? '; quotes make it one' : '';
  return `must be ${allowed.map((type) => nouns[type]).join(' or ')}, not ${given}${hint}`;
}

/** What can be told without looking into the value's members. */
export function* plainProblems(value: Json, schema: JsonObject): Generator<string> {
  const choices = schema.const === undefined ? schema.enum : [schema.const];
  if (Array.isArray(choices) && !choices.map(canonicalJson).includes(canonicalJson(value))) {
    const shown = choices.slice(0, choicesShown).map(inlineYaml).join(', ');
    yield `must be one of ${shown}${choices.length > choicesShown ? ', …' : ''}`;
  }
  if (typeof value === 'number') yield* numberProblems(value, schema);
  if (typeof value === 'string') yield* sizeProblems(() => [...value].length, schema, 'Length', 'character');
  if (isObject(value)) yield* sizeProblems(() => Object.keys(value).length, schema, 'Properties', 'key');
  if (Array.isArray(value)) {
    yield* sizeProblems(() => value.length, schema, 'Items', 'item');
    if (schema.uniqueItems && new Set(value.map(canonicalJson)).size < value.length) yield 'must not repeat an item';
  }
}

/** OpenAPI 3.0 makes a bound exclusive with a flag, later versions with a number. */
function* numberProblems(value: number, schema: JsonObject): Generator<string> {
  const [minimum, maximum, step] = ['minimum', 'maximum', 'multipleOf'].map((key) => numberAt(schema, key));
  const above = schema.exclusiveMinimum === true ? minimum : numberAt(schema, 'exclusiveMinimum');
  const below = schema.exclusiveMaximum === true ? maximum : numberAt(schema, 'exclusiveMaximum');
  if (above !== undefined && value <= above) yield `must be more than ${above}`;
  else if (minimum !== undefined && value < minimum) yield `must be at least ${minimum}`;
  if (below !== undefined && value >= below) yield `must be less than ${below}`;
  else if (maximum !== undefined && value > maximum) yield `must be at most ${maximum}`;
  if (step && Math.abs(value / step - Math.round(value / step)) > 1e-9) yield `must be a multiple of ${step}`;
}

function* sizeProblems(size: () => number, schema: JsonObject, keyword: string, unit: string): Generator<string> {
  const [least, most] = [numberAt(schema, `min${keyword}`), numberAt(schema, `max${keyword}`)];
  if (least !== undefined && size() < least) yield `must have at least ${counted(least, unit)}`;
  if (most !== undefined && size() > most) yield `must have at most ${counted(most, unit)}`;
}
