// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the stack file's own references
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { originNamed } from '../../src/manifest/index.ts';
import { readStack } from '../../src/stacks/file/read.ts';
import { substitute } from '../../src/stacks/file/references.ts';
import { Place } from '../../src/stacks/file/shape.ts';
import { selectTargets } from '../../src/stacks/select.ts';
import { failure } from '../support/failure.ts';
import { folderOf } from '../support/files.ts';

/** The first line of `spec` is the file's fifth. */
const header = 'apiVersion: strake.dev/v1alpha1\nkind: Stack\nmetadata: {name: platform}\nspec:\n';
const text = (...spec: string[]) => `${header}${spec.map((line) => `  ${line}\n`).join('')}`;
const read = (content, others = {}, options = {}) =>
  readStack(folderOf({ 'strake.yaml': content, ...others }), options);

const platform = text(
  'vars: {domain: example.com, tools: true, db: {version: 16.x, size: 1}}',
  'targets:',
  '- {name: staging, context: staging, soak: 10m, vars: {domain: "${target.name}.example.com", db: {size: 2}}}',
  '- name: eu',
  '  context: prod-${target.name}',
  '  wave: 2',
  '  vars: {tools: false}',
  '  overrides: {shop: {values: [prod.yaml], namespace: store}, db: {chart: {version: 15.x}}}',
  'apps:',
  '- {name: shop, namespace: shop, chart: ./charts/shop, values: [shop.yaml, {database: "${apps.db.host}"}]}',
  '- name: db',
  '  namespace: db-${target.name}',
  '  chart: {repository: "https://charts.example.com", name: postgres, version: "${vars.db.version}"}',
  '  outputs: {host: {apiVersion: v1, kind: Service, name: db, fieldPath: "status.loadBalancer.ingress[0].ip"}}',
  '- {name: tools, enabled: "${vars.tools}", files: [tools/, "oci://example.com/tools:1"], needs: null}',
);

test('each target gets its own apps, in the order of their needs', async () => {
  const { file, targets } = await read(platform);
  const beside = (path: string) => join(file, '..', path);

  expect(targets).toMatchObject([
    { name: 'staging', context: 'staging', wave: 1, soakMs: 600_000 },
    { name: 'eu', context: 'prod-eu', wave: 2, soakMs: 0 },
  ]);
  expect(targets[0].apps).toMatchObject([
    { name: 'db', namespace: 'db-staging', source: { chart: { name: 'postgres', version: '16.x' } } },
    { name: 'shop', namespace: 'shop', needs: ['db'], source: { chart: { path: beside('charts/shop') } } },
    { name: 'tools', namespace: 'default', source: { files: [beside('tools/'), 'oci://example.com/tools:1'] } },
  ]);
  expect(targets[1].apps).toMatchObject([
    { name: 'db', source: { chart: { repository: 'https://charts.example.com', name: 'postgres', version: '15.x' } } },
    { namespace: 'store', values: [{ file: beside('shop.yaml') }, { map: {} }, { file: beside('prod.yaml') }] },
  ]);
  expect(targets[0].vars.get('db').value).toEqual({ version: '16.x', size: 2 });
  expect(targets[1].apps[0].outputs.get('host')).toMatchObject({
    namespace: 'db-eu',
    path: ['status', 'loadBalancer', 'ingress', 0, 'ip'],
  });
});

test.for(['README.md', 'docs/guides/platform.md'])('the stack in %s is valid', async (page) => {
  const [, stack] = /```yaml\n([^`]*kind: Stack[^`]*)```/.exec(readFileSync(page, 'utf8'));

  expect((await read(stack)).targets[0].apps.map(({ name }) => name)).toContain('shop');
});

test.for([
  ['a byte order mark and CRLF', `\ufeff${platform.replaceAll('\n', '\r\n')}`],
  ['UTF-16', Buffer.from(`\ufeff${platform}`, 'utf16le')],
  ['empty documents around it', `---\n# the platform\n---\n${platform}---\n`],
])('a file with %s reads the same', async ([, content]) => {
  const names = ({ targets }) => targets.map(({ context, apps }) => [context, apps.map((app) => app.namespace)]);

  expect(names(await read(content))).toEqual(names(await read(platform)));
});

const app = (fields: string) => ['apps:', `- {name: a, ${fields}}`];
const target = (fields: string) => ['targets:', `- {name: t, ${fields}}`, ...app('files: [a]')];
const out = 'outputs: {host: {apiVersion: v1, kind: Service, name: db, fieldPath: spec.clusterIP}}';

