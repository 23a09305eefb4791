// The short cuts by which a deploy reads less, or earlier, must see what the long way sees.
import { expect } from 'vitest';
import { test } from '../support/cluster.ts';
import { appIn, configMap, yaml } from './support.ts';

const numbered = (prefix: string, count: number, data?) =>
  Array.from({ length: count }, (_, index) => configMap(`${prefix}-${index}`, data));

test('a large app is read once, while its input is parsed, and its drift is seen', async ({ cluster }) => {
  const app = appIn(cluster);
  const resources = numbered('part', 200, { key: 'value', filler: 'x'.repeat(700) });
  await app.deploy(resources);
  await cluster.patch('ConfigMap', 'part-7', { data: { key: 'edited' } });

  const repair = await app.watchDeploy(resources);
  const again = await app.watchDeploy(resources);

  expect(repair.writes.filter((write) => write.includes('part-'))).toEqual(['PATCH configmaps/part-7']);
  expect((await cluster.get('ConfigMap', 'part-7')).data.key).toBe('value');
  const read = again.requests.filter(({ path }) => path.includes(cluster.namespace));
  expect(read.map(({ path }) => path.split('/').at(-1))).toEqual(['strake.cli.shop', 'configmaps']);
});

test('a mistake in a large input is reported while the cluster is silent', async ({ cluster }) => {
  const proxy = await cluster.proxy((request) => request.hold());
  const input = `${yaml([configMap('large', { filler: 'x'.repeat(200_000) })])}\tkey: value\n`;

  const { code, stderr } = await appIn(cluster).tryDeploy([], [], { input, kubeconfig: proxy.kubeconfig });

  expect([code, stderr]).toEqual([1, expect.stringContaining('a tab indents this line')]);
});

test.for([
  { others: 0, singleReads: 0 },
  { others: 40, singleReads: 6 },
])('a handful of objects among $others others takes $singleReads single reads', async (row, { cluster }) => {
  const app = appIn(cluster);
  const resources = numbered('own', 6);
  await Promise.all(numbered('a-stranger', row.others).map((object) => cluster.create(object)));
  await app.deploy(resources);
  await cluster.delete('ConfigMap', 'own-5');

  const { requests, writes } = await app.watchDeploy(resources);

  expect(writes.filter((write) => write.includes('own-'))).toEqual(['PATCH configmaps/own-5']);
  expect(requests.filter(({ method, path }) => method === 'GET' && path.includes('/own-'))).toHaveLength(
    row.singleReads,
  );
});
