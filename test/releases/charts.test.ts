import { join } from 'node:path';
import { expect, test as plainTest } from 'vitest';
import { chartSourceOf } from '../../src/installs/index.ts';
import { secret } from '../controller/support.ts';
import { until } from '../support/cluster.ts';
import { test } from '../support/controller.ts';
import { folderOf } from '../support/files.ts';
import { startRegistry } from '../support/registry.ts';
import { forward, respond, startWebServer } from '../support/servers.ts';
import { chart, dataOf, helm, installed, kick, prepare, refused, release, secretOf, settings } from './support.ts';

test('pulls from a registry by digest; a hook runs once, and a random password outlasts its Secret', async ({
  cluster,
}) => {
  const [registry] = await Promise.all([startRegistry(), prepare(cluster)]);
  cluster.onClose(registry.stop);
  const hook =
    'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: hook, annotations: {helm.sh/hook: "post-install,post-upgrade"}}';
  const archive = chart('1.0.0', [settings, hook, secret('login', { password: 'x{{ randAlphaNum 16 }}' })]);
  const repository = `oci://${registry.host}/charts`;
  await helm(cluster, 'push', join(folderOf({ 'demo.tgz': archive }), 'demo.tgz'), repository, '--plain-http');
  const accept = 'application/vnd.oci.image.manifest.v1+json';
  const digest = (await fetch(`${registry.url}/v2/charts/demo/manifests/1.0.0`, { headers: { accept } })).headers.get(
    'docker-content-digest',
  );

  const { atProvider } = await installed(
    cluster,
    release({ url: repository }, { chart: { version: undefined, digest } }),
  );
  expect(atProvider).toMatchObject({ version: '1.0.0', digest });
  const [login, { metadata }] = [await secretOf(cluster, 'login'), await cluster.get('ConfigMap', 'hook')];
  await cluster.delete('Secret', 'login');
  expect(await until(() => secretOf(cluster, 'login'))).toEqual(login);
  expect((await kick(cluster)).atProvider).toEqual(atProvider);
  expect((await cluster.get('ConfigMap', 'hook')).metadata.uid).toBe(metadata.uid);
});

test('pulls from a private registry with a login or a Docker config, and not without', async ({ cluster }) => {
  const [registry] = await Promise.all([startRegistry({ users: { ann: 'hunter2' } }), prepare(cluster)]);
  cluster.onClose(registry.stop);
  const [url, login] = [`oci://${registry.host}/charts`, { username: 'ann', password: 'hunter2' }];
  const docker = JSON.stringify({ auths: { [registry.host]: { auth: btoa('ann:hunter2') } } });
  const folder = folderOf({ 'demo.tgz': chart(), 'config.json': docker });
  const flags = ['--plain-http', '--registry-config', join(folder, 'config.json')];
  await helm(cluster, 'push', join(folder, 'demo.tgz'), url, ...flags);
  await cluster.apply(secret('login', login));
  await cluster.apply({ ...secret('docker', { '.dockerconfigjson': docker }), type: 'kubernetes.io/dockerconfigjson' });

  const pulling = (name) => release({ url }, { name, chart: { pullSecretRef: { name } } });
  await Promise.all(['login', 'docker'].map((name) => installed(cluster, pulling(name))));

  expect(await refused(cluster, release({ url }))).toContain(registry.host);
  expect(await dataOf(cluster)).toBeUndefined();
});

test('installs from a stand-in for S3, by a relative and an s3:// address', async ({ cluster }) => {
  const entry = (version, url) => ({ name: 'demo', version, urls: [url] });
  const objects = {
    '/bucket/stable/index.yaml': {
      entries: { demo: [entry('1.0.0', 'one.tgz'), entry('2.0.0', 's3://bucket/other/two.tgz')] },
    },
    '/bucket/stable/one.tgz': chart(),
    '/bucket/other/two.tgz': chart('2.0.0'),
  };
  const s3 = await startWebServer(({ url, headers }, response) =>
    headers.authorization?.includes('Credential=the-key/')
      ? respond(response, 200, objects[url])
      : respond(response, 403),
  );
  cluster.onClose(s3.stop);
  await prepare(cluster);
  await cluster.apply(secret('s3', { AWS_ENDPOINT: s3.url, AWS_ACCESS_KEY_ID: 'the-key', AWS_SECRET_ACCESS_KEY: 'x' }));

  for (const version of ['1.0.0', '2.0.0']) {
    const chart = { version, pullSecretRef: { name: 's3' } };
    await installed(cluster, release({ url: 's3://bucket/stable' }, { chart }));
    expect((await dataOf(cluster)).chart).toBe(version);
  }
});

test("downloads through the controller's proxy", async ({ own: { cluster, start } }) => {
  const repository = await prepare(cluster);
  const proxy = await startWebServer((request, response) => {
    request.url = new URL(request.url).pathname;
    return forward(request, response, repository.url);
  });
  cluster.onClose(proxy.stop);
  // In the shared cache, another test may have left a chart with the same digest.
  await start({ env: { HTTP_PROXY: proxy.url, STRAKE_CACHE_DIR: folderOf() } });

  // In its usual spelling, loopback is never proxied.
  const url = `http://[::ffff:7f00:1]:${repository.port}`;
  await installed(cluster, release({ url }));

  expect(proxy.take()).toEqual([`GET ${url}/index.yaml`, `GET ${url}/files/1.0.0.tgz`]);
});

const [digest, other] = ['a', 'b'].map((digit) => `sha256:${digit.repeat(64)}`);

plainTest.for([
  [{ url: 'oci://r.test:5000/demo', version: '1.2.3' }, 'oci://r.test:5000/demo:1.2.3'],
  [{ url: 'oci://r.test/demo:2.0.0', version: '1.2.3' }, 'oci://r.test/demo:2.0.0'],
  [{ url: 'oci://r.test/demo:2.0.0', digest }, `oci://r.test/demo:2.0.0@${digest}`],
  [{ url: 'https://r.test/a@b.tgz', repository: 'oci://r.test', version: '1.2.3' }, 'https://r.test/a@b.tgz'],
])('finds the chart %j', ([spec, url]) => {
  expect(chartSourceOf(spec)).toMatchObject({ from: 'url', url });
});

plainTest.for([
  [{ url: `oci://r.test/demo@${other}`, digest }, 'is not the one in url'],
  [{ repository: 'https://r.test', name: 'demo', digest }, 'only to a chart in a registry'],
  [{ repository: 'https://r.test' }, 'name is missing'],
])('refuses the chart %j', ([spec, message]) => {
  expect(() => chartSourceOf(spec)).toThrow(message);
});
