import { join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { mergeValues } from '../../src/render/index.ts';
import { escapeReferences, substitute } from '../../src/stacks/file/references.ts';
import { composeStack } from '../../src/stacks/helmfile/compose.ts';
import { gapsOf } from '../../src/stacks/helmfile/fields.ts';
import { secretTest, splitSecrets, wordsOf } from '../../src/stacks/helmfile/secrets.ts';
import { targetsOf } from '../../src/stacks/helmfile/targets.ts';
import { folderOf } from '../support/files.ts';

const publicWords = new Set(wordsOf('https shop example.com admin 1 3 a b name db_password'));
const isSecret = secretTest(publicWords, ['image'], { DB_PASSWORD: 'Shop-1', DB_NAME: 'shop', OTHER_TOKEN: 'a' });

/** Each state is what `helmfile build` prints for a file. */
function convert(states, name = 'default') {
  const folder = folderOf({ 'web/Chart.yaml': {}, 'plain/a.yaml': {} });
  const evaluated = states.map(({ releases, ...fields }) => ({
    file: join(folder, 'helmfile.yaml'),
    fields,
    releases: releases.map((own) => ({ chart: './web', ...own })).map((own) => ({ written: own, embedded: own })),
  }));
  const pathOf = (path) => `./${relative(folder, path)}`;
  const conversion = { pathOf, isSecret, namespaceOf: () => 'team' };
  return targetsOf({ name, context: undefined, states: evaluated }, conversion);
}

test.for([
  ['https://shop.example.com', 'url', false],
  ['s3cr3tfromvault', 'url', true],
  [btoa('admin'), 'user', true],
  ['admin', 'adminPassword', true],
  ['', 'adminPassword', false],
  ['admin', 'db_pass', true],
  ['name=admin Shop-1', 'dsn', true],
  ['shop-3 a', 'dsn', false],
  ['https://admin:admin@example.com', 'url', true],
  ['f3d0498', 'image.tag', false],
  ['f3d0498', 'imageTag', true],
  ['ref+vault://a/b', 'image.tag', true],
])('whether %s under %s may be a secret', ([value, path, expected]) => {
  expect(isSecret(value, path.split('.'))).toBe(expected);
});

test('the clear and the secret part of values merge into the whole', () => {
  const env = [{ name: 'DB_PASSWORD', value: 'admin' }];
  const values = { db: { user: 'admin', pin: 4711, off: null, none: {} }, env, hosts: ['shop'] };
  const { clear, secret } = splitSecrets(values, isSecret);
  expect(secret).toEqual({ db: { pin: 4711 }, env });
  expect(mergeValues([clear, secret].map((part) => ({ name: '', content: JSON.stringify(part) })))).toEqual(values);
});

test.for([true, false])('text that looks like a reference comes back as it was (in a file: %s)', (keepsForeign) => {
  const texts = ['{HOME}', '{vars.a}', `\${vars.a}`, `$\${target.name}`, '{a{b}}'].map((text) => `$${text}`);
  const values = { texts, ...Object.fromEntries(texts.map((text) => [text, `a ${text}`])) };
  const place = { within: () => place };
  const scope = { target: { name: 't' }, vars: new Map(), keepsForeign };
  expect(substitute(escapeReferences(values, scope), scope, place)).toEqual(values);
});

test.for([
  [{ wait: true, atomic: false, labels: { a: 'b' }, createNamespace: true }, []],
  [{ atomic: true }, [['atomic', false]]],
  [{ settingOfTheFuture: 1 }, [['settingOfTheFuture', false]]],
  [{ postRenderer: 'x' }, [['postRenderer', true]]],
  [{ args: ['--set a=b'] }, [['args', true]]],
  [{ hooks: [{ events: ['presync'], command: 'sh' }] }, [['presync hook', false]]],
])('what is named as lost of %j', ([settings, expected]) => {
  const gaps = gapsOf(settings).map(({ text, disables = false }) => [text, disables]);
  expect(gaps).toEqual(expected.map(([word, disables]) => [expect.stringContaining(word), disables]));
});

const repositories = [
  { name: 'http', url: 'https://me:hunter2@h.test/charts' },
  { name: 'oci', url: 'h.test/charts', oci: true, plainHttp: true },
];

test.for([
  ['web', { chart: './web' }],
  ['./plain', { files: ['./plain'], enabled: false }],
  ['http/db', { chart: { repository: 'https://h.test/charts', name: 'db', version: '1.0.0' } }],
  ['oci/a/db', { chart: { repository: 'oci://h.test/charts', name: 'a/db', plainHttp: true } }],
  ['oci://h.test/db', { chart: { name: 'oci://h.test/db', version: '1.0.0' } }],
  [
    'git::https://u:hunter2@h.test/a/b.git@charts/db?ref=v1',
    { chart: { name: 'git::https://h.test/a/b.git//charts/db?ref=v1' } },
  ],
])('the chart %s', ([chart, fields]) => {
  const converted = convert([{ repositories, releases: [{ name: 'db', chart, version: '1.0.0' }] }]);
  expect(converted.targets[0].apps[0].fields).toMatchObject({ namespace: 'team', ...fields });
  expect(JSON.stringify(converted)).not.toContain('hunter2');
});

test('contexts become targets, and needs keep the order of releases and of files', () => {
  const { targets, findings } = convert([
    { helmDefaults: { kubeContext: 'eu' }, releases: [{ name: 'crds' }, { name: 'operator', needs: ['crds'] }] },
    {
      environments: { default: { kubeContext: 'eu' } },
      renderedvalues: { extra: { enabled: false } },
      releases: [
        { name: 'db', namespace: 'a' },
        { name: 'db', namespace: 'b' },
        { name: 'shop', needs: ['a/db', 'us//mirror'] },
        { name: 'mirror', kubeContext: 'us' },
        { name: 'extra', condition: 'extra.enabled' },
        { name: 'old', installed: false },
      ],
    },
  ]);
  expect(targets.map(({ name, apps }) => [name, apps.map((app) => `${app.name}<${app.fields.needs ?? ''}`)])).toEqual([
    ['default-eu', ['crds<', 'operator<crds', 'db<operator', 'shop<db']],
    ['default-us', ['mirror<']],
  ]);
  expect(findings.map(({ subject }) => subject).sort()).toEqual(['db', 'old', 'shop']);
});

test('what environments share is said once', () => {
  const environment = (name, releases) => convert([{ helmDefaults: { kubeContext: name }, releases }], name).targets;
  const shop = (replicas) => ({
    name: 'shop',
    values: [{ url: 'shop' }, { replicas }],
    set: [{ name: 'a', value: 'a,b' }],
  });
  const { stack } = composeStack('all', [
    ...environment('test', [shop(1), { name: 'tools' }]),
    ...environment('live', [shop(3)]),
  ]);
  expect(stack.spec).toEqual({
    targets: [
      { name: 'test', context: 'test', wave: 1, overrides: { shop: { values: [{ replicas: 1 }] } } },
      {
        name: 'live',
        context: 'live',
        wave: 2,
        overrides: { shop: { values: [{ replicas: 3 }] }, tools: { enabled: false } },
      },
    ],
    apps: [
      { name: 'shop', namespace: 'team', chart: './web', values: [{ url: 'shop' }], set: ['a=a\\,b'] },
      { name: 'tools', namespace: 'team', chart: './web' },
    ],
  });
});
