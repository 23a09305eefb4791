// The order of a run: apps by their needs, targets by their waves. Nothing here knows a cluster.
import { groupBy } from '../base/index.ts';

/** A need that names no node of the same list counts as met. */
export interface Node {
  name: string;
  needs: readonly string[];
}

/** Each node after all that it needs, and otherwise in the given order; or a cycle, with its first name again at its end. */
export function sortByNeeds<Item extends Node>(nodes: readonly Item[]): { order: Item[] } | { cycle: string[] } {
  const byName = new Map(nodes.map((node) => [node.name, node]));
  const placed = new Set<Item>();
  for (const root of nodes) {
    const trail = new Set([root]);
    for (const stack = [root]; stack.length > 0; ) {
      const node = stack.at(-1) ?? root;
      const next = node.needs.map((name) => byName.get(name)).find((needed) => needed && !placed.has(needed));
      if (next && trail.has(next))
        return { cycle: [...stack.slice(stack.indexOf(next)), next].map(({ name }) => name) };
      if (next) {
        stack.push(next);
        trail.add(next);
      } else {
        placed.add(node);
        trail.delete(node);
        stack.pop();
      }
    }
  }
  return { order: [...placed] };
}

/** The names of all that a node needs, directly or through others. */
export function allNeedsOf(node: Node, nodes: readonly Node[]): Set<string> {
  const byName = new Map(nodes.map((other) => [other.name, other]));
  const needed = new Set(node.needs);
  for (const name of needed) for (const further of byName.get(name)?.needs ?? []) needed.add(further);
  return needed;
}

/** Makes one node need another, unless that would close a cycle. It says whether the other now goes first. */
export function addNeed(nodes: readonly { name: string; needs: string[] }[], name: string, needed: string): boolean {
  const [node, other] = [name, needed].map((one) => nodes.find((candidate) => candidate.name === one));
  if (!node || !other || node === other || allNeedsOf(other, nodes).has(name)) return false;
  if (!node.needs.includes(needed)) node.needs.push(needed);
  return true;
}

/** The same nodes, each needing those that needed it: the order of deletion and of rollback. */
export function reversed<Item extends Node>(nodes: readonly Item[]): Item[] {
  const edges = nodes.flatMap(({ name, needs }) => needs.map((needed) => ({ name, needed })));
  const dependents = groupBy(edges, ({ needed }) => needed);
  return nodes
    .toReversed()
    .map((node) => ({ ...node, needs: dependents.get(node.name)?.map(({ name }) => name) ?? [] }));
}

/** The targets of each wave, lowest wave first. */
export function wavesOf<Item extends { wave: number }>(targets: readonly Item[]): Item[][] {
  return [...groupBy(targets, ({ wave }) => wave)].sort(([a], [b]) => a - b).map(([, wave]) => wave);
}

/** `held`: its work chose not to go on. `skipped`: its work never began. */
export type Outcome = { state: 'done' | 'held' | 'skipped' } | { state: 'failed'; error: unknown };

/**
 * Starts each node's work once all that it needs is done, side by side. The work gives false to hold back the nodes that
 * need it. After a failure nothing new starts, unless `keepGoing`, and it ends only when all work under way has.
 * The nodes must have no cycle.
 */
export async function runByNeeds<Item extends Node>(
  nodes: readonly Item[],
  work: (node: Item) => Promise<boolean>,
  { keepGoing = false } = {},
): Promise<Map<string, Outcome>> {
  const sorted = sortByNeeds(nodes);
  if ('cycle' in sorted) throw new Error(`a cycle cannot be run: ${sorted.cycle.join(', ')}`);
  const running = new Map<string, Promise<Outcome>>();
  let halted = false;
  const run = async (node: Item): Promise<Outcome> => {
    const before = await Promise.all(node.needs.flatMap((name) => running.get(name) ?? []));
    if (halted || before.some(({ state }) => state !== 'done')) return { state: 'skipped' };
    try {
      return { state: (await work(node)) ? 'done' : 'held' };
    } catch (error) {
      halted = !keepGoing;
      return { state: 'failed', error };
    }
  };
  for (const node of sorted.order) running.set(node.name, run(node));
  return new Map(await Promise.all(Array.from(running, async ([name, outcome]) => [name, await outcome] as const)));
}
