import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { generateHybridIdentity, generateX25519Identity, identityToRecipient } from 'age-encryption';
import fc from 'fast-check';
import { generateKey } from 'openpgp';
import { beforeAll, describe, expect, test } from 'vitest';
import { parseYaml, toYaml } from '../../src/manifest/index.ts';
import { strake } from '../support/strake.ts';
import { app, chart, configMap, failure, filesIn, folderOf, rendered, secret, usePrograms, yaml } from './support.ts';

const ageKey = async () => {
  const identity = await generateX25519Identity();
  return { identity, recipient: await identityToRecipient(identity) };
};
const [mine, second, third] = await Promise.all([ageKey(), ageKey(), ageKey()]);
const step = (extra = {}) => ({ sops: { age: { privateKeysSecretRef: { name: 'keys' } }, ...extra } });
const withKeys = (...keys) => ({
  secrets: { keys: { 'key.txt': `# a key\n${keys.map((key) => key.identity).join('\n')}\n` } },
});

beforeAll(() => usePrograms('sops', 'helm'));

function sops(args, files, env = {}) {
  const cwd = folderOf(files);
  const options = { cwd, env: { PATH: process.env.PATH, HOME: cwd, SOPS_AGE_KEY: mine.identity, ...env } };
  return execFileSync('sops', ['--disable-version-check', ...args], { ...options, encoding: 'utf8', stdio: 'pipe' });
}

const encrypt = (text, flags = [], name = 'a.yml') =>
  sops(['-e', '--age', mine.recipient, ...flags, name], { [name]: text });
const decrypt = (text, options = withKeys(mine), name = 'a.sops.yml') => rendered([step()], { [name]: text }, options);

const awkward = `# about the file
password: hunter2-and-more # beside
list:
  # first
  - 1
  - nested: 1.5e30
    # deep
    flag: true
  - null
  - ""
  - [1.0, 0.00000001, "0644", "yes"]
when: 2020-01-02T03:04:05Z
lines: |
  "quoted" \\ é \u2028
  #ENC[not,type:comment]
10: ten
2: two
open_unencrypted:
  # in the clear
  numbers: [1.0, 1.5e30, 0.000000015, -7, 0644]
  words: [yes, "true", true, ~, "", 'it''s']
  when: 2020-01-02T03:04:05.100+02:00
  lines: |
    one
    two
# at the end
---
second: document
`
  .replace('10:', '"10":')
  .replace('\n2:', '\n"2":')
  .replace(' \u2028', '');

