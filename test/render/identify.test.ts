import { expect, test } from 'vitest';
import { Mask } from '../../src/mask/index.ts';
import { identifyFiles } from '../../src/render/index.ts';
import { folderOf } from '../support/files.ts';

const context = { sources: { mask: new Mask(), signal: new AbortController().signal } };

const chart = (folder: string, more = {}) => ({
  [`${folder}/Chart.yaml`]: { apiVersion: 'v2', name: folder.split('/').at(-1), version: '1.0.0', ...more },
  [`${folder}/templates/all.yaml`]: '',
});

const overlay = {
  resources: ['../base'],
  patches: [{ path: 'patch.yaml' }, { patch: '- op: remove\n  path: /spec' }],
  secretGenerator: [{ name: 'login', files: ['key=keys/login.pem'], envs: ['login.env'] }],
  transformers: ['labels.yaml', 'kind: PatchTransformer\npath: inline.yaml'],
  helmGlobals: { chartHome: '../charts' },
  helmCharts: [{ name: 'web', valuesFile: '../values.yaml' }],
};

const tree = {
  'overlay/kustomization.yaml': overlay,
  'overlay/labels.yaml': { kind: 'PatchTransformer', path: 'more.yaml' },
  'base/kustomization.yaml': { resources: ['app.yaml'] },
  ...chart('charts/web', { dependencies: [{ name: 'common', version: '1.0.0', repository: 'file://../common' }] }),
  ...chart('charts/common'),
};

const read = [
  ...['overlay/patch.yaml', 'overlay/keys/login.pem', 'overlay/login.env', 'overlay/more.yaml', 'overlay/inline.yaml'],
  ...['base/app.yaml', 'values.yaml', 'charts/web/templates/all.yaml', 'charts/common/templates/all.yaml'],
];

async function digestWith(changes = {}) {
  const folder = folderOf({ ...tree, ...Object.fromEntries(read.map((file) => [file, 'a: 1'])), ...changes });
  return (await identifyFiles({ steps: [{ kind: 'kustomize', path: 'overlay' }], folder }, context))?.digest;
}

test('the same files have the same digest in another folder, and beside others', async () => {
  expect(await digestWith()).toMatch(/^[\da-f]{64}$/);
  expect(await digestWith({ 'overlay/README.md': 'unread' })).toBe(await digestWith());
});

test('another folder of the same bundle has another digest', async () => {
  const folder = folderOf({ 'small/app.yml': 'a: 1', 'large/app.yml': 'a: 2' });
  const identityOf = (path: string) => identifyFiles({ steps: [{ kind: 'ytt', paths: [path] }], folder }, context);

  expect(await identityOf('small')).not.toEqual(await identityOf('large'));
});

test.for(read)('a change to %s changes the digest', async (file) => {
  expect([undefined, await digestWith()]).not.toContain(await digestWith({ [file]: 'a: 2' }));
});

test.for([
  { name: 'a remote base', resources: ['github.com/example/base?ref=main'] },
  { name: 'a remote patch', patches: [{ path: 'https://files.example/patch.yaml' }] },
  { name: 'a remote file of a generator', configMapGenerator: [{ files: ['a=https://files.example/a'] }] },
  { name: 'plugins that a kustomization makes', transformers: ['../charts'] },
  { name: 'a field in capitals', Resources: ['../charts'] },
])('only a render can tell for $name', async ({ name: _, ...kustomization }) => {
  expect(await digestWith({ 'base/kustomization.yaml': kustomization })).toBeUndefined();
});
