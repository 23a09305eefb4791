import { execFileSync, spawn } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { loadManifests } from '../../src/installs/inputs/manifests.ts';
import { parseReference } from '../../src/installs/inputs/references.ts';
import { yttAnnotationLine } from '../../src/installs/inputs/ytt-marks.ts';
import { Mask } from '../../src/mask/index.ts';
import { configMap, failure, folderOf, linkTo, yaml } from './support.ts';

const options = { appName: 'shop', namespace: 'store', mask: new Mask(), signal: new AbortController().signal };
const load = async (...references) => (await loadManifests(references, options)).manifests;
const namesOf = (manifests) => manifests.map(({ resource }) => resource.metadata.name);

describe('a folder', () => {
  test("is read in kapp's order, once, whatever its links", async () => {
    const folder = folderOf({
      'b.yaml': configMap('b'),
      'a/z.json': JSON.stringify(configMap('a-z')),
      'a.yml': yaml(configMap('a-1'), configMap('a-2')),
      'Z.yml': configMap('capital'),
      'README.md': 'no manifest',
      'a/loop': linkTo('..'),
      'a/dangling': linkTo('nowhere'),
      'c.yml': linkTo('hidden.txt'),
      'hidden.txt': configMap('linked'),
    });
    expect(namesOf(await load(folder))).toEqual(['capital', 'a-1', 'a-2', 'a-z', 'b', 'linked']);
  });

  test('of ytt templates is refused, with the place and the way to render it', async () => {
    const folder = folderOf({ 'a.yml': configMap('a'), 'b.yml': `${yaml(configMap('b'))}immutable: #@ True\n` });
    const error = await failure(load(folder));
    expect(error.at).toEqual({ file: join(folder, 'b.yml'), line: 6 });
    expect(error.waysOn[0]).toContain(`strake template -f ${folder} | strake deploy -a shop`);
  });

  test('names a manifest that is a broken link', async () => {
    const folder = folderOf({ 'a.yml': linkTo('a.yml') });
    expect((await failure(load(folder))).at.file).toBe(join(folder, 'a.yml'));
  });
});

test('a pipe is read to its end, and a file of any name', async () => {
  const folder = folderOf({ manifest: configMap('a') });
  execFileSync('mkfifo', ['pipe'], { cwd: folder });
  spawn('sh', ['-c', 'cat manifest > pipe'], { cwd: folder });
  expect(namesOf(await load(join(folder, 'pipe'), join(folder, 'manifest')))).toEqual(['a', 'a']);
});

test.for([
  ['a: 1\nb: #@ data.values.b\n', 2],
  ['#@data/values\n---\na: 1\n', 1],
  ['a: |\n  #@ load("x")\n  #@overlay/match\nb: "#@ no"\n', undefined],
  ['a: |\n  #@ in a string\n#@ if True:\nb: 1\n', 3],
  ['#@author someone\n# @ x\na: b#@ c\n', undefined],
  ['kind: A\n#@ else:\nkind: B\n', 2],
])('the first ytt annotation of %j is on line %s', ([text, line]) => {
  expect(yttAnnotationLine(text)).toBe(line);
});

const git = (url, ref = undefined) => ({ kind: 'git', url, ref });
test.for([
  ['oci://example.com:5000/a/b:1.0//config', { kind: 'image', image: 'example.com:5000/a/b:1.0' }, 'config'],
  ['oci://example.com/a?semver=>=1.0.0+a.1 <2.0.0', { tagSelection: { constraints: '>=1.0.0+a.1 <2.0.0' } }, ''],
  ['https://example.com/a.git', git('https://example.com/a.git'), ''],
  ['https://example.com/a.git//x/y?ref=release/1+2', git('https://example.com/a.git', 'release/1+2'), 'x/y'],
  ['https://example.com/a.git/x#v1', git('https://example.com/a.git', 'v1'), 'x'],
  ['https://example.com/a.git#v1:x', git('https://example.com/a.git', 'v1'), 'x'],
  ['https://example.com/org/a//x?ref=v1', git('https://example.com/org/a', 'v1'), 'x'],
  ['https://github.com/org/a', git('https://github.com/org/a'), ''],
  ['git+https://example.com/a', git('https://example.com/a'), ''],
  ['git@example.com:org/a.git//x?ref=v1', git('git@example.com:org/a.git', 'v1'), 'x'],
  ['git::ssh://git@example.com:22/a//x', git('ssh://git@example.com:22/a'), 'x'],
  ['git+file:///srv/a//x', git('file:///srv/a'), 'x'],
  ['https://github.com/org/a/releases/download/v1/all.yaml', { kind: 'http' }, ''],
  [
    'https://example.com/api/files/a.yml/raw?ref=main',
    { kind: 'http', url: 'https://example.com/api/files/a.yml/raw?ref=main' },
    '',
  ],
  ['https://org.git/a//b.yml', { kind: 'http', url: 'https://org.git/a//b.yml' }, ''],
  [
    'https://example.com/a.tgz//x?sig=1#sha256=AB',
    { kind: 'http', url: 'https://example.com/a.tgz?sig=1', sha256: 'ab' },
    'x',
  ],
  ['s3://charts/a-1.0.0.tgz', { kind: 'helmChart', url: 's3://charts/a-1.0.0.tgz' }, ''],
])('the reference %s', ([text, source, subPath]) => {
  expect(parseReference(text)).toMatchObject({ source, subPath });
});

test('a reference is shown without its password and query', () => {
  expect(parseReference('https://me:hunter2@example.com/a.yml?token=hunter2').name).toBe('https://example.com/a.yml');
  expect(parseReference('https://me:hunter2@example.com?file=a').name).toBe('https://example.com');
});

test.for([
  ['https://example.com/a.git//../x', 'leads out of'],
  ['ftp://example.com/a.yml', 'ftp:// is no kind of address'],
])('the reference %s is refused', ([text, message]) => {
  expect(() => parseReference(text)).toThrow(message);
});
