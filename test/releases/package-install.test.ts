import { join } from 'node:path';
import { expect } from 'vitest';
import { toYaml } from '../../src/manifest/index.ts';
import { commandsOn } from '../kctrl/support.ts';
import { provideProgram, test } from '../support/controller.ts';
import { folderOf } from '../support/files.ts';
import { usePrograms } from '../support/programs.ts';
import { chart, kind, settings, startRepository } from './support.ts';

test('a chart that is on offer is installed, updated and deleted as a Release', async ({ cluster }) => {
  await Promise.all([provideProgram('helm'), usePrograms('helm')]);
  const { namespace } = cluster;
  const namespaces = ['kube-system', namespace].map((name) =>
    toYaml({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } }),
  );
  const { url } = await startRepository(cluster, {
    '1.0.0': chart('1.0.0', [settings, ...namespaces]),
    '2.0.0': chart('2.0.0'),
    '3.0.0-rc.1': chart('3.0.0-rc.1'),
  });
  const { ok, no } = commandsOn(cluster);
  const folder = folderOf({ 'red.yaml': { data: { colour: 'red' } }, 'empty.yaml': '' });
  const data = async () => (await cluster.get('ConfigMap', 'web'))?.data;
  await ok(`package repository add -r ours --url ${url}`);

  expect(await ok('package install -i web -p ours/demo --dry-run')).toContain('version: 2.0.0');
  expect(await no('package install -i web -p ours/absent')).toContain('no chart ours/absent is on offer');
  const created = await ok(`package install -i web -p ours/demo/1.0.0 --values-file ${join(folder, 'red.yaml')}`);
  expect(await data()).toEqual({ chart: '1.0.0', colour: 'red' });
  expect(created).toContain('get, list, watch on namespaces');
  expect(created).not.toMatch(/(create|delete|patch).* on namespaces/);

  expect(await no(`package installed update -i web --values-file ${join(folder, 'empty.yaml')}`)).toContain('is empty');
  await ok('package installed update -i web -v 2.0.0');
  expect(await data()).toEqual({ chart: '2.0.0', colour: 'red' });
  expect(await ok('package installed list')).toMatch(/^web +\S*demo +2\.0\.0 +ready/m);
  expect(await cluster.get('ClusterRole.rbac.authorization.k8s.io', `web-${namespace}-cluster-role`)).toBeUndefined();

  expect(await no('package installed delete -i web -y')).toContain(`strake delete -a web -n ${namespace}`);
  await ok('delete -a web -y');
  expect([await data(), await cluster.get(kind, 'web')]).toEqual([undefined, undefined]);
  expect(await cluster.get('ServiceAccount', `web-${namespace}-sa`)).toBeUndefined();
});
