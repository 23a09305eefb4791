// The text of the values on its way through the form: what is hidden, what is refused, and what is stored.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Document, Scalar, visit } from 'yaml';
import { mergeValues } from '../../src/catalog/index.ts';
import { parseYaml, toYaml } from '../../src/manifest/index.ts';
import { concealed, outlineOf, restored, revealed } from '../../src/server/values/hidden.ts';
import { formOf, laidOver, problemsOf, textToStore } from '../../src/server/values/model.ts';
import { fileOf } from '../../src/server/values/text.ts';
import { afterMistyping, afterRemoving, afterSetting, entryOf, mustBeMended } from '../../web/src/values/entry.ts';
import { withRevealed } from '../../web/src/values/hidden.ts';
import {
  formatValue,
  parseNumber,
  parseValue,
  readValues,
  withoutValue,
  withValue,
} from '../../web/src/values/values-text.ts';

const seeded = { seed: 11, numRuns: 60 };
const read = (text: string) => mergeValues([fileOf(text)]);
const inSecret = (text: string, inherited = []) => ({ text, secret: true, inherited });
const chart = (valuesYaml = '', schema?) => ({ kind: 'helm', valuesYaml, schemaJson: JSON.stringify(schema) });

const canary = 'c4n4ry';
const around = fc.constantFrom(
  '',
  ' ',
  '\n',
  'a\n  b\n',
  ': ',
  ' #',
  '"',
  "'",
  '\\',
  ',',
  '[',
  '*',
  '!',
  'é\u2028',
  '\t',
);
const secret = fc.tuple(around, around).map(([before, after]) => before + canary + after);
const key = fc.constantFrom('a', 'b', 'c', 'password', 'x.y/z');
const mapOf = (member, minKeys = 0) => fc.dictionary(key, member, { minKeys, maxKeys: 3, noNullPrototype: true });
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(secret, fc.constantFrom(true, null, 3, 81234567, '', '0644', 'no')),
    mapOf(tie('value')),
    fc.array(tie('value'), { maxLength: 2 }),
  ),
}));
const values = mapOf(value, 1);

/** As people and their tools write a file: in any style, with comments, and saved in any way. */
const files = fc
  .record({
    values,
    indent: fc.constantFrom(2, 4),
    collectionStyle: fc.constantFrom('block', 'block', 'flow'),
    defaultStringType: fc.constantFrom(Scalar.PLAIN, Scalar.QUOTE_SINGLE, Scalar.QUOTE_DOUBLE, Scalar.BLOCK_LITERAL),
    isCommented: fc.boolean(),
    start: fc.constantFrom('', '\ufeff', '---\n', '---\n---\n', `# ${canary}\n`),
    end: fc.constantFrom('', '---\n', '...\n'),
    lineEnd: fc.constantFrom('\n', '\r\n'),
  })
  .map(({ values, isCommented, start, end, lineEnd, ...style }) => {
    const document = new Document(values, { version: '1.1', aliasDuplicateObjects: false });
    visit(document, {
      Scalar(role, node) {
        if (role === 'value' && isCommented) node.comment = ` ${canary}`;
      },
    });
    const body = document.toString({ ...style, defaultKeyType: Scalar.PLAIN, directives: false });
    return (start + body + end).replaceAll('\n', lineEnd);
  });
const edits = fc.array(
  fc.record({
    path: fc.array(key, { minLength: 1, maxLength: 3 }),
    to: fc.constantFrom(undefined, 'typed', 7, ['one\ntwo\n']),
  }),
  { minLength: 1, maxLength: 3 },
);
const edited = (text: string, steps) =>
  steps.reduce(
    (text, { path, to }) => (to === undefined ? withoutValue(text, path, {}) : withValue(text, path, to, {})),
    text,
  );

