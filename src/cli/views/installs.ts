import type { InstallState, InstallSummary, RepositoryInstalls } from '../../installs/index.ts';
import { colors, printNotice } from '../output.ts';
import { cell } from './reconciled.ts';

const paints: Record<InstallState, (text: string) => string> = {
  ready: colors.green,
  deployed: colors.dim,
  progressing: colors.yellow,
  paused: colors.yellow,
  deleting: colors.yellow,
  unhealthy: colors.red,
  failed: colors.red,
  stuck: colors.red,
};

/** Of an install that is only known to be deployed, the health is unknown. */
function healthOf(state: InstallState): string {
  return state === 'deployed' ? 'unknown' : state;
}

export function formatHealthOf({ state, cause }: InstallSummary, width?: number): string {
  return paints[state](healthOf(state)) + (cause ? `: ${cell(cause, width)}` : '');
}

export function summaryAsJson({ id: _, state, latest, catalogKind: __, digest: ___, ...summary }: InstallSummary) {
  const { revision, status, startedAt: deployedAt } = latest ?? {};
  return { ...summary, revision, status, deployedAt, health: healthOf(state) };
}

/** Says which installs a change to their repository reaches. */
export function printRepositoryInstalls(
  { installs, isComplete }: RepositoryInstalls,
  fate: 'changed' | 'deleted',
): void {
  const namesOf = (follow: boolean) =>
    installs.flatMap(({ namespace, name, follows }) => (follows === follow ? `${namespace}/${name}` : [])).join(', ');
  const [followers, others] = [namesOf(true), namesOf(false)];
  if (followers && fate === 'changed') printNotice('notice', `these installs follow the repository: ${followers}`);
  if (followers && fate === 'deleted')
    printNotice('warning', `these installs keep running, but lose their repository: ${followers}`);
  if (others) printNotice('warning', `these installs may depend on it, but do not follow it: ${others}`);
  if (!isComplete) printNotice('notice', 'you may not list all the installs that could depend on it');
}
