// Argo CD's annotations. Its sync waves are honoured as order; its hooks are not, and are named in a warning.
import { groupBy } from '../../base/index.ts';
import { nameOf, type Resource } from '../../manifest/index.ts';
import type { Want } from '../prepare/want.ts';
import type { Barrier } from './graph.ts';
import type { Task } from './task.ts';

const waveAnnotation = 'argocd.argoproj.io/sync-wave';
const hookAnnotation = 'argocd.argoproj.io/hook';

/** Undefined where the annotation is not a whole number. */
function waveOf({ metadata }: Resource): number | undefined {
  const text = metadata.annotations?.[waveAnnotation] ?? '0';
  return /^[-+]?\d+$/.test(text) ? Number(text) : undefined;
}

/**
 * The tasks in groups, from the lowest wave to the highest. `containers` are the barriers from each Namespace and CRD to
 * what it holds: a container moves forward to the first wave that needs it.
 */
export function wavesOf(tasks: readonly Task[], containers: readonly Barrier<Task>[]): Task[][] {
  const waves = new Map(tasks.map((task) => [task, waveOf(task.resource) ?? 0]));
  for (const { members, waiters } of containers) {
    const first = waiters.reduce((least, task) => Math.min(least, waves.get(task) ?? least), Number.POSITIVE_INFINITY);
    for (const container of members) waves.set(container, Math.min(first, waves.get(container) ?? first));
  }
  const groups = groupBy(tasks, (task) => waves.get(task) ?? 0);
  return [...groups].sort(([a], [b]) => a - b).map(([, wave]) => wave);
}

const mostNamed = 10;

export function argoWarnings(wants: readonly Want[]): string[] {
  const hookOf = ({ resource }: Want) => resource.metadata.annotations?.[hookAnnotation];
  const warning = (text: string, names: readonly string[]) => {
    const more = names.length > mostNamed ? ` and ${names.length - mostNamed} more` : '';
    return names.length > 0 ? [`${text}: ${names.slice(0, mostNamed).join(', ')}${more}`] : [];
  };
  return [
    ...warning(
      "Argo CD's hooks are deployed as ordinary objects, whatever their phase",
      wants.filter(hookOf).map((want) => `${nameOf(want.identity)} (${hookOf(want)})`),
    ),
    ...warning(
      `${waveAnnotation} is not a whole number, and counts as 0`,
      wants.filter(({ resource }) => waveOf(resource) === undefined).map(({ identity }) => nameOf(identity)),
    ),
  ];
}
