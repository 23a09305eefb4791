import fc from 'fast-check';
import { expect, test } from 'vitest';
import { schedule } from '../../src/deploy/execute/schedule.ts';
import { Graph } from '../../src/deploy/order/graph.ts';

const nodes = [0, 1, 2, 3, 4, 5, 6];
const barrier = fc.record({
  members: fc.subarray(nodes, { maxLength: 3 }),
  waiters: fc.subarray(nodes, { maxLength: 3 }),
  until: fc.constant('settled'),
});
const edgesOf = (barriers) =>
  barriers.flatMap(({ members, waiters }) =>
    members.flatMap((from) => waiters.filter((to) => to !== from).map((to) => [from, to])),
  );
const edgesIn = (graph) =>
  nodes.flatMap((to) => graph.barriersOf(to).flatMap(({ members }) => members.map((from) => [from, to])));

function reaches(edges, from, to) {
  const reached = new Set(edges.filter(([start]) => start === from).map(([, end]) => end));
  for (const node of reached) for (const [start, end] of edges) if (start === node) reached.add(end);
  return reached.has(to);
}

test('a cycle is found exactly when there is one, and what is printed is one', () => {
  const property = fc.property(fc.array(barrier, { maxLength: 5 }), (barriers) => {
    const graph = new Graph();
    for (const required of barriers) graph.require(required);
    const edges = edgesOf(barriers);

    const cycle = graph.findCycle();

    expect(cycle !== undefined).toBe(nodes.some((node) => reaches(edges, node, node)));
    for (let i = 1; i < (cycle?.length ?? 0); i++) expect(edges).toContainEqual([cycle[i], cycle[i - 1]]);
    expect(cycle?.[0]).toBe(cycle?.at(-1));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('a preferred edge is dropped only where it would close a cycle, and the rest are run in order', async () => {
  const property = fc.asyncProperty(fc.array(barrier, { maxLength: 8 }), async (barriers) => {
    const graph = new Graph();
    for (const preferred of barriers) graph.prefer(preferred);
    const kept = edgesIn(graph);
    const ran = [];

    await schedule(nodes, graph, async (node) => ran.push(node) > 0);

    expect(ran.toSorted()).toEqual(nodes);
    for (const [from, to] of kept) expect(ran.indexOf(from)).toBeLessThan(ran.indexOf(to));
    for (const [from, to] of edgesOf(barriers)) expect(reaches(kept, from, to) || reaches(kept, to, from)).toBe(true);
  });
  await fc.assert(property, { seed: 2, numRuns: 300 });
});

test('what waits for a failed node is skipped, and what was only polite is not', async () => {
  const graph = new Graph();
  graph.require({ members: ['fails'], waiters: ['needs it'], until: 'settled' });
  graph.require({ members: ['fails'], waiters: ['polite'], until: 'written' });
  const ran = [];

  await schedule(['needs it', 'polite', 'fails'], graph, async (node) => ran.push(node) && node !== 'fails');

  expect(ran).toEqual(['fails', 'polite']);
});
