import { expect, test } from 'vitest';
import { StrakeError } from '../../src/base/index.ts';
import { checkVersions, recordedOriginOf } from '../../src/installs/index.ts';
import { publishedAt } from '../../src/sources/index.ts';

const { signal } = new AbortController();
const check = (present, answer, type = 'chart') =>
  checkVersions({ type, source: 'db', present, ask: async () => answer }, signal);

test.for([
  ['numbers order as numbers', '1.9.0', ['1.9.0', '1.10.0'], 'outdated', '1.10.0'],
  ['the highest is in use', 'v2.0.0', ['1.0.0', '2.0.0'], 'current', '2.0.0'],
  ['a prerelease is not offered', '1.0.0', ['1.0.0', '2.0.0-rc.1'], 'current', '1.0.0'],
  ['unless one is in use', '2.0.0-rc.1', ['1.0.0', '2.0.0-rc.2'], 'outdated', '2.0.0-rc.2'],
  ['a later build counts', '1.0.0+a.2', ['1.0.0+a.10'], 'outdated', '1.0.0+a.10'],
  ['a date among tags is no version', '1.0.0', ['1.0.0', '20240101', 'latest'], 'current', '1.0.0', 'bundle'],
  ['a source without versions is not up to date', '1.0.0', ['latest'], 'failed', undefined, 'bundle'],
  ['a moving tag cannot be compared', 'latest', ['1.0.0'], 'unknown', undefined, 'bundle'],
])('%s', async ([, present, versions, state, newest, type]) => {
  const found = await check(present, { versions }, type);
  expect([found.state, found.newest]).toEqual([state, newest]);
});

test('what nothing pins is compared by what its constraint gives', async () => {
  const versions = ['1.2.0', '2.0.0'];
  expect(await check(undefined, { versions, allowed: '1.2.0' })).toMatchObject({ state: 'outdated' });
  expect(await check(undefined, { versions, allowed: '2.0.0' })).toMatchObject({ state: 'current' });
});

test('a source that is down, or a stale catalog, is never up to date', async () => {
  const ask = () => Promise.reject(new StrakeError('no answer', { code: 'unavailable' }));
  const down = await checkVersions({ type: 'chart', source: 'db', present: '1.0.0', ask }, signal);
  expect(down).toMatchObject({ state: 'failed', reason: 'no answer' });
  expect(await check('1.0.0', { versions: ['1.0.0'], staleBecause: 'down' })).toMatchObject({ state: 'failed' });
});

const inRepository = (version) => ({
  from: 'repository',
  repository: { url: 'https://u:p@h.test/' },
  name: 'db',
  version,
});

test.for([
  [{ kind: 'helmChart', ...inRepository('1.x') }, 'https://h.test/db', '1.x', '1.2.0'],
  [{ kind: 'helmChart', ...inRepository(undefined) }, 'https://h.test/db', '*', '2.0.0'],
  [{ kind: 'helmChart', from: 'url', url: 'oci://h.test:5000/db:1.0.0' }, 'oci://h.test:5000/db', '1.0.0', '1.0.0'],
  [
    { kind: 'imgpkgBundle', image: 'h.test/db', tagSelection: { constraints: '<2.0.0' } },
    'h.test/db',
    '<2.0.0',
    '1.2.0',
  ],
  [{ kind: 'git', url: 'https://h.test/db.git', ref: '1.0.0' }, 'https://h.test/db.git', '1.0.0', '1.0.0'],
])('what a source asks for: %j', ([source, ...expected]) => {
  const { address, named, range, select } = publishedAt(source);
  expect([address, named ?? range, select(['1.0.0', '1.2.0', '2.0.0'])]).toEqual(expected);
});

test.for([
  ['https://h.test:8080/db', 'https://h.test:8080/db'],
  ['oci://h.test:5000/charts/db:1.0.0', 'oci://h.test:5000/charts/db'],
  ['https://h.test/db-1.0.0.tgz', undefined],
  ['./db', undefined],
])('the history keeps where %s has other versions', ([name, address]) => {
  expect(recordedOriginOf({ name }).address).toBe(address);
});
