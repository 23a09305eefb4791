import fc from 'fast-check';
import { expect, test } from 'vitest';
import { colorsFor } from '../../src/cli/output.ts';
import { formatFieldChanges } from '../../src/cli/views/changes.ts';
import { diffObjects } from '../../src/deploy/index.ts';

const object = (body, kind = 'Widget') => ({
  apiVersion: 'v1',
  kind,
  ...body,
  metadata: { name: 'a', ...body.metadata },
});
const shown = (changes) => `\n${[...formatFieldChanges(changes, colorsFor(false))].join('\n')}\n`;
const diff = (before, after, masked = []) => diffObjects(object(before), object(after), masked);
const numbered = (count, word = 'line') => Array.from({ length: count }, (_, index) => `${word} ${index + 1}\n`);

test('changes are shown in their place in the YAML', () => {
  const spec = (web, more) => ({ spec: { containers: [...more, { name: 'web', ...web }] } });
  const before = spec(
    { image: 'web:1', args: ['-a', '-b'], ports: [{ containerPort: 80 }], rules: [{ verbs: ['get'] }] },
    [],
  );
  const after = spec(
    {
      image: 'web:2',
      args: ['-a', '-x', '-b'],
      ports: [{ containerPort: 80, hostPort: 8 }],
      rules: [{ verbs: ['list'] }],
    },
    [{ name: 'proxy', image: 'proxy:1' }],
  );

  expect(shown(diff({ ...before, paused: 'yes' }, after))).toBe(`
  spec:
    containers:
+   - name: proxy
+     image: proxy:1
    - name: web
-     image: web:1
+     image: web:2
      args:
+     - -x
      ports:
      - containerPort: 80
+       hostPort: 8
      rules:
      - # item 1
        verbs:
-       - get
+       - list
- paused: "yes"
`);
});

test('long text shows the changed lines, and where they are', () => {
  const lines = numbered(3000);

  expect(
    shown(diff({ data: { text: lines.join('') } }, { data: { text: lines.with(1499, '\x1b[2J\n').join('') } })),
  ).toBe(`
  data:
    text: |
      … line 1498
      line 1498
      line 1499
-     line 1500
+     \\x1b[2J
      line 1501
      line 1502
`);
});

test('a change of order alone is a change', () => {
  const env = [{ name: 'A' }, { name: 'B' }];
  expect(shown(diff({ env }, { env: env.toReversed() }))).toBe('\n  env:\n- # order: A, B\n+ # order: B, A\n');
});

test('bookkeeping is no change', () => {
  const marks = { labels: { 'strake.dev/app': 'x' }, annotations: { 'strake.dev/stamp': 'x' } };
  const metadata = {
    uid: 'u',
    resourceVersion: '1',
    generation: 2,
    creationTimestamp: 't',
    managedFields: [{}],
    ...marks,
  };
  expect(diff({ metadata, status: { ready: true } }, {})).toEqual([]);
});

test('a new Secret shows its keys', () => {
  expect(shown(diffObjects(undefined, object({ stringData: { password: 'hunter2' } }, 'Secret'), []))).toBe(`
+ apiVersion: v1
+ kind: Secret
+ metadata:
+   name: a
+ stringData:
+   password: (masked)
`);
});

test("a Secret's changed keys are named, whether they come as data or as stringData", () => {
  const before = object({ data: { same: btoa('one'), changed: btoa('two'), dropped: btoa('three') } }, 'Secret');
  const after = object({ stringData: { same: 'one', changed: 'four' } }, 'Secret');

  expect(diffObjects(before, after, [])).toEqual([
    { type: 'masked', path: ['data', 'changed'] },
    { type: 'removed', path: ['data', 'dropped'], value: '(masked)' },
  ]);
});

test('a masked value stays masked when its item moves', () => {
  const token = (value) => ({ name: 'TOKEN', value });
  const changes = diff({ env: [token('hunter2')] }, { env: [{ name: 'A' }, token('hunter3')] }, [['env', 1, 'value']]);

  expect(changes.at(-1)).toEqual({ type: 'masked', path: ['env', { name: 'TOKEN' }, 'value'] });
});

test('the result depends on masked values only through whether they changed', () => {
  const secretWith = (value) => {
    const copy = JSON.stringify(value);
    const annotations = { 'kapp.k14s.io/original': copy, 'kubectl.kubernetes.io/last-applied-configuration': copy };
    return object(
      { metadata: { annotations }, data: { key: value }, spec: { list: [{ hidden: { key: value } }] } },
      'Secret',
    );
  };
  const results = (a, b) =>
    [[a, b], [a], [undefined, b]].map(([x, y]) =>
      diffObjects(x && secretWith(...x), y && secretWith(...y), [['spec', 'list', 0, 'hidden']]),
    );
  const revealsNothing = (a, b) => {
    expect(results([[a]], [{ b }])).toEqual(results(['x'], ['y']));
  };

  fc.assert(fc.property(fc.jsonValue(), fc.jsonValue(), revealsNothing), { seed: 1, numRuns: 200 });
});

test('objects differ exactly when there are changes, and every line has a sign', () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom('a', 'b', 'a\n', 'a\n```\n', 1, null),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(fc.constantFrom('name', 'b'), tie('value'), { noNullPrototype: true }),
    ),
  }));
  const holds = (a, b) => {
    const changes = diff({ spec: a }, { spec: b });
    if (changes.length === 0) expect(a).toEqual(b);
    expect(diff({ spec: a }, { spec: structuredClone(a) })).toEqual([]);
    expect(JSON.parse(JSON.stringify(changes))).toEqual(changes);
    for (const line of formatFieldChanges(changes, colorsFor(false))) expect(line).toMatch(/^(?! {0,3}`)[-+ ] .*$/);
  };
  fc.assert(fc.property(value, value, holds), { seed: 2, numRuns: 500 });
});

function patched(before: string[], hunks): string[] {
  const after = [];
  let read = 0;
  for (const { line, lines } of hunks) {
    while (after.length < line - 1) after.push(before[read++]);
    for (const text of lines) {
      if (text[0] !== '+') expect(`${text.slice(1)}\n`).toBe(before[read++]);
      if (text[0] !== '-') after.push(`${text.slice(1)}\n`);
    }
  }
  return [...after, ...before.slice(read)];
}

test('hunks turn the old text into the new one, also where the search is cut short', () => {
  const applies = (before, after) => {
    const [change] = diff({ text: before.join('') }, { text: after.join('') });
    expect(patched(before, change?.hunks ?? [])).toEqual(after);
  };
  const text = fc.array(fc.constantFrom(...numbered(5)), { minLength: 1, maxLength: 30, size: 'max' });

  fc.assert(fc.property(text, text, applies), { seed: 3, numRuns: 500 });
  applies(numbered(3000), numbered(3000, 'other'));
  applies(numbered(3000), ['line 1\n', ...numbered(3000).reverse(), 'line 3000\n']);
});
