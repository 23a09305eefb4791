import type { InstallState, InstallSummary } from '../../installs/index.ts';
import { colors } from '../output.ts';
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
