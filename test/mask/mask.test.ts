import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { StrakeError } from '../../src/base/index.ts';
import { parseYaml, toYaml } from '../../src/manifest/index.ts';
import { Mask } from '../../src/mask/index.ts';

function maskOf(file: string | Buffer, key = 'values.yaml') {
  const mask = new Mask();
  mask.addFile(file, key);
  return mask;
}

const base64 = (text) => Buffer.from(text).toString('base64');

test('in a Secret of any size, a value is masked where it is encoded anew', () => {
  const lines = Array.from({ length: 1000 }, (_, index) => createHash('sha256').update(`${index}`).digest('hex'));
  const mask = maskOf(lines.join('\n'), 'keys');
  for (const prefix of ['', 'a', 'ab']) expect(mask.text(`got ${base64(prefix + lines[999])}.`)).toBe('got (masked).');
  expect(mask.text(base64('nothing that is secret'))).toBe(base64('nothing that is secret'));
});

test('a file that is too large to be parsed still has its values masked, and not its keys or comments', () => {
  const filler = '# nothing of interest\n'.repeat(20_000);
  const mask = maskOf(
    `${filler}password: "open \\"sesame"\nendpoint_2: postgres://ann:Tr0ub4dor@db\nlicence: AB-1234-XY`,
  );
  expect(mask.text('endpoint_2 of interest: open "sesame, Tr0ub4dor, AB-1234-XY')).toBe(
    'endpoint_2 of interest: (masked), (masked), (masked)',
  );
});

test('what is added after the first use is masked, and so is all from before', () => {
  const digits = createHash('shake256', { outputLength: 1_100_000 }).update('seed').digest('hex');
  const mask = new Mask();
  mask.addFile(`password: open sesame\n${digits.replace(/.{80}/g, '$&\n')}`);
  mask.addFile('login: first-one');
  mask.addCredential('second-one');
  mask.text('');
  mask.addSecret({ data: { password: base64('third') } });

  const said = [digits.slice(80, 160), 'open sesame', 'first-one', 'second-one', 'third'];

  expect(said.map(mask.text)).toEqual(said.map(() => '(masked)'));
});

test('megabytes of secrets have each word masked: whole, within a word, cut short and encoded', () => {
  const digits = createHash('shake256', { outputLength: 1_200_000 }).update('seed').digest('hex');
  const [short, long] = [`x${digits.slice(0, 9)}`, digits.slice(100, 200)];
  const mask = new Mask();
  const file = `${short}\n${long}\npassword: open sesame\n${digits.slice(200).replace(/.{80}/g, '$&\n')}`;
  mask.addSecret({ data: { file: base64(file) } });

  const said = [
    short,
    `a${short}b`,
    long,
    `${long.slice(0, 50)}…`,
    base64(long),
    'open sesame',
    'x0123456789 is public',
  ];

  expect(said.map(mask.text)).toEqual([
    ...['(masked)', 'a(masked)b', '(masked)', '(masked)…', '(masked)', '(masked)'],
    'x0123456789 is public',
  ]);
});

test('a small file whose aliases multiply is not expanded, and its values are still masked', () => {
  const levels = Array.from({ length: 16 }, (_, at) => `a${at + 1}: &a${at + 1} [*a${at}, *a${at}]`);
  const file = ['a0: &a0 [Tr0ub4dor]', ...levels].join('\n');
  expect(() => parseYaml(file, 'values.yaml', { aliasGrowth: 100 })).toThrow(/aliases expand to too much/);
  expect(maskOf(file).text('got Tr0ub4dor')).toBe('got (masked)');
});

