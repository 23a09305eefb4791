import {
  chmodSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { Cache, fetchSource, fetchSteps } from '../../src/sources/index.ts';
import { failure } from '../support/failure.ts';
import { filesIn, folderOf } from '../support/files.ts';
import { respond, startWebServer } from '../support/servers.ts';
import { fetchedFiles, tar, tenant, tgz, zip } from './support.ts';

const files = { 'a.yml': 'a: 1\n', 'b.yml': 'b: 2\n' };

function alter(file) {
  const { atime, mtime } = statSync(file);
  writeFileSync(file, readFileSync(file, 'latin1').replace(/[12]/, '3'), 'latin1');
  utimesSync(file, atime, mtime);
}

test.for([
  ['removed', (file) => rmSync(file)],
  ['removed with its folder', (file) => rmSync(dirname(file), { recursive: true })],
  ['cut', (file) => truncateSync(file, 2)],
  ['altered, with its size and time as before', alter],
  ['given a neighbour', (file) => writeFileSync(`${file}.yml`, 'c: 3')],
])('the cache heals whichever of its files is %s', async ([, damage]) => {
  const bytes = await tgz(files);
  await using web = await startWebServer((_, response) => respond(response, 200, bytes));
  const steps = [{ source: { kind: 'http', url: `${web.url}/app.tgz` } }, { source: { kind: 'inline', paths: files } }];
  const folder = folderOf();
  const fetched = async () => filesIn((await fetchSteps(steps, tenant({ cache: new Cache({ folder }) }))).folder);
  const whole = await fetched();

  const entries = readdirSync(folder, { recursive: true }).map((path) => join(folder, path));
  for (const file of entries.filter((path) => statSync(path).isFile())) {
    chmodSync(file, 0o644);
    damage(file);
    expect(await fetched(), file).toEqual(whole);
  }
  expect(Object.keys(whole)).toEqual(['0/a.yml', '0/b.yml', '1/a.yml', '1/b.yml']);
});

test('an undamaged tree is not made again, and an altered note counts as absent', async () => {
  const folder = folderOf();
  const context = tenant({ cache: new Cache({ folder }) });
  const inodeOf = async () => statSync((await fetchSource({ kind: 'inline', paths: files }, context)).folder).ino;
  expect(await inodeOf()).toBe(await inodeOf());

  await context.cache.writeNote(['chart'], { version: '1.0.0' });
  expect(await context.cache.readNote(['chart'])).toEqual({ version: '1.0.0' });
  const notes = join(folder, 'sources-1', 'notes');
  for (const name of readdirSync(notes)) alter(join(notes, name));
  expect(await context.cache.readNote(['chart'])).toBeUndefined();
});

// A long name puts a header of its own before the entry, and a file of zeros looks like the end marker.
const awkward = { 'a.yml': 'a: 1\n', zeros: Buffer.alloc(512), [`${'b'.repeat(120)}.yml`]: 'b: 2\n' };

test.for([
  ['app.tar', () => tar(awkward), (bytes, length) => bytes.subarray(0, length), 256, 1024],
  ['app.tgz', () => tar(awkward), (bytes, length) => gzipSync(bytes.subarray(0, length)), 256, 1024],
  ['app.tar.gz', () => tgz(awkward), (bytes, length) => bytes.subarray(0, length), 16, 1],
  ['app.zip', () => zip(awkward), (bytes, length) => bytes.subarray(0, length), 32, 1],
])('%s is refused wherever it is cut', async ([name, make, cut, stride, margin]) => {
  const whole = await make();
  let served = cut(whole, whole.length);
  await using web = await startWebServer((_, response) => respond(response, 200, served));
  const [source, context] = [{ kind: 'http', url: `${web.url}/${name}` }, tenant()];
  expect(Object.keys(await fetchedFiles(source, context))).toHaveLength(3);

  for (let length = 0; length <= whole.length - margin; length += stride) {
    served = cut(whole, length);
    expect((await failure(fetchSource(source, context))).code, `at ${length}`).toBe('invalid');
  }
});

test('a download goes on after a reply that holds only a part of the range', async () => {
  const text = 'a: 1\nb: 2\nc: 3\n';
  await using web = await startWebServer(({ headers }, response) => {
    const start = Number(/\d+/.exec(headers.range ?? '')?.[0] ?? 0);
    const part = text.slice(start, start + 5);
    if (headers.range) {
      response.writeHead(206, { etag: '"1"', 'content-range': `bytes ${start}-${start + 4}/${text.length}` }).end(part);
    } else
      response.writeHead(200, { etag: '"1"', 'content-length': text.length }).write(part, () => response.destroy());
  });
  expect(await fetchedFiles({ kind: 'http', url: `${web.url}/app.yml` })).toEqual({ 'app.yml': text });
});