describe('values from a Secret', () => {
  test('are in nothing that the browser gets, and come back byte for byte', async () => {
    await fc.assert(
      fc.asyncProperty(files, files, async (text, other) => {
        const stored = inSecret(text, [{ ...fileOf(other, 'other'), secret: true }]);
        const sent = concealed(stored);
        const form = formOf(chart(), stored);
        expect(JSON.stringify([sent, form, outlineOf(text)])).not.toMatch(/c4n4ry|81234567/);
        expect(await problemsOf(chart(), sent, stored)).toEqual([]);
        expect(textToStore(chart(toYaml(read(text))), sent, stored)).toBe(text);
        expect(withRevealed(readValues(sent).values, revealed(stored))).toEqual(read(text));
        expect(withRevealed(form.defaults, revealed(stored))).toEqual(read(other));
      }),
      seeded,
    );
  });

  test('are edited unseen to the same end as in sight', () => {
    fc.assert(
      fc.property(files, edits, (text, steps) => {
        const stored = inSecret(text);
        const kept = textToStore(chart(), edited(concealed(stored), steps), stored);
        expect(read(kept)).toEqual(read(edited(toYaml(read(text)), steps)));
        expect(kept).not.toContain('hidden-');
      }),
      seeded,
    );
  });

  test('mean the same wherever their placeholders are moved to', () => {
    fc.assert(
      fc.property(files, fc.boolean(), (text, isFlow) => {
        const stored = inSecret(text);
        const moved = { deep: [{ er: readValues(concealed(stored)).values }] };
        const sent = isFlow ? JSON.stringify(moved) : toYaml(moved);
        expect(read(restored(sent, stored))).toEqual({ deep: [{ er: read(text) }] });
      }),
      seeded,
    );
  });

  const text = 'user: ada # was bob\npassword: |\n  s3cret\nreplicas: 3\npin: 1234\n';
  const stored = inSecret(text);
  const sent = concealed(stored);

  test('leave switches and counts readable, and keep their spelling and comments through an edit', () => {
    expect(outlineOf(text)).toBe('user: (hidden) # (hidden)\npassword: (hidden)\nreplicas: 3\npin: (hidden)\n');
    expect(restored(sent.replace(': 3', ': 4'), stored)).toBe(text.replace(': 3', ': 4'));
    expect(restored(sent.replace('user', '# user'), stored)).toBe(`# ${text}`);
  });

  test('follow a password that is rotated under the open form', () => {
    const rotated = inSecret(text.replace('s3cret', 'n3wer'));
    expect(read(restored(`${sent}more: 1\n`, rotated))).toMatchObject({ password: 'n3wer\n', more: 1 });
  });

  test('stay where they equal a default of the new version', () => {
    expect(textToStore(chart('user: ada\nmore: 1'), `${sent}more: 1\n`, stored)).toBe(text);
  });

  const [placeholder] = /\(hidden-\w+\)/.exec(sent);
  test.for([
    ['of a value that is gone', 'x: (hidden-000000)'],
    ['within a text', `x: postgres://${placeholder}@db`],
    ['typed into', `x: ${placeholder}1`],
    ['cut short', `x: ${placeholder.slice(0, -2)}`],
    ['as a key', `${placeholder}: 1`],
  ])('are refused for a placeholder %s', async ([, line]) => {
    expect(await problemsOf(chart(), `a: 1\n${line}\n`, stored)).toMatchObject([{ line: 2 }]);
  });

  test.for([
    `a: !${canary}`,
    `a: &${canary}`,
    `a: *${canary}`,
    `a: [${canary}\nb: "`,
    `a: &x ${canary}\nb: *x\n---\nc: !!str ${canary}`,
    `#@data/values\n---\na: #@ "${canary}"\n`,
  ])('are hidden and kept in %j', (text) => {
    expect(concealed(inSecret(text))).not.toContain(canary);
    expect(textToStore({ kind: 'overlay' }, concealed(inSecret(text)), inSecret(text))).toBe(text);
  });
});

describe('the YAML', () => {
  test('is read by the form as by the controller, however it was saved, and is stored for Helm as one document', () => {
    fc.assert(
      fc.property(files, values, (text, more) => {
        expect(readValues(text)).toEqual({ values: read(text) });
        const two = `${text}---\n${toYaml(more)}`;
        expect(readValues(two)).toEqual({ values: laidOver(read(text), more), obstacle: 'structure' });
        for (const one of [text, two]) {
          const [first] = textToStore(chart(), one)
            .replace(/^---\n/, '')
            .split(/^---/m);
          expect(parseYaml(first, 'values')).toEqual([read(one)]);
        }
      }),
      seeded,
    );
  });

  test('is refused at the line of a key that is repeated at any depth', async () => {
    await fc.assert(
      fc.asyncProperty(fc.array(fc.constantFrom('a', 0), { maxLength: 4 }), key, async (path, name) => {
        const inner = { [name]: 1, between: 2, again: 3 };
        const nested = ['top', ...path].reduceRight((inner, step) => (step ? { [step]: inner } : [inner]), inner);
        for (const text of [toYaml(nested), JSON.stringify(nested, undefined, 1)]) {
          const line = text.slice(0, text.indexOf('again')).split('\n').length;
          expect(await problemsOf(chart(), text.replace('again', name))).toMatchObject([{ line }]);
        }
      }),
      { ...seeded, numRuns: 30 },
    );
  });

  test.for([
    ['a key that is repeated in another spelling', 'on: 1\n"true": 2', 2],
    ['a key that is repeated beside a merge', 'a: &x {b: 1}\nc:\n  <<: *x\n  d: 1\n  d: 2', 5],
    ['a key that is repeated in a later document', '\ufeffa: 1\r\n---\r\nb: 1\r\nb: 2\r\n', 4],
    ['a tab for indentation', 'a:\n\tb: 1', 2],
    ['a no-break space for indentation', 'a:\n\u00a0\u00a0b: 1', 2],
    ['an alias without an anchor', 'a: 1\nb: *x', 2],
    ['a missing space', 'a:\n- key: x\n  effect:NoSchedule', 3],
    ['a list', '- a', 1],
  ])('is refused for %s', async ([, text, line]) => {
    expect(await problemsOf(chart(), text)).toMatchObject([{ line }]);
  });

  test('may override what it merges', async () => {
    expect(await problemsOf(chart(), 'a: &x {b: 1}\nc:\n  <<: *x\n  b: 2')).toEqual([]);
  });
});