describe('a value is masked', () => {
  const forms = {
    'as it is': (value) => value,
    'in JSON': (value) => JSON.stringify(value).slice(1, -1),
    'in JSON within JSON': (value) => JSON.stringify(JSON.stringify(value).slice(1, -1)).slice(1, -1),
    "in Go's JSON": (value) =>
      JSON.stringify(value)
        .slice(1, -1)
        .replace(/[<>&]/g, (one) => `\\u00${one.charCodeAt(0).toString(16)}`),
    "in YAML's single quotes": (value) => value.replaceAll("'", "''"),
    'in a path': encodeURIComponent,
    'in a query': (value) => new URLSearchParams({ p: value }).toString().slice(2),
    'in HTML': (value) => value.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('"', '&#34;'),
    'in base64': base64,
  };
  const values = fc
    .string({ minLength: 4, maxLength: 80, unit: fc.constantFrom(...'abXY019 "\'\\/%&<+=#:-é€😀') })
    .map((text) => `x${text}y`);

  test.for(Object.entries(forms))('%s', ([, form]) => {
    const property = fc.property(values, (password) => {
      expect(maskOf(toYaml({ password })).text(`got (${form(password)}) here`)).toBe('got ((masked)) here');
    });
    fc.assert(property, { seed: 13, numRuns: 100 });
  });

  test.for(['', 'u', 'us', 'user:'])('in the base64 of a longer text that begins with "%s"', (lead) => {
    const shown = maskOf('password: Swordfish1234').text(base64(`${lead}Swordfish1234@db`));
    expect(shown.replace('(masked)', '').length).toBeLessThanOrEqual(base64(lead).length + 7);
  });

  const key = '-----BEGIN KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSj\nAgEAAoIBAQC7==\n-----END KEY-----\n';
  test.for([
    ['inside a word', 'a: hunter2', 'xhunter2y', 'x(masked)y'],
    ['where it was cut', 'a: Swordfish1234', 'bad `Swordfi...`, or Swor…', 'bad `(masked)...`, or (masked)…'],
    ['where it was cut without a mark', 'token: k3Jf9sLq0aZx7PwM', 'k3Jf9sLq0aZx, 0aZx7PwM', '(masked), (masked)'],
    ['where it was cut in an escape', 'a: open sesame', 'got open%20ses%6…', 'got (masked)%6…'],
    ['line by line', toYaml({ tls: key }), 'read AgEAAoIBAQC7== at 3', 'read (masked) at 3'],
    ['on one line', toYaml({ a: 'one  two\nsix' }), 'said one two six', 'said (masked)'],
    ['as written', 'a: 0x1F2E3D4C', '1 | a: 0x1F2E3D4C', '1 | a: (masked)'],
    ['as read', 'a: 0x1F2E3D4C', 'got 523124044', 'got (masked)'],
    ['in a file that does not parse', 'a: !!int swordfish', 'cannot decode `swordfish`', 'cannot decode `(masked)`'],
    ['in code', 'p = "open \\"sesame"', 'fail: open "sesame', 'fail: (masked)'],
    ['in a template', '#@ p = "hunter2"\n#@ fail(p)', 'fail: hunter2', 'fail: (masked)'],
    ['out of an address', 'url: postgres://shop:p%40ss@db/shop', 'wrong password p@ss', 'wrong password (masked)'],
    ['out of a connection string', 'dsn: Server=db;Password=tiger;', 'tiger is wrong', '(masked) is wrong'],
    ['out of a nested file', toYaml({ ini: '[db]\nlogin = abc\npassword = tiger' }), 'not tiger', 'not (masked)'],
    ['if short, under a telling key', 'pin: 4711', 'pin 4711, port 47110', 'pin (masked), port 47110'],
    ['if short, as a variable', 'env: [{name: DB_PASSWORD, value: abc}]', 'abc abcd', '(masked) abcd'],
    ['if short and no word', 'a: x9$Q', 'got x9$Q', 'got (masked)'],
    ['if a longer word', 'a: swordfish', 'got swordfish', 'got (masked)'],
  ])('%s', ([, file, text, shown]) => {
    expect(maskOf(file).text(text)).toBe(shown);
  });

  test.for(['abc: def', '#abc123', '[abc', '0123456', 'true!', 'a,b=c'])('if it is the password %s alone', (value) => {
    expect(maskOf(`${value}\n`, 'password').text(`got ${value} here`)).toBe('got (masked) here');
  });

  test('in UTF-16, and in bytes that are no text', () => {
    const bytes = Buffer.from([1, 0xff, 0xfe, 0x80, 0, 9, 8, 7, 6]);
    expect(maskOf(Buffer.from('\ufeffa: hunter2\r\n', 'utf16le')).text('hunter2')).toBe('(masked)');
    expect(maskOf(bytes, 'store.jks').text(bytes.toString('base64'))).toBe('(masked)');
  });
});

