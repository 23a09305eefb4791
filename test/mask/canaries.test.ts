// A canary in each kind of secret input, each kind of failure, and a search of every output.
// STRAKE_TEST_SEED gives other canaries.
import { join } from 'node:path';
import { beforeAll, describe, expect } from 'vitest';
import { connect } from '../../src/library/index.ts';
import { addDeployer, app, settled, untilStatus } from '../controller/support.ts';
import { appIn, config, configMap, deployment, job, object, secret, yaml } from '../deploy/support.ts';
import { chartFile, openInstall } from '../installs/support.ts';
import { anInstall, aPackage } from '../packaging/objects.ts';
import { chart, release, startRepository, untilRelease } from '../releases/support.ts';
import { provideProgram, untilCondition } from '../support/controller.ts';
import { test } from '../support/dashboard.ts';
import { failure } from '../support/failure.ts';
import { folderOf } from '../support/files.ts';
import { usePrograms } from '../support/programs.ts';
import { respond, startWebServer } from '../support/servers.ts';
import { addPolicies, ageKey, Canaries, encrypted } from './canaries.ts';

beforeAll(() => usePrograms('sops', 'helm'));

const pod = (name, value) =>
  object('v1', 'Pod', name, { spec: { containers: [{ name: 'main', image: 'web:1', env: [{ name: 'A', value }] }] } });

const crashing = (log) => deployment('crashing', { node: { 'crash-loop': 'true', log } });

/** For each kind of failure, an object that fails so and quotes `said`. */
const failing = {
  invalid: (said) => configMap('invalid', {}, { labels: { said } }),
  denied: (said) => configMap('denied', { said }),
  'failed-job': (said) => job('failed', { node: { fail: 'true', log: said } }),
  'failed-check': (said) =>
    configMap('checked', { said }, { annotations: { 'strake.dev/check.a': 'data[data.said] == "x"' } }),
  timeout: crashing,
};

const fromSecret = (name) => [{ secretRef: { name } }];
const values = (name, content) => secret(name, { 'values.yaml': yaml([content]) });

async function saidByController(cluster, controller) {
  const isOurs = (line) => !line.object || line.object.startsWith(cluster.namespace);
  return [await cluster.list('Event'), controller.logs().filter(isOurs)];
}

