import { lookup } from 'node:dns';
import { expect, test, vi } from 'vitest';
import { tenantConnection } from '../../src/installs/index.ts';
import { dial } from '../../src/kube/dial.ts';
import { startWebServer } from '../support/servers.ts';

// Only the guard imports it; a socket's own lookups are not seen here.
vi.mock('node:dns', async (original) => {
  const dns = await original<typeof import('node:dns')>();
  return { ...dns, lookup: vi.fn(dns.lookup) };
});

test("the address of a tenant's cluster is checked at each connection", async () => {
  await using web = await startWebServer(() => {});
  const kubeconfig = {
    'current-context': 'a',
    contexts: [{ name: 'a', context: { cluster: 'a' } }],
    clusters: [{ name: 'a', cluster: { server: `http://localhost:${new URL(web.url).port}` } }],
  };
  const { endpoint } = await tenantConnection(JSON.stringify(kubeconfig), 'a Secret', []);
  vi.mocked(lookup).mockClear();

  const options = { certificate: undefined, protocols: [], timeoutMs: 30_000, signal: new AbortController().signal };
  for (let count = 0; count < 2; count++) (await dial(endpoint, options)).destroy();
  expect(lookup).toHaveBeenCalledTimes(2);
});
