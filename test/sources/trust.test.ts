import dns from 'node:dns';
import { once } from 'node:events';
import { connect } from 'node:net';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { expect, test, vi } from 'vitest';
import { connectionFromText, createClient } from '../../src/kube/index.ts';
import { createAuthority } from '../../src/sandbox/index.ts';
import { fetchSource } from '../../src/sources/index.ts';
import { failure } from '../support/failure.ts';
import { folderOf } from '../support/files.ts';
import { startGitServer } from '../support/git-server.ts';
import { companyAuthorities } from '../support/networks.ts';
import { respond, startWebServer } from '../support/servers.ts';
import { strake } from '../support/strake.ts';
import { fetchedFiles, tenant, withLogin } from './support.ts';

const kubeconfigOf = (cluster) =>
  JSON.stringify({
    'current-context': 'it',
    contexts: [{ name: 'it', context: { cluster: 'it' } }],
    clusters: [{ name: 'it', cluster }],
  });

async function askCluster(cluster) {
  const client = createClient(connectionFromText(kubeconfigOf(cluster), { env: {} }));
  return client.text('/readyz').finally(() => client.close());
}

/** Git under `/shop.git`, and `ok` at any other path. */
async function companyServer() {
  const [authorities, git] = await Promise.all([companyAuthorities(), startGitServer()]);
  git.repository('shop').commit({ a: 'ok' });
  const answer = ({ url }, response) => !url.startsWith('/shop.git') && respond(response, 200, 'ok');
  const web = await startWebServer(answer, { tls: authorities.tls, upstream: git.web.url });
  return { ...authorities, web, [Symbol.asyncDispose]: async () => void (await Promise.all([web.stop(), git.stop()])) };
}

test('an intermediate authority is enough for a cluster, a download and git, and a stranger is not', async () => {
  await using company = await companyServer();
  const server = company.web.url;
  const sources = [
    { kind: 'http', url: `${server}/a`, secretName: 'login' },
    { kind: 'git', url: `${server}/shop.git`, secretName: 'login' },
  ];
  const stranger = createAuthority('middle').cert;

  expect(await askCluster({ server, 'certificate-authority-data': btoa(company.intermediate) })).toBe('ok');
  expect((await failure(askCluster({ server, 'certificate-authority-data': btoa(stranger) }))).code).toBe('unverified');
  for (const source of sources) {
    expect(await fetchedFiles(source, withLogin({ 'ca.crt': company.intermediate }))).toEqual({ a: 'ok' });
    expect((await failure(fetchSource(source, withLogin({ 'ca.crt': stranger })))).code).toBe('unverified');
  }
});

test("the machine's authorities count for downloads, git, and a cluster that names none", async () => {
  await using company = await companyServer();
  const { url } = company.web;
  const app = (...fetch) =>
    JSON.stringify({ apiVersion: 'kappctrl.k14s.io/v1alpha1', kind: 'App', metadata: { name: 'a' }, spec: { fetch } });
  const git = { git: { url: `${url}/shop.git`, ref: 'main' } };
  const other = createAuthority('other').cert;
  const cwd = folderOf({
    'both.yml': app({ http: { url: `${url}/a` } }, git),
    'git.yml': app(git),
    'certs/company.crt': `# Saved on Windows\r\n${company.root.replaceAll('\n', '\r\n')}`,
    'other.crt': other,
    'bare.json': kubeconfigOf({ server: url }),
    'named.json': kubeconfigOf({ server: url, 'certificate-authority-data': btoa(other) }),
    gitconfig: '[http]\nsslCAInfo = ~/certs/company.crt\n',
  });
  const none = { SSL_CERT_FILE: '', SSL_CERT_DIR: '', NODE_EXTRA_CA_CERTS: '', GIT_SSL_CAINFO: undefined };
  const run = (env, ...args) => strake(args, { cwd, env: { ...none, STRAKE_CACHE_DIR: folderOf(), ...env } });
  const fetches = async (env, file = 'both.yml') => (await run(env, 'fetch', '-f', file, '-o', folderOf())).code === 0;
  const trusts = async (env, file) => !/cannot be trusted/.test((await run(env, 'list', '--kubeconfig', file)).stderr);
  const byFile = { SSL_CERT_FILE: join(cwd, 'certs/company.crt') };
  const byGit = { SSL_CERT_FILE: join(cwd, 'other.crt'), HOME: cwd, GIT_CONFIG_GLOBAL: join(cwd, 'gitconfig') };

  expect({
    file: await fetches(byFile),
    folder: await fetches({ SSL_CERT_DIR: `${cwd}/missing:${cwd}/certs` }),
    gitsOwn: await fetches(byGit, 'git.yml'),
    nothing: await fetches({}),
    cluster: await trusts(byFile, 'bare.json'),
    clusterWithItsOwn: await trusts(byFile, 'named.json'),
  }).toEqual({ file: true, folder: true, gitsOwn: true, nothing: false, cluster: true, clusterWithItsOwn: false });
});

/** Accepts nothing until the gate opens. With its backlog full, Linux drops a connection's first packet. */
const stalledServer = `
  const { parentPort, workerData: gate } = require('node:worker_threads');
  require('node:http').createServer((_, response) => response.end('ok')).listen({ host: '127.0.0.1', port: 0, backlog: 1 },
    function () { parentPort.postMessage(this.address().port); Atomics.wait(gate, 0, 0); });`;

test.runIf(process.platform === 'linux').for([
  ['a cluster', (url) => askCluster({ server: url })],
  [
    'a source',
    async (url) =>
      (await fetchedFiles({ kind: 'http', url: `${url}/a` }, tenant({ tenantGuard: false, network: { attempts: 1 } })))
        .a,
  ],
])('%s that takes a second to connect is not given up for an address that is dead', async ([, ask], context) => {
  const gate = new Int32Array(new SharedArrayBuffer(4));
  const worker = new Worker(stalledServer, { eval: true, workerData: gate });
  const [port] = await once(worker, 'message');
  const backlog = [1, 2].map(() => connect(port, '127.0.0.1').on('error', () => {}));
  await Promise.all(backlog.map((socket) => once(socket, 'connect')));
  const lookup = vi.spyOn(dns, 'lookup').mockImplementation((_host, _options, callback) => {
    setTimeout(() => Atomics.notify(gate, 0), 400);
    setImmediate(callback, null, [
      { address: '127.0.0.1', family: 4 },
      { address: '::1', family: 6 },
    ]);
  });
  context.onTestFinished(async () => {
    lookup.mockRestore();
    for (const socket of backlog) socket.destroy();
    await worker.terminate();
  });

  expect(await ask(`http://distant.test:${port}`)).toBe('ok');
  expect(lookup).toHaveBeenCalledOnce();
});
