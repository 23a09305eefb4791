import { expect } from 'vitest';
import { claim } from '../deploy/support.ts';
import { anInstall, aPackage } from '../packaging/objects.ts';
import { constrain, createAll, pageOf, untilFailed, untilVersion } from '../packaging/support.ts';
import { until } from '../support/cluster.ts';
import { test } from '../support/controller.ts';
import {
  addDeployer,
  app,
  configMap,
  deployment,
  kick,
  secret,
  settled,
  untilEvent,
  untilStatus,
  yamlOf,
} from './support.ts';

const failing = { 'sandbox.strake.dev/fail-pull': 'true' };
const kapp = { rawOptions: ['--wait-timeout=2s'] };
const isGivenUp = ({ failure, progress }) => !progress && failure?.message.includes('is given up');
const colourOf = async (cluster) => (await cluster.get('ConfigMap', 'web'))?.data.colour;

test('an App gives a failing upgrade up, also after a restart, until it is kicked or its values change', async ({
  own: { cluster, start },
}) => {
  const [controller] = await Promise.all([start(), addDeployer(cluster)]);
  const content = (...resources) => cluster.apply(secret('content', { 'app.yml': yamlOf(resources) }));
  const revisions = async () => JSON.parse((await cluster.strake(['history', '-a', 'web', '--json'])).stdout);
  const fetch = [{ inline: { pathsFrom: [{ secretRef: { name: 'content' } }] } }];
  await content(configMap('web'));
  await settled(cluster, app('web', [], { fetch, kapp, rollbackLimit: 2 }));

  await content(configMap('web', { colour: 'red' }), deployment('web', failing), claim('cache'));
  const status = await untilStatus(cluster, 'web', isGivenUp);
  expect(status).toMatchObject({ failed: 2, revision: 5, deploy: { exitCode: 1 } });
  expect(status.failure.message).toContain('was rolled back after 2 attempts');
  expect([await colourOf(cluster), await cluster.get('PersistentVolumeClaim', 'cache')]).toEqual([
    'blue',
    expect.anything(),
  ]);
  await untilEvent(cluster, 'RolledBack');

  const history = await revisions();
  await controller.stop();
  await cluster.patch('ConfigMap', 'web', { data: { colour: 'pink' } });
  const restarted = await start();
  await until(() => restarted.logs(`${cluster.namespace}/web`).some(({ cause }) => cause?.includes('is given up')));
  expect([await colourOf(cluster), await revisions()]).toEqual(['blue', history]);
  await cluster.delete('ConfigMap', 'web');
  expect(await until(() => colourOf(cluster))).toBe('blue');

  expect(await kick(cluster, 'web')).toMatchObject({ failed: 1, revision: 7 });

  await content(configMap('web', { colour: 'green' }), claim('cache'));
  await until(async () => (await colourOf(cluster)) === 'green');
  await untilStatus(cluster, 'web', ({ failed, failedUpgrade, failure }) => !failed && !failedUpgrade && !failure);
});

test('no rollback is reported where there was none', async ({ cluster }) => {
  await cluster.tokenFor('deployer', [
    { apiGroups: ['', 'apps'], resources: ['configmaps', 'deployments', 'replicasets', 'pods'], verbs: ['*'] },
  ]);
  const failureOf = async (resources) =>
    (await settled(cluster, app('web', resources, { kapp, rollbackLimit: 1 }), 'ReconcileFailed')).status.failure;

  const firstInstall = await failureOf([deployment('web', failing)]);
  await settled(cluster, app('web', [configMap('web')], { kapp: {}, rollbackLimit: 1 }));
  const brokenTemplate = await failureOf('#@ fail("it is broken")');
  const withoutHistory = await failureOf([configMap('web', { colour: 'red' }), deployment('web', failing)]);

  expect(firstInstall.message + brokenTemplate.message).not.toMatch(/roll(ed )?back/);
  expect(withoutHistory.message).toContain('could not be rolled back');
  expect(await colourOf(cluster)).toBe('red');
  expect((await cluster.list('Event')).map(({ reason }) => reason)).not.toContain('RolledBack');
});

test('an install goes back to the version that ran, and may then be set to it', async ({ cluster }) => {
  await addDeployer(cluster);
  const broken = aPackage('2.0.0', { files: { 'web.yml': yamlOf([deployment('web', failing)]) } });
  broken.spec.template.spec.deploy = [{ kapp }];
  await createAll(cluster, aPackage('1.0.0'), broken, anInstall('web', '1.0.0', { rollbackLimit: 1 }));
  await untilVersion(cluster, 'web', '1.0.0');

  await constrain(cluster, 'web', '2.0.0');
  const status = await untilFailed(cluster, 'PackageInstall', 'web');
  expect(status).toMatchObject({ failed: 1, version: '2.0.0', lastSucceededVersion: '1.0.0' });
  expect(status.failure.message).toContain('was rolled back');
  expect((await pageOf(cluster)).version).toBe('1.0.0');

  await constrain(cluster, 'web', '1.0.0');
  expect((await untilVersion(cluster, 'web', '1.0.0')).failed).toBeUndefined();
});
