import { gunzipSync, gzipSync } from 'node:zlib';
import { expect } from 'vitest';
import { deleteRelease, deployRelease, observeRelease, rollbackRelease } from '../../src/helm/index.ts';
import { hasEdit } from '../../src/helm/takeover.ts';
import { localChart } from '../../src/render/index.ts';
import { configMap, decoded, deployment, namesOf, object, uidOf, yaml } from '../deploy/support.ts';
import { test } from '../support/cluster.ts';
import { failure } from '../support/failure.ts';
import { engineOptions } from '../support/options.ts';
import { usePrograms } from '../support/programs.ts';
import { chartFiles, chartOf, hook, optionsFor, randomSecret, releaseIn, settings, under } from './support.ts';

await usePrograms('helm');

const web = (...names) => deployment('web', { container: { env: names.map((name) => ({ name, value: 'on' })) } });
const envOf = async (cluster) =>
  (await cluster.get('Deployment', 'web')).spec.template.spec.containers[0].env.map(({ name }) => name);
const migration = configMap('migration', undefined, hook('pre-install,pre-upgrade'));

/** Client-side is how Helm 3 applies. */
const manners = [
  { manner: 'server-side', flags: [] },
  { manner: 'client-side', flags: ['--server-side=false'] },
];

async function editRecord(cluster, version, edit) {
  const name = `sh.helm.release.v1.shop.v${version}`;
  const record = JSON.parse(
    gunzipSync(Buffer.from(decoded(await cluster.get('Secret', name), 'release'), 'base64')).toString(),
  );
  edit(record);
  const release = btoa(gzipSync(JSON.stringify(record)).toString('base64'));
  const labels = { status: record.info.status, modifiedAt: '1000000000' };
  await cluster.patch('Secret', name, { metadata: { labels }, data: { release } });
}

test.for(manners)(
  'a release that Helm applied $manner is taken over as it is, and then loses what its chart drops',
  async ({ flags }, { cluster }) => {
    const shop = releaseIn(cluster);
    const chart = chartOf([web('OLD', 'KEPT'), randomSecret, configMap('dropped'), migration]);
    await shop.helm('install', 'shop', chart, '--set', 'size=1000000', ...flags);
    const traces = async () => [
      (await cluster.get('Deployment', 'web')).spec,
      decoded(await cluster.get('Secret', 'random'), 'password'),
      await uidOf(cluster, 'ConfigMap', 'migration'),
    ];
    const before = await traces();

    expect((await shop.deploy(chart, ['--set', 'size=1000000'])).stdout).toContain(
      'Take over shop 1.0.0, as revision 1',
    );

    expect([await traces(), await shop.statuses()]).toEqual([before, ['1 deployed']]);
    const idle = await shop.watch('deploy', ['--chart', chart, '--set', 'size=1000000'], { env: { PATH: '' } });
    expect(idle).toMatchObject({ code: 0, writes: [] });
    await shop.deploy(chartOf([web('KEPT'), migration], { version: '2.0.0' }));
    expect([await envOf(cluster), await namesOf(cluster, 'ConfigMap')]).toEqual([['KEPT'], ['migration']]);
    expect(await uidOf(cluster, 'ConfigMap', 'migration')).not.toBe(before[2]);
  },
);

test.for(manners)(
  'an upgrade straight from Helm ($manner) drops fields and objects, and can be rolled back',
  async ({ flags }, { cluster }) => {
    const shop = releaseIn(cluster);
    await shop.helm('install', 'shop', chartOf([web('OLD', 'KEPT'), configMap('dropped')]), ...flags);
    const marks = (await cluster.get('ConfigMap', 'dropped')).metadata;
    await cluster.create(configMap('copy', undefined, { labels: marks.labels, annotations: marks.annotations }));

    await shop.deploy(chartOf([web('KEPT')]));

    expect([await envOf(cluster), await namesOf(cluster, 'ConfigMap')]).toEqual([['KEPT'], ['copy']]);
    await shop.rollback();
    expect([await envOf(cluster), await namesOf(cluster, 'ConfigMap')]).toEqual([
      ['OLD', 'KEPT'],
      ['copy', 'dropped'],
    ]);
    expect(await shop.statuses()).toEqual(['1 superseded', '2 superseded', '3 deployed']);
  },
);