describe('a value that no schema speaks of', () => {
  const defaults = 'count: 1\nopen: true\ntag: ""\nlabels: {}\nhosts: []\nports: [{port: 80}]\nany:\n';
  const doubted = async (text: string, model = chart(defaults), stored?) =>
    (await problemsOf(model, text, stored)).map(({ path, doubt }) => doubt && path.join('.'));

  test.for([
    ['count: two', 'count'],
    ['count: 1,5', 'count'],
    ['count: true', 'count'],
    ['open: "false"', 'open'],
    ['open: 1', 'open'],
    ['tag: 1.10', 'tag'],
    ['tag: off', 'tag'],
    ['tag: [a]', 'tag'],
    ['labels: team:shop', 'labels'],
    ['labels: [a]', 'labels'],
    ['hosts: {a: b}', 'hosts'],
    ['ports: [{port: 1}, {port: http}]', 'ports.1.port'],
  ])('is doubted: %s', async ([text, path]) => {
    expect(await doubted(text)).toEqual([path]);
    expect(await doubted(text, chart(defaults, { properties: { other: { type: 'string' } } }))).toEqual([path]);
    expect(await doubted(text, chart(defaults), { ...inSecret(text), secret: false })).toEqual([]);
  });

  test.for(['count: 50%', 'count: 500m', 'count: null', 'tag: 30080', 'labels: "{{ .x }}"', 'any: [1]', 'new: 1'])(
    'is not doubted: %s',
    async (text) => expect(await doubted(text)).toEqual([]),
  );

  test('is left to a schema that does speak of it', async () => {
    const model = chart(defaults, { properties: { count: { type: ['integer', 'string'] } } });
    expect(await problemsOf(model, 'count: two')).toEqual([]);
    expect(await problemsOf(model, 'count: 1.5')).toEqual([
      { path: ['count'], message: expect.stringContaining('not a fraction') },
    ]);
  });
});

describe('YAML in a field', () => {
  test('gives back the value that the field showed', () => {
    fc.assert(
      fc.property(value, (one) => {
        const shown = formatValue(one);
        for (const typed of [shown, `\ufeff${shown.replaceAll('\n', '\r\n')}`]) {
          expect(parseValue(typed)).toEqual({ value: one });
        }
      }),
      seeded,
    );
  });

  test.for([
    '- key: a\n  effect:NoSchedule',
    'a:\n\tb: 1',
    'a:\n  b: 1\n  b: 2',
    '80: a\n"80": b',
    'a: 1\n---\nb: 2',
    '*.example.com',
    '!secret',
    'a: 12345678901234567890',
    'a: .inf',
    '{{ .Values.a }}',
  ])('is not taken in part: %j', (typed) => expect(parseValue(typed)).toHaveProperty('problem'));

  test('that is unfinished holds the review, and stays with its item while others are taken out', () => {
    fc.assert(
      fc.property(fc.nat(4), fc.array(fc.nat(), { maxLength: 4 }), (broken, removals) => {
        const items = [0, 1, 2, 3, 4].map((id) => ({ id }));
        const mistake = { path: ['list', broken, 'more'], typed: '[', message: 'is not valid YAML' };
        let entry = afterMistyping(entryOf(toYaml({ list: items })), mistake);
        for (const [done, roll] of removals.entries()) entry = afterRemoving(entry, ['list', roll % (5 - done)], {});
        const index = read(entry.text).list.findIndex(({ id }) => id === broken);
        expect(entry.unfinished).toEqual(index < 0 ? [] : [{ ...mistake, path: ['list', index, 'more'] }]);
        expect(mustBeMended(entry, [])).toBe(index >= 0);
        expect(mustBeMended(afterSetting(entry, ['list', Math.max(index, 0), 'more'], [], {}), [])).toBe(false);
      }),
      seeded,
    );
  });
});

test.for([
  [' -12 ', -12],
  ['1.', 1],
  ['.5', 0.5],
  ['9007199254740991', 2 ** 53 - 1],
  ['123456789012345678', undefined],
  ['0x10', undefined],
  ['1,5', undefined],
])('%j in a field for a number is %s', ([typed, number]) => {
  expect(parseNumber(typed)).toBe(number);
});
