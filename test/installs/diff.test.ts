import { expect } from 'vitest';
import { addDeployer, app, configMap, everything, secret, settled, yamlOf } from '../controller/support.ts';
import { chartOf } from '../helm/support.ts';
import { anInstall, aPackage } from '../packaging/objects.ts';
import { untilVersion } from '../packaging/support.ts';
import { atRevision, chart, config, inSecret, prepare, release, through, untilRelease } from '../releases/support.ts';
import type { Cluster } from '../support/cluster.ts';
import { test } from '../support/controller.ts';
import { folderOf } from '../support/files.ts';
import { startGitServer } from '../support/git-server.ts';
import { kubeconfigText, readKubeconfig } from '../support/kubeconfig.ts';
import { usePrograms } from '../support/programs.ts';

/** Runs a command, with documents on its standard input, and gives its status and all that it printed. */
function runner(cluster: Cluster) {
  return async (words: string, ...documents: object[]) => {
    const input = documents.map((document) => JSON.stringify(document)).join('\n---\n');
    const { code, stdout, stderr } = await cluster.strake(words.split(' '), { input });
    return [code, stdout + stderr];
  };
}

const showing = (code: number, text: RegExp) => [code, expect.stringMatching(text)];
const page = (colour: string) => ({ 'app.yml': yamlOf([configMap('page', { colour })]) });

test('an App is compared as it is, at a git ref, from a folder, and with a changed spec', async ({ cluster }) => {
  const [server] = await Promise.all([startGitServer(), addDeployer(cluster)]);
  cluster.onClose(server.stop);
  const repository = server.repository('shop');
  const commit = repository.commit(page('blue'));
  repository.git('checkout', '-b', 'proposal');
  repository.commit(page('green'));
  await settled(cluster, app('shop', [], { fetch: [{ git: { url: repository.url, ref: 'main' } }] }));
  const run = runner(cluster);
  const fromSecret = app('shop', [], { fetch: [{ inline: { pathsFrom: [{ secretRef: { name: 'files' } }] } }] });

  expect(await run('diff -a shop')).toEqual(showing(0, /1 unchanged/));
  expect(await run('history -a shop --json')).toEqual(showing(0, new RegExp(`"commit": ?"${commit}"`)));
  expect(await run('diff -a shop --ref proposal')).toEqual(showing(3, /blue[\s\S]*green/));
  expect(await run(`app diff -a shop --from ${folderOf(page('red'))}`)).toEqual(showing(3, /blue[\s\S]*red/));
  expect(
    await run('app diff -a shop -f -', fromSecret, secret('files', { 'app.yml': yamlOf([configMap('other')]) })),
  ).toEqual(showing(3, /1 to create.*1 to delete/));
  expect(await run('diff -f -', app('unborn', [configMap('first')]))).toEqual(showing(3, /ConfigMap.*first/));
  expect(await run('diff -a shop --spec -', app('shop', [], { tempalte: [] }))).toEqual(showing(1, /spec.tempalte/));
  expect(await run('diff -a shop --existing adopt')).toEqual(showing(1, /--existing has no meaning/));
  // With a name and -f, the files are an app of their own, which consists of the App object.
  expect(await run('diff -a unborn -f -', app('unborn', [configMap('first')]))).toEqual(showing(3, /App.*unborn/));
});

test('a PackageInstall is compared with the Package that comes with it', async ({ cluster }) => {
  await Promise.all([addDeployer(cluster), cluster.create(aPackage('1.0.0'))]);
  await cluster.create(anInstall('web', '1.0.0'));
  await untilVersion(cluster, 'web', '1.0.0');

  const shown = await runner(cluster)(
    'package installed diff -i web -f -',
    anInstall('web', '2.0.0'),
    aPackage('2.0.0'),
  );

  expect(shown).toEqual(showing(3, /1\.0\.0[\s\S]*2\.0\.0/));
});

test('a Release is compared at another version, with a local chart, and through a provider config', async ({
  cluster,
}) => {
  await usePrograms('helm');
  const repository = await prepare(cluster, { '1.0.0': chart('1.0.0'), '2.0.0': chart('2.0.0') });
  await cluster.create(release(repository));
  await untilRelease(cluster, atRevision(1));
  const run = runner(cluster);
  const forProvider = { valuesFrom: [{ configMapKeyRef: { name: 'values' } }] };
  const values = configMap('values', { 'values.yaml': 'data: {colour: red}' });

  expect(await run('diff -a web')).toEqual(showing(0, /1 unchanged/));
  expect(await run('diff -a web --version 2.0.0')).toEqual(showing(3, /1\.0\.0[\s\S]*2\.0\.0/));
  expect(await run('diff --spec -', release(repository, { forProvider }), values)).toEqual(
    showing(3, /blue[\s\S]*red/),
  );
  expect(await run(`diff -a web --from ${chartOf([configMap('other')], { name: 'demo' })}`)).toEqual(
    showing(3, /1 to create.*1 to delete/),
  );

  const far = through(repository, 'ProviderConfig', 'far', { name: 'far' });
  expect(await run('diff -f -', far)).toEqual(showing(1, /ProviderConfig far does not exist/));
  const kubeconfig = kubeconfigText(readKubeconfig(await cluster.kubeconfigFor('remote', everything)));
  await cluster.create(secret('target', { kubeconfig }));
  await cluster.create(config('ProviderConfig', 'far', inSecret(cluster, 'target')));
  expect(await run('diff -f -', far)).toEqual(showing(3, /ConfigMap.*far/));
});

test.for(['manifests', 'a chart'])('a direct install of %s shows its drift', async (format, { cluster }) => {
  await usePrograms('helm');
  const source = format === 'manifests' ? `-f ${folderOf(page('blue'))}` : `--chart ${chartOf([configMap('page')])}`;
  const run = runner(cluster);
  await run(`deploy -a shop -y ${source}`);

  expect(await run('diff -a shop')).toEqual(showing(0, /1 unchanged/));
  await cluster.patch('ConfigMap', 'page', { data: { colour: 'red' } });
  expect(await run('diff -a shop')).toEqual(showing(3, /red[\s\S]*blue/));
});