test('neither a stale pending record nor a removed API in the old manifest blocks an upgrade', async ({ cluster }) => {
  const shop = releaseIn(cluster);
  await shop.helm('install', 'shop', chartOf([configMap('main')]));
  await shop.helm('upgrade', 'shop', chartOf([configMap('main'), configMap('halfway')]));
  await editRecord(cluster, 1, (record) => {
    record.info.status = 'deployed';
    record.manifest += `---\n# Source: shop/templates/psp.yaml\n${yaml([object('policy/v1beta1', 'PodSecurityPolicy', 'old')])}`;
  });
  await editRecord(cluster, 2, (record) => Object.assign(record.info, { status: 'pending-upgrade' }));

  await shop.deploy(chartOf([configMap('main')]));

  expect([await shop.statuses(), await namesOf(cluster, 'ConfigMap')]).toEqual([
    ['1 superseded', '2 failed', '3 deployed'],
    ['main'],
  ]);

  // That Helm was only slow, and has now ended.
  await editRecord(cluster, 2, (record) => Object.assign(record.info, { status: 'deployed' }));
  await shop.deploy(chartOf([configMap('main')]));
  expect(await shop.statuses()).toEqual(['1 superseded', '2 superseded', '3 deployed']);
});

test('Helm can upgrade and uninstall our release, and the next deploy notices each', async ({ cluster }) => {
  const shop = releaseIn(cluster);
  const chart = chartOf([
    configMap('main', { size: '{{ .Values.size }}' }),
    `{{ if .Values.more }}\n${yaml([configMap('more')])}{{ end }}`,
  ]);
  await shop.deploy(chart, ['--set', 'size=1']);

  await shop.helm('upgrade', 'shop', chart, '--set', 'size=2,more=true');
  await shop.deploy(chart, ['--set', 'size=1']);
  expect([(await cluster.get('ConfigMap', 'main')).data, await namesOf(cluster, 'ConfigMap')]).toEqual([
    { size: '1' },
    ['main'],
  ]);
  expect((await shop.statuses()).at(-1)).toBe('3 deployed');

  await shop.helm('uninstall', 'shop');
  expect(await namesOf(cluster, 'ConfigMap')).toEqual([]);
  expect((await shop.deploy(chart, ['--set', 'size=1'])).stdout).toContain('Install shop');
  expect(await namesOf(cluster, 'ConfigMap')).toEqual(['main']);
});

test('Helm goes on with a release that was let go of, and no hook runs on the way', async ({ cluster }) => {
  const shop = releaseIn(cluster);
  const chartWith = (...names) => chartOf([web(...names), configMap('farewell', {}, hook('pre-delete'))]);
  await shop.deploy(chartWith('A'), ['--wait=false']);

  await shop.remove(['--orphan']);
  await shop.helm('upgrade', 'shop', chartWith('B'));

  const { spec } = await cluster.get('Deployment', 'web');
  expect(spec.template.spec.containers[0].env).toEqual([{ name: 'B', value: 'on' }]);
  expect(await shop.statuses()).toEqual(['1 superseded', '2 deployed']);
  expect(await cluster.get('ConfigMap', 'farewell')).toBeUndefined();
});

