import { beforeAll, expect, onTestFinished } from 'vitest';
import { test } from '../support/controller.ts';
import { folderOf, packed } from '../support/files.ts';
import { startGitServer } from '../support/git-server.ts';
import { usePrograms } from '../support/programs.ts';
import { repositoryOf, startRegistry } from '../support/registry.ts';
import { strake } from '../support/strake.ts';
import { stackOf, startChartRepository } from './support.ts';

beforeAll(() => usePrograms('helm'));

const configMap = (name: string) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n`;

/** `STATE PRESENT ALLOWED NEWEST`, by app. */
const rowsOf = ({ stdout }) =>
  Object.fromEntries(
    JSON.parse(stdout.split('\n')[0]).sources.map(
      ({ app, name, state, present = '-', allowed = '-', newest = '-' }) => [
        app ?? name,
        `${state} ${present} ${allowed} ${newest}`,
      ],
    ),
  );

async function startImages(...tags: string[]) {
  const registry = await startRegistry();
  onTestFinished(registry.stop);
  const images = repositoryOf(registry, 'config');
  for (const tag of tags) await images.pushImage([packed({ 'a.yaml': configMap('image') })], { tag });
  return images.name;
}

test('a stack is compared with its lock, and lock --update moves it as far as is allowed', async () => {
  const [charts, git, image] = [
    await startChartRepository(),
    await startGitServer(),
    await startImages('1.0.0', '1.1.0'),
  ];
  onTestFinished(git.stop);
  const tools = git.repository('tools');
  await tools.commit({ 'a.yaml': configMap('one') });
  charts.publish('db', '1.0.0');
  const apps = [
    { name: 'db', chart: { repository: charts.url, name: 'db', version: '1.x' } },
    { name: 'config', files: [`oci://${image}:1.0.0`] },
    { name: 'tools', files: [`${tools.url}?ref=main`] },
  ];
  const cwd = folderOf({ 'strake.yaml': stackOf({ apps }) });
  await strake(['stack', 'lock'], { cwd });
  for (const version of ['1.2.0', '2.0.0', '3.0.0-rc.1']) charts.publish('db', version);
  await tools.commit({ 'a.yaml': configMap('two') });

  expect(rowsOf(await strake(['outdated', '--json'], { cwd }))).toEqual({
    db: 'outdated 1.0.0 1.2.0 2.0.0',
    config: 'outdated 1.0.0 1.0.0 1.1.0',
    tools: expect.stringMatching(/^outdated/),
  });

  await strake(['stack', 'lock', '--update'], { cwd });
  const { code, stdout } = await strake(['outdated'], { cwd });
  expect(stdout).toMatch(/^db +default +\S+\/db +1\.x +1\.2\.0 +1\.2\.0 +2\.0\.0$/m);
  expect([code, stdout]).toEqual([0, expect.stringContaining('Checked 3 of 3 sources: 2 outdated.')]);
});

test('a source that gives no answer is named, and hides no other', async () => {
  const charts = await startChartRepository();
  for (const version of ['1.0.0', '1.1.0']) charts.publish('db', version);
  const app = (name, repository) => ({ name, chart: { repository, name: 'db', version: '1.0.0' } });
  const cwd = folderOf({
    'strake.yaml': stackOf({ apps: [app('lost', `${charts.url}/gone`), app('db', charts.url)] }),
  });

  const { code, stdout, stderr } = await strake(['outdated'], { cwd });

  expect([code, stdout]).toEqual([1, expect.stringContaining('Checked 1 of 2 sources: 1 outdated.')]);
  expect(stderr).toContain(`lost, ${charts.url}/gone/db`);
});

test('installs of every kind are compared with their sources', async ({ cluster }) => {
  const [charts, image] = [await startChartRepository(), await startImages('1.0.0', '1.1.0')];
  for (const version of ['1.0.0', '2.0.0'])
    charts.publish('db', version, { 'templates/a.yaml': configMap('{{ .Release.Name }}') });
  const local = folderOf({
    'Chart.yaml': { apiVersion: 'v2', name: 'own', version: '0.1.0' },
    'templates/a.yaml': configMap('own'),
  });
  await cluster.strake(['deploy', '-a', 'direct', '--chart', 'db', '--repo', charts.url, '--version', '1.0.0', '-y']);
  await cluster.strake(['deploy', '-a', 'local', '--chart', local, '-y']);
  const create = (apiVersion, kind, name, spec) => cluster.create({ apiVersion, kind, metadata: { name }, spec });
  const paused = { serviceAccountName: 'default', paused: true };
  const steps = {
    fetch: [{ imgpkgBundle: { image: `${image}:1.0.0` } }],
    template: [{ ytt: {} }],
    deploy: [{ kapp: {} }],
  };
  await create('kappctrl.k14s.io/v1alpha1', 'App', 'app', { ...paused, ...steps });
  const refName = 'web.example.com';
  for (const version of ['1.0.0', '1.1.0', '2.0.0'])
    await create('data.packaging.carvel.dev/v1alpha1', 'Package', `${refName}.${version}`, {
      refName,
      version,
      template: { spec: steps },
    });
  const packageRef = { refName, versionSelection: { constraints: '<2.0.0' } };
  await create('packaging.carvel.dev/v1alpha1', 'PackageInstall', 'package', { ...paused, packageRef });
  await create('helm.m.crossplane.io/v1beta1', 'Release', 'release', {
    serviceAccountName: 'default',
    managementPolicies: [],
    forProvider: { chart: { repository: charts.url, name: 'db', version: '2.0.0' } },
  });

  expect(rowsOf(await cluster.strake(['outdated', '-n', cluster.namespace, '--json']))).toEqual({
    app: 'outdated 1.0.0 1.0.0 1.1.0',
    direct: 'outdated 1.0.0 - 2.0.0',
    local: 'unknown 0.1.0 - -',
    // The controller may not have chosen a version yet.
    package: expect.stringMatching(/^outdated (-|1\.1\.0) 1\.1\.0 2\.0\.0$/),
    release: 'current 2.0.0 2.0.0 2.0.0',
  });
});
