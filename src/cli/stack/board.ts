// All apps on all targets, as one table that a terminal redraws.
import { stripVTControlCharacters } from 'node:util';
import { formatDuration, groupBy, printable } from '../../base/index.ts';
import type { AppState } from '../../stacks/index.ts';
import { colors, formatTable, mask } from '../output.ts';
import { keepDrawing, spinnerAt } from '../views/live-progress.ts';
import { objectName } from '../views/object-name.ts';
import { type AppProgress, type RunState, soakLine } from './run-state.ts';

/** `rank` decides which rows stay when the screen is too small for all: the lowest. */
const looks: Record<AppState, { sign?: string; color: keyof typeof colors; words: string; rank: number }> = {
  failed: { sign: '✗', color: 'red', words: 'failed', rank: 0 },
  deploying: { color: 'cyan', words: 'deploying', rank: 1 },
  testing: { color: 'cyan', words: 'testing', rank: 1 },
  deleting: { color: 'cyan', words: 'deleting', rank: 1 },
  'rolling-back': { color: 'yellow', words: 'rolling back', rank: 1 },
  'rolled-back': { sign: '↩', color: 'yellow', words: 'rolled back', rank: 2 },
  held: { sign: '‖', color: 'yellow', words: 'stopped', rank: 2 },
  planning: { color: 'dim', words: 'planning', rank: 2 },
  pending: { sign: '·', color: 'dim', words: 'pending', rank: 3 },
  deployed: { sign: '✓', color: 'green', words: 'deployed', rank: 4 },
  deleted: { sign: '✓', color: 'green', words: 'deleted', rank: 4 },
  unchanged: { sign: '✓', color: 'dim', words: 'unchanged', rank: 5 },
  skipped: { sign: '-', color: 'dim', words: 'untouched', rank: 5 },
};

/** As wide as `rolling back 10/20`, so that the columns stay where they are. */
const cellWidth = 20;

export function showBoard(run: RunState): () => void {
  return keepDrawing((elapsedMs) => frame(run, elapsedMs));
}

function cellOf(one: AppProgress | undefined, spinner: string): string {
  if (!one) return '';
  const { state, revision, progress } = one;
  const { sign, color, words } = looks[state];
  const detail = sign ? revision && `r${revision}` : progress.total > 0 && `${progress.done}/${progress.total}`;
  return `${sign ? colors[color](sign) : spinner} ${colors[color](words)}${detail ? ` ${colors.dim(detail)}` : ''}`;
}

/** With `room`, only so many of the most pressing apps are shown. */
export function formatBoard({ apps }: RunState, spinner = ' ', room = Number.POSITIVE_INFINITY): string {
  const targets = [...new Set(Array.from(apps.values(), ({ target }) => target))];
  const rows = [...groupBy(apps.values(), ({ app }) => app)];
  const rankOf = ([, cells]: (typeof rows)[number]) => Math.min(...cells.map(({ state }) => looks[state].rank));
  const kept = new Set(rows.toSorted((a, b) => rankOf(a) - rankOf(b)).slice(0, rows.length > room ? room - 1 : room));
  const table = formatTable(
    ['APP', ...targets.map((target) => target.padEnd(targets.length > 4 ? 0 : cellWidth))],
    rows
      .filter((row) => kept.has(row))
      .map(([app, cells]) => [
        app,
        ...targets.map((name) =>
          cellOf(
            cells.find(({ target }) => target === name),
            spinner,
          ),
        ),
      ]),
  );
  return kept.size < rows.length ? `${table}\n${colors.dim(`and ${rows.length - kept.size} more apps`)}` : table;
}

function frame(run: RunState, elapsedMs: number): string {
  const { rows, columns } = process.stdout;
  const height = Math.max(8, (rows || 24) - 2);
  const waits = [...run.apps].flatMap(([name, { progress }]) =>
    Array.from(progress.waits.values(), ({ key, since, cause }) => {
      const waited = colors.dim(`(${formatDuration(Date.now() - since)})`);
      return `${colors.yellow('…')} ${name}: ${objectName(key)} ${waited}: ${printable(mask.text(cause))}`;
    }),
  );
  const notes = [...Array.from(run.soaks.values(), (soak) => `${colors.yellow('…')} ${soakLine(soak)}`), ...waits];
  const room = Math.floor(height / 3);
  const shown =
    notes.length > room
      ? [...notes.slice(0, room - 1), colors.dim(`  and ${notes.length - room + 1} more waits`)]
      : notes;
  const isPlanning = run.count('planning') > 0 || run.apps.size === 0;
  const done = isPlanning ? run.count('pending') : run.count('deployed', 'unchanged', 'deleted');
  const spinner = spinnerAt(elapsedMs);
  const head = `${spinner} ${done} of ${run.apps.size} ${isPlanning ? 'planned' : 'done'}, ${formatDuration(elapsedMs)}`;
  const board = run.apps.size > 0 ? formatBoard(run, spinner, height - shown.length - 2).split('\n') : [];
  return [...board, head, ...shown].map((line) => fitted(line, (columns || 80) - 1)).join('\n');
}

/** A line that wrapped would push the top of the view off the screen, where it cannot be redrawn. */
function fitted(line: string, width: number): string {
  const plain = stripVTControlCharacters(line);
  return plain.length > width || plain.includes('\n') ? `${plain.replaceAll('\n', ' ').slice(0, width - 1)}…` : line;
}