test("a release that is still Helm's can be observed and deleted", async ({ cluster }) => {
  const shop = releaseIn(cluster);
  await shop.helm(
    'install',
    'shop',
    chartOf([configMap('main'), configMap('farewell', undefined, hook('post-delete'))]),
  );
  const options = optionsFor(cluster);

  expect(await observeRelease(cluster.client, options)).toMatchObject({
    revision: 1,
    status: 'deployed',
    managed: false,
  });
  await deleteRelease(cluster.client, options);

  expect([await observeRelease(cluster.client, options), await namesOf(cluster, 'ConfigMap')]).toEqual([
    undefined,
    ['farewell'],
  ]);
});

test('a release that one app keeps is neither upgraded nor deleted by another', async ({ cluster }) => {
  const shop = releaseIn(cluster);
  await shop.deploy(chartOf([configMap('main')]));
  const options = optionsFor(cluster, { chart: localChart(chartOf([configMap('other')])) });

  expect((await failure(deployRelease(cluster.client, options))).text).toContain(
    `is kept by app ${cluster.namespace}/shop`,
  );
  await deleteRelease(cluster.client, options);

  expect([await shop.statuses(), await namesOf(cluster, 'ConfigMap')]).toEqual([['1 deployed'], ['main']]);
});

test("a copy of a release in another namespace is an app of its own, and runs none of the original's hooks", async ({
  cluster,
}) => {
  const shop = releaseIn(cluster);
  const here = { namespace: '{{ .Release.Namespace }}' };
  const chart = chartOf([configMap('page', undefined, here), configMap('wipe', undefined, hook('pre-delete', here))]);
  await shop.deploy(chart);
  const copy = `${cluster.namespace}-copy`;
  await cluster.create(object('v1', 'Namespace', copy));
  const records = [
    await cluster.get('Secret', 'sh.helm.release.v1.shop.v1'),
    await cluster.get('ConfigMap', 'strake.cli.shop'),
  ];
  const copyRecord = async () => {
    for (const { metadata, ...record } of records) {
      const { name, labels, annotations } = metadata;
      await cluster.create({ ...record, metadata: { name, labels, annotations, namespace: copy } });
    }
  };

  await copyRecord();
  await shop.remove(['-n', copy]);
  await copyRecord();
  await shop.deploy(chart, ['-n', copy]);

  expect([await namesOf(cluster, 'ConfigMap'), await shop.statuses()]).toEqual([['page'], ['1 deployed']]);
  expect(await cluster.get('ConfigMap', 'page', copy)).toBeDefined();
});

test('helm test runs the tests of our release, and causes no upgrade', async ({ cluster }) => {
  const shop = releaseIn(cluster);
  const chart = chartOf([randomSecret, configMap('check', undefined, hook('test'))]);
  await shop.deploy(chart);

  await shop.helm('test', 'shop');

  expect((await shop.deploy(chart, [], { env: { PATH: '' } })).stdout).toContain('No changes');
  expect([await shop.statuses(), await namesOf(cluster, 'ConfigMap')]).toEqual([['1 deployed'], ['check']]);
});

test('a release whose app has lost its record keeps its password', async ({ cluster }) => {
  const shop = releaseIn(cluster);
  const chart = chartOf([randomSecret]);
  await shop.deploy(chart);
  const { data } = await cluster.get('Secret', 'random');
  await cluster.delete('ConfigMap', 'strake.cli.shop');

  await shop.deploy(chart);

  expect([(await cluster.get('Secret', 'random')).data, await shop.statuses()]).toEqual([data, ['1 deployed']]);
  await shop.remove();
  expect(await namesOf(cluster, 'Secret')).toEqual([]);
});

