import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { formatPath } from '../../src/base/index.ts';
import { defaultValuesFile, findValueProblems, mergeValues } from '../../src/catalog/index.ts';

const file = (text: string | Buffer) => ({ name: 'values.yml', bytes: Buffer.from(text) });
const problemsOf = async (value, field) => {
  const problems = await findValueProblems(
    { field: value },
    { properties: { field }, definitions: { port: { maximum: 9 } } },
  );
  return problems.map(({ path, message }) => `${formatPath(path)} ${message}`);
};

describe('checking values', () => {
  test.for([
    [{ type: 'integer' }, 2, 'hunter2', 'field must be a whole number, not a string'],
    [{ type: 'number' }, 2, true, 'field must be a number, not a boolean'],
    [{ type: 'string' }, '1', 1, 'field must be a string, not a whole number; quotes make it one'],
    [{ type: 'string', nullable: true }, null, [], 'field must be a string, not a list'],
    [{ type: 'string' }, '', null, 'field must be a string, not null'],
    [{ 'x-kubernetes-int-or-string': true }, '5%', {}, 'field must be a whole number or a string, not a map'],
    [{ enum: ['a', 1] }, 1, 'hunter2', 'field must be one of a, 1'],
    [{ minimum: 1 }, 1, 0, 'field must be at least 1'],
    [{ maximum: 1, exclusiveMaximum: true }, 0, 1, 'field must be less than 1'],
    [{ exclusiveMinimum: 1 }, 2, 1, 'field must be more than 1'],
    [{ multipleOf: 0.1 }, 0.3, 0.35, 'field must be a multiple of 0.1'],
    [{ maxLength: 1 }, '😀', 'hunter2', 'field must have at most 1 character'],
    [{ pattern: '^[a-z]+$' }, 'abc', 'hunter2', 'field must match ^[a-z]+$'],
    [{ items: { type: 'string' } }, ['a'], ['a', {}], 'field[1] must be a string, not a map'],
    [{ uniqueItems: true }, [1, 2], [{ a: 1 }, { a: 1 }], 'field must not repeat an item'],
    [{ required: ['a', 'b'], properties: { b: { default: 1 } } }, { a: 1 }, {}, 'field.a is required'],
    [
      { additionalProperties: false, properties: { replicas: {} } },
      { replicas: 1 },
      { replica: 1 },
      'field.replica is not a known value; did you mean replicas?',
    ],
    [
      { additionalProperties: false, patternProperties: { '^x-': {} } },
      { 'x-a': 1 },
      { constructor: 1 },
      'field.constructor is not a known value',
    ],
    [{ additionalProperties: { minItems: 1 } }, { a: [1] }, { a: [] }, 'field.a must have at least 1 item'],
    [
      { anyOf: [{ type: 'integer' }, { enum: ['auto'] }] },
      'auto',
      'hunter2',
      'field has none of the forms that the schema allows',
    ],
    [
      { oneOf: [{ minimum: 1 }, { minimum: 2 }] },
      1,
      2,
      'field must have exactly one of the forms that the schema allows',
    ],
    [{ not: { enum: ['root'] } }, 'me', 'root', 'field has a form that the schema forbids'],
    [{ allOf: [{ $ref: '#/definitions/port' }] }, 9, 10, 'field must be at most 9'],
  ])('%j', async ([schema, good, bad, problem]) => {
    expect(await problemsOf(good, schema)).toEqual([]);
    expect(await problemsOf(bad, schema)).toEqual([problem]);
  });

  test('a pattern that would backtrack for ever is answered', async () => {
    expect(await problemsOf(`${'a'.repeat(5000)}!`, { pattern: '^(a+)+$' })).toEqual(['field must match ^(a+)+$']);
  });

  test('what cannot be judged is let through: a lookahead, and a reference out of the schema', async () => {
    expect(await problemsOf('a', { pattern: '(?=b)', $ref: 'other.json#/a' })).toEqual([]);
  });

  const doubling = Object.fromEntries(
    Array.from({ length: 60 }, (_, i) => [i, { allOf: [{ $ref: `#/d/${i + 1}` }, { $ref: `#/d/${i + 1}` }] }]),
  );
  test.for([
    { name: 'refers to itself', schema: { $ref: '#' } },
    { name: 'doubles its work at each level', schema: { $ref: '#/d/0', d: doubling } },
    { name: 'has a huge pattern', schema: { pattern: 'a{1000}'.repeat(10) } },
  ])('a schema that $name is refused', async ({ schema }) => {
    await expect(findValueProblems('a'.repeat(10_000), schema)).rejects.toMatchObject({ code: 'limit' });
  });
});

describe('merging values', () => {
  test('maps merge and the rest is replaced, without touching what an alias shares', () => {
    const merged = mergeValues([file('a: &x {b: 1, list: [1]}\nc: *x\n---\n'), file('a: {list: [2], d: null}')]);
    expect(merged).toEqual({ a: { b: 1, list: [2], d: null }, c: { b: 1, list: [1] } });
  });

  test('a file reads the same however it was saved', () => {
    const saved = ['\ufeffa: 1\r\nb: é\r\n', Buffer.from('\ufeffa: 1\nb: é\n', 'utf16le'), '---\n---\na: 1\nb: é'];
    for (const text of saved) expect(mergeValues([file(text)])).toEqual({ a: 1, b: 'é' });
  });

  test.for([
    ['password: *hunter2', 'alias'],
    ['password: !!int hunter2', 'tag'],
    ['password: "\\hunter2"', 'escape'],
    ['password: [hunter2', 'bracket'],
    ['\tpassword: hunter2', 'tab'],
  ])('a broken file is located and explained, and %j is not quoted', ([line, cause]) => {
    let error: unknown;
    try {
      mergeValues([file(`a:\n${line}`)]);
    } catch (thrown) {
      error = thrown;
    }
    expect(error).toMatchObject({ at: { file: 'values.yml', line: 2 }, details: [], cause: undefined });
    expect(error.message).toContain(cause);
    expect([error.message, ...error.waysOn].join()).not.toContain('unter2');
  });
});

describe('the default values file', () => {
  test('has every default with its description, and the rest as comments', () => {
    const schema = {
      required: ['host'],
      properties: {
        host: { type: 'string', description: 'Where it is served.\nNo scheme.' },
        web: { properties: { replicas: { default: 2 }, args: { default: ['-v'] } } },
        tls: { nullable: true, properties: { issuer: { default: 'self' } } },
      },
    };
    expect(defaultValuesFile(schema)).toBe(
      '# Where it is served.\n# No scheme.\n# host: <string, required>\nweb:\n  replicas: 2\n  args:\n  - -v\n# tls:\n#   issuer: self\n',
    );
  });

  test('reads back as the defaults, whatever they and their descriptions hold', () => {
    const text = fc.string({ unit: fc.constantFrom(...'a #:\n\r"\t-@\u2028é'), maxLength: 6 });
    const field = fc.record({
      description: text,
      default: fc.oneof(text, fc.integer(), fc.array(text), fc.constant(null)),
    });
    const property = fc.property(fc.dictionary(text, field, { minKeys: 1 }), (properties) => {
      const defaults = Object.fromEntries(Object.entries(properties).map(([key, one]) => [key, one.default]));
      const written = defaultValuesFile({ properties: { nested: { properties } } });
      expect(mergeValues([file(written)])).toEqual({ nested: defaults });
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});
