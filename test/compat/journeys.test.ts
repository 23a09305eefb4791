// The main journeys, in order, on one control plane at a time. `npm test` makes the short ones on the oldest versions.
import { execFileSync } from 'node:child_process';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { exampleRepositories, serveCharts } from '../../scripts/support/examples.mjs';
import { configMap, configMapNames, untilGone, yamlOf } from '../controller/support.ts';
import { installed, release, startRepository } from '../releases/support.ts';
import { until } from '../support/cluster.ts';
import { untilCondition } from '../support/controller.ts';
import { visit } from '../support/dashboard.ts';
import { isolatedEnv } from '../support/strake.ts';
import { combinations, openCombination } from './combinations.ts';

const asked = process.env.STRAKE_TEST_COMPAT;
const names = asked === 'all' ? combinations.map(({ name }) => name) : (asked ?? 'oldest').split(',');
const unknown = names.find((name) => !combinations.some((combination) => combination.name === name));
if (unknown)
  throw new Error(`there is no combination ${unknown}; use ${combinations.map(({ name }) => name).join(', ')}`);
const longTest = test.runIf(asked);

describe.for(combinations.filter(({ name }) => names.includes(name)))('$name', (combination) => {
  const stops: (() => unknown)[] = [];
  let site: Awaited<ReturnType<typeof openCombination>>;
  let controller: Awaited<ReturnType<typeof site.runController>>;

  beforeAll(async () => {
    site = await openCombination(combination, stops);
  }, 600_000);

  afterAll(async () => {
    for (const stop of stops.reverse()) await stop();
  });

  async function strake(line: string, { input = '', code = 0 } = {}) {
    const run = await site.cluster.strake(line.split(' '), { ...site.options, input });
    expect(run.code, `strake ${line}\n${run.stdout}${run.stderr}`).toBe(code);
    return run.stdout;
  }

  test('an app is deployed, upgraded, rolled back and deleted', async () => {
    const { cluster } = site;
    await strake('deploy -a hello -f examples/hello -y');
    await strake('diff -a hello -f examples/hello');
    await strake('deploy -a hello -f - -y', { input: yamlOf([configMap('hello-page')]) });
    expect(await cluster.get('Deployment', 'hello')).toBeUndefined();

    await strake('rollback -a hello -y');
    expect((await cluster.get('Deployment', 'hello')).status.readyReplicas).toBe(2);

    await strake('delete -a hello -y');
    expect(await configMapNames(cluster)).toEqual([]);
  });

  longTest('a wait that fails names its cause', async () => {
    await strake('deploy -a broken -f examples/broken -y --wait=false');

    await until(async () => {
      const { stdout } = await site.cluster.strake(['why', '-a', 'broken'], site.options);
      return stdout.includes('cannot connect to the database');
    });
  });

  longTest('Helm and Strake take turns on one release', async () => {
    const env = isolatedEnv({ KUBECONFIG: site.cluster.kubeconfig });
    const helm = (line) => execFileSync(site.helm, line.split(' '), { env, encoding: 'utf8' });
    helm('install cache examples/charts/cache');

    await strake('deploy -a cache --chart examples/charts/cache --set unused=1 -y');
    expect(JSON.parse(helm('get values cache -o json'))).toEqual({ unused: 1 });

    helm('rollback cache 1');
    await strake('delete -a cache -y');
    expect(JSON.parse(helm('list -o json'))).toEqual([]);
  });

  test('the controller is installed, and the doctor finds it well on these versions', async () => {
    await strake('controller install --image example.com/strake:1');
    controller = await site.runController();

    const report = await strake('doctor');

    expect(report).toContain(`Kubernetes ${combination.kubernetes}.`);
    expect(report).toMatch(new RegExp(`helm: ${combination.helm}\\b`));
    expect(report).toMatch(new RegExp(`node: ${combination.node}\\.`));
    expect(report).toContain("all are this version's");
  });

  longTest('a second install changes nothing', async () => {
    await strake('controller install --image example.com/strake:1 --diff-run');
  });

  test('a package is installed, and its drift is repaired', async () => {
    const { cluster } = site;
    const charts = await serveCharts();
    stops.push(charts.close);
    for (const repository of exampleRepositories(charts.url, cluster.namespace)) await cluster.create(repository);
    await untilCondition(cluster, 'PackageRepository', 'examples');

    await strake('package install -i greeter -p greeter.example.com -v 1.0.0');

    await cluster.delete('Deployment', 'greeter');
    await until(() => cluster.get('Deployment', 'greeter'));
  });

  test('a Release is installed and deleted', async () => {
    const { cluster } = site;
    const manifest = release(await startRepository(cluster));

    await installed(cluster, manifest);
    expect((await cluster.get('ConfigMap', 'web')).data.colour).toBe('blue');

    await cluster.delete(manifest, 'web');
    await untilGone(cluster, 'ConfigMap', 'web');
  });

  test('the dashboard shows the install, with its upgrade', async () => {
    const visitor = await visit(site.cluster, site.options);

    const page = await visitor.stream('/api/clusters/test/installs/PackageInstall/greeter?namespace=shop');

    await until(() => JSON.stringify(page.events.map(({ overview }) => overview)).includes('"1.1.0"'));
  });

  test.runIf(combination.isBalanced)('a deploy outlasts the death of one API server', async () => {
    const { balancer, sandbox, cluster } = site;
    const pages = Array.from({ length: 40 }, (_, index) => configMap(`page-${index}`));
    let restarting: Promise<void> | undefined;
    balancer.handler = ({ isWrite, path }) => {
      if (isWrite && path.endsWith('/page-20')) restarting ??= sandbox.restartApiServer();
    };

    await strake('deploy -a pages -f - -y', { input: yamlOf(pages) });

    expect(restarting).toBeDefined();
    await restarting;
    expect((await configMapNames(cluster)).filter((name) => name.startsWith('page-'))).toHaveLength(40);
  });

  longTest('the install is deleted, and the controller uninstalled', async () => {
    await strake('package installed delete -i greeter -y');
    expect(await controller.stop()).toMatchObject({ code: 0 });

    await strake('controller uninstall -y');

    expect(await site.cluster.list('Deployment', { namespace: 'strake-system' })).toEqual([]);
  });
});
