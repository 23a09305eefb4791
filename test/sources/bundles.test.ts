import { chmodSync, existsSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { failure } from '../support/failure.ts';
import { filesIn, folderOf, linkTo } from '../support/files.ts';
import { repositoryOf, startRegistry } from '../support/registry.ts';
import { crane, digestIn, imgpkg, imgpkgPath, lockIn } from './shipments.ts';
import { bundle, fetchedFiles, imagesLock, pushBundle, tgz, tryBundle, uniqueName } from './support.ts';

let registry: Awaited<ReturnType<typeof startRegistry>>;
beforeAll(async () => {
  registry = await startRegistry();
});
afterAll(() => registry?.stop());

const newRef = () => `${registry.host}/${uniqueName()}:v1`;
const lock = { '.imgpkg/images.yml': imagesLock() };
const files = { ...lock, 'config/a.yml': 'a: 1', [`config/${'ü'.repeat(100)}`]: '', 'run.sh': 'true' };

test('the same files give the same digest, whatever their times, order and permissions', async () => {
  const first = folderOf({ ...files, '.git/HEAD': 'left out' });
  const { 'run.sh': script, ...rest } = files;
  const [second, apart] = [folderOf(rest), join(folderOf({ 'run.sh': script }), 'run.sh')];
  utimesSync(apart, 1, 1);
  chmodSync(apart, 0o400);
  const pushed = await Promise.all(
    [
      ['-f', first],
      ['-f', apart, '-f', second],
    ].map((flags) => bundle(['push', '-b', newRef(), ...flags])),
  );

  // Written out, so that a change of the packing, which gives every user's bundle a new digest, is noticed.
  const digest = 'sha256:819c0a2ee8eebb30415a6531d495b6171319ff015fe9b5ff79eb234f52cefd38';
  expect(pushed.map(({ image }) => digestIn(image))).toEqual([digest, digest]);
});

test('crane reads what was pushed, and a pull by its lock replaces what the folder held', async () => {
  const [ref, folder, output] = [newRef(), folderOf({ ...files, 'notes/draft': '' }), folderOf({ stale: '' })];
  const lockFile = join(folderOf(), 'bundle.lock');
  chmodSync(join(folder, 'run.sh'), 0o755);
  const { image } = await bundle([
    'push',
    '-b',
    ref,
    '-f',
    folder,
    '-l',
    'team=a,b',
    '--file-exclusion',
    'notes/',
    '--lock-output',
    lockFile,
  ]);

  expect(await crane('validate', '--remote', ref)).toMatch(/^PASS/);
  expect(await crane('digest', '--full-ref', ref)).toBe(image);
  expect(JSON.parse(await crane('config', ref)).config.Labels).toEqual({
    'dev.carvel.imgpkg.bundle': 'true',
    team: 'a,b',
  });
  await bundle(['pull', '--lock', lockFile, '-o', output, '--force']);
  expect(filesIn(output)).toEqual(files);
  expect(['run.sh', 'config/a.yml'].map((name) => statSync(join(output, name)).mode & 0o700)).toEqual([0o700, 0o600]);
});

test('push writes the image lock, and keeps the entries that were added by hand', async () => {
  const repository = repositoryOf(registry, uniqueName());
  const [app, extra] = [
    await repository.pushImage([await tgz({ a: '' })], { tag: '1.0' }),
    await repository.pushImage([await tgz({ b: '' })]),
  ];
  const pod = { spec: { containers: [{ image: `${repository.name}:1.0` }, { image: '{{ .Values.image }}' }] } };
  const folder = folderOf({ 'pod.yml': pod, '.imgpkg/images.yml': imagesLock(extra.ref) });
  const { code, stderr } = await tryBundle(['push', '-b', newRef(), '-f', folder, '--lock-images']);

  expect([code, stderr]).toEqual([0, expect.stringMatching(/pod.yml: not locked: '{{ .Values.image }}'/)]);
  expect(lockIn(folder)).toMatchObject([
    { image: app.ref, annotations: { 'kbld.carvel.dev/id': `${repository.name}:1.0` } },
    { image: extra.ref },
  ]);
});

test.for([
  ['-b', { 'a.yml': '' }, /needs .imgpkg\/images.yml.*\n.*--lock-images/],
  ['-b', { '.imgpkg/images.yml': imagesLock('nginx:1') }, /images.yml: images\[0\].image must have a digest/],
  ['-b', { ...lock, link: linkTo('.imgpkg') }, /link: a bundle cannot hold a symbolic link/],
  ['-b', { ...lock, 'sub/.imgpkg/images.yml': '' }, /one .imgpkg folder, at its top/],
  ['-i', lock, /a plain image cannot hold an .imgpkg folder/],
])('push %s refuses %j', async ([flag, content, message]) => {
  expect(await tryBundle(['push', flag, newRef(), '-f', folderOf(content)])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(message),
  });
});

