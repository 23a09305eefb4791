import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { expect } from 'vitest';
import { deployRelease, observeRelease, planRelease, repairRelease } from '../../src/helm/index.ts';
import { differences, inputsOf } from '../../src/helm/inputs.ts';
import { assignmentFlags } from '../../src/render/chart/assignments.ts';
import { localChart } from '../../src/render/index.ts';
import { configMap, deployment, secret, yaml } from '../deploy/support.ts';
import { test } from '../support/cluster.ts';
import { failure } from '../support/failure.ts';
import { folderOf, packed, writeFiles } from '../support/files.ts';
import { engineOptions } from '../support/options.ts';
import { usePrograms } from '../support/programs.ts';
import { startRegistry } from '../support/registry.ts';
import { basic, respond, startWebServer } from '../support/servers.ts';
import { chartFiles, chartOf, hook, optionsFor, releaseIn, settings, under } from './support.ts';

await usePrograms('helm');

const archiveOf = (version) =>
  packed(under('shop', chartFiles([settings('main', { version: '.Chart.Version' })], { version })));

test('files and each kind of --set give what they give Helm', async ({ cluster }) => {
  const shop = releaseIn(cluster);
  const data = {
    all: '.Values | toJson',
    fromFile: '.Values.big',
    fromSet: '.Values.large',
    binary: '.Values.binary | b64enc',
  };
  const chart = chartOf([settings('"{{ .Release.Name }}"', data)], {
    'values.yaml': { gone: 1, map: { a: 1 }, list: [1, 2] },
  });
  const files = folderOf({
    'a.yaml': '\ufeffbig: 1000000\r\nflag: yes\r\nmap: { b: 2 }\r\nlist: [3]\r\nid: 8123456789012345671\r\n',
    'b.yaml': 'gone: null\nmap: { b: 3 }\n',
    text: 'one, two\n',
    marked: '\ufeffid;name\r\n',
    binary: Buffer.from('feedfeed000280ff', 'hex'),
  });
  const flags = [
    ...['--values', join(files, 'a.yaml'), '--values', join(files, 'b.yaml')],
    ...['--set-string', 'text=007', '--set', 'large=1000000,text=1,items[1].name=a\\,b', '--set', 'pair={x,y}'],
    ...['--set-json', 'json={"a":[true]}', '--set-file', `file=${join(files, 'text')}`, '--set-literal', 'raw=a,b=c'],
    ...['--set-file', `binary=${files}/binary,marked=${files}/marked,both={${files}/text,${files}/marked}`],
  ];

  await Promise.all([shop.deploy(chart, flags), shop.helm('install', 'peer', chart, ...flags)]);

  const ours = (await cluster.get('ConfigMap', 'shop')).data;
  expect(ours).toEqual((await cluster.get('ConfigMap', 'peer')).data);
  expect(ours).toMatchObject({ fromFile: '1e+06', fromSet: '1000000', binary: '/u3+7QACgP8=' });
});

