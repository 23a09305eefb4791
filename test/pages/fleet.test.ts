import { writeFileSync } from 'node:fs';
import { beforeAll, expect } from 'vitest';
import { configMap, deployment, everything, yamlOf } from '../controller/support.ts';
import { node, reading } from '../installs/support.ts';
import { chart, settings, startRepository } from '../releases/support.ts';
import { expectAccessible, prepareBrowser } from '../support/browser.ts';
import { Cluster, until } from '../support/cluster.ts';
import { test, visit } from '../support/dashboard.ts';
import { folderOf } from '../support/files.ts';
import { readKubeconfig, writeKubeconfig } from '../support/kubeconfig.ts';
import { usePrograms } from '../support/programs.ts';

beforeAll(async () => {
  await prepareBrowser();
  await usePrograms('helm');
}, 600_000);

const [staging, production] = ['staging', 'production'].map(
  (stage) => `arn:aws:eks:eu-central-1:123456789012:cluster/payments-${stage}`,
);

const login = `apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {value: {{ .Values.login | quote }}}
`;

/** A stack with the targets preview, qa and eu, each in a namespace of its own. eu is one version behind. */
async function deployStack(places: Record<string, Cluster>) {
  const versions = Object.fromEntries(['1.0.0', '1.1.0', '2.0.0'].map((one) => [one, chart(one, [settings, login])]));
  const { url: repository } = await startRepository(places.preview, versions);
  const targets = Object.entries(places).map(([name, { namespace }]) => ({
    ...{ name, context: 'test' },
    vars: { namespace, version: name === 'eu' ? '1.0.0' : '1.1.0' },
  }));
  const [namespace, version, target] = ['vars.namespace', 'vars.version', 'target.name'].map((name) => `\${${name}}`);
  const values = [{ login: `canary-of-${target}`, data: { host: `${target}.example.com` } }];
  const apps = [
    { name: 'api', namespace, chart: { repository, name: 'demo', version }, needs: ['store'], values },
    { name: 'store', namespace, files: ['store.yaml'] },
  ];
  const cwd = folderOf({
    'strake.yaml': {
      apiVersion: 'strake.dev/v1alpha1',
      kind: 'Stack',
      metadata: { name: 'shop' },
      spec: { targets, apps },
    },
    'store.yaml': yamlOf([configMap('store'), deployment('store')]),
  });
  const { code, stderr } = await places.preview.strake(['stack', 'deploy', '-y'], { cwd });
  expect(code, stderr).toBe(0);
}

/** One API server under three names. Each identity sees only its own targets, and that of production no Secrets. */
async function contextsFor({ preview, qa, eu }: Record<string, Cluster>) {
  const developer = await preview.kubeconfigFor('developer', everything);
  await qa.tokenFor('developer', everything);
  const subjects = [{ kind: 'ServiceAccount', name: 'developer', namespace: preview.namespace }];
  await qa.patch('RoleBinding.rbac.authorization.k8s.io', 'developer', { subjects });
  const secrets = await qa.typeOf('Secret');
  await until(() => qa.clientFor(developer).list(secrets, { namespace: qa.namespace }));
  const viewer = await eu.kubeconfigFor('viewer', [reading('', 'configmaps', 'pods'), reading('apps', '*')]);
  const proxy = await eu.proxy(undefined, { kubeconfig: viewer });

  const contexts = Object.entries({
    [staging]: readKubeconfig(developer),
    [production]: readKubeconfig(proxy.kubeconfig),
    lapsed: { ...readKubeconfig(qa.kubeconfig), user: { token: 'no-longer-good' } },
  });
  const kubeconfig = writeKubeconfig(contexts[0][1]);
  const merged = {
    ...{ apiVersion: 'v1', kind: 'Config', 'current-context': staging },
    clusters: contexts.map(([name, { cluster }]) => ({ name, cluster })),
    users: contexts.map(([name, { user }]) => ({ name, user })),
    contexts: contexts.map(([name, { namespace }]) => ({ name, context: { cluster: name, user: name, namespace } })),
  };
  writeFileSync(kubeconfig, JSON.stringify(merged));
  return { kubeconfig, proxy };
}

