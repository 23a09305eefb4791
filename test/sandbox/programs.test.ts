import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { downloadRelease } from '../../src/sandbox/download.ts';
import { findControlPlane, findOrInstall, listSandboxes, startSandbox } from '../../src/sandbox/index.ts';
import { releaseOf } from '../../src/sandbox/releases.ts';
import { failureOf, folderWith, serve } from '../kube/fixtures.ts';

const program = '#!/bin/sh\necho hello\n';
const servers = ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler'];
const programs = (names, text = program) => folderWith(Object.fromEntries(names.map((name) => [name, text])));

/** An installer that notes its last argument, and puts the named programs into the prefix that it is given. */
function installerOf(names) {
  const script = `#!/bin/sh
PATH='${process.env.PATH}'
for last; do :; done
echo "$last" >> "$0.calls"
mkdir -p "$5/bin"
for name in ${names.join(' ')}; do cp "$0" "$5/bin/$name"; done
`;
  const folder = folderWith({ micromamba: script, 'micromamba.calls': '' });
  const calls = () => readFileSync(join(folder, 'micromamba.calls'), 'utf8').split('\n').filter(Boolean);
  return { env: { PATH: folder, STRAKE_CACHE_DIR: folderWith() }, calls };
}

test('KUBEBUILDER_ASSETS comes before PATH', async () => {
  const env = { KUBEBUILDER_ASSETS: programs(['etcd']), PATH: programs(['etcd', ...servers]) };

  const found = await findControlPlane({ env });

  expect(Object.values(found).map(dirname)).toEqual([env.KUBEBUILDER_ASSETS, env.PATH, env.PATH, env.PATH]);
});

test('what is missing is installed from conda-forge, once', async () => {
  const { env, calls } = installerOf(servers);
  env.KUBEBUILDER_ASSETS = programs(['etcd']);

  const [first, second] = [await findControlPlane({ env }), await findControlPlane({ env })];

  expect(second).toEqual(first);
  expect(first['kube-scheduler']).toContain(env.STRAKE_CACHE_DIR);
  expect(calls()).toEqual(['kubernetes-server=1.34']);
});

test.for([
  { kubernetesVersion: '1.30', installs: [] },
  { kubernetesVersion: '1.30.3', installs: [] },
  { kubernetesVersion: '1.3', installs: ['kubernetes-server=1.3'] },
  { kubernetesVersion: '1.29', installs: ['kubernetes-server=1.29'] },
])('with 1.30.3 at hand, $kubernetesVersion installs $installs', async ({ kubernetesVersion, installs }) => {
  const { env, calls } = installerOf(servers);
  env.KUBEBUILDER_ASSETS = programs(['etcd', ...servers], '#!/bin/sh\necho Kubernetes v1.30.3');

  await findControlPlane({ env, kubernetesVersion });

  expect(calls()).toEqual(installs);
});

test.for([
  ['1.34', 'v1.34.3'],
  ['1.29', 'v1.29.0'],
  ['1.29.4', 'v1.29.4'],
])('the release for %s is %s', ([wanted, version]) => {
  expect(releaseOf('kube-apiserver', wanted, 'linux').url).toContain(`/${version}/`);
});

test('two installs at once agree on one copy', async () => {
  const { env } = installerOf(['tool']);

  const paths = await Promise.all([1, 2].map(() => findOrInstall('tool', { from: 'tools', env })));

  expect(paths[1]).toBe(paths[0]);
  expect(readdirSync(join(env.STRAKE_CACHE_DIR, 'programs'))).toHaveLength(2);
});

test('a program whose folder was deleted is installed again', async () => {
  const { env, calls } = installerOf(['tool']);
  const path = await findOrInstall('tool', { from: 'tools', env });
  rmSync(realpathSync(dirname(dirname(path))), { recursive: true });

  expect(await findOrInstall('tool', { from: 'tools', env })).toBe(path);
  expect(calls()).toEqual(['tools', 'tools']);
});

test("a failed install shows the installer's words and leaves nothing", async () => {
  const env = {
    PATH: programs(['conda'], '#!/bin/sh\necho nothing provides it >&2\nexit 1'),
    STRAKE_CACHE_DIR: folderWith(),
  };

  const error = await failureOf(findOrInstall('tool', { from: 'tools', env }));

  expect(error).toMatchObject({ code: 'missing-program', details: expect.arrayContaining(['nothing provides it']) });
  expect(readdirSync(join(env.STRAKE_CACHE_DIR, 'programs'))).toEqual([]);
});

test('a program that dies at the start is named, with its last words, and nothing is left', async () => {
  const env = { PATH: programs(['etcd', ...servers], '#!/bin/sh\necho no room on the disk\nexit 2') };
  const parent = folderWith();

  const error = await failureOf(startSandbox({ folder: join(parent, 'sandbox'), env }));

  expect(error).toMatchObject({ message: "the sandbox's etcd ended with status 2", details: ['no room on the disk'] });
  expect(readdirSync(parent)).toEqual([]);
});

const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');

async function publish(files) {
  const server = createServer(({ url }, response) => {
    if (url.startsWith('/releases/')) response.writeHead(302, { location: url.replace('/releases', '') }).end();
    else response.writeHead(url.slice(1) in files ? 200 : 404).end(files[url.slice(1)]);
  });
  const base = `http://127.0.0.1:${await serve(server)}/releases`;
  return { url: `${base}/download`, digestsUrl: `${base}/digests` };
}

test.for(['a program', 'an archive'])('%s is downloaded and can be run', async (form) => {
  const isArchive = form === 'an archive';
  const download = isArchive ? execFileSync('tar', ['-cz', '-C', folderWith({ 'v1/etcd': program }), 'v1']) : program;
  const digests = isArchive ? `${sha256('other')}  other\n${sha256(download)}  download\n` : sha256(download);
  const destination = join(folderWith(), 'etcd');

  await downloadRelease(
    { ...(await publish({ download, digests })), member: isArchive ? 'v1/etcd' : undefined },
    destination,
    {},
  );

  expect(String(execFileSync(destination))).toBe('hello\n');
});

test.for([
  { files: { download: program, digests: sha256('other') }, code: 'unverified' },
  { files: { download: program, digests: '' }, code: 'unverified' },
  { files: { download: program }, code: 'unavailable' },
])('a download without a matching digest is not kept: $code', async ({ files, code }) => {
  const folder = folderWith();

  const error = await failureOf(downloadRelease(await publish(files), join(folder, 'etcd'), {}));

  expect(error.code).toBe(code);
  expect(readdirSync(folder)).toEqual([]);
});

test('no release is assumed for macOS', () => {
  expect(releaseOf('kube-apiserver', '1.34', 'darwin')).toBeUndefined();
});

test('a folder that no sandbox could be named after does not spoil the list', async () => {
  vi.stubEnv('STRAKE_CACHE_DIR', folderWith({ 'sandboxes/-old/notes': '' }));

  expect(await listSandboxes()).toEqual([]);
});