test('charts come from a private repository, its alias, a URL and a registry', async ({ cluster }) => {
  const shop = releaseIn(cluster);
  const versions = ['1.0.0', '1.1.0', '2.0.0'];
  const archives = Object.fromEntries(versions.map((version) => [`/${version}.tgz`, archiveOf(version)]));
  const entries = versions.map((version) => ({ name: 'shop', version, urls: [`${version}.tgz`] }));
  await using web = await startWebServer(({ url, headers }, response) => {
    if (headers.authorization !== basic('ann', 'sesame')) return respond(response, 401);
    return respond(response, 200, archives[url] ?? { apiVersion: 'v1', entries: { shop: entries } });
  });
  const registry = await startRegistry();
  cluster.onClose(registry.stop);
  const login = ['--username', 'ann', '--password', 'sesame'];
  const versionFrom = async (...args) => {
    await shop.deploy(...args);
    return (await cluster.get('ConfigMap', 'main')).data.version;
  };

  expect((await shop.tryDeploy('shop', ['--repo', web.url])).stderr).toMatch(/401.*--username/s);
  expect(await versionFrom('shop', ['--repo', web.url, '--version', '1.x', ...login])).toBe('1.1.0');
  expect(await versionFrom(`${web.url}/1.0.0.tgz`, login)).toBe('1.0.0');
  await shop.helm('repo', 'add', 'ours', web.url, ...login);
  expect(await versionFrom('ours/shop', [], { env: shop.helmEnv })).toBe('2.0.0');
  const file = join(folderOf({ 'shop.tgz': archiveOf('3.0.0') }), 'shop.tgz');
  await shop.helm('push', file, `oci://${registry.host}/charts`, '--plain-http');
  expect(await versionFrom(`oci://${registry.host}/charts/shop`, ['--version', '^3'])).toBe('3.0.0');
  expect((await shop.deploy(file)).stdout).toContain('No changes');
});

test('what .helmignore names is no part of a chart, for Helm or for us', async ({ cluster }) => {
  const ignored = ['crds/kustomization.yaml', 'a.swp', 'deep/b.swp', 'tests/one', 'deep/tests/two', 'top'];
  const included = ['deep/top', 'deep/crds/kustomization.yaml', 'other/tests', 'swp'];
  const chart = chartOf(
    [settings('main', { files: 'keys (.Files.Glob "**" | toJson | fromJson) | sortAlpha | join " "' })],
    {
      '.helmignore': '# not these\r\n*.swp\r\ntests/\r\n/top\r\ncrds/kustomization.yaml\r\n',
      ...Object.fromEntries([...ignored, ...included].map((name) => [name, 'kind: Kustomization'])),
    },
  );
  const counts = (name) => {
    const { digest } = localChart(chart);
    return localChart(writeFiles(chart, { [name]: 'changed' })).digest !== digest;
  };

  await releaseIn(cluster).deploy(chart);

  expect((await cluster.get('ConfigMap', 'main')).data.files).toBe(['.helmignore', ...included].sort().join(' '));
  expect([...ignored, ...included].filter(counts)).toEqual(included);
});

const schema = JSON.stringify({ properties: { size: { type: 'integer' } } });

test.for([
  { flags: ['--set', 'size=large'], says: /cannot be rendered.*schema[\s\S]*size/ },
  { flags: ['--set', 'boom=true'], says: /shop\/templates\/0.yaml:1.*no good/ },
  { flags: ['--values', '-'], input: 'a: 1\n\tb: 2\n', says: /stdin:2/ },
  { flags: ['--values', '-'], input: '- 1\n', says: /values must be a map/ },
  { flags: ['--patches', '-'], input: 'patches:\n- path: other.yaml\n', says: /stdin:2.*patch as text/s },
  { flags: ['--set-file', 'a=one,b'], says: /write it as key=file/ },
  { flags: ['--kapp-config', '-'], input: yaml([configMap('a')]), says: /stdin:\d.*expected a kapp/s },
  { flags: ['--kapp-config', '-'], input: '# none\n', says: /holds no kapp Config/ },
  { flags: ['-f', 'values.yaml'], says: /--values FILE/ },
  { flags: ['--version', '1.0.0'], says: /is one chart/ },
  { flags: ['--filter-kind', 'Secret'], says: /as a whole/ },
])('a deploy with $flags is refused with the cause', async ({ flags, input, says }, { cluster }) => {
  const chart = chartOf(['{{ if .Values.boom }}{{ fail "no good" }}{{ end }}'], { 'values.schema.json': schema });

  const refused = await releaseIn(cluster).watch('deploy', ['--chart', chart, ...flags], { input });

  expect(refused).toMatchObject({ code: 1, writes: [], stderr: expect.stringMatching(says) });
});