describe('no canary is shown', () => {
  test('by the command line or the library', async ({ cluster }) => {
    const canaries = new Canaries();
    const [own, ruled, decrypted] = ['a Secret', 'a mask rule', 'sops'].map((input) => canaries.plant(input));
    const said = [own, ruled, decrypted].flatMap((one) => [one, encodeURIComponent(one)]).join(' ');
    const rule = { path: ['data', 'ruled'], resourceMatchers: [{ allMatcher: {} }] };
    const plain = [secret('login', { a: own }), configMap('ruled', { ruled }), config({ diffMaskRules: [rule] })];
    const sealed = folderOf({
      'a.yml': encrypted(yaml([configMap('sealed', { decrypted })]), '--encrypted-regex=^data$'),
    });
    const run = (command, resources, ...flags) =>
      cluster.strake([command, '-a', 'shop', '-f', '-', '-f', sealed, ...flags], {
        input: yaml([...plain, ...resources]),
        env: { SOPS_AGE_KEY: ageKey },
      });
    const shop = appIn(cluster);
    const deploy = (resources, ...flags) => run('deploy', resources, '-y', '--wait-timeout=3s', ...flags);
    await addPolicies(cluster);

    const first = await deploy([configMap('warned', { said }), pod('fixed', said)], '--diff-changes', '--debug');
    expect(first).toMatchObject({ code: 0, stderr: expect.stringContaining('plain text: (masked)') });
    canaries.expectMaskedIn(first);
    canaries.expectMaskedIn(await deploy([pod('fixed', 'other')], '--json'));
    for (const format of ['--markdown', '--json'])
      canaries.expectMaskedIn(
        await run('diff', [configMap('warned', { said: Buffer.from(`user:${own}`).toString('base64') })], format),
      );
    canaries.expectMaskedIn(await deploy([failing.invalid(said)], '--debug'));
    canaries.expectMaskedIn(await deploy([failing.denied(said)], '--json'));
    canaries.expectMaskedIn(await deploy([failing['failed-check'](said), crashing(said)], '--logs-all'));

    // These have only the cluster to go by.
    const library = connect({ kubeconfig: cluster.kubeconfig }).app('shop');
    const outputs = await Promise.all([
      shop.run('why'),
      shop.run('why', ['--json']),
      shop.run('inspect', ['--raw']),
      library.health(),
      library.diff([configMap('checked', { said: 'nothing' })]),
    ]);
    for (const output of outputs) canaries.expectMaskedIn(output);
    const events = [];
    const error = await failure(
      library.deploy([configMap('warned', { said: 'nothing' }), failing['failed-job'](said)], {
        onEvent: (one) => events.push(one),
      }),
    );
    canaries.expectMaskedIn([error.text, error.stack, error.cause, events]);
    expect(error.text).toContain(`Job ${cluster.namespace}/failed`);
    expect((await shop.run('logs')).stdout).toContain(own);
    canaries.expectMaskedIn(await shop.run('rollback', ['--to=1', '--diff-run']));
    canaries.expectNoneIn([await shop.run('history'), await shop.remove(['--diff-changes', '--wait=false'])]);
  });

  test('of an App or an install', async ({ cluster, controller, admin }) => {
    const canaries = new Canaries();
    const inputs = ['a values Secret', 'an inline file', 'sops', 'a login', 'a connection detail'];
    const [given, inline, decrypted, password, detail] = inputs.map((input) => canaries.plant(input));
    await using registry = await startWebServer(({ headers }, response) =>
      respond(response, 400, { errors: [{ code: 'BAD', message: `${password} in ${headers.authorization}` }] }),
    );
    await Promise.all([
      addDeployer(cluster),
      addPolicies(cluster),
      cluster.create(values('given', { given, replicas: 1, level: 'info', name: 'crashing' })),
      cluster.create(secret('inline', { 'inline.star': `inline = ${JSON.stringify(inline)}\n` })),
      cluster.create(secret('keys', { 'key.txt': ageKey })),
      cluster.create(secret('login', { username: 'ann', password })),
      cluster.create(secret('foreign', { detail })),
    ]);
    const prelude = `#@ load("@ytt:data", "data")
#@ load("@ytt:base64", "base64")
#@ load("@ytt:json", "json")
#@ load("inline.star", "inline")
#@ said = " ".join([data.values.given, base64.encode("user:" + inline), json.encode(data.values.decrypted)])
---
`;
    const sealed = encrypted(yaml([{ decrypted }]));
    const appOf = (name, template, kapp = { rawOptions: ['--wait-timeout=3s'] }) =>
      app(name, [], {
        kapp,
        fetch: [
          {
            inline: { paths: { 'app.yml': prelude + template, 'v.sops.yml': sealed }, pathsFrom: fromSecret('inline') },
          },
        ],
        template: [
          { sops: { age: { privateKeysSecretRef: { name: 'keys' } } } },
          { ytt: { paths: ['app.yml', 'inline.star'], valuesFrom: [...fromSecret('given'), { path: 'v.yml' }] } },
        ],
      });
    const templateOf = (make) => yaml([make('SAID')]).replace('SAID', '#@ said');
    const failures = [
      ...Object.entries(failing).map(([name, make]) => appOf(name, templateOf(make))),
      appOf('template', '#@ fail(said)'),
      app('source', [], { fetch: [{ image: { url: `${registry.host}/web:1`, secretRef: { name: 'login' } } }] }),
    ];
    const statuses = await Promise.all([
      ...failures.map(async (one) => (await settled(cluster, one, 'ReconcileFailed')).status),
      settled(
        cluster,
        appOf(
          'dry',
          templateOf((said) => configMap('page', { said })),
          { rawOptions: ['--diff-run'] },
        ),
      ).then(({ status }) => status),
    ]);
    for (const status of statuses) canaries.expectMaskedIn(status);
    expect(statuses[4].usefulErrorMessage).toMatch(/\/crashing: pod crashing-[\s\S]*0 of 1 pod/);

    const page = await openInstall(admin, cluster, 'app', 'timeout');
    const key = `apps/Deployment/${cluster.namespace}/crashing`;
    const outputs = await Promise.all([
      page.shows({ contents: { causes: [{ log: expect.anything() }] }, events: expect.anything() }),
      page.read('object', { key }),
      page.read('diff', { to: 1 }),
      cluster.strake(['why', '-a', 'timeout']),
      cluster.strake(['app', 'diff', '-a', 'dry', '--markdown']),
      cluster.strake(['app', 'diff', '-a', 'template', '--json']),
    ]);
    for (const output of outputs) canaries.expectMaskedIn(output);

    const template = '#@ load("@ytt:data", "data")\n#@ fail(data.values.greeting)';
    await cluster.create(aPackage('1.0.0', { files: { 'fail.yml': template } }));
    await cluster.create(values('greeting', { greeting: given }));
    await cluster.create(anInstall('web', '1.0.0', { values: fromSecret('greeting') }));
    canaries.expectMaskedIn((await untilCondition(cluster, 'PackageInstall', 'web', 'ReconcileFailed')).status);
    const broken = join(folderOf({ 'v.yml': `greeting: [${JSON.stringify(given)}` }), 'v.yml');
    canaries.expectMaskedIn(await cluster.strake(['package', 'installed', 'diff', '-i', 'web']));
    canaries.expectNoneIn(
      await cluster.strake(['package', 'installed', 'update', '-i', 'web', '--values-file', broken]),
    );

    const connectionDetails = [
      {
        apiVersion: 'v1',
        kind: 'Secret',
        name: 'foreign',
        fieldPath: 'data.detail',
        toConnectionSecretKey: 'said',
        skipPartOfReleaseCheck: true,
      },
    ];
    await cluster.apply(
      app('details', [configMap('page')], { connectionDetails, writeConnectionSecretToRef: { name: 'denied' } }),
    );
    canaries.expectMaskedIn(
      await untilStatus(cluster, 'details', ({ unpublished }) => unpublished?.[0].cause.includes('plain text')),
    );
    canaries.expectMaskedIn(await saidByController(cluster, controller));
  });

  test('of a Release', async ({ cluster, controller }) => {
    const canaries = new Canaries();
    const inputs = ['valuesFrom', 'set', 'a patch', 'lookup'];
    const [given, assigned, patched, looked] = inputs.map((input) => canaries.plant(input));
    const said =
      '(printf "%s %q %s" .Values.given .Values.assigned (lookup "v1" "Secret" .Release.Namespace "looked").data.a)';
    const templateOf = (resource) => yaml([resource]).replace('SAID', `{{ toJson ${said} }}`);
    const hook = job('hook', { node: { fail: 'true', log: 'SAID' }, annotations: { 'helm.sh/hook': 'pre-install' } });
    const schema = JSON.stringify({ properties: { given: { pattern: '^x$' } } });
    const charts = {
      '1.0.0': chart('1.0.0', [`{{ fail ${said} }}`]),
      '2.0.0': chart('2.0.0', [yaml([configMap('a')])], { 'demo/values.schema.json': schema }),
      '3.0.0': chart('3.0.0', [templateOf(hook)]),
      '4.0.0': chart('4.0.0', [templateOf(failing.invalid('SAID'))]),
    };
    const patch = yaml([configMap('invalid', {}, { labels: { patched } })]);
    const [repository] = await Promise.all([
      startRepository(cluster, charts),
      provideProgram('helm'),
      provideProgram('kustomize'),
      addDeployer(cluster),
      cluster.create(
        secret('inputs', {
          'values.yaml': yaml([{ given }]),
          value: assigned,
          'patch.yaml': yaml([{ patches: [{ patch }] }]),
        }),
      ),
      cluster.create(secret('looked', { a: looked })),
    ]);
    const from = { secretKeyRef: { name: 'inputs' } };
    const fails = async (version, index) => {
      const forProvider = {
        valuesFrom: [from],
        set: [{ name: 'assigned', valueFrom: from }],
        patchesFrom: index === 3 ? [from] : [],
      };
      await cluster.apply(release(repository, { name: `web${index}`, chart: { version }, forProvider }));
      return untilRelease(cluster, ({ failure }) => failure, `web${index}`);
    };

    for (const status of await Promise.all(Object.keys(charts).map(fails))) canaries.expectMaskedIn(status);
    canaries.expectMaskedIn(await saidByController(cluster, controller));

    const notes = { 'demo/templates/NOTES.txt': `{{ ${said} }}` };
    const sealed = join(folderOf({ 'v.yml': encrypted(yaml([{ given, assigned }])) }), 'v.yml');
    const deploy = [
      'deploy',
      '-a',
      'shop',
      '-y',
      '--values',
      sealed,
      '--chart',
      chartFile(chart('1.0.0', undefined, notes)),
    ];
    canaries.expectMaskedIn((await cluster.strake(deploy, { env: { SOPS_AGE_KEY: ageKey } })).stdout);
  });

  test("of an earlier revision, after the controller's restart", async ({ own }) => {
    const { cluster } = own;
    const canaries = new Canaries();
    const [old, next] = ['the old password', 'the new password'].map((input) => canaries.plant(input));
    const settings = yaml([configMap('settings', { url: 'SAID' })]).replace('SAID', '#@ "db/" + data.values.a');
    const manifest = app('shop', `#@ load("@ytt:data", "data")\n---\n${settings}---\n${yaml([deployment('web')])}`, {
      template: [{ ytt: { valuesFrom: fromSecret('given') } }],
    });
    const [first] = await Promise.all([own.start(), addDeployer(cluster), cluster.apply(values('given', { a: old }))]);
    await settled(cluster, manifest);
    await cluster.apply(values('given', { a: next }));
    await untilStatus(cluster, 'shop', ({ revision, progress }) => revision === 2 && !progress);
    await first.stop();
    const second = await own.start();

    const [{ metadata }] = await cluster.list('Pod');
    const annotations = { 'sandbox.strake.dev/crash-loop': 'true', 'sandbox.strake.dev/log': `refused ${old} ${next}` };
    await cluster.patch('Pod', metadata.name, { metadata: { annotations } });

    canaries.expectMaskedIn(await untilStatus(cluster, 'shop', (status) => JSON.stringify(status).includes('refused')));
    canaries.expectMaskedIn(await cluster.strake(['why', '-a', 'shop']));
    canaries.expectNoneIn(await saidByController(cluster, second));
  });
});

test('a server that quotes the token which it refuses does not get it shown', async ({ cluster }) => {
  const kubeconfig = await cluster.kubeconfigFor('nobody');
  const proxy = await cluster.proxy(
    (request) => request.respond(403, { message: `not ${request.headers.authorization}` }),
    { kubeconfig },
  );

  const { stderr } = await cluster.strake(['list'], { kubeconfig: proxy.kubeconfig });

  expect(stderr).toMatch(/not Bearer \(masked\)$/m);
});

test('a deploy with nothing to say reads no revision', async ({ cluster }) => {
  const [shop, resources] = [appIn(cluster), [secret('login', { password: 'hunter2' }), deployment('web')]];
  await shop.deploy(resources);

  const { code, requests } = await shop.watchDeploy(resources);

  expect(code).toBe(0);
  expect(requests.filter(({ path }) => path.includes('strake-history'))).toEqual([]);
});
