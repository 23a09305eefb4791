import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { expect } from 'vitest';
import { test, until } from '../support/cluster.ts';
import { startStrake } from '../support/strake.ts';
import { alteredKubeconfig, serve } from './fixtures.ts';

test.for(['h2', 'http/1.1'])(
  'over %s, --debug logs requests, a warning shows once, and the process ends',
  async (protocol, { cluster }) => {
    const token = await cluster.tokenFor('reader', [{ apiGroups: [''], resources: ['configmaps'], verbs: ['list'] }]);
    const kubeconfig = alteredKubeconfig(cluster.kubeconfig, { user: { token } });
    const proxy = await cluster.proxy(
      (request) => proxy.requests.length <= 2 && request.respond(503, {}, { warning: '299 - "mind the gap"' }),
      { protocol, kubeconfig },
    );

    const { code, stderr } = await cluster.strake(['list', '--debug'], { kubeconfig: proxy.kubeconfig });

    expect(code).toBe(0);
    expect(stderr).toMatch(/^debug: GET \/api\/v1\/namespaces\/.* 200 \(\d+ ms\)$/m);
    expect(stderr.match(/^warning: mind the gap$/gm)).toHaveLength(1);
    expect(stderr).not.toContain(token);
  },
);

test.for([
  { way: 'KAPP_KUBECONFIG', give: (path) => ({ env: { KAPP_KUBECONFIG: path } }) },
  { way: 'KAPP_KUBECONFIG_YAML', give: (_, text) => ({ env: { KAPP_KUBECONFIG_YAML: text } }) },
  { way: '--kubeconfig-yaml', give: (_, text) => ({ args: ['--kubeconfig-yaml', text] }) },
  { way: '--kubeconfig', give: (path) => ({ args: ['--kubeconfig', path], env: { KAPP_KUBECONFIG_YAML: '{}' } }) },
])('$way wins over KUBECONFIG', async ({ give }, { cluster }) => {
  const proxy = await cluster.proxy();
  const { args = [], env } = give(proxy.kubeconfig, readFileSync(proxy.kubeconfig, 'utf8'));

  const { code } = await cluster.strake(['list', ...args], { env });

  expect(code).toBe(0);
  expect(proxy.requests).not.toEqual([]);
});

test.for([
  { args: ['--context', 'other'] },
  { args: ['--kubeconfig-context', 'other'] },
  { args: [], env: { KAPP_KUBECONFIG_CONTEXT: 'other' } },
])('$args $env chooses the context', async ({ args, env }, { cluster }) => {
  const { stderr } = await cluster.strake(['list', ...args], { env });

  expect(stderr).toContain('the kubeconfig has no context named "other"');
});

test('Ctrl-C gives up a connection that is still being made', async ({ cluster }) => {
  const silent = createServer();
  const server = `https://127.0.0.1:${await serve(silent)}`;
  const kubeconfig = alteredKubeconfig(cluster.kubeconfig, { cluster: { server } });
  const { child, output, done } = startStrake(['list', '--kubeconfig', kubeconfig]);
  const [socket] = await once(silent, 'connection');
  const [hello] = await once(socket, 'data');

  child.kill('SIGINT');
  await until(() => output.stderr.includes('interrupted'));
  // A client that still waited would go on with its handshake, now that the server answers.
  const upstream = connect(Number(new URL(cluster.client.server).port), '127.0.0.1').on('error', () => {});
  upstream.pipe(socket);
  upstream.write(hello);

  expect((await done).code).toBe(1);
  await until(() => socket.destroyed);
  upstream.destroy();
  expect(socket.bytesRead).toBe(hello.length);
});
