import { expect, test } from 'vitest';
import { affects } from '../../src/stacks/outputs.ts';
import { contestedClaims, isCovered, orderByFootprints } from '../../src/stacks/plan/claims.ts';
import { callsUnrepeatable } from '../../src/stacks/plan/renders.ts';

const namespace = (name: string) => `/Namespace//${name}`;
const object = (place: string) => `/ConfigMap/${place}`;
const create = (key: string) => ({ key, action: 'create' });

/** A new app in the namespace `home`, which exists unless `makes` names it. */
const app = (name, { home = 'default', claims = [], makes = [], deletes = [], needs = [] } = {}) => ({
  ...{ name, namespace: home, claims, needs },
  changes: [...[...makes, ...claims].map(create), ...deletes.map((key) => ({ key, action: 'delete' }))],
});

test('an object has one app, and a Namespace any number', () => {
  const apps = ['a', 'b'].map((name) => app(name, { claims: [namespace('x'), object('x/same'), object(`x/${name}`)] }));

  expect([...contestedClaims(apps)]).toEqual([[object('x/same'), apps]]);
});

const inX = { home: 'x', makes: [namespace('x')] };

test.for([
  ['two apps make their namespace side by side', [app('a', inX), app('b', inX)], { a: [], b: [] }],
  [
    'a manifest of the namespace goes first',
    [app('a', inX), app('b', { claims: [namespace('x')] })],
    { a: ['b'], b: [] },
  ],
  [
    'of two manifests, the first',
    ['a', 'b'].map((name) => app(name, { claims: [namespace('x')] })),
    { a: [], b: ['a'] },
  ],
  [
    "an object waits for another app's namespace",
    [app('a', { claims: [object('x/o')] }), app('b', inX)],
    { a: ['b'], b: [] },
  ],
  [
    'an object is taken over before it is pruned',
    [app('a', { deletes: [object('x/o')] }), app('b', { claims: [object('x/o')] })],
    { a: ['b'], b: [] },
  ],
])('%s', ([, apps, needs]) => {
  expect(orderByFootprints(apps)).toEqual([]);
  expect(Object.fromEntries(apps.map(({ name, needs }) => [name, needs]))).toEqual(needs);
});

test('a manifest of a namespace cannot come after an app that is in it', () => {
  const apps = [app('a', inX), app('b', { claims: [namespace('x')], needs: ['a'] })];

  expect(orderByFootprints(apps)).toEqual([{ late: namespace('x'), of: 'b', user: 'a' }]);
});

const update = { key: object('x/o'), action: 'update' };

test.for([
  ['less than was approved', [], [update], true],
  ['another object', [create(object('x/p'))], [create(object('x/o'))], false],
  ['a deletion in place of an update', [{ ...update, action: 'delete' }], [update], false],
  ['a replacement', [{ ...update, replaces: true }], [update], false],
  ['more data', [{ ...update, data: ['a', 'b'] }], [{ ...update, data: ['a'] }], false],
  [
    'a Namespace that has become empty',
    [{ key: namespace('x'), action: 'delete' }],
    [{ key: namespace('x'), action: 'release' }],
    true,
  ],
  ['an object that was to be kept', [{ ...update, action: 'delete' }], [{ ...update, action: 'release' }], false],
])('whether an approval covers %s', ([, changes, approved, expected]) => {
  expect(isCovered(changes, approved)).toBe(expected);
});

test.for([
  [['data', 'host'], ['data', 'host'], true],
  [['data'], ['data', 'host'], true],
  [['data', 'port'], ['data', 'host'], false],
  [['spec', 'ports', { name: 'web' }, 'port'], ['spec', 'ports', 0, 'port'], true],
  [['metadata', 'labels', 'version'], ['status', 'url'], false],
  [['spec', 'type'], ['status', 'url'], true],
])('a change of %j may change %j: %s', ([changed, read, expected]) => {
  expect(affects(changed, read)).toBe(expected);
});

test.for([
  ['password: {{ randAlphaNum 20 }}', true],
  ['{{- $ca := genCA "x" 365 }}', true],
  ['{{ list 1 2\n | shuffle }}', true],
  ['# now with lookup\nname: {{ .Release.Name }}', false],
])('%j makes a render unrepeatable: %s', ([text, expected]) => {
  expect(callsUnrepeatable(text)).toBe(expected);
});
