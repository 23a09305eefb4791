import { expect, test } from 'vitest';
import { refuseEmptied } from '../../src/installs/desired/emptied-inputs.ts';
import { withDeployedValues } from '../../src/installs/desired/generated-values.ts';
import { configMap, secret } from '../controller/support.ts';

const encoded = (p) => ({ ...secret('db', undefined), data: { p: btoa(p) } });
const config = (host, password) => configMap('db', { url: `db://me:${password}@${host}` });
const stamped = (time) => configMap('db', { at: `deployed ${time}` });

test.for([
  {
    name: 'a password is kept, beside a value that has changed',
    renders: ['a1', 'b2'].map((p) => [encoded(p), configMap('size', { n: '2' })]),
    deployed: [configMap('size', { n: '1' }), encoded('old')],
    result: [encoded('old'), configMap('size', { n: '2' })],
  },
  {
    name: 'stringData is found in data',
    renders: ['a1', 'b2'].map((p) => [secret('db', { p })]),
    deployed: [encoded('old')],
    result: [secret('db', { p: 'old' })],
  },
  {
    name: 'a name made by chance is kept',
    renders: ['a1', 'b2'].map((suffix) => [configMap(`init-${suffix}`)]),
    deployed: [configMap('other-x'), configMap('init-old')],
    result: [configMap('init-old')],
  },
  {
    name: 'a time is kept',
    renders: ['01.5', '01.9'].map((second) => [stamped(`2030-01-02 03:04:${second}`)]),
    deployed: [stamped('2029-11-12 13:14:15.6')],
    result: [stamped('2029-11-12 13:14:15.6')],
  },
  {
    name: 'a password within a text is kept',
    renders: ['a1', 'b2'].map((p) => [config('one', p)]),
    deployed: [config('one', 'old')],
    result: [config('one', 'old')],
  },
  {
    name: 'nothing is kept if that text has changed',
    renders: ['a1', 'b2'].map((p) => [encoded(p), config('two', p)]),
    deployed: [encoded('old'), config('one', 'old')],
  },
  {
    name: 'nothing is kept if a new object holds chance',
    renders: ['a1', 'b2'].map((p) => [encoded(p), config('one', p)]),
    deployed: [encoded('old')],
  },
])('$name', ({ renders: [first, second], deployed, result }) => {
  expect(withDeployedValues(first, second, deployed)).toEqual(result);
});

const keyless = { name: 'the Secret v', holds: 'values', isKeyless: true };
const blank = (secret) => ({ name: `the key values.yaml of the Secret ${secret}`, holds: 'values' });

test.for([
  ['a Secret that has lost its keys', keyless, [], true],
  ['a key that has lost its content', blank('v'), [], true],
  ['a placeholder', keyless, [keyless.name], false],
  ["an install's own blank values", blank('shop-store-values'), [], false],
  ['a Secret without keys, of unknown past', keyless, undefined, true],
  ['a blank key, of unknown past', blank('v'), undefined, false],
])('whether %s is refused', ([, input, before, isRefused]) => {
  const check = expect(() => refuseEmptied([input], before, { namespace: 'store', name: 'shop' }));
  (isRefused ? check : check.not).toThrow(input.name);
});
