// Inputs that fuzzing has found, kept apart from its seeds.
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { parseRawOptions } from '../../src/api/index.ts';
import { parseDuration, StrakeError } from '../../src/base/index.ts';
import { parseFilter } from '../../src/deploy/index.ts';
import { parseHead, unpackInventory } from '../../src/deploy/record/format.ts';
import { decodeRecord } from '../../src/helm/helm-record.ts';
import { parseKubeconfig } from '../../src/kube/index.ts';
import { parseYaml } from '../../src/manifest/index.ts';
import { assignmentFlags } from '../../src/render/chart/assignments.ts';
import { ignoredIn } from '../../src/render/chart/helmignore.ts';
import { parseTemplateSteps } from '../../src/render/index.ts';
import { parseGitAddress } from '../../src/sources/git/address.ts';
import { parseHelmRange, parseLooseVersion, parseUrl } from '../../src/sources/index.ts';
import { parseImageRef } from '../../src/sources/oci/reference.ts';
import { configMap } from '../deploy/support.ts';
import { folderOf } from '../support/files.ts';

const packed = (value) => gzipSync(JSON.stringify(value)).toString('base64');
const head = { id: 'a', app: { kind: 'cli', namespace: 'b', name: 'c' }, revisions: [] };
const readHead = (more) => parseHead(configMap('a', { format: '1', head: JSON.stringify({ ...head, ...more }) }));
const entry = { key: '/Secret/a/b', version: 'v1', plural: 'secrets', tenure: 'shared' };
const readEntry = (more) => unpackInventory(configMap('a'), [packed({ entries: [{ ...entry, ...more }], config: [] })]);
const readRelease = (more) =>
  decodeRecord({ metadata: {}, data: { release: btoa(packed({ info: {}, chart: {}, ...more })) } });

const readDownwardPath = (fieldPath) =>
  parseTemplateSteps([{ ytt: { valuesFrom: [{ downwardAPI: { items: [{ name: 'a', fieldPath }] } }] } }]);
const secretFlags = (text) => assignmentFlags([{ text, secret: true }], () => 'file');

test.for([
  ['a head with a revision that is null', () => readHead({ revisions: [null] })],
  ['a head with a lease that has no holder', () => readHead({ lease: {} })],
  ['an entry without a key', () => readEntry({ key: undefined })],
  ['an entry of an unknown tenure', () => readEntry({ tenure: 'sharde' })],
  ['a Helm record whose hooks are a number', () => readRelease({ hooks: 1 })],
  ['a range of a million characters', () => parseHelmRange(`1.${'-'.repeat(1e6)}`)],
  ['a range of 100,000 alternatives', () => parseHelmRange('1.0.0 || '.repeat(1e5))],
  ['raw options of a million characters', () => parseRawOptions('deploy', Array(1e5).fill('--filter-name=a'))],
  ['a fieldPath of a million characters', () => readDownwardPath("['".repeat(5e5))],
  ['a URL of a million characters', () => parseUrl('a:///b'.repeat(2e5), ['https'])],
  ['a pattern of 100,000 characters', () => ignoredIn(folderOf({ '.helmignore': 'a'.repeat(1e5) }))],
  ['an image reference of 100,000 characters', () => parseImageRef('a@'.repeat(5e4))],
  ['a selector with 100,000 spaces', () => parseFilter({ labels: [`a${' '.repeat(1e5)}%`] })],
  ['a file URL with a stray %', () => parseGitAddress('file:///a%b')],
  ['a secret --set whose index is not closed', () => secretFlags('a[1=b,c=d')],
])('%s is refused', ([, read]) => {
  expect(read).toThrow(StrakeError);
});

test('the records that those were made from are read', () => {
  expect([readHead({}).id, readEntry({}).entries.size, readRelease({ hooks: null }).info]).toEqual(['a', 1, {}]);
});

test('a map with the key toString, where text belongs, is only odd text', () => {
  const kubeconfig = parseKubeconfig('users: [{name: a, user: {as-groups: [{toString: 1}]}}]', 'config');
  const filter = parseFilter({ expression: '{"resource": {"names": [{"toString": 1}]}}' });

  expect([kubeconfig.users.get('a').impersonate.groups, filter(configMap('a'))]).toEqual([['{"toString":1}'], false]);
});

test('a duration that Go cannot hold is none', () => {
  expect([parseDuration('2562047h'), parseDuration('2562048h')]).toEqual([2562047 * 3_600_000, undefined]);
});

test('an alias means the anchor that began last, not the one that ended last', () => {
  expect(parseYaml('a: &x [&x 1, 2]\nb: *x', 'a.yml')).toEqual([{ a: [1, 2], b: 1 }]);
});

test('long filters are read', () => {
  const labelled = configMap('a', {}, { labels: { tier: 'web' } });
  const filters = [{ names: [`${'!'.repeat(1e5)}a`] }, { labels: [`tier in (${'x,'.repeat(1e5)}web),!gone`] }];

  expect(filters.map((filter) => parseFilter(filter)(labelled))).toEqual([true, true]);
});

test("a range that leaves out a major version leaves out its prereleases, as Helm's does", () => {
  const admits = (version) => parseHelmRange('>0.0.0-0 !=1.x')(parseLooseVersion(version));

  expect(['1.0.0-rc.1', '1.2.0', '2.0.0-rc.1'].map(admits)).toEqual([false, false, true]);
});