describe('reads what sops wrote as sops does', () => {
  test.for([
    { name: 'everything encrypted', flags: [] },
    { name: 'encrypted_regex', flags: ['--encrypted-regex', '^(password|nested)$'] },
    { name: 'unencrypted_regex', flags: ['--unencrypted-regex', '(?i)LIST|when'] },
    { name: 'encrypted_suffix', flags: ['--encrypted-suffix', 'word'] },
    { name: 'unencrypted_suffix', flags: ['--unencrypted-suffix', 'st'] },
    { name: 'unencrypted_comment_regex', flags: ['--unencrypted-comment-regex', 'deep'] },
    { name: 'encrypted_comment_regex', flags: ['--encrypted-comment-regex', 'about'] },
    { name: 'mac_only_encrypted', flags: ['--mac-only-encrypted', '--encrypted-regex', '^(password|list)$'] },
    { name: 'two spaces of indent', flags: ['--indent', '2'] },
  ])('$name', async ({ flags }) => {
    const encrypted = encrypt(awkward, flags);
    const theirs = sops(['-d', 'a.yml'], { 'a.yml': encrypted });

    const { documents, output } = await decrypt(encrypted);

    const comments = (text) => text.match(/# [a-z ]+$/gm).sort();
    expect(documents).toEqual(parseYaml(theirs, 'theirs'));
    expect(comments(output.text)).toEqual(comments(theirs));
  });

  test('JSON, with keys that JavaScript would reorder', async () => {
    const text = '{"b": [1.5, null, true, "x\\ny"], "10": 1, "2": {"a": ""}, "n_unencrypted": [1e30, 1e-7, "s"]}';
    const { documents } = await decrypt(encrypt(text, [], 'a.json'), withKeys(mine), 'a.sops.json');
    expect(documents).toEqual([JSON.parse(text)]);
  });

  test('any values', async () => {
    const leaf = fc.oneof(
      fc.string({ unit: 'grapheme' }),
      fc.integer(),
      fc.boolean(),
      fc.double({ noNaN: true, min: 1e-9, max: 1e9 }),
    );
    const values = fc.sample(fc.dictionary(fc.stringMatching(/^k[a-z: #]{0,5}$/), fc.array(leaf)), {
      seed: 4,
      numRuns: 60,
    });
    const document = JSON.parse(JSON.stringify({ sealed: values, open_unencrypted: values }));
    expect((await decrypt(encrypt(toYaml(document)))).documents).toEqual([document]);
  });

  test.for([
    { name: 'CRLF', save: (text) => text.replaceAll('\n', '\r\n') },
    { name: 'a byte order mark', save: (text) => `\ufeff${text}` },
    { name: 'UTF-16', save: (text) => Buffer.from(`\ufeff${text}`, 'utf16le') },
    { name: 'markers around it', save: (text) => `---\n${text}---\n` },
  ])('a file saved with $name', async ({ save }) => {
    const { documents } = await decrypt(save(encrypt('a: b\nc_unencrypted: |\n  d\n')));
    expect(documents).toEqual([{ a: 'b', c_unencrypted: 'd\n' }]);
  });

  test('a post-quantum key, with dates and with comments beside keys and items', async () => {
    const identity = await generateHybridIdentity();
    const text = 'day: 2020-01-02 # a\nlist: # b\n  - x # c\n  - z\nopen_unencrypted: {day: 2020-01-02, hex: 0x1F}\n';
    const sealed = sops(['-e', '--age', await identityToRecipient(identity), 'a.yml'], { 'a.yml': text });

    const { documents } = await decrypt(sealed, withKeys({ identity }));

    expect(documents).toEqual(
      parseYaml(sops(['-d', 'a.yml'], { 'a.yml': sealed }, { SOPS_AGE_KEY: identity }), 'a.yml'),
    );
  });

  test('key groups, of which enough must open', async () => {
    const key_groups = [mine, second, third].map(({ recipient }) => ({ age: [recipient] }));
    const files = { '.sops.yaml': { creation_rules: [{ shamir_threshold: 2, key_groups }] }, 'a.yml': 'a: b\n' };
    const encrypted = sops(['-e', 'a.yml'], files);

    expect((await decrypt(encrypted, withKeys(third, mine))).documents).toEqual([{ a: 'b' }]);
    expect((await failure(decrypt(encrypted, withKeys(second)))).message).toContain('open 1 of the 2 key groups');
  });

  test.for([{ type: 'rsa', rsaBits: 2048 }, { type: 'ecc' }])('a PGP key of type $type', async (kind) => {
    const generate = () => generateKey({ ...kind, userIDs: [{ name: 'test' }], format: 'object' });
    const [{ privateKey, publicKey }, other] = await Promise.all([generate(), generate()]);
    // Given a key ring, sops needs no gpg.
    const GNUPGHOME = folderOf({ 'pubring.gpg': publicKey.write() });
    const encrypted = sops(
      ['-e', '--pgp', publicKey.getFingerprint().toUpperCase(), 'a.yml'],
      { 'a.yml': 'a: b\n' },
      { GNUPGHOME },
    );

    const template = [{ sops: { pgp: { privateKeysSecretRef: { name: 'keys' } } } }];
    const keys = { 'a.asc': other.privateKey.armor(), 'b.asc': privateKey.armor() };
    // Through the bundled program, which loads this library from outside the bundle.
    const input = yaml(
      app({ fetch: [{ inline: { paths: { 'a.sops.yaml': encrypted } } }], template }),
      secret('keys', keys),
    );
    expect(await strake(['render', '-f', '-'], { input })).toMatchObject({ stdout: 'a: "b"\n', stderr: '' });
  });
});

describe('refuses a file that was changed', () => {
  const lineOf = (text, key) => text.match(new RegExp(`^${key}: (.*)$`, 'm'))[1];
  test.for([
    {
      name: 'a value in the clear',
      change: (text) => text.replace('replicas_unencrypted: 1', 'replicas_unencrypted: 2'),
    },
    { name: 'a removed value', change: (text) => text.replace(/^user: .*\n/m, '') },
    {
      name: 'a value moved to another key',
      change: (text) => text.replace(lineOf(text, 'user'), lineOf(text, 'password')),
    },
    { name: 'a value put in the clear', change: (text) => text.replace(lineOf(text, 'user'), 'admin') },
    { name: 'an added value', change: (text) => `extra_unencrypted: x\n${text}` },
    { name: 'another date', change: (text) => text.replace(/lastmodified: "\d/, 'lastmodified: "1') },
  ])('$name', async ({ change }) => {
    const encrypted = encrypt('user: admin\npassword: hunter2\nreplicas_unencrypted: 1\n');
    const error = await failure(decrypt(change(encrypted)));
    expect(error).toMatchObject({ code: 'unverified', at: { file: 'a.sops.yml' } });
    expect(error.text).not.toMatch(/admin|hunter2/);
  });
});

test('names the recipients when no key fits, and shows no key', async () => {
  const error = await failure(decrypt(encrypt('a: b\n'), withKeys(second)));
  expect(error.code).toBe('unauthorized');
  expect(error.text).toContain(mine.recipient);
  expect(error.text).not.toContain(second.identity);
});

test('says when a file is not encrypted, or the Secret holds no key', async () => {
  expect((await failure(decrypt('a: b\n'))).message).toContain('not encrypted by sops');
  expect((await failure(decrypt('a: b\n', { secrets: { keys: { k: 'nothing' } } }))).message).toContain('no age key');
});

test('decrypts only under its paths, for the next step, and leaves the fetched folder as it was', async () => {
  const files = {
    ...chart(['password: {{ .Values.password }}'], 'chart/'),
    'prod/values.sops.yml': encrypt('password: hunter2\n'),
    'prod/.sops.yaml': 'creation_rules: []\n',
    'other/values.sops.yml': 'for: someone else\n',
  };
  const folder = folderOf(files);
  const before = filesIn(folder);

  const helm = { helmTemplate: { path: 'chart', valuesFrom: [{ path: 'prod/values.yml' }] } };
  const { documents } = await rendered([step({ paths: ['prod'] }), helm], folder, withKeys(mine));

  expect(documents[0].data).toEqual({ password: 'hunter2' });
  expect(filesIn(join(folder))).toEqual(before);
});

test('decrypts the output of the step before it', async () => {
  const files = { 'a.yml': encrypt(yaml(configMap('a', { x: 'y' }), configMap('b'))), 'c.yml': configMap('c') };
  const { documents } = await rendered([{ kbld: {} }, step()], files, withKeys(mine));
  expect(documents).toEqual([configMap('a', { x: 'y' }), configMap('b'), configMap('c')]);
});

test('keeps decrypted values out of a later error', async () => {
  const files = {
    ...chart(['x: {{ fail (printf "bad %s" .Values.password) }}']),
    'v.sops.yml': encrypt('password: hunter2\n'),
  };
  const helm = { helmTemplate: { valuesFrom: [{ path: 'v.yml' }] } };
  const error = await failure(rendered([step(), helm], files, withKeys(mine)));
  expect(error.message).toContain('bad (masked)');
});
