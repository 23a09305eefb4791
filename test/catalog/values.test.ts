import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { isObject } from '../../src/base/index.ts';
import { mergeValues } from '../../src/catalog/index.ts';
import { toYaml } from '../../src/manifest/index.ts';
import { formOf, laidOver, problemsOf } from '../../src/server/values/model.ts';
import { fileOf } from '../../src/server/values/text.ts';
import { differing, trimmed } from '../../src/server/values/trim.ts';
import { parseConstraints, parseHelmRange, parseVersion } from '../../src/sources/index.ts';
import { constraintOf, policyOf } from '../../web/src/deploy-form/policy.ts';
import { readValues, withoutValue, withValue } from '../../web/src/values/values-text.ts';

const seeded = { seed: 7, numRuns: 120 };
/** As the controller reads them. */
const stored = (text: string) => mergeValues([fileOf(text)]);

const tricky = [
  'yes',
  'No',
  'null',
  '~',
  '0644',
  '0o17',
  '1e3',
  '1:30',
  '2024-01-01',
  '',
  ' a',
  'a: b',
  '#x',
  '*a',
  '<<',
];
const key = fc.constantFrom('a', 'b', 'c', 'on', '80', 'x.y/z');
const scalar = fc.oneof(
  fc.constantFrom(...tricky, 'one\ntwo\n', 'one\n two', 'é\u2028'),
  fc.string(),
  fc.integer(),
  fc.constantFrom(true, false, null, 1.5),
);
const mapOf = (member) => fc.dictionary(key, member, { maxKeys: 4, noNullPrototype: true });
const { value } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 3 }, scalar, mapOf(tie('value')), fc.array(tie('value'), { maxLength: 2 })),
}));
const values = mapOf(value);
const nested = (path: string[], leaf) => path.reduceRight((inner, step) => ({ [step]: inner }), leaf);

describe('what is stored', () => {
  test('means the same as what was written, and repeats no default', () => {
    fc.assert(
      fc.property(values, values, values, (defaults, changes, others) => {
        const written = laidOver(laidOver(others, defaults), changes);
        const kept = stored(trimmed(toYaml(written), defaults));
        expect(laidOver(defaults, kept)).toEqual(laidOver(defaults, written));
        expect(differing(kept, defaults)).toEqual(kept);
        expect(trimmed(toYaml(defaults), defaults).trim()).toMatch(/^(\{\})?$/);
      }),
      seeded,
    );
  });

  test.for([
    {
      name: 'keeps comments and spelling',
      text: '# Ours\nmode: 0644 # octal\nsame: 1\nimage:\n  # pinned\n  tag: "2"\n  name: web\nempty:\n',
      kept: '# Ours\nmode: 0644 # octal\nimage:\n  # pinned\n  tag: "2"\nempty:\n',
    },
    { name: 'leaves a text without defaults as it is', text: 'a:   [1,2]\r\n', kept: 'a:   [1,2]\r\n' },
    { name: 'keeps the null that removes a default', text: 'same: null\nimage: {name: web}\n', kept: 'same: null\n' },
    { name: 'resolves an alias whose anchor goes', text: 'same: &one 1\nother: *one\n', kept: 'other: 1\n' },
    { name: 'merges documents', text: 'same: 2\n---\nsame: 1\nother: 2\n', kept: 'other: 2\n' },
  ])('$name', ({ text, kept }) => {
    expect(trimmed(text, { same: 1, image: { name: 'web', tag: '1' } })).toBe(kept);
  });
});

