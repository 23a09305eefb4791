import { join } from 'node:path';
import { expect } from 'vitest';
import { configMap, decoded, uidOf, widgets, yaml } from '../deploy/support.ts';
import { test } from '../support/cluster.ts';
import { folderOf } from '../support/files.ts';
import { usePrograms } from '../support/programs.ts';
import { chartOf, hook, randomSecret, releaseIn } from './support.ts';

await usePrograms('helm');

const config = (rules) => ({ apiVersion: 'kapp.k14s.io/v1alpha1', kind: 'Config', ...rules });
const flagFor = (rules) => ['--kapp-config', join(folderOf({ 'config.yml': config(rules) }), 'config.yml')];
const matching = (apiVersion, kind) => ({ resourceMatchers: [{ apiVersionKindMatcher: { apiVersion, kind } }] });
const yielding = {
  rebaseRules: [{ path: ['data', 'key'], type: 'copy', sources: ['existing', 'new'], ...matching('v1', 'ConfigMap') }],
};

test('a change of the Config alone renders nothing and runs no hook, and can be rolled back', async ({ cluster }) => {
  const shop = releaseIn(cluster);
  const chart = chartOf([
    configMap('main', { key: 'chart' }),
    randomSecret,
    configMap('step', undefined, hook('pre-install,pre-upgrade')),
  ]);
  const traces = async () => [
    decoded(await cluster.get('Secret', 'random'), 'password'),
    await uidOf(cluster, 'ConfigMap', 'step'),
  ];
  const afterEdit = async (key, act) => {
    await cluster.patch('ConfigMap', 'main', { data: { key } });
    await act();
    return (await cluster.get('ConfigMap', 'main')).data.key;
  };
  await shop.deploy(chart);
  const before = await traces();

  expect(await afterEdit('first', () => shop.deploy(chart, flagFor(yielding), { env: { PATH: '' } }))).toBe('first');
  expect((await shop.watch('deploy', ['--chart', chart, ...flagFor(yielding)])).writes).toEqual([]);
  expect(await afterEdit('second', () => shop.deploy(chart))).toBe('chart');
  expect(await afterEdit('third', () => shop.rollback())).toBe('third');

  expect([await traces(), (await shop.statuses()).at(-1)]).toEqual([before, '4 deployed']);
});

test('a Config that the chart renders is waited by, explained by, and kept from Helm', async ({ cluster }) => {
  const { crd, widget, apiVersion, kind } = widgets(cluster);
  const conditionMatchers = [{ type: 'Polished', status: 'True', success: true }];
  const rules = config({ waitRules: [{ conditionMatchers, ...matching(apiVersion, 'Widget') }] });
  const chart = chartOf([widget('one'), rules], { 'crds/crd.yaml': yaml([crd()]) });
  const shop = releaseIn(cluster);

  expect((await shop.tryDeploy(chart, ['--wait-timeout', '1s'])).stderr).toContain('Polished');
  expect((await shop.run('why')).stdout).toContain('Polished');
  await cluster.patch(
    kind,
    'one',
    { status: { conditions: [{ type: 'Polished', status: 'True' }] } },
    { subresource: 'status' },
  );
  await shop.deploy(chart);

  await shop.helm('uninstall', 'shop');
  expect(await cluster.list(kind)).toEqual([]);
});
