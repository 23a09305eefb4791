// The short cuts by which a deploy reads less, or earlier, must see what the long way sees.
import { describe, expect } from 'vitest';
import { test, until } from '../support/cluster.ts';
import { appIn, configMap, decoded, deployment, kapp, object, secret, service, widgets, yaml } from './support.ts';

const numbered = (prefix: string, count: number, data?) =>
  Array.from({ length: count }, (_, index) => configMap(`${prefix}-${index}`, data));

test('a large app is read once, while its input is parsed, and its drift is seen', async ({ cluster }) => {
  const app = appIn(cluster);
  const resources = numbered('part', 200, { key: 'value', filler: 'x'.repeat(700) });
  await app.deploy(resources);
  await cluster.patch('ConfigMap', 'part-7', { data: { key: 'edited' } });

  const repair = await app.watchDeploy(resources);
  const again = await app.watchDeploy(resources);

  expect(repair.writes.filter((write) => write.includes('part-'))).toEqual(['PATCH configmaps/part-7']);
  expect((await cluster.get('ConfigMap', 'part-7')).data.key).toBe('value');
  const read = again.requests.filter(({ path }) => path.includes(cluster.namespace));
  expect(read.map(({ path }) => path.split('/').at(-1))).toEqual([
    'strake.cli.shop',
    expect.stringMatching(/^strake-history/),
    'configmaps',
  ]);
});

test('a mistake in a large input is reported while the cluster is silent', async ({ cluster }) => {
  const proxy = await cluster.proxy((request) => request.hold());
  const input = `${yaml([configMap('large', { filler: 'x'.repeat(200_000) })])}\tkey: value\n`;

  const { code, stderr } = await appIn(cluster).tryDeploy([], [], { input, kubeconfig: proxy.kubeconfig });

  expect([code, stderr]).toEqual([1, expect.stringContaining('a tab indents this line')]);
});

test.for([
  { others: 0, singleReads: 0 },
  { others: 40, singleReads: 6 },
])('a handful of objects among $others others takes $singleReads single reads', async (row, { cluster }) => {
  const app = appIn(cluster);
  const resources = numbered('own', 6);
  await Promise.all(numbered('a-stranger', row.others).map((object) => cluster.create(object)));
  await app.deploy(resources);
  await cluster.delete('ConfigMap', 'own-5');

  const { requests, writes } = await app.watchDeploy(resources);

  expect(writes.filter((write) => write.includes('own-'))).toEqual(['PATCH configmaps/own-5']);
  expect(requests.filter(({ method, path }) => method === 'GET' && path.includes('/own-'))).toHaveLength(
    row.singleReads,
  );
});

describe('a large input that is that of the last revision', () => {
  const filler = configMap('filler', { text: 'x'.repeat(140_000) });
  const shop = (password = 'first-password') => [
    filler,
    configMap('settings'),
    secret('login', { password }),
    service('web'),
    deployment('web'),
  ];
  /** Only a plan reads the cluster's ceiling. */
  const wasPlanned = ({ requests }) => requests.some(({ path }) => path.endsWith('/strake-config'));
  const objectsWritten = ({ writes }) => writes.filter((write) => /^PATCH /.test(write));

  test('is not planned again, and is reported as a plan would report it', async ({ cluster }) => {
    const app = appIn(cluster);
    await app.deploy(shop());

    const repeated = await app.watchDeploy(shop(), ['--json']);
    const planned = await app.watchDeploy(shop().toReversed(), ['--json']);

    expect([wasPlanned(repeated), wasPlanned(planned)]).toEqual([false, true]);
    expect([repeated.code, repeated.stdout, repeated.writes]).toEqual([0, planned.stdout, []]);
  });

  test('still undoes each kind of edit, and takes other values and flags', async ({ cluster }) => {
    const app = appIn(cluster);
    await app.deploy(shop());
    const login = secret('login', { password: 'someone-elses' }, { namespace: cluster.namespace });
    const edits = {
      'PATCH configmaps/settings': [
        () => cluster.patch('ConfigMap', 'settings', { data: { key: null } }),
        () => cluster.delete('ConfigMap', 'settings'),
      ],
      'PATCH secrets/login': [
        async function restoreRecord() {
          const { data, binaryData } = await cluster.get('ConfigMap', 'strake.cli.shop');
          await app.deploy(shop('second-password'));
          await cluster.patch('ConfigMap', 'strake.cli.shop', { data, binaryData });
        },
        () => cluster.apply(login),
        () => app.deploy(shop('second-password')),
      ],
      'PATCH deployments/web': [() => cluster.patch('Deployment.apps', 'web', { spec: { replicas: 0 } })],
    };

    for (const [repair, ways] of Object.entries(edits)) {
      for (const edit of ways) {
        await edit();
        expect(objectsWritten(await app.watchDeploy(shop())), String(edit)).toEqual([repair]);
      }
    }
    const refused = await app.tryDeploy(shop(), ['--allow-check']);

    expect(decoded(await cluster.get('Secret', 'login'), 'password')).toBe('first-password');
    expect([refused.code, refused.stderr]).toEqual([1, expect.stringContaining('is not allowed in')]);
  });

  test('still waits for an object that is no longer ready', async ({ cluster }) => {
    const app = appIn(cluster);
    const { crd, widget, kind } = widgets(cluster);
    const annotations = { 'strake.dev/check.up': 'status.phase == "Up"' };
    const deploy = () => app.tryDeploy([filler, widget('one', {}, { annotations })], ['--wait-timeout=2s']);
    const report = (phase) => cluster.patch(kind, 'one', { status: { phase } }, { subresource: 'status' });
    await cluster.create(crd());
    await cluster.typeOf(kind);
    await deploy();
    await report('Up');
    expect((await deploy()).code).toBe(0);

    await report('Down');

    expect(await deploy()).toMatchObject({ code: 1, stderr: expect.stringContaining('Widget') });
  });

  test('still makes a namespace that holds none of its objects', async ({ cluster }) => {
    const [app, name] = [appIn(cluster), `${cluster.namespace}-made`];
    const role = object('rbac.authorization.k8s.io/v1', 'ClusterRole', name, { annotations: filler.data });
    const deploy = () => app.deploy([role], ['--into-ns', name, '--create-namespace']);
    await deploy();
    await cluster.delete('Namespace', name);
    await until(async () => !(await cluster.get('Namespace', name)));

    await deploy();

    expect(await cluster.get('Namespace', name)).toBeDefined();
  });

  test('still changes a nonce', async ({ cluster }) => {
    const app = appIn(cluster);
    const resources = [filler, configMap('restart', {}, { annotations: kapp({ nonce: '' }) })];
    await app.deploy(resources);

    expect(objectsWritten(await app.watchDeploy(resources))).toEqual(['PATCH configmaps/restart']);
  });
});
