// Each kind of repository, from the form that adds it to an upgrade of what was installed from it.
import { join } from 'node:path';
import { beforeAll, expect } from 'vitest';
import { createAuthority } from '../../src/sandbox/index.ts';
import { aMetadata, aPackage, inlineCatalog, refName } from '../packaging/objects.ts';
import { prepareBrowser } from '../support/browser.ts';
import type { Cluster } from '../support/cluster.ts';
import { provideProgram } from '../support/controller.ts';
import { test } from '../support/dashboard.ts';
import { folderOf, packed } from '../support/files.ts';
import { startGitServer } from '../support/git-server.ts';
import { runProgram, usePrograms } from '../support/programs.ts';
import { repositoryOf, startRegistry } from '../support/registry.ts';
import { startS3 } from '../support/s3.ts';
import { basic, respond, startWebServer } from '../support/servers.ts';
import {
  button,
  deployFirstVersion,
  fillIn,
  kiosk,
  kioskFiles,
  picture,
  serveFiles,
  untilRunning,
  upgradeToLatest,
  versions,
} from './repositories-support.ts';

let registry: Awaited<ReturnType<typeof startRegistry>>;
let s3: Awaited<ReturnType<typeof startS3>>;

beforeAll(async () => {
  await prepareBrowser();
  [registry, s3] = await Promise.all([startRegistry(), startS3('charts'), provideProgram('helm'), usePrograms('helm')]);
  return () => Promise.all([registry.stop(), s3.stop()]);
}, 600_000);

const ann = { Login: 'User name and password', 'User name': 'ann', Password: 'sesame' };

/** The address of a server that lets only Ann through to another. */
async function guarded(cluster: Cluster, upstream: string) {
  const refuse = ({ headers }, response) =>
    headers.authorization !== basic('ann', 'sesame') &&
    respond(response, 401, '', { 'www-authenticate': 'Basic realm="test"' });
  const guard = await startWebServer(refuse, { upstream });
  cluster.onClose(guard.stop);
  return guard;
}

const packageFiles = () =>
  inlineCatalog([aMetadata(refName, { displayName: 'kiosk' }), ...versions.map((version) => aPackage(version))]).inline
    .paths;

/** Each fills its server, and gives what is typed into the form. */
const kinds: Record<string, (cluster: Cluster) => Promise<Record<string, string>>> = {
  async 'charts in a registry'(cluster) {
    const folder = folderOf(Object.fromEntries(versions.map((version) => [`${version}.tgz`, kiosk(version)])));
    for (const version of versions) {
      const args = ['push', join(folder, `${version}.tgz`), `oci://${registry.host}/charts`, '--plain-http'];
      expect(await runProgram('helm', args)).toMatchObject({ code: 0 });
    }
    return { Address: `oci://${(await guarded(cluster, registry.url)).host}/charts`, Charts: 'kiosk', ...ann };
  },
  async 'charts in S3'() {
    for (const [name, content] of Object.entries(kioskFiles())) await s3.put(`stable/${name}`, content);
    const keys = { 'Access key ID': s3.keys.accessKeyId, 'Secret access key': s3.keys.secretAccessKey };
    return { Address: 's3://charts/stable', Login: 'S3 keys', ...keys, Endpoint: s3.url };
  },
  async 'charts behind a private CA'(cluster) {
    const authority = createAuthority('company');
    const tls = authority.issue({ name: 'charts', hosts: ['127.0.0.1'] });
    return { Address: (await serveFiles(cluster, kioskFiles(), { tls })).url, 'CA certificate': authority.cert };
  },
  async 'packages in a bundle'(cluster) {
    const lock = { apiVersion: 'imgpkg.carvel.dev/v1alpha1', kind: 'ImagesLock', images: [] };
    const layer = packed({ ...packageFiles(), '.imgpkg/images.yml': lock });
    const labels = { 'dev.carvel.imgpkg.bundle': 'true' };
    await repositoryOf(registry, 'packages').pushImage([layer], { tag: '1.0.0', labels });
    return { Kind: 'Carvel bundle', Address: `${(await guarded(cluster, registry.url)).host}/packages`, ...ann };
  },
  async 'packages in git'(cluster) {
    const git = await startGitServer();
    cluster.onClose(git.stop);
    const { commit, path } = git.repository('packages');
    commit(packageFiles());
    const address = `${(await guarded(cluster, git.web.url)).url}${path}`;
    return { Kind: 'Carvel packages in git', Address: address, Ref: 'origin/main', ...ann };
  },
};

test.for(Object.keys(kinds))(
  '%s are added, browsed, installed and upgraded',
  async (kind, { cluster, admin, pageOf }) => {
    const [fields, page] = await Promise.all([kinds[kind](cluster), pageOf(admin)]);
    const isChart = kind.startsWith('charts');
    await page.goto(`c/test/ns/${cluster.namespace}/repositories?add`);
    await fillIn(page, { Name: 'shelf', ...fields });
    if (kind.endsWith('S3')) await picture(page, 'add');
    await button(page, 'Add').click();
    const row = page.getByRole('listitem', { name: 'shelf' });
    await row.getByRole('link', { name: isChart ? '1 chart' : '2 package versions' }).click();
    await page.getByRole('link', { name: /^kiosk/ }).click();
    await page.getByText(isChart ? 'Kiosk 2.0.0' : 'shelf').waitFor();

    await deployFirstVersion(page, 'web');
    await untilRunning(cluster, isChart ? 'web' : 'page', '1.0.0');
    await upgradeToLatest(page);
    await untilRunning(cluster, isChart ? 'web' : 'page', '2.0.0');

    await page.goto(`c/test/ns/${cluster.namespace}/repositories`);
    await button(page, 'Remove shelf').click();
    await page
      .getByRole('dialog')
      .getByRole('link', { name: `${cluster.namespace}/web` })
      .waitFor();
  },
);
