import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { loadManifests } from '../../src/installs/inputs/manifests.ts';
import { Mask } from '../../src/mask/index.ts';
import { test } from '../support/cluster.ts';
import { strake } from '../support/strake.ts';
import { chart, configMap, failure, folderOf, serve, usePrograms, yaml } from './support.ts';

async function loadBeside(files, reference, options = {}) {
  const folder = folderOf({ 'base.yml': configMap('base'), ...files });
  const { manifests, emptyFiles } = await loadManifests(
    [join(folder, 'base.yml'), reference.includes('://') ? reference : join(folder, reference)],
    {
      signal: new AbortController().signal,
      mask: new Mask(),
      ...options,
    },
  );
  return {
    names: manifests.map(({ resource }) => resource.metadata.name),
    emptyFiles: emptyFiles.map((name) => name.slice(folder.length + 1)),
  };
}

test.for([
  ['a file of no bytes', { 'x.yml': '' }, 'x.yml'],
  ['a file of separators', { 'x.yml': '---\n\n---\n' }, 'x.yml'],
  ['a folder without manifests', { 'x/README.md': 'soon' }, 'x'],
  ['a folder of empty files', { 'x/a.yml': '\n' }, 'x'],
])('%s beside another input needs consent', async ([, files, reference]) => {
  const error = await failure(loadBeside(files, reference));
  expect([error.code, error.at.file.endsWith(reference)]).toEqual(['needs-consent', true]);
  expect((await loadBeside(files, reference, { allowEmpty: true })).names).toEqual(['base']);
});

test('an empty download beside another input needs consent', async () => {
  const { url } = await serve({ 'x.yml': '' });
  vi.stubEnv('STRAKE_CACHE_DIR', folderOf());
  onTestFinished(() => vi.unstubAllEnvs());
  expect((await failure(loadBeside({}, `${url}/x.yml`))).code).toBe('needs-consent');
});

test.for([
  ['comments in a folder are no cause for doubt', { 'x/a.yml': '# off\n', 'x/b.yml': configMap('b') }, 'x', []],
  ['an empty file in a folder is noted', { 'x/a.yml': '', 'x/b.yml': configMap('b') }, 'x', ['x/a.yml']],
  ['a named file of comments is noted', { 'x.yml': '# off\n' }, 'x.yml', ['x.yml']],
])('%s', async ([, files, reference, noted]) => {
  expect((await loadBeside(files, reference)).emptyFiles).toEqual(noted);
});

test('a package that renders nothing is noted', async () => {
  await usePrograms('helm');
  const files = { 'x/Chart.yaml': { apiVersion: 'v2', name: 'x', version: '1.0.0' } };

  expect((await loadBeside(files, 'x', { appName: 'shop', namespace: 'shop' })).emptyFiles).toHaveLength(1);
});

test('nothing is pruned for an empty pipe or an emptied file, until consent is given', async ({ cluster }) => {
  const deploy = (files, flags, input) =>
    cluster.strake(['deploy', '-a', 'shop', '-y', ...flags], { cwd: folderOf(files), input });
  const [whole, emptied] = [configMap('b'), ''].map((b) => ({ 'a.yml': configMap('a'), 'b.yml': b, 'c.yml': '' }));
  expect((await deploy(whole, ['-f', '.', '-f', '-'], yaml(configMap('piped')))).code).toBe(0);

  const refusals = await Promise.all([
    deploy(whole, ['-f', '.', '-f', '-'], '# Source: a header, and then a crash\n'),
    deploy(emptied, ['-f', '.', '-f', '-'], yaml(configMap('piped'))),
    deploy(chart([]), ['--chart', '.', '--values', '-'], ''),
    strake(['template', '-f', '-'], { input: '' }),
  ]);
  expect(refusals.map(({ stderr }) => stderr)).toEqual([
    expect.stringMatching(/stdin.*holds no resources/),
    expect.stringMatching(/b\.yml.*no resources[\s\S]*ConfigMap\S* \S*b\n/i),
    expect.stringContaining('nothing came down this pipe'),
    expect.stringContaining('nothing came down this pipe'),
  ]);
  expect(await cluster.get('ConfigMap', 'b')).toBeDefined();

  await deploy(emptied, ['-f', '.', '-f', '-', '--dangerous-allow-empty-list-of-resources'], '');
  expect([await cluster.get('ConfigMap', 'b'), await cluster.get('ConfigMap', 'piped')]).toEqual([
    undefined,
    undefined,
  ]);
});

test('a values file may be empty from the start, but not become so', async ({ cluster }) => {
  await usePrograms('helm');
  const deploy = (values) => {
    const cwd = folderOf({ ...chart(['size: "{{ .Values.size }}"'], 'c/'), 'a.yml': '', 'b.yml': values });
    return cluster.strake(['deploy', '-a', 'shop', '--chart', './c', '--values', 'a.yml,b.yml', '-y'], { cwd });
  };
  expect((await deploy('size: 1')).code).toBe(0);
  expect((await deploy('size: 2')).code).toBe(0);

  expect((await deploy('')).stderr).toContain('the file b.yml is empty');
  expect((await cluster.get('ConfigMap', 'shop')).data.size).toBe('2');
});
