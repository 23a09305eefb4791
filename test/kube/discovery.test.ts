import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { test, until } from '../support/cluster.ts';
import { discoveryStyles, failureOf, folderWith, widgetDefinition } from './fixtures.ts';

const deployment = { group: 'apps', kind: 'Deployment' };

test.for(Object.keys(discoveryStyles))(
  'discovery, %s, finds each kind in its preferred version or a named one',
  async (style, { cluster }) => {
    const { group, definition } = widgetDefinition(cluster, ['v1beta1', 'v1']);
    await cluster.create(definition);
    const kind = { group, kind: 'Widget' };
    const proxy = await cluster.proxy(discoveryStyles[style]);
    // Each version reaches each form of discovery in its own time.
    const scout = cluster.clientFor(proxy.kubeconfig);
    await until(async () => {
      const seen = await scout.discover({ fresh: true });
      return seen.find(kind, 'v1beta1') && seen.find(kind, 'v1');
    });
    proxy.requests.length = 0;

    const discovery = await cluster.clientFor(proxy.kubeconfig).discover();

    expect(discovery.types.filter((type) => type.group === group)).toEqual([
      {
        ...kind,
        version: 'v1',
        plural: 'widgets',
        namespaced: true,
        plainStatus: true,
        verbs: expect.arrayContaining(['watch']),
      },
    ]);
    expect(discovery.find(kind, 'v1beta1').version).toBe('v1beta1');
    expect(discovery.find(kind, 'v2')).toBeUndefined();
    expect(discovery.find({ group: '', kind: 'Pod' }).plural).toBe('pods');
    expect(proxy.requests.length === 2).toBe(style === 'aggregated');
  },
);

test('discovery is shared, cached between runs, and asked again on demand', async ({ cluster }) => {
  const cacheDir = folderWith();
  const proxy = await cluster.proxy();
  const first = cluster.clientFor(proxy.kubeconfig, { cacheDir });
  const together = await Promise.all([first.discover(), first.discover({ fresh: true }), first.discover()]);
  expect(together.map(({ fresh }) => fresh)).toEqual([true, true, true]);
  expect(proxy.requests).toHaveLength(2);

  const second = cluster.clientFor(proxy.kubeconfig, { cacheDir });
  expect(await second.discover()).toMatchObject({ fresh: false, types: together[0].types });
  expect(proxy.requests).toHaveLength(2);

  const again = await second.discover({ fresh: true });
  expect(again.fresh).toBe(true);
  expect(again.find({ group: '', kind: 'Pod' })).toBeDefined();
  expect(proxy.requests.findLast(({ path }) => path === '/api').status).toBe(304);
});

test('a fresh discovery does not make do with a request that had already left', async ({ cluster }) => {
  let released = false;
  const proxy = await cluster.proxy(() => until(() => released));
  const client = cluster.clientFor(proxy.kubeconfig);
  const early = client.discover({ fresh: true });
  await until(() => proxy.requests.length === 2);

  const late = [client.discover({ fresh: true }), client.discover({ fresh: true })];
  released = true;
  await Promise.all([early, ...late]);

  expect(proxy.requests).toHaveLength(4);
});

test("one caller's abort does not fail the discovery of another", async ({ cluster: { client } }) => {
  const controller = new AbortController();
  const [impatient, patient] = [client.discover({ signal: controller.signal }), client.discover()];

  controller.abort();

  expect(await failureOf(impatient)).toBe(controller.signal.reason);
  expect((await patient).find(deployment)).toBeDefined();
});

test.for(['', '{"takenAt":', '[]', '{"takenAt":1,"core":{"types":[{"plural":"a"}]}}'])(
  'the damaged cache %j is ignored',
  async (text, { cluster }) => {
    const cacheDir = folderWith();
    await cluster.clientFor(cluster.kubeconfig, { cacheDir }).discover();
    writeFileSync(
      join(
        cacheDir,
        readdirSync(cacheDir, { recursive: true }).find((file) => file.endsWith('.json')),
      ),
      text,
    );

    const discovery = await cluster.clientFor(cluster.kubeconfig, { cacheDir }).discover();

    expect(discovery.fresh).toBe(true);
    expect(discovery.find(deployment)).toBeDefined();
  },
);