test("a release of another chart is someone else's, whatever its name", async ({ cluster }) => {
  const shop = releaseIn(cluster);
  await shop.helm('install', 'shop', chartOf([randomSecret], { name: 'postgres' }));
  const chart = chartOf([configMap('site')]);
  const options = optionsFor(cluster, { chart: localChart(chart), chartName: async () => 'shop' });
  const limited = { takeOwnership: true, ownership: { ceilings: [{ policy: 'share-namespaces', setBy: 'someone' }] } };

  const refused = await shop.watch('deploy', ['--chart', chart]);
  expect(refused).toMatchObject({ code: 1, writes: [], stderr: expect.stringContaining('another chart, postgres') });
  expect((await shop.run('diff', ['--chart', chart])).code).toBe(1);
  expect((await failure(deployRelease(cluster.client, engineOptions({ ...options, ...limited })))).text).toContain(
    'ruled out',
  );
  expect((await failure(rollbackRelease(cluster.client, engineOptions({ ...options, to: 1 })))).code).toBe('exists');
  await deleteRelease(cluster.client, options);
  expect([await shop.statuses(), await cluster.get('Secret', 'random')]).toEqual([['1 deployed'], expect.anything()]);

  await shop.deploy(chart, ['--take-ownership']);
  expect([await namesOf(cluster, 'ConfigMap'), await cluster.get('Secret', 'random')]).toEqual([['site'], undefined]);
});

test('an app may change its own chart, but not touch the release that has taken its place', async ({ cluster }) => {
  const shop = releaseIn(cluster);
  const renamed = chartOf([configMap('site')], { name: 'store' });
  await shop.deploy(chartOf([configMap('site')]));
  await shop.deploy(renamed);
  await shop.helm('uninstall', 'shop');
  await shop.helm('install', 'shop', chartOf([configMap('theirs')], { name: 'postgres' }));

  expect((await shop.tryDeploy(renamed)).stderr).toContain('another chart, postgres');
  await shop.remove();

  expect([await shop.statuses(), await namesOf(cluster, 'ConfigMap')]).toEqual([['1 deployed'], ['theirs']]);
});

test('an edited sub-chart is an upgrade, and what a chart leaves to chance is not', async ({ cluster }) => {
  const unsteady = settings('"{{ .Release.Name }}-unsteady"', {
    random: 'randAlphaNum 9',
    time: 'now | date "15:04:05"',
    revision: '.Release.Revision',
    found: 'len (lookup "v1" "ConfigMap" .Release.Namespace (printf "%s-sub" .Release.Name))',
  });
  const chart = (value) =>
    chartOf(
      [configMap('{{ .Release.Name }}')],
      under('charts/sub', chartFiles([unsteady, configMap('{{ .Release.Name }}-sub', { value })], { name: 'sub' })),
    );
  const [same, edited] = [releaseIn(cluster, 'same'), releaseIn(cluster, 'edited')];
  await Promise.all(['same', 'edited'].map((name) => same.helm('install', name, chart('old'))));

  await Promise.all([same.deploy(chart('old')), edited.deploy(chart('new'))]);

  expect([await same.statuses(), await edited.statuses()]).toEqual([['1 deployed'], ['1 superseded', '2 deployed']]);
  expect((await cluster.get('ConfigMap', 'edited-sub')).data).toEqual({ value: 'new' });
});

const pod = (name, value) => ({ [`/Pod//${name}`]: { value } });

test.for([
  ['a random item', pod('a', ['p', 1]), pod('a', ['p', 2]), pod('a', ['p', 3]), false],
  ['an edit beside it', pod('a', ['p', 1]), pod('a', ['q', 2]), pod('a', ['q', 3]), true],
  ['a random line', pod('a', 'p\n1'), pod('a', 'p\n2'), pod('a', 'p\n3'), false],
  ['an edit beside that', pod('a', 'p\n1'), pod('a', 'q\n2'), pod('a', 'q\n3'), true],
  ['a random name', pod('x', 1), pod('y', 1), pod('z', 1), false],
  ['an object that only upgrades have', {}, pod('a', 1), {}, false],
  ['an object more', {}, pod('a', 1), pod('a', 1), true],
  ['an object less', pod('a', 1), {}, {}, true],
])('whether %s counts as an edit', ([, stored, first, second, counts]) => {
  expect(hasEdit(stored, first, second)).toBe(counts);
});
