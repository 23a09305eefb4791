import { createLogUpdate } from 'log-update';
import { formatDuration, printable } from '../../base/index.ts';
import { colors, outputSettings } from '../output.ts';

const frameMs = 100;
const spinner = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const barWidth = 24;

export interface Snapshot {
  /** What is being done, where a run has steps. */
  step?: string;
  done: number;
  total: number;
  waits: { name: string; since: number; cause: string; details: readonly string[] }[];
}

/** Keeps a run's progress at the foot of the terminal, until the function that it returns is called. */
export function showLive(snapshot: () => Snapshot): () => void {
  return keepDrawing((elapsedMs) => frame(snapshot(), elapsedMs));
}

/** The same, for a view of another form. */
export function keepDrawing(frame: (elapsedMs: number) => string): () => void {
  const draw = createLogUpdate(process.stdout, { showCursor: true });
  const began = Date.now();
  const timer = setInterval(() => draw(frame(Date.now() - began)), frameMs);
  outputSettings.makeRoom = draw.clear;
  return () => {
    clearInterval(timer);
    draw.clear();
    outputSettings.makeRoom = () => {};
  };
}

export function spinnerAt(elapsedMs: number): string {
  return colors.cyan(spinner.charAt(Math.floor(elapsedMs / frameMs) % spinner.length));
}

function frame({ step, total, done, waits }: Snapshot, elapsedMs: number): string {
  const filled = Math.floor((barWidth * done) / Math.max(1, total));
  const bar = colors.green('━'.repeat(filled)) + colors.dim('─'.repeat(barWidth - filled));
  const lines = waits.flatMap(({ name, since, cause, details }) => [
    `  ${colors.yellow('…')} ${name} ${colors.dim(`(${formatDuration(Date.now() - since)})`)}: ${printable(cause)}`,
    ...(waits.length <= 3 ? details.map((detail) => colors.dim(`      ${printable(detail)}`)) : []),
  ]);
  // Half the screen, since long lines wrap.
  const room = Math.max(3, Math.floor((process.stdout.rows ?? 24) / 2));
  const shown =
    lines.length > room
      ? [...lines.slice(0, room - 1), colors.dim(`  and ${lines.length - room + 1} more lines`)]
      : lines;
  const state = [step, (total > 0 || !step) && `${bar} ${done} of ${total} done`].filter(Boolean).join(' ');
  return [`${spinnerAt(elapsedMs)} ${state}, ${formatDuration(elapsedMs)}`, ...shown].join('\n');
}