test('patches change objects and hooks, and a repair restores the patched form', async ({ cluster }) => {
  const chart = localChart(
    chartOf([deployment('web'), configMap('doomed'), configMap('first', undefined, hook('pre-install'))]),
  );
  const entries = [
    {
      patch: JSON.stringify({
        ...deployment('web'),
        spec: { template: { spec: { containers: [{ name: 'main', image: 'mirror/web:1' }] } } },
      }),
    },
    { patch: JSON.stringify({ ...configMap('doomed'), $patch: 'delete' }) },
    { patch: '- { op: replace, path: /data/key, value: patched }', target: { kind: 'ConfigMap' } },
  ];
  const patches = [{ name: 'patch.yaml', content: JSON.stringify({ patches: entries }) }];
  const options = optionsFor(cluster, { wait: false, annotations: { tracked: 'yes' } });
  await deployRelease(cluster.client, engineOptions({ ...options, chart, patches }));
  await cluster.delete('Deployment', 'web');

  await repairRelease(cluster.client, options);

  const { spec, metadata } = await cluster.get('Deployment', 'web');
  expect([spec.template.spec.containers[0].image, metadata.annotations.tracked]).toEqual(['mirror/web:1', 'yes']);
  expect([(await cluster.get('ConfigMap', 'first')).data, await cluster.get('ConfigMap', 'doomed')]).toEqual([
    { key: 'patched' },
    undefined,
  ]);
  const state = await observeRelease(cluster.client, options);
  expect([state.revision, state.differsFrom({ chart, patches }), state.differsFrom({ chart })]).toEqual([
    1,
    [],
    ['the patches'],
  ]);
});

test("lookup sees what the release's identity may see, and no more", async ({ cluster }) => {
  await cluster.create(secret('visible', { key: 'value' }));
  const rules = [{ apiGroups: [''], resources: ['secrets', 'configmaps'], verbs: ['*'] }];
  const tenant = cluster.clientFor(await cluster.kubeconfigFor('tenant', rules));
  const looking = (code) => optionsFor(cluster, { chart: localChart(chartOf([settings('main', { found: code })])) });

  await deployRelease(tenant, looking('(lookup "v1" "Secret" .Release.Namespace "visible").data.key'));
  const refused = await failure(deployRelease(tenant, looking('lookup "v1" "Secret" "default" "any"')));

  expect((await cluster.get('ConfigMap', 'main')).data).toEqual({ found: btoa('value') });
  expect(refused.text).toMatch(/tenant.*cannot get resource/);
});

test("a tenant's schema is not followed to another document", async ({ cluster }) => {
  await using web = await startWebServer();
  const chart = localChart(chartOf([configMap('main')], { 'values.schema.json': JSON.stringify({ $ref: web.url }) }));
  const events = [];

  await planRelease(cluster.client, optionsFor(cluster, { chart, onEvent: (event) => events.push(event) }));

  expect(web.requests).toEqual([]);
  expect(events).toEqual([{ type: 'warning', message: expect.stringContaining('refers to another document') }]);
});

test('secret values reach the chart, and no error', async ({ cluster }) => {
  const chart = localChart(chartOf(['{{ fail (printf "%s and %s and %s" .Values.a .Values.b .Values.c) }}']));
  const values = [{ name: 'Secret values', content: 'a: hunter2-one', secret: true }];
  const set = [{ text: 'b=hunter2-two', secret: true }, { text: 'c=plain' }];

  const options = optionsFor(cluster, { chart, values, set });

  const { text } = await failure(planRelease(cluster.client, options));

  expect(options.sources.mask.text(text)).toContain('(masked) and (masked) and plain');
});

