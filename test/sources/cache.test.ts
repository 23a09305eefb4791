import { createHash, randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { fileHeader } from '../../src/sources/archive/flat-tar.ts';
import { resolveSource } from '../../src/sources/fetch.ts';
import { Cache, fetchSource } from '../../src/sources/index.ts';
import { folderOf } from '../support/files.ts';
import { repositoryOf, startRegistry } from '../support/registry.ts';
import { firstBytes, forward, respond, startWebServer } from '../support/servers.ts';
import { startStrake } from '../support/strake.ts';
import { bundle, fetchedFiles, pushBundle, tenant, tryBundle, uniqueName } from './support.ts';

let registry: Awaited<ReturnType<typeof startRegistry>>;
beforeAll(async () => {
  registry = await startRegistry();
});
afterAll(() => registry?.stop());

const inline = (text) => ({ kind: 'inline', paths: { file: text } });

test('processes that share a cache download a bundle once, and a warm pull asks for no blob', async () => {
  const [path, bytes] = [uniqueName(), randomBytes(2_000_000)];
  const { layers } = await pushBundle(repositoryOf(registry, path), { bytes }, [], 'v1');
  await using proxy = await startWebServer(undefined, { upstream: registry.url });
  const env = { STRAKE_CACHE_DIR: folderOf() };
  const pull = async (output = folderOf()) => {
    await bundle(['pull', '-b', `${proxy.host}/${path}:v1`, '-o', output], env);
    expect(readFileSync(join(output, 'bytes')).equals(bytes)).toBe(true);
  };

  await Promise.all([pull(), pull(), pull(), pull()]);
  expect(proxy.take().filter((request) => request.endsWith(layers[0].digest))).toHaveLength(1);
  await pull();
  expect(proxy.take()).toEqual([`HEAD /v2/${path}/manifests/v1`]);
});

test('after a kill in mid-download, the next process takes the lock and the bytes over', async () => {
  const [path, bytes] = [uniqueName(), randomBytes(2_000_000)];
  const { layers } = await pushBundle(repositoryOf(registry, path), { bytes }, [], 'v1');
  const stall = firstBytes(1_500_000, () => new Promise(() => {}));
  await using proxy = await startWebServer((request, response) => forward(request, response, registry.url, stall), {
    upstream: registry.url,
  });
  const [cache, output] = [folderOf(), folderOf({ 'old.yml': 'old' })];
  const args = ['pull', '-b', `${proxy.host}/${path}:v1`, '-o', output, '--force'];
  const { child, done } = startStrake(['bundle', ...args], { env: { STRAKE_CACHE_DIR: cache } });
  const sizes = () =>
    readdirSync(cache, { recursive: true }).map((name) => statSync(join(cache, name), { throwIfNoEntry: false })?.size);
  await vi.waitUntil(() => sizes().some((size) => size >= 2 ** 20), 60_000);
  child.kill('SIGKILL');
  await done;
  expect(existsSync(join(output, 'old.yml'))).toBe(true);

  proxy.handler = undefined;
  await bundle(args, { STRAKE_CACHE_DIR: cache });
  expect(readdirSync(output)).toEqual(['.imgpkg', 'bytes']);
  expect(readFileSync(join(output, 'bytes')).equals(bytes)).toBe(true);
  expect(proxy.requests.findLast(({ url }) => url.endsWith(layers[0].digest)).headers.range).toMatch(/^bytes=1\d{6}-$/);
});

test('past its size the cache drops what was used longest ago, but nothing that was just handed out', async () => {
  const context = tenant({ cache: new Cache({ folder: folderOf(), maxBytes: 350_000 }) });
  const fetchAged = async (letter, hours) => {
    const { folder } = await fetchSource(inline(letter.repeat(100_000)), context);
    const then = new Date(Date.now() - hours * 3_600_000);
    utimesSync(dirname(folder), then, then);
    return folder;
  };
  const folders = [
    await fetchAged('a', 3),
    await fetchAged('b', 2),
    await fetchAged('c', 1),
    await fetchAged('a', 0),
    await fetchAged('d', 0),
  ];
  expect(folders.map(existsSync)).toEqual([true, false, true, true, true]);

  folders.push(await fetchAged('e', 0), await fetchAged('f', 0));
  expect(folders.map(existsSync)).toEqual([true, false, false, true, true, true, true]);
});

test("sources in use never fill a pod's disk: a fetch fails until older ones can go", async () => {
  vi.stubEnv('STRAKE_DISK_MB', '1');
  const context = tenant({ cache: new Cache({ folder: folderOf() }) });
  vi.unstubAllEnvs();
  const fetch = async (letter) => (await fetchSource(inline(letter.repeat(240_000)), context)).folder;
  const folders = [await fetch('a'), await fetch('b'), await fetch('c')];

  await expect(fetch('d')).rejects.toThrow('the cache has no room');
  expect(folders.map(existsSync)).toEqual([true, true, true]);

  utimesSync(dirname(folders[0]), 1, 1);
  expect([...folders, await fetch('d')].map(existsSync)).toEqual([false, true, true, true]);
});

test("downloads and unpacking share a quarter of a pod's disk, and what was refused works once there is room", async () => {
  vi.stubEnv('STRAKE_DISK_MB', '1');
  const context = tenant({ cache: new Cache({ folder: folderOf() }) });
  vi.unstubAllEnvs();
  await using web = await startWebServer(({ url }, response) => respond(response, 200, url.repeat(75_000)));
  const file = (name) => ({ kind: 'http', url: `${web.url}/${name}` });
  const downloaded = { ...file('a'), sha256: (await resolveSource(file('a'), context)).resolved.sha256 };

  await context.cache.withScratch(async (_, claimRoom) => {
    claimRoom(150_000);
    await expect(resolveSource(file('b'), context)).rejects.toThrow('others that are under way');
    await expect(fetchSource(downloaded, context)).rejects.toThrow('others that are under way');
  });

  expect(await fetchedFiles(file('b'), context)).toEqual({ b: '/b'.repeat(75_000) });
});

test('what a killed process left is swept once its heartbeat is old, but a part of a download stays', async () => {
  const cache = new Cache({ folder: folderOf() });
  const left = async (name, minutes) => {
    const [path, then] = [await cache.workPath(name), new Date(Date.now() - minutes * 60_000)];
    writeFileSync(path, '');
    utimesSync(path, then, then);
    return path;
  };
  const paths = [await left('dead', 11), await left('alive', 1), await left('blob.partial', 11)];
  await fetchSource(inline('text'), tenant({ cache }));

  expect(paths.map(existsSync)).toEqual([false, true, true]);
});

test('a cache that is deleted under a running process is made again', async () => {
  const folder = folderOf();
  const context = tenant({ cache: new Cache({ folder }) });
  await fetchSource(inline('text'), context);
  rmSync(folder, { recursive: true });

  expect(await fetchedFiles(inline('text'), context)).toEqual({ file: 'text' });
});

test('a layer of 1 GB is pulled in under 200 MB of memory', async () => {
  // Gzip members in a row are one stream, so the layer is never held whole here either.
  const block = gzipSync(randomBytes(2 ** 20), { level: 0 });
  const members = [gzipSync(fileHeader('large', 2 ** 30)), ...Array(1024).fill(block), gzipSync(Buffer.alloc(1024))];
  const digest = `sha256:${members.reduce((hash, member) => hash.update(member), createHash('sha256')).digest('hex')}`;
  const layer = {
    mediaType: 'application/vnd.oci.image.layer.v1.tar+gzip',
    digest,
    size: members.reduce((sum, { length }) => sum + length, 0),
  };
  await using web = await startWebServer(({ url }, response) =>
    url.includes('/blobs/')
      ? pipeline(members, response, () => {})
      : respond(response, 200, { schemaVersion: 2, config: layer, layers: [layer] }),
  );
  const report = join(
    folderOf({ 'peak.cjs': "process.on('exit', () => console.error('peak', process.resourceUsage().maxRSS))" }),
    'peak.cjs',
  );
  const output = folderOf();
  const { stderr } = await tryBundle(
    ['pull', '-i', `${web.host}/large`, '--image-is-bundle-check=false', '-o', output],
    { NODE_OPTIONS: `--require ${report}` },
  );

  expect(statSync(join(output, 'large')).size).toBe(2 ** 30);
  expect(Number(/peak (\d+)/.exec(stderr)[1]) * 1024).toBeLessThan(200e6);
});
