import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parseYaml } from '../../src/manifest/index.ts';
import { folderOf, writeFiles } from '../support/files.ts';
import { startGitServer } from '../support/git-server.ts';
import { strake } from '../support/strake.ts';
import { stackOf, startChartRepository } from './support.ts';

const configMap = (name: string) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n`;

async function setUp() {
  const [charts, git] = [await startChartRepository(), await startGitServer()];
  onTestFinished(git.stop);
  const tools = git.repository('tools');
  const chart = (version: string) => ({ repository: charts.url, name: 'db', version });
  const spec = (version = '1.x') => ({
    apps: [
      { name: 'db', chart: chart(version) },
      { name: 'tools', files: [`${tools.url}?ref=main`] },
    ],
  });
  const cwd = folderOf({ 'strake.yaml': stackOf(spec()) });
  const env = { STRAKE_CACHE_DIR: folderOf() };
  return {
    ...{ charts, git, tools, cwd, spec },
    publish: (version: string, name = `db-${version}`) =>
      charts.publish('db', version, { 'templates/a.yaml': configMap(name) }),
    run: (...args: string[]) => strake(['stack', ...args], { cwd, env }),
    locks: () => parseYaml(readFileSync(join(cwd, 'strake.lock'), 'utf8'), 'strake.lock'),
  };
}

test('the lock pins versions, digests and commits, and only --update moves them', async () => {
  const { charts, tools, cwd, spec, publish, run, locks } = await setUp();
  const pins = () =>
    locks()[0].sources.map(({ locked: { version, commit, digest } }) => commit ?? `${version} ${digest}`);
  const first = [`1.0.0 ${publish('1.0.0')}`, tools.commit({ 'a.yaml': configMap('one') })];
  const major = `2.0.0 ${publish('2.0.0')}`;
  await run('lock');
  expect(pins()).toEqual(first);

  const second = [`1.1.0 ${publish('1.1.0')}`, tools.commit({ 'a.yaml': configMap('two') })];
  charts.take();
  expect((await run('lock')).stdout).toBe('strake.lock is up to date.\n');
  expect(charts.take()).toEqual([]);

  expect((await run('lock', '--update', '-a', 'db')).stdout).toMatch(/^~ db 1\.x in .*: 1\.0\.0 .* → 1\.1\.0 /);
  expect(pins()).toEqual([second[0], first[1]]);
  await run('lock', '--update');
  expect(pins()).toEqual(second);

  writeFiles(cwd, { 'strake.yaml': stackOf(spec('2.x')), 'other.yaml': stackOf(spec(), 'team') });
  await run('lock');
  await run('lock', '-f', 'other.yaml');
  expect(pins()).toEqual([major, second[1]]);
  expect(locks().map(({ metadata }) => metadata.name)).toEqual(['platform', 'team']);
});

test('a damaged lock, and a version that does not exist, are refused with their lines', async () => {
  const { cwd, publish, run } = await setUp();
  publish('3.0.0');
  expect((await run('lock')).stderr).toMatch(/^error: strake\.yaml:\d+: /);

  writeFiles(cwd, { 'strake.lock': 'apiVersion: strake.dev/v1alpha1\nkind: StackLock\n<<<<<<< HEAD\n' });
  expect((await run('lock')).stderr).toMatch(/^error: strake\.lock:3: .*\n.*restore the lock/);
});