test.for([
  [app('chart: c, need: [b]'), 6, /spec.apps\[0\].need is not a known field\ndid you mean needs\?/],
  [app('chart: {name: c, version: 1.10}'), 6, /version must be text\nput the value in quotes/],
  [app('chart: c, needs: b'), 6, /needs must be a list/],
  [app('chart: c, enabled: maybe'), 6, /enabled must be true or false/],
  [app('chart: c, existing: take'), 6, /must be refuse or share-namespaces or adopt/],
  [app('chart: c, files: [a]'), 6, /has both chart and files/],
  [app('namespace: shop'), 6, /needs a chart, or files/],
  [app('files: []'), 6, /files is empty/],
  [app('files: [a], patches: [p]'), 6, /patches is for a chart/],
  [app('chart: {version: "1"}'), 6, /chart has no name/],
  [app('chart: {name: ./c, version: "1"}'), 6, /is one chart/],
  [app('chart: c, namespace: Shop'), 6, /"Shop" cannot be a namespace's name/],
  [app('chart: c, waitTimeout: soon'), 6, /must be a duration/],
  [app('chart: c, needs: [a]'), 6, /cycle: a → a/],
  [app('chart: c, outputs: {x: {apiVersion: v1, kind: K, name: k, fieldPath: "a..b"}}'), 6, /fieldPath is no path/],
  [app('chart: c, outputs: {x: {kind: K, name: k, fieldPath: a}}'), 6, /outputs.x has no apiVersion/],
  [['vars: {domain: x}', ...app('chart: c, values: [{u: "${vars.domian}"}]')], 7, /no variable domian.*\n.*domain\?/],
  [app('chart: c, values: [{u: "echo ${HOME}"}]'), 6, /\$\{HOME\} names nothing[\s\S]*write \$\$\{HOME\}/],
  [['vars: {count: 3}', ...app('chart: c, namespace: "${vars.count}"')], 7, /namespace must be text/],
  [['vars:', '  a: "${vars.b}"', '  b: "x${vars.a}"', ...app('chart: "${vars.a}"')], 7, /each other: a → b → a/],
  [['apps:', '- {name: Shop, chart: c}'], 6, /name may hold up to 63 lower-case/],
  [[...app('chart: c'), '- {name: a, chart: d}'], 7, /another app named a, on line 6/],
  [[...app('chart: c'), '- name: b', '  chart: c', '  needs:', '  - aa'], 10, /no app aa.*\ndid you mean a\?/],
  [[...app('chart: c, needs: [b]'), '- {name: b, chart: c, needs: [a]}'], 6, /cycle: a → b → a/],
  [[...app('chart: c, enabled: false'), '- {name: b, chart: c, needs: [a]}'], 7, /needs a, which is not enabled/],
  [[...app(`chart: c, ${out}`), '- {name: b, chart: c, values: [{h: "${apps.a.hots}"}]}'], 7, /no output hots/],
  [[...app(`chart: c, ${out}`), '- {name: b, chart: "${apps.a.host}"}'], 7, /only an app's values can read one/],
  [target('wave: 1'), 6, /targets\[0\] has no context/],
  [target('context: "${vars.cluster}", vars: {cluster: ""}'), 6, /context is empty/],
  [target('context: c, wave: first'), 6, /wave must be a whole number/],
  [target('context: c, soak: 10'), 6, /soak must be text/],
  [target('context: c, overrides: {b: {enabled: false}}'), 6, /there is no app b/],
  [target('context: c, overrides: {a: {name: b}}'), 6, /name is not a known field/],
  [['vars: {}'], 4, /spec has no apps/],
])('%j is refused on line %i', async ([spec, line, message]) => {
  const error = await failure(read(text(...spec)));

  expect(error.text).toMatch(message);
  expect(error.at).toMatchObject({ file: expect.stringMatching(/strake\.yaml$/), line });
});

test('an empty --context does not stand for the current one', async () => {
  const stack = await read(text(...app('chart: c')));

  expect(() => selectTargets(stack, { context: '' })).toThrow(/--context is empty/);
});

test('--var, which gives text, can switch an app on and off', async () => {
  const content = text(...app('chart: c, enabled: "${vars.wanted}"'));
  const count = async (wanted) => (await read(content, {}, { vars: { wanted } })).targets[0].apps.length;

  expect([await count('true'), await count('false')]).toEqual([1, 0]);
});

test.for([
  ['', /holds no stack/],
  ['apiVersion: v1\nkind: ConfigMap\ndata: {}\n', /apiVersion must be strake.dev\/v1alpha1/],
  ['releases:\n- {name: a}\n', /this is a helmfile/],
  [`${platform}---\n${platform}`, /holds one document/],
])('what is not one stack is refused: %#', async ([content, message]) => {
  expect((await failure(read(content))).text).toMatch(message);
});

describe('a ytt template', () => {
  const loop = (field: string) =>
    `#@ load("lib/teams.star", "teams")\n${text('apps:', '#@ for/end team in teams:', '- name: #@ team', `  ${field}: [a]`)}`;
  const library = { 'lib/teams.star': 'teams = ["red", "blue"]\n', 'unrelated.yaml': '{' };

  test('is rendered, with the files that it loads', async () => {
    const { targets } = await read(loop('files'), library);

    expect(targets[0].apps.map(({ name }) => name)).toEqual(['red', 'blue']);
  });

  test("has its own lines in errors, and not the output's", async () => {
    expect((await failure(read(loop('fils'), library))).at).toEqual({
      file: expect.stringMatching(/\/strake\.yaml$/),
      line: 9,
    });
    expect((await failure(read(loop('files'), { 'lib/teams.star': '\nteams = nothing' }))).at).toMatchObject({
      file: expect.stringMatching(/^\/.*\/lib\/teams\.star$/),
      line: 2,
    });
  });
});

describe('references', () => {
  const place = new Place(originNamed('values'));
  const scopeOf = (vars, more = {}) => ({
    target: { name: 'eu' },
    vars: new Map(Object.entries(vars).map(([name, value]) => [name, { value, place }])),
    output: (app, output) => `${app}/${output}: \${vars.n}`,
    ...more,
  });
  const vars = {
    n: 3,
    on: true,
    map: { a: [1, '${vars.n}'] },
    alias: '${vars.map}',
    yaml: 'a: b\n- c',
    raw: '$${vars.n}',
  };

  test.for([
    ['${vars.n}', 3],
    ['${ vars.on }', true],
    ['${vars.n}-${target.name}', '3-eu'],
    ['${vars.map}', { a: [1, 3] }],
    ['${vars.alias.a.1}', 3],
    [{ '${target.name}': ['${vars.yaml}'] }, { eu: ['a: b\n- c'] }],
    ['$${vars.n} costs $5 or ${vars.n}', '${vars.n} costs $5 or 3'],
    ['${vars.raw}', '${vars.n}'],
    ['${apps.my.db.host}', 'my.db/host: ${vars.n}'],
  ])('%j becomes %j', ([written, expected]) => {
    expect(substitute(written, scopeOf(vars), place)).toEqual(expected);
  });

  test("a values file keeps other programs' placeholders", () => {
    const written = '${DS_PROMETHEUS} $${HOME} ${vars.n} $${vars.n}';

    expect(substitute(written, scopeOf(vars, { keepsForeign: true }), place)).toBe(
      '${DS_PROMETHEUS} $${HOME} 3 ${vars.n}',
    );
  });

  test.for([
    ['x${vars.map}', /is a map, and cannot be a part of a text/],
    ['${vars.constructor}', /there is no variable constructor/],
    ['${vars.map.b}', /there is no variable map.b/],
    ['${target.context}', /names nothing/],
  ])('%s is refused', ([written, message]) => {
    expect(() => substitute(written, scopeOf(vars), place)).toThrow(message);
  });

  test('variables that double each other are refused before they fill the memory', () => {
    const doubling = Array.from({ length: 60 }, (_, n) => [
      `v${n}`,
      n ? `\${vars.v${n - 1}}`.repeat(2) : 'x'.repeat(99),
    ]);

    expect(() => substitute('${vars.v59}', scopeOf(Object.fromEntries(doubling)), place)).toThrow(/more than 16 MiB/);
  });
});

test.for([
  [{}, ['staging', 'eu']],
  [{ targets: ['eu'] }, ['eu']],
  [{ context: 'prod-eu' }, ['eu']],
  [{ targets: ['stagin'] }, /has no target stagin/],
  [{ context: 'laptop' }, /no target of .* has the context laptop/],
  [{ targets: ['staging'], context: 'prod-eu' }, /no selected target/],
])('%j selects %j', async ([selection, expected]) => {
  const stack = await read(platform);
  const select = () => selectTargets(stack, selection).map(({ name }) => name);

  if (expected instanceof RegExp) expect(select).toThrow(expected);
  else expect(select()).toEqual(expected);
});
