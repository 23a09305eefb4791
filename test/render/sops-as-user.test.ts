import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { generateX25519Identity, identityToRecipient } from 'age-encryption';
import { afterEach, beforeAll, expect, vi } from 'vitest';
import { connect, decrypt, parseManifests } from '../../src/library/index.ts';
import { parseYaml, refuseCiphertext } from '../../src/manifest/index.ts';
import { mergeValues } from '../../src/render/index.ts';
import { test } from '../support/cluster.ts';
import { strake } from '../support/strake.ts';
import { configMap, failure, folderOf, rendered, secret, usePrograms, yaml } from './support.ts';

const identity = await generateX25519Identity();
const recipient = await identityToRecipient(identity);
const stranger = await generateX25519Identity();
const values = 'password: hunter2-and-more\n';
const onlyData = ['--encrypted-regex', '^(stringData|spec)$'];

beforeAll(() => usePrograms('sops', 'helm'));
afterEach(() => vi.unstubAllEnvs());

function encrypt(text, flags = [], name = 'a.yml') {
  const args = ['--disable-version-check', '-e', '--age', recipient, ...flags, name];
  return execFileSync('sops', args, { cwd: folderOf({ [name]: text }), encoding: 'utf8' });
}

/** A user with nothing but these variables, and no sops program unless PATH is among them. */
function beUser(variables) {
  const unset = { SOPS_AGE_KEY: '', SOPS_AGE_KEY_FILE: '', XDG_CONFIG_HOME: '', PATH: '', HOME: folderOf() };
  for (const [name, value] of Object.entries({ ...unset, ...variables })) vi.stubEnv(name, value);
}

const keysAt = (path) => folderOf({ [path]: `# mine\n${identity}\n` });

test.for([
  ['SOPS_AGE_KEY', () => ({ SOPS_AGE_KEY: `${stranger}\n${identity}` })],
  ['SOPS_AGE_KEY_FILE', () => ({ SOPS_AGE_KEY: stranger, SOPS_AGE_KEY_FILE: join(keysAt('k'), 'k') })],
  ['XDG_CONFIG_HOME', () => ({ SOPS_AGE_KEY_FILE: '/absent', XDG_CONFIG_HOME: keysAt('sops/age/keys.txt') })],
  ['the sops program', () => ({ SOPS_AGE_KEY_CMD: `echo ${identity}`, PATH: process.env.PATH })],
])('a file is opened through %s', async ([, variables]) => {
  const files = [encrypt(values), encrypt(JSON.stringify(parseYaml(values, '')[0]), [], 'a.json')];
  beUser(variables());
  for (const text of files) expect(parseYaml(await decrypt(text, 'a'), '')).toEqual([{ password: 'hunter2-and-more' }]);
});

test('without its key a file is refused by name, and a SopsSecret passes as it is', async () => {
  const sopsSecret = {
    ...secret('a'),
    apiVersion: 'isindir.github.com/v1alpha3',
    kind: 'SopsSecret',
    spec: { a: 'b' },
  };
  const [file, forOperator] = [encrypt(values), encrypt(yaml(sopsSecret), onlyData)];
  beUser({ SOPS_AGE_KEY: stranger });

  const error = await failure(decrypt(file, 'prod.yml'));
  expect([error.at.file, error.message, error.details[0]]).toEqual([
    'prod.yml',
    expect.stringContaining('sops'),
    `it is encrypted to age ${recipient}`,
  ]);
  expect(await decrypt(forOperator, 'a.yml')).toBe(forOperator);
  parseManifests(forOperator, 'a.yml').forEach(refuseCiphertext);
});

test('ciphertext is refused wherever a template has put it, but not as a whole file', () => {
  const file = encrypt(values);
  const [{ password }] = parseYaml(file, '');
  const check = (resource) => () => parseManifests(yaml(resource), 'a.yml').forEach(refuseCiphertext);
  const marked = { name: 'a', annotations: { 'strake.dev/keep-encrypted': 'true' } };

  expect(check(secret('a', { p: password }))).toThrow('stringData.p of the Secret is still encrypted by sops');
  expect(check({ ...secret('a'), data: { p: btoa(password) } })).toThrow('data.p');
  expect(check(configMap('a', { url: `db://me:${password}@db` }))).toThrow('data.url');
  expect(check(configMap('a', { 'a.sops.yml': file }))).not.toThrow();
  expect(check({ ...secret('a', { p: password }), metadata: marked })).not.toThrow();
});

test("encrypted values are refused for an App's step and for a release", async () => {
  const file = encrypt(values);
  const step = { ytt: { valuesFrom: [{ secretRef: { name: 'v' } }] } };
  const error = await failure(rendered([step], {}, { secrets: { v: { 'v.yml': file } } }));
  expect([error.at.file, error.message]).toEqual(['Secret/v/v.yml', expect.stringMatching(/encrypted by sops/)]);
  expect(() => mergeValues([{ name: 'v.yml', content: file }])).toThrow('encrypted by sops');
});

test('-f, --values, --data-values-file and the library deploy what a file holds in the clear', async ({ cluster }) => {
  const login = (name, flags) => encrypt(yaml(secret(name, { p: 'hunter2-and-more' })), flags);
  const cwd = folderOf({
    'app/.sops.yaml': 'creation_rules: []\n',
    'app/whole.yml': login('whole'),
    'v.yml': encrypt(values),
    'c/Chart.yaml': { apiVersion: 'v2', name: 'c', version: '1.0.0' },
    'c/templates/s.yaml': yaml(secret('chart', { p: '{{ .Values.password }}' })),
  });
  const env = { SOPS_AGE_KEY: identity };
  const input = [yaml(configMap('plain')), login('piped', onlyData)].join('---\n');
  const parsed = parseManifests(login('library', onlyData), 'a.yml');
  vi.stubEnv('SOPS_AGE_KEY', identity);
  const library = connect({ kubeconfig: cluster.kubeconfig });

  const [, , { stdout }] = await Promise.all([
    cluster.strake(['deploy', '-a', 'files', '-f', 'app', '-f', '-', '-y'], { cwd, env, input }),
    cluster.strake(['deploy', '-a', 'chart', '--chart', './c', '--values', 'v.yml', '-y'], { cwd, env }),
    strake(['template', '--data-values-file', 'v.yml', '--data-values-inspect'], { cwd, env }),
    library
      .app('library')
      .deploy(parsed)
      .finally(() => library.close()),
  ]);

  expect(stdout).toBe(values);
  for (const name of ['whole', 'piped', 'chart', 'library'])
    expect((await cluster.get('Secret', name))?.data, name).toEqual({ p: btoa('hunter2-and-more') });
});
