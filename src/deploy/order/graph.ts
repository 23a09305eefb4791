import { appendTo } from '../../base/index.ts';

/** `written`: the request has been made, or is held up by something other than order. `settled`: healthy, or gone. */
export type Milestone = 'written' | 'settled';

/** The waiters start once all members have reached a milestone. Edges go through barriers, so n × m of them cost n + m. */
export interface Barrier<Node> {
  members: readonly Node[];
  waiters: readonly Node[];
  until: Milestone;
}

export class Graph<Node> {
  readonly #before = new Map<Node, Barrier<Node>[]>();
  readonly #after = new Map<Node, Barrier<Node>[]>();

  /** The barriers that a node waits at. */
  barriersOf(node: Node): readonly Barrier<Node>[] {
    return this.#before.get(node) ?? [];
  }

  /** Adds edges that must hold. A node never waits for itself. */
  require({ members, waiters, until }: Barrier<Node>): void {
    const memberSet = new Set(members);
    this.#add({ members, waiters: waiters.filter((waiter) => !memberSet.has(waiter)), until });
    for (const waiter of waiters.filter((node) => memberSet.has(node))) {
      this.#add({ members: members.filter((member) => member !== waiter), waiters: [waiter], until });
    }
  }

  /** Adds edges, but for exactly those that would close a cycle. */
  prefer({ members, waiters, until }: Barrier<Node>): void {
    if (members.length === 0 || waiters.length === 0) return;
    const earlier = this.#reach(members, this.#before, 'members');
    this.#add({ members, waiters: waiters.filter((waiter) => !earlier.has(waiter)), until });
    for (const waiter of waiters.filter((node) => earlier.has(node))) {
      const later = this.#reach([waiter], this.#after, 'waiters');
      this.#add({ members: members.filter((member) => !later.has(member)), waiters: [waiter], until });
    }
  }

  /** Nodes that each wait for the next, the last being the first again; or undefined. */
  findCycle(): Node[] | undefined {
    const closedBarriers = new Map([...this.#before].map(([node, barriers]) => [node, barriers.length]));
    const missing = new Map<Barrier<Node>, number>();
    const free = [...this.#after.keys()].filter((node) => !closedBarriers.has(node));
    for (const node of free) {
      for (const barrier of this.#after.get(node) ?? []) {
        missing.set(barrier, (missing.get(barrier) ?? barrier.members.length) - 1);
        if (missing.get(barrier) !== 0) continue;
        for (const waiter of barrier.waiters) {
          closedBarriers.set(waiter, (closedBarriers.get(waiter) ?? 0) - 1);
          if (closedBarriers.get(waiter) === 0) free.push(waiter);
        }
      }
    }

    // Every node that is still stuck waits for another such node, so following them must come round.
    const isStuck = (node: Node) => (closedBarriers.get(node) ?? 0) > 0;
    const trail = new Set<Node>();
    let node = [...closedBarriers.keys()].find(isStuck);
    while (node !== undefined && !trail.has(node)) {
      trail.add(node);
      node = this.barriersOf(node)
        .flatMap(({ members }) => members)
        .find(isStuck);
    }
    return node === undefined ? undefined : [...[...trail].slice([...trail].indexOf(node)), node];
  }

  #add(barrier: Barrier<Node>): void {
    if (barrier.members.length === 0 || barrier.waiters.length === 0) return;
    for (const member of barrier.members) appendTo(this.#after, member, barrier);
    for (const waiter of barrier.waiters) appendTo(this.#before, waiter, barrier);
  }

  /** The starting nodes, and all that can be reached from them in one direction. */
  #reach(from: readonly Node[], edges: Map<Node, Barrier<Node>[]>, side: 'members' | 'waiters'): Set<Node> {
    const nodes = new Set(from);
    const passed = new Set<Barrier<Node>>();
    for (const node of nodes) {
      for (const barrier of edges.get(node) ?? []) {
        if (passed.has(barrier)) continue;
        passed.add(barrier);
        for (const next of barrier[side]) nodes.add(next);
      }
    }
    return nodes;
  }
}
