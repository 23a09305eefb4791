import { counted, formatDuration, groupBy, printable } from '../../base/index.ts';
import type { Branch, HealthState } from '../../deploy/index.ts';
import { parseKey } from '../../manifest/index.ts';
import { colors, formatTable } from '../output.ts';

type State = HealthState['state'];

const paints: Record<State, (text: string) => string> = {
  ready: colors.green,
  waiting: colors.yellow,
  idle: colors.yellow,
  unknown: colors.yellow,
  failed: colors.red,
  missing: colors.red,
  foreign: colors.red,
};

export function formatState(state: State): string {
  return paints[state](state);
}

export function formatStanding(health: HealthState): string {
  return formatState(health.state) + (health.state === 'ready' ? '' : `: ${printable(health.cause)}`);
}

/** `7 objects: 5 ready, 1 waiting, 1 missing`. */
export function formatTally(states: readonly State[]): string {
  const tally = groupBy(states, (state) => state);
  const parts = Object.entries(paints).flatMap(([state, paint]) => {
    const count = tally.get(state as State)?.length;
    return count ? paint(`${count} ${state}`) : [];
  });
  return [counted(states.length, 'object'), parts.join(', ')].filter(Boolean).join(': ');
}

/** A row for each object, with lines that lead from an owner to what it made. */
export function formatTrees(trees: readonly Branch[], now: number): string {
  const rowsOf = ({ key, object, health, children }: Branch, twig = '', trunk = ''): string[][] => {
    const { namespace, kind, name } = parseKey(key);
    const created = object?.metadata.creationTimestamp;
    const row = [
      twig ? '' : namespace || colors.dim('(cluster)'),
      colors.dim(twig) + printable(`${kind} ${name}`),
      created ? formatDuration(now - Date.parse(created)) : '',
      formatStanding(health),
    ];
    const below = children.flatMap((child, index) => {
      const isLast = index === children.length - 1;
      return rowsOf(child, `${trunk}${isLast ? '└─' : '├─'} `, `${trunk}${isLast ? '  ' : '│ '} `);
    });
    return [row, ...below];
  };
  return formatTable(
    ['NAMESPACE', 'OBJECT', 'AGE', 'HEALTH'],
    trees.flatMap((tree) => rowsOf(tree)),
  );
}
