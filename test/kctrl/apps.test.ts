import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { until } from '../support/cluster.ts';
import { neighbourOf, test, untilCondition } from '../support/controller.ts';
import { appOf, commandsOn, configMap, jsonLines, words } from './support.ts';

const kind = 'App.kappctrl.k14s.io';
const everything = [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }];

async function deployed(cluster, documents = [configMap('settings', { colour: 'red' })], spec = {}) {
  await cluster.tokenFor('deployer', everything);
  await cluster.apply(appOf('shop', documents, spec));
  await untilCondition(cluster, kind, 'shop');
}

test('status streams what is waited for, and ends with the outcome', async ({ cluster }) => {
  await cluster.tokenFor('deployer', everything);
  const status = cluster.start(words('app status -a shop --ignore-not-exists'));
  const awaited = configMap('licence', {}, { annotations: { 'kapp.k14s.io/exists': '' } });
  await cluster.apply(appOf('shop', [awaited]));

  await until(() => /waiting.* for ConfigMap \S+licence/.test(status.output.stdout));
  const impatient = await cluster.strake(words('app status -a shop --json --wait-timeout 1ms'));
  await cluster.create(configMap('licence'));

  expect(await status.done).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/Reconciled App \S+shop: revision 1/),
  });
  expect(impatient.code).toBe(1);
  expect(jsonLines(impatient.stdout)).toMatchObject([
    { type: 'progress' },
    { type: 'error', code: 'timeout', details: [expect.stringContaining('licence')] },
  ]);
});

test('a failure is the outcome each time that it is asked for, and why gives it', async ({ cluster }) => {
  const { ok, no } = commandsOn(cluster);
  await cluster.tokenFor('deployer', everything);
  await cluster.apply(appOf('shop', ['a: #@ no_such_name']));

  expect(await no('app status -a shop')).toContain('no_such_name');
  expect(await no('app kick -a shop')).toContain('no_such_name');
  expect(await ok('why -a shop')).toContain('no_such_name');
  expect(await no('history -a shop')).toContain('has deployed nothing yet');
  expect(await no('rollback -a shop')).toContain('has no earlier revision that succeeded');
  expect(await ok('app list')).toMatch(/shop .*Reconcile failed/);
});

test('a paused App shows its diff, and deploys it when kicked', async ({ cluster }) => {
  const { ok, run } = commandsOn(cluster);
  const colour = async () => (await cluster.get('ConfigMap', 'settings')).data.colour;
  await deployed(cluster);

  expect(await ok('app pause -a shop')).toContain('Paused');
  await cluster.apply(appOf('shop', [configMap('settings', { colour: 'blue' })]));
  expect(await run('app diff -a shop')).toMatchObject({ code: 3, stdout: expect.stringMatching(/red[\s\S]*blue/) });
  expect(await colour()).toBe('red');

  await ok('app kick -a shop');
  expect(await colour()).toBe('blue');
  await ok('app diff -a shop');
  await ok('app rollback -a shop 1 -y');
  expect(await colour()).toBe('red');
  expect(await ok('app get -a shop')).toContain('held by a rollback to 1');
});

test('the plain commands reach an App, and ask which is meant if a CLI app has its name', async ({ cluster }) => {
  const { ok, no } = commandsOn(cluster);
  await deployed(cluster);
  const [inspected, why] = await Promise.all([ok('inspect -a shop'), ok('why -a shop'), ok('logs -a shop')]);
  expect(inspected).toContain('settings');
  expect(why).toContain(`App ${cluster.namespace}/shop is healthy`);

  await cluster.strake(words('deploy -a shop -y -f -'), { input: JSON.stringify(configMap('other')) });

  expect(await no('inspect -a shop')).toContain('add --kind cli');
  expect(await ok('inspect -a shop --kind cli')).not.toContain('settings');
  expect(JSON.parse(await ok('app history -a shop --json')).app.kind).toBe('app');
});

test("a stuck deletion is finished with the caller's rights, if they suffice and are offered", async ({ cluster }) => {
  const { ok, no } = commandsOn(cluster);
  await deployed(cluster);
  await cluster.delete('ServiceAccount', 'deployer');
  await cluster.kubectl(['delete', 'rolebindings', '--all']);
  const kubeconfig = await cluster.kubeconfigFor('clerk', [
    { apiGroups: ['kappctrl.k14s.io'], resources: ['apps'], verbs: ['*'] },
    { apiGroups: [''], resources: ['configmaps'], verbs: ['get', 'list'] },
  ]);

  expect(await no('app delete -a shop -y --own-rights=false')).toContain('strake app delete');
  expect(await commandsOn(cluster, { kubeconfig }).no('app delete -a shop -y')).toMatch(/delete.* on configmaps/);
  expect(await cluster.get(kind, 'shop')).toBeDefined();

  await ok('app delete -a shop -y');
  expect(await cluster.get('ConfigMap', 'settings')).toBeUndefined();
  expect(await cluster.get(kind, 'shop')).toBeUndefined();
});

test('an App that deploys through a kubeconfig is found there, and deleted there once its Secret is gone', async ({
  cluster,
}) => {
  const { ok, no } = commandsOn(cluster);
  const [far, rival] = [await neighbourOf(cluster), await neighbourOf(cluster)];
  const kubeconfig = await far.kubeconfigFor('deployer', everything);
  const secret = {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'far' },
    stringData: { value: readFileSync(kubeconfig, 'utf8') },
  };
  const spec = { serviceAccountName: undefined, cluster: { kubeconfigSecretRef: { name: 'far' } } };
  await cluster.create(secret);
  await deployed(cluster, undefined, spec);
  expect(await ok('inspect -a shop')).toContain('settings');

  await rival.create(secret);
  await rival.apply(appOf('shop', [configMap('rival')], spec));
  await commandsOn(rival).ok('app delete -a shop -y --own-rights');
  expect(await far.get('ConfigMap', 'settings')).toBeDefined();

  await cluster.delete('Secret', 'far');
  expect(await no('app delete -a shop -y')).toContain('--target-kubeconfig');
  await ok(`app delete -a shop -y --target-kubeconfig ${kubeconfig}`);
  expect(await far.get('ConfigMap', 'settings')).toBeUndefined();
});

test('--noop leaves the resources standing', async ({ cluster }) => {
  await deployed(cluster);

  await commandsOn(cluster).ok('app delete -a shop -y --noop');

  expect(await cluster.get(kind, 'shop')).toBeUndefined();
  expect(await cluster.get('ConfigMap', 'settings')).toBeDefined();
});

test('where no controller runs, a wait says so', async ({ own: { cluster } }) => {
  await cluster.apply(appOf('shop', []));

  expect(await commandsOn(cluster).no('app status -a shop --wait-timeout 1ms')).toContain(
    'no controller has taken it up',
  );
});
