// An install moves between the command line and the controller.

import { expect } from 'vitest';
import { deleteApp, deployApp } from '../../src/deploy/index.ts';
import { parseManifests } from '../../src/manifest/index.ts';
import { appIn } from '../deploy/support.ts';
import { chartOf, hook, randomSecret, releaseIn } from '../helm/support.ts';
import { installPackage } from '../installs/support.ts';
import { aPackage } from '../packaging/objects.ts';
import * as releases from '../releases/support.ts';
import { until } from '../support/cluster.ts';
import { test } from '../support/controller.ts';
import { usePrograms } from '../support/programs.ts';
import { addDeployer, app, configMap, deployment, inline, settled, untilGone } from './support.ts';

await usePrograms('helm');

const adopt = { 'strake.dev/existing': 'adopt' };
const adopting = ['--existing', 'adopt'];

const headsOf = async (cluster) =>
  (await cluster.list('ConfigMap', { labels: { 'strake.dev/record': 'head' } })).map(({ metadata }) => metadata.name);

/** What a restart, a new password or another run of a hook would change. */
async function traces(cluster) {
  const objects = (await Promise.all(['Pod', 'Secret', 'ConfigMap'].map((kind) => cluster.list(kind)))).flat();
  const own = objects.filter(({ metadata }) => !/^(strake|sh\.helm|kube-root)/.test(metadata.name));
  return own.map(({ metadata, data }) => [metadata.name, metadata.uid, data]);
}

test('manifests move to an App and back, and the App that has lost them deletes nothing', async ({ cluster }) => {
  const resources = [deployment('web'), configMap('settings')];
  const cli = appIn(cluster, 'web');
  await addDeployer(cluster);
  await cli.deploy([configMap('settings')]);
  await cli.deploy(resources);
  const before = await traces(cluster);

  const refused = await settled(cluster, app('web', resources), 'ReconcileFailed');
  expect(refused.status.usefulErrorMessage).toContain('history and all, with the annotation strake.dev/existing');
  await cluster.delete('App', 'web');
  await untilGone(cluster, 'App', 'web');
  const moved = await settled(cluster, app('web', resources, { annotations: adopt }));
  expect([moved.status.revision, await headsOf(cluster)]).toEqual([2, ['strake.app.web']]);

  for (const flags of [adopting, ['--adopt-from', 'web']])
    expect((await cli.tryDeploy(resources, flags)).stderr).toMatch(/the controller runs App .*strake pause/s);
  expect((await appIn(cluster, 'other').tryDeploy(resources, ['--adopt-from', 'web'])).stderr).toContain('pause');
  await cluster.patch('App', 'web', { spec: { paused: true } });
  await cli.deploy(resources, adopting);
  await cluster.delete('App', 'web');
  await untilGone(cluster, 'App', 'web');

  expect([await traces(cluster), await headsOf(cluster)]).toEqual([before, ['strake.cli.web']]);
  expect((await cli.watchDeploy(resources)).writes).toEqual([]);
  expect((await cli.run('rollback', ['1', '-y'])).code).toBe(0);
});

test('manifests move to a PackageInstall, and back once it is deleted with noopDelete', async ({ cluster }) => {
  const resources = [deployment('web')];
  const cli = appIn(cluster, 'web');
  await cli.deploy(resources);
  const before = await traces(cluster);

  const offered = aPackage('1.0.0', { fetch: inline(resources)[0] });
  await installPackage(cluster, [offered], { annotations: adopt, noopDelete: true });
  expect(await headsOf(cluster)).toEqual(['strake.app.web']);
  await cluster.delete('PackageInstall', 'web');
  await Promise.all(['PackageInstall', 'App'].map((kind) => untilGone(cluster, kind, 'web')));
  await cli.deploy(resources, adopting);

  expect([await traces(cluster), await headsOf(cluster)]).toEqual([before, ['strake.cli.web']]);
});

test('an App takes nothing from an unrelated app of its name', async ({ cluster }) => {
  await addDeployer(cluster);
  await appIn(cluster, 'web').deploy([configMap('theirs')]);

  await settled(cluster, app('web', [configMap('ours')], { annotations: adopt }));

  expect(await headsOf(cluster)).toEqual(['strake.app.web', 'strake.cli.web']);
  expect(await cluster.get('ConfigMap', 'theirs')).toBeDefined();
});

test('a chart moves from a folder to a Release of its archive, and back', async ({ cluster }) => {
  const probe = { ...configMap('hook'), metadata: { name: 'hook', ...hook('pre-install,pre-upgrade') } };
  const templates = [releases.settings, releases.workload, randomSecret, probe];
  const values = { data: { colour: 'blue' }, pod: {} };
  const folder = chartOf(templates, { name: 'demo', 'values.yaml': values });
  const repository = await releases.prepare(cluster, { '1.0.0': releases.chart('1.0.0', templates) });
  const cli = releaseIn(cluster, 'web');
  await cli.deploy(folder, ['--set', 'data.colour=red']);
  const before = await traces(cluster);

  const forProvider = { values: { data: { colour: 'red' } } };
  await releases.installed(cluster, releases.release(repository, { annotations: adopt, forProvider }));
  expect([await traces(cluster), await headsOf(cluster)]).toEqual([before, ['strake.release.web']]);
  expect((await cli.tryDeploy(folder, ['--set', 'data.colour=red', ...adopting])).stderr).toContain('controller runs');

  await cluster.patch(releases.kind, 'web', { spec: { managementPolicies: ['Observe', 'Create', 'Update'] } });
  await cluster.delete(releases.kind, 'web');
  await until(async () => !(await cluster.get(releases.kind, 'web')));
  expect((await cli.tryDeploy(folder)).stderr).toContain('history and all, with --existing adopt');
  await cli.deploy(folder, ['--set', 'data.colour=red', ...adopting]);
  expect([await traces(cluster), await headsOf(cluster)]).toEqual([before, ['strake.cli.web']]);

  await cli.deploy(folder, ['--set', 'data.colour=green']);
  expect(await cli.statuses()).toEqual(['1 superseded', '2 superseded', '3 superseded', '4 deployed']);
});

test('a ceiling keeps an install where it is, and a move that was cut short is finished', async ({ cluster }) => {
  const input = { manifests: parseManifests(JSON.stringify(configMap('settings')), 'test') };
  const ref = (kind) => ({ kind, namespace: cluster.namespace, name: 'web' });
  const move = (client, ceilings = []) =>
    deployApp(client, { app: ref('app'), input, policy: { ownership: { existing: 'adopt', ceilings } } });
  await deployApp(cluster.client, { app: ref('cli'), input, policy: {} });

  await expect(move(cluster.client, [{ policy: 'share-namespaces', setBy: 'someone' }])).rejects.toMatchObject({
    code: 'exists',
  });
  const proxy = await cluster.proxy((request) => request.method === 'DELETE' && request.respond(403));
  await expect(move(cluster.clientFor(proxy.kubeconfig))).rejects.toThrow();
  expect(await headsOf(cluster)).toEqual(['strake.app.web', 'strake.cli.web']);

  expect((await deleteApp(cluster.client, { app: ref('cli'), policy: {} })).outcome).toBe('absent');
  expect((await move(cluster.client)).revision).toBe(1);
  expect([await headsOf(cluster), (await cluster.get('ConfigMap', 'settings')).data]).toEqual([
    ['strake.app.web'],
    { colour: 'blue' },
  ]);
});