describe("the form's edits", () => {
  test('are read by the controller as the form shows them, and lose no comment', () => {
    const edit = fc.record({
      path: fc.array(key, { minLength: 1, maxLength: 3 }),
      to: fc.option(value, { nil: undefined }),
    });
    const start = '# one\na: 1 # two\nb:\n  # three\n  c: [1] # four\n\n# five\n';
    fc.assert(
      fc.property(fc.array(edit, { maxLength: 6 }), (edits) => {
        let text = start;
        for (const { path, to } of edits) {
          const before = stored(text);
          text = to === undefined ? withoutValue(text, path, {}) : withValue(text, path, to, {});
          expect(readValues(text)).toEqual({ values: stored(text) });
          expect(path.reduce((map, step) => (isObject(map) ? map[step] : undefined), stored(text))).toEqual(to);
          if (to !== undefined && !isObject(to)) expect(stored(text)).toEqual(laidOver(before, nested(path, to)));
        }
        expect(text.match(/# (one|two|three|four|five)$/gm)?.sort()).toEqual(start.match(/# \w+/g).sort());
      }),
      seeded,
    );
  });

  const defaults = { image: { tag: '1' }, hosts: ['a', 'b'] };
  test.for([
    { name: 'a default is taken out', text: 'image:\n  tag: "2"\n', path: ['image', 'tag'], to: '1', after: '' },
    {
      name: 'a default with a comment stays',
      ...{ text: 'image:\n  tag: "2" # pinned\n', path: ['image', 'tag'], to: '1' },
      after: 'image:\n  tag: "1" # pinned\n',
    },
    { name: 'an item brings its list', text: '', path: ['hosts', 1], to: 'c', after: 'hosts:\n  - a\n  - c\n' },
    { name: 'a lone comment stays', text: '# Ours\n', path: ['a'], to: 2, after: '# Ours\n\na: 2\n' },
    {
      name: 'other values keep their spelling',
      ...{ text: 'b: 0o17\nc: 12345678901234567890\nd:\n', path: ['a'], to: 'no' },
      after: 'b: 0o17\nc: 12345678901234567890\nd:\na: "no"\n',
    },
  ])('$name', ({ text, path, to, after }) => expect(withValue(text, path, to, defaults)).toBe(after));

  test.for([
    ['a: [', 'syntax'],
    ['- a', 'syntax'],
    ['a: &x 1\nb: *x', 'structure'],
    ['a: 1\n---\nb: 2', 'structure'],
  ])('wait for %j', ([text, obstacle]) => expect(readValues(text).obstacle).toBe(obstacle));
});

describe('a form', () => {
  const chart = (valuesYaml: string, schema?) => ({ kind: 'helm', valuesYaml, schemaJson: JSON.stringify(schema) });

  test('follows the defaults of a chart without a schema', async () => {
    const model = chart('# -- How many\nreplicas: 1\nauth:\n  password: ""\n  enabled: true\nlabels: {}\n');
    expect(formOf(model)).toMatchObject({
      schemaless: true,
      fields: [
        { key: 'replicas', control: 'number', description: 'How many' },
        { key: 'auth', fields: [{ control: 'password' }, { control: 'switch' }] },
        { key: 'labels', control: 'yaml' },
      ],
    });
    expect(await problemsOf(model, 'replicas: 50%')).toEqual([]);
    expect(await problemsOf(model, 'a: 1\n b: 2')).toMatchObject([{ line: 2 }]);
  });

  test("checks a chart's values together with its defaults", async () => {
    const model = chart('host: a\n', { required: ['host', 'port'], properties: { port: { type: 'integer' } } });
    expect(formOf(model).fields).toMatchObject([
      { key: 'host', required: undefined },
      { key: 'port', required: true },
    ]);
    expect(await problemsOf(model, 'port: 80')).toEqual([]);
    expect(await problemsOf(model, 'port: 80\nhost: null')).toEqual([{ path: ['host'], message: 'is required' }]);
  });

  test('ends where a schema refers to itself, and holds no pattern or reference', () => {
    const properties = {
      name: { type: 'string', pattern: '(a+)+$' },
      child: { $ref: '#' },
      far: { $ref: 'file:///x' },
    };
    const { fields } = formOf({ kind: 'carvel', schema: { properties, allOf: [{ $ref: '#' }] } });
    expect(fields.map(({ control }) => control)).toEqual(['text', 'yaml', 'yaml']);
    expect(JSON.stringify(fields)).not.toMatch(/a\+|file:/);
  });

  test('is refused where references multiply without bound', () => {
    const level = (n: number) => ({
      properties: Object.fromEntries([...'abcdefgh'].map((key) => [key, { $ref: `#/defs/${n + 1}` }])),
    });
    const schema = { ...level(-1), defs: Array.from({ length: 12 }, (_, n) => level(n)) };
    expect(() => formOf(chart('', schema))).toThrow('too many for a form');
  });
});

test.for([
  ['exact', ['1.2.3']],
  ['patch', ['1.2.3', '1.2.9']],
  ['minor', ['1.2.3', '1.2.9', '1.10.0']],
  ['major', ['1.2.3', '1.2.9', '1.10.0', '2.0.0']],
])('the policy %s means the same to Carvel and Helm', ([policy, admitted]) => {
  const constraint = constraintOf('1.2.3', policy);
  for (const admits of [parseConstraints(constraint), parseHelmRange(constraint)]) {
    expect(['1.2.2', '1.2.3', '1.2.9', '1.10.0', '2.0.0'].filter((one) => admits(parseVersion(one)))).toEqual(admitted);
  }
  expect([policyOf(constraint), policyOf(`${constraint} || 3.x`)]).toEqual([policy, 'custom']);
});
