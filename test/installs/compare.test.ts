import { expect, test } from 'vitest';
import { diffLines } from '../../src/deploy/index.ts';
import { compareInstalls } from '../../src/installs/index.ts';
import { keyOf } from '../../src/manifest/index.ts';
import { Mask } from '../../src/mask/index.ts';

function side(namespace: string, { values = [], objects = [], unread = [] } = {}) {
  return {
    ...{ namespace, unread, config: [], gaps: [] },
    values: values.map((text) => ({ name: 'given', secret: true, text })),
    objects: objects.map(([kind, body, metadata]) => ({
      ...{ apiVersion: 'v1', kind, ...body },
      metadata: { namespace, name: 'web', ...metadata },
    })),
  };
}

async function compare(first: object, second: object) {
  const { values, objects } = await compareInstalls(side('eu', first), side('us', second), new Mask());
  const changed = (fields) =>
    [...diffLines(fields)].flatMap(([sign, text]) => (sign === ' ' ? [] : `${sign} ${text.trim()}`));
  return { values: changed(values.fields), objects: objects.diffs.flatMap(({ fields }) => changed(fields)) };
}

const masked = (key: string) => [`- ${key}: (masked)`, `+ ${key}: (masked, changed)`];
const shown = (key: string, [one, other]: string[]) => [`- ${key}: ${one}`, `+ ${key}: ${other}`];
const texts = ['first.example.com', 'other.example.com'];

test.for([
  { name: 'a number is shown', key: 'replicas', pair: ['1', '3'], values: shown('replicas', ['1', '3']) },
  { name: 'what an ordinary object shows is shown', key: 'host', kind: 'ConfigMap', values: shown('host', texts) },
  { name: 'what no object shows is masked', key: 'host', values: masked('host') },
  { name: 'what a Secret holds is masked', key: 'host', kind: 'Secret', values: masked('host') },
  { name: 'a credential is masked wherever it went', key: 'apiToken', kind: 'ConfigMap', values: masked('apiToken') },
  { name: 'a short credential is masked', key: 'pin', pair: ['4711', '1234'], values: masked('pin') },
  {
    name: 'a password that is a common word is masked',
    key: 'password',
    pair: ['secret', 'password'],
    values: masked('password'),
  },
  { name: 'a short word that no object shows is masked', key: 'admin', pair: ['tiger', 'ab'], values: masked('admin') },
])('of values, $name', async ({ key, pair = texts, kind, values }) => {
  const [first, second] = pair.map((value) => ({
    values: [`${key}: ${value}`],
    objects: kind ? [[kind, { data: { [key]: kind === 'Secret' ? btoa(value) : value } }]] : [],
  }));

  expect(await compare(first, second)).toEqual({ values, objects: kind ? values : [] });
});

test('the items of a list are masked, with the names that they go by', async () => {
  const [first, second] = ['[{name: tiger, value: ab}]', '[{name: puma}, {name: tiger, value: cd}]'];
  const { values } = await compare({ values: [`users: ${first}`] }, { values: [`users: ${second}`] });

  expect(values).not.toEqual([]);
  expect(values.join()).not.toMatch(/tiger|puma|ab|cd/);
});

test('values count as they add up, however they are split', async () => {
  const split = { values: ['web: {replicas: 1, debug: true}', '---\n# nothing\n---\nweb: {replicas: 2}'] };

  expect((await compare(split, { values: ['web: {debug: true, replicas: 2}'] })).values).toEqual([]);
});

test.for(['a.b=SECRET\nc=1\n', 'broken: [SECRET'])(
  'what is no map of values is compared, and masked: %j',
  async (text) => {
    const [first, second] = texts.map((secret) => ({ values: [text.replace('SECRET', secret)] }));
    const { values } = await compare(first, second);

    expect(values).not.toEqual([]);
    expect(values.join()).not.toContain('example');
  },
);

test('an address that a cluster assigned is no difference, and one that was asked for is', async () => {
  const service = (clusterIP: string, metadata = {}) => ({ objects: [['Service', { spec: { clusterIP } }, metadata]] });
  const asked = { managedFields: [{ manager: 'strake', fieldsV1: { 'f:spec': { 'f:clusterIP': {} } } }] };

  expect((await compare(service('10.0.0.1'), service('10.0.0.2'))).objects).toEqual([]);
  expect((await compare(service('10.0.0.1'), service('None', asked))).objects.join()).toContain('clusterIP: None');
});

test('an object that may not be read on one side is not said to be missing there', async () => {
  const first = side('eu', { objects: [['Secret'], ['ConfigMap']] });
  const unread = [keyOf({ group: '', kind: 'Secret', namespace: 'us', name: 'web' })];
  const { objects } = await compareInstalls(first, side('us', { unread }), new Mask());

  expect(objects.diffs).toMatchObject([{ key: expect.stringContaining('ConfigMap'), action: 'delete' }]);
});
