import fc from 'fast-check';
import { expect } from 'vitest';
import { deleteApp, deployApp } from '../../src/deploy/index.ts';
import { test } from '../support/cluster.ts';
import { engineOptions } from '../support/options.ts';
import { configMap, namesOf, recordObjects } from './support.ts';

const name = fc.constantFrom('a', 'b', 'c', 'd', 'e');
const data = fc.dictionary(fc.constantFrom('x', 'y', 'z'), fc.constantFrom('1', '2'), { noNullPrototype: true });
const action = fc.oneof(
  { weight: 3, arbitrary: fc.record({ deploy: fc.dictionary(name, data, { minKeys: 1 }) }) },
  { weight: 2, arbitrary: fc.record({ edit: name }) },
  { weight: 1, arbitrary: fc.record({ remove: name }) },
);

test('whatever is edited or deleted in between, a deploy ends with exactly its manifests, and a second one rests', async ({
  cluster,
}) => {
  const app = { kind: 'cli', namespace: cluster.namespace, name: 'shop' } as const;
  const origin = { at: () => ({ file: 'test' }) };
  const property = fc.asyncProperty(fc.array(action, { minLength: 4, maxLength: 8 }), async (actions) => {
    for (const { deploy, edit, remove } of actions) {
      const edited = edit && (await cluster.get('ConfigMap', edit));
      if (edited)
        await cluster.patch('ConfigMap', edit, {
          data: Object.fromEntries(Object.keys(edited.data ?? {}).map((key) => [key, 'by hand'])),
        });
      if (remove) await cluster.delete('ConfigMap', remove);
      if (!deploy) continue;
      const manifests = Object.entries(deploy).map(([name, data]) => ({ resource: configMap(name, data), origin }));

      await deployApp(cluster.client, engineOptions({ app, manifests }));

      const live = await cluster.list('ConfigMap', { labels: { 'strake.dev/app': true } });
      expect(Object.fromEntries(live.map(({ metadata, data = {} }) => [metadata.name, data]))).toEqual({ ...deploy });
      expect((await deployApp(cluster.client, engineOptions({ app, manifests }))).outcome).toBe('unchanged');
    }
    await deleteApp(cluster.client, engineOptions({ app }));
    expect([await namesOf(cluster, 'ConfigMap'), await recordObjects(cluster)]).toEqual([[], []]);
  });
  await fc.assert(property, { seed: 7, numRuns: 10, endOnFailure: true });
});
