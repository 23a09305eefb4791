// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the stack file's own references
// A platform's life on two clusters. Where ../shared is there, real charts and packages live it too.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { generateX25519Identity, identityToRecipient } from 'age-encryption';
import { expect } from 'vitest';
import { configMap, decoded, deployment, namesOf, object } from '../deploy/support.ts';
import { test } from '../support/cluster.ts';
import { folderOf } from '../support/files.ts';
import { runProgram, usePrograms } from '../support/programs.ts';
import { eventsOf, objectsChart, stackIn, statesOf } from './support.ts';

const corpus = join(import.meta.dirname, '../../../shared/corpus');
const hasCorpus = existsSync(corpus);
const password = 'correct-horse-battery';

const secrets = `apiVersion: v1
kind: Secret
metadata: {name: db}
stringData: {password: "{{ .Values.password }}", token: "{{ randAlphaNum 20 }}"}
`;

/** The packages have cluster-wide objects, so they go only to the cluster that no other test uses. */
function realApps(namespace: string) {
  const issuer = object('cert-manager.io/v1', 'Issuer', 'own', { spec: { selfSigned: {} } });
  const packaged = (name: string) => ({
    ...{ name, namespace: name, enabled: '${vars.private}' },
    files: [join(corpus, 'packages', name, 'config')],
    values: [join(corpus, 'packages', name, 'values.yml')],
  });
  return [
    packaged('cert-manager'),
    packaged('external-dns'),
    { name: 'issuer', namespace, enabled: '${vars.private}', needs: ['cert-manager'], objects: [issuer] },
    {
      name: 'podinfo',
      namespace,
      chart: join(corpus, 'charts/podinfo'),
      values: [{ ui: { message: '${target.name}' } }],
    },
    {
      ...{ name: 'grafana', namespace, needs: ['db'], chart: join(corpus, 'charts/grafana') },
      values: [{ adminPassword: '${apps.db.password}', rbac: { namespaced: true } }],
    },
  ];
}

if (!hasCorpus) test('the journey with real charts and packages', ({ skip }) => skip('they need ../shared'));

