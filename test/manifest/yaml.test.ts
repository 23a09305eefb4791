import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { parseManifests, parseYaml, toYaml } from '../../src/manifest/index.ts';
import { runProgram } from '../support/programs.ts';

const header = 'apiVersion: example.com/v1\nkind: Sample\nmetadata: {name: sample}\n';

async function readByKubectl(text: string) {
  const args = ['label', '--local', '-f', '-', 'read=yes', '-o', 'json'];
  const { code, stdout, stderr } = await runProgram('kubectl', args, { input: text });
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  return stdout.split(/^(?=\{)/m).map((object) => JSON.parse(object).value);
}

const scalars =
  `0644 0o644 0x1F 0X1f 0b11 -0b11 0b-1 089 0_8 1_000 _1 1__0 +1 -0 -0x1F 0o-7 0x 1e3 74e3 1.e3 1e+3 1e400 .5 -.5
  +.5 1. 1.0 00.5 .e3 ._5 .5_0 1_0.5 1:30 1.2.3 2001-01-01 2001-01-01T10:00:00Z y Y n yes Yes YES yEs no on Off true tRUE
  ~ null Null nULL << = 9007199254740991 18446744073709551615 18446744073709551616 0xFFFFFFFFFFFFFFFFFF 100m 64Mi`.split(
    /\s+/,
  );

const keys = [
  '1',
  '0644',
  'yes',
  'off',
  '1.5',
  '1e3',
  '1e6',
  '1234567.0',
  '0.00001',
  '0.1234567891',
  '.inf',
  '2001-01-01',
];

const syntax = {
  tags: '[!!str 1, !!int "1", !!float 1, !!bool "yes", !!null "", !!binary aGk=, !custom 12, ! 12, !!set {a}]',
  'a merge above a key': '\n  base: &b {x: 1, z: 1}\n  use: {<<: *b, x: 2}',
  'a merge below a key': '\n  base: &b {x: 1, z: 1}\n  use:\n    x: 2\n    <<: *b',
  'a list of merges': '\n  base: &b {x: 1, z: 1}\n  use: {<<: [{x: 5}, *b], "<<": text}',
  'anchors on keys and lists': '\n  &k a: &l\n  - 1\n  b: *l\n  c: *k',
  'a repeated key': '{a: 1, a: 2}',
  'a bracket in the column of its key': '\n  args: [\n    a,\n  b,\n  ]',
  'quotes that go on without indentation': "\n  a: \"one\n  two\n\nthree\\\n  four\"\n  b: 'it''s\nso'",
  escapes: String.raw`"\0\a\e\t\n\x41\u00e9\U0001F600\N\_\ \"\\"`,
  'plain text over lines': '\n  one\n  two # not this\n',
  'colons and hashes in plain text': '\n- http://a/b#c\n- a:b\n- [a:1, "b":2, c: 3]\n- -x\n- a  b',
  'literal blocks': '\n- |\n  a\n\n   b\n\n- |-\n  a\n- |+\n  a\n\n- |2\n    a\n  # b\n- |\n- end',
  'folded blocks': '>\n\n  a\n  b\n\n  c\n    d\n  e\n',
  'compact nesting': '\n- - a\n  - b: c\n    d:\n    - e\n-\n- ? f\n  : g',
  'tabs between tokens': '\n  a:\tb\t# c',
  'a key that objects inherit': '{__proto__: {a: 1}, constructor: 2}',
};

test('reads what kubectl reads', async () => {
  const values = [...scalars, ...keys.map((key) => `\n  ${key}: x`), ...Object.values(syntax)];
  const text = values.map((value) => `${header}value: ${value}\n`).join('---\n');

  const ours = parseManifests(text, 'app.yml').map(({ resource }) => resource.value);

  const labelled = (results) => results.map((result, index) => [values[index], result]);
  expect(labelled(ours)).toEqual(labelled(await readByKubectl(text)));
});

test.for([
  {
    name: 'empty ones and comments',
    text: '---\n# a\n---\na: 1\n---\n\n--- # b\nb: 2\n...\n',
    values: [{ a: 1 }, { b: 2 }],
  },
  { name: 'a directive', text: '%YAML 1.1\n---\na: 1', values: [{ a: 1 }] },
  { name: 'dashes inside a block', text: 'a: |\n  ---\n  b\n', values: [{ a: '---\nb\n' }] },
  { name: 'JSON objects in a row', text: '{"a": "}"}\n{"b": "\\""}{}', values: [{ a: '}' }, { b: '"' }, {}] },
  {
    name: 'JSON indented with tabs',
    text: '{\n\t"a": [\n\t\t1234567890123456\n\t]\n}',
    values: [{ a: [1234567890123456] }],
  },
  { name: 'YAML that starts like JSON', text: '{"a": yes, b: 010} # c', values: [{ a: true, b: 8 }] },
  { name: "a schema's bound", text: 'maximum: 9223372036854775807', values: [{ maximum: 2 ** 63 }] },
])('documents: $name', ({ text, values }) => {
  expect(parseYaml(text, 'app.yml')).toEqual(values);
});

const bomb = [...'bcdefghi'].map((name, at) => `${name}: &${name} [${`*${'abcdefgh'[at]},`.repeat(10)}]`).join('\n');

test.for([
  { name: 'a tab', text: 'a:\n\tb: hunter2', line: 2, says: 'tab' },
  { name: 'a stray indent', text: 'a:\n    b: "x"\n  c: hunter2', line: 3, says: 'indentation' },
  { name: 'a colon in plain text', text: 'a: 1\n---\nb: hunter2: x', line: 3, says: 'key cannot start' },
  { name: 'a missing colon', text: 'a: 1\nhunter2\n', line: 2, says: 'expected a key' },
  { name: 'an open quote', text: 'a: 1\nb: "hunter2\nc: 1', line: 2, says: 'never closed' },
  { name: 'an open bracket', text: 'a: [hunter2,\n  b', line: 1, says: 'no ] closes' },
  { name: 'a bad escape', text: 'a: "\n  \\hunter2"', line: 2, says: 'escape' },
  { name: 'an unknown alias', text: 'a: &hunter2 1\n---\nb: *hunter2', line: 3, says: 'no anchor' },
  { name: 'a cycle', text: 'a: &hunter2\n  b: *hunter2', line: 2, says: 'inside' },
  { name: 'a wrong tag', text: 'a: !!int hunter2', line: 1, says: '!!int' },
  { name: 'a template', text: 'a: {{ .Values.hunter2 }}', line: 1, says: 'a key must be' },
  { name: 'a forgotten separator', text: 'kind: A\nx: hunter2\nkind: B', line: 3, says: 'second resource' },
  { name: 'an integer beyond 2^53', text: 'a: 1\nb: 9007199254740993', line: 2, says: '2^53' },
  { name: 'the same in JSON', text: '{"a": 1}\n{"b": [\n9007199254740993]}', line: 3, says: '2^53' },
  { name: 'infinity', text: 'a: .inf', line: 1, says: 'infinite' },
  { name: 'broken JSON', text: '{"a": 1}\n{\n"b": "hunter2"\n"c": 1}', line: 4, says: 'comma' },
  { name: 'a Markdown fence', text: '```yaml\na: hunter2\n```', line: 1, says: 'code fence' },
  { name: 'a no-break space', text: 'a:\u00a0hunter2\nb: 1', line: 2, says: 'no-break space' },
  { name: 'a comment in JSON', text: '// hunter2\n{\n"a": 1}', line: 3, says: 'must start with #' },
  { name: 'a control character', text: 'a: 1\nb: hunter2\0', line: 2, says: 'control' },
  { name: 'deep lists', text: `a: ${'['.repeat(100_000)}`, line: 1, says: 'nest', code: 'limit' },
  { name: 'deep JSON', text: `${'{"a":'.repeat(5000)}1${'}'.repeat(5000)}`, line: 1, says: 'nest', code: 'limit' },
  { name: 'an endless value', text: `a: 1\nb: ${'c '.repeat(5e6)}`, line: 2, says: 'too long', code: 'limit' },
  { name: 'an alias bomb', text: `a: &a [hunter2]\n${bomb}`, line: 7, says: 'aliases', code: 'limit' },
])('refuses $name, with its line and no value', ({ text, line, says, code = 'invalid' }) => {
  const error = failureOf(() => parseYaml(text, 'app.yml'));

  expect(error).toMatchObject({ code, at: { file: 'app.yml', line }, message: expect.stringContaining(says) });
  expect([error.message, error.details, error.waysOn, error.cause].join()).not.toContain('hunter2');
});

function failureOf(action: () => unknown) {
  try {
    action();
  } catch (error) {
    return error;
  }
  return undefined;
}

describe('properties', () => {
  const pieces = [
    ...scalars,
    ...' \t\n\r:#-?,[]{}&*!|>\'"%@`\\é\x85\x7f\u2028\ufeff😀',
    ': ',
    ' #',
    '---',
    '...',
    '\n',
    'a',
  ];
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 5 }).map((parts) => parts.join(''));
  const { json } = fc.letrec((tie) => ({
    json: fc.oneof({ maxDepth: 4 }, text, tie('scalar'), fc.array(tie('json'), { maxLength: 4 }), tie('map')),
    scalar: fc.oneof(fc.integer(), fc.constantFrom(null, true, false, 0.5, 1e21, 1e-7)),
    map: fc.dictionary(text, tie('json'), { maxKeys: 4, noNullPrototype: true }),
  }));

  test('what is written reads back the same', () => {
    const readsBack = (value) => {
      expect(parseYaml(toYaml({ value }), 'out.yml')).toEqual([{ value }]);
    };
    fc.assert(fc.property(json, readsBack), { seed: 1, numRuns: 2000 });
    readsBack({ ['k'.repeat(2000)]: ['v'] });
  });

  test('kubectl reads back what is written', async () => {
    const values = fc.sample(json, { seed: 2, numRuns: 500 });
    expect(await readByKubectl(values.map((value) => header + toYaml({ value })).join('---\n'))).toEqual(values);
  });

  test("every style of another program's output is read", () => {
    const prose = fc.array(fc.constantFrom('word ', 'text', '\n', ' ', ': ', '#', '"', "'"), { maxLength: 20 });
    const value = fc.dictionary(fc.constantFrom('a', 'b c', 'd:'), fc.array(prose.map((words) => words.join(''))));
    const style = fc.record({
      indent: fc.integer({ min: 2, max: 4 }),
      collectionStyle: fc.constantFrom('any', 'flow'),
      defaultStringType: fc.constantFrom('PLAIN', 'QUOTE_DOUBLE', 'QUOTE_SINGLE'),
      indentSeq: fc.boolean(),
    });
    const reads = (each, options) => {
      const text = stringify(each, { ...options, lineWidth: 20, minContentWidth: 0 });
      // That program drops the spaces of some texts that hold only blanks, and cannot read them back itself.
      fc.pre(JSON.stringify(parse(text)) === JSON.stringify(each));
      expect(parseYaml(text, 'in.yml')).toEqual([each]);
    };
    fc.assert(fc.property(value, style, reads), { seed: 3, numRuns: 500 });
  });

  test('any text is read, or refused with a line', () => {
    const ends = (parts) => {
      const error = failureOf(() => parseYaml(parts.join(''), 'in.yml'));
      if (error) expect(error.at.line).toBeGreaterThan(0);
    };
    fc.assert(fc.property(fc.array(text, { maxLength: 8 }), ends), { seed: 4, numRuns: 3000 });
  });
});
