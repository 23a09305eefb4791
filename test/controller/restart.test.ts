import { describe, expect } from 'vitest';
import { chart, isReady, prepare, release, untilRelease } from '../releases/support.ts';
import { until } from '../support/cluster.ts';
import { neighbourOf, provideProgram, test, untilCondition } from '../support/controller.ts';
import { usePrograms } from '../support/programs.ts';
import { addDeployer, app, configMap, kick, secret, settled, startSource, yamlOf } from './support.ts';

await usePrograms('helm');

const login = `apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }}}
stringData: {plain: {{ randAlphaNum 16 | quote }}, size: "{{ .Values.size }}"}
`;

function chartApp(name, template, step = {}) {
  const paths = { 'Chart.yaml': '{apiVersion: v2, name: db, version: 1.0.0}', 'templates/a.yaml': template };
  return app(name, '', { fetch: [{ inline: { paths } }], template: [{ helmTemplate: step }] });
}

const valueIn = async (cluster, name, key) => atob((await cluster.get('Secret', name))?.data[key] ?? '');
const untilFailure = async (cluster, name) =>
  (await untilCondition(cluster, 'App', name, 'ReconcileFailed')).status.usefulErrorMessage;

describe.concurrent('inputs', () => {
  test('a restart renders only what has changed, keeps passwords and repairs drift', async ({ own }) => {
    const { cluster } = own;
    const fromSecret = (name) => ({ valuesFrom: [{ secretRef: { name } }] });
    const [first, repository] = await Promise.all([
      own.start(),
      prepare(cluster, { '1.0.0': chart('1.0.0', [login]) }),
      ...['resized-values', 'unread-values'].map((name) => cluster.create(secret(name, { v: 'size: 1' }))),
    ]);
    await cluster.create(release(repository));
    await Promise.all([
      settled(cluster, chartApp('same', login)),
      settled(cluster, chartApp('memoless', login)),
      settled(cluster, chartApp('resized', login, fromSecret('resized-values'))),
      settled(cluster, app('plain', [configMap('plain')], { template: [{ ytt: fromSecret('unread-values') }] })),
      untilRelease(cluster, isReady),
    ]);
    // Other inputs with the same result make no revision, and must be remembered all the same.
    await cluster.patch('Secret', 'unread-values', { stringData: { v: 'size: 2' } });
    await until(async () => (await first.metric('strake_renders_total')) >= 5);
    await kick(cluster, 'plain');
    const passwords = () => Promise.all(['same', 'memoless', 'web'].map((name) => valueIn(cluster, name, 'plain')));
    const before = await passwords();

    await first.stop();
    await cluster.delete('Secret', 'same');
    await cluster.patch('Secret', 'resized-values', { stringData: { v: 'size: 2' } });
    // As the first release stored it.
    const { id } = JSON.parse((await cluster.get('ConfigMap', 'strake.app.memoless')).data.head);
    await cluster.patch('Secret', `strake-history.${id}.1.0`, { data: { memo: null } });
    const second = await own.start();
    await until(() => cluster.get('Secret', 'same'));
    await until(async () => (await valueIn(cluster, 'resized', 'size')) === '2');
    await until(async () => (await cluster.get('Secret', `strake-history.${id}.1.0`)).data.memo);
    const statuses = await Promise.all(['same', 'memoless', 'plain'].map((name) => kick(cluster, name)));

    expect(await passwords()).toEqual(before);
    expect((await cluster.strake(['app', 'diff', '-a', 'same'])).code).toBe(0);
    expect(statuses.map(({ revision }) => revision)).toEqual([1, 1, 1]);
    // One for the new size, and two to tell what chance made in the revision without a memo.
    expect(await second.metric('strake_renders_total')).toBe(3);
  });

  test("lookup sees what the App's account may, and the App's own work causes no render", async ({ cluster }) => {
    const [neighbour] = await Promise.all([neighbourOf(cluster), provideProgram('helm'), addDeployer(cluster)]);
    await Promise.all([cluster.create(configMap('shared')), neighbour.create(configMap('shared'))]);
    const template = (namespace) => `{{ $old := lookup "v1" "Secret" .Release.Namespace "db" }}
apiVersion: v1
kind: Secret
metadata: {name: db}
data:
  kept: {{ dig "data" "kept" (randAlphaNum 16 | b64enc) $old }}
  colour: {{ (lookup "v1" "ConfigMap" "${namespace}" "shared").data.colour | b64enc }}
  secrets: {{ len (lookup "v1" "Secret" .Release.Namespace "").items | toString | b64enc }}
`;
    const deployed = await settled(cluster, chartApp('db', template(cluster.namespace)));
    const kept = await valueIn(cluster, 'db', 'kept');
    expect((await kick(cluster, 'db')).revision).toBe(deployed.status.revision);

    await cluster.patch('ConfigMap', 'shared', { data: { colour: 'red' } });
    await kick(cluster, 'db');
    expect([await valueIn(cluster, 'db', 'colour'), await valueIn(cluster, 'db', 'kept')]).toEqual(['red', kept]);

    await cluster.apply(chartApp('db', template(neighbour.namespace)));
    expect(await untilFailure(cluster, 'db')).toMatch(/lookup is refused.*deployer/);
    // The caller is an administrator, and the preview shows what the controller would do.
    expect((await cluster.strake(['app', 'diff', '-a', 'db'])).stderr).toMatch(/lookup is refused.*deployer/);
  });

  test('an input that has become empty resets and prunes nothing', async ({ cluster }) => {
    const source = await startSource(cluster, yamlOf([configMap('downloaded')]));
    const repository = await prepare(cluster);
    await cluster.create(secret('placeholder', {}));
    await cluster.create(secret('values', { 'values.yaml': 'data: {colour: red}' }));
    await cluster.create(configMap('files', { 'a.yml': yamlOf([configMap('from-files')]) }));
    const base = (name) => ({ inline: { paths: { 'base.yml': yamlOf([configMap(name)]) } } });
    const valuesFrom = ['placeholder', 'values'].map((name) => ({ secretRef: { name } }));
    const fromFiles = { fetch: [base('b'), { inline: { pathsFrom: [{ configMapRef: { name: 'files' } }] } }] };
    const optional = [{ secretKeyRef: { name: 'values', optional: true } }];
    await cluster.create(release(repository, { forProvider: { valuesFrom: optional } }));
    await Promise.all([
      settled(cluster, app('valued', [configMap('a')], { template: [{ ytt: { valuesFrom } }] })),
      settled(cluster, app('inline', '', fromFiles)),
      settled(cluster, app('fetched', '', { fetch: [base('c'), ...source.fetch] })),
      untilRelease(cluster, isReady),
    ]);

    source.text = '\n';
    await cluster.patch('Secret', 'values', { data: null });
    await cluster.patch('ConfigMap', 'files', { data: { 'a.yml': '' } });
    await kick(cluster, 'fetched');

    expect(await untilFailure(cluster, 'valued')).toContain('the Secret values has no keys');
    expect(await untilFailure(cluster, 'inline')).toContain('the key a.yml of the ConfigMap files is empty');
    expect(await untilFailure(cluster, 'fetched')).toContain('spec.fetch[1]');
    await untilRelease(cluster, ({ failure }) => failure?.message.includes('has no keys'));
    expect((await cluster.get('ConfigMap', 'web')).data.colour).toBe('red');
    expect(await cluster.get('ConfigMap', 'downloaded')).toBeDefined();
    expect(await cluster.get('ConfigMap', 'from-files')).toBeDefined();

    const kapp = { rawOptions: ['--dangerous-allow-empty-list-of-resources=true'] };
    await settled(cluster, app('inline', '', { ...fromFiles, kapp }));
    expect(await cluster.get('ConfigMap', 'from-files')).toBeUndefined();
  });
});
