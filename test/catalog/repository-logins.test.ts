// What becomes of a repository's login, and of the installs that need it, when the repository is edited.
import { beforeAll, expect } from 'vitest';
import { globalNamespace } from '../../src/api/index.ts';
import { createAuthority } from '../../src/sandbox/index.ts';
import { untilGone } from '../controller/support.ts';
import { admitOnly } from '../installs/support.ts';
import { aPackage, inlineCatalog, pageTemplate } from '../packaging/objects.ts';
import { untilVersion } from '../packaging/support.ts';
import { kioskFiles, serveFiles, untilRunning } from '../pages/repositories-support.ts';
import { isReady, secretOf, untilRelease } from '../releases/support.ts';
import { type Cluster, until } from '../support/cluster.ts';
import { neighbourOf, provideProgram } from '../support/controller.ts';
import { test, type Visitor } from '../support/dashboard.ts';
import { folderOf } from '../support/files.ts';
import { usePrograms } from '../support/programs.ts';
import { startRegistry } from '../support/registry.ts';
import { basic } from '../support/servers.ts';
import { helmRepository, pathIn } from './support.ts';

beforeAll(() => Promise.all([provideProgram('helm'), usePrograms('helm')]).then(() => {}), 600_000);

const ann = (password: string) => ({ username: 'ann', password });

/** Waits until the catalog has what it asks for, and nothing stands in the way. */
async function deploy(user: Visitor, cluster: Cluster, subject: object, body: object) {
  const { digest } = await until(async () => {
    const review = await user.ok(pathIn(cluster, 'deploy/preview', subject), { body });
    expect([review.obstacles, review.failure]).toEqual([[], undefined]);
    return review;
  });
  await user.ok(pathIn(cluster, 'deploy', subject), { body: { ...body, digest } });
}

test('an edit that the cluster refuses leaves the login as it was, and a public repository keeps none', async ({
  cluster,
  admin,
}) => {
  const site = await serveFiles(cluster, kioskFiles(), { demands: basic('ann', 'first') });
  const form = { name: 'shelf', type: 'helm', url: site.url };
  const edit = (change) =>
    admin.call(pathIn(cluster, 'repositories/helm/shelf'), { method: 'PUT', body: { ...form, ...change } });
  await admin.ok(pathIn(cluster, 'repositories'), { body: { ...form, login: ann('first') } });
  await deploy(admin, cluster, { kind: 'helm', name: 'shelf/kiosk' }, { name: 'web', constraint: '1.0.0' });
  await untilRelease(cluster, isReady);
  const url = 'http://127.0.0.1:1';
  await admitOnly(cluster, ['helmrepositories'], `object.spec.url != '${url}'`, helmRepository('probe', { url }));

  expect((await edit({ url, login: ann('second') })).body.message).toContain('house rules');
  expect(await secretOf(cluster, 'shelf-helm-login')).toEqual(ann('first'));

  site.demands = undefined;
  expect((await edit({ login: {} })).status).toBe(204);
  await untilGone(cluster, 'Secret', 'shelf-helm-login');
  await untilRelease(cluster, isReady);
});

test('a global repository with only a CA needs no sharing', async ({ cluster, admin }) => {
  const { namespace: name } = cluster;
  const authority = createAuthority('company');
  const tls = authority.issue({ name: 'charts', hosts: ['127.0.0.1'] });
  const { url } = await serveFiles(cluster, kioskFiles(), { tls });
  cluster.onClose(() =>
    cluster.kubectl(['delete', `helmrepository/${name}`, `secret/${name}-helm-login`, '-n', globalNamespace]),
  );
  const login = { caCertificate: authority.cert };
  await admin.ok('/api/clusters/test/repositories', { body: { name, type: 'helm', url, login } });

  await deploy(admin, cluster, { kind: 'helm', name: `${name}/kiosk` }, { name: 'web', constraint: '1.0.0' });
  await untilRunning(cluster, 'web', '1.0.0');
});

test("a private repository's packages are fetched with its login, where that is shared, and follow its move", async ({
  cluster,
  admin,
}) => {
  const { namespace: name } = cluster;
  const refName = `${name}.example.com`;
  async function publish(password: string, versions: string[]) {
    const registry = await startRegistry({ users: { ann: password } });
    cluster.onClose(registry.stop);
    const push = async (path: string, files: object) => {
      const login = ['--registry-username=ann', `--registry-password=${password}`];
      const pushed = await cluster.strake(['bundle', 'push', '-i', path, '-f', folderOf(files), ...login]);
      expect(pushed.code, pushed.stderr).toBe(0);
    };
    const [url, imageOf] = [`${registry.host}/packages:1`, (version: string) => `${registry.host}/web:${version}`];
    const packages = versions.map((one) => aPackage(one, { name: refName, fetch: { image: { url: imageOf(one) } } }));
    await push(url, inlineCatalog(packages).inline.paths);
    for (const version of versions) await push(imageOf(version), pageTemplate(version));
    return { name, type: 'image', url, login: ann(password) };
  }
  const [first, second] = await Promise.all([publish('first', ['1.0.0']), publish('second', ['1.0.0', '2.0.0'])]);
  const path = '/api/clusters/test/repositories';
  cluster.onClose(() =>
    cluster.kubectl(['delete', `packagerepository/${name}`, `secret/${name}-carvel-login`, '-n', globalNamespace]),
  );
  await admin.ok(path, { body: { ...first, login: { ...first.login, shareWith: name } } });

  const [subject, request] = [
    { kind: 'carvel', name: refName },
    { name: 'web', constraint: '>=1.0.0' },
  ];
  await deploy(admin, cluster, subject, request);
  await untilVersion(cluster, 'web', '1.0.0');
  const other = await neighbourOf(cluster);
  const { obstacles } = await admin.ok(pathIn(other, 'deploy/preview', subject), { body: request });
  expect(JSON.stringify(obstacles)).toContain(`login shared with ${other.namespace}`);

  await admin.ok(`${path}/carvel/${name}`, { method: 'PUT', body: second });
  await untilRunning(cluster, 'page', '2.0.0');
  expect((await secretOf(cluster, 'web-fetch-0'))['.dockerconfigjson']).not.toContain('first');
});