test("a secret value reaches the chart exactly, and none of its text is among Helm's arguments", async ({
  cluster,
}) => {
  const chart = localChart(
    chartOf([settings('main', { all: '.Values | toJson | b64enc', port: 'kindOf .Values.port' })]),
  );
  const texts = [
    '',
    '007',
    '+5',
    '-0',
    '1e3',
    '8123456789012345671',
    'hush\\7q,z=9',
    'hush\\',
    '{"hush": [1, 2]}',
    '{hush',
    '\ufeffhush\n',
  ];
  const set = [
    ...texts.map((text, index) => `texts[${index}]=${text}`),
    ...['port=5432', 'long=12345678', 'flag=false', 'taught=hush\\,hush', 'dotted\\.key=hush'],
    ...['gone=hush', 'gone=2', 'map.a=hush', 'map=hush-2', 'db=hush', 'dbName=hush-name'],
  ].map((text) => ({ text, secret: true }));

  const { options } = await planRelease(cluster.client, optionsFor(cluster, { chart, set }));

  const { data } = options.input.manifests[0].resource;
  expect(JSON.parse(Buffer.from(data.all, 'base64').toString())).toEqual({
    ...{ texts, port: 5432, long: 12345678, flag: false, taught: 'hush,hush', 'dotted.key': 'hush' },
    ...{ gone: 2, map: 'hush-2', db: 'hush', dbName: 'hush-name' },
  });
  expect(data.port).toBe('int64');
  expect(assignmentFlags(set, () => 'file').join(' ')).not.toMatch(/hush|007|812/);
});

test.for(['null', 'False', '{hush,hush}', '\\{hush}', 'hush\\\\hush', 'hush\\,hush,hush', 'hush\\,\\hush'])(
  'the secret value %s, which may be meant in two ways, is refused',
  (value) => {
    const read = () => inputsOf({ chart: { digest: '' }, set: [{ text: `password=${value}`, secret: true }] });

    expect(read).toThrow(/^the secret value for password cannot be set exactly(?!.*hush)/);
  },
);

test('patches reach each copy of an object that is rendered twice, and hooks that share a name', async ({
  cluster,
}) => {
  const step = (event) => configMap('step', { event }, hook(event));
  const chart = localChart(
    chartOf([configMap('main'), configMap('twice'), configMap('twice'), step('pre-install'), step('post-install')]),
  );
  const entries = [
    { patch: JSON.stringify(configMap('main', { key: 'by name' })) },
    { patch: '- { op: add, path: /data/all, value: patched }', target: { kind: 'ConfigMap' } },
  ];
  const patches = [{ name: 'patch.yaml', content: JSON.stringify({ patches: entries }) }];

  const { options } = await planRelease(cluster.client, optionsFor(cluster, { chart, patches }));

  const dataOf = (manifests) => manifests.map(({ resource }) => resource.data);
  const twice = { ...configMap('twice').data, all: 'patched' };
  expect([options.input.manifests, options.input.phases.before, options.input.phases.after].map(dataOf)).toEqual([
    [{ key: 'by name', all: 'patched' }, twice, twice],
    [{ event: 'pre-install', all: 'patched' }],
    [{ event: 'post-install', all: 'patched' }],
  ]);
});

test('two sets of values differ exactly when their content does, whatever the order of keys', () => {
  const values = fc.dictionary(
    fc.constantFrom('a', 'b', 'c'),
    fc.oneof(
      fc.constantFrom(null, 1, '1', [], [1]),
      fc.dictionary(fc.constantFrom('x', 'y'), fc.constantFrom(null, 0), { noNullPrototype: true }),
    ),
    { noNullPrototype: true },
  );
  const inputs = (content) =>
    inputsOf({ chart: { digest: '' }, values: [{ name: '', content: JSON.stringify(content) }] });
  fc.assert(
    fc.property(values, values, (a, b) => {
      expect(differences(inputs(a), inputs(Object.fromEntries(Object.entries(a).reverse())))).toEqual([]);
      expect(differences(inputs(a), inputs(b)).length === 0).toBe(isDeepStrictEqual(a, b));
    }),
    { seed: 1 },
  );
});
