import { expect } from 'vitest';
import { configMap } from '../deploy/support.ts';
import { chartOf } from '../helm/support.ts';
import { until } from '../support/cluster.ts';
import { test } from '../support/controller.ts';
import { usePrograms } from '../support/programs.ts';
import { dataOf, helm, history, installed, kind, prepare, refused, release } from './support.ts';

await usePrograms('helm');

test("a Release neither upgrades nor deletes another chart's release of its name", async ({ cluster }) => {
  const repository = await prepare(cluster);
  await helm(cluster, 'install', 'web', chartOf([configMap('theirs')], { name: 'postgres' }));

  expect(await refused(cluster, release(repository))).toMatch(/another chart, postgres.*takeOwnership/s);
  await cluster.delete(kind, 'web');
  await until(async () => !(await cluster.get(kind, 'web')));
  expect([await history(cluster), await dataOf(cluster, 'theirs')]).toEqual([['1 deployed'], expect.anything()]);

  await installed(cluster, release(repository, { forProvider: { takeOwnership: true } }));
  expect(await dataOf(cluster, 'theirs')).toBeUndefined();
});

test("a field that a Release's kapp Config leaves to others is not repaired", async ({ cluster }) => {
  const repository = await prepare(cluster);
  const resourceMatchers = [{ allMatcher: {} }];
  const rebaseRules = [{ path: ['data', 'colour'], type: 'copy', sources: ['existing', 'new'], resourceMatchers }];
  await installed(cluster, release(repository, { forProvider: { kappConfig: { rebaseRules } } }));

  await cluster.patch('ConfigMap', 'web', { data: { colour: 'edited', chart: 'edited' } });
  await until(async () => (await dataOf(cluster)).chart === '1.0.0');
  expect((await dataOf(cluster)).colour).toBe('edited');
});
