import { expect } from 'vitest';
import { appIn, claim, configMap, deployment, namesOf, recordObjects } from '../deploy/support.ts';
import { chartOf, releaseIn } from '../helm/support.ts';
import { test } from '../support/cluster.ts';
import { usePrograms } from '../support/programs.ts';

await usePrograms('helm');

const flags = ['--rollback-on-failure'];
const web = deployment('web');
const broken = deployment('web', {
  container: { image: 'example/web:2' },
  node: { 'crash-loop': 'true' },
  spec: { progressDeadlineSeconds: 2 },
});
const imageIn = async (cluster) => (await cluster.get('Deployment', 'web')).spec.template.spec.containers[0].image;

test('a failed upgrade goes back as a whole, and the command still fails', async ({ cluster }) => {
  const app = appIn(cluster);
  await app.deploy([web, configMap('old')]);

  const { code, stdout } = await app.tryDeploy([broken, configMap('new')], flags);

  expect([code, await imageIn(cluster), await namesOf(cluster, 'ConfigMap')]).toEqual([1, 'example/web:1', ['old']]);
  expect(stdout).toMatch(/Rolled back app \S+ to revision 1, as revision 3/);
  expect((await app.history()).map(({ status }) => status)).toEqual(['succeeded', 'failed', 'succeeded']);
});

test('a run that has changed nothing undoes nothing', async ({ cluster }) => {
  const app = appIn(cluster);
  await app.deploy([web]);
  await app.deploy([broken], ['--wait=false']);

  const unhealthy = await app.watchDeploy([broken], flags);
  const refused = await app.watchDeploy([deployment('web', { spec: { replicas: -1 } })], flags);

  for (const { code, writes, stdout, stderr } of [unhealthy, refused]) {
    expect({ code, writes }).toEqual({ code: 1, writes: [] });
    expect(stdout + stderr).not.toMatch(/rolled back/i);
  }
});

test('a failed first install is removed', async ({ cluster }) => {
  const { code, stdout } = await appIn(cluster).tryDeploy([broken, configMap('settings')], flags);

  expect([code, await namesOf(cluster, 'Deployment'), await recordObjects(cluster)]).toEqual([1, [], []]);
  expect(stdout).toContain('Removed the failed first install');
});

test('its data stays, in the app, however often it fails', async ({ cluster }) => {
  const release = releaseIn(cluster);
  const failing = chartOf([broken, claim('data')]);
  await release.tryDeploy(failing, ['--atomic']);
  const { uid } = (await cluster.get('PersistentVolumeClaim', 'data')).metadata;

  const { code, stdout } = await release.tryDeploy(failing, ['--atomic']);

  expect([code, await namesOf(cluster, 'Deployment'), await release.statuses()]).toEqual([1, [], []]);
  expect(stdout).toMatch(/but for its data: PersistentVolumeClaim \S+\/data/);
  await release.deploy(chartOf([web, claim('data')]));
  expect((await cluster.get('PersistentVolumeClaim', 'data')).metadata.uid).toBe(uid);
});

test('a first deploy that has taken objects over is not removed', async ({ cluster }) => {
  await cluster.create(configMap('theirs'));

  const { code, stderr } = await appIn(cluster).tryDeploy(
    [broken, configMap('theirs')],
    [...flags, '--existing=adopt'],
  );

  expect([code, await namesOf(cluster, 'ConfigMap')]).toEqual([1, ['theirs']]);
  expect(stderr).toContain('nothing is undone');
});

test('an object that a failed upgrade has taken over is not deleted', async ({ cluster }) => {
  const app = appIn(cluster);
  await app.deploy([web]);
  await cluster.create(configMap('theirs'));

  const { code } = await app.tryDeploy([broken, configMap('theirs'), configMap('new')], [...flags, '--existing=adopt']);

  expect([code, await imageIn(cluster), await namesOf(cluster, 'ConfigMap')]).toEqual([1, 'example/web:1', ['theirs']]);
});

test("--atomic goes back to a revision of Helm's own", async ({ cluster }) => {
  const release = releaseIn(cluster);
  await release.helm('install', 'shop', chartOf([web]));

  const { code, stdout } = await release.tryDeploy(chartOf([broken]), ['--atomic', '--json']);

  expect([code, await imageIn(cluster)]).toEqual([1, 'example/web:1']);
  expect(await release.statuses()).toEqual(['1 superseded', '2 failed', '3 deployed']);
  expect(stdout).toMatch(/"type":"undone".*"outcome":"rolled-back","to":1,"revision":3/);
});

test('a way back that fails is not reported as a rollback', async ({ cluster }) => {
  const app = appIn(cluster);
  await app.deploy([web]);
  for (const { metadata } of await cluster.list('Secret')) await cluster.delete('Secret', metadata.name);

  const { code, stdout, stderr } = await app.tryDeploy([broken], flags);

  expect(code).toBe(1);
  expect(stderr).toContain('undoing it has failed too');
  expect(stdout).not.toMatch(/rolled back/i);
});