test('a pull that fails loses nothing, and never empties the folder that it runs in', async () => {
  const repository = repositoryOf(registry, uniqueName());
  const [plain, good] = [await repository.pushImage([await tgz({ a: '' })]), await pushBundle(repository, {})];
  const escaping = await pushBundle(repository, { '../escaped': '' });
  const output = folderOf({ 'work/notes': 'mine' });
  const pull = async (...flags) => (await tryBundle(['pull', ...flags], {}, { cwd: join(output, 'work') })).stderr;

  expect(await pull('-b', plain.ref, '-o', 'new')).toMatch(/is a plain image, not a bundle/);
  expect(await pull('-i', good.ref, '-o', 'new')).toMatch(/is a bundle, not a plain image/);
  expect(await pull('-b', escaping.ref, '-o', 'new')).toMatch(/would land outside/);
  expect(await pull('-b', good.ref, '-o', '..')).toMatch(/holds the current folder/);
  expect([filesIn(output), existsSync(join(output, 'work/new'))]).toEqual([{ 'work/notes': 'mine' }, false]);
  expect((await failure(fetchedFiles({ kind: 'imgpkgBundle', image: plain.ref }))).code).toBe('invalid');
});

test("a pull replaces an earlier pull, and someone's own files only by force", async () => {
  const repository = repositoryOf(registry, uniqueName());
  const [first, second] = [await pushBundle(repository, { a: '1' }), await pushBundle(repository, { b: '2' })];
  const [output, env] = [folderOf(), { STRAKE_CACHE_DIR: folderOf() }];
  await bundle(['pull', '-b', first.ref, '-o', output], env);
  await bundle(['pull', '-b', second.ref, '-o', output], env);
  writeFileSync(join(output, 'notes'), 'mine');

  expect((await tryBundle(['pull', '-b', first.ref, '-o', output], env)).stderr).toMatch(/holds 1 file.*notes/s);
  expect(readdirSync(output)).toEqual(['.imgpkg', 'b', 'notes']);
  await bundle(['pull', '-b', first.ref, '-o', output, '--force'], env);
  expect(readdirSync(output)).toEqual(['.imgpkg', 'a']);
});

test("a lock is pointed at the bundle's repository only if all of its images are there", async () => {
  const repository = repositoryOf(registry, uniqueName());
  const { digest, ref } = await repository.pushImage([await tgz({ a: '' })]);
  const [here, absent] = [`example.com/app@${digest}`, `example.com/app@sha256:${'0'.repeat(64)}`];
  const lockOf = async (...images) => {
    const pushed = await pushBundle(repository, {}, images);
    return lockIn(folderOf(await fetchedFiles({ kind: 'imgpkgBundle', image: pushed.ref })));
  };

  expect(await lockOf(here)).toEqual([{ image: ref, annotations: { note: 'kept' } }]);
  expect((await lockOf(here, absent)).map(({ image }) => image)).toEqual([here, absent]);
});

test.skipIf(!imgpkgPath)("imgpkg and Strake pull each other's bundles (needs imgpkg on PATH)", async () => {
  const [ours, theirs, first, second] = [newRef(), newRef(), folderOf(), folderOf()];
  const lockFile = join(folderOf(), 'bundle.lock');
  await bundle(['push', '-b', ours, '-f', folderOf(files), '--lock-output', lockFile]);
  await imgpkg('pull', '--lock', lockFile, '-o', first);
  await imgpkg('push', '-b', theirs, '-f', folderOf(files), '--lock-output', lockFile);
  await bundle(['pull', '--lock', lockFile, '-o', second]);

  expect(filesIn(second)).toEqual(files);
  expect({ ...filesIn(first), ...lock }).toEqual(files);
  expect(readFileSync(lockFile, 'utf8')).toContain(theirs.split(':v1')[0]);
});
