import fc from 'fast-check';
import { createElement } from 'react';
import { renderToStaticMarkup } from 'react-dom/server';
import Markdown from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { expect, test } from 'vitest';
import { type AppDiff, formatMarkdown } from '../../src/cli/views/markdown.ts';
import type { FieldChange, ObjectDiff } from '../../src/deploy/index.ts';
import { keyOf } from '../../src/manifest/index.ts';

const key = (name: string, kind = 'ConfigMap') => keyOf({ group: '', kind, namespace: 'shop', name });
const changed = (path: string, before: string, after: string): FieldChange => ({
  type: 'changed',
  path: path.split('.'),
  before,
  after,
});
const update = (name: string, ...fields: FieldChange[]): ObjectDiff => ({ key: key(name), action: 'update', fields });
const times = <Item>(count: number, make: (index: number) => Item) => Array.from({ length: count }, (_, i) => make(i));
const html = (text: string) => renderToStaticMarkup(createElement(Markdown, { remarkPlugins: [remarkGfm] }, text));

const claim = key('data', 'PersistentVolumeClaim');
const losing: ObjectDiff = { key: claim, action: 'delete', data: [claim], reason: 'its data is lost', fields: [] };

test('it opens with a table by cluster and app, with what is destroyed first, and folds the details', () => {
  const color = update('settings', changed('data.color', 'red', 'blue'));
  const gone: ObjectDiff = { key: key('old'), action: 'delete', fields: [] };

  const text = formatMarkdown(
    [
      { target: 'eu', app: 'tools', changes: [], unchanged: 4 },
      { target: 'eu', app: 'web', changes: [color], unchanged: 1 },
      { target: 'us', app: 'web', changes: [color], unchanged: 1 },
      { target: 'us', app: 'db', changes: [gone, losing] },
    ],
    { digest: 'abc' },
  );

  expect(text).toBe(`### 4 changes to 3 apps

| Cluster | App | Changes |
| --- | --- | --- |
| \`us\` | \`db\` | **2 to delete** |
| \`eu\` | \`web\` | 1 to update, 1 unchanged |
| \`us\` | \`web\` | 1 to update, 1 unchanged |
| \`eu\` | \`tools\` | no changes, 4 unchanged |

#### Deletions, replacements and data

- **delete, losing data** \`PersistentVolumeClaim shop/data\` of \`db\` on \`us\`: \`its data is lost\`
- **delete** \`ConfigMap shop/old\` of \`db\` on \`us\`

Digest: \`abc\`

<details><summary><code>db</code> on <code>us</code>: 2 to delete</summary>

\`\`\`diff
@@ delete PersistentVolumeClaim shop/data (its data is lost) @@
@@ delete ConfigMap shop/old @@
\`\`\`

</details>

<details><summary><code>web</code> on <code>eu, us</code>: 1 to update</summary>

\`\`\`diff
@@ update ConfigMap shop/settings @@
  data:
-   color: red
+   color: blue
\`\`\`

</details>`);
});

