import fc from 'fast-check';
import { expect } from 'vitest';
import { recordedConfig } from '../../src/deploy/config/config.ts';
import { schedule } from '../../src/deploy/execute/schedule.ts';
import { order } from '../../src/deploy/order/order.ts';
import { identityOf, originNamed } from '../../src/manifest/index.ts';
import { test } from '../support/cluster.ts';
import { appIn, configMap, deployment, kapp, namespace } from './support.ts';

const inWave = (wave, more = {}) => ({ annotations: { 'argocd.argoproj.io/sync-wave': String(wave), ...more } });

/** The names in the order in which the tasks end. Each takes a turn of the event loop, so none overtakes its gates. */
async function sequenceOf(resources, operation = 'upsert') {
  const tasks = resources.map((resource) => {
    const identity = identityOf(resource);
    return { resource, identity, operation, type: identity, origin: originNamed('test'), step: { action: 'keep' } };
  });
  const ended = [];
  await schedule(tasks, order(tasks, recordedConfig([])), async ({ identity }) => {
    await new Promise(setImmediate);
    return Boolean(ended.push(identity.name));
  });
  return ended;
}

test.for([
  {
    name: 'a wave goes before the defaults, which hold within it',
    resources: [configMap('late', {}, inWave(10)), deployment('web', inWave(2)), configMap('early', {}, inWave('+2'))],
    applied: ['early', 'web', 'late'],
  },
  {
    name: 'no annotation and a bad one are wave 0',
    resources: [configMap('c', {}, inWave(1)), deployment('b', inWave('soon')), configMap('a', {}, inWave(-1))],
    applied: ['a', 'b', 'c'],
  },
  {
    name: 'a Namespace moves to the first wave that needs it',
    resources: [configMap('b', {}, inWave(1)), namespace('ns', inWave(5)), configMap('a', {}, { namespace: 'ns' })],
    applied: ['ns', 'a', 'b'],
  },
])('$name', async ({ resources, applied }) => {
  expect(await sequenceOf(resources)).toEqual(applied);
  expect(await sequenceOf(resources, 'delete')).toEqual(applied.toReversed());
});

test("a change rule of kapp's wins over a wave", async () => {
  const first = configMap('first', {}, inWave(2, kapp({ 'change-group': 'example.com/first' })));
  const second = configMap(
    'second',
    {},
    inWave(1, kapp({ 'change-rule': 'upsert after upserting example.com/first' })),
  );

  expect(await sequenceOf([second, first])).toEqual(['first', 'second']);
});

test('objects of any kinds go in the order of their waves', async () => {
  const object = fc.tuple(fc.integer({ min: -3, max: 12 }), fc.boolean());
  const property = fc.asyncProperty(fc.array(object, { maxLength: 30 }), async (objects) => {
    const resources = objects.map(([wave, runs], index) =>
      runs ? deployment(`${index}`, inWave(wave)) : configMap(`${index}`, {}, inWave(wave)),
    );
    const waves = (await sequenceOf(resources)).map((index) => objects[index][0]);
    expect(waves).toEqual(objects.map(([wave]) => wave).sort((a, b) => a - b));
  });
  await fc.assert(property, { seed: 1, numRuns: 50 });
});

test("a wave waits until the one before is healthy, and Argo CD's hooks are named", async ({ cluster }) => {
  const hook = configMap('later', {}, inWave(1, { 'argocd.argoproj.io/hook': 'PostSync' }));
  const broken = deployment('web', { node: { 'fail-pull': 'true' } });

  const { code, stderr } = await appIn(cluster).tryDeploy([hook, broken], ['--wait-timeout', '2s']);

  expect([code, await cluster.get('ConfigMap', 'later')]).toEqual([1, undefined]);
  expect(stderr).toMatch(/Argo CD's hooks .*ConfigMap \S*later \(PostSync\)/);
});
