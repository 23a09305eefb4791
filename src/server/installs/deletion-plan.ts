import type { DeletionReview } from '../../installs/index.ts';
import { type Key, parseKey } from '../../manifest/index.ts';
import { expected } from '../expected.ts';
import type { DeletionEntry, DeletionPlan } from './wire.ts';

/** Each object once, and data first: a claim that goes with a workload is listed itself. */
export function deletionPlanOf({ digest, changes, gaps, obstacles }: DeletionReview): DeletionPlan {
  const entryOf = (key: Key, reason?: string): DeletionEntry => {
    const { kind, namespace, name } = parseKey(key);
    return { key, kind, namespace, name, reason };
  };
  const lost = new Map<Key, DeletionEntry>();
  for (const { key: holder, data = [] } of changes) {
    const { kind, name } = parseKey(holder);
    for (const key of data) {
      if (key === holder || !lost.has(key))
        lost.set(key, {
          ...entryOf(key, key === holder ? undefined : `it goes with ${kind} ${name}`),
          holdsData: true,
        });
    }
  }
  const others = changes.filter(({ key }) => !lost.has(key));
  // The reason of a change that takes data along only names that data again.
  const having = (...actions: string[]) =>
    others.flatMap(({ key, action, reason, data }) =>
      actions.includes(action) ? entryOf(key, data ? undefined : reason) : [],
    );
  const isClaim = ({ kind }: DeletionEntry) => Number(kind === 'PersistentVolumeClaim');
  return {
    ...{ digest, gaps },
    goes: [...lost.values(), ...having('delete')],
    stays: having('release').sort((a, b) => isClaim(b) - isClaim(a)),
    hooks: having('create', 'update', 'adopt'),
    obstacles: obstacles.map(expected),
  };
}