test('a change that repeats is shown once, with the objects that have it, and what else changes is kept', () => {
  const label = () => changed('metadata.labels.version', 'v1', 'v2');
  const changes = [...times(40, (i) => update(`c${i}`, label())), update('odd', label(), changed('data.a', 'x', 'y'))];

  const text = formatMarkdown([{ app: 'web', changes }]);

  expect(text.match(/version: v2/g)).toHaveLength(1);
  expect(text.match(/^@@.*/gm)).toEqual(['@@ update ConfigMap shop/odd @@', '@@ the same on 41 objects @@']);
  expect(text).toMatch(/\+ {3}a: "?y[\s\S]*# ConfigMap shop\/c39\n/);
});

test('an error is the first thing that it says, and an app without a plan is not called unchanged', () => {
  const error = { message: 'no such chart', details: ['at x'], waysOn: ['check the name'] };
  const [fine, later] = [
    { app: 'web', changes: [] },
    { app: 'shop', note: 'it reads db.host' },
  ];

  expect(formatMarkdown([fine, { app: 'db', error }])).toMatch(
    /^### The plan failed for 1 of 2 apps\n\n.*`db` failed.*\n\n```text\nno such chart\n {2}at x\n {2}→ check the name/,
  );
  expect(formatMarkdown([fine, later])).toMatch(/^### No changes, and 1 app not planned yet[\s\S]*it reads db.host/);
});

test('one huge object is cut, and costs the others nothing', () => {
  const value = Object.fromEntries(times(30_000, (i) => [`key${i}`, 'value']));
  const huge = update('huge', { type: 'added', path: ['data'], value });

  const text = formatMarkdown([{ app: 'web', changes: [huge, update('small', changed('data.a', 'p', 'q')), losing] }]);

  const [shown, cut] = [text.match(/key\d+: value/g) ?? [], /Cut to fit a comment: (\d+) lines/.exec(text)?.[1]];
  expect(shown.length + Number(cut)).toBe(30_000);
  expect(text.length).toBeGreaterThan(60_000);
  expect(text).toMatch(/losing data[\s\S]*\+ {3}a: q/);
});

test("a CRD's changes come last, so that they are cut before a workload's", () => {
  const crd = (i) =>
    keyOf({ group: 'apiextensions.k8s.io', kind: 'CustomResourceDefinition', namespace: '', name: `c${i}` });
  const schemas = times(300, (i) => ({ ...update('', changed('spec.text', '', `${i}`.repeat(200))), key: crd(i) }));

  const text = formatMarkdown([{ app: 'web', changes: [...schemas, update('small', changed('data.a', 'p', 'q'))] }]);

  expect(text).toMatch(/Cut to fit[\s\S]*```diff\n@@ update ConfigMap shop\/small @@\n.*\n.*\n\+ {3}a: q/);
});

test('a secret is masked before it is cut or escaped', () => {
  const secret = `a|b<${'c'.repeat(600)}`;
  const mask = (text: string) => text.replaceAll(secret, '(masked)');
  const changes = [{ ...losing, reason: secret }, update('x', changed('data.a', 'p', secret))];

  const apps = [
    { app: secret, target: secret, note: secret, changes },
    { app: 'b', error: { message: secret } },
  ];

  expect(formatMarkdown(apps, { mask })).not.toContain('ccc');
});

const pieces = ['`', '```', '\n', '\n\n', '\r', '|', '\\', '</details>', '<img src=x>', '[a](http://b.example)'];
const hostile = fc
  .array(fc.constantFrom(...pieces, 'www.example.com', '*a*', '# ', '@team', ' ', '~~~', '&lt;', '😀'), {
    maxLength: 6,
  })
  .map((parts) => `${parts.join('')}USERS`);

function appsOf(text: fc.Arbitrary<string>): fc.Arbitrary<AppDiff[]> {
  const change = fc.record<ObjectDiff>({
    key: text.map((name) => key(name)),
    action: fc.constantFrom('create', 'update', 'delete', 'release'),
    reason: fc.option(text, { nil: undefined }),
    replaces: fc.boolean(),
    fields: fc.array(
      fc.tuple(text, text, text).map((three) => changed(...three)),
      { maxLength: 2 },
    ),
  });
  const named = { target: text, app: text, note: text };
  const error = fc.record({ message: text, details: fc.array(text, { maxLength: 2 }) });
  const app = fc.oneof(
    fc.record({ ...named, changes: fc.array(change, { maxLength: 3 }) }),
    fc.record({ ...named, error }),
  );
  return fc.array(app, { minLength: 1, maxLength: 3 });
}

test("users' text stays in code, whatever it holds", () => {
  const staysInCode = (apps: AppDiff[]) => {
    // This renderer shows HTML as text, so the two lines of HTML are checked and taken out first.
    const own = /^<details><summary><code>[^<>]*<\/code> on <code>[^<>]*<\/code>: [\w ,]+<\/summary>$|^<\/details>$/gm;
    const page = html(formatMarkdown(apps).replace(own, ''));
    expect(page.replace(/<code[^>]*>[^<]*<\/code>/g, '')).not.toMatch(/USERS|<a |<img|<em|<h1|&lt;|@team/);
    expect(page.match(/<td>/g)).toHaveLength(apps.length * 4);
  };
  fc.assert(fc.property(appsOf(hostile), staysInCode), { seed: 1, numRuns: 60 });
});

test('it stays under the limit of a comment, and says so when it has cut', () => {
  const long = fc.tuple(hostile, fc.constantFrom(1, 1, 1, 1, 1, 1, 30, 300)).map(([text, count]) => text.repeat(count));
  const count = fc.constantFrom(1, 3, 15);
  let cuts = 0;
  const fits = (some: AppDiff[], copies: number, objects: number) => {
    const apps = times(copies, (i) => some.map((one) => ({ ...one, app: `${i}${one.app}` })))
      .flat()
      .map((one) => ({ ...one, changes: one.changes && [...one.changes, ...times(objects * 5, () => losing)] }));
    const text = formatMarkdown(apps);
    expect(text.length).toBeLessThan(65_536);
    const [listed, all] = [text.match(/^- \*\*delete, losing/gm) ?? [], apps.filter(({ changes }) => changes)];
    const isCut = text.includes('> Cut to fit');
    if (!isCut) expect(listed).toHaveLength(all.length * objects * 5);
    cuts += Number(isCut);
  };
  fc.assert(fc.property(appsOf(long), count, count, fits), { seed: 2, numRuns: 20 });
  expect(cuts).toBeGreaterThan(5);
});
