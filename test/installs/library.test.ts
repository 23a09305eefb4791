import { join } from 'node:path';
import { beforeAll, expect } from 'vitest';
import { connect } from '../../src/library/index.ts';
import { chart, dataOf, helm, startRepository } from '../releases/support.ts';
import { test } from '../support/cluster.ts';
import { folderOf } from '../support/files.ts';
import { usePrograms } from '../support/programs.ts';

beforeAll(() => usePrograms('helm'));

test('the library deploys a chart as a release that Helm knows', async ({ cluster }) => {
  const { url: repository } = await startRepository(cluster, { '1.0.0': chart('1.0.0'), '2.0.0': chart('2.0.0') });
  const file = join(folderOf({ 'values.yaml': 'data: {colour: red, size: small}' }), 'values.yaml');
  const connection = connect({ kubeconfig: cluster.kubeconfig });
  cluster.onClose(connection.close);
  const web = connection.app('web');
  const input = { chart: 'demo', repository, version: '1.x', values: [file, { data: { size: 'large' } }] };

  await web.deploy(input);
  expect(await dataOf(cluster)).toEqual({ chart: '1.0.0', colour: 'red', size: 'large' });
  expect(JSON.parse(await helm(cluster, 'list', '-o', 'json'))).toMatchObject([{ name: 'web', chart: 'demo-1.0.0' }]);
  expect(await web.deploy(input)).toMatchObject({ outcome: 'unchanged' });

  const upgrade = { chart: 'demo', repository, values: { data: { colour: 'green' } } };
  expect(await web.diff(upgrade)).toMatchObject([{ action: 'update' }]);
  await web.deploy(upgrade);
  expect(await dataOf(cluster)).toEqual({ chart: '2.0.0', colour: 'green' });
  expect(await web.history()).toMatchObject([{ source: { version: '1.0.0' } }, { source: { version: '2.0.0' } }]);

  await web.delete();
  expect([await dataOf(cluster), JSON.parse(await helm(cluster, 'list', '-o', 'json'))]).toEqual([undefined, []]);
});