test('the fleet shows a stack on its targets, compares them with the rights on each, and changes none', async ({
  cluster: preview,
  pageOf,
}) => {
  const [qa, eu] = await Promise.all([Cluster.open(preview.kubeconfig), Cluster.open(preview.kubeconfig)]);
  preview.onClose(() => Promise.all([qa.close(), eu.close()]));
  const [{ kubeconfig, proxy }] = await Promise.all([
    contextsFor({ preview, qa, eu }),
    deployStack({ preview, qa, eu }),
  ]);
  const user = await visit(preview, { kubeconfig });
  const page = await pageOf(user);
  const [grid, drawer] = [page.getByRole('grid'), page.getByRole('dialog')];
  const cell = (app: string, target: string, says: string) =>
    grid.getByRole('button', { name: new RegExp(`^${app} on ${target} in \\S+: ${says}`) });
  const heading = (cluster: string) => grid.getByRole('columnheader').filter({ has: page.getByTitle(cluster) });
  const apps = () => grid.getByRole('rowheader').locator('b').allTextContents();

  // The repository is in no catalog, so only its own index can have told of 2.0.0.
  await page.goto('fleet');
  await cell('api', 'preview', '1.1.0, \\w+, 2.0.0 available').waitFor();
  await cell('api', 'qa', '1.1.0, \\w+, 2.0.0 available').waitFor();
  await cell('api', 'eu', '1.0.0, differs').waitFor();
  await grid.getByRole('rowheader', { name: 'api needs store' }).waitFor();
  await heading(production).getByText('payments-production', { exact: true }).waitFor();
  await heading('lapsed').getByText('Not signed in').waitFor();
  expect(await apps()).toEqual(['shop', 'store', 'api']);
  await expectAccessible(page);

  await page.getByRole('button', { name: 'Differs 1' }).click();
  await qa.patch('ConfigMap', 'api', { data: { colour: 'edited' } });
  const replying = page.waitForResponse('**/api/compare');
  await cell('api', 'preview', '').click();
  await drawer.getByText('you may not read its objects of these kinds: Secret').waitFor();
  await drawer.getByRole('region', { name: 'Values' }).getByText('Not compared').waitFor();
  await drawer.getByText('+ chart: 1.0.0').waitFor();
  expect(await (await replying).text()).not.toContain('canary');
  await drawer
    .getByRole('combobox', { name: 'Compare with' })
    .selectOption({ label: 'qa in …payments-staging · 1.1.0' });
  await page.waitForURL(/show=differs.*with=/);
  await page.reload();
  const values = drawer.getByRole('region', { name: 'How the values differ' });
  await values.getByText('+ host: qa.example.com').waitFor();
  await values.getByText('+ login: (masked, changed)').waitFor();
  await drawer.getByText('+ colour: edited').waitFor();
  await drawer.getByRole('region', { name: 'How Secret login differs' }).getByText('(masked, changed)').waitFor();
  expect(await page.content()).not.toMatch(/canary|Y2FuYXJ5/);
  await expectAccessible(page);
  await page.keyboard.press('Escape');
  await drawer.waitFor({ state: 'detached' });
  expect(await apps()).toEqual(['shop', 'api']);

  await page.getByRole('button', { name: /^Needs attention/ }).click();
  const template = { metadata: { annotations: node({ 'crash-loop': 'true' }) } };
  await eu.patch('Deployment', 'store', { spec: { strategy: { type: 'Recreate', rollingUpdate: null }, template } });
  await cell('store', 'eu', 'revision 1, Not ready').waitFor();
  await proxy.goAway();
  await heading(production).getByText('Unreachable').waitFor();
  await cell('store', 'eu', 'revision 1, Not ready \\(old\\)').waitFor();
  await cell('store', 'eu', '').click();
  await drawer.getByRole('button', { name: 'Try again' }).waitFor();
  await proxy.comeBack();
  await drawer.getByRole('region', { name: 'Objects' }).waitFor();
  await page.keyboard.press('Escape');
  await cell('store', 'eu', 'revision 1, Not ready,').waitFor();

  await cell('store', 'qa', '').click();
  await drawer.getByRole('button', { name: 'api', exact: true }).click();
  await drawer.getByRole('heading', { name: 'api on qa in …payments-staging' }).waitFor();
  await drawer.getByRole('link', { name: 'Open its page' }).click();
  await page.getByRole('heading', { name: 'An app of the stack shop, on its target qa' }).waitFor();
  expect(await page.locator('main :is(a, button)', { hasText: /Upgrade|Roll back|Delete|Take over/ }).count()).toBe(0);
  expect(await page.getByRole('button', { name: 'More actions' }).count()).toBe(0);

  const at = (path: string, query = '') =>
    `/api/clusters/${encodeURIComponent(staging)}/${path}?namespace=${qa.namespace}${query}`;
  const refusals = await Promise.all([
    user.call(at('installs/cli/api/rollback'), { body: { revision: 1 } }),
    user.call(at('installs/cli/api/delete'), { body: {} }),
    user.call(at('deploy', '&kind=cli&name=api'), { body: { constraint: '2.0.0' } }),
  ]);
  for (const { body } of refusals) expect(body.message).toContain('an app of the stack shop, on its target qa');
  const asHelms = await user.call(at('installs/helm/api/rollback'), { body: { revision: 1 } });
  expect(asHelms.body.message).toContain('is kept by');
});