test('bootstrap, a failed upgrade, saved plans, an app removed, and teardown', { timeout: 600_000 }, async ({
  cluster: prod,
  secondCluster: staging,
}) => {
  await usePrograms('helm');
  const { namespace } = prod;
  const key = await generateX25519Identity();
  const sops = ['--disable-version-check', '-e', '--age', await identityToRecipient(key), 'a.yaml'];
  const encrypted = (await runProgram('sops', sops, { cwd: folderOf({ 'a.yaml': { password } }) })).stdout;
  const watched = await prod.proxy();
  const stack = stackIn(
    namespace,
    { staging: staging.kubeconfig, prod: watched.kubeconfig },
    { SOPS_AGE_KEY: key, STRAKE_PLAN_KEY: key },
  );
  const real = hasCorpus ? realApps(namespace) : [];
  const write = ({ version, node = undefined, tools = true }) => {
    const db = {
      ...{ name: 'db', namespace, chart: './chart' },
      values: ['secrets.sops.yaml', { objects: [configMap('schema', { version })] }],
      outputs: { password: { apiVersion: 'v1', kind: 'Secret', name: 'db', fieldPath: 'data.password' } },
    };
    const shop = {
      name: 'shop',
      namespace,
      needs: ['db'],
      objects: [deployment('shop', { container: { image: version }, node })],
    };
    const targets = [
      { name: 'staging', context: 'staging', wave: 1, soak: '1s', vars: { private: true } },
      { name: 'prod', context: 'prod', wave: 2, vars: { private: false } },
    ];
    const apps = [db, shop, ...(tools ? [{ name: 'tools', namespace, objects: [configMap('tools')] }] : []), ...real];
    stack.write({ targets, apps }, { ...objectsChart('chart', secrets), 'secrets.sops.yaml': encrypted });
  };
  const said = [];
  const run = async (code: number, ...args: string[]) => said[said.push(await stack.ends(code, ...args)) - 1];
  const versionsOn = async (cluster) => [
    (await cluster.get('ConfigMap', 'schema')).data.version,
    (await cluster.get('Deployment', 'shop')).spec.template.spec.containers[0].image,
  ];
  const own = (states: string[]) => states.filter((state) => /\/(db|shop) /.test(state));

  // Bootstrap.
  write({ version: 'v1' });
  const bootstrap = await run(0, 'deploy', '-y', '--json');
  expect(own(statesOf(bootstrap, 'deploying', 'deployed'))).toEqual(
    ['staging/db', 'staging/shop', 'prod/db', 'prod/shop'].flatMap((app) => [`${app} deploying`, `${app} deployed`]),
  );
  const [first, second] = [await staging.get('Secret', 'db'), await prod.get('Secret', 'db')];
  expect(decoded(second, 'password')).toBe(password);
  expect(decoded(first, 'token')).not.toBe(decoded(second, 'token'));
  const [{ apps: standing }] = eventsOf(await run(0, 'status', '--json', '--wait'));
  expect(standing).toHaveLength(hasCorpus ? 13 : 6);
  if (hasCorpus) expect(decoded(await prod.get('Secret', 'grafana'), 'admin-password')).toBe(password);

  // An upgrade whose first wave fails.
  write({ version: 'v2', node: { 'fail-pull': 'true' } });
  watched.requests.length = 0;
  const failed = await run(1, 'deploy', '-y', '--json', '--rollback-on-failure', '--wait-timeout', '20s');
  expect(own(statesOf(failed, 'failed', 'rolled-back', 'skipped'))).toEqual([
    ...['staging/shop failed', 'staging/shop rolled-back', 'staging/db rolled-back'],
    ...['prod/db skipped', 'prod/shop skipped'],
  ]);
  expect(await versionsOn(staging)).toEqual(['v1', 'v1']);
  expect(watched.writes()).toEqual([]);

  // A saved plan that has gone stale on the second cluster writes to neither.
  write({ version: 'v3' });
  const reviewed = await run(3, 'diff', '--markdown', '--save', 'plan');
  expect(reviewed.stdout).toMatch(/\| `prod` \| `shop` \| 1 to update/);
  expect(statSync(join(stack.cwd, 'plan')).mode & 0o777).toBe(0o600);
  expect(readFileSync(join(stack.cwd, 'plan'), 'utf8')).toMatch(/^-----BEGIN AGE ENCRYPTED FILE/);
  await prod.patch('ConfigMap', 'schema', { data: { version: 'by hand' } });
  expect((await run(1, 'deploy', '--plan', 'plan')).stderr).toMatch(
    /db on prod: .*stale.*\n.*ConfigMap \S+\/schema: it has been edited/,
  );
  expect(await versionsOn(staging)).toEqual(['v1', 'v1']);

  // One that is applied, whatever the files say by then, and removes an app.
  write({ version: 'v3', tools: false });
  await run(3, 'diff', '--save', 'plan');
  write({ version: 'v4' });
  const applied = await run(0, 'deploy', '--plan', 'plan', '--json');
  expect(statesOf(applied, 'deployed', 'deleted').at(-1)).toBe('prod/tools deleted');
  for (const cluster of [staging, prod]) {
    expect(await versionsOn(cluster)).toEqual(['v3', 'v3']);
    expect(await cluster.get('ConfigMap', 'tools')).toBeUndefined();
  }

  // Teardown.
  const teardown = await run(0, 'delete', '-y', '--json');
  expect(own(statesOf(teardown, 'deleting', 'deleted'))).toEqual(
    ['prod/shop', 'prod/db', 'staging/shop', 'staging/db'].flatMap((app) => [`${app} deleting`, `${app} deleted`]),
  );
  for (const cluster of [staging, prod]) {
    for (const kind of ['Secret', 'ConfigMap', 'Deployment']) expect(await namesOf(cluster, kind)).toEqual([]);
  }
  expect(await staging.list('CustomResourceDefinition')).toEqual([]);
  expect(JSON.stringify(said)).not.toMatch(new RegExp(`${password}|${btoa(password)}`));
});
