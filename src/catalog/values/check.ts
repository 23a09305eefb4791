import type { RE2JS } from 're2js';
import type { PackageSpec } from '../../api/index.ts';
import { plainProblems, typeProblem } from '../../api/index.ts';
import {
  counted,
  formatPath,
  isObject,
  type Json,
  type JsonObject,
  type JsonPath,
  nearest,
  objectAt,
  objectsAt,
  StrakeError,
  stringAt,
  stringsAt,
  valueAt,
} from '../../base/index.ts';
import { referredTo } from './resolve.ts';

/** What is wrong with one field. The message never holds the field's value. */
export interface ValueProblem {
  path: JsonPath;
  message: string;
}

/** Far above what real schemas take. A schema is a stranger's program. */
const limits = { ms: 1000, depth: 200, patternLength: 2000, patternWork: 20_000_000, problems: 100 };

/**
 * Checks values against an OpenAPI schema. They are the installer's part only, so a required field that has a default
 * may be left out. Patterns run on RE2, as in Kubernetes; one that RE2 cannot read is passed over.
 */
export async function findValueProblems(values: Json, schema: JsonObject): Promise<ValueProblem[]> {
  const library = /"pattern(Properties)?":/.test(JSON.stringify(schema)) ? await import('re2js') : undefined;
  const problems: ValueProblem[] = [];
  for (const problem of new Check(schema, library?.RE2JS).problems(values, schema, [], 0)) {
    if (problems.push(problem) === limits.problems) break;
  }
  return problems;
}

/** Throws unless the values fit the Package's schema, if it has one. */
export async function checkValues(values: Json, { refName, version, valuesSchema }: PackageSpec): Promise<void> {
  const problems = valuesSchema?.openAPIv3 ? await findValueProblems(values, valuesSchema.openAPIv3) : [];
  if (problems.length === 0) return;
  throw new StrakeError(
    `the values do not fit the schema of ${refName} ${version}: ${counted(problems.length, 'problem')}`,
    {
      code: 'invalid',
      details: problems.map(({ path, message }) => `${formatPath(path) || 'the values'} ${message}`),
      waysOn: [`strake package available get -p ${refName}/${version} --values-schema shows what it takes`],
    },
  );
}

class Check {
  readonly #root: JsonObject;
  readonly #engine: typeof RE2JS | undefined;
  readonly #patterns = new Map<string, RE2JS | undefined>();
  readonly #cpuAtStart = process.cpuUsage();
  #steps = 0;

  constructor(root: JsonObject, engine: typeof RE2JS | undefined) {
    this.#root = root;
    this.#engine = engine;
  }

  *problems(value: Json, schema: JsonObject, path: JsonPath, depth: number): Generator<ValueProblem> {
    if (depth > limits.depth) throw tooCostly('it nests too deeply, or refers to itself');
    if (this.#steps++ % 16 === 0) this.#checkTime();
    if (value === null && (schema.nullable === true || schema.default === null)) return;
    const wrongType = typeProblem(value, schema);
    if (wrongType) return yield { path, message: wrongType };

    for (const message of plainProblems(value, schema)) yield { path, message };
    const pattern = stringAt(schema, 'pattern');
    if (typeof value === 'string' && pattern && this.#matches(pattern, value) === false) {
      yield { path, message: `must match ${pattern}` };
    }
    if (isObject(value)) yield* this.#members(value, schema, path, depth + 1);
    const items = objectAt(schema, 'items');
    if (Array.isArray(value) && items) {
      for (const [index, item] of value.entries()) yield* this.problems(item, items, [...path, index], depth + 1);
    }
    yield* this.#combinations(value, schema, path, depth + 1);
  }

  *#members(value: JsonObject, schema: JsonObject, path: JsonPath, depth: number): Generator<ValueProblem> {
    const properties = objectAt(schema, 'properties') ?? {};
    const patterned = Object.entries(objectAt(schema, 'patternProperties') ?? {});
    for (const key of stringsAt(schema, 'required')) {
      const given = valueAt(value, key) !== undefined || valueAt(properties, key, 'default') !== undefined;
      if (!given) yield { path: [...path, key], message: 'is required' };
    }
    for (const [key, member = null] of Object.entries(value)) {
      const named = valueAt(properties, key);
      const fitting = patterned.filter(([pattern]) => this.#matches(pattern, key) !== false).map(([, one]) => one);
      const schemas = named === undefined ? fitting : [named, ...fitting];
      if (schemas.length === 0 && schema.additionalProperties === false) {
        const meant = nearest(key, Object.keys(properties));
        yield { path: [...path, key], message: `is not a known value${meant ? `; did you mean ${meant}?` : ''}` };
      }
      for (const one of (schemas.length > 0 ? schemas : [schema.additionalProperties]).filter(isObject)) {
        yield* this.problems(member, one, [...path, key], depth);
      }
    }
  }

  *#combinations(value: Json, schema: JsonObject, path: JsonPath, depth: number): Generator<ValueProblem> {
    const reference = stringAt(schema, '$ref');
    const all = [...objectsAt(schema, 'allOf'), ...(reference ? [referredTo(this.#root, reference)] : [])];
    for (const part of all) yield* this.problems(value, part, path, depth);

    const fits = (form: JsonObject) => this.problems(value, form, path, depth).next().done;
    const [anyOf, oneOf, not] = [objectsAt(schema, 'anyOf'), objectsAt(schema, 'oneOf'), objectAt(schema, 'not')];
    if (anyOf.length > 0 && !anyOf.some(fits)) yield { path, message: 'has none of the forms that the schema allows' };
    if (oneOf.length > 0 && oneOf.filter(fits).length !== 1) {
      yield { path, message: 'must have exactly one of the forms that the schema allows' };
    }
    if (not && fits(not)) yield { path, message: 'has a form that the schema forbids' };
  }

  /** Undefined where the pattern cannot be read. */
  #matches(pattern: string, text: string): boolean | undefined {
    if (!this.#patterns.has(pattern)) this.#patterns.set(pattern, this.#compile(pattern));
    const compiled = this.#patterns.get(pattern);
    if (!compiled) return undefined;
    if (compiled.programSize() * text.length > limits.patternWork) throw tooCostly('a pattern is too large');
    this.#checkTime();
    return compiled.matcher(text).find();
  }

  #compile(pattern: string): RE2JS | undefined {
    if (pattern.length > limits.patternLength) throw tooCostly('a pattern is too long');
    try {
      return this.#engine?.compile(pattern);
    } catch {
      return undefined;
    }
  }

  /** By CPU time, so that a busy machine fails no honest schema. */
  #checkTime(): void {
    if (process.cpuUsage(this.#cpuAtStart).user > limits.ms * 1000) throw tooCostly('it takes too long');
  }
}

function tooCostly(why: string): StrakeError {
  return new StrakeError(`the values cannot be checked against the package's schema: ${why}`, {
    code: 'limit',
    waysOn: ['annotate the install with strake.dev/check-values: "false" to go without the check'],
  });
}
