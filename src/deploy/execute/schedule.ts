import type { Barrier, Graph, Milestone } from '../order/graph.ts';

/** Tells the scheduler that a node's dependants may start, before the node's work has ended. */
export type Reach = (milestone: Milestone) => void;

/**
 * Runs each node as soon as its barriers are open. `perform` says whether it succeeded; whatever waits for a failed node
 * to settle is skipped. Resolves when nothing is running any more.
 */
export async function schedule<Node>(
  nodes: readonly Node[],
  graph: Graph<Node>,
  perform: (node: Node, reach: Reach) => Promise<boolean>,
): Promise<void> {
  const progress = new Map(nodes.map((node) => [node, { written: latch(), settled: latch() }]));
  const opened = new Map<Barrier<Node>, Promise<boolean>>();
  const open = (barrier: Barrier<Node>) => {
    const reached = () => Promise.all(barrier.members.map((member) => progress.get(member)?.[barrier.until].promise));
    const opening = opened.get(barrier) ?? reached().then((outcomes) => !outcomes.includes(false));
    opened.set(barrier, opening);
    return opening;
  };

  await Promise.all(
    [...progress].map(async ([node, { written, settled }]) => {
      const reach: Reach = (milestone) => {
        written.resolve(true);
        if (milestone === 'settled') settled.resolve(true);
      };
      const free = !(await Promise.all(graph.barriersOf(node).map(open))).includes(false);
      const succeeded = free && (await perform(node, reach));
      written.resolve(true);
      settled.resolve(succeeded);
    }),
  );
}

function latch(): { promise: Promise<boolean>; resolve(outcome: boolean): void } {
  let resolve = (_outcome: boolean) => {};
  const promise = new Promise<boolean>((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}

/** Lets `limit` calls run at once, and the others in the order that they came. */
export function limiter(limit: number): <Result>(work: () => Promise<Result>) => Promise<Result> {
  const queue = new Set<() => void>();
  let running = 0;
  return async (work) => {
    if (running >= limit) await new Promise<void>((admit) => queue.add(admit));
    else running++;
    try {
      return await work();
    } finally {
      const [next] = queue;
      if (next && queue.delete(next)) next();
      else running--;
    }
  };
}
