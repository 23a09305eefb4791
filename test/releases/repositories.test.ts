import { expect, test as plainTest } from 'vitest';
import { listingOf } from '../../src/catalog/index.ts';
import { secret } from '../controller/support.ts';
import { test, untilCondition } from '../support/controller.ts';
import { basic } from '../support/servers.ts';
import { chart, settings, startRepository } from './support.ts';

const repositoryOf = (name, spec) => ({
  apiVersion: 'strake.dev/v1alpha1',
  kind: 'HelmRepository',
  metadata: { name },
  spec,
});

test("a private repository's charts can be browsed, though another repository is dead", async ({ cluster }) => {
  const versions = { '1.0.0': chart(), '1.10.0': chart('1.10.0', [settings], { 'demo/README.md': '# Demo\n' }) };
  const { url } = await startRepository(cluster, versions, basic('shop', 'hunter2'));
  await cluster.apply(secret('login', { username: 'shop', password: 'hunter2' }));
  const command = (...args) => cluster.strake(['package', 'repository', ...args]);
  const added = await command('add', '-r', 'good', '--url', url, '--secret-ref', 'login');
  expect(added.stdout).toContain(`Reconciled HelmRepository ${cluster.namespace}/good: 1 chart in 2 versions.`);
  await cluster.apply(repositoryOf('dead', { url }));
  await untilCondition(cluster, 'HelmRepository', 'dead', 'ReconcileFailed');
  const { status } = await untilCondition(cluster, 'HelmRepository', 'good');
  expect(status.charts).toEqual([{ name: 'demo', versions: ['1.10.0', '1.0.0'], description: 'A demonstration' }]);

  const available = (...args) => cluster.strake(['package', 'available', ...args]);
  const listed = await available('list');
  expect(listed.stdout).toMatch(/good\/demo +demo +1\.10\.0/);
  expect(listed.stderr).toContain(`${cluster.namespace}/dead cannot be read`);
  const shown = await available(
    'get',
    '-p',
    'good/demo/1.10.0',
    '--readme',
    '--values-schema',
    '--default-values-file-output',
    '-',
  );
  expect(shown.stdout).toMatch(/^# Demo\n.*data\.colour +string +blue.*colour: blue/s);

  const [list, mended, misfit, registry] = await Promise.all([
    command('list'),
    command('update', '-r', 'dead', '--secret-ref', 'login'),
    command('add', '-r', 'good', '--url', 'registry.test/bundle:1.0.0'),
    command('add', '-r', 'other', '--url', 'oci://registry.test/charts'),
  ]);
  expect(list.stdout).toMatch(/good +helm http:\S+ +2 +Reconcile succeeded/);
  expect(mended.stdout).toContain('dead: 1 chart');
  expect([misfit.stderr, registry.stderr].join()).toMatch(/of the other kind.*--chart/s);
  expect((await command('delete', '-r', 'good', '-y')).stdout).toContain('Deleted HelmRepository');
});

plainTest('the listing of a huge index fits a status, and keeps the highest versions of every chart', () => {
  const versions = Array.from({ length: 500 }, (_, index) => ({
    version: `1.${500 - index}.0`,
    description: 'x'.repeat(900),
  }));
  const listing = listingOf(Array.from({ length: 300 }, (_, index) => [`chart-${index}`, versions]));
  expect(JSON.stringify(listing).length).toBeLessThan(900_000);
  expect(listing.catalog.versions + listing.catalog.omittedVersions).toBe(150_000);
  expect(listing.charts.map((one) => one.versions[49])).toEqual(Array(300).fill('1.451.0'));
});