describe('what stays readable', () => {
  test('ordinary settings, and all keys', () => {
    const file = `debug: true\nreplicas: 3\nlevel: info\nport: 8080\nmemory: 128Mi\ntag: v1.27.3\nuser: admin
environment: production\npullPolicy: IfNotPresent\nalerts: warning\nlabels: {}\nscript: |\n  on\ntoken: ""`;
    const message = `${file}\nlast warning: 0 of 3 pods ready: true, information, reproduction`;
    expect(maskOf(file).text(message)).toBe(message);
  });

  test('a name, though the value is masked by itself', () => {
    const mask = maskOf('prefix: acme-shop');
    mask.allowName('acme-shop-web');
    expect(mask.text('pod acme-shop-web-5d8f: no user acme-shop')).toBe('pod acme-shop-web-5d8f: no user (masked)');
  });

  test("a kubeconfig's server, and not its token", () => {
    const clusters = [{ name: 'remote', cluster: { server: 'https://remote.test:6443' } }];
    const mask = maskOf(
      toYaml({ kind: 'Config', clusters, users: [{ name: 'deployer', user: { token: 'abc.def' } }] }),
    );
    expect(mask.text('https://remote.test:6443 refused abc.def')).toBe('https://remote.test:6443 refused (masked)');
  });

  test('codes and keys beside free text, and what was masked before', () => {
    const mask = maskOf('a: applied\nb: masked');
    const event = mask.fields({ type: 'applied', cause: 'still applied', details: ['applied'] });
    expect(event).toEqual({ type: 'applied', cause: 'still (masked)', details: ['(masked)'] });
    expect(mask.fields(event)).toBe(event);
  });
});

test('an error keeps its class and its code, and loses its cause', () => {
  const cause = new Error('hunter2');
  const error = maskOf('a: hunter2').error(
    new StrakeError('bad hunter2', { code: 'limit', waysOn: ['hunter2'], cause }),
  );

  expect(error).toBeInstanceOf(StrakeError);
  expect(error).toMatchObject({ code: 'limit', message: 'bad (masked)', waysOn: ['(masked)'] });
  expect(error.cause).toBeUndefined();
  expect(error.stack).not.toContain('hunter2');
});

test('nothing is read until there is a text to mask', async () => {
  const [mask, calls] = [new Mask(), []];
  mask.add(new Proxy({ a: 'hunter2' }, { ownKeys: (target) => calls.push('parse') && Object.keys(target) }));
  mask.addLater(async () => {
    if (calls.push('load') === 2) throw new Error('the server is away');
  });

  mask.fields({ type: 'planned', changes: [], unchanged: 3 });
  expect(calls).toEqual([]);
  mask.text('hunter2');
  mask.text('again');
  expect([await mask.complete(), await mask.complete(), await mask.complete()]).toEqual([false, true, true]);
  expect(calls).toEqual(['parse', 'load', 'load']);
});

// Work that grew with the product of text and secrets would not end in time here.
test('many similar secrets, and texts that almost hold them, are no trap', () => {
  const similar = Array.from({ length: 5000 }, (_, index) => `k${index}: ${'a'.repeat(20)}${index}`);
  const traps = ['a', '://a:', ' ', 'key=', '\\'].map((part) => part.repeat(20_000 / part.length));
  const mask = maskOf([...similar, ...traps.map((trap, index) => `t${index}: x${trap}x`)].join('\n'));

  for (const trap of traps) expect(mask.text(`${trap}\n${'a'.repeat(20)}7 `)).toMatch(/\(masked\) $/);
});
