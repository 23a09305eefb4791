import fc from 'fast-check';
import { expect, test } from 'vitest';
import { allNeedsOf, reversed, runByNeeds, sortByNeeds, wavesOf } from '../../src/stacks/schedule.ts';

/** `'a:bc b c'` is an `a` that needs `b` and `c`. */
const nodesOf = (text: string) => text.split(' ').map((node) => ({ name: node[0], needs: [...node.slice(2)] }));
const namesOf = (nodes) => nodes.map(({ name }) => name).join('');

test.for([
  ['a b c', 'abc'],
  ['a:c b c:b', 'bca'],
  ['a:bc b:d c:d d', 'dbca'],
  ['a:x', 'a'],
  ['a:a', ['a', 'a']],
  ['a:b b:c c:d d:b', ['b', 'c', 'd', 'b']],
])('%s is sorted as %j', ([graph, expected]) => {
  const { order, cycle } = sortByNeeds(nodesOf(graph));

  expect(cycle ?? namesOf(order)).toEqual(expected);
});

test('a chain of ten thousand is sorted without running out of stack', () => {
  const chain = Array.from({ length: 10_000 }, (_, index) => ({ name: `${index}`, needs: [`${index + 1}`] }));

  expect(sortByNeeds(chain).order[0].name).toBe('9999');
});

test('waves go by their numbers', () => {
  const targets = [10, 2, 10, -1].map((wave, index) => ({ name: 'abcd'[index], wave }));

  expect(wavesOf(targets).map(namesOf)).toEqual(['d', 'b', 'ac']);
});

/** Graphs without a cycle, in any order, whose nodes say how their work ends. */
const graphs = fc
  .array(fc.tuple(fc.array(fc.nat(), { maxLength: 3 }), fc.constantFrom('done', 'done', 'done', 'held', 'failed')))
  .map((rows) =>
    rows.map(([picks, ends], at) => ({ name: `${at}`, ends, needs: at ? picks.map((n) => `${n % at}`) : [] })),
  )
  .chain((nodes) => fc.shuffledSubarray(nodes, { minLength: nodes.length }));

test('in reverse, a node comes before all that it needs', () => {
  const property = fc.property(graphs, (nodes) => {
    const order = sortByNeeds(reversed(nodes)).order.map(({ name }) => name);
    for (const node of nodes)
      for (const name of allNeedsOf(node, nodes)) expect(order.indexOf(node.name)).toBeLessThan(order.indexOf(name));
  });
  fc.assert(property, { seed: 14 });
});

test('under any timing, work starts after its needs, never after a failure, and is all over at the end', async () => {
  const property = fc.asyncProperty(graphs, fc.scheduler(), fc.boolean(), async (nodes, scheduler, keepGoing) => {
    const [states, wrongs] = [new Map(), []];
    const work = async ({ name, needs, ends }) => {
      if (needs.some((needed) => states.get(needed) !== 'done')) wrongs.push(`${name} began too early`);
      if (!keepGoing && [...states.values()].includes('failed')) wrongs.push(`${name} began after a failure`);
      states.set(name, 'running');
      await scheduler.schedule(Promise.resolve());
      states.set(name, ends);
      if (ends === 'failed') throw new Error(name);
      return ends === 'done';
    };

    const outcomes = await scheduler.waitFor(runByNeeds(nodes, work, { keepGoing }));

    expect(wrongs).toEqual([]);
    const halted = !keepGoing && [...states.values()].includes('failed');
    for (const { name, needs } of nodes) {
      expect(outcomes.get(name).state).toBe(states.get(name) ?? 'skipped');
      if (!halted) expect(states.has(name)).toBe(needs.every((needed) => states.get(needed) === 'done'));
    }
  });
  await fc.assert(property, { seed: 14 });
});

test('apps that do not need each other run side by side', async () => {
  const log = [];
  await runByNeeds(nodesOf('a b c:a'), async ({ name }) => {
    log.push(name);
    await new Promise((resolve) => setTimeout(resolve, name === 'b' ? 30 : 0));
    return log.push(`/${name}`) > 0;
  });

  expect(log.slice(0, 4)).toEqual(['a', 'b', '/a', 'c']);
});
