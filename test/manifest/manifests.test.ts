import { expect, test } from 'vitest';
import { parseManifests } from '../../src/manifest/index.ts';

const configMap = (name: string) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } });
const resourcesOf = (content) => parseManifests(content, 'app.yml').map(({ resource }) => resource);
const start = 'apiVersion: v1\nkind: ConfigMap\n';

const sample = `${start}metadata:\n  name: é\ndata:\n  text: |\n    one\n    two\n`;
const utf16 = (text: string) => Buffer.from(text, 'utf16le');

test.for([
  { name: 'a byte order mark', bytes: Buffer.from(`\ufeff${sample}`) },
  { name: 'CRLF', bytes: Buffer.from(sample.replaceAll('\n', '\r\n')) },
  { name: 'UTF-16', bytes: utf16(`\ufeff${sample}`) },
  { name: 'big-endian UTF-16', bytes: utf16(`\ufeff${sample}`).swap16() },
  { name: 'no last newline', bytes: Buffer.from(sample.trimEnd()) },
  { name: 'a mark after a separator', bytes: Buffer.from(`---\n\ufeff${sample}`) },
])('a file with $name reads as a clean one', ({ bytes }) => {
  expect(resourcesOf(bytes)).toEqual([{ ...configMap('é'), data: { text: 'one\ntwo\n' } }]);
});

const accessList = { apiVersion: 'example.com/v1', kind: 'AccessList', metadata: { name: 'a' }, items: [1] };
const list = (...items) => ({ apiVersion: 'v1', kind: 'List', items });

test.for([
  {
    name: 'nested lists are flattened',
    given: list(configMap('a'), list(configMap('b'))),
    read: ['a', 'b'].map(configMap),
  },
  { name: 'an empty list holds nothing', given: { ...list(), items: null }, read: [] },
  {
    name: 'items take the kind of their list',
    given: { ...list({ metadata: { name: 'a' } }), kind: 'ConfigMapList' },
    read: [configMap('a')],
  },
  { name: 'a named kind that ends in List is a resource', given: accessList, read: [accessList] },
  {
    name: "a tool's document needs no name",
    given: { apiVersion: 'kapp.k14s.io/v1alpha1', kind: 'Config' },
    read: [{ apiVersion: 'kapp.k14s.io/v1alpha1', kind: 'Config', metadata: {} }],
  },
  {
    name: 'empty fields of metadata are dropped, and an empty label is text',
    given: {
      ...configMap(''),
      metadata: { generateName: 'a-', namespace: '', annotations: null, labels: { a: null } },
    },
    read: [{ ...configMap(''), metadata: { generateName: 'a-', labels: { a: '' } } }],
  },
])('$name', ({ given, read }) => {
  expect(resourcesOf(JSON.stringify(given))).toEqual(read);
});

test.for([
  { text: '# a\n\nhello', line: 3, says: 'found text' },
  { text: '---\n- a', line: 2, says: 'found a list' },
  { text: `${start}metadata: {name: a}\n---\n\nkind: Pod`, line: 6, says: 'no apiVersion' },
  { text: 'apiVersion: v1', line: 1, says: 'no kind' },
  { text: 'kind: A\napiVersion: a/b/c', line: 2, says: 'apiVersion must be' },
  { text: `${start}metadata:\n  namespace: a`, line: 3, says: 'no metadata.name' },
  { text: `${start}metadata:\n  name: a/b`, line: 4, says: 'cannot hold "/"' },
  { text: `${start}metadata:\n  name: 123`, line: 4, says: 'metadata.name must be text, not a number' },
  {
    text: `${start}metadata:\n  name: a\n  labels:\n    a: b\n    c.d: yes`,
    line: 7,
    says: 'labels["c.d"] must be text',
  },
  { text: `${start}metadata:\n  name: a\n  annotations: [a]`, line: 5, says: 'must be a map, not a list' },
  { text: '{"kind": "List", "items": [\n\n{"kind": "Pod"}]}', line: 3, says: 'no apiVersion' },
])('refuses a resource: $says', ({ text, line, says }) => {
  const expected = { code: 'invalid', at: { file: 'app.yml', line }, message: expect.stringContaining(says) };
  expect(() => resourcesOf(text)).toThrow(expect.objectContaining(expected));
});

test('an origin gives the line of a field, or of its nearest ancestor', () => {
  const text = `${sample}---\nkind: List\nitems:\n- apiVersion: v1\n  kind: Pod\n  metadata: {name: a}\n  spec:\n    containers:\n    - name: a\n    - name: b\n      image: c\n`;
  const [, { origin }] = parseManifests(text, 'app.yml');

  const paths = [[], ['spec', 'containers', 1, 'image'], ['spec', 'containers', 0, 'absent', 'too']];
  expect(paths.map((path) => origin.at(path).line)).toEqual([12, 19, 17]);
});

test('an alias is a copy', () => {
  const [{ metadata, data }] = resourcesOf(
    `${start}metadata: {name: a, labels: &l {a: b}}\ndata: {one: *l, <<: {two: *l}}`,
  );

  metadata.labels.added = 'later';

  expect(data).toEqual({ one: { a: 'b' }, two: { a: 'b' } });
});

test('a repeated key is reported once', () => {
  const warnings = [];
  const text = `${start}metadata:\n  name: a\n  name: b\n`;

  const [{ resource, origin }] = parseManifests(text, 'app.yml', (message, at) => warnings.push([message, at.line]));

  expect([resource.metadata.name, origin.at(['metadata', 'name']).line]).toEqual(['b', 5]);
  expect(warnings).toEqual([[expect.stringContaining('"name" is repeated'), 5]]);
});
